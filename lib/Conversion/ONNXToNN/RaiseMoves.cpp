//===- RaiseMoves.cpp - Operators that only move data ---------------------===//

#include "Conversion/ONNXToNN/Raiser.h"
#include "llvm/ADT/Sequence.h"
#include "llvm/Support/CheckedArithmetic.h"

#include <cmath>

namespace mlir::nn::onnxio {

bool raiseReshape(Raiser &raiser) {
  std::optional<Ints> shape;
  if (!raiser.readList("shape", 1, shape))
    return false;
  if (raiser.node.getInt("allowzero", 0) && llvm::is_contained(*shape, 0))
    return raiser.decline("its result is empty");
  raiser.setInts("shape", shape);
  return raiser.make<ReshapeOp>();
}

/// Makes a reshape to `sizes`, of which the first `kept` are the input's.
static bool reshapeTo(Raiser &raiser, Ints sizes, size_t kept) {
  if (llvm::is_contained(raiser.getShape(), 0))
    return raiser.decline("its input is empty");
  for (auto [axis, size] : llvm::enumerate(sizes))
    if (ShapedType::isDynamic(size))
      size = axis < kept ? 0 : -1;
  if (llvm::count(sizes, -1) > 1)
    return raiser.decline("it moves several dynamic sizes");
  raiser.setInts("shape", sizes);
  return raiser.make<ReshapeOp>();
}

bool raiseFlatten(Raiser &raiser) {
  Ints axis{raiser.node.getInt("axis", 1)};
  if (axis[0] != raiser.getRank() && !raiser.resolve(axis, raiser.getRank()))
    return false;
  Ints sizes{1, 1};
  for (auto [index, size] : llvm::enumerate(raiser.getShape())) {
    int64_t &product = sizes[int64_t(index) >= axis[0]];
    product =
        std::min(product, size) < 0
            ? ShapedType::kDynamic
            : llvm::checkedMul(product, size).value_or(ShapedType::kDynamic);
  }
  return reshapeTo(raiser, sizes, axis[0] == 1);
}

bool raiseSqueeze(Raiser &raiser) {
  ArrayRef<int64_t> input = raiser.getShape();
  std::optional<Ints> axes;
  if (!raiser.readList("axes", 1, axes))
    return false;
  if (axes && axes->empty())
    return raiser.decline("runtimes disagree on an empty list of axes");
  if (!axes && ShapedType::isDynamicShape(input))
    return raiser.decline("the rank of its result depends on dynamic sizes");
  if (axes && !raiser.resolve(*axes, input.size()))
    return false;
  Ints sizes;
  size_t kept = input.size();
  for (auto [axis, size] : llvm::enumerate(input)) {
    if (axes ? !llvm::is_contained(*axes, int64_t(axis)) : size != 1)
      sizes.push_back(size);
    else if (size == 1 || ShapedType::isDynamic(size))
      kept = std::min(kept, axis);
    else
      return raiser.rejectShapes("it squeezes axis " + Twine(axis) +
                                 ", whose size is " + Twine(size));
  }
  // A -1 would swallow a dynamic size that turns out not to be 1.
  if (ShapedType::isDynamicShape(
          ArrayRef(sizes).drop_front(std::min(kept, sizes.size()))) &&
      llvm::count(sizes, ShapedType::kDynamic) <
          llvm::count(input, ShapedType::kDynamic))
    return raiser.decline("it squeezes a dynamic size");
  return reshapeTo(raiser, sizes, kept);
}

bool raiseUnsqueeze(Raiser &raiser) {
  std::optional<Ints> axes;
  if (!raiser.readList("axes", 1, axes))
    return false;
  if (!axes)
    return raiser.reject("'axes' is missing");
  if (int64_t(axes->size()) > maxRank)
    return raiser.decline("its result's rank is past the limit");
  if (!raiser.resolve(*axes, raiser.getRank() + axes->size()))
    return false;
  llvm::sort(*axes);
  Ints sizes(raiser.getShape());
  for (int64_t axis : *axes)
    sizes.insert(sizes.begin() + axis, 1);
  return reshapeTo(raiser, sizes, axes->empty() ? sizes.size() : axes->front());
}

bool raiseTranspose(Raiser &raiser) {
  std::optional<Ints> order = raiser.node.getInts("perm");
  if (!order)
    order = llvm::to_vector(llvm::reverse(llvm::seq(raiser.getRank())));
  if (resolveAxes(*order, order->size()) != order)
    return raiser.reject("attribute 'perm' is not a permutation");
  raiser.setInts("permutation", order);
  return raiser.make<TransposeOp>();
}

bool raiseConcat(Raiser &raiser) {
  if (!raiser.node.get("axis"))
    return raiser.reject("attribute 'axis' is missing");
  Ints axis{raiser.node.getInt("axis", 0)};
  if (!raiser.resolve(axis, raiser.getRank()))
    return false;
  raiser.setInt("axis", axis[0]);
  return raiser.make<ConcatOp>();
}

bool raiseSplit(Raiser &raiser) {
  Ints axis{raiser.node.getInt("axis", 0)};
  std::optional<Ints> sizes;
  if (!raiser.resolve(axis, raiser.getRank()) ||
      !raiser.readList("split", 1, sizes))
    return false;
  if (!sizes || sizes->empty()) {
    int64_t total = raiser.getShape()[axis[0]], parts = raiser.node.numOutputs;
    if (ShapedType::isDynamic(total))
      return raiser.decline("it splits a dynamic size");
    // Only the last part may be smaller.
    sizes = Ints(parts, llvm::divideCeilSigned(total, parts));
    sizes->back() = total - (parts - 1) * sizes->front();
    if (sizes->back() < 0)
      return raiser.decline("it has more parts than its input can fill");
  }
  raiser.setInt("axis", axis[0]);
  raiser.setInts("sizes", sizes);
  return raiser.make<SplitOp>();
}

bool raiseSlice(Raiser &raiser) {
  std::optional<Ints> starts, ends, axes, steps;
  if (!raiser.readList("starts", 1, starts) ||
      !raiser.readList("ends", 2, ends) || !raiser.readList("axes", 3, axes) ||
      !raiser.readList("steps", 4, steps))
    return false;
  if (!starts || !ends)
    return raiser.reject("'starts' or 'ends' is missing");
  if (!axes)
    axes = llvm::to_vector(llvm::seq<int64_t>(starts->size()));
  if (!raiser.resolve(*axes, raiser.getRank()))
    return false;
  // The specification clamps such an end; ONNX Runtime runs to the front.
  for (auto [end, step] : llvm::zip(*ends, steps.value_or(Ints())))
    if (step < 0 && (end == INT32_MAX || end == INT64_MAX))
      return raiser.decline("runtimes disagree on where it ends");
  raiser.setInts("axes", axes);
  raiser.setInts("starts", starts);
  raiser.setInts("ends", ends);
  raiser.setInts("steps", steps);
  return raiser.make<SliceOp>();
}

bool raisePad(Raiser &raiser) {
  const Node &node = raiser.node;
  StringRef modeName = node.getString("mode", "constant");
  std::optional<PadMode> mode = symbolizePadMode(modeName);
  if (!mode)
    return raiser.reject("attribute 'mode' cannot be '" + modeName + "'");
  std::optional<Ints> given, axes;
  if (!raiser.readList("pads", 1, given) || !raiser.readList("axes", 3, axes))
    return false;
  if (!given)
    return raiser.reject("'pads' is missing");
  int64_t rank = raiser.getRank();
  if (!axes)
    axes = llvm::to_vector(llvm::seq(rank));
  if (!raiser.resolve(*axes, rank))
    return false;
  if (given->size() != 2 * axes->size())
    return raiser.rejectShapes("'pads' has " + Twine(given->size()) +
                               " values, but needs " + Twine(2 * axes->size()));
  if (llvm::any_of(*given, [](int64_t pad) { return pad < 0; }))
    return raiser.decline("it crops its input");
  Ints pads(2 * rank);
  for (auto [i, axis] : llvm::enumerate(*axes)) {
    pads[axis] = (*given)[i];
    pads[axis + rank] = (*given)[i + axes->size()];
  }

  double value = node.getFloat("value", 0);
  if (node.getInput(2) && mode == PadMode::Constant) {
    std::optional<Tensor> fill = node.getConstant(2, raiser.constants);
    if (!fill || fill->getNumElements() != 1)
      return raiser.decline("its value is not a constant scalar");
    value = fill->getDouble(0);
    if (raiser.getElementType().isInteger() && std::abs(value) >= 0x1p53)
      return raiser.decline("its value has too many digits");
  }
  raiser.setInts("pads", pads);
  raiser.setEnum("mode", *mode);
  raiser.setReal("value", value);
  return raiser.make<PadOp>();
}

} // namespace mlir::nn::onnxio
