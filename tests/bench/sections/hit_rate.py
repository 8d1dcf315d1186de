"""Sampled LRU against exact LRU, on a Zipf trace in simulated time."""

from load import tool_figures
from results import OURS, Figure


def measure(runs: int) -> list[Figure]:
    rates = Figure("Hit rate, 5 samples", "%")
    gap = Figure("Its distance from exact LRU", "points", 1)
    for seed in range(1, runs + 1):
        sampled, exact = tool_figures("hit_rate", {"seed": seed})
        rates.add(OURS, sampled)
        rates.add("exact LRU", exact)
        gap.add(OURS, abs(exact - sampled))
    return [rates, gap]
