#!/usr/bin/env bash
# Packs the add-on with a Debian package inside: make-addon.sh PACKAGE VERSION ARCHITECTURE ARCHIVE

# shellcheck source=scripts/lib/common.sh
source "$(dirname "$0")/../../scripts/lib/common.sh"

(($# == 4)) || die "make-addon.sh takes a package, a version, a Debian architecture and a file"
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
addon=$work/edgestate

case $3 in
  arm64) architecture=aarch64 ;;
  armhf) architecture=armv7 ;;
  *) architecture=$3 ;;
esac
# A package that uses shared libraries needs the release that it was built on.
release=$(cut -d . -f 1 /etc/debian_version)

mkdir "$addon"
cp -r "$root"/packaging/home-assistant/{config.yaml,Dockerfile,ingress.conf,start.sh,translations} \
  "$addon"
cp "$1" "$addon/edgestate.deb"
sed -i "s|@VERSION@|$2|; s|@ARCH@|$architecture|; s|@RELEASE@|$release|" \
  "$addon"/{config.yaml,Dockerfile}
tar -czf "$4" -C "$work" --sort=name --owner=0 --group=0 edgestate
