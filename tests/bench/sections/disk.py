"""Bytes written to disk, as /proc/PID/io counts them."""

from dataclasses import dataclass
from itertools import pairwise

from contenders import redis_peers, scratch, started_broker, started_gateway
from load import FLEET, fill_gateway, proc_bytes, tool_figures
from results import OURS, Figure
from support import device_path, wait_for
from support.control import desire, release_lease, take_lease
from support.redis import RedisServer

CONFIG = '[snapshot]\ninterval = "1d"\n[[group]]\nname = "default"\nttl = "1d"\n'
SNAPSHOTS_A_DAY = 24 * 60 * 2


@dataclass(frozen=True)
class Pattern:
    devices: int
    changed: int  # between two snapshots
    snapshots: int  # enough for several compactions
    syncs: int  # of Redis's log, between two snapshots


ONE_PER_CENT = Pattern(FLEET, FLEET // 100, 400, 1)
# Each device reports once a minute, and Redis syncs its log each second.
HOME = Pattern(100, 50, 400, 25)


@dataclass(frozen=True)
class Writes:
    """Each for one snapshot, on average."""

    written: float
    changed_json: float
    largest_file: int
    live_json: int


def written(pid: int) -> int:
    return proc_bytes(pid, "io", "write_bytes")


def of_gateway(pattern: Pattern) -> Writes:
    with started_broker() as broker, started_gateway(broker, CONFIG) as gateway:
        live_json = fill_gateway(gateway, pattern.devices, devices=pattern.devices)
        gateway.snapshot()
        before = written(gateway.pid)
        changed_json = 0
        largest = 0
        for number in range(pattern.snapshots):
            first = pattern.devices + number * pattern.changed
            changed_json += fill_gateway(
                gateway, pattern.changed, devices=pattern.devices, first=first
            )
            gateway.snapshot()
            files = gateway.folder.glob(f"{gateway.db.name}*")
            largest = max(largest, sum(file.stat().st_size for file in files))
        each = (written(gateway.pid) - before) / pattern.snapshots
        return Writes(each, changed_json / pattern.snapshots, largest, live_json)


def home_days() -> list[float]:
    """In simulated time, as history is written by the quarter of an hour."""
    with scratch() as folder:
        return tool_figures("home_days", {"devices": HOME.devices, "db": f"{folder}/home.db"})


def lost_to_a_power_cut(devices: int) -> Figure:
    """One run is enough, as simulated time gives the same figure each time."""
    figure = Figure(f"Most that a power cut loses, {devices:,} busy devices", "min")
    with scratch() as folder:
        [seconds] = tool_figures("busy_fleet", {"devices": devices, "db": f"{folder}/busy.db"})
    figure.add(OURS, seconds / 60)
    return figure


def of_one_change(dirty: int) -> int:
    """The most that a desired value, a lease or a registry entry writes."""
    with started_broker() as broker, started_gateway(broker, CONFIG) as gateway:
        fill_gateway(gateway, dirty, devices=dirty)
        marks = [written(gateway.pid)]
        for number in range(100):
            device = f"barn/valve-{number}"
            lease = take_lease(gateway, device)["lease"]
            marks.append(written(gateway.pid))
            assert desire(gateway, device, {"open": True}, lease=lease).status == 200
            marks.append(written(gateway.pid))
            release_lease(gateway, lease)
            marks.append(written(gateway.pid))
            named = gateway.request("PATCH", device_path(device, "registry"), {"name": "Valve"})
            assert named.status == 200
            marks.append(written(gateway.pid))
        return max(after - before for before, after in pairwise(marks))


def wait_for_rewrite(server: RedisServer) -> None:
    wait_for(lambda: server.info()["aof_rewrite_in_progress"] == "0", "the log's rewrite")


def of_redis_rdb(pattern: Pattern) -> float:
    """Each save writes the whole data set, so one is enough."""
    peer = redis_peers()[0]
    with peer.started() as server:
        peer.send(server, devices=pattern.devices)
        before = written(server.pid)
        server.call("SAVE")
        return written(server.pid) - before


def of_redis_aof(pattern: Pattern) -> float:
    peer = redis_peers()[0]
    batch = pattern.changed // pattern.syncs
    snapshots = pattern.snapshots // pattern.syncs
    with peer.started("appendonly yes\nappendfsync always") as server:
        peer.send(server, devices=pattern.devices)
        wait_for_rewrite(server)
        before = written(server.pid)
        for number in range(snapshots * pattern.syncs):
            first = pattern.devices + number * batch
            peer.send(server, devices=pattern.devices, first=first, count=batch)
        wait_for_rewrite(server)
        return (written(server.pid) - before) / snapshots


def measure(runs: int) -> list[Figure]:
    redis = redis_peers()[0].name
    ratio = Figure("Written a snapshot, 1% of 100,000 changed", "× their JSON", 1.5)
    size = Figure("Largest size of the file and its WAL then", "MiB")
    home = Figure("Written by a 100-device home", "MB a day", 100, charted=True)
    expiring = Figure("The same, once old history expires", "MB a day", 100)
    change = Figure("Written for a desired value, lease or registry entry, at most", "KiB", 128)
    megabytes_a_day = SNAPSHOTS_A_DAY / 1e6
    for _ in range(runs):
        writes = of_gateway(ONE_PER_CENT)
        ratio.add(OURS, writes.written / writes.changed_json)
        size.add(OURS, writes.largest_file / (1 << 20))
        size.limit = 3 * writes.live_json / (1 << 20) + 8
        first_day, later_day = home_days()
        home.add(OURS, first_day / 1e6)
        expiring.add(OURS, later_day / 1e6)
        change.add(OURS, of_one_change(FLEET // 2) / 1024)
        for name, of_redis in ((f"{redis} RDB", of_redis_rdb), (f"{redis} AOF", of_redis_aof)):
            ratio.add(name, of_redis(ONE_PER_CENT) / writes.changed_json)
            home.add(name, of_redis(HOME) * megabytes_a_day)
    losses = [lost_to_a_power_cut(devices) for devices in (1000, 10_000, FLEET)]
    return [ratio, size, home, expiring, change, *losses]
