"""What it takes to learn 20,000 discovered entities, and to read a message through them."""

import json
import time

from contenders import started_broker, started_gateway
from load import rss_bytes, tool_figures
from results import OURS, Figure

DEVICES = 2000
UNITS = {"temperature": "°C", "humidity": "%", "pressure": "hPa", "battery": "%", "voltage": "mV",
         "linkquality": "lqi", "power": "W", "energy": "kWh", "current": "A", "illuminance": "lx"}


def config(device: str, field: str) -> tuple[str, str]:
    entity = {
        "name": field.title(),
        "unique_id": f"{device}_{field}",
        "state_topic": f"plant/{device}/state",
        "value_template": f"{{{{ value_json.{field} }}}}",
        "unit_of_measurement": UNITS[field],
        "availability_topic": "plant/bridge",
        "device": {"identifiers": [device], "name": f"Probe {device}", "model": "P2",
                   "manufacturer": "Acme"},
    }
    return f"homeassistant/sensor/{device}/{field}/config", json.dumps(entity)


def of_learning(devices: int) -> tuple[float, float]:
    """The seconds from the first config to the last device, and the process's growth in MiB."""
    configs = [config(f"probe-{number:06}", field) for number in range(devices) for field in UNITS]
    with started_broker() as broker, started_gateway(broker) as gateway:
        idle = rss_bytes(gateway.pid)
        began = time.monotonic()
        gateway.feed_many(configs)
        seconds = time.monotonic() - began
        stats = gateway.stats()
        assert (stats["store"]["devices"], stats["mqtt"]["rejected"]) == (devices, 0)
        return seconds, (rss_bytes(gateway.pid) - idle) / 2**20


def measure(runs: int) -> list[Figure]:
    learning = Figure("Learning 20,000 entities of 2,000 devices", "s", 2)
    memory = Figure("Memory for 20,000 entities of 2,000 devices", "MiB", 8)
    update = Figure("CPU an update through discovery", "µs", 2, ("native",))
    for _ in range(runs):
        seconds, mebibytes = of_learning(DEVICES)
        learning.add(OURS, seconds)
        memory.add(OURS, mebibytes)
        discovered, native = tool_figures("discovery", {"devices": DEVICES})
        update.add(OURS, discovered)
        update.add("native", native)
    return [learning, memory, update]
