"""The mirror when its server is away, empty, unwilling or shared."""

import contextlib
import time

import pytest

from support import device_path, free_port, wait_for
from support.mirror import fresh, key, mirror_table, mirrored
from support.mirror import wait_error, wait_mirrored, wait_synced
from support.redis import RedisServer, redis_programs


@pytest.fixture
def start_server(tmp_path):
    with contextlib.ExitStack() as cleanup:

        def start(settings="", login=()):
            started = RedisServer(tmp_path / "redis", redis_programs()["debian"], settings)
            started.login = login
            return cleanup.enter_context(started)

        yield start


@pytest.fixture
def server(start_server):
    return start_server()


def report(gateway, numbers, payload, group="g"):
    gateway.feed_many((f"devices/{group}/{number}/state", payload) for number in numbers)


def test_there_is_no_sign_of_a_mirror_that_is_off(gateway):
    assert "mirror" not in gateway.stats()
    assert "edgestate_mirror" not in gateway.request("GET", "/metrics").text


def test_a_server_that_is_late_or_comes_back_empty_gets_everything(start_gateway, server):
    server.stop()
    gateway = start_gateway(mirror_table(server.url))
    report(gateway, range(300), {"v": 1, "w": 1})
    figures = wait_error(gateway, f"127.0.0.1:{server.port}: cannot connect")
    assert (figures["connected"], figures["synced"], figures["backlog"]) == (False, False, 300)
    assert figures["lag_s"] > 0
    metrics = gateway.request("GET", "/metrics").text
    for line in ("connected 0", "failing 1", "backlog_devices 300"):
        assert f"\nedgestate_mirror_{line}\n" in metrics

    for _ in range(2):
        server.start()
        wait_mirrored(fresh(gateway), server)
        figures = wait_synced(gateway)
        assert (figures["connected"], figures["error"], figures["lag_s"]) == (True, None, 0)
        server.stop()


def test_a_server_that_is_flushed_gets_everything(start_gateway, server):
    gateway = start_gateway(mirror_table(server.url))
    report(gateway, range(2000), {"v": 1})
    wait_synced(gateway)
    server.call("FLUSHALL")
    wait_mirrored(fresh(gateway), server)


def test_an_old_dump_loses_what_was_deleted_but_not_what_others_wrote(
    start_gateway, start_broker, server
):
    gateway = start_gateway(mirror_table(server.url))
    neighbour = start_gateway(mirror_table(server.url), broker=start_broker())
    report(gateway, range(20), {"v": 1, "w": 1})
    report(neighbour, range(5), {"v": 1}, group="h")
    server.call("HSET", key("g/0", site="plant10"), "v", 9)
    wait_mirrored(fresh(gateway, neighbour), server)
    theirs = fresh(neighbour)
    neighbour.kill()
    server.call("SAVE")

    report(gateway, range(5), "")
    wait_synced(gateway)
    server.stop()
    report(gateway, range(5, 10), "")
    report(gateway, range(10, 15), {"v": 2, "w": None})
    server.start()
    wait_mirrored({**fresh(gateway), **theirs}, server)
    wait_synced(gateway)
    assert len(mirrored(server)) == 15
    assert mirrored(server, site="plant10") == {"g/0": {"v": 9}}


def test_a_frozen_server_holds_up_nothing_and_prolongs_nothing(start_gateway, server):
    gateway = start_gateway(mirror_table(server.url) + '[[group]]\nname = "g"\nttl = "10m"\n')
    report(gateway, range(10), {"v": 1})
    wait_synced(gateway)
    frozen = time.time()
    server.freeze()
    report(gateway, range(5), {"v": 2})
    report(gateway, range(5, 10), "")
    reported = time.time()
    wait_error(gateway, "no answer")
    # Losing the connection must not start the lag anew.
    least = time.time() - reported
    assert least - 0.02 <= gateway.stats()["mirror"]["lag_s"] <= time.time() - frozen + 0.02
    server.thaw()
    wait_mirrored({f"g/{number}": {"v": 2} for number in range(5)}, server)
    assert server.call("PEXPIRETIME", key("g/0")) / 1000 <= reported + 600.02
    server.freeze()
    report(gateway, [0], {"v": 3})
    assert gateway.stop() == 0


def test_a_restart_sends_the_last_changes_and_removes_what_is_no_longer_fresh(
    start_gateway, server
):
    group = '[[group]]\nname = "lamps"\nttl = "while_online"\n'
    gateway = start_gateway(mirror_table(server.url, while_online_ttl="1h") + group)
    report(gateway, range(2), {"v": 1})
    report(gateway, [0], {"on": True}, group="lamps")
    wait_synced(gateway)
    gateway.request("DELETE", device_path("g/1"))
    assert gateway.stop() == 0
    assert mirrored(server) == {"g/0": {"v": 1}, "lamps/0": {"on": True}}
    gateway.start()
    wait_mirrored({"g/0": {"v": 1}}, server)


def test_a_reload_moves_the_deadlines(start_gateway, server):
    gateway = start_gateway(mirror_table(server.url))
    report(gateway, [0], {"v": 1})
    wait_synced(gateway)
    gateway.reload(mirror_table(server.url) + '[[group]]\nname = "g"\nttl = "1d"\n')

    def seconds_left():
        if server.call("COMMAND", "INFO", "HTTL") == [None]:
            return server.call("TTL", key("g/0"))
        return server.call("HTTL", key("g/0"), "FIELDS", 1, "v")[0]

    wait_for(lambda: seconds_left() > 80_000, "the longer TTL")


def test_refused_writes_are_reported_and_made_up_for(start_gateway, server):
    gateway = start_gateway(mirror_table(server.url))
    server.call("CONFIG", "SET", "maxmemory", 1)
    report(gateway, range(10), {"v": 1})
    assert wait_error(gateway, "OOM")["connected"]
    server.call("CONFIG", "SET", "maxmemory", 0)
    wait_mirrored(fresh(gateway), server)
    assert wait_synced(gateway)["error"] is None


def test_a_password_from_a_file_and_a_database(start_gateway, start_server, tmp_path):
    server = start_server('requirepass "s3cret word"', ["s3cret word"])
    (tmp_path / "password").write_text("s3cret word\r\n")
    url = f"redis://localhost:{server.port}/2"
    gateway = start_gateway(mirror_table(url, password_file=str(tmp_path / "password")))
    report(gateway, [0], {"v": 1})
    wait_synced(gateway)
    with server.connect() as client:
        assert client.pipeline([("SELECT", 2), ("HGET", key("g/0"), "v")]) == ["OK", "1"]


def test_the_documented_acl_is_enough(start_gateway, start_server):
    rules = (
        "~edgestate:plant1:* +@hash +@transaction +del +pexpireat +scan +time +command|info"
        " +select +asking +cluster|slots"
    )
    server = start_server(f"requirepass admin\nuser gateway on >s3cret {rules}", ["admin"])
    gateway = start_gateway(mirror_table(server.url, username="gateway", password="s3cret"))
    report(gateway, range(3), {"v": 1, "w": 1})
    wait_synced(gateway)
    report(gateway, [0], "")
    report(gateway, [1], {"w": None})
    wait_synced(gateway)
    server.call("CLIENT", "KILL", "USER", "gateway")
    wait_for(lambda: "cmdstat_scan" in server.info(), "a resync")
    wait_synced(gateway)
    assert mirrored(server) == {"g/1": {"v": 1}, "g/2": {"v": 1, "w": 1}}
    assert server.call("ACL", "LOG") == []


def test_a_server_of_another_kind_is_an_error(start_gateway, start_broker):
    port = start_broker().port
    gateway = start_gateway(mirror_table(f"127.0.0.1:{port}"))
    assert not wait_error(gateway, f"127.0.0.1:{port}: ")["connected"]
    gateway.wait_healthy()


@pytest.mark.parametrize(
    ("settings", "keys", "cause"),
    [
        ("requirepass right", {}, "set password or password_file"),
        ("requirepass right", {"password": "s3cret"}, "the login was refused: WRONGPASS"),
        ('rename-command AUTH ""', {"password": "s3cret"}, "the login was refused"),
        ("", {"mode": "cluster"}, "cluster support disabled"),
        ("replicaof 127.0.0.1 {port}", {}, "READONLY"),
    ],
)
def test_a_wrong_setting_is_named(start_gateway, start_server, settings, keys, cause):
    server = start_server(settings.format(port=free_port()))
    gateway = start_gateway(mirror_table(server.url, **keys))
    report(gateway, [0], {"v": 1})
    wait_error(gateway, cause)
    gateway.wait_log(cause)
    assert "s3cret" not in gateway.log() + str(gateway.stats())
