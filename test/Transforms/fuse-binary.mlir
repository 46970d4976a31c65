// RUN: nn-opt --nn-fuse-binary %s | FileCheck %s \
// RUN:   --implicit-check-not='nn.{{add|sub|mul|div|bias_add|relu}}'
// RUN: nn-compare --passes=nn-fuse-binary %s

!x = tensor<1x2x3xf32>
!w = tensor<3x2x1xf32>
!y = tensor<1x3x3xf32>
!c = tensor<3xf32>
!k = tensor<3x1xf32>
#w = dense<[[[1.0], [2.0]], [[3.0], [-4.0]], [[5.0], [-6.0]]]> : !w
#b = dense<[1.0, -2.0, 0.5]> : !c
#k = dense<[[2.0], [-0.5], [4.0]]> : !k

// CHECK-LABEL: @mul_either_order
// CHECK{LITERAL}: dense<[[[-6.000000e+00], [-1.200000e+01]], [[4.500000e+00], [-6.000000e+00]], [[-6.000000e+01], [7.200000e+01]]]>
// CHECK: dense<[-6.000000e+00, -3.000000e+00, -6.000000e+00]>
func.func @mul_either_order(%x: !x) -> !y {
  %w = nn.constant #w
  %b = nn.constant #b
  %k = nn.constant #k
  %s = nn.constant dense<-3.0> : tensor<f32>
  %0 = nn.conv %x, %w, %b : (!x, !w, !c) -> !y
  %1 = nn.mul %0, %k : (!y, !k) -> !y
  %2 = nn.mul %s, %1 : (tensor<f32>, !y) -> !y
  return %2 : !y
}

// CHECK-LABEL: @neg
// CHECK: dense<[-1.000000e+00, 2.000000e+00, -5.000000e-01]>
// CHECK-NEXT: nn.conv
// CHECK-NEXT: return
func.func @neg(%x: !x) -> !y {
  %w = nn.constant #w
  %b = nn.constant #b
  %0 = nn.conv %x, %w, %b : (!x, !w, !c) -> !y
  %1 = nn.neg %0 : (!y) -> !y
  return %1 : !y
}

// No bias is created for a scale alone.
// CHECK-LABEL: @div
// CHECK{LITERAL}: dense<[[[5.000000e-01], [1.000000e+00]], [[-6.000000e+00], [8.000000e+00]], [[1.250000e+00], [-1.500000e+00]]]>
// CHECK-NEXT: nn.conv %arg0, %{{[0-9]+}} :
func.func @div(%x: !x) -> !y {
  %w = nn.constant #w
  %k = nn.constant #k
  %0 = nn.conv %x, %w : (!x, !w) -> !y
  %1 = nn.div %0, %k : (!y, !k) -> !y
  return %1 : !y
}

// CHECK-LABEL: @constant_minus_conv
// CHECK{LITERAL}: dense<[[[-1.000000e+00], [-2.000000e+00]], [[-3.000000e+00], [4.000000e+00]], [[-5.000000e+00], [6.000000e+00]]]>
// CHECK: dense<[1.000000e+00, 1.500000e+00, 3.500000e+00]>
// CHECK: nn.conv {{.*}} activation = tanh
func.func @constant_minus_conv(%x: !x) -> !y {
  %w = nn.constant #w
  %b = nn.constant #b
  %k = nn.constant #k
  %0 = nn.conv %x, %w, %b : (!x, !w, !c) -> !y
  %1 = nn.sub %k, %0 activation = tanh : (!k, !y) -> !y
  return %1 : !y
}

// The weights are not constant, so these are the declarative rules at work.
// CHECK-LABEL: @add_and_sub_touch_no_filter
// CHECK: dense<[2.000000e+00, -5.000000e-01, 4.000000e+00]>
// CHECK: nn.conv {{.*}} activation = relu_n1_to_1
func.func @add_and_sub_touch_no_filter(%x: !x, %w: !w) -> !y {
  %k = nn.constant #k
  %0 = nn.conv %x, %w : (!x, !w) -> !y
  %1 = nn.add %0, %k : (!y, !k) -> !y
  %2 = nn.add %k, %1 : (!k, !y) -> !y
  %3 = nn.sub %2, %k activation = relu_n1_to_1 : (!y, !k) -> !y
  return %3 : !y
}

// CHECK-LABEL: @into_bias_add
// CHECK: dense<[-1.000000e+00, -1.500000e+00, -3.500000e+00]>
// CHECK: nn.bias_add %arg0
func.func @into_bias_add(%y: !y) -> !y {
  %b = nn.constant #b
  %k = nn.constant #k
  %0 = nn.bias_add %y, %b : (!y, !c) -> !y
  %1 = nn.sub %0, %k : (!y, !k) -> !y
  return %1 : !y
}

// A batched product has no bias, so the shift becomes one bias_add, or one add
// where the weights are on the left.
// CHECK-LABEL: @creates_bias_add
// CHECK: nn.matmul
// CHECK: nn.bias_add {{.*}} layout = channels_last
// CHECK: nn.matmul
// CHECK: nn.add {{.*}} tensor<3x1xf32>
func.func @creates_bias_add(%t: tensor<1x3x2xf32>, %x: !x) -> (!y, !y) {
  %w = nn.constant dense<[[1.0, 2.0, 3.0], [-4.0, 5.0, -6.0]]> : tensor<2x3xf32>
  %l = nn.transpose %w permutation = [1, 0] : (tensor<2x3xf32>) -> tensor<3x2xf32>
  %b = nn.constant #b
  %k = nn.constant #k
  %0 = nn.matmul %t, %w : (tensor<1x3x2xf32>, tensor<2x3xf32>) -> !y
  %1 = nn.sub %b, %0 : (!c, !y) -> !y
  %2 = nn.mul %1, %b : (!y, !c) -> !y
  %3 = nn.matmul %l, %x : (tensor<3x2xf32>, !x) -> !y
  %4 = nn.sub %k, %3 : (!k, !y) -> !y
  return %2, %4 : !y, !y
}

// CHECK-LABEL: @takes_one_activation
// CHECK: nn.conv {{.*}} activation = relu
// CHECK: nn.mul
// CHECK: nn.add
func.func @takes_one_activation(%x: !x) -> !y {
  %w = nn.constant #w
  %k = nn.constant #k
  %s = nn.constant dense<3.0> : tensor<f32>
  %0 = nn.conv %x, %w : (!x, !w) -> !y
  %1 = nn.mul %0, %k activation = relu : (!y, !k) -> !y
  %2 = nn.mul %1, %s : (!y, tensor<f32>) -> !y
  %3 = nn.add %2, %k : (!y, !k) -> !y
  return %3 : !y
}

// CHECK-LABEL: @refuses_a_vector_along_the_width
// CHECK: nn.mul
// CHECK: nn.add
func.func @refuses_a_vector_along_the_width(%x: !x) -> (!y, !y) {
  %w = nn.constant #w
  %b = nn.constant #b
  %0 = nn.conv %x, %w : (!x, !w) -> !y
  %1 = nn.mul %0, %b : (!y, !c) -> !y
  %2 = nn.conv %x, %w : (!x, !w) -> !y
  %3 = nn.add %2, %b : (!y, !c) -> !y
  return %1, %3 : !y, !y
}

// CHECK-LABEL: @refuses_a_broadcast_that_changes_the_shape
// CHECK: nn.mul
// CHECK: nn.add
// CHECK: nn.sub
func.func @refuses_a_broadcast_that_changes_the_shape(%x: !x, %open: tensor<?x2x3xf32>)
    -> (tensor<1x1x3x3xf32>, tensor<2x3x3xf32>, tensor<?x3x3xf32>) {
  %w = nn.constant #w
  %deep = nn.constant dense<2.0> : tensor<1x1x3x1xf32>
  %wide = nn.constant dense<2.0> : tensor<2x1x1xf32>
  %three = nn.constant dense<2.0> : tensor<3x1x1xf32>
  %0 = nn.conv %x, %w : (!x, !w) -> !y
  %1 = nn.mul %0, %deep : (!y, tensor<1x1x3x1xf32>) -> tensor<1x1x3x3xf32>
  %2 = nn.conv %x, %w : (!x, !w) -> !y
  %3 = nn.add %2, %wide : (!y, tensor<2x1x1xf32>) -> tensor<2x3x3xf32>
  %4 = nn.mean %open axes = [0] keep_dims : (tensor<?x2x3xf32>) -> tensor<?x2x3xf32>
  %5 = nn.conv %4, %w : (tensor<?x2x3xf32>, !w) -> tensor<?x3x3xf32>
  %6 = nn.sub %5, %three : (tensor<?x3x3xf32>, tensor<3x1x1xf32>) -> tensor<?x3x3xf32>
  return %1, %3, %6 : tensor<1x1x3x3xf32>, tensor<2x3x3xf32>, tensor<?x3x3xf32>
}

// CHECK-LABEL: @refuses_constant_over_conv_and_a_zero_divisor
// CHECK-COUNT-2: nn.div
func.func @refuses_constant_over_conv_and_a_zero_divisor(%x: !x) -> (!y, !y) {
  %w = nn.constant #w
  %k = nn.constant #k
  %zero = nn.constant dense<[[1.0], [0.0], [2.0]]> : !k
  %0 = nn.conv %x, %w : (!x, !w) -> !y
  %1 = nn.div %k, %0 : (!k, !y) -> !y
  %2 = nn.conv %x, %w : (!x, !w) -> !y
  %3 = nn.div %2, %zero : (!y, !k) -> !y
  return %1, %3 : !y, !y
}

// CHECK-LABEL: @refuses_integers
// CHECK: nn.div
// CHECK: nn.mul
func.func @refuses_integers(%x: tensor<4xi32>) -> tensor<4xi32> {
  %k = nn.constant dense<2> : tensor<i32>
  %0 = nn.div %x, %k : (tensor<4xi32>, tensor<i32>) -> tensor<4xi32>
  %1 = nn.mul %0, %k : (tensor<4xi32>, tensor<i32>) -> tensor<4xi32>
  return %1 : tensor<4xi32>
}
