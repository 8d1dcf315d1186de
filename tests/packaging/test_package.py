"""The packages in dist/. tests/packaging/run.sh runs these."""

import os
import re
import signal
import socket
import subprocess
import tarfile
from pathlib import Path

import pytest

from support import ROOT, TIMEOUT, Broker, Gateway, wait_for
from support.mirror import mirror_table, wait_mirrored
from support.redis import RedisServer, redis_programs

pytestmark = pytest.mark.skipif(
    "IN_THROWAWAY_ROOT" not in os.environ, reason="it installs a package; use run.sh"
)

CONFIG = Path("/etc/edgestate/edgestate.toml")
STATE = Path("/var/lib/edgestate/edgestate.db")
UNIT = Path("/lib/systemd/system/edgestate.service")
AS_SERVICE_USER = ["setpriv", "--reuid=edgestate", "--regid=edgestate", "--clear-groups"]


def output_of(*command):
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def packages(pattern):
    return sorted((ROOT / "dist").glob(pattern), key=os.path.getmtime)


def service(folder, broker, tracer=(), **env):
    """The unit's command, as the unit's user, but on free ports."""
    unit = UNIT.read_text()
    env.update(re.findall(r"^Environment=(\w+)=(.*)", unit, re.MULTILINE))
    program, *args = re.search(r"^ExecStart=(.*)", unit, re.MULTILINE)[1].split()
    assert program == os.environ["EDGESTATE"]
    return Gateway(folder, broker, env=env, args=args, wrapper=[*tracer, *AS_SERVICE_USER])


def system_calls(names):
    """The calls that systemd means by these names of calls and of @groups."""
    calls = set()
    for name in names:
        if name.startswith("@"):
            listing = output_of("systemd-analyze", "syscall-filter", name)
            calls |= system_calls(re.findall(r"^ +([@\w-]+)$", listing, re.MULTILINE))
        else:
            calls.add(name)
    return calls


def calls_that_the_unit_allows():
    allowed = set()
    for rule in re.findall(r"^SystemCallFilter=(.*)", UNIT.read_text(), re.MULTILINE):
        calls = system_calls(rule.removeprefix("~").split())
        allowed = allowed - calls if rule.startswith("~") else allowed | calls
    return allowed


def test_an_upgrade_keeps_configuration_and_state_and_a_purge_removes_them(installed, tmp_path):
    edited = CONFIG.read_text() + '\n[[group]]\nname = "cellar"\nmatch = ["barn/*"]\n'
    CONFIG.write_text(edited)
    newer = tmp_path / "newer"
    output_of("dpkg-deb", "--raw-extract", installed, newer)
    control = newer / "DEBIAN" / "control"
    control.write_text(control.read_text().replace("Version: ", "Version: 1:"))
    output_of("dpkg-deb", "-Znone", "--build", newer, tmp_path / "newer.deb")

    with Broker(tmp_path / "broker") as broker:
        with service(tmp_path / "before", broker) as gateway:
            gateway.feed("devices/barn/pump/state", {"rpm": 900})
        output_of("dpkg", "--install", tmp_path / "newer.deb")
        with service(tmp_path / "after", broker) as gateway:
            assert gateway.device("barn/pump")["fields"] == {"rpm": 900}
            assert gateway.device("barn/pump")["group"] == "cellar"
            assert gateway.request("GET", "/").status == 200
    assert CONFIG.parent.stat().st_mode & 0o007 == 0

    output_of("dpkg", "--remove", "edgestate")
    assert CONFIG.read_text() == edited and STATE.exists()
    output_of("dpkg", "--purge", "edgestate")
    assert not CONFIG.exists() and not STATE.exists()


def test_the_service_says_that_it_is_ready_and_feeds_the_watchdog(installed, tmp_path):
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as manager:
        address = f"edgestate-test-manager-{os.getpid()}"
        manager.bind(f"\0{address}")
        manager.settimeout(TIMEOUT)
        env = {"NOTIFY_SOCKET": f"@{address}", "WATCHDOG_USEC": "200000"}
        with Broker(tmp_path / "broker") as broker, service(tmp_path / "home", broker, **env):
            heard = {manager.recv(100) for _ in range(3)}
    assert heard == {b"READY=1", b"WATCHDOG=1"}


def test_the_unit_is_enabled_valid_and_hardened(installed):
    assert Path("/etc/systemd/system/multi-user.target.wants/edgestate.service").is_symlink()
    output_of("systemd-analyze", "verify", "--recursive-errors=no", "--man=no", UNIT)
    output_of("systemd-analyze", "security", "--offline=true", "--threshold=25", UNIT)


def test_the_unit_allows_every_system_call_that_the_service_makes(installed, tmp_path):
    trace = tmp_path / "trace"
    tracer = ["strace", "--daemonize", "--follow-forks", "--output", trace]
    redis = RedisServer(tmp_path / "redis", redis_programs()["debian"])
    with Broker(tmp_path / "broker") as broker, redis:
        settings = mirror_table(f"redis://localhost:{redis.port}")
        CONFIG.write_text(settings)
        with service(tmp_path / "home", broker, tracer) as gateway:
            gateway.feed("devices/barn/pump/state", {"rpm": 900})
            wait_mirrored({"barn/pump": {"rpm": 900}}, redis)
            gateway.snapshot()
            CONFIG.write_text(settings + '[[group]]\nname = "cellar"\nmatch = ["barn/*"]\n')
            gateway.signal(signal.SIGHUP)
            wait_for(lambda: gateway.device("barn/pump")["group"] == "cellar", "the reload")

    # What comes before the last execve is the work of setpriv.
    own_part = trace.read_text().rpartition("execve(")[2]
    made = set(re.findall(r"^\d+ +(\w+)\(", own_part, re.MULTILINE))
    assert {"connect", "fdatasync"} <= made
    assert made - calls_that_the_unit_allows() == set()


def complete(*words):
    script = """
        source /usr/share/bash-completion/completions/edgestate
        COMP_WORDS=(edgestate "$@") COMP_CWORD=$#
        _edgestate edgestate "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"
        echo "${COMPREPLY[@]}"
    """
    return output_of("bash", "-c", script, "bash", *words).split()


def test_completion_knows_commands_options_and_values(installed):
    assert complete("sim") == ["simulate"]
    assert complete("--max") == ["--max-memory"]
    assert complete("ls", "--gr") == ["--group"]
    assert complete("ls", "--status", "off") == ["offline"]
    assert complete("ls", "--status", "silent,off") == ["silent,offline"]
    assert complete("--log-level", "=", "d") == ["debug"]
    assert "setpriv" in complete("lease", "barn/pump", "--", "setp")
    assert complete("lease", "barn/pump", "--", "curl", "--t") == []


def test_the_manual_page_has_every_command_and_option(installed):
    page = (ROOT / "toolchains" / "package" / "edgestate.1").read_text().replace("\\-", "-")
    commands = complete("")
    assert set(commands) <= set(re.findall(r'^\.B[IR]? "?(\w+)', page, re.MULTILINE))
    options = set(complete("--"))
    for command in commands:
        options.update(complete(command, "--"))
    assert "--ttl" in options
    assert options - set(re.findall(r"--[a-z-]+", page)) == set()


@pytest.mark.parametrize("package", packages("*.deb"), ids=lambda path: path.name)
def test_lintian_finds_no_error(package):
    output_of("lintian", "--allow-root", package)


@pytest.mark.parametrize("tarball", packages("*.tar.gz"), ids=lambda path: path.name)
def test_a_tarball_holds_a_small_program_and_the_libraries_notices(tarball):
    with tarfile.open(tarball) as archive:
        sizes = {member.name.partition("/")[2]: member.size for member in archive}
    assert 0 < sizes["bin/edgestate"] <= 12_000_000
    for library in ("openssl", "paho.mqtt.c", "paho.mqtt.cpp", "simdjson"):
        assert sizes[f"share/doc/edgestate/third-party/{library}.txt"] > 0
