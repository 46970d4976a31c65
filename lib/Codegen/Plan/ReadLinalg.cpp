//===- ReadLinalg.cpp - From linalg ops to maps and reductions ------------===//

#include "Codegen/Plan/PlanBuilder.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/Matchers.h"
#include "mlir/IR/TypeUtilities.h"

namespace mlir::nn::cpu {

/// Adds `factor * expr` to `index`, if it is linear.
static bool accumulate(AffineExpr expr, int64_t factor, LinearIndex &index) {
  if (auto dim = dyn_cast<AffineDimExpr>(expr)) {
    index.coefficients[dim.getPosition()] += factor;
    return true;
  }
  if (auto constant = dyn_cast<AffineConstantExpr>(expr)) {
    index.constant += factor * constant.getValue();
    return true;
  }
  auto binary = dyn_cast<AffineBinaryOpExpr>(expr);
  if (expr.getKind() == AffineExprKind::Add)
    return accumulate(binary.getLHS(), factor, index) &&
           accumulate(binary.getRHS(), factor, index);
  if (expr.getKind() != AffineExprKind::Mul)
    return false;
  auto scale = dyn_cast<AffineConstantExpr>(binary.getRHS());
  return scale && accumulate(binary.getLHS(), factor * scale.getValue(), index);
}

/// The loops that index a result, in ascending order, if each dimension is one
/// whole loop or has extent 1.
static std::optional<Shape> getResultLoops(const LoopNest &nest,
                                           OpOperand &init) {
  Shape loops;
  for (auto [expr, extent] :
       llvm::zip(nest.op.getMatchingIndexingMap(&init).getResults(),
                 nest.op.getShape(&init))) {
    auto dim = dyn_cast<AffineDimExpr>(expr);
    if (dim && nest.extents[dim.getPosition()] == extent &&
        !llvm::is_contained(loops, dim.getPosition()))
      loops.push_back(dim.getPosition());
    else if (extent != 1 || !isa<AffineConstantExpr>(expr))
      return std::nullopt;
  }
  llvm::sort(loops);
  return loops;
}

std::optional<LoopNest> LoopNest::get(linalg::LinalgOp op) {
  LoopNest nest{op, Shape(ArrayRef<int64_t>(op.getStaticLoopRanges()))};
  for (AffineMap map : op.getIndexingMapsArray()) {
    SmallVector<LinearIndex> &indices = nest.indices.emplace_back();
    for (AffineExpr expr : map.getResults()) {
      indices.push_back({Shape(nest.extents.size(), 0)});
      if (!accumulate(expr, 1, indices.back()))
        return std::nullopt;
    }
  }
  for (auto [i, init] : llvm::enumerate(op.getDpsInitsMutable())) {
    std::optional<Shape> loops = getResultLoops(nest, init);
    if (!loops || (i > 0 && *loops != nest.parallel))
      return std::nullopt;
    nest.parallel = *loops;
  }
  for (int64_t loop : llvm::seq<int64_t>(nest.extents.size()))
    if (!llvm::is_contained(nest.parallel, loop))
      nest.reduced.push_back(loop);
  return nest;
}

View LoopNest::access(OpOperand &operand, const View &view) const {
  View result{view.buffer, view.offset, extents, Shape(extents.size(), 0)};
  for (auto [index, stride] :
       llvm::zip(indices[operand.getOperandNumber()], view.strides)) {
    result.offset += index.constant * stride;
    for (auto [loop, coefficient] : llvm::enumerate(index.coefficients))
      if (extents[loop] != 1)
        result.strides[loop] += coefficient * stride;
  }
  return result;
}

View LoopNest::getResultView(int64_t result, const View &view,
                             ArrayRef<int64_t> loops) const {
  Shape dims;
  for (AffineExpr expr :
       op.getMatchingIndexingMap(op.getDpsInitOperand(result)).getResults()) {
    auto dim = dyn_cast<AffineDimExpr>(expr);
    const int64_t *found =
        dim ? llvm::find(loops, dim.getPosition()) : loops.end();
    dims.push_back(found == loops.end() ? -1 : found - loops.begin());
  }
  return view.select(dims);
}

/// Whether `op` does to each lane of vectors what it does to scalars.
static bool isLanewise(Operation *op) {
  auto isPlain = [](Type type) {
    return Tensor::supportsElementType(getElementTypeOrSelf(type)) &&
           !isa<VectorType>(type);
  };
  return isa<arith::ArithDialect, math::MathDialect>(op->getDialect()) &&
         op->hasTrait<OpTrait::Elementwise>() && op->getNumResults() == 1 &&
         isPlain(op->getResult(0).getType()) &&
         llvm::all_of(op->getOperandTypes(), isPlain);
}

std::optional<int> PlanBuilder::readScalar(Value value, Formula &formula,
                                           DenseMap<Value, int> &terms,
                                           int depth) {
  if (auto known = terms.find(value); known != terms.end())
    return known->second;
  constexpr int maxDepth = 256;
  Operation *op = value.getDefiningOp();
  if (!op || depth > maxDepth || !Tensor::supportsElementType(value.getType()))
    return std::nullopt;
  if (auto constant = dyn_cast<arith::ConstantOp>(op))
    return formula.addConstant(constant.getValue());

  auto extract = dyn_cast<tensor::ExtractOp>(op);
  bool changesSign = isa<UnrealizedConversionCastOp>(op) &&
                     op->getNumOperands() == 1 && value.getType().isInteger() &&
                     op->getOperand(0).getType().isInteger(
                         value.getType().getIntOrFloatBitWidth());
  if (extract ? !views.contains(extract.getTensor())
              : !changesSign && !isLanewise(op))
    return std::nullopt;
  SmallVector<int, 3> operands;
  for (Value operand : extract ? extract.getIndices() : op->getOperands()) {
    std::optional<int> term = readScalar(operand, formula, terms, depth + 1);
    if (!term)
      return std::nullopt;
    operands.push_back(*term);
  }
  if (changesSign)
    return operands[0];
  if (extract) {
    View table = views.lookup(extract.getTensor());
    return terms[value] =
               formula.add({Term::Gather, table.buffer->type, table, operands});
  }
  return terms[value] =
             formula.addApply(op->getName().getStringRef(), value.getType(),
                              operands, op->getAttrDictionary());
}

/// The body over all loops, with a result for each of the op's.
std::optional<Formula> PlanBuilder::readBody(const LoopNest &nest) {
  Formula body;
  DenseMap<Value, int> terms;
  for (OpOperand *operand : nest.op.getOpOperandsMatchingBBargs()) {
    std::optional<int> term;
    View view = views.lookup(operand->get());
    if (!view.buffer)
      term = readScalar(operand->get(), body, terms);
    else if (nest.op.isDpsInit(operand) && !nest.reduced.empty())
      term =
          body.addAccumulator(view.buffer->type, operand->getOperandNumber() -
                                                     nest.op.getNumDpsInputs());
    else
      term = body.addLoad(nest.access(*operand, view));
    if (!term)
      return std::nullopt;
    terms[nest.op.getMatchingBlockArgument(operand)] = *term;
  }
  Block *block = nest.op.getBlock();
  for (auto index : block->getOps<linalg::IndexOp>()) {
    View counter;
    for (auto [loop, extent] : llvm::enumerate(nest.extents))
      counter.addDim(extent, loop == index.getDim());
    terms[index] = body.add({Term::Index, index.getType(), counter});
  }
  for (Value yielded : block->getTerminator()->getOperands()) {
    std::optional<int> term = readScalar(yielded, body, terms);
    if (!term)
      return std::nullopt;
    body.results.push_back(*term);
  }
  body.prune();
  return body;
}

/// The order in memory for a result over `loops`: that of the largest input,
/// by preference one whose layout was ours to choose.
static Shape chooseOrder(const Formula &body, ArrayRef<int64_t> loops) {
  Shape order;
  std::pair<int64_t, bool> best = {1, false};
  for (const Term &term : body.terms) {
    View view;
    if (term.kind == Term::Load)
      view = term.view.select(loops);
    else if (term.kind == Term::Gather && term.operands.size() == loops.size())
      view = term.view;
    else
      continue;
    std::pair rank(int64_t(1), view.buffer->kind == Buffer::Arena);
    for (auto [extent, stride] : llvm::zip(view.shape, view.strides))
      rank.first *= stride ? extent : 1;
    if (rank > best) {
      best = rank;
      order = view.getOrder();
    }
  }
  return order;
}

bool PlanBuilder::readElementwise(Operation *op) {
  bool bitcast = isa<tensor::BitcastOp>(op);
  if (!bitcast && !isLanewise(op))
    return false;
  Formula body;
  DenseMap<Value, int> terms;
  SmallVector<int> operands;
  for (Value operand : op->getOperands()) {
    std::optional<int> term = views.contains(operand)
                                  ? body.addLoad(views.lookup(operand))
                                  : readScalar(operand, body, terms);
    if (!term)
      return false;
    operands.push_back(*term);
  }
  auto type = cast<ShapedType>(op->getResult(0).getType());
  View result =
      allocate(type.getElementType(), type.getShape(),
               chooseOrder(body, llvm::to_vector(llvm::seq(type.getRank()))));
  int term =
      body.addApply(bitcast ? "arith.bitcast" : op->getName().getStringRef(),
                    result.buffer->type, operands, op->getAttrDictionary());
  body.stores.push_back({term, result});
  plan.addNode(Node::Map, result.shape).output = std::move(body);
  views[op->getResult(0)] = result;
  return true;
}

void PlanBuilder::addLoops(const LoopNest &nest, Formula body) {
  View loops = View::getDense(nullptr, nest.extents);
  Shape shape = loops.select(nest.parallel).shape;
  Shape order = chooseOrder(body, nest.parallel);
  Shape loopOrder = nest.parallel;
  llvm::append_range(loopOrder, nest.reduced);
  for (View *view : body.getLoopViews())
    *view = view->select(loopOrder);

  bool reduces = !nest.reduced.empty();
  Node &node = plan.addNode(reduces ? Node::Reduce : Node::Map, shape);
  node.reduced = loops.select(nest.reduced).shape;
  SmallVector<int, 1> results = body.results;
  if (!reduces)
    body.results.clear();
  (reduces ? node.input : node.output) = std::move(body);
  for (auto [i, init] : llvm::enumerate(nest.op.getDpsInitsMutable())) {
    View start = nest.access(init, views.lookup(init.get()));
    View result = allocate(start.buffer->type, shape, order);
    if (reduces) {
      node.init.results.push_back(
          node.init.addLoad(start.select(nest.parallel)));
      results[i] = node.output.addAccumulator(result.buffer->type, i);
    }
    node.output.stores.push_back({results[i], result});
    views[nest.op->getResult(i)] = nest.getResultView(i, result, nest.parallel);
  }
}

bool PlanBuilder::readLinalg(linalg::LinalgOp op) {
  std::optional<LoopNest> nest = LoopNest::get(op);
  std::optional<Formula> body = nest ? readBody(*nest) : std::nullopt;
  if (!body)
    return false;
  // Fills, broadcasts and transposes compute nothing.
  const Term &first = body->terms[0];
  if (nest->reduced.empty() && op->getNumResults() == 1 &&
      body->terms.size() == 1 &&
      (first.kind == Term::Load || first.kind == Term::Constant)) {
    View view = first.kind == Term::Load
                    ? first.view
                    : getSplat(cast<TypedAttr>(first.attribute), nest->extents);
    views[op->getResult(0)] = nest->getResultView(0, view, nest->parallel);
    return true;
  }
  if (!readConvolution(*nest, *body))
    addLoops(*nest, std::move(*body));
  return true;
}

} // namespace mlir::nn::cpu
