//===- CancelRearrangements.cpp - Removes reshapes that cancel ------------===//
//
// Exporters wrap a batch norm in transposes or reshapes to bring the channels
// to axis 1. Once the batch norm is folded, they undo each other:
//
//   %1 = nn.transpose %0 permutation = [0, 2, 1]
//   %2 = nn.transpose %1 permutation = [0, 2, 1]     ->     %0
//
// Starting where the batch norm was, this looks forward for a value that equals
// an earlier one, through a short run of only transposes or only reshapes.
//
//===----------------------------------------------------------------------===//

#include "Fold/Sweeps/Sweeps.h"

using namespace mlir;
using namespace mlir::nn;

using Kind = Crossing::Kind;

/// The most ops in a run. Exporters write no longer ones, and the bound keeps
/// the time linear.
static constexpr int longestRun = 6;

/// The crossing of `op`, if that is a reshape or a transpose.
static const Crossing *getRearrangement(FoldEngine &engine, Operation *op) {
  if (!op || !engine.getCrossing(op))
    return nullptr;
  const Crossing &crossing = *engine.getCrossing(op);
  bool rearranges =
      crossing.kind == Kind::Transpose || crossing.kind == Kind::Reshape;
  return rearranges ? &crossing : nullptr;
}

/// The value that `end` equals, through a run of only reshapes or only
/// transposes that is more than `shortest` ops long. Copies count as either.
static Value findOrigin(FoldEngine &engine, Value end, int shortest) {
  ArrayRef<int64_t> shape = cast<ShapedType>(end.getType()).getShape();
  auto axes = llvm::to_vector(llvm::seq<int64_t>(shape.size()));
  int64_t kept = shape.size();
  bool reshapes = false, transposes = false;
  Value value = end;
  for (int length = 1; length <= longestRun; ++length) {
    const Crossing *step = getRearrangement(engine, value.getDefiningOp());
    if (!step)
      break;
    reshapes |= step->kind == Kind::Reshape;
    transposes |= !llvm::is_sorted(step->sourceAxes);
    if (reshapes && transposes)
      break;
    if (step->kind == Kind::Reshape)
      kept = std::min(kept, step->keptAxes);
    else if (transposes)
      for (int64_t &axis : axes)
        axis = step->sourceAxes[axis];
    value = value.getDefiningOp()->getOperand(step->operands[0]);
    // With equal types, one dynamic size follows from the number of elements.
    if (length > shortest && value.getType() == end.getType() &&
        llvm::is_sorted(axes) &&
        llvm::count(shape.drop_front(kept), ShapedType::kDynamic) <= 1)
      return value;
  }
  return {};
}

/// Removes one run that includes the op `depth` steps before `value`, and
/// returns the value at its start.
static Value cancelOne(FoldEngine &engine, Value value, int depth) {
  // Shortcut: `findOrigin` would look no further back.
  if (depth == longestRun)
    return {};
  for (OpOperand &use : value.getUses()) {
    Operation *user = use.getOwner();
    const Crossing *step = getRearrangement(engine, user);
    if (!step || step->operands[0] != use.getOperandNumber())
      continue;
    Value origin = findOrigin(engine, user->getResult(0), depth + 1);
    if (!origin) {
      if (Value found = cancelOne(engine, user->getResult(0), depth + 1))
        return found;
      continue;
    }
    engine.replace(user, origin);
    while (value != origin && value.use_empty()) {
      Operation *unused = value.getDefiningOp();
      value = unused->getOperand(getRearrangement(engine, unused)->operands[0]);
      engine.erase(unused);
    }
    return origin;
  }
  return {};
}

void nn::cancelRearrangements(FoldEngine &engine, Value value) {
  while (value && getRearrangement(engine, value.getDefiningOp()))
    value = cancelOne(engine, value, 0);
}
