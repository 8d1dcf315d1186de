#!/usr/bin/env bash
# Lints the status page, and tests it in Chromium and Firefox. Nothing else in the project needs Node.

# shellcheck source=scripts/lib/common.sh
source "$(dirname "$0")/lib/common.sh"

install_packages test page
build_program

enter_node_folder tests/browser
npm run --silent lint
npm test --silent
