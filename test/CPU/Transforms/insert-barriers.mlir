// REQUIRES: codegen
// RUN: nn-opt %s --split-input-file --cpu-insert-barriers --verify-diagnostics \
// RUN:   | FileCheck %s --implicit-check-not=cpu.barrier

!t = memref<4096xf32>
// CHECK: cpu.program {{.*}} threaded {
cpu.program @model ins(%x: !t) outs(%y: !t, %z: !t) target <lanes = 8, registers = 16> {
  %a = cpu.alloc offset 0 : !t
  %b = cpu.alloc offset 16384 : !t
  %reuses_a = cpu.alloc offset 64 : memref<4xf32>

  // Two readers of one input do not wait for each other.
  // CHECK: cpu.map [4096] {
  // CHECK: cpu.map [4096] {
  cpu.map [4096] {
    %0 = cpu.load %x <sizes [4096] strides [1]> : !t
    cpu.store %0, %a <sizes [4096] strides [1]> : !t
  }
  cpu.barrier
  cpu.map [4096] {
    %0 = cpu.load %x <sizes [4096] strides [1]> : !t
    cpu.store %0, %b <sizes [4096] strides [1]> : !t
  }

  // A read waits for a write.
  // CHECK:      cpu.barrier
  // CHECK-NEXT: cpu.map [4096] {
  cpu.map [4096] {
    %0 = cpu.load %a <sizes [4096] strides [1]> : !t
    cpu.store %0, %y <sizes [4096] strides [1]> : !t
  }

  // A write waits for a read of another buffer in the same place.
  // CHECK:      cpu.barrier
  // CHECK-NEXT: cpu.map [4] serial {
  cpu.map [4] {
    %0 = cpu.load %b <sizes [4] strides [1]> : !t
    cpu.store %0, %reuses_a <sizes [4] strides [1]> : memref<4xf32>
  }

  // One thread runs both small maps.
  // CHECK: cpu.map [4] serial {
  cpu.map [4] {
    %0 = cpu.load %reuses_a <sizes [4] strides [1]> : memref<4xf32>
    cpu.store %0, %z <sizes [4] strides [1]> : !t
  }

  // Writes to one output keep their order.
  // CHECK:      cpu.barrier
  // CHECK-NEXT: cpu.map [4096] {
  cpu.map [4096] {
    %0 = cpu.load %b <sizes [4096] strides [1]> : !t
    cpu.store %0, %z <sizes [4096] strides [1]> : !t
  }
}

// -----

cpu.program @unplaced ins() outs() target <lanes = 8, registers = 16> {
  // expected-error @+1 {{has no offset; run --cpu-plan-arena first}}
  %a = cpu.alloc : memref<1xf32>
  cpu.map [] {
    %0 = arith.constant 1.0 : f32
    cpu.store %0, %a <sizes [] strides []> : memref<1xf32>
  }
}
