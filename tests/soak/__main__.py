"""Runs faults in a seeded order for the chosen time, and stops at the first check that fails."""

import argparse
import collections
import re
import shutil
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from random import Random

from . import faults
from .memory import Memory
from .rig import Rig

CALM_S = 3
# In a shorter run, the process would still be warming up at the first baseline.
LEAST_S_TO_JUDGE_GROWTH = 10 * 60
UNITS_S = {"": 1, "s": 1, "m": 60, "h": 3600}


def duration(text: str) -> float:
    if not (match := re.fullmatch(r"(\d+(?:\.\d+)?) ?([smh]?)", text.lower())):
        raise argparse.ArgumentTypeError(f"{text!r} is not a duration such as 90s, 20m or 8h")
    return float(match[1]) * UNITS_S[match[2]]


def schedule(
    random: Random, progress: Callable[[], float], settle: faults.Fault | None
) -> Iterator[faults.Fault]:
    """Every fault at least once. After the first third the process lives on, so that leaks show."""
    first_round = faults.KEEPING_THE_PROCESS + faults.ENDING_THE_PROCESS
    yield from random.sample(first_round, len(first_round))
    for until in (1 / 2, 1):
        while progress() < until:
            if progress() < 1 / 3 and random.random() < 0.5:
                yield faults.kill
            else:
                yield random.choice(faults.KEEPING_THE_PROCESS)
        if settle:
            yield settle
    # What has been through all of that must be on the disk, too.
    yield faults.kill


def soak(rig: Rig, seconds: float, random: Random) -> None:
    began = time.monotonic()
    memory = Memory(rig)
    counts: collections.Counter[str] = collections.Counter()
    settle = memory.settle if seconds >= LEAST_S_TO_JUDGE_GROWTH else None
    print(f"    time  after           {Memory.HEADING}", flush=True)
    for fault in schedule(random, lambda: (time.monotonic() - began) / seconds, settle):
        rig.alerts.cause_changes()
        rig.load(CALM_S)
        rig.check()
        rig.alerts.check()
        fault(rig, random)
        rig.check()
        rig.alerts.check()
        rig.snapshot()
        counts[fault.__name__] += 1
        minutes, rest = divmod(int(time.monotonic() - began), 60)
        print(f"{minutes:5}:{rest:02}  {fault.__name__:14}  {memory.check_bounds()}", flush=True)

    print("Steps:", ", ".join(f"{count} {name}" for name, count in sorted(counts.items())))
    print(f"Sent {rig.sent:,} messages, and compared {rig.model.checked:,} device states.")
    print(f"The receiver was told of {len(rig.alerts.expected):,} changes of alerts, each once.")
    print(memory.check_growth())


def main() -> None:
    parser = argparse.ArgumentParser(prog="./run soak", description=__doc__)
    parser.add_argument("duration", nargs="?", type=duration, default="20m", help="default: 20m")
    parser.add_argument("--seed", type=int, default=1, help="default: 1")
    options = parser.parse_args()

    folder = Path(tempfile.mkdtemp(prefix="edgestate-soak-"))
    print(f"Seed {options.seed}. If a check fails, the logs and the snapshot stay in {folder}")
    disk = folder / "disk"
    disk.mkdir()
    # scripts/soak.sh gives this process mounts of its own, so that it needs no root.
    subprocess.run(["mount", "-t", "tmpfs", "-o", "size=128m", "tmpfs", disk], check=True)
    try:
        rig = Rig(folder, disk, options.seed)
        with rig.running():
            soak(rig, options.duration, Random(options.seed))
    finally:
        shutil.copytree(disk, folder / "snapshot", ignore=shutil.ignore_patterns("filler"))
        subprocess.run(["umount", disk], check=True)
    shutil.rmtree(folder)
    print("Passed.")


main()
