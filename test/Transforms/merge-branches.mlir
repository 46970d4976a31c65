// RUN: nn-opt --nn-merge-branches=explain %s 2> %t.remarks \
// RUN:   | FileCheck %s --implicit-check-not='nn.{{conv|add|sub|mul|batch_norm|dense}}'
// RUN: grep remark: %t.remarks | FileCheck %s --check-prefix=WHY --implicit-check-not=remark
// RUN: nn-compare --passes=nn-merge-branches %s

!x = tensor<1x2x5x5xf32>
!c = tensor<2xf32>
!w11 = tensor<2x2x1x1xf32>
!w13 = tensor<2x2x1x3xf32>
!w31 = tensor<2x2x3x1xf32>
!d33 = tensor<2x1x3x3xf32>
#a = dense<[1.5, -2.0]> : !c
#v = dense<[4.0, 0.25]> : !c
#w11 = dense<[[[[1.0]], [[2.0]]], [[[-3.0]], [[0.5]]]]> : !w11
#w13 = dense<[[[[1.0, 2.0, 3.0]], [[-4.0, 5.0, 6.0]]], [[[0.5, -1.5, 2.5]], [[7.0, -8.0, 9.0]]]]> : !w13
#w31 = dense<[[[[2.0], [1.0], [-3.0]], [[4.0], [0.5], [1.0]]], [[[-1.0], [1.5], [2.0]], [[3.0], [-2.0], [5.0]]]]> : !w31
#d33 = dense<[[[[1.0, 2.0, 3.0], [4.0, -5.0, 6.0], [7.0, 8.0, 9.0]]], [[[-1.0, 0.5, 2.0], [3.0, 1.5, -4.0], [2.5, 6.0, 0.25]]]]> : !d33

// The centre tap takes the 1x1 kernel and the identity.
// CHECK-LABEL: @taps
// CHECK{LITERAL}: dense<[[[1.000000e+00, 1.300000e+01, 3.000000e+00]]]>
// CHECK: nn.conv {{.*}} pads = [1, 1]
func.func @taps(%x: tensor<1x1x4xf32>) -> tensor<1x1x4xf32> {
  %wide = nn.constant dense<[[[1.0, 2.0, 3.0]]]> : tensor<1x1x3xf32>
  %point = nn.constant dense<10.0> : tensor<1x1x1xf32>
  %0 = nn.conv %x, %wide pads = [1, 1] : (tensor<1x1x4xf32>, tensor<1x1x3xf32>) -> tensor<1x1x4xf32>
  %1 = nn.conv %x, %point : (tensor<1x1x4xf32>, tensor<1x1x1xf32>) -> tensor<1x1x4xf32>
  %2 = nn.add_n %0, %1, %x : (tensor<1x1x4xf32>, tensor<1x1x4xf32>, tensor<1x1x4xf32>) -> tensor<1x1x4xf32>
  return %2 : tensor<1x1x4xf32>
}

// CHECK-LABEL: @every_kind_of_branch
// CHECK: nn.conv {{.*}} pads = [1, 1, 1, 1] activation = relu6 : ({{.*}}, tensor<2x2x3x3xf32>, tensor<2xf32>)
func.func @every_kind_of_branch(%x: !x) -> !x {
  %a = nn.constant #a
  %v = nn.constant #v
  %k = nn.constant dense<[[[0.1]], [[-0.2]]]> : tensor<2x1x1xf32>
  %w11 = nn.constant #w11
  %w13 = nn.constant #w13
  %w31 = nn.constant #w31
  %d33 = nn.constant #d33
  %0 = nn.conv %x, %w13, %a pads = [0, 1, 0, 1] : (!x, !w13, !c) -> !x
  %1 = nn.conv %x, %w31 padding = same_upper : (!x, !w31) -> !x
  %2 = nn.conv %x, %d33, %v groups = 2 pads = [1, 1, 1, 1] : (!x, !d33, !c) -> !x
  %3 = nn.conv %x, %w11 : (!x, !w11) -> !x
  %4 = nn.batch_norm %3 mean = %a variance = %v gamma = %a : (!x, !c, !c, !c) -> !x
  %5 = nn.batch_norm %x mean = %v variance = %v gamma = %a : (!x, !c, !c, !c) -> !x
  %6 = nn.add_n %0, %1, %4 : (!x, !x, !x) -> !x
  %7 = nn.sub %6, %2 : (!x, !x) -> !x
  %8 = nn.sub %5, %7 : (!x, !x) -> !x
  %9 = nn.mul %8, %k : (!x, tensor<2x1x1xf32>) -> !x
  %10 = nn.add %x, %9 activation = relu6 : (!x, !x) -> !x
  return %10 : !x
}

!o = tensor<?x?x?x4xf32>
!i = tensor<?x?x?x2xf32>
// CHECK-LABEL: @strided_dilated_depthwise
// CHECK: nn.conv {{.*}} filter_layout = hwim strides = [2, 2] dilations = [2, 2] pads = [2, 2, 2, 2]
// CHECK-SAME: tensor<3x3x2x2xf32>
func.func @strided_dilated_depthwise(%x: !i) -> !o {
  %w33 = nn.constant dense<0.5> : tensor<3x3x2x2xf32>
  %w11 = nn.constant dense<[[[[1.0, 2.0, -3.0, 0.5]]]]> : tensor<1x1x1x4xf32>
  %0 = nn.conv %x, %w11 layout = channels_last filter_layout = "1hwo" strides = [2, 2] : (!i, tensor<1x1x1x4xf32>) -> !o
  %1 = nn.conv %x, %w33 layout = channels_last filter_layout = hwim strides = [2, 2] dilations = [2, 2] pads = [2, 2, 2, 2]
      : (!i, tensor<3x3x2x2xf32>) -> !o
  %2 = nn.sub %0, %1 : (!o, !o) -> !o
  return %2 : !o
}

// CHECK-LABEL: @beside_other_operands
// CHECK: %[[A:.*]] = nn.conv
// CHECK: nn.sub %arg1, %[[A]]
// CHECK: %[[B:.*]] = nn.conv
// CHECK: nn.add_n %arg1, %[[B]] :
func.func @beside_other_operands(%x: !x, %y: !x) -> (!x, !x) {
  %a = nn.constant #a
  %w11 = nn.constant #w11
  %w13 = nn.constant #w13
  %0 = nn.conv %x, %w13, %a pads = [0, 1, 0, 1] : (!x, !w13, !c) -> !x
  %1 = nn.conv %x, %w11, %a : (!x, !w11, !c) -> !x
  %2 = nn.sub %y, %0 : (!x, !x) -> !x
  %3 = nn.add %2, %1 : (!x, !x) -> !x
  %4 = nn.conv %x, %w11, %a : (!x, !w11, !c) -> !x
  %5 = nn.add_n %x, %y, %4 : (!x, !x, !x) -> !x
  return %3, %5 : !x, !x
}

// The inner sum has a third operand, so the batch norm over it has to stay.
// CHECK-LABEL: @below_a_batch_norm
// CHECK: nn.conv
// CHECK: nn.add
// CHECK: nn.batch_norm
// CHECK: nn.add
func.func @below_a_batch_norm(%x: !x, %y: !x) -> !x {
  %a = nn.constant #a
  %v = nn.constant #v
  %w11 = nn.constant #w11
  %0 = nn.conv %x, %w11, %a : (!x, !w11, !c) -> !x
  %1 = nn.add_n %x, %0, %y : (!x, !x, !x) -> !x
  // WHY: remark: batch norm stays
  %2 = nn.batch_norm %1 mean = %a variance = %v gamma = %a : (!x, !c, !c, !c) -> !x
  // WHY: remark: branches stay apart: no op before nn.add can hold
  %3 = nn.add %2, %y : (!x, !x) -> !x
  return %3 : !x
}

// The conv carries the sum, because the broadcast operand cannot stand for it.
// CHECK-LABEL: @beside_a_broadcast_operand
// CHECK: %[[C:.*]] = nn.conv
// CHECK: nn.add %[[C]], %arg1
func.func @beside_a_broadcast_operand(%x: !x, %y: tensor<2x1x1xf32>) -> !x {
  %w11 = nn.constant #w11
  %w13 = nn.constant #w13
  %0 = nn.conv %x, %w11 : (!x, !w11) -> !x
  %1 = nn.add %0, %y : (!x, tensor<2x1x1xf32>) -> !x
  %2 = nn.conv %x, %w13 pads = [0, 1, 0, 1] : (!x, !w13) -> !x
  %3 = nn.add_n %1, %2 : (!x, !x) -> !x
  return %3 : !x
}

// CHECK-LABEL: @two_groups_behind_copies
// CHECK-COUNT-2: nn.conv
// CHECK: nn.sub
func.func @two_groups_behind_copies(%x: !x, %y: !x) -> !x {
  %w11 = nn.constant #w11
  %copy = nn.identity %x : (!x) -> !x
  %0 = nn.conv %copy, %w11 : (!x, !w11) -> !x
  %1 = nn.conv %y, %w11 : (!x, !w11) -> !x
  %2 = nn.identity %1 : (!x) -> !x
  %3 = nn.sub %0, %2 : (!x, !x) -> !x
  %4 = nn.add %3, %x : (!x, !x) -> !x
  %5 = nn.add %4, %y : (!x, !x) -> !x
  return %5 : !x
}

!m = tensor<3x2xf32>
// CHECK-LABEL: @dense_residual
// CHECK: nn.dense
func.func @dense_residual(%x: !m) -> !m {
  %w = nn.constant dense<[[1.0, 2.0], [-3.0, 0.5]]> : tensor<2x2xf32>
  %a = nn.constant #a
  %0 = nn.dense %x, %w, %a alpha = -0.5 : (!m, tensor<2x2xf32>, !c) -> !m
  %1 = nn.add %0, %x : (!m, !m) -> !m
  return %1 : !m
}

// CHECK-LABEL: @refuses_more_work
// CHECK-COUNT-2: nn.conv
// CHECK: nn.add
// CHECK-COUNT-2: nn.conv
// CHECK: nn.add
func.func @refuses_more_work(%x: !x) -> (!x, !x) {
  %w11 = nn.constant #w11
  %w13 = nn.constant #w13
  %w31 = nn.constant #w31
  %d33 = nn.constant #d33
  %0 = nn.conv %x, %w13 pads = [0, 1, 0, 1] : (!x, !w13) -> !x
  %1 = nn.conv %x, %w31 pads = [1, 0, 1, 0] : (!x, !w31) -> !x
  // WHY: remark: branches stay apart: one kernel would cost more than the branches of nn.add
  %2 = nn.add %0, %1 : (!x, !x) -> !x
  %3 = nn.conv %x, %w11 : (!x, !w11) -> !x
  %4 = nn.conv %x, %d33 groups = 2 pads = [1, 1, 1, 1] : (!x, !d33) -> !x
  // WHY: remark: branches stay apart: one kernel would cost more
  %5 = nn.add %3, %4 : (!x, !x) -> !x
  return %2, %5 : !x, !x
}

// CHECK-LABEL: @refuses_convs_that_cannot_go
// CHECK: nn.conv
// CHECK: nn.add
// CHECK: nn.conv
// CHECK: nn.add
// CHECK: nn.conv
// CHECK: nn.add
// CHECK: nn.conv_transpose
// CHECK: nn.add
func.func @refuses_convs_that_cannot_go(%x: !x, %open: !w11) -> (!x, !x, !x, !x, !x) {
  %w11 = nn.constant #w11
  %0 = nn.conv %x, %w11 : (!x, !w11) -> !x
  // WHY: remark: {{.*}} the result of nn.conv has another user
  %1 = nn.add %0, %x : (!x, !x) -> !x
  %2 = nn.conv %x, %w11 activation = relu : (!x, !w11) -> !x
  // WHY: remark: {{.*}} nn.conv has an activation
  %3 = nn.add %2, %x : (!x, !x) -> !x
  %4 = nn.conv %x, %open : (!x, !w11) -> !x
  // WHY: remark: {{.*}} the weight of nn.conv is not constant
  %5 = nn.add %4, %x : (!x, !x) -> !x
  %6 = nn.conv_transpose %x, %w11 : (!x, !w11) -> !x
  // WHY: remark: {{.*}} nn.conv_transpose has no fixed window
  %7 = nn.add %6, %x : (!x, !x) -> !x
  return %0, %1, %3, %5, %7 : !x, !x, !x, !x, !x
}

!s = tensor<1x2x1x1xf32>
!any = tensor<1x2x?x?xf32>
// CHECK-LABEL: @refuses_windows_that_do_not_line_up
// CHECK: nn.conv
// CHECK: nn.add
// CHECK: nn.conv
// CHECK: nn.add
// CHECK: nn.conv
// CHECK: nn.add
func.func @refuses_windows_that_do_not_line_up(%x: !x, %any: !any) -> (!x, !x, !any) {
  %w11 = nn.constant #w11
  %w55 = nn.constant dense<0.5> : tensor<2x2x5x5xf32>
  %0 = nn.conv %x, %w11 strides = [2, 2] pads = [2, 2, 2, 2] : (!x, !w11) -> !x
  // WHY: remark: {{.*}} the branches of nn.add have different strides
  %1 = nn.add %0, %x : (!x, !x) -> !x
  %2 = nn.conv %x, %w55 : (!x, tensor<2x2x5x5xf32>) -> !s
  // WHY: remark: {{.*}} a branch of nn.add is broadcast
  %3 = nn.add %2, %x : (!s, !x) -> !x
  %4 = nn.mean %any axes = [2, 3] keep_dims : (!any) -> !any
  %5 = nn.conv %4, %w11 pads = [1, 1, 1, 1] : (!any, !w11) -> !any
  // WHY: remark: {{.*}} the branches of nn.add can differ in size
  %6 = nn.add %5, %4 : (!any, !any) -> !any
  return %1, %3, %6 : !x, !x, !any
}

// CHECK-LABEL: @refuses_a_scale_along_the_width
// CHECK: nn.conv
// CHECK: nn.mul
// CHECK: nn.add
func.func @refuses_a_scale_along_the_width(%x: !x) -> !x {
  %w11 = nn.constant #w11
  %k = nn.constant dense<[1.0, 2.0, 3.0, 4.0, 5.0]> : tensor<5xf32>
  %0 = nn.conv %x, %w11 : (!x, !w11) -> !x
  %1 = nn.mul %x, %k : (!x, tensor<5xf32>) -> !x
  // WHY: remark: {{.*}} the branches of nn.add differ in their channels
  %2 = nn.add %0, %1 : (!x, !x) -> !x
  return %2 : !x
}

!g = tensor<1x6x2xf32>
// CHECK-LABEL: @refuses_groups_that_do_not_nest
// CHECK-COUNT-2: nn.conv
// CHECK: nn.add
func.func @refuses_groups_that_do_not_nest(%x: !g) -> !g {
  %halves = nn.constant dense<1.0> : tensor<6x3x1xf32>
  %thirds = nn.constant dense<1.0> : tensor<6x2x1xf32>
  %0 = nn.conv %x, %halves groups = 2 : (!g, tensor<6x3x1xf32>) -> !g
  %1 = nn.conv %x, %thirds groups = 3 : (!g, tensor<6x2x1xf32>) -> !g
  // WHY: remark: {{.*}} the groups in the branches of nn.add do not nest
  %2 = nn.add %0, %1 : (!g, !g) -> !g
  return %2 : !g
}

// Cutting the identity out of `x - y` would leave a negation of y.
// CHECK-LABEL: @refuses_to_leave_a_negation
// CHECK: nn.conv
// CHECK: nn.sub
// CHECK: nn.add
func.func @refuses_to_leave_a_negation(%x: !x, %y: !x) -> !x {
  %w11 = nn.constant #w11
  %0 = nn.conv %x, %w11 : (!x, !w11) -> !x
  %1 = nn.sub %x, %y : (!x, !x) -> !x
  // WHY: remark: {{.*}} another operand of nn.add stands between the branches
  %2 = nn.add %1, %0 : (!x, !x) -> !x
  return %2 : !x
}

// %0 is a term twice over: as the input of %1, and as a conv of %x beside %2. It can be merged only once.
// CHECK-LABEL: @a_branch_feeds_another
// CHECK-COUNT-3: nn.conv
// CHECK: nn.add_n
// CHECK-COUNT-3: nn.conv
// CHECK: nn.add
func.func @a_branch_feeds_another(%x: !x, %y: !x) -> (!x, !x) {
  %w = nn.constant #w11
  %u = nn.constant #w13
  %0 = nn.conv %x, %w : (!x, !w11) -> !x
  %1 = nn.conv %0, %u pads = [0, 1, 0, 1] : (!x, !w13) -> !x
  %2 = nn.conv %x, %u pads = [0, 1, 0, 1] : (!x, !w13) -> !x
  %3 = nn.add_n %0, %1, %2, %y : (!x, !x, !x, !x) -> !x
  %4 = nn.conv %y, %w : (!x, !w11) -> !x
  %5 = nn.conv %4, %u pads = [0, 1, 0, 1] : (!x, !w13) -> !x
  %6 = nn.conv %y, %u pads = [0, 1, 0, 1] : (!x, !w13) -> !x
  %7 = nn.add %4, %6 : (!x, !x) -> !x
  %8 = nn.add %7, %5 : (!x, !x) -> !x
  return %3, %8 : !x, !x
}

// CHECK-LABEL: @a_copy_that_knows_other_sizes
// CHECK: nn.conv
func.func @a_copy_that_knows_other_sizes(%y: tensor<1x2x?x5xf32>) -> tensor<1x2x?x5xf32> {
  %w = nn.constant #w11
  %0 = nn.conv %y, %w : (tensor<1x2x?x5xf32>, !w11) -> tensor<1x2x?x5xf32>
  %1 = nn.identity %y : (tensor<1x2x?x5xf32>) -> tensor<?x2x?x5xf32>
  %2 = nn.add %0, %1 : (tensor<1x2x?x5xf32>, tensor<?x2x?x5xf32>) -> tensor<1x2x?x5xf32>
  return %2 : tensor<1x2x?x5xf32>
}
