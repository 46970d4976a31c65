//===- Loops.cpp - From linalg ops to maps and reductions -----------------===//

#include "Conversion/LinalgToCPU/ProgramBuilder.h"

#include "CPU/IR/Body.h"
#include "mlir/IR/TypeUtilities.h"

namespace mlir::nn::cpu {

/// `op` on the scalars that `body` has for its operands.
static Value cloneAsScalar(Operation *op, BodyBuilder &body) {
  Operation *copy = body.clone(*op, body.scalars);
  copy->setDiscardableAttrs(ArrayRef<NamedAttribute>());
  Value result = copy->getResult(0);
  result.setType(getElementTypeOrSelf(result));
  return result;
}

Value ProgramBuilder::convertScalar(Value value, BodyBuilder &body, int depth) {
  if (Value known = body.scalars.lookupOrNull(value))
    return known;
  constexpr int maxDepth = 256;
  Operation *op = value.getDefiningOp();
  if (!op || depth > maxDepth || !Tensor::supportsElementType(value.getType()))
    return nullptr;

  auto extract = dyn_cast<tensor::ExtractOp>(op);
  bool changesSign = isa<UnrealizedConversionCastOp>(op) &&
                     op->getNumOperands() == 1 && value.getType().isInteger() &&
                     op->getOperand(0).getType().isInteger(
                         value.getType().getIntOrFloatBitWidth());
  if (extract ? !views.contains(extract.getTensor())
              : !changesSign && !isLanewise(op) && !isa<arith::ConstantOp>(op))
    return nullptr;
  SmallVector<Value> operands;
  for (Value operand : extract ? extract.getIndices() : op->getOperands())
    if (!operands.emplace_back(convertScalar(operand, body, depth + 1)))
      return nullptr;

  Value result;
  if (extract) {
    View table = views.lookup(extract.getTensor());
    result =
        GatherOp::create(body, getScalarType(value.getType()), table.buffer,
                         getViewAttr(body.getContext(), table), operands);
  } else {
    result = changesSign ? operands[0] : cloneAsScalar(op, body);
  }
  body.scalars.map(value, result);
  return result;
}

/// The body over all loops, which yields a value for each result. If it
/// reduces, its arguments are the accumulators.
bool ProgramBuilder::convertBody(const LoopNest &nest, BodyBuilder &body) {
  Block *block = nest.op.getBlock();
  for (OpOperand *operand : nest.op.getOpOperandsMatchingBBargs()) {
    Value scalar;
    View view = views.lookup(operand->get());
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
  SmallVector<Value> results;
  for (Value yielded : block->getTerminator()->getOperands())
    if (!results.emplace_back(convertScalar(yielded, body)))
      return false;
  body.yield(results);
  return true;
}

/// The order in memory for a result over `loops`: that of the largest input,
/// by preference one whose layout was ours to choose.
static Shape chooseOrder(Block &body, ArrayRef<int64_t> loops) {
  Shape order;
  std::pair<int64_t, bool> best = {1, false};
  for (Operation &op : body) {
    View view;
    if (auto load = dyn_cast<LoadOp>(op))
      view = getView(load.getBuffer(), load.getView()).select(loops);
    else if (auto gather = dyn_cast<GatherOp>(op);
             gather && gather.getIndices().size() == loops.size())
      view = getView(gather.getBuffer(), gather.getView());
    else
      continue;
    std::pair rank(int64_t(1), isTemporary(view.buffer));
    for (auto [extent, stride] : llvm::zip(view.shape, view.strides))
      rank.first *= stride ? extent : 1;
    if (rank > best) {
      best = rank;
      order = view.getOrder();
    }
  }
  return order;
}

bool ProgramBuilder::convertElementwise(Operation *op) {
  bool isBitcast = isa<tensor::BitcastOp>(op);
  if (!isBitcast && !isLanewise(op))
    return false;
  BodyBuilder body(builder.getLoc());
  for (Value operand : op->getOperands()) {
    if (views.contains(operand))
      body.scalars.map(operand, body.load(views.lookup(operand)));
    else if (!convertScalar(operand, body))
      return false;
  }
  auto type = cast<ShapedType>(op->getResult(0).getType());
  View result = allocate(
      type.getElementType(), type.getShape(),
      chooseOrder(body.getBody(), llvm::to_vector(llvm::seq(type.getRank()))));
  body.store(isBitcast ? arith::BitcastOp::create(
                             body, getScalarType(type),
                             body.scalars.lookup(op->getOperand(0)))
                       : cloneAsScalar(op, body),
             result);
  body.yield();
  addMap(result.shape, body);
  views[op->getResult(0)] = result;
  return true;
}

void ProgramBuilder::addLoops(const LoopNest &nest, BodyBuilder &body) {
  View loops = View::getDense(nullptr, nest.extents);
  Shape sizes = loops.select(nest.parallel).shape;
  Shape order = chooseOrder(body.getBody(), nest.parallel);
  Shape loopOrder = nest.parallel;
  llvm::append_range(loopOrder, nest.reduced);
  SmallVector<View> loopViews = getLoopViews(body.getBody());
  for (View &view : loopViews)
    view = view.select(loopOrder);
  setLoopViews(body.getBody(), loopViews);

  SmallVector<View, 1> results;
  for (OpResult result : nest.op->getResults()) {
    results.push_back(allocate(getElementTypeOrSelf(result), sizes, order));
    views[result] = nest.getResultView(result.getResultNumber(), results.back(),
                                       nest.parallel);
  }
  if (nest.reduced.empty()) {
    Operation *yield = body.getBody().getTerminator();
    for (auto [value, result] : llvm::zip(yield->getOperands(), results))
      body.store(value, result);
    yield->erase();
    body.yield();
    return addMap(sizes, body);
  }

  BodyBuilder init(builder.getLoc()), epilogue(builder.getLoc());
  SmallVector<Value> starts;
  for (auto [operand, result] :
       llvm::zip(nest.op.getDpsInitsMutable(), results)) {
    View start = nest.access(operand, views.lookup(operand.get()));
    starts.push_back(init.load(start.select(nest.parallel)));
    epilogue.store(epilogue.getBody().addArgument(starts.back().getType(),
                                                  builder.getLoc()),
                   result);
  }
  init.yield(starts);
  epilogue.yield();
  auto reduce =
      ReduceOp::create(builder, sizes, loops.select(nest.reduced).shape,
                       /*schedule=*/nullptr, /*serial=*/false,
                       /*label=*/nullptr);
  init.moveTo(reduce.getInit());
  body.moveTo(reduce.getUpdate());
  epilogue.moveTo(reduce.getEpilogue());
}

bool ProgramBuilder::convertLinalg(linalg::LinalgOp op) {
  std::optional<LoopNest> nest = LoopNest::get(op);
  BodyBuilder body(builder.getLoc());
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
      views[op->getResult(0)] = nest->getResultView(0, *view, nest->parallel);
      return true;
    }
  }
  if (!convertConvolution(*nest, block))
    addLoops(*nest, body);
  return true;
}

} // namespace mlir::nn::cpu
