// RUN: nn-opt --nn-fuse-bias-add %s | FileCheck %s --implicit-check-not=nn.bias_add
// RUN: nn-compare --passes=nn-fuse-bias-add %s

!x = tensor<1x2x3xf32>
!w = tensor<3x2x1xf32>
!y = tensor<1x3x3xf32>
!c = tensor<3xf32>
#a = dense<[1.0, -2.0, 0.5]> : !c
#b = dense<[10.0, 20.0, 30.0]> : !c

// The rule touches no filter, so the filter need not be constant.
// CHECK-LABEL: @into_conv
// CHECK: %[[B:.*]] = nn.constant dense<[1.100000e+01, 1.800000e+01, 3.050000e+01]>
// CHECK: nn.conv %arg0, %arg1, %[[B]]
func.func @into_conv(%x: !x, %w: !w) -> !y {
  %a = nn.constant #a
  %b = nn.constant #b
  %0 = nn.conv %x, %w, %a : (!x, !w, !c) -> !y
  %1 = nn.bias_add %0, %b : (!y, !c) -> !y
  return %1 : !y
}

// CHECK-LABEL: @creates_the_bias
// CHECK: %[[B:.*]] = nn.constant dense<[1.100000e+01, 1.800000e+01, 3.050000e+01]>
// CHECK: nn.conv_transpose %arg0, %arg1, %[[B]]
func.func @creates_the_bias(%x: !x, %w: tensor<2x3x1xf32>) -> !y {
  %a = nn.constant #a
  %b = nn.constant #b
  %0 = nn.conv_transpose %x, %w : (!x, tensor<2x3x1xf32>) -> !y
  %1 = nn.bias_add %0, %a : (!y, !c) -> !y
  %2 = nn.bias_add %1, %b : (!y, !c) -> !y
  return %2 : !y
}

// CHECK-LABEL: @into_dense
// CHECK: %[[B:.*]] = nn.constant dense<[8.000000e+00, 2.400000e+01, 2.900000e+01]>
// CHECK: nn.dense %arg0, %arg1, %[[B]] :
func.func @into_dense(%x: tensor<4x2xf32>, %w: tensor<2x3xf32>) -> tensor<4x3xf32> {
  %a = nn.constant #a
  %b = nn.constant #b
  %0 = nn.dense %x, %w, %a beta = -2.0 : (tensor<4x2xf32>, tensor<2x3xf32>, !c) -> tensor<4x3xf32>
  %1 = nn.bias_add %0, %b layout = channels_last : (tensor<4x3xf32>, !c) -> tensor<4x3xf32>
  return %1 : tensor<4x3xf32>
}

// CHECK-LABEL: @into_bias_add
// CHECK: %[[B:.*]] = nn.constant dense<[1.100000e+01, 1.800000e+01, 3.050000e+01]>
// CHECK: nn.bias_add %arg0, %[[B]]
func.func @into_bias_add(%y: !y) -> !y {
  %a = nn.constant #a
  %b = nn.constant #b
  %0 = nn.bias_add %y, %a : (!y, !c) -> !y
  %1 = nn.bias_add %0, %b : (!y, !c) -> !y
  return %1 : !y
}

// CHECK-LABEL: @refuses_another_axis_of_the_same_length
// CHECK: nn.bias_add
func.func @refuses_another_axis_of_the_same_length(%x: !x, %w: !w) -> !y {
  %b = nn.constant #b
  %0 = nn.conv %x, %w : (!x, !w) -> !y
  %1 = nn.bias_add %0, %b layout = channels_last : (!y, !c) -> !y
  return %1 : !y
}

// CHECK-LABEL: @refuses_another_user
// CHECK: nn.bias_add
func.func @refuses_another_user(%x: !x, %w: !w) -> (!y, !y) {
  %b = nn.constant #b
  %0 = nn.conv %x, %w : (!x, !w) -> !y
  %1 = nn.bias_add %0, %b : (!y, !c) -> !y
  return %0, %1 : !y, !y
}

// CHECK-LABEL: @refuses_an_activation
// CHECK: nn.bias_add
func.func @refuses_an_activation(%x: !x, %w: !w) -> !y {
  %b = nn.constant #b
  %0 = nn.conv %x, %w activation = relu : (!x, !w) -> !y
  %1 = nn.bias_add %0, %b : (!y, !c) -> !y
  return %1 : !y
}

// CHECK-LABEL: @refuses_biases_that_are_not_constant
// CHECK-COUNT-2: nn.bias_add
func.func @refuses_biases_that_are_not_constant(%x: !x, %w: !w, %open: !c) -> (!y, !y) {
  %b = nn.constant #b
  %0 = nn.conv %x, %w, %open : (!x, !w, !c) -> !y
  %1 = nn.bias_add %0, %b : (!y, !c) -> !y
  %2 = nn.conv %x, %w, %b : (!x, !w, !c) -> !y
  %3 = nn.bias_add %2, %open : (!y, !c) -> !y
  return %1, %3 : !y, !y
}

// CHECK-LABEL: @refuses_overflow
// CHECK-COUNT-2: nn.bias_add
func.func @refuses_overflow(%x: tensor<2x2xf16>) -> tensor<2x2xf16> {
  %b = nn.constant dense<[1.0, 4.0e4]> : tensor<2xf16>
  %0 = nn.bias_add %x, %b : (tensor<2x2xf16>, tensor<2xf16>) -> tensor<2x2xf16>
  %1 = nn.bias_add %0, %b : (tensor<2x2xf16>, tensor<2xf16>) -> tensor<2x2xf16>
  return %1 : tensor<2x2xf16>
}
