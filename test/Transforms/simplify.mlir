// RUN: nn-opt --nn-simplify %s | FileCheck %s
// RUN: nn-compare --passes=nn-simplify %s

!x = tensor<2x3xf32>
!t = tensor<3x2xf32>

// CHECK-LABEL: @equal_ops_and_dead_ones
// CHECK-NEXT: %[[SUM:.*]] = nn.add %arg0, %arg1
// CHECK-NEXT: nn.mul %[[SUM]], %[[SUM]]
// CHECK-NEXT: return
func.func @equal_ops_and_dead_ones(%a: !x, %b: !x) -> !x {
  %0 = nn.add %a, %b : (!x, !x) -> !x
  %1 = nn.add %b, %a : (!x, !x) -> !x
  %2 = nn.tanh %1 : (!x) -> !x
  %3 = nn.mul %0, %1 : (!x, !x) -> !x
  return %3 : !x
}

// CHECK-LABEL: @constants
// CHECK-NEXT: nn.constant dense<{{\[}}[-1.0{{.*}}, -4.0{{.*}}], [2.0{{.*}}, -5.0{{.*}}], [-3.0{{.*}}, 6.0{{.*}}]]>
// CHECK-NEXT: nn.matmul
func.func @constants(%x: !x) -> tensor<2x2xf32> {
  %w = nn.constant dense<[[1.0, -2.0, 3.0], [4.0, 5.0, -6.0]]> : !x
  %0 = nn.neg %w : (!x) -> !x
  %1 = nn.transpose %0 permutation = [1, 0] : (!x) -> !t
  %2 = nn.matmul %x, %1 : (!x, !t) -> tensor<2x2xf32>
  return %2 : tensor<2x2xf32>
}

!first = tensor<2x3x4xf32>
!last = tensor<3x4x2xf32>

// CHECK-LABEL: @transposes_around_elementwise_ops
// CHECK-NOT: nn.transpose
// CHECK: nn.constant {{.*}} : tensor<2x1x1xf32>
// CHECK-NOT: nn.transpose
// CHECK: return
func.func @transposes_around_elementwise_ops(%a: !first, %b: !first) -> !first {
  %k = nn.constant dense<[2.0, -3.0]> : tensor<2xf32>
  %0 = nn.transpose %a permutation = [1, 2, 0] : (!first) -> !last
  %1 = nn.transpose %b permutation = [1, 2, 0] : (!first) -> !last
  %2 = nn.mul %0, %k : (!last, tensor<2xf32>) -> !last
  %3 = nn.sub %2, %1 : (!last, !last) -> !last
  %4 = nn.transpose %3 permutation = [2, 0, 1] : (!last) -> !first
  return %4 : !first
}

// CHECK-LABEL: @transposes_that_merge
// CHECK-NEXT: nn.relu %arg0
// CHECK-NEXT: nn.transpose %{{.*}} permutation = [2, 1, 0]
// CHECK-NEXT: return
func.func @transposes_that_merge(%a: !first) -> tensor<4x3x2xf32> {
  %0 = nn.transpose %a permutation = [1, 2, 0] : (!first) -> !last
  %1 = nn.relu %0 : (!last) -> !last
  %2 = nn.transpose %1 permutation = [1, 0, 2] : (!last) -> tensor<4x3x2xf32>
  return %2 : tensor<4x3x2xf32>
}

// CHECK-LABEL: @transpose_of_ones_into_reshape
// CHECK-NEXT: nn.reshape %arg0 shape = [6]
// CHECK-NEXT: return
func.func @transpose_of_ones_into_reshape(%a: tensor<2x1x3xf32>) -> tensor<6xf32> {
  %0 = nn.transpose %a permutation = [1, 0, 2] : (tensor<2x1x3xf32>) -> tensor<1x2x3xf32>
  %1 = nn.reshape %0 shape = [6] : (tensor<1x2x3xf32>) -> tensor<6xf32>
  return %1 : tensor<6xf32>
}

// CHECK-LABEL: @concats
// CHECK-NEXT: nn.concat %arg0, %arg1, %arg0 axis = 0
// CHECK-NEXT: return %{{.*}}, %arg1
func.func @concats(%a: !x, %b: !x) -> (tensor<6x3xf32>, !x) {
  %0 = nn.concat %b, %a axis = 0 : (!x, !x) -> tensor<4x3xf32>
  %1 = nn.concat %a, %0 axis = 0 : (!x, tensor<4x3xf32>) -> tensor<6x3xf32>
  %2:2 = nn.split %b axis = 1 sizes = [1, 2] : (!x) -> (tensor<2x1xf32>, tensor<2x2xf32>)
  %3 = nn.concat %2#0, %2#1 axis = 1 : (tensor<2x1xf32>, tensor<2x2xf32>) -> !x
  return %1, %3 : tensor<6x3xf32>, !x
}

// CHECK-LABEL: @product_and_bias
// CHECK: nn.dense %arg0, %{{.*}}, %{{.*}} :
// CHECK-NEXT: return
func.func @product_and_bias(%x: !x) -> tensor<2x2xf32> {
  %w = nn.constant dense<[[1.0, -2.0], [3.0, 4.0], [5.0, -6.0]]> : !t
  %b = nn.constant dense<[0.5, -1.5]> : tensor<2xf32>
  %0 = nn.matmul %x, %w : (!x, !t) -> tensor<2x2xf32>
  %1 = nn.add %b, %0 : (tensor<2xf32>, tensor<2x2xf32>) -> tensor<2x2xf32>
  return %1 : tensor<2x2xf32>
}

!image = tensor<1x2x5xf32>
!one = tensor<1x1x5xf32>

// CHECK-LABEL: @siblings_under_a_concat
// CHECK: nn.constant dense<[0.0{{.*}}, 5.0{{.*}}, -1.5{{.*}}]>
// CHECK-NEXT: nn.conv {{.*}} -> tensor<1x3x5xf32>
// CHECK-NEXT: nn.tanh
// CHECK-NEXT: return
func.func @siblings_under_a_concat(%x: !image) -> tensor<1x3x5xf32> {
  %v = nn.constant dense<[[[1.0], [-2.0]]]> : tensor<1x2x1xf32>
  %w = nn.constant dense<[[[3.0], [0.5]], [[-1.0], [4.0]]]> : tensor<2x2x1xf32>
  %b = nn.constant dense<[0.5, -1.5]> : tensor<2xf32>
  %0 = nn.conv %x, %v : (!image, tensor<1x2x1xf32>) -> !one
  %1 = nn.conv %x, %w, %b : (!image, tensor<2x2x1xf32>, tensor<2xf32>) -> !image
  %2 = nn.tanh %0 : (!one) -> !one
  %3 = nn.tanh %1 : (!image) -> !image
  %4 = nn.concat %2, %3 axis = 1 : (!one, !image) -> tensor<1x3x5xf32>
  return %4 : tensor<1x3x5xf32>
}

!column = tensor<2x1xf32>

// CHECK-LABEL: @small_siblings_with_a_split
// CHECK: nn.matmul {{.*}} -> tensor<2x4xf32>
// CHECK-NEXT: nn.split %{{.*}} axis = 1 sizes = [1, 2, 1]
// CHECK-NEXT: return
func.func @small_siblings_with_a_split(%x: !x) -> (!column, tensor<2x2xf32>, !column) {
  %u = nn.constant dense<[[1.0], [-2.0], [3.0]]> : tensor<3x1xf32>
  %v = nn.constant dense<[[1.0, -2.0], [3.0, 4.0], [5.0, -6.0]]> : !t
  %w = nn.constant dense<[[7.0], [0.5], [-1.0]]> : tensor<3x1xf32>
  %0 = nn.matmul %x, %u : (!x, tensor<3x1xf32>) -> !column
  %1 = nn.matmul %x, %v : (!x, !t) -> tensor<2x2xf32>
  %2 = nn.matmul %x, %w : (!x, tensor<3x1xf32>) -> !column
  return %0, %1, %2 : !column, tensor<2x2xf32>, !column
}
