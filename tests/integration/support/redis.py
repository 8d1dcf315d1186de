"""Real Redis and Valkey servers on loopback ports, and just enough of a client to talk to them."""

import os
import signal
import socket
import subprocess
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from .certificates import Authority
from .ports import free_port, is_listening
from .program import ROOT
from .waiting import TIMEOUT, wait_for

Word = str | bytes | int | float


def redis_programs() -> dict[str, Path]:
    """The servers that are installed: Debian's, and those that scripts/peers.sh adds."""
    peers = ROOT / "build" / "peers"
    programs = {
        "debian": Path("/usr/bin/redis-server"),
        "redis": peers / "redis" / "bin" / "redis-server",
        "valkey": peers / "valkey" / "bin" / "valkey-server",
    }
    return {name: program for name, program in programs.items() if program.exists()}


def tls_settings(authority: Authority, port: int, valid_for: str = "IP:127.0.0.1") -> str:
    """Lines that add a TLS port, on which a client needs a certificate from the authority."""
    identity = authority.issue(f"server{port}", valid_for)
    return (
        f"tls-port {port}\ntls-ca-cert-file {authority.certificate}\n"
        f"tls-cert-file {identity.certificate}\ntls-key-file {identity.key}\n"
    )


class RedisError(Exception):
    """An error reply."""


def encode_command(words: Sequence[Word]) -> bytes:
    parts = [word if isinstance(word, bytes) else str(word).encode() for word in words]
    return b"*%d\r\n" % len(parts) + b"".join(b"$%d\r\n%b\r\n" % (len(p), p) for p in parts)


class RedisClient:
    """One RESP2 connection. Strings come back as `str`."""

    def __init__(self, port: int) -> None:
        self._socket = socket.create_connection(("127.0.0.1", port), TIMEOUT)
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._replies = self._socket.makefile("rb")

    def __enter__(self) -> "RedisClient":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._replies.close()
        self._socket.close()

    def call(self, *args: Word) -> Any:
        return self.pipeline([args])[0]

    def pipeline(self, commands: Iterable[Sequence[Word]]) -> list[Any]:
        """Sends all, reads all the replies, and then raises the first error among them."""
        encoded = [encode_command(command) for command in commands]
        self._socket.sendall(b"".join(encoded))
        replies = [self.read() for _ in encoded]
        for reply in replies:
            if isinstance(reply, RedisError):
                raise reply
        return replies

    def read(self) -> Any:
        """The next reply, or the next line of MONITOR. An error is returned, not raised."""
        line = self._replies.readline()
        if not line:
            raise ConnectionError("the server closed the connection")
        kind, text = line[:1], line[1:-2].decode(errors="backslashreplace")
        if kind == b"+":
            return text
        if kind == b"-":
            return RedisError(text)
        number = int(text)
        if kind == b":":
            return number
        if number < 0:
            return None
        if kind == b"$":
            return self._replies.read(number + 2)[:-2].decode(errors="backslashreplace")
        return [self.read() for _ in range(number)]


class RedisServer:
    """A server that saves nothing, so it starts empty, plus the lines in `settings`.

    `program` may be a Sentinel. If `settings` asks for a login, set `login` to AUTH's arguments.
    """

    def __init__(self, folder: Path, program: Path, settings: str = "") -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self.folder = folder
        self.program = program
        self.settings = settings
        self.login: Sequence[str] = ()
        self.port = free_port()
        self.url = f"redis://127.0.0.1:{self.port}"
        self._log_path = folder / "redis.log"
        self._process: subprocess.Popen[bytes] | None = None

    def __enter__(self) -> "RedisServer":
        return self.start()

    def __exit__(self, *_: object) -> None:
        self.stop()

    @property
    def pid(self) -> int:
        assert self._process, "the server is not running"
        return self._process.pid

    def start(self) -> "RedisServer":
        assert not self._process, "the server is already running"
        config = self.folder / "redis.conf"
        saving = "" if "sentinel" in self.program.name else 'save ""\n'
        config.write_text(f"bind 127.0.0.1\nport {self.port}\n{saving}{self.settings}\n")
        with self._log_path.open("ab") as log:
            process = subprocess.Popen(
                [self.program, config.resolve()], cwd=self.folder, stdout=log, stderr=log
            )
        self._process = process
        wait_for(lambda: process.poll() is not None or is_listening(self.port), self.program.name)
        assert process.poll() is None, f"{self.program} did not start:\n{self.log()}"
        return self

    def stop(self) -> None:
        """Kills it: it has nothing to save, and a master would wait for its replicas."""
        if self._process:
            self._process.kill()
            self._process.wait(TIMEOUT)
            self._process = None

    def freeze(self) -> None:
        """Stops answering with its connections still open. Commands wait in its sockets."""
        os.kill(self.pid, signal.SIGSTOP)

    def thaw(self) -> None:
        os.kill(self.pid, signal.SIGCONT)

    def connect(self) -> RedisClient:
        client = RedisClient(self.port)
        if self.login:
            client.call("AUTH", *self.login)
        return client

    def call(self, *args: Word) -> Any:
        """One command, on a connection of its own. Raises `RedisError` for an error reply."""
        with self.connect() as client:
            return client.call(*args)

    def info(self, section: str = "everything") -> dict[str, str]:
        lines = self.call("INFO", section).splitlines()
        return dict(line.split(":", 1) for line in lines if ":" in line)

    def log(self) -> str:
        return self._log_path.read_text(errors="backslashreplace")
