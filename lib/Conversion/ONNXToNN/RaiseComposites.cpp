//===- RaiseComposites.cpp - Softmax, norms and quantization --------------===//

#include "Conversion/ONNXToNN/Raiser.h"

namespace mlir::nn::onnxio {

/// The node's `axis`, counted from the front. Declines if it is out of range.
static std::optional<int64_t> readAxis(Raiser &raiser, int64_t otherwise) {
  int64_t given = raiser.node.getInt("axis", otherwise);
  std::optional<int64_t> axis = resolveAxis(given, raiser.getRank());
  if (!axis)
    raiser.decline("axis " + Twine(given) + " is out of range for rank " +
                   Twine(raiser.getRank()));
  return axis;
}

bool raiseSoftmax(Raiser &raiser) {
  // Before opset 13, all axes from `axis` on count as one.
  bool flattens = raiser.node.opset < 13;
  std::optional<int64_t> axis = readAxis(raiser, flattens ? 1 : -1);
  if (!axis)
    return false;
  raiser.setInts("axes",
                 listAxes(*axis, flattens ? raiser.getRank() : *axis + 1));
  return raiser.node.is("Softmax") ? raiser.make<SoftmaxOp>()
                                   : raiser.make<LogSoftmaxOp>();
}

static void readEpsilon(Raiser &raiser) {
  raiser.setReal("epsilon", raiser.node.getFloat("epsilon", 1e-5f));
}

bool raiseLayerNorm(Raiser &raiser) {
  std::optional<int64_t> axis = readAxis(raiser, -1);
  if (!axis)
    return false;
  raiser.setInt("axis", *axis);
  readEpsilon(raiser);
  return raiser.node.is("LayerNormalization") ? raiser.make<LayerNormOp>()
                                              : raiser.make<RmsNormOp>();
}

bool raiseChannelNorm(Raiser &raiser) {
  readEpsilon(raiser);
  if (raiser.node.is("InstanceNormalization"))
    return raiser.make<InstanceNormOp>();
  if (raiser.getRank() < 2)
    return raiser.decline("its input has no channel axis");
  // Until opset 21, a group has one scale and one bias.
  int64_t groups = raiser.node.getInt("num_groups", 0);
  int64_t count = raiser.node.opset < 21 ? groups : raiser.getShape()[1];
  if (groups > 0 && failed(verifyCompatibleShape(raiser.getShape(1), count)))
    return raiser.decline("its scale does not have the length that its opset "
                          "asks for");
  raiser.setInt("groups", groups);
  return raiser.make<GroupNormOp>();
}

/// Reads what both directions share. `output_dtype` overrides `resultType`.
static bool readQuantization(Raiser &raiser, Type resultType) {
  const Node &node = raiser.node;
  bool isPerTensor =
      llvm::all_of(llvm::drop_begin(raiser.operands), [](Value parameter) {
        return llvm::all_of(getRankedType(parameter).getShape(),
                            [](int64_t size) { return size == 1; });
      });
  if (!isPerTensor) {
    if (node.getInt("block_size", 0))
      return raiser.decline("it is quantized in blocks");
    std::optional<int64_t> axis = readAxis(raiser, 1);
    if (!axis)
      return false;
    raiser.setInt("axis", *axis);
  }
  raiser.resultElementType = getTypeSetting(node, "output_dtype", resultType);
  return raiser.resultElementType ||
         raiser.decline("the dialect lacks its result's type");
}

bool raiseQuantize(Raiser &raiser) {
  const Node &node = raiser.node;
  Type scale = getElementTypeOrSelf(node.inputs[1]);
  if (getTypeSetting(node, "precision", scale) != raiser.getElementType() ||
      scale != raiser.getElementType())
    return raiser.decline("it divides in another type than its inputs have");
  Type integers = node.getInput(2)
                      ? getElementTypeOrSelf(node.inputs[2])
                      : raiser.builder.getIntegerType(8, /*isSigned=*/false);
  return readQuantization(raiser, integers) && raiser.make<QuantizeOp>();
}

bool raiseDequantize(Raiser &raiser) {
  return readQuantization(raiser, getElementTypeOrSelf(raiser.operands[1])) &&
         raiser.make<DequantizeOp>();
}

} // namespace mlir::nn::onnxio
