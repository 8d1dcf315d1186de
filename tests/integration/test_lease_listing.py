"""Seeing who holds what, and breaking a lease whose holder is stuck."""

import json

from support import wait_for
from support.control import LEASES, desire, release_lease, renew_lease, retained_delta, take_lease


def test_leases_are_listed_without_their_ids(gateway):
    lease = take_lease(gateway, "barn/valve", "barn/pump", owner="irrigation", ttl="10m")
    [listed] = gateway.get_json(LEASES)["leases"]
    assert 500 < listed.pop("expires_in_s") <= 600
    assert listed == {
        "owner": "irrigation",
        "devices": ["barn/pump", "barn/valve"],
        "fence": lease["fence"],
    }
    release_lease(gateway, lease["lease"])
    assert gateway.get_json(LEASES) == {"leases": []}


def test_a_broken_lease_ends_with_its_values_and_stays_broken(gateway, broker):
    stuck = take_lease(gateway, "barn/valve", "barn/pump")
    other = take_lease(gateway, "barn/lamp")
    desire(gateway, "barn/pump", {"on": True}, lease=stuck["lease"])
    wait_for(lambda: retained_delta(broker, "barn/pump"), "the value to be sent")
    assert gateway.request("DELETE", LEASES).status == 400
    assert gateway.request("DELETE", f"{LEASES}?device=barn/door").status == 404

    assert gateway.request("DELETE", f"{LEASES}?device=barn/valve").status == 204
    wait_for(lambda: not retained_delta(broker, "barn/pump"), "the value to be cleared")
    gateway.kill()
    gateway.start()
    assert renew_lease(gateway, stuck["lease"]).status == 404
    assert renew_lease(gateway, other["lease"]).status == 200
    assert take_lease(gateway, "barn/valve")["fence"] > stuck["fence"]


def test_the_command_line_lists_and_breaks(gateway):
    take_lease(gateway, "barn/a&b", owner="irrigation\x1b[2J")
    table = gateway.client("leases").stdout
    assert "irrigation" in table and "barn/a&b" in table and "\x1b" not in table
    assert json.loads(gateway.client("leases", "--json").stdout)["leases"][0]["devices"] == [
        "barn/a&b"
    ]

    assert gateway.client("leases", "--break", "barn/a&b").returncode == 0
    assert gateway.get_json(LEASES) == {"leases": []}
    again = gateway.client("leases", "--break", "barn/a&b")
    assert again.returncode != 0
    assert "barn/a&b is not leased" in again.stderr
