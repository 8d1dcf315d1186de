"""Losing the broker and getting it back."""

import signal

from support import wait_for

FLEET = [(f"devices/lamps/{n}/state", {"on": True}) for n in range(50)]
CONFIG = """
mqtt.client_id = "gateway"
[[group]]
name = "lamps"
ttl = "while_online"
"""


def wait_outage(gateway):
    wait_for(lambda: not gateway.stats()["mqtt"]["connected"], "the outage to be noticed")
    device = gateway.device("lamps/0")
    assert (device["status"], device["reason"], device["fields"]) == ("silent", "broker", {})
    assert gateway.request("GET", "/healthz").status == 503


def assert_recovers_from_one_outage(gateway, listener):
    wait_for(lambda: gateway.stats()["mqtt"]["reconnects"] == 1, "the link to return")
    gateway.feed("devices/lamps/0/state", {"on": False})
    assert gateway.device("lamps/0")["fields"] == {"on": False}
    assert gateway.log().count("lost the broker") == 1

    # Events keep their order, so any for the outage have come before this one.
    gateway.feed("devices/lamps/0/availability", "offline")
    listener.wait_message("edgestate/events", lambda event: "announced" in event.text)
    events = [message.json() for message in listener.received("edgestate/events")]
    assert [event["type"] for event in events if event.get("device") != "lamps/0"] == ["broker"]
    assert listener.received("edgestate/status")[-1].text == "online"


def test_a_broker_restart(start_gateway, broker, connect):
    gateway = start_gateway(CONFIG)
    gateway.feed_many(FLEET)
    broker.stop()
    wait_outage(gateway)
    gateway.signal(signal.SIGSTOP)  # So that the listener is there first.
    broker.start()
    listener = connect()
    listener.subscribe("edgestate/#")
    gateway.signal(signal.SIGCONT)
    assert_recovers_from_one_outage(gateway, listener)


def test_a_frozen_broker(start_gateway, broker, mqtt):
    gateway = start_gateway(CONFIG)
    gateway.feed_many(FLEET)
    mqtt.subscribe("edgestate/#")
    with broker.frozen():
        wait_outage(gateway)
    assert_recovers_from_one_outage(gateway, mqtt)


def test_a_dropped_link(start_gateway, connect, mqtt):
    gateway = start_gateway(CONFIG)
    gateway.feed_many(FLEET)
    mqtt.subscribe("edgestate/#")
    connect(client_id="gateway")  # The broker drops whoever had the id.
    assert_recovers_from_one_outage(gateway, mqtt)
    assert "mqtt.client_id" in gateway.log()


def test_a_replay_after_reconnecting_revives_nothing(start_gateway, connect):
    gateway = start_gateway('mqtt.client_id = "gateway"\n[[group]]\nname = "g"\nttl = "100ms"')
    gateway.feed("devices/g/dead/state", {"t": 1}, retain=True)
    before = wait_for(lambda: (d := gateway.device("g/dead"))["status"] == "silent" and d)

    connect(client_id="gateway")
    wait_for(lambda: gateway.stats()["mqtt"]["applied"] == 2, "the replay")
    after = gateway.device("g/dead")
    assert (after["status"], after["fields"], after["stale"]) == ("silent", {}, {"t": 1})
    assert after["meta"]["t"]["age_s"] > before["meta"]["t"]["age_s"]


def test_a_replay_after_a_restart_revives_nothing(start_gateway):
    gateway = start_gateway('[[group]]\nname = "g"\nttl = "100ms"')
    gateway.feed("devices/g/dead/state", {"t": 1}, retain=True)
    gateway.feed("devices/g/dead/availability", "online", retain=True)
    before = wait_for(lambda: (d := gateway.device("g/dead"))["status"] == "silent" and d)

    gateway.restart()
    wait_for(lambda: gateway.stats()["mqtt"]["applied"] == 2, "the replay")
    after = gateway.device("g/dead")
    assert (after["status"], after["fields"], after["stale"]) == ("silent", {}, {"t": 1})
    assert after["meta"]["t"]["age_s"] > before["meta"]["t"]["age_s"]
    assert after["last_seen_age_s"] > before["last_seen_age_s"]


def test_the_last_will(gateway, connect, mqtt):
    mqtt.subscribe("edgestate/status")
    mqtt.wait_message("edgestate/status", lambda status: status.text == "online")
    gateway.kill()
    mqtt.wait_message("edgestate/status", lambda status: status.text == "offline")

    latecomer = connect()
    latecomer.subscribe("edgestate/status")
    assert latecomer.messages == [("edgestate/status", b"offline", True)]


def test_a_frozen_broker_does_not_keep_it_from_stopping(gateway, broker):
    gateway.feed("devices/barn/a/state", {"t": 1})
    with broker.frozen():
        assert gateway.stop() == 0
    gateway.start()
    assert gateway.device("barn/a")["fields"] == {"t": 1}
