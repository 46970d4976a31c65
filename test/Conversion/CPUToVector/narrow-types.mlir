// REQUIRES: codegen
// RUN: nn-opt %s --cpu-pack-weights --cpu-plan-arena --convert-cpu-to-vector | FileCheck %s --check-prefix=IR
// RUN: nn-opt %s --nn-cpu-pipeline \
// RUN:   | mlir-runner --entry-point-result=void --shared-libs=%llvm_lib_dir/libmlir_runner_utils.so | FileCheck %s

// Element types and schedules are parameters. Sums of int8 do not saturate, and bf16 is summed in f32.

// IR-LABEL: func.func private @nn.kernel0
// IR:         arith.extsi %{{.*}} : vector<2xi8> to vector<2xi32>
// IR:         arith.muli %{{.*}} : vector<2xi32>
cpu.program private @int8 ins(%x: memref<3x2xi8>) outs(%y: memref<3x5xi32>) target <lanes = 8, registers = 16> {
  %w = cpu.constant dense<[[-128, -128], [127, -128], [3, -3], [0, 4], [5, 1]]> : tensor<5x2xi8> -> memref<10xi8>
  cpu.contraction [<outputs = 3, inputs = 3>] channels 2 filters 5
      weights %w <sizes [1, 2, 1, 5] strides [0, 1, 0, 2]> : memref<10xi8>
      schedule #cpu.direct<rows = 2, vectors = 2, lanes = 2> init {
    %bias = arith.constant 7 : i32
    cpu.yield %bias : i32
  } prologue {
    %0 = cpu.load %x <sizes [3, 1, 2] strides [2, 0, 1]> : memref<3x2xi8>
    cpu.yield %0 : i8
  } epilogue {
  ^bb0(%sum: i32):
    cpu.store %sum, %y <sizes [3, 1, 5] strides [5, 0, 1]> : memref<3x5xi32>
  }
}

// IR-LABEL: func.func private @nn.kernel1
// IR:         arith.extf %{{.*}} : vector<2xbf16> to vector<2xf32>
// IR:         vector.fma %{{.*}} : vector<2xf32>
cpu.program private @bf16 ins(%x: memref<3x2xbf16>) outs(%y: memref<3x2xf32>) target <lanes = 8, registers = 16> {
  %w = cpu.constant dense<[[1.0, -2.0], [256.0, 0.5]]> : tensor<2x2xbf16> -> memref<4xbf16>
  cpu.window addf [<outputs = 3, inputs = 3, taps = 2, pad = 1>] groups 2
      weights %w <sizes [2, 1, 2, 1] strides [2, 0, 1, 0]> : memref<4xbf16>
      schedule #cpu.sliding<rows = 2, lanes = 2, taps = 1> init {
    %zero = arith.constant 0.0 : f32
    cpu.yield %zero : f32
  } prologue {
    %0 = cpu.load %x <sizes [3, 2] strides [2, 1]> : memref<3x2xbf16>
    cpu.yield %0 : bf16
  } epilogue {
  ^bb0(%sum: f32):
    cpu.store %sum, %y <sizes [3, 2] strides [2, 1]> : memref<3x2xf32>
  }
}

memref.global "private" constant @bytes : memref<3x2xi8> = dense<[[-128, -128], [127, 1], [-1, 2]]>
memref.global "private" constant @halves : memref<3x2xbf16> = dense<[[1.0, 2.0], [3.0, 4.0], [5.0, -6.0]]>
func.func private @printMemrefI32(memref<*xi32>)
func.func private @printMemrefF32(memref<*xf32>)

func.func @main() {
  // CHECK:      [32775, 135, 7, -505, -761]
  // CHECK-NEXT: [-16377, 16008, 385, 11, 643]
  // CHECK-NEXT: [-121, -376, -2, 15, 4]
  %bytes = memref.get_global @bytes : memref<3x2xi8>
  %sums = memref.alloca() : memref<3x5xi32>
  cpu.launch @int8 ins(%bytes : memref<3x2xi8>) outs(%sums : memref<3x5xi32>)
  %anySums = memref.cast %sums : memref<3x5xi32> to memref<*xi32>
  call @printMemrefI32(%anySums) : (memref<*xi32>) -> ()

  // CHECK:      [256, 1]
  // CHECK-NEXT: [769, -2]
  // CHECK-NEXT: [1283, -11]
  %halves = memref.get_global @halves : memref<3x2xbf16>
  %floats = memref.alloca() : memref<3x2xf32>
  cpu.launch @bf16 ins(%halves : memref<3x2xbf16>) outs(%floats : memref<3x2xf32>)
  %anyFloats = memref.cast %floats : memref<3x2xf32> to memref<*xf32>
  call @printMemrefF32(%anyFloats) : (memref<*xf32>) -> ()
  return
}
