//===- Chains.cpp - Kernels that take turns on the same rows --------------===//

#include "CPU/IR/Chains.h"

#include "CPU/IR/Access.h"

namespace mlir::nn::cpu {

bool isChained(Operation *step) {
  if (auto map = dyn_cast<MapOp>(step))
    return map.getChained();
  auto reduce = dyn_cast<ReduceOp>(step);
  return reduce && reduce.getChained();
}

std::vector<Chain> getChains(ProgramOp program) {
  std::vector<Chain> chains;
  for (Operation *step : program.getSteps()) {
    if (chains.empty() || !isChained(step))
      chains.emplace_back();
    chains.back().push_back(step);
  }
  return chains;
}

/// How many of the first loops of `step` count its rows.
static std::optional<int64_t> getRowRank(Operation *step) {
  if (auto map = dyn_cast<MapOp>(step))
    if (map.getSchedule() && !map.getSchedule()->getTransposes())
      return map.getSizes().size() - 1;
  if (auto reduce = dyn_cast<ReduceOp>(step))
    if (int64_t rank = reduce.getSizes().size();
        reduce.getSchedule() && reduce.getSchedule()->getDim() >= rank)
      return rank;
  return std::nullopt;
}

std::optional<SymInt> countRows(Operation *step) {
  std::optional<int64_t> rank = getRowRank(step);
  if (!rank)
    return std::nullopt;
  return product(ArrayRef(cast<KernelOpInterface>(step).getParallelLoops())
                     .take_front(*rank));
}

int64_t estimateRowBytes(Operation *step) {
  auto program = cast<ProgramOp>(step->getParentOp());
  SymShape loops = cast<KernelOpInterface>(step).getLoops(isa<ReduceOp>(step));
  int64_t rows = std::max<int64_t>(program.estimate(*countRows(step)), 1);
  return std::max<int64_t>(program.estimate(product(loops)) / rows, 1) *
         floatBytes;
}

/// The view of `access` with one dimension for its rows, and without those that
/// stay on one element of a row.
static std::optional<View> getRows(Access access) {
  Operation *step = access.getOwner()->getParentOp();
  if (isa<GatherOp>(access.getOwner()))
    return std::nullopt;
  View view = access.getView();
  int64_t rank = *getRowRank(step);
  std::optional<View> rows =
      view.select(llvm::to_vector(llvm::seq(rank))).reshape(*countRows(step));
  for (int64_t dim : llvm::seq(rank, view.getRank()))
    if (rows && view.strides[dim] != 0)
      rows->addDim(view.shape[dim], view.strides[dim]);
  return rows;
}

bool mayFollow(ArrayRef<Operation *> chain, Operation *next) {
  constexpr size_t longest = 8;
  auto writesOnce = [](Operation *step) {
    return llvm::none_of(getWrites(step), [](Access write) {
      return isOverwritten(write.getBuffer());
    });
  };
  if (chain.size() == longest || !countRows(next) ||
      countRows(next) != countRows(chain.back()) || !writesOnce(next) ||
      !writesOnce(chain.back()))
    return false;
  for (Access read : getReads(next))
    for (Operation *step : chain)
      for (Access write : getWrites(step))
        if (write.getBuffer() == read.getBuffer() &&
            !(getRows(read) && getRows(read) == getRows(write)))
          return false;
  return true;
}

LogicalResult verifyChains(ProgramOp program) {
  Chain chain;
  for (Operation &op : *program.getBody()) {
    if (isa<AllocOp, ConstantOp>(op))
      continue;
    if (!isChained(&op))
      chain.clear();
    else if (chain.empty() || !mayFollow(chain, &op))
      return op.emitOpError("cannot be chained to the kernel before it");
    chain.push_back(&op);
  }
  return success();
}

} // namespace mlir::nn::cpu
