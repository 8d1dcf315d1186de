"""A client of /api/v1/events."""

import http.client
import json
import socket
import time
import urllib.parse
from typing import Any, NamedTuple

from .gateway import Gateway
from .waiting import TIMEOUT


class Event(NamedTuple):
    type: str
    data: Any


class EventStream:
    """Gets every event from now on. It reads only when asked, so it can fall behind."""

    def __init__(self, gateway: Gateway, **query: str) -> None:
        self._connection = http.client.HTTPConnection("127.0.0.1", gateway.port, timeout=TIMEOUT)
        self._connection.connect()
        # A fixed size, so that tests know how much the kernel holds for a client that lags.
        self._connection.sock.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 128 << 10)
        self._connection.request("GET", "/api/v1/events?" + urllib.parse.urlencode(query))
        self.response = self._connection.getresponse()
        assert self.response.status == 200, self.response.read()
        assert self.read().type == "heartbeat"

    def __enter__(self) -> "EventStream":
        return self

    def __exit__(self, *_: object) -> None:
        self.response.close()
        self._connection.close()

    def read(self) -> Event:
        name, data, end = (self.response.readline() for _ in range(3))
        assert name.startswith(b"event: ") and data.startswith(b"data: ") and end == b"\n"
        return Event(name[7:-1].decode(), json.loads(data[6:]))

    def next(self) -> Event:
        """The next event that is not a heartbeat."""
        deadline = time.monotonic() + TIMEOUT
        while (event := self.read()).type == "heartbeat":
            assert time.monotonic() < deadline, "only heartbeats came"
        return event
