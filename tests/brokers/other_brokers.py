"""Real brokers other than Mosquitto, on loopback ports. Both speak MQTT 3.1.1 only."""

import contextlib
import os
import signal
import subprocess
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from support import free_port, wait_for
from support.ports import is_listening

# Debian's /usr/sbin/rabbitmq-server would run it as the system's own RabbitMQ.
RABBITMQ = Path("/usr/lib/rabbitmq/bin/rabbitmq-server")
AEDES = Path(__file__).with_name("aedes.js")


@contextlib.contextmanager
def _serving(
    command: Sequence[str | Path], port: int, log: Path, env: Mapping[str, str] | None = None
) -> Iterator[None]:
    with log.open("ab") as output:
        process = subprocess.Popen(
            command,
            env={**os.environ, **(env or {})},
            cwd=log.parent,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            start_new_session=True,
        )
    try:
        wait_for(lambda: process.poll() is not None or is_listening(port), str(command[0]), 240)
        assert process.poll() is None, log.read_text()
        yield
    finally:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


@contextlib.contextmanager
def aedes(folder: Path, forbidden_filter: str = "") -> Iterator[int]:
    """Yields its port. It hangs up on a client that subscribes to the forbidden filter."""
    port = free_port()
    with _serving(["node", AEDES, str(port), forbidden_filter], port, folder / "aedes.log"):
        yield port


@contextlib.contextmanager
def rabbitmq(folder: Path) -> Iterator[int]:
    """Yields its port. All its files are in `folder`, and it has a port mapper of its own."""
    port, mapper_port = free_port(), free_port()
    (folder / "plugins").write_text("[rabbitmq_mqtt].\n")
    (folder / "rabbitmq.conf").write_text(
        "listeners.tcp = none\n"
        "distribution.listener.interface = 127.0.0.1\n"
        f"mqtt.listeners.tcp.1 = 127.0.0.1:{port}\n"
    )
    env = {
        "HOME": str(folder),
        "ERL_EPMD_ADDRESS": "127.0.0.1",
        "ERL_EPMD_PORT": str(mapper_port),
        "RABBITMQ_CONF_ENV_FILE": str(folder / "none"),
        "RABBITMQ_CONFIG_FILE": str(folder / "rabbitmq.conf"),
        "RABBITMQ_DIST_PORT": str(free_port()),
        "RABBITMQ_ENABLED_PLUGINS_FILE": str(folder / "plugins"),
        "RABBITMQ_LOG_BASE": str(folder),
        "RABBITMQ_LOGS": "-",
        "RABBITMQ_MNESIA_BASE": str(folder / "data"),
        "RABBITMQ_NODENAME": "test@localhost",
        # One scheduler, which does not spin while it waits.
        "RABBITMQ_SERVER_ADDITIONAL_ERL_ARGS": "+S 1 +sbwt none +sbwtdcpu none +sbwtdio none",
    }
    log = folder / "rabbitmq.log"
    with _serving(["epmd"], mapper_port, log, env), _serving([RABBITMQ], port, log, env):
        yield port
