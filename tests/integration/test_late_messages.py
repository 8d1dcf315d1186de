"""Commands that could go out late, and readings that have waited on their way in."""

import os
import signal
import time

import pytest
from support import wait_for
from support.control import desire, desired, release_lease, take_lease
from support.events import EventStream

SHORT_TTL = '[[group]]\nname = "cold"\nttl = "2s"\n'


def let_expire(gateway):
    desire(gateway, "barn/valve", {"open": True}, ttl="500ms")


def release(gateway):
    lease = take_lease(gateway, "barn/valve")["lease"]
    desire(gateway, "barn/valve", {"open": True}, lease=lease)
    release_lease(gateway, lease)


@pytest.mark.parametrize("withdraw", [let_expire, release])
def test_a_command_that_ends_while_the_broker_hangs_is_never_sent(gateway, broker, mqtt, withdraw):
    mqtt.subscribe("devices/barn/+/delta")
    with broker.frozen():
        withdraw(gateway)
        wait_for(lambda: not (gateway.device("barn/valve") or {}).get("desired"), "its end")
        desire(gateway, "barn/lamp", {"on": True})
    # Messages keep their order, so the valve's would have come first.
    assert mqtt.wait_message("devices/barn/lamp/delta").json() == {"on": True}
    assert not any(delta.payload for delta in mqtt.received("devices/barn/valve/delta"))


def test_a_value_that_runs_out_unconfirmed_is_an_event(gateway, mqtt):
    mqtt.subscribe("edgestate/events")
    with EventStream(gateway, types="unconfirmed") as stream:
        desire(gateway, "barn/lamp", {"on": True}, ttl="3s")
        desire(gateway, "barn/valve", {"open": True, "flow": 3}, ttl="3s")
        mqtt.publish("devices/barn/lamp/state", {"on": True})
        mqtt.publish("devices/barn/valve/state", {"flow": 3})
        streamed = stream.next().data
    published = mqtt.wait_message("edgestate/events", lambda event: "unconfirmed" in event.text)
    assert published.json() == {"type": "unconfirmed", **streamed}
    assert streamed == {"device": "barn/valve", "fields": ["open"], "at": streamed["at"]}
    assert not desired(gateway, "barn/valve")


def wait_past_ttl():
    """Returns when the wait began."""
    sent = time.monotonic()
    wait_for(lambda: time.monotonic() > sent + 2.5, "the TTL to pass")
    return sent


def assert_dated_when_sent(gateway, mqtt, earliest, sent):
    wait_for(lambda: gateway.device("cold/freezer"), "the message that waited")
    least = time.monotonic() - sent
    device = gateway.device("cold/freezer")
    assert (device["fields"], device["stale"]) == ({}, {"t": 4})
    assert least - 0.02 <= device["meta"]["t"]["age_s"] <= time.monotonic() - earliest

    def is_fresh_again():
        mqtt.publish("devices/cold/freezer/state", {"t": 5})
        return gateway.device("cold/freezer")["fields"] == {"t": 5}

    wait_for(is_fresh_again, "later messages to count as new")


def test_a_message_that_waited_for_a_paused_gateway_is_not_new(start_gateway, mqtt):
    earliest = time.monotonic()
    gateway = start_gateway(SHORT_TTL)
    gateway.signal(signal.SIGSTOP)
    os.waitpid(gateway.pid, os.WUNTRACED)
    mqtt.publish("devices/cold/freezer/state", {"t": 4})
    sent = wait_past_ttl()
    gateway.signal(signal.SIGCONT)
    assert_dated_when_sent(gateway, mqtt, earliest, sent)


@pytest.mark.parametrize("version", ["5", "3.1.1"])
def test_a_session_keeps_messages_and_they_are_not_new(start_gateway, mqtt, version):
    earliest = time.monotonic()
    session = f'mqtt = {{ session_expiry = "1h", version = "{version}" }}\n'
    gateway = start_gateway(session + SHORT_TTL)
    assert gateway.stop() == 0
    # Several times what Mosquitto has in flight under 3.1.1.
    mqtt.publish_many(((f"devices/cold/shelf-{n}/state", {"t": n}) for n in range(100)), qos=1)
    mqtt.publish("devices/cold/freezer/state", {"t": 4}, qos=1)
    sent = wait_past_ttl()
    gateway.start()
    assert_dated_when_sent(gateway, mqtt, earliest, sent)
    assert len(gateway.devices()) == 101


def test_a_session_does_not_keep_the_filters_of_the_run_before(start_gateway):
    gateway = start_gateway('mqtt = { session_expiry = "1h", presets = ["native"] }')
    gateway.write_config('mqtt.session_expiry = "1h"')
    gateway.restart()
    gateway.feed("devices/barn/a/state", {"t": 1})
    gateway.feed("other/topic", "1")
    wait_for(lambda: gateway.stats()["mqtt"]["ignored"], "the second message")
    assert gateway.stats()["mqtt"]["applied"] == 1
