// REQUIRES: codegen
// RUN: nn-run %s --input-shape=3x2 | FileCheck %s
// RUN: not nn-run %s 2>&1 | FileCheck %s --check-prefix=OPEN

// CHECK:      output0: float32 6,
// CHECK:      output1: float32 3x1,
// OPEN: input 'input0' is dynamic in dimension 0; fix its sizes
func.func @main(%x: tensor<?x2xf32>) -> (tensor<?xf32>, tensor<?x1xf32>) {
  %shape = tosa.const_shape {values = dense<-1> : tensor<1xindex>} : () -> !tosa.shape<1>
  %gate = tosa.sigmoid %x : (tensor<?x2xf32>) -> tensor<?x2xf32>
  %flat = tosa.reshape %gate, %shape : (tensor<?x2xf32>, !tosa.shape<1>) -> tensor<?xf32>
  %sums = tosa.reduce_sum %gate {axis = 1 : i32} : (tensor<?x2xf32>) -> tensor<?x1xf32>
  return %flat, %sums : tensor<?xf32>, tensor<?x1xf32>
}
