//===- NNInterfaces.td - What nn ops have in common --------*- tablegen -*-===//

#ifndef NN_DIALECT_NNINTERFACES_TD
#define NN_DIALECT_NNINTERFACES_TD

include "mlir/IR/OpBase.td"

def ShapeRuleOpInterface : OpInterface<"ShapeRuleOpInterface"> {
  let cppNamespace = "::mlir::nn";
  let description = [{
    An op on ranked tensors whose result shapes follow from its operands'. One
    rule serves the verifier, shape inference and the reference evaluator, which
    passes the sizes that it finds at run time. Its formula, `computeSizes`, also
    serves shape reification and the lowering.
  }];
  let methods = [
    InterfaceMethod<[{
        The result shapes for these operand shapes. Emits an error on the op if
        the shapes or the op's attributes are impossible.
      }],
      "::mlir::FailureOr<::mlir::nn::Shapes>", "inferShapes",
      (ins "::llvm::ArrayRef<::mlir::nn::Shape>":$operandShapes)>,
    InterfaceMethod<[{
        The result sizes for operand sizes that `inferShapes` accepts. Empty if
        the op has no such formula.
      }],
      "::mlir::nn::ResultSizes", "computeSizes",
      (ins "::llvm::ArrayRef<::mlir::nn::Sizes>":$operandSizes), "",
      "return {};">,
  ];
  // This flag makes the check run after the operands' types are verified.
  let verifyWithRegions = 1;
  let verify = "return ::mlir::nn::detail::verifyShapeRule($_op);";
}

def ActivatedOpInterface : OpInterface<"ActivatedOpInterface"> {
  let cppNamespace = "::mlir::nn";
  let description = "An op that can apply an activation to its result.";
  let methods = [
    InterfaceMethod<"The fused activation.",
      "::mlir::nn::Activation", "getActivation">,
    InterfaceMethod<"Changes the fused activation.",
      "void", "setActivation", (ins "::mlir::nn::Activation":$activation)>,
  ];
}

#endif // NN_DIALECT_NNINTERFACES_TD
