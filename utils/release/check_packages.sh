#!/usr/bin/env bash
# check_packages.sh MODEL.onnx: packs build/, then folds and compiles the model outside the
# checkout, with the unpacked .tar.gz and with the installed .deb. It installs and removes
# the Debian package, so it needs root, and CI leaves it out.

model=$(realpath "${1:?usage: check_packages.sh MODEL.onnx}")
# shellcheck source=utils/setup/setup.sh
source "$(dirname "$0")/../setup/setup.sh"

((EUID == 0)) || fail "installing the package needs root"
if dpkg -s nn-mlir >/dev/null 2>&1; then
  fail "nn-mlir is already installed, and would be replaced"
fi
install_packages build release
work=$(mktemp -d)
trap 'dpkg --purge nn-mlir; rm -rf "$work"' EXIT
cpack --config build/CPackConfig.cmake -B "$work"
cd "$work"

try_tools() {
  announce "Trying the tools in $1"
  for tool in nn-compile nn-fold nn-opt nn-run nn-translate; do
    "$1/bin/$tool" --version
  done
  "$1/bin/nn-fold" "$model" -o folded.onnx
  "$1/bin/nn-compile" folded.onnx -o libmodel.so
  python3 -c 'import ctypes; ctypes.CDLL("./libmodel.so")'
  "$(llvm-config-22 --bindir)/mlir-opt" --load-{dialect,pass}-plugin="$1/lib/NNPlugin.so" \
    --pass-pipeline='builtin.module(nn-fuse)' "$1/share/doc/nn-mlir/examples/linalg_bn.mlir" -o folded.mlir
  if grep -q math.rsqrt folded.mlir; then
    fail "the plugin did not fold"
  fi
  rm folded.onnx libmodel.so folded.mlir
}

mkdir unpacked
tar -xf nn-mlir-*.tar.gz -C unpacked --strip-components=1
try_tools "$work/unpacked"

dpkg-deb --field nn-mlir_*.deb Depends
apt-get -qq install -y --no-install-recommends ./nn-mlir_*.deb
try_tools /usr
announce "Both packages work"
