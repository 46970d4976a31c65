//===- Samples.cpp - Seeded inputs, and the comparison of results ---------===//

#include "Reference/Reference.h"
#include "Reference/Shapes.h"

#include <cmath>
#include <random>

using namespace mlir;
using namespace mlir::nn;

Tensor nn::makeSeededTensor(RankedTensorType type, uint64_t seed) {
  // The engine's output is standardized, unlike that of the distributions.
  std::mt19937_64 engine(seed);
  Type element = type.getElementType();
  bool isFloat = isa<FloatType>(element);
  uint64_t integers = element.isInteger(1)           ? 2
                      : element.isUnsignedInteger(8) ? 256
                                                     : 8;
  Tensor tensor = Tensor::allocate(type);
  for (int64_t i : llvm::seq(type.getNumElements()))
    tensor.setDouble(i, isFloat ? double(engine() >> 11) * 0x1p-51 - 2
                                : double(engine() % integers));
  return tensor;
}

static Shape fillShape(Type type, int64_t batch, int64_t size) {
  Shape shape(cast<RankedTensorType>(type).getShape());
  for (auto [axis, extent] : llvm::enumerate(shape))
    if (ShapedType::isDynamic(extent))
      extent = axis == 0 ? batch : size;
  return shape;
}

/// Checks the nn ops whose operand shapes follow from the arguments'.
static Objection checkSizes(func::FuncOp function, int64_t batch,
                            int64_t size) {
  DenseMap<Value, Shape> shapes;
  for (Value argument : function.getArguments())
    shapes[argument] = fillShape(argument.getType(), batch, size);
  for (Operation &op : function.front()) {
    if (!isa<ShapeRuleOpInterface, IdentityOp>(op))
      continue;
    SmallVector<Shape> operands;
    for (Value operand : op.getOperands()) {
      if (auto found = shapes.find(operand); found != shapes.end())
        operands.push_back(found->second);
      else if (auto type = dyn_cast<RankedTensorType>(operand.getType()))
        operands.emplace_back(type.getShape());
    }
    if (operands.size() != op.getNumOperands())
      continue;
    Outcome<Shapes> results = reference::getResultShapes(&op, operands);
    if (!results)
      return results.getRefusal();
    for (auto [result, shape] : llvm::zip_equal(op.getResults(), *results))
      shapes[result] = shape;
  }
  return std::nullopt;
}

Outcome<Tensors> nn::makeSeededArguments(func::FuncOp function, uint64_t seed) {
  for (Type type : function.getArgumentTypes())
    if (!isa<RankedTensorType>(type) ||
        !Tensor::supportsElementType(getElementTypeOrSelf(type)))
      return Refusal(
          "{op} has an argument that is not a ranked tensor of numbers",
          function);

  // Odd sizes come first, since they show more mistakes.
  SmallVector<int64_t> sizes{11,  12,  13,  16,  32,  64,
                             128, 224, 256, 320, 512, 640};
  llvm::append_range(sizes, llvm::reverse(llvm::seq<int64_t>(1, 32)));
  Objection first;
  for (int64_t batch : {2, 1, 3, 4}) {
    for (int64_t size : sizes) {
      if (Objection objection = checkSizes(function, batch, size)) {
        first = first ? first : objection;
        continue;
      }
      Tensors arguments;
      for (auto [index, type] : llvm::enumerate(function.getArgumentTypes()))
        arguments.push_back(makeSeededTensor(
            cast<RankedTensorType>(type).clone(fillShape(type, batch, size)),
            seed * 1009 + index));
      return arguments;
    }
  }
  return Refusal("found no sizes for the dynamic dimensions: " + first->reason,
                 first->blocker);
}

double nn::getRelativeError(const Tensor &expected, const Tensor &actual) {
  if (expected.getType() != actual.getType())
    return HUGE_VAL;
  bool isFloat = isa<FloatType>(expected.getElementType());
  double error = 0, largest = 0;
  for (int64_t i : llvm::seq(expected.getNumElements())) {
    double want = expected.getDouble(i), got = actual.getDouble(i);
    if (std::isfinite(want) && std::isfinite(got)) {
      // Large integers may differ by less than a double shows.
      double least = !isFloat && expected.getInt(i) != actual.getInt(i);
      error = std::max({error, std::abs(want - got), least});
      largest = std::max(largest, std::abs(want));
    } else if (want != got && !(std::isnan(want) && std::isnan(got))) {
      return HUGE_VAL;
    }
  }
  return error == 0 ? 0 : error / largest;
}
