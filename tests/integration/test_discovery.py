"""Discovery through a real broker. Its rules are tested in tests/unit/decode."""

import json

from support import Message, run, wait_for

TOPIC = "homeassistant/sensor/cellar/temp/config"
CONFIG = {
    "stat_t": "cellar/probe",
    "val_tpl": "{{ value_json.t | float }}",
    "unit_of_meas": "°C",
    "avty_t": "cellar/will",
    "dev": {"ids": "c1", "name": "Cellar"},
}


def wait_subscribed(gateway):
    """The retained word comes with the subscription."""
    wait_for(lambda: gateway.device("discovery/c1")["status"] == "online", "the retained word")


def explain(*args, **options):
    result = run("explain", *args, **options)
    assert (result.returncode, result.stderr) == (0, "")
    return [" ".join(line.split()) for line in result.stdout.splitlines()]


def test_a_config_that_is_not_retained_works_after_a_restart(gateway, mqtt, connect):
    probe = connect(will=Message("cellar/will", b"offline"))
    mqtt.publish_many([("cellar/probe", {"t": 9}), ("cellar/will", "online")], True, 1)
    gateway.feed(TOPIC, CONFIG)
    wait_subscribed(gateway)
    wait_for(lambda: gateway.device("discovery/c1")["stale"] == {"sensor.temp": 9}, "the replay")

    gateway.restart()
    wait_subscribed(gateway)
    gateway.feed("cellar/probe", {"t": 11.5})
    device = gateway.device("discovery/c1")
    assert device["fields"] == {"sensor.temp": 11.5}
    assert (device["info"]["name"], device["meta"]["sensor.temp"]["unit"]) == ("Cellar", "°C")
    probe.drop()
    wait_for(lambda: gateway.device("discovery/c1")["status"] == "offline", "the will")


def test_explain_knows_the_configs_of_the_snapshot(gateway, tmp_path):
    gateway.feed(TOPIC, CONFIG)
    gateway.snapshot()
    config = tmp_path / "explain.toml"
    config.write_text(f'[snapshot]\npath = "{gateway.db}"')
    lines = explain("--config", config, "cellar/probe", '{"t":"11.5"}')
    assert lines[:5] == [
        "source discovery, by the filter cellar/probe",
        "result applied",
        "entity sensor.temp of discovery/c1",
        '{{ value_json.t | float }} gives "11.5"',
        "device discovery/c1",
    ]


def test_explain_says_why_a_template_of_a_given_config_fails(tmp_path):
    configs = tmp_path / "configs.txt"
    configs.write_text(f"homeassistant/status online\r\n{TOPIC} {json.dumps(CONFIG)}\r\n")
    lines = explain("--discovery", configs, "cellar/probe", '{"t":"error"}', cwd=tmp_path)
    assert lines[1].startswith("result ignored")
    assert lines[3] == "{{ value_json.t | float }} fails: a value is not a number"
    missing = run("explain", "--discovery", tmp_path / "none", "a", "b")
    assert missing.returncode != 0 and "cannot read" in missing.stderr
