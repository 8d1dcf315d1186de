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
LEAST_SAMPLES_FOR_A_TREND = 20


class Sample(NamedTuple):
    pid: int
    resident: int
    peak: int
    store: int
    files: int


class Memory:
    HEADING = "resident MiB  peak MiB  store MiB  on disk MiB  open files"

    def __init__(self, rig: Rig) -> None:
        self._rig = rig
        self._samples: list[Sample] = []

    def sample(self) -> str:
        """Returns a row to go under `HEADING`."""
        gateway = self._rig.gateway
        store = gateway.stats()["store"]["used_bytes"]
        taken = Sample(
            gateway.pid, gateway.rss_bytes(), gateway.peak_rss_bytes(), store, gateway.open_files()
        )
        self._samples.append(taken)
        assert taken.peak <= max(CAPS_MIB) * MIB + MOST_BEYOND_THE_CAP, f"too much memory: {taken}"
        on_disk = sum(path.stat().st_size for path in self._rig.disk.iterdir())
        assert on_disk <= MOST_ON_DISK, f"the snapshot has grown to {on_disk / MIB:.1f} MiB"
        return (
            f"{taken.resident / MIB:12.1f}  {taken.peak / MIB:8.1f}  {store / MIB:9.1f}"
            f"  {on_disk / MIB:11.1f}  {taken.files:10}"
        )

    def check_trend(self) -> str:
        """Compares the last two thirds of the longest-lived process; the first is its warm-up."""
        pid = statistics.mode(sample.pid for sample in self._samples)
        samples = [sample for sample in self._samples if sample.pid == pid]
        if len(samples) < LEAST_SAMPLES_FOR_A_TREND:
            return "The run was too short to judge growth."
        third = len(samples) // 3
        earlier, later = samples[third:-third], samples[-third:]
        before, after = (
            statistics.median(sample.resident - sample.store for sample in part)
            for part in (earlier, later)
        )
        trend = f"Memory beyond the store went from {before / MIB:.1f} to {after / MIB:.1f} MiB."
        assert after - before <= MOST_GROWTH, trend
        gained = min(sample.files for sample in later) - min(sample.files for sample in earlier)
        assert gained <= MOST_FILES_GAINED, f"{gained} more files are open"
        return trend
