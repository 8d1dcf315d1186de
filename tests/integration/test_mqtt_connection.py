"""Reaching a broker: transports, logins and TLS, and what is said when they fail."""

import glob
import json
import subprocess

import pytest
from support import free_port, wait_for
from support.certificates import Authority

PASSWORD = "correct-horse-battery"


def assert_works(gateway, mqtt):
    mqtt.publish("devices/barn/a/state", {"t": 1})
    assert wait_for(lambda: gateway.device("barn/a"))["fields"] == {"t": 1}


def assert_fails_with(gateway, *phrases):
    """The cause and the fix are on one line of the log, and in the answer of /healthz."""
    wait_for(lambda: phrases[0] in gateway.request("GET", "/healthz").text, phrases[0])
    [line] = [line for line in gateway.log().splitlines() if phrases[0] in line]
    health = gateway.request("GET", "/healthz")
    assert health.status == 503
    for phrase in phrases:
        assert phrase in line
        assert phrase in health.json()["detail"]


def test_it_starts_before_its_broker(start_gateway, broker, connect):
    broker.stop()
    gateway = start_gateway(wait="listening")
    assert_fails_with(gateway, "Connection refused", broker.url, "mqtt.url")
    broker.start()
    gateway.wait_healthy()
    assert_works(gateway, connect())
    assert gateway.stats()["mqtt"]["reconnects"] == 0


def test_websockets(start_gateway, start_broker, connect):
    port = free_port()
    broker = start_broker(f"listener {port} 127.0.0.1\nprotocol websockets\nsocket_domain ipv4")
    assert_works(start_gateway(broker=f"ws://127.0.0.1:{port}"), connect(broker.port))


def test_the_wrong_scheme_is_named(start_gateway, broker):
    gateway = start_gateway(broker=f"mqtts://127.0.0.1:{broker.port}", wait="listening")
    assert_fails_with(gateway, "TLS handshake failed", "mqtt.url")


def test_a_web_proxy_in_the_environment_is_not_used(start_gateway, mqtt):
    assert_works(start_gateway(env={"http_proxy": f"http://127.0.0.1:{free_port()}"}), mqtt)


@pytest.fixture
def guarded(start_broker, tmp_path):
    passwords = tmp_path / "passwords"
    subprocess.run(["mosquitto_passwd", "-b", "-c", passwords, "pi", PASSWORD], check=True)
    return start_broker(f"password_file {passwords}", anonymous=False)


def assert_kept_secret(gateway, secret):
    routes = ["/healthz", "/api/v1/stats", "/metrics"]
    for text in [gateway.log(), *(gateway.request("GET", route).text for route in routes)]:
        assert secret not in text


def test_a_password_in_the_url_logs_in_and_stays_secret(start_gateway, guarded, connect):
    gateway = start_gateway(
        broker=f"mqtt://pi:{PASSWORD}@127.0.0.1:{guarded.port}", args=["--log-level", "trace"]
    )
    assert_works(gateway, connect(guarded.port, username="pi", password=PASSWORD))
    assert_kept_secret(gateway, PASSWORD)


@pytest.mark.parametrize("version", ["5", "3.1.1"])
def test_a_refused_login_is_one_line_however_often_it_is_tried(start_gateway, guarded, version):
    gateway = start_gateway(
        f'mqtt = {{ version = "{version}", username = "pi", password = "mistyped-secret" }}',
        broker=guarded,
        wait="listening",
    )
    wait_for(lambda: guarded.log().count("not authorised") >= 3, "three attempts")
    assert_fails_with(gateway, "refused the login", "mqtt.password")
    assert_kept_secret(gateway, "mistyped-secret")


@pytest.mark.parametrize("version", ["5", "3.1.1"])
def test_a_refused_filter_is_reported_and_the_others_work(
    start_gateway, start_broker, connect, tmp_path, version
):
    # Mosquitto's plain access file grants every subscription; only this plugin refuses one.
    [plugin] = glob.glob("/usr/lib/*/mosquitto_dynamic_security.so")[:1]
    rules = tmp_path / "rules.json"
    allowed = {"acltype": "subscribePattern", "topic": "devices/#", "allow": True}
    rules.write_text(
        json.dumps(
            {
                "defaultACLAccess": {"publishClientSend": True, "publishClientReceive": True},
                "roles": [{"rolename": "reader", "acls": [allowed]}],
                "groups": [{"groupname": "all", "roles": [{"rolename": "reader"}]}],
                "anonymousGroup": "all",
            }
        )
    )
    broker = start_broker(f"plugin {plugin}\nplugin_opt_config_file {rules}")
    gateway = start_gateway(
        f"""
        mqtt = {{ version = "{version}", presets = ["native"] }}
        [[source]]
        name = "closed"
        topic = "closed/{{device}}"
        """,
        broker=broker,
    )
    link = gateway.stats()["mqtt"]
    assert link["refused_filters"] == ["closed/+"]
    assert "mqtt.presets" in link["problem"]
    assert link["problem"] in gateway.log()
    assert_works(gateway, connect(broker.port))


@pytest.fixture
def authority(tmp_path):
    return Authority(tmp_path, "authority")


@pytest.fixture
def start_tls(start_broker, authority):
    """Returns the broker, whose own port stays plain, and the URL of its TLS listener."""

    def start(valid_for="IP:127.0.0.1", settings="", scheme="mqtts"):
        identity = authority.issue("broker", valid_for)
        port = free_port()
        broker = start_broker(
            f"listener {port} 127.0.0.1\ncafile {authority.certificate}\n"
            f"certfile {identity.certificate}\nkeyfile {identity.key}\n{settings}"
        )
        return broker, f"{scheme}://127.0.0.1:{port}"

    return start


def tls_config(authority, identity=None):
    config = f'[mqtt]\nca_file = "{authority.certificate}"\n'
    if identity:
        config += f'cert_file = "{identity.certificate}"\nkey_file = "{identity.key}"\n'
    return config


@pytest.mark.parametrize(
    "scheme, settings", [("mqtts", ""), ("wss", "protocol websockets\nsocket_domain ipv4")]
)
def test_tls(start_gateway, start_tls, authority, connect, scheme, settings):
    broker, url = start_tls(settings=settings, scheme=scheme)
    assert_works(start_gateway(tls_config(authority), broker=url), connect(broker.port))


def test_tls_refuses_a_certificate_for_another_host(start_gateway, start_tls, authority):
    _, url = start_tls(valid_for="DNS:elsewhere.invalid")
    gateway = start_gateway(tls_config(authority), broker=url, wait="listening")
    assert_fails_with(gateway, "not issued to 127.0.0.1", "mqtt.url")


def test_tls_refuses_an_unknown_authority(start_gateway, start_tls, tmp_path):
    _, url = start_tls()
    gateway = start_gateway(tls_config(Authority(tmp_path, "other")), broker=url, wait="listening")
    assert_fails_with(gateway, "not trusted", "mqtt.ca_file")


def test_client_certificates(start_gateway, start_tls, authority, connect):
    broker, url = start_tls(settings="require_certificate true")
    without = start_gateway(tls_config(authority), broker=url, wait="listening")
    assert_fails_with(without, "client certificate", "mqtt.cert_file")

    identity = authority.issue("gateway")
    assert_works(start_gateway(tls_config(authority, identity), broker=url), connect(broker.port))


def test_a_key_that_does_not_match_is_named(start_gateway, start_tls, authority):
    _, url = start_tls(settings="require_certificate true")
    mixed = authority.issue("one")._replace(key=authority.issue("another").key)
    gateway = start_gateway(tls_config(authority, mixed), broker=url, wait="listening")
    assert_fails_with(gateway, "cannot use the client certificate", "mqtt.key_file")
