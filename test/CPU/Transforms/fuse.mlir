// REQUIRES: codegen
// RUN: nn-opt %s --split-input-file --cpu-fuse | FileCheck %s

// The map reads the sums transposed, so as an epilogue it has its other views transposed.
// CHECK-LABEL: @epilogue
// CHECK-NEXT:  cpu.reduce
// CHECK:       epilogue {
// CHECK-NEXT:  ^bb0(%[[SUM:.*]]: f32):
// CHECK-NEXT:    %[[SCALE:.*]] = cpu.load %in <sizes [2, 3] strides [0, 1]>
// CHECK-NEXT:    %[[Y:.*]] = arith.mulf %[[SUM]], %[[SCALE]]
// CHECK-NEXT:    cpu.store %[[Y]], %out <sizes [2, 3] strides [1, 2]>
// CHECK-NEXT:  }
// CHECK-NEXT:  }
cpu.program @epilogue ins(%x: memref<24xf32>) outs(%y: memref<6xf32>) target <lanes = 8, registers = 16> {
  %sums = cpu.alloc : memref<6xf32>
  cpu.reduce [2, 3] over [4] init {
    %zero = arith.constant 0.0 : f32
    cpu.yield %zero : f32
  } update {
  ^bb0(%sum: f32):
    %0 = cpu.load %x <sizes [2, 3, 4] strides [12, 4, 1]> : memref<24xf32>
    %1 = arith.addf %sum, %0 : f32
    cpu.yield %1 : f32
  } epilogue {
  ^bb0(%sum: f32):
    cpu.store %sum, %sums <sizes [2, 3] strides [3, 1]> : memref<6xf32>
  }
  cpu.map [3, 2] {
    %0 = cpu.load %sums <sizes [3, 2] strides [1, 3]> : memref<6xf32>
    %1 = cpu.load %x <sizes [3, 2] strides [1, 0]> : memref<24xf32>
    %2 = arith.mulf %0, %1 : f32
    cpu.store %2, %y <sizes [3, 2] strides [2, 1]> : memref<6xf32>
  }
}

// -----

// The matmul computes its input itself, through a reshape.
// CHECK-LABEL: @prologue
// CHECK-NEXT:  cpu.contraction
// CHECK:       prologue {
// CHECK-NEXT:    %[[X:.*]] = cpu.load %in <sizes [4, 1, 3] strides [3, 0, 1]>
// CHECK-NEXT:    %[[E:.*]] = math.exp %[[X]]
// CHECK-NEXT:    cpu.yield %[[E]]
cpu.program @prologue ins(%x: memref<12xf32>, %w: memref<6xf32>) outs(%y: memref<8xf32>) target <lanes = 8, registers = 16> {
  %powers = cpu.alloc : memref<12xf32>
  cpu.map [12] {
    %0 = cpu.load %x <sizes [12] strides [1]> : memref<12xf32>
    %1 = math.exp %0 : f32
    cpu.store %1, %powers <sizes [12] strides [1]> : memref<12xf32>
  }
  cpu.contraction [<outputs = 4, inputs = 4>] channels 3 filters 2
      weights %w <sizes [1, 3, 1, 2] strides [0, 2, 0, 1]> : memref<6xf32> init {
    %zero = arith.constant 0.0 : f32
    cpu.yield %zero : f32
  } prologue {
    %0 = cpu.load %powers <sizes [4, 1, 3] strides [3, 0, 1]> : memref<12xf32>
    cpu.yield %0 : f32
  } epilogue {
  ^bb0(%sum: f32):
    cpu.store %sum, %y <sizes [4, 1, 2] strides [2, 0, 1]> : memref<8xf32>
  }
}

// -----

// Each exp would be computed three times.
// CHECK-LABEL: @broadcast
// CHECK:       cpu.map [4] {
// CHECK:       cpu.map [4, 3] {
cpu.program @broadcast ins(%x: memref<4xf32>) outs(%y: memref<12xf32>) target <lanes = 8, registers = 16> {
  %powers = cpu.alloc : memref<4xf32>
  cpu.map [4] {
    %0 = cpu.load %x <sizes [4] strides [1]> : memref<4xf32>
    %1 = math.exp %0 : f32
    cpu.store %1, %powers <sizes [4] strides [1]> : memref<4xf32>
  }
  cpu.map [4, 3] {
    %0 = cpu.load %powers <sizes [4, 3] strides [1, 0]> : memref<4xf32>
    cpu.store %0, %y <sizes [4, 3] strides [3, 1]> : memref<12xf32>
  }
}

// -----

// The producer takes in one reader, and goes on storing for the other, which gathers.
// CHECK-LABEL: @shared
// CHECK:       cpu.map [4] {
// CHECK:         %[[E:.*]] = math.exp
// CHECK-NEXT:    cpu.store %[[E]], %tmp
// CHECK-NEXT:    %[[R:.*]] = math.sqrt %[[E]]
// CHECK-NEXT:    cpu.store %[[R]], %out
// CHECK-NEXT:  }
// CHECK-NEXT:  cpu.map [4] {
// CHECK:         cpu.gather %tmp
cpu.program @shared ins(%x: memref<4xf32>, %where: memref<4xindex>) outs(%y: memref<4xf32>, %z: memref<4xf32>)
    target <lanes = 8, registers = 16> {
  %powers = cpu.alloc : memref<4xf32>
  cpu.map [4] {
    %0 = cpu.load %x <sizes [4] strides [1]> : memref<4xf32>
    %1 = math.exp %0 : f32
    cpu.store %1, %powers <sizes [4] strides [1]> : memref<4xf32>
  }
  cpu.map [4] {
    %0 = cpu.load %where <sizes [4] strides [1]> : memref<4xindex>
    %1 = cpu.gather %powers <sizes [4] strides [1]>[%0] : memref<4xf32>
    cpu.store %1, %z <sizes [4] strides [1]> : memref<4xf32>
  }
  cpu.map [4] {
    %0 = cpu.load %powers <sizes [4] strides [1]> : memref<4xf32>
    %1 = math.sqrt %0 : f32
    cpu.store %1, %y <sizes [4] strides [1]> : memref<4xf32>
  }
}

// -----

// The order of the two writers matters, so neither may move or change.
// CHECK-LABEL: @overwritten
// CHECK-COUNT-3: cpu.map
cpu.program @overwritten ins(%x: memref<4xf32>) outs(%y: memref<4xf32>) target <lanes = 8, registers = 16> {
  %both = cpu.alloc overwritten : memref<4xf32>
  cpu.map [4] {
    %0 = arith.constant 2.0 : f32
    cpu.store %0, %both <sizes [4] strides [1]> : memref<4xf32>
  }
  cpu.map [2] {
    %0 = cpu.load %x <sizes [2] strides [1]> : memref<4xf32>
    cpu.store %0, %both <sizes [2] strides [2]> : memref<4xf32>
  }
  cpu.map [4] {
    %0 = cpu.load %both <sizes [4] strides [1]> : memref<4xf32>
    cpu.store %0, %y <sizes [4] strides [1]> : memref<4xf32>
  }
}

// -----

// A buffer that is written after it is read is more than one value, so nothing moves.
// CHECK-LABEL: @read_early
// CHECK-COUNT-3: cpu.map
cpu.program @read_early ins(%x: memref<2xf32>) outs(%y: memref<2xf32>) target <lanes = 8, registers = 16> {
  %tmp = cpu.alloc : memref<4xf32>
  cpu.map [2] {
    %0 = cpu.load %x <sizes [2] strides [1]> : memref<2xf32>
    cpu.store %0, %tmp <sizes [2] strides [1]> : memref<4xf32>
  }
  cpu.map [2] {
    %0 = cpu.load %tmp <sizes [2] strides [1]> : memref<4xf32>
    cpu.store %0, %y <sizes [2] strides [1]> : memref<2xf32>
  }
  cpu.map [2] {
    %0 = arith.constant 1.0 : f32
    cpu.store %0, %tmp <sizes [2] strides [1] offset 2> : memref<4xf32>
  }
}

// -----

// The offsets depend on the lifetimes, so nothing moves.
// CHECK-LABEL: @placed
// CHECK-COUNT-2: cpu.map
cpu.program @placed ins(%x: memref<2xf32>) outs(%y: memref<2xf32>) target <lanes = 8, registers = 16> {
  %tmp = cpu.alloc offset 0 : memref<4xf32>
  cpu.map [2] {
    %0 = cpu.load %x <sizes [2] strides [1]> : memref<2xf32>
    cpu.store %0, %tmp <sizes [2] strides [1]> : memref<4xf32>
  }
  cpu.map [2] {
    %0 = cpu.load %tmp <sizes [2] strides [1]> : memref<4xf32>
    cpu.store %0, %y <sizes [2] strides [1]> : memref<2xf32>
  }
}
