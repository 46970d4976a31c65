//===- ForwardKeys.cpp - Lets attention read its cache in place -----------===//
//
//   cpu.map [3, 4, s0, 64]    each of the 3 heads of %cache, 4 times -> %wide
//   cpu.map [12, s0, 64]      %wide * 0.35 -> %keys
//   cpu.attention [12, s1]    %queries, %keys, ...
//
// becomes
//
//   cpu.attention [3, 4, s1]  %queries * 0.35, %cache, ...
//
// That is how PyTorch exports grouped heads and its scale. In a step of a
// language model, each of those maps takes longer than the attention itself.
//
//===----------------------------------------------------------------------===//

#include "CPU/IR/Body.h"
#include "CPU/Transforms/Expression.h"
#include "CPU/Transforms/Passes.h"
#include "mlir/IR/Matchers.h"

#include <cmath>

namespace mlir::nn::cpu {
#define GEN_PASS_DEF_FORWARDKEYSPASS
#include "CPU/Transforms/Passes.h.inc"

static View getLoaded(Region &region) { return *getPlainLoad(region.front()); }

/// If a map scales the keys by a constant, scales the queries instead.
static bool moveScale(const Uses &uses, AttentionOp op) {
  View keys = getLoaded(op.getKey());
  StoreOp store = getOnlyStore(uses, keys.buffer);
  auto product =
      store ? store.getValue().getDefiningOp<arith::MulFOp>() : nullptr;
  if (!product || !isa<MapOp>(store->getParentOp()))
    return false;
  Value element = product.getLhs(), factor = product.getRhs();
  if (matchPattern(element, m_Constant()))
    std::swap(element, factor);
  auto load = element.getDefiningOp<LoadOp>();
  FloatAttr scale;
  if (!load || isOverwritten(load.getBuffer()) ||
      !matchPattern(factor, m_Constant(&scale)))
    return false;
  // A factor in this range makes no query overflow, and takes few of its bits.
  double size = std::abs(scale.getValueAsDouble());
  std::optional<View> source =
      translate(keys, getView(store.getBuffer(), store.getView()),
                getView(load.getBuffer(), load.getView()));
  if (!source || !(size >= 0x1p-10 && size <= 1))
    return false;
  setPlainLoad(op.getKey(), skipCopies(uses, *source));
  Operation *yield = op.getQuery().front().getTerminator();
  ImplicitLocOpBuilder b(op.getLoc(), yield);
  factor = arith::ConstantOp::create(b, scale);
  yield->setOperand(0, arith::MulFOp::create(b, yield->getOperand(0), factor));
  return true;
}

/// Cuts dimension `dim` into runs of `count`.
static View splitDim(View view, int64_t dim, int64_t count) {
  view.shape.insert(view.shape.begin() + dim, *view.shape[dim].divide(count));
  view.shape[dim + 1] = count;
  view.strides.insert(view.strides.begin() + dim, view.strides[dim] * count);
  return view;
}

/// If the keys are a copy that repeats each head, gives the heads that share
/// one a loop of their own.
static bool splitHeads(const Uses &uses, AttentionOp op) {
  constexpr int64_t maxHeads = 256;
  View keys = getLoaded(op.getKey());
  for (int64_t dim = 0; dim + 2 < keys.getRank(); ++dim) {
    int64_t heads =
        keys.shape[dim].isConstant() ? keys.shape[dim].getConstant() : 0;
    for (int64_t count = 2; count < heads && heads <= maxHeads; ++count) {
      auto split = [&](const View &view) { return splitDim(view, dim, count); };
      if (heads % count != 0 ||
          skipCopies(uses, split(keys)).buffer == keys.buffer)
        continue;
      for (Region &region : op->getRegions())
        setLoopViews(region.front(),
                     llvm::map_to_vector(getLoopViews(region.front()), split));
      op.setSizes(split(View::getDense(nullptr, op.getSizes())).shape);
      for (Region *region : {&op.getKey(), &op.getValue()})
        setPlainLoad(*region, skipCopies(uses, getLoaded(*region)));
      return true;
    }
  }
  return false;
}

namespace {
struct ForwardKeys : impl::ForwardKeysPassBase<ForwardKeys> {
  void runOnOperation() override {
    ProgramOp program = getOperation();
    if (program.getOps<AttentionOp>().empty() || isPlaced(program))
      return;
    // Only the writers are needed, and those stay.
    Uses uses(program);
    bool hasChanged = false;
    for (AttentionOp op : program.getOps<AttentionOp>()) {
      if (op.getScheduleAttr())
        continue;
      hasChanged |= moveScale(uses, op);
      hasChanged |= splitHeads(uses, op);
    }
    if (hasChanged)
      eraseDeadCode(program);
  }
};
} // namespace

} // namespace mlir::nn::cpu
