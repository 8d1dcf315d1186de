# shellcheck shell=bash
# What ./run and ./run demo share.

# shellcheck source=scripts/lib/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"
program=$root/build/edgestate

is_listening() {
  (: <>"/dev/tcp/127.0.0.1/$1") 2>/dev/null
}

# start_private_broker PORT
# With no configuration file, Mosquitto serves loopback only and stores nothing. The kernel stops it
# when this process ends, however that happens; its own session keeps Ctrl-C from doing so too soon.
start_private_broker() {
  local port=$1 user=() log pid
  if ((EUID == 0)); then
    # Left to change user by itself, Mosquitto would lose the parent-death signal.
    user=(--reuid=nobody --regid="$(id -g nobody)" --clear-groups)
  fi
  log=$root/build/mosquitto.log
  PATH=$PATH:/usr/sbin setsid setpriv "${user[@]}" --pdeathsig TERM mosquitto -p "$port" \
    >"$log" 2>&1 &
  pid=$!
  until is_listening "$port"; do
    kill -0 "$pid" 2>/dev/null || die "Mosquitto did not start: $(tail -n 1 "$log")"
    sleep 0.1
  done
  say "Started a private Mosquitto on 127.0.0.1:$port. It stops with the gateway."
}

# Sets broker_url and listen to what the gateway would make of these options, or exits.
read_settings() {
  local summary
  summary=$("$program" check "$@")
  broker_url=$(sed -n 's/^broker *\([^,]*\),.*/\1/p' <<<"$summary")
  listen=$(sed -n 's/^http *\([^,]*\),.*/\1/p' <<<"$summary")
}

# print_welcome COMMAND
print_welcome() {
  local port=${listen##*:} page=$listen
  if [[ $listen == 0.0.0.0:* || $listen == '[::]:'* ]]; then
    page=$HOSTNAME:$port
  fi
  say ""
  say "Status page: http://$page/"
  if [[ $broker_url =~ ^mqtt://\[?([^]]*)\]?:([0-9]+)$ ]]; then
    say "Send it a reading:"
    say "  mosquitto_pub -h ${BASH_REMATCH[1]} -p ${BASH_REMATCH[2]}" \
      "-t devices/greenhouse/north/state -m '{\"temperature\":21.5}'"
  fi
  if [[ $listen == 127.* || $listen == '[::1]:'* ]]; then
    say "To see the page from another machine, at http://$HOSTNAME:$port/, start it with:"
    say "  $1 --listen 0.0.0.0:$port --anonymous read"
  fi
  say "Ctrl-C stops it."
  say ""
}
