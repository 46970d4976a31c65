// REQUIRES: onnx
// RUN: nn-translate --export-onnx %s -o %t.onnx
// RUN: nn-translate --import-onnx %t.onnx | FileCheck %s
// RUN: nn-translate --import-onnx %t.onnx --input-shape image=2x3x8x8 --emit-bytecode \
// RUN:   | nn-opt --nn-fuse | FileCheck %s --check-prefix=FUSED

// CHECK-LABEL: func.func @main(
// CHECK-SAME: %[[X:.*]]: tensor<?x3x8x8xf32> {nn.name = "image"})
// CHECK-SAME: -> (tensor<?x4x3x3xf32> {nn.name = "features"})
// CHECK-SAME: onnx.opset = 21
// CHECK: %[[W:.*]] = nn.constant {{.*}} dense_resource<{{.*}}> : tensor<4x3x3x3xf32>
// CHECK: %[[CONV:.*]] = nn.conv %[[X]], %[[W]] strides = [2, 2]
// CHECK: %[[DROP:.*]] = nn.opaque "Dropout" (%[[CONV]]) {{.*}} -> tensor<?x4x3x3xf32>
// CHECK: %[[NORM:.*]] = nn.batch_norm %[[DROP]]
// CHECK: nn.opaque "Gelu" (%[[NORM]]) with {approximate = "tanh"}

// nn-opt knows that a batch norm can cross a Dropout.
// FUSED: nn.conv {{.*}} -> tensor<2x4x3x3xf32>
// FUSED-NEXT: nn.opaque "Dropout"
// FUSED-NEXT: nn.opaque "Gelu"
func.func @network(%x: tensor<?x3x8x8xf32> {nn.name = "image"})
    -> (tensor<?x4x3x3xf32> {nn.name = "features"}) {
  %w = nn.constant dense<0.5> : tensor<4x3x3x3xf32>
  %mean = nn.constant dense<[1.0, -2.0, 3.0, 0.0]> : tensor<4xf32>
  %variance = nn.constant dense<[1.0, 2.0, 3.0, 4.0]> : tensor<4xf32>
  %0 = nn.conv %x, %w strides = [2, 2]
      : (tensor<?x3x8x8xf32>, tensor<4x3x3x3xf32>) -> tensor<?x4x3x3xf32>
  %1 = nn.opaque "Dropout" (%0) : (tensor<?x4x3x3xf32>) -> tensor<?x4x3x3xf32>
  %2 = nn.batch_norm %1 mean = %mean variance = %variance
      : (tensor<?x4x3x3xf32>, tensor<4xf32>, tensor<4xf32>) -> tensor<?x4x3x3xf32>
  %3 = nn.opaque "Gelu" (%2) with {approximate = "tanh"}
      : (tensor<?x4x3x3xf32>) -> tensor<?x4x3x3xf32>
  return %3 : tensor<?x4x3x3xf32>
}
