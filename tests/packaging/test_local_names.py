"""The static programs find a broker by its .local name, from python-zeroconf's responder."""

import socket
import subprocess
import tarfile

import pytest
import zeroconf
from releases import EMULATORS, architectures_with, fetch, release_file, running

from support import Broker, wait_for

ADDRESS = "192.0.2.7"
STATIC = [name for name in architectures_with(".tar.gz") if name in EMULATORS]


@pytest.fixture
def responder(own_network):
    for change in (f"address add {ADDRESS} dev lo", f"route add 224.0.0.0/4 dev lo src {ADDRESS}"):
        subprocess.run(["ip", *change.split()], check=True)
    service = zeroconf.ServiceInfo(
        "_mqtt._tcp.local.",
        "broker._mqtt._tcp.local.",
        port=1883,
        addresses=[socket.inet_aton(ADDRESS)],
        server="homeassistant.local.",
    )
    with zeroconf.Zeroconf(interfaces=[ADDRESS]) as started:
        started.register_service(service)
        yield


@pytest.mark.parametrize("architecture", STATIC)
def test_a_local_name_is_found_only_if_a_machine_has_it(architecture, responder, tmp_path):
    with tarfile.open(release_file(architecture, ".tar.gz")) as archive:
        archive.extractall(tmp_path)
    program = [EMULATORS[architecture], *tmp_path.glob("*/bin/edgestate")]

    def health_at(host):
        command = [*program, "health", "--url", host]
        return subprocess.run(command, capture_output=True, text=True)

    options = ["--broker", "homeassistant.local", "--listen", ":8470", "--anonymous", "read"]
    with Broker(tmp_path / "broker", f"listener 1883 {ADDRESS}"):
        with running([*program, *options], cwd=tmp_path):
            wait_for(lambda: fetch(8470, "/healthz").status == 200, "the broker to be found")
            assert health_at("HomeAssistant.Local.").returncode == 0
            assert health_at("nobody.local").returncode == 3
