//===- NNLayerOps.td - Convolutions, products and pools ----*- tablegen -*-===//

#ifndef NN_DIALECT_NNLAYEROPS_TD
#define NN_DIALECT_NNLAYEROPS_TD

include "nn/Dialect/NNBase.td"

class NN_ConvolutionOp<string mnemonic, string defaultFilter, dag extra,
                       list<string> lists, list<string> last>
    : NN_ComputeOp<mnemonic,
                   [SameOperandsAndResultElementType, ActivatedOpInterface]> {
  let arguments = !con((ins
    NN_FloatTensor:$input,
    NN_FloatTensor:$filter,
    Optional<NN_FloatVector>:$bias,
    NN_LayoutAttr:$layout,
    DefaultValuedAttr<NN_FilterLayout,
        "::mlir::nn::FilterLayout::" # defaultFilter>:$filter_layout,
    DefaultValuedAttr<NN_Int, "1">:$groups,
    NN_OptionalInts:$strides,
    NN_OptionalInts:$dilations,
    NN_PaddingAttr:$padding,
    NN_OptionalInts:$pads,
    NN_ActivationAttr:$activation), extra);
  let results = (outs NN_FloatTensor:$result);
  let assemblyFormat = NN_Format<"$input `,` $filter (`,` $bias^)?",
      ["layout", "filter_layout", "groups", "padding"], [],
      ["strides", "dilations", "pads"] # lists, last # ["activation"]>.text;
  let extraClassDeclaration = [{
    FilterShape getFilterShape();
    Window getWindow();
  }];
}

def NN_ConvOp : NN_ConvolutionOp<"conv", "OIHW",
    (ins NN_RoundingAttr:$rounding), [], ["rounding"]> {
  let summary = "Convolution over one to three spatial axes";
  let description = [{
    Output `o` of a spatial axis reads inputs `o * stride - padBegin + tap *
    dilation`, and zeros outside the input. `pads` lists the padding before each
    spatial axis, then the padding after each. `same_upper` (TensorFlow's SAME)
    and `same_lower` pad so that the output size is the input size over the
    stride, rounded up; an odd unit goes after or before. Otherwise `rounding`
    is `floor` or `ceil`.

    The filter has a static shape. In its layout, `hw` stands for all spatial
    axes:

    | `filter_layout` | Shape | Groups |
    |---|---|---|
    | `oihw` (default), `ohwi`, `hwio` | all outputs, the inputs of one group | `groups` |
    | `iohw`, `hwoi` | all inputs, the outputs of one group | `groups` |
    | `hwim` | all inputs, a multiplier: output `i * M + m` | one for each input |
    | `"1hwo"` | 1, the kernel, all outputs | one for each input |

    ```mlir
    %y = nn.conv %x, %w, %b strides = [2, 2] pads = [1, 1, 1, 1] activation = relu
        : (tensor<1x3x8x8xf32>, tensor<4x3x3x3xf32>, tensor<4xf32>) -> tensor<1x4x4x4xf32>
    ```
  }];
}

def NN_ConvTransposeOp : NN_ConvolutionOp<"conv_transpose", "IOHW",
    (ins NN_OptionalInts:$output_padding), ["output_padding"], []> {
  let summary = "Transposed convolution over one to three spatial axes";
  let description = [{
    Input `i` of a spatial axis adds to outputs `i * stride - padBegin + tap *
    dilation`. The output size is `(input - 1) * stride + effective kernel +
    output_padding`, less the pads. With `same_upper` or `same_lower` it is
    `input * stride`; if that needs more outputs than the taps reach, they are
    added at the end.

    The filter layouts are those of `nn.conv`, where `i` and `o` are this op's
    input and output channels. The default, `iohw`, is ONNX's and Caffe's.
    TensorFlow uses `hwoi`, and TFLite `ohwi`.

    ```mlir
    %y = nn.conv_transpose %x, %w strides = [2, 2]
        : (tensor<1x3x4x4xf32>, tensor<3x5x2x2xf32>) -> tensor<1x5x8x8xf32>
    ```
  }];
}

def NN_MatMulOp : NN_ComputeOp<"matmul", [SameOperandsAndResultElementType]> {
  let summary = "Matrix product, as NumPy's matmul";
  let description = [{
    Leading axes broadcast. A vector counts as a row on the left and as a column
    on the right, and that axis is dropped from the result.
  }];
  let arguments = (ins NN_NumberTensor:$lhs, NN_NumberTensor:$rhs);
  let results = (outs NN_NumberTensor:$result);
  let assemblyFormat = NN_Format<"$lhs `,` $rhs", []>.text;
}

def NN_DenseOp : NN_ComputeOp<"dense",
    [SameOperandsAndResultElementType, ActivatedOpInterface]> {
  let summary = "alpha * input * weights + beta * bias, as ONNX's Gemm";
  let description = [{
    The input is M x K and the weights are K x N, unless `transpose_input` or
    `transpose_weights` swaps them. The bias broadcasts to M x N.

    ```mlir
    %y = nn.dense %x, %w, %b transpose_weights
        : (tensor<2x8xf32>, tensor<5x8xf32>, tensor<5xf32>) -> tensor<2x5xf32>
    ```
  }];
  let arguments = (ins
    NN_FloatTensor:$input,
    NN_FloatTensor:$weights,
    Optional<NN_FloatTensor>:$bias,
    UnitAttr:$transpose_input,
    UnitAttr:$transpose_weights,
    DefaultValuedAttr<NN_Real, "1.0">:$alpha,
    DefaultValuedAttr<NN_Real, "1.0">:$beta,
    NN_ActivationAttr:$activation);
  let results = (outs NN_FloatTensor:$result);
  let assemblyFormat = NN_Format<"$input `,` $weights (`,` $bias^)?",
      ["alpha", "beta", "activation"],
      ["transpose_input", "transpose_weights"]>.text;
}

def NN_BatchNormOp : NN_ComputeOp<"batch_norm",
    [AttrSizedOperandSegments, AllElementTypesMatch<["input", "result"]>,
     NN_KeepsSizes]> {
  let summary = "gamma * (input - mean) / sqrt(variance + epsilon) + beta";
  let description = [{
    Each parameter has one value for each index of `axis`, and may have any float
    type. The op computes in the widest type among its operands, and in f32 at
    least. Without `gamma` and `beta`, they are 1 and 0.

    Caffe stores sums instead of averages: the mean and the variance are first
    multiplied by `1 / rescale_factor`, or by 0 if that is 0.

    ```mlir
    %y = nn.batch_norm %x mean = %m variance = %v epsilon = 1.0e-3
        : (tensor<1x4x8x8xf16>, tensor<4xf32>, tensor<4xf32>) -> tensor<1x4x8x8xf16>
    ```
  }];
  let arguments = (ins
    NN_FloatTensor:$input,
    NN_FloatVector:$mean,
    NN_FloatVector:$variance,
    Optional<NN_FloatVector>:$gamma,
    Optional<NN_FloatVector>:$beta,
    DefaultValuedAttr<NN_Int, "1">:$axis,
    DefaultValuedAttr<NN_Real, "1e-5">:$epsilon,
    DefaultValuedAttr<NN_Real, "1.0">:$rescale_factor);
  let results = (outs NN_FloatTensor:$result);
  let assemblyFormat = NN_Format<
      "$input `mean` `=` $mean `variance` `=` $variance " #
      "(`gamma` `=` $gamma^)? (`beta` `=` $beta^)?",
      ["axis", "epsilon", "rescale_factor"]>.text;
  let extraClassDeclaration = [{
    /// What the stored mean and variance are multiplied by.
    double getStatisticsFactor() {
      return getRescaleFactor() == 0 ? 0 : 1 / getRescaleFactor();
    }
  }];
}

class NN_PoolOp<string mnemonic, Type tensor, dag extra, list<string> flags>
    : NN_ComputeOp<mnemonic, [SameOperandsAndResultElementType]> {
  let arguments = !con((ins
    tensor:$input,
    DenseI64ArrayAttr:$kernel,
    NN_LayoutAttr:$layout,
    NN_OptionalInts:$strides,
    NN_OptionalInts:$dilations,
    NN_PaddingAttr:$padding,
    NN_OptionalInts:$pads,
    NN_RoundingAttr:$rounding), extra);
  let results = (outs tensor:$result);
  let assemblyFormat = NN_Format<"$input `kernel` `=` $kernel",
      ["layout", "padding"], flags, ["strides", "dilations", "pads"],
      ["rounding"]>.text;
  let extraClassDeclaration = "Window getWindow();";
}

def NN_MaxPoolOp : NN_PoolOp<"max_pool", NN_NumberTensor, (ins), []> {
  let summary = "The largest value in each window";
  let description = [{
    Windows lie as in `nn.conv`, and strides default to 1. `rounding` is `floor`,
    `ceil`, or `onnx`, which rounds up but drops a last window that starts in the
    padding. A window wholly in the padding gives the lowest finite value.

    ```mlir
    %y = nn.max_pool %x kernel = [2, 2] strides = [2, 2] rounding = ceil
        : (tensor<1x4x5x5xf32>) -> tensor<1x4x3x3xf32>
    ```
  }];
}

def NN_AvgPoolOp : NN_PoolOp<"avg_pool", NN_FloatTensor,
    (ins UnitAttr:$count_padding), ["count_padding"]> {
  let summary = "The mean of each window";
  let description = [{
    Windows lie as in `nn.max_pool`. The divisor is the number of taps inside the
    input. With `count_padding` it includes those in the padding, but never those
    that reach past it because the size was rounded up. A window wholly in the
    padding gives 0.
  }];
}

def NN_MeanOp : NN_ComputeOp<"mean", [SameOperandsAndResultElementType]> {
  let summary = "The mean over some axes, as in global average pooling";
  let description = "With `keep_dims`, those axes remain with size 1.";
  let arguments = (ins
    NN_FloatTensor:$input, DenseI64ArrayAttr:$axes, UnitAttr:$keep_dims);
  let results = (outs NN_FloatTensor:$result);
  let assemblyFormat =
      NN_Format<"$input `axes` `=` $axes", [], ["keep_dims"]>.text;
}

#endif // NN_DIALECT_NNLAYEROPS_TD
