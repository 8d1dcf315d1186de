#!/usr/bin/env bash
# Builds the Cortex-M image, and prints its use of flash and RAM.

# shellcheck source=scripts/lib/common.sh
source "$(dirname "$0")/lib/common.sh"

(($# == 0)) || die "firmware takes no arguments"
install_packages firmware
folder=$(build_folder firmware)
cmake -S "$root/firmware/cortex_m" -B "$folder" -G Ninja --log-level=WARNING \
  --toolchain "$root/toolchains/cortex-m3.cmake" >/dev/null
build firmware
say "Built $folder/thermostat.elf"
