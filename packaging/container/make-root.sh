#!/usr/bin/env bash
# Fills a new folder with an image's files, from a release's tarball: make-root.sh TARBALL FOLDER

# shellcheck source=scripts/lib/common.sh
source "$(dirname "$0")/../../scripts/lib/common.sh"

(($# == 2)) || die "make-root.sh takes a tarball and a folder"
tree=$2
program=$tree/usr/bin/edgestate
notices=$tree/usr/share/doc/edgestate/third-party
umask 022

# add_notice PACKAGE
add_notice() {
  cp "/usr/share/doc/$1/copyright" "$notices/$1.txt"
}

add_shared_libraries() {
  local libraries package
  mapfile -t libraries < <(ldd "$program" | grep -o '/[^ ]*')
  cp --dereference --parents "${libraries[@]}" "$tree"
  dpkg-query --search "${libraries[@]/#*\//*/}" | sed -n '/^diversion/! s/:.*//p' | sort -u |
    while read -r package; do
      add_notice "$package"
    done
}

# Mozilla's list alone: this machine's own bundle may hold private authorities too.
add_authorities() {
  mkdir -p "$tree/usr/lib/ssl"
  awk 1 /usr/share/ca-certificates/mozilla/*.crt >"$tree/usr/lib/ssl/cert.pem"
  add_notice ca-certificates
}

mkdir "$tree" "$tree"/{data,usr}
mkdir -m 1777 "$tree/tmp"
tar -xzf "$1" -C "$tree/usr" --strip-components=1 --no-same-owner --no-wildcards-match-slash \
  --wildcards '*/bin' '*/share/doc/edgestate/copyright' '*/share/doc/edgestate/third-party'
if [[ $(LC_ALL=C readelf --dynamic "$program") == *NEEDED* ]]; then
  add_shared_libraries
fi
add_authorities
