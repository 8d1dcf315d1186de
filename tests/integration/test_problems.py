"""What the status page needs of the API: the newest problems, a page's position, its rights."""

from support import wait_for

# Sparkplug payloads: one Int32 metric "n", and a `seq`.
METRIC = b"\x12\x07\x0a\x01n\x20\x03\x50\x01"
SEQ_0 = b"\x18\x00"
SEQ_1 = b"\x18\x01"


def problems(gateway, query=""):
    return gateway.get_json(f"/api/v1/problems{query}")


def test_the_newest_problems_are_listed_and_the_rest_counted(start_gateway):
    gateway = start_gateway(
        '[[group]]\nname = "a"\nexpect = ["a/awaited"]\nfield_ttl = { old = "1ms" }\n'
    )
    gateway.feed("devices/a/well/state", {"old": 1})
    for name in ["b", "muted", "c", "a"]:
        gateway.feed(f"devices/a/{name}/availability", "offline")
        wait_for(lambda n=name: gateway.device(f"a/{n}")["since_age_s"] > 0, "a later time")
    gateway.request("PATCH", "/api/v1/registry/a/muted", {"mute": "1h"})

    answer = problems(gateway, "?limit=2")
    assert [device["id"] for device in answer.pop("devices")] == ["a/a", "a/c"]
    assert answer == {"total": 3, "unheard": 1, "muted": 1, "stale": 1, "bridges": []}


def test_a_device_is_put_down_to_its_node_only_while_that_is_offline(gateway):
    gateway.feed("spBv1.0/plant/NBIRTH/edge", METRIC + SEQ_0)
    gateway.feed("spBv1.0/plant/DBIRTH/edge/press", METRIC + SEQ_1)
    gateway.feed("spBv1.0/plant/NDEATH/edge", SEQ_0)
    [bridge] = problems(gateway)["bridges"]
    assert (bridge["bridge"], bridge["devices"]) == ("sparkplug/plant/edge", 1)

    gateway.feed("spBv1.0/plant/NBIRTH/edge", METRIC + SEQ_0)
    answer = problems(gateway)
    assert answer["bridges"] == []
    assert [device["id"] for device in answer["devices"]] == ["sparkplug/plant/edge/press"]


def test_each_page_knows_its_position_and_the_page_before(gateway):
    for number in range(7):
        gateway.feed(f"devices/a/{number}/state", {"n": number})
        gateway.feed(f"devices/{number}/other/state", {"n": number})
    cursors = [None]
    for before in [0, 3, 6]:
        query = f"group=a&limit=3&position=true&cursor={cursors[-1] or ''}"
        page = gateway.get_json(f"/api/v1/devices?{query}")
        assert (page["total"], page["before"]) == (7, before)
        assert page["devices"][0]["id"] == f"a/{before}"
        assert page["previous"] == (cursors[-2] if before else None)
        cursors.append(page["next"])
    assert cursors[-1] is None


def test_without_tokens_a_local_client_may_change_things(gateway):
    assert gateway.get_json("/api/v1/access") == {"may_change": True, "has_token": False}
