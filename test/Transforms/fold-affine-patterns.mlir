// populateFoldAffinePatterns, under the greedy driver in both of its orders.
//
// RUN: nn-test-folds %s --test-patterns=sets=affine | FileCheck %s --implicit-check-not='nn.{{batch_norm|mul|add|sub|bias_add}}'
// RUN: nn-test-folds %s --test-patterns='sets=affine top-down' | FileCheck %s --implicit-check-not='nn.{{batch_norm|mul|add|sub|bias_add}}'
// RUN: nn-compare %s --passes='test-patterns{sets=affine}'
// RUN: nn-compare %s --passes='test-patterns{sets=affine top-down}'

// It computes the same as the passes on their own tests.
// RUN: nn-compare %S/fuse-conv-bn.mlir --passes='test-patterns{sets=affine}'
// RUN: nn-compare %S/fuse-bn-scale.mlir --passes='test-patterns{sets=affine}'
// RUN: nn-compare %S/fuse-binary.mlir --passes='test-patterns{sets=affine}'

!x = tensor<1x2x4xf32>
!w = tensor<3x2x1xf32>
!y = tensor<1x3x4xf32>
!c = tensor<3xf32>
!k = tensor<3x1xf32>
#w = dense<[[[1.0], [2.0]], [[3.0], [-4.0]], [[5.0], [-6.0]]]> : !w
#b = dense<[1.0, -2.0, 0.5]> : !c
#k = dense<[[2.0], [-0.5], [4.0]]> : !k

// The batch norm scales by [0.5, -4, 0.5] and shifts by [-0.5, -8, -0.25].
// CHECK-LABEL: @chain
// CHECK-DAG: %[[W:.*]] = nn.constant dense<{{.*}}[1.000000e+00], [2.000000e+00]], {{.}}[6.000000e+00], [-8.000000e+00]], {{.}}[1.000000e+01], [-1.200000e+01]]]>
// CHECK-DAG: %[[B:.*]] = nn.constant dense<[-2.000000e+00, 5.000000e-01, -4.000000e+00]>
// CHECK: %[[Y:.*]] = nn.conv %arg0, %[[W]], %[[B]]
// CHECK: return %[[Y]]
func.func @chain(%x: !x) -> !y {
  %w = nn.constant #w
  %b = nn.constant #b
  %k = nn.constant #k
  %v = nn.constant dense<[4.0, 0.25, 1.0]> : !c
  %0 = nn.conv %x, %w, %b : (!x, !w, !c) -> !y
  %1 = nn.batch_norm %0 mean = %b variance = %v gamma = %b epsilon = 0.0 : (!y, !c, !c, !c) -> !y
  %2 = nn.mul %1, %k : (!y, !k) -> !y
  %3 = nn.sub %2, %k : (!y, !k) -> !y
  return %3 : !y
}

// CHECK-LABEL: @shared_weights
// CHECK-DAG: %[[OLD:.*]] = nn.constant dense<{{.*}}[5.000000e+00], [-6.000000e+00]]]>
// CHECK-DAG: %[[NEW:.*]] = nn.constant dense<{{.*}}[2.000000e+01], [-2.400000e+01]]]>
// CHECK: nn.conv %arg0, %[[NEW]]
// CHECK: nn.conv %arg0, %[[OLD]]
func.func @shared_weights(%x: !x) -> (!y, !y) {
  %w = nn.constant #w
  %k = nn.constant #k
  %0 = nn.conv %x, %w : (!x, !w) -> !y
  %1 = nn.mul %0, %k : (!y, !k) -> !y
  %2 = nn.conv %x, %w : (!x, !w) -> !y
  return %1, %2 : !y, !y
}

// The div is replaced, and the activation becomes an op of its own.
// CHECK-LABEL: @into_another_affine
// CHECK: %[[SCALED:.*]] = nn.mul %arg0
// CHECK-NEXT: nn.relu %[[SCALED]]
func.func @into_another_affine(%y: !y) -> !y {
  %k = nn.constant #k
  %s = nn.constant dense<-3.0> : tensor<f32>
  %0 = nn.div %y, %k : (!y, !k) -> !y
  %1 = nn.mul %0, %s activation = relu : (!y, tensor<f32>) -> !y
  return %1 : !y
}

// The fold creates an affine op, which the pattern must then leave alone.
// CHECK-LABEL: @layer_without_a_bias
// CHECK: %[[PRODUCT:.*]] = nn.matmul
// CHECK: nn.bias_add %[[PRODUCT]]
func.func @layer_without_a_bias(%x: tensor<1x4x2xf32>) -> tensor<1x4x3xf32> {
  %w = nn.constant dense<[[1.0, 2.0, 3.0], [-4.0, 5.0, -6.0]]> : tensor<2x3xf32>
  %b = nn.constant #b
  %v = nn.constant dense<[4.0, 0.25, 1.0]> : !c
  %0 = nn.matmul %x, %w : (tensor<1x4x2xf32>, tensor<2x3xf32>) -> tensor<1x4x3xf32>
  %1 = nn.batch_norm %0 mean = %b variance = %v gamma = %b axis = 2
      : (tensor<1x4x3xf32>, !c, !c, !c) -> tensor<1x4x3xf32>
  return %1 : tensor<1x4x3xf32>
}
