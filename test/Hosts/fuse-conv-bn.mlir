// --fuse-conv-bn takes the chains of arithmetic that follow a layer, and no others.
// RUN: %S/Inputs/fold-and-run.py %nn_plugin %S/Inputs/tosa-layers.mlir %s --pass fuse-conv-bn \
// RUN:   | FileCheck %s --check-prefixes=CHECK,TOSA
// RUN: %S/Inputs/fold-and-run.py %nn_plugin %S/Inputs/tosa-layers.mlir %s --pass fuse-conv-bn --lower-tosa \
// RUN:   | FileCheck %s --implicit-check-not=arith.mulf --implicit-check-not=arith.subf

// CHECK-LABEL: @chain:
// TOSA-NEXT: tosa.conv2d
// TOSA-NEXT: return
func.func @chain(%x: !c3) -> !c4 {
  %0 = call @conv3x3_3_to_4(%x) : (!c3) -> !c4
  %1 = call @batch_norm_c4(%0) : (!c4) -> !c4
  return %1 : !c4
}

// CHECK-LABEL: @behind_a_reshape:
// TOSA-NEXT: tosa.conv2d
// TOSA-NEXT: tosa.reshape
// TOSA-NEXT: return
func.func @behind_a_reshape(%x: !c3) -> tensor<2x30x4xf32> {
  %0 = call @conv1x1_3_to_4(%x) : (!c3) -> !c4
  %shape = tosa.const_shape {values = dense<[2, 30, 4]> : tensor<3xindex>} : () -> !tosa.shape<3>
  %1 = tosa.reshape %0, %shape : (!c4, !tosa.shape<3>) -> tensor<2x30x4xf32>
  %2 = call @batch_norm_2x30x4(%1) : (tensor<2x30x4xf32>) -> tensor<2x30x4xf32>
  return %2 : tensor<2x30x4xf32>
}

// TOSA has no groups, so front ends join one convolution for each.
// CHECK-LABEL: @behind_a_concat:
// TOSA-NEXT: tosa.conv2d
// TOSA-NEXT: tosa.conv2d
// TOSA-NEXT: tosa.concat
// TOSA-NEXT: return
func.func @behind_a_concat(%x: !c3, %y: !c3) -> !c4 {
  %0 = call @conv1x1_3_to_2(%x) : (!c3) -> !c2
  %1 = call @conv1x1_3_to_2(%y) : (!c3) -> !c2
  %2 = tosa.concat %0, %1 {axis = 3 : i32} : (!c2, !c2) -> !c4
  %3 = call @batch_norm_c4(%2) : (!c4) -> !c4
  return %3 : !c4
}

// CHECK-LABEL: @behind_a_pool:
// CHECK-NEXT: unchanged
func.func @behind_a_pool(%x: !c3) -> !c4 {
  %0 = call @conv1x1_3_to_4(%x) : (!c3) -> !c4
  %1 = call @max_pool_c4(%0) : (!c4) -> !c4
  %2 = call @positive_batch_norm_c4(%1) : (!c4) -> !c4
  return %2 : !c4
}

// CHECK-LABEL: @before_a_layer:
// CHECK-NEXT: unchanged
func.func @before_a_layer(%x: !c3) -> !c4 {
  %0 = call @batch_norm_c3(%x) : (!c3) -> !c3
  %1 = call @conv1x1_3_to_4(%0) : (!c3) -> !c4
  return %1 : !c4
}
