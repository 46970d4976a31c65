//===- Limits.cpp - Refuses what is too large, before it is built ---------===//

#include "Codegen/Limits.h"

#include "Support/Memory.h"
#include "mlir/IR/SymbolTable.h"
#include "llvm/ADT/DenseMap.h"

namespace mlir::nn::cpu {

namespace {
/// Measures each function as it would be with its calls inlined.
class CallMeter {
public:
  struct Size {
    int64_t ops = 0, depth = 0;
  };

  /// `above` counts the calls that lead to `function`.
  FailureOr<Size> measure(func::FuncOp function, int64_t above);

private:
  static constexpr int64_t maxDepth = 256, maxAddedOps = 1 << 20;

  SymbolTableCollection symbols;
  DenseMap<Operation *, Size> sizes;
  /// The ops that the functions so far have as they are written.
  int64_t written = 0;
};
} // namespace

FailureOr<CallMeter::Size> CallMeter::measure(func::FuncOp function,
                                              int64_t above) {
  // A function that is still open has size 0. Recursion is refused later.
  auto [known, isNew] = sizes.try_emplace(function);
  Size size = known->second;
  if (above + size.depth > maxDepth)
    return emitError(function.getLoc(), "calls of @")
           << function.getName() << " are nested deeper than the limit of "
           << maxDepth;
  if (!isNew)
    return size;
  WalkResult result = function.walk([&](Operation *op) {
    ++size.ops;
    ++written;
    auto call = dyn_cast<func::CallOp>(op);
    auto callee = call ? symbols.lookupNearestSymbolFrom<func::FuncOp>(
                             call, call.getCalleeAttr())
                       : nullptr;
    if (!callee)
      return WalkResult::advance();
    FailureOr<Size> inner = measure(callee, above + 1);
    if (failed(inner))
      return WalkResult::interrupt();
    size = {size.ops + inner->ops, std::max(size.depth, inner->depth + 1)};
    if (size.ops - written <= maxAddedOps)
      return WalkResult::advance();
    emitError(call.getLoc(), "inlining the calls of @")
        << function.getName() << " would add more than the limit of 2^20 ops";
    return WalkResult::interrupt();
  });
  if (result.wasInterrupted())
    return failure();
  return sizes[function] = size;
}

LogicalResult checkCalls(func::FuncOp entry) {
  return CallMeter().measure(entry, 0);
}

namespace {
/// Adds up tensors, and remembers the largest.
struct Tally {
  void add(const Buffer &buffer, int64_t bytes) {
    total = std::min(total + bytes, INT64_MAX / 2);
    if (bytes > largest) {
      largest = bytes;
      culprit = buffer.origin;
    }
  }
  InFlightDiagnostic refuse(Location otherwise) const {
    return emitError(culprit ? Location(culprit) : otherwise)
           << "with a tensor of " << formatMebibytes(largest) << ", ";
  }

  int64_t total = 0, largest = 0;
  LocationAttr culprit;
};
} // namespace

LogicalResult checkWeights(const Plan &plan, Location loc) {
  Tally tally;
  for (const std::unique_ptr<Node> &node : plan.nodes)
    if (const View &view = node->weights;
        view.buffer && view.buffer->kind == Buffer::Constant)
      tally.add(*view.buffer, view.getNumElements() * floatBytes);
  if (tally.total > maxWeightBytes)
    return tally.refuse(loc)
           << "the packed weights take " << formatMebibytes(tally.total)
           << ", over the limit of " << formatMebibytes(maxWeightBytes);
  // Each is copied once on its way.
  if (Objection objection = checkMemory(tally.total + tally.largest))
    return tally.refuse(loc) << "packing the weights " << objection->reason;
  return success();
}

LogicalResult checkArena(const Program &program, Location loc) {
  Tally tally;
  int64_t temporary = 0;
  for (const std::unique_ptr<Node> &node : program.plan.nodes) {
    for (const View *view : node->getWrites()) {
      const Buffer &buffer = *view->buffer;
      if (buffer.kind == Buffer::Arena)
        tally.add(buffer, buffer.getBytes());
      // Such a kernel may compute its result on the heap first.
      if (node->kind == Node::Opaque)
        temporary = std::max(temporary, buffer.getBytes());
    }
  }
  int64_t arena = program.plan.arenaBytes + temporary;
  Objection objection = checkMemory(arena + program.weightBytes);
  if (objection && arena < program.weightBytes)
    return emitError(loc, "with packed weights of ")
           << formatMebibytes(program.weightBytes) << ", the model "
           << objection->reason;
  if (objection)
    return tally.refuse(loc) << "the model " << objection->reason;
  return success();
}

} // namespace mlir::nn::cpu
