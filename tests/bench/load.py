"""Feeds the workloads of tools/workload.hpp to a gateway or a peer."""

import contextlib
import subprocess
import threading
import time
from collections.abc import Callable, Iterator

from support import ROOT, Broker, Gateway, MqttClient, wait_for

FLEET = 100_000
LARGE_FLEET = 1_000_000
RATE = 20_000

# Few enough for the sockets' buffers, so that a stock Mosquitto drops none.
_BURST = 10_000

Options = dict[str, object]


def tool(name: str, options: Options) -> list[str]:
    program = ROOT / "build" / "bench" / f"bench_{name}"
    return [str(program), *(f"{key}={value}" for key, value in options.items())]


def tool_figures(name: str, options: Options) -> list[float]:
    return [float(word) for word in subprocess.check_output(tool(name, options)).split()]


def publish(broker: Broker, options: Options) -> int:
    """Returns the payloads' total size, once the broker has them all."""
    with MqttClient(broker.port) as client:
        load = subprocess.run(
            tool("load", options), stdout=client.fileno(), stderr=subprocess.PIPE, check=True
        )
        client.sync()
    return int(load.stderr)


def fill(broker: Broker, received: Callable[[], int], count: int, options: Options) -> int:
    """Publishes as fast as the subscriber takes it, and returns the payloads' total size."""
    first = int(str(options.get("first", 0)))
    before = received()
    size = 0
    for done in range(0, count, _BURST):
        burst = min(_BURST, count - done)
        size += publish(broker, {**options, "first": first + done, "count": burst})
        wait_for(lambda: received() >= before + done + burst, "a burst to arrive")
    return size


def fill_gateway(gateway: Gateway, count: int, **options: object) -> int:
    assert isinstance(gateway.broker, Broker)
    size = fill(gateway.broker, gateway.received, count, options)
    assert gateway.stats()["mqtt"]["rejected"] == 0, gateway.log()
    return size


@contextlib.contextmanager
def in_background(work: Callable[[], object]) -> Iterator[threading.Thread]:
    thread = threading.Thread(target=work)
    thread.start()
    try:
        yield thread
    finally:
        thread.join()


def cpu_seconds(pid: int) -> float:
    """Of all of a process's threads, to the nanosecond; /proc counts in hundredths of a second."""
    clock_of_process = ~pid << 3 | 2  # what clock_getcpuclockid(3) returns
    return time.clock_gettime(clock_of_process)


def wait_idle(pid: int) -> None:
    """For a peer that does not say how many messages it has dealt with."""

    def is_idle() -> bool:
        before = cpu_seconds(pid)
        time.sleep(0.2)
        return cpu_seconds(pid) - before < 0.002

    wait_for(is_idle, "a peer to finish its work")


def proc_bytes(pid: int, file: str, name: str) -> int:
    with open(f"/proc/{pid}/{file}", encoding="ascii") as lines:
        words = next(line.split() for line in lines if line.startswith(f"{name}:"))
    return int(words[1]) * (1024 if words[-1] == "kB" else 1)


def rss_bytes(pid: int) -> int:
    return proc_bytes(pid, "status", "VmRSS")
