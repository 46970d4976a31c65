// RUN: nn-opt %s --convert-nn-to-linalg | mlir-opt | FileCheck %s --implicit-check-not=nn.
// RUN: mlir-opt %s --load-dialect-plugin=%nn_plugin --load-pass-plugin=%nn_plugin \
// RUN:   --pass-pipeline='builtin.module(convert-nn-to-linalg)' | FileCheck %s
// RUN: %S/Inputs/run-stock.sh %s

// CHECK-LABEL: @conv
// CHECK: tensor.pad %{{.*}} low[0, 0, 1, 0] high[0, 0, 2, 1]
// CHECK: linalg.broadcast
// CHECK: linalg.conv_2d_nchw_fchw
// CHECK: arith.maximumf
func.func @conv(%x: tensor<?x3x?x?xf32>, %w: tensor<4x3x3x2xf32>, %b: tensor<4xf32>) -> tensor<?x4x?x?xf32> {
  %y = nn.conv %x, %w, %b pads = [1, 0, 2, 1] activation = relu
      : (tensor<?x3x?x?xf32>, tensor<4x3x3x2xf32>, tensor<4xf32>) -> tensor<?x4x?x?xf32>
  return %y : tensor<?x4x?x?xf32>
}

// CHECK-LABEL: @grouped_f16
// CHECK: linalg.conv_2d_ngchw_gfchw {{.*}} -> tensor<1x2x3x3x3xf32>
// CHECK: arith.truncf
func.func @grouped_f16(%x: tensor<1x4x5x5xf16>, %w: tensor<6x2x3x3xf16>) -> tensor<1x6x3x3xf16> {
  %y = nn.conv %x, %w groups = 2 : (tensor<1x4x5x5xf16>, tensor<6x2x3x3xf16>) -> tensor<1x6x3x3xf16>
  return %y : tensor<1x6x3x3xf16>
}

// CHECK-LABEL: @depthwise_and_pool
// CHECK: linalg.depthwise_conv_2d_nhwc_hwcm
// CHECK: linalg.pooling_nhwc_max
func.func @depthwise_and_pool(%x: tensor<1x5x5x3xf32>, %w: tensor<2x2x3x2xf32>) -> tensor<1x2x2x6xf32> {
  %y = nn.conv %x, %w layout = channels_last filter_layout = hwim
      : (tensor<1x5x5x3xf32>, tensor<2x2x3x2xf32>) -> tensor<1x4x4x6xf32>
  %z = nn.max_pool %y kernel = [2, 2] layout = channels_last strides = [2, 2]
      : (tensor<1x4x4x6xf32>) -> tensor<1x2x2x6xf32>
  return %z : tensor<1x2x2x6xf32>
}

// The mean comes from a constant subgraph. The scale is 1/2 and 1/4.
// CHECK-LABEL: @batch_norm
// CHECK-DAG: arith.constant dense<[5.000000e-01, 2.500000e-01]>
// CHECK-DAG: arith.constant dense<[1.000000e+00, -2.000000e+00]>
// CHECK: arith.mulf
// CHECK-NEXT: arith.addf
func.func @batch_norm(%x: tensor<3x2xf32>) -> tensor<3x2xf32> {
  %c = nn.constant dense<[2.0, -8.0]> : tensor<2xf32>
  %m = nn.neg %c : (tensor<2xf32>) -> tensor<2xf32>
  %v = nn.constant dense<[4.0, 16.0]> : tensor<2xf32>
  %y = nn.batch_norm %x mean = %m variance = %v epsilon = 0.0
      : (tensor<3x2xf32>, tensor<2xf32>, tensor<2xf32>) -> tensor<3x2xf32>
  return %y : tensor<3x2xf32>
}

// CHECK-LABEL: @products
// CHECK: linalg.batch_matmul
// CHECK: linalg.reduce
// CHECK: linalg.matmul
func.func @products(%a: tensor<2x3x4xf32>, %b: tensor<2x4x5xf32>, %w: tensor<7x5xf32>) -> tensor<2x7xf32> {
  %p = nn.matmul %a, %b : (tensor<2x3x4xf32>, tensor<2x4x5xf32>) -> tensor<2x3x5xf32>
  %m = nn.mean %p axes = [1] : (tensor<2x3x5xf32>) -> tensor<2x5xf32>
  %y = nn.dense %m, %w transpose_weights : (tensor<2x5xf32>, tensor<7x5xf32>) -> tensor<2x7xf32>
  return %y : tensor<2x7xf32>
}
