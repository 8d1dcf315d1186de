"""Receivers of notifications: a recording web server, and the real Alertmanager."""

import http.client
import http.server
import json
import ssl
import subprocess
import threading
import time
from collections.abc import Mapping
from email.message import Message
from pathlib import Path
from typing import Any, NamedTuple

from .certificates import Identity
from .ports import free_port, is_listening
from .waiting import TIMEOUT, wait_for


class Request(NamedTuple):
    method: str
    path: str
    headers: Message
    body: bytes
    at: float
    status: int

    def json(self) -> Any:
        return json.loads(self.body)


class Receiver:
    """Answers every request with `status` and `headers`, once `may_answer` is set."""

    def __init__(self, identity: Identity | None = None) -> None:
        self.requests: list[Request] = []
        self.status = 200
        self.headers: Mapping[str, str] = {}
        self.may_answer = threading.Event()
        self.may_answer.set()
        receiver = self

        class Handler(http.server.BaseHTTPRequestHandler):
            def do_GET(self) -> None:
                body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
                status, headers = receiver.status, receiver.headers
                receiver.requests.append(
                    Request(self.command, self.path, self.headers, body, time.monotonic(), status)
                )
                receiver.may_answer.wait()
                self.send_response_only(status)
                for name, value in headers.items():
                    self.send_header(name, value)
                self.end_headers()
                # As some servers do, it repeats what it was asked.
                self.wfile.write(f"{self.path} {self.headers}".encode())

            do_POST = do_GET

        self._server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        if identity:
            tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            tls.load_cert_chain(*identity)
            self._server.socket = tls.wrap_socket(self._server.socket, server_side=True)
        self.url = f"{'https' if identity else 'http'}://127.0.0.1:{self._server.server_port}"

    def __enter__(self) -> "Receiver":
        threading.Thread(target=self._server.serve_forever, args=[0.02], daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self.may_answer.set()
        self._server.shutdown()
        self._server.server_close()

    def wait_request(self, number: int) -> Request:
        """Counts from 1."""
        wait_for(lambda: len(self.requests) >= number, f"request {number}")
        return self.requests[number - 1]

    def alerts(self) -> list[Any]:
        """Those of the JSON notifications that it accepted, in order."""
        accepted = [request for request in self.requests if request.status == 200]
        return [alert for request in accepted for alert in request.json()["alerts"]]


class Alertmanager:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._port = free_port()
        self.url = f"http://127.0.0.1:{self._port}"

    def __enter__(self) -> "Alertmanager":
        config = self._folder / "alertmanager.yml"
        config.write_text("route: {receiver: nobody}\nreceivers: [{name: nobody}]\n")
        self._process = subprocess.Popen(
            [
                "prometheus-alertmanager",
                f"--config.file={config}",
                f"--storage.path={self._folder / 'alertmanager'}",
                f"--web.listen-address=127.0.0.1:{self._port}",
                "--cluster.listen-address=",
            ]
        )
        wait_for(lambda: is_listening(self._port), "Alertmanager's port")
        return self

    def __exit__(self, *_: object) -> None:
        self._process.kill()
        self._process.wait()

    def firing(self) -> Any:
        connection = http.client.HTTPConnection("127.0.0.1", self._port, timeout=TIMEOUT)
        try:
            connection.request("GET", "/api/v2/alerts")
            return json.load(connection.getresponse())
        finally:
            connection.close()
