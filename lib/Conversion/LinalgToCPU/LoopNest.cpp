//===- LoopNest.cpp - A linalg op as loops with linear indices ------------===//

#include "Conversion/LinalgToCPU/LoopNest.h"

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

std::optional<LinearIndex> LinearIndex::get(AffineExpr expr, int64_t numLoops) {
  LinearIndex index{Shape(numLoops, 0)};
  return accumulate(expr, 1, index) ? std::optional(index) : std::nullopt;
}

bool LoopNest::hasPlainLoops(linalg::LinalgOp op) {
  return op.hasPureTensorSemantics() && op.getShapesToLoopsMap();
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
    if (dim && !llvm::is_contained(loops, dim.getPosition()))
      loops.push_back(dim.getPosition());
    else if (extent != 1 || !isa<AffineConstantExpr>(expr))
      return std::nullopt;
  }
  llvm::sort(loops);
  return loops;
}

std::optional<LoopNest> LoopNest::get(linalg::LinalgOp op,
                                      ArrayRef<SymInt> extents) {
  LoopNest nest{op, SymShape(extents)};
  for (AffineMap map : op.getIndexingMapsArray()) {
    SmallVector<LinearIndex> &indices = nest.indices.emplace_back();
    for (AffineExpr expr : map.getResults()) {
      std::optional<LinearIndex> index = LinearIndex::get(expr, extents.size());
      if (!index)
        return std::nullopt;
      indices.push_back(*index);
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
  View result{view.buffer, view.offset, extents, SymShape(extents.size())};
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

} // namespace mlir::nn::cpu
