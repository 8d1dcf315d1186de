"""Requests for desired state and leases."""

from typing import Any

from .broker import Broker
from .gateway import Gateway, Response, device_path
from .mqtt import MqttClient, Payload

LEASES = "/api/v1/leases"


def _showing(lease: str | None) -> dict[str, str]:
    return {"Lease": lease} if lease else {}


def desire(
    gateway: Gateway, device_id: str, values: Payload, ttl: str = "", lease: str | None = None
) -> Response:
    path = f"{device_path(device_id, 'desired')}?ttl={ttl}"
    return gateway.request("PATCH", path, values, _showing(lease))


def desired(gateway: Gateway, device_id: str) -> Any:
    return gateway.device(device_id).get("desired", {})


def ask_lease(gateway: Gateway, *devices: str, lease: str | None = None, **keys: Any) -> Response:
    """`keys` are owner, ttl and wait. The TTL is long unless one is given."""
    body = {"devices": devices, "ttl": "1h", **keys}
    return gateway.request("POST", LEASES, body, _showing(lease))


def take_lease(gateway: Gateway, *devices: str, **keys: Any) -> Any:
    response = ask_lease(gateway, *devices, **keys)
    assert response.status == 200, response.text
    return response.json()


def renew_lease(gateway: Gateway, lease: str) -> Response:
    return gateway.request("PUT", f"{LEASES}/{lease}")


def release_lease(gateway: Gateway, lease: str) -> Response:
    return gateway.request("DELETE", f"{LEASES}/{lease}")


def retained_delta(broker: Broker, device_id: str) -> Any:
    """What a native device that connected now would be told, or None."""
    with MqttClient(broker.port) as device:
        device.subscribe(f"devices/{device_id}/delta")
        return next((message.json() for message in device.messages if message.retain), None)
