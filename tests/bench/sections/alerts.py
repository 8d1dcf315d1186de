"""What 1,000 rules add to a message, and what 100,000 deaths at once send and take."""

import time

from contenders import started_broker, started_gateway
from load import FLEET, fill_gateway, rss_bytes
from results import OURS, Figure
from sections.message_cpu import CONFIG, of_gateway
from support import Gateway, wait_for
from support.receiver import Receiver

RULES = 1000
NO_RULES = "no rules"
SECONDS = 10
GATHER_S = 10


def rule(number: int) -> str:
    """No reading breaks it. A third of the rules each need the device, the value or the field."""
    conditions = [
        f'match = "g{number % 16}/freezer-{number}*"\nfield = "temperature"\nabove = -15',
        f'field = "{["humidity", "power", "voltage"][number // 3 % 3]}"\nabove = {5000 + number}',
        f'field = "probe_{number}*"\nequals = true',
    ]
    return f'[[rule]]\nname = "rule {number}"\n{conditions[number % 3]}\n'


def message_cpu(figure: Figure, runs: int, devices: int = FLEET) -> None:
    with_rules = CONFIG + "".join(rule(number) for number in range(RULES))
    with started_broker() as broker, started_gateway(broker, CONFIG) as gateway:
        fill_gateway(gateway, devices, devices=devices)
        for _ in range(runs):
            for name, config in ((NO_RULES, CONFIG), (OURS, with_rules)):
                reloads = gateway.log().count("reloaded the")
                gateway.reload(config)
                wait_for(lambda: gateway.log().count("reloaded the") > reloads, "the reload")
                time.sleep(2)  # The new rules are first tried on every device.
                gateway.snapshot()
                figure.add(name, of_gateway(gateway, devices, seconds=SECONDS))
                assert gateway.stats()["alerts"]["firing"] == 0


def silent(gateway: Gateway) -> int:
    return sum(group["silent"] for group in gateway.get_json("/api/v1/groups")["groups"])


def mass_death(notifications: Figure, memory: Figure, devices: int = FLEET) -> None:
    """A reload to a short TTL makes every device silent, as fast as the store can tell."""
    with Receiver() as receiver, started_broker() as broker:
        alerts = f'[alerts]\nhold = "5s"\ngather = {GATHER_S}\n[[notify]]\nurl = "{receiver.url}"\n'
        with started_gateway(broker, CONFIG + alerts) as gateway:
            fill_gateway(gateway, devices, devices=devices)
            gateway.snapshot()
            before = rss_bytes(gateway.pid)
            gateway.reload(CONFIG.replace('ttl = "1h"', 'ttl = "1s"') + alerts)
            wait_for(lambda: silent(gateway) == devices, "every device to fall silent")
            receiver.wait_request(1)
            time.sleep(3 * GATHER_S)  # For any notification that follows.
            notifications.add(OURS, len(receiver.requests))
            memory.add(OURS, (rss_bytes(gateway.pid) - before) / 2**20)


def measure(runs: int) -> list[Figure]:
    cpu = Figure("CPU a message with 1,000 rules", "µs", 1.1, (NO_RULES,))
    notifications = Figure("100,000 deaths at once", "notifications", 5)
    memory = Figure("Memory that their alerts take", "MiB")
    message_cpu(cpu, runs)
    for _ in range(runs):
        mass_death(notifications, memory)
    return [cpu, notifications, memory]
