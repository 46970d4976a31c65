//===- NNIntegerOps.td - Layers on 8-bit integers ----------*- tablegen -*-===//

#ifndef NN_DIALECT_NNINTEGEROPS_TD
#define NN_DIALECT_NNINTEGEROPS_TD

include "nn/Dialect/NNBase.td"

class NN_IntegerLayerOp<string mnemonic> : NN_ComputeOp<mnemonic, [],
    "{::mlir::IntegerType::get(op.getContext(), 32)}"> {
  let results = (outs RankedTensorOf<[I32]>:$result);
}

def NN_IntegerConvOp : NN_IntegerLayerOp<"integer_conv"> {
  let summary = "Convolution of unsigned with signed bytes, summed in i32";
  let description = [{
    As `nn.conv`, with the channels first and an `oihw` filter. The sums are
    exact: they never saturate, and wrap only beyond i32. Zero points, scales
    and a bias are ordinary arithmetic around the op.

    ```mlir
    %y = nn.integer_conv %x, %w pads = [1, 1, 1, 1]
        : (tensor<1x3x8x8xui8>, tensor<4x3x3x3xi8>) -> tensor<1x4x8x8xi32>
    ```
  }];
  let arguments = (ins
    RankedTensorOf<[UI8]>:$input,
    RankedTensorOf<[I8]>:$filter,
    DefaultValuedAttr<NN_Int, "1">:$groups,
    NN_OptionalInts:$strides,
    NN_OptionalInts:$dilations,
    NN_PaddingAttr:$padding,
    NN_OptionalInts:$pads);
  let assemblyFormat = NN_Format<"$input `,` $filter", ["groups", "padding"], [],
      ["strides", "dilations", "pads"]>.text;
  let extraClassDeclaration = [{
    FilterShape getFilterShape();
    Window getWindow();

    // What `nn.conv` lets vary.
    static ChannelLayout getLayout() { return ChannelLayout::ChannelsFirst; }
    static FilterLayout getFilterLayout() { return FilterLayout::OIHW; }
    static Rounding getRounding() { return Rounding::Floor; }
    static Activation getActivation() { return Activation::None; }
    static Value getBias() { return nullptr; }
  }];
}

def NN_IntegerMatMulOp : NN_IntegerLayerOp<"integer_matmul"> {
  let summary = "Matrix product of unsigned with signed bytes, summed in i32";
  let description = [{
    The shapes are as in `nn.matmul`, and the sums as in `nn.integer_conv`.
  }];
  let arguments = (ins RankedTensorOf<[UI8]>:$lhs, RankedTensorOf<[I8]>:$rhs);
  let assemblyFormat = NN_Format<"$lhs `,` $rhs", []>.text;
}

#endif // NN_DIALECT_NNINTEGEROPS_TD
