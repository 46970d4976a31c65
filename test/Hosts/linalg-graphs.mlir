// Small networks in linalg. tosa-graphs.mlir has the same in TOSA.
// RUN: %S/Inputs/fold-and-run.py %nn_plugin %S/Inputs/linalg-layers.mlir %s | FileCheck %s

// CHECK-LABEL: @behind_transpose_dynamic:
// CHECK-NEXT: tensor.pad
// CHECK-NEXT: linalg.conv_2d_nhwc_hwcf
// CHECK-NEXT: linalg.transpose
// CHECK-NEXT: return
func.func @behind_transpose_dynamic(%x: !dynamic3) -> tensor<?x4x5x6xf32> {
  %0 = call @conv3x3_3_to_4_dynamic(%x) : (!dynamic3) -> !dynamic4
  %c0 = arith.constant 0 : index
  %batch = tensor.dim %0, %c0 : !dynamic4
  %empty = tensor.empty(%batch) : tensor<?x4x5x6xf32>
  %1 = linalg.transpose ins(%0 : !dynamic4) outs(%empty : tensor<?x4x5x6xf32>) permutation = [0, 3, 1, 2]
  %2 = call @batch_norm_2x4x5x6_dynamic(%1) : (tensor<?x4x5x6xf32>) -> tensor<?x4x5x6xf32>
  return %2 : tensor<?x4x5x6xf32>
}

// CHECK-LABEL: @positive_scale_crosses:
// CHECK-NEXT: linalg.conv_2d_nhwc_hwcf
// CHECK-NEXT: arith.maximumf
// CHECK-NEXT: tensor.pad
// CHECK-NEXT: linalg.pooling_nhwc_max
// CHECK-NEXT: return
func.func @positive_scale_crosses(%x: !c3) -> !c4 {
  %0 = call @conv1x1_3_to_4(%x) : (!c3) -> !c4
  %1 = call @relu_c4(%0) : (!c4) -> !c4
  %2 = call @max_pool_c4(%1) : (!c4) -> !c4
  %param = arith.constant dense_resource<positive> : !vector4
  %3 = call @mul_channels_c4(%2, %param) : (!c4, !vector4) -> !c4
  return %3 : !c4
}

// CHECK-LABEL: @shift_crosses_max_pool:
// CHECK-NEXT: linalg.conv_2d_nhwc_hwcf
// CHECK-NEXT: tensor.pad
// CHECK-NEXT: linalg.pooling_nhwc_max
// CHECK-NEXT: return
func.func @shift_crosses_max_pool(%x: !c3) -> !c4 {
  %0 = call @conv1x1_3_to_4(%x) : (!c3) -> !c4
  %1 = call @max_pool_c4(%0) : (!c4) -> !c4
  %2 = call @positive_batch_norm_c4(%1) : (!c4) -> !c4
  return %2 : !c4
}

// CHECK-LABEL: @concat:
// CHECK-NEXT: linalg.conv_2d_nhwc_hwcf
// CHECK-NEXT: linalg.conv_2d_nhwc_hwcf
// CHECK-NEXT: tensor.concat
// CHECK-NEXT: return
func.func @concat(%x: !c3, %x2: !c3) -> !c6 {
  %0 = call @conv1x1_3_to_2(%x) : (!c3) -> !c2
  %1 = call @conv1x1_3_to_4(%x2) : (!c3) -> !c4
  %2 = tensor.concat dim(3) %0, %1 : (!c2, !c4) -> !c6
  %3 = call @batch_norm_c6(%2) : (!c6) -> !c6
  return %3 : !c6
}

// CHECK-LABEL: @sum_of_convs:
// CHECK-NEXT: linalg.conv_2d_nhwc_hwcf
// CHECK-NEXT: linalg.conv_2d_nhwc_hwcf
// CHECK-NEXT: arith.addf
// CHECK-NEXT: return
func.func @sum_of_convs(%x: !c3, %x2: !c2) -> !c4 {
  %0 = call @conv1x1_3_to_4(%x) : (!c3) -> !c4
  %1 = call @conv1x1_2_to_4(%x2) : (!c2) -> !c4
  %empty = tensor.empty() : !c4
  %2 = linalg.generic #map_ijkl_ijkl_ijkl ins(%0, %1 : !c4, !c4) outs(%empty : !c4) {
  ^bb0(%a: f32, %b: f32, %out: f32):
    %r = arith.addf %a, %b : f32
    linalg.yield %r : f32
  } -> !c4
  %3 = call @batch_norm_c4(%2) : (!c4) -> !c4
  return %3 : !c4
}

// CHECK-LABEL: @branches:
// CHECK-NEXT: tensor.pad
// CHECK-NEXT: linalg.conv_2d_nhwc_hwcf
// CHECK-NEXT: return
func.func @branches(%x: !c3) -> !c3 {
  %0 = call @conv3x3_3_to_3(%x) : (!c3) -> !c3
  %1 = call @batch_norm_c3(%0) : (!c3) -> !c3
  %2 = call @conv1x1_3_to_3(%x) : (!c3) -> !c3
  %3 = call @batch_norm_c3(%2) : (!c3) -> !c3
  %empty = tensor.empty() : !c3
  %4 = linalg.generic #map_ijkl_ijkl_ijkl ins(%1, %3 : !c3, !c3) outs(%empty : !c3) {
  ^bb0(%a: f32, %b: f32, %out: f32):
    %r = arith.addf %a, %b : f32
    linalg.yield %r : f32
  } -> !c3
  %5 = call @batch_norm_c3(%x) : (!c3) -> !c3
  %6 = linalg.generic #map_ijkl_ijkl_ijkl ins(%4, %5 : !c3, !c3) outs(%empty : !c3) {
  ^bb0(%a: f32, %b: f32, %out: f32):
    %r = arith.addf %a, %b : f32
    linalg.yield %r : f32
  } -> !c3
  return %6 : !c3
}

// CHECK-LABEL: @dilated_branches:
// CHECK-NEXT: tensor.pad
// CHECK-NEXT: linalg.conv_2d_nhwc_hwcf
// CHECK-NEXT: return
func.func @dilated_branches(%x: !c3) -> !c4 {
  %0 = call @conv5x5_3_to_4(%x) : (!c3) -> !c4
  %1 = call @conv3x3_3_to_4_dilated(%x) : (!c3) -> !c4
  %empty = tensor.empty() : !c4
  %2 = linalg.generic #map_ijkl_ijkl_ijkl ins(%0, %1 : !c4, !c4) outs(%empty : !c4) {
  ^bb0(%a: f32, %b: f32, %out: f32):
    %r = arith.subf %a, %b : f32
    linalg.yield %r : f32
  } -> !c4
  return %2 : !c4
}

// CHECK-LABEL: @negative_scale_after_relu:
// CHECK-NEXT: unchanged
func.func @negative_scale_after_relu(%x: !c3) -> !c2 {
  %0 = call @conv1x1_3_to_2(%x) : (!c3) -> !c2
  %1 = call @relu_c2(%0) : (!c2) -> !c2
  %param = arith.constant dense<[[[[1.5, -2.0]]]]> : tensor<1x1x1x2xf32>
  %empty = tensor.empty() : !c2
  %2 = linalg.generic #map_ijkl_000l_ijkl ins(%1, %param : !c2, tensor<1x1x1x2xf32>) outs(%empty : !c2) {
  ^bb0(%a: f32, %b: f32, %out: f32):
    %r = arith.mulf %a, %b : f32
    linalg.yield %r : f32
  } -> !c2
  return %2 : !c2
}

// CHECK-LABEL: @negative_scale_after_max_pool:
// CHECK-NEXT: unchanged
func.func @negative_scale_after_max_pool(%x: !c3) -> !c2 {
  %0 = call @conv1x1_3_to_2(%x) : (!c3) -> !c2
  %1 = call @max_pool_c2(%0) : (!c2) -> !c2
  %param = arith.constant dense<[[[[1.5, -2.0]]]]> : tensor<1x1x1x2xf32>
  %empty = tensor.empty() : !c2
  %2 = linalg.generic #map_ijkl_000l_ijkl ins(%1, %param : !c2, tensor<1x1x1x2xf32>) outs(%empty : !c2) {
  ^bb0(%a: f32, %b: f32, %out: f32):
    %r = arith.mulf %a, %b : f32
    linalg.yield %r : f32
  } -> !c2
  return %2 : !c2
}

// CHECK-LABEL: @shift_before_padding:
// CHECK-NEXT: unchanged
func.func @shift_before_padding(%x: !c3) -> !c4 {
  %param = arith.constant dense_resource<random> : !vector3
  %empty = tensor.empty() : !c3
  %0 = linalg.generic #map_ijkl_000l_ijkl ins(%x, %param : !c3, !vector3) outs(%empty : !c3) {
  ^bb0(%a: f32, %b: f32, %out: f32):
    %r = arith.addf %a, %b : f32
    linalg.yield %r : f32
  } -> !c3
  %1 = call @conv3x3_3_to_4(%0) : (!c3) -> !c4
  return %1 : !c4
}

// CHECK-LABEL: @scale_before_padding_with_ones:
// CHECK-NEXT: unchanged
func.func @scale_before_padding_with_ones(%x: !c3) -> tensor<2x7x8x4xf32> {
  %param = arith.constant dense_resource<random> : !vector3
  %empty = tensor.empty() : !c3
  %0 = linalg.generic #map_ijkl_000l_ijkl ins(%x, %param : !c3, !vector3) outs(%empty : !c3) {
  ^bb0(%a: f32, %b: f32, %out: f32):
    %r = arith.mulf %a, %b : f32
    linalg.yield %r : f32
  } -> !c3
  %value = arith.constant 1.0 : f32
  %1 = tensor.pad %0 low[0, 1, 1, 0] high[0, 1, 1, 0] {
  ^bb0(%i: index, %j: index, %k: index, %l: index):
    tensor.yield %value : f32
  } : !c3 to tensor<2x7x8x3xf32>
  %2 = call @conv1x1_3_to_4_on_2x7x8(%1) : (tensor<2x7x8x3xf32>) -> tensor<2x7x8x4xf32>
  return %2 : tensor<2x7x8x4xf32>
}

// CHECK-LABEL: @scale_along_width:
// CHECK-NEXT: unchanged
func.func @scale_along_width(%x: !c3) -> !c6 {
  %0 = call @conv1x1_3_to_6(%x) : (!c3) -> !c6
  %param = arith.constant dense_resource<random> : tensor<1x1x6x1xf32>
  %empty = tensor.empty() : !c6
  %1 = linalg.generic {indexing_maps = [affine_map<(i, j, k, l) -> (i, j, k, l)>,
      affine_map<(i, j, k, l) -> (0, 0, k, 0)>, affine_map<(i, j, k, l) -> (i, j, k, l)>],
      iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%0, %param : !c6, tensor<1x1x6x1xf32>)
      outs(%empty : !c6) {
  ^bb0(%a: f32, %b: f32, %out: f32):
    %r = arith.mulf %a, %b : f32
    linalg.yield %r : f32
  } -> !c6
  return %1 : !c6
}

// CHECK-LABEL: @scale_is_an_argument:
// CHECK-NEXT: unchanged
func.func @scale_is_an_argument(%x: !c3, %x2: !vector4) -> !c4 {
  %0 = call @conv1x1_3_to_4(%x) : (!c3) -> !c4
  %1 = call @mul_channels_c4(%0, %x2) : (!c4, !vector4) -> !c4
  return %1 : !c4
}

// CHECK-LABEL: @result_is_returned:
// CHECK-NEXT: unchanged
func.func @result_is_returned(%x: !c3) -> (!c4, !c4) {
  %0 = call @conv1x1_3_to_4(%x) : (!c3) -> !c4
  %param = arith.constant dense_resource<random> : !vector4
  %1 = call @mul_channels_c4(%0, %param) : (!c4, !vector4) -> !c4
  return %0, %1 : !c4, !c4
}

// CHECK-LABEL: @gate:
// CHECK-NEXT: linalg.conv_2d_nhwc_hwcf
// CHECK-NEXT: linalg.conv_2d_nhwc_hwcf
// CHECK-NEXT: arith.mulf
// CHECK-NEXT: return
func.func @gate(%x: !c3, %x2: tensor<2x1x1x3xf32>) -> !c4 {
  %0 = call @conv1x1_3_to_4(%x) : (!c3) -> !c4
  %1 = call @conv1x1_3_to_4_on_2x1x1(%x2) : (tensor<2x1x1x3xf32>) -> tensor<2x1x1x4xf32>
  %empty = tensor.empty() : !c4
  %2 = linalg.generic {indexing_maps = [affine_map<(i, j, k, l) -> (i, j, k, l)>,
      affine_map<(i, j, k, l) -> (i, 0, 0, l)>, affine_map<(i, j, k, l) -> (i, j, k, l)>],
      iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%0, %1 : !c4, tensor<2x1x1x4xf32>)
      outs(%empty : !c4) {
  ^bb0(%a: f32, %b: f32, %out: f32):
    %r = arith.mulf %a, %b : f32
    linalg.yield %r : f32
  } -> !c4
  %param = arith.constant dense_resource<random> : !vector4
  %3 = call @mul_channels_c4(%2, %param) : (!c4, !vector4) -> !c4
  return %3 : !c4
}
