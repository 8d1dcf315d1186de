"""A small MQTT 3.1.1 client that can publish faster than a gateway reads."""

import contextlib
import itertools
import json
import queue
import socket
import struct
import threading
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from .waiting import TIMEOUT, wait_for

# Bytes and text go out as they are, and anything else as JSON.
Payload = object

_CONNECT, _CONNACK, _PUBLISH, _SUBSCRIBE, _SUBACK = 0x10, 0x20, 0x30, 0x82, 0x90
_PINGREQ, _PINGRESP, _DISCONNECT = 0xC0, 0xD0, 0xE0
_CLOSED = 0


class Message(NamedTuple):
    topic: str
    payload: bytes
    retain: bool = False

    @property
    def text(self) -> str:
        return self.payload.decode()

    def json(self) -> Any:
        return json.loads(self.payload)


def to_bytes(payload: Payload) -> bytes:
    if isinstance(payload, bytes):
        return payload
    if isinstance(payload, str):
        return payload.encode()
    return json.dumps(payload, separators=(",", ":")).encode()


def _sized(payload: Payload) -> bytes:
    data = to_bytes(payload)
    return struct.pack("!H", len(data)) + data


def _packet(first_byte: int, body: bytes = b"") -> bytes:
    header = bytearray([first_byte])
    length = len(body)
    while length > 0x7F:
        header.append(length & 0x7F | 0x80)
        length >>= 7
    header.append(length)
    return bytes(header) + body


def publish_packet(
    topic: str, payload: Payload, retain: bool = False, qos: int = 0, packet_id: int = 1
) -> bytes:
    """For `MqttClient.send`, so that a benchmark can encode its load beforehand."""
    identifier = struct.pack("!H", packet_id) if qos else b""
    return _packet(_PUBLISH | qos << 1 | retain, _sized(topic) + identifier + to_bytes(payload))


class MqttClient:
    """Stays connected until `close` or `drop`. What it receives collects in `messages`."""

    def __init__(
        self,
        port: int,
        *,
        client_id: str = "",
        will: Message | None = None,
        username: str | None = None,
        password: str | None = None,
    ) -> None:
        self.messages: list[Message] = []
        self._replies: queue.Queue[tuple[int, bytes]] = queue.Queue()
        self._packet_ids = itertools.cycle(range(1, 0x10000))
        self._socket = socket.create_connection(("127.0.0.1", port))
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()

        flags = 0x02  # a clean session
        fields = _sized(client_id)
        if will:
            flags |= 0x04 | will.retain << 5
            fields += _sized(will.topic) + _sized(will.payload)
        for flag, credential in ((0x80, username), (0x40, password)):
            if credential is not None:
                flags |= flag
                fields += _sized(credential)
        # Long enough that no test has to ping. Mosquitto 2.0.21 times 65535 out at once.
        self.send(_packet(_CONNECT, _sized("MQTT") + struct.pack("!BBH", 4, flags, 3600) + fields))
        code = self._await_reply(_CONNACK)[1]
        if code != 0:
            self.drop()
            raise ConnectionError(f"the broker refused the connection with code {code}")

    def __enter__(self) -> "MqttClient":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def fileno(self) -> int:
        """For another process to write packets to."""
        return self._socket.fileno()

    def send(self, packets: bytes) -> None:
        self._socket.sendall(packets)

    def sync(self) -> None:
        """Returns once the broker has handled all that was sent."""
        self.send(_packet(_PINGREQ))
        self._await_reply(_PINGRESP)

    def publish(self, topic: str, payload: Payload, retain: bool = False, qos: int = 0) -> None:
        self.publish_many([(topic, payload)], retain, qos)

    def publish_many(
        self, messages: Iterable[tuple[str, Payload]], retain: bool = False, qos: int = 0
    ) -> int:
        """Publishes at QoS 0 or 1, waits for the broker to take it all, and returns the count."""
        count = 0
        pending = bytearray()
        for topic, payload in messages:
            pending += publish_packet(topic, payload, retain, qos, next(self._packet_ids))
            count += 1
            if len(pending) > 0x10000:
                self.send(bytes(pending))
                pending.clear()
        self.send(bytes(pending))
        self.sync()
        return count

    def subscribe(self, topic_filter: str) -> None:
        """Subscribes at QoS 0. On return, the retained messages are in `messages`."""
        identifier = struct.pack("!H", next(self._packet_ids))
        self.send(_packet(_SUBSCRIBE, identifier + _sized(topic_filter) + b"\0"))
        assert self._await_reply(_SUBACK)[2] == 0, f"the broker refused {topic_filter}"
        self.sync()

    def received(self, topic: str) -> list[Message]:
        return [message for message in self.messages if message.topic == topic]

    def wait_message(
        self, topic: str, accept: Callable[[Message], object] = lambda _: True
    ) -> Message:
        """The first message on `topic` that `accept` takes, whether it has come yet or not."""
        return wait_for(
            lambda: next((each for each in self.received(topic) if accept(each)), None),
            f"a message on {topic}",
        )

    def close(self) -> None:
        """Leaves politely, so that the will is discarded."""
        with contextlib.suppress(OSError):
            self.send(_packet(_DISCONNECT))
        self.drop()

    def drop(self) -> None:
        """Cuts the connection, so that the broker publishes the will."""
        with contextlib.suppress(OSError):
            self._socket.shutdown(socket.SHUT_RDWR)
        self._reader.join()
        self._socket.close()

    def _await_reply(self, expected: int) -> bytes:
        kind, body = self._replies.get(timeout=TIMEOUT)
        if kind != expected:
            raise ConnectionError("the broker closed the connection")
        return body

    def _read(self) -> None:
        with contextlib.suppress(OSError, IndexError), self._socket.makefile("rb") as stream:
            while True:
                first_byte = stream.read(1)[0]
                length = 0
                for shift in range(0, 28, 7):
                    byte = stream.read(1)[0]
                    length |= (byte & 0x7F) << shift
                    if byte < 0x80:
                        break
                self._dispatch(first_byte, stream.read(length))
        self._replies.put((_CLOSED, b""))

    def _dispatch(self, first_byte: int, body: bytes) -> None:
        kind = first_byte & 0xF0
        if kind == _PUBLISH:
            end = 2 + int.from_bytes(body[:2], "big")
            self.messages.append(Message(body[2:end].decode(), body[end:], bool(first_byte & 1)))
        elif kind in (_CONNACK, _SUBACK, _PINGRESP):
            self._replies.put((kind, body))
