// Layers as IREE writes them: convolutions as generics, average pools as sums, and weights that are reversed.
// RUN: %S/Inputs/fold-and-run.py %nn_plugin %S/Inputs/linalg-layers.mlir %s | FileCheck %s

!padded = tensor<2x7x8x3xf32>
!kernel = tensor<3x3x3x4xf32>
#convolution = {iterator_types = ["parallel", "parallel", "parallel", "parallel", "reduction", "reduction", "reduction"],
    indexing_maps = [affine_map<(n, h, w, o, y, x, i) -> (n, h + y, w + x, i)>,
                     affine_map<(n, h, w, o, y, x, i) -> (y, x, i, o)>,
                     affine_map<(n, h, w, o, y, x, i) -> (n, h, w, o)>]}

func.func private @generic3x3(%x: !c3, %w: !kernel) -> !c4 {
  %zero = arith.constant 0.0 : f32
  %0 = tensor.pad %x low[0, 1, 1, 0] high[0, 1, 1, 0] {
  ^bb0(%i: index, %j: index, %k: index, %l: index):
    tensor.yield %zero : f32
  } : !c3 to !padded
  %zeros = arith.constant dense<0.0> : !c4
  %1 = linalg.generic #convolution ins(%0, %w : !padded, !kernel) outs(%zeros : !c4) {
  ^bb0(%a: f32, %b: f32, %out: f32):
    %p = arith.mulf %a, %b : f32
    %r = arith.addf %out, %p : f32
    linalg.yield %r : f32
  } -> !c4
  return %1 : !c4
}

// CHECK-LABEL: @generic_branches:
// CHECK-NEXT: tensor.pad
// CHECK-NEXT: arith.mulf
// CHECK-NEXT: arith.addf
// CHECK-NEXT: return
func.func @generic_branches(%x: !c3) -> !c4 {
  %v = arith.constant dense_resource<random> : !kernel
  %w = arith.constant dense_resource<random> : !kernel
  %0 = call @generic3x3(%x, %v) : (!c3, !kernel) -> !c4
  %1 = call @generic3x3(%x, %w) : (!c3, !kernel) -> !c4
  %2 = call @batch_norm_c4(%1) : (!c4) -> !c4
  %3 = arith.addf %0, %2 : !c4
  return %3 : !c4
}

// CHECK-LABEL: @reversed_weights:
// CHECK-NEXT: tensor.pad
// CHECK-NEXT: arith.mulf
// CHECK-NEXT: arith.addf
// CHECK-NEXT: return
func.func @reversed_weights(%x: !c3) -> !c4 {
  %w = arith.constant dense_resource<random> : tensor<3x3x4x3xf32>
  %empty = tensor.empty() : !kernel
  %reversed = linalg.generic {indexing_maps = [affine_map<(y, x, i, o) -> (2 - y, 2 - x, o, i)>, #ijkl],
      iterator_types = ["parallel", "parallel", "parallel", "parallel"]}
      ins(%w : tensor<3x3x4x3xf32>) outs(%empty : !kernel) {
  ^bb0(%a: f32, %out: f32):
    linalg.yield %a : f32
  } -> !kernel
  %0 = call @generic3x3(%x, %reversed) : (!c3, !kernel) -> !c4
  %1 = call @batch_norm_c4(%0) : (!c4) -> !c4
  return %1 : !c4
}

// CHECK-LABEL: @average_pool:
// CHECK-NEXT: linalg.conv_2d_nhwc_hwcf
// CHECK-NEXT: linalg.pooling_nhwc_sum
// CHECK-NEXT: return
func.func @average_pool(%x: tensor<2x7x8x3xf32>) -> !c4 {
  %0 = call @conv1x1_3_to_4_on_2x7x8(%x) : (tensor<2x7x8x3xf32>) -> tensor<2x7x8x4xf32>
  %zeros = arith.constant dense<0.0> : !c4
  %window = tensor.empty() : tensor<3x3xf32>
  %1 = linalg.pooling_nhwc_sum ins(%0, %window : tensor<2x7x8x4xf32>, tensor<3x3xf32>) outs(%zeros : !c4) -> !c4
  %count = arith.constant dense<9.0> : !c4
  %2 = arith.divf %1, %count : !c4
  %3 = call @batch_norm_c4(%2) : (!c4) -> !c4
  return %3 : !c4
}

// One runs along the rows and one along the columns.
// CHECK-LABEL: @crossed_windows:
// CHECK-NEXT: unchanged
!square = tensor<3x3x2xf32>
!taps = tensor<2x2x2xf32>
#loops = ["parallel", "parallel", "parallel", "reduction", "reduction"]
#weights = affine_map<(h, w, o, t, i) -> (t, i, o)>
#result = affine_map<(h, w, o, t, i) -> (h, w, o)>
func.func @crossed_windows(%x: !square) -> !square {
  %w = arith.constant dense_resource<random> : !taps
  %zero = arith.constant 0.0 : f32
  %zeros = arith.constant dense<0.0> : !square
  %taller = tensor.pad %x low[1, 0, 0] high[0, 0, 0] {
  ^bb0(%i: index, %j: index, %k: index):
    tensor.yield %zero : f32
  } : !square to tensor<4x3x2xf32>
  %0 = linalg.generic {indexing_maps = [affine_map<(h, w, o, t, i) -> (h + t, w, i)>, #weights, #result],
      iterator_types = #loops} ins(%taller, %w : tensor<4x3x2xf32>, !taps) outs(%zeros : !square) {
  ^bb0(%a: f32, %b: f32, %out: f32):
    %p = arith.mulf %a, %b : f32
    %r = arith.addf %out, %p : f32
    linalg.yield %r : f32
  } -> !square
  %wider = tensor.pad %x low[0, 1, 0] high[0, 0, 0] {
  ^bb0(%i: index, %j: index, %k: index):
    tensor.yield %zero : f32
  } : !square to tensor<3x4x2xf32>
  %1 = linalg.generic {indexing_maps = [affine_map<(h, w, o, t, i) -> (h, w + t, i)>, #weights, #result],
      iterator_types = #loops} ins(%wider, %w : tensor<3x4x2xf32>, !taps) outs(%zeros : !square) {
  ^bb0(%a: f32, %b: f32, %out: f32):
    %p = arith.mulf %a, %b : f32
    %r = arith.addf %out, %p : f32
    linalg.yield %r : f32
  } -> !square
  %2 = arith.addf %0, %1 : !square
  return %2 : !square
}
