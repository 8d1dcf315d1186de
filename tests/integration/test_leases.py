"""Leases over HTTP."""

import http.client
import itertools
import json
import random
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from support import TIMEOUT, device_path, wait_for
from support.control import (
    LEASES,
    ask_lease,
    desire,
    desired,
    release_lease,
    renew_lease,
    retained_delta,
    take_lease,
)

VALVE = "barn/valve"
PUMP = "barn/pump"


def join_queue(gateway, owner):
    """Returns the connection of a waiter for the valve, once it is in the queue."""
    connection = http.client.HTTPConnection("127.0.0.1", gateway.port, timeout=TIMEOUT)
    # The second device is its own, and shows when it is waiting.
    own = f"own/{owner}"
    body = {"devices": [VALVE, own], "owner": owner, "ttl": "1h", "wait": "1h"}
    connection.request("POST", LEASES, json.dumps(body))

    def is_waiting():
        probe = ask_lease(gateway, own)
        if probe.status == 200:
            release_lease(gateway, probe.json()["lease"])
        return probe.status == 409

    wait_for(is_waiting, f"{owner} to be in the queue")
    return connection


@pytest.mark.portability
def test_all_or_none_with_holds_and_a_growing_fence(gateway):
    first = take_lease(gateway, VALVE, owner="irrigation")
    lease = first["lease"]
    assert (first["holds"], first["ttl_s"]) == (1, 3600)
    refused = ask_lease(gateway, PUMP, VALVE, wait="100ms")
    assert refused.status == 409
    assert refused.json()["detail"] == 'barn/valve is leased to "irrigation"'
    take_lease(gateway, PUMP)

    assert take_lease(gateway, VALVE, lease=lease) == {**first, "holds": 2}
    assert ask_lease(gateway, VALVE, "barn/fan", lease=lease).status == 422
    assert release_lease(gateway, lease).status == 204
    assert renew_lease(gateway, lease).json() == first
    assert ask_lease(gateway, VALVE).status == 409
    assert release_lease(gateway, lease).status == 204

    assert renew_lease(gateway, lease).status == 404
    assert release_lease(gateway, lease).status == 404
    assert ask_lease(gateway, VALVE, lease=lease).status == 409
    assert take_lease(gateway, VALVE)["fence"] > first["fence"]


def test_only_the_holder_writes_and_its_values_end_with_the_lease(broker, gateway):
    desire(gateway, VALVE, {"mode": "auto"})
    lease = take_lease(gateway, VALVE, owner="irrigation")["lease"]
    other = take_lease(gateway, PUMP)["lease"]
    for shown in (None, other, "nonsense"):
        refused = desire(gateway, VALVE, {"open": False}, lease=shown)
        assert refused.status == 423 and "irrigation" in refused.text
    assert gateway.request("DELETE", device_path(VALVE)).status == 423
    assert desire(gateway, "barn/fan", {"on": True}, lease=lease).status == 409

    assert desire(gateway, VALVE, {"open": True}, lease=lease).status == 200
    release_lease(gateway, lease)
    assert desired(gateway, VALVE) == {"mode": "auto"}
    wait_for(lambda: retained_delta(broker, VALVE) == {"mode": "auto"}, "the delta to shrink")
    assert desire(gateway, VALVE, {"open": True}, lease=lease).status == 409


def test_waiters_are_served_in_order_and_one_that_hangs_up_is_skipped(gateway):
    held = take_lease(gateway, VALVE)
    waiters = [join_queue(gateway, f"waiter{n}") for n in range(4)]
    waiters.pop(1).close()
    for waiter in waiters:
        release_lease(gateway, held["lease"])
        granted = json.load(waiter.getresponse())
        waiter.close()
        assert granted["fence"] > held["fence"]
        held = granted


def test_a_lease_that_is_not_renewed_goes_to_the_waiter(gateway):
    began = time.monotonic()
    first = take_lease(gateway, VALVE, ttl=0.5)
    take_lease(gateway, VALVE, wait="1m")
    assert time.monotonic() - began >= 0.5
    assert renew_lease(gateway, first["lease"]).status == 404


def test_a_crash_keeps_holds_and_releases_and_shows_the_id_nowhere(start_gateway):
    gateway = start_gateway(args=["--log-level", "debug"])
    lease = take_lease(gateway, VALVE, owner="irrigation")["lease"]
    held = take_lease(gateway, VALVE, lease=lease)
    released = take_lease(gateway, PUMP)
    assert gateway.devices() == [] and gateway.get_json("/api/v1/groups") == {"groups": []}
    desire(gateway, VALVE, {"open": True}, lease=lease)
    record = f"edgestate//lease/{held['fence']}"
    assert gateway.request("DELETE", device_path(record)).status == 400
    release_lease(gateway, released["lease"])
    gateway.kill()
    gateway.start()

    refused = ask_lease(gateway, VALVE)
    assert refused.status == 409 and "irrigation" in refused.text
    assert renew_lease(gateway, lease).json() == held
    assert desired(gateway, VALVE) == {"open": True}
    assert take_lease(gateway, PUMP)["fence"] > released["fence"]
    shown = [refused.body, gateway.request("GET", "/api/v1/devices").body]
    for text in shown + [path.read_bytes() for path in gateway.folder.iterdir()]:
        assert lease.encode() not in text


def test_a_ruined_file_makes_no_second_owner(gateway):
    take_lease(gateway, VALVE, ttl="1m")
    assert gateway.stop() == 0
    intact = gateway.db.read_bytes()
    gateway.db.write_bytes(intact[:100] + b"\xff" * (len(intact) - 100))
    for _ in range(2):
        gateway.start()
        refused = ask_lease(gateway, VALVE)
        assert refused.status == 409 and "restored only in part" in refused.text
        assert gateway.devices() == []
        assert gateway.stop() == 0


def test_the_fence_grows_after_the_file_is_deleted(gateway):
    first = take_lease(gateway, VALVE)
    assert gateway.stop() == 0
    gateway.db.unlink()
    gateway.start()
    assert take_lease(gateway, VALVE)["fence"] > first["fence"]
    assert desire(gateway, VALVE, {"open": True}, lease=first["lease"]).status == 423


def test_renewing_and_asking_for_what_is_so_write_nothing(start_gateway):
    gateway = start_gateway('[snapshot]\ninterval = "1h"')
    lease = take_lease(gateway, VALVE)["lease"]
    before = gateway.stats()["snapshot"]["bytes_written"]
    for turn in range(5):
        gateway.feed(f"devices/{VALVE}/state", {"open": True, "turn": turn})
        assert renew_lease(gateway, lease).status == 200
        assert desire(gateway, VALVE, {"open": True}, lease=lease).status == 200
    assert gateway.stats()["snapshot"]["bytes_written"] == before


def test_leases_that_pass_the_daily_write_limit_are_warned_of(start_gateway):
    gateway = start_gateway('[snapshot]\nmax_write_per_day = "1MiB"')
    while gateway.stats()["snapshot"]["bytes_written"] <= 2**20:
        assert "have passed" not in (gateway.stats()["snapshot"]["warning"] or "")
        release_lease(gateway, take_lease(gateway, VALVE)["lease"])
    gateway.wait_log("have passed max_write_per_day")


def test_bad_requests_name_their_cause(gateway):
    for body, status, cause in [
        ("", 400, "devices"),
        ("{", 400, "JSON"),
        ({"devices": []}, 400, "devices"),
        ({"devices": VALVE}, 400, "list"),
        ({"devices": [7]}, 400, "list"),
        ({"devices": [""]}, 400, "id"),
        ({"devices": [VALVE], "owner": "x" * 256}, 400, "owner"),
        ({"devices": [VALVE], "ttl": 0}, 400, "at least"),
        ({"devices": [VALVE], "ttl": "2d"}, 400, "at most"),
        ({"devices": [VALVE], "wait": -1}, 400, "duration"),
        ({"devices": [VALVE], "timeout": 5}, 400, "timeout"),
        ({"devices": [f"a/{n}" for n in range(1025)]}, 413, "1024"),
    ]:
        response = gateway.request("POST", LEASES, body)
        assert (response.status, cause in response.json()["detail"]) == (status, True), body
    assert gateway.request("POST", LEASES, {"devices": [VALVE, VALVE]}).json()["ttl_s"] == 30


def compete(gateway, seed, beliefs, stop):
    """Adds (device, fence, from, until) for each time that it believes it holds a device."""
    chance = random.Random(seed)
    while not stop.is_set():
        devices = chance.sample(["a/1", "a/2", "a/3"], chance.randint(1, 2))
        try:
            reply = ask_lease(gateway, *devices, ttl=1, wait=chance.choice([0.05, 0.5]))
            if reply.status != 200:
                continue
            granted = reply.json()
            sent = time.monotonic()
            if renew_lease(gateway, granted["lease"]).status != 200:
                continue
        except (OSError, http.client.HTTPException):
            stop.wait(0.02)
            continue
        until = sent + 1
        stop.wait(chance.uniform(0, 0.05))
        # The others crash, and so believe to the end.
        releases = chance.random() < 0.75
        if releases:
            until = min(until, time.monotonic())
        beliefs += [(device, granted["fence"], sent, until) for device in devices]
        try:
            if releases:
                release_lease(gateway, granted["lease"])
        except (OSError, http.client.HTTPException):
            pass


def test_competing_clients_never_overlap_through_crashes_and_restarts(gateway):
    beliefs = []
    stop = threading.Event()
    with ThreadPoolExecutor(5) as pool:
        clients = [pool.submit(compete, gateway, seed, beliefs, stop) for seed in range(5)]
        try:
            for halt in [gateway.kill, gateway.stop, gateway.kill, gateway.kill, None]:
                enough = len(beliefs) + 8
                wait_for(lambda: len(beliefs) >= enough, "more leases")
                if halt:
                    halt()
                    gateway.start("listening")
        finally:
            stop.set()
    for client in clients:
        client.result()
    for earlier, later in itertools.pairwise(sorted(beliefs)):
        if earlier[0] == later[0]:
            assert earlier[1] < later[1] and earlier[3] <= later[2], (earlier, later)
