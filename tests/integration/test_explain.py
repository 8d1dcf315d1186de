"""`edgestate explain`, which needs neither a broker nor a gateway."""

import pytest
from support import run


def explain(*args, **options):
    result = run("explain", *args, **options)
    assert (result.returncode, result.stderr) == (0, "")
    return [" ".join(line.split()) for line in result.stdout.splitlines()]


def test_it_shows_the_source_id_group_ttls_and_fields(tmp_path):
    config = tmp_path / "edgestate.toml"
    config.write_text(
        '[[group]]\nname = "plugs"\nmatch = ["tasmota/p*"]\nfield_ttl = { "ENERGY.*" = "90s" }'
    )
    payload = '{"POWER":"ON","ENERGY":{"Power":41},"Old":null}'
    assert explain("--config", config, "tele/plug/SENSOR", payload, cwd=tmp_path) == [
        "source tasmota, by the filter tele/#",
        "result applied",
        "device tasmota/plug",
        "group plugs, ttl auto, from 15m",
        "status online",
        'field POWER = "ON" (fresh, ttl auto, from 15m)',
        "field ENERGY.Power = 41 (fresh, ttl 1m30s)",
        "deletes Old, and any field under it",
    ]
    assert [file.name for file in tmp_path.iterdir()] == ["edgestate.toml"]


@pytest.mark.parametrize(
    ("topic", "payload", "line"),
    [
        ("farm/pump", "1", "result ignored: no source takes this topic"),
        ("zigbee2mqtt/a/set", "{}", "result ignored: the topic carries commands to the device"),
        ("tele/a/STATE", '{"t":', "result rejected: the payload is not valid JSON"),
        ("devices/g/a/state", "", "removes the device"),
        ("devices/g/a/state/t", "-4.5", "field t = -4.5"),
        ("devices/g/a/state/t", "[1,2]", "field t = [1,2]"),
        ("devices/g/a/state/t", "nan", "note no field is stored"),
        ("devices/g/a/state", '{"t":1,"ts":12}', "note the payload's time is not used"),
        ("devices/g/a/state", '{"\\u001b[2J":1}', "field \\x1b[2J = 1"),
        ("porch/status", "offline", "note it is remembered as offline"),
        ("rtl_433/pi/availability", "offline", "bridge rtl_433//pi is offline"),
    ],
)
def test_it_says_why(topic, payload, line):
    lines = explain(topic, payload)
    assert any(printed.startswith(line) for printed in lines), lines


def test_a_retained_message_has_no_age():
    lines = explain("--retained", "devices/g/a/state/t", "1")
    assert lines[-2:] == ["status silent (unheard)", "field t = 1 (stale, of unknown age, ttl 5m)"]


def test_a_binary_payload_comes_from_standard_input():
    lines = explain("spBv1.0/g/NDATA/n", "-", stdin="\x12\x05\x0a\x01t\x50\x00")
    assert lines[-1] == "field t = 0 (fresh, ttl while_online)"


def test_a_filter_is_not_a_topic():
    result = run("explain", "tele/#", "1")
    assert result.returncode == 2
    assert "+ or #" in result.stderr
