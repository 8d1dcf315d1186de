"""Reading /metrics."""

import re

from .gateway import Gateway

Sample = tuple[dict[str, str], float]

_LABEL = re.compile(r'(\w+)="((?:[^"\\]|\\.)*)"')


def _unescape(text: str) -> str:
    return re.sub(r"\\(.)", lambda escape: "\n" if escape[1] == "n" else escape[1], text)


def scrape(gateway: Gateway, query: str = "") -> dict[str, list[Sample]]:
    """Each metric's samples. Fails on a repeated series, which promtool lets pass."""
    response = gateway.request("GET", "/metrics" + query)
    assert response.status == 200, response.text
    metrics: dict[str, list[Sample]] = {}
    seen = set()
    for line in response.text.split("\n")[:-1]:
        if line.startswith("# TYPE "):
            metrics[line.split()[2]] = []
        elif not line.startswith("#"):
            series, _, value = line.rpartition(" ")
            assert series not in seen, series
            seen.add(series)
            name, _, labels = series.partition("{")
            found = {key: _unescape(text) for key, text in _LABEL.findall(labels)}
            metrics[name].append((found, float(value)))
    return metrics
