//===- NNSizeOps.td - Sizes that are known at run time -----*- tablegen -*-===//
//
// A size is a `tensor<i64>`, so the other ops compute with it. The lowering
// makes scalar arithmetic of that.
//
//===----------------------------------------------------------------------===//

#ifndef NN_DIALECT_NNSIZEOPS_TD
#define NN_DIALECT_NNSIZEOPS_TD

include "nn/Dialect/NNBase.td"

def SizeOperandsOpInterface : OpInterface<"SizeOperandsOpInterface"> {
  let cppNamespace = "::mlir::nn";
  let description = [{
    An op whose last operands are scalars of i64 that decide its result's shape.
    A caller of the shape rule who knows the value of one passes that, as a list
    of one entry, in the place of its shape.
  }];
  let methods = [
    InterfaceMethod<"The position of the first such operand.",
      "unsigned", "getFirstSizeOperand">,
  ];
}

def NN_SizeValue : Type<0DTensorOf<[I64]>.predicate, "scalar tensor of i64",
                        "::mlir::RankedTensorType">,
    BuildableType<"::mlir::RankedTensorType::get({}, $_builder.getI64Type())">;
def NN_Scalar : 0DTensorOf<[NN_Element]>;

def NN_SizeOp : NN_ShapedOp<"size"> {
  let summary = "The size of an axis";
  let description = [{
    ```mlir
    %n = nn.size %x axis = 1 : tensor<2x?xf32>
    ```
  }];
  let arguments = (ins NN_Tensor:$input, NN_Int:$axis);
  let results = (outs NN_SizeValue:$result);
  let assemblyFormat = "$input `axis` `=` $axis attr-dict `:` type($input)";
  let hasFolder = 1;
}

def NN_ExtractOp : NN_ShapedOp<"extract", [SameOperandsAndResultElementType]> {
  let summary = "One element of a tensor, for computing sizes";
  let description = [{
    The input's shape is static, and `index` counts in row-major order.

    ```mlir
    %n = nn.extract %shape index = 2 : (tensor<4xi64>) -> tensor<i64>
    ```
  }];
  let arguments = (ins StaticShapeTensorOf<[NN_Element]>:$input, NN_Int:$index);
  let results = (outs NN_Scalar:$result);
  let assemblyFormat = NN_Format<"$input `index` `=` $index", []>.text;
}

def NN_FromElementsOp
    : NN_ShapedOp<"from_elements", [SameOperandsAndResultElementType]> {
  let summary = "A tensor of some scalars, in row-major order";
  let description = [{
    ```mlir
    %shape = nn.from_elements %n, %c : (tensor<i64>, tensor<i64>) -> tensor<2xi64>
    ```
  }];
  let arguments = (ins Variadic<NN_Scalar>:$elements);
  let results = (outs StaticShapeTensorOf<[NN_Element]>:$result);
  let assemblyFormat = NN_Format<"$elements", []>.text;
}

// The sizes follow `first` other operands. Those that are constants count
// toward the result's type.
class NN_SizedOp<string mnemonic, int first, list<Trait> traits =
                     [AllElementTypesMatch<["input", "result"]>]>
    : NN_ShapedOp<mnemonic, traits # [SizeOperandsOpInterface]> {
  let results = (outs NN_Tensor:$result);
  let extraClassDeclaration =
      "unsigned getFirstSizeOperand() { return " # first # "; }";
}

def NN_IotaOp : NN_SizedOp<"iota", 0, []> {
  let summary = "0, 1, and so on below a count";
  let description = [{
    ```mlir
    %i = nn.iota %n : tensor<?xi64>
    ```
  }];
  let arguments = (ins NN_SizeValue:$count);
  let results = (outs 1DTensorOf<[I64]>:$result);
  let assemblyFormat = "$count attr-dict `:` type($result)";
}

class NN_ToShapeOp<string mnemonic> : NN_SizedOp<mnemonic, 1> {
  let arguments = (ins NN_Tensor:$input, Variadic<NN_SizeValue>:$shape);
  let assemblyFormat = [{
    $input `shape` `=` `[` $shape `]` attr-dict `:`
    functional-type($input, $result)
  }];
}

def NN_DynamicReshapeOp : NN_ToShapeOp<"dynamic_reshape"> {
  let summary = "The same elements under a shape that is computed";
  let description = [{
    Unlike in `nn.reshape`, each entry is the size itself. Another number of
    elements is an error.

    ```mlir
    %y = nn.dynamic_reshape %x shape = [%n, %m, %c]
        : (tensor<?x8xf32>) -> tensor<?x?x8xf32>
    ```
  }];
}

def NN_DynamicBroadcastOp : NN_ToShapeOp<"dynamic_broadcast"> {
  let summary = "nn.broadcast against a shape that is computed";
}

def NN_DynamicSliceOp : NN_SizedOp<"dynamic_slice", 1> {
  let summary = "Takes `count` elements of an axis, from `start` on";
  let description = [{
    Unlike in `nn.slice`, nothing is clamped or counts from the end: an element
    that does not exist is an error. `step` may be negative.

    ```mlir
    %y = nn.dynamic_slice %x axis = 1 start = %i count = %n step = %one
        : (tensor<2x?xf32>) -> tensor<2x?xf32>
    ```
  }];
  let arguments = (ins NN_Tensor:$input, NN_SizeValue:$start,
                       NN_SizeValue:$count, NN_SizeValue:$step, NN_Int:$axis);
  let assemblyFormat = [{
    $input `axis` `=` $axis `start` `=` $start `count` `=` $count
    `step` `=` $step attr-dict `:` functional-type($input, $result)
  }];
}

def NN_DynamicPadOp : NN_SizedOp<"dynamic_pad", 2,
    [AllElementTypesMatch<["input", "value", "result"]>]> {
  let summary = "nn.pad with amounts and a value that are computed";
  let description = [{
    ```mlir
    %y = nn.dynamic_pad %x, %value pads = [%before, %after]
        : (tensor<?xf32>, tensor<f32>) -> tensor<?xf32>
    ```
  }];
  let arguments = (ins
    NN_Tensor:$input,
    NN_Scalar:$value,
    Variadic<NN_SizeValue>:$pads,
    DefaultValuedAttr<NN_PadMode, "::mlir::nn::PadMode::Constant">:$mode);
  let assemblyFormat = [{
    $input `,` $value `pads` `=` `[` $pads `]` (`mode` `=` $mode^)? attr-dict
    `:` `(` type($input) `,` type($value) `)` `->` type($result)
  }];
}

def NN_AccumulateOp : NN_ShapedOp<"accumulate",
    [SameOperandsAndResultElementType, NN_KeepsSizes]> {
  let summary = "The running sums, or products, along an axis of any size";
  let description = [{
    Floats accumulate in f64.

    ```mlir
    %y = nn.accumulate %x axis = 1 product : (tensor<2x?xf32>) -> tensor<2x?xf32>
    ```
  }];
  let arguments = (ins NN_NumberTensor:$input, NN_Int:$axis, UnitAttr:$product);
  let results = (outs NN_NumberTensor:$result);
  let assemblyFormat = NN_Format<"$input `axis` `=` $axis", [], ["product"]>.text;
}

def NN_AssertOp : NN_Op<"assert", [MemoryEffects<[MemWrite]>]> {
  let summary = "Makes the run fail unless all elements are true";
  let description = [{
    ```mlir
    nn.assert %fits, "an index in input 'ids' is out of range" : tensor<?xi1>
    ```
  }];
  let arguments = (ins RankedTensorOf<[I1]>:$condition, StrAttr:$message);
  let assemblyFormat = "$condition `,` $message attr-dict `:` type($condition)";
}

#endif // NN_DIALECT_NNSIZEOPS_TD
