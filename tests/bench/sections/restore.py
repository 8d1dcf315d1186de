"""The time from starting the process to serving 100,000 restored devices."""

import time

from contenders import redis_peers, started_broker, started_gateway
from load import FLEET, fill_gateway
from results import OURS, Figure
from support import wait_for


def measure(runs: int) -> list[Figure]:
    figure = Figure("Restore of 100,000 devices", "s", 1, charted=True)
    with started_broker() as broker, started_gateway(broker) as gateway:
        # A file in use also holds earlier rows of each device.
        for turn in range(2):
            fill_gateway(gateway, FLEET, first=turn * FLEET)
            gateway.snapshot()
        for _ in range(runs):
            gateway.stop()
            began = time.monotonic()
            gateway.start("listening")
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
                wait_for(lambda: server.info()["loading"] == "0", "the load to end")
                assert server.call("DBSIZE") == FLEET
                figure.add(peer.name, time.monotonic() - began)
    return [figure]
