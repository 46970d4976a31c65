// How the folds read and write constants.
//
// RUN: nn-opt --nn-fuse=explain --verify-diagnostics %s | FileCheck %s

!x = tensor<1x2x3xf32>
!w = tensor<2x2x1xf32>
!c = tensor<2xf32>

// A resource gives a resource. The old one is shared, and keeps its bytes.
// CHECK-LABEL: @resource
// CHECK: nn.constant dense_resource<weights>
// CHECK: nn.constant dense_resource<weights_folded>
// CHECK-NOT: nn.mul
func.func @resource(%x: !x) -> (!x, !x) {
  %w = nn.constant dense_resource<weights> : !w
  %s = nn.constant dense_resource<factors> : tensor<2x1xf32>
  %0 = nn.conv %x, %w : (!x, !w) -> !x
  %1 = nn.conv %x, %w : (!x, !w) -> !x
  %2 = nn.mul %1, %s : (!x, tensor<2x1xf32>) -> !x
  return %0, %2 : !x, !x
}

// CHECK-LABEL: @unreadable
// CHECK-COUNT-2: nn.batch_norm
func.func @unreadable(%x: !x) -> (!x, !x) {
  %elided = nn.constant dense_resource<__elided__> : !w
  %short = arith.constant dense_resource<factors> : !w
  %v = nn.constant dense<[4.0, 0.25]> : !c
  // expected-note @below {{in the way}}
  %0 = nn.conv %x, %elided : (!x, !w) -> !x
  // expected-remark @below {{the weight of nn.conv cannot be read: resource '__elided__' is elided}}
  %1 = nn.batch_norm %0 mean = %v variance = %v : (!x, !c, !c) -> !x
  // expected-note @below {{in the way}}
  %2 = nn.conv %x, %short : (!x, !w) -> !x
  // expected-remark @below {{resource 'factors' holds 8 bytes, but its type needs 16}}
  %3 = nn.batch_norm %2 mean = %v variance = %v : (!x, !c, !c) -> !x
  return %1, %3 : !x, !x
}

// Rounding after each step would give 1 twice; once at the end gives 1 + 2^-10.
// CHECK-LABEL: @rounds_once
// CHECK: nn.constant dense<1.000980e+00> : tensor<1xf16>
func.func @rounds_once(%x: tensor<1x1x1xf16>) -> tensor<1x1x1xf16> {
  %w = nn.constant dense<1.0> : tensor<1x1x1xf16>
  %b = nn.constant dense<1.0> : tensor<1xf16>
  %step = nn.constant dense<4.0e-4> : tensor<f16>
  %0 = nn.conv %x, %w, %b : (tensor<1x1x1xf16>, tensor<1x1x1xf16>, tensor<1xf16>) -> tensor<1x1x1xf16>
  %1 = nn.add %0, %step : (tensor<1x1x1xf16>, tensor<f16>) -> tensor<1x1x1xf16>
  %2 = nn.add %1, %step : (tensor<1x1x1xf16>, tensor<f16>) -> tensor<1x1x1xf16>
  return %2 : tensor<1x1x1xf16>
}

// CHECK-LABEL: @flushes_subnormals
// CHECK{LITERAL}: dense<[[[0.000000e+00], [9.99999968E-21]], [[3.000000e+00], [4.000000e+00]]]>
func.func @flushes_subnormals(%x: !x) -> !x {
  %w = nn.constant dense<[[[1.0e-20], [1.0]], [[3.0], [4.0]]]> : !w
  %s = nn.constant dense<[[1.0e-20], [1.0]]> : tensor<2x1xf32>
  %0 = nn.conv %x, %w : (!x, !w) -> !x
  %1 = nn.mul %0, %s : (!x, tensor<2x1xf32>) -> !x
  return %1 : !x
}

// The divisor is computed, and then goes. What was unused before stays.
// CHECK-LABEL: @computed
// CHECK-NEXT: nn.constant dense<7.000000e+00>
// CHECK-NEXT{LITERAL}: dense<[[[5.000000e-01], [5.000000e-01]], [[2.000000e+00], [2.000000e+00]]]>
// CHECK-NEXT: nn.conv
// CHECK-NEXT: return
func.func @computed(%x: !x) -> !x {
  %unused = nn.constant dense<7.0> : !c
  %w = nn.constant dense<1.0> : !w
  %0 = nn.constant dense<[4.0, 0.25]> : tensor<2xf64>
  %1 = nn.identity %0 : (tensor<2xf64>) -> tensor<2xf64>
  %2 = nn.cast %1 : (tensor<2xf64>) -> !c
  %3 = nn.sqrt %2 : (!c) -> !c
  %4 = nn.reshape %3 shape = [1, 2] : (!c) -> tensor<1x2xf32>
  %5 = nn.transpose %4 permutation = [1, 0] : (tensor<1x2xf32>) -> tensor<2x1xf32>
  %6 = nn.conv %x, %w : (!x, !w) -> !x
  %7 = nn.div %6, %5 : (!x, tensor<2x1xf32>) -> !x
  return %7 : !x
}

// A layer on constants that gives another's weights is only ever read.
// CHECK-LABEL: @constant_layer
// CHECK-NEXT{LITERAL}: dense<[[[1.200000e+01], [1.200000e+01]], [[-1.200000e+01], [-1.200000e+01]]]>
// CHECK-NEXT: nn.conv
// CHECK-NEXT: return
func.func @constant_layer(%x: !x) -> !x {
  %one = nn.constant dense<1.0> : !w
  %three = nn.constant dense<3.0> : tensor<f32>
  %s = nn.constant dense<[[2.0], [-2.0]]> : tensor<2x1xf32>
  %0 = nn.conv %one, %one : (!w, !w) -> !w
  %1 = nn.mul %0, %three : (!w, tensor<f32>) -> !w
  %2 = nn.conv %x, %1 : (!x, !w) -> !x
  %3 = nn.mul %2, %s : (!x, tensor<2x1xf32>) -> !x
  return %3 : !x
}

// [1, 2, 3, 4] times [2, -1].
// CHECK: weights: "0x040000000000803F000000400000404000008040"
// CHECK: weights_folded: "0x040000000000004000008040000040C0000080C0"
{-#
  dialect_resources: {
    builtin: {
      weights: "0x040000000000803F000000400000404000008040",
      factors: "0x0400000000000040000080BF"
    }
  }
#-}
