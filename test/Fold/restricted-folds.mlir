// Folds that go ahead, but must keep off a part of the graph.
//
// RUN: split-file %s %t
// RUN: nn-opt --nn-propagate-affine %t/propagate.mlir | FileCheck %t/propagate.mlir --implicit-check-not=nn.batch_norm
// RUN: nn-compare --passes=nn-propagate-affine %t/propagate.mlir
// RUN: nn-opt --nn-merge-branches %t/merge.mlir | FileCheck %t/merge.mlir --implicit-check-not='nn.{{dense|conv|matmul}}'
// RUN: nn-compare --passes=nn-fuse %t/merge.mlir
// RUN: nn-opt --nn-fuse=for-quantization %t/others.mlir | FileCheck %t/others.mlir

//--- propagate.mlir
!m = tensor<2x3xf32>
!t = tensor<3x2xf32>
!w = tensor<3x3xf32>
!c = tensor<3xf32>
#w = dense<[[0.5, 2.0, -1.0], [3.0, -0.25, 1.5], [1.0, 4.0, -2.0]]> : !w
#a = dense<[1.0, -2.0, 0.5]> : !c
#v = dense<[4.0, 0.25, 16.0]> : !c

// Only the last operand of the sum can take the shift.
// CHECK-LABEL: @chooses_the_operand
// CHECK: nn.add_n
// CHECK-NEXT: return
func.func @chooses_the_operand(%x: !m) -> !m {
  %w = nn.constant #w
  %a = nn.constant #a
  %k = nn.constant dense<1.0> : !m
  %constant = nn.dense %k, %w : (!m, !w) -> !m
  %rectified = nn.dense %x, %w activation = relu : (!m, !w) -> !m
  %shifted = nn.add %x, %a activation = relu : (!m, !c) -> !m
  %0 = nn.dense %x, %w : (!m, !w) -> !m
  %sum = nn.add %0, %x activation = relu : (!m, !m) -> !m
  %1 = nn.dense %x, %w : (!m, !w) -> !m
  %2 = nn.dense %x, %w : (!m, !w) -> !m
  %product = nn.mul %1, %2 : (!m, !m) -> !m
  %free = nn.dense %x, %w : (!m, !w) -> !m
  %3 = nn.add_n %constant, %rectified, %shifted, %sum, %product, %free : (!m, !m, !m, !m, !m, !m) -> !m
  %4 = nn.sub %3, %a : (!m, !c) -> !m
  return %4 : !m
}

// CHECK-LABEL: @each_part_asks_for_its_shift
// CHECK: nn.concat
// CHECK-NEXT: return
func.func @each_part_asks_for_its_shift(%x: !m) -> !m {
  %w = nn.constant #w
  %a = nn.constant #a
  %0 = nn.dense %x, %w : (!m, !w) -> !m
  %1:2 = nn.split %0 axis = 1 sizes = [1, 2] : (!m) -> (tensor<2x1xf32>, tensor<2x2xf32>)
  %2 = nn.concat %1#1, %1#0 axis = 1 : (tensor<2x2xf32>, tensor<2x1xf32>) -> !m
  %3 = nn.add %2, %a : (!m, !c) -> !m
  return %3 : !m
}

// The transposes would undo each other, and so would the reshapes, if they did not alternate.
// CHECK-LABEL: @rearrangements_that_do_not_cancel
// CHECK-COUNT-2: nn.transpose
func.func @rearrangements_that_do_not_cancel(%x: !m) -> !m {
  %w = nn.constant #w
  %v = nn.constant #v
  %0 = nn.dense %x, %w : (!m, !w) -> !m
  %1 = nn.transpose %0 permutation = [1, 0] : (!m) -> !t
  %2 = nn.batch_norm %1 mean = %v variance = %v axis = 0 : (!t, !c, !c) -> !t
  %3 = nn.reshape %2 shape = [2, 3] : (!t) -> !m
  %4 = nn.transpose %3 permutation = [1, 0] : (!m) -> !t
  %5 = nn.reshape %4 shape = [2, 3] : (!t) -> !m
  return %5 : !m
}

// The shift varies along the rows, so it can never follow the scale into the layer.
// CHECK-LABEL: @scale_goes_on_alone
// CHECK: nn.sub
// CHECK-NOT: nn.mul
// CHECK: return
func.func @scale_goes_on_alone(%x: !m) -> !m {
  %w = nn.constant #w
  %v = nn.constant #v
  %rows = nn.constant dense<[[10.0], [20.0]]> : tensor<2x1xf32>
  %0 = nn.sub %x, %rows : (!m, tensor<2x1xf32>) -> !m
  %1 = nn.mul %0, %v : (!m, !c) -> !m
  %2 = nn.dense %1, %w : (!m, !w) -> !m
  return %2 : !m
}

// CHECK-LABEL: @scale_needs_no_bias
// CHECK: nn.matmul
// CHECK-NEXT: return
func.func @scale_needs_no_bias(%x: !m) -> !m {
  %w = nn.constant #w
  %a = nn.constant #a
  %0 = nn.mul %x, %a : (!m, !c) -> !m
  %1 = nn.matmul %0, %w : (!m, !w) -> !m
  return %1 : !m
}

// CHECK-LABEL: @no_channels
// CHECK: nn.batch_norm
func.func @no_channels(%x: tensor<2x0xf32>) -> tensor<2x0xf32> {
  %none = nn.constant dense<> : tensor<0xf32>
  %0 = nn.batch_norm %x mean = %none variance = %none : (tensor<2x0xf32>, tensor<0xf32>, tensor<0xf32>) -> tensor<2x0xf32>
  return %0 : tensor<2x0xf32>
}

//--- merge.mlir
!m = tensor<2x2xf32>
!y = tensor<2x2x2xf32>
#w = dense<[[1.0, 2.0], [3.0, -4.0]]> : !m

// In the next three, the inner sum is no part of the outer one, and merges by itself.
// CHECK-LABEL: @inner_sum_is_broadcast
// CHECK: nn.dense
// CHECK-NEXT: nn.add {{.*}}, %arg1
func.func @inner_sum_is_broadcast(%x: !m, %y: !y) -> !y {
  %w = nn.constant #w
  %0 = nn.dense %x, %w : (!m, !m) -> !m
  %1 = nn.add %0, %x : (!m, !m) -> !m
  %2 = nn.add %1, %y : (!m, !y) -> !y
  return %2 : !y
}

// CHECK-LABEL: @scale_varies_everywhere
// CHECK: nn.conv
// CHECK-NEXT: nn.mul
func.func @scale_varies_everywhere(%x: !y, %y: !y) -> !y {
  %w = nn.constant dense<[[[1.0], [2.0]], [[3.0], [-4.0]]]> : tensor<2x2x1xf32>
  %k = nn.constant dense<[[[1.0, 2.0], [3.0, 4.0]], [[5.0, 6.0], [7.0, -8.0]]]> : !y
  %0 = nn.conv %x, %w : (!y, tensor<2x2x1xf32>) -> !y
  %1 = nn.add %0, %x : (!y, !y) -> !y
  %2 = nn.mul %1, %k : (!y, !y) -> !y
  %3 = nn.add %2, %y : (!y, !y) -> !y
  return %3 : !y
}

// CHECK-LABEL: @scales_on_different_axes
// CHECK: nn.dense
// CHECK-NEXT: nn.mul
func.func @scales_on_different_axes(%x: !m, %y: !m) -> !m {
  %w = nn.constant #w
  %columns = nn.constant dense<[2.0, -3.0]> : tensor<2xf32>
  %rows = nn.constant dense<[[0.5], [4.0]]> : tensor<2x1xf32>
  %0 = nn.dense %x, %w : (!m, !m) -> !m
  %1 = nn.add %0, %x : (!m, !m) -> !m
  %2 = nn.mul %1, %rows : (!m, tensor<2x1xf32>) -> !m
  %3 = nn.mul %2, %columns : (!m, tensor<2xf32>) -> !m
  %4 = nn.add %3, %y : (!m, !m) -> !m
  return %4 : !m
}

// Only the second layer can hold a bias that varies along the rows.
// CHECK-LABEL: @bias_chooses_the_layer
// CHECK: nn.dense
// CHECK-NEXT: return
func.func @bias_chooses_the_layer(%x: !m) -> !m {
  %w = nn.constant #w
  %0 = nn.matmul %x, %w : (!m, !m) -> !m
  %1 = nn.dense %x, %w, %w : (!m, !m, !m) -> !m
  %2 = nn.add %0, %1 : (!m, !m) -> !m
  return %2 : !m
}

// The layer that stays gets the other's padding, so the shift before it cannot enter any more.
// CHECK-LABEL: @merged_layer_pads
// CHECK: nn.conv {{.*}} pads = [1, 0]
!long = tensor<1x1x4xf32>
!short = tensor<1x1x3xf32>
func.func @merged_layer_pads(%x: !long) -> !short {
  %w = nn.constant dense<[[[1.0, -2.0]]]> : tensor<1x1x2xf32>
  %k = nn.constant dense<3.0> : tensor<f32>
  %0 = nn.add %x, %k : (!long, tensor<f32>) -> !long
  %1 = nn.conv %0, %w : (!long, tensor<1x1x2xf32>) -> !short
  %2 = nn.conv %0, %w dilations = [2] pads = [1, 0] : (!long, tensor<1x1x2xf32>) -> !short
  %3 = nn.add %1, %2 : (!short, !short) -> !short
  return %3 : !short
}

//--- others.mlir
// The scale would change the other operand of the sum, which is bad for quantization.
// CHECK-LABEL: @scale_before_a_sum
// CHECK: nn.mul
!m = tensor<2x2xf32>
func.func @scale_before_a_sum(%x: !m, %y: !m) -> !m {
  %w = nn.constant dense<[[1.0, 2.0], [3.0, -4.0]]> : !m
  %k = nn.constant dense<[2.0, -3.0]> : tensor<2xf32>
  %0 = nn.mul %x, %k : (!m, tensor<2xf32>) -> !m
  %1 = nn.dense %y, %w : (!m, !m) -> !m
  %2 = nn.add %0, %1 : (!m, !m) -> !m
  %3 = nn.dense %2, %w : (!m, !m) -> !m
  return %3 : !m
}

// CHECK-LABEL: @a_shift_leaves_the_weights_alone
// CHECK: nn.constant dense<1.000000e+00> : tensor<100000x100000xf32>
// CHECK-NOT: nn.add
!wide = tensor<1x100000xf32>
func.func @a_shift_leaves_the_weights_alone(%x: !wide) -> !wide {
  %w = nn.constant dense<1.0> : tensor<100000x100000xf32>
  %k = nn.constant dense<2.0> : tensor<f32>
  %0 = nn.dense %x, %w : (!wide, tensor<100000x100000xf32>) -> !wide
  %1 = nn.add %0, %k : (!wide, tensor<f32>) -> !wide
  return %1 : !wide
}

// CHECK-LABEL: @shifts_that_cancel_need_no_bias
// CHECK: nn.matmul
// CHECK-NEXT: return
!y = tensor<2x2x2xf32>
!c = tensor<2xf32>
func.func @shifts_that_cancel_need_no_bias(%x: !y) -> !y {
  %w = nn.constant dense<[[1.0, 2.0], [3.0, -4.0]]> : !m
  %none = nn.constant dense<0.0> : !c
  %k = nn.constant dense<[2.0, 3.0]> : !c
  %0 = nn.matmul %x, %w : (!y, !m) -> !y
  %1 = nn.batch_norm %0 mean = %none variance = %k beta = %k axis = 2 : (!y, !c, !c, !c) -> !y
  %2 = nn.sub %1, %k : (!y, !c) -> !y
  return %2 : !y
}
