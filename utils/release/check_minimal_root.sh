#!/usr/bin/env bash
# check_minimal_root.sh MODEL.onnx FILE...: installs each wheel or .deb in a new Debian 12 root that has no compiler,
# and folds, compiles and runs the model there. Wheels must be for Python 3.11, and come first, since the .deb brings
# LLVM's libraries. The model must have static sizes, and no external data.

(($# > 1)) || { echo "usage: $0 MODEL.onnx FILE..." >&2 && exit 1; }
mapfile -t files < <(realpath "$@")
# shellcheck source=utils/setup/setup.sh
source "$(dirname "$0")/../setup/setup.sh"

((EUID == 0)) || fail "making a root needs root"
install_packages python release
use_python_packages
root=$(mktemp -d)
trap 'rm -rf --one-file-system "$root"' EXIT

announce "Making a minimal root"
# shellcheck disable=SC2016 # apt expands it.
mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Codename: bookworm' | sed -n 1p)
debootstrap --variant=minbase --include=python3,ca-certificates bookworm "$root" "$mirror" >/dev/null
chmod 755 "$root"
mkdir "$root/check"
cp "${files[0]}" "$root/check/model.onnx"

# The mount ends with the command.
inside() {
  unshare --mount --pid --fork --root="$root" --wd=/check --mount-proc \
    env -i HOME=/root PATH=/wheel/bin:/usr/sbin:/usr/bin PYTHONPATH=/wheel DEBIAN_FRONTEND=noninteractive "$@"
}

for file in "${files[@]:1}"; do
  announce "Trying $file"
  if [[ $file == *.whl ]]; then
    pip install --quiet --disable-pip-version-check --target "$root/wheel" "$file"
    sed -i '1s|.*|#!/usr/bin/python3|' "$root"/wheel/bin/nn-*
  else
    rm -f "$root/etc/apt/sources.list"
    cp -r /etc/apt/sources.list* /etc/apt/apt.conf.d "$root/etc/apt"
    cp "$file" "$root/check/package.deb"
    inside sh -c 'apt-get -qq update && apt-get -qq install -y --no-install-recommends ./package.deb >/dev/null'
  fi
  inside sh -ec 'if command -v cc || command -v clang || command -v ld; then exit 1; fi
    nn-fold model.onnx -o folded.onnx --verify
    nn-compile folded.onnx -o model.so
    python3 -c "import ctypes; assert ctypes.CDLL(\"./model.so\").nn_model_create(1)"
    nn-run folded.onnx'
  [[ $file != *.whl ]] || inside python3 -c 'if True:
    import nn_mlir, numpy
    session = nn_mlir.InferenceSession(nn_mlir.fold("model.onnx").data)
    feed = {value.name: numpy.ones(value.shape, bool).tolist() for value in session.get_inputs()}
    print([output.shape for output in session.run(None, feed)])'
  rm -rf "$root/wheel" "$root"/check/{folded.onnx,model.so}
done
announce "All of them work"
