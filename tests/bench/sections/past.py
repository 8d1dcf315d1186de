"""How long questions about the past take, once it has been saved."""

import threading
import time
from typing import Any

from contenders import started_broker, started_gateway
from load import in_background
from results import OURS, Figure
from sections.latency import DEVICE, get_p99_ms
from support import Gateway

# With a longer TTL, each backdated reading would also fill the quarters that follow it.
CONFIG = """
[[group]]
name = "default"
ttl = "1d"

[[group]]
name = "home"
ttl = "10m"
keep_stale = "30d"
"""
HOME_DEVICES = 100
QUARTERS = 7 * 24 * 4
DEVICES = 10_000
OUTAGES_EACH = 10


def timed_ms(gateway: Gateway, target: str) -> tuple[float, Any]:
    began = time.monotonic()
    response = gateway.request("GET", f"/api/v1/{target}")
    elapsed = (time.monotonic() - began) * 1000
    assert response.status == 200, response.text
    return elapsed, response.json()


def record_week(gateway: Gateway) -> None:
    """Through readings with a time of their own."""
    first = int(time.time()) // 900 - QUARTERS
    for quarter in range(QUARTERS):
        reading = {f"field{n}": 20 + (quarter + n) % 50 / 10 for n in range(8)}
        report: dict[str, float] = {"ts": (first + quarter) * 900 + 60, **reading}
        gateway.feed_many((f"devices/home/{n}/state", report) for n in range(HOME_DEVICES))
        if quarter % 4 == 0:
            gateway.snapshot()


def record_outages(gateway: Gateway) -> None:
    ids = [DEVICE, *(f"g{n % 10}/sensor-{n:06}" for n in range(1, DEVICES))]
    gateway.feed_many((f"devices/{device}/state", {"on": True}) for device in ids)
    for _ in range(OUTAGES_EACH):
        for word in ("offline", "online"):
            gateway.feed_many((f"devices/{device}/availability", word) for device in ids)
        gateway.snapshot()


def slowest_page_ms(gateway: Gateway, counts: dict[str, int]) -> float:
    """`counts` has the number of outages that each query must give."""
    delays = []
    for query, count in counts.items():
        elapsed, page = timed_ms(gateway, f"outages?{query}")
        assert len(page["outages"]) == count, query
        delays.append(elapsed)
    return max(delays)


def p99_during_uptime_ms(gateway: Gateway) -> float:
    done = threading.Event()

    def keep_asking() -> None:
        while not done.is_set():
            gateway.request("GET", "/api/v1/uptime?since=7d")

    with in_background(keep_asking):
        try:
            return get_p99_ms(gateway)
        finally:
            done.set()


def measure(runs: int) -> list[Figure]:
    week = Figure("A week of one field", "ms", 50)
    page = Figure("A page among 100,000 outages", "ms", 50)
    fruitless = Figure("The same, for a group or kinds that have none", "ms", 50)
    uptime = Figure("Uptime of 10,000 devices", "ms", 500)
    others = Figure("GET p99 meanwhile", "ms", 5)
    with started_broker() as broker, started_gateway(broker, CONFIG) as gateway:
        record_week(gateway)
        record_outages(gateway)
        gateway.restart()
        for run in range(runs):
            device = f"home/{run % HOME_DEVICES}"
            elapsed, reply = timed_ms(gateway, f"history/{device}?field=field7&since=8d")
            assert len(reply["buckets"]) >= QUARTERS
            week.add(OURS, elapsed)
            counts = {"": 100, "group=g1": 100, f"device={DEVICE}": OUTAGES_EACH}
            page.add(OURS, slowest_page_ms(gateway, counts))
            counts = {"group=none": 0, "kind=bridge,broker": 0}
            fruitless.add(OURS, slowest_page_ms(gateway, counts))
            elapsed, reply = timed_ms(gateway, "uptime?since=7d&limit=1000")
            assert len(reply["devices"]) == 1000
            uptime.add(OURS, elapsed)
            others.add(OURS, p99_during_uptime_ms(gateway))
    return [week, page, fruitless, uptime, others]
