// Channel 1 of %x is always 5.3, and a norm multiplies it by 316. Written as
// s * x + t, its result would be lost between two terms of 1700.
//
// RUN: nn-opt --nn-fuse=explain %s 2> %t.remarks | FileCheck %s
// RUN: grep remark: %t.remarks | FileCheck %s --check-prefix=WHY
// RUN: nn-opt --nn-propagate-affine %s | FileCheck %s --check-prefix=ALONE
// RUN: nn-compare --passes=nn-fuse %s
// RUN: nn-compare --passes=nn-fuse,nn-fuse %s
// RUN: nn-compare --passes=nn-merge-branches %s
// RUN: nn-compare --passes=nn-resolve-batch-norm,nn-fuse %s
// RUN: sed s/f16/bf16/ %s | nn-compare --passes=nn-fuse
// RUN: sed s/f16/bf16/ %s | nn-compare --passes=nn-resolve-batch-norm

!x = tensor<2x3x4xf16>
!c = tensor<3xf16>
!k = tensor<3x1xf16>
!w = tensor<3x3x1xf16>
#mean = dense<[3.0, 5.3, 2.5]> : !c
#variance = dense<[1.5, 0.0, 1.0]> : !c
#scale = dense<[[-1.1], [1.3], [0.7]]> : !k
#shift = dense<[[0.2], [0.3], [-0.4]]> : !k
#copy = dense<[[[0.5], [0.0], [0.25]], [[0.0], [1.0], [0.0]], [[-0.5], [0.0], [1.5]]]> : !w

// CHECK-LABEL: @norm_keeps_its_mean(
// CHECK: %[[MEAN:.*]] = nn.constant dense<[3.000000e+00, 5.300780e+00, 2.500000e+00]>
// CHECK: %[[NORM:.*]] = nn.batch_norm %{{.*}} mean = %[[MEAN]]
// CHECK-NEXT: return %[[NORM]]
func.func @norm_keeps_its_mean(%in: !x) -> !x {
  %live = nn.constant dense<[[1.0], [0.0], [1.0]]> : !k
  %level = nn.constant dense<[[3.0], [5.3], [2.5]]> : !k
  %masked = nn.mul %in, %live : (!x, !k) -> !x
  %x = nn.add %masked, %level activation = relu6 : (!x, !k) -> !x
  %m = nn.constant #mean
  %v = nn.constant #variance
  %s = nn.constant #scale
  %t = nn.constant #shift
  %0 = nn.batch_norm %x mean = %m variance = %v : (!x, !c, !c) -> !x
  %1 = nn.mul %0, %s : (!x, !k) -> !x
  %2 = nn.add %1, %t : (!x, !k) -> !x
  return %2 : !x
}

// CHECK-LABEL: @mean_follows_the_input(
// CHECK: %[[X:.*]] = nn.max_pool
// CHECK-NEXT: %[[MEAN:.*]] = nn.constant dense<[3.000000e+00, 5.300780e+00, 2.500000e+00]>
// CHECK: nn.batch_norm %[[X]] mean = %[[MEAN]]
func.func @mean_follows_the_input(%in: !x) -> !x {
  %live = nn.constant dense<[[1.0], [0.0], [1.0]]> : !k
  %level = nn.constant dense<[[3.0], [5.3], [2.5]]> : !k
  %masked = nn.mul %in, %live : (!x, !k) -> !x
  %x = nn.add %masked, %level activation = relu6 : (!x, !k) -> !x
  %v = nn.constant #variance
  %two = nn.constant dense<2.0> : !k
  %far = nn.constant dense<[6.0, 10.6, 5.0]> : !c
  %pooled = nn.max_pool %x kernel = [1] : (!x) -> !x
  %0 = nn.mul %pooled, %two : (!x, !k) -> !x
  %1 = nn.batch_norm %0 mean = %far variance = %v : (!x, !c, !c) -> !x
  return %1 : !x
}

// CHECK-LABEL: @bias_takes_the_mean(
// CHECK: %[[CONV:.*]] = nn.conv
// CHECK-NEXT: return %[[CONV]]
func.func @bias_takes_the_mean(%in: !x) -> !x {
  %live = nn.constant dense<[[1.0], [0.0], [1.0]]> : !k
  %level = nn.constant dense<[[3.0], [5.3], [2.5]]> : !k
  %masked = nn.mul %in, %live : (!x, !k) -> !x
  %x = nn.add %masked, %level activation = relu6 : (!x, !k) -> !x
  %m = nn.constant #mean
  %v = nn.constant #variance
  %dead = nn.constant dense<[[[0.5], [0.0], [0.25]], [[0.0], [0.0], [0.0]], [[-0.5], [0.0], [1.5]]]> : !w
  %0 = nn.conv %x, %dead, %m : (!x, !w, !c) -> !x
  %1 = nn.batch_norm %0 mean = %m variance = %v : (!x, !c, !c) -> !x
  return %1 : !x
}

// CHECK-LABEL: @refuses_conv_bn(
// CHECK: nn.batch_norm
// WHY: large terms would have to cancel in channel 1 at nn.conv, which f16 cannot do accurately
func.func @refuses_conv_bn(%in: !x) -> !x {
  %live = nn.constant dense<[[1.0], [0.0], [1.0]]> : !k
  %level = nn.constant dense<[[3.0], [5.3], [2.5]]> : !k
  %masked = nn.mul %in, %live : (!x, !k) -> !x
  %x = nn.add %masked, %level activation = relu6 : (!x, !k) -> !x
  %m = nn.constant #mean
  %v = nn.constant #variance
  %w = nn.constant #copy
  %0 = nn.conv %x, %w : (!x, !w) -> !x
  %1 = nn.batch_norm %0 mean = %m variance = %v : (!x, !c, !c) -> !x
  return %1 : !x
}

// CHECK-LABEL: @refuses_across_another_op(
// CHECK: nn.batch_norm
// WHY: large terms would have to cancel in channel 1 at nn.conv, which f16 cannot do accurately
func.func @refuses_across_another_op(%in: !x) -> !x {
  %live = nn.constant dense<[[1.0], [0.0], [1.0]]> : !k
  %level = nn.constant dense<[[3.0], [5.3], [2.5]]> : !k
  %masked = nn.mul %in, %live : (!x, !k) -> !x
  %x = nn.add %masked, %level activation = relu6 : (!x, !k) -> !x
  %m = nn.constant #mean
  %v = nn.constant #variance
  %w = nn.constant #copy
  %0 = nn.conv %x, %w : (!x, !w) -> !x
  %1 = nn.identity %0 : (!x) -> !x
  %2 = nn.batch_norm %1 mean = %m variance = %v : (!x, !c, !c) -> !x
  return %2 : !x
}

// CHECK-LABEL: @refuses_an_identity_branch(
// CHECK: nn.batch_norm
// WHY: branches stay apart: large terms would have to cancel in channel 1
func.func @refuses_an_identity_branch(%in: !x) -> !x {
  %live = nn.constant dense<[[1.0], [0.0], [1.0]]> : !k
  %level = nn.constant dense<[[3.0], [5.3], [2.5]]> : !k
  %masked = nn.mul %in, %live : (!x, !k) -> !x
  %x = nn.add %masked, %level activation = relu6 : (!x, !k) -> !x
  %m = nn.constant #mean
  %v = nn.constant #variance
  %w = nn.constant #copy
  %0 = nn.conv %x, %w : (!x, !w) -> !x
  %1 = nn.batch_norm %x mean = %m variance = %v : (!x, !c, !c) -> !x
  %2 = nn.add %0, %1 : (!x, !x) -> !x
  return %2 : !x
}

// CHECK-LABEL: @refuses_a_spelled_out_norm_after_a_conv(
// CHECK: nn.conv
// CHECK: nn.div
func.func @refuses_a_spelled_out_norm_after_a_conv(%in: !x) -> !x {
  %live = nn.constant dense<[[1.0], [0.0], [1.0]]> : !k
  %level = nn.constant dense<[[3.0], [5.3], [2.5]]> : !k
  %masked = nn.mul %in, %live : (!x, !k) -> !x
  %x = nn.add %masked, %level activation = relu6 : (!x, !k) -> !x
  %w = nn.constant #copy
  %d = nn.constant dense<[[1.2], [3.1e-3], [1.0]]> : !k
  %0 = nn.conv %x, %w : (!x, !w) -> !x
  %1 = nn.sub %0, %level : (!x, !k) -> !x
  %2 = nn.div %1, %d : (!x, !k) -> !x
  return %2 : !x
}

// CHECK-LABEL: @refuses_a_shift_into_the_mean(
// CHECK: nn.sub
// CHECK: nn.div
// CHECK: nn.add
func.func @refuses_a_shift_into_the_mean(%in: !x) -> !x {
  %live = nn.constant dense<[[1.0], [0.0], [1.0]]> : !k
  %level = nn.constant dense<[[3.0], [5.3], [2.5]]> : !k
  %masked = nn.mul %in, %live : (!x, !k) -> !x
  %x = nn.add %masked, %level activation = relu6 : (!x, !k) -> !x
  %t = nn.constant #shift
  %d = nn.constant dense<[[1.2], [3.1e-3], [1.0]]> : !k
  %0 = nn.sub %x, %level : (!x, !k) -> !x
  %1 = nn.div %0, %d : (!x, !k) -> !x
  %2 = nn.add %1, %t : (!x, !k) -> !x
  return %2 : !x
}

// -1000 + 0.3 is -999.5 in f16. Adding 1 instead is exact.
// CHECK-LABEL: @two_shifts(
// CHECK-COUNT-3: nn.bias_add
// CHECK-NOT: nn.bias_add
func.func @two_shifts(%x: !x) -> (!x, !x) {
  %large = nn.constant dense<-1000.0> : !c
  %small = nn.constant dense<0.3> : !c
  %one = nn.constant dense<1.0> : !c
  %0 = nn.bias_add %x, %large : (!x, !c) -> !x
  %1 = nn.bias_add %0, %small : (!x, !c) -> !x
  %2 = nn.bias_add %x, %large : (!x, !c) -> !x
  %3 = nn.bias_add %2, %one : (!x, !c) -> !x
  return %1, %3 : !x, !x
}

// The same in f32 takes a larger mean.
!y = tensor<2x2xf32>
!p = tensor<2xf32>
// CHECK-LABEL: @huge_mean(
// CHECK: %[[NORM:.*]] = nn.batch_norm
// CHECK-NEXT: return %[[NORM]]
func.func @huge_mean(%in: !y) -> !y {
  %m = nn.constant dense<[1.0e5, 3.0e5]> : !p
  %v = nn.constant dense<[1.5, 0.7]> : !p
  %x = nn.add %in, %m activation = relu : (!y, !p) -> !y
  %0 = nn.batch_norm %x mean = %m variance = %v : (!y, !p, !p) -> !y
  %1 = nn.sub %v, %0 : (!p, !y) -> !y
  return %1 : !y
}

// A gamma of zero hides the scale along the width, but no mean can follow it.
!row = tensor<2x1x3xf32>
!one = tensor<1xf32>
// CHECK-LABEL: @statistics_vary_only_along_the_channels(
// CHECK: nn.mul
// CHECK: nn.batch_norm
func.func @statistics_vary_only_along_the_channels(%x: !row) -> !row {
  %s = nn.constant dense<[1.5, -2.0, 0.5]> : tensor<3xf32>
  %v = nn.constant dense<0.5> : !one
  %zero = nn.constant dense<0.0> : !one
  %0 = nn.mul %x, %s : (!row, tensor<3xf32>) -> !row
  %1 = nn.batch_norm %0 mean = %v variance = %v gamma = %zero beta = %v : (!row, !one, !one, !one, !one) -> !row
  return %1 : !row
}

// The first norm could absorb the mul, if the second undid that. But the new
// beta would be rounded, and the second norm multiplies the error by 316.
// CHECK-LABEL: @refuses_to_round_a_dead_channel_anew(
// CHECK-COUNT-2: nn.batch_norm
// CHECK: nn.mul
func.func @refuses_to_round_a_dead_channel_anew(%x: !x) -> (!x, !x) {
  %m = nn.constant dense<[0.5, 0.7, -0.25]> : !c
  %v = nn.constant #variance
  %g = nn.constant dense<[1.0, 0.0, -0.5]> : !c
  %s = nn.constant #scale
  %0 = nn.batch_norm %x mean = %m variance = %v gamma = %g beta = %m : (!x, !c, !c, !c, !c) -> !x
  %1 = nn.batch_norm %0 mean = %m variance = %v : (!x, !c, !c) -> !x
  %2 = nn.mul %0, %s : (!x, !k) -> !x
  return %1, %2 : !x, !x
}

// The shift of 3 is moderate, but the weights would make it a bias of -36.
// CHECK-LABEL: @refuses_a_shift_that_the_weights_enlarge(
// CHECK: nn.sub
func.func @refuses_a_shift_that_the_weights_enlarge(%x: !x) -> !x {
  %m = nn.constant dense<3.0> : !k
  %w = nn.constant dense<4.0> : !w
  %0 = nn.sub %x, %m : (!x, !k) -> !x
  %1 = nn.conv %0, %w : (!x, !w) -> !x
  return %1 : !x
}

// The mul could move through the add into the norm. But the add's constant and
// the norm's mean are equal in channel 1, and would be rounded apart.
// ALONE-LABEL: @refuses_to_round_a_dead_channel_on_the_way(
// ALONE: nn.mul
// ALONE: nn.add
// ALONE: nn.batch_norm
func.func @refuses_to_round_a_dead_channel_on_the_way(%x: !x) -> !x {
  %m = nn.constant dense<[0.5, 0.7, -0.25]> : !c
  %t = nn.constant dense<[[0.5], [0.7], [-0.25]]> : !k
  %v = nn.constant #variance
  %s = nn.constant #scale
  %0 = nn.mul %x, %s : (!x, !k) -> !x
  %1 = nn.add %0, %t : (!x, !k) -> !x
  %2 = nn.batch_norm %1 mean = %m variance = %v : (!x, !c, !c) -> !x
  return %2 : !x
}
