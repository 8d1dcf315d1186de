"""Who may use the API."""

import base64

PUMP = "/api/v1/devices/barn/pump"


def statuses(gateway, headers=None):
    """Of a read and of a write."""
    return (
        gateway.request("GET", "/api/v1/stats", None, headers).status,
        gateway.request("PATCH", PUMP, {"rpm": 1}, headers).status,
    )


def bearer(token):
    return {"Authorization": f"Bearer {token}"}


def basic(password):
    return {"Authorization": "Basic " + base64.b64encode(f"anyone:{password}".encode()).decode()}


def test_without_a_token_web_pages_are_kept_out(gateway):
    for foreign in (
        {"Host": "other.example"},
        {"Host": "127.0.0.1.other.example"},
        {"Host": "other.example", "Origin": "http://other.example"},
        {"Origin": "http://other.example"},
        {"Origin": f"http://127.0.0.1:{gateway.port + 1}"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Mode": "no-cors"},
    ):
        assert statuses(gateway, foreign) == (403, 403), foreign
    assert gateway.devices() == []
    assert "allowed_hosts" in gateway.request("GET", "/", None, {"Host": "other.example"}).text

    for own in ({}, {"Origin": gateway.url}, {"Host": "LocalHost:1"}, {"Host": "[::1]:1"}):
        assert statuses(gateway, own) == (200, 200), own
    link = {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Mode": "navigate"}
    assert gateway.request("GET", "/", None, link).status == 200


def test_a_listed_host_is_let_in(start_gateway):
    gateway = start_gateway('http.allowed_hosts = ["pi.example.org"]')
    assert statuses(gateway, {"Host": "Pi.example.org:8443"}) == (200, 200)
    assert statuses(gateway, {"Origin": "https://pi.example.org"}) == (200, 200)
    assert statuses(gateway, {"Host": "x.pi.example.org"}) == (403, 403)


def test_a_token_guards_every_route_but_health(start_gateway):
    gateway = start_gateway('http.token = "s3:cret"')
    document = gateway.request("GET", "/api/v1/openapi.json", None, bearer("s3:cret")).json()
    for path, operations in document["paths"].items():
        for method in operations:
            response = gateway.request(method.upper(), path)
            assert response.status == (200 if path == "/healthz" else 401), (method, path)
    assert gateway.request("GET", "/").headers["WWW-Authenticate"].startswith("Basic ")

    for wrong in ("", "s3:cre", "s3:cret2", "s3:crets3:cret", "S3:CRET"):
        assert statuses(gateway, bearer(wrong)) == statuses(gateway, basic(wrong)) == (401, 401)
    assert statuses(gateway, {"Authorization": "Basic ?"}) == (401, 401)
    assert statuses(gateway, bearer("s3:cret")) == statuses(gateway, basic("s3:cret")) == (200, 200)
    assert "s3:cre" not in gateway.log()


def test_another_site_cannot_write_with_the_browsers_password(start_gateway):
    gateway = start_gateway('http.token = "all"')
    foreign = {"Origin": "http://other.example"}
    assert statuses(gateway, basic("all") | foreign) == (200, 403)
    assert statuses(gateway, bearer("all") | foreign | {"Host": "any.example"}) == (200, 200)


def test_a_read_token_only_reads(start_gateway):
    gateway = start_gateway('[http]\ntoken = "all"\nread_token = "look"')
    assert statuses(gateway) == (401, 401)
    assert statuses(gateway, bearer("look")) == statuses(gateway, basic("look")) == (200, 403)
    assert gateway.request("POST", "/api/v1/snapshot", None, bearer("look")).status == 403
    assert statuses(gateway, bearer("all")) == (200, 200)


def test_anonymous_clients_only_read(start_gateway):
    assert statuses(start_gateway(args=["--anonymous", "read"])) == (200, 403)
    gateway = start_gateway('[http]\ntoken = "all"\nanonymous = "read"')
    assert statuses(gateway) == (200, 401)
    assert statuses(gateway, bearer("all")) == (200, 200)
