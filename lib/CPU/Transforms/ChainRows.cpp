//===- ChainRows.cpp - Makes one pass of the kernels of a norm or softmax -===//
//
//   cpu.reduce [197] over [768] ...  %x -> %mean
//   cpu.reduce [197] over [768] ...  %x, %mean -> %scale
//   cpu.map [197, 768] ...           %x, %mean, %scale -> %y
//
// becomes
//
//   cpu.reduce [197] over [768] ...
//   cpu.reduce [197] over [768] chained ...
//   cpu.map [197, 768] chained ...
//
// A thread then takes a few rows through all three. So it reads them from
// memory once, and needs no barriers in between.
//
//===----------------------------------------------------------------------===//

#include "CPU/IR/Chains.h"
#include "CPU/IR/Summary.h"
#include "CPU/Transforms/Passes.h"
#include "CPU/Transforms/Uses.h"

namespace mlir::nn::cpu {
#define GEN_PASS_DEF_CHAINROWSPASS
#include "CPU/Transforms/Passes.h.inc"

/// Whether the threads get enough rows to share, and each stays in cache.
static bool hasManyShortRows(KernelOpInterface kernel, ProgramOp program) {
  constexpr int64_t fewestRows = 16;
  std::optional<SymInt> rows = countRows(kernel);
  return rows && program.estimate(*rows) >= fewestRows &&
         estimateRowBytes(kernel) <= program.getTarget().getL2() / 8;
}

static bool touchesSameBuffer(Operation *first, Operation *second) {
  for (Access earlier : getAccesses(first))
    for (Access read : getReads(second))
      if (read.getBuffer() == earlier.getBuffer() &&
          !isConstant(read.getBuffer()))
        return true;
  return false;
}

namespace {
struct ChainRows : impl::ChainRowsPassBase<ChainRows> {
  void runOnOperation() override {
    ProgramOp program = getOperation();
    if (isPlaced(program) || llvm::any_of(program.getSteps(), isChained))
      return;
    Chain chain;
    for (auto kernel : program.getOps<KernelOpInterface>()) {
      bool follows = !chain.empty() && hasManyShortRows(kernel, program) &&
                     touchesSameBuffer(chain.back(), kernel) &&
                     mayFollow(chain, kernel);
      if (follows)
        kernel->setAttr("chained", UnitAttr::get(&getContext()));
      else
        chain.clear();
      chain.push_back(kernel);
    }
  }
};
} // namespace

} // namespace mlir::nn::cpu
