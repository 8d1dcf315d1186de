#!/usr/bin/env bash
# Makes this machine's package, and tests it and the library as their users get them. The tests
# install the package for real, but in a throwaway overlay of this machine.

# shellcheck source=scripts/lib/common.sh
source "$(dirname "$0")/../../scripts/lib/common.sh"

if [[ ${1-} == --overlay ]]; then
  scratch=$2
  mount -t tmpfs tmpfs "$scratch"
  mkdir "$scratch"/{changes,work,root}
  mount -t overlay overlay -o "lowerdir=/,upperdir=$scratch/changes,workdir=$scratch/work" \
    "$scratch/root"
  for shared in /dev /proc "$root"; do
    mkdir -p "$scratch/root$shared"
    mount --rbind "$shared" "$scratch/root$shared"
  done
  # An empty /run keeps the package's scripts away from this machine's systemd.
  mount -t tmpfs tmpfs "$scratch/root/run"
  exec chroot "$scratch/root" env IN_THROWAWAY_ROOT=1 EDGESTATE=/usr/bin/edgestate \
    /usr/bin/python3 -B -m pytest -q "$root/tests/packaging" "${@:3}"
fi

install_packages test package-test
"$root/scripts/package.sh"
as_root=()
((EUID == 0)) || as_root=(sudo)
scratch=$(mktemp -d)
trap 'rmdir "$scratch"' EXIT
"${as_root[@]}" unshare --mount "$0" --overlay "$scratch" "$@"
