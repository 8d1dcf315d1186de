"""Compares what a gateway holds with what it has mirrored."""

import json
from collections.abc import Sequence
from typing import Any

from .gateway import Gateway
from .redis import RedisError, RedisServer
from .waiting import wait_for

SITE = "plant1"
Fleet = dict[str, dict[str, Any]]


def key(device: str, site: str = SITE) -> str:
    return f"edgestate:{site}:{device}"


def mirror_table(url: str | Sequence[str], site: str = SITE, **keys: str | bool) -> str:
    settings: dict[str, object] = {"url": url, "site": site, **keys}
    return "[mirror]\n" + "".join(f"{k} = {json.dumps(v)}\n" for k, v in settings.items())


def mirrored(*servers: RedisServer, site: str = SITE) -> Fleet:
    """The site's hashes by device, with their values parsed."""
    fleet: Fleet = {}
    prefix = key("", site)
    for server in servers:
        with server.connect() as client:
            keys = client.call("KEYS", f"{prefix}*")
            for name, flat in zip(keys, client.pipeline(("HGETALL", name) for name in keys)):
                if flat:
                    values = map(json.loads, flat[1::2])
                    fleet[name.removeprefix(prefix)] = dict(zip(flat[::2], values))
    return fleet


def fresh(*gateways: Gateway) -> Fleet:
    devices = [device for gateway in gateways for device in gateway.devices()]
    return {device["id"]: device["fields"] for device in devices if device["fields"]}


def wait_mirrored(expected: Fleet, *servers: RedisServer, site: str = SITE) -> None:
    seen: Fleet = {}

    def matches() -> bool:
        nonlocal seen
        try:
            seen = mirrored(*servers, site=site)
        except (RedisError, ConnectionError):
            # A cluster's node refuses reads while it starts, and Sentinel cuts off the clients of
            # a replica that it promotes.
            return False
        return seen == expected

    try:
        wait_for(matches, "the mirror to match")
    except AssertionError:
        assert seen == expected
        raise


def wait_synced(gateway: Gateway) -> Any:
    """Until the gateway says that the servers have everything. Returns the mirror's figures."""

    def settled() -> Any:
        figures = gateway.stats()["mirror"]
        return figures if figures["synced"] and figures["backlog"] == 0 else None

    return wait_for(settled, "the mirror to be in sync")


def wait_error(gateway: Gateway, part: str = "") -> Any:
    def failing() -> Any:
        figures = gateway.stats()["mirror"]
        return figures if figures["error"] and part in figures["error"] else None

    return wait_for(failing, f"an error of the mirror with {part!r}")
