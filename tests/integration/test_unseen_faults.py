"""Faults that could pass unnoticed, or pass for a recovery."""

import itertools
import time

from support import device_path, wait_for

EVENTS = "edgestate/events"


def events_so_far(gateway, mqtt, kind):
    """Events keep their order, so all have come once that of a new device's death has."""
    marker = f"marker/{time.monotonic_ns()}"
    gateway.feed(f"devices/{marker}/state", {"t": 1})
    gateway.feed(f"devices/{marker}/availability", "offline")
    mqtt.wait_message(EVENTS, lambda event: event.json().get("device") == marker)
    events = (message.json() for message in mqtt.received(EVENTS))
    return [e for e in events if e["type"] == kind and not e["device"].startswith("marker/")]


def test_a_device_that_fell_silent_during_a_stop_gives_one_event(start_gateway, mqtt):
    mqtt.subscribe(EVENTS)
    gateway = start_gateway()
    gateway.feed("devices/cold/freezer/state", {"t": -19})
    heard = time.monotonic()
    assert gateway.stop() == 0
    assert not mqtt.received(EVENTS)

    # Only now, so that a slow machine cannot make it fall silent before the stop.
    gateway.write_config('[[group]]\nname = "cold"\nttl = "1s"')
    wait_for(lambda: time.monotonic() > heard + 1, "the timeout to pass")
    gateway.start()
    mqtt.wait_message(EVENTS, lambda event: event.json()["type"] == "status")
    gateway.restart()
    since = gateway.stats()["uptime_s"]
    wait_for(lambda: gateway.stats()["uptime_s"] > since + 1.5, "another timeout to pass")
    events = events_so_far(gateway, mqtt, "status")
    assert [(e["device"], e["status"]) for e in events] == [("cold/freezer", "silent")]


def test_a_reading_dropped_for_its_time_gives_advice_on_the_clock(gateway):
    def advice():
        [native] = [source for source in gateway.stats()["sources"] if source["name"] == "native"]
        return native.get("advice") or ""

    gateway.feed("devices/cold/shelf/state", {"ts": int(time.time()), "t": 4})
    assert "clock" not in advice()
    gateway.feed("devices/cold/freezer/state", {"ts": int(time.time()) - 30 * 86400, "t": -19})
    assert "clock" in advice() and "behind" in advice()


def test_deleting_a_dead_bridge_by_its_hidden_id_revives_nothing(gateway):
    gateway.feed("rtl_433/shed/events", {"model": "Acurite-Tower", "id": 12, "humidity": 60})
    gateway.feed("rtl_433/shed/availability", "offline")
    assert gateway.device("rtl_433//shed") is None

    assert gateway.request("DELETE", device_path("rtl_433//shed")).status == 204
    sensor = gateway.device("rtl_433/Acurite-Tower/12")
    assert (sensor["status"], sensor["reason"]) == ("offline", "bridge")


def test_a_device_that_keeps_growing_is_refused_and_evicts_no_other(start_gateway):
    gateway = start_gateway('store.max_memory = "4MiB"')
    gateway.feed("devices/barn/sensor/state", {"t": 20})
    topic = "devices/cam/door/state"
    for count in range(1, 51):
        gateway.feed(topic, {"count": count, f"frame{count}": "x" * 60_000})

    # 17 such values fit in 1 MiB. The count shows that no message was applied in part.
    fields = gateway.device("cam/door")["fields"]
    assert (fields.pop("count"), len(fields)) == (17, 17)
    assert gateway.stats()["mqtt"]["rejected"] == 50 - 17
    assert "1 MiB" in gateway.request("GET", "/api/v1/rejects").text
    assert gateway.device("barn/sensor")

    gateway.feed(topic, {"count": 0, "frame1": None})
    assert gateway.device("cam/door")["fields"]["count"] == 0


def test_removing_a_problem_is_an_event_and_no_recovery(gateway, mqtt):
    mqtt.subscribe(EVENTS)
    for name in ("healthy", "dead"):
        gateway.feed(f"devices/barn/{name}/state", {"t": 1})
    gateway.feed("devices/barn/dead/availability", "offline")
    for name in ("healthy", "dead"):
        assert gateway.request("DELETE", device_path(f"barn/{name}")).status == 204

    [removed] = events_so_far(gateway, mqtt, "removed")
    assert removed.pop("at")
    assert removed == {"type": "removed", "device": "barn/dead", "cause": "deleted"}
    assert [event["status"] for event in events_so_far(gateway, mqtt, "status")] == ["offline"]


def test_evicting_a_problem_is_an_event(start_gateway, mqtt):
    mqtt.subscribe(EVENTS)
    gateway = start_gateway('store.max_memory = "4MiB"')
    gateway.feed("devices/barn/dead/state", {"t": 1})
    gateway.feed("devices/barn/dead/availability", "offline")
    numbers = itertools.count()

    # Eviction compares a random sample, so it may take several others first.
    def is_pushed_out():
        topics = [f"devices/barn/{next(numbers)}/state" for _ in range(20)]
        gateway.feed_many((topic, {"text": "x" * 60_000}) for topic in topics)
        return gateway.device("barn/dead", touch=False) is None

    wait_for(is_pushed_out, "the dead device to be evicted")
    removed = events_so_far(gateway, mqtt, "removed")
    assert [(event["device"], event["cause"]) for event in removed] == [("barn/dead", "evicted")]
