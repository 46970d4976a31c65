//===- Crossings.cpp - Moves an affine past one op ------------------------===//

#include "Fold/Algebra/Crossings.h"

#include "Fold/Algebra/Accuracy.h"
#include "Fold/Algebra/Reindex.h"
#include "Support/Shapes.h"

using namespace mlir;
using namespace mlir::nn;

using Kind = Crossing::Kind;

/// Shifts that were chosen to cancel in a sum can leave an f64 rounding error,
/// which must not count as a shift.
static ChannelAffine dropRoundingError(const ChannelAffine &total,
                                       ArrayRef<ChannelAffine> terms) {
  double largest = 0;
  for (const ChannelAffine &term : terms)
    largest = std::max(largest, findLargest(term.getShift()));
  return findLargest(total.getShift()) <= 1e-14 * largest ? total.withoutShift()
                                                          : total;
}

bool nn::isContraction(const Crossing &crossing) {
  return crossing.kind == Kind::Product && !crossing.sourceAxes.empty();
}

/// Checks that `affine` varies only along the batch axes of a contraction.
static Objection checkNotContracted(Operation *op, const Crossing &crossing,
                                    const ChannelAffine &affine) {
  for (const ChannelAffine::Axis &axis : affine.getAxes())
    if (isContraction(crossing) &&
        !llvm::is_contained(crossing.sourceAxes, axis.index))
      return Refusal("the scale varies along axis " + Twine(axis.index) +
                         ", and neither operand of {op} is constant",
                     op);
  return std::nullopt;
}

/// The affine on the result of a sum or a product:
///
///   (s x + t) + (s y + u) = s (x + y) + (t + u)
///   (s x) * (r y) = (s r) (x y)
static Outcome<ChannelAffine> combine(Operation *op, const Crossing &crossing,
                                      ArrayRef<ChannelAffine> operands) {
  bool isSum = crossing.kind == Kind::Sum;
  ChannelAffine total = isSum ? operands[0].withoutShift() : ChannelAffine();
  for (auto [i, affine] : llvm::enumerate(operands)) {
    if (!affine.getAxes().empty() &&
        getShape(op->getOperand(crossing.operands[i])).size() !=
            getShape(op->getResult(0)).size())
      return Refusal("an operand of {op} is broadcast along the channels", op);
    if (Objection objection = checkNotContracted(op, crossing, affine))
      return *objection;
    if (Objection objection = checkNested(total, affine, op))
      return *objection;
    if (!isSum && affine.hasShift())
      return Refusal("a shift cannot cross {op}, because it multiplies", op);
    if (isSum && !areClose(affine.withoutShift(), total.withoutShift()))
      return Refusal("the operands of {op} would need different scales", op);
    total = total.then(isSum ? scaleShift(affine, crossing.signs[i]) : affine);
  }
  return isSum ? dropRoundingError(total, operands) : total;
}

static Objection checkPositive(const ChannelAffine &affine, const Twine &what,
                               Operation *op) {
  for (auto [channel, scale] : llvm::enumerate(affine.getScale()))
    if (!(scale > 0))
      return Refusal(
          Twine("the scale is ") + (scale < 0 ? "negative" : "zero") +
              inChannel(affine, channel) + ", so it cannot cross " + what,
          op);
  return std::nullopt;
}

Objection nn::checkActivation(Operation *op, FusedActivation activation,
                              const ChannelAffine &affine) {
  if (activation == FusedActivation::None || affine.isIdentity())
    return std::nullopt;
  if (activation == FusedActivation::Other)
    return Refusal("nothing can cross the activation of {op}", op);
  if (affine.hasShift())
    return Refusal("a shift cannot cross the activation of {op}", op);
  return checkPositive(affine, "the activation of {op}", op);
}

Objection nn::checkConditions(Operation *op, const Crossing &crossing,
                              const ChannelAffine &affine) {
  if (!crossing.whyNoShift.empty() && affine.hasShift())
    return Refusal("a shift cannot cross {op}, because " + crossing.whyNoShift,
                   op);
  if (Objection objection = checkNotContracted(op, crossing, affine))
    return objection;
  if (crossing.needsPositiveScale)
    if (Objection objection = checkPositive(affine, "{op}", op))
      return objection;
  return checkActivation(op, crossing.activation, affine);
}

double nn::getSummedCount(const Crossing &crossing) {
  return crossing.kind == Kind::ChannelWise && !crossing.signs.empty()
             ? crossing.signs[0]
             : 1;
}

static ChannelAffine multiplyShift(const ChannelAffine &affine, double factor) {
  return factor == 1 ? affine
                     : affine.withoutShift().then(scaleShift(affine, factor));
}

static Outcome<ChannelAffine>
propagateToResult(Operation *op, const Crossing &crossing,
                  ArrayRef<ChannelAffine> operands, unsigned result) {
  ArrayRef<int64_t> from = getShape(op->getOperand(crossing.operands[0]));
  ArrayRef<int64_t> to = getShape(op->getResult(result));
  switch (crossing.kind) {
  case Kind::ChannelWise:
  case Kind::Transpose:
    return permuteAffine(op,
                         multiplyShift(operands[0], getSummedCount(crossing)),
                         from.size(), to.size(), [&](int64_t axis) {
                           return llvm::find(crossing.sourceAxes, axis) -
                                  crossing.sourceAxes.begin();
                         });
  case Kind::Reshape:
    return reshapeAffine(op, operands[0], from, to, crossing.keptAxes);
  case Kind::Concat:
    return concatAffines(op, crossing, operands);
  case Kind::Slice:
    return sliceAffine(op, operands[0], crossing.ranges[result], to);
  case Kind::Gather:
    return gatherAffine(op, crossing, operands[0]);
  case Kind::Shuffle:
    return shuffleAffine(op, operands[0], crossing.factorSizes,
                         crossing.operandFactors, crossing.resultFactors);
  case Kind::Sum:
  case Kind::Product:
    return combine(op, crossing, operands);
  case Kind::ShapeOnly:
    break;
  }
  llvm_unreachable("an op that reads only a shape passes nothing on");
}

Outcome<Affines> nn::propagateForward(Operation *op, const Crossing &crossing,
                                      ArrayRef<ChannelAffine> operands) {
  Affines results;
  for (unsigned result = 0; result < op->getNumResults(); ++result) {
    Outcome<ChannelAffine> affine =
        propagateToResult(op, crossing, operands, result);
    if (!affine)
      return affine.getRefusal();
    if (Objection objection = checkConditions(op, crossing, *affine))
      return *objection;
    results.push_back(std::move(*affine));
  }
  return results;
}

static Outcome<ChannelAffine> propagateToOperand(Operation *op,
                                                 const Crossing &crossing,
                                                 unsigned result,
                                                 const ChannelAffine &affine) {
  ArrayRef<int64_t> from = getShape(op->getResult(result));
  ArrayRef<int64_t> to = getShape(op->getOperand(crossing.operands[0]));
  switch (crossing.kind) {
  case Kind::Slice:
    return unsliceAffine(op, crossing, result, affine);
  case Kind::Gather:
    return ungatherAffine(op, crossing, affine);
  case Kind::Reshape:
    return reshapeAffine(op, affine, from, to, crossing.keptAxes);
  case Kind::Shuffle:
    return shuffleAffine(op, affine, crossing.factorSizes,
                         crossing.resultFactors, crossing.operandFactors);
  default:
    return permuteAffine(op, affine, from.size(), to.size(), [&](int64_t axis) {
      return crossing.sourceAxes[axis];
    });
  }
}

Outcome<Affines> nn::propagateBackward(Operation *op, const Crossing &crossing,
                                       unsigned result,
                                       const ChannelAffine &affine) {
  if (crossing.kind == Kind::Concat)
    return splitAffine(op, crossing, affine);
  Outcome<ChannelAffine> operand =
      propagateToOperand(op, crossing, result, affine);
  if (!operand)
    return operand.getRefusal();
  return Affines{multiplyShift(*operand, 1 / getSummedCount(crossing))};
}
