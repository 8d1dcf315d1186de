#!/usr/bin/env bash
# Installs conda-forge's Redis and Valkey, which have hash-field TTLs, into build/peers.
# Without micromamba it does nothing: tests and benchmarks then use Debian's Redis alone.

# shellcheck source=scripts/lib/common.sh
source "$(dirname "$0")/lib/common.sh"

command -v micromamba >/dev/null || exit 0

# The two packages conflict, so each gets a prefix of its own.
for peer in redis valkey; do
  prefix=$root/build/peers/$peer
  if [[ ! -x $prefix/bin/$peer-server ]]; then
    say "Installing with micromamba, into $prefix: $peer-server"
    micromamba create --yes --quiet --prefix "$prefix" --channel conda-forge "$peer-server" >&2 ||
      say "Could not install $peer-server; going on without it."
  fi
done
