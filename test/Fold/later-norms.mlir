// A norm multiplies channel 1 by 316, and so the errors of any fold before it.
// With a variance of 1 in that channel, each of those folds is made.
//
// RUN: nn-opt --nn-fuse=explain %s 2> %t.remarks | FileCheck %s --check-prefixes=CHECK,DEAD
// RUN: grep remark: %t.remarks | FileCheck %s --check-prefix=WHY
// RUN: sed 's/1.5, 0.0, 1.0/1.5, 1.0, 1.0/' %s > %t.live.mlir
// RUN: nn-opt --nn-fuse %t.live.mlir | FileCheck %s --check-prefixes=CHECK,LIVE
// RUN: nn-compare --passes=nn-fuse %s
// RUN: nn-compare --passes=nn-fuse %t.live.mlir

!x = tensor<2x3x4xf32>
!c = tensor<3xf32>
!k = tensor<3x1xf32>
!w = tensor<3x3x1xf32>
#variance = dense<[1.5, 0.0, 1.0]> : !c
#small = dense<[0.1, 0.2, -0.1]> : !c
#level = dense<[[0.5], [5.3], [-0.25]]> : !k
#weights = dense<[[[0.5], [0.0], [0.25]], [[0.0], [1.0], [0.0]], [[-0.5], [0.0], [1.5]]]> : !w

// CHECK-LABEL: @shift_into_a_layer(
// DEAD: nn.sub
// LIVE-NOT: nn.sub
// CHECK: return
func.func @shift_into_a_layer(%x: !x) -> !x {
  %t = nn.constant #level
  %w = nn.constant #weights
  %m = nn.constant #small
  %v = nn.constant #variance
  %0 = nn.sub %x, %t : (!x, !k) -> !x
  %1 = nn.conv %0, %w : (!x, !w) -> !x
  %2 = nn.relu6 %1 : (!x) -> !x
  %3 = nn.batch_norm %2 mean = %m variance = %v : (!x, !c, !c) -> !x
  return %3 : !x
}

// The weights of the next layer take the large shift to the dead channel.
// CHECK-LABEL: @across_another_layer(
// DEAD: nn.sub
// LIVE-NOT: nn.sub
// CHECK: return
func.func @across_another_layer(%x: !x) -> !x {
  %t = nn.constant dense<[[5.3], [0.0], [0.0]]> : !k
  %w = nn.constant #weights
  %mixing = nn.constant dense<0.5> : !w
  %m = nn.constant #small
  %v = nn.constant #variance
  %0 = nn.sub %x, %t : (!x, !k) -> !x
  %1 = nn.conv %0, %w : (!x, !w) -> !x
  %2 = nn.conv %1, %mixing activation = relu6 : (!x, !w) -> !x
  %3 = nn.batch_norm %2 mean = %m variance = %v : (!x, !c, !c) -> !x
  return %3 : !x
}

// Here it stays in the live channels, also through a transpose.
// CHECK-LABEL: @other_channels_are_free(
// CHECK-NOT: nn.sub
// CHECK: return
func.func @other_channels_are_free(%x: !x) -> tensor<3x2x4xf32> {
  %t = nn.constant dense<[[5.3], [0.0], [7.0]]> : !k
  %w = nn.constant #weights
  %m = nn.constant #small
  %v = nn.constant #variance
  %0 = nn.sub %x, %t : (!x, !k) -> !x
  %1 = nn.conv %0, %w activation = relu6 : (!x, !w) -> !x
  %2 = nn.transpose %1 permutation = [1, 0, 2] : (!x) -> tensor<3x2x4xf32>
  %3 = nn.batch_norm %2 mean = %m variance = %v axis = 0 : (tensor<3x2x4xf32>, !c, !c) -> tensor<3x2x4xf32>
  return %3 : tensor<3x2x4xf32>
}

// Neither shift can join the other.
// CHECK-LABEL: @shift_across_a_pool(
// DEAD: nn.sub
// DEAD: nn.add
// LIVE: nn.sub
// LIVE-NOT: nn.add
// CHECK: return
func.func @shift_across_a_pool(%x: !x) -> !x {
  %t = nn.constant #level
  %u = nn.constant dense<0.3> : !k
  %m = nn.constant #small
  %v = nn.constant #variance
  %0 = nn.sub %x, %t : (!x, !k) -> !x
  %1 = nn.max_pool %0 kernel = [1] : (!x) -> !x
  %2 = nn.add %1, %u activation = relu6 : (!x, !k) -> !x
  %3 = nn.batch_norm %2 mean = %m variance = %v : (!x, !c, !c) -> !x
  return %3 : !x
}

// The add would join the sub, whose rounding the mul and the norm both magnify.
// CHECK-LABEL: @shift_into_a_spelled_out_norm(
// DEAD: nn.add
// LIVE-NOT: nn.add
// CHECK: return
func.func @shift_into_a_spelled_out_norm(%x: !x) -> !x {
  %t = nn.constant #level
  %s = nn.constant dense<[[1.1], [40.0], [0.7]]> : !k
  %u = nn.constant dense<0.3> : !k
  %m = nn.constant #small
  %v = nn.constant #variance
  %0 = nn.sub %x, %t : (!x, !k) -> !x
  %1 = nn.mul %0, %s : (!x, !k) -> !x
  %2 = nn.add %1, %u activation = relu6 : (!x, !k) -> !x
  %3 = nn.batch_norm %2 mean = %m variance = %v : (!x, !c, !c) -> !x
  return %3 : !x
}

// Either norm alone would let the mul pass. Their gains multiply.
// CHECK-LABEL: @chain_of_dead_channels(
// DEAD: nn.mul
// LIVE-NOT: nn.mul
// CHECK: return
func.func @chain_of_dead_channels(%x: !x) -> !x {
  %s = nn.constant dense<1.3> : !k
  %m = nn.constant #small
  %v = nn.constant #variance
  %0 = nn.mul %x, %s : (!x, !k) -> !x
  %1 = nn.avg_pool %0 kernel = [1] : (!x) -> !x
  %2 = nn.batch_norm %1 mean = %m variance = %v : (!x, !c, !c) -> !x
  %3 = nn.relu6 %2 : (!x) -> !x
  %4 = nn.batch_norm %3 mean = %m variance = %v : (!x, !c, !c) -> !x
  return %4 : !x
}

// The identity would leave the norm, whose input would then be off its mean.
// WHY: branches stay apart: nn.batch_norm would magnify new rounding errors in channel 1 too much for f32
// CHECK-LABEL: @branch_under_a_norm(
// DEAD: nn.add %arg1, %arg0
// LIVE-NOT: nn.add %arg1, %arg0
// CHECK: return
func.func @branch_under_a_norm(%x: !x, %y: !x) -> !x {
  %w = nn.constant #weights
  %m = nn.constant dense<[0.5, 68.0, -0.25]> : !c
  %v = nn.constant #variance
  %0 = nn.add %y, %x : (!x, !x) -> !x
  %1 = nn.batch_norm %0 mean = %m variance = %v : (!x, !c, !c) -> !x
  %2 = nn.conv %x, %w : (!x, !w) -> !x
  %3 = nn.add %2, %1 : (!x, !x) -> !x
  return %3 : !x
}

// The merged layer would cancel the shift of its identity branch.
// CHECK-LABEL: @merged_shift(
// DEAD: nn.add
// LIVE-NOT: nn.add
// CHECK: return
func.func @merged_shift(%x: !x) -> !x {
  %t = nn.constant dense<[[0.5], [100.0], [-0.25]]> : !k
  %w = nn.constant #weights
  %m = nn.constant #small
  %v = nn.constant #variance
  %0 = nn.sub %x, %t : (!x, !k) -> !x
  %1 = nn.conv %x, %w : (!x, !w) -> !x
  %2 = nn.add %1, %0 : (!x, !x) -> !x
  %3 = nn.relu6 %2 : (!x) -> !x
  %4 = nn.batch_norm %3 mean = %m variance = %v : (!x, !c, !c) -> !x
  return %4 : !x
}

// Each weight would be off by 1/1350, which one channel among others may be.
// WHY: all channels of nn.conv would lose digits to f16 underflow
// CHECK-LABEL: @all_weights_subnormal(
// CHECK: nn.batch_norm
!h = tensor<2x3x4xf16>
!p = tensor<3xf16>
func.func @all_weights_subnormal(%x: !h) -> !h {
  %w = nn.constant dense<0.01> : tensor<3x3x1xf16>
  %one = nn.constant dense<1.0> : !p
  %g = nn.constant dense<1.0e-3> : !p
  %0 = nn.conv %x, %w : (!h, tensor<3x3x1xf16>) -> !h
  %1 = nn.batch_norm %0 mean = %one variance = %one gamma = %g : (!h, !p, !p, !p) -> !h
  return %1 : !h
}
