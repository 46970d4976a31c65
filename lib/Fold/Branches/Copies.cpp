//===- Copies.cpp - Looks through ops that only copy a value --------------===//

#include "Fold/Branches/Copies.h"

#include "Support/Shapes.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::nn;

/// The most transposes or slices in a row. Front ends write no more, and the
/// bound keeps the time linear.
static constexpr size_t mostOpsInARow = 8;

OpOperand *nn::getCopied(FoldEngine &engine, Value value) {
  Operation *op = value.getDefiningOp();
  if (!op || !engine.getCrossing(op))
    return nullptr;
  const Crossing &crossing = *engine.getCrossing(op);
  if (crossing.kind != Crossing::Kind::Transpose ||
      !llvm::is_sorted(crossing.sourceAxes))
    return nullptr;
  OpOperand &operand = op->getOpOperand(crossing.operands[0]);
  // The copy may know more or fewer of the sizes.
  Type type = operand.get().getType();
  return getElementTypeOrSelf(type) == getElementTypeOrSelf(value) &&
                 succeeded(verifyCompatibleShape(type, value.getType()))
             ? &operand
             : nullptr;
}

Value nn::skipCopies(FoldEngine &engine, Value value) {
  while (OpOperand *copied = getCopied(engine, value))
    value = copied->get();
  return value;
}

Transposed nn::skipTransposes(FoldEngine &engine, Value value) {
  Transposed view{value,
                  llvm::to_vector(llvm::seq<int64_t>(getShape(value).size()))};
  while (Operation *op = view.source.getDefiningOp()) {
    const Outcome<Crossing> &crossing = engine.getCrossing(op);
    if (!crossing || crossing->kind != Crossing::Kind::Transpose ||
        view.ops.size() == mostOpsInARow)
      break;
    Value source = op->getOperand(crossing->operands[0]);
    if (getElementTypeOrSelf(source) != getElementTypeOrSelf(value) ||
        getShape(source).size() != view.axes.size())
      break;
    for (int64_t &axis : view.axes)
      axis = crossing->sourceAxes[axis];
    view.source = source;
    view.ops.push_back(op);
  }
  view.source = skipCopies(engine, view.source);
  return view;
}

/// Whether `value` is a slice that only cuts the ends off its operand.
static bool isCrop(FoldEngine &engine, Value value) {
  Operation *op = value.getDefiningOp();
  if (!op || !engine.getCrossing(op))
    return false;
  const Crossing &crossing = *engine.getCrossing(op);
  return crossing.kind == Crossing::Kind::Slice &&
         llvm::all_of(crossing.ranges[0], [](Crossing::Range range) {
           return range.start == 0 && range.step == 1;
         });
}

Value nn::getUnpaddedInput(FoldEngine &engine, Operation *linear) {
  const Outcome<PendingLinear> &pending = engine.getLinear(linear);
  Value input =
      linear->getOperand(pending ? pending->getForm().inputOperand : 0);
  if (!pending || !pending->getForm().isPaddedByProducer)
    return input;
  // Negative padding takes one slice for each axis.
  Operation *producer = input.getDefiningOp();
  bool crops = isCrop(engine, input);
  do
    input = input.getDefiningOp()->getOperand(0);
  while (crops && isCrop(engine, input) &&
         input.getDefiningOp()->getName() == producer->getName());
  return input;
}
