//===- NNElementwiseOps.td - Arithmetic and activations ----*- tablegen -*-===//

#ifndef NN_DIALECT_NNELEMENTWISEOPS_TD
#define NN_DIALECT_NNELEMENTWISEOPS_TD

include "nn/Dialect/NNBase.td"

class NN_ArithmeticOp<string mnemonic, string what> : NN_ComputeOp<mnemonic,
    [SameOperandsAndResultElementType, ActivatedOpInterface,
     NN_BroadcastsSizes]> {
  let summary = what # ", with NumPy's broadcasting";
  let arguments = (ins
    NN_NumberTensor:$lhs, NN_NumberTensor:$rhs, NN_ActivationAttr:$activation);
  let results = (outs NN_NumberTensor:$result);
  let assemblyFormat = NN_Format<"$lhs `,` $rhs", ["activation"]>.text;
  let extraClassDefinition = [{
    ::mlir::FailureOr<::mlir::nn::Shapes>
    $cppClass::inferShapes(::llvm::ArrayRef<::mlir::nn::Shape> operands) {
      return ::mlir::nn::inferBroadcastShape(*this, operands);
    }
  }];
  let hasFolder = 1;
}

def NN_AddOp : NN_ArithmeticOp<"add", "lhs + rhs">;
def NN_SubOp : NN_ArithmeticOp<"sub", "lhs - rhs">;
def NN_MulOp : NN_ArithmeticOp<"mul", "lhs * rhs">;
def NN_DivOp : NN_ArithmeticOp<"div", "lhs / rhs"> {
  let description = "Integers round toward zero, and give 0 for a divisor of 0.";
}

def NN_BiasAddOp
    : NN_ComputeOp<"bias_add",
                   [SameOperandsAndResultElementType, NN_KeepsSizes]> {
  let summary = "Adds one value to each channel";
  let description = [{
    The channel axis is 1, or the last one for `layout = channels_last`.
  }];
  let arguments = (ins
    NN_FloatTensor:$input, NN_FloatVector:$bias, NN_LayoutAttr:$layout);
  let results = (outs NN_FloatTensor:$result);
  let assemblyFormat = NN_Format<"$input `,` $bias", ["layout"]>.text;
}

def NN_AddNOp : NN_ComputeOp<"add_n", [AttrSizedOperandSegments,
    SameOperandsAndResultElementType, ActivatedOpInterface, NN_KeepsSizes]> {
  let summary = "The sum of tensors of one shape";
  let description = [{
    The optional bias has one value for each channel or, as in Paddle's addto,
    one for each element of a sample, in row-major order.

    ```mlir
    %y = nn.add_n %a, %b bias = %c
        : (tensor<1x2x3x3xf32>, tensor<1x2x3x3xf32>, tensor<18xf32>) -> tensor<1x2x3x3xf32>
    ```
  }];
  let arguments = (ins
    Variadic<NN_FloatTensor>:$inputs,
    Optional<NN_FloatVector>:$bias,
    NN_LayoutAttr:$layout,
    NN_ActivationAttr:$activation);
  let results = (outs NN_FloatTensor:$result);
  let assemblyFormat =
      NN_Format<"$inputs (`bias` `=` $bias^)?", ["layout", "activation"]>.text;
  let hasFolder = 1;
}

let hasFolder = 1 in {
def NN_ReluOp : NN_UnaryOp<"relu", "max(x, 0)">;
def NN_Relu6Op : NN_UnaryOp<"relu6", "x clamped to [0, 6]">;
def NN_ReluN1To1Op : NN_UnaryOp<"relu_n1_to_1", "x clamped to [-1, 1]">;
def NN_NegOp : NN_UnaryOp<"neg", "-x", NN_NumberTensor>;
}
def NN_TanhOp : NN_UnaryOp<"tanh", "The hyperbolic tangent">;
def NN_SqrtOp : NN_UnaryOp<"sqrt", "The square root">;
def NN_RsqrtOp : NN_UnaryOp<"rsqrt", "1 / sqrt(x)">;
def NN_ReciprocalOp : NN_UnaryOp<"reciprocal", "1 / x">;

def NN_LeakyReluOp : NN_UnaryOp<"leaky_relu", "x, or alpha * x below zero"> {
  let arguments = (ins NN_FloatTensor:$input, NN_Real:$alpha);
  let assemblyFormat = NN_Format<"$input `alpha` `=` $alpha", []>.text;
}

def NN_CastOp : NN_ShapedOp<"cast", [NN_KeepsSizes]> {
  let summary = "Converts the element type";
  let description = [{
    Floats round to nearest. A float becomes an integer by rounding toward zero
    and saturating, and NaN becomes 0. Integers wrap. Anything but zero is true.
  }];
  let arguments = (ins NN_Tensor:$input);
  let results = (outs NN_Tensor:$result);
  let assemblyFormat = NN_Format<"$input", []>.text;
  let hasFolder = 1;
  let hasCanonicalizeMethod = 1;
}

#endif // NN_DIALECT_NNELEMENTWISEOPS_TD
