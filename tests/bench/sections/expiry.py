"""How late a subscriber hears of an expiry: 1,000 one-second TTLs among 100,000 day-long ones."""

import contextlib
import re
import socket
import time
from collections.abc import Callable

from contenders import RedisPeer, redis_peers, started_broker, started_gateway
from load import FLEET, fill_gateway, in_background
from results import OURS, Figure
from support import MqttClient

SHORT_LIVED = 1000
# A peer that has not expired a reading by then is given this as its lag.
PATIENCE = 5
CONFIG = '[[group]]\nname = "brief"\nttl = "1s"\n[[group]]\nname = "default"\nttl = "1d"\n'


def worst_lag_ms(link: socket.socket, write: Callable[[str, int], object]) -> float:
    """`write(device, unix_ms)` stores a reading of that time. `link` names each as it expires."""
    deadlines: dict[int, float] = {}
    heard: dict[int, float] = {}

    def write_all() -> None:
        for number in range(SHORT_LIVED):
            now_ms = int(time.time() * 1000)
            deadlines[number] = now_ms / 1000 + 1
            write(f"brief/{number:04}", now_ms)
            time.sleep(0.0005)  # Spreads the deadlines over several ticks.

    link.settimeout(0.1)
    give_up = time.time() + 2 + PATIENCE
    with in_background(write_all):
        text = b""
        while len(heard) < SHORT_LIVED and time.time() < give_up:
            with contextlib.suppress(TimeoutError):
                text = text[-10:] + link.recv(1 << 16)
                for number in re.findall(rb"brief/(\d{4})", text):
                    heard.setdefault(int(number), time.time())
    lags = (heard.get(number, float("inf")) - deadline for number, deadline in deadlines.items())
    return min(max(lags), PATIENCE) * 1000


def of_gateway() -> float:
    with started_broker() as broker, started_gateway(broker, CONFIG) as gateway:
        fill_gateway(gateway, FLEET)
        with socket.create_connection(("127.0.0.1", gateway.port)) as link:
            link.sendall(b"GET /api/v1/events?types=expire HTTP/1.1\r\nHost: 127.0.0.1\r\n\r\n")
            with MqttClient(broker.port) as client:

                def write(device: str, now_ms: int) -> None:
                    client.publish(f"devices/{device}/state", {"ts": now_ms, "value": 1})

                return worst_lag_ms(link, write)


def of_redis(peer: RedisPeer) -> float:
    with peer.started("notify-keyspace-events Ehx") as server:
        peer.send(server)
        with socket.create_connection(("127.0.0.1", server.port)) as link:
            link.sendall(b"PSUBSCRIBE __keyevent@0__:*expired\r\n")

            def write(device: str, now_ms: int) -> None:
                if peer.field_ttls:
                    server.call("HSETEX", device, "PXAT", now_ms + 1000, "FIELDS", 1, "value", 1)
                else:
                    server.call("SET", device, 1, "PXAT", now_ms + 1000)

            return worst_lag_ms(link, write)


def measure(runs: int) -> list[Figure]:
    figure = Figure(f"Worst expiry lag, cut off at {PATIENCE} s", "ms", 110, charted=True)
    for _ in range(runs):
        figure.add(OURS, of_gateway())
        for peer in redis_peers():
            figure.add(peer.name, of_redis(peer))
    return [figure]
