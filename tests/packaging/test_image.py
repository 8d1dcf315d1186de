"""The OCI images: umoci unpacks each, and its program runs in that root as the image's user."""

import json
import os
import re
import shutil
import subprocess
import tarfile
from pathlib import Path

import pytest
import yaml
from releases import EMULATORS, NATIVE, VERSION, architectures_with, fetch, release_file, running

from support import ROOT, TIMEOUT, Broker, MqttClient, wait_for
from support.certificates import Authority
from support.ports import is_listening

pytestmark = pytest.mark.usefixtures("own_network")

FOLDER = ROOT / "packaging" / "container"
PLATFORMS = {"amd64": ("amd64", None), "arm64": ("arm64", None), "armhf": ("arm", "v7")}


class Image:
    def __init__(self, architecture, folder):
        self.archive = release_file(architecture, ".oci.tar")
        with tarfile.open(self.archive) as archive:
            archive.extractall(folder / "layout")
        unpack = ["umoci", "unpack", "--image", f"{folder}/layout:{VERSION}", folder / "bundle"]
        subprocess.run(unpack, check=True)
        self.root = folder / "bundle" / "rootfs"
        self.description = self.inspect("oci-archive")
        self.config = self.description["config"]
        self.emulator = [] if architecture == NATIVE else [self.add_emulator(architecture)]
        # What an engine adds.
        (self.root / "etc").mkdir()
        shutil.copy("/etc/hosts", self.root / "etc")

    def add_emulator(self, architecture):
        program = shutil.which(EMULATORS[architecture])
        libraries = re.findall(r"/\S+", subprocess.check_output(["ldd", program], text=True))
        subprocess.run(["cp", "--dereference", "--parents", *libraries, self.root], check=True)
        shutil.copy(program, self.root / "emulator")
        return "/emulator"

    def inspect(self, transport):
        command = ["skopeo", "inspect", "--config", "--raw", f"{transport}:{self.archive}"]
        return json.loads(subprocess.check_output(command))

    def started(self, command=None, stderr=None, **variables):
        enter = [shutil.which("chroot"), f"--userspec={self.config['User']}", self.root]
        env = dict(variable.split("=", 1) for variable in self.config["Env"]) | variables
        command = command or self.config["Entrypoint"]
        return running([*enter, *self.emulator, *command], env=env, stderr=stderr)

    def is_healthy(self):
        kind, *command = self.config["Healthcheck"]["Test"]
        assert kind == "CMD"
        with self.started(command, subprocess.DEVNULL) as check:
            return check.wait(TIMEOUT) == 0


@pytest.mark.parametrize("architecture", architectures_with(".oci.tar"))
def test_an_image_keeps_readings_in_its_volume_and_knows_its_health(architecture, tmp_path):
    image = Image(architecture, tmp_path)
    assert image.archive.stat().st_size < 15_000_000
    assert image.inspect("docker-archive") == image.description
    platform = image.description["architecture"], image.description.get("variant")
    assert platform == PLATFORMS[architecture]
    assert os.listdir(image.root / "usr" / "bin") == ["edgestate"]

    def pump():
        return fetch(8470, "/api/v1/devices/barn/pump").json()

    with Broker(tmp_path / "broker") as broker:
        settings = {"EDGESTATE_BROKER": broker.url, "EDGESTATE_ANONYMOUS": "read"}
        assert not image.is_healthy()
        with image.started(**settings) as gateway, MqttClient(broker.port) as device:
            wait_for(image.is_healthy)
            device.publish("devices/barn/pump/state", {"rpm": 900})
            wait_for(lambda: pump().get("fields") == {"rpm": 900}, "the reading")
            gateway.terminate()
            assert gateway.wait(TIMEOUT) == 0
        assert (image.root / "data" / "edgestate.db").stat().st_uid == 65532

        with image.started(**settings):
            wait_for(image.is_healthy)
            assert "rpm" in pump()["meta"]
            broker.stop()
            wait_for(lambda: not image.is_healthy(), "the check to fail")


@pytest.mark.parametrize("architecture", architectures_with(".oci.tar"))
def test_an_image_trusts_the_authorities_in_its_bundle(architecture, tmp_path):
    image = Image(architecture, tmp_path)
    bundle = image.root / "usr" / "lib" / "ssl" / "cert.pem"
    assert bundle.read_text().count("BEGIN CERTIFICATE") > 100
    authority = Authority(tmp_path, "authority")
    server = authority.issue("broker")
    with bundle.open("a") as file:
        file.write(authority.certificate.read_text())
    listener = f"listener 8883 127.0.0.1\ncertfile {server.certificate}\nkeyfile {server.key}"
    with Broker(tmp_path / "broker", listener):
        with image.started(EDGESTATE_BROKER="mqtts://127.0.0.1", EDGESTATE_ANONYMOUS="read"):
            wait_for(image.is_healthy)


def test_the_dockerfile_has_the_settings_of_the_images():
    last_stage = (ROOT / "Dockerfile").read_text().rpartition("FROM scratch")[2]
    said = dict(re.findall(r"^([A-Z]+) (.*)", last_stage, re.MULTILINE))
    assert json.loads((FOLDER / "config.json").read_text()) == {
        "User": said["USER"],
        "Env": said["ENV"].split(),
        "Entrypoint": json.loads(said["ENTRYPOINT"]),
        "WorkingDir": said["WORKDIR"],
        "Volumes": dict.fromkeys(json.loads(said["VOLUME"]), {}),
        "ExposedPorts": {said["EXPOSE"]: {}},
        "Healthcheck": {"Test": ["CMD", *json.loads(said["HEALTHCHECK"].removeprefix("CMD"))]},
    }


def test_the_services_of_the_compose_file_work_together(own_network, tmp_path):
    no_secrets = tmp_path / ".env"
    no_secrets.touch()
    compose = ["/usr/bin/docker-compose", "-f", FOLDER / "compose.yaml", "--env-file", no_secrets]
    without_secrets = subprocess.run([*compose, "config"], env={}, capture_output=True, text=True)
    assert without_secrets.returncode != 0 and "set it in .env" in without_secrets.stderr

    secrets = {"MQTT_PASSWORD": "two words", "EDGESTATE_TOKEN": "open-sesame"}
    resolved = subprocess.check_output([*compose, "config"], env=secrets, text=True)
    services = yaml.safe_load(resolved.replace("$$", "$"))["services"]
    assert services["edgestate"]["image"] == f"edgestate:{VERSION}"

    # Debian's Mosquitto stands in for the image's.
    for folder in ("config", "data"):
        Path("/mosquitto", folder).mkdir(parents=True)
    shutil.copy(FOLDER / "mosquitto.conf", "/mosquitto/config")
    own_network("mosquitto")
    image = Image(NATIVE, tmp_path)
    broker_env = services["mosquitto"]["environment"] | {"PATH": "/usr/bin:/usr/sbin"}
    with running(services["mosquitto"]["command"], env=broker_env):
        wait_for(lambda: is_listening(1883), "Mosquitto")
        with image.started(**services["edgestate"]["environment"]):
            wait_for(image.is_healthy)
            assert fetch(8470, "/").status == 401
            assert fetch(8470, "/", token="open-sesame").status == 200
        anonymous = ["mosquitto_pub", "-h", "127.0.0.1", "-t", "a", "-m", "b"]
        assert "not authorised" in subprocess.run(anonymous, capture_output=True, text=True).stderr
