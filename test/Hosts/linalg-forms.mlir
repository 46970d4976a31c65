// Indexing maps, named elementwise ops, reshapes, pads and pools.
// RUN: %S/Inputs/fold-and-run.py %nn_plugin %S/Inputs/linalg-layers.mlir %s | FileCheck %s

// CHECK-LABEL: @permuted_input:
// CHECK-NEXT: linalg.conv_2d_nhwc_hwcf
// CHECK-NEXT: linalg.transpose
// CHECK-NEXT: return
func.func @permuted_input(%x: tensor<2x4x4x3xf32>) -> tensor<2x4x4x4xf32> {
  %0 = call @conv1x1_3_to_4_on_2x4x4(%x) : (tensor<2x4x4x3xf32>) -> tensor<2x4x4x4xf32>
  %param = arith.constant dense_resource<random> : tensor<4xf32>
  %empty = tensor.empty() : tensor<2x4x4x4xf32>
  %1 = linalg.generic {indexing_maps = [affine_map<(i, j, k, l) -> (i, k, l, j)>, affine_map<(i, j, k, l) -> (j)>,
      affine_map<(i, j, k, l) -> (i, j, k, l)>], iterator_types = ["parallel", "parallel", "parallel", "parallel"]}
      ins(%0, %param : tensor<2x4x4x4xf32>, tensor<4xf32>) outs(%empty : tensor<2x4x4x4xf32>) {
  ^bb0(%a: f32, %b: f32, %out: f32):
    %r = arith.mulf %a, %b : f32
    linalg.yield %r : f32
  } -> tensor<2x4x4x4xf32>
  return %1 : tensor<2x4x4x4xf32>
}

// CHECK-LABEL: @permuted_input_along_width:
// CHECK-NEXT: unchanged
func.func @permuted_input_along_width(%x: tensor<2x4x4x3xf32>) -> tensor<2x4x4x4xf32> {
  %0 = call @conv1x1_3_to_4_on_2x4x4(%x) : (tensor<2x4x4x3xf32>) -> tensor<2x4x4x4xf32>
  %param = arith.constant dense_resource<random> : tensor<4xf32>
  %empty = tensor.empty() : tensor<2x4x4x4xf32>
  %1 = linalg.generic {indexing_maps = [affine_map<(i, j, k, l) -> (i, k, l, j)>, affine_map<(i, j, k, l) -> (l)>,
      affine_map<(i, j, k, l) -> (i, j, k, l)>], iterator_types = ["parallel", "parallel", "parallel", "parallel"]}
      ins(%0, %param : tensor<2x4x4x4xf32>, tensor<4xf32>) outs(%empty : tensor<2x4x4x4xf32>) {
  ^bb0(%a: f32, %b: f32, %out: f32):
    %r = arith.mulf %a, %b : f32
    linalg.yield %r : f32
  } -> tensor<2x4x4x4xf32>
  return %1 : tensor<2x4x4x4xf32>
}

// CHECK-LABEL: @permuted_loops:
// CHECK-NEXT: linalg.conv_2d_nhwc_hwcf
// CHECK-NEXT: return
func.func @permuted_loops(%x: tensor<4x4x4x3xf32>) -> tensor<4x4x4x4xf32> {
  %0 = call @conv1x1_3_to_4_on_4x4x4(%x) : (tensor<4x4x4x3xf32>) -> tensor<4x4x4x4xf32>
  %param = arith.constant dense_resource<random> : tensor<4xf32>
  %empty = tensor.empty() : tensor<4x4x4x4xf32>
  %1 = linalg.generic {indexing_maps = [affine_map<(i, j, k, l) -> (l, j, i, k)>, affine_map<(i, j, k, l) -> (k)>,
      affine_map<(i, j, k, l) -> (l, j, i, k)>], iterator_types = ["parallel", "parallel", "parallel", "parallel"]}
      ins(%0, %param : tensor<4x4x4x4xf32>, tensor<4xf32>) outs(%empty : tensor<4x4x4x4xf32>) {
  ^bb0(%a: f32, %b: f32, %out: f32):
    %r = arith.subf %a, %b : f32
    linalg.yield %r : f32
  } -> tensor<4x4x4x4xf32>
  return %1 : tensor<4x4x4x4xf32>
}

// CHECK-LABEL: @named_ops:
// CHECK-NEXT: linalg.conv_2d_nhwc_hwcf
// CHECK-NEXT: return
func.func @named_ops(%x: !c3) -> !c4 {
  %0 = call @conv1x1_3_to_4(%x) : (!c3) -> !c4
  %empty = tensor.empty() : !c4
  %vector = arith.constant dense_resource<random> : tensor<4xf32>
  %bias = linalg.broadcast ins(%vector : tensor<4xf32>) outs(%empty : !c4) dimensions = [0, 1, 2]
  %1 = linalg.exp ins(%bias : !c4) outs(%empty : !c4) -> !c4
  %2 = linalg.sub ins(%0, %1 : !c4, !c4) outs(%empty : !c4) -> !c4
  %vector2 = arith.constant dense_resource<random> : tensor<4xf32>
  %bias2 = linalg.broadcast ins(%vector2 : tensor<4xf32>) outs(%empty : !c4) dimensions = [0, 1, 2]
  %3 = linalg.exp ins(%bias2 : !c4) outs(%empty : !c4) -> !c4
  %4 = linalg.div ins(%2, %3 : !c4, !c4) outs(%empty : !c4) -> !c4
  %vector3 = arith.constant dense_resource<random> : tensor<4xf32>
  %bias3 = linalg.broadcast ins(%vector3 : tensor<4xf32>) outs(%empty : !c4) dimensions = [0, 1, 2]
  %5 = linalg.exp ins(%bias3 : !c4) outs(%empty : !c4) -> !c4
  %6 = linalg.elementwise kind=#linalg.elementwise_kind<mul> ins(%4, %5 : !c4, !c4) outs(%empty : !c4) -> !c4
  %vector4 = arith.constant dense_resource<random> : tensor<4xf32>
  %bias4 = linalg.broadcast ins(%vector4 : tensor<4xf32>) outs(%empty : !c4) dimensions = [0, 1, 2]
  %7 = linalg.exp ins(%bias4 : !c4) outs(%empty : !c4) -> !c4
  %8 = linalg.add ins(%6, %7 : !c4, !c4) outs(%empty : !c4) -> !c4
  %vector5 = arith.constant dense_resource<random> : tensor<4xf32>
  %bias5 = linalg.broadcast ins(%vector5 : tensor<4xf32>) outs(%empty : !c4) dimensions = [0, 1, 2]
  %9 = linalg.negf ins(%8 : !c4) outs(%empty : !c4) -> !c4
  %10 = linalg.map { arith.mulf } ins(%bias5, %9 : !c4, !c4) outs(%empty : !c4)
  return %10 : !c4
}

// CHECK-LABEL: @named_ops_before:
// CHECK-NEXT: linalg.conv_2d_nhwc_hwcf
// CHECK-NEXT: return
func.func @named_ops_before(%x: !c3) -> !c4 {
  %empty = tensor.empty() : !c3
  %vector = arith.constant dense_resource<random> : tensor<3xf32>
  %bias = linalg.broadcast ins(%vector : tensor<3xf32>) outs(%empty : !c3) dimensions = [0, 1, 2]
  %0 = linalg.sub ins(%x, %bias : !c3, !c3) outs(%empty : !c3) -> !c3
  %vector2 = arith.constant dense_resource<random> : tensor<3xf32>
  %bias2 = linalg.broadcast ins(%vector2 : tensor<3xf32>) outs(%empty : !c3) dimensions = [0, 1, 2]
  %1 = linalg.mul ins(%0, %bias2 : !c3, !c3) outs(%empty : !c3) -> !c3
  %vector3 = arith.constant dense_resource<random> : tensor<3xf32>
  %bias3 = linalg.broadcast ins(%vector3 : tensor<3xf32>) outs(%empty : !c3) dimensions = [0, 1, 2]
  %2 = linalg.add ins(%1, %bias3 : !c3, !c3) outs(%empty : !c3) -> !c3
  %3 = call @conv1x1_3_to_4(%2) : (!c3) -> !c4
  return %3 : !c4
}

// CHECK-LABEL: @too_large_to_expand:
// CHECK-NEXT: linalg.conv_2d_nhwc_hwcf
// CHECK-NEXT: return
func.func @too_large_to_expand(%x: tensor<2x20x20x3xf32>) -> tensor<2x20x20x4xf32> {
  %0 = call @conv1x1_3_to_4_on_2x20x20(%x) : (tensor<2x20x20x3xf32>) -> tensor<2x20x20x4xf32>
  %empty = tensor.empty() : tensor<2x20x20x4xf32>
  %vector = arith.constant dense_resource<random> : tensor<4xf32>
  %bias = linalg.broadcast ins(%vector : tensor<4xf32>) outs(%empty : tensor<2x20x20x4xf32>) dimensions = [0, 1, 2]
  %value = arith.constant 2.0 : f32
  %init = linalg.fill ins(%value : f32) outs(%empty : tensor<2x20x20x4xf32>) -> tensor<2x20x20x4xf32>
  %1 = linalg.add ins(%bias, %init : tensor<2x20x20x4xf32>, tensor<2x20x20x4xf32>)
      outs(%empty : tensor<2x20x20x4xf32>) -> tensor<2x20x20x4xf32>
  %2 = linalg.mul ins(%0, %1 : tensor<2x20x20x4xf32>, tensor<2x20x20x4xf32>)
      outs(%empty : tensor<2x20x20x4xf32>) -> tensor<2x20x20x4xf32>
  return %2 : tensor<2x20x20x4xf32>
}

// CHECK-LABEL: @arith_on_tensors_dynamic:
// CHECK-NEXT: linalg.conv_2d_nhwc_hwcf
// CHECK-NEXT: return
func.func @arith_on_tensors_dynamic(%x: !dynamic3) -> !dynamic4 {
  %0 = call @conv1x1_3_to_4_dynamic(%x) : (!dynamic3) -> !dynamic4
  %c0 = arith.constant 0 : index
  %batch = tensor.dim %0, %c0 : !dynamic4
  %empty = tensor.empty(%batch) : !dynamic4
  %vector = arith.constant dense_resource<random> : tensor<4xf32>
  %bias = linalg.broadcast ins(%vector : tensor<4xf32>) outs(%empty : !dynamic4) dimensions = [0, 1, 2]
  %1 = arith.mulf %0, %bias : !dynamic4
  %batch2 = tensor.dim %1, %c0 : !dynamic4
  %empty2 = tensor.empty(%batch2) : !dynamic4
  %vector2 = arith.constant dense_resource<random> : tensor<4xf32>
  %bias2 = linalg.broadcast ins(%vector2 : tensor<4xf32>) outs(%empty2 : !dynamic4) dimensions = [0, 1, 2]
  %2 = arith.subf %1, %bias2 : !dynamic4
  %batch3 = tensor.dim %2, %c0 : !dynamic4
  %empty3 = tensor.empty(%batch3) : !dynamic4
  %vector3 = arith.constant dense_resource<random> : tensor<4xf32>
  %bias3 = linalg.broadcast ins(%vector3 : tensor<4xf32>) outs(%empty3 : !dynamic4) dimensions = [0, 1, 2]
  %3 = arith.divf %2, %bias3 : !dynamic4
  return %3 : !dynamic4
}

// CHECK-LABEL: @groups_behind_reshapes_dynamic:
// CHECK-NEXT: linalg.conv_2d_ngchw_gfchw
// CHECK-NEXT: tensor.collapse_shape
// CHECK-NEXT: return
func.func @groups_behind_reshapes_dynamic(%x: tensor<?x2x3x4x4xf32>) -> tensor<?x8x3x3xf32> {
  %c0 = arith.constant 0 : index
  %batch = tensor.dim %x, %c0 : tensor<?x2x3x4x4xf32>
  %empty = tensor.empty(%batch) : tensor<?x8x3x3xf32>
  %vector = arith.constant dense_resource<random> : tensor<8xf32>
  %bias = linalg.broadcast ins(%vector : tensor<8xf32>) outs(%empty : tensor<?x8x3x3xf32>) dimensions = [0, 2, 3]
  %w = arith.constant dense_resource<random> : tensor<2x4x3x2x2xf32>
  %0 = tensor.expand_shape %bias [[0], [1, 2], [3], [4]] output_shape [%batch, 2, 4, 3, 3] : tensor<?x8x3x3xf32>
      into tensor<?x2x4x3x3xf32>
  %1 = linalg.conv_2d_ngchw_gfchw ins(%x, %w : tensor<?x2x3x4x4xf32>, tensor<2x4x3x2x2xf32>)
      outs(%0 : tensor<?x2x4x3x3xf32>) -> tensor<?x2x4x3x3xf32>
  %2 = tensor.collapse_shape %1 [[0], [1, 2], [3], [4]] : tensor<?x2x4x3x3xf32> into tensor<?x8x3x3xf32>
  %3 = call @batch_norm_2x8x3x3_dynamic(%2) : (tensor<?x8x3x3xf32>) -> tensor<?x8x3x3xf32>
  return %3 : tensor<?x8x3x3xf32>
}

// CHECK-LABEL: @sum_pool_takes_no_shift:
// CHECK-NEXT: linalg.conv_2d_nhwc_hwcf
// CHECK-NEXT: tensor.pad
// CHECK-NEXT: linalg.pooling_nhwc_sum
// CHECK-NEXT: arith.mulf
// CHECK-NEXT: arith.addf
// CHECK-NEXT: return
func.func @sum_pool_takes_no_shift(%x: !c3) -> !c4 {
  %0 = call @conv1x1_3_to_4(%x) : (!c3) -> !c4
  %1 = call @sum_pool_c4(%0) : (!c4) -> !c4
  %2 = call @batch_norm_c4(%1) : (!c4) -> !c4
  return %2 : !c4
}

// CHECK-LABEL: @pool_with_a_floor:
// CHECK-NEXT: unchanged
func.func @pool_with_a_floor(%x: !c3) -> !c4 {
  %0 = call @conv1x1_3_to_4(%x) : (!c3) -> !c4
  %empty = tensor.empty() : !c4
  %value = arith.constant 1.0 : f32
  %init = linalg.fill ins(%value : f32) outs(%empty : !c4) -> !c4
  %window = tensor.empty() : tensor<3x3xf32>
  %value2 = arith.constant 0xFF800000 : f32
  %1 = tensor.pad %0 low[0, 1, 1, 0] high[0, 1, 1, 0] {
  ^bb0(%i: index, %j: index, %k: index, %l: index):
    tensor.yield %value2 : f32
  } : !c4 to tensor<2x7x8x4xf32>
  %2 = linalg.pooling_nhwc_max ins(%1, %window : tensor<2x7x8x4xf32>, tensor<3x3xf32>) outs(%init : !c4) -> !c4
  %param = arith.constant dense_resource<positive> : !vector4
  %3 = call @mul_channels_c4(%2, %param) : (!c4, !vector4) -> !c4
  return %3 : !c4
}

// CHECK-LABEL: @max_pool_as_tosa_lowers_it:
// CHECK-NEXT: linalg.conv_2d_nhwc_hwcf
// CHECK-NEXT: tensor.pad
// CHECK-NEXT: linalg.pooling_nhwc_max
// CHECK-NEXT: return
func.func @max_pool_as_tosa_lowers_it(%x: !c3) -> !c4 {
  %0 = call @conv1x1_3_to_4(%x) : (!c3) -> !c4
  %value = arith.constant -3.40282347E+38 : f32
  %1 = tensor.pad %0 low[0, 1, 1, 0] high[0, 1, 1, 0] {
  ^bb0(%i: index, %j: index, %k: index, %l: index):
    tensor.yield %value : f32
  } : !c4 to tensor<2x7x8x4xf32>
  %window = tensor.empty() : tensor<3x3xf32>
  %empty = tensor.empty() : !c4
  %init = linalg.fill ins(%value : f32) outs(%empty : !c4) -> !c4
  %2 = linalg.pooling_nhwc_max ins(%1, %window : tensor<2x7x8x4xf32>, tensor<3x3xf32>) outs(%init : !c4) -> !c4
  %param = arith.constant dense<[[[[0.5, 0.25, 0.75, 0.125]]]]> : !vector4
  %3 = call @mul_channels_c4(%2, %param) : (!c4, !vector4) -> !c4
  return %3 : !c4
}

// CHECK-LABEL: @min_pool_over_the_largest:
// CHECK-NEXT: linalg.conv_2d_nhwc_hwcf
// CHECK-NEXT: tensor.pad
// CHECK-NEXT: linalg.pooling_nhwc_min
// CHECK-NEXT: return
func.func @min_pool_over_the_largest(%x: !c3) -> !c4 {
  %0 = call @conv1x1_3_to_4(%x) : (!c3) -> !c4
  %value = arith.constant 3.40282347E+38 : f32
  %1 = tensor.pad %0 low[0, 1, 1, 0] high[0, 1, 1, 0] {
  ^bb0(%i: index, %j: index, %k: index, %l: index):
    tensor.yield %value : f32
  } : !c4 to tensor<2x7x8x4xf32>
  %window = tensor.empty() : tensor<3x3xf32>
  %empty = tensor.empty() : !c4
  %init = linalg.fill ins(%value : f32) outs(%empty : !c4) -> !c4
  %2 = linalg.pooling_nhwc_min ins(%1, %window : tensor<2x7x8x4xf32>, tensor<3x3xf32>) outs(%init : !c4) -> !c4
  %param = arith.constant dense<[[[[0.5, 0.25, 0.75, 0.125]]]]> : !vector4
  %3 = call @mul_channels_c4(%2, %param) : (!c4, !vector4) -> !c4
  return %3 : !c4
}

// CHECK-LABEL: @min_pool_picks_the_padding:
// CHECK-NEXT: unchanged
func.func @min_pool_picks_the_padding(%x: !c3) -> !c4 {
  %0 = call @conv1x1_3_to_4(%x) : (!c3) -> !c4
  %value = arith.constant -3.40282347E+38 : f32
  %1 = tensor.pad %0 low[0, 1, 1, 0] high[0, 1, 1, 0] {
  ^bb0(%i: index, %j: index, %k: index, %l: index):
    tensor.yield %value : f32
  } : !c4 to tensor<2x7x8x4xf32>
  %window = tensor.empty() : tensor<3x3xf32>
  %empty = tensor.empty() : !c4
  %value2 = arith.constant 3.40282347E+38 : f32
  %init = linalg.fill ins(%value2 : f32) outs(%empty : !c4) -> !c4
  %2 = linalg.pooling_nhwc_min ins(%1, %window : tensor<2x7x8x4xf32>, tensor<3x3xf32>) outs(%init : !c4) -> !c4
  %param = arith.constant dense<[[[[0.5, 0.25, 0.75, 0.125]]]]> : !vector4
  %3 = call @mul_channels_c4(%2, %param) : (!c4, !vector4) -> !c4
  return %3 : !c4
}

// CHECK-LABEL: @max_pool_may_pick_the_padding:
// CHECK-NEXT: unchanged
func.func @max_pool_may_pick_the_padding(%x: !c3) -> !c4 {
  %0 = call @conv1x1_3_to_4(%x) : (!c3) -> !c4
  %value = arith.constant -0.5 : f32
  %1 = tensor.pad %0 low[0, 1, 1, 0] high[0, 1, 1, 0] {
  ^bb0(%i: index, %j: index, %k: index, %l: index):
    tensor.yield %value : f32
  } : !c4 to tensor<2x7x8x4xf32>
  %window = tensor.empty() : tensor<3x3xf32>
  %empty = tensor.empty() : !c4
  %value2 = arith.constant -3.40282347E+38 : f32
  %init = linalg.fill ins(%value2 : f32) outs(%empty : !c4) -> !c4
  %2 = linalg.pooling_nhwc_max ins(%1, %window : tensor<2x7x8x4xf32>, tensor<3x3xf32>) outs(%init : !c4) -> !c4
  %param = arith.constant dense<[[[[0.5, 0.25, 0.75, 0.125]]]]> : !vector4
  %3 = call @mul_channels_c4(%2, %param) : (!c4, !vector4) -> !c4
  return %3 : !c4
}

// CHECK-LABEL: @half_weights_for_float_data:
// CHECK-NEXT: unchanged
func.func @half_weights_for_float_data(%x: tensor<2x3xf32>) -> tensor<2x4xf32> {
  %param = arith.constant dense<[[1.0, -1.5, -0.6, 1.4], [-0.8, -0.9, -1.3, -0.9], [1.0, -0.5, -1.3, -1.0]]>
      : tensor<3x4xf16>
  %empty = tensor.empty() : tensor<2x4xf32>
  %value = arith.constant 0.5 : f32
  %init = linalg.fill ins(%value : f32) outs(%empty : tensor<2x4xf32>) -> tensor<2x4xf32>
  %0 = linalg.matmul ins(%x, %param : tensor<2x3xf32>, tensor<3x4xf16>) outs(%init : tensor<2x4xf32>) -> tensor<2x4xf32>
  %param2 = arith.constant dense_resource<random> : tensor<1x4xf32>
  %1 = linalg.generic #map_ij_0j_ij ins(%0, %param2 : tensor<2x4xf32>, tensor<1x4xf32>) outs(%empty : tensor<2x4xf32>) {
  ^bb0(%a: f32, %b: f32, %out: f32):
    %r = arith.mulf %a, %b : f32
    linalg.yield %r : f32
  } -> tensor<2x4xf32>
  return %1 : tensor<2x4xf32>
}

// CHECK-LABEL: @elementwise_with_maps:
// CHECK-NEXT: linalg.conv_2d_nhwc_hwcf
// CHECK-NEXT: return
func.func @elementwise_with_maps(%x: tensor<4x4x4x3xf32>) -> tensor<4x4x4x4xf32> {
  %0 = call @conv1x1_3_to_4_on_4x4x4(%x) : (tensor<4x4x4x3xf32>) -> tensor<4x4x4x4xf32>
  %param = arith.constant dense_resource<random> : tensor<4xf32>
  %empty = tensor.empty() : tensor<4x4x4x4xf32>
  %1 = linalg.elementwise kind=#linalg.elementwise_kind<sub> indexing_maps = [affine_map<(i, j, k, l) -> (j)>,
      affine_map<(i, j, k, l) -> (i, k, l, j)>, affine_map<(i, j, k, l) -> (i, k, l, j)>]
      ins(%param, %0 : tensor<4xf32>, tensor<4x4x4x4xf32>) outs(%empty : tensor<4x4x4x4xf32>) -> tensor<4x4x4x4xf32>
  return %1 : tensor<4x4x4x4xf32>
}

// CHECK-LABEL: @padding_depends_on_the_place:
// CHECK-NEXT: unchanged
func.func @padding_depends_on_the_place(%x: !c3) -> tensor<2x7x6x4xf32> {
  %param = arith.constant dense_resource<random> : !vector3
  %empty = tensor.empty() : !c3
  %0 = linalg.generic #map_ijkl_000l_ijkl ins(%x, %param : !c3, !vector3) outs(%empty : !c3) {
  ^bb0(%a: f32, %b: f32, %out: f32):
    %r = arith.mulf %a, %b : f32
    linalg.yield %r : f32
  } -> !c3
  %1 = tensor.pad %0 low[0, 1, 0, 0] high[0, 1, 0, 0] {
  ^bb0(%i: index, %j: index, %k: index, %l: index):
    %n = arith.index_cast %j : index to i32
    %r = arith.sitofp %n : i32 to f32
    tensor.yield %r : f32
  } : !c3 to tensor<2x7x6x3xf32>
  %2 = call @conv1x1_3_to_4_on_2x7x6(%1) : (tensor<2x7x6x3xf32>) -> tensor<2x7x6x4xf32>
  return %2 : tensor<2x7x6x4xf32>
}
