#!/usr/bin/env bash
# Lints the status page, and tests it in Chromium. Nothing else in the project needs Node.

# shellcheck source=scripts/lib/common.sh
source "$(dirname "$0")/lib/common.sh"

install_packages test page
command -v npm >/dev/null || install_packages node
build_program

cd "$root/tests/browser"
if [[ package-lock.json -nt node_modules/.package-lock.json ]]; then
  npm ci --ignore-scripts --no-audit --no-fund
fi
npm run --silent lint
npm test --silent
