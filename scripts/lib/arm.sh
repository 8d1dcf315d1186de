# shellcheck shell=bash
# What ./run cross and ./run package share.

# shellcheck source=scripts/lib/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

# How dpkg is to describe a library.
# shellcheck disable=SC2016,SC2034  # dpkg expands it, for the caller
library_format='${Package} ${source:Package} ${source:Version}\n'

# select_arm_target arm64|arm32
# shellcheck disable=SC2034  # the caller reads these
select_arm_target() {
  target=$1
  case $target in
    arm64) debian_arch=arm64 triplet=aarch64-linux-gnu ;;
    # Debian's armhf needs ARMv7, which the Pi 1 and Zero lack. Its armel runs on every Pi.
    arm32) debian_arch=armel triplet=arm-linux-gnueabi ;;
    *) die "name a target: arm64 or arm32" ;;
  esac
  folder=$(build_folder "$target")
}

make_sysroot() {
  install_packages cross "$target"
  "$root/toolchains/sysroot.sh" "$target"
}
