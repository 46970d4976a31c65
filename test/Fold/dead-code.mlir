// RUN: nn-opt --nn-fuse %s | FileCheck %s --implicit-check-not='nn.{{batch_norm|tanh}}'
// RUN: nn-compare --passes=nn-fuse %s

!y = tensor<2x3x4xf32>
!t = tensor<2x4x3xf32>
!c = tensor<3xf32>

// The tanh stands in the way of the last batch norm, until another fold takes
// away the unused op that kept it alive. The same run must then go on.
// CHECK-LABEL: @a_reader_dies
// CHECK: %[[CONV:.*]] = nn.conv
// CHECK: return %[[CONV]]
func.func @a_reader_dies(%x: tensor<2x2x4xf32>) -> !y {
  %w = nn.constant dense<[[[1.0], [2.0]], [[3.0], [-4.0]], [[5.0], [-6.0]]]> : tensor<3x2x1xf32>
  %a = nn.constant dense<[1.0, -2.0, 0.5]> : !c
  %v = nn.constant dense<[4.0, 0.25, 1.5]> : !c
  %k = nn.constant dense<[2.0, -0.5, 3.0]> : !c
  %0 = nn.conv %x, %w : (tensor<2x2x4xf32>, tensor<3x2x1xf32>) -> !y
  %1 = nn.tanh %0 : (!y) -> !y
  %2 = nn.batch_norm %1 mean = %a variance = %v : (!y, !c, !c) -> !y
  %3 = nn.transpose %2 permutation = [0, 2, 1] : (!y) -> !t
  %4 = nn.mul %3, %k : (!t, !c) -> !t
  %5 = nn.transpose %4 permutation = [0, 2, 1] : (!t) -> !y
  %6 = nn.batch_norm %0 mean = %a variance = %v : (!y, !c, !c) -> !y
  return %6 : !y
}
