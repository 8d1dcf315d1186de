#!/usr/bin/env bash
# Builds build/edgestate.

# shellcheck source=scripts/lib/common.sh
source "$(dirname "$0")/lib/common.sh"

(($# == 0)) || die "build takes no arguments"
build_program
say "Built $root/build/edgestate"
