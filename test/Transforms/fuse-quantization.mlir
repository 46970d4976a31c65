// RUN: nn-opt %s --nn-fuse-quantization | FileCheck %s
// RUN: nn-compare %s --passes=nn-fuse-quantization

// Signed activations become unsigned, and the padding holds their zero point.
// CHECK-LABEL: @conv
// CHECK:     nn.quantize {{.*}} -> tensor<1x2x5xui8>
// CHECK-NOT: nn.dequantize
// CHECK:     nn.dynamic_pad
// CHECK:     nn.integer_conv
// CHECK-NOT: nn.conv
func.func @conv(%x: tensor<1x2x5xf32>) -> tensor<1x3x5xf32> {
  %s = nn.constant dense<0.02> : tensor<f32>
  %z = nn.constant dense<-14> : tensor<i8>
  %qw = nn.constant dense<[[[127, -128], [2, 9]], [[-3, 77], [5, -90]], [[25, 0], [4, 101]]]> : tensor<3x2x2xi8>
  %sw = nn.constant dense<[0.01, -0.3, 0.002]> : tensor<3xf32>
  %zw = nn.constant dense<[0, -100, 5]> : tensor<3xi8>
  %b = nn.constant dense<[1.0, -2.0, 3.0]> : tensor<3xf32>
  %q = nn.quantize %x, %s, %z : (tensor<1x2x5xf32>, tensor<f32>, tensor<i8>) -> tensor<1x2x5xi8>
  %d = nn.dequantize %q, %s, %z : (tensor<1x2x5xi8>, tensor<f32>, tensor<i8>) -> tensor<1x2x5xf32>
  %w = nn.dequantize %qw, %sw, %zw axis = 0 : (tensor<3x2x2xi8>, tensor<3xf32>, tensor<3xi8>) -> tensor<3x2x2xf32>
  %y = nn.conv %d, %w, %b pads = [1, 0] : (tensor<1x2x5xf32>, tensor<3x2x2xf32>, tensor<3xf32>) -> tensor<1x3x5xf32>
  return %y : tensor<1x3x5xf32>
}

// The pool and the reshape move bytes, the pair behind them cancels, and the last quantizer divides by 1.
// CHECK-LABEL: @moves
// CHECK-NOT: nn.quantize
// CHECK:     nn.max_pool {{.*}} -> tensor<1x2x2xui8>
// CHECK-NOT: nn.quantize
// CHECK:     nn.integer_matmul
// CHECK:     %[[ONE:.*]] = nn.constant dense<1.000000e+00>
// CHECK:     nn.quantize %{{.*}}, %[[ONE]]
func.func @moves(%q: tensor<1x2x4xui8>) -> tensor<1x3xui8> {
  %s = nn.constant dense<0.02> : tensor<f32>
  %z = nn.constant dense<7> : tensor<ui8>
  %qw = nn.constant dense<[[127, -128, 2, 9], [-3, 77, 5, -90], [25, 0, 4, 101]]> : tensor<3x4xi8>
  %sw = nn.constant dense<[0.01, -0.03, 0.002]> : tensor<3xf32>
  %b = nn.constant dense<[1.0, 2.0, -0.1]> : tensor<3xf32>
  %d = nn.dequantize %q, %s, %z : (tensor<1x2x4xui8>, tensor<f32>, tensor<ui8>) -> tensor<1x2x4xf32>
  %p = nn.max_pool %d kernel = [2] strides = [2] : (tensor<1x2x4xf32>) -> tensor<1x2x2xf32>
  %r = nn.reshape %p shape = [1, 4] : (tensor<1x2x2xf32>) -> tensor<1x4xf32>
  %q2 = nn.quantize %r, %s, %z : (tensor<1x4xf32>, tensor<f32>, tensor<ui8>) -> tensor<1x4xui8>
  %d2 = nn.dequantize %q2, %s, %z : (tensor<1x4xui8>, tensor<f32>, tensor<ui8>) -> tensor<1x4xf32>
  %w = nn.dequantize %qw, %sw axis = 0 : (tensor<3x4xi8>, tensor<3xf32>) -> tensor<3x4xf32>
  %y = nn.dense %d2, %w, %b alpha = 0.7 transpose_weights : (tensor<1x4xf32>, tensor<3x4xf32>, tensor<3xf32>) -> tensor<1x3xf32>
  %out = nn.quantize %y, %s, %z : (tensor<1x3xf32>, tensor<f32>, tensor<ui8>) -> tensor<1x3xui8>
  return %out : tensor<1x3xui8>
}

// A scale that varies along the sum cannot leave it, and weights must be constant.
// CHECK-LABEL: @stays_in_floats
// CHECK-NOT:     nn.integer_matmul
// CHECK-COUNT-3: nn.matmul
func.func @stays_in_floats(%q: tensor<3x2xui8>, %v: tensor<2x2xi8>) -> (tensor<3x2xf32>, tensor<3x2xf32>, tensor<3x2xf32>) {
  %s = nn.constant dense<0.02> : tensor<f32>
  %ss = nn.constant dense<[0.01, -0.3]> : tensor<2xf32>
  %qw = nn.constant dense<[[127, -128], [2, 9]]> : tensor<2x2xi8>
  %x = nn.dequantize %q, %s : (tensor<3x2xui8>, tensor<f32>) -> tensor<3x2xf32>
  %xs = nn.dequantize %q, %ss : (tensor<3x2xui8>, tensor<2xf32>) -> tensor<3x2xf32>
  %w = nn.dequantize %qw, %s : (tensor<2x2xi8>, tensor<f32>) -> tensor<2x2xf32>
  %ws = nn.dequantize %qw, %ss axis = 0 : (tensor<2x2xi8>, tensor<2xf32>) -> tensor<2x2xf32>
  %given = nn.dequantize %v, %s : (tensor<2x2xi8>, tensor<f32>) -> tensor<2x2xf32>
  %0 = nn.matmul %xs, %w : (tensor<3x2xf32>, tensor<2x2xf32>) -> tensor<3x2xf32>
  %1 = nn.matmul %x, %ws : (tensor<3x2xf32>, tensor<2x2xf32>) -> tensor<3x2xf32>
  %2 = nn.matmul %x, %given : (tensor<3x2xf32>, tensor<2x2xf32>) -> tensor<3x2xf32>
  return %0, %1, %2 : tensor<3x2xf32>, tensor<3x2xf32>, tensor<3x2xf32>
}

// CHECK-LABEL: @sum_could_overflow
// CHECK: nn.matmul
func.func @sum_could_overflow(%q: tensor<1x40000xui8>) -> tensor<1x1xf32> {
  %s = nn.constant dense<0.02> : tensor<f32>
  %qw = nn.constant dense<127> : tensor<40000x1xi8>
  %zw = nn.constant dense<-128> : tensor<i8>
  %x = nn.dequantize %q, %s : (tensor<1x40000xui8>, tensor<f32>) -> tensor<1x40000xf32>
  %w = nn.dequantize %qw, %s, %zw : (tensor<40000x1xi8>, tensor<f32>, tensor<i8>) -> tensor<40000x1xf32>
  %y = nn.matmul %x, %w : (tensor<1x40000xf32>, tensor<40000x1xf32>) -> tensor<1x1xf32>
  return %y : tensor<1x1xf32>
}

// A negative scale turns the order around, and a window in the padding has no byte.
// CHECK-LABEL: @pools_stay
// CHECK-COUNT-2: nn.max_pool {{.*}}xf32>
func.func @pools_stay(%q: tensor<1x2x4xui8>) -> (tensor<1x2x3xf32>, tensor<1x2x5xf32>) {
  %s = nn.constant dense<0.02> : tensor<f32>
  %n = nn.constant dense<-0.02> : tensor<f32>
  %a = nn.dequantize %q, %n : (tensor<1x2x4xui8>, tensor<f32>) -> tensor<1x2x4xf32>
  %b = nn.dequantize %q, %s : (tensor<1x2x4xui8>, tensor<f32>) -> tensor<1x2x4xf32>
  %0 = nn.max_pool %a kernel = [2] : (tensor<1x2x4xf32>) -> tensor<1x2x3xf32>
  %1 = nn.max_pool %b kernel = [2] pads = [2, 0] : (tensor<1x2x4xf32>) -> tensor<1x2x5xf32>
  return %0, %1 : tensor<1x2x3xf32>, tensor<1x2x5xf32>
}

// The sum has a second reader, so its scale must stay. The second pair has other zero points.
// CHECK-LABEL: @quantizers_stay
// CHECK: %[[S:.*]] = nn.constant dense<3.000000e-02>
// CHECK: nn.quantize %{{.*}}, %[[S]]
// CHECK: nn.quantize
func.func @quantizers_stay(%q: tensor<6xui8>) -> (tensor<6xf32>, tensor<6xui8>, tensor<6xui8>) {
  %s = nn.constant dense<0.03> : tensor<f32>
  %z = nn.constant dense<7> : tensor<ui8>
  %d = nn.dequantize %q, %s, %z : (tensor<6xui8>, tensor<f32>, tensor<ui8>) -> tensor<6xf32>
  %sum = nn.add %d, %d : (tensor<6xf32>, tensor<6xf32>) -> tensor<6xf32>
  %0 = nn.quantize %sum, %s : (tensor<6xf32>, tensor<f32>) -> tensor<6xui8>
  %1 = nn.quantize %d, %s : (tensor<6xf32>, tensor<f32>) -> tensor<6xui8>
  return %sum, %0, %1 : tensor<6xf32>, tensor<6xui8>, tensor<6xui8>
}
