// REQUIRES: codegen
// RUN: sed s/SCALE/-0.25/ %s | nn-opt --cpu-forward-keys | FileCheck %s
// RUN: sed s/SCALE/4.0/ %s | nn-opt --cpu-forward-keys | FileCheck %s --check-prefix=KEPT
// RUN: sed s/SCALE/1.0e-9/ %s | nn-opt --cpu-forward-keys | FileCheck %s --check-prefix=KEPT

// CHECK-NOT:  cpu.map
// CHECK:      cpu.attention [2, 3, 5] keys 5
// CHECK-NEXT:   %[[QUERY:.*]] = cpu.load %in <sizes [2, 3, 5, 8] strides [120, 40, 8, 1]>
// CHECK-NEXT:   %[[FACTOR:.*]] = arith.constant -2.500000e-01
// CHECK-NEXT:   arith.mulf %[[QUERY]], %[[FACTOR]]
// CHECK-COUNT-2: cpu.load %in_0 <sizes [2, 3, 5, 8] strides [40, 0, 8, 1]>

// A large factor could make a query overflow, and a tiny one could take its digits.
// KEPT: arith.mulf
// KEPT: cpu.attention [6, 5] keys 5
cpu.program @grouped ins(%q: memref<240xf32>, %cache: memref<80xf32>) outs(%y: memref<240xf32>)
    target <lanes = 8, registers = 16> {
  %wide = cpu.alloc : memref<240xf32>
  cpu.map [2, 3, 5, 8] {
    %0 = cpu.load %cache <sizes [2, 3, 5, 8] strides [40, 0, 8, 1]> : memref<80xf32>
    cpu.store %0, %wide <sizes [2, 3, 5, 8] strides [120, 40, 8, 1]> : memref<240xf32>
  }
  %keys = cpu.alloc : memref<240xf32>
  cpu.map [6, 5, 8] {
    %0 = cpu.load %wide <sizes [6, 5, 8] strides [40, 8, 1]> : memref<240xf32>
    %scale = arith.constant SCALE : f32
    %1 = arith.mulf %0, %scale : f32
    cpu.store %1, %keys <sizes [6, 5, 8] strides [40, 8, 1]> : memref<240xf32>
  }
  cpu.attention [6, 5] keys 5 depth 8 width 8 query {
    %0 = cpu.load %q <sizes [6, 5, 8] strides [40, 8, 1]> : memref<240xf32>
    cpu.yield %0 : f32
  } score {
  ^bb0(%product: f32):
    cpu.yield %product : f32
  } key {
    %0 = cpu.load %keys <sizes [6, 5, 8] strides [40, 8, 1]> : memref<240xf32>
    cpu.yield %0 : f32
  } value {
    %0 = cpu.load %wide <sizes [6, 5, 8] strides [40, 8, 1]> : memref<240xf32>
    cpu.yield %0 : f32
  } epilogue {
  ^bb0(%sum: f32, %total: f32):
    %0 = arith.divf %sum, %total : f32
    cpu.store %0, %y <sizes [6, 5, 8] strides [40, 8, 1]> : memref<240xf32>
  }
}
