"""The p99 of a GET of one device, at 20,000 messages a second and with more going on."""

import contextlib
import select
import socket
import time
from collections.abc import Callable, Iterator

from contenders import redis_peers, started_broker, started_gateway
from load import FLEET, RATE, fill_gateway, in_background, publish
from results import OURS, Figure
from support import Broker, Gateway

SECONDS = 4
CONNECTIONS = 16
DEVICE = "g0/sensor-000000"


def p99_ms(port: int, request: bytes, reply_end: bytes, seconds: float) -> float:
    """A request is due every millisecond, and goes out on a connection that is free. It is timed
    from when it was due, so a stall counts for every request that it holds up."""
    total = round(seconds * 1000)
    delays: list[float] = []
    with contextlib.ExitStack() as stack:
        address = ("127.0.0.1", port)
        free = [stack.enter_context(socket.create_connection(address)) for _ in range(CONNECTIONS)]
        waiting: dict[socket.socket, tuple[float, bytes]] = {}
        start = time.monotonic()
        while len(delays) < total:
            sent = len(delays) + len(waiting)
            due = start + sent / 1000
            pause = max(0, due - time.monotonic()) if free and sent < total else None
            if pause == 0:
                link = free.pop(0)
                link.sendall(request)
                waiting[link] = (due, b"")
            for link in select.select(waiting, [], [], pause)[0]:
                was_due, reply = waiting.pop(link)
                reply += link.recv(65536)
                assert reply and not reply.startswith((b"HTTP/1.1 4", b"HTTP/1.1 5", b"-")), reply
                if reply.rstrip().endswith(reply_end):
                    delays.append(time.monotonic() - was_due)
                    free.append(link)
                else:
                    waiting[link] = (was_due, reply)
    return sorted(delays)[total * 99 // 100] * 1000


def get_p99_ms(gateway: Gateway, seconds: float = SECONDS) -> float:
    request = f"GET /api/v1/devices/{DEVICE} HTTP/1.1\r\nHost: 127.0.0.1\r\n\r\n"
    return p99_ms(gateway.port, request.encode(), b"}", seconds)


@contextlib.contextmanager
def loaded(gateway: Gateway, prefix: str = "g") -> Iterator[Callable[[], bool]]:
    """Updates the fleet or, with another prefix, adds devices. Gives whether it is still at it."""
    assert isinstance(gateway.broker, Broker)
    broker: Broker = gateway.broker
    options = {"prefix": prefix, "count": RATE * SECONDS, "first": FLEET, "rate": RATE}
    with in_background(lambda: publish(broker, options)) as thread:
        yield thread.is_alive


def during_snapshots(broker: Broker) -> float:
    with started_gateway(broker) as gateway:
        fill_gateway(gateway, FLEET)
        with loaded(gateway) as is_loading:

            def keep_saving() -> None:
                while is_loading():
                    gateway.snapshot()

            with in_background(keep_saving):
                return get_p99_ms(gateway)


def during_mass_expiry(broker: Broker) -> float:
    """In the half second after 100,000 devices pass their TTL in the same millisecond."""
    ttl = 8
    config = f'[[group]]\nname = "brief"\nmatch = ["brief*"]\nttl = {ttl}\nkeep_stale = 0\n'
    with started_gateway(broker, config) as gateway:
        fill_gateway(gateway, FLEET)
        sent = time.time()
        fill_gateway(gateway, FLEET, prefix="brief", ts=round(sent * 1000))
        time.sleep(sent + ttl - 1 - time.time())
        with loaded(gateway):
            time.sleep(sent + ttl - time.time())
            delay = get_p99_ms(gateway, 0.5)
        assert gateway.stats()["store"]["devices"] == FLEET
        return delay


def during_eviction(broker: Broker) -> float:
    config = f'[[group]]\nname = "g0"\nexpect = ["{DEVICE}"]'
    with started_gateway(broker, config, "12MiB") as gateway:
        fill_gateway(gateway, FLEET)
        assert gateway.stats()["store"]["evicted"] > 0
        with loaded(gateway, "new"):
            return get_p99_ms(gateway)


def during_index_growth(broker: Broker) -> float:
    with started_gateway(broker) as gateway:
        fill_gateway(gateway, FLEET)
        with loaded(gateway, "new"):
            return get_p99_ms(gateway)


def of_redis_during_saves() -> float:
    peer = redis_peers()[0]
    with peer.started() as server:
        peer.send(server)
        count = RATE * SECONDS
        with in_background(lambda: peer.send(server, first=FLEET, count=count, rate=RATE)) as load:

            def keep_saving() -> None:
                while load.is_alive():
                    if server.info("persistence")["rdb_bgsave_in_progress"] == "0":
                        server.call("BGSAVE")
                    time.sleep(0.05)

            with in_background(keep_saving):
                request = f"HGETALL {DEVICE}\r\nPING\r\n"
                return p99_ms(server.port, request.encode(), b"PONG", SECONDS)


def measure(runs: int) -> list[Figure]:
    scenarios = {
        "snapshots": during_snapshots,
        "a mass expiry": during_mass_expiry,
        "eviction": during_eviction,
        "index growth": during_index_growth,
    }
    figures = [Figure(f"GET p99 during {name}", "ms", 5) for name in scenarios]
    figures[0].charted = True
    for _ in range(runs):
        for figure, scenario in zip(figures, scenarios.values()):
            with started_broker() as broker:
                figure.add(OURS, scenario(broker))
        figures[0].add(redis_peers()[0].name, of_redis_during_saves())
    return figures
