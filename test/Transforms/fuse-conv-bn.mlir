// RUN: nn-opt --fuse-conv-bn %s | FileCheck %s --implicit-check-not=nn.batch_norm --implicit-check-not=nn.bias_add
// RUN: nn-compare --passes=fuse-conv-bn %s
// RUN: nn-opt --fuse-conv-bn --mlir-print-debuginfo --mlir-print-local-scope %s | FileCheck %s --check-prefix=LOC

!c3 = tensor<3xf32>
!c4 = tensor<4xf32>
!c6 = tensor<6xf32>
#a3 = dense<[1.0, -2.0, 0.5]> : !c3
#v3 = dense<[4.0, 0.25, 1.0]> : !c3
#g3 = dense<[-4.0, 1.5, 0.5]> : !c3
#a6 = dense<[1.0, -2.0, 0.5, 3.0, -0.25, 1.5]> : !c6
#v6 = dense<[4.0, 0.25, 1.0, 9.0, 0.5, 2.0]> : !c6
#w6 = dense<[1.0, 2.0, 3.0, -4.0, 5.0, -6.0]> : !c6
#w12 = dense<[1.0, 2.0, 3.0, -4.0, 5.0, -6.0, 0.5, 1.5, -2.5, 3.5, 4.5, -0.5]> : tensor<12xf32>

// s = [-2, 3, 0.5], so b' = (b - mean) * s + beta = [-5, 4.75, 0.75].
// CHECK-LABEL: @with_bias
// CHECK{LITERAL}: dense<[[[-2.000000e+00], [-4.000000e+00]], [[9.000000e+00], [-1.200000e+01]], [[2.500000e+00], [-3.000000e+00]]]>
// CHECK: %[[B:.*]] = nn.constant dense<[-5.000000e+00, 4.750000e+00, 7.500000e-01]>
// CHECK: %[[Y:.*]] = nn.conv %arg0, %{{.*}}, %[[B]]
// CHECK: return %[[Y]]
// LOC-LABEL: @with_bias
// LOC-COUNT-2: nn.constant {{.*}} loc("conv1")
// LOC: nn.conv {{.*}} loc("conv1")
func.func @with_bias(%x: tensor<2x2x5xf32>) -> tensor<2x3x5xf32> {
  %w = nn.constant dense<[[[1.0], [2.0]], [[3.0], [-4.0]], [[5.0], [-6.0]]]> : tensor<3x2x1xf32>
  %a = nn.constant #a3
  %v = nn.constant #v3
  %g = nn.constant #g3
  %0 = nn.conv %x, %w, %v : (tensor<2x2x5xf32>, tensor<3x2x1xf32>, !c3) -> tensor<2x3x5xf32> loc("conv1")
  %1 = nn.batch_norm %0 mean = %a variance = %v gamma = %g beta = %a epsilon = 0.0
      : (tensor<2x3x5xf32>, !c3, !c3, !c3, !c3) -> tensor<2x3x5xf32>
  return %1 : tensor<2x3x5xf32>
}

// A bias is created. The weights arrive through a reshape, which goes too.
// CHECK-LABEL: @without_bias
// CHECK-NOT: nn.reshape
// CHECK: nn.conv %arg0, %{{.*}}, %{{.*}} strides = [2, 1] dilations = [1, 2] pads = [1, 0, 0, 2]
func.func @without_bias(%x: tensor<?x2x?x?xf32>) -> tensor<?x3x?x?xf32> {
  %c = nn.constant #w12
  %w = nn.reshape %c shape = [3, 2, 1, 2] : (tensor<12xf32>) -> tensor<3x2x1x2xf32>
  %a = nn.constant #a3
  %v = nn.constant #v3
  %0 = nn.conv %x, %w strides = [2, 1] dilations = [1, 2] pads = [1, 0, 0, 2]
      : (tensor<?x2x?x?xf32>, tensor<3x2x1x2xf32>) -> tensor<?x3x?x?xf32>
  %1 = nn.batch_norm %0 mean = %a variance = %v : (tensor<?x3x?x?xf32>, !c3, !c3) -> tensor<?x3x?x?xf32>
  return %1 : tensor<?x3x?x?xf32>
}

// Every filter layout, grouped where the layout allows, always with 6 outputs.
!x4 = tensor<1x5x4xf32>
!x3 = tensor<1x5x3xf32>
!y = tensor<1x?x6xf32>
// CHECK-LABEL: @layouts
// CHECK-COUNT-5: nn.conv %
// CHECK-COUNT-3: nn.conv_transpose %
func.func @layouts(%x4: !x4, %x3: !x3) -> (!y, !y, !y, !y, !y, !y, !y, !y) {
  %c = nn.constant #w12
  %a = nn.constant #a6
  %v = nn.constant #v6
  %g = nn.constant #w6
  %w621 = nn.reshape %c shape = [6, 2, 1] : (tensor<12xf32>) -> tensor<6x2x1xf32>
  %w612 = nn.reshape %c shape = [6, 1, 2] : (tensor<12xf32>) -> tensor<6x1x2xf32>
  %w126 = nn.reshape %c shape = [1, 2, 6] : (tensor<12xf32>) -> tensor<1x2x6xf32>
  %w232 = nn.reshape %c shape = [2, 3, 2] : (tensor<12xf32>) -> tensor<2x3x2xf32>
  %w431 = nn.reshape %c shape = [4, 3, 1] : (tensor<12xf32>) -> tensor<4x3x1xf32>
  %w134 = nn.reshape %c shape = [1, 3, 4] : (tensor<12xf32>) -> tensor<1x3x4xf32>
  %0 = nn.conv %x4, %w621, %a layout = channels_last groups = 2 : (!x4, tensor<6x2x1xf32>, !c6) -> !y
  %1 = nn.conv %x4, %w612 layout = channels_last filter_layout = ohwi groups = 2 : (!x4, tensor<6x1x2xf32>) -> !y
  %2 = nn.conv %x4, %w126 layout = channels_last filter_layout = hwio groups = 2 : (!x4, tensor<1x2x6xf32>) -> !y
  %3 = nn.conv %x3, %w232, %a layout = channels_last filter_layout = hwim : (!x3, tensor<2x3x2xf32>, !c6) -> !y
  %4 = nn.conv %x3, %w126 layout = channels_last filter_layout = "1hwo" : (!x3, tensor<1x2x6xf32>) -> !y
  %5 = nn.conv_transpose %x4, %w431, %a layout = channels_last groups = 2 strides = [2]
      : (!x4, tensor<4x3x1xf32>, !c6) -> !y
  %6 = nn.conv_transpose %x4, %w134 layout = channels_last filter_layout = hwoi groups = 2
      : (!x4, tensor<1x3x4xf32>) -> !y
  %7 = nn.conv_transpose %x4, %w612 layout = channels_last filter_layout = ohwi groups = 2
      : (!x4, tensor<6x1x2xf32>) -> !y
  %n0 = nn.batch_norm %0 mean = %a variance = %v gamma = %g axis = 2 : (!y, !c6, !c6, !c6) -> !y
  %n1 = nn.batch_norm %1 mean = %a variance = %v gamma = %g axis = 2 : (!y, !c6, !c6, !c6) -> !y
  %n2 = nn.batch_norm %2 mean = %a variance = %v gamma = %g axis = 2 : (!y, !c6, !c6, !c6) -> !y
  %n3 = nn.batch_norm %3 mean = %a variance = %v gamma = %g axis = 2 : (!y, !c6, !c6, !c6) -> !y
  %n4 = nn.batch_norm %4 mean = %a variance = %v gamma = %g axis = 2 : (!y, !c6, !c6, !c6) -> !y
  %n5 = nn.batch_norm %5 mean = %a variance = %v gamma = %g axis = 2 : (!y, !c6, !c6, !c6) -> !y
  %n6 = nn.batch_norm %6 mean = %a variance = %v gamma = %g axis = 2 : (!y, !c6, !c6, !c6) -> !y
  %n7 = nn.batch_norm %7 mean = %a variance = %v gamma = %g axis = 2 : (!y, !c6, !c6, !c6) -> !y
  return %n0, %n1, %n2, %n3, %n4, %n5, %n6, %n7 : !y, !y, !y, !y, !y, !y, !y, !y
}

// Alpha stays, beta goes into the bias, and a bias for each row keeps its rows.
!m = tensor<2x3xf32>
// CHECK-LABEL: @dense
// CHECK: nn.dense {{.*}} alpha = 5.000000e-01 transpose_input transpose_weights : ({{.*}}, tensor<2x3xf32>)
// CHECK: nn.dense %arg1, %{{.*}}, %{{.*}} : ({{.*}}, tensor<3xf32>)
func.func @dense(%t: tensor<4x2xf32>, %x: tensor<2x4xf32>) -> (!m, !m) {
  %c = nn.constant #w12
  %w34 = nn.reshape %c shape = [3, 4] : (tensor<12xf32>) -> tensor<3x4xf32>
  %w43 = nn.transpose %w34 permutation = [1, 0] : (tensor<3x4xf32>) -> tensor<4x3xf32>
  %rows = nn.constant dense<[[1.0], [-3.0]]> : tensor<2x1xf32>
  %a = nn.constant #a3
  %v = nn.constant #v3
  %g = nn.constant #g3
  %0 = nn.dense %t, %w34, %rows alpha = 0.5 beta = -2.0 transpose_input transpose_weights
      : (tensor<4x2xf32>, tensor<3x4xf32>, tensor<2x1xf32>) -> !m
  %1 = nn.matmul %x, %w43 : (tensor<2x4xf32>, tensor<4x3xf32>) -> !m
  %2 = nn.batch_norm %0 mean = %a variance = %v gamma = %g : (!m, !c3, !c3, !c3) -> !m
  %3 = nn.batch_norm %1 mean = %a variance = %v gamma = %g : (!m, !c3, !c3, !c3) -> !m
  return %2, %3 : !m, !m
}

// TensorFlow puts the bias in an op of its own.
!z = tensor<1x3x2x2x2xf32>
// CHECK-LABEL: @through_bias_add
// CHECK: nn.conv %arg0, %{{.*}}, %{{.*}} :
func.func @through_bias_add(%x: tensor<1x2x2x2x3xf32>) -> !z {
  %c = nn.constant #w12
  %w = nn.reshape %c shape = [3, 2, 1, 1, 2] : (tensor<12xf32>) -> tensor<3x2x1x1x2xf32>
  %a = nn.constant #a3
  %v = nn.constant #v3
  %g = nn.constant #g3
  %0 = nn.conv %x, %w : (tensor<1x2x2x2x3xf32>, tensor<3x2x1x1x2xf32>) -> !z
  %1 = nn.bias_add %0, %g : (!z, !c3) -> !z
  %2 = nn.batch_norm %1 mean = %a variance = %v gamma = %g : (!z, !c3, !c3, !c3) -> !z
  return %2 : !z
}

// The conv without a batch norm keeps the weights and the bias as they were.
!s = tensor<1x3x4xf32>
// CHECK-LABEL: @shared_weights
// CHECK: %[[W:.*]] = nn.constant dense<2.000000e+00>
// CHECK: %[[B:.*]] = nn.constant dense<[1.000000e+00, -2.000000e+00, 5.000000e-01]>
// CHECK: nn.conv %arg0, %[[W]], %[[B]]
// CHECK-COUNT-2: nn.constant
// CHECK: nn.conv
func.func @shared_weights(%x: tensor<1x2x4xf32>) -> (!s, !s) {
  %w = nn.constant dense<2.0> : tensor<3x2x1xf32>
  %a = nn.constant #a3
  %v = nn.constant #v3
  %0 = nn.conv %x, %w, %a : (tensor<1x2x4xf32>, tensor<3x2x1xf32>, !c3) -> !s
  %1 = nn.conv %x, %w, %a : (tensor<1x2x4xf32>, tensor<3x2x1xf32>, !c3) -> !s
  %2 = nn.batch_norm %1 mean = %v variance = %v : (!s, !c3, !c3) -> !s
  return %0, %2 : !s, !s
}

// A factor of 0 zeroes the statistics, which leaves 1 / sqrt(epsilon) = 2.
// CHECK-LABEL: @rescale_factor_zero
// CHECK: nn.constant dense<4.000000e+00>
// CHECK-NEXT: nn.conv %arg0, %{{[0-9]+}} :
func.func @rescale_factor_zero(%x: tensor<1x2x4xf32>) -> !s {
  %w = nn.constant dense<2.0> : tensor<3x2x1xf32>
  %v = nn.constant #v3
  %0 = nn.conv %x, %w : (tensor<1x2x4xf32>, tensor<3x2x1xf32>) -> !s
  %1 = nn.batch_norm %0 mean = %v variance = %v epsilon = 0.25 rescale_factor = 0.0 : (!s, !c3, !c3) -> !s
  return %1 : !s
}

// The variance does not fit f16, but the folded weights do.
!h = tensor<1x3x4xf16>
// CHECK-LABEL: @wide_statistics
// CHECK: nn.conv {{.*}} : (tensor<1x2x4xf16>, tensor<3x2x1xf16>, tensor<3xf16>)
func.func @wide_statistics(%x: tensor<1x2x4xf16>) -> !h {
  %c = nn.constant dense<[[[1.0], [2.0]], [[3.0], [-4.0]], [[5.0], [-6.0]]]> : tensor<3x2x1xf32>
  %w = nn.cast %c : (tensor<3x2x1xf32>) -> tensor<3x2x1xf16>
  %a = nn.constant #a3
  %v = nn.constant dense<[1.0e5, 2.0e5, 3.0e5]> : !c3
  %g = nn.constant dense<[300.0, -200.0, 100.0]> : tensor<3xf16>
  %0 = nn.conv %x, %w : (tensor<1x2x4xf16>, tensor<3x2x1xf16>) -> !h
  %1 = nn.batch_norm %0 mean = %a variance = %v gamma = %g : (!h, !c3, !c3, tensor<3xf16>) -> !h
  return %1 : !h
}

// The declared type of the result survives, although the conv's says more.
// CHECK-LABEL: @other_result_type
// CHECK: nn.conv
// CHECK-NEXT: nn.identity {{.*}} -> tensor<?x3x4xf32>
func.func @other_result_type(%x: tensor<1x2x4xf32>) -> tensor<?x3x4xf32> {
  %w = arith.constant dense<2.0> : tensor<3x2x1xf32>
  %v = arith.constant #v3
  %0 = nn.conv %x, %w : (tensor<1x2x4xf32>, tensor<3x2x1xf32>) -> !s
  %1 = nn.batch_norm %0 mean = %v variance = %v : (!s, !c3, !c3) -> tensor<?x3x4xf32>
  return %1 : tensor<?x3x4xf32>
}
