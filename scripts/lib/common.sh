# shellcheck shell=bash
# What every script shares: messages, packages and builds.

set -euo pipefail
root=$(readlink -f "$(dirname "${BASH_SOURCE[0]}")/../..")

say() {
  printf '%s\n' "$*" >&2
}

die() {
  say "run: $*"
  exit 1
}

is_installed() {
  dpkg-query -W -f='${db:Status-Status}\n' "$1" 2>/dev/null | grep -x installed >/dev/null
}

is_available() {
  [[ $(LC_ALL=C apt-cache policy "$1") =~ Candidate:\ [0-9] ]]
}

# Prints what the named lists in scripts/packages/ need and this machine lacks.
missing_packages() {
  local list choices package
  for list in "$@"; do
    sed 's/#.*//; s/|/ /g' "$root/scripts/packages/$list.txt" | while read -ra choices; do
      for package in "${choices[@]}"; do
        if is_installed "$package"; then
          break
        elif [[ $package == "${choices[-1]}" ]] || is_available "$package"; then
          echo "$package"
          break
        fi
      done
    done
  done | sort -u
}

# install_packages LIST...
install_packages() {
  if ! command -v apt-get >/dev/null; then
    say "There is no apt here. If a step fails, see scripts/packages/ for what it needs."
    return
  fi
  local missing apt=(env DEBIAN_FRONTEND=noninteractive apt-get -q -o DPkg::Lock::Timeout=300)
  mapfile -t missing < <(missing_packages "$@")
  ((${#missing[@]} > 0)) || return 0

  if ((EUID == 0)); then
    say "Installing with apt-get: ${missing[*]}"
  else
    command -v sudo >/dev/null || die "there is no sudo; as root, run: apt-get install ${missing[*]}"
    say "Installing with sudo apt-get: ${missing[*]}"
    apt=(sudo "${apt[@]}")
  fi
  # One dead third-party source fails the update, but need not stop the install.
  "${apt[@]}" update >&2 || say "apt-get update failed; trying with the lists that are here."
  # Which names exist may only be known now.
  mapfile -t missing < <(missing_packages "$@")
  "${apt[@]}" install -y --no-install-recommends "${missing[@]}" >&2 ||
    die "could not install the packages; edgestate needs Debian 12 or later, or a system based on it"
}

# A job for each core, as far as memory allows.
job_count() {
  local kib_per_job=$((1200 * 1024)) kib limit jobs cores
  kib=$(awk '/^MemAvailable:/ { print $2 }' /proc/meminfo)
  # A container's share can be less than the machine has.
  limit=$(cat /sys/fs/cgroup/memory.max 2>/dev/null || true)
  if [[ $limit =~ ^[0-9]+$ ]] && ((limit / 1024 < kib)); then
    kib=$((limit / 1024))
  fi
  jobs=$((kib / kib_per_job))
  cores=$(nproc)
  echo "${CMAKE_BUILD_PARALLEL_LEVEL:-$((jobs < 1 ? 1 : jobs < cores ? jobs : cores))}"
}

# The version that scripts/packages/ prefers, or else the system's own.
llvm_tool() {
  command -v "$1-16" || command -v "$1"
}

# The folder that CMakePresets.json gives a preset.
build_folder() {
  if [[ $1 == release ]]; then
    echo "$root/build"
  else
    echo "$root/build-$1"
  fi
}

# configure PRESET [CMAKE_OPTION...]
configure() {
  # As a variable, the generator gives way to that of a folder which is already configured.
  CMAKE_GENERATOR=Ninja cmake -S "$root" --log-level=WARNING --preset "$@" >/dev/null
}

# build PRESET [CMAKE_BUILD_OPTION...]
build() {
  cmake --build "$(build_folder "$1")" --parallel "$(job_count)" "${@:2}" >&2 ||
    die "the build failed; if the compiler was killed, it needs more memory or swap"
}

# Goes to a folder of the project that has a package.json, and installs what that lists.
enter_node_folder() {
  command -v npm >/dev/null || install_packages node
  cd "$root/$1"
  if [[ package-lock.json -nt node_modules/.package-lock.json ]]; then
    npm ci --ignore-scripts --omit=optional --no-audit --no-fund
  fi
}

build_program() {
  install_packages build
  configure release
  build release --target edgestate
}
