# shellcheck shell=bash
# What quickstart.sh and test.sh share. Sourcing it moves to the project's root.

set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

announce() { printf '\n== %s\n' "$*"; }

fail() {
  echo "error: $*" >&2
  exit 1
}

# install_packages GROUP...: installs what is missing of those groups in packages.txt.
install_packages() {
  command -v apt-get >/dev/null ||
    fail "this script needs Debian 12. With an MLIR 22 of your own, see docs/building.md."
  local group names name missing=()
  while read -r group names; do
    [[ " $* " == *" $group "* ]] || continue
    for name in $names; do
      [[ $(dpkg-query -W -f '${Status}' "$name" 2>/dev/null) == *' installed' ]] || missing+=("$name")
    done
  done <utils/packages.txt
  ((${#missing[@]})) || return 0

  announce "Installing Debian packages: ${missing[*]}"
  local apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq)
  if ((EUID != 0)); then
    command -v sudo >/dev/null || fail "installing needs root or sudo"
    apt=(sudo "${apt[@]}")
  fi
  "${apt[@]}" update
  "${apt[@]}" install -y --no-install-recommends "${missing[@]}" >/dev/null
}

# build_project [CMAKE_OPTION...]: a build folder that exists keeps its compiler.
build_project() {
  announce "Building into build/"
  local first_time=()
  [[ -f build/CMakeCache.txt ]] || first_time=(
    -G Ninja -DCMAKE_C_COMPILER=clang-22 -DCMAKE_CXX_COMPILER=clang++-22
    -DCMAKE_{EXE,MODULE,SHARED}_LINKER_FLAGS=-fuse-ld=lld '-DCMAKE_CXX_FLAGS_RELEASE=-O2 -DNDEBUG'
    -DNN_ENABLE_WERROR=ON # Or test.sh would rebuild all that quickstart.sh has built.
  )
  cmake -B build --log-level=WARNING "${first_time[@]}" "$@"
  cmake --build build --parallel "$(nproc)"
}
