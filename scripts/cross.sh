#!/usr/bin/env bash
# Cross-builds for a Raspberry Pi, and runs the tests under QEMU:
# cross.sh arm64|arm32 [--quick|--smoke] [PYTEST_OPTION...]
# --quick runs only a sample of the integration tests. --smoke also leaves out the unit tests, and
# optimises less, to compile sooner.

# shellcheck source=scripts/lib/arm.sh
source "$(dirname "$0")/lib/arm.sh"

select_arm_target "${1-}"
shift
depth=${1-}
if [[ $depth == --quick || $depth == --smoke ]]; then
  set -- -m portability "${@:2}"
fi

install_packages test firmware
"$root/scripts/peers.sh"
make_sysroot
if [[ $depth == --smoke ]]; then
  configure "$target" -DEDGESTATE_TESTS=ON "-DCMAKE_CXX_FLAGS_RELEASE=-O1 -DNDEBUG"
  build "$target" --target edgestate linux_sensor
else
  configure "$target" -DEDGESTATE_TESTS=ON
  build "$target"
  ctest --test-dir "$folder" --parallel "$(job_count)" --output-on-failure --no-tests=error
fi

emulator=$(sed -n 's/^CMAKE_CROSSCOMPILING_EMULATOR:STRING=//p' "$folder/CMakeCache.txt")
cd "$root/tests/integration"
EDGESTATE=$folder/edgestate EDGESTATE_EMULATOR=${emulator//;/ } \
  /usr/bin/python3 -m pytest -q -n "$(($(job_count) + 1))" "$@"
