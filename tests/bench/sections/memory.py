"""Resident memory a device: the process's growth from idle, with snapshots on and history off."""

from contenders import EXPORTER, RedisPeer, redis_peers
from contenders import started_broker, started_exporter, started_gateway
from load import FLEET, LARGE_FLEET, fill_gateway, publish, rss_bytes, wait_idle
from results import OURS, Figure

NO_HISTORY = "[history]\nmax_memory = 0\nmax_disk = 0\n"


def of_gateway(fleet: str, devices: int, turns: int) -> float:
    with started_broker() as broker, started_gateway(broker, NO_HISTORY) as gateway:
        idle = rss_bytes(gateway.pid)
        fill_gateway(gateway, devices * turns, fleet=fleet, devices=devices)
        gateway.snapshot()
        assert gateway.stats()["store"]["devices"] == devices
        return (rss_bytes(gateway.pid) - idle) / devices


def of_redis(peer: RedisPeer, fleet: str, devices: int, turns: int) -> float:
    with peer.started() as server:
        idle = rss_bytes(server.pid)
        peer.send(server, fleet=fleet, devices=devices, count=devices * turns)
        assert server.call("DBSIZE") == devices
        return (rss_bytes(server.pid) - idle) / devices


def of_exporter() -> float:
    """With a tenth of the fleet, as it takes kilobytes for a device."""
    devices = FLEET // 10
    with started_broker() as broker, started_exporter(broker) as exporter:
        idle = rss_bytes(exporter.pid)
        publish(broker, {"devices": devices, "rate": 2000})
        wait_idle(exporter.pid)
        grown = rss_bytes(exporter.pid) - idle
        return grown / exporter.devices()


def measure(runs: int) -> list[Figure]:
    figures = []
    for label, fleet, devices, turns, limit in [
        ("100,000 devices", "uniform", FLEET, 2, 0.38),
        ("1,000,000 devices", "uniform", LARGE_FLEET, 1, 0.38),
        ("mixed fleet", "mixed", FLEET, 3, 0.5),
    ]:
        redis = (redis_peers()[0].name,)
        figure = Figure(f"Memory a device, {label}", "B", limit, redis, charted=devices == FLEET)
        for _ in range(runs):
            figure.add(OURS, of_gateway(fleet, devices, turns))
            for peer in redis_peers():
                figure.add(peer.name, of_redis(peer, fleet, devices, turns))
        figures.append(figure)

    exporter = Figure("Memory a device, 10,000 devices", "B")
    for _ in range(runs):
        exporter.add(OURS, of_gateway("uniform", FLEET // 10, 1))
        exporter.add(EXPORTER, of_exporter())
    return [*figures, exporter]
