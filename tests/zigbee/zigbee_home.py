"""A home of temperature sensors and bulbs behind the real Zigbee2MQTT."""

import json
import os
import subprocess
import time
from pathlib import Path
from typing import Any, NamedTuple

from support import Broker, wait_for

TEMPERATURE_CLUSTER = 0x0402
ON_OFF_CLUSTER = 0x0006


class Device(NamedTuple):
    name: str
    number: int
    is_bulb: bool
    is_dead: bool = False

    @property
    def id(self) -> str:
        return f"zigbee2mqtt/{self.name}"

    @property
    def ieee(self) -> str:
        return f"0x{self.number:016x}"

    def row(self) -> dict[str, Any]:
        """As zigbee-herdsman's database holds a paired device."""
        hourly = {
            "cluster": TEMPERATURE_CLUSTER,
            "attrId": 0,
            "minRepIntval": 30,
            "maxRepIntval": 3600,
        }
        endpoint = {
            "epId": 1,
            "profId": 260,
            "inClusterList": [0, ON_OFF_CLUSTER if self.is_bulb else TEMPERATURE_CLUSTER],
            "outClusterList": [],
            "clusters": {},
            "binds": [],
            "configuredReportings": [] if self.is_bulb else [hourly],
        }
        return {
            "type": "Router" if self.is_bulb else "EndDevice",
            "ieeeAddr": self.ieee,
            "nwkAddr": self.number,
            "manufName": "IKEA of Sweden" if self.is_bulb else "SONOFF",
            "modelId": "TRADFRI bulb E27 WS opal 980lm" if self.is_bulb else "SNZB-02D",
            "powerSource": "Mains (single phase)" if self.is_bulb else "Battery",
            "interviewState": "SUCCESSFUL",
            "lastSeen": int(time.time() - (7 * 86400 if self.is_dead else 0)) * 1000,
            "epList": [1],
            "endpoints": {"1": endpoint},
            "meta": {},
        }


class Home:
    """The bulbs are in the group "Lights"."""

    def __init__(
        self, folder: Path, broker: Broker, devices: list[Device], **settings: Any
    ) -> None:
        self.folder = folder
        self.process: subprocess.Popen[bytes] | None = None
        folder.mkdir()
        bulbs = [{"deviceIeeeAddr": it.ieee, "endpointID": 1} for it in devices if it.is_bulb]
        rows = [
            Device("Coordinator", 0, is_bulb=True).row() | {"type": "Coordinator"},
            {"type": "Group", "groupID": 1, "members": bulbs, "meta": {}},
            *(device.row() for device in devices),
        ]
        lines = [json.dumps(row | {"id": number}) for number, row in enumerate(rows, 1)]
        (folder / "database.db").write_text("\n".join(lines))
        configuration = {
            "version": 5,
            "mqtt": {"server": f"mqtt://127.0.0.1:{broker.port}"},
            "serial": {"port": str(folder / "stick"), "adapter": "zstack"},
            "frontend": {"enabled": False},
            "devices": {device.ieee: {"friendly_name": device.name} for device in devices},
            "groups": {"1": {"friendly_name": "Lights"}},
        }
        (folder / "configuration.yaml").write_text(json.dumps(configuration | settings))

    def __enter__(self) -> "Home":
        return self

    def __exit__(self, *_: object) -> None:
        if self.process:
            self.process.kill()
            self.process.communicate()

    def start(self) -> None:
        output = self.folder / "output"
        with output.open("wb") as log:
            self.process = subprocess.Popen(
                ["node", Path(__file__).with_name("pretend_radio.js"), self.folder],
                stdin=subprocess.PIPE,
                stdout=log,
                stderr=log,
                bufsize=0,
                env={"PATH": os.environ["PATH"]},
            )
        wait_for(lambda: "started" in output.read_text().splitlines(), "Zigbee2MQTT's start", 120)

    def stop(self) -> None:
        assert self.process
        self.process.communicate(timeout=60)
        self.process = None

    def report(self, device: Device, celsius: float = -18.5) -> None:
        if device.is_bulb:
            self._send(device, cluster="genOnOff", attribute="onOff", value=0)
        else:
            value = round(100 * celsius)
            self._send(
                device, cluster="msTemperatureMeasurement", attribute="measuredValue", value=value
            )

    def leave(self, device: Device) -> None:
        self._send(device, leaves=device.ieee)

    def _send(self, device: Device, **frame: Any) -> None:
        assert self.process and self.process.stdin
        self.process.stdin.write(json.dumps(frame | {"address": device.number}).encode() + b"\n")
