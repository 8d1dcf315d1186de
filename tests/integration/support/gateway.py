"""A running gateway, seen from outside."""

import http.client
import itertools
import json
import os
import subprocess
import urllib.parse
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from signal import SIGCONT, SIGHUP, SIGKILL, SIGTERM
from typing import Any, Literal, NamedTuple

from .broker import Broker
from .mqtt import MqttClient, Payload, to_bytes
from .ports import free_port, is_listening
from .program import Argument, assert_no_sanitizer_report, command, environment, run
from .waiting import TIMEOUT, wait_for

# How far `Gateway.start` waits: until /healthz says 200, until the port is open, or not at all.
Readiness = Literal["healthy", "listening"] | None

# Few enough for a stock Mosquitto's queue, which drops what a slow subscriber leaves in it.
_FEED_BATCH = 1000


class Response(NamedTuple):
    status: int
    headers: http.client.HTTPMessage
    body: bytes

    @property
    def text(self) -> str:
        return self.body.decode()

    def json(self) -> Any:
        return json.loads(self.body)


def device_path(device_id: str, route: str = "devices") -> str:
    return f"/api/v1/{route}/{urllib.parse.quote(device_id)}"


class Gateway:
    """The program, with `config` as its file and `folder` as its home.

    The broker, the port and the database are given as EDGESTATE_* variables, so `config` may hold
    any table, and `env` and `args` can override them. With `broker=None` the file must name one.
    `token` is sent with each request; the caller configures it. `wrapper` goes before the command.
    """

    def __init__(
        self,
        folder: Path,
        broker: Broker | str | None,
        config: str = "",
        *,
        env: Mapping[str, str] | None = None,
        args: Sequence[Argument] = (),
        token: str | None = None,
        wrapper: Sequence[str] = (),
    ) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self.folder = folder
        self.broker = broker
        self.args = list(args)
        self.token = token
        self.wrapper = list(wrapper)
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.db = folder / "edgestate.db"
        self.config_path = folder / "edgestate.toml"
        self.env = {"EDGESTATE_LISTEN": f"127.0.0.1:{self.port}", "EDGESTATE_DB": str(self.db)}
        if broker:
            self.env["EDGESTATE_BROKER"] = broker if isinstance(broker, str) else broker.url
        self.env.update(env or {})
        self.process: subprocess.Popen[bytes] | None = None
        self._log_path = folder / "edgestate.log"
        self._log_path.touch()
        self.write_config(config)

    def __enter__(self) -> "Gateway":
        return self.start()

    def __exit__(self, *_: object) -> None:
        self.close()

    # The process

    @property
    def pid(self) -> int:
        assert self.process, "the gateway is not running"
        return self.process.pid

    def write_config(self, config: str) -> None:
        self.config_path.write_text(config, encoding="utf-8")

    def start(self, wait: Readiness = "healthy") -> "Gateway":
        assert not self.process, "the gateway is already running"
        with self._log_path.open("ab") as log:
            self.process = subprocess.Popen(
                [*self.wrapper, *command("--config", self.config_path, *self.args)],
                env=environment(self.env),
                cwd=self.folder,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )
        if wait:
            wait_for(self._is_listening, "the gateway's port")
        if wait == "healthy":
            self.wait_healthy()
        return self

    def signal(self, signal_number: int) -> None:
        os.kill(self.pid, signal_number)

    def wait_exit(self) -> int:
        """Waits for the process to end, and returns its exit code."""
        assert self.process, "the gateway is not running"
        process, self.process = self.process, None
        try:
            code = process.wait(TIMEOUT)
        finally:
            process.kill()
        assert_no_sanitizer_report(self.log())
        return code

    def stop(self, signal_number: int = SIGTERM) -> int:
        """Sends SIGTERM, or another signal, and returns the exit code."""
        assert self.process, "the gateway is not running"
        self.process.send_signal(signal_number)
        self.process.send_signal(SIGCONT)
        return self.wait_exit()

    def kill(self) -> None:
        self.stop(SIGKILL)

    def restart(self, wait: Readiness = "healthy") -> None:
        assert self.stop() == 0, self.log()
        self.start(wait)

    def reload(self, config: str) -> None:
        """Rewrites the file and sends SIGHUP. The caller waits for the effect."""
        self.write_config(config)
        self.signal(SIGHUP)

    def close(self) -> None:
        """Stops it if it runs, and fails if it has crashed."""
        if self.process:
            code = self.stop()
            assert code >= 0 or -code in (SIGTERM, SIGKILL), self.log()

    def log(self) -> str:
        """Standard output and error of all its runs."""
        return self._log_path.read_text(errors="backslashreplace")

    def wait_log(self, text: str) -> None:
        wait_for(lambda: text in self.log(), f"{text!r} in the log")

    def _is_listening(self) -> bool:
        assert self.process and self.process.poll() is None, f"the gateway exited:\n{self.log()}"
        return is_listening(self.port)

    # HTTP

    def request(
        self,
        method: str,
        path: str,
        body: Payload = None,
        headers: Mapping[str, str] | None = None,
    ) -> Response:
        """Any status is returned, not raised. A body that is not bytes or text goes as JSON."""
        sent = {"Authorization": f"Bearer {self.token}"} if self.token else {}
        sent.update(headers or {})
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=TIMEOUT)
        try:
            connection.request(method, path, None if body is None else to_bytes(body), sent)
            reply = connection.getresponse()
            return Response(reply.status, reply.headers, reply.read())
        finally:
            connection.close()

    def get_json(self, path: str) -> Any:
        response = self.request("GET", path)
        assert response.status == 200, f"GET {path}: {response.status} {response.text}"
        return response.json()

    def wait_healthy(self) -> None:
        wait_for(lambda: self.request("GET", "/healthz").status == 200, "/healthz to say 200")

    def stats(self) -> Any:
        return self.get_json("/api/v1/stats")

    def device(self, device_id: str, touch: bool = True) -> Any:
        """The device, or None if there is none."""
        response = self.request("GET", device_path(device_id) + ("" if touch else "?touch=false"))
        assert response.status in (200, 404), f"{device_id}: {response.status} {response.text}"
        return response.json() if response.status == 200 else None

    def devices(self, **query: str | int) -> list[Any]:
        """Every page of the list."""
        query.setdefault("limit", 1000)
        found = []
        while True:
            page = self.get_json("/api/v1/devices?" + urllib.parse.urlencode(query))
            found += page["devices"]
            if page["next"] is None:
                return found
            query["cursor"] = page["next"]

    def snapshot(self) -> None:
        response = self.request("POST", "/api/v1/snapshot")
        assert response.status == 200, response.text

    def client(self, *args: Argument) -> subprocess.CompletedProcess[str]:
        """Runs a client subcommand, such as `get`, against this gateway."""
        token = ["--token", self.token] if self.token else []
        return run(args[0], "--url", self.url, *token, *args[1:])

    # MQTT

    def received(self) -> int:
        return int(self.stats()["mqtt"]["received"])

    def received_live(self) -> int:
        """Without the replay of retained messages, which may still be arriving after a start."""
        counts = self.stats()["mqtt"]
        return int(counts["received"] - counts["replayed"])

    def wait_received(self, count: int) -> None:
        wait_for(lambda: self.received_live() >= count, f"{count} live messages to be received")

    def wait_replay(self) -> None:
        """Mosquitto sends the replay ahead of any live message, such as this ignored one."""
        self.feed("edgestate/after-the-replay", "")

    def feed(self, topic: str, payload: Payload, retain: bool = False, qos: int = 0) -> None:
        """Publishes on a topic that the gateway subscribes to, and waits until it is dealt with.

        It counts live messages, so it can return early if another client is publishing, or under
        MQTT 3.1.1, where the gateway hears itself.
        """
        self.feed_many([(topic, payload)], retain, qos)

    def feed_many(
        self, messages: Iterable[tuple[str, Payload]], retain: bool = False, qos: int = 0
    ) -> None:
        assert isinstance(self.broker, Broker), "feeding needs a Broker"
        remaining = iter(messages)
        expected = self.received_live()
        with MqttClient(self.broker.port) as client:
            while batch := list(itertools.islice(remaining, _FEED_BATCH)):
                expected += client.publish_many(batch, retain, qos)
                self.wait_received(expected)

    # Figures from /proc

    def proc_figure(self, file: str, name: str) -> int:
        """The number after `name:` in /proc/PID/`file`, such as ("io", "write_bytes")."""
        lines = Path(f"/proc/{self.pid}/{file}").read_text().splitlines()
        return next(int(line.split()[1]) for line in lines if line.startswith(f"{name}:"))

    def rss_bytes(self) -> int:
        return self.proc_figure("status", "VmRSS") * 1024

    def peak_rss_bytes(self) -> int:
        return self.proc_figure("status", "VmHWM") * 1024

    def open_files(self) -> int:
        return len(os.listdir(f"/proc/{self.pid}/fd"))

    def cpu_seconds(self) -> float:
        after_name = Path(f"/proc/{self.pid}/stat").read_text().rpartition(")")[2].split()
        user_ticks, system_ticks = after_name[11:13]
        return (int(user_ticks) + int(system_ticks)) / os.sysconf("SC_CLK_TCK")
