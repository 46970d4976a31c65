//===- MemoryLimits.cpp - Refuses what is too large, before it is built ---===//

#include "CPU/Transforms/MemoryLimits.h"

#include "CPU/IR/Summary.h"
#include "Support/Memory.h"

namespace mlir::nn::cpu {

namespace {
/// Adds up tensors, and remembers the largest.
struct Tally {
  void add(Value buffer, int64_t bytes) {
    total = std::min(total + bytes, INT64_MAX / 2);
    if (bytes > largest) {
      largest = bytes;
      loc = buffer.getLoc();
    }
  }
  InFlightDiagnostic refuse() const {
    return emitError(loc) << "with a tensor of " << formatMebibytes(largest)
                          << ", ";
  }

  Location loc;
  int64_t total = 0, largest = 0;
};
} // namespace

LogicalResult checkRoomToPack(ProgramOp program) {
  Tally tally{program.getLoc()};
  for (auto op : program.getOps<ConvOpInterface>())
    if (View view = op.getWeightView(); view.buffer && isConstant(view.buffer))
      tally.add(view.buffer, view.getNumElements().getConstant() *
                                 Tensor::getElementSize(
                                     getScalarType(view.buffer.getType())));
  if (tally.total > maxWeightBytes)
    return tally.refuse() << "the packed weights take "
                          << formatMebibytes(tally.total)
                          << ", over the limit of "
                          << formatMebibytes(maxWeightBytes);
  // Each is copied once on its way.
  if (Objection objection = checkMemory(tally.total + tally.largest))
    return tally.refuse() << "packing the weights " << objection->reason;
  return success();
}

LogicalResult checkRoomToRun(ModuleOp module) {
  Tally tally{module.getLoc()};
  module.walk([&](AllocOp alloc) {
    if (!alloc.getSize())
      tally.add(alloc, getBytes(alloc).getConstant());
  });
  MemoryNeeds needs(module);
  int64_t arena = needs.arena, weights = needs.weights;
  Objection objection = checkMemory(arena + weights);
  if (objection && arena < weights)
    return emitError((*module.getOps<ProgramOp>().begin()).getLoc(),
                     "with packed weights of ")
           << formatMebibytes(weights) << ", the model " << objection->reason;
  if (objection)
    return tally.refuse() << "the model " << objection->reason;
  return success();
}

} // namespace mlir::nn::cpu
