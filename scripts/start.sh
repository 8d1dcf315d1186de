#!/usr/bin/env bash
# Builds and starts the gateway, with a private broker if this machine has none.

# shellcheck source=scripts/lib/launch.sh
source "$(dirname "$0")/lib/launch.sh"

install_packages build start
build_program

# A subcommand, such as "ls", needs no broker started for it.
if (($# > 0)) && [[ $1 != -* || $1 == --version ]]; then
  exec "$program" "$@"
fi

read_settings "$@"
if [[ $broker_url =~ ^mqtt://(127\.0\.0\.1|localhost):1883$ ]] && ! is_listening 1883; then
  install_packages broker
  # Debian's package starts a broker of its own where it can.
  is_listening 1883 || start_private_broker 1883
fi
print_welcome ./run
exec "$program" "$@"
