// The folds look through the calls of small private functions.
// RUN: nn-opt %s --nn-fuse | FileCheck %s

// A pass on one function must not read the others.
// RUN: nn-opt %s -o %t.before
// RUN: nn-opt %s --pass-pipeline='builtin.module(func.func(nn-fuse))' | diff - %t.before

!m = tensor<2x2xf32>

// CHECK-LABEL: func.func private @relu
func.func private @relu(%x: !m) -> !m {
  %zeros = arith.constant dense<0.0> : !m
  %0 = arith.maximumf %x, %zeros : !m
  return %0 : !m
}

// CHECK-LABEL: func.func private @nested
// CHECK-NEXT: call @relu
func.func private @nested(%size: tensor<i32>, %x: !m) -> !m {
  %0 = call @relu(%x) : (!m) -> !m
  return %0 : !m
}

// JAX hands each dynamic size to every function, whether that reads it or not.
// CHECK-LABEL: @the_call_stays
// CHECK: dense<6.000000e+00>
// CHECK: %[[Y:.*]] = linalg.matmul
// CHECK-NEXT: call @nested(%arg0, %[[Y]])
// CHECK-NEXT: return
func.func @the_call_stays(%size: tensor<i32>, %x: !m) -> !m {
  %zeros = arith.constant dense<0.0> : !m
  %w = arith.constant dense<3.0> : !m
  %s = arith.constant dense<2.0> : !m
  %0 = linalg.matmul ins(%x, %w : !m, !m) outs(%zeros : !m) -> !m
  %1 = call @nested(%size, %0) : (tensor<i32>, !m) -> !m
  %2 = arith.mulf %1, %s : !m
  return %2 : !m
}

// CHECK-LABEL: func.func private @twice
func.func private @twice(%x: !m) -> !m {
  %s = arith.constant dense<2.0> : !m
  %0 = arith.mulf %x, %s : !m
  return %0 : !m
}

// CHECK-NOT: @layer
func.func private @layer(%x: !m) -> !m {
  %zeros = arith.constant dense<0.0> : !m
  %w = arith.constant dense<3.0> : !m
  %0 = linalg.matmul ins(%x, %w : !m, !m) outs(%zeros : !m) -> !m
  return %0 : !m
}

// CHECK-LABEL: @only_calls_that_change_are_inlined
// CHECK: dense<6.000000e+00>
// CHECK: %[[Y:.*]] = linalg.matmul
// CHECK-NEXT: %[[Z:.*]] = call @twice(%arg1)
// CHECK-NEXT: return %[[Y]], %[[Z]]
func.func @only_calls_that_change_are_inlined(%x: !m, %y: !m) -> (!m, !m) {
  %0 = call @layer(%x) : (!m) -> !m
  %1 = call @twice(%0) : (!m) -> !m
  %2 = call @twice(%y) : (!m) -> !m
  return %1, %2 : !m, !m
}
