// REQUIRES: codegen
// RUN: nn-opt %s --cpu-select-schedule | FileCheck %s --check-prefixes=CHECK,FAST
// RUN: nn-opt %s --cpu-select-schedule=winograd=false | FileCheck %s --check-prefixes=CHECK,DIRECT

// CHECK-LABEL: @loops
cpu.program @loops ins(%x: memref<600xf32>) outs(%y: memref<600xf32>) target <lanes = 8, registers = 16> {
  // The loops follow the result in memory, and merge.
  // CHECK:      cpu.map [1, 600] schedule #cpu.elementwise<lanes = 8> attributes {label = "20x5x6"}
  // CHECK-NEXT:   cpu.load %in <sizes [1, 600] strides [0, 1]>
  cpu.map [20, 5, 6] {
    %0 = cpu.load %x <sizes [20, 5, 6] strides [1, 120, 20]> : memref<600xf32>
    cpu.store %0, %y <sizes [20, 5, 6] strides [1, 120, 20]> : memref<600xf32>
  }

  // A schedule that is there stays, with its loops.
  // CHECK: cpu.map [20, 30] schedule #cpu.elementwise<lanes = 2> {
  cpu.map [20, 30] schedule #cpu.elementwise<lanes = 2> {
    %0 = cpu.load %x <sizes [20, 30] strides [30, 1]> : memref<600xf32>
    cpu.store %0, %y <sizes [20, 30] strides [30, 1]> : memref<600xf32>
  }

  // The terms of a sum are contiguous, so vectors run along them.
  // CHECK: cpu.reduce [1, 20] over [30] schedule #cpu.reduction<dim = 2, lanes = 8>
  cpu.reduce [20] over [5, 6] init {
    %zero = arith.constant 0.0 : f32
    cpu.yield %zero : f32
  } update {
  ^bb0(%sum: f32):
    %0 = cpu.load %x <sizes [20, 5, 6] strides [30, 6, 1]> : memref<600xf32>
    %1 = arith.addf %sum, %0 : f32
    cpu.yield %1 : f32
  } epilogue {
  ^bb0(%sum: f32):
    cpu.store %sum, %y <sizes [20] strides [1]> : memref<600xf32>
  }

  // Those of a difference must keep their order.
  // CHECK: cpu.reduce [1, 20] over [30] schedule #cpu.reduction<dim = 1, lanes = 8>
  cpu.reduce [20] over [30] init {
    %zero = arith.constant 0.0 : f32
    cpu.yield %zero : f32
  } update {
  ^bb0(%rest: f32):
    %0 = cpu.load %x <sizes [20, 30] strides [30, 1]> : memref<600xf32>
    %1 = arith.subf %0, %rest : f32
    cpu.yield %1 : f32
  } epilogue {
  ^bb0(%rest: f32):
    cpu.store %rest, %y <sizes [20] strides [1]> : memref<600xf32>
  }
}

// CHECK-LABEL: @convolutions
cpu.program @convolutions ins(%x: memref<27648xf32>, %bias: memref<32xf32>) outs(%y: memref<18432xf32>)
    target <lanes = 8, registers = 16> {
  %w = cpu.constant dense<0.5> : tensor<13824xf32> -> memref<13824xf32>

  // The axes of a 1x1 convolution merge, and its sums start from the bias. They have few terms, and so a small tile.
  // CHECK:      cpu.contraction [<outputs = 576, inputs = 576>] channels 48 filters 32
  // CHECK-SAME:   <sizes [1, 48, 1, 32] strides [0, 32, 0, 1]>
  // CHECK-SAME:   schedule #cpu.direct<rows = 4, vectors = 2, lanes = 8, block = 8, resident = true>
  // CHECK-NEXT:   cpu.load %in_0 <sizes [576, 1, 32] strides [0, 0, 1]>
  // CHECK:      ^bb0(%[[SUM:.*]]: f32):
  // CHECK-NEXT:   cpu.store %[[SUM]]
  cpu.contraction [<outputs = 24, inputs = 24>, <outputs = 24, inputs = 24>] channels 48 filters 32
      weights %w <sizes [1, 1, 48, 1, 32] strides [0, 0, 32, 0, 1]> : memref<13824xf32> init {
    %zero = arith.constant 0.0 : f32
    cpu.yield %zero : f32
  } prologue {
    %0 = cpu.load %x <sizes [24, 24, 1, 48] strides [1152, 48, 0, 1]> : memref<27648xf32>
    cpu.yield %0 : f32
  } epilogue {
  ^bb0(%sum: f32):
    %0 = cpu.load %bias <sizes [24, 24, 1, 32] strides [0, 0, 0, 1]> : memref<32xf32>
    %1 = arith.addf %0, %sum : f32
    cpu.store %1, %y <sizes [24, 24, 1, 32] strides [768, 32, 0, 1]> : memref<18432xf32>
  }

  // FAST:   schedule #cpu.winograd<height = 4, width = 4, rows = 6, vectors = 2, lanes = 8, block = 3>
  // DIRECT: schedule #cpu.direct<rows = 6, vectors = 2, lanes = 8, block = 7, resident = true>
  cpu.contraction [<outputs = 24, inputs = 24, taps = 3, pad = 1>, <outputs = 24, inputs = 24, taps = 3, pad = 1>]
      channels 48 filters 32 weights %w <sizes [3, 3, 48, 1, 32] strides [4608, 1536, 32, 0, 1]> : memref<13824xf32> init {
    %zero = arith.constant 0.0 : f32
    cpu.yield %zero : f32
  } prologue {
    %0 = cpu.load %x <sizes [24, 24, 1, 48] strides [1152, 48, 0, 1]> : memref<27648xf32>
    cpu.yield %0 : f32
  } epilogue {
  ^bb0(%sum: f32):
    cpu.store %sum, %y <sizes [24, 24, 1, 32] strides [768, 32, 0, 1]> : memref<18432xf32>
  }

  // CHECK: cpu.window addf {{.*}} schedule #cpu.sliding<rows = 8, lanes = 8, taps = 5, block = 4>
  cpu.window addf [<outputs = 24, inputs = 24, taps = 9, pad = 4>] groups 32
      weights %w <sizes [9, 1, 32, 1] strides [32, 0, 1, 0]> : memref<13824xf32> init {
    %zero = arith.constant 0.0 : f32
    cpu.yield %zero : f32
  } prologue {
    %0 = cpu.load %x <sizes [24, 32] strides [48, 1]> : memref<27648xf32>
    cpu.yield %0 : f32
  } epilogue {
  ^bb0(%sum: f32):
    cpu.store %sum, %y <sizes [24, 32] strides [32, 1]> : memref<18432xf32>
  }
}
