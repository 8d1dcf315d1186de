"""Desired state, from the request to the device and back."""

import resource

import pytest

from support import device_path, free_port, wait_for
from support.control import ask_lease, desire, desired, renew_lease, retained_delta, take_lease
from support.firmware import CANNOT_BOOT, CANNOT_BOOT_REASON, Thermostat

VALVE = "barn/valve"
LAMP = "zigbee2mqtt/Kitchen Lamp"
FARM = """
[[source]]
name = "farm"
topic = "farm/{device}/data"
availability_topic = "farm/{device}/status"
command_topic = "farm/{device}/cmd"
"""


def wait_delta(broker, expected, device_id=VALVE):
    wait_for(lambda: retained_delta(broker, device_id) == expected, f"the delta {expected}")


def wait_commands(mqtt, topic, count):
    wait_for(lambda: len(mqtt.received(topic)) >= count, f"{count} messages on {topic}")
    return [message.json() for message in mqtt.received(topic)]


def test_the_delta_holds_what_is_not_yet_reported(broker, gateway):
    gateway.feed(f"devices/{VALVE}/state", {"open": False})
    tag = gateway.request("GET", device_path(VALVE)).headers["ETag"]
    reply = desire(gateway, VALVE, {"open": True, "limits": {"flow": 21}}).json()
    assert reply["desired"] == {"open": True, "limits.flow": 21}
    assert reply["fields"] == {"open": False}
    assert 3000 < reply["desired_meta"]["open"]["expires_in_s"] <= 3600
    assert gateway.request("GET", device_path(VALVE)).headers["ETag"] != tag
    wait_delta(broker, {"open": True, "limits": {"flow": 21}})

    gateway.feed(f"devices/{VALVE}/state", '{"open":false,"limits":{"flow":21.0}}')
    wait_delta(broker, {"open": True})
    gateway.feed(f"devices/{VALVE}/state/open", "true")
    wait_delta(broker, None)
    assert "desired" not in gateway.device(VALVE)


@pytest.mark.skipif(CANNOT_BOOT, reason=CANNOT_BOOT_REASON)
def test_the_firmware_takes_a_value_that_was_set_before_it_had_power(broker, gateway):
    def wait_setpoint(setpoint):
        wait_for(lambda: not desired(gateway, Thermostat.ID), "the report")
        assert gateway.device(Thermostat.ID)["fields"]["setpoint"] == setpoint
        wait_delta(broker, None, Thermostat.ID)

    assert desire(gateway, Thermostat.ID, {"setpoint": 23}).json()["status"] == "silent"
    with Thermostat(broker):
        wait_setpoint(23)
        assert desire(gateway, Thermostat.ID, {"setpoint": 12.25}).status == 200
        wait_setpoint(12.25)


@pytest.mark.parametrize("ending", ["ttl", "null", "delete", "empty state"])
def test_the_delta_is_cleared_however_a_value_ends(broker, gateway, mqtt, ending):
    topic = f"devices/{VALVE}/delta"
    mqtt.subscribe(topic)
    assert desire(gateway, VALVE, {"open": True}).status == 200
    wait_delta(broker, {"open": True})
    if ending == "ttl":
        assert desire(gateway, VALVE, {"open": True}, ttl="300ms").status == 200
    elif ending == "null":
        assert "desired" not in desire(gateway, VALVE, {"open": None}).json()
    elif ending == "delete":
        assert gateway.request("DELETE", device_path(VALVE)).status == 204
    else:
        gateway.feed(f"devices/{VALVE}/state", "")
    mqtt.wait_message(topic, lambda message: not message.payload)
    assert retained_delta(broker, VALVE) is None


def test_it_survives_a_crash_and_a_broker_that_forgets(broker, gateway):
    gateway.feed(f"devices/{VALVE}/state", {"open": True}, retain=True)
    gateway.feed(f"devices/{VALVE}/state", {"open": False})
    assert desire(gateway, VALVE, {"open": True}).status == 200
    gateway.kill()
    gateway.start()
    gateway.wait_replay()
    assert desired(gateway, VALVE) == {"open": True}, "a retained message is no report"
    broker.restart()
    wait_delta(broker, {"open": True})


def test_the_broker_drops_a_delta_that_runs_out_while_the_gateway_is_dead(broker, gateway, mqtt):
    mqtt.subscribe(f"devices/{VALVE}/delta")
    assert desire(gateway, VALVE, {"open": True}, ttl="3s").status == 200
    mqtt.wait_message(f"devices/{VALVE}/delta")
    gateway.kill()
    wait_delta(broker, None)


def test_a_reload_moves_the_delta_with_its_source(gateway, mqtt):
    desire(gateway, VALVE, {"open": True})
    wait_delta(gateway.broker, {"open": True})
    mqtt.subscribe(f"plant/{VALVE}/delta")
    gateway.reload('[[source]]\npreset = "native"\nbase_topic = "plant"')
    assert mqtt.wait_message(f"plant/{VALVE}/delta").json() == {"open": True}
    assert retained_delta(gateway.broker, VALVE) is None


def test_a_delta_that_is_no_longer_desired_is_cleared_after_a_restart(broker, start_gateway, mqtt):
    gateway = start_gateway('[[source]]\npreset = "native"\nexclude_devices = ["theirs/*"]')
    assert desire(gateway, "theirs/valve", {"open": True}).status == 422
    assert desire(gateway, VALVE, {"open": True}).status == 200
    wait_delta(broker, {"open": True})
    mqtt.publish("devices/theirs/valve/delta", {"open": True}, retain=True)
    gateway.env["EDGESTATE_BROKER"] = f"mqtt://127.0.0.1:{free_port()}"
    gateway.restart("listening")
    assert gateway.request("DELETE", device_path(VALVE)).status == 204
    gateway.env["EDGESTATE_BROKER"] = broker.url
    gateway.restart()
    wait_delta(broker, None)
    assert gateway.device(VALVE) is None
    assert retained_delta(broker, "theirs/valve") == {"open": True}


@pytest.mark.parametrize(
    "device, state, availability, command",
    [
        (LAMP, LAMP, f"{LAMP}/availability", f"{LAMP}/set"),
        ("farm/pump", "farm/pump/data", "farm/pump/status", "farm/pump/cmd"),
    ],
)
def test_a_command_is_sent_again_when_its_device_comes_online(
    start_gateway, mqtt, device, state, availability, command
):
    gateway = start_gateway(FARM)
    mqtt.subscribe(command)
    gateway.feed(state, {"state": "OFF"})
    desire(gateway, device, {"state": "ON"})
    # A command that has not left yet would be merged with the next.
    wait_commands(mqtt, command, 1)
    desire(gateway, device, {"level": 5})
    wait_commands(mqtt, command, 2)
    gateway.feed(state, {"state": "OFF", "level": 1})
    gateway.feed(availability, "offline")
    gateway.feed(availability, "online")
    wait_commands(mqtt, command, 3)
    gateway.feed(state, {"state": "ON"})
    # A person switches it off again, and it then restarts too quickly to be missed.
    gateway.feed(state, {"state": "OFF"})
    gateway.feed(availability, "online")
    assert wait_commands(mqtt, command, 4) == [
        {"state": "ON"},
        {"level": 5},
        {"state": "ON", "level": 5},
        {"level": 5},
    ]
    gateway.restart()
    assert wait_commands(mqtt, command, 5)[4] == {"level": 5}


def test_a_command_is_sent_again_when_its_bridge_comes_back(gateway, mqtt):
    mqtt.subscribe(f"{LAMP}/set")
    gateway.feed(LAMP, {"state": "OFF"})
    gateway.feed("zigbee2mqtt/bridge/state", "offline")
    desire(gateway, LAMP, {"state": "ON"})
    wait_commands(mqtt, f"{LAMP}/set", 1)
    gateway.feed("zigbee2mqtt/bridge/state", "online")
    assert wait_commands(mqtt, f"{LAMP}/set", 2) == [{"state": "ON"}] * 2


@pytest.mark.portability
def test_bad_requests_name_their_cause_and_change_nothing(gateway):
    too_deep = '{"a":' * 33 + "1" + "}" * 33
    for device, body, ttl, status, cause in [
        (VALVE, "[1]", "", 400, "JSON object"),
        (VALVE, "", "", 400, "JSON object"),
        (VALVE, '{"a":nan}', "", 400, "JSON object"),
        (VALVE, {"a": 1}, "soon", 400, "duration"),
        (VALVE, {"a": 1}, "0", 400, "at least"),
        (VALVE, {"a": None}, "", 404, "no device"),
        (VALVE, too_deep, "", 413, "nested"),
        (VALVE, {"a" * 256: 1}, "", 413, "255"),
        (VALVE, {"a": "x" * 65537}, "", 413, "64"),
        (VALVE, {key: "x" * 65536 for key in "abc"}, "", 413, "128 KiB"),
        (VALVE, {str(n): n for n in range(257)}, "", 413, "256"),
        ("barn/" + "x" * 251, {"a": 1}, "", 400, "255"),
        ("tasmota/plug", {"a": 1}, "", 422, "command_topic"),
        ("barn/#", {"a": 1}, "", 422, "no way"),
    ]:
        response = desire(gateway, device, body, ttl)
        assert (response.status, cause in response.json()["detail"]) == (status, True), cause
    assert gateway.devices() == []
    assert desire(gateway, VALVE, '\ufeff{"a":1,"a":2}\r\n').json()["desired"] == {"a": 2}
    assert desire(gateway, VALVE, '{"b":' * 32 + "1" + "}" * 32).status == 200


def test_it_counts_against_the_cap_and_is_never_evicted(start_gateway):
    gateway = start_gateway('[store]\nmax_memory = "1MiB"')
    statuses = [desire(gateway, f"big/{n}", {"text": "x" * 60_000}).status for n in range(20)]
    kept = statuses.count(200)
    assert 5 < kept < 18 and statuses[kept:] == [507] * (20 - kept)
    gateway.feed_many((f"devices/small/{n}/state", {"text": "y" * 500}) for n in range(1000))
    store = gateway.stats()["store"]
    assert store["evicted"] > 0 and store["used_bytes"] <= store["max_bytes"]
    assert all(desired(gateway, f"big/{n}") for n in range(kept))


def test_a_failing_disk_refuses_values_and_leases_but_not_renewals(broker, gateway, mqtt):
    mqtt.subscribe(f"devices/{VALVE}/delta")
    lease = take_lease(gateway, "barn/pump")["lease"]
    usual = resource.prlimit(gateway.pid, resource.RLIMIT_FSIZE)
    resource.prlimit(gateway.pid, resource.RLIMIT_FSIZE, (1, usual[1]))
    assert desire(gateway, VALVE, {"open": True}).status in (500, 507)
    assert ask_lease(gateway, VALVE).status in (500, 507)
    assert renew_lease(gateway, lease).status == 200
    resource.prlimit(gateway.pid, resource.RLIMIT_FSIZE, usual)
    assert desire(gateway, VALVE, {"flow": 2}).json()["desired"] == {"flow": 2}
    assert wait_commands(mqtt, f"devices/{VALVE}/delta", 1) == [{"flow": 2}]
