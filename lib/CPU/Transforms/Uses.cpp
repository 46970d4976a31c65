//===- Uses.cpp - Which steps touch each buffer ---------------------------===//

#include "CPU/Transforms/Uses.h"

namespace mlir::nn::cpu {

Uses::Uses(ProgramOp program) {
  for (Operation *step : program.getSteps())
    add(step);
}

void Uses::add(Operation *step) {
  for (Access read : getReads(step))
    if (isTemporary(read.getBuffer()))
      readers[read.getBuffer()].insert(step);
  for (Access write : getWrites(step))
    writers[write.getBuffer()].insert(step);
}

void Uses::remove(Operation *step) {
  for (Access access : getAccesses(step))
    (access.isWrite() ? writers : readers)[access.getBuffer()].remove(step);
}

/// Whether the step's code counts on all strides, and not just on a 1.
static bool needsItsStrides(Access access) {
  Operation *op = access.getOwner();
  return isa<WindowOp>(op) ||
         (access.isWeights() &&
          cast<ConvOpInterface>(op).getGeometry().getTaps() > 1);
}

bool Uses::relocate(const View &from, const View &to) {
  Steps steps = getWriters(from.buffer);
  steps.insert_range(getReaders(from.buffer));
  std::vector<std::pair<Access, View>> changes;
  for (Operation *step : steps) {
    for (Access access : getAccesses(step)) {
      if (access.getBuffer() != from.buffer)
        continue;
      View view = access.getView();
      std::optional<View> moved = translate(view, from, to);
      if (!moved)
        return false;
      for (auto [before, after] : llvm::zip(view.strides, moved->strides))
        if (before != after && (before == 1 || needsItsStrides(access)))
          return false;
      changes.emplace_back(access, *moved);
    }
  }
  for (Operation *step : steps)
    remove(step);
  for (auto &[access, moved] : changes)
    access.setView(moved);
  for (Operation *step : steps)
    add(step);
  return true;
}

bool isPlaced(ProgramOp program) {
  return program.getThreaded() ||
         llvm::any_of(*program.getBody(), [](Operation &op) {
           return isa<AllocOp, ConstantOp>(op) &&
                  (op.hasAttr("offset") || op.hasAttr("slot"));
         });
}

} // namespace mlir::nn::cpu
