"""The gateway's memory and files over time."""

from random import Random
from typing import NamedTuple

from .faults import CAPS_MIB, reconfigure
from .rig import FIRST_TTL_S, HISTORY_MIB, Rig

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
# After the cap falls, the alerts of the evicted devices take about a minute to go.
SETTLE_S = 90
SAMPLE_PERIOD_S = 3


class Sample(NamedTuple):
    resident: int
    peak: int
    store: int
    cap: int
    files: int


class Baseline(NamedTuple):
    """The least that the gateway held while it settled."""

    beyond_the_store: int
    files: int


class Memory:
    HEADING = "resident MiB  peak MiB  store MiB  cap MiB  on disk MiB  open files"

    def __init__(self, rig: Rig) -> None:
        self._rig = rig
        self._baselines: list[Baseline] = []

    def _sample(self) -> Sample:
        gateway = self._rig.gateway
        store = gateway.stats()["store"]
        return Sample(
            resident=gateway.rss_bytes(),
            peak=gateway.peak_rss_bytes(),
            store=store["used_bytes"],
            cap=store["max_bytes"],
            files=gateway.open_files(),
        )

    def check_bounds(self) -> str:
        """Returns a row to go under `HEADING`."""
        taken = self._sample()
        assert taken.peak <= max(CAPS_MIB) * MIB + MOST_BEYOND_THE_CAP, f"too much memory: {taken}"
        on_disk = sum(path.stat().st_size for path in self._rig.disk.iterdir())
        assert on_disk <= MOST_ON_DISK, f"the snapshot has grown to {on_disk / MIB:.1f} MiB"
        return (
            f"{taken.resident / MIB:12.1f}  {taken.peak / MIB:8.1f}  {taken.store / MIB:9.1f}"
            f"  {taken.cap / MIB:7.0f}  {on_disk / MIB:11.1f}  {taken.files:10}"
        )

    def settle(self, rig: Rig, _random: Random) -> None:
        """Takes a baseline, always with the same settings and load. It runs in a fault's place.

        Between faults, the size depends on the cap and on the last few faults by more than a slow
        leak would add.
        """
        reconfigure(rig, FIRST_TTL_S, min(CAPS_MIB))
        samples = []
        for _ in range(SETTLE_S // SAMPLE_PERIOD_S):
            rig.load(SAMPLE_PERIOD_S)
            rig.check()
            samples.append(self._sample())
        least_memory = min(sample.resident - sample.store for sample in samples)
        least_files = min(sample.files for sample in samples)
        self._baselines.append(Baseline(least_memory, least_files))

    def check_growth(self) -> str:
        if not self._baselines:
            return "The run was too short to judge growth."
        first, last = self._baselines
        growth = (
            f"Once settled, memory beyond the store was {first.beyond_the_store / MIB:.1f} MiB"
            f" halfway, and {last.beyond_the_store / MIB:.1f} MiB at the end."
        )
        assert last.beyond_the_store - first.beyond_the_store <= MOST_GROWTH, growth
        gained = last.files - first.files
        assert gained <= MOST_FILES_GAINED, f"{gained} more files are open"
        return growth
