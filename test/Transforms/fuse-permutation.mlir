// RUN: nn-opt --nn-fuse-permutation=explain %s 2> %t | FileCheck %s --implicit-check-not='nn.{{gather|slice|split|concat}}'
// RUN: grep 'remark: rearrangement' %t | FileCheck %s --check-prefix=WHY
// RUN: nn-compare --passes=nn-fuse-permutation %s
// RUN: nn-compare --passes=nn-fuse %s

!x = tensor<?x3x4xf32>
!y = tensor<?x2x4xf32>
!w = tensor<2x3x1xf32>
!c = tensor<3xf32>
!i = tensor<3xi64>
#w = dense<[[[1.0], [2.0], [3.0]], [[-4.0], [5.0], [-6.0]]]> : !w
#i = dense<[1, 2, 0]> : !i

// CHECK-LABEL: @gather_before_a_norm_and_a_pad
// CHECK: nn.batch_norm %arg0
// CHECK: dense<{{\[\[\[}}3.000000e+00], [1.000000e+00], [2.000000e+00]]
func.func @gather_before_a_norm_and_a_pad(%x: !x) -> tensor<?x2x5xf32> {
  %w = nn.constant #w
  %i = nn.constant #i
  %m = nn.constant dense<[1.0, -2.0, 0.5]> : !c
  %v = nn.constant dense<[4.0, 0.25, 1.5]> : !c
  %0 = nn.gather %x, %i axis = 1 : (!x, !i) -> !x
  %1 = nn.batch_norm %0 mean = %m variance = %v gamma = %m : (!x, !c, !c, !c) -> !x
  %2 = nn.pad %1 pads = [0, 0, 1, 0, 0, 0] : (!x) -> tensor<?x3x5xf32>
  %3 = nn.conv %2, %w : (tensor<?x3x5xf32>, !w) -> tensor<?x2x5xf32>
  return %3 : tensor<?x2x5xf32>
}

// CHECK-LABEL: @reversed_channels_last
func.func @reversed_channels_last(%x: tensor<?x4x3xf32>) -> !y {
  %w = nn.constant #w
  %0 = nn.slice %x axes = [2] starts = [-1] ends = [-9] steps = [-1] : (tensor<?x4x3xf32>) -> tensor<?x4x3xf32>
  %1 = nn.transpose %0 permutation = [0, 2, 1] : (tensor<?x4x3xf32>) -> !x
  %2 = nn.conv %1, %w : (!x, !w) -> !y
  return %2 : !y
}

// CHECK-LABEL: @split_and_joined_for_two_layers
func.func @split_and_joined_for_two_layers(%x: !x) -> (!y, tensor<?x1x5xf32>) {
  %w = nn.constant #w
  %u = nn.constant dense<[[[1.0, 2.0]], [[3.0, -4.0]], [[5.0, -6.0]]]> : tensor<3x1x2xf32>
  %0:2 = nn.split %x axis = 1 sizes = [1, 2] : (!x) -> (tensor<?x1x4xf32>, !y)
  %1 = nn.concat %0#1, %0#0 axis = 1 : (!y, tensor<?x1x4xf32>) -> !x
  %2 = nn.conv %1, %w : (!x, !w) -> !y
  %3 = nn.conv_transpose %1, %u : (!x, tensor<3x1x2xf32>) -> tensor<?x1x5xf32>
  return %2, %3 : !y, tensor<?x1x5xf32>
}

// CHECK-LABEL: @refusals
// CHECK-COUNT-2: nn.gather
// CHECK: nn.slice
// CHECK-COUNT-2: nn.gather
func.func @refusals(%x: !x) -> (!x, !y, !x, !y, !y, !y) {
  %w = nn.constant #w
  %i = nn.constant #i
  %d = nn.constant dense<[[[1.0]], [[2.0]], [[3.0]]]> : tensor<3x1x1xf32>
  // WHY: nn.conv has several groups
  %0 = nn.gather %x, %i axis = 1 : (!x, !i) -> !x
  %1 = nn.conv %0, %d groups = 3 : (!x, tensor<3x1x1xf32>) -> !x
  // WHY: func.return needs its channels in their new order
  %2 = nn.gather %x, %i axis = 1 : (!x, !i) -> !x
  %3 = nn.conv %2, %w : (!x, !w) -> !y
  // WHY: axis 2 does not hold the channels of nn.conv
  %4 = nn.slice %x axes = [2] starts = [-1] ends = [-9] steps = [-1] : (!x) -> !x
  %5 = nn.conv %4, %w : (!x, !w) -> !y
  // WHY: the weights of nn.conv are quantized
  %6 = nn.gather %x, %i axis = 1 : (!x, !i) -> !x
  %q = nn.constant dense<[[[1], [2], [3]], [[-4], [5], [-6]]]> : tensor<2x3x1xi8>
  %s = nn.constant dense<0.5> : tensor<f32>
  %v = nn.dequantize %q, %s : (tensor<2x3x1xi8>, tensor<f32>) -> !w
  %7 = nn.conv %6, %v : (!x, !w) -> !y
  // WHY-NOT: remark
  %twice = nn.constant dense<[1, 0, 1]> : !i
  %8 = nn.gather %x, %twice axis = 1 : (!x, !i) -> !x
  %9 = nn.conv %8, %w : (!x, !w) -> !y
  return %1, %3, %2, %5, %7, %9 : !x, !y, !x, !y, !y, !y
}
