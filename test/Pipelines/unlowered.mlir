// REQUIRES: codegen
// RUN: not nn-run %s 2>&1 | FileCheck %s

!quantized = tensor<2x!quant.uniform<i8:f32, 0.5>>
func.func @main(%x: tensor<2xf32>) -> tensor<2xf32> {
  // CHECK: unlowered.mlir:[[@LINE+1]]:8: error: 'quant.qcast' op cannot be compiled; lower it to linalg first
  %0 = quant.qcast %x : tensor<2xf32> to !quantized
  %1 = quant.dcast %0 : !quantized to tensor<2xf32>
  return %1 : tensor<2xf32>
}
