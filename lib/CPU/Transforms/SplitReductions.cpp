//===- SplitReductions.cpp - Lets threads share a long reduction ----------===//
//
//   cpu.reduce [1] over [96, 3136] ...
//
// becomes
//
//   cpu.reduce [1, 16] over [6, 3136] ... epilogue { cpu.store %sum, %tmp }
//   cpu.reduce [1] over [16] ... update { %0 = cpu.load %tmp ... } ...
//
// Threads share only the parallel loops of a kernel. The parts depend on the
// sizes alone, so the result is the same for any number of threads.
//
//===----------------------------------------------------------------------===//

#include "CPU/IR/Body.h"
#include "CPU/IR/Summary.h"
#include "CPU/Transforms/Passes.h"
#include "CPU/Transforms/Uses.h"

namespace mlir::nn::cpu {
#define GEN_PASS_DEF_SPLITREDUCTIONSPASS
#include "CPU/Transforms/Passes.h.inc"

/// Into how many equal parts to cut the reduced loop `dim`, if `op` is worth
/// it.
static std::optional<int64_t> countParts(ReduceOp op, int64_t dim) {
  constexpr int64_t fewResults = 4, mostParts = 16, fewestTerms = 8192;
  auto program = op->getParentOfType<ProgramOp>();
  SymInt results = product(op.getSizes());
  if (!results.isConstant() || results.getConstant() > fewResults ||
      program.estimate(estimateWork(op)) < minSharedWork)
    return std::nullopt;
  const SymInt &first = op.getReduced()[dim];
  int64_t terms = program.estimate(product(op.getReduced()));
  for (int64_t parts = std::min(mostParts, terms / fewestTerms); parts > 1;
       --parts)
    if (first.divide(parts))
      return parts;
  return std::nullopt;
}

static void split(ReduceOp op, arith::AtomicRMWKind combiner, int64_t dim,
                  int64_t parts) {
  ImplicitLocOpBuilder b(op.getLoc(), op);
  MLIRContext *context = op.getContext();
  Type type = op.getUpdate().getArgument(0).getType();
  SymShape sizes(op.getSizes()), reduced(op.getReduced().drop_front(dim));
  sizes.push_back(parts);
  reduced.front() = *reduced.front().divide(parts);
  Value buffer = AllocOp::create(b, type, product(sizes));
  ViewAttr partials = getViewAttr(context, View::getDense(buffer, sizes));

  auto first = ReduceOp::create(b, sizes, reduced, /*schedule=*/nullptr,
                                /*serial=*/false, /*label=*/nullptr);
  b.createBlock(&first.getInit());
  YieldOp::create(
      b, ValueRange(arith::ConstantOp::create(b, getIdentity(combiner, type))));
  first.getUpdate().takeBody(op.getUpdate());
  SmallVector<View> views = getLoopViews(first.getUpdate().front());
  for (View &view : views)
    view = *view.reshape(first.getLoops(1));
  setLoopViews(first.getUpdate().front(), views);
  Block *epilogue = b.createBlock(&first.getEpilogue(), {}, type, op.getLoc());
  StoreOp::create(b, epilogue->getArgument(0), buffer, partials);
  YieldOp::create(b);

  op.setReduced({parts});
  Value sum =
      b.createBlock(&op.getUpdate(), {}, type, op.getLoc())->getArgument(0);
  Value term = LoadOp::create(b, type, buffer, partials);
  YieldOp::create(b,
                  arith::getReductionOp(combiner, b, op.getLoc(), sum, term));
}

namespace {
struct SplitReductions : impl::SplitReductionsPassBase<SplitReductions> {
  void runOnOperation() override {
    if (isPlaced(getOperation()))
      return;
    for (ReduceOp op : getOperation().getOps<ReduceOp>()) {
      std::optional<Reduction> reduction =
          matchReduction(op.getUpdate().front());
      ArrayRef<SymInt> loops = op.getReduced();
      int64_t dim =
          llvm::find_if(loops.drop_back(),
                        [](const SymInt &size) { return size != 1; }) -
          loops.begin();
      if (std::optional<int64_t> parts = countParts(op, dim);
          parts && reduction && !op.getScheduleAttr())
        split(op, reduction->combiner, dim, *parts);
    }
  }
};
} // namespace

} // namespace mlir::nn::cpu
