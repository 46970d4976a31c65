// REQUIRES: codegen
// RUN: nn-opt %s --cpu-attach-target=cpu=avx2 --convert-linalg-to-cpu --cpu-fuse --cpu-pad-rows | FileCheck %s

// Rows of 20 become whole vectors, rows of 128 an odd number of cache lines, and short rows stay dense.
// CHECK:     %[[A:.*]] = cpu.alloc : memref<120xf32>
// CHECK:     %[[B:.*]] = cpu.alloc : memref<720xf32>
// CHECK:     %[[C:.*]] = cpu.alloc : memref<45xf32>
// CHECK:     cpu.store %{{.*}}, %[[A]] <sizes [5, 1, 20] strides [24, 0, 1]>
// CHECK:     cpu.load %[[A]] <sizes [5, 1, 20] strides [24, 0, 1]>
// CHECK:     cpu.store %{{.*}}, %[[B]] <sizes [5, 1, 128] strides [144, 0, 1]>
// CHECK:     cpu.load %[[B]] <sizes [5, 1, 128] strides [144, 0, 1]>
// CHECK:     cpu.store %{{.*}}, %[[C]] <sizes [5, 1, 9] strides [9, 0, 1]>
// CHECK:     cpu.store %{{.*}}, %out <sizes [5, 1, 20] strides [20, 0, 1]>
func.func @chain(%x: tensor<5x3xf32>, %t: tensor<3x20xf32>, %u: tensor<20x128xf32>, %v: tensor<128x9xf32>,
                 %w: tensor<9x20xf32>) -> tensor<5x20xf32> {
  %zeros9 = arith.constant dense<0.0> : tensor<5x9xf32>
  %zeros20 = arith.constant dense<0.0> : tensor<5x20xf32>
  %zeros128 = arith.constant dense<0.0> : tensor<5x128xf32>
  %a = linalg.matmul ins(%x, %t : tensor<5x3xf32>, tensor<3x20xf32>) outs(%zeros20 : tensor<5x20xf32>) -> tensor<5x20xf32>
  %b = linalg.matmul ins(%a, %u : tensor<5x20xf32>, tensor<20x128xf32>) outs(%zeros128 : tensor<5x128xf32>) -> tensor<5x128xf32>
  %c = linalg.matmul ins(%b, %v : tensor<5x128xf32>, tensor<128x9xf32>) outs(%zeros9 : tensor<5x9xf32>) -> tensor<5x9xf32>
  %y = linalg.matmul ins(%c, %w : tensor<5x9xf32>, tensor<9x20xf32>) outs(%zeros20 : tensor<5x20xf32>) -> tensor<5x20xf32>
  return %y : tensor<5x20xf32>
}
