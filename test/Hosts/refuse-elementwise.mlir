// Elementwise bodies and maps that come close to ones that fold. Each function must stay as it is.
// RUN: nn-opt %s -o %t.before
// RUN: nn-opt %s --nn-fuse=explain -o %t.after
// RUN: diff %t.before %t.after

!m = tensor<2x2xf32>
!v = tensor<2xf32>
!row = tensor<1x2xf32>
!open = tensor<?x2xf32>
!half = tensor<2x2xf16>
// A name lists the indices of each operand of a linalg.generic, or those of one operand and then the loops.
#_0j = affine_map<(i, j) -> (0, j)>
#ij = affine_map<(i, j) -> (i, j)>
#j_of_ij = affine_map<(i, j) -> (j)>
#map_0j_j_ij = {indexing_maps = [#_0j, #j_of_ij, #ij], iterator_types = ["parallel", "parallel"]}
#map_ij_ij = {indexing_maps = [#ij, #ij], iterator_types = ["parallel", "parallel"]}
#map_ij_j_ij = {indexing_maps = [#ij, #j_of_ij, #ij], iterator_types = ["parallel", "parallel"]}
#map_ij_j_ij_ij = {indexing_maps = [#ij, #j_of_ij, #ij, #ij], iterator_types = ["parallel", "parallel"]}

//===----------------------------------------------------------------------===//
// The op after the product is not a scale and a shift for each channel.
//===----------------------------------------------------------------------===//

func.func @one_row(%x: !m, %y: !m) -> !m {
  %w = arith.constant dense<[[1.0, 2.0], [3.0, -4.0]]> : !m
  %s = arith.constant dense<[2.0, -3.0]> : !v
  %zeros = arith.constant dense<0.0> : !m
  %0 = linalg.matmul ins(%x, %w : !m, !m) outs(%zeros : !m) -> !m
  %1 = linalg.generic #map_0j_j_ij ins(%0, %s : !m, !v) outs(%y : !m) {
  ^bb0(%a: f32, %b: f32, %out: f32):
    %r = arith.mulf %a, %b : f32
    linalg.yield %r : f32
  } -> !m
  return %1 : !m
}

func.func @reversed_columns(%x: !m, %y: !m) -> !m {
  %w = arith.constant dense<[[1.0, 2.0], [3.0, -4.0]]> : !m
  %s = arith.constant dense<[2.0, -3.0]> : !v
  %zeros = arith.constant dense<0.0> : !m
  %0 = linalg.matmul ins(%x, %w : !m, !m) outs(%zeros : !m) -> !m
  %1 = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (1 - j)>,
      affine_map<(i, j) -> (i, j)>], iterator_types = ["parallel", "parallel"]} ins(%0, %s : !m, !v) outs(%y : !m) {
  ^bb0(%a: f32, %b: f32, %out: f32):
    %r = arith.mulf %a, %b : f32
    linalg.yield %r : f32
  } -> !m
  return %1 : !m
}

func.func @result_keeps_the_last_row(%x: !m, %vector: !v) -> !v {
  %w = arith.constant dense<[[1.0, 2.0], [3.0, -4.0]]> : !m
  %s = arith.constant dense<[2.0, -3.0]> : !v
  %zeros = arith.constant dense<0.0> : !m
  %0 = linalg.matmul ins(%x, %w : !m, !m) outs(%zeros : !m) -> !m
  %1 = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (j)>,
      affine_map<(i, j) -> (j)>], iterator_types = ["parallel", "parallel"]} ins(%0, %s : !m, !v) outs(%vector : !v) {
  ^bb0(%a: f32, %b: f32, %out: f32):
    %r = arith.mulf %a, %b : f32
    linalg.yield %r : f32
  } -> !v
  return %1 : !v
}

func.func @there_and_back(%x: !m, %y: !m) -> !m {
  %w = arith.constant dense<[[1.0, 2.0], [3.0, -4.0]]> : !m
  %s = arith.constant dense<[2.0, -3.0]> : !v
  %zeros = arith.constant dense<0.0> : !m
  %0 = linalg.matmul ins(%x, %w : !m, !m) outs(%zeros : !m) -> !m
  %1 = linalg.generic #map_ij_j_ij ins(%0, %s : !m, !v) outs(%y : !m) {
  ^bb0(%a: f32, %b: f32, %out: f32):
    %p = arith.extf %a : f32 to f64
    %r = arith.truncf %p : f64 to f32
    linalg.yield %r : f32
  } -> !m
  return %1 : !m
}

func.func @half_an_fma(%x: !m, %y: !m) -> !m {
  %w = arith.constant dense<[[1.0, 2.0], [3.0, -4.0]]> : !m
  %s = arith.constant dense<[2.0, -3.0]> : !v
  %zeros = arith.constant dense<0.0> : !m
  %0 = linalg.matmul ins(%x, %w : !m, !m) outs(%zeros : !m) -> !m
  %1 = linalg.generic #map_ij_j_ij_ij ins(%0, %s, %y : !m, !v, !m) outs(%y : !m) {
  ^bb0(%a: f32, %b: f32, %c: f32, %out: f32):
    %r = math.fma %a, %b, %c : f32
    linalg.yield %r : f32
  } -> !m
  return %1 : !m
}

func.func @sigmoid(%x: !m, %y: !m) -> !m {
  %w = arith.constant dense<[[1.0, 2.0], [3.0, -4.0]]> : !m
  %s = arith.constant dense<[2.0, -3.0]> : !v
  %zeros = arith.constant dense<0.0> : !m
  %0 = linalg.matmul ins(%x, %w : !m, !m) outs(%zeros : !m) -> !m
  %1 = linalg.generic #map_ij_j_ij ins(%0, %s : !m, !v) outs(%y : !m) {
  ^bb0(%a: f32, %b: f32, %out: f32):
    %p = arith.negf %a : f32
    %r = math.exp %p : f32
    linalg.yield %r : f32
  } -> !m
  return %1 : !m
}

func.func @unknown_float(%x: !m, %y: !m) -> !m {
  %w = arith.constant dense<[[1.0, 2.0], [3.0, -4.0]]> : !m
  %s = arith.constant dense<[2.0, -3.0]> : !v
  %zeros = arith.constant dense<0.0> : !m
  %0 = linalg.matmul ins(%x, %w : !m, !m) outs(%zeros : !m) -> !m
  %1 = linalg.generic #map_ij_j_ij ins(%0, %s : !m, !v) outs(%y : !m) {
  ^bb0(%a: f32, %b: f32, %out: f32):
    %p = arith.extf %b : f32 to f80
    %q = arith.truncf %p : f80 to f32
    %r = arith.mulf %a, %q : f32
    linalg.yield %r : f32
  } -> !m
  return %1 : !m
}

func.func @maximum_of_nan(%x: !m, %y: !m) -> !m {
  %w = arith.constant dense<[[1.0, 2.0], [3.0, -4.0]]> : !m
  %s = arith.constant dense<[2.0, -3.0]> : !v
  %zeros = arith.constant dense<0.0> : !m
  %0 = linalg.matmul ins(%x, %w : !m, !m) outs(%zeros : !m) -> !m
  %1 = linalg.generic #map_ij_j_ij ins(%0, %s : !m, !v) outs(%y : !m) {
  ^bb0(%a: f32, %b: f32, %out: f32):
    %m = arith.constant 0x7FC00000 : f32
    %p = arith.maximumf %b, %m : f32
    %r = arith.mulf %a, %p : f32
    linalg.yield %r : f32
  } -> !m
  return %1 : !m
}

func.func @integer_wraps(%x: !m, %y: !m) -> !m {
  %w = arith.constant dense<[[1.0, 2.0], [3.0, -4.0]]> : !m
  %s = arith.constant dense<[2.0, -3.0]> : !v
  %zeros = arith.constant dense<0.0> : !m
  %0 = linalg.matmul ins(%x, %w : !m, !m) outs(%zeros : !m) -> !m
  %1 = linalg.generic #map_ij_j_ij ins(%0, %s : !m, !v) outs(%y : !m) {
  ^bb0(%a: f32, %b: f32, %out: f32):
    %k = arith.constant 65537 : i32
    %p = arith.muli %k, %k : i32
    %q = arith.sitofp %p : i32 to f32
    %r = arith.mulf %a, %q : f32
    linalg.yield %r : f32
  } -> !m
  return %1 : !m
}

func.func @negative_index(%x: !m, %y: !m) -> !m {
  %w = arith.constant dense<[[1.0, 2.0], [3.0, -4.0]]> : !m
  %s = arith.constant dense<[2.0, -3.0]> : !v
  %zeros = arith.constant dense<0.0> : !m
  %0 = linalg.matmul ins(%x, %w : !m, !m) outs(%zeros : !m) -> !m
  %1 = linalg.generic #map_ij_j_ij ins(%0, %s : !m, !v) outs(%y : !m) {
  ^bb0(%a: f32, %b: f32, %out: f32):
    %k = arith.constant -1 : index
    %p = tensor.extract %s[%k] : !v
    %r = arith.mulf %a, %p : f32
    linalg.yield %r : f32
  } -> !m
  return %1 : !m
}

func.func @region_reads_the_data(%x: !m, %y: !m) -> !m {
  %w = arith.constant dense<[[1.0, 2.0], [3.0, -4.0]]> : !m
  %s = arith.constant dense<[2.0, -3.0]> : !v
  %zeros = arith.constant dense<0.0> : !m
  %0 = linalg.matmul ins(%x, %w : !m, !m) outs(%zeros : !m) -> !m
  %1 = linalg.generic #map_ij_j_ij ins(%0, %s : !m, !v) outs(%y : !m) {
  ^bb0(%a: f32, %b: f32, %out: f32):
    %p = arith.mulf %a, %b : f32
    %q = scf.execute_region -> f32 { scf.yield %a : f32 }
    %r = arith.addf %p, %q : f32
    linalg.yield %r : f32
  } -> !m
  return %1 : !m
}

func.func @vector_in_the_body(%x: !m, %y: !m) -> !m {
  %w = arith.constant dense<[[1.0, 2.0], [3.0, -4.0]]> : !m
  %s = arith.constant dense<[2.0, -3.0]> : !v
  %zeros = arith.constant dense<0.0> : !m
  %0 = linalg.matmul ins(%x, %w : !m, !m) outs(%zeros : !m) -> !m
  %1 = linalg.generic #map_ij_j_ij ins(%0, %s : !m, !v) outs(%y : !m) {
  ^bb0(%a: f32, %b: f32, %out: f32):
    %q = vector.broadcast %b : f32 to vector<2xf32>
    %r = arith.mulf %a, %b : f32
    linalg.yield %r : f32
  } -> !m
  return %1 : !m
}

func.func private @log(f32) -> f32

func.func @effect_with_a_result(%x: !m, %y: !m) -> !m {
  %w = arith.constant dense<[[1.0, 2.0], [3.0, -4.0]]> : !m
  %s = arith.constant dense<[2.0, -3.0]> : !v
  %zeros = arith.constant dense<0.0> : !m
  %0 = linalg.matmul ins(%x, %w : !m, !m) outs(%zeros : !m) -> !m
  %1 = linalg.generic #map_ij_j_ij ins(%0, %s : !m, !v) outs(%y : !m) {
  ^bb0(%a: f32, %b: f32, %out: f32):
    %q = func.call @log(%a) : (f32) -> f32
    %r = arith.mulf %a, %b : f32
    linalg.yield %r : f32
  } -> !m
  return %1 : !m
}

func.func @input_passed_twice(%x: !m, %y: !m) -> !m {
  %w = arith.constant dense<[[1.0, 2.0], [3.0, -4.0]]> : !m
  %s = arith.constant dense<[2.0, -3.0]> : !v
  %zeros = arith.constant dense<0.0> : !m
  %0 = linalg.matmul ins(%x, %w : !m, !m) outs(%zeros : !m) -> !m
  %1 = linalg.generic #map_ij_j_ij_ij ins(%0, %s, %0 : !m, !v, !m) outs(%y : !m) {
  ^bb0(%a: f32, %b: f32, %c: f32, %out: f32):
    %r = arith.mulf %a, %b : f32
    %q = math.exp %c : f32
    linalg.yield %r : f32
  } -> !m
  return %1 : !m
}

//===----------------------------------------------------------------------===//
// The op before the product is not one either.
//===----------------------------------------------------------------------===//

func.func @transposed_input(%x: !m, %y: !m) -> !m {
  %w = arith.constant dense<[[1.0, 2.0], [3.0, -4.0]]> : !m
  %s = arith.constant dense<[2.0, -3.0]> : !v
  %zeros = arith.constant dense<0.0> : !m
  %0 = linalg.generic {indexing_maps = [affine_map<(i, j) -> (j, i)>, affine_map<(i, j) -> (j)>,
      affine_map<(i, j) -> (i, j)>], iterator_types = ["parallel", "parallel"]} ins(%x, %s : !m, !v) outs(%y : !m) {
  ^bb0(%a: f32, %b: f32, %out: f32):
    %r = arith.mulf %a, %b : f32
    linalg.yield %r : f32
  } -> !m
  %1 = linalg.matmul ins(%w, %0 : !m, !m) outs(%zeros : !m) -> !m
  return %1 : !m
}

func.func @broadcast_input(%y: !m, %row: !row) -> !m {
  %w = arith.constant dense<[[1.0, 2.0], [3.0, -4.0]]> : !m
  %s = arith.constant dense<[2.0, -3.0]> : !v
  %zeros = arith.constant dense<0.0> : !m
  %0 = linalg.generic #map_0j_j_ij ins(%row, %s : !row, !v) outs(%y : !m) {
  ^bb0(%a: f32, %b: f32, %out: f32):
    %r = arith.mulf %a, %b : f32
    linalg.yield %r : f32
  } -> !m
  %1 = linalg.matmul ins(%0, %w : !m, !m) outs(%zeros : !m) -> !m
  return %1 : !m
}

func.func @tail(%x: !m, %y: !m) -> !m {
  %w = arith.constant dense<[[1.0, 2.0], [3.0, -4.0]]> : !m
  %s = arith.constant dense<[2.0, -3.0]> : !v
  %zeros = arith.constant dense<0.0> : !m
  %0 = linalg.generic #map_ij_j_ij ins(%x, %s : !m, !v) outs(%y : !m) {
  ^bb0(%a: f32, %b: f32, %out: f32):
    %p = arith.mulf %a, %b : f32
    %r = math.exp %p : f32
    linalg.yield %r : f32
  } -> !m
  %1 = linalg.matmul ins(%0, %w : !m, !m) outs(%zeros : !m) -> !m
  return %1 : !m
}

//===----------------------------------------------------------------------===//
// The op also changes the shape or the type, or has a factor for each element.
//===----------------------------------------------------------------------===//

func.func @broadcast_along_the_channels(%x: !m, %y: !m) -> !m {
  %s = arith.constant dense<[2.0, -3.0]> : !v
  %0 = arith.constant dense<1.0> : tensor<2x1xf32>
  %1 = linalg.matmul ins(%x, %0 : !m, tensor<2x1xf32>) outs(%0 : tensor<2x1xf32>) -> tensor<2x1xf32>
  %2 = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, 0)>, affine_map<(i, j) -> (j)>,
      affine_map<(i, j) -> (i, j)>], iterator_types = ["parallel", "parallel"]} ins(%1, %s : tensor<2x1xf32>, !v)
      outs(%y : !m) {
  ^bb0(%a: f32, %b: f32, %out: f32):
    %p = arith.mulf %a, %b : f32
    %r = arith.addf %p, %b : f32
    linalg.yield %r : f32
  } -> !m
  return %2 : !m
}

func.func @widens(%y: !m, %input: !half) -> !m {
  %s = arith.constant dense<[2.0, -3.0]> : !v
  %0 = arith.constant dense<1.0> : !half
  %1 = linalg.matmul ins(%input, %0 : !half, !half) outs(%0 : !half) -> !half
  %2 = linalg.generic #map_ij_j_ij ins(%1, %s : !half, !v) outs(%y : !m) {
  ^bb0(%a: f16, %b: f32, %out: f32):
    %p = arith.extf %a : f16 to f32
    %r = arith.mulf %p, %b : f32
    linalg.yield %r : f32
  } -> !m
  return %2 : !m
}

func.func @only_widens(%y: !m, %input: !half) -> !m {
  %positive = arith.constant dense<[[2.0, 3.0], [2.0, 3.0]]> : !m
  %0 = arith.constant dense<1.0> : !half
  %1 = linalg.matmul ins(%input, %0 : !half, !half) outs(%0 : !half) -> !half
  %2 = linalg.generic #map_ij_ij ins(%1 : !half) outs(%y : !m) {
  ^bb0(%a: f16, %out: f32):
    %r = arith.extf %a : f16 to f32
    linalg.yield %r : f32
  } -> !m
  %3 = arith.mulf %2, %positive : !m
  return %3 : !m
}

func.func @scale_for_each_dynamic_place(%input: !open) -> !open {
  %0 = linalg.generic #map_ij_ij ins(%input : !open) outs(%input : !open) {
  ^bb0(%a: f32, %out: f32):
    %i = linalg.index 0 : index
    %in = arith.index_cast %i : index to i64
    %j = linalg.index 1 : index
    %jn = arith.index_cast %j : index to i64
    %t = arith.addi %in, %jn : i64
    %f = arith.sitofp %t : i64 to f32
    %r = arith.mulf %a, %f : f32
    linalg.yield %r : f32
  } -> !open
  return %0 : !open
}

func.func @scale_for_each_large_place(%input: tensor<100000x100000xf32>) -> tensor<100000x100000xf32> {
  %0 = linalg.generic #map_ij_ij ins(%input : tensor<100000x100000xf32>) outs(%input : tensor<100000x100000xf32>) {
  ^bb0(%a: f32, %out: f32):
    %i = linalg.index 0 : index
    %in = arith.index_cast %i : index to i64
    %j = linalg.index 1 : index
    %jn = arith.index_cast %j : index to i64
    %t = arith.addi %in, %jn : i64
    %f = arith.sitofp %t : i64 to f32
    %r = arith.mulf %a, %f : f32
    linalg.yield %r : f32
  } -> tensor<100000x100000xf32>
  return %0 : tensor<100000x100000xf32>
}

func.func @scale_for_each_overflowing_place(%input: tensor<4294967296x4294967296xf32>)
    -> tensor<4294967296x4294967296xf32> {
  %0 = linalg.generic #map_ij_ij ins(%input : tensor<4294967296x4294967296xf32>)
      outs(%input : tensor<4294967296x4294967296xf32>) {
  ^bb0(%a: f32, %out: f32):
    %i = linalg.index 0 : index
    %in = arith.index_cast %i : index to i64
    %j = linalg.index 1 : index
    %jn = arith.index_cast %j : index to i64
    %t = arith.addi %in, %jn : i64
    %f = arith.sitofp %t : i64 to f32
    %r = arith.mulf %a, %f : f32
    linalg.yield %r : f32
  } -> tensor<4294967296x4294967296xf32>
  return %0 : tensor<4294967296x4294967296xf32>
}
