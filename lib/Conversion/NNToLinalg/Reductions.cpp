//===- Reductions.cpp - Lowers reductions ---------------------------------===//

#include "Conversion/NNToLinalg/Lowerings.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"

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
