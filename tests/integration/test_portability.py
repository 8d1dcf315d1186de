"""What differs between machines: word size, the sign of char, page size and the range of time_t."""

import math
import os
import sys
import time
from datetime import datetime, timezone

import pytest

from support import ROOT, free_port, program
from support.certificates import Authority
from support.faketime import faketime_variables

pytestmark = pytest.mark.portability

BUILDS = {
    "host": (ROOT / "build" / "edgestate", []),
    "arm64": (ROOT / "build-arm64" / "edgestate", ["qemu-aarch64"]),
    "arm32": (ROOT / "build-arm32" / "edgestate", ["qemu-arm"]),
}

# Names of each length up to eight put the values after them at every alignment.
EXTREMES = {
    "a": 2**31,
    "bb": 2**32 + 1,
    "ccc": -(2**63),
    "dddd": 2**64 - 1,
    "eeeee": 0.1 + 0.2,
    "ffffff": -1.7976931348623157e308,
    "ggggggg": 5e-324,
    "größe°": "ÿ€😀\x7f",
    "list": [2**53 + 1, "é", [True]],
}
LONG_TTL = '[[group]]\nname = "default"\nttl = "100d"'


def test_extreme_values_and_ages_past_32_bits_of_milliseconds_survive_a_restart(start_gateway):
    gateway = start_gateway(LONG_TTL + "\n[clock]\ntrusted = true")
    sixty_days = 60 * 86400
    gateway.feed("devices/zähler/ü/state", {**EXTREMES, "ts": int(time.time()) - sixty_days})
    gateway.restart()
    device = gateway.device("zähler/ü")
    assert device["fields"] == EXTREMES
    assert sixty_days <= device["meta"]["a"]["age_s"] < sixty_days + 3600


@pytest.mark.skipif(not program.EMULATOR, reason="./run cross runs it")
@pytest.mark.parametrize("other", [name for name in BUILDS if BUILDS[name][0] != program.PROGRAM])
def test_a_snapshot_goes_to_another_architecture_and_back(start_gateway, monkeypatch, other):
    path, emulator = BUILDS[other]
    if not path.exists():
        pytest.skip(f"there is no {other} build")
    gateway = start_gateway(LONG_TTL)
    gateway.feed("devices/from/here/state", EXTREMES)
    with monkeypatch.context() as patch:
        patch.setattr(program, "PROGRAM", path)
        patch.setattr(program, "EMULATOR", emulator)
        gateway.restart()
    assert gateway.device("from/here")["fields"] == EXTREMES
    gateway.feed("devices/from/there/state", EXTREMES)
    gateway.restart()
    assert [device["fields"] for device in gateway.devices()] == [EXTREMES, EXTREMES]


@pytest.mark.skipif(not program.EMULATOR, reason="only the emulator can change the page size")
def test_the_cap_holds_with_the_16_kb_pages_of_a_pi_5(start_gateway):
    gateway = start_gateway('[store]\nmax_memory = "1MiB"', env={"QEMU_PAGESIZE": "16384"})
    gateway.feed_many(
        (f"devices/g/{number}/state", {"text": f"{number:x<{number % 4000}}"})
        for number in range(1500)
    )
    store = gateway.stats()["store"]
    assert store["evicted"] > 0
    assert store["used_bytes"] <= 2**20
    assert gateway.device("g/1499")["fields"] == {"text": f"{1499:x<1499}"}


@pytest.mark.skipif(not program.EMULATOR, reason="./run cross runs it")
def test_it_works_in_2040_with_tls(start_broker, start_gateway, monkeypatch, tmp_path):
    then = datetime(2040, 2, 29, 12, tzinfo=timezone.utc).timestamp()
    # The library acts on the emulator, so the program's own system calls get the date.
    future = {**faketime_variables(tmp_path), "FAKETIME": f"{math.ceil(then - time.time()):+d}"}
    with monkeypatch.context() as patch:
        for name, value in future.items():
            patch.setenv(name, value)
        authority = Authority(tmp_path, "authority")
        certificate, key = authority.issue("broker")
    port = free_port()
    gateway = start_gateway(
        f'{LONG_TTL}\n[clock]\ntrusted = true\n[mqtt]\nca_file = "{authority.certificate}"',
        broker=start_broker(f"listener {port} 127.0.0.1\ncertfile {certificate}\nkeyfile {key}"),
        env={**future, "EDGESTATE_BROKER": f"mqtts://127.0.0.1:{port}", "TZ": "UTC"},
        wrapper=[sys.executable, ROOT / "tests/integration/support/end_dated_waits.py"],
    )
    assert gateway.log().startswith("2040-02-29 12:")
    gateway.feed("devices/barn/pump/state", {"rpm": 900, "ts": "2040-02-28T12:00:00Z"})
    assert gateway.stop() == 0
    os.utime(gateway.db, (then, then))
    gateway.start()
    device = gateway.device("barn/pump")
    assert device["fields"] == {"rpm": 900}
    assert device["last_seen"].startswith("2040-02-29T12:")
    assert 86400 - 1 <= device["meta"]["rpm"]["age_s"] < 86400 + 3600
