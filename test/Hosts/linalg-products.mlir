// Each of linalg's named products takes a scale and a shift along its own channels, on both sides.
// RUN: %S/Inputs/fold-and-run.py %nn_plugin %s | FileCheck %s

// A name lists the indices of each operand of a linalg.generic, or those of one operand and then the loops.
#_0 = affine_map<(i) -> (0)>
#i = affine_map<(i) -> (i)>
#_0j = affine_map<(i, j) -> (0, j)>
#_i0 = affine_map<(i, j) -> (i, 0)>
#ij = affine_map<(i, j) -> (i, j)>
#_00k = affine_map<(i, j, k) -> (0, 0, k)>
#_i00 = affine_map<(i, j, k) -> (i, 0, 0)>
#_i0k = affine_map<(i, j, k) -> (i, 0, k)>
#ijk = affine_map<(i, j, k) -> (i, j, k)>
#map_i_0_0_i = {indexing_maps = [#i, #_0, #_0, #i], iterator_types = ["parallel"]}
#map_i_i_i_i = {indexing_maps = [#i, #i, #i, #i], iterator_types = ["parallel"]}
#map_ij_0j_0j_ij = {indexing_maps = [#ij, #_0j, #_0j, #ij], iterator_types = ["parallel", "parallel"]}
#map_ij_i0_i0_ij = {indexing_maps = [#ij, #_i0, #_i0, #ij], iterator_types = ["parallel", "parallel"]}
#map_ij_ij_ij_ij = {indexing_maps = [#ij, #ij, #ij, #ij], iterator_types = ["parallel", "parallel"]}
#map_ijk_00k_00k_ijk = {indexing_maps = [#ijk, #_00k, #_00k, #ijk],
    iterator_types = ["parallel", "parallel", "parallel"]}
#map_ijk_i00_ijk = {indexing_maps = [#ijk, #_i00, #ijk], iterator_types = ["parallel", "parallel", "parallel"]}
#map_ijk_i0k_i0k_ijk = {indexing_maps = [#ijk, #_i0k, #_i0k, #ijk],
    iterator_types = ["parallel", "parallel", "parallel"]}

// CHECK-LABEL: @matmul:
// CHECK-NEXT: linalg.matmul
// CHECK-NEXT: return
func.func @matmul(%x: tensor<2x3xf32>) -> tensor<2x4xf32> {
  %scale = arith.constant dense_resource<random> : tensor<1x3xf32>
  %offset = arith.constant dense_resource<random> : tensor<1x3xf32>
  %empty = tensor.empty() : tensor<2x3xf32>
  %0 = linalg.generic #map_ij_0j_0j_ij ins(%x, %scale, %offset : tensor<2x3xf32>, tensor<1x3xf32>, tensor<1x3xf32>)
      outs(%empty : tensor<2x3xf32>) {
  ^bb0(%a: f32, %b: f32, %c: f32, %out: f32):
    %p = arith.mulf %a, %b : f32
    %r = arith.addf %p, %c : f32
    linalg.yield %r : f32
  } -> tensor<2x3xf32>
  %w = arith.constant dense_resource<random> : tensor<3x4xf32>
  %empty2 = tensor.empty() : tensor<2x4xf32>
  %vector = arith.constant dense_resource<random> : tensor<4xf32>
  %bias = linalg.broadcast ins(%vector : tensor<4xf32>) outs(%empty2 : tensor<2x4xf32>) dimensions = [0]
  %1 = linalg.matmul ins(%0, %w : tensor<2x3xf32>, tensor<3x4xf32>) outs(%bias : tensor<2x4xf32>) -> tensor<2x4xf32>
  %scale2 = arith.constant dense_resource<random> : tensor<1x4xf32>
  %offset2 = arith.constant dense_resource<random> : tensor<1x4xf32>
  %2 = linalg.generic #map_ij_0j_0j_ij ins(%1, %scale2, %offset2 : tensor<2x4xf32>, tensor<1x4xf32>, tensor<1x4xf32>)
      outs(%empty2 : tensor<2x4xf32>) {
  ^bb0(%a: f32, %b: f32, %c: f32, %out: f32):
    %p = arith.mulf %a, %b : f32
    %r = arith.addf %p, %c : f32
    linalg.yield %r : f32
  } -> tensor<2x4xf32>
  return %2 : tensor<2x4xf32>
}

// CHECK-LABEL: @matmul_left:
// CHECK-NEXT: linalg.matmul
// CHECK-NEXT: return
func.func @matmul_left(%x: tensor<3x2xf32>) -> tensor<4x2xf32> {
  %scale = arith.constant dense_resource<random> : tensor<3x1xf32>
  %offset = arith.constant dense_resource<random> : tensor<3x1xf32>
  %empty = tensor.empty() : tensor<3x2xf32>
  %0 = linalg.generic #map_ij_i0_i0_ij ins(%x, %scale, %offset : tensor<3x2xf32>, tensor<3x1xf32>, tensor<3x1xf32>)
      outs(%empty : tensor<3x2xf32>) {
  ^bb0(%a: f32, %b: f32, %c: f32, %out: f32):
    %p = arith.mulf %a, %b : f32
    %r = arith.addf %p, %c : f32
    linalg.yield %r : f32
  } -> tensor<3x2xf32>
  %w = arith.constant dense_resource<random> : tensor<4x3xf32>
  %empty2 = tensor.empty() : tensor<4x2xf32>
  %vector = arith.constant dense_resource<random> : tensor<4xf32>
  %bias = linalg.broadcast ins(%vector : tensor<4xf32>) outs(%empty2 : tensor<4x2xf32>) dimensions = [1]
  %1 = linalg.matmul ins(%w, %0 : tensor<4x3xf32>, tensor<3x2xf32>) outs(%bias : tensor<4x2xf32>) -> tensor<4x2xf32>
  %scale2 = arith.constant dense_resource<random> : tensor<4x1xf32>
  %offset2 = arith.constant dense_resource<random> : tensor<4x1xf32>
  %2 = linalg.generic #map_ij_i0_i0_ij ins(%1, %scale2, %offset2 : tensor<4x2xf32>, tensor<4x1xf32>, tensor<4x1xf32>)
      outs(%empty2 : tensor<4x2xf32>) {
  ^bb0(%a: f32, %b: f32, %c: f32, %out: f32):
    %p = arith.mulf %a, %b : f32
    %r = arith.addf %p, %c : f32
    linalg.yield %r : f32
  } -> tensor<4x2xf32>
  return %2 : tensor<4x2xf32>
}

// CHECK-LABEL: @matmul_transposed:
// CHECK-NEXT: linalg.matmul
// CHECK-NEXT: return
func.func @matmul_transposed(%x: tensor<3x2xf32>) -> tensor<2x4xf32> {
  %scale = arith.constant dense_resource<random> : tensor<3x1xf32>
  %offset = arith.constant dense_resource<random> : tensor<3x1xf32>
  %empty = tensor.empty() : tensor<3x2xf32>
  %0 = linalg.generic #map_ij_i0_i0_ij ins(%x, %scale, %offset : tensor<3x2xf32>, tensor<3x1xf32>, tensor<3x1xf32>)
      outs(%empty : tensor<3x2xf32>) {
  ^bb0(%a: f32, %b: f32, %c: f32, %out: f32):
    %p = arith.mulf %a, %b : f32
    %r = arith.addf %p, %c : f32
    linalg.yield %r : f32
  } -> tensor<3x2xf32>
  %w = arith.constant dense_resource<random> : tensor<4x3xf32>
  %empty2 = tensor.empty() : tensor<2x4xf32>
  %vector = arith.constant dense_resource<random> : tensor<4xf32>
  %bias = linalg.broadcast ins(%vector : tensor<4xf32>) outs(%empty2 : tensor<2x4xf32>) dimensions = [0]
  %1 = linalg.matmul indexing_maps = [affine_map<(i, j, k) -> (k, i)>, affine_map<(i, j, k) -> (j, k)>,
      affine_map<(i, j, k) -> (i, j)>] ins(%0, %w : tensor<3x2xf32>, tensor<4x3xf32>)
      outs(%bias : tensor<2x4xf32>) -> tensor<2x4xf32>
  %scale2 = arith.constant dense_resource<random> : tensor<1x4xf32>
  %offset2 = arith.constant dense_resource<random> : tensor<1x4xf32>
  %2 = linalg.generic #map_ij_0j_0j_ij ins(%1, %scale2, %offset2 : tensor<2x4xf32>, tensor<1x4xf32>, tensor<1x4xf32>)
      outs(%empty2 : tensor<2x4xf32>) {
  ^bb0(%a: f32, %b: f32, %c: f32, %out: f32):
    %p = arith.mulf %a, %b : f32
    %r = arith.addf %p, %c : f32
    linalg.yield %r : f32
  } -> tensor<2x4xf32>
  return %2 : tensor<2x4xf32>
}

// CHECK-LABEL: @contract:
// CHECK-NEXT: linalg.contract
// CHECK-NEXT: return
func.func @contract(%x: tensor<3x2xf32>) -> tensor<2x4xf32> {
  %scale = arith.constant dense_resource<random> : tensor<3x1xf32>
  %offset = arith.constant dense_resource<random> : tensor<3x1xf32>
  %empty = tensor.empty() : tensor<3x2xf32>
  %0 = linalg.generic #map_ij_i0_i0_ij ins(%x, %scale, %offset : tensor<3x2xf32>, tensor<3x1xf32>, tensor<3x1xf32>)
      outs(%empty : tensor<3x2xf32>) {
  ^bb0(%a: f32, %b: f32, %c: f32, %out: f32):
    %p = arith.mulf %a, %b : f32
    %r = arith.addf %p, %c : f32
    linalg.yield %r : f32
  } -> tensor<3x2xf32>
  %w = arith.constant dense_resource<random> : tensor<4x3xf32>
  %empty2 = tensor.empty() : tensor<2x4xf32>
  %vector = arith.constant dense_resource<random> : tensor<4xf32>
  %bias = linalg.broadcast ins(%vector : tensor<4xf32>) outs(%empty2 : tensor<2x4xf32>) dimensions = [0]
  %1 = linalg.contract indexing_maps = [affine_map<(i, j, k) -> (k, i)>, affine_map<(i, j, k) -> (j, k)>,
      affine_map<(i, j, k) -> (i, j)>] ins(%0, %w : tensor<3x2xf32>, tensor<4x3xf32>)
      outs(%bias : tensor<2x4xf32>) -> tensor<2x4xf32>
  %scale2 = arith.constant dense_resource<random> : tensor<1x4xf32>
  %offset2 = arith.constant dense_resource<random> : tensor<1x4xf32>
  %2 = linalg.generic #map_ij_0j_0j_ij ins(%1, %scale2, %offset2 : tensor<2x4xf32>, tensor<1x4xf32>, tensor<1x4xf32>)
      outs(%empty2 : tensor<2x4xf32>) {
  ^bb0(%a: f32, %b: f32, %c: f32, %out: f32):
    %p = arith.mulf %a, %b : f32
    %r = arith.addf %p, %c : f32
    linalg.yield %r : f32
  } -> tensor<2x4xf32>
  return %2 : tensor<2x4xf32>
}

// CHECK-LABEL: @batch_matmul:
// CHECK-NEXT: linalg.batch_matmul
// CHECK-NEXT: return
func.func @batch_matmul(%x: tensor<5x2x3xf32>) -> tensor<5x2x4xf32> {
  %scale = arith.constant dense_resource<random> : tensor<5x1x3xf32>
  %offset = arith.constant dense_resource<random> : tensor<5x1x3xf32>
  %empty = tensor.empty() : tensor<5x2x3xf32>
  %0 = linalg.generic #map_ijk_i0k_i0k_ijk
      ins(%x, %scale, %offset : tensor<5x2x3xf32>, tensor<5x1x3xf32>, tensor<5x1x3xf32>)
      outs(%empty : tensor<5x2x3xf32>) {
  ^bb0(%a: f32, %b: f32, %c: f32, %out: f32):
    %p = arith.mulf %a, %b : f32
    %r = arith.addf %p, %c : f32
    linalg.yield %r : f32
  } -> tensor<5x2x3xf32>
  %w = arith.constant dense_resource<random> : tensor<5x3x4xf32>
  %empty2 = tensor.empty() : tensor<5x2x4xf32>
  %vector = arith.constant dense_resource<random> : tensor<5x4xf32>
  %bias = linalg.broadcast ins(%vector : tensor<5x4xf32>) outs(%empty2 : tensor<5x2x4xf32>) dimensions = [1]
  %1 = linalg.batch_matmul ins(%0, %w : tensor<5x2x3xf32>, tensor<5x3x4xf32>)
      outs(%bias : tensor<5x2x4xf32>) -> tensor<5x2x4xf32>
  %scale2 = arith.constant dense_resource<random> : tensor<5x1x4xf32>
  %offset2 = arith.constant dense_resource<random> : tensor<5x1x4xf32>
  %2 = linalg.generic #map_ijk_i0k_i0k_ijk
      ins(%1, %scale2, %offset2 : tensor<5x2x4xf32>, tensor<5x1x4xf32>, tensor<5x1x4xf32>)
      outs(%empty2 : tensor<5x2x4xf32>) {
  ^bb0(%a: f32, %b: f32, %c: f32, %out: f32):
    %p = arith.mulf %a, %b : f32
    %r = arith.addf %p, %c : f32
    linalg.yield %r : f32
  } -> tensor<5x2x4xf32>
  return %2 : tensor<5x2x4xf32>
}

// CHECK-LABEL: @batch_vecmat:
// CHECK-NEXT: linalg.batch_vecmat
// CHECK-NEXT: return
func.func @batch_vecmat(%x: tensor<5x3xf32>) -> tensor<5x4xf32> {
  %scale = arith.constant dense_resource<random> : tensor<5x3xf32>
  %offset = arith.constant dense_resource<random> : tensor<5x3xf32>
  %empty = tensor.empty() : tensor<5x3xf32>
  %0 = linalg.generic #map_ij_ij_ij_ij ins(%x, %scale, %offset : tensor<5x3xf32>, tensor<5x3xf32>, tensor<5x3xf32>)
      outs(%empty : tensor<5x3xf32>) {
  ^bb0(%a: f32, %b: f32, %c: f32, %out: f32):
    %p = arith.mulf %a, %b : f32
    %r = arith.addf %p, %c : f32
    linalg.yield %r : f32
  } -> tensor<5x3xf32>
  %w = arith.constant dense_resource<random> : tensor<5x3x4xf32>
  %empty2 = tensor.empty() : tensor<5x4xf32>
  %vector = arith.constant dense_resource<random> : tensor<5x4xf32>
  %bias = linalg.broadcast ins(%vector : tensor<5x4xf32>) outs(%empty2 : tensor<5x4xf32>) dimensions = []
  %1 = linalg.batch_vecmat ins(%0, %w : tensor<5x3xf32>, tensor<5x3x4xf32>)
      outs(%bias : tensor<5x4xf32>) -> tensor<5x4xf32>
  %scale2 = arith.constant dense_resource<random> : tensor<5x4xf32>
  %offset2 = arith.constant dense_resource<random> : tensor<5x4xf32>
  %2 = linalg.generic #map_ij_ij_ij_ij ins(%1, %scale2, %offset2 : tensor<5x4xf32>, tensor<5x4xf32>, tensor<5x4xf32>)
      outs(%empty2 : tensor<5x4xf32>) {
  ^bb0(%a: f32, %b: f32, %c: f32, %out: f32):
    %p = arith.mulf %a, %b : f32
    %r = arith.addf %p, %c : f32
    linalg.yield %r : f32
  } -> tensor<5x4xf32>
  return %2 : tensor<5x4xf32>
}

// CHECK-LABEL: @batch_matvec:
// CHECK-NEXT: linalg.batch_matvec
// CHECK-NEXT: return
func.func @batch_matvec(%x: tensor<5x3xf32>) -> tensor<5x4xf32> {
  %scale = arith.constant dense_resource<random> : tensor<5x3xf32>
  %offset = arith.constant dense_resource<random> : tensor<5x3xf32>
  %empty = tensor.empty() : tensor<5x3xf32>
  %0 = linalg.generic #map_ij_ij_ij_ij ins(%x, %scale, %offset : tensor<5x3xf32>, tensor<5x3xf32>, tensor<5x3xf32>)
      outs(%empty : tensor<5x3xf32>) {
  ^bb0(%a: f32, %b: f32, %c: f32, %out: f32):
    %p = arith.mulf %a, %b : f32
    %r = arith.addf %p, %c : f32
    linalg.yield %r : f32
  } -> tensor<5x3xf32>
  %w = arith.constant dense_resource<random> : tensor<5x4x3xf32>
  %empty2 = tensor.empty() : tensor<5x4xf32>
  %vector = arith.constant dense_resource<random> : tensor<5x4xf32>
  %bias = linalg.broadcast ins(%vector : tensor<5x4xf32>) outs(%empty2 : tensor<5x4xf32>) dimensions = []
  %1 = linalg.batch_matvec ins(%w, %0 : tensor<5x4x3xf32>, tensor<5x3xf32>)
      outs(%bias : tensor<5x4xf32>) -> tensor<5x4xf32>
  %scale2 = arith.constant dense_resource<random> : tensor<5x4xf32>
  %offset2 = arith.constant dense_resource<random> : tensor<5x4xf32>
  %2 = linalg.generic #map_ij_ij_ij_ij ins(%1, %scale2, %offset2 : tensor<5x4xf32>, tensor<5x4xf32>, tensor<5x4xf32>)
      outs(%empty2 : tensor<5x4xf32>) {
  ^bb0(%a: f32, %b: f32, %c: f32, %out: f32):
    %p = arith.mulf %a, %b : f32
    %r = arith.addf %p, %c : f32
    linalg.yield %r : f32
  } -> tensor<5x4xf32>
  return %2 : tensor<5x4xf32>
}

// CHECK-LABEL: @batch_reduce_matmul:
// CHECK-NEXT: linalg.batch_reduce_matmul
// CHECK-NEXT: return
func.func @batch_reduce_matmul(%x: tensor<3x2x3xf32>) -> tensor<2x4xf32> {
  %scale = arith.constant dense_resource<random> : tensor<1x1x3xf32>
  %offset = arith.constant dense_resource<random> : tensor<1x1x3xf32>
  %empty = tensor.empty() : tensor<3x2x3xf32>
  %0 = linalg.generic #map_ijk_00k_00k_ijk
      ins(%x, %scale, %offset : tensor<3x2x3xf32>, tensor<1x1x3xf32>, tensor<1x1x3xf32>)
      outs(%empty : tensor<3x2x3xf32>) {
  ^bb0(%a: f32, %b: f32, %c: f32, %out: f32):
    %p = arith.mulf %a, %b : f32
    %r = arith.addf %p, %c : f32
    linalg.yield %r : f32
  } -> tensor<3x2x3xf32>
  %w = arith.constant dense_resource<random> : tensor<3x3x4xf32>
  %empty2 = tensor.empty() : tensor<2x4xf32>
  %vector = arith.constant dense_resource<random> : tensor<4xf32>
  %bias = linalg.broadcast ins(%vector : tensor<4xf32>) outs(%empty2 : tensor<2x4xf32>) dimensions = [0]
  %1 = linalg.batch_reduce_matmul ins(%0, %w : tensor<3x2x3xf32>, tensor<3x3x4xf32>)
      outs(%bias : tensor<2x4xf32>) -> tensor<2x4xf32>
  %scale2 = arith.constant dense_resource<random> : tensor<1x4xf32>
  %offset2 = arith.constant dense_resource<random> : tensor<1x4xf32>
  %2 = linalg.generic #map_ij_0j_0j_ij ins(%1, %scale2, %offset2 : tensor<2x4xf32>, tensor<1x4xf32>, tensor<1x4xf32>)
      outs(%empty2 : tensor<2x4xf32>) {
  ^bb0(%a: f32, %b: f32, %c: f32, %out: f32):
    %p = arith.mulf %a, %b : f32
    %r = arith.addf %p, %c : f32
    linalg.yield %r : f32
  } -> tensor<2x4xf32>
  return %2 : tensor<2x4xf32>
}

// CHECK-LABEL: @vecmat:
// CHECK-NEXT: linalg.vecmat
// CHECK-NEXT: return
func.func @vecmat(%x: tensor<3xf32>) -> tensor<4xf32> {
  %scale = arith.constant dense_resource<random> : tensor<3xf32>
  %offset = arith.constant dense_resource<random> : tensor<3xf32>
  %empty = tensor.empty() : tensor<3xf32>
  %0 = linalg.generic #map_i_i_i_i ins(%x, %scale, %offset : tensor<3xf32>, tensor<3xf32>, tensor<3xf32>)
      outs(%empty : tensor<3xf32>) {
  ^bb0(%a: f32, %b: f32, %c: f32, %out: f32):
    %p = arith.mulf %a, %b : f32
    %r = arith.addf %p, %c : f32
    linalg.yield %r : f32
  } -> tensor<3xf32>
  %w = arith.constant dense_resource<random> : tensor<3x4xf32>
  %empty2 = tensor.empty() : tensor<4xf32>
  %value = arith.constant 0.5 : f32
  %init = linalg.fill ins(%value : f32) outs(%empty2 : tensor<4xf32>) -> tensor<4xf32>
  %1 = linalg.vecmat ins(%0, %w : tensor<3xf32>, tensor<3x4xf32>) outs(%init : tensor<4xf32>) -> tensor<4xf32>
  %scale2 = arith.constant dense_resource<random> : tensor<4xf32>
  %offset2 = arith.constant dense_resource<random> : tensor<4xf32>
  %2 = linalg.generic #map_i_i_i_i ins(%1, %scale2, %offset2 : tensor<4xf32>, tensor<4xf32>, tensor<4xf32>)
      outs(%empty2 : tensor<4xf32>) {
  ^bb0(%a: f32, %b: f32, %c: f32, %out: f32):
    %p = arith.mulf %a, %b : f32
    %r = arith.addf %p, %c : f32
    linalg.yield %r : f32
  } -> tensor<4xf32>
  return %2 : tensor<4xf32>
}

// CHECK-LABEL: @matvec:
// CHECK-NEXT: linalg.matvec
// CHECK-NEXT: return
func.func @matvec(%x: tensor<3xf32>) -> tensor<4xf32> {
  %scale = arith.constant dense_resource<random> : tensor<3xf32>
  %offset = arith.constant dense_resource<random> : tensor<3xf32>
  %empty = tensor.empty() : tensor<3xf32>
  %0 = linalg.generic #map_i_i_i_i ins(%x, %scale, %offset : tensor<3xf32>, tensor<3xf32>, tensor<3xf32>)
      outs(%empty : tensor<3xf32>) {
  ^bb0(%a: f32, %b: f32, %c: f32, %out: f32):
    %p = arith.mulf %a, %b : f32
    %r = arith.addf %p, %c : f32
    linalg.yield %r : f32
  } -> tensor<3xf32>
  %w = arith.constant dense_resource<random> : tensor<4x3xf32>
  %empty2 = tensor.empty() : tensor<4xf32>
  %value = arith.constant 0.5 : f32
  %init = linalg.fill ins(%value : f32) outs(%empty2 : tensor<4xf32>) -> tensor<4xf32>
  %1 = linalg.matvec ins(%w, %0 : tensor<4x3xf32>, tensor<3xf32>) outs(%init : tensor<4xf32>) -> tensor<4xf32>
  %scale2 = arith.constant dense_resource<random> : tensor<4xf32>
  %offset2 = arith.constant dense_resource<random> : tensor<4xf32>
  %2 = linalg.generic #map_i_i_i_i ins(%1, %scale2, %offset2 : tensor<4xf32>, tensor<4xf32>, tensor<4xf32>)
      outs(%empty2 : tensor<4xf32>) {
  ^bb0(%a: f32, %b: f32, %c: f32, %out: f32):
    %p = arith.mulf %a, %b : f32
    %r = arith.addf %p, %c : f32
    linalg.yield %r : f32
  } -> tensor<4xf32>
  return %2 : tensor<4xf32>
}

// CHECK-LABEL: @scale_along_the_summed_batch:
// CHECK-NEXT: unchanged
func.func @scale_along_the_summed_batch(%x: tensor<3x2x3xf32>) -> tensor<2x4xf32> {
  %param = arith.constant dense_resource<random> : tensor<3x1x1xf32>
  %empty = tensor.empty() : tensor<3x2x3xf32>
  %0 = linalg.generic #map_ijk_i00_ijk ins(%x, %param : tensor<3x2x3xf32>, tensor<3x1x1xf32>)
      outs(%empty : tensor<3x2x3xf32>) {
  ^bb0(%a: f32, %b: f32, %out: f32):
    %r = arith.mulf %a, %b : f32
    linalg.yield %r : f32
  } -> tensor<3x2x3xf32>
  %w = arith.constant dense_resource<random> : tensor<3x3x4xf32>
  %empty2 = tensor.empty() : tensor<2x4xf32>
  %value = arith.constant 0.5 : f32
  %init = linalg.fill ins(%value : f32) outs(%empty2 : tensor<2x4xf32>) -> tensor<2x4xf32>
  %1 = linalg.batch_reduce_matmul ins(%0, %w : tensor<3x2x3xf32>, tensor<3x3x4xf32>)
      outs(%init : tensor<2x4xf32>) -> tensor<2x4xf32>
  return %1 : tensor<2x4xf32>
}

// CHECK-LABEL: @dot:
// CHECK-NEXT: linalg.dot
// CHECK-NEXT: return
func.func @dot(%x: tensor<3xf32>) -> tensor<f32> {
  %scale = arith.constant dense_resource<random> : tensor<1xf32>
  %offset = arith.constant dense_resource<random> : tensor<1xf32>
  %empty = tensor.empty() : tensor<3xf32>
  %0 = linalg.generic #map_i_0_0_i ins(%x, %scale, %offset : tensor<3xf32>, tensor<1xf32>, tensor<1xf32>)
      outs(%empty : tensor<3xf32>) {
  ^bb0(%a: f32, %b: f32, %c: f32, %out: f32):
    %p = arith.mulf %a, %b : f32
    %r = arith.addf %p, %c : f32
    linalg.yield %r : f32
  } -> tensor<3xf32>
  %param = arith.constant dense_resource<random> : tensor<3xf32>
  %empty2 = tensor.empty() : tensor<f32>
  %value = arith.constant 0.5 : f32
  %init = linalg.fill ins(%value : f32) outs(%empty2 : tensor<f32>) -> tensor<f32>
  %1 = linalg.dot ins(%0, %param : tensor<3xf32>, tensor<3xf32>) outs(%init : tensor<f32>) -> tensor<f32>
  return %1 : tensor<f32>
}
