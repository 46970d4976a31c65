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
// Each thread takes a share of each kernel between two barriers. A barrier
// is needed where a kernel touches memory that one since the last barrier has
// touched, and either writes it. Two serial kernels need none, since the same
// thread runs both. Buffers share the arena, so this goes by their offsets.
//
//===----------------------------------------------------------------------===//

#include "CPU/IR/Access.h"
#include "CPU/IR/Chains.h"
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
    auto alloc = access.getBuffer().getDefiningOp<AllocOp>();
    if (!alloc) {
      argument = access.getBuffer();
    } else if (alloc.getSlot()) {
      slot = alloc.getSlot();
    } else {
      begin = *alloc.getOffset();
      end = begin + getBytes(alloc).getConstant();
    }
  }

  bool conflictsWith(const Footprint &other) const {
    return (writes || other.writes) && !(isSerial && other.isSerial) &&
           argument == other.argument && slot == other.slot &&
           begin < other.end && other.begin < end;
  }

  /// Neither is set for the static part of the arena.
  Value argument;
  std::optional<uint64_t> slot;
  int64_t begin = 0, end = INT64_MAX;
  bool writes, isSerial;
};

struct InsertBarriers : impl::InsertBarriersPassBase<InsertBarriers> {
  void runOnOperation() override;
};
} // namespace

/// Decides whether the first thread runs `chain` alone.
static bool markIfSerial(const Chain &chain) {
  SymInt work = estimateWork(chain);
  bool isSerial = cast<KernelOpInterface>(chain.front()).getSerial() ||
                  (work.isConstant() && work.getConstant() < minSharedWork);
  for (Operation *step : chain)
    cast<KernelOpInterface>(step).setSerial(isSerial);
  return isSerial;
}

void InsertBarriers::runOnOperation() {
  ProgramOp program = getOperation();
  for (AllocOp alloc : program.getOps<AllocOp>()) {
    if (!alloc.isPlaced() && !alloc.use_empty()) {
      alloc.emitOpError("has no offset; run --cpu-plan-arena first");
      return signalPassFailure();
    }
  }
  for (BarrierOp old : llvm::make_early_inc_range(program.getOps<BarrierOp>()))
    old.erase();

  // Bounds the time that this takes for thousands of independent kernels.
  constexpr size_t maxPending = 256;
  SmallVector<Footprint> pending;
  for (const Chain &chain : getChains(program)) {
    bool isSerial = markIfSerial(chain), waits = pending.size() > maxPending;
    SmallVector<Footprint> own;
    for (Operation *step : chain)
      for (Access access : getAccesses(step))
        if (!isConstant(access.getBuffer()))
          own.emplace_back(access, isSerial);
    for (const Footprint &footprint : own)
      for (const Footprint &earlier : pending)
        waits |= footprint.conflictsWith(earlier);
    if (waits) {
      OpBuilder builder(chain.front());
      BarrierOp::create(builder, chain.front()->getLoc());
      pending.clear();
    }
    pending.append(own);
  }
  program.setThreaded(true);
}

} // namespace mlir::nn::cpu
