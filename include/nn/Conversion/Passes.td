//===- Passes.td - From the nn dialect to linalg -----------*- tablegen -*-===//

#ifndef NN_CONVERSION_PASSES_TD
#define NN_CONVERSION_PASSES_TD

include "mlir/Pass/PassBase.td"

def ConvertNNToLinalgPass : Pass<"convert-nn-to-linalg"> {
  let summary = "Lowers nn ops to linalg on tensors";
  let description = [{
    The result uses only the linalg, tensor, arith, math and scf dialects, with
    named linalg ops where they exist. Constant subgraphs are evaluated first.
    Signatures do not change, and sizes may be dynamic. `nn.opaque` is an error.
  }];
  let dependentDialects = [
    "::mlir::arith::ArithDialect", "::mlir::linalg::LinalgDialect",
    "::mlir::math::MathDialect", "::mlir::scf::SCFDialect",
    "::mlir::tensor::TensorDialect"];
}

def EvaluateConstantsPass : Pass<"nn-evaluate-constants"> {
  let summary = "Replaces nn ops on constants by their values";
  let description = [{
    Results may be larger than the constants that they come from. An op stays if
    it would take more than 2^26 steps beyond the size of those. Results of more
    than 64 elements become resources, unless they are splats.
  }];
}

def WidenFloatsPass : Pass<"nn-widen-floats"> {
  let summary = "Makes f16 and bf16 ops compute in f32";
  let description = [{
    Values are rounded only where they leave the nn ops, and by an explicit
    `nn.cast`. Signatures do not change.
  }];
}

#endif // NN_CONVERSION_PASSES_TD
