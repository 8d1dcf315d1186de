"""The mirror under load, and at rest.

The load is three gateways of one site into a three-master cluster, at 20,000 messages a second in
all. At rest, one gateway keeps the readings of a site of Shelly plugs alive.
"""

import contextlib
import time
from pathlib import Path

from contenders import RedisPeer, redis_peers, scratch, started_broker, started_gateway
from load import FLEET, RATE, Options, cpu_seconds, fill_gateway, in_background, publish
from results import OURS, Figure
from support import TIMEOUT, Broker, Gateway, MqttClient, publish_packet
from support.mirror import key, mirror_table, wait_synced
from support.redis import RedisClient, RedisServer
from support.redis_groups import RedisCluster

GATEWAYS = 3
SECONDS = 20
PROBE_PERIOD = 0.01
POLL_PERIOD = 0.005

IDLE_DEVICES = 100
# Whole rounds of renewals. The wait is a second longer, so that the last is not missed.
IDLE_SECONDS = 30
MONTH_SECONDS = 30 * 86400
PLUG_STATE = {
    "id": 0,
    "source": "timer",
    "output": True,
    "apower": 8.9,
    "voltage": 231.4,
    "freq": 50.0,
    "current": 0.07,
    "pf": 0.55,
    "aenergy": {"total": 6.5, "by_minute": [45.2, 47.1, 88.4], "minute_ts": 1700000000},
    "temperature": {"tC": 41.2, "tF": 106.2},
}


class Probe:
    """A device that reports a count among the load, and times each until a client can read it."""

    def __init__(self, name: str, publisher: MqttClient, reader: RedisClient) -> None:
        self._name = name
        self._publisher = publisher
        self._reader = reader
        self._due: list[float] = []
        self.lags: list[float] = []

    def send(self, due: float) -> None:
        self._due.append(due)
        report = {"count": len(self._due)}
        self._publisher.send(publish_packet(f"devices/{self._name}/state", report))

    def is_waiting(self) -> bool:
        return len(self.lags) < len(self._due)

    def poll(self) -> None:
        if self.is_waiting():
            count = int(self._reader.call("HGET", key(self._name), "count") or 0)
            now = time.monotonic()
            self.lags += [now - due for due in self._due[len(self.lags):count]]


def p99_lag_ms(probes: list[Probe]) -> float:
    """Each report is timed from when it was due, so a stall anywhere counts in full."""
    total = round(SECONDS / PROBE_PERIOD)
    start = time.monotonic()
    sent = 0
    while sent < total or any(probe.is_waiting() for probe in probes):
        assert time.monotonic() < start + SECONDS + TIMEOUT, "the last probes do not arrive"
        while sent < total and (due := start + sent * PROBE_PERIOD) <= time.monotonic():
            probes[sent % len(probes)].send(due)
            sent += 1
        for probe in probes:
            probe.poll()
        time.sleep(POLL_PERIOD)
    lags = sorted(lag for probe in probes for lag in probe.lags)
    return lags[len(lags) * 99 // 100] * 1000


def broker_of(gateway: Gateway) -> Broker:
    assert isinstance(gateway.broker, Broker)
    return gateway.broker


def run_once(lag: Figure, cpu: Figure) -> None:
    devices = FLEET // GATEWAYS
    rate = -(-RATE // GATEWAYS)
    count = rate * SECONDS
    with contextlib.ExitStack() as stack:
        folder = Path(stack.enter_context(scratch()))
        cluster = stack.enter_context(RedisCluster(folder, redis_peers()[0].program))
        config = mirror_table([node.url for node in cluster.nodes], mode="cluster")
        gateways, probes = [], []
        for number in range(GATEWAYS):
            broker = stack.enter_context(started_broker())
            gateways.append(stack.enter_context(started_gateway(broker, config)))
            fill_gateway(gateways[-1], devices, devices=devices, prefix=f"line{number}-")
            wait_synced(gateways[-1])
            name = f"probe/{number}"
            publisher = stack.enter_context(MqttClient(broker.port))
            reader = stack.enter_context(cluster.owner_of(key(name)).connect())
            probes.append(Probe(name, publisher, reader))

        def load(number: int) -> contextlib.AbstractContextManager[object]:
            options: Options = {"devices": devices, "prefix": f"line{number}-", "rate": rate}
            options.update(first=devices, count=count)
            return in_background(lambda: publish(broker_of(gateways[number]), options))

        before = sum(cpu_seconds(gateway.pid) for gateway in gateways)
        with contextlib.ExitStack() as loads:
            for number in range(GATEWAYS):
                loads.enter_context(load(number))
            lag.add(OURS, p99_lag_ms(probes))
        for gateway, probe in zip(gateways, probes):
            gateway.wait_received(devices + count + len(probe.lags))
            wait_synced(gateway)
        spent = sum(cpu_seconds(gateway.pid) for gateway in gateways) - before
        cpu.add(OURS, spent / (count * GATEWAYS) * 1e6)
        assert sum(cluster.call_all("DBSIZE")) == (devices + 1) * GATEWAYS


def bytes_exchanged(server: RedisServer) -> int:
    stats = server.info("stats")
    return int(stats["total_net_input_bytes"]) + int(stats["total_net_output_bytes"])


def idle_gigabytes_a_month(peer: RedisPeer) -> float:
    """Both directions, as the server counts them: without the headers of TCP and TLS."""
    with started_broker() as broker, peer.started() as server:
        with started_gateway(broker, mirror_table(server.url, status=True)) as gateway:
            topics = (f"shellyplusplugs-{n:012x}/status/switch:0" for n in range(IDLE_DEVICES))
            gateway.feed_many((topic, PLUG_STATE) for topic in topics)
            wait_synced(gateway)
            before = bytes_exchanged(server)
            time.sleep(IDLE_SECONDS + 1)
            exchanged = bytes_exchanged(server) - before
            assert len(server.call("KEYS", key("*"))) == IDLE_DEVICES
    return exchanged / IDLE_SECONDS * MONTH_SECONDS / 1e9


def measure(runs: int) -> list[Figure]:
    lag = Figure(f"Mirror lag p99, three gateways into {redis_peers()[0].name}", "ms", 250)
    cpu = Figure("CPU a message in those gateways", "µs")
    idle = Figure(f"Mirror traffic of {IDLE_DEVICES} idle Shelly plugs", "GB a month", 8)
    for _ in range(runs):
        run_once(lag, cpu)
        idle.add(OURS, idle_gigabytes_a_month(redis_peers()[0]))
    return [lag, cpu, idle]
