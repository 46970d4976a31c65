//===- Reductions.cpp - Lowers reductions and top-k -----------------------===//

#include "Conversion/NNToLinalg/Lowerings.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;
using namespace mlir::nn;
using namespace mlir::nn::lowering;

/// In the compute type, without the reduced axes. `element` is the nn type.
static Value reduce(Emitter &b, ReduceKind kind, Value input, Type element,
                    ArrayRef<int64_t> axes) {
  Type type = getComputeType(element);
  Sizes sizes;
  Shape sorted;
  for (auto [axis, size] : llvm::enumerate(b.getSizes(input))) {
    if (llvm::is_contained(axes, int64_t(axis)))
      sorted.push_back(axis);
    else
      sizes.push_back(size);
  }
  if (axes.empty())
    return b.finish(input, Activation::None, getSignless(type));
  bool isSum = kind == ReduceKind::Sum, isProduct = kind == ReduceKind::Product;
  Value init = b.fill(sizes, isSum || isProduct
                                 ? b.getNumber(type, isProduct)
                                 : b.getExtreme(type, kind == ReduceKind::Min));
  if (llvm::is_contained(getTensorType(input).getShape(), 0))
    return init;
  return linalg::ReduceOp::create(
             b, input, init, sorted,
             [&](OpBuilder &, Location, ValueRange x) {
               Value term = b.convertFloat(x[0], type);
               linalg::YieldOp::create(
                   b, isSum       ? b.add(x[1], term)
                      : isProduct ? b.multiply(x[1], term)
                                  : b.pickExtreme(type, kind == ReduceKind::Max,
                                                  x[1], term));
             })
      .getResult(0);
}

/// Gives `reduced` axes of size 1 at `axes`.
static Value keepAxes(Emitter &b, Value reduced, ArrayRef<int64_t> axes) {
  Sizes sizes = b.getSizes(reduced);
  for (int64_t axis : llvm::seq<int64_t>(sizes.size() + axes.size()))
    if (llvm::is_contained(axes, axis))
      sizes.insert(sizes.begin() + axis, 1);
  return b.reshape(reduced, sizes);
}

Value lowering::lower(Emitter &b, ReduceOp op, ValueRange operands) {
  Value result = reduce(b, op.getKind(), operands[0],
                        op.getType().getElementType(), op.getAxes());
  result =
      b.finish(result, Activation::None, getElementTypeOrSelf(operands[0]));
  return op.getKeepDims() ? keepAxes(b, result, op.getAxes()) : result;
}

Value lowering::lower(Emitter &b, MeanOp op, ValueRange operands) {
  Type element = op.getType().getElementType(), type = getComputeType(element);
  Size count = 1;
  for (int64_t axis : op.getAxes())
    count = count * b.getSize(operands[0], axis);
  Value divisor =
      count.isStatic()
          ? b.getNumber(type, count.getStatic())
          : arith::SIToFPOp::create(b, type,
                                    arith::IndexCastOp::create(
                                        b, b.getI64Type(), count.getValue(b)));
  Value sums = reduce(b, ReduceKind::Sum, operands[0], element, op.getAxes());
  Value result = b.mapBroadcast(sums, element, [&](ValueRange x) -> Value {
    return arith::DivFOp::create(b, x[0], divisor);
  });
  return op.getKeepDims() ? keepAxes(b, result, op.getAxes()) : result;
}

/// Whether the value and index in `lhs` come before those in `rhs`.
static Value precedes(Emitter &b, TopKOp op, ValueRange lhs, ValueRange rhs) {
  Type type = op.getInput().getType().getElementType();
  auto isBetter = [&](Value x, Value y) -> Value {
    Value better = b.compare(type, Comparison::Less, op.getSmallest() ? x : y,
                             op.getSmallest() ? y : x);
    if (!isa<FloatType>(type))
      return better;
    Value isNan = b.compare(type, Comparison::NotEqual, x, x);
    return b.select(isNan, b.compare(type, Comparison::Equal, y, y), better);
  };
  Value wins = isBetter(lhs[0], rhs[0]), loses = isBetter(rhs[0], lhs[0]);
  Value isEarlier = b.compare(b.getI64Type(), Comparison::Less, lhs[1], rhs[1]);
  return b.select(arith::OrIOp::create(b, wins, loses), wins, isEarlier);
}

/// The first value and its index along the op's axis, which has size 1 in them.
/// Unless `isFirst`, only what comes after `previous` counts.
static ValueRange findNext(Emitter &b, TopKOp op, Value input,
                           ArrayRef<Size> sizes, ValueRange previous = {},
                           Value isFirst = nullptr) {
  // The last loop runs along the axis.
  unsigned rank = sizes.size();
  Shape dims = listAxes(0, rank);
  AffineMap result = b.getMap(rank + 1, dims);
  dims[op.getAxis()] = rank;
  SmallVector<Emitter::Access> inputs{{input, b.getMap(rank + 1, dims)}};
  for (Value tensor : previous)
    inputs.push_back({tensor, result});

  // Any element comes before the worst value at the highest index.
  Value worst =
      b.fill(sizes, b.getExtreme(op.getInput().getType().getElementType(),
                                 op.getSmallest()));
  Value highest = b.fill(sizes, b.getExtreme(b.getI64Type(), /*highest=*/true));
  return b.generic(
      inputs, {{worst, result}, {highest, result}},
      [&](ValueRange x) -> SmallVector<Value> {
        SmallVector<Value> entry{
            x[0], arith::IndexCastOp::create(b, b.getI64Type(),
                                             b.getLoopIndex(rank).getValue(b))};
        ValueRange best = x.take_back(2);
        Value take = precedes(b, op, entry, best);
        if (isFirst)
          take = arith::AndIOp::create(
              b, take,
              arith::OrIOp::create(b, isFirst,
                                   precedes(b, op, x.slice(1, 2), entry)));
        return {b.select(take, entry[0], best[0]),
                b.select(take, entry[1], best[1])};
      });
}

/// One op for each element, which a code generator can run in parallel.
static SmallVector<Value> selectUnrolled(Emitter &b, TopKOp op, Value input,
                                         ArrayRef<Size> one) {
  SmallVector<Value> next = findNext(b, op, input, one);
  if (op.getK() == 1)
    return next;
  Value isFirst = b.getNumber(b.getI1Type(), 0);
  SmallVector<Value> values{next[0]}, indices{next[1]};
  while (int64_t(values.size()) < op.getK()) {
    next =
        findNext(b, op, input, one, {values.back(), indices.back()}, isFirst);
    values.push_back(next[0]);
    indices.push_back(next[1]);
  }
  return {tensor::ConcatOp::create(b, op.getAxis(), values),
          tensor::ConcatOp::create(b, op.getAxis(), indices)};
}

/// Selects one element after the other, which takes k passes over the input.
SmallVector<Value> lowering::lower(Emitter &b, TopKOp op, ValueRange operands) {
  Value input = operands[0];
  Sizes one = b.getSizes(input), all = one;
  one[op.getAxis()] = 1;
  all[op.getAxis()] = op.getK();
  constexpr int64_t maxUnrolled = 512;
  if (op.getK() <= maxUnrolled)
    return selectUnrolled(b, op, input, one);

  SmallVector<Value> inits{
      b.fill(all, b.getNumber(getElementTypeOrSelf(input), 0)),
      b.fill(all, b.getNumber(b.getI64Type(), 0))};
  Value zero = Size(0).getValue(b), count = Size(op.getK()).getValue(b),
        step = Size(1).getValue(b);
  auto body = [&](OpBuilder &, Location, Value position, ValueRange found) {
    Sizes starts(one.size(), 0), steps(one.size(), 1);
    starts[op.getAxis()] = (Size(b, position) - 1).max(0);
    SmallVector<Value> previous{b.slice(found[0], starts, one),
                                b.slice(found[1], starts, one)};
    Value isFirst =
        b.compare(b.getIndexType(), Comparison::Equal, position, zero);
    SmallVector<Value> next = findNext(b, op, input, one, previous, isFirst);
    starts[op.getAxis()] = Size(b, position);
    for (auto [part, whole] : llvm::zip_equal(next, found))
      part = tensor::InsertSliceOp::create(b, part, whole, b.getMixed(starts),
                                           b.getMixed(one), b.getMixed(steps));
    scf::YieldOp::create(b, next);
  };
  return scf::ForOp::create(b, zero, count, step, inits, body).getResults();
}
