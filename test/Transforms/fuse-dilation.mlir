// RUN: nn-opt --nn-fuse-dilation=explain %s 2> %t | FileCheck %s
// RUN: grep remark: %t | FileCheck %s --check-prefix=WHY
// RUN: nn-compare --passes=nn-fuse-dilation %s

!x = tensor<?x2x12xf32>
!w = tensor<5x2x2xf32>
!in = tensor<?x2x4xf32>
!out = tensor<?x5x4xf32>
!y = tensor<?x5x12xf32>

// CHECK-LABEL: @dynamic_batch
// CHECK-NEXT: nn.conv %arg0, %arg1 dilations = [3] pads = [3, 0]
// CHECK-NEXT: return
func.func @dynamic_batch(%x: !x, %w: !w) -> !y {
  %0 = nn.reshape %x shape = [0, 2, 4, 3] : (!x) -> tensor<?x2x4x3xf32>
  %1 = nn.transpose %0 permutation = [3, 0, 1, 2] : (tensor<?x2x4x3xf32>) -> tensor<3x?x2x4xf32>
  %2 = nn.reshape %1 shape = [-1, 2, 4] : (tensor<3x?x2x4xf32>) -> !in
  %3 = nn.conv %2, %w pads = [1, 0] : (!in, !w) -> !out
  %4 = nn.reshape %3 shape = [3, -1, 5, 4] : (!out) -> tensor<3x?x5x4xf32>
  %5 = nn.transpose %4 permutation = [1, 2, 3, 0] : (tensor<3x?x5x4xf32>) -> tensor<?x5x4x3xf32>
  %6 = nn.reshape %5 shape = [0, 5, 12] : (tensor<?x5x4x3xf32>) -> !y
  return %6 : !y
}

// CHECK-LABEL: @back_in_another_order
// CHECK-NOT: dilations
func.func @back_in_another_order(%x: !x, %w: !w) -> !y {
  %0 = nn.reshape %x shape = [0, 2, 4, 3] : (!x) -> tensor<?x2x4x3xf32>
  %1 = nn.transpose %0 permutation = [3, 0, 1, 2] : (tensor<?x2x4x3xf32>) -> tensor<3x?x2x4xf32>
  // WHY: rearrangement stays: the result of nn.conv does not go straight back from the batch
  %2 = nn.reshape %1 shape = [-1, 2, 4] : (tensor<3x?x2x4xf32>) -> !in
  %3 = nn.conv %2, %w pads = [1, 0] : (!in, !w) -> !out
  %4 = nn.reshape %3 shape = [-1, 3, 5, 4] : (!out) -> tensor<?x3x5x4xf32>
  %5 = nn.transpose %4 permutation = [0, 2, 3, 1] : (tensor<?x3x5x4xf32>) -> tensor<?x5x4x3xf32>
  %6 = nn.reshape %5 shape = [0, 5, 12] : (tensor<?x5x4x3xf32>) -> !y
  return %6 : !y
}

func.func @strided(%x: !x, %w: !w) -> tensor<?x5x6xf32> {
  %0 = nn.reshape %x shape = [0, 2, 4, 3] : (!x) -> tensor<?x2x4x3xf32>
  %1 = nn.transpose %0 permutation = [3, 0, 1, 2] : (tensor<?x2x4x3xf32>) -> tensor<3x?x2x4xf32>
  // WHY: nn.conv has a stride
  %2 = nn.reshape %1 shape = [-1, 2, 4] : (tensor<3x?x2x4xf32>) -> !in
  %3 = nn.conv %2, %w strides = [2] : (!in, !w) -> tensor<?x5x2xf32>
  %4 = nn.reshape %3 shape = [3, -1, 5, 2] : (tensor<?x5x2xf32>) -> tensor<3x?x5x2xf32>
  %5 = nn.transpose %4 permutation = [1, 2, 3, 0] : (tensor<3x?x5x2xf32>) -> tensor<?x5x2x3xf32>
  %6 = nn.reshape %5 shape = [0, 5, 6] : (tensor<?x5x2x3xf32>) -> tensor<?x5x6xf32>
  return %6 : tensor<?x5x6xf32>
}

// Tiles of neighbours are no dilation.
// WHY-NOT: remark
func.func @tiles(%x: !x, %w: !w) -> !y {
  %0 = nn.reshape %x shape = [0, 2, 3, 4] : (!x) -> tensor<?x2x3x4xf32>
  %1 = nn.transpose %0 permutation = [2, 0, 1, 3] : (tensor<?x2x3x4xf32>) -> tensor<3x?x2x4xf32>
  %2 = nn.reshape %1 shape = [-1, 2, 4] : (tensor<3x?x2x4xf32>) -> !in
  %3 = nn.conv %2, %w pads = [1, 0] : (!in, !w) -> !out
  %4 = nn.reshape %3 shape = [3, -1, 5, 4] : (!out) -> tensor<3x?x5x4xf32>
  %5 = nn.transpose %4 permutation = [1, 2, 0, 3] : (tensor<3x?x5x4xf32>) -> tensor<?x5x3x4xf32>
  %6 = nn.reshape %5 shape = [0, 5, 12] : (tensor<?x5x3x4xf32>) -> !y
  return %6 : !y
}
