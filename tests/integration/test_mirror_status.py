"""The keys by which a centre tells a dead device from a dead site."""

import json
import re

import pytest

from support import ROOT, device_path, wait_for
from support.mirror import mirror_table, wait_error, wait_mirrored, wait_synced
from support.redis import RedisError, RedisServer, redis_programs
from support.redis_groups import RedisCluster, WatchedPair

DEBIAN = redis_programs()["debian"]
STATUSES = "edgestate-status:plant1"
GATEWAY_KEY = "edgestate-gateway:plant1:edgestate"


@pytest.fixture
def server(tmp_path):
    with RedisServer(tmp_path / "redis", DEBIAN) as started:
        yield started


def statuses(server):
    flat = server.call("HGETALL", STATUSES)
    return dict(zip(flat[::2], map(json.loads, flat[1::2])))


def counts(server, name=GATEWAY_KEY):
    return json.loads(server.call("GET", name) or "null")


def wait_statuses(server, gateway, expected):
    """Until the entries have these statuses, and agree in all else with the gateway's API."""

    def agree():
        members = ("status", "reason", "since", "problem")
        told = {
            device["id"]: {name: device.get(name) for name in members} | {"gateway": "edgestate"}
            for device in gateway.devices()
        }
        try:
            held = statuses(server)
        except (RedisError, ConnectionError):
            return False
        return held == told and {id: entry["status"] for id, entry in held.items()} == expected

    wait_for(agree, f"the statuses {expected}")


def test_a_dead_device_keeps_its_entry_and_a_dead_site_loses_its_key(start_gateway, server):
    groups = '[[group]]\nname = "brief"\nttl = "1s"\nexpect = ["brief/absent"]\n'
    gateway = start_gateway(mirror_table(server.url, status=True, while_online_ttl="3s") + groups)
    for name in ("g/fine", "g/gone", "g/deleted", "brief/quiet"):
        gateway.feed(f"devices/{name}/state", {"v": 1})
    wait_for(lambda: "g/deleted" in statuses(server), "the entries")
    gateway.feed("devices/g/gone/availability", "offline")
    assert gateway.request("DELETE", device_path("g/deleted")).status == 204
    expected = {
        "g/fine": "online",
        "g/gone": "offline",
        "brief/quiet": "silent",
        "brief/absent": "missing",
    }
    wait_statuses(server, gateway, expected)
    assert statuses(server)["g/gone"]["problem"] and not statuses(server)["g/fine"]["problem"]
    wait_for(lambda: counts(server) == {"devices": 4, "problems": 3}, "the counts")

    first = server.call("PEXPIRETIME", GATEWAY_KEY)
    wait_for(lambda: server.call("PEXPIRETIME", GATEWAY_KEY) > first, "a renewal")
    gateway.kill()
    assert server.call("PTTL", GATEWAY_KEY) <= 3000
    wait_for(lambda: counts(server) is None, "the gateway's key to expire")
    assert statuses(server).keys() == expected.keys()
    assert server.call("PTTL", STATUSES) == -1


def test_the_devices_behind_a_dead_bridge_follow_it(start_gateway, server):
    gateway = start_gateway(mirror_table(server.url, status=True))
    gateway.feed("zigbee2mqtt/bridge/state", {"state": "online"})
    gateway.feed("zigbee2mqtt/lamp", {"state": "ON"})
    wait_for(lambda: "zigbee2mqtt/lamp" in statuses(server), "the entry")
    gateway.feed("zigbee2mqtt/bridge/state", {"state": "offline"})
    wait_for(lambda: statuses(server)["zigbee2mqtt/lamp"]["reason"] == "bridge", "the outage")


def test_leftovers_of_its_own_go_and_a_neighbours_entries_stay(start_gateway, server):
    def entry(gateway):
        return json.dumps({"status": "online", "gateway": gateway}, separators=(",", ":"))

    # More than a page of the listing, and more than the backlog holds.
    leftovers = [word for n in range(4000) for word in (f"g/old{n}", entry("edgestate"))]
    server.call("HSET", STATUSES, "g/theirs", entry("edgestate/line2"), *leftovers)
    start_gateway(mirror_table(server.url, status=True))
    assert wait_for(lambda: counts(server), "the gateway's key") == {"devices": 0, "problems": 0}
    assert statuses(server).keys() == {"g/theirs"}


def test_a_hash_that_is_deleted_comes_back(start_gateway, server):
    gateway = start_gateway(mirror_table(server.url, status=True, while_online_ttl="1s"))
    gateway.feed("devices/g/a/state", {"v": 1})
    wait_statuses(server, gateway, {"g/a": "online"})
    server.call("DEL", STATUSES)
    wait_statuses(server, gateway, {"g/a": "online"})


def test_an_acl_for_readings_alone_stops_only_the_status_keys(start_gateway, server):
    manual = (ROOT / "docs" / "scaling.md").read_text()
    readings, status = re.findall(r"^ACL SETUSER gateway (.*)", manual, re.MULTILINE)
    server.call("ACL", "SETUSER", "gateway", *readings.split())
    login = {"username": "gateway", "password": "PASSWORD"}
    gateway = start_gateway(mirror_table(server.url, status=True, **login))
    gateway.feed("devices/g/a/state", {"v": 1})
    assert not wait_error(gateway, "NOPERM")["synced"]
    wait_mirrored({"g/a": {"v": 1}}, server)
    assert counts(server) is None

    server.call("ACL", "SETUSER", "gateway", *status.split())
    wait_statuses(server, gateway, {"g/a": "online"})
    assert wait_synced(gateway)["error"] is None
    assert counts(server) == {"devices": 1, "problems": 0}


def test_under_sentinel_the_keys_follow_a_failover(start_gateway, tmp_path):
    with WatchedPair(tmp_path, DEBIAN, "s3cret") as pair:
        keys = {"mode": "sentinel", "master_name": pair.NAME, "password": "s3cret"}
        gateway = start_gateway(mirror_table(pair.sentinel.url, status=True, **keys))
        gateway.feed("devices/g/a/state", {"v": 1})
        wait_statuses(pair.master, gateway, {"g/a": "online"})
        pair.master.stop()
        gateway.feed("devices/g/a/availability", "offline")
        wait_statuses(pair.replica, gateway, {"g/a": "offline"})
        wait_for(lambda: counts(pair.replica) == {"devices": 1, "problems": 1}, "the counts")


def test_in_a_cluster_each_key_is_on_its_own_master(start_gateway, tmp_path):
    with RedisCluster(tmp_path, DEBIAN) as cluster:
        gateway = start_gateway(mirror_table(cluster.nodes[0].url, mode="cluster", status=True))
        gateway.feed("devices/g/a/state", {"v": 1})
        wait_statuses(cluster.owner_of(STATUSES), gateway, {"g/a": "online"})
        owner = cluster.owner_of(GATEWAY_KEY)
        wait_for(lambda: counts(owner) == {"devices": 1, "problems": 0}, "the counts")
