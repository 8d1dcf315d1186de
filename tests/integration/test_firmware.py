"""The device library against a real broker: on an emulated Cortex-M, and on Linux."""

import os
import subprocess
from pathlib import Path

import pytest

from support import TIMEOUT, wait_for
from support.firmware import CANNOT_BOOT, CANNOT_BOOT_REASON, Thermostat
from support.program import EMULATOR, PROGRAM

pytestmark = pytest.mark.portability
boots = pytest.mark.skipif(CANNOT_BOOT, reason=CANNOT_BOOT_REASON)

LINUX_SENSOR = [*EMULATOR, PROGRAM.parent / "examples" / "linux_sensor" / "linux_sensor"]
# As in firmware/cortex_m/mps2_an385.ld.
STACK_BYTES = 640


def fields(gateway, device_id=Thermostat.ID):
    return (gateway.device(device_id) or {}).get("fields", {})


@boots
def test_the_image_reports_takes_a_setpoint_and_goes_offline_with_its_power(broker, gateway, mqtt):
    with Thermostat(broker):
        first = wait_for(lambda: fields(gateway), "the first readings")
        assert 18 <= first["temperature"] <= 21
        assert first["setpoint"] == 20
        assert gateway.device(Thermostat.ID)["status"] == "online"

        mqtt.publish(f"devices/{Thermostat.ID}/delta", {"too_long": "x" * 300})
        mqtt.publish(f"devices/{Thermostat.ID}/delta", {"o": {"p": [[1], "}"]}, "setpoint": 12.25})
        wait_for(lambda: fields(gateway)["heating"] is False, "the heating to stop")
        assert fields(gateway)["setpoint"] == 12.25
        assert 0 < fields(gateway)["stack_bytes"] < STACK_BYTES

    wait_for(lambda: gateway.device(Thermostat.ID)["status"] == "offline", "the last will")
    assert gateway.device(Thermostat.ID)["reason"] == "announced"
    assert gateway.stats()["mqtt"]["rejected"] == 0


@boots
def test_the_image_finds_a_restarted_broker_with_no_help_from_its_uart(broker, connect):
    availability = f"devices/{Thermostat.ID}/availability"

    def wait_online():
        client = connect()
        client.subscribe(availability)
        client.wait_message(availability, lambda message: message.text == "online")

    with Thermostat(broker):
        wait_online()
        broker.restart()
        wait_online()


def test_the_linux_example_reports_this_machine_and_says_goodbye(broker, gateway):
    with subprocess.Popen([*LINUX_SENSOR, "127.0.0.1", str(broker.port), "hosts/pi"]) as sensor:
        try:
            reported = wait_for(lambda: fields(gateway, "hosts/pi"), "the readings")
        finally:
            sensor.terminate()
        assert sensor.wait(TIMEOUT) == 0

    total_mib = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 2**20
    assert 0 < reported["memory.available_mib"] < total_mib
    assert reported["load"] >= 0
    if not Path("/sys/class/thermal/thermal_zone0").exists():
        assert "temperature" not in reported
    wait_for(lambda: gateway.device("hosts/pi")["status"] == "offline", "the goodbye")


@pytest.mark.parametrize("password, outcome", [("right", "connected"), ("wrong", "refuses")])
def test_the_session_logs_in(tmp_path, start_broker, password, outcome):
    passwords = tmp_path / "passwords"
    subprocess.run(["mosquitto_passwd", "-b", "-c", passwords, "pi", "right"], check=True)
    broker = start_broker(f"password_file {passwords}", anonymous=False)
    log = tmp_path / "sensor.log"
    with log.open("w") as output, subprocess.Popen(
        [*LINUX_SENSOR, "127.0.0.1", str(broker.port), "hosts/pi"],
        env={**os.environ, "MQTT_USERNAME": "pi", "MQTT_PASSWORD": password},
        stderr=output,
    ) as sensor:
        try:
            wait_for(lambda: outcome in log.read_text(), f"{outcome!r} in the log")
        finally:
            sensor.terminate()
