"""The running program on a disk that goes wrong. tests/unit/snapshot has the finer faults."""

import contextlib
import itertools
import random
import resource
import shutil
import sqlite3
import subprocess
import threading
import time

import pytest

from support import device_path, free_port, run, wait_for

QUICK = '[snapshot]\ninterval = "100ms"\n'


def states(count, **fields):
    return ((f"devices/g/d{number:05}/state", fields) for number in range(count))


def query(path, sql):
    with contextlib.closing(sqlite3.connect(f"file:{path}?mode=ro", uri=True)) as database:
        return database.execute(sql).fetchall()


def start_refused(broker, db):
    """The one line with which a gateway refuses to start."""
    result = run("--db", db, "--broker", broker.url, "--listen", f"127.0.0.1:{free_port()}")
    assert result.returncode == 1
    assert result.stderr.count("\n") == 1
    return result.stderr


@contextlib.contextmanager
def small_disk(folder, mebibytes=2):
    """Mounts a tmpfs at `folder` in a namespace of its own, and yields the prefix to enter it."""
    folder.mkdir()
    script = f'mount -t tmpfs -o size={mebibytes}m tmpfs "$0" && echo mounted && exec cat'
    with subprocess.Popen(
        ["unshare", "--map-root-user", "--mount", "sh", "-c", script, folder],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
    ) as holder:
        if not holder.stdout.readline():
            pytest.skip("this user may not mount a tmpfs in a user namespace")
        yield ["nsenter", "--user", "--mount", "--preserve-credentials", f"--target={holder.pid}"]


def health_during_a_failure(gateway):
    """None unless the same failure stood before and after: a smaller snapshot may yet fit."""
    before = gateway.stats()["snapshot"]
    health = gateway.request("GET", "/healthz")
    after = gateway.stats()["snapshot"]
    stood = before["error"] and after["error"] and before["last"] == after["last"]
    return health if stood else None


def assert_serves_and_says(gateway, cause, snapshot_status):
    gateway.feed_many(states(500, n=2, text="x" * 400))
    health = wait_for(lambda: health_during_a_failure(gateway), "snapshots to fail")
    assert health.status == 503
    assert cause in health.text
    refused = gateway.request("POST", "/api/v1/snapshot")
    assert refused.status == snapshot_status
    assert cause in refused.json()["detail"]
    gateway.wait_log(cause)

    gateway.feed("devices/g/d00000/state", {"n": 3})
    assert gateway.device("g/d00000")["fields"]["n"] == 3


def assert_catches_up(gateway):
    gateway.wait_healthy()
    # One line for each spell of failure. A slow machine fits small snapshots in between.
    wait_for(
        lambda: (log := gateway.log()).count("will catch up") == log.count("succeed again") > 0,
        "each failure in the log to be followed by its end",
    )
    gateway.snapshot()
    gateway.kill()
    gateway.start()
    assert gateway.stats()["store"]["devices"] == 500
    assert gateway.device("g/d00000")["fields"]["n"] == 3


def test_kills_under_load_lose_no_finished_snapshot_and_halve_no_message(start_gateway, mqtt):
    gateway = start_gateway(QUICK)
    turns = itertools.count(1)

    def publish_until(stop):
        while not stop.wait(0.005):
            turn = next(turns)
            mqtt.publish_many(states(50, first=turn, text=str(turn) * 50, last=turn))

    for seed in range(6):
        stop = threading.Event()
        load = threading.Thread(target=publish_until, args=[stop])
        load.start()
        try:
            gateway.wait_received(100)
            gateway.request("DELETE", device_path(f"marks/{seed - 1}"))
            gateway.request("PATCH", device_path(f"marks/{seed}"), {"seed": seed})
            before = gateway.devices(group="g")
            gateway.snapshot()
            time.sleep(random.Random(seed).uniform(0, 0.2))
            gateway.kill()
        finally:
            stop.set()
            load.join()
        gateway.start()
        assert [mark["id"] for mark in gateway.devices(group="marks")] == [f"marks/{seed}"]
        for earlier, restored in zip(before, gateway.devices(group="g"), strict=True):
            turn = restored["fields"]["first"]
            assert turn >= earlier["fields"]["first"]
            assert restored["fields"] == {"first": turn, "text": str(turn) * 50, "last": turn}
    assert "corrupt" not in gateway.log()


def test_a_snapshot_comes_on_the_interval_and_at_the_stop(start_gateway):
    gateway = start_gateway(QUICK)
    gateway.feed("devices/g/a/state", {"n": 1})
    wait_for(lambda: query(gateway.db, "SELECT value FROM readings") == [(1,)], "the reading")

    gateway.write_config('[snapshot]\ninterval = "1d"\n')
    gateway.restart()
    gateway.feed("devices/g/a/state", {"n": 2})
    assert gateway.stop() == 0
    assert [file.name for file in gateway.folder.glob("*.db*")] == ["edgestate.db"]
    assert query(gateway.db, "SELECT value FROM readings") == [(2,)]


def test_a_full_disk(start_gateway, tmp_path):
    disk = tmp_path / "disk"
    with small_disk(disk) as enter:
        gateway = start_gateway(QUICK, args=["--db", disk / "state.db"], wrapper=enter)
        subprocess.run([*enter, "dd", "if=/dev/zero", f"of={disk}/ballast"], capture_output=True)
        assert_serves_and_says(gateway, "disk is full", 507)
        subprocess.run([*enter, "rm", disk / "ballast"], check=True)
        assert_catches_up(gateway)


def test_a_busy_fleet_does_not_fill_a_small_disk_with_its_wal(start_gateway, tmp_path):
    disk = tmp_path / "disk"
    with small_disk(disk, mebibytes=6) as enter:
        config = '[snapshot]\ninterval = "1h"\n[history]\nmax_disk = 0\n'
        gateway = start_gateway(config, args=["--db", disk / "state.db"], wrapper=enter)
        for turn in range(8):
            gateway.feed_many(states(300, text=str(turn) * 4000))
            gateway.snapshot()
            assert "put off" not in (gateway.stats()["snapshot"]["warning"] or "")


@pytest.mark.parametrize("ending", ["stop", "kill"])
def test_a_start_on_a_read_only_disk(start_gateway, tmp_path, ending):
    disk = tmp_path / "disk"
    with small_disk(disk) as enter:
        gateway = start_gateway(QUICK, args=["--db", disk / "state.db"], wrapper=enter)
        gateway.feed("devices/g/d00001/state", {"saved": True})
        gateway.snapshot()
        getattr(gateway, ending)()
        subprocess.run([*enter, "mount", "-o", "remount,bind,ro", disk], check=True)
        gateway.start("listening")
        assert gateway.device("g/d00001")["fields"] == {"saved": True}
        wait_for(lambda: gateway.stats()["mqtt"]["connected"], "the broker")
        assert_serves_and_says(gateway, "Read-only file system", 500)
        subprocess.run([*enter, "mount", "-o", "remount,bind,rw", disk], check=True)
        assert_catches_up(gateway)


def test_a_limit_on_file_size(start_gateway):
    gateway = start_gateway(QUICK)
    usual = resource.prlimit(gateway.pid, resource.RLIMIT_FSIZE)
    resource.prlimit(gateway.pid, resource.RLIMIT_FSIZE, (100_000, usual[1]))
    assert_serves_and_says(gateway, "File too large", 507)
    resource.prlimit(gateway.pid, resource.RLIMIT_FSIZE, usual)
    assert_catches_up(gateway)


def test_a_corrupt_file_is_kept_and_salvaged(gateway):
    gateway.feed_many(states(1000, text="x" * 100))
    gateway.stop()
    damaged = bytearray(gateway.db.read_bytes())
    damaged[81_920:86_016] = random.Random(1).randbytes(4096)
    gateway.db.write_bytes(damaged)

    gateway.start()
    devices = gateway.stats()["store"]["devices"]
    assert 950 < devices < 1000
    assert f"salvaged {devices} devices, lost at least {1000 - devices} rows" in gateway.log()
    assert (gateway.folder / "edgestate.db.corrupt-1").read_bytes() == damaged


def test_files_that_cannot_be_used_are_refused_in_one_line(gateway, broker, tmp_path):
    assert "in use by another edgestate" in start_refused(broker, gateway.db)
    gateway.feed("devices/g/a/state", {"n": 1})
    gateway.snapshot()

    foreign = tmp_path / "accounts.db"
    subprocess.run(["sqlite3", foreign, "CREATE TABLE accounts(name)"], check=True)
    before = foreign.read_bytes()
    assert "another program's" in start_refused(broker, foreign)
    assert foreign.read_bytes() == before

    assert "its folder must exist" in start_refused(broker, tmp_path / "absent" / "state.db")
    assert "directory" in start_refused(broker, tmp_path)


def test_a_long_query_does_not_stop_snapshots_and_is_reported(start_gateway):
    gateway = start_gateway(QUICK)
    with contextlib.closing(sqlite3.connect(gateway.db, isolation_level=None)) as reader:
        reader.execute("BEGIN")
        reader.execute("SELECT * FROM readings").fetchall()
        gateway.feed_many(states(40, text="x" * 50_000))
        gateway.snapshot()
        assert query(gateway.db, "SELECT count(*) FROM readings") == [(40,)]
        assert "a reader holds a transaction" in gateway.stats()["snapshot"]["warning"]
        gateway.wait_healthy()
    wait_for(lambda: not gateway.stats()["snapshot"]["warning"], "the warning to end")


def test_a_mistyped_cap_loses_nothing(gateway):
    gateway.feed_many(states(3000, text="x" * 200))
    gateway.args = ["--max-memory", "512KiB"]
    gateway.restart()
    kept = gateway.stats()["store"]["devices"]
    assert f"left out {3000 - kept} devices" in gateway.log()

    gateway.stop()
    shutil.move(gateway.folder / "edgestate.db.earlier-1", gateway.db)
    gateway.args = []
    gateway.start()
    assert gateway.stats()["store"]["devices"] == 3000


def test_a_backup_of_a_running_gateway_restores(gateway, start_gateway, tmp_path):
    gateway.feed_many(states(100, n=1))
    gateway.snapshot()
    backup = tmp_path / "backup.db"
    subprocess.run(["sqlite3", gateway.db, f".backup '{backup}'"], check=True)
    gateway.stop()
    assert start_gateway(args=["--db", backup]).stats()["store"]["devices"] == 100


def test_the_write_limit_stretches_the_interval_but_no_request(start_gateway):
    gateway = start_gateway(QUICK + 'max_write_per_day = "10MiB"\n')
    gateway.feed_many(states(20, text="x" * 50_000))
    wait_for(lambda: gateway.stats()["snapshot"]["interval_s"] > 60, "the interval to stretch")
    gateway.wait_log("min apart, and a power cut can lose that much")
    gateway.feed("devices/g/a/state", {"n": 1})
    gateway.snapshot()
    assert query(gateway.db, "SELECT value FROM readings WHERE device = 'g/a'") == [(1,)]
