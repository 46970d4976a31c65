// RUN: not nn-opt %s --nn-fuse 2>&1 | FileCheck %s

func.func @main(%x: tensor<2xf32>) -> tensor<2xf32> {
  // CHECK: stablehlo-syntax.mlir:[[@LINE+2]]:{{.*}} error: 'stablehlo.abs' is written in StableHLO's own syntax
  // CHECK-SAME: get_asm(print_generic_op_form=True){{.*}}--mlir-print-op-generic
  %0 = stablehlo.abs %x : tensor<2xf32>
  return %0 : tensor<2xf32>
}
