//===- PlanArena.cpp - Gives each buffer its offset -----------------------===//
//
//   %a = cpu.alloc : memref<20xf32>      written by kernel 1, read by 2
//   %b = cpu.alloc : memref<20xf32>      written by kernel 2, read by 3
//   %c = cpu.alloc : memref<20xf32>      written by kernel 3, read by 4
//
// becomes
//
//   %a = cpu.alloc offset 0 : memref<20xf32>
//   %b = cpu.alloc offset 128 : memref<20xf32>
//   %c = cpu.alloc offset 0 : memref<20xf32>
//
// A buffer takes the lowest gap that fits at its first use, and gives it back
// after its last. Constants lie in a block of their own, in the order of use.
//
//===----------------------------------------------------------------------===//

#include "CPU/IR/Access.h"
#include "CPU/IR/Summary.h"
#include "CPU/Transforms/Passes.h"
#include "CPU/Transforms/Uses.h"
#include "Support/Memory.h"

#include <map>

namespace mlir::nn::cpu {
#define GEN_PASS_DEF_PLANARENAPASS
#include "CPU/Transforms/Passes.h.inc"

namespace {
/// The parts of the arena that no live buffer takes.
class Gaps {
public:
  /// Taking the lowest gap keeps reusing memory that is still in cache.
  int64_t take(int64_t bytes) {
    auto gap = llvm::find_if(
        ends, [&](auto entry) { return entry.second - entry.first >= bytes; });
    auto [start, end] = *gap;
    ends.erase(gap);
    if (start + bytes < end)
      ends[start + bytes] = end;
    return start;
  }
  void release(int64_t start, int64_t bytes) {
    int64_t end = start + bytes;
    if (auto above = ends.extract(end))
      end = above.mapped();
    auto next = ends.lower_bound(start);
    if (next != ends.begin() && std::prev(next)->second == start)
      start = std::prev(next)->first;
    ends[start] = end;
  }

private:
  /// By their starts.
  std::map<int64_t, int64_t> ends{{0, INT64_MAX}};
};
} // namespace

static void placeTemporaries(ProgramOp program) {
  Gaps gaps;
  for (const Lifetimes &step : getLifetimes(program)) {
    for (AllocOp alloc : step.begin)
      alloc.setOffset(gaps.take(getRoom(alloc)));
    for (AllocOp alloc : step.end)
      gaps.release(*alloc.getOffset(), getRoom(alloc));
  }
}

/// Returns the bytes that they take.
static int64_t placeConstants(ProgramOp program) {
  int64_t end = 0;
  for (Operation *step : program.getSteps()) {
    for (Access read : getReads(step)) {
      auto constant = read.getBuffer().getDefiningOp<ConstantOp>();
      if (!constant || constant.getOffset())
        continue;
      constant.setOffset(end);
      end += getRoom(constant);
    }
  }
  return end;
}

namespace {
struct PlanArena : impl::PlanArenaPassBase<PlanArena> {
  void runOnOperation() override {
    ProgramOp program = getOperation();
    if (isPlaced(program))
      return;
    placeTemporaries(program);
    if (int64_t bytes = placeConstants(program); bytes > maxWeightBytes) {
      emitError(program.getLoc(), "the packed weights take ")
          << formatMebibytes(bytes) << ", over the limit of "
          << formatMebibytes(maxWeightBytes);
      signalPassFailure();
    }
  }
};
} // namespace

} // namespace mlir::nn::cpu
