// REQUIRES: onnx
// RUN: nn-opt --nn-simplify %s | FileCheck %s
// RUN: nn-opt --nn-simplify=onnx-rules=false %s | FileCheck %s --check-prefix=OFF

!x = tensor<2x3xf32>
!any = tensor<*xf32>

// CHECK-LABEL: @constant_branch
// CHECK-NEXT: nn.tanh %arg0
// CHECK-NEXT: nn.relu {{.*}} -> tensor<2x3xf32>
// CHECK-NOT: nn.opaque
// OFF-LABEL: @constant_branch
// OFF: nn.opaque "If"
// OFF: nn.opaque "Dropout"
func.func @constant_branch(%x: !x) -> !any {
  %c = nn.constant dense<false> : tensor<i1>
  %0 = nn.opaque "If" (%c) with {then_branch = {region = 0}, else_branch = {region = 1}} : (tensor<i1>) -> !any bodies {
    nn.yield %x : !x
  }, {
    %t = nn.tanh %x : (!x) -> !x
    nn.yield %t : !x
  }
  %1 = nn.opaque "Dropout" (%0) : (!any) -> !any
  %2 = nn.opaque "Relu" (%1) : (!any) -> !any
  return %2 : !any
}

!tokens = tensor<?x?x6xf32>
!heads = tensor<?x?x2x3xf32>

// CHECK-LABEL: @view
// CHECK: nn.reshape %{{.*}} shape = [0, 0, 2, 3]
// CHECK-NOT: nn.opaque
func.func @view(%x: !tokens) -> !heads {
  %rest = nn.constant dense<[-1, 3]> : tensor<2xi64>
  %0 = nn.opaque "Shape" (%x) with {end = 2} : (!tokens) -> tensor<2xi64>
  %1 = nn.concat %0, %rest axis = 0 : (tensor<2xi64>, tensor<2xi64>) -> tensor<4xi64>
  %2 = nn.tanh %x : (!tokens) -> !tokens
  %3 = nn.opaque "Reshape" (%2, %1) : (!tokens, tensor<4xi64>) -> !heads
  return %3 : !heads
}

// CHECK-LABEL: @random
// CHECK-COUNT-2: nn.opaque "RandomNormalLike"
func.func @random(%x: !x) -> !x {
  %0 = nn.opaque "RandomNormalLike" (%x) : (!x) -> !x
  %1 = nn.opaque "RandomNormalLike" (%x) : (!x) -> !x
  %2 = nn.sub %0, %1 : (!x, !x) -> !x
  return %2 : !x
}

// CHECK-LABEL: @rms_norm
// CHECK-NEXT: nn.rms_norm %arg0, %arg1 axis = 1 epsilon = 2.5
// CHECK-NEXT: return
!row = tensor<2x1xf32>
func.func @rms_norm(%x: !x, %scale: tensor<3xf32>) -> !x attributes {onnx.opset = 23} {
  %epsilon = nn.constant dense<0.25> : tensor<f32>
  %0 = nn.mul %x, %x : (!x, !x) -> !x
  %1 = nn.mean %0 axes = [1] keep_dims : (!x) -> !row
  %2 = nn.add %1, %epsilon : (!row, tensor<f32>) -> !row
  %3 = nn.sqrt %2 : (!row) -> !row
  %4 = nn.div %x, %3 : (!x, !row) -> !x
  %5 = nn.mul %scale, %4 : (tensor<3xf32>, !x) -> !x
  return %5 : !x
}
