//===- NNDataOps.td - Constants and data movement ----------*- tablegen -*-===//

#ifndef NN_DIALECT_NNDATAOPS_TD
#define NN_DIALECT_NNDATAOPS_TD

include "mlir/IR/BuiltinAttributeInterfaces.td"
include "mlir/Interfaces/InferTypeOpInterface.td"
include "nn/Dialect/NNBase.td"

def NN_ConstantOp : NN_Op<"constant",
    [ConstantLike, Pure, AllTypesMatch<["value", "result"]>]> {
  let summary = "A dense, splat or resource tensor";
  let description = [{
    Unlike `arith.constant`, which works wherever this op does, it can hold
    unsigned integers.

    ```mlir
    %c = nn.constant dense<[1.0, 2.0]> : tensor<2xf32>
    ```
  }];
  let arguments = (ins ElementsAttr:$value);
  let results = (outs StaticShapeTensorOf<[NN_Element]>:$result);
  let assemblyFormat = "attr-dict $value";
  let hasFolder = 1;
  let hasVerifier = 1;
}

def NN_IdentityOp
    : NN_Op<"identity", [Pure, SameOperandsAndResultElementType,
      InferTypeOpAdaptorWithIsCompatible,
      DeclareOpInterfaceMethods<ReifyRankedShapedTypeOpInterface,
                                ["reifyResultShapes"]>]> {
  let summary = "The input, unchanged";
  let description = [{
    The result's type may say more or less about the shape. Either side may be
    unranked, which is how a value of unknown rank reaches the other ops.
  }];
  let arguments = (ins TensorOf<[NN_Element]>:$input);
  let results = (outs TensorOf<[NN_Element]>:$result);
  let assemblyFormat = NN_Format<"$input", []>.text;
  let hasVerifier = 1;
  let hasFolder = 1;
  let hasCanonicalizeMethod = 1;
}

class NN_MoveOp<string mnemonic, string elementTypes = "{element(0)}">
    : NN_ComputeOp<mnemonic, [SameOperandsAndResultElementType], elementTypes> {
  let results = (outs NN_Tensor:$result);
  let hasFolder = 1;
}

def NN_ReshapeOp : NN_MoveOp<"reshape"> {
  let summary = "The same elements under another shape";
  let description = [{
    In `shape`, 0 copies the input's size at that position, and one entry may be
    -1, which takes what is left.

    ```mlir
    %y = nn.reshape %x shape = [0, -1] : (tensor<?x8x2x2xf32>) -> tensor<?x32xf32>
    ```
  }];
  let arguments = (ins NN_Tensor:$input, DenseI64ArrayAttr:$shape);
  let assemblyFormat = NN_Format<"$input `shape` `=` $shape", []>.text;
  let hasCanonicalizeMethod = 1;
}

def NN_TransposeOp : NN_MoveOp<"transpose"> {
  let summary = "Reorders axes: result axis i is input axis permutation[i]";
  let arguments = (ins NN_Tensor:$input, DenseI64ArrayAttr:$permutation);
  let assemblyFormat =
      NN_Format<"$input `permutation` `=` $permutation", []>.text;
  let hasCanonicalizeMethod = 1;
}

def NN_ConcatOp : NN_MoveOp<"concat"> {
  let summary = "Joins tensors along an axis";
  let arguments = (ins Variadic<NN_Tensor>:$inputs, NN_Int:$axis);
  let assemblyFormat = NN_Format<"$inputs `axis` `=` $axis", []>.text;
}

def NN_SplitOp : NN_MoveOp<"split", "(op.getSizes().size(), element(0))"> {
  let summary = "Cuts a tensor along an axis into parts of the given sizes";
  let arguments = (ins
    NN_Tensor:$input, NN_Int:$axis, DenseI64ArrayAttr:$sizes);
  let results = (outs Variadic<NN_Tensor>:$parts);
  let assemblyFormat =
      NN_Format<"$input `axis` `=` $axis `sizes` `=` $sizes", []>.text;
}

def NN_SliceOp : NN_MoveOp<"slice"> {
  let summary = "Takes a strided range from some axes";
  let description = [{
    As in ONNX, a negative start or end counts from the axis's end, both are
    clamped to the axis, and a negative step walks backward. Steps default to 1.

    ```mlir
    %y = nn.slice %x axes = [1] starts = [2] ends = [-1]
        : (tensor<1x8xf32>) -> tensor<1x5xf32>
    ```
  }];
  let arguments = (ins
    NN_Tensor:$input,
    DenseI64ArrayAttr:$axes,
    DenseI64ArrayAttr:$starts,
    DenseI64ArrayAttr:$ends,
    NN_OptionalInts:$steps);
  let assemblyFormat = NN_Format<
      "$input `axes` `=` $axes `starts` `=` $starts `ends` `=` $ends",
      [], [], ["steps"]>.text;
  let extraClassDeclaration = [{
    /// Elements start, start + step, and so on.
    struct Range {
      int64_t start, step, count;
    };
    /// What is taken from any `axis` when it has `size` elements. If that is
    /// dynamic, so are the count and, for a sliced axis, the start.
    Range getRange(int64_t axis, int64_t size);
    /// The same for a size of any kind.
    struct SizeRange {
      Size start;
      int64_t step;
      Size count;
    };
    SizeRange computeRange(int64_t axis, Size size);
  }];
  let hasCanonicalizeMethod = 1;
}

def NN_PadOp : NN_MoveOp<"pad"> {
  let summary = "Adds a border";
  let description = [{
    `pads` lists the amount before each axis, then the amount after each. The
    border holds `value`, or the input mirrored about its edge element
    (`reflect`), that element (`edge`), or the input's other end (`wrap`).
  }];
  let arguments = (ins
    NN_Tensor:$input,
    DenseI64ArrayAttr:$pads,
    DefaultValuedAttr<NN_PadMode, "::mlir::nn::PadMode::Constant">:$mode,
    DefaultValuedAttr<NN_Real, "0.0">:$value);
  let assemblyFormat =
      NN_Format<"$input `pads` `=` $pads", ["mode", "value"]>.text;
  let hasCanonicalizeMethod = 1;
}

def NN_OpaqueOp : NN_Op<"opaque"> {
  let summary = "An operator that the dialect does not model";
  let description = [{
    It carries an operator of another format through unharmed. It may have any
    effect, takes and gives any types, and its regions may use outer values.
    `settings` holds the operator's own attributes.

    ```mlir
    %y = nn.opaque "Gelu" domain "com.microsoft" (%x) : (tensor<4xf32>) -> tensor<*xf32>
    ```
  }];
  let arguments = (ins
    Variadic<AnyType>:$inputs,
    StrAttr:$kind,
    DefaultValuedStrAttr<StrAttr, "">:$domain,
    OptionalAttr<DictionaryAttr>:$settings);
  let results = (outs Variadic<AnyType>:$outputs);
  let regions = (region VariadicRegion<SizedRegion<1>>:$bodies);
  let assemblyFormat = [{
    $kind (`domain` $domain^)? ` ` `(` $inputs `)` (`with` $settings^)? attr-dict
    `:` functional-type(operands, results) (`bodies` $bodies^)?
  }];
}

def NN_YieldOp : NN_Op<"yield", [Pure, Terminator, HasParent<"OpaqueOp">]> {
  let summary = "Ends a region of nn.opaque, and gives its results";
  let arguments = (ins Variadic<AnyType>:$values);
  let assemblyFormat = "attr-dict ($values^ `:` type($values))?";
}

#endif // NN_DIALECT_NNDATAOPS_TD
