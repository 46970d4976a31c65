//===- PropagationErrors.cpp - What a propagation rounds anew -------------===//
//
// Every changed value ends in an op that absorbs the change, so the new errors
// are noted at the results of those. `RoundingErrors` follows them from there.
//
//===----------------------------------------------------------------------===//

#include "Fold/Planner/Propagation.h"

using namespace mlir;
using namespace mlir::nn;

/// Notes the shift of `terms`, which is in the units of the changed `value`.
void Propagation::noteNewTerms(Value value, const ChannelAffine &terms,
                               ShiftHolder holder) {
  ChannelAffine sizes = getShiftSizes(terms);
  if (auto *known = changes.find(value); known != changes.end()) {
    ChannelAffine scale = known->second.affine.withoutShift();
    sizes = sizes.then(known->second.isDeferred ? scale : scale.inverse());
  }
  errors.addTerms(value, sizes, holder);
}

/// What `op` must apply to an operand, to make up for a change by another op.
ChannelAffine Propagation::getEntering(Operation *op, unsigned operand) {
  auto *known = changes.find(op->getOperand(operand));
  if (known == changes.end() || known->second.source == op)
    return {};
  const Change &change = known->second;
  return change.isDeferred ? change.affine : change.affine.inverse();
}

void Propagation::noteLinearErrors(Operation *op) {
  const PendingLinear &old = *engine.getLinear(op);
  Value result = op->getResult(0);
  ChannelAffine entering = getEntering(op, old.getForm().inputOperand);
  if (entering.hasShift())
    errors.addTerms(result,
                    old.estimateOutputMagnitude(getShiftSizes(entering)),
                    ShiftHolder::Activation);
  // Next to the removed op, the bias replaces a rounding that is as coarse.
  if (search.reach == Reach::Adjacent)
    return;
  errors.addInexact(result);
  if (changes.contains(result))
    noteNewTerms(result, plan.linears.find(op)->second.getForm().bias,
                 ShiftHolder::Elementwise);
}

void Propagation::noteAffineErrors(Operation *op) {
  const PendingAffine &pending = affines[op];
  const AffineForm &form = pending.original;
  Value result = op->getResult(0);
  if (search.reach != Reach::Adjacent)
    errors.addInexact(result);
  if (form.inputStatistics) {
    if (hasNewInput(op))
      noteNewTerms(result,
                   form.inputStatistics->then(pending.affine.withoutShift()),
                   ShiftHolder::Elementwise);
    return;
  }
  ChannelAffine entering = getEntering(op, form.inputOperand);
  if (entering.hasShift())
    errors.addTerms(result,
                    getShiftSizes(entering).then(
                        engine.getAffine(op)->affine.withoutShift()),
                    ShiftHolder::Activation);
  // An op that subtracts first keeps what it subtracts, unless the shift
  // changes.
  const auto *known = changes.find(result);
  bool keepsOffset = form.avoidsCancellation && entering.isIdentity() &&
                     known != changes.end() && !known->second.affine.hasShift();
  if (pending.affine.hasShift() && !keepsOffset)
    noteNewTerms(result, pending.affine, ShiftHolder::Elementwise);
}

void Propagation::noteErrors() {
  for (Operation *op : linears)
    noteLinearErrors(op);
  for (Operation *op : llvm::make_first_range(affines))
    noteAffineErrors(op);
  // A shift may also end in a sum, where that of another operand cancels it.
  for (Operation *op : crossings)
    if (engine.getCrossing(op)->kind == Crossing::Kind::Sum)
      for (Value operand : op->getOperands())
        if (auto *known = changes.find(operand);
            known != changes.end() && known->second.isDeferred)
          errors.addTerms(op->getResult(0), getShiftSizes(known->second.affine),
                          ShiftHolder::Activation);
}
