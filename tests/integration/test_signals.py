"""Stopping, reloading, and what systemd is told."""

import signal
import socket

import pytest
from support import TIMEOUT, wait_for

BARN = """
[[source]]
name = "barn"
topic = "farm/{device}"
"""


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT])
def test_stopping_saves_and_says_offline(start_gateway, broker, connect, number):
    gateway = start_gateway('mqtt.client_id = "gateway"\nsnapshot.interval = "1h"')
    gateway.feed("devices/barn/a/state", {"t": 1})
    assert gateway.stop(number) == 0
    # A polite goodbye, so the status below is not the last will.
    wait_for(lambda: "Client gateway disconnected." in broker.log())
    latecomer = connect()
    latecomer.subscribe("edgestate/status")
    assert latecomer.messages == [("edgestate/status", b"offline", True)]

    gateway.start()
    assert gateway.device("barn/a")["meta"]["t"]["origin"] == "restored"


def test_a_start_that_fails_leaves_the_status_topic_alone(start_gateway, gateway, broker):
    port_in_use = {"EDGESTATE_LISTEN": f"127.0.0.1:{gateway.port}"}
    second = start_gateway('mqtt.client_id = "second"', env=port_in_use, wait=None)
    assert second.wait_exit() != 0
    assert "as second" not in broker.log()


def test_a_reload_applies_groups_and_the_cap_to_what_is_stored(gateway):
    gateway.feed("devices/barn/a/state", {"t": 1})
    gateway.reload(
        'store.max_memory = "2MiB"\n[[group]]\nname = "quick"\nmatch = ["barn/*"]\nttl = "1ms"'
    )
    gateway.wait_log("reloaded")
    device = wait_for(lambda: (d := gateway.device("barn/a"))["group"] == "quick" and d)
    assert device["stale"] == {"t": 1}
    assert gateway.stats()["store"]["max_bytes"] == 2 << 20
    assert "restart" not in gateway.log()


def test_a_lower_cap_evicts_down_to_it_and_keeps_the_pinned(start_gateway):
    pinned = '[[group]]\nname = "freezers"\npinned = true'
    gateway = start_gateway(pinned)
    gateway.feed("devices/freezers/1/state", {"t": -18})
    gateway.feed_many((f"devices/tags/{n}/state", {"text": "x" * 1000}) for n in range(3000))
    assert gateway.stats()["store"]["used_bytes"] > 2 << 20

    gateway.reload('store.max_memory = "1MiB"\n' + pinned)
    wait_for(lambda: gateway.stats()["store"]["used_bytes"] <= 1 << 20, "the new cap to hold")
    store = gateway.stats()["store"]
    assert store["devices"] + store["evicted"] == 3001
    assert store["devices"] > 400
    assert gateway.device("freezers/1")["fields"] == {"t": -18}


def test_a_reload_changes_the_subscriptions(start_gateway, mqtt):
    gateway = start_gateway('mqtt.presets = ["native"]')
    gateway.reload("mqtt.presets = []" + BARN)
    wait_for(lambda: gateway.stats()["mqtt"]["filters"] == ["farm/+"])

    mqtt.publish_many([("devices/old/a/state", {"t": 1}), ("farm/a", {"t": 2})])
    wait_for(lambda: gateway.device("barn/a"))
    assert gateway.received() == 1
    assert gateway.stats()["mqtt"]["reconnects"] == 0


def test_a_new_source_gets_the_retained_messages_under_the_same_filter(start_gateway):
    gateway = start_gateway(BARN.replace("barn", "shed"))
    gateway.feed("farm/a", {"t": 1}, retain=True)
    gateway.reload(BARN)
    assert wait_for(lambda: gateway.device("barn/a"))["stale"] == {"t": 1}


def test_a_bad_file_changes_nothing(start_gateway):
    gateway = start_gateway(BARN)
    gateway.reload('[store]\nmax_memory = "2MiB"\nsampels = 3')
    gateway.wait_log("not reloaded")
    assert "sampels" in gateway.log()
    assert gateway.stats()["store"]["max_bytes"] == 64 << 20
    gateway.feed("farm/a", {"t": 1})
    assert gateway.device("barn/a")


def test_a_file_that_the_store_refuses_changes_nothing(start_gateway):
    pinned = '\n[[group]]\nname = "barn"\npinned = true\n'
    gateway = start_gateway(pinned + BARN)
    gateway.feed_many((f"farm/{n}", {"text": "x" * 30_000}) for n in range(60))
    gateway.reload('store.max_memory = "1MiB"' + pinned)
    gateway.wait_log("not reloaded")
    gateway.feed("farm/new", {"t": 1})
    store = gateway.stats()["store"]
    assert (store["devices"], store["max_bytes"]) == (61, 64 << 20)


def test_a_reload_names_the_keys_that_need_a_restart(gateway, mqtt):
    gateway.reload(
        '[mqtt]\nusername = "pi"\npassword = "new-secret"\npublish_prefix = "devices"\n'
        "[clock]\ntrusted = true"
    )
    gateway.wait_log("reloaded")
    assert "mqtt.publish_prefix, mqtt.username, mqtt.password, clock.trusted" in gateway.log()
    assert "new-secret" not in gateway.log()
    gateway.feed("devices/barn/a/state", {"t": 1})
    assert gateway.device("barn/a")


@pytest.mark.parametrize("abstract", [False, True])
def test_systemd_is_kept_informed(start_gateway, broker, tmp_path_factory, abstract):
    path = str(tmp_path_factory.mktemp("notify") / "socket")
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd:
        systemd.bind("\0" + path if abstract else path)
        systemd.settimeout(TIMEOUT)

        def next_state():
            while (state := systemd.recv(4096).decode()) == "WATCHDOG=1":
                pass
            return state

        broker.stop()  # Readiness does not wait for it.
        variables = {"NOTIFY_SOCKET": "@" + path if abstract else path, "WATCHDOG_USEC": "400000"}
        gateway = start_gateway(env=variables, wait=None)
        assert next_state() == "READY=1"
        assert gateway.stats()["store"]["devices"] == 0
        assert [systemd.recv(4096), systemd.recv(4096)] == [b"WATCHDOG=1"] * 2

        for config in ["", "not toml"]:
            gateway.reload(config)
            assert next_state().startswith("RELOADING=1\nMONOTONIC_USEC=")
            assert next_state() == "READY=1"

        gateway.signal(signal.SIGTERM)
        assert next_state() == "STOPPING=1"
        assert gateway.wait_exit() == 0
