"""Servers that work together: a cluster, and a master with a replica and a Sentinel."""

import contextlib
from pathlib import Path
from typing import Any

from .ports import free_port
from .redis import RedisServer, Word
from .waiting import wait_for

SLOTS = 16384


class RedisCluster:
    """Three masters that share the slots evenly."""

    def __init__(self, folder: Path, program: Path, settings: str = "") -> None:
        self._bus_ports = [free_port() for _ in range(3)]
        self.nodes = [
            RedisServer(
                folder / f"node{number}",
                program,
                f"cluster-enabled yes\ncluster-port {bus_port}\n{settings}",
            )
            for number, bus_port in enumerate(self._bus_ports)
        ]
        self._cleanup = contextlib.ExitStack()

    def __enter__(self) -> "RedisCluster":
        with contextlib.ExitStack() as cleanup:
            for number, node in enumerate(self.nodes):
                cleanup.callback(node.stop)
                node.start()
                first, end = (SLOTS * share // len(self.nodes) for share in (number, number + 1))
                node.call("CLUSTER", "ADDSLOTSRANGE", first, end - 1)
                node.call("CLUSTER", "SET-CONFIG-EPOCH", number + 1)
                for other, bus_port in zip(self.nodes[:number], self._bus_ports):
                    node.call("CLUSTER", "MEET", "127.0.0.1", other.port, bus_port)
            wait_for(self._is_up, "the cluster to form")
            self._cleanup = cleanup.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._cleanup.close()

    def add_replica(self, master: RedisServer) -> RedisServer:
        """It is not among `nodes`."""
        bus_port = free_port()
        settings = f"{master.settings}\ncluster-port {bus_port}"
        replica = RedisServer(master.folder / "replica", master.program, settings)
        self._cleanup.callback(replica.stop)
        replica.start()
        self.call_all("CLUSTER", "MEET", "127.0.0.1", replica.port, bus_port)
        master_id = master.call("CLUSTER", "MYID")
        wait_for(lambda: master_id in replica.call("CLUSTER", "NODES"), "the replica to join")
        replica.call("CLUSTER", "REPLICATE", master_id)
        wait_for(lambda: replica.info().get("master_link_status") == "up", "replication")
        # Masters vote only for a replica that they know as one.
        for node in self.nodes:
            wait_for(lambda: bool(node.call("CLUSTER", "REPLICAS", master_id)), "word of it")
        return replica

    def owner_of(self, key: str) -> RedisServer:
        slot = self.nodes[0].call("CLUSTER", "KEYSLOT", key)
        ranges = self.nodes[0].call("CLUSTER", "SLOTS")
        port = next(master[1] for first, last, master, *_ in ranges if first <= slot <= last)
        return next(node for node in self.nodes if node.port == port)

    def call_all(self, *args: Word) -> list[Any]:
        return [node.call(*args) for node in self.nodes]

    def _is_up(self) -> bool:
        # Where full coverage is not required, a node is "ok" before it has heard of the others.
        return all(
            "cluster_state:ok" in info and f"cluster_slots_ok:{SLOTS}" in info
            for info in self.call_all("CLUSTER", "INFO")
        )


class WatchedPair:
    """A master and its replica, and a Sentinel that knows them by `NAME`."""

    NAME = "plant"

    def __init__(self, folder: Path, program: Path, password: str) -> None:
        settings = f"requirepass {password}\nmasterauth {password}\nrepl-diskless-sync-delay 0\n"
        self.master = RedisServer(folder / "master", program, settings)
        self.replica = RedisServer(
            folder / "replica", program, f"{settings}replicaof 127.0.0.1 {self.master.port}"
        )
        self.master.login = self.replica.login = [password]
        self.sentinel = RedisServer(
            folder / "sentinel",
            program.with_name(program.name.replace("server", "sentinel")),
            f"sentinel monitor {self.NAME} 127.0.0.1 {self.master.port} 1\n"
            f"sentinel auth-pass {self.NAME} {password}\n"
            f"sentinel down-after-milliseconds {self.NAME} 2000\n"
            f"sentinel failover-timeout {self.NAME} 10000\n",
        )
        self._cleanup = contextlib.ExitStack()

    def __enter__(self) -> "WatchedPair":
        with contextlib.ExitStack() as cleanup:
            for server in (self.master, self.replica, self.sentinel):
                cleanup.callback(server.stop)
            self.master.start()
            self.replica.start()
            wait_for(lambda: self.replica.info()["master_link_status"] == "up", "replication")
            self.sentinel.start()
            wait_for(self._knows_replica, "the Sentinel to see the replica")
            self._cleanup = cleanup.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._cleanup.close()

    def _knows_replica(self) -> bool:
        replicas = self.sentinel.call("SENTINEL", "REPLICAS", self.NAME)
        return any(dict(zip(r[::2], r[1::2]))["master-link-status"] == "ok" for r in replicas)
