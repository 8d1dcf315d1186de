"""The mirror with Sentinel and with a cluster."""

import contextlib
import itertools
import threading

import pytest

from support import free_port, wait_for
from support.mirror import fresh, key, mirror_table, wait_error, wait_mirrored, wait_synced
from support.redis import redis_programs
from support.redis_groups import RedisCluster, WatchedPair


@pytest.fixture(params=["debian", "redis", "valkey"])
def program(request):
    if request.param not in redis_programs():
        pytest.skip(f"scripts/peers.sh has not installed {request.param}")
    return redis_programs()[request.param]


def report(gateway, names, payload):
    gateway.feed_many((f"devices/g/{name}/state", payload) for name in names)


@contextlib.contextmanager
def reporting(gateway, names):
    """Keeps changing one of two fields on these devices."""
    done = threading.Event()

    def keep_reporting():
        for turn in itertools.takewhile(lambda _: not done.wait(0.02), itertools.count()):
            report(gateway, names, {"vw"[turn % 2]: turn})

    thread = threading.Thread(target=keep_reporting)
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join()


def errors_of(server, kind):
    return int(server.info("errorstats").get(f"errorstat_{kind}", "count=0").split("=")[1])


def move_tagged_slot(gateway, source, target):
    """Moves the slot of ids with {tag}, and adds a device half-way and another at the end."""
    slot = source.call("CLUSTER", "KEYSLOT", "tag")
    source_id, target_id = (node.call("CLUSTER", "MYID") for node in (source, target))

    def migrate(count):
        keys = source.call("CLUSTER", "GETKEYSINSLOT", slot, count)
        source.call("MIGRATE", "127.0.0.1", target.port, "", 0, 30_000, "KEYS", *keys)

    def add_device():
        keys = target.call("CLUSTER", "COUNTKEYSINSLOT", slot)
        report(gateway, [f"{{tag}}{target.port}-{keys}"], {"v": 1})
        wait_for(lambda: target.call("CLUSTER", "COUNTKEYSINSLOT", slot) > keys, "a redirect")

    target.call("CLUSTER", "SETSLOT", slot, "IMPORTING", source_id)
    source.call("CLUSTER", "SETSLOT", slot, "MIGRATING", target_id)
    migrate(15)
    add_device()
    migrate(100)
    for node in (target, source):
        node.call("CLUSTER", "SETSLOT", slot, "NODE", target_id)
    add_device()


def test_sentinel_leads_to_the_new_master(start_gateway, program, tmp_path):
    with WatchedPair(tmp_path, program, "s3cret") as pair:
        absent = f"redis://127.0.0.1:{free_port()}"
        gateway = start_gateway(
            mirror_table(
                [absent, pair.sentinel.url],
                mode="sentinel",
                master_name=pair.NAME,
                password="s3cret",
            )
        )
        report(gateway, range(50), {"v": 0, "w": 0})
        wait_mirrored(fresh(gateway), pair.replica)

        pair.master.stop()
        report(gateway, range(10), "")
        report(gateway, range(40, 60), {"v": 1})
        wait_mirrored(fresh(gateway), pair.replica)
        assert pair.replica.info()["role"] == "master"
        assert wait_synced(gateway)["error"] is None


def test_a_sentinel_with_a_password_of_its_own(start_gateway, tmp_path):
    pair = WatchedPair(tmp_path, redis_programs()["debian"], "s3cret")
    pair.sentinel.settings += "requirepass other"
    pair.sentinel.login = ["other"]
    keys = {"mode": "sentinel", "password": "s3cret", "sentinel_password": "other"}
    with pair:
        gateway = start_gateway(mirror_table(pair.sentinel.url, master_name=pair.NAME, **keys))
        report(gateway, [0], {"v": 1})
        wait_mirrored({"g/0": {"v": 1}}, pair.master)
        mistaken = start_gateway(mirror_table(pair.sentinel.url, master_name="plnt", **keys))
        wait_error(mistaken, 'knows no master named "plnt"')


def test_a_slot_is_moved_under_load(start_gateway, program, tmp_path):
    with RedisCluster(tmp_path, program) as cluster:
        gateway = start_gateway(mirror_table(cluster.nodes[0].url, mode="cluster"))
        # The braces put these in one slot.
        moving = [f"{{tag}}{number}" for number in range(30)]
        names = [*moving, "{}empty", "}{open", *range(60)]
        report(gateway, names, {"v": 0, "w": 0, "kept": 0})
        wait_mirrored(fresh(gateway), *cluster.nodes)
        resyncs = wait_synced(gateway)["resyncs"]
        assert all(cluster.call_all("DBSIZE"))
        assert not any(errors_of(node, "MOVED") for node in cluster.nodes)

        source = cluster.owner_of(key("g/{tag}0"))
        target = next(node for node in cluster.nodes if node is not source)
        with reporting(gateway, names):
            move_tagged_slot(gateway, source, target)
            # It asks for the layout now and then, and may just have done so.
            if errors_of(source, "MOVED") == 0:
                source, target = target, source
                move_tagged_slot(gateway, source, target)
        report(gateway, moving[:5], "")
        wait_mirrored(fresh(gateway), *cluster.nodes)
        assert errors_of(source, "ASK") > 0
        assert errors_of(source, "MOVED") > 0
        assert wait_synced(gateway)["resyncs"] == resyncs


def test_a_replica_takes_over_from_the_only_node_in_the_file(start_gateway, program, tmp_path):
    settings = "cluster-node-timeout 2000\nrepl-diskless-sync-delay 0"
    with RedisCluster(tmp_path, program, settings) as cluster:
        seed, *others = cluster.nodes
        replica = cluster.add_replica(seed)
        gateway = start_gateway(mirror_table(seed.url, mode="cluster"))
        report(gateway, range(60), {"v": 0, "w": 0})
        wait_mirrored(fresh(gateway), *cluster.nodes)
        wait_for(lambda: replica.call("DBSIZE") == seed.call("DBSIZE"), "the replica's copy")

        seed.stop()
        report(gateway, range(20), "")
        report(gateway, range(40, 80), {"v": 1, "w": None})
        wait_mirrored(fresh(gateway), replica, *others)
        assert replica.info()["role"] == "master"
        assert wait_synced(gateway)["error"] is None


def test_the_other_masters_go_on_while_one_is_away(start_gateway, tmp_path):
    settings = "cluster-require-full-coverage no"
    with RedisCluster(tmp_path, redis_programs()["debian"], settings) as cluster:
        seed, *others = cluster.nodes
        gateway = start_gateway(mirror_table(seed.url, mode="cluster"))
        report(gateway, range(60), {"v": 0})
        wait_synced(gateway)
        elsewhere = [n for n in range(60) if cluster.owner_of(key(f"g/{n}")) is not seed]

        seed.stop()
        assert not wait_error(gateway, f"127.0.0.1:{seed.port}")["connected"]
        report(gateway, range(60), {"v": 1})
        wait_mirrored({f"g/{number}": {"v": 1} for number in elsewhere}, *others)
        seed.start()
        wait_mirrored(fresh(gateway), *cluster.nodes)

        mistaken = start_gateway(mirror_table(seed.url, site="other"))
        report(gateway, range(60), {"v": 2})
        wait_error(mistaken, 'set mode = "cluster"')
