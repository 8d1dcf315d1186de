"""What the gateway must hold for the devices that the soak follows exactly."""

import json
import time
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

# The gateway counts whole milliseconds, and a restore converts them twice.
SLACK_S = 0.05
# Every state message carries it, so it also tells when the device was last heard from.
SERIAL = "serial"


def boot_now() -> float:
    return time.clock_gettime(time.CLOCK_BOOTTIME)


@dataclass
class Span:
    """The gateway read its clock somewhere between these two instants."""

    began: float = field(default_factory=boot_now)
    ended: float = float("inf")

    def end(self) -> None:
        self.ended = boot_now()


@dataclass(frozen=True)
class Reading:
    value: object
    arrived: Span


@dataclass(frozen=True)
class State:
    """A device after one message. With no readings it is not in the store."""

    message: int = 0
    readings: Mapping[str, Reading] = field(default_factory=dict)
    offline: bool = False


class Model:
    """Keeps each device's states since the last snapshot, since a crash may leave any of them."""

    def __init__(self, ttl_s: float) -> None:
        self.ttl_s = ttl_s
        self.messages = 0
        self.checked = 0
        self._histories: dict[str, list[State]] = {}

    def exists(self, device_id: str) -> bool:
        return bool(self._history(device_id)[-1].readings)

    def update(self, device_id: str, changes: Mapping[str, object], arrived: Span) -> None:
        readings = dict(self._history(device_id)[-1].readings)
        for name, value in changes.items():
            if value is None:
                readings.pop(name, None)
            else:
                readings[name] = Reading(value, arrived)
        self._append(device_id, State(readings=readings))

    def go_offline(self, device_id: str) -> None:
        self._append(device_id, replace(self._history(device_id)[-1], offline=True))

    def remove(self, device_id: str) -> None:
        self._append(device_id, State())

    def saved(self) -> None:
        """A snapshot holds all that has been sent."""
        for history in self._histories.values():
            del history[:-1]

    def check(self, listed: list[Any], read: Span, lost_after: int | None = None) -> None:
        """Compares the gateway's list, and goes on from the states that it shows.

        The messages numbered above `lost_after` may be missing, but only whole and from the end.
        """
        shown = {device["id"]: device for device in listed}
        strangers = shown.keys() - self._histories.keys()
        assert not strangers, f"nothing was sent for {sorted(strangers)}"
        for device_id, history in self._histories.items():
            device = shown.get(device_id)
            latest_fault = self._fault(history[-1], device, read)
            while self._fault(history[-1], device, read):
                may_be_lost = lost_after is not None and history[-1].message > lost_after
                assert may_be_lost and len(history) > 1, f"{device_id}: {latest_fault}\n{device}"
                history.pop()
            self.checked += 1

    def _history(self, device_id: str) -> list[State]:
        return self._histories.setdefault(device_id, [State()])

    def _append(self, device_id: str, state: State) -> None:
        self.messages += 1
        self._history(device_id).append(replace(state, message=self.messages))

    def _fault(self, state: State, device: Any, read: Span) -> str | None:
        if device is None:
            return "it is gone" if state.readings else None
        # As text, since True == 1 == 1.0 in Python.
        held = json.dumps({**device["fields"], **device["stale"]}, sort_keys=True)
        sent = json.dumps({name: r.value for name, r in state.readings.items()}, sort_keys=True)
        if held != sent or not state.readings:
            return f"its readings should be {sent}"

        for name, reading in state.readings.items():
            age = device["meta"][name]["age_s"]
            least = read.began - reading.arrived.ended - SLACK_S
            most = read.ended - reading.arrived.began + SLACK_S
            if age is None or not least <= age <= most:
                return f"the age of {name} should be from {least:.3f} to {most:.3f} s"
            if (name in device["fields"]) != (age < self.ttl_s):
                return f"{name} is on the wrong side of a TTL of {self.ttl_s} s"

        heard_lately = SERIAL in device["fields"]
        status = "offline" if state.offline else "online" if heard_lately else "silent"
        return None if device["status"] == status else f"it should be {status}"
