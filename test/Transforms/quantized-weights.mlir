// No fold turns quantized weights into floats, unless they were decomposed first.
// RUN: nn-opt %s --nn-fuse=explain --verify-diagnostics | FileCheck %s
// RUN: nn-opt %s --nn-decompose --nn-fuse | FileCheck %s --check-prefix=FLOATS --implicit-check-not=nn.batch_norm
// RUN: %if codegen %{ nn-opt %s --nn-linalg-pipeline | FileCheck %s --check-prefix=PIPELINE --implicit-check-not=math. %}
// RUN: nn-compare %s --passes=nn-decompose,nn-fuse

// CHECK: nn.dequantize
// CHECK: nn.batch_norm
// FLOATS: nn.conv
// PIPELINE: linalg.conv
// PIPELINE-NEXT: return
func.func @main(%x: tensor<1x2x4xf32>) -> tensor<1x3x4xf32> {
  %q = nn.constant dense<[[[1], [2]], [[-3], [5]], [[25], [4]]]> : tensor<3x2x1xi8>
  %m = nn.constant dense<[1.0, -2.0, 3.0]> : tensor<3xf32>
  %v = nn.constant dense<[0.5, 2.0, 4.0]> : tensor<3xf32>
  // expected-note @below {{in the way}}
  %w = nn.dequantize %q, %m axis = 0 : (tensor<3x2x1xi8>, tensor<3xf32>) -> tensor<3x2x1xf32>
  %0 = nn.conv %x, %w : (tensor<1x2x4xf32>, tensor<3x2x1xf32>) -> tensor<1x3x4xf32>
  // expected-remark @below {{comes from nn.dequantize, which cannot be evaluated}}
  %1 = nn.batch_norm %0 mean = %m variance = %v : (tensor<1x3x4xf32>, tensor<3xf32>, tensor<3xf32>) -> tensor<1x3x4xf32>
  return %1 : tensor<1x3x4xf32>
}
