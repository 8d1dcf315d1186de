"""The mirror over TLS, and its timeout."""

import pytest

from support import free_port, wait_for
from support.certificates import Authority
from support.mirror import fresh, mirror_table, wait_error, wait_mirrored
from support.redis import RedisServer, redis_programs, tls_settings

DEBIAN = redis_programs()["debian"]


@pytest.fixture
def authority(tmp_path):
    return Authority(tmp_path, "authority")


@pytest.fixture
def files(authority):
    certificate, key = authority.issue("gateway")
    paths = {"ca_file": authority.certificate, "cert_file": certificate, "key_file": key}
    return {name: str(path) for name, path in paths.items()}


@pytest.mark.portability
def test_a_fleet_arrives_with_a_client_certificate(start_gateway, authority, files, tmp_path):
    port = free_port()
    settings = tls_settings(authority, port, "DNS:localhost")
    with RedisServer(tmp_path / "redis", DEBIAN, settings) as server:
        gateway = start_gateway(mirror_table(f"valkeys://localhost:{port}", **files))
        gateway.feed_many((f"devices/g/{n}/state", {"text": "x" * 1000}) for n in range(100))
        assert len(fresh(gateway)) == 100
        wait_mirrored(fresh(gateway), server)


def test_a_sentinel_and_its_master(start_gateway, authority, files, tmp_path):
    port, sentinel_port = free_port(), free_port()
    watching = f"tls-replication yes\nsentinel monitor plant 127.0.0.1 {port} 1\n"
    with RedisServer(tmp_path / "master", DEBIAN, tls_settings(authority, port)) as master:
        settings = tls_settings(authority, sentinel_port) + watching
        with RedisServer(tmp_path / "sentinel", DEBIAN.with_name("redis-sentinel"), settings):
            url = f"rediss://127.0.0.1:{sentinel_port}"
            config = mirror_table(url, mode="sentinel", master_name="plant", **files)
            gateway = start_gateway(config)
            gateway.feed("devices/g/a/state", {"v": 1})
            wait_mirrored({"g/a": {"v": 1}}, master)


def test_a_cluster(start_gateway, authority, files, tmp_path):
    port = free_port()
    settings = f"cluster-enabled yes\ncluster-port {free_port()}\ntls-cluster yes\n"
    with RedisServer(tmp_path / "node", DEBIAN, tls_settings(authority, port) + settings) as node:
        node.call("CLUSTER", "ADDSLOTSRANGE", 0, 16383)
        wait_for(lambda: "cluster_state:ok" in node.call("CLUSTER", "INFO"), "the cluster")
        gateway = start_gateway(mirror_table(f"rediss://127.0.0.1:{port}", mode="cluster", **files))
        gateway.feed("devices/g/a/state", {"v": 1})
        wait_mirrored({"g/a": {"v": 1}}, node)


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ("another name", "not trusted: hostname mismatch"),
        ("another address", "not trusted: IP address mismatch"),
        ("another authority", "its certificate is not trusted"),
        ("the system's authorities", "its certificate is not trusted"),
        ("another key", "key_file must hold the key of cert_file"),
        ("no client certificate", "the connection failed"),
    ],
)
def test_a_wrong_certificate_is_refused(start_gateway, authority, files, tmp_path, fault, cause):
    host = "localhost" if fault == "another name" else "127.0.0.1"
    valid_for = "IP:127.0.0.2" if fault == "another address" else "IP:127.0.0.1,DNS:other.example"
    if fault == "another authority":
        files["ca_file"] = str(Authority(tmp_path, "stranger").certificate)
    elif fault == "the system's authorities":
        del files["ca_file"]
    elif fault == "another key":
        files["key_file"] = str(authority.issue("other").key)
    elif fault == "no client certificate":
        del files["cert_file"], files["key_file"]

    port = free_port()
    settings = tls_settings(authority, port, valid_for)
    with RedisServer(tmp_path / "redis", DEBIAN, settings) as server:
        gateway = start_gateway(mirror_table(f"rediss://{host}:{port}", password="s3cret", **files))
        assert not wait_error(gateway, cause)["connected"]
        assert "cmdstat_auth" not in server.info()


def test_the_timeout_can_be_set(start_gateway, tmp_path):
    with RedisServer(tmp_path / "redis", DEBIAN) as server:
        server.freeze()
        wait_error(start_gateway(mirror_table(server.url, timeout="250ms")), "no answer for 0.25 s")
