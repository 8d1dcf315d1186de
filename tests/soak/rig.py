"""A broker, a gateway and a publisher under steady load, with the checks that must always hold."""

import contextlib
import itertools
import time
from collections.abc import Iterator
from pathlib import Path

from support import Broker, Gateway, MqttClient, wait_for
from support.faketime import faketime_variables
from support.receiver import Receiver

from .alerts import AlertCheck, alerts_config
from .model import Model, Span, boot_now
from .traffic import DEAD_DEVICES, METERS, Traffic, dead_sensors

BATCH_PERIOD_S = 0.1
FIRST_TTL_S = 10
FIRST_CAP_MIB = 4
# The newcomers' outages fill this in a minute or two, and are trimmed from then on.
HISTORY_MIB = 8


def config(receiver: Receiver, ttl_s: int = FIRST_TTL_S, cap_mib: int = FIRST_CAP_MIB) -> str:
    return f"""
        store.max_memory = "{cap_mib}MiB"
        snapshot = {{ interval = "2s", max_write_per_day = "1000GiB" }}
        history.max_disk = "{HISTORY_MIB}MiB"

        [[group]]
        name = "followed"
        match = ["followed/*"]
        ttl = {ttl_s}
        keep_stale = "forever"
        pinned = true

        [[group]]
        name = "dead"
        pinned = true

        [[group]]
        name = "marker"
        ttl = "1h"
        pinned = true

        [[group]]
        name = "churn0"
        ttl = "1s"
        keep_stale = "2s"

        [[group]]
        name = "default"
        ttl = "3s"
    """ + alerts_config(receiver)


class Rig:
    """`folder` takes the logs, and `disk`, a small file system, the snapshot."""

    def __init__(self, folder: Path, disk: Path, seed: int) -> None:
        self.disk = disk
        self.model = Model(FIRST_TTL_S)
        self.sent = 0
        self._traffic = Traffic(seed, self.model)
        self._markers = itertools.count()
        self._date_file = folder / "date-offset"
        self.step_date(0)

        retained = f"persistence true\npersistence_location {folder}/\n"
        self.broker = Broker(folder / "broker", retained)
        variables = {
            "EDGESTATE_DB": str(disk / "edgestate.db"),
            **faketime_variables(folder),
            "FAKETIME_TIMESTAMP_FILE": str(self._date_file),
            "FAKETIME_CACHE_DURATION": "1",
        }
        self.receiver = Receiver()
        settings = config(self.receiver)
        self.gateway = Gateway(folder / "gateway", self.broker, settings, env=variables)
        self.alerts = AlertCheck(self.receiver, self.gateway, self._publish, seed)

    @contextlib.contextmanager
    def running(self) -> Iterator[None]:
        with self.receiver, self.broker, contextlib.closing(self.gateway):
            self.publisher = MqttClient(self.broker.port)
            self.publisher.publish_many(dead_sensors(), retain=True)
            self.gateway.start()
            self.catch_up()
            yield
            assert self.gateway.stop() == 0, "the gateway did not stop cleanly"

    def _publish(self, topic: str, payload: object) -> None:
        self.publisher.publish(topic, payload)

    def step_date(self, days: int) -> None:
        """Sets the gateway's date this far from the true one."""
        draft = self._date_file.with_suffix(".new")
        draft.write_text(f"{days:+}d")
        draft.replace(self._date_file)

    def send_batch(self) -> Span:
        """The caller ends the span once the batch has arrived, or no longer can."""
        arrives = Span()
        self.sent += self.publisher.publish_many(self._traffic.batch(arrives))
        return arrives

    def catch_up(self) -> None:
        """Waits until the gateway has dealt with all that was sent."""
        marker = {"number": next(self._markers)}
        self.publisher.publish("devices/marker/last/state", marker)
        wait_for(
            lambda: (self.gateway.device("marker/last") or {}).get("fields") == marker,
            "the gateway to catch up",
        )

    def load(self, seconds: float) -> None:
        deadline = boot_now() + seconds
        while boot_now() < deadline:
            arrives = self.send_batch()
            self.catch_up()
            arrives.end()
            time.sleep(max(0, arrives.began + BATCH_PERIOD_S - boot_now()))

    def snapshot(self) -> None:
        self.gateway.snapshot()
        self.model.saved()

    def check(self, lost_after: int | None = None) -> None:
        read = Span()
        followed = self.gateway.devices(group="followed")
        read.end()
        self.model.check(followed, read, lost_after)

        dead = self.gateway.devices(group="dead")
        assert len(dead) == DEAD_DEVICES, f"{len(dead)} of {DEAD_DEVICES} retained devices are left"
        for device in dead:
            assert device["status"] == "silent" and not device["fields"], f"revived: {device}"

        stats = self.gateway.stats()
        assert stats["store"]["used_bytes"] <= stats["store"]["max_bytes"], stats["store"]
        # Each device has one entry, and so has the record that holds a meter's config.
        others = stats["store"]["queue_entries"] - stats["store"]["devices"]
        assert 0 <= others <= METERS, stats["store"]
        assert stats["mqtt"]["dropped_incoming"] == 0, stats["mqtt"]
