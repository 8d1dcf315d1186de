"""Real brokers, gateways and MQTT clients for tests and benchmarks.

Only `support.fixtures` needs pytest. A script puts `tests/integration` on `sys.path` and uses the
classes as context managers.
"""

from .broker import Broker
from .gateway import Gateway, Response, device_path
from .mqtt import Message, MqttClient, publish_packet
from .ports import free_port
from .program import ROOT, assert_no_sanitizer_report, command, environment, run
from .waiting import TIMEOUT, wait_for

__all__ = [
    "ROOT",
    "TIMEOUT",
    "Broker",
    "Gateway",
    "Message",
    "MqttClient",
    "Response",
    "assert_no_sanitizer_report",
    "command",
    "device_path",
    "environment",
    "free_port",
    "publish_packet",
    "run",
    "wait_for",
]
