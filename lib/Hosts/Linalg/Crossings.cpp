//===- Crossings.cpp - How affines cross pools and reductions -------------===//
//
// A pool or a reduction is an op whose body is `result = f(result, input)`. An
// affine crosses it along the axes that it does not reduce.
//
//===----------------------------------------------------------------------===//

#include "Hosts/Common/Constants.h"
#include "Hosts/Common/Descriptions.h"
#include "Hosts/Linalg/Body.h"
#include "Hosts/Linalg/Linalg.h"
#include "Interfaces/Answers.h"
#include "Support/Shapes.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::nn;
using namespace mlir::nn::hosts;

using linalg::LinalgOp;

bool hosts::isPadValueIgnored(OpOperand &use, double padValue) {
  auto op = dyn_cast<LinalgOp>(use.getOwner());
  if (!op || op.getNumReductionLoops() == 0)
    return false;
  std::optional<Formula> formula = readBody(op);
  std::optional<unsigned> term =
      formula ? getReducedTerm(*formula) : std::nullopt;
  return term && isFloatTensor(use.get().getType()) &&
         getInputOperand(*formula, formula->steps[*term]) ==
             use.getOperandNumber() &&
         isNeverPicked(formula->steps[formula->result].opcode, padValue,
                       getElementTypeOrSelf(use.get()));
}

/// The sizes of the loops that run for each element of the result.
static SmallVector<int64_t> getReducedSizes(LinalgOp op) {
  AffineMap output = op.getIndexingMapsArray().back();
  // Under another map, some elements could get more terms than others.
  for (auto [index, size] :
       llvm::zip_equal(output.getResults(), getShape(op->getResult(0))))
    if (isa<AffineDimExpr>(index) ? llvm::count(output.getResults(), index) != 1
                                  : size != 1)
      return {ShapedType::kDynamic};
  SmallVector<int64_t> sizes;
  for (auto [loop, size] : llvm::enumerate(op.getStaticLoopRanges()))
    if (!findAxis(output, getAffineDimExpr(loop, op.getContext())))
      sizes.push_back(size);
  return sizes;
}

static Outcome<Crossing> describeLinalgReduction(LinalgOp op,
                                                 ConstantEvaluator &constants) {
  if (std::optional<Crossing> product = describeLinalgProduct(op, constants))
    return *product;
  std::optional<Formula> formula = readBody(op);
  std::optional<unsigned> term =
      formula ? getReducedTerm(*formula) : std::nullopt;
  std::optional<unsigned> operand =
      term ? getInputOperand(*formula, formula->steps[*term]) : std::nullopt;
  if (!operand || !isFloatTensor(op->getResult(0).getType()))
    return refuseUnknown(op);
  // Shortcut: the initial value must be constant, and the folds change none.
  if (op.isDpsInit(&op->getOpOperand(*operand)))
    return refuseUnknown(op);

  Reduction reduction{formula->steps[formula->result].opcode,
                      readUniform(op.getDpsInits()[0], constants)};
  reduction.operand = *operand;
  SmallVector<AffineMap> maps = op.getIndexingMapsArray();
  for (AffineExpr index : maps.back().getResults()) {
    std::optional<unsigned> axis = findAxis(maps[*operand], index);
    bool isNew = axis && !llvm::is_contained(reduction.sourceAxes, *axis);
    reduction.sourceAxes.push_back(isNew ? int64_t(*axis) : Crossing::mixed);
  }
  reduction.sizes = getReducedSizes(op);
  return describeReduction(op, reduction);
}

Outcome<Crossing> hosts::describeLinalgCrossing(Operation *op,
                                                ConstantEvaluator &constants) {
  auto structured = dyn_cast<LinalgOp>(op);
  if (structured && structured.getNumReductionLoops() != 0)
    return describeLinalgReduction(structured, constants);
  return describeElementwiseCrossing(op, constants);
}
