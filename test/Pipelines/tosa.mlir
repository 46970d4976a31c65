// REQUIRES: codegen
// RUN: nn-opt %s --nn-linalg-pipeline --nn-cpu-plan=cpu=avx2 | FileCheck %s --check-prefix=PLAN --implicit-check-not=tosa.
// RUN: nn-run %s | FileCheck %s
// RUN: nn-run %s --no-fuse | FileCheck %s
// RUN: rm -rf %t && mkdir %t && nn-compile %s -o %t/model.so && FileCheck %s --check-prefix=HEADER < %t/model.h

// The scale folds into the weights, and the clamp becomes the epilogue.
// PLAN:      matmul {{.*}}, 2 to 3; out: minimumf maximumf{{$}}
// PLAN-NEXT: arena: 0 bytes
// CHECK:     [0, 6, 4.5, 0, 0, 2]
// HEADER:    #define NN_MODEL_OUTPUT0_SHAPE {1, 1, 2, 3}
func.func @main() -> tensor<1x1x2x3xf32> {
  %x = "tosa.const"() <{values = dense<[[[[1.0, 2.0], [3.0, -1.0]]]]> : tensor<1x1x2x2xf32>}> : () -> tensor<1x1x2x2xf32>
  %w = "tosa.const"() <{values = dense<[[[[1.0, 0.5]]], [[[-1.0, 3.0]]], [[[2.0, 3.0]]]]> : tensor<3x1x1x2xf32>}> : () -> tensor<3x1x1x2xf32>
  %bias = "tosa.const"() <{values = dense<[0.5, -1.0, 1.0]> : tensor<3xf32>}> : () -> tensor<3xf32>
  %scale = "tosa.const"() <{values = dense<[[[[-2.0, 2.0, 0.5]]]]> : tensor<1x1x1x3xf32>}> : () -> tensor<1x1x1x3xf32>
  %zero = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %shift = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %conv = tosa.conv2d %x, %w, %bias, %zero, %zero
      {acc_type = f32, dilation = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>}
      : (tensor<1x1x2x2xf32>, tensor<3x1x1x2xf32>, tensor<3xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x1x2x3xf32>
  %scaled = tosa.mul %conv, %scale, %shift : (tensor<1x1x2x3xf32>, tensor<1x1x1x3xf32>, tensor<1xi8>) -> tensor<1x1x2x3xf32>
  %y = tosa.clamp %scaled {min_val = 0.0 : f32, max_val = 6.0 : f32} : (tensor<1x1x2x3xf32>) -> tensor<1x1x2x3xf32>
  return %y : tensor<1x1x2x3xf32>
}
