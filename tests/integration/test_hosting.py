"""What a container or a dashboard needs of the gateway: a health check, and framing."""

import pytest

from support import wait_for
from support.program import run


def test_health_follows_the_broker(start_gateway, broker):
    gateway = start_gateway('[http]\ntoken = "s3cret"\n', token="s3cret")

    def health():
        return run("health", "--url", gateway.url)

    assert (health().returncode, health().stdout) == (0, "ok\n")
    broker.stop()
    wait_for(lambda: health().returncode == 4, "the check to fail")
    assert "not connected to the broker" in health().stderr
    gateway.stop()
    assert health().returncode == 3


@pytest.mark.parametrize(
    ("setting", "variable", "sources"),
    [
        ("[]", "", "'none'"),
        ('["Self", "HTTP://ha.local:8123/"]', "", "'self' http://ha.local:8123"),
        ('"none"', "'self', https://*.example.org", "'self' https://*.example.org"),
    ],
)
def test_who_may_frame_the_page(start_gateway, setting, variable, sources):
    config = f"[http]\nframe_ancestors = {setting}\n"
    gateway = start_gateway(config, env={"EDGESTATE_FRAME_ANCESTORS": variable})
    policy = gateway.request("GET", "/").headers["Content-Security-Policy"]
    assert policy.endswith(f"; frame-ancestors {sources}")


@pytest.mark.parametrize(
    "value", ["ha.local", "*", "http://a;script-src", "http://a/path", "http://u@a", "none self"]
)
def test_what_is_not_an_origin_is_refused(value):
    result = run("check", env={"EDGESTATE_FRAME_ANCESTORS": value})
    assert result.returncode == 2 and "EDGESTATE_FRAME_ANCESTORS" in result.stderr
