//===- CancelRearrangements.cpp - Reshapes and transposes that undo -------===//
//
// Exporters wrap a batch norm in these to bring the channels to axis 1.
//
//   %1 = nn.transpose %0 permutation = [0, 2, 1]
//   %2 = nn.transpose %1 permutation = [0, 2, 1]     ->     %0
//
//===----------------------------------------------------------------------===//

#include "Transforms/Steps.h"

using namespace mlir;
using namespace mlir::nn;

using Kind = Crossing::Kind;

/// Whether `second` gives back `source`, the operand of `first`.
static bool undoes(const Crossing &first, const Crossing &second,
                   Value source) {
  if (first.kind != second.kind)
    return false;
  if (first.kind == Kind::Transpose)
    return llvm::all_of(llvm::enumerate(second.sourceAxes), [&](auto entry) {
      return first.sourceAxes[entry.value()] == int64_t(entry.index());
    });
  // With equal types, one dynamic size follows from the number of elements.
  ArrayRef<int64_t> shape = cast<ShapedType>(source.getType()).getShape();
  return llvm::count(
             shape.drop_front(std::min(first.keptAxes, second.keptAxes)),
             ShapedType::kDynamic) <= 1;
}

void nn::cancelRearrangements(FoldEngine &engine, Value value) {
  while (Operation *op = value.getDefiningOp()) {
    const Outcome<Crossing> &first = engine.getCrossing(op);
    if (!first ||
        (first->kind != Kind::Transpose && first->kind != Kind::Reshape))
      return;
    Value source = op->getOperand(first->operands[0]);
    bool cancelled = false;
    for (Operation *user :
         llvm::SetVector<Operation *>(llvm::from_range, op->getUsers())) {
      const Outcome<Crossing> &second = engine.getCrossing(user);
      if (second && undoes(*first, *second, source) &&
          user->getOperand(second->operands[0]) == value &&
          user->getResult(0).getType() == source.getType()) {
        engine.replace(user, source);
        cancelled = true;
      }
    }
    if (!cancelled)
      return;
    if (op->use_empty())
      engine.erase(op);
    value = source;
  }
}
