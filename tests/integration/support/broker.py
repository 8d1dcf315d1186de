"""A real Mosquitto on a loopback port."""

import contextlib
import os
import pwd
import shutil
import signal
import subprocess
from collections.abc import Iterator
from pathlib import Path

from .ports import free_port, is_listening
from .waiting import TIMEOUT, wait_for


class Broker:
    """Mosquitto with its stock limits, plus the lines in `settings`, which may add listeners.

    Set `settings` and call `restart` to change them. Retained messages end with the process.
    """

    def __init__(self, folder: Path, settings: str = "", anonymous: bool = True) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self.folder = folder
        self.settings = settings
        self.anonymous = anonymous
        self.port = free_port()
        self.url = f"mqtt://127.0.0.1:{self.port}"
        self._log_path = folder / "mosquitto.log"
        self._process: subprocess.Popen[bytes] | None = None

    def __enter__(self) -> "Broker":
        return self.start()

    def __exit__(self, *_: object) -> None:
        self.stop()

    @property
    def pid(self) -> int:
        assert self._process, "the broker is not running"
        return self._process.pid

    def start(self) -> "Broker":
        assert not self._process, "the broker is already running"
        config = self.folder / "mosquitto.conf"
        config.write_text(
            # Started as root, it would change to a user who cannot read the test's files.
            f"user {pwd.getpwuid(os.getuid()).pw_name}\n"
            f"allow_anonymous {str(self.anonymous).lower()}\n"
            f"listener {self.port} 127.0.0.1\n"
            f"{self.settings}\n"
        )
        program = shutil.which("mosquitto") or "/usr/sbin/mosquitto"
        with self._log_path.open("ab") as log:
            process = subprocess.Popen([program, "-c", config], stdout=log, stderr=log)
        self._process = process
        wait_for(lambda: process.poll() is not None or is_listening(self.port), "Mosquitto")
        assert process.poll() is None, f"Mosquitto did not start:\n{self.log()}"
        return self

    def stop(self, signal_number: int = signal.SIGTERM) -> None:
        if self._process:
            self._process.send_signal(signal_number)
            self._process.send_signal(signal.SIGCONT)
            self._process.wait(TIMEOUT)
            self._process = None

    def restart(self) -> None:
        """Comes back on the same port."""
        self.stop()
        self.start()

    def freeze(self) -> None:
        """Stops answering with its connections still open, like a host that lost power."""
        os.kill(self.pid, signal.SIGSTOP)

    def thaw(self) -> None:
        os.kill(self.pid, signal.SIGCONT)

    @contextlib.contextmanager
    def frozen(self) -> Iterator[None]:
        self.freeze()
        try:
            yield
        finally:
            self.thaw()

    def log(self) -> str:
        return self._log_path.read_text(errors="backslashreplace")
