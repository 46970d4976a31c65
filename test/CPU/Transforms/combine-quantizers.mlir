// REQUIRES: codegen
// RUN: nn-opt %s --cpu-combine-quantizers | FileCheck %s

// CHECK:      %[[X:.*]] = cpu.load
// CHECK-NEXT: %[[BYTE:.*]] = cpu.quantize %[[X]] plus 120 within 0, 255 : i8
// CHECK-NEXT: cpu.store %[[BYTE]]
// CHECK-NEXT: %[[CENTERED:.*]] = cpu.quantize %[[X]] plus 0 within -120, 135 : f32
// CHECK-NEXT: cpu.store %[[CENTERED]]
// With a sign, the byte is another number.
// CHECK-NEXT: arith.sitofp %[[BYTE]]
cpu.program @p ins(%x: memref<9xf32>) outs(%y: memref<9xi8>, %z: memref<9xf32>, %signed: memref<9xf32>)
    target <lanes = 8, registers = 16> {
  cpu.map [9] {
    %value = cpu.load %x <sizes [9] strides [1]> : memref<9xf32>
    %zero = arith.constant 120.0 : f32
    %low = arith.constant 0.0 : f32
    %high = arith.constant 255.0 : f32
    %0 = math.roundeven %value : f32
    %1 = arith.addf %0, %zero : f32
    %2 = arith.cmpf olt, %low, %1 : f32
    %3 = arith.select %2, %1, %low : f32
    %4 = arith.cmpf olt, %3, %high : f32
    %5 = arith.select %4, %3, %high : f32
    %byte = arith.fptoui %5 : f32 to i8
    cpu.store %byte, %y <sizes [9] strides [1]> : memref<9xi8>
    %6 = arith.extui %byte : i8 to i32
    %offset = arith.constant 120 : i32
    %7 = arith.subi %6, %offset : i32
    %8 = arith.sitofp %7 : i32 to f32
    cpu.store %8, %z <sizes [9] strides [1]> : memref<9xf32>
    %9 = arith.sitofp %byte : i8 to f32
    cpu.store %9, %signed <sizes [9] strides [1]> : memref<9xf32>
  }
}
