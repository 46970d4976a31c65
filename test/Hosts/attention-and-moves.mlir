// Scales across products of two tensors, x + x, and ops that only move data.
// RUN: %S/Inputs/fold-and-run.py %nn_plugin %S/Inputs/tosa-layers.mlir %s | FileCheck %s

!q = tensor<2x3x4xf32>
!k = tensor<2x4x5xf32>
!scores = tensor<2x3x5xf32>

// CHECK-LABEL: @tosa_attention:
// CHECK-NEXT: tosa.matmul
// CHECK-NEXT: tosa.matmul
// CHECK-NEXT: return
func.func @tosa_attention(%x: !q, %k: !k) -> !scores {
  %w = "tosa.const"() <{values = dense_resource<random> : tensor<2x4x4xf32>}> : () -> tensor<2x4x4xf32>
  %s = "tosa.const"() <{values = dense_resource<random> : tensor<2x1x1xf32>}> : () -> tensor<2x1x1xf32>
  %zero = "tosa.const"() <{values = dense<0.0> : !one}> : () -> !one
  %shift = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %0 = tosa.matmul %x, %w, %zero, %zero : (!q, tensor<2x4x4xf32>, !one, !one) -> !q
  %1 = tosa.matmul %0, %k, %zero, %zero : (!q, !k, !one, !one) -> !scores
  %2 = tosa.mul %1, %s, %shift : (!scores, tensor<2x1x1xf32>, tensor<1xi8>) -> !scores
  return %2 : !scores
}

// The second product starts from ones, which a scale would miss.
// CHECK-LABEL: @linalg_attention:
// CHECK-NEXT: linalg.batch_matmul
// CHECK-NEXT: linalg.batch_matmul
// CHECK-NEXT: linalg.batch_matmul
// CHECK-NEXT: linalg.batch_matmul
// CHECK-NEXT: linalg.mul
// CHECK-NEXT: return
func.func @linalg_attention(%x: !q, %k: !k) -> (!scores, !scores) {
  %w = arith.constant dense_resource<random> : tensor<2x4x4xf32>
  %v = arith.constant dense_resource<random> : tensor<2x4x4xf32>
  %s = arith.constant dense<-0.3> : !scores
  %none = arith.constant dense<0.0> : !q
  %zeros = arith.constant dense<0.0> : !scores
  %ones = arith.constant dense<1.0> : !scores
  %empty = tensor.empty() : !scores
  %0 = linalg.batch_matmul ins(%x, %w : !q, tensor<2x4x4xf32>) outs(%none : !q) -> !q
  %1 = linalg.batch_matmul ins(%0, %k : !q, !k) outs(%zeros : !scores) -> !scores
  %2 = linalg.mul ins(%1, %s : !scores, !scores) outs(%empty : !scores) -> !scores
  %3 = linalg.batch_matmul ins(%x, %v : !q, tensor<2x4x4xf32>) outs(%none : !q) -> !q
  %4 = linalg.batch_matmul ins(%3, %k : !q, !k) outs(%ones : !scores) -> !scores
  %5 = linalg.mul ins(%4, %s : !scores, !scores) outs(%empty : !scores) -> !scores
  return %2, %5 : !scores, !scores
}

// CHECK-LABEL: @reversed_and_doubled:
// CHECK-NEXT: tosa.conv2d
// CHECK-NEXT: return
func.func @reversed_and_doubled(%x: !c3) -> !c4 {
  %0 = tosa.reverse %x {axis = 3 : i32} : (!c3) -> !c3
  %1 = call @batch_norm_c3(%0) : (!c3) -> !c3
  %2 = call @conv1x1_3_to_4(%1) : (!c3) -> !c4
  %3 = tosa.add %2, %2 : (!c4, !c4) -> !c4
  return %3 : !c4
}

// CHECK-LABEL: @cropped:
// CHECK-NEXT: tosa.conv2d
// CHECK-NEXT: return
func.func @cropped(%x: !c3) -> tensor<2x4x5x4xf32> {
  %start = tosa.const_shape {values = dense<[0, 1, 0, 0]> : tensor<4xindex>} : () -> !tosa.shape<4>
  %size = tosa.const_shape {values = dense<[2, 4, 5, 4]> : tensor<4xindex>} : () -> !tosa.shape<4>
  %0 = call @conv3x3_3_to_4(%x) : (!c3) -> !c4
  %1 = tosa.slice %0, %start, %size : (!c4, !tosa.shape<4>, !tosa.shape<4>) -> tensor<2x4x5x4xf32>
  return %1 : tensor<2x4x5x4xf32>
}

// CHECK-LABEL: @space_to_batch:
// CHECK-NEXT: tosa.conv2d
// CHECK-NEXT: return
func.func @space_to_batch(%x: tensor<1x10x6x3xf32>) -> tensor<1x10x6x4xf32> {
  %split = tosa.const_shape {values = dense<[5, 2, 6, 3]> : tensor<4xindex>} : () -> !tosa.shape<4>
  %whole = tosa.const_shape {values = dense<[1, 10, 6, 4]> : tensor<4xindex>} : () -> !tosa.shape<4>
  %0 = tosa.reshape %x, %split : (tensor<1x10x6x3xf32>, !tosa.shape<4>) -> tensor<5x2x6x3xf32>
  %1 = tosa.transpose %0 {perms = array<i32: 1, 0, 2, 3>} : (tensor<5x2x6x3xf32>) -> !c3
  %2 = call @conv3x3_3_to_4(%1) : (!c3) -> !c4
  %3 = tosa.transpose %2 {perms = array<i32: 1, 0, 2, 3>} : (!c4) -> tensor<5x2x6x4xf32>
  %4 = tosa.reshape %3, %whole : (tensor<5x2x6x4xf32>, !tosa.shape<4>) -> tensor<1x10x6x4xf32>
  return %4 : tensor<1x10x6x4xf32>
}
