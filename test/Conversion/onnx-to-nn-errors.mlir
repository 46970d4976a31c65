// RUN: not nn-opt %s --split-input-file --convert-onnx-to-nn 2>&1 | FileCheck %s
// RUN: not nn-opt %s --split-input-file --convert-nn-to-linalg 2>&1 | FileCheck %s

// One error lists them all, but for the Reshape, which only lacks what the Shape would give.
// CHECK: error: these operators cannot be compiled:
// CHECK-NEXT: CumSum: it needs static sizes (1 node)
// CHECK-NEXT: Elu: its attribute 'beta' is not supported (1 node)
// CHECK-NEXT: If: its condition is not constant (1 node)
// CHECK-NEXT: Shape: it needs static sizes (1 node, 'sizes')
// CHECK-NEXT: org.example.Mystery (2 nodes, first 'one')
// CHECK-NEXT: some inputs have dynamic sizes; --nn-set-input-shapes fixes them
!x = tensor<?x8xf32>
func.func @main(%x: !x, %c: tensor<i1>) -> (!x, !x, !x, !x, !x) {
  %0 = nn.opaque "Shape" (%x) : (!x) -> tensor<2xi64> loc("sizes")
  %1 = nn.opaque "Reshape" (%x, %0) : (!x, tensor<2xi64>) -> !x
  %2 = nn.opaque "Mystery" domain "org.example" (%x) : (!x) -> !x loc("one")
  %3 = nn.opaque "Mystery" domain "org.example" (%2) : (!x) -> !x loc("two")
  %axis = nn.constant dense<0> : tensor<i64>
  %4 = nn.opaque "CumSum" (%x, %axis) : (!x, tensor<i64>) -> !x
  %5 = nn.opaque "Elu" (%x) with {beta = 1.0 : f32} : (!x) -> !x
  %6 = nn.opaque "If" (%c) : (tensor<i1>) -> !x
  return %1, %3, %4, %5, %6 : !x, !x, !x, !x, !x
}

// -----

// CHECK: error: 'tensor.cast' op takes 'tensor<3xf32>', and cannot be changed to 'tensor<2xf32>'
func.func @wrong_type(%x: tensor<2xf32>) -> tensor<?xf32> {
  %0 = nn.opaque "Erf" (%x) : (tensor<2xf32>) -> tensor<3xf32>
  %1 = tensor.cast %0 : tensor<3xf32> to tensor<?xf32>
  return %1 : tensor<?xf32>
}
