// RUN: nn-opt --nn-fuse-activation %s | FileCheck %s --implicit-check-not='nn.{{relu|tanh}}'
// RUN: nn-compare --passes=nn-fuse-activation %s

!x = tensor<1x2x3xf32>
!w = tensor<3x2x1xf32>
!y = tensor<1x3x3xf32>

// CHECK-LABEL: @each_kind
// CHECK: nn.conv {{.*}} activation = relu :
// CHECK: nn.sub {{.*}} activation = relu6
// CHECK: nn.add_n {{.*}} activation = relu_n1_to_1
// CHECK: nn.dense {{.*}} activation = tanh
func.func @each_kind(%x: !x, %w: !w, %y: !y, %m: tensor<2x2xf32>) -> (!y, tensor<2x2xf32>) {
  %0 = nn.conv %x, %w : (!x, !w) -> !y
  %1 = nn.relu %0 : (!y) -> !y
  %2 = nn.sub %1, %y : (!y, !y) -> !y
  %3 = nn.relu6 %2 : (!y) -> !y
  %4 = nn.add_n %3, %y, %y : (!y, !y, !y) -> !y
  %5 = nn.relu_n1_to_1 %4 : (!y) -> !y
  %6 = nn.dense %m, %m : (tensor<2x2xf32>, tensor<2x2xf32>) -> tensor<2x2xf32>
  %7 = nn.tanh %6 : (tensor<2x2xf32>) -> tensor<2x2xf32>
  return %5, %7 : !y, tensor<2x2xf32>
}

// CHECK-LABEL: @refuses_a_second_activation
// CHECK: nn.conv {{.*}} activation = relu :
// CHECK: nn.tanh
func.func @refuses_a_second_activation(%x: !x, %w: !w) -> !y {
  %0 = nn.conv %x, %w : (!x, !w) -> !y
  %1 = nn.relu %0 : (!y) -> !y
  %2 = nn.tanh %1 : (!y) -> !y
  return %2 : !y
}

// CHECK-LABEL: @refuses_another_user
// CHECK: nn.relu
func.func @refuses_another_user(%x: !x, %w: !w) -> (!y, !y) {
  %0 = nn.conv %x, %w : (!x, !w) -> !y
  %1 = nn.relu %0 : (!y) -> !y
  return %0, %1 : !y, !y
}

// CHECK-LABEL: @refuses_another_type
// CHECK: nn.relu
func.func @refuses_another_type(%x: !x, %w: !w) -> tensor<?x3x3xf32> {
  %0 = nn.conv %x, %w : (!x, !w) -> !y
  %1 = nn.relu %0 : (!y) -> tensor<?x3x3xf32>
  return %1 : tensor<?x3x3xf32>
}
