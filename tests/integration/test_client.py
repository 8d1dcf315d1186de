"""`ls`, `get`, `set`, `rm` and `watch` against a running gateway."""

import contextlib
import http.server
import json
import os
import pty
import re
import ssl
import subprocess
import threading
import time
from collections.abc import Iterator
from pathlib import Path

import pytest

from support.gateway import Gateway
from support.ports import free_port
from support.program import command, environment, run
from support.waiting import TIMEOUT, wait_for

SHORT_BATTERY = """
[[group]]
name = "barn"
field_ttl = { battery = "100ms" }
expect = ["barn/lost"]
"""


def assert_fails(result: subprocess.CompletedProcess[str], code: int, cause: str) -> None:
    assert (result.returncode, result.stdout) == (code, ""), result.stderr
    assert cause in result.stderr
    assert result.stderr.count("\n") == 1


def on_terminal(gateway: Gateway, variables: dict[str, str]) -> bytes:
    reader, writer = pty.openpty()
    with open(reader, "rb", buffering=0) as screen, open(writer, "wb") as terminal:
        env = environment({"TERM": "xterm", "NO_COLOR": "", **variables})
        subprocess.run(command("ls", "--url", gateway.url), stdout=terminal, env=env, check=True)
        return screen.read(4096)


@contextlib.contextmanager
def watching(gateway: Gateway, output: Path, *args: str) -> Iterator[subprocess.Popen[str]]:
    with output.open("w") as file:
        process = subprocess.Popen(
            command("watch", "--url", gateway.url, *args),
            env=environment(),
            stdout=file,
            stderr=subprocess.PIPE,
            text=True,
        )
    with process:
        try:
            assert process.stderr and process.stderr.readline() == f"watching {gateway.url}\n"
            yield process
        finally:
            process.kill()


@contextlib.contextmanager
def other_server(status: int, body: bytes, tls: ssl.SSLContext | None = None) -> Iterator[int]:
    """Gives every GET the same answer, on the port that it yields."""

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            self.send_response(status)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as server:
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server.server_port
        finally:
            server.shutdown()


@pytest.fixture
def barn(start_gateway):
    """`barn/door` is online with a stale battery, `barn/lost` is missing, `yard/gate` offline."""
    gateway = start_gateway(SHORT_BATTERY)
    gateway.feed("devices/barn/door/state", {"open": False, "code": "12", "battery": 87})
    gateway.feed("devices/yard/gate/availability", "offline")
    wait_for(lambda: gateway.stats()["store"]["expired"] == 1, "the battery to go stale")
    return gateway


def test_ls_aligns_its_columns_and_keeps_stale_values_out(barn):
    barn.feed("devices/yard/温室/state", {"a": 1, "b": 2, "c": 3, "d": 4, "e": 5})
    heading, door, lost, gate, wide = barn.client("ls").stdout.splitlines()
    assert door.endswith('open=false code="12" (1 stale)')
    assert lost.split() == ["barn/lost", "missing", "never"]
    assert wide.endswith("a=1 b=2 c=3 +2")
    column = heading.index("STATUS")
    assert door.index("online") == gate.index("offline (announced)") == column
    assert wide.index("online") == column - 2, "two of its characters are double width"


def test_ls_filters(barn):
    def listed(*args):
        devices = json.loads(barn.client("ls", "--json", *args).stdout)["devices"]
        return [device["id"] for device in devices]

    assert listed("--group", "barn") == ["barn/door", "barn/lost"]
    assert listed("--status", "missing,offline") == ["barn/lost", "yard/gate"]
    assert listed("--stale") == ["barn/door"]
    assert listed("GATE") == ["yard/gate"]
    assert listed("nothing") == []
    assert_fails(barn.client("ls", "--status", "asleep"), 4, "status must be")


def test_ls_reads_every_page(gateway):
    gateway.feed_many((f"devices/a/{number:04}/state", {"n": number}) for number in range(1100))
    devices = json.loads(gateway.client("ls", "--json").stdout)["devices"]
    assert [device["fields"]["n"] for device in devices] == list(range(1100))


def test_colour_is_only_for_a_terminal_that_wants_it(barn):
    assert b"\x1b[32monline" in on_terminal(barn, {})
    assert b"\x1b" not in on_terminal(barn, {"NO_COLOR": "1"})
    assert "\x1b" not in barn.client("ls").stdout


def test_get_marks_what_is_stale(barn):
    lines = barn.client("get", "barn/door").stdout.splitlines()
    rows = {line.split()[0]: line for line in lines if line}
    assert rows["open"].split()[:4] == ["open", "false", "fresh", "for"]
    assert rows["battery"].split()[:3] == ["battery", "87", "stale"]
    assert json.loads(barn.client("get", "barn/door", "--json").stdout)["stale"] == {"battery": 87}


def test_get_shows_what_is_desired(barn):
    assert "DESIRED" not in barn.client("get", "barn/door").stdout
    assert barn.request("PATCH", "/api/v1/desired/barn/door", {"open": True}).status == 200
    assert barn.client("get", "barn/door").stdout.split()[-4:] == "DESIRED VALUE open true".split()


def test_get_of_one_field_succeeds_only_while_it_is_fresh(barn):
    assert barn.client("get", "barn/door", "code").stdout == "12\n"
    assert barn.client("get", "barn/door", "code", "--json").stdout == '"12"\n'
    assert_fails(barn.client("get", "barn/door", "battery"), 1, "is stale")
    assert_fails(barn.client("get", "barn/door", "colour"), 1, 'no reading "colour"')
    assert_fails(barn.client("get", "barn/window"), 1, 'no device "barn/window"')


def test_ages_are_for_people(gateway):
    for field, hours in {"a": 3.51, "b": 14.5, "c": 48.5}.items():
        gateway.feed("devices/lab/tank/state", {field: 1, "ts": int(time.time() - hours * 3600)})
    output = gateway.client("get", "lab/tank").stdout
    assert re.findall(r"stale +(\S+) ago", output)[1:] == ["14h", "2d"]
    assert re.search(r"stale +3h3\dm ago", output)


def test_set_reads_values_as_json_or_else_text(gateway):
    device = "lab/50% a+b?#"
    values = ["t=21.5", "big=18446744073709551615", "code=007", 'n="5"', "s=a=b c", "l=[1,2]", "e="]
    assert gateway.client("set", device, "gone=1", *values).returncode == 0
    result = gateway.client("set", device, "gone=null", "t=NaN", "--json")
    assert json.loads(result.stdout)["fields"] == gateway.device(device)["fields"]
    assert gateway.device(device)["fields"] == {
        "t": 21.5,
        "big": 2**64 - 1,
        "code": "007",
        "n": "5",
        "s": "a=b c",
        "l": [1, 2],
        "e": "",
    }
    assert_fails(gateway.client("set", device, "t=1", "oops"), 2, "NAME=VALUE")
    assert_fails(gateway.client("set", device, os.fsdecode(b"t=\xff")), 2, "UTF-8")
    assert gateway.device(device)["fields"]["t"] == 21.5


def test_rm_tells_of_a_mistyped_id(barn):
    result = barn.client("rm", "barn/door")
    assert (result.returncode, result.stdout) == (0, "")
    assert barn.device("barn/door") is None
    assert_fails(barn.client("rm", "barn/door"), 1, "no device")


def test_device_text_cannot_drive_the_terminal(gateway):
    gateway.feed("devices/a/b/state", {"x\x1b[2J": "\x1b]0;title\x07\u009b\n"})
    for args in (["ls"], ["get", "a/b"], ["get", "a/b", "x\x1b[2J"]):
        for form in ([], ["--json"]):
            output = gateway.client(*args, *form).stdout
            assert "title" in output
            assert not set(output) & set("\x1b\x07\u009b")


def test_watch_prints_changes_until_the_gateway_is_lost(barn, tmp_path):
    output = tmp_path / "output"
    with watching(barn, output, "--group", "barn") as process:
        barn.feed("devices/yard/gate/state", {"open": True})
        barn.feed("devices/barn/door/state", {"battery": 86})
        wait_for(lambda: "expire" in output.read_text(), "the expiry")
        barn.feed("devices/barn/door/availability", "offline")
        barn.client("rm", "barn/door")
        wait_for(lambda: "remove" in output.read_text(), "the removal")
        barn.kill()
        assert process.wait(TIMEOUT) == 3
        assert "lost the gateway" in process.stderr.read()
    lines = [line.split()[1:] for line in output.read_text().splitlines()]
    assert lines[-4:] == [
        ["update", "barn/door", "battery=86"],
        ["expire", "barn/door", "battery"],
        ["status", "barn/door", "offline", "(announced)"],
        ["remove", "barn/door", "deleted"],
    ]
    assert "yard" not in output.read_text()


def test_watch_gives_scripts_one_object_a_line(gateway, tmp_path):
    output = tmp_path / "output"
    fields = {"text": "x" * 50_000 + "\u009b"}
    with watching(gateway, output, "a/b", "--json"):
        gateway.feed("devices/a/other/state", fields)
        gateway.feed("devices/a/b/state", fields)
        wait_for(lambda: output.read_text().endswith("\n"), "the event")
    event = json.loads(output.read_text())
    assert (event["type"], event["device"], event["fields"]) == ("update", "a/b", fields)
    assert "\u009b" not in output.read_text()


def test_the_address_and_token_can_come_from_variables(start_gateway):
    gateway = start_gateway('[http]\ntoken = "open-sesame"\nread_token = "only-look"')
    env = {"EDGESTATE_URL": f"localhost:{gateway.port}"}
    assert_fails(run("ls", env=env), 4, "--token")
    env["EDGESTATE_TOKEN"] = "only-look"
    assert run("ls", env=env).returncode == 0
    assert_fails(run("set", "a/b", "c=1", env=env), 4, "reading only")
    assert run("set", "a/b", "c=1", "--token", "open-sesame", env=env).returncode == 0


@pytest.mark.parametrize("line", ["ls", "get a", "set a b=1", "rm a", "watch"])
def test_no_gateway_is_one_clear_line(line):
    url = f"http://127.0.0.1:{free_port()}"
    assert_fails(run(*line.split(), "--url", url), 3, f"no gateway answers at {url}")


@pytest.mark.parametrize("url", ["mqtt://127.0.0.1", "http://", "127.0.0.1:0", "a:secret@[::1]"])
def test_a_bad_url_is_a_usage_error(url):
    result = run("ls", "--url", url)
    assert_fails(result, 2, "--url")
    assert "secret" not in result.stderr


@pytest.mark.parametrize("status, body", [(200, b"<html>"), (200, b"{}"), (404, b""), (502, b"")])
def test_another_server_is_not_taken_for_a_gateway(status, body):
    with other_server(status, body) as port:
        for args in (["ls"], ["get", "a/b"], ["get", "a/b", "c"], ["watch"]):
            assert_fails(run(*args, "--url", f"127.0.0.1:{port}"), 3, "gateway")


def test_https_checks_the_certificate_and_its_name(tmp_path):
    key, certificate = tmp_path / "key.pem", tmp_path / "certificate.pem"
    request = "openssl req -x509 -newkey ed25519 -nodes -subj /CN=localhost".split()
    subprocess.run([*request, "-keyout", key, "-out", certificate], check=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate, key)
    trusting = {"SSL_CERT_FILE": str(certificate)}
    with other_server(200, b'{"devices":[],"next":null}', tls) as port:
        assert run("ls", "--url", f"https://localhost:{port}", env=trusting).returncode == 0
        assert_fails(run("ls", "--url", f"https://localhost:{port}"), 3, "not trusted")
        assert_fails(run("ls", "--url", f"https://127.0.0.1:{port}", env=trusting), 3, "mismatch")
