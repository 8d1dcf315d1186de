"""How long a large Zigbee2MQTT inventory holds the loop."""

import json
import time
from typing import Any

from contenders import started_broker, started_gateway
from load import in_background
from results import OURS, Figure
from support import MqttClient

DEVICES = 2000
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


def measure(runs: int) -> list[Figure]:
    held = Figure("Loop held by an inventory of 2,000 devices", "ms", 50)
    inventory = json.dumps([entry(number) for number in range(DEVICES)]).encode()
    for _ in range(runs):
        with (
            started_broker() as broker,
            started_gateway(broker, config=CONFIG) as gateway,
            MqttClient(broker.port) as bridge,
            in_background(lambda: bridge.publish("zigbee2mqtt/bridge/devices", inventory)),
        ):
            slowest = 0.0
            devices = 0
            give_up = time.monotonic() + 30
            while devices < DEVICES:
                began = time.monotonic()
                assert began < give_up, "the inventory was not read"
                devices = gateway.stats()["store"]["devices"]
                slowest = max(slowest, time.monotonic() - began)
            held.add(OURS, 1000 * slowest)
    return [held]
