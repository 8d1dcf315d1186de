"""What a benchmark found, and how it is printed."""

import statistics
import sys
from dataclasses import dataclass, field

OURS = "edgestate"


def progress(text: str) -> None:
    print(f"  {text}", file=sys.stderr, flush=True)


def rounded(number: float) -> str:
    return f"{number:,.0f}" if abs(number) >= 100 else f"{number:.3g}"


@dataclass
class Figure:
    """One quantity, with a sample from each run for the gateway and for each peer.

    The gateway's median must be at most `limit`. With `relative_to`, the limit is a multiple of the
    lowest median among those peers.
    """

    title: str
    unit: str
    limit: float | None = None
    relative_to: tuple[str, ...] = ()
    charted: bool = False
    samples: dict[str, list[float]] = field(default_factory=dict)

    def add(self, name: str, sample: float) -> None:
        progress(f"{self.title}: {name} {rounded(sample)} {self.unit}")
        self.samples.setdefault(name, []).append(sample)

    def median(self, name: str) -> float:
        return statistics.median(self.samples[name])

    def summary(self, name: str) -> str:
        samples = self.samples[name]
        spread = f" ({rounded(min(samples))} to {rounded(max(samples))})" if samples[1:] else ""
        return f"{rounded(self.median(name))} {self.unit}{spread}"

    def verdict(self) -> str:
        if self.limit is None:
            return ""
        measured = self.median(OURS)
        text = f"at most {rounded(self.limit)} {self.unit}"
        if self.relative_to:
            peer = min(self.relative_to, key=self.median)
            measured /= self.median(peer)
            ratio = rounded(measured)
            if measured > self.limit and ratio == rounded(self.limit):
                ratio = f"just over {ratio}"
            text = f"{ratio} × {peer}; at most {self.limit:g} ×"
        return f"{text}: {'met' if measured <= self.limit else '**missed**'}"


def table(figures: list[Figure]) -> str:
    """Markdown, which also reads well in a terminal."""
    lines = [f"| | {OURS} | beside it | target |", "|---|---|---|---|"]
    for figure in figures:
        peers = [f"{name} {figure.summary(name)}" for name in figure.samples if name != OURS]
        cells = [figure.title, figure.summary(OURS), "; ".join(peers), figure.verdict()]
        lines.append(f"| {' | '.join(cells)} |")
    return "\n".join(lines)
