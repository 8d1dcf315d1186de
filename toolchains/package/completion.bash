# Bash completion for edgestate. Commands and options come from its own --help.
# shellcheck shell=bash

_edgestate() {
  local current=$2 previous=$3 command=() words listed='' at
  COMPREPLY=()
  # What follows -- is the command that "lease" runs.
  for ((at = 2; at < COMP_CWORD; at++)); do
    if [[ ${COMP_WORDS[at]} == -- ]]; then
      if ((at + 1 == COMP_CWORD)); then
        mapfile -t COMPREPLY < <(compgen -c -- "$current")
      fi
      compopt -o default
      return 0
    fi
  done
  # Bash splits --option=value into three words.
  if [[ $previous == = ]]; then
    previous=${COMP_WORDS[COMP_CWORD - 2]}
  fi
  if ((COMP_CWORD > 1)) && [[ ${COMP_WORDS[1]} != -* ]]; then
    command=("${COMP_WORDS[1]}")
  fi
  case $previous in
    -c | --config | --db)
      compopt -o default
      return
      ;;
    --anonymous) words='read' ;;
    --format) words='json csv' ;;
    --kind)
      words='device bridge broker gateway'
      listed=${current%"${current##*,}"}
      ;;
    --log-level) words='debug info warning error off' ;;
    --status)
      words='online silent offline missing'
      listed=${current%"${current##*,}"}
      ;;
    *)
      if [[ $current == -* ]]; then
        words=$("$1" "${command[@]}" --help 2>/dev/null | grep -oE -- '--[a-z][a-z-]*')
      elif ((COMP_CWORD == 1)); then
        words=$("$1" --help | sed -nE '/^subcommands:/I,/^$/ s/^  ([a-z]+) .*/\1/p')
      fi
      ;;
  esac
  mapfile -t COMPREPLY < <(compgen -P "$listed" -W "${words-}" -- "${current#"$listed"}")
}

complete -F _edgestate edgestate
