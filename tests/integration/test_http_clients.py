"""Unusual, slow and numerous clients, on raw sockets."""

import contextlib
import http.client
import json
import socket

import pytest
from support import TIMEOUT, wait_for
from support.events import EventStream

MIB = 1 << 20
PATCH = b"PATCH /api/v1/devices/a/b HTTP/1.1\r\n"
HEALTH = b"GET /healthz HTTP/1.1\r\n"


@pytest.fixture
def gateway(start_gateway):
    # ASan would keep freed memory, which looks like growth.
    return start_gateway(env={"ASAN_OPTIONS": "quarantine_size_mb=1"})


@pytest.fixture
def dial(gateway):
    """`dial(first_bytes)` gives a socket."""
    with contextlib.ExitStack() as cleanup:

        def connect(first_bytes=b""):
            client = socket.create_connection(("127.0.0.1", gateway.port), TIMEOUT)
            cleanup.enter_context(client)
            client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            client.sendall(first_bytes)
            return client

        yield connect


def answer(client):
    with http.client.HTTPResponse(client) as response:
        response.begin()
        return response.status, response.read()


def read_to_end(client):
    with client.makefile("rb") as file:
        return file.read()


def chunked(body):
    pieces = (body[start:start + 50_000] for start in range(0, len(body), 50_000))
    chunks = b"".join(b"%x\r\n%s\r\n" % (len(piece), piece) for piece in pieces)
    return PATCH + b"Transfer-Encoding: chunked\r\n\r\n" + chunks + b"0\r\n\r\n"


def test_requests_can_follow_each_other_without_waiting(dial):
    client = dial(
        PATCH + b'Content-Length: 7\r\n\r\n{"n":1}'
        b"POST /api/v1/snapshot HTTP/1.1\r\n\r\n"
        b"HEAD /metrics HTTP/1.1\r\n\r\n"
        b"GET /api/v1/devices HTTP/1.1\r\nConnection: close\r\n\r\n"
    )
    replies = read_to_end(client)
    assert replies.count(b"HTTP/1.1 200 OK") == 4
    assert replies.count(b'"fields":{"n":1}') == 2
    assert b"edgestate_" not in replies


def test_an_old_client_that_stops_sending_gets_a_whole_list(gateway, dial):
    gateway.feed_many((f"devices/g/{n}/state", {"n": n}) for n in range(1000))
    client = dial(b"GET /api/v1/devices?limit=1000 HTTP/1.0\r\n\r\n")
    client.shutdown(socket.SHUT_WR)
    assert len(json.loads(read_to_end(client).partition(b"\r\n\r\n")[2])["devices"]) == 1000


def test_a_client_that_asks_first_is_told_to_continue(dial):
    client = dial(PATCH + b"Content-Length: 2\r\nExpect: 100-continue\r\n\r\n")
    assert client.recv(100) == b"HTTP/1.1 100 Continue\r\n\r\n"
    client.sendall(b"{}")
    assert answer(client)[0] == 200


def test_what_is_not_http_gets_400(dial):
    for request in (
        b"\x16\x03\x01 hello\r\n\r\n",
        PATCH + b"Content-Length: -1\r\n\r\n",
        PATCH + b"Transfer-Encoding: chunked\r\n\r\nzz\r\n",
        PATCH + b"Transfer-Encoding: chunked\r\n\r\n1;" + b"x" * 100_000,
    ):
        assert answer(dial(request))[0] == 400, request[:80]


def test_a_large_body_is_refused_as_soon_as_its_size_shows(dial):
    assert answer(dial(PATCH + b"Content-Length: 99999999999\r\n\r\n"))[0] == 413
    assert answer(dial(chunked(b"{}".ljust(MIB))))[0] == 200
    assert answer(dial(chunked(b"{}".ljust(MIB + 1))))[0] == 413


def test_a_header_is_limited_in_bytes_fields_and_parameters(dial):
    def of_size(size):
        return (HEALTH + b"X: ").ljust(size - 4, b"x") + b"\r\n\r\n"

    def with_fields(count):
        return HEALTH + b"X: x\r\n" * count + b"\r\n"

    def with_parameters(count):
        return b"GET /healthz?%s HTTP/1.1\r\n\r\n" % b"&".join(b"%d" % n for n in range(count))

    for make, limit, refusal in (
        (of_size, 16 << 10, 431),
        (with_fields, 100, 431),
        (with_parameters, 100, 400),
    ):
        assert answer(dial(make(limit)))[0] == 200
        assert answer(dial(make(limit + 1)))[0] == refusal


def test_a_header_that_comes_line_by_line_is_limited_too(gateway, dial):
    client = dial(HEALTH + b"X")
    for _ in range(90):
        client.sendall(b": " + b"x" * 200 + b"\r\nX")
        # A round trip, so that the gateway reads each line by itself.
        gateway.stats()
    assert answer(client)[0] == 431


def test_the_257th_connection_is_refused_until_one_leaves(gateway, dial):
    clients = [dial() for _ in range(256)]
    for client in clients:
        client.sendall(HEALTH + b"\r\n")
    assert {answer(client)[0] for client in clients} == {200}
    status, body = answer(dial(HEALTH + b"\r\n"))
    assert status == 503 and b"256 connections" in body
    clients[0].close()
    gateway.wait_healthy()


def test_stalled_uploads_share_one_budget(gateway, dial):
    before = gateway.rss_bytes()
    for _ in range(200):
        with contextlib.suppress(ConnectionError):
            dial(PATCH + b"Content-Length: %d\r\n\r\n" % MIB + b" " * (MIB - 1))
    gateway.feed("devices/a/b/state", {"n": 1})
    assert gateway.request("PATCH", "/api/v1/devices/a/b", {"n": 2}).status == 200
    # Far below the 200 MiB that was sent, with room for a sanitizer's share.
    assert gateway.rss_bytes() - before < 100 * MIB


def test_unread_responses_are_made_no_faster_than_they_are_taken(gateway, dial):
    gateway.feed_many((f"devices/g/{n}/state", {"text": "x" * 10_000}) for n in range(1000))
    gateway.snapshot()
    before = gateway.rss_bytes()
    clients = [dial(b"GET /api/v1/devices?limit=1000 HTTP/1.1\r\n\r\n") for _ in range(50)]
    gateway.feed_many(("devices/a/b/state", {"n": n}) for n in range(1000))
    assert len(json.loads(answer(clients[-1])[1])["devices"]) == 1000
    # The lists come to 500 MB.
    assert gateway.rss_bytes() - before < 50 * MIB


def test_unread_event_streams_share_one_buffer(gateway, dial):
    before = gateway.rss_bytes()
    for _ in range(50):
        assert dial(b"GET /api/v1/events HTTP/1.1\r\n\r\n").recv(12) == b"HTTP/1.1 200"
    for _ in range(15):
        gateway.feed_many(("devices/a/b/state", {"text": "x" * 50_000}) for _ in range(100))
    # Each client was due 75 MB.
    assert gateway.rss_bytes() - before < 50 * MIB


def test_clients_that_leave_free_their_connections(gateway):
    # The first snapshot opens files, which would look like sockets left open.
    gateway.feed("devices/g/a/state", {"t": 1})
    gateway.snapshot()
    before = gateway.open_files()
    for _ in range(300):
        with EventStream(gateway):
            pass
    wait_for(lambda: gateway.open_files() <= before, "the sockets to close")
