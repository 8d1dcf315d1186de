#!/usr/bin/env bash
# Measures the gateway beside its peers: bench.sh [--runs N] [SECTION...]

# shellcheck source=scripts/lib/common.sh
source "$(dirname "$0")/lib/common.sh"

install_packages build test bench
"$root/scripts/peers.sh"
configure release -DEDGESTATE_TESTS=ON
build release --target edgestate bench_tools

PYTHONPATH=$root/tests/integration exec /usr/bin/python3 "$root/tests/bench/bench.py" "$@"
