//===- ElideCopies.cpp - Computes the source of a copy in place -----------===//
//
//   cpu.contraction ... {
//     cpu.store %sum, %part <sizes [50, 24] strides [24, 1]>
//   }
//   cpu.map {
//     %0 = cpu.load %part <sizes [50, 24] strides [24, 1]>
//     cpu.store %0, %whole <sizes [50, 24] strides [40, 1] offset 16>
//   }
//
// becomes
//
//   cpu.contraction ... {
//     cpu.store %sum, %whole <sizes [50, 24] strides [40, 1] offset 16>
//   }
//
// All other readers of %part follow it into %whole, which is what fusion cannot
// do. The copy stays if one of them would lose its contiguous vectors. An
// output may be the destination too, so the cache of keys that a language model
// extends and returns is written only once.
//
//===----------------------------------------------------------------------===//

#include "CPU/IR/Body.h"
#include "CPU/Transforms/Passes.h"
#include "CPU/Transforms/Uses.h"

namespace mlir::nn::cpu {
#define GEN_PASS_DEF_ELIDECOPIESPASS
#include "CPU/Transforms/Passes.h.inc"

static void elideCopies(ProgramOp program) {
  auto isMovable = [](const View &view) {
    return isTemporary(view.buffer) && !isOverwritten(view.buffer);
  };
  orderSteps(program, program.getSteps());
  Uses uses(program);
  for (MapOp map : llvm::make_early_inc_range(program.getOps<MapOp>())) {
    if (!isCopy(map.getEpilogueBlock()))
      continue;
    View from = getReads(map)[0].getView(), to = getWrites(map)[0].getView();
    if (isMovable(from) && (isMovable(to) || isOutput(to.buffer)) &&
        from.buffer != to.buffer && uses.relocate(from, to)) {
      uses.remove(map);
      map.erase();
    }
  }
  eraseDeadCode(program);
}

namespace {
struct ElideCopies : impl::ElideCopiesPassBase<ElideCopies> {
  void runOnOperation() override {
    if (!isPlaced(getOperation()))
      elideCopies(getOperation());
  }
};
} // namespace

} // namespace mlir::nn::cpu
