//===- Products.cpp - Lowers matrix products ------------------------------===//

#include "Conversion/NNToLinalg/Lowerings.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"

using namespace mlir;
using namespace mlir::nn;
using namespace mlir::nn::lowering;

/// How the loops read an operand: `batch` loops, which broadcast, and then the
/// loops `matrix` for its last axes.
static Emitter::Access accessStack(Emitter &b, Value operand, Sizes batch,
                                   ArrayRef<int64_t> matrix, unsigned loops) {
  llvm::append_range(
      batch, ArrayRef<Size>(b.getSizes(operand)).take_back(matrix.size()));
  Emitter::Access access = b.broadcast(operand, batch);
  SmallVector<AffineExpr> exprs(
      access.map.getResults().drop_back(matrix.size()));
  for (int64_t loop : matrix)
    exprs.push_back(b.getAffineDimExpr(loop));
  return {access.tensor, AffineMap::get(loops, 0, exprs, b.getContext())};
}

template <typename OpT>
static Value create(Emitter &b, ValueRange inputs, Value init) {
  return OpT::create(b, init.getType(), inputs, init).getResult(0);
}

/// The named op for these operands, if there is one.
static Value createNamed(Emitter &b, const Emitter::Access &lhs,
                         const Emitter::Access &rhs, Value init) {
  if (!lhs.map.isProjectedPermutation() || !rhs.map.isProjectedPermutation())
    return nullptr;
  std::pair<int, int> ranks(lhs.map.getNumResults(), rhs.map.getNumResults());
  auto *named = ranks == std::pair(1, 1)   ? create<linalg::DotOp>
                : ranks == std::pair(1, 2) ? create<linalg::VecmatOp>
                : ranks == std::pair(2, 1) ? create<linalg::MatvecOp>
                : ranks == std::pair(2, 2) ? create<linalg::MatmulOp>
                : ranks == std::pair(3, 3) ? create<linalg::BatchMatmulOp>
                                           : nullptr;
  return named ? named(b, {lhs.tensor, rhs.tensor}, init) : nullptr;
}

Value lowering::multiplyBytes(Emitter &b, Value lhs, Value rhs) {
  Value left = arith::ExtUIOp::create(b, b.getI32Type(), lhs);
  return b.multiply(left, arith::ExtSIOp::create(b, b.getI32Type(), rhs));
}

/// With `widensBytes`, that of `nn.integer_matmul`, for which linalg has no
/// named op.
static Value lowerProduct(Emitter &b, ValueRange operands, bool widensBytes) {
  Sizes left = b.getSizes(operands[0]), right = b.getSizes(operands[1]);
  bool hasRows = left.size() > 1, hasColumns = right.size() > 1;
  Sizes batch =
      b.broadcastSizes({Sizes(ArrayRef(left).drop_back(1 + hasRows)),
                        Sizes(ArrayRef(right).drop_back(1 + hasColumns))});
  Sizes sizes = batch;
  if (hasRows)
    sizes.push_back(left[left.size() - 2]);
  if (hasColumns)
    sizes.push_back(right.back());
  int64_t depth = sizes.size();
  Shape leftLoops{depth}, rightLoops{depth};
  if (hasRows)
    leftLoops.insert(leftLoops.begin(), batch.size());
  if (hasColumns)
    rightLoops.push_back(depth - 1);

  Type element =
           widensBytes ? b.getI32Type() : getElementTypeOrSelf(operands[0]),
       type = getComputeType(element);
  Emitter::Access lhs =
      accessStack(b, operands[0], batch, leftLoops, depth + 1);
  Emitter::Access rhs =
      accessStack(b, operands[1], batch, rightLoops, depth + 1);
  Value init = b.startSum(sizes, type);
  Value result = left.back().is(0) ? init
                 : widensBytes     ? Value()
                                   : createNamed(b, lhs, rhs, init);
  if (!result)
    result = b.generic(
        {lhs, rhs}, {{init, b.getMap(depth + 1, listAxes(0, depth))}},
        [&](ValueRange x) -> SmallVector<Value> {
          if (widensBytes)
            return {b.add(x[2], multiplyBytes(b, x[0], x[1]))};
          Value factor = b.convertFloat(x[0], type);
          return {b.add(x[2], b.multiply(factor, b.convertFloat(x[1], type)))};
        })[0];
  return b.finish(result, Activation::None, element);
}

Value lowering::lower(Emitter &b, MatMulOp, ValueRange operands) {
  return lowerProduct(b, operands, /*widensBytes=*/false);
}

Value lowering::lower(Emitter &b, IntegerMatMulOp, ValueRange operands) {
  return lowerProduct(b, operands, /*widensBytes=*/true);
}

Value lowering::lower(Emitter &b, DenseOp op, ValueRange operands) {
  bool flipInput = op.getTransposeInput(),
       flipWeights = op.getTransposeWeights();
  Sizes sizes = b.getResultSizes(op, operands);
  Type element = op.getType().getElementType(), type = getComputeType(element);
  Value bias = op.getBias() && op.getBeta() != 0 ? operands[2] : nullptr;
  // The usual bias, with one value for each column, starts the sum.
  bool isPlain = op.getAlpha() == 1;
  if (bias) {
    Sizes own = b.getSizes(bias);
    isPlain &= op.getBeta() == 1 && !own.empty() &&
               own.back().isSame(sizes[1]) && (own.size() == 1 || own[0].is(1));
  }
  Value init = b.startSum(sizes, type, isPlain ? bias : nullptr, /*axes=*/1);

  auto product =
      linalg::MatmulOp::create(b, init.getType(), operands.take_front(2), init);
  product.setIndexingMapsAttr(b.getAffineMapArrayAttr(
      {b.getMap(3, flipInput ? Shape{2, 0} : Shape{0, 2}),
       b.getMap(3, flipWeights ? Shape{1, 2} : Shape{2, 1}),
       b.getMap(3, {0, 1})}));
  if (isPlain)
    return b.finish(product.getResult(0), op.getActivation(), element);

  SmallVector<Emitter::Access> terms{
      {product.getResult(0), b.getMultiDimIdentityMap(2)}};
  if (bias)
    terms.push_back(b.broadcast(bias, sizes));
  return b.map(terms, sizes, element, [&](ValueRange x) {
    Value sum = b.multiply(x[0], b.getNumber(type, op.getAlpha()));
    if (bias)
      sum = b.add(sum, b.multiply(x[1], b.getNumber(type, op.getBeta())));
    return b.activate(op.getActivation(), sum);
  });
}
