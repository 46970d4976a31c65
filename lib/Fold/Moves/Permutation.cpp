//===- Permutation.cpp - Folds a reordering of channels into layers -------===//

#include "Fold/Moves/Permutation.h"

#include "Fold/Algebra/Reindex.h"
#include "Support/Shapes.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/SetVector.h"

using namespace mlir;
using namespace mlir::nn;

using Kind = Crossing::Kind;

bool nn::takesWholeAxis(const Crossing &slice, int64_t axis,
                        Crossing::Range range, int64_t from, int64_t to) {
  if (!slice.cutAxes.empty() && !llvm::is_contained(slice.cutAxes, axis))
    return true;
  return range.start == 0 && range.step == 1 && from == to &&
         ShapedType::isStatic(from);
}

//===----------------------------------------------------------------------===//
// Reading a permutation
//===----------------------------------------------------------------------===//

/// If `part` is some elements along the axis of `found`, all from the source
/// that it has so far, adds those to its order.
static bool appendSelection(FoldEngine &engine, Value part,
                            Permutation &found) {
  Operation *op = part.getDefiningOp();
  if (!op || !engine.getCrossing(op))
    return false;
  const Crossing &crossing = *engine.getCrossing(op);
  if (crossing.kind != Kind::Gather && crossing.kind != Kind::Slice)
    return false;
  Value source = op->getOperand(crossing.operands[0]);
  ArrayRef<int64_t> from = getShape(source), to = getShape(part);
  if ((found.source && found.source != source) ||
      source.getType() != found.op->getResult(0).getType() ||
      from.size() != to.size())
    return false;
  found.source = source;
  if (crossing.kind == Kind::Gather) {
    found.order.append(crossing.indices);
    return crossing.axis == found.axis;
  }
  ArrayRef<Crossing::Range> ranges =
      crossing.ranges[cast<OpResult>(part).getResultNumber()];
  for (auto [axis, range] : llvm::enumerate(ranges))
    if (int64_t(axis) != found.axis &&
        !takesWholeAxis(crossing, axis, range, from[axis], to[axis]))
      return false;
  Crossing::Range range = ranges[found.axis];
  for (int64_t i = 0; i < to[found.axis] && range.start >= 0; ++i)
    found.order.push_back(range.start + i * range.step);
  return ShapedType::isStatic(to[found.axis]) && range.start >= 0;
}

std::optional<Permutation> Permutation::read(FoldEngine &engine,
                                             Operation *op) {
  // Shortcut: this avoids a cache entry in the engine for most ops.
  if (!isa<CrossableOpInterface>(op) || op->getNumResults() != 1 ||
      op->use_empty() || !engine.getCrossing(op))
    return std::nullopt;
  const Crossing &crossing = *engine.getCrossing(op);
  Permutation found{op, {}, crossing.axis, {}};
  SmallVector<Value> parts{op->getResult(0)};
  if (crossing.kind == Kind::Concat)
    parts = llvm::map_to_vector(crossing.operands,
                                [&](unsigned i) { return op->getOperand(i); });
  else if (crossing.kind == Kind::Slice)
    found.axis = llvm::find_if(crossing.ranges[0],
                               [](auto range) { return range.step < 0; }) -
                 crossing.ranges[0].begin();
  else if (crossing.kind != Kind::Gather)
    return std::nullopt;

  constexpr int64_t mostChannels = 1 << 16;
  ArrayRef<int64_t> shape = getShape(op->getResult(0));
  if (found.axis >= int64_t(shape.size()) || shape[found.axis] < 2 ||
      shape[found.axis] > mostChannels ||
      !llvm::all_of(
          parts,
          [&](Value part) { return appendSelection(engine, part, found); }) ||
      engine.isConstant(found.source))
    return std::nullopt;
  SmallVector<int64_t> sorted = found.order;
  llvm::sort(sorted);
  if (!llvm::equal(sorted, llvm::seq(shape[found.axis])))
    return std::nullopt;
  return found;
}

//===----------------------------------------------------------------------===//
// Following it to the layers
//===----------------------------------------------------------------------===//

namespace {
/// The ops that a permutation reaches, each with the axis that is permuted.
struct ReorderedOps {
  Objection visit(OpOperand &use, int64_t axis);
  Objection visitLayer(OpOperand &use, int64_t axis);
  Objection visitAffine(Operation *op, int64_t axis);
  Objection visitCrossing(OpOperand &use, int64_t axis);

  FoldEngine &engine;
  /// Where each channel of the source was after the permutation.
  SmallVector<int64_t> places;
  SmallVector<std::pair<Value, int64_t>> values;
  SmallVector<Operation *> layers = {};
  SmallVector<PendingAffine, 0> affines = {};
};
} // namespace

static Refusal refuseReordered(Operation *op) {
  return Refusal("{op} needs its channels in their new order", op);
}

Objection ReorderedOps::visitLayer(OpOperand &use, int64_t axis) {
  Operation *op = use.getOwner();
  const PendingLinear &linear = *engine.getLinear(op);
  const LinearForm &form = linear.getForm();
  ChannelAffine::Axis permuted{axis, int64_t(places.size())};
  if (use.getOperandNumber() != form.inputOperand ||
      !form.whyNoInputChange.empty())
    return refuseReordered(op);
  if (!llvm::is_contained(form.inputAxes, permuted) ||
      ChannelAffine::countChannels(form.inputAxes) != permuted.size)
    return Refusal(
        "axis " + Twine(axis) + " does not hold the channels of {op}", op);
  if (WeightSizes(form.weightLayout).groups != 1)
    return Refusal("{op} has several groups", op);
  layers.push_back(op);
  return linear.checkExpansion();
}

Objection ReorderedOps::visitAffine(Operation *op, int64_t axis) {
  PendingAffine pending = *engine.getAffine(op);
  const AffineForm &form = pending.original;
  ChannelAffine old = pending.affine;
  ChannelAffine moved = reorderAffine(old, axis, places);
  if (form.activation != FusedActivation::None ||
      (old.variesAlong(axis) && old.getAxes().size() > 1) ||
      (!form.holdsScale && old.getScale() != moved.getScale()) ||
      (!form.holdsShift && old.getShift() != moved.getShift()))
    return refuseReordered(op);
  std::optional<ChannelAffine> statistics = form.inputStatistics;
  if (statistics)
    statistics = reorderAffine(*statistics, axis, places);
  pending.update({std::move(moved), {}, std::move(statistics)});
  affines.push_back(std::move(pending));
  values.emplace_back(op->getResult(0), axis);
  return std::nullopt;
}

/// Only ops that treat all channels alike pass. One that bends, or that has a
/// further tensor of floats, may not: a PReLU has a slope for each channel.
Objection ReorderedOps::visitCrossing(OpOperand &use, int64_t axis) {
  Operation *op = use.getOwner();
  const Crossing &crossing = *engine.getCrossing(op);
  if (crossing.kind == Kind::ShapeOnly)
    return std::nullopt;
  auto isParameter = [&](OpOperand &other) {
    auto type = dyn_cast<ShapedType>(other.get().getType());
    return &other != &use && readsData(other) && type &&
           isa<FloatType>(type.getElementType()) &&
           !(type.hasStaticShape() && type.getNumElements() == 1);
  };
  const int64_t *place = llvm::find(crossing.sourceAxes, axis);
  if ((crossing.kind != Kind::Transpose &&
       crossing.kind != Kind::ChannelWise) ||
      use.getOperandNumber() != crossing.operands[0] ||
      place == crossing.sourceAxes.end() || crossing.needsPositiveScale ||
      crossing.activation != FusedActivation::None ||
      llvm::any_of(op->getOpOperands(), isParameter))
    return refuseReordered(op);
  values.emplace_back(op->getResult(0), place - crossing.sourceAxes.begin());
  return std::nullopt;
}

Objection ReorderedOps::visit(OpOperand &use, int64_t axis) {
  Operation *op = use.getOwner();
  if (engine.getLinear(op))
    return visitLayer(use, axis);
  if (const Outcome<PendingAffine> &pending = engine.getAffine(op)) {
    if (use.getOperandNumber() == pending->original.inputOperand)
      return visitAffine(op, axis);
    return pending->isSumOfInput ? Objection() : refuseReordered(op);
  }
  if (engine.getCrossing(op))
    return visitCrossing(use, axis);
  return isa<LinearOpInterface>(op) ? engine.getLinear(op).getRefusal()
                                    : refuseReordered(op);
}

Objection Permutation::fold(FoldEngine &engine, bool dryRun) const {
  // Preprocessing is short, and the bound keeps the time linear.
  constexpr int mostUses = 64;
  ReorderedOps reached{engine, order, {{op->getResult(0), axis}}};
  for (auto [place, channel] : llvm::enumerate(order))
    reached.places[channel] = int64_t(place);
  int uses = 0;
  for (size_t next = 0; next < reached.values.size(); ++next) {
    auto [value, valueAxis] = reached.values[next];
    for (OpOperand &use : value.getUses()) {
      if (++uses > mostUses)
        return Refusal("more than " + Twine(mostUses) + " ops would change");
      if (readsData(use))
        if (Objection objection = reached.visit(use, valueAxis))
          return objection;
    }
  }
  if (dryRun)
    return std::nullopt;

  for (Operation *layer : reached.layers) {
    PendingLinear linear = *engine.getLinear(layer);
    linear.reorderInputs(reached.places);
    engine.setLinear(layer, std::move(linear));
  }
  for (const PendingAffine &pending : reached.affines)
    engine.setAffine(pending.op, pending);
  for (Value value : llvm::make_first_range(reached.values))
    engine.noteChanged(value);
  llvm::SetVector<Operation *> slices;
  if (engine.getCrossing(op)->kind == Kind::Concat)
    for (unsigned operand : engine.getCrossing(op)->operands)
      slices.insert(op->getOperand(operand).getDefiningOp());
  engine.replace(op, source);
  for (Operation *slice : slices)
    if (slice->use_empty())
      engine.erase(slice);
  return std::nullopt;
}
