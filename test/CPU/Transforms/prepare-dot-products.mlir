// REQUIRES: codegen
// DEFINE: %{cpu} = avx2
// DEFINE: %{run} = nn-opt %s --convert-nn-to-linalg --cpu-attach-target=cpu=%{cpu} --convert-linalg-to-cpu \
// DEFINE:   --cpu-prepare-dot-products=bf16 --cpu-fuse --cpu-select-schedule --cpu-pack-weights | FileCheck %s
// RUN: %{run} --check-prefixes=CHECK,WORDS,F32
// REDEFINE: %{cpu} = avx512+vnni+bf16
// RUN: %{run} --check-prefixes=CHECK,BYTES,BF16
// RUN: not nn-opt %s --cpu-attach-target=cpu=avx2+bf16 2>&1 | FileCheck %s --check-prefix=UNKNOWN
// UNKNOWN: unknown extension 'bf16' in the CPU 'avx2+bf16', which takes vnni

// The channels of a step lie together for each filter, and zeros fill the last step.
// CHECK-LABEL: cpu.program private @bytes
// WORDS: cpu.constant dense<[1, 5, 2, 6, 3, 7, 4, 8, 9, 0, 10, 0, 11, 0, 12, 0]>
// WORDS: channels 3 filters 4 packed [4, 1, 2] {{.*}} depth = 2
// WORDS: arith.extui %{{.*}} : i8 to i16
// BYTES: cpu.constant dense<[1, 5, 9, 0, 2, 6, 10, 0, 3, 7, 11, 0, 4, 8, 12, 0]>
// BYTES: unsigned_input packed [4, 1, 4] {{.*}} depth = 4
// BYTES-NOT: arith.extui
func.func @bytes(%x: tensor<5x3xui8>) -> tensor<5x4xi32> {
  %w = nn.constant dense<[[1, 2, 3, 4], [5, 6, 7, 8], [9, 10, 11, 12]]> : tensor<3x4xi8>
  %y = nn.integer_matmul %x, %w : (tensor<5x3xui8>, tensor<3x4xi8>) -> tensor<5x4xi32>
  return %y : tensor<5x4xi32>
}

// CHECK-LABEL: cpu.program private @floats
// F32-NOT: bf16
// BF16: memref<128xbf16> {{.*}} depth = 2
// BF16: arith.truncf %{{.*}} : f32 to bf16
func.func @floats(%x: tensor<5x16xf32>) -> tensor<5x8xf32> {
  %w = nn.constant dense<0.3> : tensor<16x8xf32>
  %y = nn.matmul %x, %w : (tensor<5x16xf32>, tensor<16x8xf32>) -> tensor<5x8xf32>
  return %y : tensor<5x8xf32>
}

// Pairs of i16 run on across the taps of a row, rather than leave every second step half empty.
// CHECK-LABEL: cpu.program private @colours
// WORDS: [<outputs = 4, inputs = 9, taps = 3, stride = 2>, <outputs = 4, inputs = 4>] channels 9 filters 8
// WORDS: cpu.load {{.*}} <sizes [9, 4, 1, 9] strides [27, 6, 0, 1]>
// BYTES: channels 3 filters 8
func.func @colours(%x: tensor<1x3x9x9xui8>) -> tensor<1x8x4x4xi32> {
  %w = nn.constant dense<127> : tensor<8x3x3x3xi8>
  %y = nn.integer_conv %x, %w strides = [2, 2] : (tensor<1x3x9x9xui8>, tensor<8x3x3x3xi8>) -> tensor<1x8x4x4xi32>
  return %y : tensor<1x8x4x4xi32>
}
