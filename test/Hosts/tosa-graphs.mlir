// Small networks in TOSA. linalg-graphs.mlir has the same in linalg.
// RUN: %S/Inputs/fold-and-run.py %nn_plugin %S/Inputs/tosa-layers.mlir %s | FileCheck %s

// CHECK-LABEL: @behind_transpose_dynamic:
// CHECK-NEXT: tosa.conv2d
// CHECK-NEXT: tosa.transpose
// CHECK-NEXT: return
func.func @behind_transpose_dynamic(%x: !dynamic3) -> tensor<?x4x5x6xf32> {
  %0 = call @conv3x3_3_to_4_dynamic(%x) : (!dynamic3) -> !dynamic4
  %1 = tosa.transpose %0 {perms = array<i32: 0, 3, 1, 2>} : (!dynamic4) -> tensor<?x4x5x6xf32>
  %2 = call @batch_norm_2x4x5x6_dynamic(%1) : (tensor<?x4x5x6xf32>) -> tensor<?x4x5x6xf32>
  return %2 : tensor<?x4x5x6xf32>
}

// CHECK-LABEL: @positive_scale_crosses:
// CHECK-NEXT: tosa.conv2d
// CHECK-NEXT: tosa.clamp
// CHECK-NEXT: tosa.max_pool2d
// CHECK-NEXT: return
func.func @positive_scale_crosses(%x: !c3) -> !c4 {
  %0 = call @conv1x1_3_to_4(%x) : (!c3) -> !c4
  %1 = tosa.clamp %0 {min_val = 0.0 : f32, max_val = 3.40282347E+38 : f32} : (!c4) -> !c4
  %2 = call @max_pool_c4(%1) : (!c4) -> !c4
  %param = "tosa.const"() <{values = dense_resource<positive> : !vector4}> : () -> !vector4
  %shift = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %3 = tosa.mul %2, %param, %shift : (!c4, !vector4, tensor<1xi8>) -> !c4
  return %3 : !c4
}

// CHECK-LABEL: @shift_crosses_max_pool:
// CHECK-NEXT: tosa.conv2d
// CHECK-NEXT: tosa.max_pool2d
// CHECK-NEXT: return
func.func @shift_crosses_max_pool(%x: !c3) -> !c4 {
  %0 = call @conv1x1_3_to_4(%x) : (!c3) -> !c4
  %1 = call @max_pool_c4(%0) : (!c4) -> !c4
  %2 = call @positive_batch_norm_c4(%1) : (!c4) -> !c4
  return %2 : !c4
}

// CHECK-LABEL: @concat:
// CHECK-NEXT: tosa.conv2d
// CHECK-NEXT: tosa.conv2d
// CHECK-NEXT: tosa.concat
// CHECK-NEXT: return
func.func @concat(%x: !c3, %x2: !c3) -> !c6 {
  %0 = call @conv1x1_3_to_2(%x) : (!c3) -> !c2
  %1 = call @conv1x1_3_to_4(%x2) : (!c3) -> !c4
  %2 = tosa.concat %0, %1 {axis = 3 : i32} : (!c2, !c4) -> !c6
  %3 = call @batch_norm_c6(%2) : (!c6) -> !c6
  return %3 : !c6
}

// CHECK-LABEL: @sum_of_convs:
// CHECK-NEXT: tosa.conv2d
// CHECK-NEXT: tosa.conv2d
// CHECK-NEXT: tosa.add
// CHECK-NEXT: return
func.func @sum_of_convs(%x: !c3, %x2: !c2) -> !c4 {
  %0 = call @conv1x1_3_to_4(%x) : (!c3) -> !c4
  %1 = call @conv1x1_2_to_4(%x2) : (!c2) -> !c4
  %2 = tosa.add %0, %1 : (!c4, !c4) -> !c4
  %3 = call @batch_norm_c4(%2) : (!c4) -> !c4
  return %3 : !c4
}

// CHECK-LABEL: @branches_dynamic:
// CHECK-NEXT: tosa.conv2d
// CHECK-NEXT: return
func.func @branches_dynamic(%x: !dynamic3) -> !dynamic3 {
  %0 = call @conv3x3_3_to_3_dynamic(%x) : (!dynamic3) -> !dynamic3
  %1 = call @batch_norm_c3_dynamic(%0) : (!dynamic3) -> !dynamic3
  %2 = call @conv1x1_3_to_3_dynamic(%x) : (!dynamic3) -> !dynamic3
  %3 = call @batch_norm_c3_dynamic(%2) : (!dynamic3) -> !dynamic3
  %4 = tosa.add %1, %3 : (!dynamic3, !dynamic3) -> !dynamic3
  %5 = call @batch_norm_c3_dynamic(%x) : (!dynamic3) -> !dynamic3
  %6 = tosa.add %4, %5 : (!dynamic3, !dynamic3) -> !dynamic3
  return %6 : !dynamic3
}

// CHECK-LABEL: @dilated_branches:
// CHECK-NEXT: tosa.conv2d
// CHECK-NEXT: return
func.func @dilated_branches(%x: !c3) -> !c4 {
  %0 = call @conv5x5_3_to_4(%x) : (!c3) -> !c4
  %1 = call @conv3x3_3_to_4_dilated(%x) : (!c3) -> !c4
  %2 = tosa.sub %0, %1 : (!c4, !c4) -> !c4
  return %2 : !c4
}

// CHECK-LABEL: @negative_scale_after_relu:
// CHECK-NEXT: unchanged
func.func @negative_scale_after_relu(%x: !c3) -> !c2 {
  %0 = call @conv1x1_3_to_2(%x) : (!c3) -> !c2
  %1 = tosa.clamp %0 {min_val = 0.0 : f32, max_val = 3.40282347E+38 : f32} : (!c2) -> !c2
  %param = "tosa.const"() <{values = dense<[[[[1.5, -2.0]]]]> : tensor<1x1x1x2xf32>}> : () -> tensor<1x1x1x2xf32>
  %shift = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %2 = tosa.mul %1, %param, %shift : (!c2, tensor<1x1x1x2xf32>, tensor<1xi8>) -> !c2
  return %2 : !c2
}

// CHECK-LABEL: @negative_scale_after_max_pool:
// CHECK-NEXT: unchanged
func.func @negative_scale_after_max_pool(%x: !c3) -> !c2 {
  %0 = call @conv1x1_3_to_2(%x) : (!c3) -> !c2
  %1 = call @max_pool_c2(%0) : (!c2) -> !c2
  %param = "tosa.const"() <{values = dense<[[[[1.5, -2.0]]]]> : tensor<1x1x1x2xf32>}> : () -> tensor<1x1x1x2xf32>
  %shift = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %2 = tosa.mul %1, %param, %shift : (!c2, tensor<1x1x1x2xf32>, tensor<1xi8>) -> !c2
  return %2 : !c2
}

// CHECK-LABEL: @shift_before_padding:
// CHECK-NEXT: unchanged
func.func @shift_before_padding(%x: !c3) -> !c4 {
  %param = "tosa.const"() <{values = dense_resource<random> : !vector3}> : () -> !vector3
  %0 = tosa.add %x, %param : (!c3, !vector3) -> !c3
  %1 = call @conv3x3_3_to_4(%0) : (!c3) -> !c4
  return %1 : !c4
}

// CHECK-LABEL: @scale_before_padding_with_ones:
// CHECK-NEXT: unchanged
func.func @scale_before_padding_with_ones(%x: !c3) -> tensor<2x7x8x4xf32> {
  %param = "tosa.const"() <{values = dense_resource<random> : !vector3}> : () -> !vector3
  %shift = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %0 = tosa.mul %x, %param, %shift : (!c3, !vector3, tensor<1xi8>) -> !c3
  %param2 = "tosa.const"() <{values = dense<1.0> : !one}> : () -> !one
  %sizes = tosa.const_shape {values = dense<[0, 0, 1, 1, 1, 1, 0, 0]> : tensor<8xindex>} : () -> !tosa.shape<8>
  %1 = tosa.pad %0, %sizes, %param2 : (!c3, !tosa.shape<8>, !one) -> tensor<2x7x8x3xf32>
  %2 = call @conv1x1_3_to_4_on_2x7x8(%1) : (tensor<2x7x8x3xf32>) -> tensor<2x7x8x4xf32>
  return %2 : tensor<2x7x8x4xf32>
}

// CHECK-LABEL: @scale_along_width:
// CHECK-NEXT: unchanged
func.func @scale_along_width(%x: !c3) -> !c6 {
  %0 = call @conv1x1_3_to_6(%x) : (!c3) -> !c6
  %param = "tosa.const"() <{values = dense_resource<random> : tensor<1x1x6x1xf32>}> : () -> tensor<1x1x6x1xf32>
  %shift = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %1 = tosa.mul %0, %param, %shift : (!c6, tensor<1x1x6x1xf32>, tensor<1xi8>) -> !c6
  return %1 : !c6
}

// CHECK-LABEL: @scale_is_an_argument:
// CHECK-NEXT: unchanged
func.func @scale_is_an_argument(%x: !c3, %x2: !vector4) -> !c4 {
  %0 = call @conv1x1_3_to_4(%x) : (!c3) -> !c4
  %shift = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %1 = tosa.mul %0, %x2, %shift : (!c4, !vector4, tensor<1xi8>) -> !c4
  return %1 : !c4
}

// CHECK-LABEL: @result_is_returned:
// CHECK-NEXT: unchanged
func.func @result_is_returned(%x: !c3) -> (!c4, !c4) {
  %0 = call @conv1x1_3_to_4(%x) : (!c3) -> !c4
  %param = "tosa.const"() <{values = dense_resource<random> : !vector4}> : () -> !vector4
  %shift = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %1 = tosa.mul %0, %param, %shift : (!c4, !vector4, tensor<1xi8>) -> !c4
  return %0, %1 : !c4, !c4
}

// CHECK-LABEL: @gate:
// CHECK-NEXT: tosa.conv2d
// CHECK-NEXT: tosa.conv2d
// CHECK-NEXT: tosa.mul
// CHECK-NEXT: return
func.func @gate(%x: !c3, %x2: tensor<2x1x1x3xf32>) -> !c4 {
  %0 = call @conv1x1_3_to_4(%x) : (!c3) -> !c4
  %1 = call @conv1x1_3_to_4_on_2x1x1(%x2) : (tensor<2x1x1x3xf32>) -> tensor<2x1x1x4xf32>
  %shift = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %2 = tosa.mul %0, %1, %shift : (!c4, tensor<2x1x1x4xf32>, tensor<1xi8>) -> !c4
  %param = "tosa.const"() <{values = dense_resource<random> : !vector4}> : () -> !vector4
  %3 = tosa.mul %2, %param, %shift : (!c4, !vector4, tensor<1xi8>) -> !c4
  return %3 : !c4
}
