// Sums of the multiples of one value.
// RUN: nn-opt --nn-fuse=explain %s 2> %t | FileCheck %s --implicit-check-not='nn.{{add|sub|mul|neg}}'
// RUN: grep remark: %t | FileCheck %s --check-prefix=WHY
// RUN: nn-compare --passes=nn-fuse %s

!x = tensor<4x2xf32>
!y = tensor<4x3xf32>
!w = tensor<2x3xf32>
!c = tensor<2xf32>
#w = dense<[[1.0, -2.0, 0.5], [3.0, 0.25, -1.5]]> : !w
#c = dense<[3.0, -0.5]> : !c

// CHECK-LABEL: @into_a_layer_from_both_sides
// CHECK: dense<{{\[\[}}6.000000e+00, -1.200000e+01
func.func @into_a_layer_from_both_sides(%x: !x) -> !y {
  %w = nn.constant #w
  %b = nn.constant dense<[1.0, -2.0, 3.0]> : tensor<3xf32>
  %0 = nn.add %x, %x : (!x, !x) -> !x
  %1 = nn.dense %0, %w, %b : (!x, !w, tensor<3xf32>) -> !y
  %2 = nn.add %1, %1 : (!y, !y) -> !y
  %3 = nn.add %2, %1 : (!y, !y) -> !y
  return %3 : !y
}

// CHECK-LABEL: @beside_another_term
// CHECK: dense<{{\[?}}[-2.000000e+00, 1.500000e+00]
// CHECK: %[[SCALED:.*]] = nn.mul %arg0
// CHECK: nn.sub %arg1, %[[SCALED]]
func.func @beside_another_term(%x: !x, %y: !x) -> !x {
  %c = nn.constant dense<[-1.0, 2.5]> : !c
  %0 = nn.mul %x, %c : (!x, !c) -> !x
  %1 = nn.sub %y, %0 : (!x, !x) -> !x
  %2 = nn.add %1, %x : (!x, !x) -> !x
  return %2 : !x
}

// CHECK-LABEL: @into_a_batch_norm
// CHECK: nn.batch_norm
// CHECK-NEXT: nn.relu
func.func @into_a_batch_norm(%x: !x) -> !x {
  %c = nn.constant #c
  %v = nn.constant dense<[4.0, 0.25]> : !c
  %0 = nn.batch_norm %x mean = %c variance = %v gamma = %c : (!x, !c, !c, !c) -> !x
  %1 = nn.add %x, %c : (!x, !c) -> !x
  %2 = nn.sub %0, %1 activation = relu : (!x, !x) -> !x
  return %2 : !x
}

// CHECK-LABEL: @refusals
// CHECK-COUNT-3: nn.add
// CHECK: nn.batch_norm
// CHECK: nn.sub
// CHECK: nn.add
func.func @refusals(%x: !x) -> (!x, !x, !x) {
  %c = nn.constant #c
  %v = nn.constant dense<[4.0, 0.25]> : !c
  %large = nn.constant dense<5000.1> : !c
  // WHY: scale stays: backward, nn.add reads an input of the graph
  %0 = nn.add %x, %x : (!x, !x) -> !x
  %1 = nn.add %x, %c : (!x, !c) -> !x
  // WHY: branches stay apart: no op before nn.add can hold the sum of the scales and shifts
  %2 = nn.add %1, %x : (!x, !x) -> !x
  %3 = nn.batch_norm %x mean = %c variance = %v : (!x, !c, !c) -> !x
  %4 = nn.sub %x, %large : (!x, !c) -> !x
  // WHY: branches stay apart: large terms would have to cancel
  %5 = nn.add %3, %4 : (!x, !x) -> !x
  return %0, %2, %5 : !x, !x, !x
}
