"""CPU to decode and store an update of a known device, without MQTT.

Redis's figure is its whole process, with the commands pipelined so that its sockets cost least.
"""

from contenders import RedisPeer, redis_peers
from load import FLEET, LARGE_FLEET, cpu_seconds, tool_figures
from results import OURS, Figure

UPDATES = 500_000
JSON_PRESETS = ("zigbee2mqtt", "tasmota", "shelly", "rtl_433", "senml")


def of_gateway(**options: object) -> float:
    return tool_figures("ingest", {**options, "count": UPDATES})[0]


def of_redis(peer: RedisPeer, fleet: str, devices: int) -> float:
    with peer.started() as server:
        peer.send(server, fleet=fleet, devices=devices)
        before = cpu_seconds(server.pid)
        peer.send(server, fleet=fleet, devices=devices, first=devices, count=UPDATES)
        return (cpu_seconds(server.pid) - before) / UPDATES * 1e6


def measure(runs: int) -> list[Figure]:
    figures = []
    peers = tuple(peer.name for peer in redis_peers())
    for label, fleet, devices, limit in [
        ("100,000 devices", "uniform", FLEET, 0.15),
        ("1,000,000 devices", "uniform", LARGE_FLEET, 0.15),
        ("mixed fleet", "mixed", FLEET, 0.2),
    ]:
        figure = Figure(f"CPU an update, {label}", "µs", limit, peers, charted=devices == FLEET)
        for _ in range(runs):
            figure.add(OURS, of_gateway(fleet=fleet, devices=devices))
            for peer in redis_peers():
                figure.add(peer.name, of_redis(peer, fleet, devices))
        figures.append(figure)

    wide = Figure("CPU to update one field of 2,000", "µs", 2, ("one of 10",))
    for _ in range(runs):
        wide.add(OURS, of_gateway(fleet="wide", devices=100, fields=2000))
        wide.add("one of 10", of_gateway(fleet="wide", devices=100, fields=10))
    figures.append(wide)

    for preset in JSON_PRESETS:
        figure = Figure(f"CPU an update through {preset}", "µs", 1.5, ("native",))
        for _ in range(runs):
            figure.add(OURS, of_gateway(via=preset))
            figure.add("native", of_gateway())
        figures.append(figure)
    return figures
