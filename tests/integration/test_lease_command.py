"""`edgestate lease`."""

import contextlib
import os
import signal
import subprocess
import time
from pathlib import Path

import pytest

from support import TIMEOUT, command, environment, free_port, run, wait_for
from support.control import ask_lease, release_lease, take_lease
from support.program import EMULATOR

VALVE = "barn/valve"
# Prints the lease, its pid and that of a child in another session. Both ignore SIGTERM.
STUBBORN = "trap '' TERM; setsid sleep 300 & echo $EDGESTATE_LEASE $$ $!; wait"


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except OSError:
        return False


@contextlib.contextmanager
def leasing(gateway, script, ttl="1m"):
    """Yields the process, and the words of the script's first line."""
    with subprocess.Popen(
        command("lease", "--url", gateway.url, "--ttl", ttl, VALVE, "--", "sh", "-c", script),
        env=environment(),
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,  # For the reason that `run` gives.
    ) as process:
        try:
            yield process, process.stdout.readline().split()
        finally:
            process.kill()


def test_the_command_gets_the_lease_and_its_exit_code_comes_back(start_gateway):
    gateway = start_gateway('[http]\ntoken = "a long secret"', token="a long secret")
    script = 'echo "$EDGESTATE_LEASE" "$EDGESTATE_FENCE" "$1"; exit 7'
    result = gateway.client("lease", VALVE, "barn/pump", "--", "sh", "-c", script, "sh", "--ttl")
    assert (result.returncode, result.stderr) == (7, "")
    lease, fence, argument = result.stdout.split()
    assert (len(lease), argument) == (32, "--ttl")
    assert take_lease(gateway, VALVE, "barn/pump")["fence"] > int(fence)


def test_what_stops_it_from_running_is_named(gateway):
    take_lease(gateway, "barn/pump", owner="irrigation")
    for arguments, code, cause in [
        (["--wait", "0", VALVE, "barn/pump", "--", "echo", "ran"], 4, '"irrigation"'),
        ([VALVE, "--", "/no/such/program"], 127, "/no/such/program"),
        ([VALVE], 2, "after --"),
        (["--ttl", "soon", VALVE, "--", "echo", "ran"], 2, "duration"),
    ]:
        result = gateway.client("lease", *arguments)
        assert (result.returncode, result.stdout, cause in result.stderr) == (code, "", True)
    assert run("lease", "--url", f"127.0.0.1:{free_port()}", VALVE, "--", "true").returncode == 3
    take_lease(gateway, VALVE)


def test_a_nested_call_reenters_or_takes_a_lease_of_its_own(gateway):
    def inner(device):
        return [*command("lease", "--url", gateway.url, "--wait", "0", device), "--"]

    show = ["sh", "-c", 'echo "$EDGESTATE_LEASE"; exec "$@"', "sh"]
    result = gateway.client(
        "lease", VALVE, "--", *show, *inner(VALVE), *show, *inner("barn/pump"), *show, "true"
    )
    assert result.returncode == 0, result.stderr
    outer, same, other = result.stdout.split()
    assert outer == same != other
    take_lease(gateway, VALVE, "barn/pump")


def test_it_renews_for_longer_than_the_ttl(gateway):
    with leasing(gateway, "echo started; exec sleep 300", ttl="4s") as (process, _):
        refused = ask_lease(gateway, VALVE, wait="5s")
        assert refused.status == 409 and f"sh (pid {process.pid} on " in refused.text


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGHUP])
def test_it_outlasts_a_restart_and_passes_signals_on(gateway, number):
    with leasing(gateway, "echo started; exec sleep 300") as (process, _):
        gateway.kill()
        gateway.start()
        process.send_signal(number)
        assert process.wait(TIMEOUT) == 128 + number
    take_lease(gateway, VALVE)


@pytest.mark.skipif(bool(EMULATOR), reason="qemu-user does not let a process adopt orphans")
def test_what_the_command_leaves_behind_is_stopped_before_the_release(gateway):
    result = gateway.client("lease", VALVE, "--", "sh", "-c", "setsid sleep 300 & echo $!")
    assert result.returncode == 0
    assert not is_running(int(result.stdout))


def test_the_command_is_stopped_when_the_lease_is_taken_away(gateway):
    script = "trap 'echo tidied; exit' TERM; sleep 300 & echo $EDGESTATE_LEASE $!; wait"
    with leasing(gateway, script) as (process, (lease, child)):
        release_lease(gateway, lease)
        assert process.wait(TIMEOUT) == 6
        assert process.stdout.read() == "tidied\n"
        assert "lease has ended" in process.stderr.read()
        assert not is_running(child)


@pytest.mark.parametrize("fault", ["frozen gateway", "frozen client", "killed client"])
def test_with_no_renewal_everything_is_dead_before_the_lease_runs_out(gateway, fault):
    with leasing(gateway, STUBBORN, ttl="5s") as (process, (_, *pids)):
        if fault == "frozen gateway":
            gateway.signal(signal.SIGSTOP)
            time.sleep(5)
        else:
            os.kill(process.pid, signal.SIGSTOP if fault == "frozen client" else signal.SIGKILL)
            take_lease(gateway, VALVE, wait="1m")
        assert not any(map(is_running, pids))
        gateway.signal(signal.SIGCONT)
        process.send_signal(signal.SIGCONT)
        wait_for(lambda: process.poll() is not None, "the client to end")
        assert process.returncode == (-signal.SIGKILL if fault == "killed client" else 6)
