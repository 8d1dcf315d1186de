"""What ./run package has left in dist/, and ways to run it."""

import contextlib
import http.client
import os
import re
import signal
import subprocess
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from support import ROOT, TIMEOUT
from support.gateway import Response

VERSION = re.findall(r"project\(edgestate VERSION (\S+)", (ROOT / "CMakeLists.txt").read_text())[0]
NATIVE = subprocess.check_output(["dpkg", "--print-architecture"], text=True).strip()
EMULATORS = {"arm64": "qemu-aarch64", "armhf": "qemu-arm"}


def release_file(architecture: str, ending: str) -> Path:
    return ROOT / "dist" / f"edgestate_{VERSION}_{architecture}{ending}"


def architectures_with(ending: str) -> list[str]:
    return [name for name in sorted({NATIVE, *EMULATORS}) if release_file(name, ending).exists()]


@contextlib.contextmanager
def running(command: Sequence[str | Path], **options: Any) -> Iterator[subprocess.Popen[bytes]]:
    """Ends the process and its children afterwards."""
    with subprocess.Popen(command, start_new_session=True, **options) as process:
        try:
            yield process
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


def fetch(
    port: int, path: str, method: str = "GET", token: str = "", source: str = "127.0.0.1"
) -> Response:
    """The status is 0 if nothing listens."""
    connection = http.client.HTTPConnection("127.0.0.1", port, TIMEOUT, (source, 0))
    headers = {"Authorization": f"Bearer {token}"} if token else {}
    with contextlib.closing(connection):
        try:
            connection.request(method, path, headers=headers)
        except ConnectionRefusedError:
            return Response(0, http.client.HTTPMessage(), b"{}")
        reply = connection.getresponse()
        return Response(reply.status, reply.headers, reply.read())
