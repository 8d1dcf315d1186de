"""Devices whose alerts the soak causes on purpose, and what a receiver must then have been told."""

import itertools
import random
from collections.abc import Callable
from typing import Any

from support import Gateway, wait_for
from support.receiver import Receiver

FREEZERS = 20
TURNS_PER_ROUND = 4

Change = tuple[str, str, str]
Publish = Callable[[str, object], None]


def alerts_config(receiver: Receiver) -> str:
    return f"""
        [alerts]
        hold = "0s"
        gather = "200ms"
        # A step of the date would make a reminder due at the next start.
        repeat = "0s"

        [[group]]
        name = "alarmed"
        ttl = "1d"
        field_ttl = {{ t = "2s" }}
        pinned = true

        [[rule]]
        name = "warm"
        match = ["alarmed/*"]
        field = "t"
        above = -15

        [[notify]]
        url = "{receiver.url}"
        match = ["alarmed/*"]
        rules = ["warm", "not_reporting"]
    """


class AlertCheck:
    """Each fault comes while some alerts fire, on readings that have since gone stale."""

    def __init__(self, receiver: Receiver, gateway: Gateway, publish: Publish, seed: int) -> None:
        self.expected: list[Change] = []
        self._receiver = receiver
        self._gateway = gateway
        self._publish = publish
        self._random = random.Random(seed)
        self._firing: set[tuple[str, str]] = set()
        self._mortals = (f"alarmed/mortal{number}" for number in itertools.count())
        self._dead: str | None = None

    def cause_changes(self) -> None:
        for number in self._random.sample(range(FREEZERS), TURNS_PER_ROUND):
            self._turn_freezer(f"alarmed/freezer{number}")
        if self._dead:
            self._end_death(self._dead)
        # A new device each time, since one that kept dying would be flapping.
        self._dead = next(self._mortals)
        self._publish(f"devices/{self._dead}/state", {"on": True})
        self._publish(f"devices/{self._dead}/availability", "offline")
        self._expect("not_reporting", self._dead, "firing")

    def _turn_freezer(self, device: str) -> None:
        was_warm = ("warm", device) in self._firing
        self._publish(f"devices/{device}/state", {"t": -20 if was_warm else -5})
        self._expect("warm", device, "resolved" if was_warm else "firing")

    def _end_death(self, device: str) -> None:
        if self._random.random() < 0.5:
            self._publish(f"devices/{device}/state", {"on": True})
            self._expect("not_reporting", device, "resolved")
        self._publish(f"devices/{device}/state", b"")
        self._firing.discard(("not_reporting", device))

    def _expect(self, rule: str, device: str, state: str) -> None:
        self.expected.append((rule, device, state))
        if state == "firing":
            self._firing.add((rule, device))
        else:
            self._firing.remove((rule, device))

    def _outbox_is_empty(self) -> bool:
        return bool(self._gateway.stats()["alerts"]["targets"][0]["waiting"] == 0)

    def check(self) -> None:
        """The receiver has had each change exactly once, in order, and nothing else."""
        wait_for(lambda: len(self._receiver.alerts()) >= len(self.expected), "notifications")
        wait_for(self._outbox_is_empty, "the outbox to empty")
        told: list[Any] = self._receiver.alerts()
        changes = [(alert["rule"], alert["device"], alert["state"]) for alert in told]
        for change, expected in itertools.zip_longest(changes, self.expected):
            assert change == expected, f"the receiver was told {change}, not {expected}"

        ids: dict[tuple[str, str], str] = {}
        for alert in told:
            subject = (alert["rule"], alert["device"])
            if alert["state"] == "resolved":
                assert ids.pop(subject) == alert["id"], f"its id has changed: {alert}"
            else:
                ids[subject] = alert["id"]
        listed = {
            (alert["rule"], alert["device"]): alert["id"]
            for alert in self._gateway.get_json("/api/v1/alerts")["alerts"]
            if (alert["device"] or "").startswith("alarmed/")
        }
        assert listed == {subject: ids[subject] for subject in self._firing}, listed
