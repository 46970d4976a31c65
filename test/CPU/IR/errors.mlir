// REQUIRES: codegen
// RUN: nn-opt %s --split-input-file --verify-diagnostics

// expected-error @+1 {{expected 4, 8 or 16 lanes}}
func.func private @f() attributes {cpu.target = #cpu.target<lanes = 3, registers = 16>}

// -----

// expected-error @+1 {{only a function's `cpu.target = #cpu.target<...>` and `cpu.entry` are known}}
func.func private @f() attributes {cpu.target = "avx2"}

// -----

// expected-error @+1 {{expected one stride for each size}}
#view = #cpu.view<sizes [2, 3] strides [1]>

// -----

// expected-error @+1 {{expected stride 0 for a dimension of size 1}}
#view = #cpu.view<sizes [1] strides [1]>

// -----

// expected-error @+1 {{expected positive outputs, taps, stride and dilation}}
#axis = #cpu.axis<outputs = 2, inputs = 2, stride = 0>

// -----

// expected-error @+1 {{expects dense memrefs of numbers}}
cpu.program @p ins(%x: memref<4xf32, strided<[2]>>) outs() target <lanes = 8, registers = 16> {}

// -----

cpu.program @p ins(%x: memref<12xf32>) outs(%y: memref<12xf32>) target <lanes = 8, registers = 16> {
  // expected-error @+1 {{cannot stand in a program}}
  %zero = arith.constant 0.0 : f32
}

// -----

cpu.program @p ins(%x: memref<12xf32>) outs(%y: memref<12xf32>) target <lanes = 8, registers = 16> {
  // expected-error @+1 {{expects a buffer with the elements of its value}}
  %w = cpu.constant dense<1.0> : tensor<3xf32> -> memref<4xf32>
}

// -----

cpu.program @p ins(%x: memref<12xf32>) outs(%y: memref<12xf32>) target <lanes = 8, registers = 16> {
  // expected-error @+1 {{cannot be read}}
  %w = cpu.constant dense_resource<__elided__> : tensor<3xf32> -> memref<3xf32>
}

// -----

cpu.program @p ins(%x: memref<12xf32>) outs(%y: memref<12xf32>) target <lanes = 8, registers = 16> {
  cpu.map [12] {
    // expected-error @+1 {{has a view that leaves its 'memref<12xf32>'}}
    %0 = cpu.load %x <sizes [12] strides [1] offset 1> : memref<12xf32>
    cpu.store %0, %y <sizes [12] strides [1]> : memref<12xf32>
  }
}

// -----

cpu.program @p ins(%x: memref<12xf32>) outs(%y: memref<12xf32>) target <lanes = 8, registers = 16> {
  cpu.map [12] {
    // expected-error @+1 {{has a view that leaves}}
    %0 = cpu.load %x <sizes [12] strides [-1] offset 10> : memref<12xf32>
    cpu.store %0, %y <sizes [12] strides [1]> : memref<12xf32>
  }
}

// -----

cpu.program @p ins(%x: memref<12xf32>) outs(%y: memref<12xf32>) target <lanes = 8, registers = 16> {
  cpu.map [12] {
    // expected-error @+1 {{has a view that leaves}}
    %0 = cpu.load %x <sizes [12] strides [4611686018427387904]> : memref<12xf32>
    cpu.store %0, %y <sizes [12] strides [1]> : memref<12xf32>
  }
}

// -----

cpu.program @p ins(%x: memref<12xf32>) outs(%y: memref<12xf32>) target <lanes = 8, registers = 16> {
  cpu.map [12] {
    %0 = cpu.load %x <sizes [12] strides [1]> : memref<12xf32>
    // expected-error @+1 {{writes an input or a constant}}
    cpu.store %0, %x <sizes [12] strides [1]> : memref<12xf32>
  }
}

// -----

cpu.program @p ins(%x: memref<12xf32>) outs(%y: memref<12xf32>) target <lanes = 8, registers = 16> {
  // expected-error @+1 {{expects the views in region #0 to have the sizes [6]}}
  cpu.map [6] {
    %0 = cpu.load %x <sizes [12] strides [1]> : memref<12xf32>
    cpu.store %0, %y <sizes [12] strides [1]> : memref<12xf32>
  }
}

// -----

cpu.program @p ins(%x: memref<12xf32>) outs(%y: memref<12xf32>) target <lanes = 8, registers = 16> {
  // expected-error @+1 {{has a schedule that needs two loops or more}}
  cpu.map [12] schedule #cpu.elementwise<lanes = 4> {
    %0 = cpu.load %x <sizes [12] strides [1]> : memref<12xf32>
    cpu.store %0, %y <sizes [12] strides [1]> : memref<12xf32>
  }
}

// -----

cpu.program @p ins(%x: memref<12xf32>) outs(%y: memref<12xf32>) target <lanes = 8, registers = 16> {
  // expected-error @+1 {{expects stores in its last region alone}}
  cpu.map [12] {
  }
}

// -----

cpu.program @p ins(%x: memref<12xf32>) outs(%y: memref<12xf32>) target <lanes = 8, registers = 16> {
  cpu.map [12] {
    // expected-error @+1 {{cannot stand in a kernel, which computes scalars}}
    %all = arith.constant dense<1.0> : vector<4xf32>
    %0 = arith.constant 1.0 : f32
    cpu.store %0, %y <sizes [12] strides [1]> : memref<12xf32>
  }
}

// -----

cpu.program @p ins(%x: memref<12xf32>) outs(%y: memref<12xf32>) target <lanes = 8, registers = 16> {
  // expected-error @+1 {{expects region #1 to take ('f32') and yield ('f32')}}
  cpu.reduce [2] over [6] init {
    %zero = arith.constant 0.0 : f32
    cpu.yield %zero : f32
  } update {
  ^bb0(%sum: f32):
    cpu.yield
  } epilogue {
  ^bb0(%sum: f32):
    cpu.store %sum, %y <sizes [2] strides [1]> : memref<12xf32>
  }
}

// -----

cpu.program @p ins(%x: memref<12xf32>) outs(%y: memref<12xf32>) target <lanes = 8, registers = 16> {
  // expected-error @+1 {{a parallel `dim`, or the last if the terms may be reordered}}
  cpu.reduce [2] over [6] schedule #cpu.reduction<dim = 1, lanes = 2> init {
    %zero = arith.constant 0.0 : f32
    cpu.yield %zero : f32
  } update {
  ^bb0(%sum: f32):
    %0 = cpu.load %x <sizes [2, 6] strides [6, 1]> : memref<12xf32>
    %1 = arith.subf %sum, %0 : f32
    cpu.yield %1 : f32
  } epilogue {
  ^bb0(%sum: f32):
    cpu.store %sum, %y <sizes [2] strides [1]> : memref<12xf32>
  }
}

// -----

cpu.program @p ins(%x: memref<12xf32>) outs(%y: memref<12xf32>) target <lanes = 8, registers = 16> {
  // expected-error @+1 {{expects weights}}
  cpu.contraction [<outputs = 3, inputs = 3>] channels 3 filters 4 init {
    %zero = arith.constant 0.0 : f32
    cpu.yield %zero : f32
  } prologue {
    %0 = cpu.load %x <sizes [3, 1, 3] strides [3, 0, 1]> : memref<12xf32>
    cpu.yield %0 : f32
  } epilogue {
  ^bb0(%sum: f32):
    cpu.store %sum, %y <sizes [3, 1, 4] strides [4, 0, 1]> : memref<12xf32>
  }
}

// -----

cpu.program @p ins(%x: memref<12xf32>) outs(%y: memref<12xf32>) target <lanes = 8, registers = 16> {
  // expected-error @+1 {{expects weights of the sizes [1, 3, 1, 4]}}
  cpu.contraction [<outputs = 3, inputs = 3>] channels 3 filters 4
      weights %x <sizes [12] strides [1]> : memref<12xf32> init {
    %zero = arith.constant 0.0 : f32
    cpu.yield %zero : f32
  } prologue {
    %0 = cpu.load %x <sizes [3, 1, 3] strides [3, 0, 1]> : memref<12xf32>
    cpu.yield %0 : f32
  } epilogue {
  ^bb0(%sum: f32):
    cpu.store %sum, %y <sizes [3, 1, 4] strides [4, 0, 1]> : memref<12xf32>
  }
}

// -----

cpu.program @p ins(%x: memref<12xf32>) outs(%y: memref<12xf32>) target <lanes = 8, registers = 16> {
  // expected-error @+1 {{cannot load vectors from its weights}}
  cpu.contraction [<outputs = 3, inputs = 3>] channels 3 filters 4
      weights %x <sizes [1, 3, 1, 4] strides [0, 1, 0, 3]> : memref<12xf32> init {
    %zero = arith.constant 0.0 : f32
    cpu.yield %zero : f32
  } prologue {
    %0 = cpu.load %x <sizes [3, 1, 3] strides [3, 0, 1]> : memref<12xf32>
    cpu.yield %0 : f32
  } epilogue {
  ^bb0(%sum: f32):
    cpu.store %sum, %y <sizes [3, 1, 4] strides [4, 0, 1]> : memref<12xf32>
  }
}

// -----

cpu.program @p ins(%x: memref<12xf32>) outs(%y: memref<12xf32>) target <lanes = 8, registers = 16> {
  // expected-error @+1 {{needs the schedule that its weights are packed for}}
  cpu.contraction [<outputs = 3, inputs = 3>] channels 3 filters 4
      packed [2, 2] weights %x <sizes [12] strides [1]> : memref<12xf32>
      schedule #cpu.direct<rows = 1, vectors = 1, lanes = 2> init {
    %zero = arith.constant 0.0 : f32
    cpu.yield %zero : f32
  } prologue {
    %0 = cpu.load %x <sizes [3, 1, 3] strides [3, 0, 1]> : memref<12xf32>
    cpu.yield %0 : f32
  } epilogue {
  ^bb0(%sum: f32):
    cpu.store %sum, %y <sizes [3, 1, 4] strides [4, 0, 1]> : memref<12xf32>
  }
}

// -----

cpu.program @p ins(%x: memref<12xf32>) outs(%y: memref<12xf16>) target <lanes = 8, registers = 16> {
  // expected-error @+1 {{cannot extend its input to 'f16'}}
  cpu.contraction [<outputs = 3, inputs = 3>] channels 3 filters 4
      weights %x <sizes [1, 3, 1, 4] strides [0, 4, 0, 1]> : memref<12xf32> init {
    %zero = arith.constant 0.0 : f16
    cpu.yield %zero : f16
  } prologue {
    %0 = cpu.load %x <sizes [3, 1, 3] strides [3, 0, 1]> : memref<12xf32>
    cpu.yield %0 : f32
  } epilogue {
  ^bb0(%sum: f16):
    cpu.store %sum, %y <sizes [3, 1, 4] strides [4, 0, 1]> : memref<12xf16>
  }
}

// -----

cpu.program @p ins(%x: memref<12xf32>) outs(%y: memref<12xf32>) target <lanes = 8, registers = 16> {
  // expected-error @+1 {{expects init to be the same along the last axis}}
  cpu.contraction [<outputs = 3, inputs = 3>] channels 3 filters 4
      weights %x <sizes [1, 3, 1, 4] strides [0, 4, 0, 1]> : memref<12xf32> init {
    %zero = cpu.load %x <sizes [3, 1, 4] strides [4, 0, 1]> : memref<12xf32>
    cpu.yield %zero : f32
  } prologue {
    %0 = cpu.load %x <sizes [3, 1, 3] strides [3, 0, 1]> : memref<12xf32>
    cpu.yield %0 : f32
  } epilogue {
  ^bb0(%sum: f32):
    cpu.store %sum, %y <sizes [3, 1, 4] strides [4, 0, 1]> : memref<12xf32>
  }
}

// -----

cpu.program @p ins(%x: memref<12xf32>) outs(%y: memref<12xf32>) target <lanes = 8, registers = 16> {
  // expected-error @+1 {{can compute in its prologue only with one group and no window}}
  cpu.contraction [<outputs = 3, inputs = 3, pad = 1>] channels 3 filters 4
      weights %x <sizes [1, 3, 1, 4] strides [0, 4, 0, 1]> : memref<12xf32> init {
    %zero = arith.constant 0.0 : f32
    cpu.yield %zero : f32
  } prologue {
    %0 = cpu.load %x <sizes [3, 1, 3] strides [3, 0, 1]> : memref<12xf32>
    %1 = math.exp %0 : f32
    cpu.yield %1 : f32
  } epilogue {
  ^bb0(%sum: f32):
    cpu.store %sum, %y <sizes [3, 1, 4] strides [4, 0, 1]> : memref<12xf32>
  }
}

// -----

cpu.program @p ins(%x: memref<12xf32>) outs(%y: memref<12xf32>) target <lanes = 8, registers = 16> {
  // expected-error @+1 {{has a schedule that needs `lanes` between 1 and 4}}
  cpu.contraction [<outputs = 3, inputs = 3>] channels 3 filters 4
      weights %x <sizes [1, 3, 1, 4] strides [0, 4, 0, 1]> : memref<12xf32>
      schedule #cpu.direct<rows = 1, vectors = 1, lanes = 8> init {
    %zero = arith.constant 0.0 : f32
    cpu.yield %zero : f32
  } prologue {
    %0 = cpu.load %x <sizes [3, 1, 3] strides [3, 0, 1]> : memref<12xf32>
    cpu.yield %0 : f32
  } epilogue {
  ^bb0(%sum: f32):
    cpu.store %sum, %y <sizes [3, 1, 4] strides [4, 0, 1]> : memref<12xf32>
  }
}

// -----

cpu.program @p ins(%x: memref<12xf32>) outs(%y: memref<12xf32>) target <lanes = 8, registers = 16> {
  // expected-error @+1 {{has a schedule that needs a power of 2 for `lanes`}}
  cpu.contraction [<outputs = 3, inputs = 3>] channels 3 filters 4
      weights %x <sizes [1, 3, 1, 4] strides [0, 4, 0, 1]> : memref<12xf32>
      schedule #cpu.direct<rows = 1, vectors = 1, lanes = 3> init {
    %zero = arith.constant 0.0 : f32
    cpu.yield %zero : f32
  } prologue {
    %0 = cpu.load %x <sizes [3, 1, 3] strides [3, 0, 1]> : memref<12xf32>
    cpu.yield %0 : f32
  } epilogue {
  ^bb0(%sum: f32):
    cpu.store %sum, %y <sizes [3, 1, 4] strides [4, 0, 1]> : memref<12xf32>
  }
}

// -----

cpu.program @p ins(%x: memref<12xf32>) outs(%y: memref<12xf32>) target <lanes = 8, registers = 16> {
  // expected-error @+1 {{has a schedule that needs `vectors` between 1 and 2}}
  cpu.contraction [<outputs = 3, inputs = 3>] channels 3 filters 4
      weights %x <sizes [1, 3, 1, 4] strides [0, 4, 0, 1]> : memref<12xf32>
      schedule #cpu.direct<rows = 1, vectors = 3, lanes = 2> init {
    %zero = arith.constant 0.0 : f32
    cpu.yield %zero : f32
  } prologue {
    %0 = cpu.load %x <sizes [3, 1, 3] strides [3, 0, 1]> : memref<12xf32>
    cpu.yield %0 : f32
  } epilogue {
  ^bb0(%sum: f32):
    cpu.store %sum, %y <sizes [3, 1, 4] strides [4, 0, 1]> : memref<12xf32>
  }
}

// -----

cpu.program @p ins(%x: memref<12xf32>) outs(%y: memref<12xf32>) target <lanes = 8, registers = 16> {
  // expected-error @+1 {{has a schedule that needs `block` between 1 and 2}}
  cpu.contraction [<outputs = 3, inputs = 3>] channels 3 filters 4
      weights %x <sizes [1, 3, 1, 4] strides [0, 4, 0, 1]> : memref<12xf32>
      schedule #cpu.direct<rows = 2, vectors = 1, lanes = 2, block = 3> init {
    %zero = arith.constant 0.0 : f32
    cpu.yield %zero : f32
  } prologue {
    %0 = cpu.load %x <sizes [3, 1, 3] strides [3, 0, 1]> : memref<12xf32>
    cpu.yield %0 : f32
  } epilogue {
  ^bb0(%sum: f32):
    cpu.store %sum, %y <sizes [3, 1, 4] strides [4, 0, 1]> : memref<12xf32>
  }
}

// -----

cpu.program @p ins(%x: memref<12xf32>) outs(%y: memref<12xf32>) target <lanes = 8, registers = 16> {
  // expected-error @+1 {{has a schedule that needs a convolution of f32 or bytes}}
  cpu.contraction [<outputs = 3, inputs = 3>] channels 3 filters 4
      weights %x <sizes [1, 3, 1, 4] strides [0, 4, 0, 1]> : memref<12xf32>
      schedule #cpu.winograd<height = 2, width = 2, rows = 1, vectors = 1, lanes = 2> init {
    %zero = arith.constant 0.0 : f32
    cpu.yield %zero : f32
  } prologue {
    %0 = cpu.load %x <sizes [3, 1, 3] strides [3, 0, 1]> : memref<12xf32>
    cpu.yield %0 : f32
  } epilogue {
  ^bb0(%sum: f32):
    cpu.store %sum, %y <sizes [3, 1, 4] strides [4, 0, 1]> : memref<12xf32>
  }
}

// -----

cpu.program @p ins(%x: memref<12xf32>) outs(%y: memref<12xf32>) target <lanes = 8, registers = 16> {
  // expected-error @+1 {{expects its prologue to load contiguous channels}}
  cpu.window addf [<outputs = 2, inputs = 3, taps = 2>] groups 4 init {
    %zero = arith.constant 0.0 : f32
    cpu.yield %zero : f32
  } prologue {
    %0 = cpu.load %x <sizes [3, 4] strides [1, 3]> : memref<12xf32>
    cpu.yield %0 : f32
  } epilogue {
  ^bb0(%sum: f32):
    cpu.store %sum, %y <sizes [2, 4] strides [4, 1]> : memref<12xf32>
  }
}

// -----

func.func @f() {
  // expected-error @+1 {{expects a cpu.program @p}}
  cpu.launch @p
  return
}

// -----

func.func @f(%n: index) {
  // expected-error @+1 {{expects to be in a cpu.entry function}}
  %y = cpu.output 0 (%n) : memref<?xf32>
  return
}

// -----

func.func @f() attributes {cpu.entry} {
  // expected-error @+1 {{expects a size for each dynamic dimension}}
  %y = cpu.output 0 () : memref<?xf32>
  return
}

// -----

cpu.program private @p ins(%x: memref<2xf32>) outs() target <lanes = 8, registers = 16> {}
func.func @f(%x: memref<2xf32>) {
  // expected-error @+1 {{expects the sizes, inputs and outputs of @p}}
  cpu.launch @p outs(%x : memref<2xf32>)
  return
}

// -----

cpu.program @p ins() outs() target <lanes = 8, registers = 16> {
  %a = cpu.alloc offset 0 : memref<32xf32>
  // expected-error @+1 {{overlaps another buffer that is in use}}
  %b = cpu.alloc offset 64 : memref<32xf32>
  cpu.map [32] {
    %0 = cpu.load %a <sizes [32] strides [1]> : memref<32xf32>
    cpu.store %0, %b <sizes [32] strides [1]> : memref<32xf32>
  }
}

// -----

cpu.program @p ins() outs() target <lanes = 8, registers = 16> {
  %a = cpu.constant offset 64 dense<1.0> : tensor<2xf32> -> memref<2xf32>
  // expected-error @+1 {{overlaps another buffer that is in use}}
  %b = cpu.constant offset 0 dense<2.0> : tensor<17xf32> -> memref<17xf32>
}

// -----

cpu.program @p ins() outs() target <lanes = 8, registers = 16> {
  // expected-error @+1 {{expects an offset that is a multiple of 64}}
  %a = cpu.constant offset 2 dense<1.0> : tensor<2xf32> -> memref<2xf32>
}

// -----

cpu.program @p ins() outs() target <lanes = 8, registers = 16> {
  // expected-error @+1 {{ends past the limit of 2000 MiB of weights}}
  %a = cpu.constant offset 4294967296 dense<1.0> : tensor<2xf32> -> memref<2xf32>
}

// -----

cpu.program @p ins(%x: memref<16xf32>) outs(%y: memref<16xf32>) target <lanes = 8, registers = 16> {
  %tmp = cpu.alloc : memref<16xf32>
  cpu.map [4, 4] schedule #cpu.elementwise<lanes = 4> {
    %0 = cpu.load %x <sizes [4, 4] strides [4, 1]> : memref<16xf32>
    cpu.store %0, %tmp <sizes [4, 4] strides [4, 1]> : memref<16xf32>
  }
  // expected-error @+1 {{cannot be chained to the kernel before it}}
  cpu.map [4, 4] chained schedule #cpu.elementwise<lanes = 4> {
    %0 = cpu.load %tmp <sizes [4, 4] strides [1, 4]> : memref<16xf32>
    cpu.store %0, %y <sizes [4, 4] strides [4, 1]> : memref<16xf32>
  }
}
