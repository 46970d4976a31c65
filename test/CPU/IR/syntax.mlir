// REQUIRES: codegen
// RUN: nn-opt %s | nn-opt | FileCheck %s
// RUN: nn-opt %s --mlir-print-op-generic | nn-opt | FileCheck %s
// RUN: nn-opt %s --emit-bytecode | nn-opt | FileCheck %s
// Upstream's clean-ups keep a kernel's constants inside it.
// RUN: nn-opt %s --canonicalize --cse | FileCheck %s

// CHECK-LABEL: cpu.program private @all
// CHECK-SAME:    ins(%in: memref<4x3xf32>, %in_0: memref<4xui8>) outs(%out: memref<4x2xf32>)
// CHECK-SAME:    target <lanes = 8, registers = 16, l2 = 1024, cpu = "x86-64-v3"> threaded {
cpu.program private @all ins(%x: memref<4x3xf32>, %rows: memref<4xui8>) outs(%y: memref<4x2xf32>)
    target <lanes = 8, registers = 16, l2 = 1024, cpu = "x86-64-v3"> threaded {
  // CHECK: %weights = cpu.constant offset 64 dense<{{.*}}> : tensor<2x3xf32> -> memref<6xf32>
  // CHECK: %tmp = cpu.alloc overwritten offset 128 : memref<12xf32>
  %w = cpu.constant offset 64 dense<[[1.0, 2.0, 3.0], [4.0, 5.0, 6.0]]> : tensor<2x3xf32> -> memref<6xf32>
  %a = cpu.alloc overwritten offset 128 : memref<12xf32>
  %b = cpu.alloc : memref<4xf32>

  // CHECK: cpu.map [4, 3] schedule #cpu.elementwise<lanes = 2> serial {
  // CHECK:   cpu.load %in_0 <sizes [4, 3] strides [-1, 0] offset 3> : memref<4xui8>
  // CHECK:   %[[COLUMN:.*]] = cpu.index <sizes [4, 3] strides [0, 1]>
  // CHECK:   cpu.gather %in <sizes [4, 3] strides [3, 1]>[%{{.*}}, %[[COLUMN]]] : memref<4x3xf32>
  cpu.map [4, 3] schedule #cpu.elementwise<lanes = 2> serial {
    %byte = cpu.load %rows <sizes [4, 3] strides [-1, 0] offset 3> : memref<4xui8>
    %row = arith.index_castui %byte : i8 to index
    %column = cpu.index <sizes [4, 3] strides [0, 1]>
    %0 = cpu.gather %x <sizes [4, 3] strides [3, 1]>[%row, %column] : memref<4x3xf32>
    cpu.store %0, %a <sizes [4, 3] strides [3, 1]> : memref<12xf32>
  }
  // CHECK: cpu.barrier
  cpu.barrier

  // CHECK:      cpu.reduce [4] over [3] schedule #cpu.reduction<dim = 1, lanes = 2> init {
  // CHECK-NEXT:   arith.constant
  cpu.reduce [4] over [3] schedule #cpu.reduction<dim = 1, lanes = 2> init {
    %one = arith.constant 1.0 : f32
    cpu.yield %one : f32
  } update {
  ^bb0(%product: f32):
    %0 = cpu.load %a <sizes [4, 3] strides [3, 1]> : memref<12xf32>
    %1 = arith.mulf %product, %0 : f32
    cpu.yield %1 : f32
  } epilogue {
  ^bb0(%product: f32):
    cpu.store %product, %b <sizes [4] strides [1]> : memref<4xf32>
  }

  // CHECK: cpu.window maximumf [<outputs = 2, inputs = 4, taps = 3, stride = 2, pad = 1>] init {
  cpu.window maximumf [<outputs = 2, inputs = 4, taps = 3, stride = 2, pad = 1>] init {
    %lowest = arith.constant 0xFF800000 : f32
    cpu.yield %lowest : f32
  } prologue {
    %0 = cpu.load %b <sizes [4, 1] strides [1, 0]> : memref<4xf32>
    cpu.yield %0 : f32
  } epilogue {
  ^bb0(%max: f32):
    cpu.store %max, %a <sizes [2, 1] strides [1, 0]> : memref<12xf32>
  }

  // CHECK:      cpu.contraction [<outputs = 4, inputs = 4>] channels 3 filters 2
  // CHECK-SAME:   weights %weights <sizes [1, 3, 1, 2] strides [0, 1, 0, 3]> : memref<6xf32>
  // CHECK-SAME:   schedule #cpu.direct<rows = 2, vectors = 1, lanes = 2, block = 2, resident = true> init {
  cpu.contraction [<outputs = 4, inputs = 4>] channels 3 filters 2
      weights %w <sizes [1, 3, 1, 2] strides [0, 1, 0, 3]> : memref<6xf32>
      schedule #cpu.direct<rows = 2, vectors = 1, lanes = 2, block = 2, resident = true> init {
    %zero = arith.constant 0.0 : f32
    cpu.yield %zero : f32
  } prologue {
    %0 = cpu.load %a <sizes [4, 1, 3] strides [3, 0, 1]> : memref<12xf32>
    cpu.yield %0 : f32
  } epilogue {
  ^bb0(%sum: f32):
    cpu.store %sum, %y <sizes [4, 1, 2] strides [2, 0, 1]> : memref<4x2xf32>
  }
}

// CHECK-LABEL: cpu.program private @dynamic
// CHECK-SAME:    typical [1, 128] after "scf.while"
cpu.program private @dynamic ins(%x: memref<?x?xf32>) outs(%y: memref<?xf32>)
    target <lanes = 8, registers = 16> typical [1, 128] after "scf.while" {
  // CHECK: cpu.alloc size 2*s0*s1 + 1 slot 0 : memref<?xf32>
  %a = cpu.alloc size 1 + 2*s1*s0 slot 0 : memref<?xf32>
  // CHECK:      cpu.map [s0] {
  // CHECK-NEXT:   cpu.load %in <sizes [s0] strides [s1] offset s1 - 1>
  cpu.map [s0] {
    %0 = cpu.load %x <sizes [s0] strides [s1] offset s1 - 1> : memref<?x?xf32>
    cpu.store %0, %y <sizes [s0] strides [1]> : memref<?xf32>
    cpu.store %0, %a <sizes [s0] strides [1]> : memref<?xf32>
  }
}

// CHECK-LABEL: func.func @entry
// CHECK:         %0 = cpu.output 0 (%arg1) : memref<?xf32>
// CHECK:         cpu.launch @dynamic sizes(%arg1, %arg2) ins(%arg0 : memref<?x?xf32>) outs(%0 : memref<?xf32>)
func.func @entry(%x: memref<?x?xf32>, %n: index, %m: index) attributes {cpu.entry} {
  %y = cpu.output 0 (%n) : memref<?xf32>
  cpu.launch @dynamic sizes(%n, %m) ins(%x : memref<?x?xf32>) outs(%y : memref<?xf32>)
  return
}

// CHECK-LABEL: func.func @caller
// CHECK:         cpu.launch @all ins(%arg0, %arg1 : memref<4x3xf32>, memref<4xui8>) outs(%arg2 : memref<4x2xf32>)
func.func @caller(%x: memref<4x3xf32>, %rows: memref<4xui8>, %y: memref<4x2xf32>) {
  cpu.launch @all ins(%x, %rows : memref<4x3xf32>, memref<4xui8>) outs(%y : memref<4x2xf32>)
  return
}
