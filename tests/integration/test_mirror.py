"""What the mirror writes and when it expires, on each kind of server."""

import time

import pytest

from support import device_path, wait_for
from support.mirror import key, mirror_table, mirrored, wait_mirrored, wait_synced
from support.redis import RedisServer, redis_programs

# Without HSETEX, Redis 8 stands in for 7.4, which sets a field's TTL in a second command.
KINDS = {
    "debian": ("debian", ""),
    "redis": ("redis", ""),
    "redis-without-hsetex": ("redis", 'rename-command HSETEX ""'),
    "valkey": ("valkey", ""),
}
WHILE_ONLINE = '[[group]]\nname = "g"\nttl = "while_online"\n'


@pytest.fixture(params=KINDS)
def server(request, tmp_path):
    name, settings = KINDS[request.param]
    if name not in redis_programs():
        pytest.skip(f"scripts/peers.sh has not installed {name}")
    with RedisServer(tmp_path / "redis", redis_programs()[name], settings) as started:
        yield started


def has_field_ttls(server):
    return server.call("COMMAND", "INFO", "HPEXPIRETIME") != [None]


def deadline(server, device, field):
    """When the server will drop the field, in Unix seconds."""
    dates = [server.call("PEXPIRETIME", key(device))]
    if has_field_ttls(server):
        dates += server.call("HPEXPIRETIME", key(device), "FIELDS", 1, field)
    return min((date for date in dates if date > 0), default=-1) / 1000


def test_a_device_is_a_hash_of_json_texts_that_follows_every_change(start_gateway, server):
    gateway = start_gateway(mirror_table(server.url))
    device = "g/Küche {1} *"
    topic = f"devices/{device}/state"
    gateway.feed(topic, {"t": 21.5, "n": 2**64 - 1, "s": "007\r\n", "a": [1, True], "o": {"x": 1}})
    expected = {"t": 21.5, "n": 2**64 - 1, "s": "007\r\n", "a": [1, True], "o.x": 1}
    wait_mirrored({device: expected}, server)
    assert server.call("HMGET", key(device), "t", "a") == ["21.5", "[1,true]"]
    assert server.call("KEYS", "*") == [key(device)]
    assert wait_synced(gateway)["field_ttls"] == has_field_ttls(server)

    gateway.feed(topic, {"t": 22, "o": None, "s": None})
    wait_mirrored({device: {"t": 22, "n": 2**64 - 1, "a": [1, True]}}, server)
    assert gateway.request("DELETE", device_path(device)).status == 204
    wait_for(lambda: server.call("DBSIZE") == 0, "the key to go")


def test_a_device_at_the_limits(start_gateway, server):
    gateway = start_gateway(mirror_table(server.url))
    fields = {f"f{number}": number for number in range(4095)} | {"n" * 255: "x" * 65_000}
    gateway.feed("devices/g/a/state", fields)
    wait_mirrored({"g/a": fields}, server)
    gateway.feed("devices/g/a/state", {f"f{number}": None for number in range(4095)})
    wait_mirrored({"g/a": {"n" * 255: "x" * 65_000}}, server)


def test_only_changed_fields_are_sent(start_gateway, server):
    gateway = start_gateway(mirror_table(server.url))
    gateway.feed("devices/g/a/state", {"kept": "old", "moving": 1})
    wait_synced(gateway)
    with server.connect() as monitor:
        monitor.call("MONITOR")
        gateway.feed("devices/g/a/state/moving", "new")
        wait_synced(gateway)
        server.call("ECHO", "the end")
        lines = [monitor.read()]
        while "the end" not in lines[-1]:
            lines.append(monitor.read())
    assert sum("new" in line for line in lines) == 1
    assert not [line for line in lines if "kept" in line or '"DEL"' in line]


def test_deadlines_count_from_the_measurement(start_gateway, server):
    group = '[[group]]\nname = "g"\nttl = "10m"\nfield_ttl = { battery = "2d" }\n'
    gateway = start_gateway(mirror_table(server.url) + group)
    measured = round(time.time()) - 100
    gateway.feed("devices/g/a/state", {"ts": measured, "t": 1, "battery": 87})
    gateway.feed("devices/g/late/state", {"ts": measured - 600, "t": 1, "battery": 5})
    wait_mirrored({"g/a": {"t": 1, "battery": 87}, "g/late": {"battery": 5}}, server)

    def is_just_before(actual, wanted):
        return wanted - 3 < actual <= wanted + 0.02

    assert is_just_before(deadline(server, "g/a", "t"), measured + 600)
    battery_ttl = 2 * 86400 if has_field_ttls(server) else 600
    assert is_just_before(deadline(server, "g/a", "battery"), measured + battery_ttl)


def test_a_stale_reading_goes_and_the_others_stay(start_gateway, server):
    group = '[[group]]\nname = "g"\nfield_ttl = { brief = "1s" }\n'
    gateway = start_gateway(mirror_table(server.url) + group)
    gateway.feed("devices/g/a/state", {"brief": 1, "lasting": 2})
    wait_for(lambda: gateway.stats()["store"]["expired"] == 1, "the reading to expire")
    wait_mirrored({"g/a": {"lasting": 2}}, server)


def test_nothing_outlives_a_gateway_that_is_killed(start_gateway, server):
    groups = WHILE_ONLINE + '[[group]]\nname = "timed"\nttl = "2s"\n'
    gateway = start_gateway(mirror_table(server.url, while_online_ttl="2s") + groups)
    gateway.feed("devices/g/lamp/state", {"on": True})
    wait_mirrored({"g/lamp": {"on": True}}, server)
    first = deadline(server, "g/lamp", "on")
    wait_for(lambda: deadline(server, "g/lamp", "on") > first + 1, "two renewals")

    def both_are_there():
        gateway.feed("devices/timed/a/state", {"t": 1})
        return len(mirrored(server)) == 2

    wait_for(both_are_there)
    gateway.kill()
    assert deadline(server, "g/lamp", "on") <= time.time() + 2.02
    assert deadline(server, "timed/a", "t") <= time.time() + 2.02
    wait_mirrored({}, server)


def test_a_renewal_notices_a_key_that_is_gone(start_gateway, server):
    groups = WHILE_ONLINE + 'field_ttl = { timed = "1h" }\n'
    gateway = start_gateway(mirror_table(server.url, while_online_ttl="2s") + groups)
    # So many that the audit, at two a second, cannot be what brings them back.
    fleet = {f"g/{n}": {"on": True} | ({"timed": n} if n % 2 else {}) for n in range(400)}
    gateway.feed_many((f"devices/{name}/state", fields) for name, fields in fleet.items())
    wait_mirrored(fleet, server)
    server.call("DEL", key("g/98"), key("g/99"))
    wait_mirrored(fleet, server)


def test_while_online_readings_follow_the_device_and_the_broker(start_gateway, server, broker):
    # So long that only a deletion can explain a reading's going.
    gateway = start_gateway(mirror_table(server.url, while_online_ttl="1h") + WHILE_ONLINE)
    gateway.feed("devices/g/lamp/state", {"on": True, "level": 3})
    lit = {"g/lamp": {"on": True, "level": 3}}
    wait_mirrored(lit, server)
    gateway.feed("devices/g/lamp/availability", "offline")
    wait_mirrored({}, server)
    gateway.feed("devices/g/lamp/availability", "online")
    wait_mirrored(lit, server)
    broker.stop()
    wait_mirrored({}, server)


def test_a_key_that_was_tampered_with_is_put_right(start_gateway, server):
    gateway = start_gateway(mirror_table(server.url))
    gateway.feed("devices/g/a/state", {"x": 1, "y": 2})
    wait_synced(gateway)
    server.call("SET", key("g/a"), "not a hash")
    gateway.feed("devices/g/a/state/x", "3")
    wait_for(lambda: server.call("TYPE", key("g/a")) == "hash", "the hash to be back")
    assert mirrored(server) == {"g/a": {"x": 3, "y": 2}}
