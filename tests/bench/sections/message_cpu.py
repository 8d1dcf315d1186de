"""The whole gateway's CPU a message, through a stock Mosquitto at 20,000 messages a second."""

import contextlib
import os
import subprocess
import time
from collections.abc import Iterator

from contenders import EXPORTER, FLOOR, running, scratch
from contenders import started_broker, started_exporter, started_floor, started_gateway
from load import FLEET, LARGE_FLEET, RATE, cpu_seconds, fill_gateway, publish, wait_idle
from results import OURS, Figure
from support import Broker, Gateway, wait_for

# The default snapshot interval. Each window ends with one snapshot, and the timer is set out of
# the way; left alone, the write budget would make snapshots far rarer at this rate.
SECONDS = 30
CONFIG = '[snapshot]\ninterval = "1d"\n[[group]]\nname = "default"\nttl = "1h"\n'
UNWATCHED = "unwatched"
# A load that the exporter keeps up with.
LIGHT_FLEET = FLEET // 10
LIGHT_RATE = RATE // 10


def of_gateway(gateway: Gateway, devices: int, rate: int = RATE, seconds: int = SECONDS) -> float:
    assert isinstance(gateway.broker, Broker)
    first = gateway.received()
    count = rate * seconds
    before = cpu_seconds(gateway.pid)
    publish(gateway.broker, {"devices": devices, "first": first, "count": count, "rate": rate})
    wait_for(lambda: gateway.received() == first + count, "every message to arrive", 10)
    gateway.snapshot()
    return (cpu_seconds(gateway.pid) - before) / count * 1e6


def of_floor() -> float:
    count = RATE * 10
    with started_broker() as broker, started_floor(broker) as floor:
        before = cpu_seconds(floor.pid)
        publish(broker, {"count": count, "rate": RATE})
        wait_for(lambda: floor.received() == count, "every message to arrive", 10)
        return (cpu_seconds(floor.pid) - before) / count * 1e6


def of_exporter() -> float:
    with started_broker() as broker, started_exporter(broker) as exporter:
        publish(broker, {"devices": LIGHT_FLEET, "rate": LIGHT_RATE})
        wait_idle(exporter.pid)
        before = cpu_seconds(exporter.pid)
        publish(broker, {"devices": LIGHT_FLEET, "first": LIGHT_FLEET, "rate": LIGHT_RATE})
        wait_idle(exporter.pid)
        return (cpu_seconds(exporter.pid) - before) / LIGHT_FLEET * 1e6


@contextlib.contextmanager
def watched(gateway: Gateway) -> Iterator[None]:
    """With the page open in a browser, and a client that takes every event."""
    with scratch() as profile:
        browser = [
            "chromium", "--headless", "--disable-gpu", "--disable-quic", "--no-first-run",
            "--disable-background-networking", "--disable-component-update", "--disable-sync",
            "--no-proxy-server", "--remote-debugging-port=0", f"--user-data-dir={profile}",
            *(["--no-sandbox"] if os.geteuid() == 0 else []), gateway.url,
        ]
        client = ["curl", "--silent", "--noproxy", "*", f"{gateway.url}/api/v1/events"]
        files = gateway.open_files()
        with running(browser) as page, running(client, stdout=subprocess.DEVNULL) as stream:
            wait_for(lambda: gateway.open_files() >= files + 3, "the page to connect")
            time.sleep(2)  # The browser's start-up is not part of the figure.
            yield
            assert page.poll() is None and stream.poll() is None, "a watcher has gone"
        time.sleep(1)  # Its helper processes outlive it for a moment, writing to the profile.


@contextlib.contextmanager
def filled_gateway(devices: int) -> Iterator[Gateway]:
    with started_broker() as broker, started_gateway(broker, CONFIG) as gateway:
        fill_gateway(gateway, devices, devices=devices)
        gateway.snapshot()
        yield gateway


def measure(runs: int) -> list[Figure]:
    small = Figure("CPU a message, 100,000 devices", "µs", 1.2, (FLOOR,), charted=True)
    large = Figure("CPU a message, 1,000,000 devices", "µs", 1.3, (FLOOR,))
    page = Figure("CPU a message with a page and an event client", "µs", 1.25, (UNWATCHED,))
    light = Figure("CPU a message, 10,000 devices, 2,000 a second", "µs", charted=True)
    with filled_gateway(FLEET) as gateway, filled_gateway(LARGE_FLEET) as large_gateway:
        for _ in range(runs):
            small.add(FLOOR, of_floor())
            small.add(OURS, of_gateway(gateway, FLEET))
            with watched(gateway):
                page.add(OURS, of_gateway(gateway, FLEET))
            large.add(OURS, of_gateway(large_gateway, LARGE_FLEET))
    for _ in range(runs):
        with filled_gateway(LIGHT_FLEET) as gateway:
            light.add(OURS, of_gateway(gateway, LIGHT_FLEET, LIGHT_RATE, LIGHT_FLEET // LIGHT_RATE))
        light.add(EXPORTER, of_exporter())
    large.samples[FLOOR] = small.samples[FLOOR]
    page.samples[UNWATCHED] = small.samples[OURS]
    return [small, large, page, light]
