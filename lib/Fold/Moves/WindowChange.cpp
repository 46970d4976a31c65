//===- WindowChange.cpp - Folds ops into padding and dilations ------------===//

#include "Fold/Moves/WindowChange.h"

using namespace mlir;
using namespace mlir::nn;

Objection WindowChange::checkLimits() const {
  constexpr int64_t largestSetting = 1 << 20;
  for (ArrayRef<int64_t> settings :
       {ArrayRef(taps.padBegin), ArrayRef(taps.padEnd),
        ArrayRef(taps.dilations)})
    if (llvm::any_of(settings,
                     [](int64_t setting) { return setting > largestSetting; }))
      return Refusal("the window of {op} would be too wide", op);
  return std::nullopt;
}

/// Erases the ops that compute `value` from `start`, as far as they are unused.
static void eraseMoves(FoldEngine &engine, Value value, Value start) {
  while (value != start && value.use_empty()) {
    Operation *op = value.getDefiningOp();
    value = op->getOperand(engine.getCrossing(op)->operands[0]);
    engine.erase(op);
  }
}

void WindowChange::apply(FoldEngine &engine) const {
  Value oldInput = op->getOperand(0), own = op->getResult(0);
  engine.getRewriter().modifyOpInPlace(op, [&] {
    cast<WindowOpInterface>(op).setWindow(taps);
    op->setOperand(0, input);
    own.setType(result.getType());
  });
  engine.forgetRoles(op);
  eraseMoves(engine, oldInput, input);
  if (result == own)
    return;
  Operation *last = result.getDefiningOp();
  Value before = last->getOperand(engine.getCrossing(last)->operands[0]);
  engine.noteChanged(own);
  engine.replace(last, own);
  eraseMoves(engine, before, own);
}
