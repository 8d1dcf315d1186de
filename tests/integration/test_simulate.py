"""The simulated fleet, against a real gateway."""

import re
import subprocess
import time

import pytest
from support import TIMEOUT, assert_no_sanitizer_report, command, environment, run, wait_for


def test_the_fleet_has_healthy_silent_and_offline_devices_and_keeps_its_rate(broker, start_gateway):
    gateway = start_gateway('[[group]]\nname = "default"\nttl = "2s"\n')

    def fleet_with_every_status():
        devices = gateway.devices()
        statuses = {device["status"] for device in devices}
        return devices if statuses == {"online", "silent", "offline"} else None

    began = time.monotonic()
    process = subprocess.Popen(
        command("simulate", "--broker", broker.url, "--devices", 15, "--rate", 100),
        env=environment(),
        stderr=subprocess.PIPE,
        text=True,
    )
    try:
        devices = wait_for(fleet_with_every_status, "every status")
    finally:
        process.terminate()
        log = process.communicate(timeout=TIMEOUT)[1]
    lifetime = time.monotonic() - began
    assert_no_sanitizer_report(log)
    assert process.returncode == 0
    assert len(devices) == 15
    assert len({device["group"] for device in devices}) == 5

    count, seconds = re.search(r"published (\d+) messages in ([\d.]+) s", log).groups()
    assert float(seconds) <= lifetime
    assert int(count) == pytest.approx(100 * float(seconds), abs=2)
    gateway.wait_received(int(count))
    assert gateway.stats()["mqtt"]["applied"] == int(count)


@pytest.mark.parametrize("flag, value", [("--devices", "0"), ("--rate", "0"), ("--rate", "nan")])
def test_an_impossible_fleet_is_refused(broker, flag, value):
    result = run("simulate", "--broker", broker.url, flag, value)
    assert result.returncode == 2
    assert flag in result.stderr
