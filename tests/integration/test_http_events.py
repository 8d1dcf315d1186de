"""The event stream, the manual's cache that is built on it, and history."""

import contextlib
import random
import re
import threading
import time

import pytest
from support import ROOT, TIMEOUT, wait_for
from support.events import EventStream


def points(gateway, device_id, field):
    return gateway.get_json(f"/api/v1/history/{device_id}?field={field}")["points"]


def values(gateway, device_id, field):
    return [value for _, value in points(gateway, device_id, field)]


def test_a_devices_life_in_events(start_gateway):
    gateway = start_gateway('[[group]]\nname = "barn"\nfield_ttl = { brief = "2s" }\n')
    pump = {"device": "barn/pump"}
    with EventStream(gateway) as events:
        assert events.response.headers["Content-Type"] == "text/event-stream"
        gateway.feed("devices/barn/pump/state", {"rpm": 900, "note": "a\n\ndata: b"})
        assert events.next() == ("update", pump | {"fields": {"rpm": 900, "note": "a\n\ndata: b"}})
        gateway.request("PATCH", "/api/v1/devices/barn/pump", {"note": None, "brief": 1})
        assert events.next() == ("update", pump | {"fields": {"note": None, "brief": 1}})
        assert events.next() == ("expire", pump | {"fields": ["brief"]})
        gateway.feed("devices/barn/pump/state", {"old": 1, "ts": time.time() - 3600})
        assert events.next() == ("update", pump | {"fields": {}, "stale": {"old": 1}})

        gateway.feed("devices/barn/pump/state", "{damaged")
        gateway.feed("devices/barn/pump/availability", "offline")
        name, data = events.next()
        assert (name, data["status"], data["reason"]) == ("status", "offline", "announced")
        gateway.request("DELETE", "/api/v1/devices/barn/pump")
        assert events.next() == ("remove", pump | {"cause": "deleted"})


def test_filters_narrow_a_stream(gateway):
    with (
        EventStream(gateway, group="shed") as of_group,
        EventStream(gateway, device="barn/fan") as of_device,
        EventStream(gateway, types="remove,status") as of_types,
    ):
        for device_id in ("barn/pump", "barn/fan", "shed/saw"):
            gateway.feed(f"devices/{device_id}/state", {"n": 1})
        gateway.feed("devices/barn/pump/state", "")
        assert of_group.next().data["device"] == "shed/saw"
        assert of_device.next().data["device"] == "barn/fan"
        assert of_types.next().type == "remove"
    assert gateway.request("GET", "/api/v1/events?types=updates").status == 400


def test_an_outage_a_reload_and_silence_reach_a_narrowed_stream(gateway, broker):
    with EventStream(gateway, group="none") as events:
        broker.restart()
        for connected in (False, True):
            name, data = events.next()
            assert (name, data["connected"]) == ("broker", connected)
        gateway.reload('[[group]]\nname = "default"\nttl = "1h"\n')
        assert events.next() == ("reset", {"cause": "reassessed"})
        assert events.read().type == "heartbeat"


def test_a_client_that_falls_behind_gets_reset_and_never_a_silent_gap(gateway):
    with EventStream(gateway) as slow, EventStream(gateway, device="a/quiet") as narrow:
        gateway.feed("devices/a/quiet/state", {"n": -1})
        gateway.feed_many(("devices/a/b/state", {"n": n, "x": "x" * 5000}) for n in range(2000))
        assert slow.next().data["device"] == "a/quiet"
        due = 0
        while (event := slow.next()).type == "update":
            assert event.data["fields"]["n"] == due
            due += 1
        assert event == ("reset", {"cause": "behind"})

        # The kernel may have taken that reset early, so more of the burst can follow it.
        gateway.feed("devices/a/quiet/state", {"n": -2})
        while (event := slow.next()).data.get("device") != "a/quiet":
            if event.type == "reset":
                gateway.feed("devices/a/quiet/state", {"n": -2})
        assert [narrow.next().data["fields"] for _ in range(2)] == [{"n": -1}, {"n": -2}]


def test_the_manuals_cache_stays_true(start_gateway, broker):
    gateway = start_gateway(
        '[[group]]\nname = "timed"\nfield_ttl = { a = "200ms" }\n'
        '[[group]]\nname = "switch"\nttl = "while_online"\nexpect = ["switch/0"]\n'
    )
    manual = (ROOT / "docs" / "http-api.md").read_text()
    example = {}
    exec(re.search(r"```python\n(.*?)```", manual, re.DOTALL)[1], example)
    chance = random.Random(6)

    def churn():
        for _ in range(150):
            topic = f"devices/{chance.choice(['timed', 'switch'])}/{chance.randrange(6)}"
            [message] = chance.choices(
                [
                    (f"{topic}/state", {chance.choice("abc"): chance.randrange(100)}),
                    (f"{topic}/state", {chance.choice("abc"): None}),
                    (f"{topic}/availability", chance.choice(["online", "offline"])),
                    (f"{topic}/state", ""),
                ],
                weights=[12, 2, 4, 1],
            )
            yield message

    gateway.feed_many(churn())
    cache = example["Cache"](gateway.url)

    def follow():
        with contextlib.suppress(OSError):
            cache.follow()

    def is_true():
        listed = {device["id"]: device["fields"] for device in gateway.devices()}
        return listed == {key: device["fields"] for key, device in dict(cache.devices).items()}

    follower = threading.Thread(target=follow, daemon=True)
    follower.start()
    for _ in range(3):
        gateway.feed_many(churn())
        wait_for(is_true, "the cache to agree")

    gateway.feed("devices/switch/lamp/state", {"on": True})
    broker.restart()
    wait_for(lambda: gateway.stats()["mqtt"]["reconnects"] == 1, "the reconnect")
    gateway.wait_healthy()
    # Two rounds, so that the listing that the outage set off is over.
    gateway.feed("devices/timed/marker/state", {"n": 1})
    wait_for(is_true, "the cache to agree after an outage")
    gateway.feed("devices/timed/marker/state", {"n": 2})
    wait_for(is_true, "the cache to follow events again")
    gateway.feed("devices/switch/lamp/availability", "online")
    assert gateway.device("switch/lamp")["stale"] == {"on": True}
    gateway.feed("devices/switch/lamp/state", {"on": True})
    gateway.feed("devices/switch/lamp/availability", "offline")
    wait_for(is_true, "the cache to see a reading end")
    gateway.feed("devices/switch/lamp/availability", "online")
    assert gateway.device("switch/lamp")["fields"] == {"on": True}
    wait_for(is_true, "the cache to see a reading revive")

    gateway.stop()
    follower.join(TIMEOUT)
    assert cache.devices == {}


def test_history_holds_the_latest_numbers(gateway):
    start = int(time.time()) - 200
    gateway.feed_many(
        ("devices/a/b/state", {"n": n, "text": f"{n}.5", "word": "x", "ts": start + n})
        for n in range(130)
    )
    assert values(gateway, "a/b", "n") == list(range(10, 130))
    last_time = pytest.approx((start + 129) * 1000, abs=500)
    assert points(gateway, "a/b", "text")[-1] == [last_time, 129.5]
    assert points(gateway, "a/b", "word") == points(gateway, "a/b", "absent") == []
    assert gateway.request("GET", "/api/v1/history/a/b").status == 400

    gateway.feed("devices/a/b/state", "")
    assert gateway.request("GET", "/api/v1/history/a/b?field=n").status == 404
    gateway.feed("devices/a/b/state", {"n": 7})
    assert values(gateway, "a/b", "n") == [7]


def test_history_keeps_to_its_budget_and_follows_what_is_asked_for(start_gateway):
    gateway = start_gateway('history.max_memory = "16KiB"')
    for n in range(3):
        gateway.feed_many((f"devices/a/{device}/state", {"n": n}) for device in range(100))
    assert values(gateway, "a/0", "n") == [0, 1, 2]
    # There was no room for it, so it starts from the reading that is held.
    assert values(gateway, "a/99", "n") == [2]
    gateway.feed_many((f"devices/a/{device}/state", {"n": 3}) for device in range(100))
    assert values(gateway, "a/99", "n") == [2, 3]
    assert values(gateway, "a/0", "n") == [0, 1, 2, 3]


def test_history_can_be_turned_off(start_gateway):
    gateway = start_gateway("history.max_memory = 0")
    gateway.feed("devices/a/b/state", {"n": 1})
    assert points(gateway, "a/b", "n") == []
