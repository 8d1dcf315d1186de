#!/usr/bin/env bash
# Makes an OCI image of a release's tarball: make-image.sh TARBALL VERSION ARCHITECTURE ARCHIVE
#
# It writes the layout itself, because the tools that work without a container engine or root drop
# the health check. manifest.json is for "docker load" before Docker 25.

# shellcheck source=scripts/lib/common.sh
source "$(dirname "$0")/../../scripts/lib/common.sh"

(($# == 4)) || die "make-image.sh takes a tarball, a version, a Debian architecture and a file"
here=$root/packaging/container
version=$2
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
layout=$work/layout

if [[ $3 == armhf ]]; then
  platform='{"os": "linux", "architecture": "arm", "variant": "v7"}'
else
  platform=$(jq -n --arg name "$3" '{os: "linux", architecture: $name}')
fi

digest_of() {
  sha256sum "$1" | cut -d ' ' -f 1
}

# add_blob FILE KIND
# Copies the file into the layout, and prints its descriptor.
add_blob() {
  local digest
  digest=$(digest_of "$1")
  cp "$1" "$layout/blobs/sha256/$digest"
  jq -n --arg kind "$2" --arg digest "$digest" --argjson size "$(stat -c %s "$1")" \
    '{mediaType: "application/vnd.oci.image.\($kind)", digest: "sha256:\($digest)", size: $size}'
}

"$here/make-root.sh" "$1" "$work/root"
user=$(jq -r .User "$here/config.json")
pack=(tar --sort=name --numeric-owner)
"${pack[@]}" -cf "$work/layer.tar" -C "$work/root" --owner=0 --group=0 --exclude=./data .
"${pack[@]}" -rf "$work/layer.tar" -C "$work/root" --owner="${user%:*}" --group="${user#*:}" ./data
gzip -n <"$work/layer.tar" >"$work/layer.tar.gz"

mkdir -p "$layout/blobs/sha256"
layer=$(add_blob "$work/layer.tar.gz" layer.v1.tar+gzip)
jq --argjson platform "$platform" --arg layer "sha256:$(digest_of "$work/layer.tar")" \
  '$platform + {created: (now | todate), config: ., rootfs: {type: "layers", diff_ids: [$layer]}}' \
  "$here/config.json" >"$work/config"
config=$(add_blob "$work/config" config.v1+json)
jq -n --argjson config "$config" --argjson layer "$layer" \
  '{schemaVersion: 2, mediaType: "application/vnd.oci.image.manifest.v1+json",
    config: $config, layers: [$layer]}' >"$work/manifest"

add_blob "$work/manifest" manifest.v1+json |
  jq --argjson platform "$platform" --arg version "$version" \
    '{schemaVersion: 2, manifests: [. + {platform: $platform, annotations: {
      "org.opencontainers.image.ref.name": $version,
      "io.containerd.image.name": "docker.io/library/edgestate:\($version)"}}]}' >"$layout/index.json"
jq --arg version "$version" 'def file: "blobs/" + (.digest | sub(":"; "/"));
  [{Config: (.config | file), RepoTags: ["edgestate:\($version)"], Layers: [.layers[] | file]}]' \
  "$work/manifest" >"$layout/manifest.json"
echo '{"imageLayoutVersion": "1.0.0"}' >"$layout/oci-layout"
"${pack[@]}" -cf "$4" -C "$layout" --owner=0 --group=0 oci-layout index.json manifest.json blobs
