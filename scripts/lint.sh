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

# The compile commands name the unity sources, so a library's headers are parsed once a target.
check_tidy() {
  install_packages build test
  local folder log
  folder=$(build_folder tidy)
  log=$folder/clang-tidy.log
  configure release -B "$folder" -DEDGESTATE_TESTS=ON || return
  # Some sources are generated.
  build tidy --target edgestate_web
  "$(llvm_tool run-clang-tidy)" -clang-tidy-binary "$(llvm_tool clang-tidy)" -p "$folder" \
    -quiet -j "$(job_count)" -extra-arg=-Wno-error >"$log" 2>&1 && return
  grep -v -e 'warnings\? generated' -e '^/usr/bin/clang-tidy' "$log"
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
