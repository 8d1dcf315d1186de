"""Brokers that refuse things or can do less. The gateway works, or names the cause and the fix."""

import glob
import json
import signal

import pytest
from support import wait_for

MIB = 1 << 20
VERSIONS = pytest.mark.parametrize("version", ["5", "3.1.1"])


def wait_warning(gateway, *phrases):
    """The link is up, and its problem is the same in the figures, in /healthz and in the log."""
    wait_for(lambda: phrases[0] in (gateway.stats()["mqtt"]["problem"] or ""), phrases[0])
    health = gateway.request("GET", "/healthz")
    assert health.status == 200
    for phrase in phrases:
        assert phrase in health.json()["warning"]
        assert phrase in gateway.log()


def assert_reads(gateway, client):
    client.publish("devices/barn/a/state", {"t": 1})
    assert wait_for(lambda: gateway.device("barn/a"))["fields"] == {"t": 1}
    assert gateway.stats()["mqtt"]["reconnects"] == 0


@VERSIONS
def test_refused_publishing(start_gateway, start_broker, connect, tmp_path, version):
    rules = tmp_path / "acl"
    rules.write_text("topic read #\ntopic write devices/#\n")
    broker = start_broker(f"acl_file {rules}")
    gateway = start_gateway(f'mqtt.version = "{version}"', broker=broker)
    wait_warning(gateway, "edgestate/heartbeat", "access rules")
    assert_reads(gateway, connect(broker.port))


def test_every_filter_refused(start_gateway, start_broker, tmp_path):
    [plugin] = glob.glob("/usr/lib/*/mosquitto_dynamic_security.so")[:1]
    rules = tmp_path / "rules.json"
    rules.write_text(json.dumps({"defaultACLAccess": {"publishClientSend": True}}))
    broker = start_broker(f"plugin {plugin}\nplugin_opt_config_file {rules}")
    gateway = start_gateway(broker=broker, wait="listening")
    wait_for(lambda: gateway.stats()["mqtt"]["connected"], "the link")
    health = gateway.request("GET", "/healthz")
    assert health.status == 503
    assert "refused the subscription to #" in health.text


@VERSIONS
@pytest.mark.parametrize("setting", ["retain_available false", "max_qos 0"])
def test_a_broker_that_can_do_less(start_gateway, start_broker, connect, version, setting):
    broker = start_broker(setting)
    client = connect(broker.port)
    client.subscribe("edgestate/#")
    gateway = start_gateway(f'mqtt = {{ version = "{version}", qos = 1 }}', broker=broker)
    assert_reads(gateway, client)
    client.wait_message("edgestate/groups/barn")
    link = gateway.stats()["mqtt"]
    assert (link["version"], link["problem"], link["reconnects"]) == (version, None, 0)

    gateway.kill()
    client.wait_message("edgestate/status", lambda status: status.text == "offline")
    assert [status.text for status in client.received("edgestate/status")] == ["online", "offline"]


def test_a_summary_lists_fewer_devices_to_fit(start_gateway, start_broker, connect):
    broker = start_broker("max_packet_size 400")
    client = connect(broker.port)
    client.subscribe("edgestate/groups/cold")
    missing = [f"cold/walk-in-freezer-number-{n:02}" for n in range(20)]
    config = f'[[group]]\nname = "cold"\nttl = "1s"\nexpect = {json.dumps(missing)}'
    gateway = start_gateway(config, broker=broker)
    summary = client.wait_message("edgestate/groups/cold", lambda m: m.json()["problems"] == 20)
    assert summary.json()["devices"] == missing[:9]
    assert gateway.stats()["mqtt"]["problem"] is None
    assert_reads(gateway, client)


def test_a_message_over_the_brokers_limit_is_named_and_costs_no_connection(
    start_gateway, start_broker, connect
):
    broker = start_broker("max_packet_size 400")
    gateway = start_gateway(broker=broker)
    assert gateway.request("PATCH", "/api/v1/desired/shed/sign", {"text": "x" * 400}).status == 200
    wait_warning(gateway, "devices/shed/sign/delta", "400 bytes", "max_packet_size")
    assert_reads(gateway, connect(broker.port))


def test_a_broker_that_hangs_up_on_each_large_message_is_named(start_gateway, start_broker):
    gateway = start_gateway('mqtt.version = "3.1.1"', broker=start_broker("max_packet_size 400"))
    gateway.request("PATCH", "/api/v1/desired/shed/sign", {"text": "x" * 400})
    gateway.wait_log("size limit allow what the gateway publishes")
    gateway.wait_log("bytes to devices/shed/sign/delta")


def test_a_huge_retained_message_is_never_received(start_gateway, mqtt):
    gateway = start_gateway()
    usual = gateway.peak_rss_bytes()
    assert gateway.stop() == 0
    mqtt.publish("devices/cam/door/state", {"jpeg": "x" * 50 * MIB}, retain=True, qos=1)
    mqtt.publish("devices/cold/freezer/state", {"t": -19}, retain=True, qos=1)
    gateway.start().wait_replay()
    assert [device["id"] for device in gateway.devices()] == ["cold/freezer"]
    assert gateway.peak_rss_bytes() < usual + 25 * MIB
    assert gateway.stats()["mqtt"]["reconnects"] == 0


def test_a_replay_that_the_broker_cuts_short_is_named(start_gateway, start_broker, connect):
    broker = start_broker("sys_interval 1")
    client = connect(broker.port)
    # More than Mosquitto has room for, in its window and its queue or in its socket.
    count = client.publish_many(
        ((f"other/{n}", "x" * 4000) for n in range(12_000)), retain=True, qos=1
    )
    client.subscribe("$SYS/broker/publish/messages/dropped")
    client.wait_message("$SYS/broker/publish/messages/dropped")
    gateway = start_gateway(broker=broker)
    wait_warning(gateway, "while it replayed", "max_queued_messages")

    def accounts_for_all():
        link = gateway.stats()["mqtt"]
        return link["replayed"] < count <= link["replayed"] + link["dropped_by_broker"]

    wait_for(accounts_for_all, "each message to be received or counted")
    # The broker has dropped answers too, and none of them is still waited for.
    client.subscribe("devices/shed/valve/delta")
    gateway.request("PATCH", "/api/v1/desired/shed/valve", {"open": True})
    client.wait_message("devices/shed/valve/delta")
    assert_reads(gateway, client)


def retained(connect):
    client = connect()
    client.subscribe("#")
    return {message.topic: message.text for message in client.messages}


def test_a_second_gateway_is_named_and_erases_nothing(start_gateway, connect, mqtt):
    mqtt.subscribe("edgestate/#")
    first = start_gateway('[[group]]\nname = "freezers"\nexpect = ["freezers/one"]')
    first.request("PATCH", "/api/v1/desired/barn/valve", {"open": True})
    topics = {"edgestate/groups/freezers", "devices/barn/valve/delta"}
    wait_for(lambda: topics <= retained(connect).keys(), "the first one's topics")

    second = start_gateway('[[group]]\nname = "own"\nexpect = ["own/one"]')
    for gateway in (first, second):
        wait_warning(gateway, "a second gateway", "mqtt.publish_prefix")
    mqtt.wait_message("edgestate/groups/own")
    assert second.stop() == 0
    mqtt.wait_message("edgestate/status", lambda status: status.text == "offline")
    wait_for(lambda: retained(connect)["edgestate/status"] == "online", "the status to be put back")
    assert topics <= retained(connect).keys()


@pytest.mark.parametrize("whole_machine", [False, True])
@pytest.mark.parametrize("save_is_old", [False, True])
def test_a_replay_is_believed_unless_the_broker_went_back(
    start_gateway, broker, connect, save_is_old, whole_machine
):
    saved = broker.folder / "mosquitto.db"
    broker.settings = f"persistence true\npersistence_location {broker.folder}/"
    broker.restart()
    gateway = start_gateway()
    # Each connection brings a new heartbeat, which spares the wait for the next one.
    client = connect()
    client.subscribe("edgestate/heartbeat")
    client.wait_message("edgestate/heartbeat")
    gateway.feed("devices/cold/freezer/state", {"t": -19}, retain=True)
    broker.stop()
    old_save = saved.read_bytes()
    broker.start()
    wait_for(lambda: gateway.stats()["mqtt"]["reconnects"] == 1, "the link to return")
    client = connect()
    client.subscribe("edgestate/heartbeat")
    client.wait_message("edgestate/heartbeat", lambda beat: beat.text.endswith(" 2"))
    # The gateway looks at the heartbeats that have come back a few times a second.
    since = gateway.stats()["uptime_s"]
    wait_for(lambda: gateway.stats()["uptime_s"] > since + 1, "the heartbeat to be noted")
    gateway.feed("devices/cold/freezer/state", {"t": 4}, retain=True)

    gateway.snapshot()
    if whole_machine:
        gateway.kill()
    else:
        gateway.signal(signal.SIGSTOP)
    broker.stop()
    if save_is_old:
        saved.write_bytes(old_save)
    broker.start()
    connect().publish("devices/cold/freezer/state", {"t": -18}, retain=True)
    if whole_machine:
        gateway.start()
    else:
        gateway.signal(signal.SIGCONT)
        wait_for(lambda: gateway.stats()["mqtt"]["reconnects"] == 2, "the link to return")
    gateway.wait_replay()

    freezer = gateway.device("cold/freezer")
    assert freezer["stale"] | freezer["fields"] == {"t": 4 if save_is_old else -18}
    assert ("older save" in gateway.log()) == save_is_old
