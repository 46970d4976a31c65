// REQUIRES: codegen
// RUN: nn-opt %s --split-input-file --cpu-bufferize --verify-diagnostics | FileCheck %s

// CHECK-LABEL: func.func @tensors(%arg0: memref<8xf32>) -> memref<8xf32>
// CHECK-NOT:     memref.copy
// CHECK:         linalg.copy
// CHECK:         bufferization.dealloc
func.func @tensors(%x: tensor<8xf32>) -> tensor<8xf32> {
  %part = tensor.extract_slice %x[1] [3] [2] : tensor<8xf32> to tensor<3xf32>
  %empty = tensor.empty() : tensor<8xf32>
  %y = tensor.insert_slice %part into %empty[0] [3] [1] : tensor<3xf32> into tensor<8xf32>
  return %y : tensor<8xf32>
}

// A function without tensors sees to its own memory.
// CHECK-LABEL: func.func @memrefs
// CHECK-NEXT:    memref.alloc
// CHECK-NEXT:    memref.dealloc
// CHECK-NEXT:    return
func.func @memrefs() {
  %buffer = memref.alloc() : memref<8xf32>
  memref.dealloc %buffer : memref<8xf32>
  return
}

// -----

ml_program.global private mutable @state(dense<0.0> : tensor<2xf32>) : tensor<2xf32>
func.func @stores(%x: tensor<2xf32>) {
  // expected-error @+1 {{cannot be compiled}}
  ml_program.global_store @state = %x : tensor<2xf32>
  return
}
