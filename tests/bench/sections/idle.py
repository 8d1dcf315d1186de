"""Memory and CPU with nothing to do, at the default settings."""

import contextlib
import time
from pathlib import Path

from contenders import EXPORTER, FLOOR, redis_peers
from contenders import started_broker, started_exporter, started_floor, started_gateway
from load import cpu_seconds, proc_bytes, rss_bytes
from results import OURS, Figure

SECONDS = 5


def wake_ups(pid: int) -> int:
    """How often the process's threads have gone to sleep."""
    threads = Path(f"/proc/{pid}/task").iterdir()
    files = [f"task/{thread.name}/status" for thread in threads]
    return sum(proc_bytes(pid, file, "voluntary_ctxt_switches") for file in files)


def measure(runs: int) -> list[Figure]:
    memory = Figure("Idle memory", "MiB", 16, charted=True)
    cpu = Figure("Idle CPU", "% of a core", 0.5, charted=True)
    wakes = Figure("Idle wake-ups", "a second")
    for _ in range(runs):
        with contextlib.ExitStack() as stack:
            broker = stack.enter_context(started_broker())
            pids = {
                OURS: stack.enter_context(started_gateway(broker, cap="64MiB")).pid,
                **{peer.name: stack.enter_context(peer.started()).pid for peer in redis_peers()},
                EXPORTER: stack.enter_context(started_exporter(broker)).pid,
                FLOOR: stack.enter_context(started_floor(broker)).pid,
            }
            before = {name: cpu_seconds(pid) for name, pid in pids.items()}
            woken = {name: wake_ups(pid) for name, pid in pids.items()}
            time.sleep(SECONDS)
            for name, pid in pids.items():
                cpu.add(name, (cpu_seconds(pid) - before[name]) / SECONDS * 100)
                memory.add(name, rss_bytes(pid) / (1 << 20))
                wakes.add(name, (wake_ups(pid) - woken[name]) / SECONDS)
    return [memory, cpu, wakes]
