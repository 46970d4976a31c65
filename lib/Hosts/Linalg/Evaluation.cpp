//===- Evaluation.cpp - Computes linalg ops on constants ------------------===//
//
// Most are elementwise. But a transposed convolution reverses its weights with
// a map such as (h, w, i, o) -> (2 - h, 2 - w, i, o). An input that is read in
// that way is first copied into the order of the result.
//
//===----------------------------------------------------------------------===//

#include "Hosts/Common/DataMovement.h"
#include "Hosts/Linalg/Body.h"
#include "Hosts/Linalg/Linalg.h"
#include "Support/Shapes.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"

using namespace mlir;
using namespace mlir::nn;
using namespace mlir::nn::hosts;

/// The tensor of `shape` that reads `source` at `indices`.
static Outcome<Tensor> readAt(const Tensor &source,
                              ArrayRef<LinearIndex> indices,
                              ArrayRef<int64_t> shape) {
  SmallVector<int64_t> strides(shape.size());
  int64_t offset = 0;
  for (auto [index, size, stride] : llvm::zip_equal(
           indices, source.getShape(), computeStrides(source.getShape()))) {
    double least = index.offset, most = index.offset;
    for (auto [factor, extent] : llvm::zip_equal(index.factors, shape))
      (factor < 0 ? least : most) += double(factor) * double(extent - 1);
    if (least < 0 || most >= double(size))
      return Refusal("an index is out of range");
    offset += index.offset * stride;
    for (auto [axis, factor] : llvm::enumerate(index.factors))
      strides[axis] += shape[axis] == 1 ? 0 : factor * stride;
  }
  return gather(source, shape, offset, strides);
}

std::optional<Evaluation> hosts::getLinalgEvaluation(Operation *op) {
  if (std::optional<Evaluation> plain = getElementwiseEvaluation(op))
    return plain;
  auto generic = dyn_cast<linalg::GenericOp>(op);
  if (!generic || !generic.getIndexingMapsArray().back().isIdentity())
    return std::nullopt;
  std::optional<Formula> formula = readBody(op);
  if (!formula)
    return std::nullopt;

  SmallVector<AffineMap> maps = generic.getIndexingMapsArray();
  unsigned rank = generic.getNumLoops();
  SmallVector<std::optional<SmallVector<LinearIndex>>> reads;
  for (FormulaInput &input : formula->inputs) {
    reads.emplace_back();
    if (!input.operand)
      continue;
    reads.back().emplace();
    for (AffineExpr expression : maps[*input.operand].getResults()) {
      std::optional<LinearIndex> index = readLinearIndex(expression, rank);
      if (!index)
        return std::nullopt;
      reads.back()->push_back(*index);
    }
    input.axes = llvm::to_vector(llvm::seq<int64_t>(rank));
  }
  std::optional<Evaluation> evaluation = evaluateFormula(std::move(*formula));
  if (!evaluation)
    return std::nullopt;
  evaluation->run = [op, reads, run = std::move(evaluation->run)](
                        ArrayRef<Tensor> given,
                        int64_t budget) -> Outcome<Tensor> {
    ArrayRef<int64_t> shape = getShape(op->getResult(0));
    int64_t count = ShapedType::getNumElements(shape);
    if (count == 0 || count > budget / std::max<int64_t>(given.size(), 1))
      return Refusal("it is empty, or would take too much memory");
    SmallVector<Tensor> inputs(given);
    for (auto [input, indices] : llvm::zip_equal(inputs, reads)) {
      Outcome<Tensor> read = indices ? readAt(input, *indices, shape) : input;
      if (!read)
        return read;
      input = *read;
    }
    return run(inputs, budget);
  };
  return evaluation;
}
