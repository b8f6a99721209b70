# shellcheck shell=bash
# Shared by the scripts in this folder, which all work from the repository's root.
set -euo pipefail
cd "$(dirname "$(realpath "${BASH_SOURCE[0]}")")/.."
# shellcheck source=scripts/debian.sh
source scripts/debian.sh

note() { printf '==> %s\n' "$*" >&2; }
die() {
  printf 'error: %s\n' "$*" >&2
  exit 1
}

# Configures a CMake preset quietly, against the same Arm NN as build/ if that exists.
configure() {
  local host=
  [[ -f build/CMakeCache.txt ]] && host=$(sed -n 's/^ArmNN_INCLUDE_DIR:[A-Z]*=//p' build/CMakeCache.txt)
  [[ -d $host ]] || host=
  cmake --preset "$1" --log-level=WARNING ${host:+"-DArmNN_INCLUDE_DIR=$host"} >/dev/null
}

# build PRESET [TARGET...]
build() {
  local preset=$1
  shift
  configure "$preset"
  cmake --build --preset "$preset" --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}" ${1+--target} "$@"
}

# Installs those of the named packages that are missing.
install_packages() {
  local package missing=()
  for package; do
    [[ $(dpkg-query -Wf '${db:Status-Abbrev}' "$package" 2>/dev/null) == *ii* ]] || missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  note "Installing ${missing[*]}"
  update_package_lists
  as_root env DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends --no-remove \
    "${missing[@]}" >/dev/null
}

# download_packages FOLDER PACKAGE...
download_packages() {
  local download=(env --chdir="$1" apt-get download -qq -o APT::Sandbox::User="$(id -un)" "${@:2}")
  "${download[@]}" || { update_package_lists && "${download[@]}"; }
}

# One unreachable source must not stop us: what we need may well come from another.
update_package_lists() {
  [[ ${lists_updated-} ]] || as_root apt-get update -qq || true
  lists_updated=yes
}

as_root() {
  if ((EUID == 0)); then
    "$@"
  elif command -v sudo >/dev/null; then
    sudo "$@"
  else
    printf 'error: this needs root, and sudo is not installed: %s\n' "$*" >&2
    return 1
  fi
}
