# shellcheck shell=bash
# What the scripts here share. Sourcing it moves to the project's root.

set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/../.."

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
  done <utils/setup/packages.txt
  ((${#missing[@]})) || return 0

  announce "Installing Debian packages: ${missing[*]}"
  local as_root=(env)
  if ((EUID != 0)); then
    command -v sudo >/dev/null || fail "installing needs root or sudo"
    as_root=(sudo env)
  fi
  local apt=("${as_root[@]}" DEBIAN_FRONTEND=noninteractive apt-get -qq)
  "${apt[@]}" update
  # A root that debootstrap made lacks the source that has MLIR 22.
  if [[ -z $(apt-cache search --names-only '^libmlir-22-dev$') ]]; then
    grep -qx VERSION_CODENAME=bookworm /etc/os-release ||
      fail "apt has no libmlir-22-dev. With an MLIR 22 of your own, see docs/building.md."
    local list=/etc/apt/sources.list.d/bookworm-security.list
    announce "Adding Debian's bookworm-security to $list"
    echo 'deb http://security.debian.org/debian-security bookworm-security main' |
      "${as_root[@]}" tee -a "$list" >/dev/null
    "${apt[@]}" update
  fi
  "${apt[@]}" install -y --no-install-recommends "${missing[@]}" >/dev/null
}

# build_project FOLDER [CMAKE_OPTION...]: a folder that exists keeps its compiler.
build_project() {
  local folder=$1 first_time=()
  shift
  announce "Building into $folder/"
  [[ -f $folder/CMakeCache.txt ]] || first_time=(
    -G Ninja -DCMAKE_C_COMPILER=clang-22 -DCMAKE_CXX_COMPILER=clang++-22
    -DCMAKE_{EXE,MODULE,SHARED}_LINKER_FLAGS=-fuse-ld=lld '-DCMAKE_CXX_FLAGS_RELEASE=-O2 -DNDEBUG'
    -DCMAKE_UNITY_BUILD=ON -DCMAKE_UNITY_BUILD_BATCH_SIZE=18 # MLIR's headers cost more than most files do.
    -DNN_ENABLE_WERROR=ON # Or test.sh would rebuild all that quickstart.sh has built.
  )
  cmake -B "$folder" --log-level=WARNING "${first_time[@]}" "$@"
  cmake --build "$folder" --parallel "$(nproc)"
}

# use_python_packages: installs requirements.txt, and puts its programs on the PATH.
use_python_packages() {
  if ! cmp -s utils/setup/requirements.txt build/venv/requirements.txt; then
    announce "Installing Python packages into build/venv: $(grep -v '^#' utils/setup/requirements.txt | xargs)"
    /usr/bin/python3 -m venv build/venv
    build/venv/bin/pip install --quiet --disable-pip-version-check -r utils/setup/requirements.txt
    cp utils/setup/requirements.txt build/venv/
  fi
  export PATH="$PWD/build/venv/bin:$PATH"
}
