#!/usr/bin/env bash
# Builds the example host outside the checkout with g++, fetching the last commit from a
# local git URL, and folds with it: first on the shared MLIR, then on the static one.
# Arguments go to CMake. It builds the folds anew, which takes minutes, so CI leaves it out.

# shellcheck source=utils/setup/setup.sh
source "$(dirname "$0")/../setup/setup.sh"

install_packages build release
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cp -r docs/examples/host "$work/host"

for shared in ON OFF; do
  announce "Building with NN_LINK_MLIR_DYLIB=$shared"
  cmake -G Ninja -S "$work/host" -B "$work/build" --log-level=WARNING \
    -DCMAKE_C_COMPILER=gcc -DCMAKE_CXX_COMPILER=g++ -DMLIR_DIR="$(llvm-config-22 --prefix)/lib/cmake/mlir" \
    -DNN_MLIR_REPOSITORY="file://$PWD" -DNN_MLIR_TAG="$(git rev-parse HEAD)" -DNN_LINK_MLIR_DYLIB=$shared "$@"
  cmake --build "$work/build" --target toy-fold -- -k 0
  "$work/build/toy-fold" "$work/host/model.mlir" | tee "$work/folded.mlir"
  if ! grep -q 'toy.conv %arg0' "$work/folded.mlir" || grep -q arith.mulf "$work/folded.mlir"; then
    fail "the example did not fold"
  fi
done
announce "FetchContent works"
