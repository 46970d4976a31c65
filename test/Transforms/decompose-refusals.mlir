// RUN: not nn-opt %s --nn-decompose 2>&1 | FileCheck %s
// RUN: not nn-opt %s --convert-nn-to-linalg 2>&1 | FileCheck %s

// CHECK: error: {{.*}}these ops cannot be decomposed:
// CHECK-NEXT: nn.resize 'linear': it needs static sizes
// CHECK-NEXT: nn.resize 'corners': it needs static sizes
// CHECK-NEXT: nn.resize 'shifted': it needs static sizes
// CHECK-NEXT: nn.resize 'long': axis 0 would be too long
// CHECK-NEXT: nn.resize 'wide': its filter is too wide
// CHECK-NEXT: nn.group_norm 'groups': it needs static sizes
// CHECK-NOT: error
!v = tensor<?xf32>
func.func @main(%v: !v, %s: tensor<1000xf32>, %m: tensor<1x4xf32>) -> (!v, !v, !v, !v, !v, tensor<1x4xf32>) {
  %0 = nn.resize %v axes = [0] mode = linear scales = [2.0] : (!v) -> !v loc("linear")
  %1 = nn.resize %v axes = [0] coordinates = align_corners scales = [2.0] : (!v) -> !v loc("corners")
  %2 = nn.resize %v axes = [0] nearest = floor scales = [2.0] : (!v) -> !v loc("shifted")
  %3 = nn.resize %s axes = [0] sizes = [20000001] : (tensor<1000xf32>) -> !v loc("long")
  %4 = nn.resize %s axes = [0] mode = linear sizes = [2] antialias : (tensor<1000xf32>) -> !v loc("wide")
  %5 = nn.group_norm %m, %v, %v groups = 2 : (tensor<1x4xf32>, !v, !v) -> tensor<1x4xf32> loc("groups")
  return %0, %1, %2, %3, %4, %5 : !v, !v, !v, !v, !v, tensor<1x4xf32>
}
