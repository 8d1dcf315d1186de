"""The gateway beside the real Zigbee2MQTT."""

from support import wait_for
from zigbee_home import Device, Home

FREEZER = Device("Freezer", 1, is_bulb=False)
CELLAR = Device("Cellar", 2, is_bulb=False)
LAMP = Device("Lamp", 3, is_bulb=True)


def ids(devices):
    return sorted(device["id"] for device in devices)


def wait_device(gateway, device_id, **wanted):
    def matches():
        device = gateway.device(device_id) or {}
        return device if wanted.items() <= device.items() and device else None

    return wait_for(matches, f"{device_id} to have {wanted}")


def test_with_no_config_it_lists_each_device_once_and_finds_the_dead(
    tmp_path, broker, start_gateway
):
    fleet = [Device(f"Thing {n}", n, is_bulb=n % 2 == 0, is_dead=n <= 3) for n in range(1, 121)]
    settings = {"availability": {"enabled": True}, "homeassistant": {"enabled": True}}
    with Home(tmp_path / "home", broker, fleet, **settings) as home:
        home.start()
        gateway = start_gateway()
        wait_for(lambda: len(gateway.devices(status="online")) == 117, "the living")
        wait_for(lambda: len(gateway.devices(problem="true")) == 3, "the dead")
        home.report(fleet[4])
        wait_for(lambda: gateway.device("zigbee2mqtt/Thing 5")["fields"], "a report")

        assert ids(gateway.devices()) == sorted(device.id for device in fleet)
        assert ids(gateway.devices(problem="true")) == [device.id for device in fleet[:3]]
        sensor = gateway.device("zigbee2mqtt/Thing 5")
        assert sensor["info"] == {
            "name": "Thing 5",
            "model": "SNZB-02D",
            "manufacturer": "SONOFF",
            "power": "battery",
        }
        assert (sensor["fields"]["temperature"], sensor["meta"]["temperature"]["unit"]) == (
            -18.5,
            "°C",
        )
        assert sensor["ttl_s"] == 3 * 3600


def test_the_cache_brings_no_dead_device_back(tmp_path, broker, mqtt, start_gateway):
    mqtt.subscribe("zigbee2mqtt/#")

    def after_message(topic, action):
        """Makes the bridge publish, and waits until the gateway has the message too."""
        before = len(mqtt.received(topic))
        action()
        wait_for(lambda: len(mqtt.received(topic)) > before, topic)
        mqtt.publish("devices/test/marker/state", {"after": topic, "n": before})
        wait_device(gateway, "test/marker", fields={"after": topic, "n": before})

    def assert_dead(device_id):
        device = gateway.device(device_id)
        assert (device["status"], device["problem"], device["fields"]) == ("silent", True, {})

    with Home(tmp_path / "home", broker, [FREEZER, CELLAR, LAMP]) as home:
        home.start()
        gateway = start_gateway('[[group]]\nname = "zigbee2mqtt"\nttl = "3s"')
        for device in (FREEZER, LAMP):
            after_message(device.id, lambda: home.report(device))
            assert gateway.device(device.id)["last_seen"]
        for device in (FREEZER, LAMP):
            wait_device(gateway, device.id, reason="timeout", problem=True)

        after_message(LAMP.id, lambda: mqtt.publish("zigbee2mqtt/Lights/set", {"state": "ON"}))
        assert_dead(LAMP.id)

        rename = {"from": "Freezer", "to": "Chest"}
        request = "zigbee2mqtt/bridge/request/device/rename"
        after_message("zigbee2mqtt/Chest", lambda: mqtt.publish(request, rename))
        assert_dead("zigbee2mqtt/Chest")

        home.leave(CELLAR)
        wait_device(gateway, CELLAR.id, status="offline", problem=True)

        home.stop()
        after_message("zigbee2mqtt/Chest", home.start)
        assert_dead("zigbee2mqtt/Chest")
        assert gateway.device("zigbee2mqtt/Chest")["stale"]["temperature"] == -18.5
        assert ids(gateway.devices(group="zigbee2mqtt")) == [
            CELLAR.id,
            "zigbee2mqtt/Chest",
            LAMP.id,
        ]
