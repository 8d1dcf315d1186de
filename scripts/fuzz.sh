#!/usr/bin/env bash
# Runs all the fuzz targets, or the named ones, for a minute each:
# fuzz.sh [--quick] [TARGET...] [LIBFUZZER_OPTION...]
# --quick is a short, seeded run of an unoptimised build, which compiles in a third of the time.

# shellcheck source=scripts/lib/common.sh
source "$(dirname "$0")/lib/common.sh"

targets=()
options=()
cmake_options=()
for argument in "$@"; do
  if [[ $argument == --quick ]]; then
    options+=(-seed=1 -runs=20000 -max_total_time=15)
    cmake_options+=("-DCMAKE_CXX_FLAGS_DEBUG=-O0 -g1 -D_GLIBCXX_ASSERTIONS")
  elif [[ $argument == -* ]]; then
    options+=("$argument")
  elif [[ -f $root/tests/fuzz/$argument.cpp ]]; then
    targets+=("$argument")
  else
    die "there is no fuzz target named $argument"
  fi
done
((${#targets[@]} > 0)) || mapfile -t targets < <(basename -s .cpp "$root"/tests/fuzz/*.cpp)
folder=$(build_folder fuzz)

install_packages build sanitizers
CXX=$(llvm_tool clang++) configure fuzz "${cmake_options[@]}"
build fuzz --target "${targets[@]/#/fuzz_}"

export UBSAN_OPTIONS=${UBSAN_OPTIONS-print_stacktrace=1}
for target in "${targets[@]}"; do
  say "Fuzzing $target"
  corpus=$folder/corpus/$target
  /usr/bin/python3 "$root/tests/fuzz/seed.py" "$target" "$corpus"
  "$folder/tests/fuzz/fuzz_$target" "$corpus" -max_total_time=60 -max_len=4096 -timeout=60 \
    -verbosity=0 -print_funcs=0 -print_final_stats=1 -artifact_prefix="$folder/$target-" \
    "${options[@]}" || die "to repeat the failure, give $folder/tests/fuzz/fuzz_$target its input"
done
