// What ONNX computes from shapes is followed element by element, so that static sizes stay static.
// RUN: nn-opt %s --convert-onnx-to-nn | FileCheck %s --implicit-check-not=nn.gather --implicit-check-not=nn.concat
// RUN: nn-opt %s --convert-onnx-to-nn --nn-fuse | FileCheck %s --check-prefix=FUSED

!any = tensor<*xf32>
!list = tensor<*xi64>
!image = tensor<?x2x?x?xf32>

// The -1 divides out, and the sizes that stay in place are copied.
// CHECK-LABEL: func @heads
// CHECK-NEXT: nn.reshape %arg0 shape = [0, 0, 12, 32] : (tensor<?x?x384xf32>) -> tensor<?x?x12x32xf32>
// CHECK-NEXT: return
func.func @heads(%x: tensor<?x?x384xf32>) -> !any {
  %front = nn.constant dense<[0, 1]> : tensor<2xi64>
  %rest = nn.constant dense<[-1, 32]> : tensor<2xi64>
  %shape = nn.opaque "Shape" (%x) : (tensor<?x?x384xf32>) -> !list
  %kept = nn.opaque "Gather" (%shape, %front) : (!list, tensor<2xi64>) -> !list
  %target = nn.opaque "Concat" (%kept, %rest) with {axis = 0} : (!list, tensor<2xi64>) -> !list
  %y = nn.opaque "Reshape" (%x, %target) : (tensor<?x?x384xf32>, !list) -> !any
  return %y : !any
}

// A size in another place must not be a 0, which would copy.
// CHECK-LABEL: func @moved
// CHECK: nn.assert {{.*}} is 0, but axis 0 of input 0 is not empty"
// CHECK: nn.dynamic_reshape {{.*}} -> tensor<?x?x8xf32>
func.func @moved(%x: tensor<?x?x8xf32>) -> !any {
  %order = nn.constant dense<[1, 0, 2]> : tensor<3xi64>
  %shape = nn.opaque "Shape" (%x) : (tensor<?x?x8xf32>) -> !list
  %target = nn.opaque "Gather" (%shape, %order) : (!list, tensor<3xi64>) -> !list
  %y = nn.opaque "Reshape" (%x, %target) : (tensor<?x?x8xf32>, !list) -> !any
  return %y : !any
}

// No size is -1, so PyTorch's test for that goes.
// CHECK-LABEL: func @expand
// CHECK-NOT: nn.{{select|compare}}
// CHECK: nn.dynamic_broadcast {{.*}} -> tensor<?x4xf32>
func.func @expand(%x: tensor<?x4xf32>, %row: tensor<4xf32>) -> !any {
  %open = nn.constant dense<-1> : tensor<2xi64>
  %ones = nn.constant dense<1> : tensor<2xi64>
  %shape = nn.opaque "Shape" (%x) : (tensor<?x4xf32>) -> !list
  %isOpen = nn.opaque "Equal" (%shape, %open) : (!list, tensor<2xi64>) -> tensor<*xi1>
  %target = nn.opaque "Where" (%isOpen, %ones, %shape) : (tensor<*xi1>, tensor<2xi64>, !list) -> !list
  %y = nn.opaque "Expand" (%row, %target) : (tensor<4xf32>, !list) -> !any
  return %y : !any
}

// Sizes that are multiples of the input's are scales. Asking for a size stops no fold.
// CHECK-LABEL: func @upsample
// CHECK: nn.resize {{.*}} scales = [1.000000e+00, 1.000000e+00, 2.000000e+00, 3.000000e+00] {{.*}} -> tensor<?x2x?x?xf32>
// FUSED-LABEL: func @upsample
// FUSED-NOT: nn.batch_norm
// FUSED: nn.size
// FUSED-NOT: nn.batch_norm
func.func @upsample(%x: !image) -> (!any, !list) {
  %w = nn.constant dense<[[[[1.0]], [[2.0]]], [[[-3.0]], [[0.5]]]]> : tensor<2x2x1x1xf32>
  %v = nn.constant dense<[0.5, 2.0]> : tensor<2xf32>
  %factors = nn.constant dense<[1, 1, 2, 3]> : tensor<4xi64>
  %c = nn.conv %x, %w : (!image, tensor<2x2x1x1xf32>) -> !image
  %n = nn.batch_norm %c mean = %v variance = %v : (!image, tensor<2xf32>, tensor<2xf32>) -> !image
  %shape = nn.opaque "Shape" (%c) : (!image) -> !list
  %sizes = nn.opaque "Mul" (%shape, %factors) : (!list, tensor<4xi64>) -> !list
  %y = nn.opaque "Resize" (%n, %sizes) {onnx.absent = array<i64: 1, 2>} : (!image, !list) -> !any
  return %y, %shape : !any, !list
}
