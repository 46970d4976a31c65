// Ops that a scale or a shift cannot cross on its way to a product. Each function must stay as it is.
// RUN: nn-opt %s -o %t.before
// RUN: nn-opt %s --nn-fuse=explain -o %t.after
// RUN: diff %t.before %t.after

!m = tensor<2x2xf32>
!v = tensor<2xf32>
// A name lists the indices of each operand of a linalg.generic, or those of one operand and then the loops.
#ij = affine_map<(i, j) -> (i, j)>
#j_of_ij = affine_map<(i, j) -> (j)>
#map_ij_ij_ij = {indexing_maps = [#ij, #ij, #ij], iterator_types = ["parallel", "parallel"]}
#map_ij_ij_ij_ij = {indexing_maps = [#ij, #ij, #ij, #ij], iterator_types = ["parallel", "parallel"]}
#map_ij_j_ij = {indexing_maps = [#ij, #j_of_ij, #ij], iterator_types = ["parallel", "parallel"]}

//===----------------------------------------------------------------------===//
// Functions of one tensor.
//===----------------------------------------------------------------------===//

func.func @exponential(%x: !m, %y: !m) -> !m {
  %w = arith.constant dense<[[1.0, 2.0], [3.0, -4.0]]> : !m
  %s = arith.constant dense<[2.0, -3.0]> : !v
  %positive = arith.constant dense<[[2.0, 3.0], [2.0, 3.0]]> : !m
  %zeros = arith.constant dense<0.0> : !m
  %0 = linalg.matmul ins(%x, %w : !m, !m) outs(%zeros : !m) -> !m
  %1 = linalg.matmul ins(%y, %w : !m, !m) outs(%zeros : !m) -> !m
  %2 = linalg.generic #map_ij_j_ij ins(%0, %s : !m, !v) outs(%y : !m) {
  ^bb0(%a: f32, %b: f32, %out: f32):
    %r = math.exp %a : f32
    linalg.yield %r : f32
  } -> !m
  %3 = arith.mulf %2, %positive : !m
  return %3 : !m
}

func.func @copy_of_one_row(%x: !m, %y: !m) -> !m {
  %w = arith.constant dense<[[1.0, 2.0], [3.0, -4.0]]> : !m
  %positive = arith.constant dense<[[2.0, 3.0], [2.0, 3.0]]> : !m
  %zeros = arith.constant dense<0.0> : !m
  %0 = linalg.matmul ins(%x, %w : !m, !m) outs(%zeros : !m) -> !m
  %1 = linalg.matmul ins(%y, %w : !m, !m) outs(%zeros : !m) -> !m
  %2 = linalg.generic {indexing_maps = [affine_map<(i, j) -> (0, j)>, affine_map<(i, j) -> (i, j)>],
      iterator_types = ["parallel", "parallel"]} ins(%0 : !m) outs(%y : !m) {
  ^bb0(%a: f32, %out: f32):
    %r = math.absf %a : f32
    linalg.yield %r : f32
  } -> !m
  %3 = arith.mulf %2, %positive : !m
  return %3 : !m
}

func.func @asserts_on_the_data(%x: !m, %y: !m) -> !m {
  %one = arith.constant 1.0 : f32
  %w = arith.constant dense<[[1.0, 2.0], [3.0, -4.0]]> : !m
  %s = arith.constant dense<[2.0, -3.0]> : !v
  %positive = arith.constant dense<[[2.0, 3.0], [2.0, 3.0]]> : !m
  %zeros = arith.constant dense<0.0> : !m
  %0 = linalg.matmul ins(%x, %w : !m, !m) outs(%zeros : !m) -> !m
  %1 = linalg.matmul ins(%y, %w : !m, !m) outs(%zeros : !m) -> !m
  %2 = linalg.generic #map_ij_j_ij ins(%0, %s : !m, !v) outs(%y : !m) {
  ^bb0(%a: f32, %b: f32, %out: f32):
    %t = arith.cmpf olt, %a, %one : f32
    cf.assert %t, ""
    %r = math.absf %a : f32
    linalg.yield %r : f32
  } -> !m
  %3 = arith.mulf %2, %positive : !m
  return %3 : !m
}

func.func @unknown_bound(%x: !m, %y: !m) -> !m {
  %zero = arith.constant 0.0 : f32
  %w = arith.constant dense<[[1.0, 2.0], [3.0, -4.0]]> : !m
  %s = arith.constant dense<[2.0, -3.0]> : !v
  %positive = arith.constant dense<[[2.0, 3.0], [2.0, 3.0]]> : !m
  %zeros = arith.constant dense<0.0> : !m
  %0 = linalg.matmul ins(%x, %w : !m, !m) outs(%zeros : !m) -> !m
  %1 = linalg.matmul ins(%y, %w : !m, !m) outs(%zeros : !m) -> !m
  %2 = linalg.generic #map_ij_j_ij ins(%0, %s : !m, !v) outs(%y : !m) {
  ^bb0(%a: f32, %b: f32, %out: f32):
    %p = math.cos %zero : f32
    %r = arith.maximumf %a, %p : f32
    linalg.yield %r : f32
  } -> !m
  %3 = arith.mulf %2, %positive : !m
  return %3 : !m
}

func.func @one_bound_is_zero(%x: !m, %y: !m) -> !m {
  %w = arith.constant dense<[[1.0, 2.0], [3.0, -4.0]]> : !m
  %positive = arith.constant dense<[[2.0, 3.0], [2.0, 3.0]]> : !m
  %zeros = arith.constant dense<0.0> : !m
  %0 = linalg.matmul ins(%x, %w : !m, !m) outs(%zeros : !m) -> !m
  %1 = arith.constant dense<[0.0, 1.0]> : !v
  %2 = linalg.generic #map_ij_j_ij ins(%0, %1 : !m, !v) outs(%y : !m) {
  ^bb0(%a: f32, %b: f32, %out: f32):
    %r = arith.maximumf %a, %b : f32
    linalg.yield %r : f32
  } -> !m
  %3 = arith.mulf %2, %positive : !m
  return %3 : !m
}

func.func @bound_from_limits(%x: !m, %y: !m) -> !m {
  %w = arith.constant dense<[[1.0, 2.0], [3.0, -4.0]]> : !m
  %s = arith.constant dense<[2.0, -3.0]> : !v
  %positive = arith.constant dense<[[2.0, 3.0], [2.0, 3.0]]> : !m
  %zeros = arith.constant dense<0.0> : !m
  %0 = linalg.matmul ins(%x, %w : !m, !m) outs(%zeros : !m) -> !m
  %1 = linalg.matmul ins(%y, %w : !m, !m) outs(%zeros : !m) -> !m
  %2 = linalg.generic #map_ij_j_ij ins(%0, %s : !m, !v) outs(%y : !m) {
  ^bb0(%a: f32, %b: f32, %out: f32):
    %q = math.absf %a : f32
    %m = arith.constant 0x7F800000 : f32
    %p = arith.minimumf %m, %m : f32
    %r = arith.maximumf %q, %p : f32
    linalg.yield %r : f32
  } -> !m
  %3 = arith.mulf %2, %positive : !m
  return %3 : !m
}

//===----------------------------------------------------------------------===//
// Bodies that hold a sum, but are more than a sum.
//===----------------------------------------------------------------------===//

func.func @sum_with_a_transpose(%x: !m, %y: !m) -> !m {
  %w = arith.constant dense<[[1.0, 2.0], [3.0, -4.0]]> : !m
  %positive = arith.constant dense<[[2.0, 3.0], [2.0, 3.0]]> : !m
  %zeros = arith.constant dense<0.0> : !m
  %0 = linalg.matmul ins(%x, %w : !m, !m) outs(%zeros : !m) -> !m
  %1 = linalg.matmul ins(%y, %w : !m, !m) outs(%zeros : !m) -> !m
  %2 = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (j, i)>,
      affine_map<(i, j) -> (i, j)>], iterator_types = ["parallel", "parallel"]} ins(%0, %1 : !m, !m) outs(%y : !m) {
  ^bb0(%a: f32, %b: f32, %out: f32):
    %r = arith.addf %a, %b : f32
    linalg.yield %r : f32
  } -> !m
  %3 = arith.mulf %2, %positive : !m
  return %3 : !m
}

func.func @sum_with_one_row(%x: !m, %y: !m) -> !m {
  %w = arith.constant dense<[[1.0, 2.0], [3.0, -4.0]]> : !m
  %positive = arith.constant dense<[[2.0, 3.0], [2.0, 3.0]]> : !m
  %zeros = arith.constant dense<0.0> : !m
  %0 = linalg.matmul ins(%x, %w : !m, !m) outs(%zeros : !m) -> !m
  %1 = linalg.matmul ins(%y, %w : !m, !m) outs(%zeros : !m) -> !m
  %2 = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (0, j)>,
      affine_map<(i, j) -> (i, j)>], iterator_types = ["parallel", "parallel"]} ins(%0, %1 : !m, !m) outs(%y : !m) {
  ^bb0(%a: f32, %b: f32, %out: f32):
    %r = arith.addf %a, %b : f32
    linalg.yield %r : f32
  } -> !m
  %3 = arith.mulf %2, %positive : !m
  return %3 : !m
}

func.func @sum_with_a_function(%x: !m, %y: !m) -> !m {
  %one = arith.constant 1.0 : f32
  %w = arith.constant dense<[[1.0, 2.0], [3.0, -4.0]]> : !m
  %positive = arith.constant dense<[[2.0, 3.0], [2.0, 3.0]]> : !m
  %zeros = arith.constant dense<0.0> : !m
  %0 = linalg.matmul ins(%x, %w : !m, !m) outs(%zeros : !m) -> !m
  %1 = linalg.matmul ins(%y, %w : !m, !m) outs(%zeros : !m) -> !m
  %2 = linalg.generic #map_ij_ij_ij ins(%0, %1 : !m, !m) outs(%y : !m) {
  ^bb0(%a: f32, %b: f32, %out: f32):
    %p = arith.addf %a, %b : f32
    %q = math.exp %one : f32
    %q2 = math.cos %q : f32
    %r = arith.addf %p, %q2 : f32
    linalg.yield %r : f32
  } -> !m
  %3 = arith.mulf %2, %positive : !m
  return %3 : !m
}

func.func @sum_with_an_activation(%x: !m, %y: !m) -> !m {
  %w = arith.constant dense<[[1.0, 2.0], [3.0, -4.0]]> : !m
  %positive = arith.constant dense<[[2.0, 3.0], [2.0, 3.0]]> : !m
  %zeros = arith.constant dense<0.0> : !m
  %0 = linalg.matmul ins(%x, %w : !m, !m) outs(%zeros : !m) -> !m
  %1 = linalg.matmul ins(%y, %w : !m, !m) outs(%zeros : !m) -> !m
  %2 = linalg.generic #map_ij_ij_ij ins(%0, %1 : !m, !m) outs(%y : !m) {
  ^bb0(%a: f32, %b: f32, %out: f32):
    %p = arith.addf %a, %b : f32
    %r = math.tanh %p : f32
    linalg.yield %r : f32
  } -> !m
  %3 = arith.mulf %2, %positive : !m
  return %3 : !m
}

func.func @sum_doubled_often(%x: !m, %y: !m) -> !m {
  %w = arith.constant dense<[[1.0, 2.0], [3.0, -4.0]]> : !m
  %positive = arith.constant dense<[[2.0, 3.0], [2.0, 3.0]]> : !m
  %zeros = arith.constant dense<0.0> : !m
  %0 = linalg.matmul ins(%x, %w : !m, !m) outs(%zeros : !m) -> !m
  %1 = linalg.matmul ins(%y, %w : !m, !m) outs(%zeros : !m) -> !m
  %2 = linalg.generic #map_ij_ij_ij ins(%0, %1 : !m, !m) outs(%y : !m) {
  ^bb0(%a: f32, %b: f32, %out: f32):
    %t0 = arith.addf %a, %b : f32
    %t1 = arith.addf %t0, %t0 : f32  %t2 = arith.addf %t1, %t1 : f32  %t3 = arith.addf %t2, %t2 : f32
    %t4 = arith.addf %t3, %t3 : f32  %t5 = arith.addf %t4, %t4 : f32  %t6 = arith.addf %t5, %t5 : f32
    %t7 = arith.addf %t6, %t6 : f32  %t8 = arith.addf %t7, %t7 : f32  %t9 = arith.addf %t8, %t8 : f32
    %t10 = arith.addf %t9, %t9 : f32  %t11 = arith.addf %t10, %t10 : f32  %t12 = arith.addf %t11, %t11 : f32
    %t13 = arith.addf %t12, %t12 : f32  %t14 = arith.addf %t13, %t13 : f32  %t15 = arith.addf %t14, %t14 : f32
    %t16 = arith.addf %t15, %t15 : f32  %t17 = arith.addf %t16, %t16 : f32  %t18 = arith.addf %t17, %t17 : f32
    %t19 = arith.addf %t18, %t18 : f32  %t20 = arith.addf %t19, %t19 : f32  %t21 = arith.addf %t20, %t20 : f32
    %t22 = arith.addf %t21, %t21 : f32  %t23 = arith.addf %t22, %t22 : f32  %t24 = arith.addf %t23, %t23 : f32
    %t25 = arith.addf %t24, %t24 : f32  %t26 = arith.addf %t25, %t25 : f32  %t27 = arith.addf %t26, %t26 : f32
    %t28 = arith.addf %t27, %t27 : f32  %t29 = arith.addf %t28, %t28 : f32  %t30 = arith.addf %t29, %t29 : f32
    %t31 = arith.addf %t30, %t30 : f32  %t32 = arith.addf %t31, %t31 : f32  %t33 = arith.addf %t32, %t32 : f32
    %t34 = arith.addf %t33, %t33 : f32  %t35 = arith.addf %t34, %t34 : f32  %t36 = arith.addf %t35, %t35 : f32
    %t37 = arith.addf %t36, %t36 : f32  %t38 = arith.addf %t37, %t37 : f32  %t39 = arith.addf %t38, %t38 : f32
    %t40 = arith.addf %t39, %t39 : f32  %t41 = arith.addf %t40, %t40 : f32  %t42 = arith.addf %t41, %t41 : f32
    %t43 = arith.addf %t42, %t42 : f32  %t44 = arith.addf %t43, %t43 : f32  %t45 = arith.addf %t44, %t44 : f32
    %t46 = arith.addf %t45, %t45 : f32  %t47 = arith.addf %t46, %t46 : f32  %t48 = arith.addf %t47, %t47 : f32
    %t49 = arith.addf %t48, %t48 : f32
    %t50 = arith.addf %t49, %t49 : f32
    %r = math.tanh %t50 : f32
    linalg.yield %r : f32
  } -> !m
  %3 = arith.mulf %2, %positive : !m
  return %3 : !m
}

func.func @sum_with_a_vector(%x: !m, %y: !m) -> !m {
  %w = arith.constant dense<[[1.0, 2.0], [3.0, -4.0]]> : !m
  %s = arith.constant dense<[2.0, -3.0]> : !v
  %zeros = arith.constant dense<0.0> : !m
  %0 = linalg.matmul ins(%x, %w : !m, !m) outs(%zeros : !m) -> !m
  %1 = linalg.matvec ins(%y, %s : !m, !v) outs(%s : !v) -> !v
  %2 = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i)>,
      affine_map<(i, j) -> (i, j)>], iterator_types = ["parallel", "parallel"]} ins(%0, %1 : !m, !v) outs(%y : !m) {
  ^bb0(%a: f32, %b: f32, %out: f32):
    %r = arith.addf %a, %b : f32
    linalg.yield %r : f32
  } -> !m
  %3 = arith.negf %2 : !m
  return %3 : !m
}

//===----------------------------------------------------------------------===//
// The product could cancel the shift in the sum.
//===----------------------------------------------------------------------===//

func.func @sum_times_its_operand(%x: !m, %y: !m) -> !m {
  %w = arith.constant dense<[[1.0, 2.0], [3.0, -4.0]]> : !m
  %signed = arith.constant dense<[[2.0, -3.0], [2.0, -3.0]]> : !m
  %zeros = arith.constant dense<0.0> : !m
  %0 = arith.addf %x, %signed : !m
  %1 = linalg.matmul ins(%y, %w : !m, !m) outs(%zeros : !m) -> !m
  %2 = linalg.generic #map_ij_ij_ij_ij ins(%0, %1, %y : !m, !m, !m) outs(%y : !m) {
  ^bb0(%a: f32, %b: f32, %c: f32, %out: f32):
    %q = math.absf %c : f32
    %p = arith.addf %a, %b : f32
    %r = arith.mulf %p, %a : f32
    linalg.yield %r : f32
  } -> !m
  return %2 : !m
}

func.func @sum_times_another_input(%x: !m, %y: !m) -> !m {
  %w = arith.constant dense<[[1.0, 2.0], [3.0, -4.0]]> : !m
  %signed = arith.constant dense<[[2.0, -3.0], [2.0, -3.0]]> : !m
  %zeros = arith.constant dense<0.0> : !m
  %0 = arith.addf %x, %signed : !m
  %1 = linalg.matmul ins(%y, %w : !m, !m) outs(%zeros : !m) -> !m
  %2 = linalg.generic #map_ij_ij_ij_ij ins(%0, %1, %y : !m, !m, !m) outs(%y : !m) {
  ^bb0(%a: f32, %b: f32, %c: f32, %out: f32):
    %q = math.absf %c : f32
    %p = arith.addf %a, %b : f32
    %r = arith.mulf %p, %q : f32
    linalg.yield %r : f32
  } -> !m
  return %2 : !m
}

//===----------------------------------------------------------------------===//
// Branches whose sum is rectified in the same op.
//===----------------------------------------------------------------------===//

func.func @rectified_sum_of_branches(%x: !m, %y: !m) -> !m {
  %w = arith.constant dense<[[1.0, 2.0], [3.0, -4.0]]> : !m
  %zeros = arith.constant dense<0.0> : !m
  %0 = linalg.matmul ins(%x, %w : !m, !m) outs(%zeros : !m) -> !m
  %1 = linalg.generic #map_ij_ij_ij ins(%0, %x : !m, !m) outs(%y : !m) {
  ^bb0(%a: f32, %b: f32, %out: f32):
    %p = arith.addf %a, %b : f32
    %r = math.absf %p : f32
    linalg.yield %r : f32
  } -> !m
  return %1 : !m
}

//===----------------------------------------------------------------------===//
// Other users of the value that would change.
//===----------------------------------------------------------------------===//

func.func @user_reads_its_destination(%x: !m) -> !m {
  %w = arith.constant dense<[[1.0, 2.0], [3.0, -4.0]]> : !m
  %signed = arith.constant dense<[[2.0, -3.0], [2.0, -3.0]]> : !m
  %zeros = arith.constant dense<0.0> : !m
  %0 = linalg.matmul ins(%x, %w : !m, !m) outs(%zeros : !m) -> !m
  %1 = arith.mulf %0, %signed : !m
  %2 = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>], iterator_types = ["parallel", "parallel"]}
      outs(%0 : !m) {
  ^bb0(%out: f32):
    %r = math.exp %out : f32
    linalg.yield %r : f32
  } -> !m
  %3 = arith.maxnumf %1, %2 : !m
  return %3 : !m
}

func.func @user_overwrites_the_diagonal(%x: !m, %vector: !v) -> !m {
  %w = arith.constant dense<[[1.0, 2.0], [3.0, -4.0]]> : !m
  %signed = arith.constant dense<[[2.0, -3.0], [2.0, -3.0]]> : !m
  %zeros = arith.constant dense<0.0> : !m
  %0 = linalg.matmul ins(%x, %w : !m, !m) outs(%zeros : !m) -> !m
  %1 = arith.mulf %0, %signed : !m
  %2 = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i, i)>],
      iterator_types = ["parallel"]} ins(%vector : !v) outs(%0 : !m) {
  ^bb0(%a: f32, %out: f32):
    %r = math.exp %a : f32
    linalg.yield %r : f32
  } -> !m
  %3 = arith.maxnumf %1, %2 : !m
  return %3 : !m
}

func.func @user_ignores_an_input(%x: !m, %y: !m) -> !m {
  %w = arith.constant dense<[[1.0, 2.0], [3.0, -4.0]]> : !m
  %signed = arith.constant dense<[[2.0, -3.0], [2.0, -3.0]]> : !m
  %zeros = arith.constant dense<0.0> : !m
  %0 = linalg.matmul ins(%x, %w : !m, !m) outs(%zeros : !m) -> !m
  %1 = arith.mulf %0, %signed : !m
  %2 = linalg.generic #map_ij_ij_ij ins(%0, %y : !m, !m) outs(%y : !m) {
  ^bb0(%a: f32, %b: f32, %out: f32):
    %r = math.exp %b : f32
    linalg.yield %r : f32
  } -> !m
  %3 = arith.maxnumf %1, %2 : !m
  return %3 : !m
}
