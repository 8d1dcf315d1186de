#!/usr/bin/env bash
# The add-on's start: turns its options and the Supervisor's broker into the gateway's variables.
set -euo pipefail

# member JSON NAME
member() {
  jq -r --arg name "$2" '.[$name] // ""' <<<"$1"
}

# Prints the login that the Mosquitto add-on has left with the Supervisor, shaped like the options.
ask_supervisor() {
  curl --silent --show-error --fail --noproxy '*' --max-time 30 \
    --header "Authorization: Bearer $SUPERVISOR_TOKEN" http://supervisor/services/mqtt |
    jq '.data | . + {broker: "\(if .ssl then "mqtts" else "mqtt" end)://\(.host):\(.port)"}'
}

options=$(cat /data/options.json)
login=$options
if [[ -z $(member "$options" broker) ]] && ! login=$(ask_supervisor); then
  echo "There is no broker: install and start the Mosquitto add-on, or set the broker option." >&2
  exit 1
fi

EDGESTATE_BROKER=$(member "$login" broker)
EDGESTATE_MQTT_USERNAME=$(member "$login" username)
EDGESTATE_MQTT_PASSWORD=$(member "$login" password)
EDGESTATE_TOKEN=$(member "$options" token)
: "${EDGESTATE_TOKEN:=$(od -An -N16 -tx1 /dev/urandom | tr -d ' ')}"
export EDGESTATE_BROKER EDGESTATE_MQTT_USERNAME EDGESTATE_MQTT_PASSWORD EDGESTATE_TOKEN
export EDGESTATE_LISTEN=0.0.0.0:8470 EDGESTATE_DB=/data/edgestate.db
# Ingress serves the page from Home Assistant's own origin.
export EDGESTATE_FRAME_ANCESTORS=self
if [[ -e /config/edgestate.toml ]]; then
  export EDGESTATE_CONFIG=/config/edgestate.toml
fi

proxy=$(cat "$(dirname "$0")/ingress.conf")
(umask 077 && echo "${proxy/@TOKEN@/$EDGESTATE_TOKEN}" >/run/ingress.conf)
nginx -c /run/ingress.conf
exec edgestate
