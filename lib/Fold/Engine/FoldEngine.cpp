//===- FoldEngine.cpp - The state that all folds share --------------------===//

#include "Fold/Engine/FoldEngine.h"

#include "Fold/Algebra/Accuracy.h"
#include "Fold/Algebra/Combine.h"
#include "Interfaces/Answers.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::nn;

bool nn::readsData(OpOperand &use) {
  auto user = dyn_cast<CrossableOpInterface>(use.getOwner());
  return !user || !user.readsOnlyShapeOf(use.getOperandNumber());
}

Refusal FoldEngine::explainNotApplied(Fold fold) const {
  // If the fold is enabled, the run that should have applied it had used up a
  // budget, which this engine has afresh.
  return isEnabled(fold)
             ? Refusal("other ops have used up a limit on constant evaluation "
                       "or on new weights")
             : Refusal("the " + getFoldName(fold) + " fold is turned off");
}

std::vector<Operation *> FoldEngine::listOps(Operation *root) {
  std::vector<Operation *> ops;
  for (Region &region : root->getRegions())
    region.walk<WalkOrder::PreOrder>([&](Operation *op) {
      positions[op] = ops.size();
      ops.push_back(op);
    });
  return ops;
}

std::vector<Operation *> FoldEngine::listAffineOps(Operation *root) {
  std::vector<Operation *> ops = listOps(root);
  llvm::erase_if(ops, [&](Operation *op) {
    return !isa<AffineOpInterface>(op) || op->use_empty() || !getAffine(op);
  });
  return ops;
}

FoldEngine::Roles &FoldEngine::getRoles(Operation *op) {
  std::unique_ptr<Roles> &entry = roles[op];
  if (!entry)
    entry = std::make_unique<Roles>();
  return *entry;
}

static bool hasOneRankedResult(Operation *op) {
  return op->getNumResults() == 1 &&
         isa<RankedTensorType>(op->getResult(0).getType());
}

const Outcome<PendingLinear> &FoldEngine::getLinear(Operation *op) {
  std::optional<Outcome<PendingLinear>> &linear = getRoles(op).linear;
  if (linear)
    return *linear;
  auto described = dyn_cast<LinearOpInterface>(op);
  if (!described || !hasOneRankedResult(op))
    return linear.emplace(refuseUnknown(op));
  return linear.emplace(PendingLinear::create(
      described, constants, options.maxExpandedBytes, weightBudget));
}

static Outcome<PendingAffine>
describeAffine(Operation *op, ConstantEvaluator &constants, int64_t &budget) {
  auto described = dyn_cast<AffineOpInterface>(op);
  if (!described || !hasOneRankedResult(op))
    return refuseUnknown(op);
  if (constants.isConstant(op->getResult(0)))
    return Refusal("the input of {op} is itself a constant", op);
  Outcome<AffineForm> form = described.describeAffine(constants);
  if (!form)
    return form.getRefusal();
  if (Objection objection = checkFinite(form->affine, op))
    return *objection;
  if (Objection objection = checkNotRounding(
          form->affine, getElementTypeOrSelf(op->getResult(0)), op))
    return *objection;
  constexpr int64_t fewChannels = 1 << 16;
  if (int64_t size = form->affine.getScale().size(); size > fewChannels) {
    if (size > budget)
      return Refusal("the constant of {op} is large, and other such constants "
                     "have used up the limit",
                     op);
    budget -= size;
  }
  if (!form->parameterType)
    form->parameterType = getElementTypeOrSelf(op->getResult(0));
  return PendingAffine{op, *form, form->affine};
}

/// x + x is a scale, though one that has no constant to absorb another.
static std::optional<PendingAffine> describeSumOfInput(FoldEngine &engine,
                                                       Operation *op) {
  // Shortcut: it saves describing every other op twice.
  if (!isa<AffineOpInterface>(op) || op->getNumOperands() < 2 ||
      op->getOperand(0) != op->getOperand(1))
    return std::nullopt;
  const Outcome<Crossing> &sum = engine.getCrossing(op);
  if (!sum || sum->kind != Crossing::Kind::Sum ||
      sum->activation != FusedActivation::None)
    return std::nullopt;
  Value input = op->getOperand(0);
  if (input.getType() != op->getResult(0).getType() || engine.isConstant(input))
    return std::nullopt;
  double scale = 0;
  for (auto [operand, sign] : llvm::zip_equal(sum->operands, sum->signs)) {
    if (op->getOperand(operand) != input)
      return std::nullopt;
    scale += sign;
  }
  AffineForm form;
  form.affine = {{}, {scale}, {0}};
  form.parameterType = getElementTypeOrSelf(input);
  return PendingAffine{op, form, form.affine, /*isSumOfInput=*/true};
}

const Outcome<PendingAffine> &FoldEngine::getAffine(Operation *op) {
  std::optional<Outcome<PendingAffine>> &affine = getRoles(op).affine;
  if (affine)
    return *affine;
  if (std::optional<PendingAffine> sum = describeSumOfInput(*this, op))
    return affine.emplace(std::move(*sum));
  return affine.emplace(describeAffine(op, constants, affineBudget));
}

static Outcome<Crossing> describeCrossing(Operation *op,
                                          ConstantEvaluator &constants) {
  auto described = dyn_cast<CrossableOpInterface>(op);
  if (!described)
    return refuseUnknown(op);
  Outcome<Crossing> crossing = described.describeCrossing(constants);
  if (crossing && crossing->operands.empty())
    crossing->kind = Crossing::Kind::ShapeOnly;
  if (!crossing || crossing->kind == Crossing::Kind::ShapeOnly)
    return crossing;
  // A second result, such as the mask of a dropout, does not follow the data.
  if (op->getNumResults() != 1 && crossing->kind != Crossing::Kind::Slice)
    return Refusal("{op} has more than one result", op);
  SmallVector<Type> types(op->getResultTypes());
  for (unsigned operand : crossing->operands)
    types.push_back(op->getOperand(operand).getType());
  for (Type type : types)
    if (!isa<RankedTensorType>(type) ||
        !isa<FloatType>(getElementTypeOrSelf(type)))
      return Refusal("{op} does not work on floats of a known rank", op);
  auto affine = dyn_cast<AffineOpInterface>(op);
  if (affine && crossing->kind == Crossing::Kind::Sum)
    if (Outcome<AffineForm> form = affine.describeAffine(constants))
      if (Objection objection = checkNotRounding(
              form->affine, getElementTypeOrSelf(op->getResult(0)), op))
        return *objection;
  return crossing;
}

const Outcome<Crossing> &FoldEngine::getCrossing(Operation *op) {
  std::optional<Outcome<Crossing>> &crossing = getRoles(op).crossing;
  return crossing ? *crossing
                  : crossing.emplace(describeCrossing(op, constants));
}

int64_t FoldEngine::getHeldBytes(Operation *op) {
  std::optional<int64_t> &bytes = getRoles(op).heldBytes;
  return bytes ? *bytes : bytes.emplace(getOwnedBytes(op, constants));
}

void FoldEngine::markChanged(Operation *op, int64_t writtenBytes) {
  getRoles(op).heldBytes = std::max(getHeldBytes(op), writtenBytes);
  if (!std::exchange(getRoles(op).isChanged, true))
    changed.push_back(op);
}

void FoldEngine::setLinear(Operation *op, PendingLinear linear) {
  markChanged(op, linear.getWrittenBiasBytes());
  **getRoles(op).linear = std::move(linear);
}

void FoldEngine::setAffine(Operation *op, PendingAffine affine) {
  PendingAffine &pending = **getRoles(op).affine;
  // An op that only passed the change on may be unable to store an affine, so
  // it must not be marked as changed.
  if (areClose(pending.affine, affine.affine))
    affine.affine = pending.affine;
  else
    markChanged(op, affine.getWrittenBytes());
  pending = std::move(affine);
}

void FoldEngine::noteChanged(Value value) {
  if (options.onValueChanged)
    options.onValueChanged(value);
}

void FoldEngine::noteUnfusedActivation(Value result) {
  unfusedActivations.insert(result.getDefiningOp());
}

void FoldEngine::bypass(Operation *op) {
  const AffineForm &form = getAffine(op)->original;
  if (getAffine(op)->isSumOfInput)
    return replace(op, op->getOperand(form.inputOperand));
  rewriter.setInsertionPoint(op);
  Value result = cast<AffineOpInterface>(op).bypass(
      rewriter, op->getOperand(form.inputOperand));
  if (form.activation != FusedActivation::None)
    noteUnfusedActivation(result);
  replace(op, result);
}

void FoldEngine::forget(Operation *op) {
  op->walk([&](Operation *nested) {
    constants.forget(nested);
    roles.erase(nested);
    positions.erase(nested);
    unfusedActivations.erase(nested);
  });
}

void FoldEngine::replace(Operation *op, Value value) {
  if (Operation *producer = value.getDefiningOp())
    positions.try_emplace(producer, getPosition(op));
  forget(op);
  rewriter.replaceOp(op, value);
}

void FoldEngine::erase(Operation *op) {
  forget(op);
  rewriter.eraseOp(op);
}

bool FoldEngine::commit() {
  std::vector<std::pair<Operation *, std::unique_ptr<Roles>>> work;
  for (Operation *op : std::exchange(changed, {})) {
    auto found = roles.find(op);
    if (found != roles.end() && found->second && found->second->isChanged)
      work.emplace_back(op, std::move(found->second));
  }
  roles.clear();
  constants = ConstantEvaluator();

  bool addedBiasOp = false;
  for (auto [done, entry] : llvm::enumerate(work)) {
    auto &[op, pending] = entry;
    if (pending->linear && *pending->linear) {
      const LinearForm &form = (*pending->linear)->getForm();
      addedBiasOp |= !form.hasBiasSlot && form.bias.hasShift();
      for (Value value : (*pending->linear)->getChangedParameters())
        noteChanged(value);
      (*pending->linear)->commit(rewriter);
    } else {
      const PendingAffine &affine = **pending->affine;
      rewriter.setInsertionPoint(op);
      cast<AffineOpInterface>(op).setAffine(rewriter, affine.original,
                                            affine.affine);
    }
    pending.reset();
    if (options.onProgress)
      options.onProgress(done + 1, work.size());
  }
  return addedBiasOp;
}
