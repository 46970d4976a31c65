//===- Raiser.h - The state of raising one node ---------------------------===//

#ifndef NN_LIB_CONVERSION_ONNXTONN_RAISER_H
#define NN_LIB_CONVERSION_ONNXTONN_RAISER_H

#include "Conversion/ONNXToNN/Raise.h"
#include "mlir/IR/Builders.h"

namespace mlir::nn::onnxio {

/// A rule reads the node through this, and describes the op. It returns false,
/// by way of `decline`, `reject` or `rejectShapes`, if there is to be none.
class Raiser {
public:
  Raiser(const Node &node, MLIRContext *context, ConstantEvaluator &constants)
      : node(node), builder(context), constants(constants) {}

  bool decline(const Twine &why) {
    return fail(Raised::Problem::Unmodelled, why);
  }
  bool rejectShapes(const Twine &why) {
    return fail(Raised::Problem::BadShapes, why);
  }
  bool reject(const Twine &why) { return fail(Raised::Problem::Invalid, why); }

  /// The shape of a data input.
  ArrayRef<int64_t> getShape(size_t input = 0) const {
    return getRankedType(node.inputs[input]).getShape();
  }
  int64_t getRank() const { return getShape().size(); }
  Type getElementType() const { return getElementTypeOrSelf(node.inputs[0]); }

  /// Fills `list` if the node has it. Declines if it is not constant.
  bool readList(StringRef name, size_t input, std::optional<Ints> &list);
  /// Makes `axes` count from the front of a tensor of rank `rank`.
  bool resolve(Ints &axes, int64_t rank);

  template <typename OpT>
  bool make() {
    opName = OpT::getOperationName();
    return true;
  }
  void setInt(StringRef name, int64_t value) {
    attributes.set(name, builder.getI64IntegerAttr(value));
  }
  void setReal(StringRef name, double value) {
    attributes.set(name, builder.getF64FloatAttr(value));
  }
  void setInts(StringRef name, const std::optional<Ints> &values) {
    if (values)
      attributes.set(name, builder.getDenseI64ArrayAttr(*values));
  }
  void setFlag(StringRef name, bool isSet) {
    if (isSet)
      attributes.set(name, builder.getUnitAttr());
  }
  template <typename Enum>
  void setEnum(StringRef name, Enum value) {
    attributes.set(name, builder.getI32IntegerAttr(int32_t(value)));
  }
  void setSegments(ArrayRef<int32_t> sizes) {
    attributes.set("operandSegmentSizes", builder.getDenseI32ArrayAttr(sizes));
  }

  const Node &node;
  Builder builder;
  ConstantEvaluator &constants;

  StringRef opName;
  /// These start as the data inputs, and as their element type.
  SmallVector<Value> operands;
  Type resultElementType;
  NamedAttrList attributes;
  Raised result;

private:
  bool fail(Raised::Problem problem, const Twine &why) {
    result.problem = problem;
    result.reason = why.str();
    return false;
  }
};

bool raiseConv(Raiser &raiser);
bool raiseConvTranspose(Raiser &raiser);
bool raisePool(Raiser &raiser);
bool raiseGemm(Raiser &raiser);
bool raiseBatchNorm(Raiser &raiser);
bool raiseMean(Raiser &raiser);

bool raiseSoftmax(Raiser &raiser);
bool raiseLayerNorm(Raiser &raiser);
bool raiseChannelNorm(Raiser &raiser);
bool raiseQuantize(Raiser &raiser);
bool raiseDequantize(Raiser &raiser);
bool raiseResize(Raiser &raiser);

bool raiseReshape(Raiser &raiser);
bool raiseFlatten(Raiser &raiser);
bool raiseSqueeze(Raiser &raiser);
bool raiseUnsqueeze(Raiser &raiser);
bool raiseTranspose(Raiser &raiser);
bool raiseConcat(Raiser &raiser);
bool raiseSplit(Raiser &raiser);
bool raiseSlice(Raiser &raiser);
bool raisePad(Raiser &raiser);

} // namespace mlir::nn::onnxio

#endif // NN_LIB_CONVERSION_ONNXTONN_RAISER_H
