"""A real Prometheus on a loopback port."""

import json
import subprocess
import urllib.parse
import urllib.request
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from .ports import free_port
from .waiting import TIMEOUT, wait_for


class Prometheus:
    def __init__(self, folder: Path, config: Mapping[str, Any]) -> None:
        self._address = f"127.0.0.1:{free_port()}"
        file = folder / "prometheus.yml"
        file.write_text(json.dumps(config))
        self._command = [
            "prometheus",
            f"--config.file={file}",
            f"--storage.tsdb.path={folder / 'data'}",
            f"--web.listen-address={self._address}",
        ]

    def __enter__(self) -> "Prometheus":
        self._process = subprocess.Popen(self._command)
        try:
            wait_for(self._answers, "Prometheus")
        except AssertionError:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self._process.kill()
        self._process.wait()

    def query(self, expression: str) -> list[tuple[dict[str, str], float]]:
        found = self._ask("query", {"query": expression})["result"]
        return [(series["metric"], float(series["value"][1])) for series in found]

    def label_values(self, selector: str, label: str) -> list[str]:
        return list(self._ask(f"label/{label}/values", {"match[]": selector}))

    def _ask(self, path: str, parameters: Mapping[str, str]) -> Any:
        url = f"http://{self._address}/api/v1/{path}?{urllib.parse.urlencode(parameters)}"
        with urllib.request.urlopen(url, timeout=TIMEOUT) as response:
            return json.load(response)["data"]

    def _answers(self) -> bool:
        try:
            return bool(self.query("vector(1)"))
        except OSError:
            return False
