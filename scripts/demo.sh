#!/usr/bin/env bash
# Starts the gateway with a simulated fleet. The broker is always a private one, so that made-up
# devices never reach a real installation.

# shellcheck source=scripts/lib/launch.sh
source "$(dirname "$0")/lib/launch.sh"

install_packages build start broker
build_program

port=18830
while is_listening "$port"; do
  port=$((port + 1))
done
scratch=$(mktemp -d)
children=()

finish() {
  if ((${#children[@]} > 0)); then
    kill "${children[@]}" 2>/dev/null || true
    wait "${children[@]}" 2>/dev/null || true
  fi
  rm -rf "$scratch"
}
trap finish EXIT
trap 'exit 0' INT TERM

export EDGESTATE_CONFIG=$root/config/demo.toml
export EDGESTATE_BROKER=mqtt://127.0.0.1:$port
export EDGESTATE_DB=$scratch/demo.db
read_settings "$@"
[[ $broker_url == "$EDGESTATE_BROKER" ]] ||
  die "the demo keeps its made-up devices on a private broker; leave out --broker"
start_private_broker "$port"
print_welcome "./run demo"

setpriv --pdeathsig TERM "$program" "$@" &
children+=($!)
setpriv --pdeathsig TERM "$program" simulate --broker "$broker_url" &
children+=($!)
wait -n "${children[@]}"
