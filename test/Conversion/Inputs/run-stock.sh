#!/bin/sh
# run-stock.sh FILE [COMMAND...]: lowers FILE, runs each of its functions with stock mlir-opt and
# mlir-runner, and fails unless the results are the reference evaluator's. COMMAND takes the
# place of `nn-opt --convert-nn-to-linalg`.
set -eu
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT

nn-compare --harness "$1" >"$work/nn.mlir"
shift
[ $# -gt 0 ] || set -- nn-opt --convert-nn-to-linalg
"$@" "$work/nn.mlir" -o "$work/linalg.mlir"
mlir-opt "$work/linalg.mlir" -o "$work/llvm.mlir" --emit-bytecode \
  --one-shot-bufferize="bufferize-function-boundaries allow-return-allocs-from-loops" --convert-linalg-to-loops \
  --memref-expand --expand-strided-metadata --lower-affine --convert-scf-to-cf --arith-expand=include-bf16 \
  --convert-math-to-llvm --convert-math-to-libm --convert-to-llvm --reconcile-unrealized-casts
# Unbuffered, or a failed assertion's message is lost.
stdbuf -o0 mlir-runner "$work/llvm.mlir" -e harness --entry-point-result=void \
  --shared-libs="$(dirname "$(realpath "$(command -v mlir-runner)")")/../lib/libmlir_c_runner_utils.so"
