// RUN: nn-opt --nn-fuse-pad %s | FileCheck %s --implicit-check-not=nn.pad
// RUN: nn-compare --passes=nn-fuse-pad %s

!x = tensor<1x2x5xf32>
!w = tensor<3x2x3xf32>
!p = tensor<1x2x8xf32>
!y = tensor<1x3x?xf32>

// CHECK-LABEL: @adds_to_the_own_padding
// CHECK: nn.conv %arg0, %arg1 pads = [2, 5]
func.func @adds_to_the_own_padding(%x: !x, %w: !w) -> !y {
  %0 = nn.pad %x pads = [0, 0, 1, 0, 0, 2] : (!x) -> !p
  %1 = nn.pad %0 pads = [0, 0, 0, 0, 0, 3] : (!p) -> tensor<1x2x11xf32>
  %2 = nn.conv %1, %w pads = [1, 0] : (tensor<1x2x11xf32>, !w) -> !y
  return %2 : !y
}

// CHECK-LABEL: @same_channels_last
// CHECK: nn.conv %arg0, %arg1 layout = channels_last strides = [2] pads = [2, 2] :
func.func @same_channels_last(%x: tensor<1x5x2xf32>, %w: !w) -> tensor<1x4x3xf32> {
  %0 = nn.pad %x pads = [0, 1, 0, 0, 2, 0] : (tensor<1x5x2xf32>) -> tensor<1x8x2xf32>
  %1 = nn.conv %0, %w layout = channels_last padding = same_lower strides = [2] rounding = ceil
      : (tensor<1x8x2xf32>, !w) -> tensor<1x4x3xf32>
  return %1 : tensor<1x4x3xf32>
}

// CHECK-LABEL: @refuses_other_borders
// CHECK-COUNT-2: nn.pad
func.func @refuses_other_borders(%x: !x, %w: !w) -> (!y, !y) {
  %0 = nn.pad %x pads = [0, 0, 1, 0, 0, 2] mode = reflect : (!x) -> !p
  %1 = nn.conv %0, %w : (!p, !w) -> !y
  %2 = nn.pad %x pads = [0, 0, 1, 0, 0, 2] value = 1.0 : (!x) -> !p
  %3 = nn.conv %2, %w : (!p, !w) -> !y
  return %1, %3 : !y, !y
}

// CHECK-LABEL: @refuses_padded_channels
// CHECK: nn.pad
func.func @refuses_padded_channels(%x: tensor<1x1x5xf32>, %w: !w) -> !y {
  %0 = nn.pad %x pads = [0, 1, 0, 0, 0, 0] : (tensor<1x1x5xf32>) -> !x
  %1 = nn.conv %0, %w : (!x, !w) -> !y
  return %1 : !y
}

// CHECK-LABEL: @refuses_same_on_a_dynamic_size
// CHECK: nn.pad
func.func @refuses_same_on_a_dynamic_size(%x: tensor<1x2x?xf32>, %w: !w) -> !y {
  %0 = nn.pad %x pads = [0, 0, 1, 0, 0, 2] : (tensor<1x2x?xf32>) -> tensor<1x2x?xf32>
  %1 = nn.conv %0, %w padding = same_upper strides = [2] : (tensor<1x2x?xf32>, !w) -> !y
  return %1 : !y
}
