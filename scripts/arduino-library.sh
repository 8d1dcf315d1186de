#!/usr/bin/env bash
# Leaves the device library in dist/, as a ZIP file that Arduino and PlatformIO install.

# shellcheck source=scripts/lib/common.sh
source "$(dirname "$0")/lib/common.sh"

version=$(sed -n 's/^version=//p' "$root/firmware/library.properties")
archive=$root/dist/Edgestate-$version.zip
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

mkdir -p "$work/Edgestate" "$root/dist"
cp -r "$root"/firmware/{examples,src,library.json,library.properties} "$work/Edgestate"
# Arduino looks for headers in src/ alone.
cp -r "$root"/firmware/include/* "$work/Edgestate/src"
(cd "$work" && cmake -E tar cf "$archive" --format=zip Edgestate)
say "Made $archive"
