"""The speed of edgestate replay, and whether its memory grows with the recording."""

import json
import os
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

from load import proc_bytes
from results import OURS, Figure
from support import command

DEVICES = 1000
MESSAGES = 2_000_000
START = 1_772_359_200


def write_recording(path: Path, messages: int) -> None:
    """Each device reports ten fields once a minute."""
    fields = {f"field_{n}": n + 0.5 for n in range(8)} | {"state": "ON", "occupied": True}
    payload = json.dumps(json.dumps(fields))
    with path.open("w", encoding="utf-8") as file:
        for number in range(messages):
            at = time.strftime("%Y-%m-%dT%H:%M:%S", time.gmtime(START + 60 * number // DEVICES))
            topic = f"zigbee2mqtt/sensor-{number % DEVICES}"
            file.write(
                f'{{"tst":"{at}.000000Z+0000","topic":"{topic}","retain":0,"payload":{payload}}}\n'
            )


def replay(path: Path) -> tuple[float, float]:
    """Its CPU time in seconds, and its peak memory in MiB."""
    replaying = command("replay", "--json", "-")
    with subprocess.Popen(replaying, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL) as child:
        assert child.stdin
        with path.open("rb") as recording:
            shutil.copyfileobj(recording, child.stdin)
        # The peak that wait4 gives would include this process's own, from the fork.
        peak = proc_bytes(child.pid, "status", "VmHWM")
        child.stdin.close()
        _, status, usage = os.wait4(child.pid, 0)
    assert status == 0
    return usage.ru_utime + usage.ru_stime, peak / 2**20


def measure(runs: int) -> list[Figure]:
    cpu = Figure("CPU a message in a replay", "µs", 5)
    memory = Figure("Peak memory of a replay", "MiB", 1.05, relative_to=("a tenth as long",))
    with tempfile.TemporaryDirectory() as folder:
        whole, tenth = Path(folder, "whole"), Path(folder, "tenth")
        write_recording(whole, MESSAGES)
        write_recording(tenth, MESSAGES // 10)
        for _ in range(runs):
            seconds, peak = replay(whole)
            cpu.add(OURS, seconds / MESSAGES * 1e6)
            memory.add(OURS, peak)
            memory.add("a tenth as long", replay(tenth)[1])
    return [cpu, memory]
