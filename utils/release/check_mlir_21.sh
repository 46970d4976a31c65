#!/usr/bin/env bash
# Builds the dialect, the folds, the hosts and the plugin against conda-forge's MLIR 21, and
# runs their lit tests. Needs micromamba. Arguments go to CMake. CI leaves it out, since it
# builds everything anew.

# shellcheck source=utils/setup/setup.sh
source "$(dirname "$0")/../setup/setup.sh"

command -v micromamba >/dev/null || fail "this script needs micromamba, to install MLIR 21"
install_packages build
mlir=$PWD/build-mlir21/conda
if [[ ! -x $mlir/bin/mlir-opt ]]; then
  announce "Installing MLIR 21 into $mlir"
  micromamba create --yes --quiet --prefix "$mlir" -c conda-forge mlir=21 zlib
fi
# The package has these only under their versioned names.
for library in libmlir_runner_utils libmlir_c_runner_utils; do
  ln -sf "$mlir/lib/$library".so.21.* "$mlir/lib/$library.so"
done
export PATH=$mlir/libexec/llvm:$PATH # For FileCheck.

# MLIR needs conda-forge's libstdc++, which is newer than Debian's.
build_project build-mlir21/build -DCMAKE_PREFIX_PATH="$mlir" -DMLIR_DIR="$mlir/lib/cmake/mlir" \
  -DCMAKE_{EXE,MODULE,SHARED}_LINKER_FLAGS="-fuse-ld=lld -L$mlir/lib -Wl,-rpath,$mlir/lib" '-DCMAKE_CXX_FLAGS_RELEASE=-O0 -DNDEBUG' \
  -DNN_LIT="$(llvm-config-22 --bindir)/lit" -DNN_ENABLE_ONNX=OFF -DNN_ENABLE_CODEGEN=OFF "$@"
announce "Running the lit tests"
cmake --build build-mlir21/build --target check-nn
