"""The seeded messages: devices that the model follows, and noise that it does not."""

import itertools
import random

from .model import SERIAL, Model, Span

Batch = list[tuple[str, object]]

FOLLOWED_DEVICES = 300
FOLLOWED_PER_BATCH = 30
NEW_DEVICES_PER_BATCH = 100
DEAD_DEVICES = 200
METERS = 100
FIELDS = ["temperature", "humidity", "mode", "on", "samples", "counter"]


def dead_sensors() -> Batch:
    """To be retained before the gateway starts, so that it only ever gets them as a replay."""
    return [(f"devices/dead/{number}/state", {"t": number}) for number in range(DEAD_DEVICES)]


class Traffic:
    def __init__(self, seed: int, model: Model) -> None:
        self._random = random.Random(seed)
        self._model = model
        self._serials = itertools.count(1)
        self._meters = itertools.count()

    def batch(self, arrives: Span) -> Batch:
        """The next messages, which the model has then already taken."""
        followed = [self._followed(arrives) for _ in range(FOLLOWED_PER_BATCH)]
        newcomers = [self._newcomer() for _ in range(NEW_DEVICES_PER_BATCH)]
        return followed + newcomers + self._discovered() + self._junk()

    def _followed(self, arrives: Span) -> tuple[str, object]:
        # Skewed, so that some devices are always online and others keep falling silent.
        device_id = f"followed/{int(FOLLOWED_DEVICES * self._random.random() ** 4)}"
        topic = f"devices/{device_id}"
        chance = self._random.random()
        if chance < 0.02:
            self._model.remove(device_id)
            return f"{topic}/state", b""
        if chance < 0.06 and self._model.exists(device_id):
            self._model.go_offline(device_id)
            return f"{topic}/availability", "offline"
        changes = {name: self._value() for name in self._random.sample(FIELDS, 2)}
        changes[SERIAL] = next(self._serials)
        self._model.update(device_id, changes, arrives)
        return f"{topic}/state", changes

    def _value(self) -> object:
        pick = self._random
        choices = [
            None,
            pick.random() < 0.5,
            pick.randrange(-(2**63), 2**64),
            pick.randrange(-4000, 4000) + 0.25,
            'é"\\\n' * pick.randrange(20),
            [pick.randrange(100), "x"],
        ]
        return pick.choice(choices)

    def _newcomer(self) -> tuple[str, object]:
        """Never seen again, with a size and a field name of its own: whatever can leak, will."""
        serial = next(self._serials)
        fields = {f"n{serial}": serial, "t": 21.5, "text": "x" * self._random.randrange(400)}
        return f"devices/churn{serial % 8}/{serial}/state", fields

    def _discovered(self) -> Batch:
        """One meter announces itself, an older one reports, and a still older one is withdrawn.

        Each config has a new topic. Ids come round again, since a fault can lose a withdrawal.
        """
        turn = next(self._meters)
        config = {
            "stat_t": f"soak/meters/of/{turn}/power",
            "val_tpl": "{{ value_json.kw * 1000 }}",
            "dev": {"ids": f"meter{turn % METERS}"},
        }
        return [
            (f"homeassistant/sensor/meter{turn % METERS}/config", config),
            (f"soak/meters/of/{turn - METERS // 4}/power", {"kw": 1.5}),
            (f"homeassistant/sensor/meter{(turn - METERS // 2) % METERS}/config", b""),
        ]

    def _junk(self) -> Batch:
        serial = next(self._serials)
        return [
            ("devices/followed/0/state", b'{"temperature": 1, "cut short'),
            (f"nobody/takes/this/topic/{serial}", b"\xff"),
        ]
