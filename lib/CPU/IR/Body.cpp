//===- Body.cpp - The scalar code in the regions of a kernel --------------===//

#include "CPU/IR/Body.h"

#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/TypeSwitch.h"

#include <limits>
#include <unordered_map>

namespace mlir::nn::cpu {

using arith::AtomicRMWKind;

bool isLanewise(Operation *op) {
  auto isPlain = [](Type type) {
    return Tensor::supportsElementType(getElementTypeOrSelf(type)) &&
           !isa<VectorType>(type);
  };
  return isa_and_present<arith::ArithDialect, math::MathDialect>(
             op->getDialect()) &&
         op->hasTrait<OpTrait::Elementwise>() && op->getNumResults() == 1 &&
         isPlain(op->getResult(0).getType()) &&
         llvm::all_of(op->getOperandTypes(), isPlain);
}

bool isArithmetic(Operation &op) { return op.hasTrait<OpTrait::Elementwise>(); }

int64_t countArithmetic(Block &body) {
  return llvm::count_if(body, isArithmetic);
}

bool isLong(Block &body) {
  constexpr int64_t maxInlineOps = 6;
  return countArithmetic(body) > maxInlineOps ||
         llvm::any_of(body, [](Operation &op) {
           return isa<math::MathDialect>(op.getDialect()) || isa<GatherOp>(op);
         });
}

std::optional<View> getPlainLoad(Block &body) {
  auto load = dyn_cast<LoadOp>(body.front());
  if (!load ||
      !llvm::all_of(llvm::drop_begin(body), llvm::IsaPred<StoreOp, YieldOp>))
    return std::nullopt;
  return getView(load.getBuffer(), load.getView());
}

bool isCopy(Block &body) {
  return body.getNumArguments() == 0 && getPlainLoad(body) &&
         llvm::hasSingleElement(body.getOps<StoreOp>());
}

/// Calls `visit` with each op that has a loop view, and its buffer or null.
template <typename Visitor>
static void forEachLoopView(Block &body, Visitor visit) {
  for (StoreOp store : body.getOps<StoreOp>())
    visit(store, &store.getBufferMutable());
  for (Operation &op : body) {
    if (auto load = dyn_cast<LoadOp>(op))
      visit(load, &load.getBufferMutable());
    else if (auto index = dyn_cast<IndexOp>(op))
      visit(index, nullptr);
  }
}

SmallVector<View> getLoopViews(Block &body) {
  SmallVector<View> views;
  forEachLoopView(body, [&](auto op, OpOperand *buffer) {
    views.push_back(getView(buffer ? buffer->get() : Value(), op.getView()));
  });
  return views;
}

void setLoopViews(Block &body, ArrayRef<View> views) {
  forEachLoopView(body, [&](auto op, OpOperand *buffer) {
    const View &view = views.consume_front();
    op.setViewAttr(getViewAttr(op.getContext(), view));
    if (buffer)
      buffer->set(view.buffer);
  });
}

void simplify(Block &body) {
  constexpr auto flags = OperationEquivalence::IgnoreLocations;
  std::unordered_multimap<size_t, Operation *> known;
  for (Operation &op : llvm::make_early_inc_range(body)) {
    if (op.getNumResults() == 0)
      continue;
    size_t hash = OperationEquivalence::computeHash(
        &op, OperationEquivalence::directHashValue,
        OperationEquivalence::ignoreHashValue, flags);
    auto [begin, end] = known.equal_range(hash);
    auto equal = std::find_if(begin, end, [&](const auto &entry) {
      return OperationEquivalence::isEquivalentTo(
          entry.second, &op, OperationEquivalence::exactValueMatch,
          /*markEquivalent=*/nullptr, flags);
    });
    if (equal == end)
      known.emplace(hash, &op);
    else
      op.replaceAllUsesWith(equal->second);
  }
  for (Operation &op : llvm::make_early_inc_range(llvm::reverse(body)))
    if (op.getNumResults() != 0 && op.use_empty())
      op.erase();
}

std::optional<AtomicRMWKind> getCombiner(Operation *op) {
  return llvm::TypeSwitch<Operation *, std::optional<AtomicRMWKind>>(op)
      .Case([](arith::AddIOp) { return AtomicRMWKind::addi; })
      .Case([](arith::MaxSIOp) { return AtomicRMWKind::maxs; })
      .Case([](arith::MaxUIOp) { return AtomicRMWKind::maxu; })
      .Case([](arith::MinSIOp) { return AtomicRMWKind::mins; })
      .Case([](arith::MinUIOp) { return AtomicRMWKind::minu; })
      .Case([](arith::AndIOp) { return AtomicRMWKind::andi; })
      .Case([](arith::OrIOp) { return AtomicRMWKind::ori; })
      .Case([](arith::AddFOp) { return AtomicRMWKind::addf; })
      .Case([](arith::MulFOp) { return AtomicRMWKind::mulf; })
      .Case([](arith::MaximumFOp) { return AtomicRMWKind::maximumf; })
      .Case([](arith::MinimumFOp) { return AtomicRMWKind::minimumf; })
      .Case([](arith::MaxNumFOp) { return AtomicRMWKind::maxnumf; })
      .Case([](arith::MinNumFOp) { return AtomicRMWKind::minnumf; })
      .Default(std::nullopt);
}

static TypedAttr getIntegerIdentity(AtomicRMWKind combiner, Type type) {
  unsigned bits = type.isIndex() ? IndexType::kInternalStorageBitWidth
                                 : type.getIntOrFloatBitWidth();
  switch (combiner) {
  case AtomicRMWKind::addi:
  case AtomicRMWKind::maxu:
  case AtomicRMWKind::ori:
    return IntegerAttr::get(type, APInt::getZero(bits));
  case AtomicRMWKind::minu:
  case AtomicRMWKind::andi:
    return IntegerAttr::get(type, APInt::getAllOnes(bits));
  case AtomicRMWKind::maxs:
    return IntegerAttr::get(type, APInt::getSignedMinValue(bits));
  case AtomicRMWKind::mins:
    return IntegerAttr::get(type, APInt::getSignedMaxValue(bits));
  default:
    return {};
  }
}

TypedAttr getIdentity(AtomicRMWKind combiner, Type type) {
  using Limits = std::numeric_limits<double>;
  if (!isa<FloatType>(type))
    return getIntegerIdentity(combiner, type);
  switch (combiner) {
  case AtomicRMWKind::addf:
    return FloatAttr::get(type, 0.0);
  case AtomicRMWKind::mulf:
    return FloatAttr::get(type, 1.0);
  case AtomicRMWKind::maximumf:
    return FloatAttr::get(type, -Limits::infinity());
  case AtomicRMWKind::minimumf:
    return FloatAttr::get(type, Limits::infinity());
  case AtomicRMWKind::maxnumf:
  case AtomicRMWKind::minnumf:
    return FloatAttr::get(type, Limits::quiet_NaN());
  default:
    return {};
  }
}

AtomicRMWKind getAddition(Type type) {
  return isa<FloatType>(type) ? AtomicRMWKind::addf : AtomicRMWKind::addi;
}

std::optional<Reduction> matchReduction(Block &body) {
  if (body.getNumArguments() != 1 || !body.getArgument(0).hasOneUse())
    return std::nullopt;
  Value accumulator = body.getArgument(0);
  Operation *root = body.getTerminator()->getOperand(0).getDefiningOp();
  if (root != *accumulator.user_begin())
    return std::nullopt;
  std::optional<AtomicRMWKind> combiner = getCombiner(root);
  if (!combiner)
    return std::nullopt;
  return Reduction{*combiner,
                   root->getOperand(root->getOperand(0) == accumulator)};
}

} // namespace mlir::nn::cpu
