//===- NNCompositeOps.td - Softmax, norms and their like ---*- tablegen -*-===//
//
// Layers that a fold or a kernel may want to recognize. Each can be written
// with simpler nn ops, which `--nn-decompose` does.
//
//===----------------------------------------------------------------------===//

#ifndef NN_DIALECT_NNCOMPOSITEOPS_TD
#define NN_DIALECT_NNCOMPOSITEOPS_TD

include "nn/Dialect/NNBase.td"

// Marks the ops of this file.
def NN_Composite : NativeOpTrait<"Composite"> {
  let cppNamespace = "::mlir::nn";
}

//===----------------------------------------------------------------------===//
// Softmax
//===----------------------------------------------------------------------===//

class NN_SoftmaxLikeOp<string mnemonic> : NN_ComputeOp<mnemonic,
    [NN_Composite, SameOperandsAndResultElementType, NN_KeepsSizes]> {
  let arguments = (ins NN_FloatTensor:$input, DenseI64ArrayAttr:$axes);
  let results = (outs NN_FloatTensor:$result);
  let assemblyFormat = NN_Format<"$input `axes` `=` $axes", []>.text;
}

def NN_SoftmaxOp : NN_SoftmaxLikeOp<"softmax"> {
  let summary = "exp(x) over its sum along some axes";
  let description = [{
    The largest element is subtracted first, so nothing overflows.

    ```mlir
    %y = nn.softmax %x axes = [1] : (tensor<?x10xf32>) -> tensor<?x10xf32>
    ```
  }];
}

def NN_LogSoftmaxOp : NN_SoftmaxLikeOp<"log_softmax"> {
  let summary = "The logarithm of nn.softmax";
  let description = "A result near 0 keeps its digits.";
}

//===----------------------------------------------------------------------===//
// Norms
//===----------------------------------------------------------------------===//

class NN_NormOp<string mnemonic, Type parameter, dag settings>
    : NN_ComputeOp<mnemonic, [NN_Composite,
                   AllElementTypesMatch<["input", "result"]>, NN_KeepsSizes]> {
  let arguments = !con(
    (ins NN_FloatTensor:$input, parameter:$scale), settings,
    (ins DefaultValuedAttr<NN_Real, "1e-5">:$epsilon));
  let results = (outs NN_FloatTensor:$result);
}

def NN_LayerNormOp : NN_NormOp<"layer_norm", NN_FloatTensor,
    (ins Optional<NN_FloatTensor>:$bias, NN_Int:$axis)> {
  let summary = "(input - mean) / sqrt(variance + epsilon) * scale + bias";
  let description = [{
    The mean and the variance are taken over `axis` and all later axes. `scale`
    and `bias` broadcast to the input, and may have any float type. Like the
    other norms, the op computes in f32, or in f64 for an input of f64.

    ```mlir
    %y = nn.layer_norm %x, %scale, %bias axis = 2 epsilon = 1.0e-6
        : (tensor<?x?x8xf32>, tensor<8xf32>, tensor<8xf32>) -> tensor<?x?x8xf32>
    ```
  }];
  let assemblyFormat = NN_Format<
      "$input `,` $scale (`,` $bias^)? `axis` `=` $axis", ["epsilon"]>.text;
}

def NN_RmsNormOp : NN_NormOp<"rms_norm", NN_FloatTensor, (ins NN_Int:$axis)> {
  let summary = "input / sqrt(mean(input * input) + epsilon) * scale";
  let description = "`axis` and `scale` are as in `nn.layer_norm`.";
  let assemblyFormat =
      NN_Format<"$input `,` $scale `axis` `=` $axis", ["epsilon"]>.text;
}

def NN_GroupNormOp : NN_NormOp<"group_norm", NN_FloatVector,
    (ins NN_FloatVector:$bias, NN_Int:$groups)> {
  let summary = "A layer norm over each group of channels";
  let description = [{
    Axis 1 holds the channels, which are cut into `groups` equal runs. `scale`
    and `bias` have one value for each channel, or both have one for each group.

    ```mlir
    %y = nn.group_norm %x, %scale, %bias groups = 2
        : (tensor<1x6x?x?xf32>, tensor<6xf32>, tensor<6xf32>) -> tensor<1x6x?x?xf32>
    ```
  }];
  let assemblyFormat = NN_Format<
      "$input `,` $scale `,` $bias `groups` `=` $groups", ["epsilon"]>.text;
}

def NN_InstanceNormOp
    : NN_NormOp<"instance_norm", NN_FloatVector, (ins NN_FloatVector:$bias)> {
  let summary = "A group norm with one channel in each group";
  let assemblyFormat =
      NN_Format<"$input `,` $scale `,` $bias", ["epsilon"]>.text;
}

//===----------------------------------------------------------------------===//
// Resize
//===----------------------------------------------------------------------===//

def NN_ResizeMode : NN_Enum<"ResizeMode", "how inputs are interpolated", [
  I32EnumAttrCase<"Nearest", 0, "nearest">,
  I32EnumAttrCase<"Linear", 1, "linear">,
  I32EnumAttrCase<"Cubic", 2, "cubic">]>;

def NN_Coordinates : NN_Enum<"Coordinates", "where outputs lie among inputs", [
  I32EnumAttrCase<"HalfPixel", 0, "half_pixel">,
  I32EnumAttrCase<"HalfPixelSymmetric", 1, "half_pixel_symmetric">,
  I32EnumAttrCase<"PytorchHalfPixel", 2, "pytorch_half_pixel">,
  I32EnumAttrCase<"AlignCorners", 3, "align_corners">,
  I32EnumAttrCase<"Asymmetric", 4, "asymmetric">,
  I32EnumAttrCase<"TfHalfPixelForNN", 5, "tf_half_pixel_for_nn">,
  I32EnumAttrCase<"TfCropAndResize", 6, "tf_crop_and_resize">]>;

def NN_NearestMode : NN_Enum<"NearestMode", "which input is the nearest", [
  I32EnumAttrCase<"RoundPreferFloor", 0, "round_prefer_floor">,
  I32EnumAttrCase<"RoundPreferCeil", 1, "round_prefer_ceil">,
  I32EnumAttrCase<"Floor", 2, "floor">,
  I32EnumAttrCase<"Ceil", 3, "ceil">,
  I32EnumAttrCase<"CeilIfShrinking", 4, "ceil_if_shrinking">]>;

def NN_AspectRatio : NN_Enum<"AspectRatio", "how sizes keep proportions", [
  I32EnumAttrCase<"Stretch", 0, "stretch">,
  I32EnumAttrCase<"NotLarger", 1, "not_larger">,
  I32EnumAttrCase<"NotSmaller", 2, "not_smaller">]>;

def NN_ResizeOp
    : NN_ComputeOp<"resize", [NN_Composite, SameOperandsAndResultElementType]> {
  let summary = "Resamples some axes, as ONNX's Resize";
  let description = [{
    ```mlir
    %y = nn.resize %x axes = [2, 3] mode = linear scales = [2.0, 2.0]
        : (tensor<?x3x4x5xf32>) -> tensor<?x3x8x10xf32>
    ```

    Either `sizes` or `scales` has a value for each of `axes`. A scale gives the
    size `floor(input * scale)`, with the product rounded to f32. With an
    `aspect_ratio` of `not_larger` or `not_smaller`, all axes take the least or
    the greatest scale that `sizes` implies.

    Coordinates are exact, so a tie is decided by `nearest` alone. For this, a
    scale stands for the fraction that rounds to it, such as 1/3, if one has a
    denominator up to 1024. An axis whose scale is 1 is copied.
    `ceil_if_shrinking` is `floor` for a scale above 1, as before ONNX's opset 11.
    Interpolated integers are rounded to the nearest.

    `tf_crop_and_resize` needs a `roi`: the start for each of `axes`, then the
    end for each, from 0 to 1. What lies outside the input is `extrapolation`.
  }];
  let arguments = (ins
    NN_Tensor:$input,
    DenseI64ArrayAttr:$axes,
    NN_OptionalInts:$sizes,
    OptionalAttr<DenseF32ArrayAttr>:$scales,
    OptionalAttr<DenseF32ArrayAttr>:$roi,
    DefaultValuedAttr<NN_ResizeMode, "::mlir::nn::ResizeMode::Nearest">:$mode,
    DefaultValuedAttr<NN_Coordinates,
        "::mlir::nn::Coordinates::HalfPixel">:$coordinates,
    DefaultValuedAttr<NN_NearestMode,
        "::mlir::nn::NearestMode::RoundPreferFloor">:$nearest,
    DefaultValuedAttr<NN_AspectRatio,
        "::mlir::nn::AspectRatio::Stretch">:$aspect_ratio,
    DefaultValuedAttr<NN_Real, "-0.75">:$cubic_coefficient,
    DefaultValuedAttr<NN_Real, "0.0">:$extrapolation,
    UnitAttr:$antialias,
    UnitAttr:$exclude_outside);
  let results = (outs NN_Tensor:$result);
  let assemblyFormat = NN_Format<"$input `axes` `=` $axes",
      ["mode", "coordinates", "nearest", "aspect_ratio"],
      ["antialias", "exclude_outside"], ["sizes", "scales", "roi"],
      ["cubic_coefficient", "extrapolation"]>.text;
}

//===----------------------------------------------------------------------===//
// Quantization
//===----------------------------------------------------------------------===//

def NN_QuantizedTensor : RankedTensorOf<[I8, I16, I32, UI8, UI16]>;

class NN_QuantizationOp<string mnemonic, Type from, Type to, list<Trait> traits>
    : NN_ShapedOp<mnemonic, traits # [NN_Composite, NN_KeepsSizes]> {
  let arguments = (ins
    from:$input,
    NN_FloatTensor:$scale,
    Optional<NN_QuantizedTensor>:$zero_point,
    DefaultValuedAttr<NN_Int, "1">:$axis);
  let results = (outs to:$result);
  let assemblyFormat =
      NN_Format<"$input `,` $scale (`,` $zero_point^)?", ["axis"]>.text;
}

def NN_QuantizeOp : NN_QuantizationOp<"quantize", NN_FloatTensor,
    NN_QuantizedTensor, [AllElementTypesMatch<["input", "scale"]>]> {
  let summary = "round(input / scale) + zero_point, saturated";
  let description = [{
    The quotient is rounded to the input's type, and then to an integer, with
    halves going to even. NaN gives 0. `scale` and `zero_point` each have one
    value, or are vectors with one for each index of `axis`. The zero point has
    the integers' type.

    ```mlir
    %q = nn.quantize %x, %scale, %zero : (tensor<?x8xf32>, tensor<f32>, tensor<i8>) -> tensor<?x8xi8>
    ```
  }];
}

def NN_DequantizeOp
    : NN_QuantizationOp<"dequantize", NN_QuantizedTensor, NN_FloatTensor, []> {
  let summary = "(input - zero_point) * scale";
  let description = [{
    The parameters are as in `nn.quantize`. Constant evaluation does not see
    through these two ops, so that no fold turns quantized weights into floats.
  }];
}

#endif // NN_DIALECT_NNCOMPOSITEOPS_TD
