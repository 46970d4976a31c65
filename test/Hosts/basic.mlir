// Storage, types and remarks. The linalg-* and tosa-* tests check results by running them.
// RUN: %respell %s > %t.mlir
// RUN: nn-opt %t.mlir --nn-fuse=explain --verify-diagnostics | FileCheck %s --implicit-check-not=nn.

#all = affine_map<(i, j) -> (i, j)>
#column = affine_map<(i, j) -> (j)>
#affine = {indexing_maps = [#all, #column, #column, #all], iterator_types = ["parallel", "parallel"]}

// The weights are transposed and scaled into a new resource. The old one has another user.
// CHECK-LABEL: func @resource
// CHECK-DAG:     arith.constant dense_resource<weights> : tensor<2x2xf32>
// CHECK-DAG:     %[[W:.*]] = arith.constant dense_resource<folded> : tensor<2x2xf32>
// CHECK:         %[[Y:.*]] = linalg.matmul {host.note} ins(%arg0, %[[W]]
// CHECK-NEXT:    return %[[Y]]
func.func @resource(%x: tensor<1x2xf32>) -> (tensor<1x2xf32>, tensor<2x2xf32>) {
  %stored = arith.constant dense_resource<weights> : tensor<2x2xf32>
  %w = linalg.transpose ins(%stored : tensor<2x2xf32>) outs(%stored : tensor<2x2xf32>) permutation = [1, 0]
  %zero = arith.constant dense<0.0> : tensor<1x2xf32>
  %s = arith.constant dense<[[2.0, -1.0]]> : tensor<1x2xf32>
  %0 = linalg.matmul {host.note} ins(%x, %w : tensor<1x2xf32>, tensor<2x2xf32>)
      outs(%zero : tensor<1x2xf32>) -> tensor<1x2xf32>
  %1 = arith.mulf %0, %s : tensor<1x2xf32>
  return %1, %stored : tensor<1x2xf32>, tensor<2x2xf32>
}

// CHECK-LABEL: func @half_computed_in_float
// CHECK-DAG{LITERAL}: dense<[[2.000000e+00, -6.000000e+00]]> : tensor<1x2xf16>
// CHECK-DAG:     dense<[2.500000e+00, -2.000000e+00]> : tensor<2xf16>
// CHECK:         %[[Y:.*]] = linalg.matmul
// CHECK-NEXT:    return %[[Y]]
func.func @half_computed_in_float(%x: tensor<3x1xf16>) -> tensor<3x2xf16> {
  %w = arith.constant dense<[[1.0, 2.0]]> : tensor<1x2xf16>
  %init = arith.constant dense<1.0> : tensor<3x2xf16>
  %s = arith.constant dense<[2.0, -3.0]> : tensor<2xf32>
  %t = arith.constant dense<[0.5, 1.0]> : tensor<2xf32>
  %0 = linalg.matmul ins(%x, %w : tensor<3x1xf16>, tensor<1x2xf16>) outs(%init : tensor<3x2xf16>) -> tensor<3x2xf16>
  %1 = linalg.generic #affine ins(%0, %s, %t : tensor<3x2xf16>, tensor<2xf32>, tensor<2xf32>)
      outs(%init : tensor<3x2xf16>) {
  ^bb0(%a: f16, %b: f32, %c: f32, %out: f16):
    %wide = arith.extf %a : f16 to f32
    %q = math.fma %wide, %b, %c : f32
    %r = arith.truncf %q : f32 to f16
    linalg.yield %r : f16
  } -> tensor<3x2xf16>
  return %1 : tensor<3x2xf16>
}

// Half-precision weights, a float accumulator, and no size in the result's type.
// CHECK-LABEL: func @mixed_and_dynamic
// CHECK-DAG{LITERAL}: dense<[[2.000000e+00, -6.000000e+00]]> : tensor<1x2xf16>
// CHECK-DAG:     dense<[2.500000e+00, -2.000000e+00]> : tensor<2xf32>
// CHECK:         %[[Y:.*]] = linalg.matmul
// CHECK-NEXT:    %[[Z:.*]] = tensor.cast %[[Y]] : tensor<?x?xf32> to tensor<?x2xf32>
// CHECK-NEXT:    return %[[Z]]
func.func @mixed_and_dynamic(%x: tensor<?x1xf16>, %a: tensor<?x?xf32>, %b: tensor<?x2xf32>) -> tensor<?x2xf32> {
  %w = arith.constant dense<[[1.0, 2.0]]> : tensor<1x2xf16>
  %one = arith.constant 1.0 : f32
  %init = linalg.fill ins(%one : f32) outs(%a : tensor<?x?xf32>) -> tensor<?x?xf32>
  %s = arith.constant dense<[2.0, -3.0]> : tensor<2xf32>
  %t = arith.constant dense<[0.5, 1.0]> : tensor<2xf32>
  %0 = linalg.matmul ins(%x, %w : tensor<?x1xf16>, tensor<1x2xf16>) outs(%init : tensor<?x?xf32>) -> tensor<?x?xf32>
  %1 = linalg.generic #affine ins(%0, %s, %t : tensor<?x?xf32>, tensor<2xf32>, tensor<2xf32>)
      outs(%b : tensor<?x2xf32>) {
  ^bb0(%y: f32, %scale: f32, %shift: f32, %out: f32):
    %r = math.fma %y, %scale, %shift : f32
    linalg.yield %r : f32
  } -> tensor<?x2xf32>
  return %1 : tensor<?x2xf32>
}

// Scalars are computed outside any body too, in their own types.
// CHECK-LABEL: func @scalars
// CHECK{LITERAL}: dense<[[3.000000e+00, 6.000000e+00]]>
// CHECK-NEXT:    %[[Y:.*]] = linalg.matmul
// CHECK-NEXT:    return %[[Y]]
func.func @scalars(%x: tensor<1x1xf32>) -> tensor<1x2xf32> {
  %w = arith.constant dense<[[1.0, 2.0]]> : tensor<1x2xf32>
  %zero = arith.constant dense<0.0> : tensor<1x2xf32>
  %nine = arith.constant 9.0 : f64
  %four = arith.constant 4.0 : f64
  %both = tensor.from_elements %four, %nine : tensor<2xf64>
  %c1 = arith.constant 1 : index
  %second = tensor.extract %both[%c1] : tensor<2xf64>
  %narrow = arith.truncf %second : f64 to f32
  %three = math.sqrt %narrow : f32
  %s = tensor.splat %three : tensor<1x2xf32>
  %0 = linalg.matmul ins(%x, %w : tensor<1x1xf32>, tensor<1x2xf32>) outs(%zero : tensor<1x2xf32>) -> tensor<1x2xf32>
  %1 = arith.mulf %0, %s : tensor<1x2xf32>
  return %1 : tensor<1x2xf32>
}

// CHECK-LABEL: func @tosa_refines_its_type
// CHECK:         %[[Y:.*]] = tosa.matmul
// CHECK-NEXT:    tensor.cast %[[Y]] : tensor<1x?x2xf32> to tensor<1x3x2xf32>
func.func @tosa_refines_its_type(%x: tensor<1x?x1xf32>) -> tensor<1x3x2xf32> {
  %w = "tosa.const"() <{values = dense<[[[1.0, 2.0]]]> : tensor<1x1x2xf32>}> : () -> tensor<1x1x2xf32>
  %zp = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %shift = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %0 = tosa.matmul %x, %w, %zp, %zp
      : (tensor<1x?x1xf32>, tensor<1x1x2xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x?x2xf32>
  %1 = tosa.mul %0, %w, %shift : (tensor<1x?x2xf32>, tensor<1x1x2xf32>, tensor<1xi8>) -> tensor<1x3x2xf32>
  return %1 : tensor<1x3x2xf32>
}

// CHECK-LABEL: func @merged_pad_stays_nofold
// CHECK:         tensor.pad %arg0 nofold low[0, 1, 0] high[0, 1, 0]
// CHECK:         %[[Y:.*]] = linalg.conv_1d_nwc_wcf
// CHECK-NEXT:    return %[[Y]]
!row = tensor<1x3x1xf32>
func.func @merged_pad_stays_nofold(%x: tensor<1x3x1xf32>) -> tensor<1x3x1xf32> {
  %w = arith.constant dense<[[[2.0]], [[-3.0]]]> : tensor<2x1x1xf32>
  %init = arith.constant dense<1.0> : tensor<1x3x1xf32>
  %zero = arith.constant 0.0 : f32
  %left = tensor.pad %x nofold low[0, 1, 0] high[0, 0, 0] {
  ^bb0(%i: index, %j: index, %k: index):
    tensor.yield %zero : f32
  } : tensor<1x3x1xf32> to tensor<1x4x1xf32>
  %right = tensor.pad %x nofold low[0, 0, 0] high[0, 1, 0] {
  ^bb0(%i: index, %j: index, %k: index):
    tensor.yield %zero : f32
  } : tensor<1x3x1xf32> to tensor<1x4x1xf32>
  %0 = linalg.conv_1d_nwc_wcf ins(%left, %w : tensor<1x4x1xf32>, tensor<2x1x1xf32>) outs(%init : !row) -> !row
  %1 = linalg.conv_1d_nwc_wcf ins(%right, %w : tensor<1x4x1xf32>, tensor<2x1x1xf32>) outs(%init : !row) -> !row
  %2 = arith.addf %0, %1 : !row
  return %2 : !row
}

// The map loses its only user, which took it as a destination.
// CHECK-LABEL: func @assertion_outlives_its_result
// CHECK:         cf.assert
// CHECK:         %[[Y:.*]] = linalg.matmul
// CHECK-NEXT:    return %[[Y]]
!m = tensor<2x2xf32>
func.func @assertion_outlives_its_result(%x: tensor<2x2xf32>) -> tensor<2x2xf32> {
  %w = arith.constant dense<[[1.0, 2.0], [3.0, 4.0]]> : !m
  %s = arith.constant dense<-2.0> : !m
  %checked = linalg.map ins(%x, %w : !m, !m) outs(%x : !m) (%a: f32, %b: f32, %out: f32) {
    %fine = arith.cmpf olt, %a, %b : f32
    cf.assert %fine, "too large"
    linalg.yield %a : f32
  }
  %0 = linalg.matmul ins(%x, %w : !m, !m) outs(%w : !m) -> !m
  %1 = linalg.mul ins(%0, %s : !m, !m) outs(%checked : !m) -> !m
  return %1 : !m
}

// CHECK-LABEL: func @says_why
func.func @says_why(%x: tensor<2x2xf32>, %w: tensor<2x2xf32>) -> tensor<2x2xf32> {
  %s = arith.constant dense<[2.0, -3.0]> : tensor<2xf32>
  // expected-note @below {{this op is in the way}}
  %0 = linalg.matmul ins(%x, %w : tensor<2x2xf32>, tensor<2x2xf32>) outs(%x : tensor<2x2xf32>) -> tensor<2x2xf32>
  // expected-remark @below {{batch norm stays: backward, the weight of linalg.matmul is not constant}}
  %1 = linalg.generic #affine ins(%0, %s, %s : tensor<2x2xf32>, tensor<2xf32>, tensor<2xf32>)
      outs(%x : tensor<2x2xf32>) {
  ^bb0(%a: f32, %b: f32, %c: f32, %out: f32):
    %r = math.fma %a, %b, %c : f32
    linalg.yield %r : f32
  } -> tensor<2x2xf32>
  return %1 : tensor<2x2xf32>
}

// [[1, 2], [3, 4]] stays, and [[2, -3], [4, -4]] is new.
// CHECK-DAG: weights: "0x040000000000803F000000400000404000008040"
// CHECK-DAG: folded: "0x{{[0-9A-F]+}}00000040000040C000008040000080C0"
{-# dialect_resources: { builtin: { weights: "0x040000000000803F000000400000404000008040" } } #-}
