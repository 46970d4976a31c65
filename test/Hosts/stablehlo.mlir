// StableHLO's generic form, with no further flag. test/python/test_stablehlo*.py compare results.
// RUN: nn-opt %s --nn-fuse -o %t.tool && FileCheck %s < %t.tool
// RUN: mlir-opt --load-dialect-plugin=%nn_plugin --load-pass-plugin=%nn_plugin %s \
// RUN:   --pass-pipeline='builtin.module(nn-fuse)' | diff - %t.tool
// RUN: nn-opt %t.tool --nn-fuse | diff - %t.tool

// The same in a host that has the dialect. Its ops have no properties.
// RUN: sed 's/<{/{/; s/}>/}/' %s | nn-test-stablehlo --nn-fuse | FileCheck %s

!in = tensor<1x5x2xf32>
!out = tensor<1x5x3xf32>
!v = tensor<3xf32>
!m = tensor<2x3xf32>
#channels_last = #stablehlo.conv<[b, 0, f]x[0, i, o]->[b, 0, f]>

// The scales are gamma / sqrt(3 + 1) = [1, -2, 3].
// CHECK-LABEL: @batch_norm_op
// CHECK-NEXT{LITERAL}: dense<[[[1.000000e+00, -4.000000e+00, 9.000000e+00], [4.000000e+00, -1.000000e+01, 1.800000e+01]]]>
// CHECK-NEXT: %[[Y:.*]] = "stablehlo.convolution"(%arg0,
// CHECK-NEXT: dense<[9.000000e+00, 2.400000e+01, 2.100000e+01]>
// CHECK-NEXT: %[[BIAS:.*]] = "stablehlo.broadcast_in_dim"{{.*}}array<i64: 2>
// CHECK-NEXT: "stablehlo.add"(%[[Y]], %[[BIAS]])
// CHECK-NEXT: return
func.func @batch_norm_op(%x: !in) -> !out {
  %w = "stablehlo.constant"() <{value = dense<[[[1.0, 2.0, 3.0], [4.0, 5.0, 6.0]]]> : tensor<1x2x3xf32>}>
      : () -> tensor<1x2x3xf32>
  %gamma = "stablehlo.constant"() <{value = dense<[2.0, -4.0, 6.0]> : !v}> : () -> !v
  %beta = "stablehlo.constant"() <{value = dense<[10.0, 20.0, 30.0]> : !v}> : () -> !v
  %mean = "stablehlo.constant"() <{value = dense<[1.0, 2.0, 3.0]> : !v}> : () -> !v
  %variance = "stablehlo.constant"() <{value = dense<3.0> : !v}> : () -> !v
  %0 = "stablehlo.convolution"(%x, %w) <{dimension_numbers = #channels_last, batch_group_count = 1,
      feature_group_count = 1}> : (!in, tensor<1x2x3xf32>) -> !out
  %1 = "stablehlo.batch_norm_inference"(%0, %gamma, %beta, %mean, %variance) <{epsilon = 1.0 : f32, feature_index = 2}>
      : (!out, !v, !v, !v, !v) -> !out
  return %1 : !out
}

// CHECK-LABEL: @scale_crosses_a_call
// CHECK-NEXT{LITERAL}: dense<[[2.000000e+00, 6.000000e+00, 1.200000e+01], [8.000000e+00, 1.500000e+01, 2.400000e+01]]>
// CHECK-NEXT: %[[Y:.*]] = "stablehlo.dot"(%arg0,
// CHECK-NEXT: call @relu(%[[Y]])
// CHECK-NEXT: return
func.func @scale_crosses_a_call(%x: tensor<2x2xf32>) -> !m {
  %w = "stablehlo.constant"() <{value = dense<[[1.0, 2.0, 3.0], [4.0, 5.0, 6.0]]> : !m}> : () -> !m
  %s = "stablehlo.constant"() <{value = dense<[2.0, 3.0, 4.0]> : !v}> : () -> !v
  %0 = "stablehlo.dot"(%x, %w) : (tensor<2x2xf32>, !m) -> !m
  %1 = call @relu(%0) : (!m) -> !m
  %2 = "stablehlo.broadcast_in_dim"(%s) <{broadcast_dimensions = array<i64: 1>}> : (!v) -> !m
  %3 = "stablehlo.multiply"(%1, %2) : (!m, !m) -> !m
  return %3 : !m
}

func.func private @relu(%x: !m) -> !m {
  %zeros = "stablehlo.constant"() <{value = dense<0.0> : !m}> : () -> !m
  %0 = "stablehlo.maximum"(%x, %zeros) : (!m, !m) -> !m
  return %0 : !m
}

// The padding and the dilation join the other attributes.
// CHECK-LABEL: @branches
// CHECK-NEXT{LITERAL}: dense<[[[2.000000e+00]], [[3.000000e+00]], [[5.000000e+00]]]>
// CHECK-NEXT: "stablehlo.convolution"(%arg0, {{[^}]*}}padding = dense<2> {{[^}]*}}rhs_dilation = array<i64: 2>}
// CHECK-NEXT: return
!line = tensor<1x6x1xf32>
func.func @branches(%x: !line) -> !line {
  %v = "stablehlo.constant"() <{value = dense<3.0> : tensor<1x1x1xf32>}> : () -> tensor<1x1x1xf32>
  %w = "stablehlo.constant"() <{value = dense<[[[2.0]], [[5.0]]]> : tensor<2x1x1xf32>}> : () -> tensor<2x1x1xf32>
  %0 = "stablehlo.convolution"(%x, %v) <{dimension_numbers = #channels_last, batch_group_count = 1,
      feature_group_count = 1}> : (!line, tensor<1x1x1xf32>) -> !line
  %1 = "stablehlo.convolution"(%x, %w) <{dimension_numbers = #channels_last, batch_group_count = 1,
      feature_group_count = 1, padding = dense<2> : tensor<1x2xi64>, rhs_dilation = array<i64: 4>}>
      : (!line, tensor<2x1x1xf32>) -> !line
  %2 = "stablehlo.add"(%0, %1) : (!line, !line) -> !line
  return %2 : !line
}

// CHECK-LABEL: @reversed_window_does_not_merge
// CHECK-COUNT-2: "stablehlo.convolution"
func.func @reversed_window_does_not_merge(%x: !line) -> !line {
  %w = "stablehlo.constant"() <{value = dense<[[[2.0]], [[5.0]]]> : tensor<2x1x1xf32>}> : () -> tensor<2x1x1xf32>
  %0 = "stablehlo.convolution"(%x, %w) <{dimension_numbers = #channels_last, batch_group_count = 1,
      feature_group_count = 1, padding = dense<[[1, 0]]> : tensor<1x2xi64>}> : (!line, tensor<2x1x1xf32>) -> !line
  %1 = "stablehlo.convolution"(%x, %w) <{dimension_numbers = #channels_last, batch_group_count = 1,
      feature_group_count = 1, padding = dense<[[1, 0]]> : tensor<1x2xi64>, window_reversal = array<i1: true>}>
      : (!line, tensor<2x1x1xf32>) -> !line
  %2 = "stablehlo.add"(%0, %1) : (!line, !line) -> !line
  return %2 : !line
}

// One runs along the rows and one along the columns.
// CHECK-LABEL: @crossed_windows_do_not_merge
// CHECK-COUNT-2: "stablehlo.convolution"
!square = tensor<3x3x1xf32>
func.func @crossed_windows_do_not_merge(%x: !square) -> !square {
  %w = "stablehlo.constant"() <{value = dense<[[[2.0]], [[5.0]]]> : tensor<2x1x1xf32>}> : () -> tensor<2x1x1xf32>
  %0 = "stablehlo.convolution"(%x, %w) <{dimension_numbers = #channels_last, batch_group_count = 1,
      feature_group_count = 1, padding = dense<[[1, 0]]> : tensor<1x2xi64>}> : (!square, tensor<2x1x1xf32>) -> !square
  %1 = "stablehlo.convolution"(%x, %w) <{dimension_numbers = #stablehlo.conv<[0, b, f]x[0, i, o]->[0, b, f]>,
      batch_group_count = 1, feature_group_count = 1, padding = dense<[[1, 0]]> : tensor<1x2xi64>}>
      : (!square, tensor<2x1x1xf32>) -> !square
  %2 = "stablehlo.add"(%0, %1) : (!square, !square) -> !square
  return %2 : !square
}
