"""The time from starting the process to serving restored devices, and the memory it takes."""

import shutil
import time

from contenders import redis_peers, started_broker, started_gateway
from load import FLEET, LARGE_FLEET, fill_gateway
from results import OURS, Figure
from support import wait_for
from support.ports import is_listening

# Between two looks at a server that is starting.
PAUSE_S = 0.005


def peak_memory(devices: int, runs: int) -> Figure:
    figure = Figure(f"Peak memory, opening {devices:,} devices under an 8 MiB cap", "MiB", 40)
    with started_broker() as broker, started_gateway(broker) as large:
        fill_gateway(large, devices, devices=devices)
        large.snapshot()
        fill_gateway(large, devices // 2, devices=devices, first=devices)
        large.stop()
        for _ in range(runs):
            with started_gateway(broker, cap="8MiB") as small:
                small.stop()
                shutil.copy(large.db, small.db)
                small.start()
                assert "left out" in small.log()
                figure.add(OURS, small.peak_rss_bytes() / (1 << 20))
    return figure


def measure(runs: int) -> list[Figure]:
    figure = Figure("Restore of 100,000 devices", "s", 1, (redis_peers()[0].name,), charted=True)
    with started_broker() as broker, started_gateway(broker) as gateway:
        # A file in use also holds earlier rows of each device.
        for turn in range(2):
            fill_gateway(gateway, FLEET, first=turn * FLEET)
            gateway.snapshot()
        for _ in range(runs):
            gateway.stop()
            began = time.monotonic()
            gateway.start(None)
            wait_for(lambda: is_listening(gateway.port), "the port", longest_pause=PAUSE_S)
            assert gateway.stats()["store"]["devices"] == FLEET
            figure.add(OURS, time.monotonic() - began)

    for peer in redis_peers():
        with peer.started() as server:
            peer.send(server)
            server.call("SAVE")
            for _ in range(runs):
                server.stop()
                began = time.monotonic()
                server.start()
                wait_for(lambda: server.info()["loading"] == "0", "the load", longest_pause=PAUSE_S)
                assert server.call("DBSIZE") == FLEET
                figure.add(peer.name, time.monotonic() - began)
    return [figure, peak_memory(LARGE_FLEET, runs)]
