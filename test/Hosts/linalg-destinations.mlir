// The destinations and initial values of linalg ops.
// RUN: %S/Inputs/fold-and-run.py %nn_plugin %S/Inputs/linalg-layers.mlir %s | FileCheck %s

// CHECK-LABEL: @result_is_also_the_destination:
// CHECK-NEXT: linalg.conv_2d_nhwc_hwcf
// CHECK-NEXT: return
func.func @result_is_also_the_destination(%x: !c3) -> !c4 {
  %0 = call @conv1x1_3_to_4(%x) : (!c3) -> !c4
  %param = arith.constant dense_resource<random> : !vector4
  %1 = linalg.generic #map_ijkl_000l_ijkl ins(%0, %param : !c4, !vector4) outs(%0 : !c4) {
  ^bb0(%a: f32, %b: f32, %out: f32):
    %r = arith.mulf %a, %b : f32
    linalg.yield %r : f32
  } -> !c4
  %param2 = arith.constant dense_resource<random> : !vector4
  %2 = linalg.generic #map_ijkl_000l_ijkl ins(%1, %param2 : !c4, !vector4) outs(%0 : !c4) {
  ^bb0(%a: f32, %b: f32, %out: f32):
    %r = arith.addf %a, %b : f32
    linalg.yield %r : f32
  } -> !c4
  return %2 : !c4
}

// CHECK-LABEL: @destination_of_an_unknown_op:
// CHECK-NEXT: linalg.conv_2d_nhwc_hwcf
// CHECK-NEXT: math.exp
// CHECK-NEXT: return
func.func @destination_of_an_unknown_op(%x: !c3) -> !c4 {
  %0 = call @conv1x1_3_to_4(%x) : (!c3) -> !c4
  %1 = call @batch_norm_c4(%0) : (!c4) -> !c4
  %2 = linalg.generic #map_ijkl_ijkl ins(%1 : !c4) outs(%0 : !c4) {
  ^bb0(%a: f32, %out: f32):
    %r = math.exp %a : f32
    linalg.yield %r : f32
  } -> !c4
  return %2 : !c4
}

// CHECK-LABEL: @in_place:
// CHECK-NEXT: linalg.conv_2d_nhwc_hwcf
// CHECK-NEXT: return
func.func @in_place(%x: !c3) -> !c4 {
  %0 = call @conv1x1_3_to_4(%x) : (!c3) -> !c4
  %param = arith.constant dense_resource<random> : !vector4
  %1 = linalg.generic {indexing_maps = [affine_map<(i, j, k, l) -> (0, 0, 0, l)>,
      affine_map<(i, j, k, l) -> (i, j, k, l)>], iterator_types = ["parallel", "parallel", "parallel", "parallel"]}
      ins(%param : !vector4) outs(%0 : !c4) {
  ^bb0(%a: f32, %out: f32):
    %r = arith.mulf %out, %a : f32
    linalg.yield %r : f32
  } -> !c4
  return %1 : !c4
}

// CHECK-LABEL: @shared_init_dynamic:
// CHECK-NEXT: linalg.conv_2d_nhwc_hwcf
// CHECK-NEXT: linalg.conv_2d_nhwc_hwcf
// CHECK-NEXT: linalg.conv_2d_nhwc_hwcf
// CHECK-NEXT: return
func.func @shared_init_dynamic(%x: !dynamic3) -> (!dynamic4, !dynamic4, !dynamic4) {
  %c0 = arith.constant 0 : index
  %batch = tensor.dim %x, %c0 : !dynamic3
  %empty = tensor.empty(%batch) : !dynamic4
  %vector = arith.constant dense_resource<random> : tensor<4xf32>
  %bias = linalg.broadcast ins(%vector : tensor<4xf32>) outs(%empty : !dynamic4) dimensions = [0, 1, 2]
  %0 = call @conv1x1_3_to_4_onto_dynamic(%x, %bias) : (!dynamic3, !dynamic4) -> !dynamic4
  %1 = call @batch_norm_c4_dynamic(%0) : (!dynamic4) -> !dynamic4
  %2 = call @conv1x1_3_to_4_onto_dynamic(%x, %bias) : (!dynamic3, !dynamic4) -> !dynamic4
  %3 = call @conv1x1_3_to_4_onto_dynamic(%x, %bias) : (!dynamic3, !dynamic4) -> !dynamic4
  %4 = call @batch_norm_c4_dynamic(%3) : (!dynamic4) -> !dynamic4
  return %1, %2, %4 : !dynamic4, !dynamic4, !dynamic4
}

// CHECK-LABEL: @init_varies_everywhere:
// CHECK-NEXT: linalg.conv_2d_nhwc_hwcf
// CHECK-NEXT: return
func.func @init_varies_everywhere(%x: !c3) -> !c4 {
  %w = arith.constant dense_resource<random> : !c4
  %0 = call @conv1x1_3_to_4_onto(%x, %w) : (!c3, !c4) -> !c4
  %1 = call @batch_norm_c4(%0) : (!c4) -> !c4
  return %1 : !c4
}

// CHECK-LABEL: @init_varies_along_height:
// CHECK-NEXT: linalg.conv_2d_nhwc_hwcf
// CHECK-NEXT: return
func.func @init_varies_along_height(%x: !c3) -> tensor<2x5x6x5xf32> {
  %empty = tensor.empty() : tensor<2x5x6x5xf32>
  %vector = arith.constant dense_resource<random> : tensor<5xf32>
  %bias = linalg.broadcast ins(%vector : tensor<5xf32>) outs(%empty : tensor<2x5x6x5xf32>) dimensions = [0, 2, 3]
  %0 = call @conv1x1_3_to_5_onto(%x, %bias) : (!c3, tensor<2x5x6x5xf32>) -> tensor<2x5x6x5xf32>
  %1 = call @batch_norm_c5(%0) : (tensor<2x5x6x5xf32>) -> tensor<2x5x6x5xf32>
  return %1 : tensor<2x5x6x5xf32>
}

// CHECK-LABEL: @init_is_a_conv:
// CHECK-NEXT: linalg.conv_2d_nhwc_hwcf
// CHECK-NEXT: linalg.conv_2d_nhwc_hwcf
// CHECK-NEXT: return
func.func @init_is_a_conv(%x: !c3, %x2: !c2) -> !c4 {
  %0 = call @conv1x1_2_to_4(%x2) : (!c2) -> !c4
  %1 = call @conv1x1_3_to_4_onto(%x, %0) : (!c3, !c4) -> !c4
  %2 = call @batch_norm_c4(%1) : (!c4) -> !c4
  return %2 : !c4
}

// CHECK-LABEL: @init_is_a_residual:
// CHECK-NEXT: linalg.conv_2d_nhwc_hwcf
// CHECK-NEXT: arith.mulf
// CHECK-NEXT: arith.addf
// CHECK-NEXT: return
func.func @init_is_a_residual(%x: !c3, %x2: !c4) -> !c4 {
  %0 = call @conv1x1_3_to_4_onto(%x, %x2) : (!c3, !c4) -> !c4
  %1 = call @batch_norm_c4(%0) : (!c4) -> !c4
  return %1 : !c4
}

// CHECK-LABEL: @init_is_the_input:
// CHECK-NEXT: linalg.conv_2d_nhwc_hwcf
// CHECK-NEXT: linalg.conv_2d_nhwc_hwcf
// CHECK-NEXT: arith.mulf
// CHECK-NEXT: arith.addf
// CHECK-NEXT: return
func.func @init_is_the_input(%x: !c3) -> !c4 {
  %0 = call @conv1x1_3_to_4(%x) : (!c3) -> !c4
  %1 = call @conv1x1_4_to_4_onto(%0, %0) : (!c4, !c4) -> !c4
  %2 = call @batch_norm_c4(%1) : (!c4) -> !c4
  return %2 : !c4
}
