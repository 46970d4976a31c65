// Values that are hard to get right, from the reference evaluation and from the decomposition.
// RUN: nn-opt %s --nn-evaluate-constants | FileCheck %s --check-prefixes=CHECK,KEPT
// RUN: nn-opt %s --nn-decompose --nn-widen-floats --nn-evaluate-constants | FileCheck %s --check-prefixes=CHECK,VALUE

// -log(1 + exp(-30)), and -log(2) for two peaks.
// CHECK-LABEL: @log_softmax
// CHECK-NEXT: dense<{{\[\[}}-9.35762{{[0-9]*}}E-14, -3.000000e+01], [-0.693147182, -0.693147182], [0xFF800000, 0.000000e+00]]>
func.func @log_softmax() -> tensor<3x2xf32> {
  %x = nn.constant dense<[[1000.0, 970.0], [5.0, 5.0], [0xFF800000, 1.0]]> : tensor<3x2xf32>
  %y = nn.log_softmax %x axes = [1] : (tensor<3x2xf32>) -> tensor<3x2xf32>
  return %y : tensor<3x2xf32>
}

// 70.125 / 0.0999756 is 701.42, which f16 holds as 701.5, and that goes to the even 702.
// CHECK-LABEL: @quantize
// KEPT: nn.quantize
// VALUE-NEXT: dense<[702, -702, 32767, 0]>
func.func @quantize() -> tensor<4xi16> {
  %x = nn.constant dense<[70.125, -70.125, 60000.0, 0x7E00]> : tensor<4xf16>
  %scale = nn.constant dense<0.1> : tensor<f16>
  %y = nn.quantize %x, %scale : (tensor<4xf16>, tensor<f16>) -> tensor<4xi16>
  return %y : tensor<4xi16>
}

// CHECK-LABEL: @dequantize
// KEPT: nn.dequantize
// VALUE-NEXT: dense<[-1.275000e+02, 0.000000e+00]>
func.func @dequantize() -> tensor<2xf32> {
  %x = nn.constant dense<[-128, 127]> : tensor<2xi8>
  %scale = nn.constant dense<0.5> : tensor<f32>
  %zero = nn.constant dense<127> : tensor<i8>
  %y = nn.dequantize %x, %scale, %zero : (tensor<2xi8>, tensor<f32>, tensor<i8>) -> tensor<2xf32>
  return %y : tensor<2xf32>
}
