//===- DataMovement.cpp - StableHLO's pools, reshapes and the like --------===//
//
// Says how affines cross the ops that rearrange or reduce data, and evaluates
// those that front ends apply to weights. A pool is a stablehlo.reduce_window,
// which pads with its initial value.
//
//===----------------------------------------------------------------------===//

#include "Hosts/Common/DataMovement.h"
#include "Hosts/Common/Constants.h"
#include "Hosts/StableHLO/Ops.h"
#include "Hosts/StableHLO/StableHLO.h"
#include "Interfaces/Answers.h"
#include "Support/Shapes.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/StringSwitch.h"

#include <cmath>

using namespace mlir;
using namespace mlir::nn;
using namespace mlir::nn::hosts;

using hlo::Ints;

/// Whether `op` has that many operands, the first `data` of which have the
/// element type of its result.
static bool movesData(Operation *op, unsigned operands, unsigned data) {
  return hlo::hasSignature(op, operands) &&
         llvm::all_of(op->getOperands().take_front(data), [&](Value value) {
           return getElementTypeOrSelf(value) ==
                  getElementTypeOrSelf(op->getResult(0));
         });
}

static size_t getRank(Value value) { return getShape(value).size(); }

/// `crossing`, unless an axis that it keeps changes its size.
static Outcome<Crossing> checkSizes(Operation *op, Outcome<Crossing> crossing) {
  if (!crossing)
    return crossing;
  ArrayRef<int64_t> from = getShape(op->getOperand(0));
  ArrayRef<int64_t> to = getShape(op->getResult(0));
  if (crossing->sourceAxes.size() != to.size())
    return hlo::refuseMalformed(op);
  for (auto [source, size] : llvm::zip_equal(crossing->sourceAxes, to))
    if (source != Crossing::mixed &&
        (size_t(source) >= from.size() || from[source] != size))
      return hlo::refuseMalformed(op);
  return crossing;
}

//===----------------------------------------------------------------------===//
// Reductions
//===----------------------------------------------------------------------===//

std::optional<Opcode> hosts::readStableHLOReducer(Operation *op) {
  if (op->getNumRegions() != 1 || !op->getRegion(0).hasOneBlock())
    return std::nullopt;
  Block &body = op->getRegion(0).front();
  if (body.getNumArguments() != 2 || !llvm::hasNItems(body, 2))
    return std::nullopt;
  Operation &step = body.front(), &end = body.back();
  if (end.getName().getStringRef() != "stablehlo.return" ||
      !llvm::equal(end.getOperands(), step.getResults()) ||
      !hlo::hasSignature(&step, 2) ||
      !llvm::all_of(body.getArguments(), [&](Value argument) {
        return llvm::is_contained(step.getOperands(), argument);
      }))
    return std::nullopt;
  return llvm::StringSwitch<std::optional<Opcode>>(
             step.getName().getStringRef())
      .Case("stablehlo.add", Opcode::Add)
      .Case("stablehlo.maximum", Opcode::Max)
      .Case("stablehlo.minimum", Opcode::Min)
      .Default(std::nullopt);
}

/// Finds the axes that a stablehlo.reduce keeps.
static bool readReduce(Operation *op, Reduction &reduction) {
  ArrayRef<int64_t> shape = getShape(op->getOperand(0));
  std::optional<Ints> reduced = hlo::readInts(op, "dimensions");
  if (!reduced || !hlo::areAxes(*reduced, shape.size()))
    return false;
  for (auto [axis, size] : llvm::enumerate(shape)) {
    if (llvm::is_contained(*reduced, int64_t(axis)))
      reduction.sizes.push_back(size);
    else
      reduction.sourceAxes.push_back(axis);
  }
  return true;
}

/// Likewise for a stablehlo.reduce_window. Sets `mayBeEmpty` if a window could
/// hold nothing but padding.
static bool readReduceWindow(Operation *op, Reduction &reduction,
                             bool &mayBeEmpty) {
  size_t rank = getRank(op->getOperand(0));
  std::optional<Ints> sizes = hlo::readInts(op, "window_dimensions", rank),
                      strides = hlo::readInts(op, "window_strides", rank, 1),
                      spacing = hlo::readInts(op, "base_dilations", rank, 1),
                      taps = hlo::readInts(op, "window_dilations", rank, 1),
                      pads = hlo::readInts(op, "padding", 2 * rank, 0);
  if (!sizes || !strides || !spacing || !taps || !pads)
    return false;
  reduction.sizes = *sizes;
  for (size_t axis = 0; axis < rank; ++axis) {
    int64_t low = (*pads)[2 * axis], high = (*pads)[2 * axis + 1];
    int64_t size = (*sizes)[axis], widest = std::max(low, high);
    bool hasHoles = (*spacing)[axis] != 1;
    bool isKept =
        size == 1 && (*strides)[axis] == 1 && !hasHoles && !low && !high;
    reduction.sourceAxes.push_back(isKept ? int64_t(axis) : Crossing::mixed);
    reduction.isPadded |= hasHoles || widest > 0;
    mayBeEmpty |= hasHoles || widest >= ((*taps)[axis] == 1 ? size : 1);
  }
  return true;
}

static Outcome<Crossing> describeHLOReduction(Operation *op,
                                              ConstantEvaluator &constants) {
  std::optional<Opcode> opcode = readStableHLOReducer(op);
  if (!opcode)
    return Refusal("{op} is no sum, maximum or minimum of one tensor", op);
  Reduction reduction{*opcode};
  bool mayBeEmpty = false;
  if (!movesData(op, 2, 2) || !isFloatTensor(op->getResult(0).getType()) ||
      !(hlo::getName(op) == "reduce"
            ? readReduce(op, reduction)
            : readReduceWindow(op, reduction, mayBeEmpty)))
    return hlo::refuseMalformed(op);
  std::optional<double> init = readUniform(op->getOperand(1), constants);
  // An empty window gives the initial value itself, so there the largest finite
  // number does not count as infinity.
  if (init && (!mayBeEmpty || *init == 0 || std::isinf(*init)))
    reduction.init = init;
  return checkSizes(op, describeReduction(op, reduction));
}

//===----------------------------------------------------------------------===//
// Rearrangements
//===----------------------------------------------------------------------===//

static bool isValidReshape(Operation *op) {
  if (hlo::getName(op) == "dynamic_reshape")
    return movesData(op, 2, 1);
  if (!movesData(op, 1, 1))
    return false;
  auto getBytes = [](Value value) {
    return Tensor::getByteSize(cast<ShapedType>(value.getType()));
  };
  return getBytes(op->getResult(0)) &&
         getBytes(op->getOperand(0)) == getBytes(op->getResult(0));
}

static std::optional<int64_t> readConcatAxis(Operation *op) {
  std::optional<int64_t> axis = hlo::readInt(op, "dimension");
  unsigned count = op->getNumOperands();
  if (!axis || count == 0 || !movesData(op, count, count) ||
      !hlo::areAxes(*axis, getRank(op->getResult(0))))
    return std::nullopt;
  Ints shape(getShape(op->getResult(0)));
  int64_t total = shape[*axis];
  double sum = 0;
  bool isDynamic = false;
  for (Value part : op->getOperands()) {
    if (getRank(part) != shape.size())
      return std::nullopt;
    sum += double(shape[*axis] = getShape(part)[*axis]);
    isDynamic |= ShapedType::isDynamic(shape[*axis]);
    if (getShape(part) != ArrayRef(shape))
      return std::nullopt;
  }
  if (isDynamic ? !ShapedType::isDynamic(total) : sum != double(total))
    return std::nullopt;
  return axis;
}

namespace {
/// The elements that a stablehlo.slice or a stablehlo.reverse takes.
struct Selection {
  Ints starts, steps;
};
} // namespace

static std::optional<Selection> readSlice(Operation *op) {
  if (!movesData(op, 1, 1))
    return std::nullopt;
  ArrayRef<int64_t> from = getShape(op->getOperand(0));
  ArrayRef<int64_t> to = getShape(op->getResult(0));
  std::optional<Ints> starts = hlo::readInts(op, "start_indices", to.size()),
                      steps = hlo::readInts(op, "strides", to.size());
  if (!starts || !steps || from.size() != to.size())
    return std::nullopt;
  for (auto [start, step, whole, size] :
       llvm::zip_equal(*starts, *steps, from, to))
    if (start < 0 || step < 1 || size < 1 ||
        (!ShapedType::isDynamic(whole) &&
         double(start) + double(size - 1) * double(step) >= double(whole)))
      return std::nullopt;
  return Selection{*starts, *steps};
}

static std::optional<Selection> readReverse(Operation *op) {
  std::optional<Ints> axes = hlo::readInts(op, "dimensions");
  if (!axes || !hlo::hasSignature(op, 1) ||
      op->getOperand(0).getType() != op->getResult(0).getType())
    return std::nullopt;
  ArrayRef<int64_t> shape = getShape(op->getResult(0));
  if (!hlo::areAxes(*axes, shape.size()))
    return std::nullopt;
  Selection selection{Ints(shape.size(), 0), Ints(shape.size(), 1)};
  for (int64_t axis : *axes) {
    selection.starts[axis] = std::max<int64_t>(shape[axis], 1) - 1;
    selection.steps[axis] = -1;
  }
  return selection;
}

static Outcome<Crossing> describeHLOPad(Operation *op,
                                        ConstantEvaluator &constants) {
  if (!movesData(op, 2, 2))
    return hlo::refuseMalformed(op);
  size_t rank = getRank(op->getOperand(0));
  Ints padded;
  for (StringRef name :
       {"edge_padding_low", "edge_padding_high", "interior_padding"}) {
    std::optional<Ints> sizes = hlo::readInts(op, name, rank);
    if (!sizes || rank != getRank(op->getResult(0)))
      return hlo::refuseMalformed(op);
    for (auto [axis, size] : llvm::enumerate(*sizes))
      if (size != 0)
        padded.push_back(axis);
  }
  return checkSizes(op, describePad(op, padded, op->getOperand(1), constants));
}

Outcome<Crossing>
hosts::describeStableHLOCrossing(Operation *op, ConstantEvaluator &constants) {
  StringRef name = hlo::getName(op);
  if (name == "reduce" || name == "reduce_window")
    return describeHLOReduction(op, constants);
  if (name == "pad")
    return describeHLOPad(op, constants);
  if (name == "dot" || name == "dot_general")
    return describeStableHLOProduct(op, constants);

  std::optional<Crossing> crossing;
  if (name == "get_dimension_size") {
    crossing.emplace().kind = Crossing::Kind::ShapeOnly;
  } else if (name == "reshape" || name == "dynamic_reshape") {
    if (isValidReshape(op))
      crossing = describeReshape(0);
  } else if (name == "concatenate") {
    if (std::optional<int64_t> axis = readConcatAxis(op))
      crossing = describeConcat(op, *axis);
  } else if (name == "slice") {
    if (std::optional<Selection> slice = readSlice(op))
      crossing = describeSlice(slice->starts, slice->steps);
  } else if (name == "reverse") {
    if (readReverse(op))
      crossing =
          describeReversal(op->getOperand(0), *hlo::readInts(op, "dimensions"));
  } else {
    return describeElementwiseCrossing(op, constants);
  }
  if (!crossing)
    return hlo::refuseMalformed(op);
  return *crossing;
}

/// The real stablehlo.constant is constant-like, and needs no evaluation.
static std::optional<Evaluation> evaluateConstant(Operation *op) {
  auto value = op->getAttrOfType<ElementsAttr>("value");
  if (op->hasTrait<OpTrait::ConstantLike>() || !value ||
      !hlo::hasSignature(op, 0) ||
      value.getType() != op->getResult(0).getType())
    return std::nullopt;
  return Evaluation{{}, [value](ArrayRef<Tensor>, int64_t) {
                      return Tensor::fromAttribute(value);
                    }};
}

std::optional<Evaluation> hosts::getStableHLOEvaluation(Operation *op) {
  StringRef name = hlo::getName(op);
  if (name == "constant")
    return evaluateConstant(op);
  if (name == "reshape" && isValidReshape(op))
    return evaluateAsReshape(op);
  if (name == "concatenate")
    if (std::optional<int64_t> axis = readConcatAxis(op))
      return evaluateAsConcat(op, *axis);
  if (name == "slice" || name == "reverse")
    if (std::optional<Selection> selection =
            name == "slice" ? readSlice(op) : readReverse(op))
      return evaluateAsSlice(op, selection->starts, selection->steps);
  return getElementwiseEvaluation(op);
}
