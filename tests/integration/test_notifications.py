"""Alerts on their way to real receivers. The unit tests cover when an alert fires."""

import base64
import json
import re

import pytest
from support import ROOT, Message, device_path, free_port, run, wait_for
from support.certificates import Authority
from support.receiver import Alertmanager, Receiver

WARM = '[[rule]]\nname = "warm"\nfield = "t"\nabove = -15\n'


def config(*targets: str, alerts: str = 'gather = "0s"', rules: str = WARM) -> str:
    tables = "".join(f"[[notify]]\n{target}\n" for target in targets)
    return f'[alerts]\nhold = "0s"\n{alerts}\n{rules}\n{tables}'


def to(receiver, path: str = "/hook", more: str = "") -> str:
    return f'url = "{receiver.url}{path}"\n{more}'


def firing(gateway):
    return gateway.get_json("/api/v1/alerts")["alerts"]


def target(gateway, number: int = 0):
    return gateway.stats()["alerts"]["targets"][number]


def states(alerts):
    return [(alert["rule"], alert["device"], alert["state"]) for alert in alerts]


@pytest.fixture
def hook():
    with Receiver() as receiver:
        yield receiver


def test_a_last_will_reaches_a_phone(start_gateway, connect, hook):
    manual = (ROOT / "docs" / "alerts.md").read_text()
    recipe = re.search(r"```toml\n\[\[notify]]\n(.*?)```", manual, re.S)[1]
    ntfy = re.sub('url = ".*"', to(hook, "/t", 'token = "tk_1"'), recipe)
    gateway = start_gateway(config(ntfy, alerts='gather = 0\npage_url = "http://pi.local:8470"'))
    sensor = connect(will=Message("devices/shed/Kühl & co/availability", b"offline", False))
    gateway.feed("devices/shed/Kühl & co/state", {"note": "x\r\nX-Evil: 1"})
    sensor.drop()

    request = hook.wait_request(1)
    link = "http://pi.local:8470/#/device?id=shed%2FK%C3%BChl%20%26%20co"
    line, last_line = request.body.decode().split("\n")
    assert line.startswith("shed/Kühl & co has been offline since ")
    assert line.endswith("; last note x\\x0d\\x0aX-Evil: 1")
    assert last_line == request.headers["Click"] == link
    assert (request.method, request.path) == ("POST", "/t")
    assert request.headers["Title"] == "edgestate: 1 alert"
    assert request.headers["Authorization"] == "Bearer tk_1"


def test_a_limit_is_the_same_alert_everywhere(start_gateway, mqtt, hook):
    gateway = start_gateway(config(to(hook)))
    mqtt.subscribe("edgestate/events")
    gateway.feed("devices/shed/freezer/state", {"t": -3.5})
    [alert] = hook.wait_request(1).json()["alerts"]
    assert (alert["rule"], alert["field"], alert["value"]) == ("warm", "t", -3.5)
    assert hook.requests[0].json()["text"] == alert["text"]
    assert firing(gateway) == [alert]
    event = mqtt.wait_message("edgestate/events").json()
    assert event == {**alert, "type": "alert", "at": event["at"]}
    assert json.loads(gateway.client("alerts", "--json").stdout) == {"alerts": [alert]}
    assert alert["text"] in gateway.client("alerts").stdout
    assert alert["id"] in gateway.client("alerts", "--csv").stdout

    gateway.feed("devices/shed/freezer/state", {"t": -20})
    [ended] = hook.wait_request(2).json()["alerts"]
    assert (ended["id"], ended["state"], ended["value"]) == (alert["id"], "resolved", -20)
    assert firing(gateway) == []


def test_deaths_together_are_one_message_and_a_removal_is_no_recovery(start_gateway, hook):
    gateway = start_gateway(config(to(hook), alerts='gather = "2s"'))
    devices = [f"devices/d/{number}" for number in range(30)]
    gateway.feed_many((f"{device}/state", {"on": True}) for device in devices)
    gateway.feed_many((f"{device}/availability", "offline") for device in devices)
    assert len(hook.wait_request(1).json()["alerts"]) == 30

    assert gateway.request("DELETE", device_path("d/0")).status < 300
    gateway.feed("devices/d/1/state", {"on": True})
    assert states(hook.wait_request(2).json()["alerts"]) == [("not_reporting", "d/1", "resolved")]
    assert len(firing(gateway)) == 28


def test_power_cuts_lose_no_notification_and_repeat_none(start_gateway, hook):
    hook.status = 503
    gateway = start_gateway(config(to(hook)))
    gateway.feed("devices/g/a/state", {"t": 0})
    hook.wait_request(1)
    gateway.kill()
    hook.status = 200
    gateway.start()
    wait_for(lambda: target(gateway)["sent"] == 1, "the delivery")
    gateway.snapshot()
    gateway.kill()
    gateway.start()

    gateway.feed("devices/g/a/state", {"t": 1})
    gateway.feed("devices/g/a/state", {"t": -20})
    wait_for(lambda: len(hook.alerts()) >= 2, "the recovery")
    assert states(hook.alerts()) == [("warm", "g/a", "firing"), ("warm", "g/a", "resolved")]
    assert len({alert["id"] for alert in hook.alerts()}) == 1


@pytest.mark.parametrize(
    "headers",
    [
        {"Retry-After": "2"},
        {"Retry-After": "Sun, 01 Mar 2020 00:00:01 GMT", "Date": "Sat, 29 Feb 2020 23:59:59 GMT"},
    ],
)
def test_retry_after_is_honoured(start_gateway, hook, headers):
    hook.status, hook.headers = 429, headers
    start_gateway(config(to(hook))).feed("devices/g/a/state", {"t": 0})
    first, second = hook.wait_request(1), hook.wait_request(2)
    assert second.at - first.at > 1.9
    assert second.body == first.body


def test_a_failing_target_shows_keeps_its_secrets_and_holds_up_no_other(start_gateway, hook):
    with Receiver() as stuck, Receiver() as refusing:
        stuck.may_answer.clear()
        refusing.status = 403
        with_password = refusing.url.replace("//", "//me:SECRET@")
        gateway = start_gateway(
            config(
                to(stuck),
                f'url = "{with_password}/SECRET?key=SECRET"',
                f'url = "http://127.0.0.1:{free_port()}/SECRET"\ntoken = "SECRET"',
                to(hook),
            )
        )
        for number in (1, 2):
            gateway.feed(f"devices/g/{number}/state", {"t": 0})
            hook.wait_request(number)
        wait_for(lambda: target(gateway, 1)["error"] and target(gateway, 2)["error"], "failures")
        assert target(gateway, 0)["waiting"] == 2 and target(gateway, 0)["failures"] == 0

    asked = refusing.requests[0]
    assert asked.path == "/SECRET?key=SECRET"
    assert asked.headers["Authorization"] == "Basic " + base64.b64encode(b"me:SECRET").decode()
    metrics = gateway.request("GET", "/metrics").text
    assert 'edgestate_notify_failing{target="json-2"} 1' in metrics
    assert 'edgestate_notify_failing{target="json-4"} 0' in metrics
    assert "cannot notify json-2, and will keep trying: it answered HTTP 403" in gateway.log()
    checked = run("check", "--config", gateway.config_path, env=gateway.env)
    shown = [metrics, json.dumps(gateway.stats()), gateway.log(), checked.stdout, checked.stderr]
    assert "SECRET" not in "".join(shown)


def test_a_target_takes_only_its_devices_and_rules(start_gateway, hook):
    gateway = start_gateway(config(to(hook, more='match = "shed/*"\nrules = ["Warm"]')))
    gateway.feed("devices/house/a/state", {"t": 0})
    gateway.feed("devices/shed/a/state", {"battery": 1})
    gateway.feed("devices/shed/b/state", {"t": 0})
    assert states(hook.wait_request(1).json()["alerts"]) == [("warm", "shed/b", "firing")]
    assert len(firing(gateway)) == 3


def test_what_still_fires_is_repeated(start_gateway, hook):
    gateway = start_gateway(config(to(hook), alerts='gather = "0s"\nrepeat = "1s"'))
    gateway.feed("devices/g/a/state", {"t": 0})
    reminder = hook.wait_request(3).json()
    assert reminder["text"].startswith("edgestate: 1 alert still firing\n")
    assert reminder["alerts"] == hook.requests[0].json()["alerts"]


def test_a_lost_broker_is_an_alert_and_stops_the_heartbeat(start_gateway, broker, hook):
    with Receiver() as monitor:
        alerts = f'gather = "0s"\nheartbeat_url = "{monitor.url}/ping"'
        gateway = start_gateway(config(to(hook), alerts=alerts))
        assert monitor.wait_request(1)[:2] == ("GET", "/ping")
        broker.stop()
        assert "trouble with the broker" in hook.wait_request(1).json()["text"]
        wait_for(lambda: target(gateway)["sent"] == 1, "the delivery")
        gateway.restart(wait="listening")
        wait_for(lambda: gateway.stats()["uptime_s"] > 1, "some time without a broker")
        assert len(monitor.requests) == 1
        broker.start()
        monitor.wait_request(2)
        hook.wait_request(2)
        assert states(hook.alerts()) == [("gateway", None, "firing"), ("gateway", None, "resolved")]


def test_rules_and_targets_reload_and_a_bad_one_changes_nothing(start_gateway, hook):
    gateway = start_gateway(config(rules=""))
    gateway.feed("devices/g/a/state", {"t": 0})
    gateway.reload(config())
    wait_for(lambda: firing(gateway), "the new rule to fire")
    gateway.reload(config(to(hook)))
    assert states(hook.wait_request(1).json()["alerts"]) == [("warm", "g/a", "firing")]

    gateway.reload(config(rules=WARM + "clear = -10"))
    gateway.wait_log("edgestate.toml:8: rule.clear: must be at most -15")
    gateway.feed("devices/g/a/state", {"t": -20})
    assert states(hook.wait_request(2).json()["alerts"]) == [("warm", "g/a", "resolved")]


def test_alertmanager_follows_the_alerts(start_gateway, tmp_path):
    manager = Alertmanager(tmp_path)

    def devices():
        return sorted(alert["labels"]["device"] for alert in manager.firing())

    with manager:
        gateway = start_gateway(config(to(manager, "", 'format = "alertmanager"')))
        gateway.feed_many((f"devices/g/{name}/state", {"t": 0}) for name in ("a", "b", 'c "é"'))
        wait_for(lambda: devices() == ["g/a", "g/b", 'g/c "é"'], "three alerts")
        gateway.feed("devices/g/a/state", {"t": -20})
        gateway.request("DELETE", device_path("g/b"))
        wait_for(lambda: devices() == ['g/c "é"'], "two to end")
        wait_for(lambda: target(gateway)["waiting"] == 0, "the outbox to empty")
    # It has forgotten them now, and is told again although nothing has changed.
    with manager:
        gateway.restart()
        [alert] = wait_for(manager.firing, "the alert to be sent again")
        assert alert["labels"]["alertname"] == "warm"
        assert alert["annotations"]["summary"] == firing(gateway)[0]["text"]
        assert run("notify", "--test", "--config", gateway.config_path).returncode == 0
        assert {alert["labels"]["alertname"] for alert in manager.firing()} == {"warm", "test"}


def test_notify_test_verifies_certificates_and_names(tmp_path):
    authority = Authority(tmp_path, "ca")
    file = tmp_path / "edgestate.toml"
    trust = 'ca_file = "ca.crt"'
    with (
        Receiver(authority.issue("right")) as right,
        Receiver(authority.issue("wrong", "DNS:other.invalid")) as wrong,
    ):
        file.write_text(config(to(right, more=trust)))
        done = run("notify", "--test", "--config", file)
        assert (done.returncode, done.stdout) == (0, "json-1: sent\n")

        file.write_text(config(to(wrong, more=trust), to(right), to(right, more=trust)))
        done = run("notify", "--test", "--config", file)
        assert (done.returncode, done.stdout) == (1, "json-3: sent\n")
        mismatch, untrusted = done.stderr.splitlines()
        assert "json-1" in mismatch and "mismatch" in mismatch
        assert "json-2" in untrusted and "not trusted" in untrusted
        assert (len(right.requests), len(wrong.requests)) == (2, 0)


@pytest.mark.parametrize(
    "text, complaint",
    [
        ('[[notify]]\nurl = "127.0.0.1/SECRET"', ":2: notify.url: takes an address"),
        ('[[notify]]\nurl = "http://127.0.0.1"\nformat = "ntfy"', "needs the topic"),
        ('[[notify]]\nurl = "http://127.0.0.1"\nrules = ["bridges"]', 'did you mean "bridge"'),
        ('[[notify]]\nurl = "http://127.0.0.1/SECRET"\n' * 33, "at most 32"),
        ('[[rule]]\nname = "a"\nfield = "t"', "needs above, below or equals"),
        ('[[rule]]\nname = "a"\nfield = "t"\nabove = "5 °C"', ":4: rule.above"),
        ('[[rule]]\nname = "a"\nfield = "t"\nabove = 2\nbelow = 8', "every value would fire"),
        (WARM * 2, 'another rule is named "warm"'),
        (WARM.replace("warm", "bridge"), "built-in"),
        pytest.param(
            "".join(WARM.replace("warm", str(number)) for number in range(1001)),
            "at most 1000",
            id="1001 rules",
        ),
    ],
)
def test_a_bad_setting_is_named(tmp_path, text, complaint):
    file = tmp_path / "edgestate.toml"
    file.write_text(text)
    done = run("notify", "--test", "--config", file)
    assert done.returncode == 2
    assert complaint in done.stderr and "SECRET" not in done.stderr
