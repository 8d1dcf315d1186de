"""The routes for devices, groups and the gateway's own state."""

import json
import re
import time
import urllib.parse
from datetime import datetime

import pytest
from support import device_path, wait_for
from support.events import EventStream

PUMP = device_path("barn/pump")
BRIEF = '[[group]]\nname = "barn"\nttl = "1h"\nfield_ttl = { brief = "1ms" }\n'


def detail(response, status):
    assert response.status == status, response.text
    assert response.headers["Content-Type"] == "application/problem+json"
    assert response.json()["status"] == status
    return response.json()["detail"]


def patch(gateway, device_id, body):
    response = gateway.request("PATCH", device_path(device_id), body)
    assert response.status == 200, response.text
    return response


def ids(gateway, **query):
    return [device["id"] for device in gateway.devices(**query)]


def test_a_device_shows_its_readings_with_their_ages(start_gateway):
    gateway = start_gateway(BRIEF)
    measured = int(time.time()) - 600
    gateway.feed("devices/barn/pump/state", {"rpm": 900, "brief": "x", "ts": measured})
    device = gateway.device("barn/pump")
    assert (device["id"], device["group"]) == ("barn/pump", "barn")
    assert (device["status"], device["reason"], device["ttl_s"]) == ("online", None, 3600)
    assert (device["fields"], device["stale"]) == ({"rpm": 900}, {"brief": "x"})
    assert re.fullmatch(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z", device["last_seen"])
    assert 0 <= device["last_seen_age_s"] < 300

    rpm = device["meta"]["rpm"]
    assert datetime.fromisoformat(rpm["at"]).timestamp() == pytest.approx(measured, abs=1)
    assert (rpm["origin"], rpm["ttl_s"]) == ("live", 3600)
    assert rpm["age_s"] >= 599
    assert rpm["age_s"] + rpm["expires_in_s"] == pytest.approx(3600)
    assert device["meta"]["brief"]["expires_in_s"] is None


def test_patch_creates_merges_and_deletes_fields(gateway):
    values = {"big": 2**64 - 1, "low": -(2**63), "t": 21.5, "code": "007", "on": True, "a": [1, {}]}
    assert patch(gateway, "barn/pump", values).json()["fields"] == values
    patch(gateway, "barn/fan", {"energy": {"power": 5, "volts": 230}, "rpm": 1})
    changed = patch(gateway, "barn/fan", {"energy": None, "speed": 2})
    assert changed.json()["fields"] == {"rpm": 1, "speed": 2}
    assert gateway.stats()["mqtt"]["applied"] == 0


def test_a_damaged_patch_changes_nothing(gateway):
    patch(gateway, "barn/pump", {"rpm": 900})
    for body in ("", "[1]", "7", '{"rpm": 1,', b'{"rpm": "\xff"}', '{"rpm": 1} x'):
        assert detail(gateway.request("PATCH", PUMP, body), 400)
    assert "UTF-8" in detail(gateway.request("PATCH", "/api/v1/devices/a/%FF", {"a": 1}), 400)
    assert [device["fields"] for device in gateway.devices()] == [{"rpm": 900}]


def test_delete_can_be_repeated(gateway):
    patch(gateway, "barn/pump", {"rpm": 900})
    for _ in range(2):
        response = gateway.request("DELETE", PUMP)
        assert (response.status, response.body) == (204, b"")
    assert "barn/pump" in detail(gateway.request("GET", PUMP), 404)


def test_any_id_survives_the_path(gateway):
    for device_id in ("z/Kitchen Lamp", "z/a+b", "z/50%?#", 'z/"\\\n<b>', "z/Küche/❄", "alone"):
        assert patch(gateway, device_id, {"a": 1}).json()["id"] == device_id
        all_encoded = urllib.parse.quote(device_id, safe="")
        assert gateway.get_json("/api/v1/devices/" + all_encoded)["id"] == device_id
    assert gateway.get_json("/api/v1/devices/z/a+b")["id"] == "z/a+b"
    assert "%25" in detail(gateway.request("GET", "/api/v1/devices/z/50%"), 400)
    assert detail(gateway.request("GET", "/api/v1/devices/%FF%00"), 404)


def test_the_list_comes_in_pages_in_id_order(gateway):
    names = [f"g{n % 3}/d{n}" for n in range(1001)]
    gateway.feed_many((f"devices/{name}/state", {"a": 1}) for name in names)
    assert len(gateway.get_json("/api/v1/devices")["devices"]) == 100
    assert len(gateway.get_json("/api/v1/devices?limit=1000")["devices"]) == 1000
    assert ids(gateway, limit=77) == sorted(names)

    first = gateway.get_json("/api/v1/devices?limit=1")
    gateway.request("DELETE", device_path(first["devices"][0]["id"]))
    rest = gateway.get_json(f"/api/v1/devices?limit=1000&cursor={first['next']}")
    assert ([device["id"] for device in rest["devices"]], rest["next"]) == (sorted(names)[1:], None)


def test_filters_and_group_counts(start_gateway):
    gateway = start_gateway(
        BRIEF + 'expect = ["barn/absent"]\n[[group]]\nname = "shed"\nttl = "1ms"\npinned = true\n'
    )
    gateway.feed("devices/barn/Pump/state", {"rpm": 1})
    gateway.feed("devices/barn/fan/availability", "offline")
    gateway.feed("devices/shed/pump/state", {"rpm": 1})
    wait_for(lambda: ids(gateway, status="silent") == ["shed/pump"], "silence")
    assert ids(gateway, group="barn") == ["barn/Pump", "barn/absent", "barn/fan"]
    assert ids(gateway, status="missing,OFFLINE") == ["barn/absent", "barn/fan"]
    assert ids(gateway, q="pUMP") == ["barn/Pump", "shed/pump"]
    assert ids(gateway, q="pump", group="shed") == ids(gateway, stale="true") == ["shed/pump"]
    assert ids(gateway, group="nowhere") == []
    assert gateway.device("barn/absent")["status"] == "missing"

    def groups():
        return {group["name"]: group for group in gateway.get_json("/api/v1/groups")["groups"]}

    wait_for(lambda: groups()["shed"]["silent"] == 1, "the count")
    barn = groups()["barn"]
    counts = [barn[key] for key in ("devices", "online", "silent", "offline", "missing")]
    assert counts == [3, 1, 0, 1, 1]
    assert barn["used_bytes"] > 0
    assert (barn["pinned"], groups()["shed"]["pinned"]) == (False, True)


def test_a_bad_request_names_its_cause(gateway):
    for query in ("limit=0", "limit=1001", "limit=x", "status=gone", "stale=maybe", "cursor=z"):
        response = gateway.request("GET", "/api/v1/devices?" + query)
        assert query.partition("=")[0] in detail(response, 400)
    assert "openapi.json" in detail(gateway.request("GET", "/api/v2/devices"), 404)
    assert "PATCH" in detail(gateway.request("PUT", PUMP, {}), 405)


def test_the_etag_follows_values_freshness_and_status(start_gateway):
    gateway = start_gateway(BRIEF)

    def tag():
        return gateway.request("GET", PUMP).headers["ETag"]

    first = patch(gateway, "barn/pump", {"rpm": 900}).headers["ETag"]
    patch(gateway, "barn/pump", {"rpm": 900})
    for held in (first, f"W/{first}", f'"other", {first}', "*"):
        response = gateway.request("GET", PUMP, headers={"If-None-Match": held})
        assert (response.status, response.body, response.headers["ETag"]) == (304, b"", first)

    tags = [first]
    patch(gateway, "barn/pump", {"rpm": "900"})
    tags.append(tag())
    gateway.reload(BRIEF.replace("brief", "rpm"))
    wait_for(lambda: gateway.device("barn/pump")["stale"], "a stale reading")
    tags.append(tag())
    gateway.feed("devices/barn/pump/availability", "offline")
    tags.append(tag())
    assert len(set(tags)) == 4
    assert gateway.request("GET", PUMP, headers={"If-None-Match": first}).status == 200


def test_a_conditional_write_needs_the_current_etag(gateway):
    assert detail(gateway.request("PATCH", PUMP, {"a": 0}, {"If-Match": "*"}), 412)
    old = gateway.request("PATCH", PUMP, {"a": 1}, {"If-None-Match": "*"}).headers["ETag"]
    assert detail(gateway.request("PATCH", PUMP, {"a": 0}, {"If-None-Match": "*"}), 412)
    new = gateway.request("PATCH", PUMP, {"a": 2}, {"If-Match": old}).headers["ETag"]
    assert detail(gateway.request("PATCH", PUMP, {"a": 0}, {"If-Match": old}), 412)
    assert detail(gateway.request("DELETE", PUMP, None, {"If-Match": old}), 412)
    assert gateway.device("barn/pump")["fields"] == {"a": 2}
    assert gateway.request("DELETE", PUMP, None, {"If-Match": new}).status == 204


def nested(depth):
    return '{"a":' * depth + "1" + "}" * depth


def padded(size):
    return '{"a":1}'.ljust(size)


BODY_LIMITS = {
    "body": (padded, 1 << 20),
    "nesting": (nested, 32),
    "name": (lambda size: json.dumps({"n" * size: 1}), 255),
    "value": (lambda size: json.dumps({"a": "v" * size}), 64 << 10),
    "fields": (lambda count: json.dumps({f"f{n}": n for n in range(count)}), 4096),
}


def test_each_limit_holds_on_both_sides_over_http(gateway):
    for name, (make, limit) in BODY_LIMITS.items():
        assert patch(gateway, f"at/{name}", make(limit)).json()["fields"]
        assert detail(gateway.request("PATCH", device_path(f"over/{name}"), make(limit + 1)), 413)
    longest = "at/" + "é" * 126
    patch(gateway, longest, {"a": 1})
    assert "255" in detail(gateway.request("PATCH", device_path(longest + "x"), {"a": 1}), 400)
    assert detail(gateway.request("PATCH", device_path("at/fields"), {"another": 1}), 413)
    assert gateway.stats()["store"]["devices"] == len(BODY_LIMITS) + 1


def test_each_limit_holds_on_both_sides_over_mqtt(gateway):
    for name, (make, limit) in BODY_LIMITS.items():
        gateway.feed(f"devices/at/{name}/state", make(limit))
        gateway.feed(f"devices/over/{name}/state", make(limit + 1))
    gateway.feed(f"devices/at/{'x' * 252}/state", {"a": 1})
    gateway.feed(f"devices/over/{'x' * 251}/state", {"a": 1})
    assert len(ids(gateway, group="at")) == len(BODY_LIMITS) + 1
    assert ids(gateway, group="over") == []
    assert gateway.stats()["mqtt"]["rejected"] == len(BODY_LIMITS) + 1


def test_groups_past_the_limit_share_the_default_one(gateway):
    gateway.feed_many((f"devices/g{n}/d/state", {"a": 1}) for n in range(1026))
    groups = [gateway.device(f"g{n}/d")["group"] for n in (1023, 1024, 1025)]
    assert groups == ["g1023", "default", "default"]


def test_a_full_store_answers_507(start_gateway):
    gateway = start_gateway('[store]\nmax_memory = "512KiB"\neviction = "none"\n')
    patch(gateway, "a/first", {"n": 1})
    for n in range(20):
        response = gateway.request("PATCH", device_path(f"a/{n}"), {"text": "x" * 60_000})
    assert detail(response, 507)
    assert gateway.device("a/19") is None
    patch(gateway, "a/first", {"n": 2})


def test_stats_and_rejects_account_for_every_message(start_gateway, broker):
    gateway = start_gateway('[[source]]\nname = "farm"\ntopic = "farm/{device}"\n')
    gateway.feed("devices/barn/pump/state", {"rpm": 900})
    before = gateway.stats()["mqtt"]
    gateway.feed("devices/barn/pump/state", b'{"rpm":\xff' + b"x" * 10_000)
    gateway.feed("devices/barn/pump/delta", "{}")
    stats = gateway.stats()
    counts = {key: stats["mqtt"][key] - before[key] for key in ("received", "ignored", "rejected")}
    assert counts == {"received": 2, "ignored": 1, "rejected": 1}
    assert (stats["mqtt"]["connected"], stats["mqtt"]["broker"]) == (True, broker.url)
    assert (stats["store"]["devices"], stats["store"]["max_bytes"]) == (1, 64 << 20)
    taken = {source["name"]: source["messages"] for source in stats["sources"]}
    assert (taken["native"], taken["farm"]) == (3, 0)

    (reject,) = gateway.get_json("/api/v1/rejects")["rejects"]
    assert reject["messages"] == 1
    assert reject["topic"] == "devices/barn/pump/state"
    assert "UTF-8" in reject["cause"]
    assert reject["payload"].startswith('{"rpm":') and len(reject["payload"]) < 1000


def test_a_snapshot_on_request_survives_a_kill(gateway):
    patch(gateway, "barn/pump", {"rpm": 900})
    gateway.snapshot()
    snapshot = gateway.stats()["snapshot"]
    assert snapshot["last"] and snapshot["bytes_written"] > 0 and snapshot["error"] is None
    gateway.kill()
    gateway.start()
    assert gateway.device("barn/pump")["meta"]["rpm"]["origin"] == "restored"


def test_health_names_a_lost_broker(gateway, broker):
    broker.stop()
    wait_for(lambda: gateway.request("GET", "/healthz").status == 503, "ill health")
    assert "broker" in detail(gateway.request("GET", "/healthz"), 503)


def test_the_page_comes_under_a_strict_policy(gateway):
    response = gateway.request("GET", "/")
    assert response.headers["Content-Type"].startswith("text/html")
    assert "default-src 'none'" in response.headers["Content-Security-Policy"]
    assert gateway.request("GET", "/../edgestate.toml").status == 404


def test_looking_never_changes_what_is_evicted(start_gateway):
    gateway = start_gateway('[store]\nmax_memory = "2MiB"\nsamples = 64\n')

    def feed(group, numbers):
        payload = {"n": 1, "text": "x" * 2000}
        gateway.feed_many((f"devices/{group}/{n}/state", payload) for n in numbers)

    def await_next_tick():
        later = gateway.stats()["uptime_s"] + 1.1
        wait_for(lambda: gateway.stats()["uptime_s"] > later, "the use clock to tick")

    feed("seen", range(20))
    feed("used", range(20))
    await_next_tick()
    feed("newer", range(400))
    await_next_tick()
    assert gateway.stats()["store"]["evicted"] == 0

    assert len(ids(gateway, group="seen")) == 20
    assert gateway.request("GET", "/metrics?group=seen").status == 200
    gateway.snapshot()
    for n in range(20):
        assert gateway.device(f"used/{n}") and gateway.device(f"seen/{n}", touch=False)
        gateway.get_json(f"/api/v1/history/seen/{n}?field=n")
        with EventStream(gateway, device=f"seen/{n}"):
            pass

    added = 0
    while gateway.stats()["store"]["evicted"] < 150:
        feed("newest", range(added, added + 50))
        added += 50
    assert ids(gateway, group="seen") == []
    assert len(ids(gateway, group="used")) == 20
