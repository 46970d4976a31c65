// These functions would fail at run time, but they verify, and must go on verifying.
// RUN: nn-opt %s --canonicalize | FileCheck %s

// CHECK-COUNT-2: nn.reshape
// CHECK-COUNT-2: nn.identity
func.func @main(%x: tensor<2x3xf32>) -> (tensor<5xf32>, tensor<7xf32>) {
  %0 = nn.reshape %x shape = [-1] : (tensor<2x3xf32>) -> tensor<?xf32>
  %a = nn.reshape %0 shape = [5] : (tensor<?xf32>) -> tensor<5xf32>
  %1 = nn.identity %x : (tensor<2x3xf32>) -> tensor<*xf32>
  %b = nn.identity %1 : (tensor<*xf32>) -> tensor<7xf32>
  return %a, %b : tensor<5xf32>, tensor<7xf32>
}
