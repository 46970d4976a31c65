// Parallel branches as torch-mlir writes them: each convolution lies between transposes, and one with a stride reads a
// slice.
// RUN: %S/Inputs/fold-and-run.py %nn_plugin %S/Inputs/tosa-layers.mlir %s | FileCheck %s

!first3 = tensor<2x3x5x6xf32>
!first4 = tensor<2x4x5x6xf32>
!cube = tensor<3x3x3x3xf32>
!half = tensor<2x3x3x4xf32>

// CHECK-LABEL: @between_transposes:
// CHECK-NEXT: tosa.transpose
// CHECK-NEXT: tosa.conv2d
// CHECK-NEXT: tosa.transpose
// CHECK-NEXT: return
func.func @between_transposes(%x: !first3) -> !first4 {
  %0 = tosa.transpose %x {perms = array<i32: 0, 2, 3, 1>} : (!first3) -> !c3
  %1 = call @conv3x3_3_to_4(%0) : (!c3) -> !c4
  %2 = tosa.transpose %1 {perms = array<i32: 0, 3, 1, 2>} : (!c4) -> !first4
  %3 = tosa.transpose %x {perms = array<i32: 0, 2, 3, 1>} : (!first3) -> !c3
  %4 = call @conv1x1_3_to_4(%3) : (!c3) -> !c4
  %5 = call @batch_norm_c4(%4) : (!c4) -> !c4
  %6 = tosa.transpose %5 {perms = array<i32: 0, 3, 1, 2>} : (!c4) -> !first4
  %7 = tosa.sub %2, %6 : (!first4, !first4) -> !first4
  return %7 : !first4
}

func.func private @conv_on_a_cube(%x: !cube) -> !cube {
  %w = "tosa.const"() <{values = dense_resource<random> : !cube}> : () -> !cube
  %bias = "tosa.const"() <{values = dense_resource<random> : tensor<3xf32>}> : () -> tensor<3xf32>
  %zero = "tosa.const"() <{values = dense<0.0> : !one}> : () -> !one
  %0 = tosa.conv2d %x, %w, %bias, %zero, %zero
      {acc_type = f32, pad = array<i64: 1, 1, 1, 1>, stride = array<i64: 1, 1>, dilation = array<i64: 1, 1>}
      : (!cube, !cube, tensor<3xf32>, !one, !one) -> !cube
  return %0 : !cube
}

// CHECK-LABEL: @scaled_identity:
// CHECK-NEXT: tosa.transpose
// CHECK-NEXT: tosa.conv2d
// CHECK-NEXT: tosa.transpose
// CHECK-NEXT: return
func.func @scaled_identity(%x: !cube) -> !cube {
  %0 = tosa.transpose %x {perms = array<i32: 0, 2, 3, 1>} : (!cube) -> !cube
  %1 = call @conv_on_a_cube(%0) : (!cube) -> !cube
  %2 = tosa.transpose %1 {perms = array<i32: 0, 3, 1, 2>} : (!cube) -> !cube
  %s = "tosa.const"() <{values = dense_resource<random> : tensor<1x3x1x1xf32>}> : () -> tensor<1x3x1x1xf32>
  %shift = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %3 = tosa.mul %x, %s, %shift : (!cube, tensor<1x3x1x1xf32>, tensor<1xi8>) -> !cube
  %4 = tosa.add %3, %s : (!cube, tensor<1x3x1x1xf32>) -> !cube
  %5 = tosa.add %2, %4 : (!cube, !cube) -> !cube
  return %5 : !cube
}

// CHECK-LABEL: @transposes_do_not_cancel:
// CHECK-NEXT: unchanged
func.func @transposes_do_not_cancel(%x: !cube) -> !cube {
  %0 = tosa.transpose %x {perms = array<i32: 0, 2, 3, 1>} : (!cube) -> !cube
  %1 = call @conv_on_a_cube(%0) : (!cube) -> !cube
  %2 = tosa.transpose %1 {perms = array<i32: 0, 3, 2, 1>} : (!cube) -> !cube
  %3 = tosa.add %2, %x : (!cube, !cube) -> !cube
  return %3 : !cube
}

// CHECK-LABEL: @different_layouts:
// CHECK-NEXT: unchanged
func.func @different_layouts(%x: !cube) -> !cube {
  %0 = tosa.transpose %x {perms = array<i32: 0, 2, 1, 3>} : (!cube) -> !cube
  %1 = call @conv_on_a_cube(%0) : (!cube) -> !cube
  %2 = tosa.transpose %1 {perms = array<i32: 0, 2, 1, 3>} : (!cube) -> !cube
  %3 = call @conv_on_a_cube(%x) : (!cube) -> !cube
  %4 = tosa.add %2, %3 : (!cube, !cube) -> !cube
  return %4 : !cube
}

// CHECK-LABEL: @transpose_has_another_user:
// CHECK-NEXT: unchanged
func.func @transpose_has_another_user(%x: !cube) -> (!cube, !cube) {
  %0 = tosa.transpose %x {perms = array<i32: 0, 2, 3, 1>} : (!cube) -> !cube
  %1 = call @conv_on_a_cube(%0) : (!cube) -> !cube
  %2 = tosa.transpose %1 {perms = array<i32: 0, 3, 1, 2>} : (!cube) -> !cube
  %3 = tosa.add %2, %x : (!cube, !cube) -> !cube
  return %3, %2 : !cube, !cube
}

// CHECK-LABEL: @strides_leave_a_column_over:
// CHECK-NEXT: tosa.conv2d
// CHECK-NEXT: return
func.func @strides_leave_a_column_over(%x: !c3) -> !half {
  %v = "tosa.const"() <{values = dense_resource<random> : tensor<4x1x1x3xf32>}> : () -> tensor<4x1x1x3xf32>
  %w = "tosa.const"() <{values = dense_resource<random> : tensor<4x3x3x3xf32>}> : () -> tensor<4x3x3x3xf32>
  %bias = "tosa.const"() <{values = dense_resource<random> : tensor<4xf32>}> : () -> tensor<4xf32>
  %zero = "tosa.const"() <{values = dense<0.0> : !one}> : () -> !one
  %start = tosa.const_shape {values = dense<0> : tensor<4xindex>} : () -> !tosa.shape<4>
  %size = tosa.const_shape {values = dense<[2, 5, 5, 3]> : tensor<4xindex>} : () -> !tosa.shape<4>
  %0 = tosa.slice %x, %start, %size : (!c3, !tosa.shape<4>, !tosa.shape<4>) -> tensor<2x5x5x3xf32>
  %1 = tosa.conv2d %0, %v, %bias, %zero, %zero
      {acc_type = f32, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 2, 2>, dilation = array<i64: 1, 1>}
      : (tensor<2x5x5x3xf32>, tensor<4x1x1x3xf32>, tensor<4xf32>, !one, !one) -> !half
  %2 = tosa.conv2d %x, %w, %bias, %zero, %zero
      {acc_type = f32, pad = array<i64: 1, 1, 1, 0>, stride = array<i64: 2, 2>, dilation = array<i64: 1, 1>}
      : (!c3, tensor<4x3x3x3xf32>, tensor<4xf32>, !one, !one) -> !half
  %3 = tosa.add %1, %2 : (!half, !half) -> !half
  return %3 : !half
}
