// RUN: not nn-opt %s --split-input-file --convert-onnx-to-nn 2>&1 | FileCheck %s
// RUN: not nn-opt %s --split-input-file --convert-nn-to-linalg 2>&1 | FileCheck %s

// One error lists them all, but for the Reshape, which only lacks what the Squeeze would give.
// CHECK: error: these operators cannot be compiled:
// CHECK-NEXT: Elu: its attribute 'beta' is not supported (1 node)
// CHECK-NEXT: If: {{.*}}then_branch{{.*}} (1 node)
// CHECK-NEXT: Squeeze: the rank of its result depends on dynamic sizes (1 node, 'squeezed')
// CHECK-NEXT: org.example.Mystery (2 nodes, first 'one')
!x = tensor<?x8xf32>
func.func @main(%x: !x, %shape: tensor<2xi64>, %c: tensor<i1>) -> (!x, !x, !x, !x) {
  %0 = nn.opaque "Squeeze" (%x) : (!x) -> tensor<*xf32> loc("squeezed")
  %1 = nn.opaque "Reshape" (%0, %shape) : (tensor<*xf32>, tensor<2xi64>) -> !x
  %2 = nn.opaque "Mystery" domain "org.example" (%x) : (!x) -> !x loc("one")
  %3 = nn.opaque "Mystery" domain "org.example" (%2) : (!x) -> !x loc("two")
  %4 = nn.opaque "Elu" (%x) with {beta = 1.0 : f32} : (!x) -> !x
  %5 = nn.opaque "If" (%c) : (tensor<i1>) -> !x
  return %1, %3, %4, %5 : !x, !x, !x, !x
}

// -----

// CHECK: error: 'tensor.cast' op takes 'tensor<3xf32>', and cannot be changed to 'tensor<2xf32>'
func.func @wrong_type(%x: tensor<2xf32>) -> tensor<?xf32> {
  %0 = nn.opaque "Erf" (%x) : (tensor<2xf32>) -> tensor<3xf32>
  %1 = tensor.cast %0 : tensor<3xf32> to tensor<?xf32>
  return %1 : tensor<?xf32>
}
