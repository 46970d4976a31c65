//===- Expression.cpp - What several kernels compute, as one scalar body --===//

#include "CPU/Transforms/Expression.h"

#include "CPU/IR/Body.h"
#include "mlir/IR/Matchers.h"
#include "llvm/Support/SaveAndRestore.h"

namespace mlir::nn::cpu {

/// An expression could otherwise reach back through the whole model.
constexpr int64_t maxExpandedDepth = 64;

StoreOp getOnlyStore(const Uses &uses, Value buffer) {
  const Uses::Steps &writers = uses.getWriters(buffer);
  if (!isTemporary(buffer) || isOverwritten(buffer) || writers.size() != 1)
    return nullptr;
  auto writes =
      llvm::filter_to_vector(getWrites(writers[0]), [&](Access write) {
        return write.getBuffer() == buffer;
      });
  return writes.size() == 1 ? cast<StoreOp>(writes[0].getOwner()) : nullptr;
}

View skipCopies(const Uses &uses, View view,
                SmallVectorImpl<Operation *> *copies) {
  while (StoreOp store = getOnlyStore(uses, view.buffer)) {
    Block &body = *store->getBlock();
    if (!isa<MapOp>(store->getParentOp()) || !isCopy(body) ||
        (copies && uses.getReaders(view.buffer).size() != 1))
      break;
    std::optional<View> source = translate(
        view, getView(store.getBuffer(), store.getView()), *getPlainLoad(body));
    if (!source || isOverwritten(source->buffer))
      break;
    if (copies)
      copies->push_back(store->getParentOp());
    view = *source;
  }
  return view;
}

Value Expression::add(Operation *op) {
  for (Operation &other : block) {
    if (OperationEquivalence::isEquivalentTo(
            &other, op, OperationEquivalence::exactValueMatch,
            /*markEquivalent=*/nullptr,
            OperationEquivalence::IgnoreLocations)) {
      op->erase();
      return other.getResult(0);
    }
  }
  block.push_back(op);
  return op->getResult(0);
}

Value Expression::import(Value value, Translation translation,
                         IRMapping &mapping) {
  if (Value copy = mapping.lookupOrNull(value))
    return copy;
  Operation *op = value.getDefiningOp();
  if (!op || isa<GatherOp>(op) || depth >= maxExpandedDepth ||
      ++numVisits > 8 * maxExpandedDepth)
    return nullptr;
  llvm::SaveAndRestore deeper(depth, depth + 1);
  Value copy;
  if (auto load = dyn_cast<LoadOp>(op)) {
    if (auto view = translation(getView(load.getBuffer(), load.getView())))
      copy = expand(*view);
  } else if (auto index = dyn_cast<IndexOp>(op)) {
    OpBuilder b(loc.getContext());
    if (auto view = translation(getView(nullptr, index.getView())))
      copy = add(IndexOp::create(b, loc, b.getIndexType(),
                                 getViewAttr(b.getContext(), *view)));
  } else if (llvm::all_of(op->getOperands(), [&](Value operand) {
               return import(operand, translation, mapping);
             })) {
    copy = add(op->clone(mapping));
  }
  mapping.map(value, copy);
  return copy;
}

Value Expression::expand(const View &view) {
  for (const auto &[other, value] : known)
    if (other == view)
      return value;
  Value value;
  StoreOp store = getOnlyStore(uses, view.buffer);
  if (store && isa<MapOp>(store->getParentOp())) {
    View stored = getView(store.getBuffer(), store.getView());
    IRMapping mapping;
    if (translate(view, stored, stored))
      value = import(
          store.getValue(),
          [&](const View &own) { return translate(view, stored, own); },
          mapping);
    if (value)
      kernels.insert(store->getParentOp());
  }
  OpBuilder b(loc.getContext());
  if (!value)
    value = add(LoadOp::create(b, loc, getScalarType(view.buffer.getType()),
                               view.buffer, getViewAttr(b.getContext(), view)));
  known.emplace_back(view, value);
  return value;
}

std::optional<Expression::Reduced> Expression::expandReduction(Value value,
                                                               int64_t dim) {
  auto load = value.getDefiningOp<LoadOp>();
  StoreOp store = load ? getOnlyStore(uses, load.getBuffer()) : nullptr;
  auto reduce = store ? dyn_cast<ReduceOp>(store->getParentOp()) : nullptr;
  auto result = reduce ? dyn_cast<BlockArgument>(store.getValue()) : nullptr;
  if (!result)
    return std::nullopt;
  View view = getView(load.getBuffer(), load.getView());
  View stored = getView(store.getBuffer(), store.getView());
  unsigned number = result.getArgNumber();
  auto getYielded = [&](Region &region) {
    return region.front().getTerminator()->getOperand(number);
  };
  Operation *update = getYielded(reduce.getUpdate()).getDefiningOp();
  Value accumulator = reduce.getUpdate().getArgument(number);
  APFloat start(0.0F);
  if (view.strides[dim] != 0 || reduce.getReduced().size() != 1 ||
      reduce.getReduced()[0] != view.shape[dim] || !update ||
      !getCombiner(update) ||
      !llvm::is_contained(update->getOperands(), accumulator) ||
      !matchPattern(getYielded(reduce.getInit()), m_ConstantFloat(&start)))
    return std::nullopt;

  // The limit is for each reduction, whose terms are mostly known by now.
  numVisits = 0;
  IRMapping mapping;
  Value term = import(
      update->getOperand(update->getOperand(0) == accumulator),
      [&](View own) {
        own.shape.pop_back();
        SymInt stride = own.strides.pop_back_val();
        std::optional<View> moved = translate(view, stored, own);
        if (moved)
          moved->strides[dim] = stride;
        return moved;
      },
      mapping);
  if (!term)
    return std::nullopt;
  kernels.insert(reduce);
  return Reduced{*getCombiner(update), start, term};
}

SetVector<Operation *> Expression::getOps(Value value) {
  SetVector<Operation *> ops;
  ops.insert(value.getDefiningOp());
  for (size_t i = 0; i < ops.size(); ++i)
    if (!isa<LoadOp>(ops[i]))
      for (Value operand : ops[i]->getOperands())
        ops.insert(operand.getDefiningOp());
  return ops;
}

SmallVector<LoadOp> Expression::getLoads(Value value) {
  SmallVector<LoadOp> loads;
  for (Operation *op : getOps(value))
    if (auto load = dyn_cast<LoadOp>(op))
      loads.push_back(load);
  return loads;
}

DenseSet<Value> Expression::getDependents(function_ref<bool(Value)> isSource) {
  DenseSet<Value> found;
  auto isFound = [&](Value value) { return found.contains(value); };
  for (Operation &op : block)
    if (isSource(op.getResult(0)) || llvm::any_of(op.getOperands(), isFound))
      found.insert(op.getResult(0));
  return found;
}

bool Expression::isPrivate(ArrayRef<Value> sources,
                           ArrayRef<Operation *> others) {
  DenseSet<Value> dependents = getDependents(
      [&](Value value) { return llvm::is_contained(sources, value); });
  auto isOwn = [&](Operation *reader) {
    return kernels.contains(reader) || llvm::is_contained(others, reader);
  };
  return llvm::all_of(known, [&](const auto &entry) {
    return !dependents.contains(entry.second) ||
           llvm::all_of(uses.getReaders(entry.first.buffer), isOwn);
  });
}

Value Expression::rebuild(OpBuilder &b, Value root, IRMapping &mapping,
                          ArrayRef<int64_t> dims) {
  DenseSet<Value> dependents =
      getDependents([&](Value value) { return mapping.contains(value); });
  auto reorder = [&](const View &view) {
    return getViewAttr(b.getContext(), view.select(dims));
  };
  std::function<Value(Value)> copy = [&](Value value) -> Value {
    if (Value done = mapping.lookupOrNull(value))
      return done;
    Operation *op = value.getDefiningOp();
    auto entry =
        llvm::find_if(known, [&](const auto &e) { return e.second == value; });
    Value result;
    if (entry != known.end() && !dependents.contains(value) &&
        llvm::any_of(getOps(value), llvm::IsaPred<LoadOp, IndexOp>)) {
      result = LoadOp::create(b, loc, value.getType(), entry->first.buffer,
                              reorder(entry->first));
    } else if (auto index = dyn_cast<IndexOp>(op)) {
      result = IndexOp::create(b, loc, b.getIndexType(),
                               reorder(getView(nullptr, index.getView())));
    } else {
      for (Value operand : op->getOperands())
        copy(operand);
      result = b.clone(*op, mapping)->getResult(0);
    }
    mapping.map(value, result);
    return result;
  };
  return copy(root);
}

} // namespace mlir::nn::cpu
