"""Each fault happens under load, checks what must hold meanwhile, and leaves the gateway well."""

import contextlib
import errno
import resource
import socket
import time
from collections.abc import Callable
from random import Random

from support import MqttClient, wait_for

from .rig import Rig, config

Fault = Callable[[Rig, Random], None]

CAPS_MIB = [2, 4, 6]


def kill(rig: Rig, random: Random) -> None:
    rig.snapshot()
    saved = rig.model.messages
    rig.load(random.uniform(0, 5))
    in_flight = rig.send_batch()
    rig.gateway.kill()
    in_flight.end()
    time.sleep(random.uniform(0, 2))  # Downtime, which counts toward age.
    rig.gateway.start()
    rig.check(lost_after=saved)


def restart(rig: Rig, _: Random) -> None:
    rig.gateway.restart()


def _wait_outage(rig: Rig) -> None:
    wait_for(lambda: not rig.gateway.stats()["mqtt"]["connected"], "the outage to be noticed")
    assert rig.gateway.request("GET", "/healthz").status == 503


def _wait_recovery(rig: Rig, before: int) -> None:
    rig.gateway.wait_healthy()
    outages = rig.gateway.stats()["mqtt"]["reconnects"] - before
    assert outages == 1, f"one outage was counted as {outages}"


def restart_broker(rig: Rig, random: Random) -> None:
    before = rig.gateway.stats()["mqtt"]["reconnects"]
    delivered = rig.model.messages
    in_flight = rig.send_batch()
    rig.broker.stop()
    rig.publisher.drop()
    _wait_outage(rig)
    in_flight.end()
    rig.check(lost_after=delivered)

    time.sleep(random.uniform(0, 3))
    rig.broker.start()
    rig.publisher = MqttClient(rig.broker.port)
    _wait_recovery(rig, before)


def freeze_broker(rig: Rig, _: Random) -> None:
    before = rig.gateway.stats()["mqtt"]["reconnects"]
    with rig.broker.frozen():
        _wait_outage(rig)
        rig.check()
    _wait_recovery(rig, before)


def _load_without_a_disk(rig: Rig, random: Random, keep_broken: Callable[[], None]) -> None:
    def snapshots_fail() -> bool:
        keep_broken()
        rig.load(1)
        return "snapshots fail" in rig.gateway.request("GET", "/healthz").text

    wait_for(snapshots_fail, "/healthz to report the disk")
    rig.load(random.uniform(2, 10))
    rig.check()


def fill_disk(rig: Rig, random: Random) -> None:
    filler = rig.disk / "filler"

    def take_all_room() -> None:
        """Again and again, since a compaction gives room back."""
        try:
            with filler.open("ab", buffering=0) as file:
                while True:
                    file.write(bytes(1 << 20))
        except OSError as error:
            assert error.errno == errno.ENOSPC, error

    _load_without_a_disk(rig, random, take_all_room)
    filler.unlink()
    rig.gateway.wait_healthy()


def fail_disk(rig: Rig, random: Random) -> None:
    soft, hard = resource.prlimit(rig.gateway.pid, resource.RLIMIT_FSIZE)

    def refuse_every_write() -> None:
        resource.prlimit(rig.gateway.pid, resource.RLIMIT_FSIZE, (0, hard))

    _load_without_a_disk(rig, random, refuse_every_write)
    resource.prlimit(rig.gateway.pid, resource.RLIMIT_FSIZE, (soft, hard))
    rig.gateway.wait_healthy()


def step_date(rig: Rig, random: Random) -> None:
    before = rig.gateway.stats()
    year = int(before["now"][:4])
    ahead = year <= time.gmtime().tm_year
    rig.step_date(random.randrange(800, 4000) * (1 if ahead else -1))
    wait_for(lambda: int(rig.gateway.stats()["now"][:4]) != year, "the date to move")
    rig.check()
    rig.load(3)
    assert rig.gateway.stats()["mqtt"]["reconnects"] == before["mqtt"]["reconnects"]


def _reload(rig: Rig, text: str, outcome: str) -> None:
    before = rig.gateway.log().count(outcome)
    rig.gateway.reload(text)
    rig.load(1)
    wait_for(lambda: rig.gateway.log().count(outcome) > before, repr(outcome))


def reload(rig: Rig, random: Random) -> None:
    ttl_s, cap_mib = random.choice([3, 10, 30]), random.choice(CAPS_MIB)
    _reload(rig, "[store]\nmax_memroy = 1", "not reloaded")
    rig.check()
    reconfigure(rig, ttl_s, cap_mib)


def reconfigure(rig: Rig, ttl_s: int, cap_mib: int) -> None:
    _reload(rig, config(rig.receiver, ttl_s, cap_mib), "reloaded the groups")
    rig.model.ttl_s = ttl_s
    # New settings reach the devices a slice at a time.
    wait_for(
        lambda: all(device["ttl_s"] == ttl_s for device in rig.gateway.devices(group="followed")),
        "the new TTL",
    )
    cap = cap_mib << 20
    wait_for(lambda: int(rig.gateway.stats()["store"]["used_bytes"]) <= cap, "the new cap")


def stall_clients(rig: Rig, random: Random) -> None:
    head = "HTTP/1.1\r\nHost: 127.0.0.1\r\n"
    requests = [
        "",
        "GET /api/v1/dev",
        f"GET /api/v1/events {head}\r\n",
        f"GET /metrics {head}\r\n",
        f"GET /api/v1/devices?limit=1000 {head}\r\n" * 20,
        f"PATCH /api/v1/devices/followed/0 {head}Content-Length: 900000\r\n\r\n{{" + " " * 30_000,
    ]
    with contextlib.ExitStack() as clients:
        for request in requests * random.randrange(1, 6):
            client = clients.enter_context(socket.socket())
            client.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
            client.connect(("127.0.0.1", rig.gateway.port))
            client.sendall(request.encode())
        rig.load(random.uniform(5, 20))
        rig.check()


ENDING_THE_PROCESS: list[Fault] = [kill, restart]
KEEPING_THE_PROCESS: list[Fault] = [
    restart_broker,
    freeze_broker,
    fill_disk,
    fail_disk,
    step_date,
    reload,
    stall_clients,
]
