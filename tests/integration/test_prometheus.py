"""/metrics and the alert rules, judged by Prometheus's own tools."""

import re
import subprocess
import time

import pytest
from support import ROOT, TIMEOUT, device_path, wait_for
from support.metrics import scrape
from support.mirror import mirror_table
from support.prometheus import Prometheus
from support.redis import RedisServer, redis_programs

RULES = ROOT / "config" / "prometheus" / "alerts.yml"
AWKWARD = 'a"\\\n\t}/é \\n'
# No control character is written raw in a label.
AWKWARD_LABEL = AWKWARD.replace("\t", "\\x09")


def readings(gateway, query=""):
    samples = scrape(gateway, query)["edgestate_reading"]
    return {(labels["device"], labels["field"]): value for labels, value in samples}


def promtool(*args, stdin=b""):
    result = subprocess.run(["promtool", *args], input=stdin, capture_output=True, timeout=TIMEOUT)
    assert result.returncode == 0, (result.stdout + result.stderr).decode()


def test_whatever_stands_for_a_number_is_a_sample(gateway):
    numbers = {"n": -3, "real": 21.5, "huge": 1e300, "text": "007.5", "yes": True, "state": "OFF"}
    others = {"word": "online", "nan": "NaN", "inf": "1e999", "version": "1.2.3", "list": [1]}
    gateway.feed("devices/a/b/state", numbers | others)
    expected = numbers | {"text": 7.5, "yes": 1, "state": 0}
    assert readings(gateway) == {("a/b", field): value for field, value in expected.items()}


def test_awkward_names_stay_apart_and_pass_promtool(gateway):
    fields = {AWKWARD: 1, "a.b": 2, "a_b": 3, "a-b": 4, "A.b": 5}
    assert gateway.request("PATCH", device_path(AWKWARD), fields).status == 200
    gateway.snapshot()
    fields[AWKWARD_LABEL] = fields.pop(AWKWARD)
    assert readings(gateway) == {(AWKWARD_LABEL, field): value for field, value in fields.items()}
    response = gateway.request("GET", "/metrics")
    assert response.headers["Content-Type"].startswith("text/plain; version=0.0.4")
    promtool("check", "metrics", stdin=response.body)


def test_a_stale_reading_vanishes_and_its_device_stays(start_gateway):
    gateway = start_gateway('[[group]]\nname = "a"\nttl = "1s"\nexpect = ["a/absent"]\n')
    gateway.feed("devices/a/b/state", {"n": 1})
    gateway.feed("devices/z/z/state", {"n": 2})
    wait_for(lambda: gateway.device("a/b")["stale"], "a stale reading")
    assert readings(gateway) == {("z/z", "n"): 2}
    metrics = scrape(gateway)
    up = {labels["device"]: value for labels, value in metrics["edgestate_device_up"]}
    assert up == {"a/absent": 0, "a/b": 0, "z/z": 1}
    assert metrics["edgestate_device_last_seen_timestamp_seconds"] == [
        ({"device": "a/b", "group": "a"}, pytest.approx(time.time(), abs=300)),
        ({"device": "z/z", "group": "z"}, pytest.approx(time.time(), abs=300)),
    ]
    assert ({"result": "applied"}, 2) in metrics["edgestate_messages_total"]


def test_a_scrape_of_many_slices_is_whole_and_can_be_narrowed(gateway):
    gateway.feed_many((f"devices/g{n % 2}/{n}/state", {"a": n, "b": 0}) for n in range(2000))
    assert len(readings(gateway)) == 4000
    narrowed = readings(gateway, "?group=g1")
    assert {device for device, _ in narrowed} == {f"g1/{n}" for n in range(1, 2000, 2)}


def test_prometheus_follows_a_reading_until_it_is_stale(start_gateway, tmp_path):
    gateway = start_gateway('[http]\ntoken = "all"\nread_token = "look"\n', token="all")
    gateway.request("PATCH", device_path(AWKWARD), {"n": 21.5})
    job = {
        "job_name": "edgestate",
        "scrape_interval": "2s",
        "authorization": {"credentials": "look"},
        "static_configs": [{"targets": [f"127.0.0.1:{gateway.port}"]}],
    }
    with Prometheus(tmp_path, {"scrape_configs": [job], "rule_files": [str(RULES)]}) as prometheus:

        def query(expression):
            return [(labels["device"], value) for labels, value in prometheus.query(expression)]

        assert wait_for(lambda: query("edgestate_reading"), "a scrape") == [(AWKWARD_LABEL, 21.5)]
        gateway.reload('[[group]]\nname = "default"\nttl = "1ms"\n')
        only_silence = "edgestate_reading or edgestate_device_up"
        wait_for(lambda: query(only_silence) == [(AWKWARD_LABEL, 0)], "the reading to vanish")


def test_the_alert_rules_fire_when_they_should():
    promtool("test", "rules", ROOT / "tests" / "integration" / "prometheus_alerts.yml")


def test_the_rules_and_the_manual_name_the_real_metrics(start_gateway, tmp_path):
    with RedisServer(tmp_path / "redis", redis_programs()["debian"]) as server:
        gateway = start_gateway(mirror_table(server.url))
        gateway.feed("devices/a/b/state", {"n": 1})
        gateway.snapshot()
        served = set(scrape(gateway))
    assert set(re.findall(r"edgestate_\w+", RULES.read_text())) <= served
    manual = "".join((ROOT / "docs" / page).read_text() for page in ("prometheus.md", "scaling.md"))
    assert set(re.findall(r"`(edgestate_\w+)`", manual)) == served
