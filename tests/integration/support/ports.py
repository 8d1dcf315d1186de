"""Loopback ports that parallel test runs do not share."""

import collections
import random
import socket

# Below the kernel's ephemeral range, so that no outgoing connection takes a port during a restart.
_PORTS = range(12000, 32000)
_claims: collections.deque[socket.socket] = collections.deque()
_MOST_CLAIMS = 128
_random = random.SystemRandom()


def free_port() -> int:
    """A port that is free now, and that no other test process will be given."""
    while True:
        port = _random.choice(_PORTS)
        # An abstract socket is a machine-wide lock that ends with its process.
        claim = socket.socket(socket.AF_UNIX)
        try:
            claim.bind(f"\0edgestate-test-port-{port}")
            with socket.socket() as probe:
                probe.bind(("127.0.0.1", port))
        except OSError:
            claim.close()
            continue
        _claims.append(claim)
        if len(_claims) > _MOST_CLAIMS:
            _claims.popleft().close()
        return port


def is_listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0
