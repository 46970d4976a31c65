//===- Fuse.cpp - Moves maps into the kernels before and after them -------===//
//
//   cpu.contraction ... epilogue { ^bb0(%sum): cpu.store %sum, %tmp }
//   cpu.map {
//     %0 = cpu.load %tmp
//     %1 = math.tanh %0
//     cpu.store %1, %out
//   }
//
// becomes
//
//   cpu.contraction ... epilogue {
//   ^bb0(%sum):
//     %1 = math.tanh %sum
//     cpu.store %1, %out
//   }
//
// A map is fused into its producers, the kernels that write its input, or else
// into its consumers, which then compute each element where they loaded it.
// Both remove a pass over memory. The map's views are translated to the other
// kernel's loops, so reshapes, transposes and slices in between do not matter.
//
// Throughout, all writers of a buffer run before all of its readers.
//
//===----------------------------------------------------------------------===//

#include "CPU/IR/Body.h"
#include "CPU/IR/Schedule.h"
#include "CPU/Transforms/Passes.h"
#include "CPU/Transforms/Uses.h"
#include "mlir/IR/IRMapping.h"

namespace mlir::nn::cpu {
#define GEN_PASS_DEF_FUSEPASS
#include "CPU/Transforms/Passes.h.inc"

/// Beyond this, the registers that a body spills cost more than a pass.
constexpr int64_t maxFusedValues = 96;

static int64_t countValues(Block &body) {
  return body.getNumArguments() + llvm::count_if(body, [](Operation &op) {
           return op.getNumResults() != 0;
         });
}

namespace {
/// A map's body over the loops of another kernel.
struct Site {
  /// The store that the body follows, or the load that it replaces.
  Operation *op;
  SmallVector<View> views;
};
} // namespace

/// Whether vectors along the last loop are loaded and stored whole.
static bool suitsVectors(const View &view) {
  return !view.buffer || (isConstant(view.buffer) && view.isStatic()) ||
         view.strides.back() == 0 || view.strides.back() == 1;
}

/// Where `map` would go for `access`, whose buffer the map sees as `shared`.
static std::optional<Site> findSite(MapOp map, const View &shared,
                                    Access access) {
  Site site{access.getOwner(), getLoopViews(map.getEpilogueBlock())};
  bool needsVectors = isa<ConvOpInterface, AttentionOp>(site.op->getParentOp());
  View view = access.getView();
  for (View &own : site.views) {
    std::optional<View> moved = translate(view, shared, own);
    if (!moved || (needsVectors && !suitsVectors(*moved)))
      return std::nullopt;
    own = *moved;
  }
  return site;
}

/// Copies the body of `map` to just behind the site, and returns the copies.
static SmallVector<Operation *> cloneAt(MapOp map, const Site &site) {
  Region copy;
  IRMapping mapping;
  map.getEpilogue().cloneInto(&copy, mapping);
  setLoopViews(copy.front(), site.views);
  SmallVector<Operation *> ops(
      llvm::make_pointer_range(copy.front().without_terminator()));
  for (Operation *op : llvm::reverse(ops))
    op->moveAfter(site.op);
  return ops;
}

/// Null unless `step` is a map that may run at another time.
static MapOp getMovableMap(Operation *step) {
  auto map = dyn_cast<MapOp>(step);
  if (!map)
    return nullptr;
  auto stores = map.getEpilogueBlock().getOps<StoreOp>();
  bool isMovable = !stores.empty() && llvm::none_of(stores, [](StoreOp store) {
    return isOverwritten(store.getBuffer());
  });
  return isMovable ? map : nullptr;
}

namespace {
class Fuser {
public:
  explicit Fuser(ProgramOp program)
      : program(program), steps(program.getSteps()), uses(program) {
    for (auto [i, step] : llvm::enumerate(steps))
      times[step] = i;
  }

  void run();

private:
  /// With `keepsStores`, a producer may go on storing its old result for other
  /// readers.
  void fuseAllIntoProducers(bool keepsStores);
  Uses::Steps fuseIntoProducers(MapOp map, bool keepsStores);
  bool fuseIntoWriters(MapOp map, const View &input, bool keepsStores);
  std::optional<int64_t> findTime(Operation *writer, MapOp map, Value buffer);
  void fuseIntoConsumers(MapOp map);
  /// Leaves `map` without an effect, for `eraseDeadCode`.
  void retire(MapOp map);

  int64_t getReadyTime(Value buffer) const {
    int64_t time = -1;
    for (Operation *writer : uses.getWriters(buffer))
      time = std::max(time, times.lookup(writer));
    return time;
  }

  ProgramOp program;
  SmallVector<Operation *> steps;
  Uses uses;
  /// Steps that share a time do not depend on each other.
  DenseMap<Operation *, int64_t> times;
};
} // namespace

void Fuser::retire(MapOp map) {
  uses.remove(map);
  for (Access write : getWrites(map))
    write.getOwner()->erase();
}

/// When `writer` can run with `map` as its epilogue: at its own time if the
/// map's other inputs are ready by then, or else at the map's time.
std::optional<int64_t> Fuser::findTime(Operation *writer, MapOp map,
                                       Value buffer) {
  if (llvm::all_of(getReads(map), [&](Access read) {
        return read.getBuffer() == buffer ||
               getReadyTime(read.getBuffer()) < times.lookup(writer);
      }))
    return times.lookup(writer);
  for (Access write : getWrites(writer))
    for (Operation *reader : uses.getReaders(write.getBuffer()))
      if (times.lookup(reader) <= times.lookup(map) &&
          (reader != map || write.getBuffer() != buffer))
        return std::nullopt;
  return times.lookup(map);
}

bool Fuser::fuseIntoWriters(MapOp map, const View &input, bool keepsStores) {
  Value buffer = input.buffer;
  Block &body = map.getEpilogueBlock();
  Uses::Steps writers = uses.getWriters(buffer);
  bool isOnlyReader = uses.getReaders(buffer).size() == 1;
  // A copy of a shared buffer is better left to --cpu-elide-copies.
  if (!isOnlyReader && (!keepsStores || writers.size() != 1 || isCopy(body)))
    return false;
  for (Access read : getReads(map))
    if (read.getBuffer() == buffer &&
        !(isa<LoadOp>(read.getOwner()) && read.getView() == input))
      return false;

  SmallVector<Site, 1> sites;
  SmallVector<int64_t, 1> newTimes;
  for (Operation *writer : writers) {
    auto kernel = cast<KernelOpInterface>(writer);
    std::optional<int64_t> time = findTime(writer, map, buffer);
    if (!time || countValues(kernel.getEpilogueBlock()) + countValues(body) >
                     maxFusedValues)
      return false;
    newTimes.push_back(*time);
    for (Access write : getWrites(writer)) {
      if (isOverwritten(write.getBuffer()))
        return false;
      if (write.getBuffer() != buffer)
        continue;
      std::optional<Site> site = findSite(map, input, write);
      if (!site)
        return false;
      sites.push_back(std::move(*site));
    }
  }

  for (Operation *writer : writers)
    uses.remove(writer);
  for (const Site &site : sites) {
    auto store = cast<StoreOp>(site.op);
    for (Operation *op : cloneAt(map, site))
      if (auto load = dyn_cast<LoadOp>(op); load && load.getBuffer() == buffer)
        load.replaceAllUsesWith(store.getValue());
    if (isOnlyReader)
      store.erase();
  }
  retire(map);
  for (auto [writer, time] : llvm::zip(writers, newTimes)) {
    simplify(cast<KernelOpInterface>(writer).getEpilogueBlock());
    times[writer] = time;
    uses.add(writer);
  }
  return true;
}

/// Returns the kernels that took `map` in. The input that is ready last is
/// tried first.
Uses::Steps Fuser::fuseIntoProducers(MapOp map, bool keepsStores) {
  SmallVector<std::pair<int64_t, LoadOp>> loads;
  for (LoadOp load : map.getEpilogueBlock().getOps<LoadOp>())
    if (int64_t time = getReadyTime(load.getBuffer()); time >= 0)
      loads.emplace_back(time, load);
  llvm::sort(loads, [](const auto &a, const auto &b) {
    return a.first != b.first ? a.first > b.first
                              : a.second->isBeforeInBlock(b.second);
  });
  for (LoadOp load : llvm::make_second_range(loads)) {
    View input = getView(load.getBuffer(), load.getView());
    Uses::Steps writers = uses.getWriters(input.buffer);
    if (fuseIntoWriters(map, input, keepsStores))
      return writers;
  }
  return {};
}

void Fuser::fuseAllIntoProducers(bool keepsStores) {
  for (Operation *step : steps) {
    // A map that takes in another may have become its input's only reader.
    SmallVector<Operation *> worklist = {step};
    while (!worklist.empty())
      if (MapOp map = getMovableMap(worklist.pop_back_val()))
        llvm::append_range(worklist, fuseIntoProducers(map, keepsStores));
  }
}

/// Whether the kernel could compute the element where `read` loads it.
static bool canCompute(Access read) {
  Operation *op = read.getOwner();
  if (!isa<LoadOp>(op))
    return false;
  auto kernel = cast<KernelOpInterface>(op->getParentOp());
  if (op->getBlock() == &kernel.getEpilogueBlock())
    return true;
  if (auto reduce = dyn_cast<ReduceOp>(*kernel))
    return op->getParentRegion() == &reduce.getUpdate();
  if (auto attention = dyn_cast<AttentionOp>(*kernel))
    return op->getParentRegion() == &attention.getQuery();
  auto contraction = dyn_cast<ContractionOp>(*kernel);
  return contraction && op->getParentRegion() == &contraction.getPrologue() &&
         mayComputeInPrologue(contraction.getGeometry());
}

/// Whether computing the elements of `map` twice costs less than storing them:
/// it adds, multiplies or compares one tensor and what is broadcast, as a norm
/// does when it takes off the mean.
static bool isCheap(MapOp map) {
  Block &body = map.getEpilogueBlock();
  auto isWhole = [](Access read) { return read.getView().isInjective(); };
  return countArithmetic(body) == 1 &&
         llvm::count_if(getReads(map), isWhole) == 1 &&
         llvm::any_of(body, [](Operation &op) {
           return isa<arith::AddFOp, arith::SubFOp, arith::MulFOp,
                      arith::CmpFOp>(op);
         });
}

void Fuser::fuseIntoConsumers(MapOp map) {
  SmallVector<Access> writes = getWrites(map);
  Value buffer = writes[0].getBuffer();
  if (writes.size() != 1 || !isTemporary(buffer) ||
      uses.getWriters(buffer).size() != 1)
    return;
  View output = writes[0].getView();
  Uses::Steps readers = uses.getReaders(buffer);
  SmallVector<Site, 1> sites;
  llvm::SmallDenseMap<Block *, int64_t> values;
  // A reduction waits for its loads, and has time to compute a cheap map again.
  int64_t repeats =
      isCheap(map) ? llvm::count_if(readers, llvm::IsaPred<ReduceOp>) : 0;
  SymInt spare = output.getNumElements() * (1 + repeats);
  for (Operation *reader : readers) {
    for (Access read : getReads(reader)) {
      if (read.getBuffer() != buffer)
        continue;
      // Otherwise no element may be computed twice.
      spare = spare - read.getView().getNumElements();
      if (!spare.isNonNegative(output.shape) || !canCompute(read))
        return;
      Block *body = read.getOwner()->getBlock();
      int64_t &count =
          values.try_emplace(body, countValues(*body)).first->second;
      count += countValues(map.getEpilogueBlock()) - 1;
      std::optional<Site> site = findSite(map, output, read);
      if (!site || count > maxFusedValues)
        return;
      sites.push_back(std::move(*site));
    }
  }

  for (Operation *reader : readers)
    uses.remove(reader);
  for (const Site &site : sites) {
    for (Operation *op : cloneAt(map, site)) {
      if (auto store = dyn_cast<StoreOp>(op)) {
        site.op->getResult(0).replaceAllUsesWith(store.getValue());
        store.erase();
      }
    }
  }
  retire(map);
  for (Operation *reader : readers) {
    for (Region &region : reader->getRegions())
      simplify(region.front());
    uses.add(reader);
  }
}

/// Whether all writers of a buffer precede its readers, and no output has any.
/// Eliding copies can end both.
static bool suitsFusion(ProgramOp program) {
  DenseSet<Value> read;
  for (Operation *step : program.getSteps()) {
    for (Access access : getAccesses(step)) {
      Value buffer = access.getBuffer();
      if (access.isWrite() ? read.contains(buffer) : isOutput(buffer))
        return false;
      if (!access.isWrite())
        read.insert(buffer);
    }
  }
  return true;
}

void Fuser::run() {
  fuseAllIntoProducers(/*keepsStores=*/false);
  for (Operation *step : llvm::reverse(steps))
    if (MapOp map = getMovableMap(step))
      fuseIntoConsumers(map);
  fuseAllIntoProducers(/*keepsStores=*/false);
  fuseAllIntoProducers(/*keepsStores=*/true);
  llvm::sort(steps, [&](Operation *a, Operation *b) {
    int64_t first = times.lookup(a), second = times.lookup(b);
    return first != second ? first < second : a->isBeforeInBlock(b);
  });
  orderSteps(program, steps);
  eraseDeadCode(program);
}

namespace {
struct Fuse : impl::FusePassBase<Fuse> {
  void runOnOperation() override {
    if (!isPlaced(getOperation()) && suitsFusion(getOperation()))
      Fuser(getOperation()).run();
  }
};
} // namespace

} // namespace mlir::nn::cpu
