// An affine stays where an ONNX operator that the dialect lacks does not let it pass. The IR is left as it was.
//
// REQUIRES: onnx
// RUN: nn-opt --nn-propagate-affine=explain %s 2> %t.remarks > %t.after
// RUN: nn-opt %s | diff - %t.after
// RUN: grep remark: %t.remarks | FileCheck %s --implicit-check-not=remark:

!y = tensor<2x3x4xf32>
!c = tensor<3xf32>
#a = dense<[1.0, -2.0, 0.5]> : !c
#v = dense<[4.0, 0.25, 16.0]> : !c

!reduced = tensor<2x3x1xf32>
func.func @operators(%y: !y) -> (!y, !reduced, !reduced, !y, !y) {
  %a = nn.constant #a
  %v = nn.constant #v
  %six = nn.constant dense<6.0> : tensor<f32>
  %last = nn.constant dense<2> : tensor<1xi64>
  %0 = nn.opaque "Clip" (%y, %six) : (!y, tensor<f32>) -> !y
  // CHECK: remark: {{.*}} backward, a scale or shift cannot cross nn.opaque
  %1 = nn.batch_norm %0 mean = %a variance = %v : (!y, !c, !c) -> !y
  %2 = nn.opaque "ReduceSum" (%y, %last) : (!y, tensor<1xi64>) -> !reduced
  // CHECK: remark: {{.*}} because it adds up many values
  %3 = nn.batch_norm %2 mean = %a variance = %v : (!reduced, !c, !c) -> !reduced
  %4 = nn.opaque "ReduceMax" (%y, %last) : (!y, tensor<1xi64>) -> !reduced
  // CHECK: remark: {{.*}} the scale is negative in channel 1
  %5 = nn.batch_norm %4 mean = %a variance = %v gamma = %a : (!reduced, !c, !c, !c) -> !reduced
  // No axes can mean all of them.
  %none = nn.constant dense<> : tensor<0xi64>
  %6 = nn.opaque "ReduceMax" (%y, %none) : (!y, tensor<0xi64>) -> !y
  // CHECK: remark: {{.*}} backward, a scale or shift cannot cross nn.opaque
  %7 = nn.batch_norm %6 mean = %a variance = %v : (!y, !c, !c) -> !y
  %8 = nn.opaque "Resize" (%y) with {coordinate_transformation_mode = "tf_crop_and_resize"} : (!y) -> !y
  // CHECK: remark: {{.*}} backward, a scale or shift cannot cross nn.opaque
  %9 = nn.batch_norm %8 mean = %a variance = %v : (!y, !c, !c) -> !y
  return %1, %3, %5, %7, %9 : !y, !reduced, !reduced, !y, !y
}

func.func @dropout_and_others(%y: !y, %training: tensor<i1>) -> (!y, !y, !y) {
  %v = nn.constant #v
  %half = nn.constant dense<0.5> : tensor<f32>
  %0 = nn.opaque "Dropout" (%y, %half, %training) : (!y, tensor<f32>, tensor<i1>) -> !y
  // CHECK: remark: {{.*}} backward, a scale or shift cannot cross nn.opaque
  %1 = nn.batch_norm %0 mean = %v variance = %v : (!y, !c, !c) -> !y
  %2 = nn.opaque "Conv" (%y) {onnx.why_opaque = "it is odd"} : (!y) -> !y
  // CHECK: remark: {{.*}} is not understood: it is odd
  %3 = nn.batch_norm %2 mean = %v variance = %v : (!y, !c, !c) -> !y
  %4 = nn.opaque "Keep" domain "nn.marker" (%y) : (!y) -> !y
  // CHECK: remark: {{.*}} a tensor in the way is to be kept
  %5 = nn.batch_norm %4 mean = %v variance = %v : (!y, !c, !c) -> !y
  return %1, %3, %5 : !y, !y, !y
}

// Only the importer's own marker hides a constant, not one of another kind or another domain.
func.func @no_hold_marker(%y: !y) -> (!y, !y) {
  %v = nn.constant #v
  %0 = nn.opaque "Hold" domain "org.example" (%v) : (!c) -> !c
  // CHECK: remark: {{.*}} the mean comes from nn.opaque, which cannot be evaluated
  %1 = nn.batch_norm %y mean = %0 variance = %v : (!y, !c, !c) -> !y
  %2 = nn.opaque "Keep" domain "nn.marker" (%v) : (!c) -> !c
  // CHECK: remark: {{.*}} the mean comes from nn.opaque, which cannot be evaluated
  %3 = nn.batch_norm %y mean = %2 variance = %v : (!y, !c, !c) -> !y
  return %1, %3 : !y, !y
}

// No verifier compares the types of an opaque op.
!deep = tensor<2x3x4x1x1xf32>
func.func @types_are_at_odds(%y: !y, %deep: !deep, %index: tensor<i64>) -> (!y, !y, !y, tensor<2x3x4xi32>) {
  %v = nn.constant #v
  %0 = nn.opaque "Resize" (%deep) {onnx.why_opaque = "it is odd"} : (!deep) -> !y
  // CHECK: remark: {{.*}} backward, nn.opaque is not understood
  %1 = nn.batch_norm %0 mean = %v variance = %v : (!y, !c, !c) -> !y
  %2 = nn.opaque "Gather" (%deep, %index) : (!deep, tensor<i64>) -> !y
  // CHECK: remark: {{.*}} backward, a scale or shift cannot cross nn.opaque
  %3 = nn.batch_norm %2 mean = %v variance = %v : (!y, !c, !c) -> !y
  %4 = nn.opaque "Abs" (%deep) : (!deep) -> !y
  // CHECK: remark: {{.*}} backward, a scale or shift cannot cross nn.opaque
  %5 = nn.batch_norm %4 mean = %v variance = %v : (!y, !c, !c) -> !y
  // CHECK: remark: {{.*}} forward, nn.opaque does not work on floats of a known rank
  %6 = nn.batch_norm %y mean = %v variance = %v : (!y, !c, !c) -> !y
  %7 = nn.opaque "Flatten" (%6) : (!y) -> tensor<2x3x4xi32>
  return %1, %3, %5, %7 : !y, !y, !y, tensor<2x3x4xi32>
}

!open = tensor<?x3xf32>
!empty = tensor<0x3xf32>
!sevens = tensor<?x7xf32>
!huge = tensor<1099511627776x1099511627776x3xf32>
func.func @reshapes(%more: tensor<4x3x4xf32>, %fives: tensor<?x3x4x5xf32>, %empty: !empty, %open: !open,
                    %huge: !huge) -> (!y, !y, !open, !empty, !sevens) {
  %v = nn.constant #v
  %0 = nn.opaque "Reshape" (%more) : (tensor<4x3x4xf32>) -> !y
  // CHECK: remark: {{.*}} backward, the dynamic sizes of nn.opaque hide
  %1 = nn.batch_norm %0 mean = %v variance = %v : (!y, !c, !c) -> !y
  %2 = nn.opaque "Reshape" (%fives) : (tensor<?x3x4x5xf32>) -> !y
  // CHECK: remark: {{.*}} backward, the dynamic sizes of nn.opaque hide
  %3 = nn.batch_norm %2 mean = %v variance = %v : (!y, !c, !c) -> !y
  %4 = nn.opaque "Reshape" (%empty) : (!empty) -> !open
  // CHECK: remark: {{.*}} backward, nn.opaque mixes values
  %5 = nn.batch_norm %4 mean = %v variance = %v : (!open, !c, !c) -> !open
  %6 = nn.opaque "Reshape" (%open) : (!open) -> !empty
  // CHECK: remark: {{.*}} backward, nn.opaque mixes values
  %7 = nn.batch_norm %6 mean = %v variance = %v : (!empty, !c, !c) -> !empty
  // The number of elements overflows, and the largest integer is a multiple of seven.
  %k = nn.constant dense<[1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0]> : tensor<7xf32>
  %8 = nn.opaque "Reshape" (%huge) : (!huge) -> !sevens
  // CHECK: remark: {{.*}} backward, the dynamic sizes of nn.opaque hide
  %9 = nn.batch_norm %8 mean = %k variance = %k : (!sevens, tensor<7xf32>, tensor<7xf32>) -> !sevens
  return %1, %3, %5, %7, %9 : !y, !y, !open, !empty, !sevens
}

func.func @attribute_from_a_later_opset(%y: !y) -> !y attributes {onnx.opset = 99} {
  %v = nn.constant #v
  %0 = nn.opaque "Reshape" (%y) with {order = "column-major"} : (!y) -> !y
  // CHECK: remark: {{.*}} backward, nn.opaque has an attribute that is not known
  %1 = nn.batch_norm %0 mean = %v variance = %v : (!y, !c, !c) -> !y
  return %1 : !y
}
