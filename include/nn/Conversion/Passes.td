//===- Passes.td - Conversions to and from nn --------------*- tablegen -*-===//

#ifndef NN_CONVERSION_PASSES_TD
#define NN_CONVERSION_PASSES_TD

include "mlir/Pass/PassBase.td"

def ConvertONNXToNNPass : Pass<"convert-onnx-to-nn"> {
  let summary = "Replaces ONNX's operators in nn.opaque by nn ops";
  let description = [{
    Types are inferred anew in each function that has such an operator, and so
    are its result types unless it is called. An argument with an initializer
    becomes a constant if its value decides a shape. Sizes may be dynamic, and
    shape arithmetic becomes scalars. One error lists all operators that remain.
  }];
}

def ConvertNNToLinalgPass : Pass<"convert-nn-to-linalg"> {
  let summary = "Lowers nn ops to linalg on tensors";
  let description = [{
    The result uses only the linalg, tensor, arith, math, scf and cf dialects, with
    named linalg ops where they exist. It first does the work of
    `--convert-onnx-to-nn`, which alone may change a signature, and of
    `--nn-decompose`, and evaluates constant subgraphs. Sizes may be dynamic.
    A model that draws random numbers also gets a `memref.global` to count them.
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
    `nn.cast` from another type. Signatures do not change.
  }];
}

#endif // NN_CONVERSION_PASSES_TD
