// The folds read immutable globals that have a value. IREE's util ops are not registered here.
// RUN: nn-opt %s --allow-unregistered-dialect --split-input-file --nn-fuse | FileCheck %s

// CHECK-NOT: ml_program.global
// CHECK-LABEL: @ml_program
// CHECK-NOT: ml_program.global
// CHECK{LITERAL}: dense<[[2.000000e+00, -6.000000e+00], [6.000000e+00, 1.200000e+01]]>
// CHECK: linalg.matmul
// CHECK-NEXT: return
!m = tensor<2x2xf32>
ml_program.global private @w(dense<[[1.0, 2.0], [3.0, -4.0]]> : !m) : !m
ml_program.global private @s(dense<[[2.0, -3.0], [2.0, -3.0]]> : !m) : !m
func.func @ml_program(%x: !m) -> !m {
  %zeros = arith.constant dense<0.0> : !m
  %w = ml_program.global_load_const @w : !m
  %s = ml_program.global_load_const @s : !m
  %0 = linalg.matmul ins(%x, %w : !m, !m) outs(%zeros : !m) -> !m
  %1 = arith.mulf %0, %s : !m
  return %1 : !m
}

// -----

// CHECK: memref.global "public" constant @public
// CHECK-LABEL: @a_public_global_stays
// CHECK-NOT: memref.get_global
// CHECK: dense<9.000000e+00>
// CHECK: linalg.matmul
// CHECK-NEXT: return
!m = tensor<2x2xf32>
memref.global "public" constant @public : memref<2x2xf32> = dense<3.0>
func.func @a_public_global_stays(%x: !m) -> !m {
  %zeros = arith.constant dense<0.0> : !m
  %buffer = memref.get_global @public : memref<2x2xf32>
  %w = bufferization.to_tensor %buffer restrict : memref<2x2xf32> to !m
  %0 = linalg.matmul ins(%x, %w : !m, !m) outs(%zeros : !m) -> !m
  %1 = arith.mulf %0, %w : !m
  return %1 : !m
}

// -----

// CHECK: "util.global"() <{initial_value = dense<3.000000e+00>
// CHECK-LABEL: @other_users_keep_their_load
// CHECK: %[[W:.*]] = "util.global.load"
// CHECK: dense<9.000000e+00>
// CHECK: %[[Y:.*]] = linalg.matmul
// CHECK-NEXT: return %[[Y]], %[[W]]
!m = tensor<2x2xf32>
"util.global"() <{sym_name = "w", sym_visibility = "private", initial_value = dense<3.0> : !m, type = !m}> : () -> ()
func.func @other_users_keep_their_load(%x: !m) -> (!m, !m) {
  %zeros = arith.constant dense<0.0> : !m
  %w = "util.global.load"() <{global = @w}> : () -> !m
  %0 = linalg.matmul ins(%x, %w : !m, !m) outs(%zeros : !m) -> !m
  %1 = arith.mulf %0, %w : !m
  return %1, %w : !m, !m
}
