"""Events, group summaries and Home Assistant discovery, as an MQTT client sees them."""

import re

from support import device_path, wait_for

EVENTS = "edgestate/events"


def wait_summary(mqtt, topic, **expected):
    mqtt.wait_message(topic, lambda summary: summary.payload and summary.json() == expected)


def test_a_freezer_falls_silent_and_comes_back(start_gateway, mqtt, connect):
    mqtt.subscribe("edgestate/#")
    gateway = start_gateway('[[group]]\nname = "freezers"\nttl = "2s"')
    gateway.feed("devices/freezers/1/state", {"t": -18})

    event = mqtt.wait_message(EVENTS)
    assert not event.retain
    fields = event.json()
    assert re.fullmatch(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z", fields.pop("at"))
    assert fields == {
        "type": "status",
        "device": "freezers/1",
        "group": "freezers",
        "status": "silent",
        "reason": "timeout",
    }

    topic = "edgestate/groups/freezers"
    wait_summary(mqtt, topic, ok=False, online=0, problems=1, devices=["freezers/1"])
    latecomer = connect()
    latecomer.subscribe(topic)
    assert latecomer.messages[0].json()["ok"] is False

    gateway.feed("devices/freezers/1/state", {"t": -18})
    back = mqtt.wait_message(EVENTS, lambda event: event.json()["status"] == "online")
    assert back.json()["reason"] is None


def test_thousands_of_events_at_once_all_arrive(start_gateway, start_broker, connect):
    broker = start_broker("max_queued_messages 0")
    listener = connect(broker.port)
    listener.subscribe(EVENTS)
    gateway = start_gateway(broker=broker)
    gateway.feed_many((f"devices/tags/{n}/state", {"t": n}) for n in range(2000))
    gateway.reload('[[group]]\nname = "tags"\nttl = "1ms"')
    wait_for(lambda: len(listener.messages) == 2000, "an event for each device")
    assert len({event.json()["device"] for event in listener.messages}) == 2000
    assert gateway.stats()["mqtt"]["reconnects"] == 0


def test_a_bridge_outage_is_one_event(gateway, mqtt):
    mqtt.subscribe(EVENTS)
    gateway.feed("zigbee2mqtt/bridge/state", {"state": "online"})
    gateway.feed_many((f"zigbee2mqtt/lamp{n}", {"state": "ON"}) for n in range(30))
    gateway.feed("devices/last/word/state", {"t": 1})

    gateway.feed("zigbee2mqtt/bridge/state", {"state": "offline"})
    gateway.feed("devices/last/word/availability", "offline")
    mqtt.wait_message(EVENTS, lambda event: event.json().get("device") == "last/word")
    [outage] = [e.json() for e in mqtt.received(EVENTS)[:-1] if not e.json().get("online")]
    assert (outage["type"], outage["online"]) == ("bridge", False)


def test_a_summary_left_by_an_earlier_run_is_cleared(start_gateway, mqtt):
    mqtt.subscribe("#")
    gateway = start_gateway('[[group]]\nname = "old"\nexpect = ["old/a"]')
    mqtt.wait_message("edgestate/groups/old")
    gateway.write_config("")
    gateway.restart()
    mqtt.wait_message("edgestate/groups/old", lambda summary: not summary.payload)
    assert not [message for message in mqtt.messages if message.topic.startswith("homeassistant")]


def test_a_group_name_that_no_topic_could_hold_costs_no_connection(gateway, mqtt):
    mqtt.subscribe("edgestate/groups/+")
    assert gateway.request("PATCH", device_path("a+b#/c"), {"t": 1}).status == 200
    wait_summary(mqtt, "edgestate/groups/a%2Bb%23", ok=True, online=1, problems=0, devices=[])
    assert gateway.stats()["mqtt"]["reconnects"] == 0


def test_home_assistant_discovery(start_gateway, mqtt):
    mqtt.subscribe("#")
    gateway = start_gateway(
        'home_assistant.discovery = true\nmqtt = { publish_prefix = "site/1", version = "3.1.1" }'
    )
    gateway.feed("devices/cold room/a/state", {"t": 1})
    stem = "homeassistant/binary_sensor/site_2F1"

    link = mqtt.wait_message(f"{stem}/gateway/config").json()
    assert link["device_class"] == "connectivity"
    assert mqtt.wait_message(link["state_topic"]).text == link["payload_on"]

    config_topic = f"{stem}/group-cold_20room/config"
    group = mqtt.wait_message(config_topic).json()
    assert group["device_class"] == "problem"
    assert group["availability_topic"] == link["state_topic"] == "site/1/status"
    assert group["device"] == link["device"]
    assert group["unique_id"] != link["unique_id"]
    wait_summary(mqtt, group["state_topic"], ok=True, online=1, problems=0, devices=[])

    count = mqtt.wait_message("homeassistant/sensor/site_2F1/problems/config").json()
    assert count["device"] == link["device"]
    assert mqtt.wait_message(count["state_topic"]).text == "0"
    gateway.feed("devices/cold room/a/availability", "offline")
    mqtt.wait_message(count["state_topic"], lambda message: message.text == "1")

    # Under 3.1.1 the gateway hears all of this back, and must take none of it for a device.
    gateway.feed("devices/cold room/a/state", b"")
    for topic in (config_topic, group["state_topic"]):
        mqtt.wait_message(topic, lambda message: not message.payload)
    wait_for(lambda: gateway.stats()["mqtt"]["ignored"] >= 5, "its own messages")
    assert gateway.devices() == []
