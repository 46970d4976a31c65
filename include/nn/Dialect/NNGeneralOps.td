//===- NNGeneralOps.td - Building blocks for other layers --*- tablegen -*-===//
//
// The ops of NNCompositeOps.td, and ONNX's other operators, are composed of
// these.
//
//===----------------------------------------------------------------------===//

#ifndef NN_DIALECT_NNGENERALOPS_TD
#define NN_DIALECT_NNGENERALOPS_TD

include "nn/Dialect/NNBase.td"

def NN_UnaryKind : NN_Enum<"UnaryKind", "function of one float", [
  I32EnumAttrCase<"Abs", 0, "abs">,
  I32EnumAttrCase<"Floor", 1, "floor">,
  I32EnumAttrCase<"Ceil", 2, "ceil">,
  I32EnumAttrCase<"Round", 3, "round">,
  I32EnumAttrCase<"Exp", 4, "exp">,
  I32EnumAttrCase<"Log", 5, "log">,
  I32EnumAttrCase<"Log1p", 6, "log1p">,
  I32EnumAttrCase<"Erf", 7, "erf">,
  I32EnumAttrCase<"Sigmoid", 8, "sigmoid">,
  I32EnumAttrCase<"Sin", 9, "sin">,
  I32EnumAttrCase<"Cos", 10, "cos">,
  I32EnumAttrCase<"Tan", 11, "tan">,
  I32EnumAttrCase<"Asin", 12, "asin">,
  I32EnumAttrCase<"Acos", 13, "acos">,
  I32EnumAttrCase<"Atan", 14, "atan">,
  I32EnumAttrCase<"Sinh", 15, "sinh">,
  I32EnumAttrCase<"Cosh", 16, "cosh">]>;

def NN_BinaryKind : NN_Enum<"BinaryKind", "function of two numbers", [
  I32EnumAttrCase<"Min", 0, "min">,
  I32EnumAttrCase<"Max", 1, "max">,
  I32EnumAttrCase<"Pow", 2, "pow">,
  I32EnumAttrCase<"Rem", 3, "rem">]>;

def NN_Comparison : NN_Enum<"Comparison", "relation between two numbers", [
  I32EnumAttrCase<"Equal", 0, "eq">,
  I32EnumAttrCase<"NotEqual", 1, "ne">,
  I32EnumAttrCase<"Less", 2, "lt">,
  I32EnumAttrCase<"LessOrEqual", 3, "le">]>;

def NN_ReduceKind : NN_Enum<"ReduceKind", "how elements are combined", [
  I32EnumAttrCase<"Sum", 0, "sum">,
  I32EnumAttrCase<"Product", 1, "product">,
  I32EnumAttrCase<"Min", 2, "min">,
  I32EnumAttrCase<"Max", 3, "max">]>;

def NN_ApplyOp : NN_UnaryOp<"apply", "A mathematical function of each element"> {
  let description = [{
    The function is `abs`, `floor`, `ceil`, `round` (halves go to even), `exp`,
    `log`, `log1p`, `erf`, `sigmoid`, `sin`, `cos`, `tan`, `asin`, `acos`,
    `atan`, `sinh` or `cosh`.

    ```mlir
    %y = nn.apply sigmoid %x : (tensor<2x3xf32>) -> tensor<2x3xf32>
    ```
  }];
  let arguments = (ins NN_UnaryKind:$kind, NN_FloatTensor:$input);
  let assemblyFormat = NN_Format<"$kind $input", []>.text;
  let hasFolder = 1;
}

def NN_CombineOp : NN_ComputeOp<"combine",
    [SameOperandsAndResultElementType, NN_BroadcastsSizes]> {
  let summary = "min, max, pow or rem, with NumPy's broadcasting";
  let description = [{
    `min` and `max` give NaN if either operand is NaN. On i1, where true is the
    larger value, they are "and" and "or". `pow` takes only floats. `rem` has the
    sign of `lhs`, and for integers is 0 when `rhs` is.

    ```mlir
    %y = nn.combine max %a, %b : (tensor<2x3xf32>, tensor<3xf32>) -> tensor<2x3xf32>
    ```
  }];
  let arguments = (ins NN_BinaryKind:$kind, NN_Tensor:$lhs, NN_Tensor:$rhs);
  let results = (outs NN_Tensor:$result);
  let assemblyFormat = NN_Format<"$kind $lhs `,` $rhs", []>.text;
  let hasFolder = 1;
}

def NN_CompareOp : NN_ComputeOp<"compare",
    [AllElementTypesMatch<["lhs", "rhs"]>, NN_BroadcastsSizes],
    "{::mlir::IntegerType::get(op.getContext(), 1)}"> {
  let summary = "eq, ne, lt or le, with NumPy's broadcasting";
  let description = "With a NaN, only `ne` holds.";
  let arguments = (ins NN_Comparison:$kind, NN_Tensor:$lhs, NN_Tensor:$rhs);
  let results = (outs RankedTensorOf<[I1]>:$result);
  let assemblyFormat = NN_Format<"$kind $lhs `,` $rhs", []>.text;
}

def NN_SelectOp : NN_ComputeOp<"select",
    [AllElementTypesMatch<["on_true", "on_false", "result"]>,
     NN_BroadcastsSizes], "{element(op->getNumOperands() - 1)}"> {
  let summary = "condition ? on_true : on_false, with NumPy's broadcasting";
  let arguments = (ins
    RankedTensorOf<[I1]>:$condition, NN_Tensor:$on_true, NN_Tensor:$on_false);
  let results = (outs NN_Tensor:$result);
  let assemblyFormat =
      NN_Format<"$condition `,` $on_true `,` $on_false", []>.text;
}

def NN_BroadcastOp
    : NN_ComputeOp<"broadcast", [SameOperandsAndResultElementType]> {
  let summary = "Repeats the input as if it were added to zeros of `shape`";
  let arguments = (ins NN_Tensor:$input, DenseI64ArrayAttr:$shape);
  let results = (outs NN_Tensor:$result);
  let assemblyFormat = NN_Format<"$input `shape` `=` $shape", []>.text;
  let hasFolder = 1;
  let hasCanonicalizeMethod = 1;
}

def NN_ReduceOp : NN_ComputeOp<"reduce", [SameOperandsAndResultElementType]> {
  let summary = "The sum, product, min or max over some axes";
  let description = [{
    With `keep_dims`, those axes remain with size 1. No elements give 0, 1, or
    the type's highest or lowest value, which for floats is infinite.

    ```mlir
    %y = nn.reduce max %x axes = [1] keep_dims : (tensor<2x3xf32>) -> tensor<2x1xf32>
    ```
  }];
  let arguments = (ins
    NN_ReduceKind:$kind,
    NN_NumberTensor:$input,
    DenseI64ArrayAttr:$axes,
    UnitAttr:$keep_dims);
  let results = (outs NN_NumberTensor:$result);
  let assemblyFormat =
      NN_Format<"$kind $input `axes` `=` $axes", [], ["keep_dims"]>.text;
}

def NN_GatherOp
    : NN_ComputeOp<"gather", [AllElementTypesMatch<["input", "result"]>]> {
  let summary = "Picks slices along an axis, as NumPy's take";
  let description = [{
    The axes of `indices` take the place of `axis`. A negative index counts from
    the end, and one that is out of range is clamped.

    ```mlir
    %y = nn.gather %x, %i axis = 1 : (tensor<2x9xf32>, tensor<4x5xi64>) -> tensor<2x4x5xf32>
    ```
  }];
  let arguments = (ins
    NN_Tensor:$input, RankedTensorOf<[I32, I64]>:$indices, NN_Int:$axis);
  let results = (outs NN_Tensor:$result);
  let assemblyFormat =
      NN_Format<"$input `,` $indices `axis` `=` $axis", []>.text;
}

def NN_TopKOp
    : NN_ComputeOp<"top_k", [AllElementTypesMatch<["input", "values"]>],
      "{element(0), ::mlir::IntegerType::get(op.getContext(), 64)}"> {
  let summary = "The k largest elements along an axis, and where they are";
  let description = [{
    They come largest first or, with `smallest`, the other way round. Of equal
    elements, the one with the lower index comes first. NaN comes first in either
    order, as in NumPy's argmax and argmin.

    ```mlir
    %v, %i = nn.top_k %x axis = 1 k = 2
        : (tensor<3x9xf32>) -> (tensor<3x2xf32>, tensor<3x2xi64>)
    ```
  }];
  let arguments = (ins
    NN_NumberTensor:$input, NN_Int:$axis, NN_Int:$k, UnitAttr:$smallest);
  let results = (outs NN_NumberTensor:$values, RankedTensorOf<[I64]>:$indices);
  let assemblyFormat =
      NN_Format<"$input `axis` `=` $axis `k` `=` $k", [], ["smallest"]>.text;
}

#endif // NN_DIALECT_NNGENERALOPS_TD
