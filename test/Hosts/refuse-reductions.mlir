// Reductions, pads and slices that an affine cannot cross. Each function must stay as it is.
// RUN: nn-opt %s -o %t.before
// RUN: nn-opt %s --nn-fuse=explain -o %t.after 2> %t.remarks
// RUN: diff %t.before %t.after
// RUN: FileCheck %s < %t.remarks

!m = tensor<2x2xf32>
!v = tensor<2xf32>
!row = tensor<1x2xf32>
!open = tensor<?x2xf32>
!half = tensor<2x2xf16>
// A name lists the indices of each operand of a linalg.generic, or those of one operand and then the loops.
#ij = affine_map<(i, j) -> (i, j)>
#j_of_ij = affine_map<(i, j) -> (j)>
#map_ij_j_ij = {indexing_maps = [#ij, #j_of_ij, #ij], iterator_types = ["parallel", "parallel"]}
#reduce_ij_j = {indexing_maps = [#ij, #j_of_ij], iterator_types = ["reduction", "parallel"]}

//===----------------------------------------------------------------------===//
// Reductions.
//===----------------------------------------------------------------------===//

func.func @reduction_product(%x: !m) -> !v {
  %w = arith.constant dense<[[1.0, 2.0], [3.0, -4.0]]> : !m
  %zeros = arith.constant dense<0.0> : !m
  %0 = linalg.matmul ins(%x, %w : !m, !m) outs(%zeros : !m) -> !m
  %1 = arith.constant dense<0.0> : !v
  %2 = linalg.generic #reduce_ij_j ins(%0 : !m) outs(%1 : !v) {
  ^bb0(%a: f32, %out: f32):
    %r = arith.mulf %out, %a : f32
    linalg.yield %r : f32
  } -> !v
  %3 = arith.constant dense<[2.0, 3.0]> : !v
  %4 = arith.mulf %2, %3 : !v
  return %4 : !v
}

func.func @reduction_negative_scale_after_maximum(%x: !m) -> !v {
  %w = arith.constant dense<[[1.0, 2.0], [3.0, -4.0]]> : !m
  %s = arith.constant dense<[2.0, -3.0]> : !v
  %zeros = arith.constant dense<0.0> : !m
  %0 = linalg.matmul ins(%x, %w : !m, !m) outs(%zeros : !m) -> !m
  %1 = arith.constant dense<0xFF800000> : !v
  %2 = linalg.generic #reduce_ij_j ins(%0 : !m) outs(%1 : !v) {
  ^bb0(%a: f32, %out: f32):
    %r = arith.maximumf %out, %a : f32
    linalg.yield %r : f32
  } -> !v
  %3 = arith.constant dense<[2.0, 3.0]> : !v
  %4 = arith.mulf %2, %s : !v
  return %4 : !v
}

func.func @reduction_shift_after_sum_of_unknown_length(%x: !open, %empty: !open) -> !v {
  %w = arith.constant dense<[[1.0, 2.0], [3.0, -4.0]]> : !m
  %s = arith.constant dense<[2.0, -3.0]> : !v
  %zero = arith.constant 0.0 : f32
  %zeros = linalg.fill ins(%zero : f32) outs(%empty : !open) -> !open
  %0 = linalg.matmul ins(%x, %w : !open, !m) outs(%zeros : !open) -> !open
  %1 = arith.constant dense<0.0> : !v
  %2 = linalg.generic #reduce_ij_j ins(%0 : !open) outs(%1 : !v) {
  ^bb0(%a: f32, %out: f32):
    %r = arith.addf %out, %a : f32
    linalg.yield %r : f32
  } -> !v
  %4 = arith.addf %2, %s : !v
  return %4 : !v
}

func.func @reduction_shift_after_maximum_with_zero(%x: !m) -> !v {
  %w = arith.constant dense<[[1.0, 2.0], [3.0, -4.0]]> : !m
  %s = arith.constant dense<[2.0, -3.0]> : !v
  %zeros = arith.constant dense<0.0> : !m
  %0 = linalg.matmul ins(%x, %w : !m, !m) outs(%zeros : !m) -> !m
  %1 = arith.constant dense<0.0> : !v
  %2 = linalg.generic #reduce_ij_j ins(%0 : !m) outs(%1 : !v) {
  ^bb0(%a: f32, %out: f32):
    %r = arith.maximumf %out, %a : f32
    linalg.yield %r : f32
  } -> !v
  %3 = arith.constant dense<[2.0, 3.0]> : !v
  %4 = arith.addf %2, %s : !v
  return %4 : !v
}

func.func @reduction_sum_from_the_lowest_value(%x: !m) -> !v {
  %w = arith.constant dense<[[1.0, 2.0], [3.0, -4.0]]> : !m
  %zeros = arith.constant dense<0.0> : !m
  %0 = linalg.matmul ins(%x, %w : !m, !m) outs(%zeros : !m) -> !m
  %1 = arith.constant dense<0xFF7FFFFF> : !v
  %2 = linalg.generic #reduce_ij_j ins(%0 : !m) outs(%1 : !v) {
  ^bb0(%a: f32, %out: f32):
    %r = arith.addf %out, %a : f32
    linalg.yield %r : f32
  } -> !v
  %3 = arith.constant dense<[2.0, 3.0]> : !v
  %4 = arith.mulf %2, %3 : !v
  return %4 : !v
}

func.func @reduction_maximum_with_a_floor(%x: !m) -> !v {
  %w = arith.constant dense<[[1.0, 2.0], [3.0, -4.0]]> : !m
  %zeros = arith.constant dense<0.0> : !m
  %0 = linalg.matmul ins(%x, %w : !m, !m) outs(%zeros : !m) -> !m
  %1 = arith.constant dense<1.0> : !v
  %2 = linalg.generic #reduce_ij_j ins(%0 : !m) outs(%1 : !v) {
  ^bb0(%a: f32, %out: f32):
    %r = arith.maximumf %out, %a : f32
    linalg.yield %r : f32
  } -> !v
  %3 = arith.constant dense<[2.0, 3.0]> : !v
  %4 = arith.mulf %2, %3 : !v
  return %4 : !v
}

func.func @reduction_sum_from_zero_in_one_channel(%x: !m) -> !v {
  %w = arith.constant dense<[[1.0, 2.0], [3.0, -4.0]]> : !m
  %zeros = arith.constant dense<0.0> : !m
  %0 = linalg.matmul ins(%x, %w : !m, !m) outs(%zeros : !m) -> !m
  %1 = arith.constant dense<[0.0, 1.0]> : !v
  %2 = linalg.generic #reduce_ij_j ins(%0 : !m) outs(%1 : !v) {
  ^bb0(%a: f32, %out: f32):
    %r = arith.addf %out, %a : f32
    linalg.yield %r : f32
  } -> !v
  %3 = arith.constant dense<[2.0, 3.0]> : !v
  %4 = arith.mulf %2, %3 : !v
  return %4 : !v
}

func.func @reduction_to_nothing(%input: tensor<2x0xf32>) -> tensor<0xf32> {
  %0 = arith.constant dense<> : tensor<0xf32>
  %1 = linalg.generic #reduce_ij_j ins(%input : tensor<2x0xf32>) outs(%0 : tensor<0xf32>) {
  ^bb0(%a: f32, %out: f32):
    %r = arith.addf %out, %a : f32
    linalg.yield %r : f32
  } -> tensor<0xf32>
  // CHECK-DAG: :[[@LINE+1]]:{{.*}}remark: {{.*}}the initial value
  %2 = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>], iterator_types = ["parallel"]}
      ins(%1 : tensor<0xf32>) outs(%1 : tensor<0xf32>) {
  ^bb0(%a: f32, %out: f32):
    %two = arith.constant 2.0 : f32
    %p = arith.mulf %a, %two : f32
    %r = arith.addf %p, %two : f32
    linalg.yield %r : f32
  } -> tensor<0xf32>
  return %2 : tensor<0xf32>
}

func.func @reduction_of_integers(%x: !m) -> tensor<2xi32> {
  %s = arith.constant dense<[2.0, -3.0]> : !v
  // CHECK-DAG: :[[@LINE+1]]:{{.*}}remark: {{.*}}generic can neither
  %0 = linalg.generic #map_ij_j_ij ins(%x, %s : !m, !v) outs(%x : !m) {
  ^bb0(%a: f32, %b: f32, %out: f32):
    %p = arith.mulf %a, %b : f32
    %r = arith.addf %p, %b : f32
    linalg.yield %r : f32
  } -> !m
  %1 = arith.constant dense<1> : tensor<2xi32>
  %2 = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i)>,
      affine_map<(i, j) -> (j)>], iterator_types = ["reduction", "parallel"]} ins(%0, %1 : !m, tensor<2xi32>)
      outs(%1 : tensor<2xi32>) {
  ^bb0(%a: f32, %b: i32, %out: i32):
    %r = arith.addi %out, %b : i32
    linalg.yield %r : i32
  } -> tensor<2xi32>
  return %2 : tensor<2xi32>
}

func.func @division_keeps_a_sum_in_range(%input: tensor<2x4096xf16>) -> tensor<2xf16> {
  %0 = arith.constant dense<4096.0> : tensor<2x4096xf16>
  %1 = arith.divf %input, %0 : tensor<2x4096xf16>
  %2 = arith.constant dense<0.0> : tensor<2xf16>
  %3 = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i)>],
      iterator_types = ["parallel", "reduction"]} ins(%1 : tensor<2x4096xf16>) outs(%2 : tensor<2xf16>) {
  ^bb0(%a: f16, %out: f16):
    %r = arith.addf %out, %a : f16
    linalg.yield %r : f16
  } -> tensor<2xf16>
  %4 = arith.constant dense<1.0> : !half
  %5 = linalg.vecmat ins(%3, %4 : tensor<2xf16>, !half) outs(%2 : tensor<2xf16>) -> tensor<2xf16>
  return %5 : tensor<2xf16>
}

//===----------------------------------------------------------------------===//
// Pads and slices.
//===----------------------------------------------------------------------===//

func.func @padded_with_zeros(%row: !row) -> !m {
  %w = arith.constant dense<[[1.0, 2.0], [3.0, -4.0]]> : !m
  %zeros = arith.constant dense<0.0> : !m
  %0 = arith.constant dense<[[2.0, -3.0]]> : !row
  %1 = arith.addf %row, %0 : !row
  %2 = tensor.pad %1 low[1, 0] high[0, 0] {
  ^bb0(%i0: index, %i1: index):
    %k = arith.constant 0.0 : f32
    tensor.yield %k : f32
  } : !row to !m
  %3 = linalg.matmul ins(%2, %w : !m, !m) outs(%zeros : !m) -> !m
  return %3 : !m
}

func.func @padded_with_ones(%row: !row) -> !m {
  %w = arith.constant dense<[[1.0, 2.0], [3.0, -4.0]]> : !m
  %zeros = arith.constant dense<0.0> : !m
  %0 = arith.constant dense<[[2.0, -3.0]]> : !row
  %1 = arith.mulf %row, %0 : !row
  %2 = tensor.pad %1 low[1, 0] high[0, 0] {
  ^bb0(%i0: index, %i1: index):
    %k = arith.constant 1.0 : f32
    tensor.yield %k : f32
  } : !row to !m
  %3 = linalg.matmul ins(%2, %w : !m, !m) outs(%zeros : !m) -> !m
  return %3 : !m
}

func.func @padded_with_infinity(%row: !row) -> !m {
  %w = arith.constant dense<[[1.0, 2.0], [3.0, -4.0]]> : !m
  %zeros = arith.constant dense<0.0> : !m
  %0 = arith.constant dense<[[2.0, -3.0]]> : !row
  %1 = arith.mulf %row, %0 : !row
  %2 = tensor.pad %1 low[1, 0] high[0, 0] {
  ^bb0(%i0: index, %i1: index):
    %k = arith.constant 0xFF800000 : f32
    tensor.yield %k : f32
  } : !row to !m
  %3 = linalg.matmul ins(%2, %w : !m, !m) outs(%zeros : !m) -> !m
  return %3 : !m
}

func.func @lowest_value_before_elementwise_maximum(%y: !m, %row: !row) -> !m {
  %s = arith.constant dense<[2.0, -3.0]> : !v
  // CHECK-DAG: :[[@LINE+1]]:{{.*}}remark: {{.*}}pads with a value other than zero
  %0 = linalg.generic #map_ij_j_ij ins(%row, %s : !row, !v) outs(%row : !row) {
  ^bb0(%a: f32, %b: f32, %out: f32):
    %p = arith.mulf %a, %b : f32
    %r = arith.addf %p, %b : f32
    linalg.yield %r : f32
  } -> !row
  %1 = tensor.pad %0 low[1, 0] high[0, 0] {
  ^bb0(%i0: index, %i1: index):
    %k = arith.constant 0xFF7FFFFF : f32
    tensor.yield %k : f32
  } : !row to !m
  %2 = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i, j)>],
      iterator_types = ["parallel", "parallel"]} ins(%1 : !m) outs(%y : !m) {
  ^bb0(%a: f32, %out: f32):
    %r = arith.maximumf %out, %a : f32
    linalg.yield %r : f32
  } -> !m
  return %2 : !m
}

func.func @lowest_value_before_maximum_of_another_input(%y: !m, %row: !row) -> !v {
  %s = arith.constant dense<[2.0, -3.0]> : !v
  // CHECK-DAG: :[[@LINE+1]]:{{.*}}remark: {{.*}}pads with a value other than zero
  %0 = linalg.generic #map_ij_j_ij ins(%row, %s : !row, !v) outs(%row : !row) {
  ^bb0(%a: f32, %b: f32, %out: f32):
    %p = arith.mulf %a, %b : f32
    %r = arith.addf %p, %b : f32
    linalg.yield %r : f32
  } -> !row
  %1 = tensor.pad %0 low[1, 0] high[0, 0] {
  ^bb0(%i0: index, %i1: index):
    %k = arith.constant 0xFF7FFFFF : f32
    tensor.yield %k : f32
  } : !row to !m
  %2 = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i, j)>,
      affine_map<(i, j) -> (j)>], iterator_types = ["reduction", "parallel"]} ins(%1, %y : !m, !m) outs(%s : !v) {
  ^bb0(%a: f32, %b: f32, %out: f32):
    %r = arith.maximumf %out, %b : f32
    linalg.yield %r : f32
  } -> !v
  return %2 : !v
}

func.func @lowest_value_before_sum(%row: !row) -> !v {
  %s = arith.constant dense<[2.0, -3.0]> : !v
  // CHECK-DAG: :[[@LINE+1]]:{{.*}}remark: {{.*}}pads with a value other than zero
  %0 = linalg.generic #map_ij_j_ij ins(%row, %s : !row, !v) outs(%row : !row) {
  ^bb0(%a: f32, %b: f32, %out: f32):
    %p = arith.mulf %a, %b : f32
    %r = arith.addf %p, %b : f32
    linalg.yield %r : f32
  } -> !row
  %1 = tensor.pad %0 low[1, 0] high[0, 0] {
  ^bb0(%i0: index, %i1: index):
    %k = arith.constant 0xFF7FFFFF : f32
    tensor.yield %k : f32
  } : !row to !m
  %2 = linalg.generic #reduce_ij_j ins(%1 : !m) outs(%s : !v) {
  ^bb0(%a: f32, %out: f32):
    %r = arith.addf %out, %a : f32
    linalg.yield %r : f32
  } -> !v
  return %2 : !v
}

func.func @padded_integers(%input: tensor<1x2xi32>) -> tensor<2xi32> {
  %0 = tensor.pad %input low[1, 0] high[0, 0] {
  ^bb0(%i0: index, %i1: index):
    %k = arith.constant 7 : i32
    tensor.yield %k : i32
  } : tensor<1x2xi32> to tensor<2x2xi32>
  %1 = arith.constant dense<0> : tensor<2xi32>
  %2 = linalg.generic #reduce_ij_j ins(%0 : tensor<2x2xi32>) outs(%1 : tensor<2xi32>) {
  ^bb0(%a: i32, %out: i32):
    %r = arith.addi %out, %a : i32
    linalg.yield %r : i32
  } -> tensor<2xi32>
  return %2 : tensor<2xi32>
}

func.func @inserted_with_a_lower_rank(%vector: !v) -> !m {
  %s = arith.constant dense<[2.0, -3.0]> : !v
  %zeros = arith.constant dense<0.0> : !m
  %0 = arith.mulf %vector, %s : !v
  %1 = tensor.insert_slice %0 into %zeros[0, 0] [1, 2] [1, 1] : !v into !m
  // CHECK-DAG: :[[@LINE+1]]:{{.*}}remark: {{.*}}insert_slice can neither
  %2 = linalg.generic #map_ij_j_ij ins(%1, %s : !m, !v) outs(%1 : !m) {
  ^bb0(%a: f32, %b: f32, %out: f32):
    %p = arith.mulf %a, %b : f32
    %r = arith.addf %p, %b : f32
    linalg.yield %r : f32
  } -> !m
  return %2 : !m
}

func.func @slice_at_a_dynamic_offset(%open: !open, %input: tensor<2x5xf32>) -> !m {
  %c0 = arith.constant 0 : index
  %n = tensor.dim %open, %c0 : !open
  %s = arith.constant dense<[2.0, -3.0]> : !v
  %0 = tensor.extract_slice %input[0, %n] [2, 2] [1, 1] : tensor<2x5xf32> to !m
  // CHECK-DAG: :[[@LINE+1]]:{{.*}}remark: {{.*}}have a dynamic size
  %1 = linalg.generic #map_ij_j_ij ins(%0, %s : !m, !v) outs(%0 : !m) {
  ^bb0(%a: f32, %b: f32, %out: f32):
    %p = arith.mulf %a, %b : f32
    %r = arith.addf %p, %b : f32
    linalg.yield %r : f32
  } -> !m
  return %1 : !m
}
