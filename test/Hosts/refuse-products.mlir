// Products and branches that come close to ones that fold. Each function must stay as it is.
// RUN: nn-opt %s -o %t.before
// RUN: nn-opt %s --nn-fuse=explain -o %t.after 2> %t.remarks
// RUN: diff %t.before %t.after
// RUN: FileCheck %s < %t.remarks

!m = tensor<2x2xf32>
!v = tensor<2xf32>
!row = tensor<1x2xf32>
!cube = tensor<2x2x2xf32>
// A name lists the indices of each operand of a linalg.generic, or those of one operand and then the loops.
#ij_of_ijk = affine_map<(i, j, k) -> (i, j)>
#ik_of_ijk = affine_map<(i, j, k) -> (i, k)>
#kj_of_ijk = affine_map<(i, j, k) -> (k, j)>
#reduce_ik_kj_ij = {indexing_maps = [#ik_of_ijk, #kj_of_ijk, #ij_of_ijk],
    iterator_types = ["parallel", "parallel", "reduction"]}

//===----------------------------------------------------------------------===//
// Products whose body or maps fit no layer.
//===----------------------------------------------------------------------===//

func.func @product_of_a_function(%x: !m) -> !m {
  %w = arith.constant dense<[[1.0, 2.0], [3.0, -4.0]]> : !m
  %zeros = arith.constant dense<0.0> : !m
  %0 = linalg.generic #reduce_ik_kj_ij ins(%x, %w : !m, !m) outs(%zeros : !m) {
  ^bb0(%a: f32, %b: f32, %out: f32):
    %q = math.exp %a : f32
    %p = arith.mulf %q, %b : f32
    %r = arith.addf %out, %p : f32
    linalg.yield %r : f32
  } -> !m
  %1 = arith.negf %0 : !m
  return %1 : !m
}

func.func @product_of_the_input_with_itself(%x: !m) -> !m {
  %w = arith.constant dense<[[1.0, 2.0], [3.0, -4.0]]> : !m
  %zeros = arith.constant dense<0.0> : !m
  %0 = linalg.generic #reduce_ik_kj_ij ins(%x, %w : !m, !m) outs(%zeros : !m) {
  ^bb0(%a: f32, %b: f32, %out: f32):
    %p = arith.mulf %a, %a : f32
    %r = arith.addf %out, %p : f32
    linalg.yield %r : f32
  } -> !m
  %1 = arith.negf %0 : !m
  return %1 : !m
}

func.func @product_is_a_sum(%x: !m) -> !m {
  %w = arith.constant dense<[[1.0, 2.0], [3.0, -4.0]]> : !m
  %zeros = arith.constant dense<0.0> : !m
  %0 = linalg.generic #reduce_ik_kj_ij ins(%x, %w : !m, !m) outs(%zeros : !m) {
  ^bb0(%a: f32, %b: f32, %out: f32):
    %p = arith.addf %a, %b : f32
    %r = arith.addf %out, %p : f32
    linalg.yield %r : f32
  } -> !m
  %1 = arith.negf %0 : !m
  return %1 : !m
}

func.func @product_is_no_sum(%x: !m) -> !m {
  %w = arith.constant dense<[[1.0, 2.0], [3.0, -4.0]]> : !m
  %zeros = arith.constant dense<0.0> : !m
  %0 = linalg.generic #reduce_ik_kj_ij ins(%x, %w : !m, !m) outs(%zeros : !m) {
  ^bb0(%a: f32, %b: f32, %out: f32):
    %r = arith.negf %out : f32
    linalg.yield %r : f32
  } -> !m
  %1 = arith.negf %0 : !m
  return %1 : !m
}

func.func @product_asserts(%x: !m) -> !m {
  %one = arith.constant 1.0 : f32
  %w = arith.constant dense<[[1.0, 2.0], [3.0, -4.0]]> : !m
  %zeros = arith.constant dense<0.0> : !m
  %0 = linalg.generic #reduce_ik_kj_ij ins(%x, %w : !m, !m) outs(%zeros : !m) {
  ^bb0(%a: f32, %b: f32, %out: f32):
    %t = arith.cmpf olt, %out, %one : f32
    cf.assert %t, ""
    %p = arith.mulf %a, %b : f32
    %r = arith.addf %out, %p : f32
    linalg.yield %r : f32
  } -> !m
  %1 = arith.negf %0 : !m
  return %1 : !m
}

func.func @product_has_a_third_input(%x: !m) -> !m {
  %w = arith.constant dense<[[1.0, 2.0], [3.0, -4.0]]> : !m
  %positive = arith.constant dense<[[2.0, 3.0], [2.0, 3.0]]> : !m
  %0 = linalg.generic {indexing_maps = [affine_map<(i, j, k) -> (i, k)>, affine_map<(i, j, k) -> (k, j)>,
      affine_map<(i, j, k) -> (i, j)>, affine_map<(i, j, k) -> (i, j)>],
      iterator_types = ["parallel", "parallel", "reduction"]} ins(%x, %w, %w : !m, !m, !m) outs(%positive : !m) {
  ^bb0(%a: f32, %b: f32, %c: f32, %out: f32):
    %p = arith.mulf %a, %b : f32
    %r = arith.addf %out, %p : f32
    linalg.yield %r : f32
  } -> !m
  %1 = arith.negf %0 : !m
  return %1 : !m
}

func.func @product_with_reversed_weights(%x: !m) -> !m {
  %w = arith.constant dense<[[1.0, 2.0], [3.0, -4.0]]> : !m
  %zeros = arith.constant dense<0.0> : !m
  %0 = linalg.generic {indexing_maps = [affine_map<(i, j, k) -> (i, k)>, affine_map<(i, j, k) -> (k, 1 - j)>,
      affine_map<(i, j, k) -> (i, j)>], iterator_types = ["parallel", "parallel", "reduction"]} ins(%x, %w : !m, !m)
      outs(%zeros : !m) {
  ^bb0(%a: f32, %b: f32, %out: f32):
    %p = arith.mulf %a, %b : f32
    %r = arith.addf %out, %p : f32
    linalg.yield %r : f32
  } -> !m
  %1 = arith.negf %0 : !m
  return %1 : !m
}

func.func @product_with_a_diagonal(%cube: !cube) -> !m {
  %ones = arith.constant dense<1.0> : !cube
  %zeros = arith.constant dense<0.0> : !m
  %0 = linalg.generic {indexing_maps = [affine_map<(i, j, k) -> (i, k, j)>, affine_map<(i, j, k) -> (k, j, j)>,
      affine_map<(i, j, k) -> (i, j)>], iterator_types = ["parallel", "parallel", "reduction"]}
      ins(%cube, %ones : !cube, !cube) outs(%zeros : !m) {
  ^bb0(%a: f32, %b: f32, %out: f32):
    %p = arith.mulf %a, %b : f32
    %r = arith.addf %out, %p : f32
    linalg.yield %r : f32
  } -> !m
  %1 = arith.negf %0 : !m
  return %1 : !m
}

func.func @product_writes_a_diagonal(%x: !m) -> !m {
  %w = arith.constant dense<[[1.0, 2.0], [3.0, -4.0]]> : !m
  %zeros = arith.constant dense<0.0> : !m
  %0 = linalg.generic {indexing_maps = [affine_map<(j, k) -> (j, k)>, affine_map<(j, k) -> (k, j)>,
      affine_map<(j, k) -> (j, j)>], iterator_types = ["parallel", "reduction"]} ins(%x, %w : !m, !m)
      outs(%zeros : !m) {
  ^bb0(%a: f32, %b: f32, %out: f32):
    %p = arith.mulf %a, %b : f32
    %r = arith.addf %out, %p : f32
    linalg.yield %r : f32
  } -> !m
  %1 = arith.negf %0 : !m
  return %1 : !m
}

func.func @product_sums_the_input_too(%cube: !cube) -> !m {
  %w = arith.constant dense<[[1.0, 2.0], [3.0, -4.0]]> : !m
  %zeros = arith.constant dense<0.0> : !m
  %0 = linalg.generic {indexing_maps = [affine_map<(i, j, k, l) -> (i, l, k)>, affine_map<(i, j, k, l) -> (k, j)>,
      affine_map<(i, j, k, l) -> (i, j)>], iterator_types = ["parallel", "parallel", "reduction", "reduction"]}
      ins(%cube, %w : !cube, !m) outs(%zeros : !m) {
  ^bb0(%a: f32, %b: f32, %out: f32):
    %p = arith.mulf %a, %b : f32
    %r = arith.addf %out, %p : f32
    linalg.yield %r : f32
  } -> !m
  %1 = arith.negf %0 : !m
  return %1 : !m
}

func.func @product_slides_with_the_output(%input: tensor<2x3xf32>) -> !m {
  %w = arith.constant dense<[[1.0, 2.0], [3.0, -4.0]]> : !m
  %signed = arith.constant dense<[[2.0, -3.0], [2.0, -3.0]]> : !m
  %zeros = arith.constant dense<0.0> : !m
  %0 = linalg.generic {indexing_maps = [affine_map<(i, j, k) -> (i, k + j)>, affine_map<(i, j, k) -> (k, j)>,
      affine_map<(i, j, k) -> (i, j)>], iterator_types = ["parallel", "parallel", "reduction"]}
      ins(%input, %w : tensor<2x3xf32>, !m) outs(%zeros : !m) {
  ^bb0(%a: f32, %b: f32, %out: f32):
    %p = arith.mulf %a, %b : f32
    %r = arith.addf %out, %p : f32
    linalg.yield %r : f32
  } -> !m
  %1 = arith.mulf %0, %signed : !m
  return %1 : !m
}

func.func @groups_last_in_the_input(%cube: !cube) -> !cube {
  %ones = arith.constant dense<1.0> : !cube
  %0 = linalg.generic {indexing_maps = [affine_map<(g, i, j, k) -> (i, k, g)>, affine_map<(g, i, j, k) -> (g, k, j)>,
      affine_map<(g, i, j, k) -> (i, g, j)>], iterator_types = ["parallel", "parallel", "parallel", "reduction"]}
      ins(%cube, %ones : !cube, !cube) outs(%ones : !cube) {
  ^bb0(%a: f32, %b: f32, %out: f32):
    %p = arith.mulf %a, %b : f32
    %r = arith.addf %out, %p : f32
    linalg.yield %r : f32
  } -> !cube
  %1 = arith.negf %0 : !cube
  return %1 : !cube
}

func.func @groups_last_in_the_result(%cube: !cube) -> !cube {
  %ones = arith.constant dense<1.0> : !cube
  %0 = linalg.generic {indexing_maps = [affine_map<(g, i, j, k) -> (i, g, k)>, affine_map<(g, i, j, k) -> (g, k, j)>,
      affine_map<(g, i, j, k) -> (i, j, g)>], iterator_types = ["parallel", "parallel", "parallel", "reduction"]}
      ins(%cube, %ones : !cube, !cube) outs(%ones : !cube) {
  ^bb0(%a: f32, %b: f32, %out: f32):
    %p = arith.mulf %a, %b : f32
    %r = arith.addf %out, %p : f32
    linalg.yield %r : f32
  } -> !cube
  %1 = arith.negf %0 : !cube
  return %1 : !cube
}

func.func @product_reduces_nothing(%vector: !v) -> !v {
  %w = arith.constant dense<[[1.0, 2.0], [3.0, -4.0]]> : !m
  %s = arith.constant dense<[2.0, -3.0]> : !v
  %0 = linalg.vecmat ins(%vector, %w : !v, !m) outs(%s : !v) -> !v
  %1 = linalg.generic {indexing_maps = [affine_map<(j) -> (j)>, affine_map<(j) -> (j)>, affine_map<(j) -> (j)>],
      iterator_types = ["parallel"]} ins(%vector, %s : !v, !v) outs(%0 : !v) {
  ^bb0(%a: f32, %b: f32, %out: f32):
    %p = arith.mulf %a, %b : f32
    %r = arith.addf %out, %p : f32
    linalg.yield %r : f32
  } -> !v
  %2 = arith.negf %1 : !v
  return %2 : !v
}

func.func @product_with_a_scalar(%input: f32) -> !v {
  %w = arith.constant dense<[[1.0, 2.0], [3.0, -4.0]]> : !m
  %s = arith.constant dense<[2.0, -3.0]> : !v
  %0 = linalg.generic {indexing_maps = [affine_map<(j, k) -> ()>, affine_map<(j, k) -> (k, j)>,
      affine_map<(j, k) -> (j)>], iterator_types = ["parallel", "reduction"]} ins(%input, %w : f32, !m) outs(%s : !v) {
  ^bb0(%a: f32, %b: f32, %out: f32):
    %p = arith.mulf %a, %b : f32
    %r = arith.addf %out, %p : f32
    linalg.yield %r : f32
  } -> !v
  %1 = arith.negf %0 : !v
  return %1 : !v
}

func.func @unknown_generic(%x: !m, %y: !m) -> !m {
  %s = arith.constant dense<[2.0, -3.0]> : !v
  %0 = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i, j)>],
      iterator_types = ["parallel", "parallel"]} ins(%x : !m) outs(%y : !m) {
  ^bb0(%a: f32, %out: f32):
    %r = math.exp %a : f32
    linalg.yield %r : f32
  } -> !m
  // CHECK-DAG: :[[@LINE+1]]:{{.*}}remark: {{.*}}generic can neither
  %1 = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (j)>,
      affine_map<(i, j) -> (i, j)>], iterator_types = ["parallel", "parallel"]} ins(%0, %s : !m, !v) outs(%0 : !m) {
  ^bb0(%a: f32, %b: f32, %out: f32):
    %p = arith.mulf %a, %b : f32
    %r = arith.addf %p, %b : f32
    linalg.yield %r : f32
  } -> !m
  return %1 : !m
}

//===----------------------------------------------------------------------===//
// Products that add to a tensor.
//===----------------------------------------------------------------------===//

func.func @shift_into_a_product_with_an_addend(%x: !m, %y: !m) -> !m {
  %w = arith.constant dense<[[1.0, 2.0], [3.0, -4.0]]> : !m
  %signed = arith.constant dense<[[2.0, -3.0], [2.0, -3.0]]> : !m
  %0 = arith.addf %x, %signed : !m
  %1 = linalg.matmul ins(%0, %w : !m, !m) outs(%y : !m) -> !m
  return %1 : !m
}

func.func @scale_into_the_addend(%x: !m, %y: !m) -> !m {
  %w = arith.constant dense<[[1.0, 2.0], [3.0, -4.0]]> : !m
  %signed = arith.constant dense<[[2.0, -3.0], [2.0, -3.0]]> : !m
  %0 = arith.mulf %x, %signed : !m
  %1 = linalg.matmul ins(%y, %w : !m, !m) outs(%0 : !m) -> !m
  return %1 : !m
}

func.func @addend_is_the_input(%x: !m) -> !m {
  %w = arith.constant dense<[[1.0, 2.0], [3.0, -4.0]]> : !m
  %signed = arith.constant dense<[[2.0, -3.0], [2.0, -3.0]]> : !m
  %zeros = arith.constant dense<0.0> : !m
  %0 = linalg.matmul ins(%x, %w : !m, !m) outs(%zeros : !m) -> !m
  %1 = linalg.matmul ins(%0, %w : !m, !m) outs(%0 : !m) -> !m
  %2 = arith.mulf %1, %signed : !m
  return %2 : !m
}

func.func @addend_takes_what_the_weights_cannot(%x: !m, %y: !m) -> !m {
  %w = arith.constant dense<[[1.0, 2.0], [3.0, -4.0]]> : !m
  %s = arith.constant dense<[2.0, -3.0]> : !v
  %zeros = arith.constant dense<0.0> : !m
  %0 = linalg.matmul ins(%w, %x : !m, !m) outs(%zeros : !m) -> !m
  %1 = linalg.matmul ins(%y, %w : !m, !m) outs(%0 : !m) -> !m
  %2 = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i)>,
      affine_map<(i, j) -> (i, j)>], iterator_types = ["parallel", "parallel"]} ins(%1, %s : !m, !v) outs(%y : !m) {
  ^bb0(%a: f32, %b: f32, %out: f32):
    %r = arith.mulf %a, %b : f32
    linalg.yield %r : f32
  } -> !m
  return %2 : !m
}

//===----------------------------------------------------------------------===//
// Branches without a window that could be widened.
//===----------------------------------------------------------------------===//

func.func @branches_of_lower_rank(%x: !m) -> !v {
  %s = arith.constant dense<[2.0, -3.0]> : !v
  %0 = linalg.matvec ins(%x, %s : !m, !v) outs(%s : !v) -> !v
  %1 = linalg.matvec ins(%x, %s : !m, !v) outs(%s : !v) -> !v
  // CHECK-DAG: :[[@LINE+1]]:{{.*}}remark: {{.*}}linalg.matvec has no fixed window that could be widened
  %2 = arith.addf %0, %1 : !v
  return %2 : !v
}

func.func @branches_swap_axes(%cube: !cube) -> !cube {
  %w = arith.constant dense<[[1.0, 2.0], [3.0, -4.0]]> : !m
  %ones = arith.constant dense<1.0> : !cube
  %0 = linalg.generic {indexing_maps = [affine_map<(g, i, j, k) -> (g, i, k)>, affine_map<(g, i, j, k) -> (k, j)>,
      affine_map<(g, i, j, k) -> (g, i, j)>], iterator_types = ["parallel", "parallel", "parallel", "reduction"]}
      ins(%cube, %w : !cube, !m) outs(%ones : !cube) {
  ^bb0(%a: f32, %b: f32, %out: f32):
    %p = arith.mulf %a, %b : f32
    %r = arith.addf %out, %p : f32
    linalg.yield %r : f32
  } -> !cube
  %1 = linalg.generic {indexing_maps = [affine_map<(g, i, j, k) -> (i, g, k)>, affine_map<(g, i, j, k) -> (k, j)>,
      affine_map<(g, i, j, k) -> (g, i, j)>], iterator_types = ["parallel", "parallel", "parallel", "reduction"]}
      ins(%cube, %w : !cube, !m) outs(%ones : !cube) {
  ^bb0(%a: f32, %b: f32, %out: f32):
    %p = arith.mulf %a, %b : f32
    %r = arith.addf %out, %p : f32
    linalg.yield %r : f32
  } -> !cube
  // CHECK-DAG: :[[@LINE+1]]:{{.*}}remark: {{.*}}linalg.generic has no fixed window that could be widened
  %2 = arith.addf %0, %1 : !cube
  return %2 : !cube
}

func.func @branches_skip_rows(%input: tensor<4x2xf32>) -> !m {
  %w = arith.constant dense<[[1.0, 2.0], [3.0, -4.0]]> : !m
  %zeros = arith.constant dense<0.0> : !m
  %0 = linalg.generic {indexing_maps = [affine_map<(i, j, k) -> (2 * i, k)>, affine_map<(i, j, k) -> (k, j)>,
      affine_map<(i, j, k) -> (i, j)>], iterator_types = ["parallel", "parallel", "reduction"]}
      ins(%input, %w : tensor<4x2xf32>, !m) outs(%zeros : !m) {
  ^bb0(%a: f32, %b: f32, %out: f32):
    %p = arith.mulf %a, %b : f32
    %r = arith.addf %out, %p : f32
    linalg.yield %r : f32
  } -> !m
  %1 = linalg.generic {indexing_maps = [affine_map<(i, j, k) -> (2 * i + 1, k)>, affine_map<(i, j, k) -> (k, j)>,
      affine_map<(i, j, k) -> (i, j)>], iterator_types = ["parallel", "parallel", "reduction"]}
      ins(%input, %w : tensor<4x2xf32>, !m) outs(%zeros : !m) {
  ^bb0(%a: f32, %b: f32, %out: f32):
    %p = arith.mulf %a, %b : f32
    %r = arith.addf %out, %p : f32
    linalg.yield %r : f32
  } -> !m
  // CHECK-DAG: :[[@LINE+1]]:{{.*}}remark: {{.*}}linalg.generic has no fixed window that could be widened
  %2 = arith.addf %0, %1 : !m
  return %2 : !m
}

func.func @branches_are_generic_convs(%input: tensor<5x2xf32>) -> !m {
  %ones = arith.constant dense<1.0> : !cube
  %zeros = arith.constant dense<0.0> : !m
  %0 = linalg.generic {indexing_maps = [affine_map<(i, j, k, t) -> (i + t, k)>, affine_map<(i, j, k, t) -> (t, k, j)>,
      affine_map<(i, j, k, t) -> (i, j)>], iterator_types = ["parallel", "parallel", "reduction", "reduction"]}
      ins(%input, %ones : tensor<5x2xf32>, !cube) outs(%zeros : !m) {
  ^bb0(%a: f32, %b: f32, %out: f32):
    %p = arith.mulf %a, %b : f32
    %r = arith.addf %out, %p : f32
    linalg.yield %r : f32
  } -> !m
  %1 = linalg.generic {indexing_maps = [affine_map<(i, j, k, t) -> (2 * i + t, k)>,
      affine_map<(i, j, k, t) -> (t, k, j)>, affine_map<(i, j, k, t) -> (i, j)>],
      iterator_types = ["parallel", "parallel", "reduction", "reduction"]} ins(%input, %ones : tensor<5x2xf32>, !cube)
      outs(%zeros : !m) {
  ^bb0(%a: f32, %b: f32, %out: f32):
    %p = arith.mulf %a, %b : f32
    %r = arith.addf %out, %p : f32
    linalg.yield %r : f32
  } -> !m
  // CHECK-DAG: :[[@LINE+1]]:{{.*}}remark: {{.*}}the branches of arith.addf have different strides
  %2 = arith.addf %0, %1 : !m
  return %2 : !m
}

func.func @branches_without_channels(%input: tensor<3xf32>) -> !v {
  %s = arith.constant dense<[2.0, -3.0]> : !v
  %0 = linalg.conv_1d ins(%input, %s : tensor<3xf32>, !v) outs(%s : !v) -> !v
  %1 = linalg.conv_1d ins(%input, %s : tensor<3xf32>, !v) outs(%s : !v) -> !v
  // CHECK-DAG: :[[@LINE+1]]:{{.*}}remark: {{.*}}linalg.conv_1d has no fixed window that could be widened
  %2 = arith.addf %0, %1 : !v
  return %2 : !v
}

func.func @branches_of_dynamic_size(%input: tensor<1x?x2xf32>) -> tensor<1x2x2xf32> {
  %ones = arith.constant dense<1.0> : !cube
  %0 = arith.constant dense<0.0> : tensor<1x2x2xf32>
  %1 = linalg.conv_1d_nwc_wcf ins(%input, %ones : tensor<1x?x2xf32>, !cube)
      outs(%0 : tensor<1x2x2xf32>) -> tensor<1x2x2xf32>
  %2 = linalg.conv_1d_nwc_wcf ins(%input, %ones : tensor<1x?x2xf32>, !cube)
      outs(%0 : tensor<1x2x2xf32>) -> tensor<1x2x2xf32>
  // CHECK-DAG: :[[@LINE+1]]:{{.*}}remark: {{.*}}linalg.conv_1d_nwc_wcf has no fixed window that could be widened
  %3 = arith.addf %1, %2 : tensor<1x2x2xf32>
  return %3 : tensor<1x2x2xf32>
}

func.func @branches_padded_with_ones(%input: tensor<1x2x2xf32>) -> tensor<1x2x2xf32> {
  %one = arith.constant 1.0 : f32
  %ones = arith.constant dense<1.0> : !cube
  %0 = arith.constant dense<1.0> : tensor<1x2x2xf32>
  %1 = tensor.pad %input low[0, 1, 0] high[0, 0, 0] {
  ^bb0(%i0: index, %i1: index, %i2: index):
    tensor.yield %one : f32
  } : tensor<1x2x2xf32> to tensor<1x3x2xf32>
  %2 = linalg.conv_1d_nwc_wcf ins(%1, %ones : tensor<1x3x2xf32>, !cube)
      outs(%0 : tensor<1x2x2xf32>) -> tensor<1x2x2xf32>
  %3 = linalg.conv_1d_nwc_wcf ins(%input, %0 : tensor<1x2x2xf32>, tensor<1x2x2xf32>)
      outs(%0 : tensor<1x2x2xf32>) -> tensor<1x2x2xf32>
  %4 = arith.addf %2, %3 : tensor<1x2x2xf32>
  return %4 : tensor<1x2x2xf32>
}

func.func @branches_padded_with_places(%input: tensor<1x2x2xf32>) -> tensor<1x2x2xf32> {
  %ones = arith.constant dense<1.0> : !cube
  %0 = arith.constant dense<1.0> : tensor<1x2x2xf32>
  %1 = tensor.pad %input low[0, 1, 0] high[0, 0, 0] {
  ^bb0(%i0: index, %i1: index, %i2: index):
    %k = arith.index_cast %i1 : index to i32
    %r = arith.sitofp %k : i32 to f32
    tensor.yield %r : f32
  } : tensor<1x2x2xf32> to tensor<1x3x2xf32>
  %2 = linalg.conv_1d_nwc_wcf ins(%1, %ones : tensor<1x3x2xf32>, !cube)
      outs(%0 : tensor<1x2x2xf32>) -> tensor<1x2x2xf32>
  %3 = linalg.conv_1d_nwc_wcf ins(%input, %0 : tensor<1x2x2xf32>, tensor<1x2x2xf32>)
      outs(%0 : tensor<1x2x2xf32>) -> tensor<1x2x2xf32>
  %4 = arith.addf %2, %3 : tensor<1x2x2xf32>
  return %4 : tensor<1x2x2xf32>
}

func.func @branches_with_padded_rows(%row: !row) -> !m {
  %zero = arith.constant 0.0 : f32
  %w = arith.constant dense<[[1.0, 2.0], [3.0, -4.0]]> : !m
  %zeros = arith.constant dense<0.0> : !m
  %0 = tensor.pad %row low[1, 0] high[0, 0] {
  ^bb0(%i0: index, %i1: index):
    tensor.yield %zero : f32
  } : !row to !m
  %1 = tensor.pad %row low[0, 0] high[1, 0] {
  ^bb0(%i0: index, %i1: index):
    tensor.yield %zero : f32
  } : !row to !m
  %2 = linalg.matmul ins(%0, %w : !m, !m) outs(%zeros : !m) -> !m
  %3 = linalg.matmul ins(%1, %w : !m, !m) outs(%zeros : !m) -> !m
  %4 = arith.addf %2, %3 : !m
  return %4 : !m
}
