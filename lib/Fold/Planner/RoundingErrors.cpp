//===- RoundingErrors.cpp - Follows a fold's errors to later norms --------===//

#include "Fold/Planner/RoundingErrors.h"

#include "Fold/Algebra/Accuracy.h"
#include "Fold/Algebra/Crossings.h"
#include "mlir/IR/TypeUtilities.h"

#include <cmath>

using namespace mlir;
using namespace mlir::nn;

/// Ops past these sizes are not followed, since many folds may reach each.
static constexpr size_t maxRiskOperands = 256, maxRiskChannels = 1 << 16;

/// A change whose scale is zero leaves no finite size in the old units. Its
/// channel becomes a constant, which has no error.
static ChannelAffine toSizes(const ChannelAffine::Axes &axes,
                             ArrayRef<double> values, double unit = 1) {
  std::vector<double> sizes;
  for (double value : values)
    sizes.push_back(std::isfinite(value) ? std::abs(value) / unit : 0);
  return {axes, std::move(sizes), {0}};
}

ChannelAffine nn::getShiftSizes(const ChannelAffine &affine) {
  return toSizes(affine.getAxes(), affine.getShift());
}

static ChannelAffine toRisk(const ChannelAffine &terms, ShiftHolder holder,
                            Value value) {
  return toSizes(terms.getAxes(), terms.getScale(),
                 getCancellationLimit(getElementTypeOrSelf(value), holder));
}

/// The largest risk, for every channel.
static ChannelAffine spreadRisk(const ChannelAffine &risk) {
  return {{}, {findLargest(risk.getScale())}, {0}};
}

static ChannelAffine zipRisks(const ChannelAffine &lhs,
                              const ChannelAffine &rhs,
                              function_ref<double(double, double)> combine) {
  if (checkNested(lhs, rhs, nullptr))
    return zipRisks(spreadRisk(lhs), rhs, combine);
  ChannelAffine::Axes axes = lhs.joinAxes(rhs);
  std::vector<double> values = lhs.getScaleOver(axes);
  for (auto [value, other] : llvm::zip_equal(values, rhs.getScaleOver(axes)))
    value = combine(value, other);
  return toSizes(axes, values);
}

static ChannelAffine pickLarger(const ChannelAffine &lhs,
                                const ChannelAffine &rhs) {
  return zipRisks(lhs, rhs, [](double a, double b) { return std::max(a, b); });
}

void RoundingErrors::add(Value value, const Error &error) {
  if (!isa<FloatType>(getElementTypeOrSelf(value)) ||
      error.risk.getScale().size() > maxRiskChannels)
    return;
  Error &known = errors[value];
  known.risk = pickLarger(error.risk, known.risk);
  known.isInexact |= error.isInexact;
  for (OpOperand &use : value.getUses()) {
    if (usesLeft == 0)
      return;
    --usesLeft;
    if (readsData(use))
      users.push(use.getOwner(), -engine.getPosition(use.getOwner()));
  }
}

void RoundingErrors::addTerms(Value value, const ChannelAffine &terms,
                              ShiftHolder holder) {
  // A large plan has earned a longer look.
  usesLeft += 4;
  add(value, {toRisk(terms, holder, value)});
}

void RoundingErrors::addInexact(Value value) {
  usesLeft += 4;
  Error error;
  error.isInexact = true;
  add(value, error);
}

Objection RoundingErrors::checkRisk(Operation *op, std::optional<double> size) {
  // Without statistics, the result is taken to be no larger than this. An
  // affine that follows may tell more.
  constexpr double unmeasuredSize = 16;
  Value result = op->getResult(0);
  if (!size && result.hasOneUse() && engine.getAffine(*result.user_begin()))
    return std::nullopt;
  ChannelAffine risks = errors.lookup(result).risk;
  for (auto [channel, risk] : llvm::enumerate(risks.getScale()))
    if (risk > size.value_or(unmeasuredSize))
      return Refusal("{op} would magnify new rounding errors" +
                         inChannel(risks, channel) + " too much for " +
                         typeToString(getElementTypeOrSelf(result)),
                     op);
  return std::nullopt;
}

Objection RoundingErrors::visitAffine(const PendingAffine &pending) {
  Operation *op = pending.op;
  const AffineForm &form = pending.original;
  // Shortcut: it bounds the time.
  if (pending.affine.getScale().size() > maxRiskChannels)
    return std::nullopt;
  Value result = op->getResult(0);
  Error error = errors.lookup(op->getOperand(form.inputOperand));
  error.risk = zipRisks(error.risk, pending.affine, std::multiplies<>());
  if (error.isInexact && op != removedOp) {
    // What the op subtracts from its scaled input.
    ChannelAffine terms = getShiftSizes(
        form.inputStatistics
            ? form.inputStatistics->then(pending.affine.withoutShift())
            : pending.affine);
    error.risk =
        pickLarger(error.risk, toRisk(terms, ShiftHolder::Elementwise, result));
  }
  add(result, error);
  return checkRisk(op, getResultSize(form, pending.affine));
}

/// A layer's result is seldom exact, with or without the fold.
void RoundingErrors::visitLinear(Operation *op, const PendingLinear &linear) {
  const LinearForm &form = linear.getForm();
  if (form.addendOperand)
    add(op->getResult(0), errors.lookup(op->getOperand(*form.addendOperand)));
  ChannelAffine risk = errors.lookup(op->getOperand(form.inputOperand)).risk;
  // Shortcut: it bounds the weights that are read.
  if (findLargest(risk.getScale()) == 0 || --layersLeft < 0)
    return;
  if (!risk.variesOnlyAlong(form.inputAxes))
    risk = spreadRisk(risk);
  add(op->getResult(0), {linear.estimateOutputMagnitude(risk)});
}

void RoundingErrors::visitCrossing(Operation *op, const Crossing &crossing) {
  auto getRank = [](Value value) {
    return cast<ShapedType>(value.getType()).getRank();
  };
  bool combines = crossing.kind == Crossing::Kind::Sum ||
                  crossing.kind == Crossing::Kind::Product;
  Affines risks;
  Error total;
  for (unsigned index : crossing.operands) {
    Value operand = op->getOperand(index);
    Error error = errors.lookup(operand);
    bool isAligned = combines && !isContraction(crossing) &&
                     getRank(operand) == getRank(op->getResult(0));
    ChannelAffine risk = isAligned ? error.risk : spreadRisk(error.risk);
    total.risk = combines ? zipRisks(risk, total.risk, std::plus<>())
                          : pickLarger(risk, total.risk);
    total.isInexact |= error.isInexact;
    risks.push_back(std::move(error.risk));
  }
  // An error passes even where an affine would not.
  Crossing open = crossing;
  open.needsPositiveScale = false;
  open.activation = FusedActivation::None;
  Affines moved(op->getNumResults(), total.risk);
  if (!combines)
    if (Outcome<Affines> results = propagateForward(op, open, risks))
      moved = std::move(*results);
  for (auto [result, risk] : llvm::zip_equal(op->getResults(), moved))
    add(result, {risk, total.isInexact});
}

/// An op that keeps the type is taken for an activation, whose slope is 1.
void RoundingErrors::visitOther(Operation *op) {
  for (Value operand : op->getOperands())
    if (op->getNumResults() == 1 && errors.contains(operand) &&
        operand.getType() == op->getResult(0).getType())
      add(op->getResult(0), errors.lookup(operand));
}

Objection RoundingErrors::check() {
  while (Operation *op = users.pop()) {
    // Shortcut: it bounds the time.
    if (op->getNumOperands() > maxRiskOperands)
      continue;
    if (const Outcome<PendingLinear> &linear = engine.getLinear(op)) {
      visitLinear(op, *linear);
      if (Objection objection = checkRisk(op, std::nullopt))
        return objection;
    } else if (const Outcome<PendingAffine> &pending = engine.getAffine(op)) {
      if (Objection objection = visitAffine(*pending))
        return objection;
    } else if (const Outcome<Crossing> &crossing = engine.getCrossing(op)) {
      if (crossing->kind != Crossing::Kind::ShapeOnly)
        visitCrossing(op, *crossing);
    } else {
      visitOther(op);
    }
  }
  return std::nullopt;
}
