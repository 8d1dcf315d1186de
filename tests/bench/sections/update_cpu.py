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
    for label, fleet, devices in [
        ("100,000 devices", "uniform", FLEET),
        ("1,000,000 devices", "uniform", LARGE_FLEET),
        ("mixed fleet", "mixed", FLEET),
    ]:
        figure = Figure(f"CPU an update, {label}", "µs", 0.2, peers, charted=devices == FLEET)
        for _ in range(runs):
            figure.add(OURS, of_gateway(fleet=fleet, devices=devices))
            for peer in redis_peers():
                figure.add(peer.name, of_redis(peer, fleet, devices))
        figures.append(figure)

    for preset in JSON_PRESETS:
        figure = Figure(f"CPU an update through {preset}", "µs", 1.5, ("native",))
        for _ in range(runs):
            figure.add(OURS, of_gateway(via=preset))
            figure.add("native", of_gateway())
        figures.append(figure)
    return figures
