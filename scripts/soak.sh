#!/usr/bin/env bash
# Mixes load with faults, and checks the gateway against a model: soak.sh [DURATION] [--seed N]

# shellcheck source=scripts/lib/common.sh
source "$(dirname "$0")/lib/common.sh"

install_packages soak
[[ -n ${EDGESTATE-} ]] || build_program

# In namespaces of its own, any user can mount a small disk to fill, and no mount is left behind.
export PYTHONPATH=$root/tests:$root/tests/integration
exec unshare --map-root-user --mount /usr/bin/python3 -m soak "$@"
