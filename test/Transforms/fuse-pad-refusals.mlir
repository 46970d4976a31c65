// RUN: nn-opt --nn-fuse-pad %s | FileCheck %s

!w = tensor<3x2x3xf32>
!y = tensor<1x3x6xf32>

// Such a function cannot run. Its types hide that, and would not after a fold.
// CHECK-LABEL: @refuses_sizes_at_odds
// CHECK: nn.pad
// CHECK: nn.pad
func.func @refuses_sizes_at_odds(%x: tensor<3x2x5xf32>, %y: tensor<1x2x1xf32>, %w: !w) -> (!y, tensor<1x3x?xf32>) {
  %0 = nn.pad %x pads = [0, 0, 1, 0, 0, 2] : (tensor<3x2x5xf32>) -> tensor<?x2x8xf32>
  %1 = nn.conv %0, %w : (tensor<?x2x8xf32>, !w) -> !y
  %2 = nn.pad %y pads = [0, 0, 1, 0, 0, 0] : (tensor<1x2x1xf32>) -> tensor<1x2x?xf32>
  %3 = nn.conv %2, %w : (tensor<1x2x?xf32>, !w) -> tensor<1x3x?xf32>
  return %1, %3 : !y, tensor<1x3x?xf32>
}
