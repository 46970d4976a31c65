// REQUIRES: codegen
// RUN: nn-opt %s --split-input-file --cpu-attach-target=cpu=avx2 --convert-linalg-to-cpu | FileCheck %s
// RUN: nn-opt %s --split-input-file --cpu-attach-target=cpu=avx2 --convert-linalg-to-cpu --cpu-plan-arena \
// RUN:   | FileCheck %s --check-prefix=ARENA

// Sizes with one name are one symbol. The host checks that, and nothing else is left to check.
// CHECK-LABEL: cpu.program private @named.program
// CHECK-SAME:    typical [40]
// CHECK:         cpu.map [s0, 3]
// CHECK:       func.func @named
// CHECK:         cf.assert {{.*}} "dimension 0 of input 'b' differs from dimension 0 of input 'a', but both are named 'n'"
// CHECK-NOT:     cf.assert
// CHECK:         cpu.launch @named.program sizes(%{{[^,]*}}) ins

// Buffers whose lifetimes do not overlap share a slot.
// ARENA-LABEL: cpu.program private @named.program
// ARENA:         cpu.alloc size 3*s0 slot 0
// ARENA:         cpu.alloc size 3*s0 slot 1
// ARENA:         cpu.alloc size 3*s0 slot 0
func.func @named(%a: tensor<?x3xf32> {nn.name = "a", onnx.dim_names = ["n", ""], nn.typical_shape = array<i64: 40, 3>},
                 %b: tensor<?x3xf32> {nn.name = "b", onnx.dim_names = ["n", ""]}) -> tensor<?x3xf32> {
  %sum = arith.addf %a, %b : tensor<?x3xf32>
  %root = math.sqrt %sum : tensor<?x3xf32>
  %y = math.exp %root : tensor<?x3xf32>
  return %y : tensor<?x3xf32>
}

// -----

// Other sizes are compared where they meet.
// CHECK-LABEL: func.func @unnamed
// CHECK:         cf.assert {{.*}} "the sizes at 'sum' disagree"
func.func @unnamed(%a: tensor<?xf32>, %b: tensor<?xf32>) -> tensor<?xf32> {
  %sum = arith.addf %a, %b : tensor<?xf32> loc("sum")
  return %sum : tensor<?xf32>
}

// -----

// An offset from the data is a symbol too, of either sign.
// CHECK-LABEL: cpu.program private @slice.program
// CHECK:         cpu.load %in <sizes [3] strides [1] offset s0 - s1>
// CHECK:       func.func @slice
// CHECK:         cf.assert {{.*}} reach past the end of a tensor"
func.func @slice(%x: tensor<8xf32>, %where: tensor<index>) -> tensor<3xf32> {
  %start = tensor.extract %where[] : tensor<index>
  %part = tensor.extract_slice %x[%start] [3] [1] : tensor<8xf32> to tensor<3xf32>
  return %part : tensor<3xf32>
}

// -----

// A size that a kernel computes ends one program, and starts the next.
// CHECK-LABEL: func.func @counted
// CHECK:         cpu.launch @counted.program ins
// CHECK:         tensor.extract
// CHECK:         cf.assert {{.*}} are too small
// CHECK:         cpu.launch @counted.program1 sizes
func.func @counted(%x: tensor<8xi64>) -> tensor<?xi64> {
  %zero = arith.constant dense<0> : tensor<i64>
  %total = linalg.reduce { arith.addi } ins(%x : tensor<8xi64>) outs(%zero : tensor<i64>) dimensions = [0]
  %count = tensor.extract %total[] : tensor<i64>
  %size = arith.index_cast %count : i64 to index
  %empty = tensor.empty(%size) : tensor<?xi64>
  %y = linalg.fill ins(%count : i64) outs(%empty : tensor<?xi64>) -> tensor<?xi64>
  return %y : tensor<?xi64>
}

// -----

// The body of a loop gets a program of its own.
// CHECK-LABEL: func.func @loop
// CHECK:         scf.for
// CHECK:           cpu.launch @loop.program sizes
// CHECK:           scf.yield
// CHECK:         cpu.launch @loop.program1 sizes
func.func @loop(%x: tensor<?xf32>, %trips: tensor<index>) -> tensor<?xf32> {
  %zero = arith.constant 0 : index
  %one = arith.constant 1 : index
  %end = tensor.extract %trips[] : tensor<index>
  %y = scf.for %i = %zero to %end step %one iter_args(%old = %x) -> tensor<?xf32> {
    %new = linalg.exp ins(%old : tensor<?xf32>) outs(%old : tensor<?xf32>) -> tensor<?xf32>
    scf.yield %new : tensor<?xf32>
  }
  return %y : tensor<?xf32>
}
