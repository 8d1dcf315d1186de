# shellcheck shell=bash
# What ./run cross and ./run package share.

# shellcheck source=scripts/lib/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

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

# configure_arm_target [CMAKE_OPTION...]
configure_arm_target() {
  install_packages cross "$target"
  "$root/toolchains/sysroot.sh" "$target"
  configure "$target" "$@"
}
