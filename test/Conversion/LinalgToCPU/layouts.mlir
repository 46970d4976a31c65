// REQUIRES: codegen
// RUN: nn-opt %s --split-input-file --cpu-attach-target=cpu=avx2 --convert-linalg-to-cpu | FileCheck %s
// RUN: nn-opt %s --split-input-file --cpu-attach-target='cpu=avx2 entry-only' --convert-linalg-to-cpu \
// RUN:   | FileCheck %s --check-prefix=ENTRY

// A transpose and a slice are views, and the exp keeps the order of its input.
// CHECK-LABEL: cpu.program private @views.program
// CHECK:         cpu.map [3, 2] {
// CHECK-NEXT:      cpu.load %in <sizes [3, 2] strides [1, 6] offset 3>
// CHECK-NEXT:      math.exp
// CHECK-NEXT:      cpu.store %{{.*}}, %tmp <sizes [3, 2] strides [1, 3]>
// CHECK:           cpu.store %{{.*}}, %out <sizes [3, 2] strides [2, 1]>
// CHECK:       func.func @views(%arg0: tensor<4x3xf32>) -> tensor<3x2xf32> {
// CHECK:         cpu.launch @views.program
// ENTRY:       func.func @views(%arg0: tensor<4x3xf32>) attributes {cpu.entry} {
// ENTRY:         cpu.output 0 () : memref<3x2xf32>
func.func @views(%x: tensor<4x3xf32>) -> tensor<3x2xf32> {
  %empty = tensor.empty() : tensor<3x4xf32>
  %t = linalg.transpose ins(%x : tensor<4x3xf32>) outs(%empty : tensor<3x4xf32>) permutation = [1, 0]
  %odd = tensor.extract_slice %t[0, 1] [3, 2] [1, 2] : tensor<3x4xf32> to tensor<3x2xf32>
  %y = math.exp %odd : tensor<3x2xf32>
  return %y : tensor<3x2xf32>
}

// -----

// The convolution takes in its padding, reads the image in place, and puts its channels last.
// CHECK-LABEL: cpu.program private @convolution.program
// CHECK-NOT:     cpu.map
// CHECK:         cpu.contraction [<outputs = 4, inputs = 7, taps = 3, stride = 2, pad = 1>] channels 3 filters 5
// CHECK-SAME:      weights %weights <sizes [3, 3, 1, 5] strides [0, 0, 0, 0]>
// CHECK:           cpu.load %in <sizes [7, 1, 3] strides [1, 0, 7]>
// CHECK:           cpu.store %{{.*}}, %tmp <sizes [4, 1, 5] strides [5, 0, 1]>
func.func @convolution(%x: tensor<1x3x7xf32>) -> tensor<1x5x4xf32> {
  %zero = arith.constant 0.0 : f32
  %zeros = arith.constant dense<0.0> : tensor<1x5x4xf32>
  %w = arith.constant dense<-0.5> : tensor<5x3x3xf32>
  %padded = tensor.pad %x low[0, 0, 1] high[0, 0, 1] {
  ^bb0(%n: index, %c: index, %i: index):
    tensor.yield %zero : f32
  } : tensor<1x3x7xf32> to tensor<1x3x9xf32>
  %y = linalg.conv_1d_ncw_fcw {strides = dense<2> : tensor<1xi64>} ins(%padded, %w : tensor<1x3x9xf32>, tensor<5x3x3xf32>)
      outs(%zeros : tensor<1x5x4xf32>) -> tensor<1x5x4xf32>
  return %y : tensor<1x5x4xf32>
}

// -----

// A pool needs its channels last, so a copy comes first.
// CHECK-LABEL: cpu.program private @pool.program
// CHECK:         cpu.map [7, 20] {
// CHECK:         cpu.window maximumf [<outputs = 5, inputs = 7, taps = 3>] groups 20 init
func.func @pool(%x: tensor<1x20x7xf32>) -> tensor<1x20x5xf32> {
  %lowest = arith.constant dense<0xFF800000> : tensor<1x20x5xf32>
  %window = tensor.empty() : tensor<3xf32>
  %y = linalg.pooling_ncw_max ins(%x, %window : tensor<1x20x7xf32>, tensor<3xf32>)
      outs(%lowest : tensor<1x20x5xf32>) -> tensor<1x20x5xf32>
  return %y : tensor<1x20x5xf32>
}
