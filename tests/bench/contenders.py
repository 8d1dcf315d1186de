"""Starts the gateway and its peers, each in a folder that goes when it stops."""

import contextlib
import subprocess
import tempfile
import urllib.request
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from load import Options, tool
from support import ROOT, Broker, Gateway, free_port, wait_for
from support.ports import is_listening
from support.redis import RedisServer, redis_programs

EXPORTER = "prometheus-mqtt-exporter"
FLOOR = "idle Paho subscriber"


def scratch() -> tempfile.TemporaryDirectory[str]:
    # Not in /tmp, which may be in memory, where nothing counts as written.
    return tempfile.TemporaryDirectory(dir=ROOT / "build" / "bench")


@contextlib.contextmanager
def started_broker() -> Iterator[Broker]:
    with scratch() as folder, Broker(Path(folder)) as broker:
        yield broker


@contextlib.contextmanager
def started_gateway(broker: Broker, config: str = "", cap: str = "1GiB") -> Iterator[Gateway]:
    with scratch() as folder:
        with Gateway(Path(folder), broker, config, args=["--max-memory", cap]) as gateway:
            yield gateway


@contextlib.contextmanager
def running(command: list[str], **options: int) -> Iterator[subprocess.Popen[bytes]]:
    """`options` may set stdin and stdout."""
    process = subprocess.Popen(
        command,
        stdin=options.get("stdin", subprocess.DEVNULL),
        stdout=options.get("stdout", subprocess.DEVNULL),
        stderr=subprocess.DEVNULL,
    )
    with process:
        try:
            yield process
        finally:
            process.terminate()


@dataclass(frozen=True)
class RedisPeer:
    name: str
    program: Path
    field_ttls: bool

    @contextlib.contextmanager
    def started(self, settings: str = "") -> Iterator[RedisServer]:
        with scratch() as folder, RedisServer(Path(folder), self.program, settings) as server:
            yield server

    def send(self, server: RedisServer, *, may_refuse: bool = False, **options: object) -> None:
        """Pipelined, which is the server's cheapest way to take updates."""
        form = "field_ttls" if self.field_ttls else "key_ttls"
        with running(tool("load", {**options, "format": form}), stdout=subprocess.PIPE) as load:
            subprocess.run(
                ["redis-cli", "-p", str(server.port), "--pipe"],
                stdin=load.stdout,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL if may_refuse else None,
                check=not may_refuse,
            )


@cache
def redis_peers() -> list[RedisPeer]:
    """Redis first."""

    def version(program: Path) -> str:
        return subprocess.check_output([program, "--version"], text=True).split("v=")[1].split()[0]

    programs = redis_programs()
    if "redis" in programs:
        peers = [RedisPeer(f"Redis {version(programs['redis'])}", programs["redis"], True)]
    else:
        name = f"Debian's Redis {version(programs['debian'])}, key TTLs"
        peers = [RedisPeer(name, programs["debian"], False)]
    if "valkey" in programs:
        peers.append(RedisPeer(f"Valkey {version(programs['valkey'])}", programs["valkey"], True))
    return peers


class Floor:
    def __init__(self, process: subprocess.Popen[bytes]) -> None:
        self.pid = process.pid
        self._process = process

    def received(self) -> int:
        assert self._process.stdin and self._process.stdout
        self._process.stdin.write(b"\n")
        self._process.stdin.flush()
        return int(self._process.stdout.readline())


@contextlib.contextmanager
def started_floor(broker: Broker) -> Iterator[Floor]:
    options: Options = {"port": broker.port}
    with running(tool("floor", options), stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        floor = Floor(process)
        floor.received()  # It answers once it has subscribed.
        yield floor


@dataclass(frozen=True)
class Exporter:
    pid: int
    port: int

    def devices(self) -> int:
        """How many devices it has a reading of."""
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with opener.open(f"http://127.0.0.1:{self.port}/metrics") as metrics:
            return sum(line.startswith(b"battery{") for line in metrics)


def _exporter_config(broker: Broker) -> str:
    numbers = "temperature humidity pressure battery voltage linkquality power energy occupancy"
    metric = "  - {{prom_name: {0}, mqtt_name: {0}, help: {0}, type: gauge{1}}}\n"
    return (
        f"mqtt: {{server: 'tcp://127.0.0.1:{broker.port}', topic_path: 'devices/+/+/state',"
        " device_id_regex: 'devices/(?P<deviceid>.*)/state'}\n"
        "cache: {timeout: 24h}\n"
        "metrics:\n"
        + "".join(metric.format(name, "") for name in numbers.split())
        + metric.format("state", ", string_value_mapping: {map: {'ON': 1, 'OFF': 0}}")
    )


@contextlib.contextmanager
def started_exporter(broker: Broker) -> Iterator[Exporter]:
    port = free_port()
    with scratch() as folder:
        config = Path(folder) / "exporter.yaml"
        config.write_text(_exporter_config(broker), encoding="utf-8")
        address = ["-listen-address", "127.0.0.1", "-listen-port", str(port)]
        with running([EXPORTER, "-config", str(config), *address]) as process:
            wait_for(lambda: is_listening(port), "the exporter")
            yield Exporter(process.pid, port)
