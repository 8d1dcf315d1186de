"""How long a large Zigbee2MQTT bridge holds the loop, with its inventory and by flapping."""

import contextlib
import json
import time
from collections.abc import Callable
from http.client import HTTPConnection
from typing import Any

from contenders import started_broker, started_gateway
from load import in_background
from results import OURS, Figure
from support import Gateway, MqttClient

DEVICES = 2000
MEMBERS = 50_000
CONFIG = '[mqtt]\nmax_packet_size = "16MiB"\n'


def entry(number: int) -> dict[str, Any]:
    """About 5 KB, most of it descriptions of what the device exposes."""
    exposes = [
        {
            "type": "numeric",
            "property": f"property_{n}",
            "label": f"Property {n}",
            "access": 5,
            "description": "What the manual has to say of this property. " * 3,
        }
        | ({"unit": "%"} if n % 3 == 0 else {})
        for n in range(20)
    ]
    reporting = {"cluster": "genOnOff", "attribute": "onOff", "maximum_report_interval": 3600}
    return {
        "ieee_address": f"0x{number:016x}",
        "friendly_name": f"Device {number}",
        "type": "Router",
        "power_source": "Mains (single phase)",
        "interview_state": "SUCCESSFUL",
        "definition": {"model": "M1", "vendor": "Maker", "exposes": exposes},
        "endpoints": {"1": {"configured_reportings": [reporting] * 4}},
    }


def slowest_reply_ms(gateway: Gateway, done: Callable[[dict[str, int]], bool]) -> float:
    """Asks for the group again and again, on one connection, until `done` says so."""
    slowest = 0.0
    give_up = time.monotonic() + 30
    with contextlib.closing(HTTPConnection("127.0.0.1", gateway.port)) as connection:
        while (began := time.monotonic()) < give_up:
            connection.request("GET", "/api/v1/groups")
            reply = connection.getresponse().read()
            slowest = max(slowest, time.monotonic() - began)
            groups = json.loads(reply)["groups"]
            if any(group["name"] == "zigbee2mqtt" and done(group) for group in groups):
                return 1000 * slowest
    raise TimeoutError("the bridge's message had no effect")


def of_inventory() -> float:
    inventory = json.dumps([entry(number) for number in range(DEVICES)]).encode()
    with (
        started_broker() as broker,
        started_gateway(broker, config=CONFIG) as gateway,
        MqttClient(broker.port) as bridge,
        in_background(lambda: bridge.publish("zigbee2mqtt/bridge/devices", inventory)),
    ):
        return slowest_reply_ms(gateway, lambda group: group["devices"] >= DEVICES)


def flap(figure: Figure, runs: int) -> None:
    with (
        started_broker() as broker,
        started_gateway(broker) as gateway,
        MqttClient(broker.port) as bridge,
    ):
        gateway.feed_many((f"zigbee2mqtt/Device {number}", {"n": 1}) for number in range(MEMBERS))
        gateway.snapshot()
        for _ in range(runs):
            bridge.publish("zigbee2mqtt/bridge/state", "offline")
            down = slowest_reply_ms(gateway, lambda group: group["offline"] >= MEMBERS)
            bridge.publish("zigbee2mqtt/bridge/state", "online")
            up = slowest_reply_ms(gateway, lambda group: group["offline"] == 0)
            figure.add(OURS, max(down, up))


def measure(runs: int) -> list[Figure]:
    inventory = Figure("Loop held by an inventory of 2,000 devices", "ms", 50)
    for _ in range(runs):
        inventory.add(OURS, of_inventory())
    flapping = Figure("Loop held when a bridge of 50,000 devices flaps", "ms", 2)
    flap(flapping, runs)
    return [inventory, flapping]
