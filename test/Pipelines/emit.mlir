// REQUIRES: codegen
// RUN: nn-opt %s --nn-cpu-emit=cpu=avx2 | FileCheck %s -DLANES=8
// RUN: nn-opt %s --nn-cpu-emit=cpu=avx512 | FileCheck %s -DLANES=16
// RUN: nn-opt %s --nn-cpu-emit=cpu=neon | FileCheck %s -DLANES=4

// The three matmuls share a kernel, and only the last waits for other threads.
// CHECK-LABEL: func.func private @nn.phase0
// CHECK-COUNT-2: call @nn.kernel0
// CHECK-LABEL: func.func private @nn.kernel0
// CHECK:         vector.fma {{.*}} : vector<[[LANES]]xf32>
// CHECK-LABEL: func.func private @nn.phase1
// CHECK:         call @nn.kernel0
// CHECK-NOT:   func.func
!t = tensor<48x48xf32>
func.func @main(%x: !t, %y: !t) -> !t {
  %zeros = arith.constant dense<0.0> : !t
  %a = linalg.matmul ins(%x, %y : !t, !t) outs(%zeros : !t) -> !t
  %b = linalg.matmul ins(%y, %x : !t, !t) outs(%zeros : !t) -> !t
  %c = linalg.matmul ins(%a, %b : !t, !t) outs(%zeros : !t) -> !t
  return %c : !t
}
