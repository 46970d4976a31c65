// The cases that neither NumPy nor ONNX's test data decide.
// RUN: nn-opt %s --nn-evaluate-constants | FileCheck %s

// CHECK-LABEL: @integers
// CHECK-NEXT: dense<[-3, 0, -9223372036854775808, 9007199254740993]>
func.func @integers() -> tensor<4xi64> {
  %a = nn.constant dense<[-7, 5, -9223372036854775808, 9007199254740993]> : tensor<4xi64>
  %b = nn.constant dense<[2, 0, -1, 1]> : tensor<4xi64>
  %y = nn.div %a, %b : (tensor<4xi64>, tensor<4xi64>) -> tensor<4xi64>
  return %y : tensor<4xi64>
}

// CHECK-LABEL: @saturation
// CHECK-NEXT: dense<[-128, -1, 127, 0]>
func.func @saturation() -> tensor<4xi8> {
  %x = nn.constant dense<[-300.0, -1.9, 300.0, 0x7FC00000]> : tensor<4xf32>
  %y = nn.cast %x : (tensor<4xf32>) -> tensor<4xi8>
  return %y : tensor<4xi8>
}

// CHECK-LABEL: @empty_window
// CHECK-NEXT: dense<{{\[\[\[}}-6.550400e+04, -3.000000e+00, 2.000000e+00]]]>
func.func @empty_window() -> tensor<1x1x3xf16> {
  %x = nn.constant dense<[[[-3.0, 2.0]]]> : tensor<1x1x2xf16>
  %y = nn.max_pool %x kernel = [2] pads = [2, 0] : (tensor<1x1x2xf16>) -> tensor<1x1x3xf16>
  return %y : tensor<1x1x3xf16>
}

// CHECK-LABEL: @splat
// CHECK-NEXT: dense<-2.000000e+00> : tensor<100000x100000xf32>
func.func @splat() -> tensor<100000x100000xf32> {
  %x = nn.constant dense<2.0> : tensor<100000x100000xf32>
  %y = nn.neg %x : (tensor<100000x100000xf32>) -> tensor<100000x100000xf32>
  return %y : tensor<100000x100000xf32>
}
