"""The gateway's main job on three brokers of different makers."""

import contextlib

import pytest
from other_brokers import aedes, rabbitmq
from support import Message, wait_for
from support.control import desire, desired

CONFIG = '[[group]]\nname = "barn"\nttl = "2s"'


@pytest.fixture(params=["mosquitto", "aedes", "rabbitmq"])
def any_broker(request, broker, tmp_path):
    """Its port, and the version of MQTT that it speaks."""
    with contextlib.ExitStack() as cleanup:
        if request.param == "mosquitto":
            yield broker.port, "5"
        else:
            start = {"aedes": aedes, "rabbitmq": rabbitmq}[request.param]
            yield cleanup.enter_context(start(tmp_path)), "3.1.1"


def wait_status(listener, device, status):
    listener.wait_message(
        "edgestate/events",
        lambda event: {"device": device, "status": status}.items() <= event.json().items(),
    )


def test_deaths_are_told_and_commands_arrive(start_gateway, connect, any_broker):
    port, version = any_broker
    listener = connect(port)
    listener.subscribe("edgestate/#")
    gateway = start_gateway(CONFIG, broker=f"mqtt://127.0.0.1:{port}")

    valve = connect(port, will=Message("devices/shed/valve/availability", b"offline"))
    valve.subscribe("devices/shed/valve/delta")
    valve.publish("devices/shed/valve/state", {"open": False})
    valve.publish("devices/barn/freezer/state", {"t": -19}, retain=True)
    wait_status(listener, "barn/freezer", "silent")
    listener.wait_message(
        "edgestate/groups/barn", lambda summary: summary.json()["devices"] == ["barn/freezer"]
    )

    assert desire(gateway, "shed/valve", {"open": True}).status == 200
    assert valve.wait_message("devices/shed/valve/delta").json() == {"open": True}
    valve.publish("devices/shed/valve/state", {"open": True})
    wait_for(lambda: not desired(gateway, "shed/valve"), "the value to be confirmed")
    valve.drop()
    wait_status(listener, "shed/valve", "offline")

    link = gateway.stats()["mqtt"]
    assert (link["version"], link["problem"], link["reconnects"]) == (version, None, 0)
    gateway.snapshot()
    gateway.kill()
    listener.wait_message("edgestate/status", lambda status: status.text == "offline")
    gateway.start()
    freezer = gateway.device("barn/freezer")
    assert (freezer["status"], freezer["stale"]) == ("silent", {"t": -19})
    assert "older save" not in gateway.log()


def test_a_broker_that_refuses_a_filter_by_hanging_up(start_gateway, tmp_path):
    with aedes(tmp_path, forbidden_filter="#") as port:
        gateway = start_gateway(broker=f"mqtt://127.0.0.1:{port}", wait="listening")
        wait_for(lambda: gateway.stats()["mqtt"]["refused_filters"] == ["#"], "the refusal")
        health = gateway.request("GET", "/healthz")
        assert health.status == 503
        assert "refused the subscription to #" in health.text
        assert gateway.stats()["mqtt"]["connected"]
