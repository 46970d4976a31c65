// Calls that the folds do not look through. Each would otherwise let the scale in @main fold.
// RUN: nn-opt %s -o %t.before
// RUN: nn-opt %s --nn-fuse | diff - %t.before

// RUN: sed 's/ {sharding}//' %s | nn-opt --nn-fuse | FileCheck %s
// CHECK: dense<9.000000e+00>

!m = tensor<2x2xf32>

func.func @public(%x: !m) -> !m {
  %0 = math.absf %x : !m
  return %0 : !m
}

func.func private @plain(%x: !m) -> !m {
  %0 = math.absf %x : !m
  return %0 : !m
}

func.func private @never_inlined(%x: !m) -> !m attributes {no_inline} {
  %0 = math.absf %x : !m
  return %0 : !m
}

func.func private @external(!m) -> !m

func.func private @has_an_effect(%x: !m) -> !m {
  %buffer = memref.alloc() : memref<f32>
  memref.dealloc %buffer : memref<f32>
  %0 = math.absf %x : !m
  return %0 : !m
}

func.func private @recursive(%x: !m) -> !m {
  %0 = call @recursive(%x) : (!m) -> !m
  return %0 : !m
}

func.func private @two_blocks(%x: !m) -> !m {
  cf.br ^next
^next:
  %0 = math.absf %x : !m
  return %0 : !m
}

func.func private @two_results(%x: !m) -> (!m, !m) {
  %0 = math.absf %x : !m
  return %0, %0 : !m, !m
}

func.func private @returns_an_earlier_value(%x: !m) -> !m {
  %0 = math.absf %x : !m
  %1 = math.exp %0 : !m
  return %0 : !m
}

func.func private @ignores_an_argument(%x: !m, %ignored: !m) -> !m {
  %0 = math.absf %x : !m
  return %0 : !m
}

func.func private @five_ops(%x: !m) -> !m {
  %0 = math.absf %x : !m
  %1 = math.absf %0 : !m
  %2 = math.absf %1 : !m
  %3 = math.absf %2 : !m
  %4 = math.absf %3 : !m
  return %4 : !m
}

func.func private @twenty_ops(%x: !m) -> !m {
  %0 = call @five_ops(%x) : (!m) -> !m
  %1 = call @five_ops(%0) : (!m) -> !m
  %2 = call @five_ops(%1) : (!m) -> !m
  %3 = call @five_ops(%2) : (!m) -> !m
  return %3 : !m
}

func.func private @too_many_ops(%x: !m) -> !m {
  %0 = call @twenty_ops(%x) : (!m) -> !m
  %1 = call @twenty_ops(%0) : (!m) -> !m
  %2 = call @twenty_ops(%1) : (!m) -> !m
  %3 = call @twenty_ops(%2) : (!m) -> !m
  return %3 : !m
}

func.func @main(%x: !m) -> (!m, !m, !m, !m, !m, !m, !m, !m, !m, !m, !m, !m) {
  %zeros = arith.constant dense<0.0> : !m
  %w = arith.constant dense<3.0> : !m

  %a0 = linalg.matmul ins(%x, %w : !m, !m) outs(%zeros : !m) -> !m
  %b0 = call @public(%a0) : (!m) -> !m
  %c0 = arith.mulf %b0, %w : !m

  %a1 = linalg.matmul ins(%x, %w : !m, !m) outs(%zeros : !m) -> !m
  %b1 = call @plain(%a1) {sharding} : (!m) -> !m
  %c1 = arith.mulf %b1, %w : !m

  %a2 = linalg.matmul ins(%x, %w : !m, !m) outs(%zeros : !m) -> !m
  %b2 = call @plain(%a2) {no_inline} : (!m) -> !m
  %c2 = arith.mulf %b2, %w : !m

  %a3 = linalg.matmul ins(%x, %w : !m, !m) outs(%zeros : !m) -> !m
  %b3 = call @never_inlined(%a3) : (!m) -> !m
  %c3 = arith.mulf %b3, %w : !m

  %a4 = linalg.matmul ins(%x, %w : !m, !m) outs(%zeros : !m) -> !m
  %b4 = call @external(%a4) : (!m) -> !m
  %c4 = arith.mulf %b4, %w : !m

  %a5 = linalg.matmul ins(%x, %w : !m, !m) outs(%zeros : !m) -> !m
  %b5 = call @has_an_effect(%a5) : (!m) -> !m
  %c5 = arith.mulf %b5, %w : !m

  %a6 = linalg.matmul ins(%x, %w : !m, !m) outs(%zeros : !m) -> !m
  %b6 = call @recursive(%a6) : (!m) -> !m
  %c6 = arith.mulf %b6, %w : !m

  %a7 = linalg.matmul ins(%x, %w : !m, !m) outs(%zeros : !m) -> !m
  %b7 = call @two_blocks(%a7) : (!m) -> !m
  %c7 = arith.mulf %b7, %w : !m

  %a8 = linalg.matmul ins(%x, %w : !m, !m) outs(%zeros : !m) -> !m
  %b8:2 = call @two_results(%a8) : (!m) -> (!m, !m)
  %c8 = arith.mulf %b8#0, %w : !m

  %a9 = linalg.matmul ins(%x, %w : !m, !m) outs(%zeros : !m) -> !m
  %b9 = call @returns_an_earlier_value(%a9) : (!m) -> !m
  %c9 = arith.mulf %b9, %w : !m

  %a10 = linalg.matmul ins(%x, %w : !m, !m) outs(%zeros : !m) -> !m
  %b10 = call @ignores_an_argument(%a10, %w) : (!m, !m) -> !m
  %c10 = arith.mulf %b10, %w : !m

  %a11 = linalg.matmul ins(%x, %w : !m, !m) outs(%zeros : !m) -> !m
  %b11 = call @too_many_ops(%a11) : (!m) -> !m
  %c11 = arith.mulf %b11, %w : !m

  return %c0, %c1, %c2, %c3, %c4, %c5, %c6, %c7, %c8, %c9, %c10, %c11
      : !m, !m, !m, !m, !m, !m, !m, !m, !m, !m, !m, !m
}
