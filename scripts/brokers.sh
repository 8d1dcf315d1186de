#!/usr/bin/env bash
# Runs the gateway's main job on Mosquitto, RabbitMQ and aedes: brokers.sh [PYTEST_OPTION...]

# shellcheck source=scripts/lib/common.sh
source "$(dirname "$0")/lib/common.sh"

install_packages test other-brokers
build_program

enter_node_folder tests/brokers
/usr/bin/python3 -m pytest -q -n 2 "$@"
