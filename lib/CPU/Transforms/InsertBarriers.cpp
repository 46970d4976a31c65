//===- InsertBarriers.cpp - Lets several threads run a program together ---===//
//
//   cpu.program ... {                  cpu.program ... threaded {
//     cpu.contraction  %in -> %a         cpu.contraction  %in -> %a
//     cpu.contraction  %in -> %b         cpu.contraction  %in -> %b
//     cpu.reduce       %a -> %c   ==>    cpu.barrier
//     cpu.map          %c -> %out        cpu.reduce serial  %a -> %c
//   }                                    cpu.map serial     %c -> %out
//                                      }
//
// Every thread goes through all kernels, and takes a share of each. A barrier
// is needed where a kernel touches memory that one since the last barrier has
// touched, and either writes it. Two serial kernels need none, since the same
// thread runs both. Buffers share the arena, so this goes by their offsets.
//
//===----------------------------------------------------------------------===//

#include "CPU/IR/Access.h"
#include "CPU/IR/Summary.h"
#include "CPU/Transforms/Passes.h"

namespace mlir::nn::cpu {
#define GEN_PASS_DEF_INSERTBARRIERSPASS
#include "CPU/Transforms/Passes.h.inc"

namespace {
/// Memory that a step touches.
struct Footprint {
  Footprint(Access access, bool isSerial)
      : writes(access.isWrite()), isSerial(isSerial) {
    if (auto alloc = access.getBuffer().getDefiningOp<AllocOp>())
      begin = *alloc.getOffset();
    else
      argument = access.getBuffer();
    end = begin + getBytes(access.getBuffer());
  }

  bool conflictsWith(const Footprint &other) const {
    return (writes || other.writes) && !(isSerial && other.isSerial) &&
           argument == other.argument && begin < other.end && other.begin < end;
  }

  /// Null for the arena.
  Value argument;
  int64_t begin = 0, end;
  bool writes, isSerial;
};

struct InsertBarriers : impl::InsertBarriersPassBase<InsertBarriers> {
  void runOnOperation() override;
};
} // namespace

/// Decides whether the first thread runs `step` alone.
static bool markIfSerial(Operation *step) {
  // Below this, a barrier costs more than a second thread saves.
  constexpr int64_t minSharedWork = 16384;
  auto kernel = dyn_cast<KernelOpInterface>(step);
  if (kernel && estimateWork(kernel) < minSharedWork)
    kernel.setSerial(true);
  return !kernel || kernel.getSerial();
}

void InsertBarriers::runOnOperation() {
  ProgramOp program = getOperation();
  for (AllocOp alloc : program.getOps<AllocOp>()) {
    if (!alloc.getOffset() && !alloc.use_empty()) {
      alloc.emitOpError("has no offset; run --cpu-plan-arena first");
      return signalPassFailure();
    }
  }
  for (BarrierOp old : llvm::make_early_inc_range(program.getOps<BarrierOp>()))
    old.erase();

  // Bounds the time that this takes for thousands of independent kernels.
  constexpr size_t maxPending = 256;
  SmallVector<Footprint> pending;
  for (Operation *step : program.getSteps()) {
    bool isSerial = markIfSerial(step), waits = pending.size() > maxPending;
    SmallVector<Footprint> own;
    for (Access access : getAccesses(step))
      if (!isConstant(access.getBuffer()))
        own.emplace_back(access, isSerial);
    for (const Footprint &footprint : own)
      for (const Footprint &earlier : pending)
        waits |= footprint.conflictsWith(earlier);
    if (waits) {
      OpBuilder builder(step);
      BarrierOp::create(builder, step->getLoc());
      pending.clear();
    }
    pending.append(own);
  }
  program.setThreaded(true);
}

} // namespace mlir::nn::cpu
