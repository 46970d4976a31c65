// REQUIRES: codegen
// RUN: nn-opt %s --cpu-attach-target=cpu=avx2 --convert-linalg-to-cpu --cpu-merge-taps --cpu-select-schedule | FileCheck %s

// The rows of neighbouring outputs overlap. The last column of the image is never read.
// CHECK-LABEL: cpu.program private @stem.program
// CHECK:       cpu.store %{{.*}}, %[[ROWS:.*]] <sizes
// CHECK:       cpu.contraction [<outputs = 45, inputs = 95, taps = 7, stride = 2>, <outputs = 50, inputs = 50>]
// CHECK-SAME:    channels 21 filters 64
// CHECK-SAME:    #cpu.winograd<height = 4, width = 1
// CHECK:         cpu.load %[[ROWS]] <sizes [95, 50, 1, 21] strides [315, 6, 0, 1]>
func.func @stem(%x: tensor<1x3x95x106xf32>) -> tensor<1x64x45x50xf32> {
  %w = arith.constant dense<0.5> : tensor<64x3x7x7xf32>
  %zeros = arith.constant dense<0.0> : tensor<1x64x45x50xf32>
  %y = linalg.conv_2d_nchw_fchw {strides = dense<2> : tensor<2xi64>}
      ins(%x, %w : tensor<1x3x95x106xf32>, tensor<64x3x7x7xf32>) outs(%zeros : tensor<1x64x45x50xf32>) -> tensor<1x64x45x50xf32>
  return %y : tensor<1x64x45x50xf32>
}

// The transforms would take what a small window saves.
// CHECK-LABEL: cpu.program private @small.program
// CHECK:       channels 3 filters 64 {{.*}} #cpu.direct
func.func @small(%x: tensor<1x3x91x102xf32>) -> tensor<1x64x45x50xf32> {
  %w = arith.constant dense<0.5> : tensor<64x3x3x3xf32>
  %zeros = arith.constant dense<0.0> : tensor<1x64x45x50xf32>
  %y = linalg.conv_2d_nchw_fchw {strides = dense<2> : tensor<2xi64>}
      ins(%x, %w : tensor<1x3x91x102xf32>, tensor<64x3x3x3xf32>) outs(%zeros : tensor<1x64x45x50xf32>) -> tensor<1x64x45x50xf32>
  return %y : tensor<1x64x45x50xf32>
}

// These taps do not lie side by side.
// CHECK-LABEL: cpu.program private @dilated.program
// CHECK:       channels 3 filters 64 {{.*}} #cpu.direct
func.func @dilated(%x: tensor<1x3x51x62xf32>) -> tensor<1x64x45x50xf32> {
  %w = arith.constant dense<0.5> : tensor<64x3x7x7xf32>
  %zeros = arith.constant dense<0.0> : tensor<1x64x45x50xf32>
  %y = linalg.conv_2d_nchw_fchw {dilations = dense<[1, 2]> : tensor<2xi64>}
      ins(%x, %w : tensor<1x3x51x62xf32>, tensor<64x3x7x7xf32>) outs(%zeros : tensor<1x64x45x50xf32>) -> tensor<1x64x45x50xf32>
  return %y : tensor<1x64x45x50xf32>
}
