// RUN: nn-opt %s --convert-onnx-to-nn | FileCheck %s --implicit-check-not=nn.opaque
// RUN: nn-opt %s --convert-nn-to-linalg | FileCheck %s --check-prefix=LINALG --implicit-check-not=nn.
// LINALG: linalg.generic

// Types are inferred anew, up to the function's results.
// CHECK-LABEL: @dynamic_batch
// CHECK-SAME: -> tensor<?x8xf32>
// CHECK-NEXT: %[[GATE:.*]] = nn.apply sigmoid %arg0
// CHECK-NEXT: %[[SWISH:.*]] = nn.mul %[[GATE]], %arg0 {{.*}} -> tensor<?x8xf32>
// CHECK-NEXT: %[[Y:.*]] = nn.softmax %[[SWISH]] axes = [1]
// CHECK-NEXT: return %[[Y]]
func.func @dynamic_batch(%x: tensor<?x8xf32>) -> none {
  %0 = nn.opaque "Sigmoid" (%x) : (tensor<?x8xf32>) -> tensor<?x?xf32>
  %1 = nn.mul %0, %x : (tensor<?x?xf32>, tensor<?x8xf32>) -> tensor<?x?xf32>
  %2 = nn.opaque "Softmax" (%1) : (tensor<?x?xf32>) -> none
  return %2 : none
}

// CHECK-LABEL: @old_opset
// CHECK-NEXT: nn.softmax %arg0 axes = [1, 2]
func.func @old_opset(%x: tensor<2x3x4xf32>) -> tensor<2x3x4xf32> attributes {onnx.opset = 11} {
  %y = nn.opaque "Softmax" (%x) : (tensor<2x3x4xf32>) -> tensor<2x3x4xf32>
  return %y : tensor<2x3x4xf32>
}

// A static size may be read beside a dynamic one. What no result needs is dropped.
// CHECK-LABEL: @shape_arithmetic
// CHECK: nn.broadcast %arg1 shape = [5]
func.func @shape_arithmetic(%x: tensor<?x5xf32>, %s: tensor<f32>) -> tensor<*xf32> {
  %unused = nn.opaque "Mystery" (%x) : (tensor<?x5xf32>) -> none
  %0 = nn.opaque "Shape" (%x) with {start = 1} : (tensor<?x5xf32>) -> tensor<?xi64>
  %1 = nn.opaque "Expand" (%s, %0) : (tensor<f32>, tensor<?xi64>) -> tensor<*xf32>
  return %1 : tensor<*xf32>
}

// A parameter may have been quantized along with the weights.
// CHECK-LABEL: @quantized_scales
// CHECK-NEXT: nn.resize %arg0 {{.*}} scales = [1.500000e+00]
func.func @quantized_scales(%x: tensor<4xf32>) -> tensor<?xf32> attributes {onnx.opset = 10} {
  %three = nn.constant dense<3> : tensor<1xi8>
  %half = nn.constant dense<0.5> : tensor<f32>
  %scales = nn.dequantize %three, %half : (tensor<1xi8>, tensor<f32>) -> tensor<1xf32>
  %y = nn.opaque "Resize" (%x, %scales) : (tensor<4xf32>, tensor<1xf32>) -> tensor<?xf32>
  return %y : tensor<?xf32>
}

// CHECK-LABEL: @branch
// CHECK-NEXT: %[[Y:.*]] = nn.apply exp %arg0
// CHECK-NEXT: return %[[Y]]
func.func @branch(%x: tensor<2xf32>) -> tensor<2xf32> {
  %no = nn.constant dense<false> : tensor<i1>
  %y = nn.opaque "If" (%no) with {then_branch = {region = 0}, else_branch = {region = 1}}
      : (tensor<i1>) -> tensor<2xf32> bodies {
    %0 = nn.opaque "Mystery" (%x) : (tensor<2xf32>) -> tensor<2xf32>
    nn.yield %0 : tensor<2xf32>
  }, {
    %0 = nn.opaque "Exp" (%x) : (tensor<2xf32>) -> tensor<2xf32>
    nn.yield %0 : tensor<2xf32>
  }
  return %y : tensor<2xf32>
}

// Only the initializer that decides a shape stops being an input.
// CHECK-LABEL: @initializers
// CHECK-SAME: (%arg0: tensor<2xi64> {onnx.default = {{.*}}}) -> tensor<1x2xi64>
// CHECK-NEXT: nn.reshape %arg0 shape = [1, 2]
func.func @initializers(%shape: tensor<2xi64> {onnx.default = {data = dense_resource<shape> : tensor<16xui8>}},
                        %data: tensor<2xi64> {onnx.default = {data = dense_resource<shape> : tensor<16xui8>}})
    -> tensor<?x?xi64> {
  %sizes = nn.opaque "Abs" (%shape) : (tensor<2xi64>) -> tensor<2xi64>
  %y = nn.opaque "Reshape" (%data, %sizes) : (tensor<2xi64>, tensor<2xi64>) -> tensor<?x?xi64>
  return %y : tensor<?x?xi64>
}

// A caller, and ops of other dialects, go on seeing the types that they saw.
// CHECK-LABEL: @called
// CHECK-SAME: -> tensor<?xf32>
// CHECK: scf.if
// CHECK-NEXT: %[[ERF:.*]] = nn.apply erf %arg0 {{.*}} -> tensor<2xf32>
// CHECK-NEXT: %[[OLD:.*]] = nn.identity %[[ERF]] {{.*}} -> tensor<?xf32>
// CHECK-NEXT: scf.yield %[[OLD]]
func.func private @called(%x: tensor<2xf32>, %c: i1) -> tensor<?xf32> {
  %y = scf.if %c -> tensor<?xf32> {
    %0 = nn.opaque "Erf" (%x) : (tensor<2xf32>) -> tensor<?xf32>
    scf.yield %0 : tensor<?xf32>
  } else {
    %0 = tensor.cast %x : tensor<2xf32> to tensor<?xf32>
    scf.yield %0 : tensor<?xf32>
  }
  return %y : tensor<?xf32>
}

// A function without opaque ops is left alone.
// CHECK-LABEL: @caller
// CHECK: nn.relu {{.*}} -> tensor<?xf32>
func.func @caller(%x: tensor<2xf32>, %c: i1) -> tensor<?xf32> {
  %unused = nn.relu %x : (tensor<2xf32>) -> tensor<?xf32>
  %y = call @called(%x, %c) : (tensor<2xf32>, i1) -> tensor<?xf32>
  return %y : tensor<?xf32>
}

{-#
  dialect_resources: {builtin: {shape: "0x0800000001000000000000000200000000000000"}}
#-}
