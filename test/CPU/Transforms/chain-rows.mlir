// REQUIRES: codegen
// RUN: nn-opt %s --nn-linalg-pipeline --cpu-attach-target=cpu=avx2 --convert-linalg-to-cpu --cpu-fuse --cpu-select-schedule \
// RUN:   --cpu-chain-rows --cpu-plan-arena --cpu-insert-barriers | FileCheck %s

// No barrier is left.
// CHECK-LABEL: cpu.program private @rows.program
// CHECK:       cpu.reduce [1, 100] over [70] schedule
// CHECK-NOT:   cpu.barrier
// CHECK:       cpu.map [100, 70] chained
// CHECK-NOT:   cpu.barrier
// CHECK:       cpu.reduce [1, 100] over [70] chained
// CHECK-NOT:   cpu.barrier
// CHECK:       cpu.map [100, 70] chained
func.func @rows(%x: tensor<100x70xf32>) -> tensor<100x70xf32> {
  %e = tensor.empty() : tensor<100x70xf32>
  %y = linalg.softmax dimension(1) ins(%x : tensor<100x70xf32>) outs(%e : tensor<100x70xf32>) -> tensor<100x70xf32>
  return %y : tensor<100x70xf32>
}

// Threads would have too few rows to share.
// CHECK-LABEL: cpu.program private @few.program
// CHECK-NOT:   chained
func.func @few(%x: tensor<3x7000xf32>) -> tensor<3x7000xf32> {
  %e = tensor.empty() : tensor<3x7000xf32>
  %y = linalg.softmax dimension(1) ins(%x : tensor<3x7000xf32>) outs(%e : tensor<3x7000xf32>) -> tensor<3x7000xf32>
  return %y : tensor<3x7000xf32>
}

// Each row of the map needs the sums of all rows.
// CHECK-LABEL: cpu.program private @across.program
// CHECK-NOT:   chained
func.func @across(%x: tensor<70x70xf32>) -> tensor<70x70xf32> {
  %zeros = arith.constant dense<0.0> : tensor<70xf32>
  %e = tensor.empty() : tensor<70x70xf32>
  %sums = linalg.reduce { arith.addf } ins(%x : tensor<70x70xf32>) outs(%zeros : tensor<70xf32>) dimensions = [1]
  %wide = linalg.broadcast ins(%sums : tensor<70xf32>) outs(%e : tensor<70x70xf32>) dimensions = [0]
  %y = linalg.div ins(%x, %wide : tensor<70x70xf32>, tensor<70x70xf32>) outs(%e : tensor<70x70xf32>) -> tensor<70x70xf32>
  return %y : tensor<70x70xf32>
}
