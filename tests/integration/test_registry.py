"""What the user says about a device: the routes and the subcommands."""

import csv
import io
import json
import sqlite3
from contextlib import closing

from support import device_path, wait_for
from support.control import desire, take_lease

FREEZER = "cellar/freezer 1"
TOPIC = "devices/cellar/freezer 1/state"


def patch(gateway, device, body, headers=None):
    return gateway.request("PATCH", device_path(device, "registry"), body, headers)


def entries(gateway):
    return gateway.get_json("/api/v1/registry")["devices"]


def output(gateway, *args):
    result = gateway.client(*args)
    assert result.returncode == 0, result.stderr
    return result.stdout


def test_an_entry_applies_and_outlasts_deletion_and_a_kill(gateway):
    assert entries(gateway) == {}
    gateway.feed(TOPIC, {"t": -18})
    entry = {"name": "Kühltruhe", "area": "Keller", "ttl": "2h"}
    assert patch(gateway, FREEZER, entry).json() == entry
    assert patch(gateway, "barn/lost", {"watch": True, "mute": "forever"}).status == 200
    assert gateway.request("DELETE", device_path(FREEZER)).status == 204
    gateway.kill()
    gateway.start()

    assert entries(gateway)[FREEZER] == entry
    gateway.feed(TOPIC, {"t": -17})
    device = gateway.device(FREEZER)
    assert (device["info"]["name"], device["info"]["area"]) == ("Kühltruhe", "Keller")
    assert device["ttl_s"] == 7200
    lost = gateway.device("barn/lost")
    assert (lost["status"], lost["muted_until"]) == ("missing", "forever")
    with closing(sqlite3.connect(f"file:{gateway.db}?mode=ro", uri=True)) as file:
        assert file.execute("SELECT * FROM registry ORDER BY device").fetchall() == [
            ("barn/lost", None, None, None, 1, 1, 0),
            (FREEZER, "Kühltruhe", "Keller", "2h", 0, 0, 0),
        ]


def test_a_bad_entry_is_refused_by_its_key_and_changes_nothing(gateway):
    refused = patch(gateway, FREEZER, {"name": "Freezer", "ttl": "soon"})
    assert refused.status == 400 and refused.json()["detail"].startswith('ttl is "soon"')
    assert gateway.request("GET", device_path(FREEZER, "registry")).status == 404
    assert entries(gateway) == {}


def test_a_mute_hides_a_problem_until_it_ends(gateway):
    gateway.feed(TOPIC, {"t": -18})
    patch(gateway, FREEZER, {"ttl": "1s"})
    wait_for(lambda: gateway.device(FREEZER)["problem"], "the silence to be a problem")
    muted_until = patch(gateway, FREEZER, {"mute": "1h"}).json()["muted_until"]
    device = gateway.device(FREEZER)
    assert not device["problem"] and device["muted_until"][:16] == muted_until[:16]
    patch(gateway, FREEZER, {"mute": "100ms"})
    wait_for(lambda: gateway.device(FREEZER)["problem"], "the mute to end")
    assert entries(gateway) == {FREEZER: {"ttl": "1s"}}


def test_only_a_live_reading_brings_a_retired_device_back(gateway):
    gateway.feed(TOPIC, {"t": -18}, retain=True)
    gateway.snapshot()
    output(gateway, "retire", FREEZER)
    gateway.kill()
    gateway.start()
    gateway.wait_replay()
    assert gateway.device(FREEZER) is None

    gateway.feed(TOPIC, {"t": -17}, retain=True)
    assert entries(gateway) == {}
    gateway.restart()
    assert gateway.device(FREEZER)["fields"] == {"t": -17}
    assert entries(gateway) == {}


def test_retiring_takes_no_desired_value_from_the_holder_of_a_lease(gateway):
    lease = take_lease(gateway, "barn/valve")["lease"]
    desire(gateway, "barn/valve", {"open": True}, lease=lease)
    assert patch(gateway, "barn/valve", {"retired": True}).status == 423
    assert patch(gateway, "barn/valve", {"retired": True}, {"Lease": lease}).status == 200
    assert gateway.device("barn/valve") is None


def test_a_long_registry_is_listed_whole(gateway):
    wanted = {f"g/{number:03}": {"name": str(number)} for number in range(140)}
    for device, entry in wanted.items():
        patch(gateway, device, entry)
    assert entries(gateway) == wanted


def test_the_subcommands_change_and_list_entries(gateway):
    gateway.feed(TOPIC, {"t": -18})
    output(gateway, "rename", FREEZER, "=1+1\x1b[31m", "--area", "42")
    assert json.loads(output(gateway, "mute", FREEZER, "90m", "--json"))["mute"] == "1h30m"
    output(gateway, "unmute", FREEZER)
    output(gateway, "registry", "barn/new", "watch=Yes", "ttl=auto")
    assert json.loads(output(gateway, "registry", "--json"))["devices"] == {
        "barn/new": {"ttl": "auto", "watch": True},
        FREEZER: {"name": "=1+1\x1b[31m", "area": "42"},
    }
    rows = list(csv.DictReader(io.StringIO(output(gateway, "registry", "--csv"))))
    assert [(row["id"], row["name"], row["watch"]) for row in rows] == [
        ("barn/new", "", "true"),
        (FREEZER, "'=1+1\\x1b[31m", ""),
    ]
    table = output(gateway, "registry")
    assert "\x1b" not in table and table.splitlines()[1].split() == ["barn/new", "auto", "yes"]

    mistyped = gateway.client("mute", "cellar/freezer1")
    assert mistyped.returncode == 1 and "cellar/freezer1" in mistyped.stderr
    refused = gateway.client("mute", FREEZER, "a while")
    assert refused.returncode == 4 and 'mute is "a while"' in refused.stderr
    output(gateway, "registry", FREEZER, "name=", "area=")
    assert list(entries(gateway)) == ["barn/new"]
