"""Measures the gateway beside its peers. Start it with ./run bench."""

import argparse
import importlib
import os
import platform
import sys
import time
from pathlib import Path

import chart
from results import Figure, table
from support import ROOT

# Modules in sections/, each with `measure(runs)`, which returns its figures.
SECTIONS = [
    "memory",
    "churn",
    "idle",
    "update_cpu",
    "message_cpu",
    "discovery",
    "latency",
    "expiry",
    "hit_rate",
    "restore",
    "disk",
    "past",
    "bridge",
    "replay",
    "mirror",
    "alerts",
]


def machine() -> str:
    lines = Path("/proc/cpuinfo").read_text(encoding="utf-8").splitlines()
    models = [line.split(":")[1].strip() for line in lines if line.lower().startswith("model")]
    system = platform.freedesktop_os_release()["PRETTY_NAME"]
    processor = max(models, key=len, default="")
    return f"{processor}, {platform.machine()}, {os.cpu_count()} cores, {system}"


def main() -> None:
    parser = argparse.ArgumentParser(prog="./run bench", description=__doc__)
    parser.add_argument("sections", nargs="*", help=f"default: all of {', '.join(SECTIONS)}")
    parser.add_argument("--runs", type=int, default=3, help="of each measurement (default: 3)")
    options = parser.parse_args()
    sections = options.sections or SECTIONS
    if unknown := set(sections) - set(SECTIONS):
        parser.error(f"no section is named {', '.join(unknown)}; there are {', '.join(SECTIONS)}")
    if options.runs < 1:
        parser.error("--runs must be at least 1")

    began = time.monotonic()
    figures: list[Figure] = []
    for number, name in enumerate(sections, 1):
        minutes = (time.monotonic() - began) / 60
        print(f"[{number}/{len(sections)}, {minutes:.0f} min] {name}", file=sys.stderr, flush=True)
        figures += importlib.import_module(f"sections.{name}").measure(options.runs)

    heading = f"{machine()}. Medians of {options.runs} runs, with their range."
    report = f"{heading}\n\n{table(figures)}\n"
    folder = ROOT / "build" / "bench"
    (folder / "results.md").write_text(report, encoding="utf-8")
    drawing = chart.draw([figure for figure in figures if figure.charted])
    (folder / "chart.svg").write_text(drawing, encoding="utf-8")
    print(f"\n{report}\nThis table and a chart are in {folder}.")


if __name__ == "__main__":
    main()
