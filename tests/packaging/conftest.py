import ctypes
import os
import subprocess

import pytest
from releases import NATIVE, release_file

CLONE_NEWNET = 0x40000000


@pytest.fixture
def installed():
    """This machine's package, newly installed."""
    if "IN_THROWAWAY_ROOT" not in os.environ:
        pytest.skip("it installs a package; use run.sh")
    package = release_file(NATIVE, ".deb")
    subprocess.run(["dpkg", "--purge", "edgestate"], check=True)
    subprocess.run(["dpkg", "--install", package], check=True)
    return package


@pytest.fixture
def own_network():
    """Puts the test in a network that has only loopback, where the usual ports are free.

    It gives a function that maps a name to 127.0.0.1 for the length of the test.
    """
    if "IN_THROWAWAY_ROOT" not in os.environ:
        pytest.skip("it changes system files; use run.sh")
    libc = ctypes.CDLL(None, use_errno=True)
    with open("/proc/thread-self/ns/net") as usual, open("/etc/hosts", "a") as hosts:
        size = hosts.tell()
        assert libc.unshare(CLONE_NEWNET) == 0, os.strerror(ctypes.get_errno())
        try:
            subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
            yield lambda name: print(f"\n127.0.0.1 {name}", file=hosts, flush=True)
        finally:
            hosts.truncate(size)
            assert libc.setns(usual.fileno(), CLONE_NEWNET) == 0
