//===- Loops.cpp - From linalg ops to maps and reductions -----------------===//

#include "Conversion/LinalgToCPU/ProgramBuilder.h"

#include "CPU/IR/Body.h"
#include "mlir/IR/TypeUtilities.h"

namespace mlir::nn::cpu {

/// The body over all loops, which yields a value for each result. If it
/// reduces, its arguments are the accumulators.
bool ProgramBuilder::convertBody(const LoopNest &nest, BodyBuilder &body) {
  Block *block = nest.op.getBlock();
  for (OpOperand *operand : nest.op.getOpOperandsMatchingBBargs()) {
    Value scalar;
    View view = isa<TensorType>(operand->get().getType())
                    ? getView(operand->get())
                    : View();
    if (!view.buffer)
      scalar = convertScalar(operand->get(), body);
    else if (nest.op.isDpsInit(operand) && !nest.reduced.empty())
      scalar = body.getBody().addArgument(getScalarType(view.buffer.getType()),
                                          body.getLoc());
    else
      scalar = body.load(nest.access(*operand, view));
    if (!scalar)
      return false;
    body.scalars.map(nest.op.getMatchingBlockArgument(operand), scalar);
  }
  for (auto index : block->getOps<linalg::IndexOp>()) {
    View counter;
    for (auto [loop, extent] : llvm::enumerate(nest.extents))
      counter.addDim(extent, loop == index.getDim());
    Value scalar = IndexOp::create(body, index.getType(),
                                   getViewAttr(body.getContext(), counter));
    body.scalars.map(index.getResult(), scalar);
  }
  // In order, so that the analysis need not recurse.
  for (Operation &op : *block)
    for (Value result : op.getResults())
      if (SizeAnalysis::isFollowed(result.getType()))
        sizes.get(result);
  SmallVector<Value> results;
  for (Value yielded : block->getTerminator()->getOperands())
    if (!results.emplace_back(convertScalar(yielded, body)))
      return false;
  body.yield(results);
  return true;
}

/// The order in memory for a result over `loops`: that of the largest input,
/// by preference one whose layout was ours to choose.
Shape ProgramBuilder::chooseOrder(Block &body, ArrayRef<int64_t> loops) const {
  Shape order;
  std::pair<double, bool> best = {1, false};
  for (Operation &op : body) {
    View view;
    if (auto load = dyn_cast<LoadOp>(op))
      view = cpu::getView(load.getBuffer(), load.getView()).select(loops);
    else if (auto gather = dyn_cast<GatherOp>(op);
             gather && gather.getIndices().size() == loops.size())
      view = cpu::getView(gather.getBuffer(), gather.getView());
    else
      continue;
    // A dynamic size counts as more than 1, even if that is typical.
    std::pair rank(1.0, isTemporary(view.buffer));
    for (auto [extent, stride] : llvm::zip(view.shape, view.strides))
      if (stride != 0)
        rank.first *= std::max<int64_t>(sizes.getTypical(extent),
                                        extent.isConstant() ? 0 : 2);
    if (rank > best) {
      best = rank;
      order = getOrder(view);
    }
  }
  return order;
}

bool ProgramBuilder::convertElementwise(Operation *op) {
  bool isBitcast = isa<tensor::BitcastOp>(op);
  if (!isBitcast && !isLanewise(op))
    return false;
  BodyBuilder body(builder.getLoc(), sizes.getShape(op->getResult(0)));
  for (Value operand : op->getOperands()) {
    if (isa<TensorType>(operand.getType()))
      body.scalars.map(operand,
                       body.load(getView(operand).withShape(body.loops)));
    else if (!convertScalar(operand, body))
      return false;
  }
  auto type = cast<ShapedType>(op->getResult(0).getType());
  View result = allocate(
      type.getElementType(), body.loops,
      chooseOrder(body.getBody(), llvm::to_vector(llvm::seq(type.getRank()))));
  body.store(isBitcast ? arith::BitcastOp::create(
                             body, getScalarType(type),
                             body.scalars.lookup(op->getOperand(0)))
                       : cloneAsScalar(op, body),
             result);
  body.yield();
  addMap(result.shape, body);
  setView(op->getResult(0), result);
  return true;
}

void ProgramBuilder::addLoops(const LoopNest &nest, BodyBuilder &body) {
  View loops = View::getDense(nullptr, nest.extents);
  SymShape extents = loops.select(nest.parallel).shape;
  Shape order = chooseOrder(body.getBody(), nest.parallel);
  Shape loopOrder = nest.parallel;
  llvm::append_range(loopOrder, nest.reduced);
  SmallVector<View> loopViews = getLoopViews(body.getBody());
  for (View &view : loopViews)
    view = view.select(loopOrder);
  setLoopViews(body.getBody(), loopViews);

  SmallVector<View, 1> results;
  for (OpResult result : nest.op->getResults()) {
    results.push_back(allocate(getElementTypeOrSelf(result), extents, order));
    setView(result, nest.getResultView(result.getResultNumber(), results.back(),
                                       nest.parallel));
  }
  if (nest.reduced.empty()) {
    Operation *yield = body.getBody().getTerminator();
    for (auto [value, result] : llvm::zip(yield->getOperands(), results))
      body.store(value, result);
    yield->erase();
    body.yield();
    return addMap(extents, body);
  }

  BodyBuilder init(builder.getLoc()), epilogue(builder.getLoc());
  SmallVector<Value> starts;
  for (auto [operand, result] :
       llvm::zip(nest.op.getDpsInitsMutable(), results)) {
    View start = nest.access(operand, getView(operand.get()));
    starts.push_back(init.load(start.select(nest.parallel)));
    epilogue.store(epilogue.getBody().addArgument(starts.back().getType(),
                                                  builder.getLoc()),
                   result);
  }
  init.yield(starts);
  epilogue.yield();
  auto reduce =
      ReduceOp::create(builder, extents, loops.select(nest.reduced).shape,
                       /*schedule=*/nullptr, /*serial=*/false,
                       /*label=*/nullptr);
  init.moveTo(reduce.getInit());
  body.moveTo(reduce.getUpdate());
  epilogue.moveTo(reduce.getEpilogue());
}

bool ProgramBuilder::convertLinalg(linalg::LinalgOp op) {
  SymShape loops = SizeChecker(sizes, op).getLoops(op);
  std::optional<LoopNest> nest = LoopNest::get(op, loops);
  BodyBuilder body(builder.getLoc(), loops);
  if (!nest || !convertBody(*nest, body))
    return false;
  // Fills, broadcasts and transposes compute nothing.
  Block &block = body.getBody();
  if (nest->reduced.empty() && op->getNumResults() == 1 &&
      llvm::hasNItems(block, 2)) {
    std::optional<View> view = getPlainLoad(block);
    if (auto constant = dyn_cast<arith::ConstantOp>(block.front()))
      view = getSplat(constant.getValue(), nest->extents);
    if (view) {
      setView(op->getResult(0), nest->getResultView(0, *view, nest->parallel));
      return true;
    }
  }
  if (!convertConvolution(*nest, block))
    addLoops(*nest, body);
  return true;
}

} // namespace mlir::nn::cpu
