// RUN: nn-opt --nn-fuse-bn-scale %s | FileCheck %s --implicit-check-not='nn.{{batch_norm|mul|add}}'
// RUN: nn-compare --passes=nn-fuse-bn-scale %s

!y = tensor<2x4x3xf32>
!c = tensor<3xf32>
#a = dense<[1.0, -2.0, 0.5]> : !c
#v = dense<[4.0, 0.25, 1.0]> : !c

// The statistics stay. Gamma becomes a, and beta becomes v.
// CHECK-LABEL: @scale_layer
// CHECK-NEXT: %[[M:.*]] = nn.constant dense<[1.000000e+00, -2.000000e+00, 5.000000e-01]>
// CHECK-NEXT: %[[V:.*]] = nn.constant dense<[4.000000e+00, 2.500000e-01, 1.000000e+00]>
// CHECK-NEXT: %[[G:.*]] = nn.constant dense<[1.000000e+00, -2.000000e+00, 5.000000e-01]>
// CHECK-NEXT: %[[B:.*]] = nn.constant dense<[4.000000e+00, 2.500000e-01, 1.000000e+00]>
// CHECK: nn.batch_norm %arg0 mean = %[[M]] variance = %[[V]] gamma = %[[G]] beta = %[[B]] axis = 2 epsilon = 0.000000e+00
// CHECK: nn.relu6
func.func @scale_layer(%x: !y) -> !y {
  %a = nn.constant #a
  %v = nn.constant #v
  %0 = nn.batch_norm %x mean = %a variance = %v axis = 2 epsilon = 0.0 : (!y, !c, !c) -> !y
  %1 = nn.mul %0, %a : (!y, !c) -> !y
  %2 = nn.add %v, %1 activation = relu6 : (!c, !y) -> !y
  return %2 : !y
}

// CHECK-LABEL: @two_norms
// CHECK: nn.batch_norm %arg0
func.func @two_norms(%x: !y) -> !y {
  %a = nn.constant #a
  %v = nn.constant #v
  %0 = nn.batch_norm %x mean = %a variance = %v axis = 2 rescale_factor = 3.0 : (!y, !c, !c) -> !y
  %1 = nn.batch_norm %0 mean = %v variance = %v gamma = %a beta = %a axis = 2 : (!y, !c, !c, !c, !c) -> !y
  return %1 : !y
}

// CHECK-LABEL: @refuses_another_axis
// CHECK: nn.batch_norm
// CHECK: nn.mul
func.func @refuses_another_axis(%x: tensor<3x3xf32>) -> tensor<3x3xf32> {
  %v = nn.constant #v
  %0 = nn.batch_norm %x mean = %v variance = %v axis = 0 : (tensor<3x3xf32>, !c, !c) -> tensor<3x3xf32>
  %1 = nn.mul %0, %v : (tensor<3x3xf32>, !c) -> tensor<3x3xf32>
  return %1 : tensor<3x3xf32>
}

// CHECK-LABEL: @refuses_another_user
// CHECK: nn.batch_norm
// CHECK: nn.mul
func.func @refuses_another_user(%x: !y) -> (!y, !y) {
  %v = nn.constant #v
  %0 = nn.batch_norm %x mean = %v variance = %v axis = 2 : (!y, !c, !c) -> !y
  %1 = nn.mul %0, %v : (!y, !c) -> !y
  return %0, %1 : !y, !y
}

!h = tensor<2x1xf16>
// CHECK-LABEL: @refuses_a_gamma_that_underflows
// CHECK: nn.batch_norm
// CHECK: nn.mul
func.func @refuses_a_gamma_that_underflows(%x: !h) -> !h {
  %small = nn.constant dense<1.0e-3> : tensor<1xf16>
  %one = nn.constant dense<1.0> : tensor<1xf16>
  %0 = nn.batch_norm %x mean = %one variance = %one gamma = %small beta = %one
      : (!h, tensor<1xf16>, tensor<1xf16>, tensor<1xf16>, tensor<1xf16>) -> !h
  %1 = nn.mul %0, %small : (!h, tensor<1xf16>) -> !h
  return %1 : !h
}
