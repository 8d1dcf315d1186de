#!/usr/bin/env bash
# Runs the gateway beside the real Zigbee2MQTT, which needs Node 20.19: zigbee.sh [PYTEST_OPTION...]

# shellcheck source=scripts/lib/common.sh
source "$(dirname "$0")/lib/common.sh"

install_packages test
build_program
enter_node_folder tests/zigbee
/usr/bin/python3 -m pytest -q "$@"
