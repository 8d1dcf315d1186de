"""Each query of the Grafana dashboards, against a Prometheus that scrapes three sites."""

import json
import re
import string
import time

import pytest

from support import ROOT, free_port, wait_for
from support.prometheus import Prometheus

VARIABLES = {"site": "barn", "device": "g/pump", "field": "rpm", "__rate_interval": "1m"}
NOT_SHOWN = {"__name__", "job"}


def dashboard(name):
    return json.loads((ROOT / "config" / "grafana" / f"{name}.json").read_text())


def filled(query, **variables):
    return string.Template(query).substitute(VARIABLES | variables)


def answers(prometheus, name, **variables):
    """For each panel and each of its queries, the values by their labels' values."""

    def answer(query):
        return {
            " ".join(labels[name] for name in sorted(labels.keys() - NOT_SHOWN)): value
            for labels, value in prometheus.query(filled(query, **variables))
        }

    return {
        panel["title"]: [answer(target["expr"]) for target in panel["targets"]]
        for panel in dashboard(name)["panels"]
    }


def test_the_dashboards_tell_a_dead_device_from_a_dead_site(start_gateway, tmp_path):
    barn = start_gateway()
    barn.feed("devices/g/pump/state", {"rpm": 900})
    barn.feed("devices/g/door/state", {"open": True})
    barn.feed("devices/g/door/availability", "offline")
    shop = start_gateway(broker=f"mqtt://127.0.0.1:{free_port()}", wait="listening")
    ports = {"barn": barn.port, "shop": shop.port, "yard": free_port()}
    sites = [
        {"targets": [f"127.0.0.1:{port}"], "labels": {"instance": site}}
        for site, port in ports.items()
    ]
    job = {"job_name": "edgestate", "scrape_interval": "2s", "static_configs": sites}
    lately = pytest.approx(time.time() * 1000, abs=300_000)

    with Prometheus(tmp_path, {"scrape_configs": [job]}) as prometheus:
        wait_for(lambda: len(prometheus.query("count_over_time(up[1m]) > 1")) == 3, "two scrapes")
        seen = {"barn": 1, "shop": 1, "yard": 0}
        assert answers(prometheus, "sites") == {
            "Sites that cannot be seen": [{"": 1}],
            "Sites with no broker": [{"": 1}],
            "Problems at the sites that can be seen": [{"": 1}],
            "Sites": [seen, {"barn": 1, "shop": 0}, {"barn": 2}, {"barn": 1}],
            "Devices that need a person": [{"g/door g barn": 1}, {"g/door g barn": lately}],
            "Seen": [seen],
            "Problems": [{"barn": 1}],
        }

        one_site = answers(prometheus, "site")
        assert one_site.pop("Messages a second")[0].keys() == {"applied", "ignored", "rejected"}
        assert 0 < one_site.pop("Memory, of the cap")[0]["barn"] < 0.1
        assert one_site == {
            "Seen": [{"barn": 1}],
            "Broker": [{"barn": 1}],
            "Devices": [{"": 2}],
            "Problems": [{"": 1}],
            "Devices that need a person": [{"g/door g": 1}, {"g/door g": lately}],
            "Devices by status": [{"online": 1, "silent": 0, "offline": 1, "missing": 0}],
            "$field of $device": [{"g/pump rpm g barn": 900}],
        }

        dead_site = answers(prometheus, "site", site="yard")
        assert dead_site.pop("Seen") == [{"yard": 0}]
        assert not any(any(found) for found in dead_site.values()), "it must claim nothing"

        choices = {}
        for variable in dashboard("site")["templating"]["list"][1:]:
            asked = re.fullmatch(r"label_values\((.*), (\w+)\)", filled(variable["query"]))
            choices[variable["name"]] = prometheus.label_values(*asked.groups())
        assert choices == {"site": list(ports), "device": ["g/door", "g/pump"], "field": ["rpm"]}
