"""The Home Assistant add-on's start script and proxy, against a stand-in for the Supervisor."""

import contextlib
import http.server
import json
import os
import re
import shutil
import signal
import socket
import subprocess
import tarfile
import threading
from pathlib import Path

import pytest
import yaml
from releases import NATIVE, VERSION, architectures_with, fetch, release_file, running

from support import TIMEOUT, Broker, MqttClient, wait_for

INGRESS_ADDRESS = "172.30.32.2"
OTHER_ADDON = "172.30.33.7"
SUPERVISOR_TOKEN = "given-by-the-supervisor"
LOGIN = {"username": "addons", "password": 'a "$tricky" one'}


class Supervisor(http.server.BaseHTTPRequestHandler):
    """Answers as supervisor/api/services.py does."""

    def do_GET(self):
        if self.headers["Authorization"] != f"Bearer {SUPERVISOR_TOKEN}":
            status, body = 401, {}
        elif self.path == "/services/mqtt" and self.server.mqtt:
            status, body = 200, {"result": "ok", "data": self.server.mqtt}
        else:
            status, body = 400, {"result": "error", "message": "Service not enabled"}
        self.send_response(status)
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())


def unpack(architecture, folder):
    with tarfile.open(release_file(architecture, ".addon.tgz")) as archive:
        archive.extractall(folder)
    return folder / "edgestate"


@pytest.fixture
def supervisor(own_network):
    own_network("supervisor")
    own_network("core-mosquitto")
    for address in (INGRESS_ADDRESS, OTHER_ADDON):
        subprocess.run(["ip", "address", "add", address, "dev", "lo"], check=True)
    with http.server.HTTPServer(("127.0.0.1", 80), Supervisor) as server:
        server.mqtt = None
        threading.Thread(target=server.serve_forever, args=[0.05]).start()
        yield server
        server.shutdown()


@pytest.fixture
def broker(own_network, tmp_path):
    passwords = tmp_path / "passwords"
    subprocess.run(["mosquitto_passwd", "-b", "-c", passwords, *LOGIN.values()], check=True)
    with Broker(tmp_path / "broker", f"password_file {passwords}", anonymous=False) as started:
        yield started


@pytest.fixture
def start_addon(supervisor, tmp_path):
    addon = unpack(NATIVE, tmp_path)
    subprocess.run(["dpkg-deb", "--extract", addon / "edgestate.deb", tmp_path / "deb"], check=True)
    path = f"{tmp_path}/deb/usr/bin:/usr/bin:/usr/sbin"
    for volume in ("/data", "/config"):
        shutil.rmtree(volume, ignore_errors=True)
        os.mkdir(volume)

    def stop_proxy():
        with contextlib.suppress(FileNotFoundError):
            pid = int(Path("/run/ingress.pid").read_text())
            os.kill(pid, signal.SIGTERM)
            wait_for(lambda: not Path("/run/ingress.pid").exists(), "nginx to stop")

    with contextlib.ExitStack() as cleanup:

        def start(options, **popen_options):
            Path("/data/options.json").write_text(json.dumps(options))
            env = {"PATH": path, "SUPERVISOR_TOKEN": SUPERVISOR_TOKEN}
            cleanup.callback(stop_proxy)
            return cleanup.enter_context(running([addon / "start.sh"], env=env, **popen_options))

        yield start


def through_ingress(path, method="GET"):
    return fetch(8099, path, method, source=INGRESS_ADDRESS)


def test_it_takes_the_supervisors_broker_and_serves_ingress_alone(start_addon, supervisor, broker):
    supervisor.mqtt = {"host": "core-mosquitto", "port": broker.port, "ssl": False, **LOGIN}
    Path("/config/edgestate.toml").write_text('[[group]]\nname = "cellar"\nmatch = ["barn/*"]\n')
    addon = start_addon({})
    wait_for(lambda: through_ingress("/healthz").status == 200, "the gateway")

    page = through_ingress("/")
    assert page.headers["Content-Security-Policy"].endswith("frame-ancestors 'self'")
    assert not re.findall(r'(?:src|href)="/', page.text), "ingress serves it under a longer path"
    assert fetch(8099, "/", source=OTHER_ADDON).status == 403
    assert fetch(8470, "/", source=OTHER_ADDON).status == 401

    with socket.create_connection(("127.0.0.1", 8099), TIMEOUT, (INGRESS_ADDRESS, 0)) as events:
        events.sendall(b"GET /api/v1/events HTTP/1.1\r\nHost: homeassistant.local:8123\r\n\r\n")
        lines = events.makefile("rb")
        assert b" 200 " in lines.readline()
        with MqttClient(broker.port, **LOGIN) as device:
            device.publish("devices/barn/pump/state", {"rpm": 900})
            assert any(b"barn/pump" in line for line in lines)
    assert through_ingress("/api/v1/devices/barn/pump").json()["group"] == "cellar"
    assert through_ingress("/api/v1/devices/barn/pump", "DELETE").status == 204

    addon.terminate()
    assert addon.wait(TIMEOUT) == 0
    assert Path("/data/edgestate.db").exists()


def test_its_options_name_another_broker_and_a_token(start_addon, broker):
    token = "a-token-of-some-length"
    start_addon({"broker": broker.url, "token": token, **LOGIN})
    wait_for(lambda: through_ingress("/healthz").status == 200, "the gateway")
    assert through_ingress("/api/v1/stats").status == 200
    assert fetch(8470, "/api/v1/stats", token=token).status == 200


def test_without_a_broker_it_says_what_to_do(start_addon):
    addon = start_addon({}, stderr=subprocess.PIPE)
    assert addon.wait(TIMEOUT) == 1
    assert b"install and start the Mosquitto add-on" in addon.stderr.read()


@pytest.mark.parametrize("architecture", architectures_with(".addon.tgz"))
def test_its_description_fits_its_files(architecture, tmp_path):
    addon = unpack(architecture, tmp_path)
    config = yaml.safe_load((addon / "config.yaml").read_text())
    assert config["version"] == VERSION
    assert config["arch"] == [{"arm64": "aarch64", "armhf": "armv7"}.get(architecture, "amd64")]
    assert f"listen {config['ingress_port']};" in (addon / "ingress.conf").read_text()
    texts = yaml.safe_load((addon / "translations" / "en.yaml").read_text())
    assert texts["configuration"].keys() == config["schema"].keys()

    dockerfile = (addon / "Dockerfile").read_text()
    assert re.search(r"^FROM \S+/debian:\d+-slim$", dockerfile, re.MULTILINE)
    for files in re.findall(r"^COPY (.*) \S+$", dockerfile, re.MULTILINE):
        assert all((addon / name).exists() for name in files.split())
