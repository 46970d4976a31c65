// Quantized weights stay integers, unless they were decomposed first.
// RUN: nn-opt %s --nn-fuse=explain 2> %t | FileCheck %s --implicit-check-not='nn.{{batch_norm|mul}}'
// RUN: grep remark: %t | FileCheck %s --check-prefix=WHY
// RUN: nn-opt %s --nn-decompose --nn-fuse | FileCheck %s --check-prefix=FLOATS --implicit-check-not=nn.batch_norm
// RUN: %if codegen %{ nn-opt %s --nn-linalg-pipeline | FileCheck %s --check-prefix=PIPELINE --implicit-check-not=math. %}
// RUN: nn-compare %s --passes=nn-fuse
// RUN: nn-compare %s --passes=nn-decompose,nn-fuse

!x = tensor<1x2x4xf32>
!y = tensor<1x3x4xf32>
!q = tensor<3x2x1xi8>
!w = tensor<3x2x1xf32>
!c = tensor<3xf32>
!z = tensor<3xi8>
!k = tensor<3x1xf32>
!s = tensor<f32>
#q = dense<[[[1], [2]], [[-3], [5]], [[25], [-128]]]> : !q
#s = dense<[0.5, 0.25, 0.125]> : !c
#v = dense<[0.25, 4.0, 1.0]> : !c

// A negative scale mirrors the integers about the zero point, and a zero takes them there.
// CHECK-LABEL: @per_channel
// CHECK-DAG: dense<[1.000000e+00, 2.500000e-01, 3.750000e-01]>
// CHECK-DAG: dense<{{\[\[\[}}3], [2]], {{\[\[}}1], [1]], {{\[\[}}25], [-128]]]> : tensor<3x2x1xi8>
// CHECK: nn.dequantize
// FLOATS: nn.conv
// PIPELINE: linalg.conv
// PIPELINE-NEXT: return
func.func @per_channel(%x: !x) -> !y {
  %q = nn.constant #q
  %s = nn.constant #s
  %v = nn.constant #v
  %z = nn.constant dense<[2, 1, 0]> : !z
  %g = nn.constant dense<[-1.0, 0.0, 3.0]> : !c
  %w = nn.dequantize %q, %s, %z axis = 0 : (!q, !c, !z) -> !w
  %0 = nn.conv %x, %w, %v : (!x, !w, !c) -> !y
  %1 = nn.batch_norm %0 mean = %s variance = %v gamma = %g epsilon = 0.0 : (!y, !c, !c, !c) -> !y
  return %1 : !y
}

// CHECK-LABEL: @fake_quantized_and_transposed
// CHECK: %[[Q:.*]] = nn.quantize %{{.*}}, %[[S:[0-9]+]] axis = 0
// CHECK: nn.dequantize %[[Q]], %[[S]] axis = 0
func.func @fake_quantized_and_transposed(%x: tensor<5x2xf32>) -> tensor<5x3xf32> {
  %floats = nn.constant dense<[[0.25, -0.75], [0.6, 99.0], [-1.3, 0.0625]]> : tensor<3x2xf32>
  %s = nn.constant #s
  %g = nn.constant dense<[-0.3, 0.7, 3.1]> : !c
  %q = nn.quantize %floats, %s axis = 0 : (tensor<3x2xf32>, !c) -> tensor<3x2xi8>
  %w = nn.dequantize %q, %s axis = 0 : (tensor<3x2xi8>, !c) -> tensor<3x2xf32>
  %t = nn.transpose %w permutation = [1, 0] : (tensor<3x2xf32>) -> tensor<2x3xf32>
  %0 = nn.matmul %x, %t : (tensor<5x2xf32>, tensor<2x3xf32>) -> tensor<5x3xf32>
  %1 = nn.mul %0, %g : (tensor<5x3xf32>, !c) -> tensor<5x3xf32>
  return %1 : tensor<5x3xf32>
}

// CHECK-LABEL: @input_of_a_depthwise_convolution
func.func @input_of_a_depthwise_convolution(%x: !y) -> tensor<1x3x3xf32> {
  %q = nn.constant dense<[[[1, 200]], [[7, 5]], [[25, 128]]]> : tensor<3x1x2xui8>
  %s = nn.constant #s
  %v = nn.constant #v
  %w = nn.dequantize %q, %s axis = 0 : (tensor<3x1x2xui8>, !c) -> tensor<3x1x2xf32>
  %0 = nn.batch_norm %x mean = %s variance = %v : (!y, !c, !c) -> !y
  %1 = nn.conv %0, %w groups = 3 : (!y, tensor<3x1x2xf32>) -> tensor<1x3x3xf32>
  return %1 : tensor<1x3x3xf32>
}

// CHECK-LABEL: @refusals
// CHECK-COUNT-4: nn.mul
// CHECK: nn.batch_norm
func.func @refusals(%x: !x) -> (!y, !y, !y, !w, !y, !y) {
  %q = nn.constant #q
  %s = nn.constant #s
  %v = nn.constant #v
  %one = nn.constant dense<0.5> : !s
  %tiny = nn.constant dense<1.0e-20> : !s
  %k = nn.constant dense<[[2.0], [3.0], [-1.0]]> : !k
  %w0 = nn.dequantize %q, %one : (!q, !s) -> !w
  %0 = nn.conv %x, %w0 : (!x, !w) -> !y
  // WHY: scale stays: backward, the quantized weights of nn.conv have no scale of their own for each output channel
  %1 = nn.mul %0, %k : (!y, !k) -> !y
  %w1 = nn.dequantize %q, %s axis = 0 : (!q, !c) -> !w
  %2 = nn.conv %x, %w1 : (!x, !w) -> !y
  // WHY: would leave their range if they changed sign
  %3 = nn.mul %2, %k : (!y, !k) -> !y
  %w2 = nn.dequantize %q, %s axis = 0 : (!q, !c) -> !w
  %4 = nn.conv %x, %w2 : (!x, !w) -> !y
  // WHY: other ops also read the quantized weights of nn.conv
  %5 = nn.mul %4, %one : (!y, !s) -> !y
  %w3 = nn.dequantize %q, %tiny : (!q, !s) -> !w
  %6 = nn.conv %x, %w3 : (!x, !w) -> !y
  // WHY: a scale of the quantized weights of nn.conv would leave the range of f32
  %7 = nn.mul %6, %tiny : (!y, !s) -> !y
  %floats = nn.constant dense<[[[1.0], [2.0]], [[3.0], [-4.0]], [[5.0], [-6.0]]]> : !w
  %r = nn.quantize %floats, %v axis = 0 : (!w, !c) -> !q
  %w4 = nn.dequantize %r, %s axis = 0 : (!q, !c) -> !w
  %8 = nn.conv %x, %w4 : (!x, !w) -> !y
  // WHY: nn.quantize has other scales than the op that undoes it
  %9 = nn.batch_norm %8 mean = %s variance = %v : (!y, !c, !c) -> !y
  return %1, %3, %5, %w2, %7, %9 : !y, !y, !y, !w, !y, !y
}
