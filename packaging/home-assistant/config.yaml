name: edgestate
slug: edgestate
description: Shows which MQTT devices have stopped reporting, and since when
# make-addon.sh sets these two.
version: "@VERSION@"
arch: ["@ARCH@"]

services: ["mqtt:want"]
ingress: true
ingress_port: 8099
panel_icon: mdi:access-point-check
# Not /healthz, which fails while the broker is away: a restart would not bring that back.
watchdog: tcp://[HOST]:8099
ports:
  8470/tcp: null
ports_description:
  8470/tcp: The API and the page outside Home Assistant. It needs the token option.
map:
  - addon_config
# A snapshot that is copied while it is written may not open.
backup: cold
timeout: 30

options: {}
schema:
  broker: str?
  username: str?
  password: password?
  token: match(^[A-Za-z0-9._~-]{16,}$)?
