// RUN: not nn-opt %s --nn-decompose 2>&1 | FileCheck %s
// RUN: not nn-opt %s --convert-nn-to-linalg 2>&1 | FileCheck %s

// CHECK: error: {{.*}}these ops cannot be decomposed:
// CHECK-NEXT: nn.resize 'long': axis 0 would be too long
// CHECK-NEXT: nn.resize 'wide': its filter is too wide
// CHECK-NEXT: nn.group_norm 'groups': it needs static sizes
// CHECK-NOT: error
!v = tensor<?xf32>
func.func @main(%v: !v, %s: tensor<1000xf32>, %m: tensor<1x4xf32>) -> (!v, !v, tensor<1x4xf32>) {
  %0 = nn.resize %s axes = [0] sizes = [20000001] : (tensor<1000xf32>) -> !v loc("long")
  %1 = nn.resize %s axes = [0] mode = linear sizes = [2] antialias : (tensor<1000xf32>) -> !v loc("wide")
  %2 = nn.group_norm %m, %v, %v groups = 2 : (tensor<1x4xf32>, !v, !v) -> tensor<1x4xf32> loc("groups")
  return %0, %1, %2 : !v, !v, tensor<1x4xf32>
}
