"""Resident memory under endless new devices, changing sizes and new field names."""

from contenders import redis_peers, started_broker, started_gateway
from load import fill_gateway, proc_bytes, rss_bytes
from results import OURS, Figure

MIB = 1 << 20
CAP_MIB = 64
# Every size of device comes up once in a round.
ROUND = 1_000_000
# The peak takes two rounds to settle, so flatness is judged over as many again.
ROUNDS = 4
WORKLOAD = {"fleet": "churn", "devices": 10**8}


def peak_mib(pid: int, idle: int) -> float:
    return (proc_bytes(pid, "status", "VmHWM") - idle) / MIB


def measure(runs: int) -> list[Figure]:
    peak = Figure(f"Peak growth under churn, {CAP_MIB} MiB cap", "MiB", 1.15 * CAP_MIB + 8)
    peak.charted = True
    drift = Figure("Its rise from 2 million new devices to 4 million", "MiB", 1)
    redis = redis_peers()[0]
    for _ in range(runs):
        with started_broker() as broker, started_gateway(broker, cap=f"{CAP_MIB}MiB") as gateway:
            idle = rss_bytes(gateway.pid)
            peaks = []
            for first in range(0, ROUNDS * ROUND, ROUND):
                fill_gateway(gateway, ROUND, first=first, **WORKLOAD)
                gateway.snapshot()
                peaks.append(peak_mib(gateway.pid, idle))
            peak.add(OURS, peaks[-1])
            drift.add(OURS, peaks[-1] - peaks[1])
        with redis.started(f"maxmemory {CAP_MIB}mb\nmaxmemory-policy allkeys-lru") as server:
            idle = rss_bytes(server.pid)
            peaks = []
            for first in range(0, ROUNDS * ROUND, ROUND):
                # At its cap Redis answers a few writes with an error, though it could evict.
                redis.send(server, may_refuse=True, first=first, count=ROUND, **WORKLOAD)
                peaks.append(peak_mib(server.pid, idle))
            peak.add(redis.name, peaks[-1])
            drift.add(redis.name, peaks[-1] - peaks[1])
    return [peak, drift]
