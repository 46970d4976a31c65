//===- Answers.cpp - What the models of several dialects say alike --------===//

#include "Interfaces/Answers.h"

#include "Support/Shapes.h"

using namespace mlir;
using namespace mlir::nn;

Crossing nn::describeGather(Value data, Value indices, int64_t indexRank,
                            int64_t axis, ConstantEvaluator &constants) {
  constexpr int64_t mostIndices = 1 << 16;
  ArrayRef<int64_t> shape = getShape(data);
  Crossing mixing = Crossing::keepingAxes(int64_t(shape.size()));
  SmallVector<int64_t> &axes = mixing.sourceAxes;
  axes.insert(axes.erase(axes.begin() + axis), indexRank, Crossing::mixed);
  if (indexRank > 1 || !constants.isConstant(indices) ||
      constants.isConstant(data))
    return mixing;
  Outcome<Tensor> list = constants.evaluate(indices);
  if (!list || !list->getElementType().isInteger() ||
      int64_t(list->getShape().size()) != indexRank ||
      list->getNumElements() == 0 || list->getNumElements() > mostIndices ||
      shape[axis] < 1 || shape[axis] > ChannelAffine::maxChannels)
    return mixing;

  Crossing crossing;
  crossing.kind = Crossing::Kind::Gather;
  crossing.axis = axis;
  for (int64_t index : list->toInts()) {
    if (index < -shape[axis] || index >= shape[axis])
      return mixing;
    crossing.indices.push_back(index < 0 ? index + shape[axis] : index);
  }
  return crossing;
}

Crossing nn::describeReversal(Value data, ArrayRef<int64_t> axes) {
  ArrayRef<int64_t> shape = getShape(data);
  Crossing crossing;
  crossing.kind = Crossing::Kind::Slice;
  crossing.ranges.emplace_back(shape.size());
  crossing.cutAxes.assign(axes.begin(), axes.end());
  for (int64_t axis : axes) {
    if (size_t(axis) >= shape.size() || shape[axis] < 1)
      return Crossing::keepingAxes(int64_t(shape.size()), axes);
    crossing.ranges[0][axis] = {shape[axis] - 1, -1};
  }
  return crossing;
}
