"""Outages, uptime and buckets in the running program. Their rules are in tests/unit/history."""

import csv
import io
import json
import sqlite3
import time
import urllib.parse
from contextlib import closing
from datetime import datetime

import pytest

from support import run, wait_for

CONFIG = '[[group]]\nname = "brief"\nttl = "300ms"\n[[group]]\nname = "w"\nttl = "while_online"\n'


def get(gateway, route, **query):
    return gateway.get_json(f"/api/v1/{route}?{urllib.parse.urlencode(query)}")


def outages(gateway, **query):
    return get(gateway, "outages", **query)["outages"]


def devices_of(items):
    return [item["device"] for item in items]


def seconds(date):
    return datetime.fromisoformat(date).timestamp()


def drop_out(gateway, device_id, times=1):
    topic = f"devices/{device_id}/availability"
    gateway.feed(f"devices/{device_id}/state", {"n": 1})
    gateway.feed_many((topic, word) for _ in range(times) for word in ("offline", "online"))


def every_page(gateway, route, member, **query):
    found = []
    while True:
        page = get(gateway, route, **query)
        found += page[member]
        if page["next"] is None:
            return found
        query["cursor"] = page["next"]


@pytest.mark.parametrize("end", ["stop", "kill"])
def test_outages_last_through_a_restart_which_is_one_itself(start_gateway, end):
    gateway = start_gateway(CONFIG)
    gateway.feed("devices/w/a/state", {"n": 1})
    gateway.feed("devices/w/a/availability", "offline")
    (before,) = outages(gateway)
    assert (before["kind"], before["status"], before["to"]) == ("device", "offline", None)
    fed = time.time()
    gateway.feed("devices/w/b/state", {"n": 1})
    gateway.snapshot()
    getattr(gateway, end)()
    stopped = time.time()
    gateway.start()

    stop, after = outages(gateway)
    assert after == before
    assert (stop["kind"], stop["device"]) == ("gateway", None)
    assert fed - 0.05 <= seconds(stop["from"]) <= stopped + 0.05 <= seconds(stop["to"]) + 0.1
    gateway.feed("devices/w/a/availability", "online")
    assert outages(gateway, device="w/a")[0]["to"] >= stop["to"]


def test_a_silence_and_a_lost_broker(start_gateway, broker):
    gateway = start_gateway(CONFIG)
    gateway.feed("devices/w/a/state", {"n": 1})
    gateway.feed("devices/brief/a/state", {"n": 1})
    (silence,) = wait_for(lambda: outages(gateway), "the silence")
    heard = gateway.device("brief/a")["last_seen"]
    assert (silence["status"], silence["reason"]) == ("silent", "timeout")
    assert seconds(silence["from"]) == pytest.approx(seconds(heard), abs=0.11)

    broker.stop()
    (lost,) = wait_for(lambda: outages(gateway, kind="broker"), "the broker's outage")
    assert lost["to"] is None
    assert gateway.request("GET", "/healthz").status == 503
    broker.start()
    gateway.wait_healthy()
    gateway.feed("devices/w/a/state", {"n": 2})
    assert [outage["kind"] for outage in outages(gateway)] == ["broker", "device"]
    chart = get(gateway, "history/w/a", field="n")
    ((gap_from, gap_to),) = chart["gaps"]
    assert chart["points"][0][0] < gap_from < gap_to == chart["points"][1][0]


@pytest.mark.parametrize("saved", [False, True])
def test_filters_pages_and_ranking(start_gateway, saved):
    gateway = start_gateway(CONFIG)
    drop_out(gateway, "w/a", times=3)
    wait_for(lambda: not outages(gateway, since="50ms"), "the first outages to be past")
    between = gateway.stats()["now"]
    gateway.feed("devices/x/well/state", {"n": 1})
    gateway.feed("devices/x/dead/state", {"n": 1})
    gateway.feed("devices/x/dead/availability", "offline")
    if saved:
        gateway.snapshot()

    everything = outages(gateway)
    assert devices_of(everything) == ["x/dead", "w/a", "w/a", "w/a"]
    assert every_page(gateway, "outages", "outages", limit=1) == everything
    assert every_page(gateway, "outages", "outages", limit=1, group="w") == everything[1:]
    assert outages(gateway, since=between) == outages(gateway, group="x") == everything[:1]
    assert outages(gateway, until=between) == outages(gateway, device="w/a") == everything[1:]
    assert outages(gateway, kind="Bridge, device", since="1h") == everything
    assert outages(gateway, kind="gateway") == outages(gateway, group="nobody") == []
    with_plus = gateway.get_json("/api/v1/outages?since=2001-03-01T10:00:00+01:00")
    assert with_plus["outages"] == everything

    wait_for(lambda: get(gateway, "uptime", device="x/dead", since="20ms")["devices"], "time")
    wait_for(lambda: get(gateway, "uptime", limit=1)["devices"][0]["uptime"] < 0.3, "the worst")
    ranked = every_page(gateway, "uptime", "devices", limit=1)
    assert [(row["device"], row["outages"]) for row in ranked] == [
        ("x/dead", 1),
        ("w/a", 3),
        ("x/well", 0),
    ]
    assert ranked[1]["uptime"] < ranked[2]["uptime"] == 1
    assert devices_of(get(gateway, "uptime", group="w")["devices"]) == ["w/a"]


def test_a_bad_parameter_is_named(gateway):
    gateway.feed("devices/a/b/state", {"n": 1})
    for name, target in [
        ("since", "outages?since=yesterday"),
        ("until", "uptime?until=2026-03-01T10:00:00"),
        ("since", "outages?since=1h&until=2h"),
        ("kind", "outages?kind=device,sensor"),
        ("limit", "uptime?limit=0"),
        ("cursor", "outages?cursor=12"),
        ("cursor", "uptime?cursor=9223372036854775807.1.1.61"),
        ("since", "history/a/b?field=n&since=-1d"),
        ("until", "history/a/b?field=n&until=1h"),
    ]:
        response = gateway.request("GET", f"/api/v1/{target}")
        assert (response.status, response.json()["detail"].split()[0]) == (400, name), target


def test_buckets_survive_a_restart_and_their_device(start_gateway):
    gateway = start_gateway('[[group]]\nname = "a"\nttl = "1s"\nkeep_stale = "1d"\n')
    quarter = (int(time.time()) // 900 - 8) * 900
    readings = [(quarter + 60, 1234567), (quarter + 120, 1234569), (quarter + 1860, -2.5)]
    gateway.feed_many(("devices/a/b/state", {"n": n, "ts": at}) for at, n in readings)
    buckets = [[quarter * 1000, 1234567, 1234568, 1234569], [(quarter + 1800) * 1000, *[-2.5] * 3]]
    wanted = {"step_s": 900, "buckets": buckets}
    assert get(gateway, "history/a/b", field="n", since="7d") == wanted
    gateway.restart()
    assert get(gateway, "history/a/b", field="n", since="7d") == wanted
    with closing(sqlite3.connect(gateway.db)) as file:
        means = file.execute("SELECT device, field, mean FROM history ORDER BY began").fetchall()
    assert means == [("a/b", "n", 1234568), ("a/b", "n", -2.5)]

    table = gateway.client("history", "a/b", "n").stdout.splitlines()
    assert [row.split()[-3:] for row in table] == [
        ["MIN", "MEAN", "MAX"],
        ["1234567", "1234568.00", "1234569"],
        ["-2.5"] * 3,
    ]
    rows = list(csv.reader(io.StringIO(gateway.client("history", "a/b", "n", "--csv").stdout)))
    assert [seconds(rows[2][0]), *rows[2][1:]] == [quarter + 1800, "-2.5", "-2.5", "-2.5"]
    assert json.loads(gateway.client("history", "a/b", "n", "--json").stdout) == wanted

    gateway.request("DELETE", "/api/v1/devices/a/b")
    assert get(gateway, "history/a/b", field="n", since="7d") == wanted
    assert gateway.request("GET", "/api/v1/history/a/b?field=n&since=1m").status == 404


def test_an_empty_chart_says_why(start_gateway, mqtt):
    mqtt.publish("devices/a/b/state", {"n": 1, "word": "x"}, retain=True)
    gateway = start_gateway()
    gateway.wait_replay()

    def causes(field):
        replies = (get(gateway, "history/a/b", field=field, since=since) for since in ("", "1d"))
        return {reply["why_empty"] for reply in replies}

    assert causes("n") == {"no_fresh_reading"}
    assert causes("word") == {"not_a_number"}
    assert causes("absent") == {"no_such_field"}
    result = gateway.client("history", "a/b", "word")
    assert (result.returncode, result.stdout) == (1, "")
    assert "not a number" in result.stderr

    gateway.write_config("[history]\nmax_memory = 0\nmax_disk = 0\n")
    gateway.restart()
    drop_out(gateway, "a/b")
    assert causes("n") == {"off"}
    assert outages(gateway) == get(gateway, "uptime")["devices"] == []


def test_a_flapping_device_does_not_push_out_the_others(start_gateway):
    gateway = start_gateway(f'{CONFIG}[history]\nmax_disk = "128KiB"\n')
    drop_out(gateway, "w/quiet")
    for _ in range(3):
        drop_out(gateway, "w/flaps", times=1000)
        gateway.snapshot()
    kept = devices_of(every_page(gateway, "outages", "outages", limit=1000))
    assert kept[-1] == "w/quiet"
    assert 0 < kept.count("w/flaps") < 3000


def test_commands_print_a_devices_text_safely(gateway):
    device_id = '=1+1,"\x1b[2J\x9b/a'
    path = f"/api/v1/devices/{urllib.parse.quote(device_id)}"
    gateway.write_config('[[group]]\nname = "default"\nttl = "50ms"\n')
    gateway.restart()
    assert gateway.request("PATCH", path, {"n": 1}).status == 200
    listed = wait_for(lambda: outages(gateway, kind="device"), "the outage")

    for command, filters in (("outages", ["--kind", "device"]), ("uptime", [])):
        table, as_json, as_csv = (
            gateway.client(command, *filters, *flag).stdout for flag in ([], ["--json"], ["--csv"])
        )
        assert not set(table + as_json + as_csv) & {"\x1b", "\x9b"}
        assert len(table.splitlines()) == 2 and "\\x1b" in table.lower()
        (items,) = json.loads(as_json).values()
        assert devices_of(items) == [device_id]
        (row,) = csv.DictReader(io.StringIO(as_csv))
        assert row["device"].startswith("'=1+1,\"")
    assert json.loads(gateway.client("outages", device_id, "--json").stdout)["outages"] == listed
    assert "not running" in gateway.client("outages").stdout
    assert gateway.client("outages", "--json", "--csv").returncode == 2


def test_a_mistyped_id_is_no_all_clear(gateway):
    gateway.feed("devices/w/well/state", {"n": 1})
    drop_out(gateway, "w/gone")
    assert gateway.client("rm", "w/gone").returncode == 0
    assert gateway.client("outages", "w/well").stderr == "no outages\n"
    assert "w/gone" in gateway.client("outages", "w/gone").stdout
    for command in ("outages", "uptime"):
        result = gateway.client(command, "w/wel", "--json")
        assert (result.returncode, result.stdout) == (1, "")
        assert 'no device "w/wel"' in result.stderr


def test_commands_take_the_local_times_that_they_print(gateway):
    def client(*options):
        return run("outages", "--url", gateway.url, *options, env={"TZ": "EAST-9"})

    drop_out(gateway, "w/a")
    shown = " ".join(client().stdout.splitlines()[1].split()[:2])
    assert "w/a" in client("--since", shown).stdout
    for given, meant in [
        ("2026-03-01", "2026-02-28T15:00:00"),
        ("2026-03-01 10:30", "2026-03-01T01:30:00"),
        ("2026-03-01T10:30:15", "2026-03-01T01:30:15"),
    ]:
        assert f"since ({meant}" in client("--since", given, "--until", "2001-01-01").stderr
    for wrong in ("2026-02-30", "26-03-01"):
        assert client("--since", wrong).returncode == 2
