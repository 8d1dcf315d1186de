"""edgestate replay."""

import json
import subprocess

import pytest
from support import run, wait_for

START = 1_772_359_200  # 2026-03-01T10:00:00Z
AUTO = '[[group]]\nname = "cold"\nttl = "auto"\n'


def hex_line(at, topic, payload, retained=0):
    return f"{at:.9f} {retained} {payload.encode().hex()} {topic}\n"


def replay(tmp_path, recording, *args, config=""):
    (tmp_path / "site.toml").write_text(config)
    (tmp_path / "recording").write_bytes(
        recording.encode() if isinstance(recording, str) else recording
    )
    return run("replay", "--config", tmp_path / "site.toml", *args, tmp_path / "recording")


def events(result):
    assert result.returncode == 0, result.stderr
    return [json.loads(line) for line in result.stdout.splitlines()]


def two_days_of_a_freezer():
    times = range(START, START + 2 * 86400 + 1, 300)
    return "".join(hex_line(at, "devices/cold/chest 1/state", '{"t":-18}') for at in times)


def test_a_death_gives_its_event_and_alert_at_the_learned_time(tmp_path):
    until = "--until=2026-03-03T12:00:00Z"
    status, alert = events(replay(tmp_path, two_days_of_a_freezer(), "--json", until, config=AUTO))
    assert (status["type"], status["device"], status["status"]) == (
        "status",
        "cold/chest 1",
        "silent",
    )
    assert "2026-03-03T10:19" < status["at"] < "2026-03-03T10:21"
    assert (alert["type"], alert["rule"], alert["state"]) == ("alert", "not_reporting", "firing")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["recording", "site.toml"]


def test_a_recording_whose_clock_is_set_from_1970_is_read_to_its_end(tmp_path):
    early = [hex_line(60, f"devices/cold/chest {n}/state", '{"t":-18}') for n in range(2, 100)]
    config = AUTO + 'pinned = true\nkeep_stale = "36500d"\n'
    result = replay(tmp_path, "".join(early) + two_days_of_a_freezer(), config=config)
    assert result.returncode == 0, result.stderr
    assert "cold/chest 1 " in result.stdout


def test_without_until_it_stops_at_the_last_message(tmp_path):
    assert events(replay(tmp_path, two_days_of_a_freezer(), "--json", config=AUTO)) == []


def test_people_get_alerts_outages_and_rhythms(tmp_path):
    text = replay(
        tmp_path, two_days_of_a_freezer(), "--until=2026-03-03T12:00:00Z", config=AUTO
    ).stdout
    lines = [" ".join(line.split()) for line in text.splitlines()]
    assert " alert " in lines[0] and "cold/chest 1" in lines[0]
    assert "cold/chest 1 silent (timeout) 2026-03-03T10:00:00Z 2h, and not over" in lines
    assert any(line.startswith("cold/chest 1 silent 5m ") for line in lines)


@pytest.mark.parametrize(
    "stamp", ["2026-03-01T11:00:00.000000Z+0100", "2026-03-01T05:00:00-0500", START]
)
def test_times_are_local_with_their_offset(tmp_path, stamp):
    line = json.dumps(
        {"tst": stamp, "topic": "devices/a/b/state", "retain": 0, "payload": '{"t":1}'}
    )
    recording = f"\ufeff{line}\r\n\r\n"
    [status] = events(replay(tmp_path, recording, "--json", "--until=2026-03-01T10:05:30Z"))
    assert status["at"] == "2026-03-01T10:05:00.000Z"


@pytest.mark.parametrize("layout", ["%j", "%U %r %x %t"])
def test_it_reads_what_mosquitto_sub_prints(tmp_path, broker, mqtt, layout):
    mqtt.publish("devices/a/b/availability", "online", retain=True)
    command = ["mosquitto_sub", "-p", str(broker.port), "-t", "#", "-C", "4", "-F", layout]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, env={"TZ": "EST5", "PATH": "/usr/bin"}
    ) as recorder:
        recording = recorder.stdout.readline()
        mqtt.publish("devices/a/b/state", {"t": 1})
        mqtt.publish("devices/a/b/state/t", "")
        mqtt.publish("devices/a/b/availability", "offline")
        recording += recorder.stdout.read()
        wait_for(lambda: recorder.poll() is not None, "the recorder's end")
    assert [event["status"] for event in events(replay(tmp_path, recording, "--json"))] == [
        "online",
        "offline",
    ]


@pytest.mark.parametrize(
    "line, cause",
    [
        (b'{"tst":"2026-03-01T10:00:00","topic":"a"}', "zone"),
        (b'{"tst":1772359200}', "topic"),
        (b'{"tst":1772359200,"topic":"a","payl', "cut short"),
        (b'{"tst":1772359200,"topic":"a","payload":"\xff"}', "%x"),
        (b"1772359200 0 7 a", "hex"),
        (b"a/b 21.5", "mosquitto_sub"),
    ],
)
def test_a_bad_line_is_named(tmp_path, line, cause):
    result = replay(tmp_path, hex_line(START, "a", "1").encode() + b"\n" + line)
    assert result.returncode == 1
    assert "recording, line 3: " in result.stderr and cause in result.stderr
