//===- FoldInterfaces.td - How ops take part in folds ------*- tablegen -*-===//

#ifndef NN_INTERFACES_FOLDINTERFACES_TD
#define NN_INTERFACES_FOLDINTERFACES_TD

include "mlir/IR/OpBase.td"

class NN_FoldInterface<string name> : OpInterface<name> {
  let cppNamespace = "::mlir::nn";
}

def AffineOpInterface : NN_FoldInterface<"AffineOpInterface"> {
  let description = [{
    An op that may be a scale and a shift for each channel: a batch norm, a
    bias, or arithmetic with a constant. It has one result.
  }];
  let methods = [
    InterfaceMethod<"The op's affine, or why it has none. Leaves the IR alone.",
      "::mlir::nn::Outcome<::mlir::nn::AffineForm>", "describeAffine",
      (ins "::mlir::nn::ConstantEvaluator &":$constants)>,
    InterfaceMethod<[{
        Makes the op apply `affine`, within what `form` says that it holds.
        Constants may be shared, so make new ones. The rewriter's insertion
        point is before the op, which may be replaced.
      }],
      "void", "setAffine",
      (ins "::mlir::RewriterBase &":$rewriter,
           "const ::mlir::nn::AffineForm &":$form,
           "const ::mlir::nn::ChannelAffine &":$affine), "", "">,
    InterfaceMethod<[{
        The value that replaces the result once the affine is gone: `input`,
        behind whatever cast or activation the op also stood for.
      }],
      "::mlir::Value", "bypass",
      (ins "::mlir::RewriterBase &":$rewriter, "::mlir::Value":$input), "",
      "return input;">,
  ];
}

def LinearOpInterface : NN_FoldInterface<"LinearOpInterface"> {
  let description = [{
    An op with weights that can absorb an affine on its input or its output: a
    convolution, a transposed one or a matrix product. It has one result.
  }];
  let methods = [
    InterfaceMethod<"The op's form, or why it has none. Leaves the IR alone.",
      "::mlir::nn::Outcome<::mlir::nn::LinearForm>", "describeLinear",
      (ins "::mlir::nn::ConstantEvaluator &":$constants)>,
    InterfaceMethod<[{
        Gives the op new parameters. Constants may be shared, so make new ones;
        the caller erases those that die. The rewriter's insertion point is
        before the op, which may be replaced.
      }],
      "void", "setParameters",
      (ins "::mlir::RewriterBase &":$rewriter,
           "const ::mlir::nn::LinearForm &":$form,
           "const ::mlir::nn::LinearUpdate &":$update)>,
  ];
}

def DequantizeOpInterface : NN_FoldInterface<"DequantizeOpInterface"> {
  let description = [{
    An op that turns integers into floats. If those are the weights of a linear
    op, the scales absorb what that op does, and the weights stay integers. It
    has one result.
  }];
  let methods = [
    InterfaceMethod<"The op's form, or why it has none. Leaves the IR alone.",
      "::mlir::nn::Outcome<::mlir::nn::QuantizedForm>", "describeQuantized",
      (ins "::mlir::nn::ConstantEvaluator &":$constants)>,
    InterfaceMethod<[{
        Gives the op the scales of `form`, in place, and also its integers if
        `hasNewIntegers`. Constants may be shared, so make new ones.
      }],
      "void", "setQuantized",
      (ins "::mlir::RewriterBase &":$rewriter,
           "const ::mlir::nn::QuantizedForm &":$form, "bool":$hasNewIntegers)>,
  ];
}

def WindowOpInterface : NN_FoldInterface<"WindowOpInterface"> {
  let description = [{
    A convolution or an average pool whose padding and dilations can take over
    the work of the ops around it. It has one result.
  }];
  let methods = [
    InterfaceMethod<"The op's form, or why it has none. Leaves the IR alone.",
      "::mlir::nn::Outcome<::mlir::nn::WindowForm>", "describeWindow", (ins)>,
    InterfaceMethod<[{
        Gives the op the padding and the dilations of `taps`, in place. The
        caller then sets the input and the result's type.
      }],
      "void", "setWindow", (ins "const ::mlir::nn::TapWindow &":$taps)>,
  ];
}

def CrossableOpInterface : NN_FoldInterface<"CrossableOpInterface"> {
  let description = [{
    An op that an affine can pass through, perhaps under a condition: a
    transpose, reshape, concat, slice, sum, pool or ReLU.
  }];
  let methods = [
    InterfaceMethod<"How affines pass, or why none does. Leaves the IR alone.",
      "::mlir::nn::Outcome<::mlir::nn::Crossing>", "describeCrossing",
      (ins "::mlir::nn::ConstantEvaluator &":$constants)>,
    InterfaceMethod<[{
        Whether the op ignores the elements of an operand, such as a destination
        that it overwrites. This holds even if no affine passes.
      }],
      "bool", "readsOnlyShapeOf", (ins "unsigned":$operand), "",
      "return false;">,
  ];
}

def EvaluableOpInterface : NN_FoldInterface<"EvaluableOpInterface"> {
  let description = [{
    An op whose results can be computed from the values of its inputs. A scalar
    travels as a tensor of rank 0.
  }];
  let methods = [
    InterfaceMethod<"Whether `evaluate` knows this instance of the op.",
      "bool", "isEvaluable", (ins), "", "return true;">,
    InterfaceMethod<[{
        The values that `evaluate` needs: by default, the operands. An op with
        a region adds those that it captures.
      }],
      "::llvm::SmallVector<::mlir::Value>", "getEvaluationInputs", (ins), "",
      "return ::llvm::to_vector_of<::mlir::Value>($_op->getOperands());">,
    InterfaceMethod<[{
        Computes the results. Refuses, before it allocates, if that would take
        more than about `budget` steps or elements.
      }],
      "::mlir::nn::Outcome<::llvm::SmallVector<::mlir::nn::Tensor>>",
      "evaluate",
      (ins "::llvm::ArrayRef<::mlir::nn::Tensor>":$inputs, "int64_t":$budget)>,
  ];
}

#endif // NN_INTERFACES_FOLDINTERFACES_TD
