// REQUIRES: codegen
// RUN: nn-opt %s --cpu-attach-target=cpu=avx2 --convert-linalg-to-cpu --cpu-split-reductions | FileCheck %s

// The initial value enters once.
// CHECK-LABEL: cpu.program private @whole.program
// CHECK:       %[[PARTS:.*]] = cpu.alloc : memref<16xf32>
// CHECK:       cpu.reduce [16] over [6, 3136] init
// CHECK-NEXT:    arith.constant 0.000000e+00
// CHECK:         cpu.load %in <sizes [16, 6, 3136] strides [18816, 3136, 1]>
// CHECK:         cpu.store %{{.*}}, %[[PARTS]]
// CHECK:       cpu.reduce [] over [16] init
// CHECK-NEXT:    arith.constant 1.500000e+00
// CHECK:         cpu.load %[[PARTS]]
func.func @whole(%x: tensor<96x3136xf32>) -> tensor<f32> {
  %start = arith.constant dense<1.5> : tensor<f32>
  %y = linalg.reduce { arith.addf } ins(%x : tensor<96x3136xf32>) outs(%start : tensor<f32>) dimensions = [0, 1]
  return %y : tensor<f32>
}

// There are results enough to share.
// CHECK-LABEL: cpu.program private @rows.program
// CHECK:       cpu.reduce [96] over [31360]
// CHECK-NOT:   cpu.reduce
func.func @rows(%x: tensor<96x31360xf32>) -> tensor<96xf32> {
  %start = arith.constant dense<0.0> : tensor<96xf32>
  %y = linalg.reduce { arith.addf } ins(%x : tensor<96x31360xf32>) outs(%start : tensor<96xf32>) dimensions = [1]
  return %y : tensor<96xf32>
}

// These terms must keep their order.
// CHECK-LABEL: cpu.program private @ordered.program
// CHECK:       cpu.reduce [] over [96, 3136]
// CHECK-NOT:   cpu.reduce
func.func @ordered(%x: tensor<96x3136xf32>) -> tensor<f32> {
  %start = arith.constant dense<0.0> : tensor<f32>
  %y = linalg.reduce { arith.subf } ins(%x : tensor<96x3136xf32>) outs(%start : tensor<f32>) dimensions = [0, 1]
  return %y : tensor<f32>
}
