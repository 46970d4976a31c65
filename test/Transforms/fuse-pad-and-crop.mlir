// A pad before an average pool, and a crop after a convolution.
// RUN: nn-opt --nn-fuse-pad=explain %s 2> %t | FileCheck %s --implicit-check-not='nn.{{pad|slice}}'
// RUN: grep remark: %t | FileCheck %s --check-prefix=WHY
// RUN: nn-compare --passes=nn-fuse-pad %s

!x = tensor<1x2x6xf32>
!p = tensor<1x2x9xf32>
!w = tensor<2x2x3xf32>
!y = tensor<1x2x?xf32>

// CHECK-LABEL: @average_pool
// CHECK: nn.avg_pool %arg0 kernel = [3] strides = [2] pads = [1, 2] count_padding
func.func @average_pool(%x: !x) -> !y {
  %0 = nn.pad %x pads = [0, 0, 1, 0, 0, 2] : (!x) -> !p
  %1 = nn.avg_pool %0 kernel = [3] strides = [2] : (!p) -> !y
  return %1 : !y
}

// CHECK-LABEL: @causal_convolution_of_any_length
// CHECK: nn.conv %arg0, %arg1 pads = [2, 0]
func.func @causal_convolution_of_any_length(%x: !y, %w: !w) -> !y {
  %0 = nn.conv %x, %w pads = [2, 2] : (!y, !w) -> !y
  %1 = nn.slice %0 axes = [2] starts = [0] ends = [-2] : (!y) -> !y
  return %1 : !y
}

// CHECK-LABEL: @strided
// CHECK: nn.conv %arg0, %arg1 strides = [2] pads = [1, 0]
// CHECK: nn.conv_transpose %arg0, %arg1 strides = [2] pads = [2, 3]
func.func @strided(%x: !x, %w: !w) -> (tensor<1x2x3xf32>, tensor<1x2x8xf32>) {
  %0 = nn.conv %x, %w strides = [2] pads = [3, 2] : (!x, !w) -> tensor<1x2x5xf32>
  %1 = nn.slice %0 axes = [2] starts = [1] ends = [4] : (tensor<1x2x5xf32>) -> tensor<1x2x3xf32>
  %2 = nn.conv_transpose %x, %w strides = [2] pads = [1, 0] : (!x, !w) -> tensor<1x2x12xf32>
  %3 = nn.slice %2 axes = [2] starts = [1] ends = [-3] : (tensor<1x2x12xf32>) -> tensor<1x2x8xf32>
  return %1, %3 : tensor<1x2x3xf32>, tensor<1x2x8xf32>
}

// CHECK-LABEL: @pads_that_stay
// CHECK-COUNT-4: nn.pad
func.func @pads_that_stay(%x: !x) -> (!y, !y, !y, tensor<1x3x5xf32>) {
  // WHY: nn.avg_pool does not count its own padding
  %0 = nn.pad %x pads = [0, 0, 1, 0, 0, 2] : (!x) -> !p
  %1 = nn.avg_pool %0 kernel = [4] pads = [1, 0] : (!p) -> !y
  // WHY: nn.avg_pool rounds its size up
  %2 = nn.pad %x pads = [0, 0, 1, 0, 0, 2] : (!x) -> !p
  %3 = nn.avg_pool %2 kernel = [4] count_padding strides = [2] rounding = ceil : (!p) -> !y
  // WHY: the padding would be as wide as the window of nn.avg_pool
  %4 = nn.pad %x pads = [0, 0, 1, 0, 0, 2] : (!x) -> !p
  %5 = nn.avg_pool %4 kernel = [2] : (!p) -> !y
  // WHY: it pads the batch or the channels of nn.avg_pool
  %6 = nn.pad %x pads = [0, 1, 0, 0, 0, 0] : (!x) -> tensor<1x3x6xf32>
  %7 = nn.avg_pool %6 kernel = [2] : (tensor<1x3x6xf32>) -> tensor<1x3x5xf32>
  return %1, %3, %5, %7 : !y, !y, !y, tensor<1x3x5xf32>
}

// CHECK-LABEL: @crops_that_stay
// CHECK-COUNT-3: nn.slice
func.func @crops_that_stay(%x: !x, %y: !y, %w: !w) -> (!y, !y, !x, !y) {
  %0 = nn.conv %x, %w pads = [1, 1] : (!x, !w) -> !x
  // WHY: it cuts off more than nn.conv pads
  %1 = nn.slice %0 axes = [2] starts = [2] ends = [6] : (!x) -> !y
  %2 = nn.conv %x, %w pads = [1, 1] : (!x, !w) -> !x
  // WHY: the result of nn.conv has another user
  %3 = nn.slice %2 axes = [2] starts = [1] ends = [6] : (!x) -> !y
  %4 = nn.conv %y, %w pads = [1, 1] : (!y, !w) -> !y
  // WHY: it can leave nothing of the result of nn.conv
  %5 = nn.slice %4 axes = [2] starts = [0] ends = [-1] : (!y) -> !y
  return %1, %3, %2, %5 : !y, !y, !x, !y
}
