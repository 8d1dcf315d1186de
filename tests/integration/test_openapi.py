"""openapi.json against the routes that it describes."""

import re

import jsonschema
from support import ROOT


def test_it_lists_exactly_the_routes(gateway):
    paths = gateway.get_json("/api/v1/openapi.json")["paths"]
    described = {(method.upper(), path) for path in paths for method in paths[path]}
    table = (ROOT / "gateway" / "http" / "routes.cpp").read_text()
    assert described == {("GET", "/"), *re.findall(r'Route\{"(\w+)", "([^"]+)"', table)}
    for path, operations in paths.items():
        allowed = gateway.request("TRACE", path).headers["Allow"]
        assert set(allowed.lower().split(", ")) == set(operations), path


def closed(schema):
    """The schema, changed to refuse members that it does not name."""
    if not isinstance(schema, dict):
        return schema
    copy = {key: closed(value) for key, value in schema.items()}
    return {"additionalProperties": False, **copy} if "properties" in copy else copy


def test_replies_have_the_described_members_and_no_others(start_gateway):
    gateway = start_gateway(
        '[[group]]\nname = "a"\nexpect = ["a/absent"]\nmax_memory = "1MiB"\n'
        'keep_stale = "forever"\nfield_ttl = { old = "1ms", on = "while_online" }\n'
    )
    gateway.feed("devices/a/b/state", {"n": 1.5, "old": [1], "on": True})
    gateway.feed("devices/a/b/state", "{damaged")
    document = gateway.get_json("/api/v1/openapi.json")
    components = closed(document["components"])

    def check(method, path, device_id="a/b", body=None):
        response = gateway.request(method, path.replace("{id}", device_id) + "?field=n", body)
        described = document["paths"][path][method.lower()]["responses"][str(response.status)]
        if "$ref" in described:
            described = components["responses"][described["$ref"].rpartition("/")[2]]
        media_type = response.headers.get_content_type()
        schema = closed(described["content"][media_type]["schema"])
        reply = response.json() if media_type.endswith("json") else response.text
        jsonschema.validate(reply, {**schema, "components": components})

    check("POST", "/api/v1/snapshot")
    check("PATCH", "/api/v1/devices/{id}", body={"n": 2})
    check("PATCH", "/api/v1/devices/{id}", body="{")
    check("GET", "/api/v1/devices/{id}", "a/none")
    check("PATCH", "/api/v1/desired/{id}", body={"n": 3})
    entry = {"name": "n", "area": "a", "ttl": "1h", "mute": "1h", "watch": True}
    check("PATCH", "/api/v1/registry/{id}", body=entry)
    check("POST", "/api/v1/leases", body={"devices": ["a/b"]})
    check("PATCH", "/api/v1/desired/{id}", body={"n": 4})
    for path, operations in document["paths"].items():
        if "get" in operations and path != "/api/v1/events":
            check("GET", path)
