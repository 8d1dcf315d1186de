#!/usr/bin/env bash
# Runs the gateway's main job on Mosquitto, RabbitMQ and aedes: brokers.sh [PYTEST_OPTION...]

# shellcheck source=scripts/lib/common.sh
source "$(dirname "$0")/lib/common.sh"

install_packages test other-brokers
command -v npm >/dev/null || install_packages node
build_program

cd "$root/tests/brokers"
if [[ package-lock.json -nt node_modules/.package-lock.json ]]; then
  npm ci --ignore-scripts --no-audit --no-fund
fi
/usr/bin/python3 -m pytest -q -n 2 "$@"
