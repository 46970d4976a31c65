// RUN: nn-opt --nn-fuse=explain %s 2> %t | FileCheck %s --implicit-check-not='nn.{{batch_norm|mul|add}}'
// RUN: grep remark: %t | FileCheck %s --check-prefix=WHY
// RUN: nn-compare --passes=nn-fuse %s

!x = tensor<2x4x3xf32>
!c = tensor<4xf32>
!f = tensor<3xf32>
#c = dense<[1.5, -2.0, 0.5, 3.0]> : !c
#v = dense<[4.0, 0.25, 1.5, 2.0]> : !c
#f = dense<[-0.5, 2.0, 3.0]> : !f

// CHECK-LABEL: @layer_norm_gains_a_bias
// CHECK: nn.layer_norm %arg0, %{{.*}}, %{{.*}} axis = 2
func.func @layer_norm_gains_a_bias(%x: !x) -> !x {
  %f = nn.constant #f
  %0 = nn.layer_norm %x, %f axis = 2 : (!x, !f) -> !x
  %1 = nn.mul %0, %f : (!x, !f) -> !x
  %2 = nn.add %1, %f : (!x, !f) -> !x
  return %2 : !x
}

// CHECK-LABEL: @by_channel
func.func @by_channel(%x: !x) -> !x {
  %c = nn.constant #c
  %v = nn.constant #v
  %0 = nn.instance_norm %x, %c, %v : (!x, !c, !c) -> !x
  %1 = nn.batch_norm %0 mean = %c variance = %v gamma = %c : (!x, !c, !c, !c) -> !x
  %2 = nn.group_norm %1, %v, %c groups = 2 : (!x, !c, !c) -> !x
  %3 = nn.batch_norm %2 mean = %c variance = %v gamma = %c : (!x, !c, !c, !c) -> !x
  return %3 : !x
}

// CHECK-LABEL: @rms_norm_leaves_the_shift
// CHECK: nn.rms_norm
// CHECK: nn.add
func.func @rms_norm_leaves_the_shift(%x: !x) -> !x {
  %f = nn.constant #f
  %v = nn.constant dense<[4.0, 0.25, 1.5]> : !f
  %0 = nn.rms_norm %x, %f axis = 2 : (!x, !f) -> !x
  %1 = nn.batch_norm %0 mean = %f variance = %v axis = 2 : (!x, !f, !f) -> !x
  return %1 : !x
}

// CHECK-LABEL: @refusals
// CHECK-COUNT-4: nn.batch_norm
func.func @refusals(%x: !x) -> (!x, !x, !x) {
  %c = nn.constant #c
  %v = nn.constant #v
  %f = nn.constant #f
  %g = nn.constant dense<[2.0, -1.0]> : tensor<2xf32>
  %h = nn.constant dense<[2.0, -1.0, 0.5]> : tensor<3xf16>
  // WHY: forward, a scale or shift cannot enter nn.layer_norm, because it normalizes its input
  %0 = nn.batch_norm %x mean = %c variance = %v : (!x, !c, !c) -> !x
  %1 = nn.layer_norm %0, %f axis = 2 : (!x, !f) -> !x
  // WHY: varies along axis 1, which does not hold the channels of nn.layer_norm
  %2 = nn.batch_norm %1 mean = %c variance = %v : (!x, !c, !c) -> !x
  %3 = nn.group_norm %x, %g, %g groups = 2 : (!x, tensor<2xf32>, tensor<2xf32>) -> !x
  // WHY: nn.group_norm has one scale for each group
  %4 = nn.batch_norm %3 mean = %c variance = %v : (!x, !c, !c) -> !x
  %5 = nn.rms_norm %x, %h axis = 2 : (!x, tensor<3xf16>) -> !x
  // WHY: the parameters of nn.rms_norm differ
  %6 = nn.batch_norm %5 mean = %c variance = %v : (!x, !c, !c) -> !x
  return %2, %4, %6 : !x, !x, !x
}
