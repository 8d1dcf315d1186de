"""Messages on their way from a real broker into the store."""

import pytest
from support import wait_for

MIB = 1 << 20


@pytest.mark.parametrize("version", ["5", "3.1.1"])
def test_a_reading_arrives_once_and_goes_stale(start_gateway, broker, version):
    gateway = start_gateway(
        f"""
        [mqtt]
        version = "{version}"
        [[group]]
        name = "barn"
        field_ttl = {{ quick = "200ms" }}
        """
    )
    assert ("(p5," if version == "5" else "(p2,") in broker.log()

    gateway.feed("devices/barn/a/state", {"quick": 1, "slow": 2})
    device = wait_for(lambda: (d := gateway.device("barn/a")) and d["stale"] and d)
    assert (device["fields"], device["stale"]) == ({"slow": 2}, {"quick": 1})
    assert device["meta"]["quick"]["age_s"] >= 0.2
    assert gateway.stats()["mqtt"]["applied"] == 1


@pytest.mark.parametrize("version", ["5", "3.1.1"])
def test_5000_retained_messages_arrive_and_none_looks_alive(start_gateway, mqtt, version):
    mqtt.publish_many(
        ((f"devices/dead/{n}/state", {"t": n}) for n in range(5000)), retain=True, qos=1
    )
    gateway = start_gateway(f'mqtt.version = "{version}"')
    wait_for(lambda: gateway.stats()["store"]["devices"] == 5000, "every retained message")

    assert gateway.devices(status="online") == []
    device = gateway.device("dead/4999")
    assert (device["status"], device["reason"]) == ("silent", "unheard")
    assert (device["fields"], device["stale"]) == ({}, {"t": 4999})
    assert (device["meta"]["t"]["origin"], device["meta"]["t"]["age_s"]) == ("retained", None)


def test_replayed_messages_are_counted_apart_from_live_ones(start_gateway, mqtt):
    retained = [("devices/barn/a/state", {"t": 1}), ("devices/barn/b/state", "{"), ("other", "1")]
    mqtt.publish_many([*retained, ("edgestate/groups", "1")], retain=True)
    gateway = start_gateway()
    gateway.feed("devices/barn/c/state", {"t": 1}, retain=True)

    counts = gateway.stats()["mqtt"]
    assert (counts["applied"], counts["rejected"], counts["ignored"]) == (2, 1, 2)
    assert (counts["received"], counts["replayed"]) == (5, 4)


def test_a_live_message_is_live_though_it_is_to_be_retained(gateway):
    gateway.feed("devices/barn/a/state", {"t": 1}, retain=True)
    assert gateway.device("barn/a")["meta"]["t"]["origin"] == "live"


def test_overlapping_sources_deliver_a_message_once(start_gateway):
    gateway = start_gateway(
        """
        mqtt.presets = ["native"]
        [[source]]
        name = "any"
        topic = "+/barn/{device}/state"
        """
    )
    gateway.feed("devices/barn/a/state", {"t": 1})
    gateway.feed("devices/shed/last/state", {"t": 1})
    wait_for(lambda: gateway.device("shed/last"))
    assert gateway.received() == 2


def test_oversized_messages_are_rejected_and_do_not_stop_delivery(gateway):
    too_large = ("devices/barn/a/state", b" " * (MIB + 1))
    gateway.feed_many([too_large] * 2 + [("devices/barn/a/state", {"t": 1})], qos=1)
    assert gateway.stats()["mqtt"]["rejected"] == 2
    assert gateway.device("barn/a")["fields"] == {"t": 1}


def test_busy_devices_survive_a_flood_of_new_ones(start_gateway):
    gateway = start_gateway('store.max_memory = "1MiB"')
    busy = [(f"devices/busy/{n}/state", {"t": n}) for n in range(20)]
    gateway.feed_many((f"devices/busy/{n}/state", {"first": True}) for n in range(20))

    def flood(batch):
        fields = {"padding": "x" * 200}
        return [(f"devices/flood/{batch}-{n}/state", fields) for n in range(200)]

    # Use is stamped in whole seconds, and the busy devices tie with all that came in their second.
    # So the batches are paced to keep those a small part of the store.
    for batch in range(28):
        gateway.feed_many(busy + flood(batch))
        stats = gateway.stats()
        store = stats["store"]
        assert store["used_bytes"] <= store["max_bytes"] == MIB
        wait_for(lambda: gateway.stats()["uptime_s"] > stats["uptime_s"] + 0.3)

    assert store["evicted"] > 1000
    # One that was evicted and then came back would have lost its first reading.
    survivors = [d for d in gateway.devices(group="busy") if "first" in d["fields"]]
    assert len(survivors) >= 19
