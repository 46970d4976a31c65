// REQUIRES: codegen
// RUN: nn-opt %s --split-input-file --cpu-pack-weights --verify-diagnostics | FileCheck %s

// Five filters in vectors of two give a panel of two vectors, and one whose vector overlaps the one before it.
// The bias is read with a stride, so it gets a dense copy.
// CHECK-LABEL: @panels
// CHECK-NEXT:  %[[W:.*]] = cpu.constant dense<[1, 2, 3, 4, -1, -2, -3, -4, 4, 5, -4, -5]> : tensor<12xi8>
// CHECK-NEXT:  %[[B:.*]] = cpu.constant dense<[50, 40, 30, 20, 10]> : tensor<5xi32>
// CHECK-NEXT:  cpu.contraction {{.*}} packed [2, 2] weights %[[W]] <sizes [12] strides [1]>
// CHECK-NEXT:    cpu.load %[[B]] <sizes [3, 1, 5] strides [0, 0, 1]>
cpu.program @panels ins(%x: memref<6xi8>) outs(%y: memref<15xi32>) target <lanes = 8, registers = 16> {
  %w = cpu.constant dense<[[1, -1], [2, -2], [3, -3], [4, -4], [5, -5]]> : tensor<5x2xi8> -> memref<10xi8>
  %b = cpu.constant dense<[10, 20, 30, 40, 50]> : tensor<5xi32> -> memref<5xi32>
  cpu.contraction [<outputs = 3, inputs = 3>] channels 2 filters 5
      weights %w <sizes [1, 2, 1, 5] strides [0, 1, 0, 2]> : memref<10xi8>
      schedule #cpu.direct<rows = 3, vectors = 2, lanes = 2> init {
    %0 = cpu.load %b <sizes [3, 1, 5] strides [0, 0, -1] offset 4> : memref<5xi32>
    cpu.yield %0 : i32
  } prologue {
    %0 = cpu.load %x <sizes [3, 1, 2] strides [2, 0, 1]> : memref<6xi8>
    cpu.yield %0 : i8
  } epilogue {
  ^bb0(%sum: i32):
    cpu.store %sum, %y <sizes [3, 1, 5] strides [5, 0, 1]> : memref<15xi32>
  }
}

// -----

// F(2, 3) turns the taps (4, 4, 4) into (4, 6, 2, 4) along each axis. A zero follows, for the padding.
// CHECK-LABEL: @winograd
// CHECK-NEXT:  cpu.constant dense<[4.000000e+00, 6.000000e+00, 2.000000e+00, 4.000000e+00,
// CHECK-SAME:    6.000000e+00, 9.000000e+00, 3.000000e+00, 6.000000e+00,
// CHECK-SAME:    2.000000e+00, 3.000000e+00, 1.000000e+00, 2.000000e+00,
// CHECK-SAME:    4.000000e+00, 6.000000e+00, 2.000000e+00, 4.000000e+00, 0.000000e+00]> : tensor<17xf32>
cpu.program @winograd ins(%x: memref<16xf32>) outs(%y: memref<4xf32>) target <lanes = 8, registers = 16> {
  %w = cpu.constant dense<4.0> : tensor<9xf32> -> memref<9xf32>
  cpu.contraction [<outputs = 2, inputs = 4, taps = 3>, <outputs = 2, inputs = 4, taps = 3>]
      weights %w <sizes [3, 3, 1, 1, 1] strides [3, 1, 0, 0, 0]> : memref<9xf32>
      schedule #cpu.winograd<height = 2, width = 2, rows = 1, vectors = 1, lanes = 1> init {
    %zero = arith.constant 0.0 : f32
    cpu.yield %zero : f32
  } prologue {
    %0 = cpu.load %x <sizes [4, 4, 1, 1] strides [4, 1, 0, 0]> : memref<16xf32>
    cpu.yield %0 : f32
  } epilogue {
  ^bb0(%sum: f32):
    cpu.store %sum, %y <sizes [2, 2, 1, 1] strides [2, 1, 0, 0]> : memref<4xf32>
  }
}

// -----

cpu.program @unscheduled ins(%x: memref<2xf32>) outs(%y: memref<1xf32>) target <lanes = 8, registers = 16> {
  // expected-error @+1 {{has no schedule; run --cpu-select-schedule first}}
  cpu.window addf [<outputs = 1, inputs = 2, taps = 2>] init {
    %zero = arith.constant 0.0 : f32
    cpu.yield %zero : f32
  } prologue {
    %0 = cpu.load %x <sizes [2, 1] strides [1, 0]> : memref<2xf32>
    cpu.yield %0 : f32
  } epilogue {
  ^bb0(%sum: f32):
    cpu.store %sum, %y <sizes [1, 1] strides [0, 0]> : memref<1xf32>
  }
}

// -----

// 100 and 90 would saturate together, so 62 moves into a further step. Behind the weights, two i32 say that such steps
// reach from byte 16 to byte 24, and the only one starts at channel 4.
// CHECK-LABEL: @span
// CHECK-NEXT:  cpu.constant dense<[100, -100, 1, 2, 28, -28, 3, 4, 16, 0, 0, 0, 24, 0, 0, 0, 4, 0, 0, 0, 62, -7, 0, 0]>
// CHECK-NEXT:  packed [1, 1, 4, 2]
cpu.program @span ins(%x: memref<8xi8>) outs(%y: memref<1xi32>) target <lanes = 8, registers = 16> {
  %w = cpu.constant dense<[100, -100, 1, 2, 90, -35, 3, 4]> : tensor<8xi8> -> memref<8xi8>
  cpu.contraction [<outputs = 1, inputs = 1>] channels 8 unsigned_input
      weights %w <sizes [1, 8, 1, 1] strides [0, 1, 0, 0]> : memref<8xi8>
      schedule #cpu.direct<rows = 1, vectors = 1, lanes = 1, depth = 4, span = 2> init {
    %zero = arith.constant 0 : i32
    cpu.yield %zero : i32
  } prologue {
    %0 = cpu.load %x <sizes [1, 1, 8] strides [0, 0, 1]> : memref<8xi8>
    cpu.yield %0 : i8
  } epilogue {
  ^bb0(%sum: i32):
    cpu.store %sum, %y <sizes [1, 1, 1] strides [0, 0, 0]> : memref<1xi32>
  }
}

// -----

// A further step would read past the last channel.
cpu.program @short_step ins(%x: memref<3xi8>) outs(%y: memref<1xi32>) target <lanes = 8, registers = 16> {
  %w = cpu.constant dense<127> : tensor<3xi8> -> memref<3xi8>
  // expected-error @+1 {{has weights that are too large for its span}}
  cpu.contraction [<outputs = 1, inputs = 1>] channels 3 unsigned_input
      weights %w <sizes [1, 3, 1, 1] strides [0, 1, 0, 0]> : memref<3xi8>
      schedule #cpu.direct<rows = 1, vectors = 1, lanes = 1, depth = 4, span = 1> init {
    %zero = arith.constant 0 : i32
    cpu.yield %zero : i32
  } prologue {
    %0 = cpu.load %x <sizes [1, 1, 3] strides [0, 0, 1]> : memref<3xi8>
    cpu.yield %0 : i8
  } epilogue {
  ^bb0(%sum: i32):
    cpu.store %sum, %y <sizes [1, 1, 1] strides [0, 0, 0]> : memref<1xi32>
  }
}

// -----

// F(4x4) leaves 26 bits for sums that may need 27.
cpu.program @large_sums ins(%x: memref<9216xi8>) outs(%y: memref<16xi32>) target <lanes = 8, registers = 16> {
  %w = cpu.constant dense<127> : tensor<2304xi8> -> memref<2304xi8>
  // expected-error @+1 {{has sums that are too large for its patches}}
  cpu.contraction [<outputs = 4, inputs = 6, taps = 3>, <outputs = 4, inputs = 6, taps = 3>] channels 256 unsigned_input
      weights %w <sizes [3, 3, 256, 1, 1] strides [768, 256, 1, 0, 0]> : memref<2304xi8>
      schedule #cpu.winograd<height = 4, width = 4, rows = 1, vectors = 1, lanes = 1> init {
    %zero = arith.constant 0 : i32
    cpu.yield %zero : i32
  } prologue {
    %0 = cpu.load %x <sizes [6, 6, 1, 256] strides [1536, 256, 0, 1]> : memref<9216xi8>
    cpu.yield %0 : i8
  } epilogue {
  ^bb0(%sum: i32):
    cpu.store %sum, %y <sizes [4, 4, 1, 1] strides [4, 1, 0, 0]> : memref<16xi32>
  }
}
