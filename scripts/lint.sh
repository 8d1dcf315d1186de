#!/usr/bin/env bash
# Runs all the checks, or the named ones: lint.sh [format] [shell] [python] [tidy]

# shellcheck source=scripts/lib/common.sh
source "$(dirname "$0")/lib/common.sh"
cd "$root"

# on_files PATTERN... -- COMMAND...
# Gives the command the project's files that match, committed or not.
on_files() {
  local patterns=()
  while [[ $1 != -- ]]; do
    patterns+=("$1")
    shift
  done
  git ls-files -z --cached --others --exclude-standard -- "${patterns[@]}" | xargs -0 "${@:2}"
}

check_format() {
  on_files '*.cpp' '*.hpp' '*.c' '*.h' -- "$(llvm_tool clang-format)" --dry-run --Werror
}

check_shell() {
  on_files '*.sh' run .ci/run -- shellcheck --external-sources
}

check_python() {
  on_files '*.py' -- /usr/bin/python3 -m flake8 &&
    MYPYPATH=tests/integration on_files '*.py' ':!*/test_*.py' ':!*/conftest.py' -- \
      /usr/bin/python3 -m mypy --strict --cache-dir build/mypy
}

# Prints the path of a clang-tidy. From version 22 it skips system headers, which saves three
# quarters of its time, so conda-forge's is preferred where there is micromamba.
find_clang_tidy() {
  local prefix=$root/build/tools/clang-tidy
  if [[ ! -x $prefix/bin/clang-tidy ]] && command -v micromamba >/dev/null; then
    say "Installing with micromamba, into $prefix: clang-tools"
    micromamba create --yes --quiet --prefix "$prefix" --channel conda-forge clang-tools=22.1 \
      clang-22 >&2 || say "Could not install it; going on with Debian's clang-tidy."
  fi
  command -v "$prefix/bin/clang-tidy" || llvm_tool clang-tidy
}

# The compile commands name the unity sources, so a library's headers are parsed once a target.
check_tidy() {
  install_packages build test
  local folder log tidy
  folder=$(build_folder tidy)
  log=$folder/clang-tidy.log
  tidy=$(find_clang_tidy)
  configure release -B "$folder" -DEDGESTATE_TESTS=ON || return
  # Some sources are generated.
  build tidy --target edgestate_web
  jq -r '.[].file' "$folder/compile_commands.json" |
    xargs -d '\n' -n 1 -P "$(job_count)" "$tidy" -p "$folder" -quiet -extra-arg=-Wno-error \
      >"$log" 2>&1 && return
  grep -v 'warnings\? generated' "$log"
  return 1
}

checks=("$@")
(($# > 0)) || checks=(format shell python tidy)
install_packages lint
failed=()
for check in "${checks[@]}"; do
  declare -F "check_$check" >/dev/null || die "there is no check named $check"
  "check_$check" || failed+=("$check")
done
((${#failed[@]} == 0)) || die "these checks failed: ${failed[*]}"
