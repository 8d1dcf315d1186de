"""The presets through a real broker. Their rules are tested in tests/unit/decode."""

from support import Message, wait_for

# One metric, "t", with alias 1 and the Int32 value 7; and that alias alone with the value 8.
BIRTH = bytes.fromhex("12090a0174100120035007")
DATA = bytes.fromhex("120410015008")

FLEET = {
    "barn/pump": ("devices/barn/pump/state", {"t": 1}),
    "zigbee2mqtt/Hall/Lamp": ("zigbee2mqtt/Hall/Lamp", {"t": 1}),
    "tasmota/plug": ("tele/plug/SENSOR", {"t": 1}),
    "shelly/plus1": ("plus1/status/switch:0", {"output": True}),
    "esphome/porch": ("porch/sensor/t/state", "1"),
    "rtl_433/Nexus/5": ("rtl_433/pi/events", {"model": "Nexus", "id": 5}),
    "openmqttgateway/AABBCCDDEEFF": ("home/gw/BTtoMQTT/aabbccddeeff", {"model": "m"}),
    "homie/gate": ("homie/gate/keypad/volts", "3.25"),
    "chirpstack/0011223344556677": (
        "application/1/device/0011223344556677/event/up",
        {"deviceInfo": {}},
    ),
    "ttn/orchard/mast": ("v3/orchard@ttn/devices/mast/up", {"uplink_message": {}}),
    "senml/node": ("senml/node", '[{"n":"t","v":1}]'),
    "sparkplug/plant/edge": ("spBv1.0/plant/NBIRTH/edge", BIRTH),
}


def test_every_kind_of_device_shows_with_no_configuration(gateway):
    for topic, payload in FLEET.values():
        gateway.feed(topic, payload)
    gateway.feed("homeassistant/sensor/porch/config", {"name": "Porch"})
    gateway.feed("porch/gadget/t/state", "1")

    assert {device["id"]: device["status"] for device in gateway.devices()} == dict.fromkeys(
        FLEET, "online"
    )
    counts = [source["messages"] for source in gateway.stats()["sources"]]
    # One each, with discovery; esphome also gets the topic that only resembles its own.
    assert sorted(filter(None, counts)) == [1] * len(FLEET) + [2]
    unclaimed = gateway.get_json("/api/v1/rejects")["unclaimed"]
    assert [entry["topic"] for entry in unclaimed] == ["porch/gadget/t/state"]


def test_a_bridge_that_dies_is_one_event(gateway, mqtt, connect):
    bridge = connect(will=Message("zigbee2mqtt/bridge/state", b'{"state":"offline"}'))
    for name in "abc":
        gateway.feed(f"zigbee2mqtt/{name}", {"t": 1})
    mqtt.subscribe("edgestate/events")
    bridge.drop()
    wait_for(lambda: gateway.device("zigbee2mqtt/c")["reason"] == "bridge", "the bridge's will")

    # Events come in order, so this one shows that no other is on its way.
    gateway.feed("devices/g/last/state", {"t": 1})
    gateway.feed("devices/g/last/availability", "offline")
    mqtt.wait_message("edgestate/events", lambda event: event.json().get("device") == "g/last")
    events = [event.json()["type"] for event in mqtt.received("edgestate/events")]
    assert events == ["bridge", "status"]


def test_a_missed_birth_is_asked_for(start_gateway, mqtt):
    gateway = start_gateway('[[source]]\npreset = "sparkplug"\nrequest_rebirth = true')
    mqtt.subscribe("spBv1.0/+/NCMD/+")
    gateway.feed("spBv1.0/plant/NDATA/edge", DATA)
    assert b"Node Control/Rebirth" in mqtt.wait_message("spBv1.0/plant/NCMD/edge").payload

    gateway.feed("spBv1.0/plant/NBIRTH/edge", BIRTH)
    gateway.feed("spBv1.0/plant/NDATA/edge", DATA)
    assert gateway.device("sparkplug/plant/edge")["fields"] == {"t": 8}


def test_aliases_do_not_outlive_the_broker(gateway, broker, connect):
    gateway.feed("spBv1.0/plant/NBIRTH/edge", BIRTH)
    broker.restart()
    wait_for(lambda: gateway.stats()["mqtt"]["reconnects"] > 0, "a new connection")
    gateway.wait_healthy()
    connect().publish("spBv1.0/plant/NDATA/edge", DATA)
    wait_for(lambda: any(source.get("advice") for source in gateway.stats()["sources"]), "advice")
    device = gateway.device("sparkplug/plant/edge")
    assert (device["fields"], device["stale"]) == ({}, {"t": 7})


def test_counts_show_a_source_that_the_broker_silently_forbids(
    start_broker, start_gateway, connect, tmp_path
):
    rules = tmp_path / "acl"
    rules.write_text("topic write #\ntopic read tele/#\n")
    broker = start_broker(f"acl_file {rules}")
    gateway = start_gateway('[mqtt]\npresets = ["zigbee2mqtt", "tasmota"]', broker=broker)
    device = connect(broker.port)
    device.publish("zigbee2mqtt/lamp", {"t": 1})
    device.publish("tele/plug/STATE", {"t": 1})
    gateway.wait_received(1)
    counts = {source["name"]: source["messages"] for source in gateway.stats()["sources"]}
    assert counts == {"zigbee2mqtt": 0, "tasmota": 1}
