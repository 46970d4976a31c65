// RUN: nn-opt %s --convert-onnx-to-nn --cse --canonicalize --nn-evaluate-constants | FileCheck %s --check-prefix=NN
// RUN: nn-opt %s --convert-nn-to-linalg | FileCheck %s
// RUN: not nn-opt %s --pass-pipeline='builtin.module(func.func(convert-nn-to-linalg))' 2>&1 | FileCheck %s --check-prefix=NESTED

// Equal nodes draw apart, and neither becomes a constant.
// NN-COUNT-2: nn.next_draw

// CHECK: memref.global "private" @nn.draw_count : memref<i64> = dense<0>
// CHECK-NOT: memref.global
// CHECK-COUNT-2: memref.store

// NESTED: 'nn.next_draw' op needs a global, so this pass must run on a module
func.func @twice() -> (tensor<2x3xf32>, tensor<2x3xf32>) {
  %0 = nn.opaque "RandomUniform" () with {seed = 3.0 : f32, shape = array<i64: 2, 3>} : () -> tensor<2x3xf32>
  %1 = nn.opaque "RandomUniform" () with {seed = 3.0 : f32, shape = array<i64: 2, 3>} : () -> tensor<2x3xf32>
  return %0, %1 : tensor<2x3xf32>, tensor<2x3xf32>
}
