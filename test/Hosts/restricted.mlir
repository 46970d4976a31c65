// Folds that go ahead, but must keep off a part of the function. The checks list all ops that compute.
// RUN: nn-opt %s --nn-fuse | grep -vE '\.(broadcast|constant|empty|fill|yield)' \
// RUN:   | FileCheck %s --implicit-check-not='{{(arith|cf|linalg|math|nn|tensor|tosa)\.}}'

!m = tensor<2x2xf32>
!v = tensor<2xf32>
!row = tensor<1x2xf32>
// A name lists the indices of each operand of a linalg.generic, or those of one operand and then the loops.
#ij = affine_map<(i, j) -> (i, j)>
#j_of_ij = affine_map<(i, j) -> (j)>
#map_ij_j_ij = {indexing_maps = [#ij, #j_of_ij, #ij], iterator_types = ["parallel", "parallel"]}

// CHECK-LABEL: @a_destination_is_no_part_of_a_run
// CHECK: linalg.transpose
// CHECK: linalg.transpose
// CHECK: linalg.transpose
func.func @a_destination_is_no_part_of_a_run(%x: !m, %y: !m) -> !m {
  %signed = arith.constant dense<[[2.0, -3.0], [2.0, -3.0]]> : !m
  %0 = linalg.transpose ins(%x : !m) outs(%y : !m) permutation = [1, 0]
  %1 = arith.mulf %0, %signed : !m
  %2 = linalg.transpose ins(%y : !m) outs(%x : !m) permutation = [1, 0]
  %3 = linalg.transpose ins(%2 : !m) outs(%1 : !m) permutation = [1, 0]
  return %3 : !m
}

// CHECK-LABEL: @an_effect_outlives_its_last_user
// CHECK: tosa.custom
// CHECK: linalg.matmul
func.func @an_effect_outlives_its_last_user(%x: !m) -> !m {
  %w = arith.constant dense<[[1.0, 2.0], [3.0, -4.0]]> : !m
  %s = arith.constant dense<[2.0, -3.0]> : !v
  %zeros = arith.constant dense<0.0> : !m
  %0 = tosa.custom %x {domain_name = "a", implementation_attrs = "", operator_name = "log"} : (!m) -> !m
  %1 = linalg.matmul ins(%x, %w : !m, !m) outs(%zeros : !m) -> !m
  %2 = linalg.generic #map_ij_j_ij ins(%1, %s : !m, !v) outs(%0 : !m) {
  ^bb0(%a: f32, %b: f32, %out: f32):
    %r = arith.mulf %a, %b : f32
    linalg.yield %r : f32
  } -> !m
  return %2 : !m
}

// CHECK-LABEL: @a_positive_scale_crosses_infinite_padding
// CHECK: tensor.pad
// CHECK: linalg.matmul
func.func @a_positive_scale_crosses_infinite_padding(%row: !row) -> !m {
  %w = arith.constant dense<[[1.0, 2.0], [3.0, -4.0]]> : !m
  %zeros = arith.constant dense<0.0> : !m
  %0 = arith.constant dense<2.0> : !row
  %1 = arith.mulf %row, %0 : !row
  %2 = tensor.pad %1 low[1, 0] high[0, 0] {
  ^bb0(%i0: index, %i1: index):
    %k = arith.constant 0xFF800000 : f32
    tensor.yield %k : f32
  } : !row to !m
  %3 = linalg.matmul ins(%2, %w : !m, !m) outs(%zeros : !m) -> !m
  return %3 : !m
}

// CHECK-LABEL: @a_tail_keeps_only_its_own_inputs
// CHECK: linalg.matmul
// CHECK: linalg.generic {{.*}} ins(%{{[0-9]+}} : tensor<2x2xf32>)
// CHECK: math.tanh
func.func @a_tail_keeps_only_its_own_inputs(%x: !m, %y: !m) -> !m {
  %w = arith.constant dense<[[1.0, 2.0], [3.0, -4.0]]> : !m
  %s = arith.constant dense<[2.0, -3.0]> : !v
  %zeros = arith.constant dense<0.0> : !m
  %0 = linalg.matmul ins(%x, %w : !m, !m) outs(%zeros : !m) -> !m
  %1 = linalg.generic #map_ij_j_ij ins(%0, %s : !m, !v) outs(%y : !m) {
  ^bb0(%a: f32, %b: f32, %out: f32):
    %p = arith.mulf %a, %b : f32
    %r = math.tanh %p : f32
    linalg.yield %r : f32
  } -> !m
  return %1 : !m
}
