// No branches merge here, and the IR is left as it was. Only branches of one sum get a remark.
//
// RUN: nn-opt --nn-merge-branches=explain %s 2> %t.remarks > %t.after
// RUN: nn-opt %s | diff - %t.after
// RUN: grep 'remark: branches' %t.remarks | FileCheck %s --implicit-check-not=remark:

!m = tensor<2x2xf32>
!row = tensor<2xf32>
!column = tensor<2x1xf32>
#w = dense<[[1.0, 2.0], [3.0, -4.0]]> : !m

func.func @channels_on_different_axes(%x: !m) -> (!m, !m, !m) {
  %w = nn.constant #w
  %0 = nn.dense %x, %w : (!m, !m) -> !m
  %1 = nn.dense %x, %w transpose_input : (!m, !m) -> !m
  // CHECK: remark: {{.*}} the branches of nn.add differ in their channels
  %2 = nn.add %0, %1 : (!m, !m) -> !m
  %3 = nn.matmul %w, %x : (!m, !m) -> !m
  %4 = nn.dense %x, %w transpose_input : (!m, !m) -> !m
  // CHECK: remark: {{.*}} the branches of nn.add differ in their channels
  %5 = nn.add %3, %4 : (!m, !m) -> !m
  %6 = nn.dense %x, %w transpose_input : (!m, !m) -> !m
  // CHECK: remark: {{.*}} the branches of nn.add differ in their channels
  %7 = nn.add %6, %x : (!m, !m) -> !m
  // The remark names the sum, not the arithmetic after it.
  %8 = nn.sub %7, %w : (!m, !m) -> !m
  return %2, %5, %8 : !m, !m, !m
}

func.func @no_branches_of_one_sum(%x: !m, %y: !m) -> (!m, !m, !m, !m, !m, !m) {
  %w = nn.constant #w
  %k = nn.constant dense<[2.0, -3.0]> : !row
  %0 = nn.dense %x, %w : (!m, !m) -> !m
  %1 = nn.mul %0, %x : (!m, !m) -> !m
  %2 = nn.dense %x, %w : (!m, !m) -> !m
  %3 = nn.transpose %x permutation = [1, 0] : (!m) -> !m
  %4 = nn.add %2, %3 : (!m, !m) -> !m
  %5 = nn.dense %x, %w : (!m, !m) -> !m
  %6 = nn.mul %5, %k activation = relu : (!m, !row) -> !m
  %7 = nn.add %6, %x : (!m, !m) -> !m
  %8 = nn.dense %x, %w : (!m, !m) -> !m
  %9 = nn.add %8, %y activation = relu : (!m, !m) -> !m
  %10 = nn.add %9, %x : (!m, !m) -> !m
  %11 = nn.dense %x, %w : (!m, !m) -> !m
  %12 = nn.add %11, %y : (!m, !m) -> !m
  %13 = nn.add %12, %x : (!m, !m) -> !m
  return %1, %4, %7, %10, %12, %13 : !m, !m, !m, !m, !m, !m
}

// The outer sum is computed once, and the inner one on every turn.
func.func @partial_sum_outside_a_loop(%x: !m, %y: !m) -> !m {
  %w = nn.constant #w
  %0 = nn.dense %x, %w : (!m, !m) -> !m
  %1 = nn.add %0, %y : (!m, !m) -> !m
  %2 = nn.opaque "Loop" () : () -> !m bodies {
    %3 = nn.add %1, %x : (!m, !m) -> !m
    nn.yield %3 : !m
  }
  return %2 : !m
}

func.func @constants_that_fit_no_layer(%x: !m, %y: !m) -> (!m, !m, !m) {
  %w = nn.constant #w
  %k = nn.constant dense<[[2.0], [4.0]]> : !column
  %zero = nn.constant dense<[1.0, 0.0]> : !row
  %0 = nn.dense %x, %w : (!m, !m) -> !m
  %1 = nn.add %0, %k : (!m, !column) -> !m
  %2 = nn.sub %x, %k : (!m, !column) -> !m
  // CHECK: remark: {{.*}} the scale or shift varies along axis 0
  %3 = nn.add %1, %2 : (!m, !m) -> !m
  // The merged layer would have to undo the multiplication at the end of each of these.
  %4 = nn.dense %x, %w : (!m, !m) -> !m
  %5 = nn.add %4, %x : (!m, !m) -> !m
  %6 = nn.div %5, %k : (!m, !column) -> !m
  %7 = nn.add %6, %y : (!m, !m) -> !m
  %8 = nn.mul %7, %k : (!m, !column) -> !m
  // CHECK: remark: {{.*}} the scale or shift varies along axis 0
  %9 = nn.add %8, %y : (!m, !m) -> !m
  %10 = nn.dense %x, %w : (!m, !m) -> !m
  %11 = nn.add_n %10, %x, %y : (!m, !m, !m) -> !m
  %12 = nn.mul %11, %zero : (!m, !row) -> !m
  // CHECK: remark: {{.*}} the scale is too close to zero in channel 1
  %13 = nn.add %12, %y : (!m, !m) -> !m
  return %3, %9, %13 : !m, !m, !m
}

!h = tensor<2x2xf16>
!wide = tensor<1x100000xf32>
func.func @weights_cannot_be_stored(%h: !h, %wide: !wide) -> (!h, !wide) {
  %large = nn.constant dense<4.0e4> : !h
  %0 = nn.dense %h, %large : (!h, !h) -> !h
  %1 = nn.dense %h, %large : (!h, !h) -> !h
  // CHECK: remark: {{.*}} the weights of nn.dense would overflow f16
  %2 = nn.add %0, %1 : (!h, !h) -> !h
  %splat = nn.constant dense<1.0> : tensor<100000x100000xf32>
  %3 = nn.dense %wide, %splat : (!wide, tensor<100000x100000xf32>) -> !wide
  // CHECK: remark: {{.*}} the weights of nn.dense are stored compactly
  %4 = nn.add %3, %wide : (!wide, !wide) -> !wide
  return %2, %4 : !h, !wide
}
