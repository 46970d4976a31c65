// Folds that are right in algebra, and wrong in floats. The IR is left as it was.
//
// RUN: nn-opt --nn-fuse=explain %s 2> %t.remarks > %t.after
// RUN: nn-opt %s | diff - %t.after
// RUN: grep remark: %t.remarks | FileCheck %s

!x = tensor<2x2x4xf32>
!y = tensor<2x3x4xf32>
!z = tensor<2x3x2xf32>
!w = tensor<3x2x1xf32>
!u = tensor<2x3x1xf32>
!c = tensor<3xf32>
#w = dense<[[[1.0], [2.0]], [[3.0], [-4.0]], [[5.0], [-6.0]]]> : !w
#tiny = dense<[[[1.0e-6], [2.0e-6]], [[3.0e-6], [-4.0e-6]], [[5.0e-6], [-6.0e-6]]]> : !w
#u = dense<[[[0.5], [2.0], [-1.0]], [[3.0], [-0.25], [1.5]]]> : !u
#a = dense<[1.0, -2.0, 0.5]> : !c
#v = dense<[4.0, 0.25, 1.5]> : !c

// The second conv would have to find its input of 1e-5 under an offset of 2.
func.func @tiny_weights_before_a_shared_value(%x: !x) -> (!z, !x) {
  %w = nn.constant #tiny
  %u = nn.constant #u
  %a = nn.constant #a
  %v = nn.constant #v
  %0 = nn.conv %x, %w : (!x, !w) -> !y
  %1 = nn.max_pool %0 kernel = [1] : (!y) -> !y
  %2 = nn.conv %1, %u : (!y, !u) -> !x
  %3 = nn.avg_pool %1 kernel = [3] : (!y) -> !z
  // CHECK: the shift is too large beside the scale in channel 0 for nn.conv to undo it accurately
  %4 = nn.batch_norm %3 mean = %a variance = %v : (!z, !c, !c) -> !z
  return %4, %2 : !z, !x
}

// Adding 1.5 * 2^23 and taking it away again rounds to the nearest integer.
func.func @rounding(%x: !x) -> (!x, !y) {
  %w = nn.constant #w
  %a = nn.constant #a
  %v = nn.constant #v
  %big = nn.constant dense<12582912.0> : tensor<f32>
  %0 = nn.add %x, %big : (!x, tensor<f32>) -> !x
  %1 = nn.sub %0, %big : (!x, tensor<f32>) -> !x
  %2 = nn.conv %x, %w, %a : (!x, !w, !c) -> !y
  %3 = nn.sub %2, %big : (!y, tensor<f32>) -> !y
  %4 = nn.add %3, %big : (!y, tensor<f32>) -> !y
  // CHECK: nn.add adds so large a constant that it rounds to whole numbers
  %5 = nn.batch_norm %4 mean = %a variance = %v : (!y, !c, !c) -> !y
  return %1, %5 : !x, !y
}

func.func @shift_after_rounding(%x: !x) -> !y {
  %w = nn.constant #w
  %a = nn.constant #a
  %big = nn.constant dense<12582912.0> : tensor<f32>
  %0 = nn.conv %x, %w, %a : (!x, !w, !c) -> !y
  %1 = nn.add %0, %big : (!y, tensor<f32>) -> !y
  %2 = nn.sub %1, %big : (!y, tensor<f32>) -> !y
  %3 = nn.bias_add %2, %a : (!y, !c) -> !y
  return %3 : !y
}
