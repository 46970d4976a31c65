// The exported patterns work in a host's dialect conversion and greedy driver.
// RUN: nn-test-host %s --test-lower | FileCheck %s --implicit-check-not=nn.
// RUN: nn-test-host %s --test-lower=greedy | FileCheck %s --implicit-check-not=nn.
// RUN: %S/Inputs/run-stock.sh %s nn-test-host --test-lower
// RUN: %S/Inputs/run-stock.sh %s nn-test-host --test-lower=greedy
// RUN: %S/Inputs/run-stock.sh %S/dynamic.mlir nn-test-host --test-lower
// RUN: %S/Inputs/run-stock.sh %S/dynamic.mlir nn-test-host --test-lower=rollback=false
// RUN: %S/Inputs/run-stock.sh %S/dynamic.mlir nn-test-host --test-lower=greedy

// RUN: echo 'nn.opaque "Mystery" () : () -> ()' | not nn-test-host --test-lower 2>&1 \
// RUN:   | FileCheck %s --check-prefix=OPAQUE
// OPAQUE: failed to legalize operation 'nn.opaque'

// CHECK-LABEL: @layers
// CHECK: linalg.conv_2d_nchw_fchw
// CHECK: linalg.pooling_nchw_max
func.func @layers(%x: tensor<?x2x?x5xf32>, %w: tensor<3x2x3x3xf32>) -> tensor<?x3x?x2xf32> {
  %b = nn.constant dense<[1.0, -2.0, 0.5]> : tensor<3xf32>
  %c = nn.conv %x, %w, %b pads = [1, 1, 1, 1] activation = relu
      : (tensor<?x2x?x5xf32>, tensor<3x2x3x3xf32>, tensor<3xf32>) -> tensor<?x3x?x5xf32>
  %y = nn.max_pool %c kernel = [2, 2] strides = [2, 2] : (tensor<?x3x?x5xf32>) -> tensor<?x3x?x2xf32>
  return %y : tensor<?x3x?x2xf32>
}

// This op becomes other nn ops first. One phase has two taps, and the other one.
// CHECK-LABEL: @transposed
// CHECK: linalg.conv_1d_ncw_fcw {{.*}} tensor<3x2x2xf32>) outs
// CHECK: linalg.conv_1d_ncw_fcw {{.*}} tensor<3x2x1xf32>) outs
// CHECK: tensor.concat
func.func @transposed(%x: tensor<1x2x4xf32>, %w: tensor<2x3x3xf32>, %b: tensor<3xf32>) -> tensor<1x3x9xf32> {
  %y = nn.conv_transpose %x, %w, %b strides = [2]
      : (tensor<1x2x4xf32>, tensor<2x3x3xf32>, tensor<3xf32>) -> tensor<1x3x9xf32>
  return %y : tensor<1x3x9xf32>
}
