#!/usr/bin/env bash
# Leaves a Debian package, a tarball, an OCI image and a Home Assistant add-on in dist/, with the
# Arduino library: package.sh [arm64|arm32]

# shellcheck source=scripts/lib/arm.sh
source "$(dirname "$0")/lib/arm.sh"

(($# <= 1)) || die "package takes one target at most"
inputs=$root/toolchains/package
umask 022

build_for_this_machine() {
  build_program
  folder=$(build_folder release)
  architecture=$(dpkg --print-architecture)
  sysroot=
}

build_for_arm() {
  select_arm_target "$1"
  make_sysroot
  configure "$target"
  build "$target" --target edgestate
  # Raspberry Pi OS calls its 32-bit architecture armhf, on the Zero too.
  architecture=${debian_arch/armel/armhf}
  sysroot=$folder/sysroot
}

# Prints "package source version" for each library that may have code in the program.
libraries() {
  local names
  mapfile -t names < <(sed -n 's/ *#.*//; /-dev$/ s/ | /\n/gp; t; /-dev$/p' \
    "$root/scripts/packages/build.txt")
  if [[ $sysroot ]]; then
    grep -wFf <(printf '%s\n' "${names[@]}" libc6 libgcc-s1 libzstd-dev) "$sysroot/packages.txt"
  else
    # It fails for the alternatives that this release does not have.
    dpkg-query --show --showformat "$library_format" "${names[@]}" 2>/dev/null || true
  fi | awk 'NF == 3 && !seen[$2]++'
}

# install_program PREFIX
install_program() {
  local docs=$1/share/doc/edgestate package source _
  cmake --install "$folder" --component program --prefix "$1" --strip >/dev/null
  install -m 644 "$inputs/debian/copyright" "$docs"
  mkdir "$docs/third-party"
  libraries | cut -d ' ' -f 2,3 >"$docs/third-party/versions.txt"
  libraries | while read -r package source _; do
    cp "$sysroot/usr/share/doc/$package/copyright" "$docs/third-party/$source.txt"
  done
}

make_tarball() {
  install_program "$work/$name"
  cp -rL /usr/share/common-licenses "$work/$name/share/doc/edgestate/third-party/"
  tar -czf "$root/dist/$name.tar.gz" --owner=0 --group=0 --sort=name -C "$work" "$name"
}

write_control() {
  local depends='adduser' shared
  if [[ $sysroot ]]; then
    echo "Static-Built-Using: $(libraries | awk '{ print $2 " (= " $3 ")" }' | paste -sd ,)"
  else
    mkdir "$work/debian"
    touch "$work/debian/control"
    shared=$(cd "$work" && dpkg-shlibdeps -O "$tree/usr/bin/edgestate")
    depends+=", ${shared#shlibs:Depends=}"
  fi
  cat <<END
Version: $version
Architecture: $architecture
Maintainer: $maintainer
Installed-Size: $(du -sk --apparent-size "$tree" | cut -f 1)
Depends: $depends
Recommends: ca-certificates
Suggests: mosquitto, mosquitto-clients
Section: net
Priority: optional
Description: live state of every MQTT device, in bounded memory
 edgestate subscribes to an MQTT broker and keeps each device's latest
 readings. It never passes an old reading off as fresh, stays within a memory
 cap, and survives a power cut. It serves a status page, a JSON API and
 Prometheus metrics.
END
}

write_changelog() {
  printf 'edgestate (%s) unstable; urgency=medium\n\n  * Release %s.\n\n -- %s  %s\n' \
    "$version" "$version" "$maintainer" "$(date -R)"
}

# The annotated defaults, but for the snapshot's place.
write_configuration() {
  local note='# The service sets this itself. To move it, see /usr/share/doc/edgestate/raspberry-pi.md.'
  sed "s|^path = \"edgestate.db\"|$note\npath = \"/var/lib/edgestate/edgestate.db\"|" \
    "$root/config/edgestate.toml"
}

make_deb() {
  tree=$work/deb
  install_program "$tree/usr"
  mkdir -p "$tree"/{DEBIAN,etc/edgestate,lib/systemd/system}
  mv "$tree/usr/share/edgestate/edgestate.service" "$tree/lib/systemd/system/"
  write_configuration >"$tree/etc/edgestate/edgestate.toml"
  write_changelog | gzip -9n >"$tree/usr/share/doc/edgestate/changelog.gz"
  gzip -9n "$tree/usr/share/man/man1/edgestate.1"
  if [[ $sysroot ]]; then
    install -Dm 644 "$inputs/debian/static.lintian-overrides" \
      "$tree/usr/share/lintian/overrides/edgestate"
  fi

  install "$inputs"/debian/{postinst,prerm,postrm} "$tree/DEBIAN"
  echo /etc/edgestate/edgestate.toml >"$tree/DEBIAN/conffiles"
  (cd "$tree" && find lib usr -type f -print0 | xargs -0 md5sum >DEBIAN/md5sums)
  { echo "Package: edgestate" && write_control; } >"$tree/DEBIAN/control"
  dpkg-deb --root-owner-group -Zxz --build "$tree" "$root/dist/$name.deb" >/dev/null
}

install_packages package
if (($# == 0)); then
  build_for_this_machine
else
  build_for_arm "$1"
fi
version=$(sed -n 's/^CMAKE_PROJECT_VERSION:STATIC=//p' "$folder/CMakeCache.txt")
name=edgestate_${version}_$architecture
maintainer="${DEBFULLNAME-edgestate maintainers} <${DEBEMAIL-edgestate@example.org}>"

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
mkdir -p "$root/dist"
make_tarball
make_deb
made=$root/dist/$name
"$root/packaging/container/make-image.sh" "$made.tar.gz" "$version" "$architecture" "$made.oci.tar"
"$root/packaging/home-assistant/make-addon.sh" "$made.deb" "$version" "$architecture" \
  "$made.addon.tgz"
"$root/scripts/arduino-library.sh"
say "Made $made.deb, .tar.gz, .oci.tar and .addon.tgz"
