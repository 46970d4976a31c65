//===- NNSelectionOps.td - Ops whose data picks elements ---*- tablegen -*-===//

#ifndef NN_DIALECT_NNSELECTIONOPS_TD
#define NN_DIALECT_NNSELECTIONOPS_TD

include "nn/Dialect/NNGeneralOps.td"
include "nn/Dialect/NNSizeOps.td"

// An op with a size that depends on its operands' elements, so that no formula
// reifies it.
class NN_SearchOp<string mnemonic, list<Trait> traits = []>
    : NN_Op<mnemonic, traits # [Pure,
      DeclareOpInterfaceMethods<ShapeRuleOpInterface, ["computeSizes"]>]>;

defvar NN_IndexTensor = RankedTensorOf<[I64]>;

def NN_NonZeroOp : NN_SearchOp<"non_zero"> {
  let summary = "The places of the elements that are not 0";
  let description = [{
    Each column of the result is one place. They come in row-major order.

    ```mlir
    %places = nn.non_zero %x : (tensor<4x5xf32>) -> tensor<2x?xi64>
    ```
  }];
  let arguments = (ins NN_Tensor:$input);
  let results = (outs NN_IndexTensor:$result);
  let assemblyFormat = NN_Format<"$input", []>.text;
}

def NN_UniqueOp : NN_SearchOp<"unique"> {
  let summary = "Finds the distinct rows of a matrix";
  let description = [{
    They are numbered in lexicographic order. `first` says where each occurs
    first, `counts` how often it does, and `inverse` has the number of each row
    of the input. All NaNs are equal here, and come last.

    ```mlir
    %first, %inverse, %counts = nn.unique %x
        : (tensor<9x2xf32>) -> (tensor<?xi64>, tensor<9xi64>, tensor<?xi64>)
    ```
  }];
  let arguments = (ins NN_Tensor:$input);
  let results = (outs
    NN_IndexTensor:$first, NN_IndexTensor:$inverse, NN_IndexTensor:$counts);
  let assemblyFormat = NN_Format<"$input", []>.text;
}

def NN_NonMaxSuppressionOp : NN_SearchOp<"non_max_suppression"> {
  let summary = "Picks the best boxes that do not overlap too much";
  let description = [{
    `boxes` is batch x n x 4, with the low corner before the high one, and
    `scores` is batch x classes x n. For each image and class, the boxes are
    visited in the order of `nn.top_k`. One is picked unless its intersection
    over union with an earlier pick is above `max_overlap`, or `limit` are picked
    already, or its score is not above the optional `min_score`. Each row of the
    result is an image, a class and a box.

    ```mlir
    %picks = nn.non_max_suppression %boxes, %scores, %limit, %overlap
        : (tensor<1x9x4xf32>, tensor<1x2x9xf32>, tensor<i64>, tensor<f32>) -> tensor<?x3xi64>
    ```
  }];
  let arguments = (ins
    RankedTensorOf<[F32]>:$boxes,
    RankedTensorOf<[F32]>:$scores,
    0DTensorOf<[I64]>:$limit,
    0DTensorOf<[F32]>:$max_overlap,
    Optional<0DTensorOf<[F32]>>:$min_score);
  let results = (outs NN_IndexTensor:$result);
  let assemblyFormat = NN_Format<"operands", []>.text;
}

def NN_DynamicTopKOp : NN_SizedOp<"dynamic_top_k", 1,
    [AllElementTypesMatch<["input", "values"]>]> {
  let summary = "nn.top_k, with a k that is known at run time";
  let description = "A `k` that is negative or above the axis's size is an error.";
  let arguments = (ins
    NN_NumberTensor:$input, 0DTensorOf<[I64]>:$k, NN_Int:$axis, UnitAttr:$smallest);
  let results = (outs NN_NumberTensor:$values, NN_IndexTensor:$indices);
  let assemblyFormat =
      NN_Format<"$input `,` $k `axis` `=` $axis", [], ["smallest"]>.text;
}

def NN_ScatterOp : NN_ComputeOp<"scatter",
    [AllElementTypesMatch<["input", "updates", "result"]>, NN_KeepsSizes]> {
  let summary = "The input, with some of its elements replaced or combined";
  let description = [{
    With `axis`, `indices` and `updates` have one shape, and each update goes to
    its own place but for that axis, as in ONNX's ScatterElements. Without it,
    the last axis of `indices` holds the leading coordinates of a slice, as in
    ScatterND. Updates are made in row-major order. A negative index counts from
    the end, and an update whose index is out of range is dropped.

    ```mlir
    %y = nn.scatter %x, %i, %u reduction = sum
        : (tensor<9x4xf32>, tensor<2x1xi64>, tensor<2x4xf32>) -> tensor<9x4xf32>
    ```
  }];
  let arguments = (ins
    NN_Tensor:$input,
    RankedTensorOf<[I32, I64]>:$indices,
    NN_Tensor:$updates,
    OptionalAttr<NN_Int>:$axis,
    OptionalAttr<NN_ReduceKind>:$reduction);
  let results = (outs NN_Tensor:$result);
  let assemblyFormat = NN_Format<"$input `,` $indices `,` $updates",
                                 ["axis", "reduction"]>.text;
}

#endif // NN_DIALECT_NNSELECTIONOPS_TD
