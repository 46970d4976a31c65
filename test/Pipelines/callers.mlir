// REQUIRES: codegen
// DEFINE: %{run} = mlir-runner --entry-point-result=void --shared-libs=%llvm_lib_dir/libmlir_c_runner_utils.so | FileCheck %s
// RUN: nn-opt %s --nn-cpu-pipeline | %{run}

// The pipeline goes on from any stage.
// RUN: nn-opt %s --cpu-attach-target --convert-linalg-to-cpu --cpu-fuse --cpu-elide-copies --cpu-select-schedule -o %t
// RUN: nn-opt %t --nn-cpu-pipeline | %{run}
// RUN: nn-opt %t --cpu-pack-weights --cpu-plan-arena --cpu-insert-barriers --nn-cpu-pipeline | %{run}

// The first product is computed inside the concatenation, and read there before the second is written.
func.func private @dense(%x: tensor<1x2xf32>) -> tensor<1x2xf32> {
  %zeros = arith.constant dense<0.0> : tensor<1x2xf32>
  %u = arith.constant dense<[[1.0, -2.0], [3.0, 0.5]]> : tensor<2x2xf32>
  %v = arith.constant dense<[[1.0, 0.0], [0.0, 2.0], [-1.0, 0.0], [0.0, 4.0]]> : tensor<4x2xf32>
  %a = linalg.matmul ins(%x, %u : tensor<1x2xf32>, tensor<2x2xf32>) outs(%zeros : tensor<1x2xf32>) -> tensor<1x2xf32>
  %b = linalg.matmul ins(%a, %u : tensor<1x2xf32>, tensor<2x2xf32>) outs(%zeros : tensor<1x2xf32>) -> tensor<1x2xf32>
  %both = tensor.concat dim(1) %a, %b : (tensor<1x2xf32>, tensor<1x2xf32>) -> tensor<1x4xf32>
  %y = linalg.matmul ins(%both, %v : tensor<1x4xf32>, tensor<4x2xf32>) outs(%zeros : tensor<1x2xf32>) -> tensor<1x2xf32>
  return %y : tensor<1x2xf32>
}

// These two cannot be programs, and are lowered all the same.
func.func private @rtclock() -> f64
func.func @talks(%x: tensor<1x2xf32>) -> tensor<1x2xf32> {
  %time = call @rtclock() : () -> f64
  return %x : tensor<1x2xf32>
}
func.func @branches(%x: tensor<1x2xf32>) -> tensor<1x2xf32> {
  cf.br ^end
^end:
  return %x : tensor<1x2xf32>
}

// CHECK: ( ( 3, -60 ) )
func.func @main() {
  %own = memref.alloc() : memref<4xf32>
  %x = arith.constant dense<[[1.0, 2.0]]> : tensor<1x2xf32>
  %y = call @dense(%x) : (tensor<1x2xf32>) -> tensor<1x2xf32>
  %first = arith.constant 0 : index
  %zero = arith.constant 0.0 : f32
  %values = vector.transfer_read %y[%first, %first], %zero : tensor<1x2xf32>, vector<1x2xf32>
  vector.print %values : vector<1x2xf32>
  memref.dealloc %own : memref<4xf32>
  return
}
