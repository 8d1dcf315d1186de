#!/usr/bin/env bash
# Unpacks Debian's ARM libraries into build-<target>/sysroot, ready for a static link:
# sysroot.sh arm64|arm32
#
# They come from the release and the mirrors that this machine uses, so they suit its compiler.

# shellcheck source=scripts/lib/arm.sh
source "$(dirname "$0")/../scripts/lib/arm.sh"

select_arm_target "${1-}"
sysroot=$folder/sysroot
work=$folder/sysroot-work
# What toolchains/libraries compiles, because Debian has no static build of it.
source_packages=(fmtlib paho.mqtt.cpp simdjson spdlog)

# apt with a state of its own, which needs no root and leaves this machine's packages alone.
target_apt() {
  apt-get -qq -o APT::Architecture="$debian_arch" -o APT::Architectures="$debian_arch" \
    -o Dir::Etc::SourceList="$work/sources.list" -o Dir::Etc::SourceParts=/dev/null \
    -o Dir::Etc::Preferences=/dev/null -o Dir::Etc::PreferencesParts="$work/none" \
    -o Dir::State="$work" -o Dir::State::Status="$work/status" -o Dir::Cache="$work" \
    -o APT::Sandbox::User="$(id -un)" -o Acquire::Languages=none -o Acquire::Retries=3 "$@"
}

debian_sources() {
  local options='[signed-by=/usr/share/keyrings/debian-archive-keyring.gpg]'
  # shellcheck disable=SC2016  # apt expands these
  apt-get indextargets --format '$(REPO_URI) $(RELEASE)' 'Origin: Debian' | sort -u |
    while read -r archive; do
      echo "deb $options $archive main"
      echo "deb-src $options $archive main"
    done
}

wanted_packages() {
  sed -n 's/ *#.*//; /-dev$/p' "$root"/scripts/packages/{build,test}.txt
  echo "libstdc++-$("$triplet-g++" -dumpversion)-dev"
  # OpenSSL needs it from Debian 13 on.
  echo libzstd-dev
}

download() {
  local packages
  mkdir -p "$work"/{lists/partial,archives/partial,none,sources}
  touch "$work/status"
  debian_sources >"$work/sources.list"
  [[ -s $work/sources.list ]] || die "a cross build needs Debian's package lists: apt-get update"
  mapfile -t packages < <(wanted_packages)
  target_apt update --error-on=any
  target_apt satisfy --download-only --no-install-recommends "${packages[@]}"
  (cd "$work/sources" && target_apt source --download-only "${source_packages[@]}" >/dev/null)
}

unpack() {
  local package link
  mkdir -p "$sysroot/usr/lib"
  ln -s usr/lib "$sysroot/lib"
  for package in "$work"/archives/*.deb; do
    dpkg-deb --fsys-tarfile "$package" | tar -x --keep-directory-symlink -C "$sysroot"
    dpkg-deb --show --showformat "$library_format" "$package"
  done >"$sysroot/packages.txt"
  find "$sysroot" -type l -lname '/*' | while read -r link; do
    ln -sfnr "$sysroot$(readlink "$link")" "$link"
  done
  for package in "${source_packages[@]}"; do
    dpkg-source --no-check -q -x "$work/sources/$package"_*.dsc "$work/sources/$package"
  done
}

build_missing_archives() {
  cmake -S "$root/toolchains/libraries" -B "$work/build" -G Ninja --log-level=WARNING \
    --toolchain "$root/toolchains/$target.cmake" -DCMAKE_SYSROOT="$sysroot" \
    -DSOURCES="$work/sources" >/dev/null
  cmake --build "$work/build" --parallel "$(job_count)" >&2
  cp "$work"/build/*.a "$sysroot/usr/lib/$triplet/"
}

# The libraries' CMake packages name their shared objects. Making each of those a linker script
# that names the archive gives a static link with no change to any target.
redirect_to_archives() {
  local archive shared
  for archive in "$sysroot/usr/lib/$triplet"/lib*.a; do
    shared=${archive%.a}.so
    if [[ -L $shared && -e $shared ]]; then
      echo "INPUT(-l:${archive##*/})" >"$(readlink -f "$shared")"
    fi
  done
}

inputs=("$root"/toolchains/{sysroot.sh,"$target".cmake,static_linux.cmake,libraries/*})
recipe=$({ wanted_packages && cat "${inputs[@]}"; } | sha256sum)
if [[ $(cat "$sysroot/recipe" 2>/dev/null) != "$recipe" ]]; then
  say "Making $sysroot"
  # What was built against the old libraries goes with them.
  rm -rf "$folder"
  download
  unpack
  build_missing_archives
  redirect_to_archives
  rm -rf "$work"
  echo "$recipe" >"$sysroot/recipe"
fi
