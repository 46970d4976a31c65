// REQUIRES: codegen
// RUN: not nn-run %s 2>&1 | FileCheck %s

func.func @main(%x: tensor<2xf32>) -> tensor<2xf32> {
  // CHECK: unlowered.mlir:[[@LINE+1]]:8: error: 'tosa.abs' op cannot be compiled; lower it to linalg first
  %0 = tosa.abs %x : (tensor<2xf32>) -> tensor<2xf32>
  return %0 : tensor<2xf32>
}
