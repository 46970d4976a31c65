// The rules that touch no filter leave all of this as it is.
//
// RUN: nn-opt --nn-fuse %s > %t.after
// RUN: nn-opt %s | diff - %t.after

!x = tensor<2x2x5xf32>
!w = tensor<3x2x1xf32>
!y = tensor<?x3x?xf32>
func.func @pads_that_no_conv_can_take(%x: !x, %empty: tensor<2x2x0xf32>, %w: !w) -> (!y, !y, !y, !y, !y) {
  %0 = nn.pad %x pads = [1, 0, 0, 0, 0, 0] : (!x) -> tensor<3x2x5xf32>
  %1 = nn.conv %0, %w : (tensor<3x2x5xf32>, !w) -> !y
  %2 = nn.pad %x pads = [0, 0, 0, 1, 0, 0] : (!x) -> tensor<3x2x5xf32>
  %3 = nn.conv %2, %w : (tensor<3x2x5xf32>, !w) -> !y
  %4 = nn.pad %empty pads = [0, 0, 2, 0, 0, 3] : (tensor<2x2x0xf32>) -> !x
  %5 = nn.conv %4, %w : (!x, !w) -> !y
  %6 = nn.pad %x pads = [0, 0, 1, 0, 0, 0] : (!x) -> tensor<2x2x6xf32>
  %7 = nn.conv %6, %w pads = [1048576, 0] : (tensor<2x2x6xf32>, !w) -> !y
  // A 1hwo filter takes its groups from the type of the input.
  %open = nn.identity %x : (!x) -> tensor<2x?x5xf32>
  %depthwise = nn.constant dense<1.0> : tensor<1x1x2xf32>
  %8 = nn.pad %open pads = [0, 0, 1, 0, 0, 0] : (tensor<2x?x5xf32>) -> tensor<2x2x6xf32>
  %9 = nn.conv %8, %depthwise filter_layout = "1hwo" : (tensor<2x2x6xf32>, tensor<1x1x2xf32>) -> tensor<2x2x6xf32>
  %10 = nn.conv %9, %w : (tensor<2x2x6xf32>, !w) -> !y
  return %1, %3, %5, %7, %10 : !y, !y, !y, !y, !y
}

!m = tensor<2x2xf32>
!row = tensor<1x2xf32>
!open = tensor<?x2xf32>
func.func @shifts_that_no_bias_can_take(%x: !m, %w: !m, %row: !row) -> (!row, !m, !m) {
  %k = nn.constant dense<[[1.0, -2.0]]> : !row
  %m = nn.constant dense<[[1.0, 2.0], [3.0, -4.0]]> : !m
  // The layer is the constant, and the other operand is the data.
  %0 = nn.dense %k, %m : (!row, !m) -> !row
  %1 = nn.add %0, %row : (!row, !row) -> !row
  %2 = nn.dense %x, %w, %m : (!m, !m, !m) -> !m
  %3 = nn.add %2, %k : (!m, !row) -> !m
  %4 = nn.dense %x, %w : (!m, !m) -> !open
  %5 = nn.add %4, %k : (!open, !row) -> !m
  return %1, %3, %5 : !row, !m, !m
}

func.func @integers(%x: tensor<2xi32>) -> tensor<2xi32> {
  %0 = nn.neg %x : (tensor<2xi32>) -> tensor<2xi32>
  %1 = nn.neg %0 : (tensor<2xi32>) -> tensor<2xi32>
  return %1 : tensor<2xi32>
}
