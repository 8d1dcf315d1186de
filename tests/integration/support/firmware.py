"""The Cortex-M thermostat image under QEMU, its UART wired to a broker."""

import fcntl
import functools
import os
import shutil
import subprocess
from pathlib import Path

from .broker import Broker
from .program import ROOT
from .waiting import TIMEOUT

_TOOLS = ("arm-none-eabi-g++", "qemu-system-arm")

# For `pytest.mark.skipif`. The tools are large, so only `./run firmware` installs them.
CANNOT_BOOT = "CI" not in os.environ and not all(map(shutil.which, _TOOLS))
CANNOT_BOOT_REASON = "./run firmware installs the Cortex-M compiler and emulator"


@functools.cache
def build_image() -> Path:
    folder = ROOT / "build-firmware"
    folder.mkdir(exist_ok=True)
    with (folder / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        subprocess.run([ROOT / "run", "firmware"], check=True)
    return folder / "thermostat.elf"


class Thermostat:
    """`with Thermostat(broker):` boots it.

    It reports `temperature`, `heating`, `stack_bytes` and `setpoint`, which starts at 20. It takes
    a desired `setpoint` from 5 to 35, to two decimals.
    """

    ID = "lab/thermostat"

    def __init__(self, broker: Broker) -> None:
        self._port = broker.port
        self._process: subprocess.Popen[bytes] | None = None

    def __enter__(self) -> "Thermostat":
        return self.power_on()

    def __exit__(self, *_: object) -> None:
        self.power_off()

    def power_on(self) -> "Thermostat":
        assert not self._process, "the board is already on"
        board = ["-M", "mps2-an385", "-display", "none", "-monitor", "none", "-nic", "none"]
        uart = f"tcp:127.0.0.1:{self._port},nodelay=on,reconnect=1"
        self._process = subprocess.Popen(
            ["qemu-system-arm", *board, "-serial", uart, "-kernel", build_image()],
            stdin=subprocess.DEVNULL,
        )
        return self

    def power_off(self) -> None:
        if self._process:
            self._process.kill()
            self._process.wait(TIMEOUT)
            self._process = None
