"""The gateway's memory and files over time."""

import statistics
from typing import NamedTuple

from .faults import CAPS_MIB
from .rig import HISTORY_MIB, Rig

MIB = 1 << 20
# The program with its libraries, and its bounded queues and caches when all are full.
PROGRAM_MIB = 32
# So many newcomers fall silent that all 10,000 places for alerts are taken.
ALERTS_MIB = 12
# The default `history.max_memory`, and the 8 MiB of history that may wait for a failing disk.
HISTORY_IN_MEMORY_MIB = 2 + 8
MOST_BEYOND_THE_CAP = (PROGRAM_MIB + ALERTS_MIB + HISTORY_IN_MEMORY_MIB) * MIB
# Three times the live data, the history, and what gathers while a full disk puts compaction off.
MOST_ON_DISK = (3 * max(CAPS_MIB) + HISTORY_MIB + 16) * MIB
MOST_GROWTH = 2 * MIB
# A connection that the soak has just closed may not be closed in the gateway yet.
MOST_FILES_GAINED = 2
LEAST_SAMPLES_FOR_A_MEDIAN = 6


class Sample(NamedTuple):
    pid: int
    resident: int
    peak: int
    store: int
    cap: int
    files: int


def beyond_the_store(samples: list[Sample], cap: int) -> float | None:
    """The median while the store had this cap, or None if it had it too seldom."""
    sizes = [sample.resident - sample.store for sample in samples if sample.cap == cap]
    return statistics.median(sizes) if len(sizes) >= LEAST_SAMPLES_FOR_A_MEDIAN else None


class Memory:
    HEADING = "resident MiB  peak MiB  store MiB  cap MiB  on disk MiB  open files"

    def __init__(self, rig: Rig) -> None:
        self._rig = rig
        self._samples: list[Sample] = []

    def sample(self) -> str:
        """Returns a row to go under `HEADING`."""
        gateway = self._rig.gateway
        store = gateway.stats()["store"]
        taken = Sample(
            pid=gateway.pid,
            resident=gateway.rss_bytes(),
            peak=gateway.peak_rss_bytes(),
            store=store["used_bytes"],
            cap=store["max_bytes"],
            files=gateway.open_files(),
        )
        self._samples.append(taken)
        assert taken.peak <= max(CAPS_MIB) * MIB + MOST_BEYOND_THE_CAP, f"too much memory: {taken}"
        on_disk = sum(path.stat().st_size for path in self._rig.disk.iterdir())
        assert on_disk <= MOST_ON_DISK, f"the snapshot has grown to {on_disk / MIB:.1f} MiB"
        return (
            f"{taken.resident / MIB:12.1f}  {taken.peak / MIB:8.1f}  {taken.store / MIB:9.1f}"
            f"  {taken.cap / MIB:7.0f}  {on_disk / MIB:11.1f}  {taken.files:10}"
        )

    def check_trend(self) -> str:
        """Compares the last two thirds of the longest-lived process; the first is its warm-up."""
        pid = statistics.mode(sample.pid for sample in self._samples)
        samples = [sample for sample in self._samples if sample.pid == pid]
        third = len(samples) // 3
        earlier, later = samples[third:-third], samples[-third:]
        # A larger cap holds more devices, and so more alerts. Sizes under different caps differ by
        # more than a leak would, and could hide one.
        trends = []
        for cap_mib in CAPS_MIB:
            before = beyond_the_store(earlier, cap_mib * MIB)
            after = beyond_the_store(later, cap_mib * MIB)
            if before is None or after is None:
                continue
            trends.append(
                f"Under a cap of {cap_mib} MiB, memory beyond the store went"
                f" from {before / MIB:.1f} to {after / MIB:.1f} MiB."
            )
            assert after - before <= MOST_GROWTH, trends[-1]
        if not trends:
            return "The run was too short to judge growth."
        gained = min(sample.files for sample in later) - min(sample.files for sample in earlier)
        assert gained <= MOST_FILES_GAINED, f"{gained} more files are open"
        return "\n".join(trends)
