//===- Sampler.cpp - Makes up the values that a model is checked with -----===//

#include "Driver/Fold/Sampler.h"

#include "Driver/Fold/Evaluate.h"
#include "Driver/Fold/Statistics.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/Support/xxhash.h"

#include <random>

namespace mlir::nn::onnxio {

StringRef getValueName(Value value) {
  if (auto result = dyn_cast<OpResult>(value))
    return getTensorName(result);
  auto name = dyn_cast<NameLoc>(value.getLoc());
  return name ? name.getName().getValue() : "";
}

RankedTensorType Sampler::guessType(Value value) const {
  RankedTensorType type = getRankedType(value);
  auto hint =
      dyn_cast_or_null<RankedTensorType>(hints.lookup(getValueName(value)));
  if (hint && isa<TensorType>(value.getType()) &&
      succeeded(verifyCompatibleShape(value.getType(), hint))) {
    Shape merged(hint.getShape());
    for (auto [axis, size] : llvm::enumerate(merged))
      if (type && !type.isDynamicDim(axis))
        size = type.getDimSize(axis);
    type = RankedTensorType::get(merged, getElementTypeOrSelf(value));
  }
  if (!type)
    return nullptr;
  // Sizes that are still open here depend on data, or on an unknown operator.
  Shape shape(type.getShape());
  for (auto [axis, size] : llvm::enumerate(shape))
    if (ShapedType::isDynamic(size))
      size = axis == 0 ? 1 : 16;
  type = type.clone(shape);
  return Tensor::getByteSize(type) &&
                 type.getNumElements() <= maxCheckedElements
             ? type
             : nullptr;
}

/// The rows of the smallest table that the integers `start` pick from.
static std::optional<int64_t> findTableSize(Value start) {
  std::optional<int64_t> smallest;
  SetVector<Value> copies;
  copies.insert(start);
  for (size_t next = 0; next < copies.size(); ++next) {
    for (OpOperand &use : copies[next].getUses()) {
      Operation *user = use.getOwner();
      auto opaque = dyn_cast<OpaqueOp>(user);
      Node node = opaque ? Node::of(opaque) : Node();
      bool isData = use.getOperandNumber() == 0;
      if (!isData && node.isAnyOf({"Gather", "GatherElements"})) {
        RankedTensorType table = getRankedType(node.getInput(0));
        auto axis = table ? resolveAxis(node.getInt("axis", 0), table.getRank())
                          : std::nullopt;
        if (axis && table.getDimSize(*axis) > 0)
          smallest =
              std::min(smallest.value_or(INT64_MAX), table.getDimSize(*axis));
      } else if (isa<CastOp, ConcatOp, IdentityOp, ReshapeOp, SliceOp, SplitOp,
                     TransposeOp>(user) ||
                 (isData &&
                  node.isAnyOf({"Expand", "Flatten", "Gather", "Reshape",
                                "Slice", "Squeeze", "Tile", "Unsqueeze"}))) {
        copies.insert(user->result_begin(), user->result_end());
      }
    }
  }
  return smallest;
}

Tensor Sampler::sample(Value value, RankedTensorType type,
                       StringRef key) const {
  if (!type)
    return {};
  uint64_t seed = llvm::xxh3_64bits(key);
  bool isVaried = style <= SampleStyle::Varied;
  Type element = type.getElementType();
  if (isa<FloatType>(element)) {
    Tensor seeded = makeSeededTensor(type, seed);
    if (style == SampleStyle::Statistical)
      return fitToFirstNorm(value, seeded);
    return isVaried ? seeded : rescale(seeded, 0.24, 0.5);
  }
  if (!isVaried)
    return Tensor::fromInts(type, style == SampleStyle::Positive).expandSplat();

  uint64_t count =
      findTableSize(value).value_or(element.isInteger(8) ? 256 : 2);
  std::mt19937_64 engine(seed);
  Tensor tensor = Tensor::allocate(type);
  // A lone mask, length or count of 0 would leave nothing to compute.
  for (int64_t i : llvm::seq(type.getNumElements()))
    tensor.setInt(i, (i == 0 ? 1 : engine()) % count);
  return tensor;
}

} // namespace mlir::nn::onnxio
