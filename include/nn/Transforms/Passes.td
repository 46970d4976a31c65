//===- Passes.td - The folds and the shape passes ----------*- tablegen -*-===//

#ifndef NN_TRANSFORMS_PASSES_TD
#define NN_TRANSFORMS_PASSES_TD

include "mlir/Pass/PassBase.td"

defvar explain = Option<"explain", "explain", "bool", "false",
    "Give a remark with the reason for each batch norm, or other op to fold, that stays">;
defvar forQuantization = Option<"forQuantization", "for-quantization", "bool",
    "false", "Never rescale or shift a value that other ops also read">;

def FuseConvBn : Pass<"fuse-conv-bn"> {
  let summary = "Fold a batch norm into the conv, transposed conv or dense before it";
  let description = [{
    With `s = gamma / sqrt(variance + epsilon)`, the weights become `W * s` for
    each output channel and the bias becomes `(b - mean) * s + beta`. A bias is
    created where there is none. An `nn.bias_add` before or after the batch norm
    goes into the bias too.
  }];
  let options = [explain];
}

def NNFuseBnScale : Pass<"nn-fuse-bn-scale"> {
  let summary = "Make one batch norm of a batch norm and the mul, add or batch norm after it";
  let options = [explain];
}

def NNFuseBinary : Pass<"nn-fuse-binary"> {
  let summary = "Fold add, sub, mul and div with a constant into the op before them";
  let description = [{
    The constant is a scalar or has one value for each channel. A mul or div goes
    into the filter and the bias. An add or sub goes into the bias, or into an
    `nn.bias_add`, which is created after a matmul that cannot hold a bias. The
    producer inherits a fused activation, and takes no more once it has one.
  }];
  let options = [explain];
}

def NNFuseBiasAdd : Pass<"nn-fuse-bias-add"> {
  let summary = "Fold nn.bias_add into the conv, dense or nn.bias_add before it";
}

def NNFuseActivation : Pass<"nn-fuse-activation"> {
  let summary = "Fold an activation into the conv, dense or arithmetic op before it";
}

def NNFusePad : Pass<"nn-fuse-pad"> {
  let summary = "Fold a zero pad into the conv or average pool after it, and a crop into the conv before it";
  let options = [explain];
}

def NNFuseDilation : Pass<"nn-fuse-dilation"> {
  let summary = "Turn SpaceToBatch and BatchToSpace around a conv into its dilation";
  let options = [explain];
}

def NNFusePermutation : Pass<"nn-fuse-permutation"> {
  let summary = "Fold a reordering of channels, such as RGB to BGR, into the layers after it";
  let options = [explain];
}

def NNPropagateAffine : Pass<"nn-propagate-affine"> {
  let summary = "Move a scale and a shift across the graph to ops that absorb them";
  let description = [{
    Removes batch norms and constant arithmetic that do not directly follow an op
    that could absorb them. Those that do are left to the other passes.
  }];
  let options = [explain, forQuantization];
}

def NNMergeBranches : Pass<"nn-merge-branches"> {
  let summary = "Turn a sum of linear branches on one input into one convolution";
  let options = [explain];
}

def NNFuse : Pass<"nn-fuse"> {
  let summary = "Run every fold that removes work, until nothing changes";
  let options = [explain, forQuantization];
}

def NNSimplify : Pass<"nn-simplify"> {
  let summary = "Remove what is computed twice, for nothing, or from constants";
  let description = [{
    Evaluates constant subgraphs unless that swells the model, merges equal ops
    and equal weights, removes dead ops and those that do nothing, and cancels
    transposes and reshapes. In an imported ONNX model, it also reduces shape
    arithmetic, inlines constant branches and recognizes spelled-out norms and
    activations.
  }];
  let options = [
    Option<"mergeWeights", "merge-weights", "bool", "true",
           "Merge equal constants of more than 64 elements too">,
    Option<"mergeLayers", "merge-layers", "bool", "true",
           "Merge layers that read one input, and matrix products with their "
           "biases">,
    Option<"onnxRules", "onnx-rules", "bool", "true",
           "Simplify opaque operators too, and write ONNX's own">,
  ];
}

def NNResolveBatchNorm : Pass<"nn-resolve-batch-norm"> {
  let summary = "Turn a constant batch norm into a mul and an add";
  let description = [{
    This removes no work, so it is not part of `nn-fuse`. It serves targets that
    have no batch norm. Where a large mean would have to cancel, an `nn.sub` of
    it comes first.
  }];
}

def NNFuseQuantization : Pass<"nn-fuse-quantization"> {
  let summary = "Compute layers between dequantizers and quantizers in integers";
  let description = [{
    A convolution or product whose input and constant weights are dequantized
    from bytes becomes `nn.integer_conv` or `nn.integer_matmul`, with its scales
    behind it. Pools, reshapes, transposes, slices, pads and gathers move the bytes
    instead of the floats. A quantizer's division goes into the scales before it,
    so a result that lies next to a tie may move by one step.
  }];
}

def NNDecompose : Pass<"nn-decompose"> {
  let summary = "Write softmax, norms, resize and quantization with simpler ops";
  let description = [{
    Replaces `nn.softmax`, `nn.log_softmax`, `nn.layer_norm`, `nn.rms_norm`,
    `nn.group_norm`, `nn.instance_norm`, `nn.resize`, `nn.quantize` and
    `nn.dequantize`. Sizes may be dynamic. One error lists the ops that remain.
  }];
}

def NNInferShapes : Pass<"nn-infer-shapes", "::mlir::ModuleOp"> {
  let summary = "Make the types of results as exact as their operands allow";
  let description = [{
    A size that is declared but cannot be inferred stays. A function's result
    types follow, unless it is called inside the module.
  }];
}

def NNSetInputShapes : Pass<"nn-set-input-shapes", "::mlir::ModuleOp"> {
  let summary = "Give a function's inputs new sizes, and infer all shapes anew";
  let description = [{
    `--nn-set-input-shapes='shapes=4x3x?x?,8'` sets the inputs in order.
    `shapes=image=4x3x64x64` sets the input whose `nn.name` is `image`. Sizes that
    were static may change. An op that does not fit the new sizes is an error.
  }];
  let options = [
    ListOption<"shapes", "shapes", "std::string",
               "[NAME=]SHAPE for each input to change">,
    Option<"function", "function", "std::string", "",
           "The function to change, if the module has several public ones">,
  ];
}

#endif // NN_TRANSFORMS_PASSES_TD
