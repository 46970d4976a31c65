// RUN: nn-opt --nn-propagate-affine %s | FileCheck %s --implicit-check-not='nn.{{batch_norm|mul|transpose|reshape}}'
// RUN: nn-compare --passes=nn-propagate-affine %s
// RUN: nn-opt --nn-fuse %s > %t
// RUN: nn-opt --nn-fuse %t | diff - %t

!x = tensor<2x2x4xf32>
!y = tensor<2x3x4xf32>
!w = tensor<3x2x1xf32>
!u = tensor<2x3x1xf32>
!c = tensor<3xf32>
!k = tensor<3x1xf32>
!d = tensor<6xf32>
#w = dense<[[[1.0], [2.0]], [[3.0], [-4.0]], [[5.0], [-6.0]]]> : !w
#u = dense<[[[0.5], [2.0], [-1.0]], [[3.0], [-0.25], [1.5]]]> : !u
#a = dense<[1.0, -2.0, 0.5]> : !c
#v = dense<[4.0, 0.25, 1.5]> : !c
#k = dense<[[2.0], [0.5], [3.0]]> : !k
#a6 = dense<[1.0, -2.0, 0.5, 3.0, -0.25, 1.5]> : !d
#v6 = dense<[4.0, 0.25, 1.0, 9.0, 0.5, 2.0]> : !d

// CHECK-LABEL: @back_through_pools_and_a_mean
// CHECK: nn.mean
func.func @back_through_pools_and_a_mean(%x: !x) -> tensor<2x3xf32> {
  %w = nn.constant #w
  %a = nn.constant #a
  %v = nn.constant #v
  %0 = nn.conv %x, %w : (!x, !w) -> !y
  %1 = nn.max_pool %0 kernel = [3] pads = [1, 1] : (!y) -> !y
  %2 = nn.avg_pool %1 kernel = [3] padding = same_upper : (!y) -> !y
  %3 = nn.mean %2 axes = [2] : (!y) -> tensor<2x3xf32>
  %4 = nn.batch_norm %3 mean = %a variance = %v : (tensor<2x3xf32>, !c, !c) -> tensor<2x3xf32>
  return %4 : tensor<2x3xf32>
}

// CHECK-LABEL: @scale_back_through_rectifiers_padding_and_a_product
// CHECK: nn.mul %arg1, %{{.*}}
func.func @scale_back_through_rectifiers_padding_and_a_product(%x: !x, %y: !y) -> tensor<2x3x6xf32> {
  %w = nn.constant #w
  %a = nn.constant #a
  %k = nn.constant #k
  %0 = nn.conv %x, %w, %a activation = relu : (!x, !w, !c) -> !y
  %1 = nn.mul %y, %0 : (!y, !y) -> !y
  %2 = nn.leaky_relu %1 alpha = 0.1 : (!y) -> !y
  %3 = nn.pad %2 pads = [0, 0, 1, 0, 0, 1] : (!y) -> tensor<2x3x6xf32>
  %4 = nn.mul %3, %k : (tensor<2x3x6xf32>, !k) -> tensor<2x3x6xf32>
  return %4 : tensor<2x3x6xf32>
}

// A channel shuffle, on a dynamic batch and width.
!s = tensor<?x6x?xf32>
!t = tensor<?x3x?xf32>
// CHECK-LABEL: @back_through_concat_and_shuffle
// CHECK: nn.reshape
// CHECK: nn.transpose
// CHECK: nn.reshape
func.func @back_through_concat_and_shuffle(%x: tensor<?x2x4xf32>) -> tensor<?x6x4xf32> {
  %w = nn.constant #w
  %b = nn.constant #a
  %a = nn.constant #a6
  %v = nn.constant #v6
  %0 = nn.conv %x, %w : (tensor<?x2x4xf32>, !w) -> !t
  %1 = nn.conv %x, %w, %b : (tensor<?x2x4xf32>, !w, !c) -> !t
  %2 = nn.concat %0, %1 axis = 1 : (!t, !t) -> !s
  %3 = nn.reshape %2 shape = [0, 2, 3, -1] : (!s) -> tensor<?x2x3x?xf32>
  %4 = nn.transpose %3 permutation = [0, 2, 1, 3] : (tensor<?x2x3x?xf32>) -> tensor<?x3x2x?xf32>
  %5 = nn.reshape %4 shape = [0, 6, 4] : (tensor<?x3x2x?xf32>) -> tensor<?x6x4xf32>
  %6 = nn.batch_norm %5 mean = %a variance = %v gamma = %a : (tensor<?x6x4xf32>, !d, !d, !d) -> tensor<?x6x4xf32>
  return %6 : tensor<?x6x4xf32>
}

// Each part asks for its own channels. The returned part stays as it is.
!z = tensor<2x6x4xf32>
// CHECK-LABEL: @back_through_split_and_slices
// CHECK: nn.split
func.func @back_through_split_and_slices(%x: !x) -> (!y, !y, !y) {
  %w = nn.constant dense<[[[1.0], [2.0]], [[3.0], [-4.0]], [[5.0], [-6.0]], [[0.5], [1.0]], [[7.0], [2.0]], [[-1.0], [3.0]]]>
      : tensor<6x2x1xf32>
  %a = nn.constant #a
  %v = nn.constant #v
  %0 = nn.conv %x, %w : (!x, tensor<6x2x1xf32>) -> !z
  %1:2 = nn.split %0 axis = 1 sizes = [3, 3] : (!z) -> (!y, !y)
  %2 = nn.batch_norm %1#1 mean = %a variance = %v gamma = %a : (!y, !c, !c, !c) -> !y
  %3 = nn.conv %x, %w : (!x, tensor<6x2x1xf32>) -> !z
  %4 = nn.slice %3 axes = [1] starts = [0] ends = [6] steps = [2] : (!z) -> !y
  %5 = nn.slice %3 axes = [1] starts = [-1] ends = [0] steps = [-2] : (!z) -> !y
  %6 = nn.sub %4, %5 : (!y, !y) -> !y
  %7 = nn.batch_norm %6 mean = %a variance = %v gamma = %a : (!y, !c, !c, !c) -> !y
  return %1#0, %2, %7 : !y, !y, !y
}

// The shift cannot cross the ReLU, so it goes to the other operand.
// CHECK-LABEL: @back_through_a_sum
// CHECK: nn.sub
func.func @back_through_a_sum(%x: !x, %other: !x) -> !y {
  %w = nn.constant #w
  %a = nn.constant #a
  %v = nn.constant #v
  %0 = nn.conv %x, %w : (!x, !w) -> !y
  %1 = nn.relu %0 : (!y) -> !y
  %2 = nn.conv %other, %w : (!x, !w) -> !y
  %3 = nn.sub %1, %2 : (!y, !y) -> !y
  %4 = nn.batch_norm %3 mean = %a variance = %v : (!y, !c, !c) -> !y
  return %4 : !y
}

// A gamma of zero has no inverse, and forward needs none.
// CHECK-LABEL: @forward_into_two_users
// CHECK: nn.conv %arg0
// CHECK: nn.reshape %arg0
// CHECK: nn.dense
func.func @forward_into_two_users(%y: tensor<?x3x2xf32>) -> (tensor<?x2x2xf32>, tensor<?x1xf32>) {
  %u = nn.constant #u
  %m = nn.constant dense<[[1.0], [2.0], [3.0], [-4.0], [5.0], [-6.0]]> : tensor<6x1xf32>
  %a = nn.constant #a
  %v = nn.constant #v
  %g = nn.constant dense<[-1.0, 0.0, 1.0e-20]> : !c
  %0 = nn.batch_norm %y mean = %a variance = %v gamma = %g beta = %a
      : (tensor<?x3x2xf32>, !c, !c, !c, !c) -> tensor<?x3x2xf32>
  %1 = nn.conv %0, %u : (tensor<?x3x2xf32>, !u) -> tensor<?x2x2xf32>
  %2 = nn.reshape %0 shape = [-1, 6] : (tensor<?x3x2xf32>) -> tensor<?x6xf32>
  %3 = nn.dense %2, %m alpha = -0.5 : (tensor<?x6xf32>, tensor<6x1xf32>) -> tensor<?x1xf32>
  return %1, %3 : tensor<?x2x2xf32>, tensor<?x1xf32>
}

// CHECK-LABEL: @scale_forward_into_padded_and_transposed_convs
// CHECK: nn.conv %arg0
// CHECK: nn.conv_transpose %arg0
func.func @scale_forward_into_padded_and_transposed_convs(%y: !y) -> (tensor<2x2x6xf32>, !x) {
  %u = nn.constant #u
  %w = nn.constant #w
  %k = nn.constant #k
  %0 = nn.mul %y, %k : (!y, !k) -> !y
  %1 = nn.conv %0, %u pads = [1, 1] : (!y, !u) -> tensor<2x2x6xf32>
  %2 = nn.conv_transpose %0, %w : (!y, !w) -> !x
  return %1, %2 : tensor<2x2x6xf32>, !x
}

// The scale goes back over the ReLU, and the shift on to the other operand.
// CHECK-LABEL: @scale_back_and_shift_forward
// CHECK: nn.add
func.func @scale_back_and_shift_forward(%x: !x) -> !y {
  %w = nn.constant #w
  %a = nn.constant #a
  %v = nn.constant #v
  %0 = nn.conv %x, %w activation = relu : (!x, !w) -> !y
  %1 = nn.batch_norm %0 mean = %a variance = %v : (!y, !c, !c) -> !y
  %2 = nn.conv %x, %w : (!x, !w) -> !y
  %3 = nn.add %1, %2 : (!y, !y) -> !y
  return %3 : !y
}

// Every batch norm of a pre-activation chain goes: its scale into the next conv,
// and its shift into the biases around the running sum.
// CHECK-LABEL: @pre_activation
// CHECK-COUNT-2: nn.add
func.func @pre_activation(%x: !x) -> !y {
  %w = nn.constant #w
  %r = nn.constant dense<[[[0.5, 1.0, -1.0]], [[0.25, -0.5, 2.0]], [[1.0, 0.5, 0.25]]]> : tensor<3x1x3xf32>
  %a = nn.constant #a
  %v = nn.constant #v
  %s0 = nn.conv %x, %w : (!x, !w) -> !y
  %0 = nn.batch_norm %s0 mean = %a variance = %v : (!y, !c, !c) -> !y
  %1 = nn.relu %0 : (!y) -> !y
  %2 = nn.conv %1, %r groups = 3 pads = [1, 1] : (!y, tensor<3x1x3xf32>) -> !y
  %s1 = nn.add %s0, %2 : (!y, !y) -> !y
  %3 = nn.batch_norm %s1 mean = %v variance = %v beta = %a : (!y, !c, !c, !c) -> !y
  %4 = nn.relu %3 : (!y) -> !y
  %5 = nn.conv %4, %r groups = 3 pads = [1, 1] : (!y, tensor<3x1x3xf32>) -> !y
  %s2 = nn.add %s1, %5 : (!y, !y) -> !y
  return %s2 : !y
}

// CHECK-LABEL: @another_norm_undoes_the_change
// CHECK: nn.batch_norm
func.func @another_norm_undoes_the_change(%x: !x) -> (!y, !y) {
  %w = nn.constant #w
  %a = nn.constant #a
  %v = nn.constant #v
  %0 = nn.conv %x, %w : (!x, !w) -> !y
  %1 = nn.batch_norm %0 mean = %a variance = %v gamma = %a : (!y, !c, !c, !c) -> !y
  %2 = nn.batch_norm %0 mean = %v variance = %v gamma = %a beta = %a : (!y, !c, !c, !c, !c) -> !y
  return %1, %2 : !y, !y
}

// The mul takes the inverse scale, and hands the shift on to the add.
// CHECK-LABEL: @a_mul_and_an_add_undo_the_change
// CHECK: nn.mul
func.func @a_mul_and_an_add_undo_the_change(%x: !x) -> (!y, !y) {
  %w = nn.constant #w
  %a = nn.constant #a
  %v = nn.constant #v
  %k = nn.constant #k
  %0 = nn.conv %x, %w : (!x, !w) -> !y
  %1 = nn.mul %0, %k : (!y, !k) -> !y
  %2 = nn.sub %1, %k : (!y, !k) -> !y
  %3 = nn.batch_norm %0 mean = %a variance = %v gamma = %a : (!y, !c, !c, !c) -> !y
  return %2, %3 : !y, !y
}

// CHECK-LABEL: @rearrangements_cancel
// CHECK: nn.matmul
// CHECK: %[[Y:.*]] = nn.bias_add
// CHECK-NEXT: return %[[Y]]
func.func @rearrangements_cancel(%x: tensor<?x4x2xf32>) -> tensor<?x4x3xf32> {
  %w = nn.constant dense<[[1.0, 2.0, 3.0], [-4.0, 5.0, -6.0]]> : tensor<2x3xf32>
  %a = nn.constant #a
  %v = nn.constant #v
  %0 = nn.matmul %x, %w : (tensor<?x4x2xf32>, tensor<2x3xf32>) -> tensor<?x4x3xf32>
  %1 = nn.transpose %0 permutation = [1, 2, 0] : (tensor<?x4x3xf32>) -> tensor<4x3x?xf32>
  %2 = nn.reshape %1 shape = [2, 2, 3, -1] : (tensor<4x3x?xf32>) -> tensor<2x2x3x?xf32>
  %3 = nn.batch_norm %2 mean = %a variance = %v gamma = %a axis = 2
      : (tensor<2x2x3x?xf32>, !c, !c, !c) -> tensor<2x2x3x?xf32>
  %4 = nn.reshape %3 shape = [4, 3, -1] : (tensor<2x2x3x?xf32>) -> tensor<4x3x?xf32>
  %5 = nn.transpose %4 permutation = [2, 0, 1] : (tensor<4x3x?xf32>) -> tensor<?x4x3xf32>
  return %5 : tensor<?x4x3xf32>
}

// A div that takes on a scale becomes a mul, since the scale may be zero.
// CHECK-LABEL: @into_a_div
// CHECK{LITERAL}: dense<[[2.000000e+00], [2.500000e-01], [5.000000e-01]]>
// CHECK: nn.mul %arg0
// CHECK-NEXT: nn.relu
func.func @into_a_div(%y: !y) -> !y {
  %d = nn.constant dense<[[1.0], [2.0], [6.0]]> : !k
  %k = nn.constant #k
  %0 = nn.div %y, %d : (!y, !k) -> !y
  %1 = nn.relu %0 : (!y) -> !y
  %2 = nn.mul %1, %k : (!y, !k) -> !y
  return %2 : !y
}

// A scalar cannot hold a scale for each channel, and lets it pass.
// CHECK-LABEL: @past_a_scalar
// CHECK: nn.constant dense<3.000000e+00>
// CHECK: nn.div
func.func @past_a_scalar(%x: !x) -> !y {
  %w = nn.constant #w
  %k = nn.constant #k
  %three = nn.constant dense<3.0> : tensor<f32>
  %0 = nn.conv %x, %w : (!x, !w) -> !y
  %1 = nn.div %0, %three : (!y, tensor<f32>) -> !y
  %2 = nn.relu %1 : (!y) -> !y
  %3 = nn.mul %2, %k : (!y, !k) -> !y
  return %3 : !y
}

// CHECK-LABEL: @a_longer_run_cancels
// CHECK: %[[Y:.*]] = nn.conv
// CHECK-NEXT: return %[[Y]]
func.func @a_longer_run_cancels(%x: !x) -> !y {
  %w = nn.constant #w
  %a = nn.constant #a
  %v = nn.constant #v
  %0 = nn.conv %x, %w : (!x, !w) -> !y
  %1 = nn.reshape %0 shape = [2, 3, 4, 1] : (!y) -> tensor<2x3x4x1xf32>
  %2 = nn.reshape %1 shape = [2, 3, 2, 2] : (tensor<2x3x4x1xf32>) -> tensor<2x3x2x2xf32>
  %3 = nn.batch_norm %2 mean = %a variance = %v : (tensor<2x3x2x2xf32>, !c, !c) -> tensor<2x3x2x2xf32>
  %4 = nn.cast %3 : (tensor<2x3x2x2xf32>) -> tensor<2x3x2x2xf32>
  %5 = nn.reshape %4 shape = [2, 3, 4] : (tensor<2x3x2x2xf32>) -> !y
  return %5 : !y
}
