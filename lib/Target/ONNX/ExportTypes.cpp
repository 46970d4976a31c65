//===- ExportTypes.cpp - The element types that each opset allows ---------===//

#include "Target/ONNX/OpExporter.h"
#include "llvm/ADT/StringExtras.h"

namespace mlir::nn::onnxio {

namespace {
/// The types that `kinds` gained in the opset `since`.
struct Gain {
  int64_t since;
  unsigned types;
  StringRef kinds;
};
} // namespace

/// A set of `TensorProto::DataType` codes.
template <typename... Codes>
static constexpr unsigned setOf(Codes... codes) {
  return ((1u << codes) | ...);
}

/// None if no opset allows it. This knows the operators that the exporter
/// writes.
static std::optional<int64_t> getFirstOpset(StringRef kind, Type element) {
  constexpr unsigned bf16 = setOf(16), boolean = setOf(9), bytes = setOf(2, 3);
  constexpr unsigned narrow = bytes | setOf(4, 5), wide = setOf(6, 7, 12, 13);
  constexpr unsigned integers = narrow | wide;
  static const Gain gains[] = {
      {6, integers | boolean,
       "Cast Concat Expand Gather Identity Reshape Resize Slice Split Tile "
       "Transpose Upsample"},
      {6, boolean, "And Not Or"},
      {6, setOf(3, 5, 6, 7), "Neg"},
      {6, wide,
       "Add Div Mul ReduceMax ReduceMean ReduceMin ReduceProd ReduceSum Sub"},
      {9, wide, "MatMul"},
      {9, integers | boolean, "Where"},
      {9, integers, "Less"},
      {10, integers, "DequantizeLinear Mod"},
      {11, integers | boolean, "Equal"},
      {11, integers, "Pad TopK"},
      {12, integers, "LessOrEqual Max Min"},
      {12, setOf(6, 7), "Pow"},
      {12, bytes, "MaxPool ReduceMax ReduceMin"},
      {13, boolean, "Pad"},
      {14, narrow, "Add Div Mul Sub"},
      {14, bf16, "BatchNormalization"},
      {16, bf16, "LeakyRelu LessOrEqual Where"},
      {18, integers, "BitCast BitShift BitwiseAnd BitwiseOr BitwiseXor"},
      {20, boolean, "ReduceMax ReduceMin"},
      {22, bf16,
       "Acos Asin Atan AveragePool Conv ConvTranspose Cos Cosh "
       "InstanceNormalization MaxPool Round "
       "Sin Sinh Tan"},
      {24, bf16, "TopK"}};
  unsigned type = setOf(encodeElementType(element));
  for (const Gain &gain : gains)
    if ((gain.types & type) &&
        llvm::is_contained(llvm::split(gain.kinds, ' '), kind))
      return gain.since;
  if (isa<FloatType>(element))
    return element.isBF16() ? 13 : oldestOpset;
  return std::nullopt;
}

LogicalResult OpExporter::checkTypes() {
  for (OpaqueOp node : nodes) {
    StringRef kind = node.getKind();
    Type element = getElementTypeOrSelf(node->getOperand(kind == "Where"));
    std::optional<int64_t> since = getFirstOpset(kind, element);
    if (kind == "Cast" && getElementTypeOrSelf(node->getResult(0)).isBF16())
      since = 13;
    if (since && *since <= opset)
      continue;
    std::string name;
    llvm::raw_string_ostream(name) << element;
    if (since)
      needOpset(*since);
    else
      fail("its " + kind + " does not take " + name);
    return failure();
  }
  return success();
}

} // namespace mlir::nn::onnxio
