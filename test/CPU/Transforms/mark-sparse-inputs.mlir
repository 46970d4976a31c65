// REQUIRES: codegen
// RUN: nn-opt %s --cpu-attach-target=cpu=avx2 --convert-linalg-to-cpu --cpu-fuse \
// RUN:   --cpu-mark-sparse-inputs | FileCheck %s

#all = affine_map<(i, j) -> (i, j)>
#row = affine_map<(i, j) -> (j)>
#unary = {indexing_maps = [#all, #all], iterator_types = ["parallel", "parallel"]}
#binary = {indexing_maps = [#all, #all, #all], iterator_types = ["parallel", "parallel"]}
#gated = {indexing_maps = [#all, #row, #all], iterator_types = ["parallel", "parallel"]}
!t = tensor<8x8xf32>

func.func @chain(%x: !t, %w: !t, %gate: tensor<8xf32>) -> !t {
  %zeros = arith.constant dense<0.0> : !t
  %zero = arith.constant 0.0 : f32
  %three = arith.constant 3.0 : f32
  %six = arith.constant 6.0 : f32
  %e = tensor.empty() : !t

  // Nothing is known of an input.
  // CHECK: cpu.contraction {{.*}} filters 8 weights
  %0 = linalg.matmul ins(%x, %w : !t, !t) outs(%zeros : !t) -> !t

  // An upper bound keeps the zeros of a ReLU.
  // CHECK: cpu.contraction {{.*}} filters 8 density 45 weights
  %relu6 = linalg.generic #unary ins(%0 : !t) outs(%e : !t) {
  ^bb0(%a: f32, %out: f32):
    %low = arith.maximumf %a, %zero : f32
    %high = arith.minimumf %low, %six : f32
    linalg.yield %high : f32
  } -> !t
  %1 = linalg.matmul ins(%relu6, %w : !t, !t) outs(%zeros : !t) -> !t

  // A residual sum has fewer, and a gate keeps them.
  // CHECK: cpu.contraction {{.*}} filters 8 density 65 weights
  %residual = linalg.generic #binary ins(%1, %relu6 : !t, !t) outs(%e : !t) {
  ^bb0(%a: f32, %b: f32, %out: f32):
    %sum = arith.addf %a, %b : f32
    %low = arith.maximumf %zero, %sum : f32
    linalg.yield %low : f32
  } -> !t
  %gated = linalg.generic #gated ins(%residual, %gate : !t, tensor<8xf32>) outs(%e : !t) {
  ^bb0(%a: f32, %b: f32, %out: f32):
    %product = arith.mulf %b, %a : f32
    linalg.yield %product : f32
  } -> !t
  %2 = linalg.matmul ins(%gated, %w : !t, !t) outs(%zeros : !t) -> !t

  // A hard swish has hardly any.
  // CHECK: cpu.contraction {{.*}} filters 8 weights
  %swish = linalg.generic #unary ins(%2 : !t) outs(%e : !t) {
  ^bb0(%a: f32, %out: f32):
    %sum = arith.addf %a, %three : f32
    %low = arith.maximumf %sum, %zero : f32
    %high = arith.minimumf %low, %six : f32
    %product = arith.mulf %a, %high : f32
    linalg.yield %product : f32
  } -> !t
  %3 = linalg.matmul ins(%swish, %w : !t, !t) outs(%zeros : !t) -> !t

  // A shift leaves none.
  // CHECK: cpu.contraction {{.*}} filters 8 weights
  %shifted = linalg.generic #unary ins(%3 : !t) outs(%e : !t) {
  ^bb0(%a: f32, %out: f32):
    %low = arith.maximumf %a, %zero : f32
    %sum = arith.addf %low, %three : f32
    linalg.yield %sum : f32
  } -> !t
  %4 = linalg.matmul ins(%shifted, %w : !t, !t) outs(%zeros : !t) -> !t
  return %4 : !t
}
