// TOSA's own ops and settings.
// RUN: %respell %s > %t.mlir
// RUN: %S/Inputs/fold-and-run.py %nn_plugin %S/Inputs/tosa-layers.mlir %t.mlir | FileCheck %s

// CHECK-LABEL: @conv3d:
// CHECK-NEXT: tosa.conv3d
// CHECK-NEXT: return
func.func @conv3d(%x: tensor<1x3x3x4x2xf32>) -> tensor<1x2x3x3x3xf32> {
  %0 = call @batch_norm_1x3x3x4x2(%x) : (tensor<1x3x3x4x2xf32>) -> tensor<1x3x3x4x2xf32>
  %w = "tosa.const"() <{values = dense_resource<random> : tensor<3x2x1x2x2xf32>}> : () -> tensor<3x2x1x2x2xf32>
  %bias = "tosa.const"() <{values = dense_resource<random> : tensor<3xf32>}> : () -> tensor<3xf32>
  %zero = "tosa.const"() <{values = dense<0.0> : !one}> : () -> !one
  %1 = tosa.conv3d %0, %w, %bias, %zero, %zero
      {acc_type = f32, pad = array<i64: 0, 0, 0, 0, 0, 0>, stride = array<i64: 1, 1, 1>, dilation = array<i64: 1, 1, 1>}
      : (tensor<1x3x3x4x2xf32>, tensor<3x2x1x2x2xf32>, tensor<3xf32>, !one, !one) -> tensor<1x2x3x3x3xf32>
  %2 = call @batch_norm_1x2x3x3x3(%1) : (tensor<1x2x3x3x3xf32>) -> tensor<1x2x3x3x3xf32>
  return %2 : tensor<1x2x3x3x3xf32>
}

// CHECK-LABEL: @depthwise:
// CHECK-NEXT: tosa.depthwise_conv2d
// CHECK-NEXT: return
func.func @depthwise(%x: !c3) -> tensor<2x4x3x6xf32> {
  %0 = call @batch_norm_c3(%x) : (!c3) -> !c3
  %w = "tosa.const"() <{values = dense_resource<random> : tensor<2x2x3x2xf32>}> : () -> tensor<2x2x3x2xf32>
  %bias = "tosa.const"() <{values = dense_resource<random> : tensor<6xf32>}> : () -> tensor<6xf32>
  %zero = "tosa.const"() <{values = dense<0.0> : !one}> : () -> !one
  %1 = tosa.depthwise_conv2d %0, %w, %bias, %zero, %zero
      {acc_type = f32, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 2>, dilation = array<i64: 1, 1>}
      : (!c3, tensor<2x2x3x2xf32>, tensor<6xf32>, !one, !one) -> tensor<2x4x3x6xf32>
  %2 = call @batch_norm_2x4x3x6(%1) : (tensor<2x4x3x6xf32>) -> tensor<2x4x3x6xf32>
  return %2 : tensor<2x4x3x6xf32>
}

// CHECK-LABEL: @transposed_takes_no_shift_in:
// CHECK-NEXT: tosa.add
// CHECK-NEXT: tosa.transpose_conv2d
// CHECK-NEXT: return
func.func @transposed_takes_no_shift_in(%x: !c3) -> tensor<2x11x13x4xf32> {
  %0 = call @batch_norm_c3(%x) : (!c3) -> !c3
  %w = "tosa.const"() <{values = dense_resource<random> : tensor<4x3x3x3xf32>}> : () -> tensor<4x3x3x3xf32>
  %bias = "tosa.const"() <{values = dense_resource<random> : tensor<4xf32>}> : () -> tensor<4xf32>
  %zero = "tosa.const"() <{values = dense<0.0> : !one}> : () -> !one
  %1 = tosa.transpose_conv2d %0, %w, %bias, %zero, %zero
      {acc_type = f32, out_pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 2, 2>}
      : (!c3, tensor<4x3x3x3xf32>, tensor<4xf32>, !one, !one) -> tensor<2x11x13x4xf32>
  %2 = call @batch_norm_2x11x13x4(%1) : (tensor<2x11x13x4xf32>) -> tensor<2x11x13x4xf32>
  return %2 : tensor<2x11x13x4xf32>
}

// CHECK-LABEL: @one_bias_for_all:
// CHECK-NEXT: tosa.conv2d
// CHECK-NEXT: return
func.func @one_bias_for_all(%x: !c3) -> !c4 {
  %0 = call @conv1x1_3_to_4_one_bias(%x) : (!c3) -> !c4
  %1 = call @batch_norm_c4(%0) : (!c4) -> !c4
  return %1 : !c4
}

// CHECK-LABEL: @matmul:
// CHECK-NEXT: tosa.matmul
// CHECK-NEXT: tosa.add
// CHECK-NEXT: return
func.func @matmul(%x: tensor<2x5x3xf32>) -> tensor<2x5x4xf32> {
  %w = "tosa.const"() <{values = dense_resource<random> : tensor<2x3x4xf32>}> : () -> tensor<2x3x4xf32>
  %zero = "tosa.const"() <{values = dense<0.0> : !one}> : () -> !one
  %0 = tosa.matmul %x, %w, %zero, %zero : (tensor<2x5x3xf32>, tensor<2x3x4xf32>, !one, !one) -> tensor<2x5x4xf32>
  %1 = call @batch_norm_2x5x4(%0) : (tensor<2x5x4xf32>) -> tensor<2x5x4xf32>
  return %1 : tensor<2x5x4xf32>
}

// CHECK-LABEL: @matmul_between_norms:
// CHECK-NEXT: tosa.matmul
// CHECK-NEXT: tosa.add
// CHECK-NEXT: return
func.func @matmul_between_norms(%x: tensor<1x3x5xf32>) -> tensor<1x4x5xf32> {
  %w = "tosa.const"() <{values = dense_resource<random> : tensor<1x4x3xf32>}> : () -> tensor<1x4x3xf32>
  %0 = call @batch_norm_1x3x5(%x) : (tensor<1x3x5xf32>) -> tensor<1x3x5xf32>
  %zero = "tosa.const"() <{values = dense<0.0> : !one}> : () -> !one
  %1 = tosa.matmul %w, %0, %zero, %zero : (tensor<1x4x3xf32>, tensor<1x3x5xf32>, !one, !one) -> tensor<1x4x5xf32>
  %2 = call @batch_norm_1x4x5(%1) : (tensor<1x4x5xf32>) -> tensor<1x4x5xf32>
  return %2 : tensor<1x4x5xf32>
}

// CHECK-LABEL: @matmul_as_subtrahend:
// CHECK-NEXT: tosa.matmul
// CHECK-NEXT: tosa.add
// CHECK-NEXT: return
func.func @matmul_as_subtrahend(%x: tensor<1x5x3xf32>) -> tensor<1x5x4xf32> {
  %w = "tosa.const"() <{values = dense_resource<random> : tensor<1x3x4xf32>}> : () -> tensor<1x3x4xf32>
  %zero = "tosa.const"() <{values = dense<0.0> : !one}> : () -> !one
  %0 = tosa.matmul %x, %w, %zero, %zero : (tensor<1x5x3xf32>, tensor<1x3x4xf32>, !one, !one) -> tensor<1x5x4xf32>
  %param = "tosa.const"() <{values = dense_resource<random> : tensor<1x1x4xf32>}> : () -> tensor<1x1x4xf32>
  %1 = tosa.sub %param, %0 : (tensor<1x1x4xf32>, tensor<1x5x4xf32>) -> tensor<1x5x4xf32>
  return %1 : tensor<1x5x4xf32>
}

// CHECK-LABEL: @negation:
// CHECK-NEXT: tosa.conv2d
// CHECK-NEXT: return
func.func @negation(%x: !c3) -> !c4 {
  %0 = call @conv1x1_3_to_4(%x) : (!c3) -> !c4
  %zero = "tosa.const"() <{values = dense<0.0> : !one}> : () -> !one
  %1 = tosa.negate %0, %zero, %zero : (!c4, !one, !one) -> !c4
  return %1 : !c4
}

// CHECK-LABEL: @computed_weights:
// CHECK-NEXT: tosa.conv2d
// CHECK-NEXT: tosa.reshape
// CHECK-NEXT: return
func.func @computed_weights(%x: !c3) -> tensor<2x30x4xf32> {
  %w = "tosa.const"() <{values = dense_resource<random> : tensor<3x2x1x1xf32>}> : () -> tensor<3x2x1x1xf32>
  %0 = tosa.transpose %w {perms = array<i32: 1, 2, 3, 0>} : (tensor<3x2x1x1xf32>) -> tensor<2x1x1x3xf32>
  %1 = tosa.reverse %0 {axis = 3 : i32} : (tensor<2x1x1x3xf32>) -> tensor<2x1x1x3xf32>
  %w2 = "tosa.const"() <{values = dense_resource<random> : tensor<2x1x1x5xf32>}> : () -> tensor<2x1x1x5xf32>
  %sizes = tosa.const_shape {values = dense<[0, 0, 0, 1]> : tensor<4xindex>} : () -> !tosa.shape<4>
  %sizes2 = tosa.const_shape {values = dense<[2, 1, 1, 3]> : tensor<4xindex>} : () -> !tosa.shape<4>
  %2 = tosa.slice %w2, %sizes, %sizes2 : (tensor<2x1x1x5xf32>, !tosa.shape<4>, !tosa.shape<4>) -> tensor<2x1x1x3xf32>
  %3 = tosa.concat %1, %2 {axis = 0 : i32} : (tensor<2x1x1x3xf32>, tensor<2x1x1x3xf32>) -> tensor<4x1x1x3xf32>
  %bias = "tosa.const"() <{values = dense_resource<random> : tensor<4xf32>}> : () -> tensor<4xf32>
  %zero = "tosa.const"() <{values = dense<0.0> : !one}> : () -> !one
  %4 = tosa.conv2d %x, %3, %bias, %zero, %zero
      {acc_type = f32, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>, dilation = array<i64: 1, 1>}
      : (!c3, tensor<4x1x1x3xf32>, tensor<4xf32>, !one, !one) -> !c4
  %sizes3 = tosa.const_shape {values = dense<[2, 30, 4]> : tensor<3xindex>} : () -> !tosa.shape<3>
  %5 = tosa.reshape %4, %sizes3 : (!c4, !tosa.shape<3>) -> tensor<2x30x4xf32>
  %6 = call @batch_norm_2x30x4(%5) : (tensor<2x30x4xf32>) -> tensor<2x30x4xf32>
  return %6 : tensor<2x30x4xf32>
}

// CHECK-LABEL: @relu6:
// CHECK-NEXT: unchanged
func.func @relu6(%x: !c3) -> !c4 {
  %0 = call @conv1x1_3_to_4(%x) : (!c3) -> !c4
  %1 = tosa.clamp %0 {min_val = 0.0 : f32, max_val = 0.5 : f32} : (!c4) -> !c4
  %param = "tosa.const"() <{values = dense_resource<positive> : !vector4}> : () -> !vector4
  %shift = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %2 = tosa.mul %1, %param, %shift : (!c4, !vector4, tensor<1xi8>) -> !c4
  return %2 : !c4
}

// CHECK-LABEL: @constant_stretches_the_data:
// CHECK-NEXT: unchanged
func.func @constant_stretches_the_data(%x: !c3) -> !c4 {
  %0 = call @conv1x1_3_to_1(%x) : (!c3) -> tensor<2x5x6x1xf32>
  %param = "tosa.const"() <{values = dense_resource<random> : !vector4}> : () -> !vector4
  %shift = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %1 = tosa.mul %0, %param, %shift : (tensor<2x5x6x1xf32>, !vector4, tensor<1xi8>) -> !c4
  return %1 : !c4
}

// CHECK-LABEL: @each_term_of_a_sum_takes_a_part_of_the_shift:
// CHECK-NEXT: tosa.conv2d
// CHECK-NEXT: tosa.reduce_sum
// CHECK-NEXT: return
func.func @each_term_of_a_sum_takes_a_part_of_the_shift(%x: !c3) -> tensor<2x1x6x4xf32> {
  %0 = call @conv1x1_3_to_4(%x) : (!c3) -> !c4
  %1 = tosa.reduce_sum %0 {axis = 1 : i32} : (!c4) -> tensor<2x1x6x4xf32>
  %2 = call @batch_norm_2x1x6x4(%1) : (tensor<2x1x6x4xf32>) -> tensor<2x1x6x4xf32>
  return %2 : tensor<2x1x6x4xf32>
}

// CHECK-LABEL: @output_padding_takes_the_bias:
// CHECK-NEXT: tosa.transpose_conv2d
// CHECK-NEXT: return
func.func @output_padding_takes_the_bias(%x: !c3) -> tensor<2x13x8x4xf32> {
  %w = "tosa.const"() <{values = dense_resource<random> : tensor<4x2x2x3xf32>}> : () -> tensor<4x2x2x3xf32>
  %bias = "tosa.const"() <{values = dense_resource<random> : !one}> : () -> !one
  %zero = "tosa.const"() <{values = dense<0.0> : !one}> : () -> !one
  %0 = tosa.transpose_conv2d %x, %w, %bias, %zero, %zero
      {acc_type = f32, out_pad = array<i64: 1, 2, 0, 1>, stride = array<i64: 2, 1>}
      : (!c3, tensor<4x2x2x3xf32>, !one, !one, !one) -> tensor<2x13x8x4xf32>
  %1 = call @batch_norm_2x13x8x4(%0) : (tensor<2x13x8x4xf32>) -> tensor<2x13x8x4xf32>
  return %1 : tensor<2x13x8x4xf32>
}

// CHECK-LABEL: @strided_branches_with_uneven_pads:
// CHECK-NEXT: tosa.conv2d
// CHECK-NEXT: return
func.func @strided_branches_with_uneven_pads(%x: !c3) -> tensor<2x3x3x4xf32> {
  %w = "tosa.const"() <{values = dense_resource<random> : tensor<4x3x3x3xf32>}> : () -> tensor<4x3x3x3xf32>
  %bias = "tosa.const"() <{values = dense_resource<random> : tensor<4xf32>}> : () -> tensor<4xf32>
  %zero = "tosa.const"() <{values = dense<0.0> : !one}> : () -> !one
  %0 = tosa.conv2d %x, %w, %bias, %zero, %zero
      {acc_type = f32, pad = array<i64: 2, 0, 0, 1>, stride = array<i64: 2, 2>, dilation = array<i64: 1, 1>}
      : (!c3, tensor<4x3x3x3xf32>, tensor<4xf32>, !one, !one) -> tensor<2x3x3x4xf32>
  %w2 = "tosa.const"() <{values = dense_resource<random> : tensor<4x1x2x3xf32>}> : () -> tensor<4x1x2x3xf32>
  %bias2 = "tosa.const"() <{values = dense_resource<random> : !one}> : () -> !one
  %1 = tosa.conv2d %x, %w2, %bias2, %zero, %zero
      {acc_type = f32, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 2, 2>, dilation = array<i64: 1, 1>}
      : (!c3, tensor<4x1x2x3xf32>, !one, !one, !one) -> tensor<2x3x3x4xf32>
  %2 = call @batch_norm_2x3x3x4(%0) : (tensor<2x3x3x4xf32>) -> tensor<2x3x3x4xf32>
  %3 = tosa.add %2, %1 : (tensor<2x3x3x4xf32>, tensor<2x3x3x4xf32>) -> tensor<2x3x3x4xf32>
  return %3 : tensor<2x3x3x4xf32>
}

// CHECK-LABEL: @branch_with_a_depth_multiplier:
// CHECK-NEXT: tosa.conv2d
// CHECK-NEXT: return
func.func @branch_with_a_depth_multiplier(%x: !c3) -> !c6 {
  %w = "tosa.const"() <{values = dense_resource<random> : tensor<3x3x3x2xf32>}> : () -> tensor<3x3x3x2xf32>
  %bias = "tosa.const"() <{values = dense_resource<random> : tensor<6xf32>}> : () -> tensor<6xf32>
  %zero = "tosa.const"() <{values = dense<0.0> : !one}> : () -> !one
  %0 = tosa.depthwise_conv2d %x, %w, %bias, %zero, %zero
      {acc_type = f32, pad = array<i64: 1, 1, 1, 1>, stride = array<i64: 1, 1>, dilation = array<i64: 1, 1>}
      : (!c3, tensor<3x3x3x2xf32>, tensor<6xf32>, !one, !one) -> !c6
  %1 = call @batch_norm_c6(%0) : (!c6) -> !c6
  %2 = call @conv3x3_3_to_6(%x) : (!c3) -> !c6
  %3 = tosa.add %1, %2 : (!c6, !c6) -> !c6
  return %3 : !c6
}

// CHECK-LABEL: @average_leaves_out_the_padding:
// CHECK-NEXT: tosa.conv2d
// CHECK-NEXT: tosa.avg_pool2d
// CHECK-NEXT: return
func.func @average_leaves_out_the_padding(%x: !c3) -> !c4 {
  %0 = call @conv1x1_3_to_4(%x) : (!c3) -> !c4
  %1 = call @avg_pool_c4(%0) : (!c4) -> !c4
  %2 = call @batch_norm_c4(%1) : (!c4) -> !c4
  return %2 : !c4
}

// CHECK-LABEL: @bilinear:
// CHECK-NEXT: tosa.conv2d
// CHECK-NEXT: tosa.resize
// CHECK-NEXT: return
func.func @bilinear(%x: !c3) -> tensor<2x10x12x4xf32> {
  %0 = call @conv1x1_3_to_4(%x) : (!c3) -> !c4
  %sizes = tosa.const_shape {values = dense<[4, 2, 4, 2]> : tensor<4xindex>} : () -> !tosa.shape<4>
  %sizes2 = tosa.const_shape {values = dense<[-1, -1]> : tensor<2xindex>} : () -> !tosa.shape<2>
  %sizes3 = tosa.const_shape {values = dense<[1, 1]> : tensor<2xindex>} : () -> !tosa.shape<2>
  %1 = tosa.resize %0, %sizes, %sizes2, %sizes3 {mode = BILINEAR}
      : (!c4, !tosa.shape<4>, !tosa.shape<2>, !tosa.shape<2>) -> tensor<2x10x12x4xf32>
  %2 = call @batch_norm_2x10x12x4(%1) : (tensor<2x10x12x4xf32>) -> tensor<2x10x12x4xf32>
  return %2 : tensor<2x10x12x4xf32>
}

// CHECK-LABEL: @nearest_neighbor:
// CHECK-NEXT: tosa.conv2d
// CHECK-NEXT: tosa.resize
// CHECK-NEXT: return
func.func @nearest_neighbor(%x: !c3) -> tensor<2x10x12x4xf32> {
  %0 = call @conv1x1_3_to_4(%x) : (!c3) -> !c4
  %sizes = tosa.const_shape {values = dense<[4, 2, 4, 2]> : tensor<4xindex>} : () -> !tosa.shape<4>
  %sizes2 = tosa.const_shape {values = dense<[-1, -1]> : tensor<2xindex>} : () -> !tosa.shape<2>
  %sizes3 = tosa.const_shape {values = dense<[1, 1]> : tensor<2xindex>} : () -> !tosa.shape<2>
  %1 = tosa.resize %0, %sizes, %sizes2, %sizes3 {mode = NEAREST_NEIGHBOR}
      : (!c4, !tosa.shape<4>, !tosa.shape<2>, !tosa.shape<2>) -> tensor<2x10x12x4xf32>
  %2 = call @batch_norm_2x10x12x4(%1) : (tensor<2x10x12x4xf32>) -> tensor<2x10x12x4xf32>
  return %2 : tensor<2x10x12x4xf32>
}

// CHECK-LABEL: @minimum_and_reversal:
// CHECK-NEXT: tosa.conv2d
// CHECK-NEXT: tosa.reduce_min
// CHECK-NEXT: tosa.reverse
// CHECK-NEXT: return
func.func @minimum_and_reversal(%x: !c3) -> tensor<2x1x6x4xf32> {
  %0 = call @conv1x1_3_to_4(%x) : (!c3) -> !c4
  %1 = tosa.reduce_min %0 {axis = 1 : i32, nan_mode = IGNORE} : (!c4) -> tensor<2x1x6x4xf32>
  %2 = tosa.reverse %1 {axis = 2 : i32} : (tensor<2x1x6x4xf32>) -> tensor<2x1x6x4xf32>
  %3 = call @positive_batch_norm_2x1x6x4(%2) : (tensor<2x1x6x4xf32>) -> tensor<2x1x6x4xf32>
  return %3 : tensor<2x1x6x4xf32>
}

// CHECK-LABEL: @reversed_channels:
// CHECK-NEXT: tosa.conv2d
// CHECK-NEXT: tosa.reverse
// CHECK-NEXT: return
func.func @reversed_channels(%x: !c3) -> !c4 {
  %0 = call @conv1x1_3_to_4(%x) : (!c3) -> !c4
  %1 = tosa.reverse %0 {axis = 3 : i32} : (!c4) -> !c4
  %param = "tosa.const"() <{values = dense_resource<random> : !vector4}> : () -> !vector4
  %shift = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %2 = tosa.mul %1, %param, %shift : (!c4, !vector4, tensor<1xi8>) -> !c4
  return %2 : !c4
}

// CHECK-LABEL: @relu_as_a_maximum:
// CHECK-NEXT: tosa.conv2d
// CHECK-NEXT: tosa.maximum
// CHECK-NEXT: return
func.func @relu_as_a_maximum(%x: !c3) -> !c4 {
  %param = "tosa.const"() <{values = dense<0.0> : tensor<1x1x1x1xf32>}> : () -> tensor<1x1x1x1xf32>
  %0 = call @conv1x1_3_to_4(%x) : (!c3) -> !c4
  %1 = tosa.maximum %param, %0 : (tensor<1x1x1x1xf32>, !c4) -> !c4
  %param2 = "tosa.const"() <{values = dense_resource<positive> : !vector4}> : () -> !vector4
  %shift = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %2 = tosa.mul %1, %param2, %shift : (!c4, !vector4, tensor<1xi8>) -> !c4
  return %2 : !c4
}

// CHECK-LABEL: @relu_stretches_the_data_at_run_time:
// CHECK-NEXT: unchanged
func.func @relu_stretches_the_data_at_run_time(%x: !c3) -> !c4 {
  %0 = call @conv1x1_3_to_4(%x) : (!c3) -> !c4
  %param = "tosa.const"() <{values = dense<0.0> : !vector4}> : () -> !vector4
  %c1 = arith.constant 1 : index
  %1 = tensor.extract_slice %0[0, 0, 0, 0] [2, 5, 6, %c1] [1, 1, 1, 1] : !c4 to tensor<2x5x6x?xf32>
  %2 = tosa.maximum %1, %param : (tensor<2x5x6x?xf32>, !vector4) -> !c4
  %param2 = "tosa.const"() <{values = dense_resource<positive> : !vector4}> : () -> !vector4
  %shift = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %3 = tosa.mul %2, %param2, %shift : (!c4, !vector4, tensor<1xi8>) -> !c4
  return %3 : !c4
}
