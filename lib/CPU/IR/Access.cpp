//===- Access.cpp - How kernels touch buffers -----------------------------===//

#include "CPU/IR/Access.h"

#include "CPU/IR/Body.h"
#include "CPU/IR/Chains.h"
#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/MapVector.h"

namespace mlir::nn::cpu {

/// The name of the attribute, in every op that has one view.
constexpr llvm::StringLiteral viewName = "view";

View Access::getView() const {
  return cpu::getView(getBuffer(),
                      getOwner()->getAttrOfType<ViewAttr>(viewName));
}

void Access::setView(const View &view) const {
  operand->set(view.buffer);
  getOwner()->setAttr(viewName, getViewAttr(getOwner()->getContext(), view));
}

static SmallVector<Access> collectAccesses(Operation *step, bool writes) {
  SmallVector<Access> accesses;
  step->walk([&](Operation *op) {
    for (OpOperand &operand : op->getOpOperands())
      if (isa<MemRefType>(operand.get().getType()) &&
          Access(operand).isWrite() == writes)
        accesses.emplace_back(operand);
  });
  return accesses;
}

SmallVector<Access> getReads(Operation *step) {
  return collectAccesses(step, /*writes=*/false);
}

SmallVector<Access> getWrites(Operation *step) {
  return collectAccesses(step, /*writes=*/true);
}

SmallVector<Access> getAccesses(Operation *step) {
  SmallVector<Access> accesses = getReads(step);
  accesses.append(getWrites(step));
  return accesses;
}

void setPlainLoad(Region &region, const View &view) {
  LoadOp load = *region.getOps<LoadOp>().begin();
  Access(load.getBufferMutable()).setView(view);
  load.getResult().setType(getScalarType(view.buffer.getType()));
}

void addMap(ImplicitLocOpBuilder b, const View &to,
            function_ref<Value(ImplicitLocOpBuilder &)> compute) {
  auto map = MapOp::create(b, to.shape, /*schedule=*/nullptr, /*serial=*/false,
                           /*label=*/nullptr);
  b.createBlock(&map.getEpilogue());
  StoreOp::create(b, compute(b), to.buffer, getViewAttr(b.getContext(), to));
  YieldOp::create(b);
}

std::vector<Lifetimes> getLifetimes(ProgramOp program) {
  std::vector<Chain> chains = getChains(program);
  std::vector<Lifetimes> lifetimes(chains.size());
  llvm::MapVector<AllocOp, size_t> lastStep;
  for (auto [i, chain] : llvm::enumerate(chains))
    for (Operation *step : chain)
      for (Access access : getAccesses(step))
        if (auto alloc = access.getBuffer().getDefiningOp<AllocOp>();
            alloc && lastStep.insert_or_assign(alloc, i).second)
          lifetimes[i].begin.push_back(alloc);
  for (auto [alloc, i] : lastStep)
    lifetimes[i].end.push_back(alloc);
  return lifetimes;
}

void orderSteps(ProgramOp program, ArrayRef<Operation *> steps) {
  for (Operation *step : steps)
    step->moveBefore(program.getBody(), program.getBody()->end());
}

void eraseDeadCode(ProgramOp program) {
  DenseSet<Value> needed(program.getOutputs().begin(),
                         program.getOutputs().end());
  auto isDead = [&](Access write) {
    return !needed.contains(write.getBuffer()) ||
           write.getView().getNumElements() == 0;
  };
  SmallVector<Operation *> steps = program.getSteps();
  for (Operation *step : llvm::reverse(steps)) {
    SmallVector<Access> writes = getWrites(step);
    if (llvm::all_of(writes, isDead)) {
      step->erase();
      continue;
    }
    for (Access write : writes)
      if (isDead(write))
        write.getOwner()->erase();
    for (Region &region : step->getRegions())
      simplify(region.front());
    for (Access read : getReads(step))
      needed.insert(read.getBuffer());
  }
  for (Operation &op : llvm::make_early_inc_range(*program.getBody()))
    if (isa<AllocOp, ConstantOp>(op) && op.use_empty())
      op.erase();
}

} // namespace mlir::nn::cpu
