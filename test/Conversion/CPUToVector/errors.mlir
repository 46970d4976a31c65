// REQUIRES: codegen
// RUN: nn-opt %s --split-input-file --convert-cpu-to-vector --verify-diagnostics

cpu.program @unscheduled ins() outs(%y: memref<1xf32>) target <lanes = 8, registers = 16> {
  // expected-error @+1 {{has no schedule; run --cpu-select-schedule first}}
  cpu.map [] {
    %0 = arith.constant 1.0 : f32
    cpu.store %0, %y <sizes [] strides []> : memref<1xf32>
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

// -----

cpu.program @unpacked ins(%x: memref<1xf32>) outs(%y: memref<1xf32>) target <lanes = 8, registers = 16> {
  %w = cpu.constant offset 0 dense<2.0> : tensor<1xf32> -> memref<1xf32>
  // expected-error @+1 {{has constant weights that are not packed; run --cpu-pack-weights first}}
  cpu.contraction [<outputs = 1, inputs = 1>] weights %w <sizes [1, 1, 1, 1] strides [0, 0, 0, 0]> : memref<1xf32>
      schedule #cpu.direct<rows = 1, vectors = 1, lanes = 1> init {
    %zero = arith.constant 0.0 : f32
    cpu.yield %zero : f32
  } prologue {
    %0 = cpu.load %x <sizes [1, 1, 1] strides [0, 0, 0]> : memref<1xf32>
    cpu.yield %0 : f32
  } epilogue {
  ^bb0(%sum: f32):
    cpu.store %sum, %y <sizes [1, 1, 1] strides [0, 0, 0]> : memref<1xf32>
  }
}

// -----

cpu.program private @p ins() outs() target <lanes = 8, registers = 16> {}
func.func @entry() attributes {cpu.entry} {
  return
}
func.func @other() {
  // expected-error @+1 {{must be in the cpu.entry function, if there is one}}
  cpu.launch @p
  return
}
