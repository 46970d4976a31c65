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
// after its last. One of a dynamic size takes the free slot that typically fits
// it best. The constants of all programs lie in a block of their own, in the
// order of use, and equal ones only once.
//
//===----------------------------------------------------------------------===//

#include "CPU/IR/Access.h"
#include "CPU/IR/Summary.h"
#include "CPU/Transforms/Passes.h"
#include "CPU/Transforms/Uses.h"
#include "Support/Memory.h"

#include <map>
#include <set>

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

/// The slots for buffers of dynamic sizes.
class Slots {
public:
  /// The smallest free slot that holds `bytes`, or else the largest.
  int64_t take(int64_t bytes) {
    if (unused.empty()) {
      sizes.push_back(bytes);
      return sizes.size() - 1;
    }
    auto best = unused.lower_bound({bytes, 0});
    int64_t slot =
        unused.extract(best == unused.end() ? --best : best).value().second;
    sizes[slot] = std::max(sizes[slot], bytes);
    return slot;
  }
  void release(int64_t slot) { unused.emplace(sizes[slot], slot); }

private:
  Shape sizes;
  /// Sizes, and the slots that have them.
  std::set<std::pair<int64_t, int64_t>> unused;
};

/// The block that holds the constants.
class WeightBlock {
public:
  explicit WeightBlock(int64_t end) : end(end) {}

  void add(ConstantOp constant);
  int64_t getBytes() const { return end; }

private:
  /// By their types and a few of their bytes.
  std::multimap<size_t, ConstantOp> constants;
  int64_t end;
};
} // namespace

void WeightBlock::add(ConstantOp constant) {
  Tensor data = *Tensor::fromAttribute(constant.getValue());
  ArrayRef<char> bytes = data.getBytes();
  size_t hash = llvm::hash_combine(constant.getType(), bytes.take_front(256),
                                   bytes.take_back(256));
  auto [first, last] = constants.equal_range(hash);
  // Bounds the time for many constants that differ only in their middles.
  for (int tries = 0; first != last && tries < 8; ++tries) {
    ConstantOp other = (--last)->second;
    if (other.getType() != constant.getType() ||
        Tensor::fromAttribute(other.getValue())->getBytes() != bytes)
      continue;
    if (other->getBlock() != constant->getBlock()) {
      constant.setOffset(other.getOffset());
      constants.emplace(hash, constant);
      return;
    }
    if (constant->isBeforeInBlock(other))
      other->moveBefore(constant);
    constant.replaceAllUsesWith(other.getBuffer());
    return constant.erase();
  }
  constant.setOffset(end);
  end += getRoom(constant);
  constants.emplace(hash, constant);
}

static void placeTemporaries(ProgramOp program) {
  Gaps gaps;
  Slots slots;
  for (const Lifetimes &step : getLifetimes(program)) {
    for (AllocOp alloc : step.begin) {
      if (alloc.getSize())
        alloc.setSlot(slots.take(program.estimate(getBytes(alloc))));
      else
        alloc.setOffset(gaps.take(getRoom(alloc)));
    }
    for (AllocOp alloc : step.end) {
      if (alloc.getSize())
        slots.release(*alloc.getSlot());
      else
        gaps.release(*alloc.getOffset(), getRoom(alloc));
    }
  }
}

namespace {
struct PlanArena : impl::PlanArenaPassBase<PlanArena> {
  void runOnOperation() override {
    WeightBlock weights(MemoryNeeds(getOperation()).weights);
    for (ProgramOp program : getOperation().getOps<ProgramOp>()) {
      if (isPlaced(program))
        continue;
      placeTemporaries(program);
      for (Operation *step : program.getSteps())
        for (Access read : getReads(step))
          if (auto constant = read.getBuffer().getDefiningOp<ConstantOp>();
              constant && !constant.getOffset())
            weights.add(constant);
      if (weights.getBytes() > maxWeightBytes) {
        emitError(program.getLoc(), "the packed weights take ")
            << formatMebibytes(weights.getBytes()) << ", over the limit of "
            << formatMebibytes(maxWeightBytes);
        return signalPassFailure();
      }
    }
  }
};
} // namespace

} // namespace mlir::nn::cpu
