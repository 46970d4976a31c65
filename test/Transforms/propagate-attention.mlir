// A scale crosses a product of two tensors, and a gather.
// RUN: nn-opt --nn-fuse=explain %s 2> %t | FileCheck %s --implicit-check-not='nn.{{mul|div}}'
// RUN: grep remark: %t | FileCheck %s --check-prefix=WHY
// RUN: nn-compare --passes=nn-fuse %s

!x = tensor<2x3x2xf32>
!k = tensor<2x2x3xf32>
!y = tensor<2x3x3xf32>
!w = tensor<2x2xf32>
!s = tensor<f32>
#w = dense<[[1.0, -2.0], [0.5, 3.0]]> : !w

// CHECK-LABEL: @to_the_operand_that_has_weights
// CHECK: dense<{{\[\[}}-2.500000e-01, 5.000000e-01]
func.func @to_the_operand_that_has_weights(%q: !x, %x: !x) -> !y {
  %w = nn.constant #w
  %s = nn.constant dense<-4.0> : !s
  %0 = nn.matmul %x, %w : (!x, !w) -> !x
  %1 = nn.transpose %0 permutation = [0, 2, 1] : (!x) -> !k
  %2 = nn.matmul %q, %1 : (!x, !k) -> !y
  %3 = nn.div %2, %s : (!y, !s) -> !y
  return %3 : !y
}

// Only the columns of the queries change, each head's by its own scale.
// CHECK-LABEL: @for_each_head_of_one_projection
// CHECK: dense<{{\[\[}}1.000000e+00, 2.000000e+00, 3.000000e+00, 4.000000e+00, 1.000000e+01, 1.200000e+01, -7.000000e+00, -8.000000e+00]]>
func.func @for_each_head_of_one_projection(%x: tensor<3x1xf32>) -> !y {
  %w = nn.constant dense<[[1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0, 8.0]]> : tensor<1x8xf32>
  %first = nn.constant dense<0> : tensor<i64>
  %last = nn.constant dense<-1> : tensor<i64>
  %s = nn.constant dense<[[[2.0]], [[-1.0]]]> : tensor<2x1x1xf32>
  %0 = nn.matmul %x, %w : (tensor<3x1xf32>, tensor<1x8xf32>) -> tensor<3x8xf32>
  %1 = nn.reshape %0 shape = [3, 2, 2, 2] : (tensor<3x8xf32>) -> tensor<3x2x2x2xf32>
  %2 = nn.transpose %1 permutation = [1, 2, 0, 3] : (tensor<3x2x2x2xf32>) -> tensor<2x2x3x2xf32>
  %q = nn.gather %2, %last axis = 0 : (tensor<2x2x3x2xf32>, tensor<i64>) -> !x
  %k = nn.gather %2, %first axis = 0 : (tensor<2x2x3x2xf32>, tensor<i64>) -> !x
  %3 = nn.transpose %k permutation = [0, 2, 1] : (!x) -> !k
  %4 = nn.matmul %q, %3 : (!x, !k) -> !y
  %5 = nn.mul %4, %s : (!y, tensor<2x1x1xf32>) -> !y
  return %5 : !y
}

// CHECK-LABEL: @refusals
// CHECK-COUNT-3: nn.mul
func.func @refusals(%x: !x, %k: !k) -> (!y, !y, !y) {
  %w = nn.constant #w
  %s = nn.constant dense<-4.0> : !s
  %f = nn.constant dense<[1.0, -2.0, 3.0]> : tensor<3xf32>
  %0 = nn.matmul %x, %w : (!x, !w) -> !x
  %1 = nn.matmul %0, %k : (!x, !k) -> !y
  // WHY: scale stays: backward, the scale varies along axis 2, and neither operand of nn.matmul is constant
  %2 = nn.mul %1, %f : (!y, tensor<3xf32>) -> !y
  %3 = nn.matmul %x, %w : (!x, !w) -> !x
  %4 = nn.transpose %3 permutation = [0, 2, 1] : (!x) -> !k
  %5 = nn.matmul %3, %4 : (!x, !k) -> !y
  // WHY: scale stays: backward, paths that meet at
  %6 = nn.mul %5, %s : (!y, !s) -> !y
  %twice = nn.constant dense<[1, 0, 1]> : tensor<3xi64>
  %7 = nn.matmul %x, %w : (!x, !w) -> !x
  %8 = nn.gather %7, %twice axis = 2 : (!x, tensor<3xi64>) -> !y
  // WHY: mul and add stay: backward, paths that meet at nn.gather would need different changes
  %9 = nn.mul %8, %f : (!y, tensor<3xf32>) -> !y
  %10 = nn.add %9, %f : (!y, tensor<3xf32>) -> !y
  return %2, %6, %10 : !y, !y, !y
}
