"""Desired state and leases in a snapshot as release 0.1.0 wrote it.

They are kept in notes, which tests/unit/snapshot sees only as text. Every later release must
understand them, so the sample is never made again.
"""

import shutil
from pathlib import Path

from support.control import desire, desired, release_lease, renew_lease

SAMPLE = Path(__file__).with_name("format-1-control.db")
LEASE = "ca3669323a91d480d04cc1d49c57cfc4"
FENCE = 1798232364297


def test_desired_state_and_a_lease_of_format_1_are_restored(gateway):
    gateway.stop()
    shutil.copy(SAMPLE, gateway.db)
    gateway.start()

    assert desired(gateway, "barn/lamp") == {"colour.r": 1.5, "name": "x"}
    assert desired(gateway, "barn/valve") == {"open": True}
    refused = desire(gateway, "barn/pump", {"on": True})
    assert refused.status == 423
    assert "irrigation" in refused.text
    renewed = renew_lease(gateway, LEASE).json()
    assert renewed == {"lease": LEASE, "fence": FENCE, "holds": 1, "ttl_s": 3600}

    release_lease(gateway, LEASE)
    assert desired(gateway, "barn/valve") == {}
    assert "cannot read" not in gateway.log()
