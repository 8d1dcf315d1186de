"""Ages in the running program, across steps of the date and restarts.

Reboots are in tests/unit/snapshot, on a made-up clock.
"""

import time
from datetime import datetime

import pytest

from support import wait_for
from support.faketime import faketime_variables
from support.program import EMULATOR, PROGRAM

BRIEF = '[[group]]\nname = "brief"\nttl = "200ms"\n'
DAY = 24 * 60 * 60


def age(gateway, device_id):
    return gateway.device(device_id)["meta"]["n"]["age_s"]


class FakeDate:
    """Moves the date of a process that has `env`, and leaves its other clocks alone."""

    def __init__(self, folder):
        self._file = folder / "faketime"
        self._days = 0
        self.step_to(0)
        self.env = {
            **faketime_variables(folder),
            "FAKETIME_TIMESTAMP_FILE": str(self._file),
            "FAKETIME_NO_CACHE": "1",
        }

    def step_to(self, days):
        self._days = days
        draft = self._file.with_suffix(".new")
        draft.write_text(f"{days:+}d\n")
        draft.replace(self._file)

    def is_seen_by(self, gateway):
        now = datetime.fromisoformat(gateway.stats()["now"]).timestamp()
        return abs(now - time.time() - self._days * DAY) < DAY


@pytest.fixture
def date(tmp_path):
    program = PROGRAM.read_bytes()
    if EMULATOR or b"__asan_init" in program or b"__tsan_init" in program:
        pytest.skip("libfaketime cannot be preloaded under an emulator or a sanitizer")
    return FakeDate(tmp_path)


@pytest.mark.parametrize("trusted", ["false", "true"])
def test_stepping_the_date_expires_nothing_and_revives_nothing(start_gateway, date, trusted):
    gateway = start_gateway(f"{BRIEF}[clock]\ntrusted = {trusted}\n", env=date.env)
    began = time.monotonic()
    gateway.feed("devices/g/lasting/state", {"n": 1})
    gateway.feed("devices/brief/gone/state", {"n": 2})
    wait_for(lambda: gateway.device("brief/gone")["stale"], "the reading to go stale")

    def assert_unmoved():
        wait_for(lambda: date.is_seen_by(gateway), "the new date")
        lasting, gone = gateway.device("g/lasting"), gateway.device("brief/gone")
        assert (lasting["status"], lasting["fields"]) == ("online", {"n": 1})
        assert (gone["status"], gone["stale"]) == ("silent", {"n": 2})
        assert 0.2 <= age(gateway, "g/lasting") <= time.monotonic() - began + 0.01

    for days in (3 * 365, -3 * 365):
        date.step_to(days)
        assert_unmoved()
        # Timers go on: a new reading expires, and snapshots finish.
        gateway.feed(f"devices/brief/{days}/state", {"n": 3})
        wait_for(lambda: gateway.stats()["store"]["expired"] == len(gateway.devices(group="brief")))
        gateway.snapshot()

    gateway.stop()
    date.step_to(20 * 365)
    gateway.start()
    assert_unmoved()


def test_downtime_counts_toward_age(start_gateway):
    gateway = start_gateway(BRIEF)
    began = time.monotonic()
    gateway.feed("devices/brief/a/state", {"n": 1})
    gateway.snapshot()
    gateway.kill()
    stopped = time.monotonic()
    time.sleep(0.3)
    gateway.start()
    downtime = time.monotonic() - stopped

    assert downtime - 0.01 <= age(gateway, "brief/a") <= time.monotonic() - began + 0.01
    device = gateway.device("brief/a")
    assert (device["status"], device["stale"]) == ("silent", {"n": 1})
    assert device["meta"]["n"]["origin"] == "restored"


def test_a_replay_after_a_restart_does_not_make_a_dead_sensor_look_alive(start_gateway):
    gateway = start_gateway(BRIEF)
    gateway.feed("devices/brief/dead/state", {"n": 1}, retain=True)
    wait_for(lambda: gateway.device("brief/dead")["stale"], "the reading to go stale")
    before = age(gateway, "brief/dead")
    gateway.restart()
    gateway.wait_replay()

    device = gateway.device("brief/dead")
    assert (device["status"], device["fields"]) == ("silent", {})
    assert age(gateway, "brief/dead") > before


def test_a_restore_keeps_offline_and_an_unknown_age(start_gateway, mqtt):
    mqtt.publish("devices/g/retained/state", {"n": 1}, retain=True)
    gateway = start_gateway()
    gateway.wait_replay()
    gateway.feed("devices/g/off/state", {"n": 2})
    gateway.feed("devices/g/off/availability", "offline")
    gateway.stop()
    mqtt.publish("devices/g/retained/state", "", retain=True)
    gateway.start()

    assert gateway.device("g/off")["status"] == "offline"
    assert gateway.device("g/retained")["stale"] == {"n": 1}
    assert age(gateway, "g/retained") is None


def test_a_late_message_does_not_overwrite_a_newer_reading_even_after_a_restart(gateway):
    now = int(time.time())
    gateway.feed("devices/g/a/state", {"n": 2, "ts": now - 10})
    for _ in range(2):
        gateway.feed("devices/g/a/state", {"n": 1, "ts": now - 11})
        assert gateway.device("g/a")["fields"] == {"n": 2}
        gateway.restart()
