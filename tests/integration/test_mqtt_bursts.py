"""Messages that come faster than the gateway takes them."""

import contextlib
import ctypes
import json
import os
import time

import pytest

from support import program, wait_for

MIB = 1 << 20
PTRACE_DETACH, PTRACE_SEIZE, PTRACE_INTERRUPT = 17, 0x4206, 0x4207


@contextlib.contextmanager
def store_held_up(gateway):
    """Stops the main thread, which owns the store. SIGSTOP would stop the MQTT threads too."""
    libc = ctypes.CDLL(None, use_errno=True)

    def ptrace(request):
        assert libc.ptrace(request, gateway.pid, None, None) == 0, os.strerror(ctypes.get_errno())

    ptrace(PTRACE_SEIZE)
    ptrace(PTRACE_INTERRUPT)
    os.waitpid(gateway.pid, 0)
    try:
        yield
    finally:
        ptrace(PTRACE_DETACH)


def wait_acknowledged(broker, count):
    """The gateway acknowledges a message once it has read it, stored or not."""
    wait_for(lambda: broker.log().count("Received PUBACK from") >= count, "acknowledgements")


def test_a_burst_costs_no_message_and_no_connection(start_gateway, start_broker, connect):
    patient = start_broker("max_queued_messages 0")
    gateway = start_gateway(broker=patient)
    # Several times the inbox, in messages that take longer to store than to receive.
    filler = {f"f{n}": "x" * 300 for n in range(10)}
    count = connect(patient.port).publish_many(
        ("devices/barn/a/state", {**filler, "n": n}) for n in range(1500)
    )
    gateway.wait_received(count)

    link = gateway.stats()["mqtt"]
    assert (link["applied"], link["dropped_incoming"], link["reconnects"]) == (count, 0, 0)
    assert gateway.device("barn/a")["fields"]["n"] == count - 1


def test_a_long_backlog_keeps_the_link_alive(start_gateway, start_broker, connect):
    broker = start_broker("max_queued_messages 0")
    gateway = start_gateway(broker=broker)
    # At QoS 0, which the gateway does not acknowledge.
    message = ("devices/barn/a/state", json.dumps({"list": list(range(4000))}))
    with store_held_up(gateway):
        connect(broker.port).publish_many([message] * 2000)

    # The store takes a batch a second, for longer than Mosquitto takes to act on a silent client.
    end = time.monotonic() + 22
    while time.monotonic() < end:
        batch_done = gateway.received() + 50
        # With a pause between polls, it would work off the backlog too soon.
        while gateway.received() < batch_done and time.monotonic() < end:
            pass
        with store_held_up(gateway):
            time.sleep(1)
    assert "exceeded timeout" not in broker.log()


def test_a_message_is_dated_when_it_arrives(start_gateway, start_broker, connect):
    broker = start_broker("log_type debug")
    gateway = start_gateway('[[group]]\nname = "barn"\nttl = "500ms"', broker=broker)
    with store_held_up(gateway):
        connect(broker.port).publish("devices/barn/a/state", {"t": 1}, qos=1)
        wait_acknowledged(broker, 1)
        arrived = time.monotonic()
        wait_for(lambda: time.monotonic() > arrived + 0.6, "its TTL to pass in the queue")

    device = wait_for(lambda: gateway.device("barn/a"))
    assert (device["status"], device["stale"]) == ("silent", {"t": 1})
    assert device["meta"]["t"]["age_s"] >= 0.59


def test_a_stuck_store_costs_messages_but_no_memory_or_connection(
    start_gateway, start_broker, connect
):
    broker = start_broker("log_type debug\nmax_queued_messages 0")
    gateway = start_gateway(broker=broker)
    size = 20_000
    with store_held_up(gateway):
        message = ("devices/barn/a/state", {"text": "x" * size})
        count = connect(broker.port).publish_many([message] * 500, qos=1)
        wait_acknowledged(broker, count)

    gateway.wait_log("dropped incoming messages")
    kept = count - gateway.stats()["mqtt"]["dropped_incoming"]
    assert 0 < kept * size <= 1.5 * MIB
    gateway.wait_received(kept)
    gateway.feed("devices/barn/a/state", {"text": "after"})
    link = gateway.stats()["mqtt"]
    assert (link["applied"], link["reconnects"]) == (kept + 1, 0)
    assert link["blocked_s"] >= 1.4


def test_the_memory_that_a_burst_took_goes_back_to_the_system(start_gateway):
    if program.EMULATOR or program.has_sanitizer():
        pytest.skip("an emulator or a sanitizer has memory of its own")
    gateway = start_gateway("[history]\nmax_memory = 0\nmax_disk = 0")
    gateway.feed("devices/a/b/state", {"n": 1})
    gateway.snapshot()
    before = gateway.rss_bytes()

    # Alerts are many small pieces of the heap, and large messages a few large ones.
    devices = [f"devices/g/{n}" for n in range(10_000)]
    gateway.feed_many((f"{device}/state", {"n": 1}) for device in devices)
    gateway.feed_many((f"{device}/availability", "offline") for device in devices)
    gateway.feed_many([("devices/a/b/state", '{"n":2' + " " * 900_000 + "}")] * 8)
    assert gateway.peak_rss_bytes() > before + 5 * MIB

    gateway.feed_many((f"{device}/state", b"") for device in devices)
    gateway.snapshot()
    wait_for(lambda: gateway.rss_bytes() < before + 3.5 * MIB, "the memory to be given back")
