#!/usr/bin/env bash
# Builds and runs the unit and integration tests: test.sh [asan|tsan] [PYTEST_OPTION...]

# shellcheck source=scripts/lib/common.sh
source "$(dirname "$0")/lib/common.sh"

preset=release
if [[ ${1-} == asan || ${1-} == tsan ]]; then
  preset=$1
  shift
fi
folder=$(build_folder "$preset")

install_packages build test
"$root/scripts/peers.sh"
if [[ $preset == release ]]; then
  configure release -DEDGESTATE_TESTS=ON
else
  # Clang compiles instrumented code in half of GCC's time.
  install_packages sanitizers
  CXX=$(llvm_tool clang++) configure "$preset"
fi

export UBSAN_OPTIONS=${UBSAN_OPTIONS-print_stacktrace=1}
if [[ $preset == tsan ]]; then
  # Nearly all the unit tests have a single thread, and so has a replay.
  set -- --ignore=test_replay.py "$@"
  build "$preset" --target edgestate linux_sensor
else
  build "$preset"
  ctest --test-dir "$folder" --parallel "$(job_count)" --output-on-failure --no-tests=error
fi

# Most of an integration test is waiting, so there are more workers than cores.
cd "$root/tests/integration"
EDGESTATE=$folder/edgestate /usr/bin/python3 -m pytest -q -n "$(($(job_count) + 2))" "$@"
