// REQUIRES: codegen
// RUN: nn-opt %s --cpu-plan-arena | FileCheck %s

cpu.program @chain ins(%x: memref<20xf32>) outs(%y: memref<20xf32>) target <lanes = 8, registers = 16> {
  // Constants lie in the order of their use, each on a cache line.
  // CHECK: cpu.constant offset 128 dense<2.0
  // CHECK: cpu.constant offset 0 dense<3.0
  %late = cpu.constant dense<2.0> : tensor<20xf32> -> memref<20xf32>
  %early = cpu.constant dense<3.0> : tensor<20xf32> -> memref<20xf32>
  // %c reuses the room of %a. %d cannot reuse that of %b, which the last map reads.
  // CHECK: cpu.alloc offset 0 :
  // CHECK: cpu.alloc offset 128 :
  // CHECK: cpu.alloc offset 0 :
  // CHECK: cpu.alloc offset 256 :
  %a = cpu.alloc : memref<20xf32>
  %b = cpu.alloc : memref<20xf32>
  %c = cpu.alloc : memref<20xf32>
  %d = cpu.alloc : memref<20xf32>
  cpu.map [20] {
    %0 = cpu.load %early <sizes [20] strides [1]> : memref<20xf32>
    cpu.store %0, %a <sizes [20] strides [1]> : memref<20xf32>
  }
  cpu.map [20] {
    %0 = cpu.load %a <sizes [20] strides [1]> : memref<20xf32>
    cpu.store %0, %b <sizes [20] strides [1]> : memref<20xf32>
  }
  cpu.map [20] {
    %0 = cpu.load %late <sizes [20] strides [1]> : memref<20xf32>
    cpu.store %0, %c <sizes [20] strides [1]> : memref<20xf32>
  }
  cpu.map [20] {
    %0 = cpu.load %c <sizes [20] strides [1]> : memref<20xf32>
    cpu.store %0, %d <sizes [20] strides [1]> : memref<20xf32>
  }
  cpu.map [20] {
    %0 = cpu.load %b <sizes [20] strides [1]> : memref<20xf32>
    %1 = cpu.load %d <sizes [20] strides [1]> : memref<20xf32>
    %2 = arith.addf %0, %1 : f32
    cpu.store %2, %y <sizes [20] strides [1]> : memref<20xf32>
  }
}
