//===- Sizes.cpp - Lowers the ops with run-time sizes ---------------------===//
//
// A scalar travels from op to op as a `tensor.from_elements`, which its users
// look through. So only the arithmetic remains.
//
//===----------------------------------------------------------------------===//

#include "Conversion/NNToLinalg/Lowerings.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"

using namespace mlir;
using namespace mlir::nn;
using namespace mlir::nn::lowering;

static Value toInteger(Emitter &b, Size size) {
  return b.createOrFold<arith::IndexCastOp>(b.getI64Type(), size.getValue(b));
}

static Sizes readSizes(Emitter &b, ValueRange operands) {
  return llvm::map_to_vector<5>(
      operands, [&](Value operand) { return b.readSize(operand); });
}

Value lowering::lower(Emitter &b, SizeOp op, ValueRange operands) {
  return b.pack(toInteger(b, b.getSize(operands[0], op.getAxis())));
}

Value lowering::lower(Emitter &b, ExtractOp op, ValueRange operands) {
  if (auto packed = operands[0].getDefiningOp<tensor::FromElementsOp>())
    return b.pack(packed.getElements()[op.getIndex()]);
  ArrayRef<int64_t> shape = getTensorType(operands[0]).getShape();
  Sizes index;
  if (!shape.empty())
    llvm::append_range(index,
                       delinearize(op.getIndex(), computeStrides(shape)));
  return b.pack(b.extract(operands[0], index));
}

Value lowering::lower(Emitter &b, FromElementsOp op, ValueRange operands) {
  return tensor::FromElementsOp::create(
      b, op.getType().clone(getElementTypeOrSelf(operands[0])),
      llvm::map_to_vector(operands,
                          [&](Value scalar) { return b.readScalar(scalar); }));
}

Value lowering::lower(Emitter &b, IotaOp, ValueRange operands) {
  return b.map({}, b.readSize(operands[0]), b.getI64Type(),
               [&](ValueRange) { return toInteger(b, b.getLoopIndex(0)); });
}

Value lowering::lower(Emitter &b, DynamicReshapeOp, ValueRange operands) {
  return b.reshape(operands[0], readSizes(b, operands.drop_front()),
                   /*checks=*/true);
}

Value lowering::lower(Emitter &b, DynamicBroadcastOp, ValueRange operands) {
  Sizes wanted = readSizes(b, operands.drop_front());
  Sizes sizes = b.broadcastSizes({b.getSizes(operands[0]), wanted});
  for (auto [given, size] :
       llvm::zip(llvm::reverse(wanted), llvm::reverse(sizes)))
    b.requireStretches(given, size, operands[0]);
  return b.stretch(operands[0], sizes);
}

Value lowering::lower(Emitter &b, DynamicSliceOp op, ValueRange operands) {
  Sizes counts = b.getSizes(operands[0]);
  Sizes starts(counts.size(), 0), steps(counts.size(), 1);
  Size start = b.readSize(operands[1]), count = b.readSize(operands[2]),
       step = b.readSize(operands[3]);
  Size size = std::exchange(counts[op.getAxis()], count);
  starts[op.getAxis()] = start;
  steps[op.getAxis()] = step;
  if (step.getStatic() > 0)
    return b.slice(operands[0], starts, counts, steps);

  // A step that leaves the axis counts as the least such, so nothing overflows.
  Size last = start + (count - 1) * step.clamp(Size(0) - size, size);
  Value fits = arith::AndIOp::create(
      b, b.compareSizes(Comparison::LessOrEqual, 0, start.min(last)),
      b.compareSizes(Comparison::Less, start.max(last), size));
  b.require(b.either(b.compareSizes(Comparison::Equal, count, 0), fits),
            b.subject + " reads past the end of " + b.describe(operands[0]));
  return b.gather(operands[0], counts, [&](Sizes &index) {
    index[op.getAxis()] = start + index[op.getAxis()] * step;
  });
}

Value lowering::lower(Emitter &b, DynamicPadOp op, ValueRange operands) {
  Sizes pads = readSizes(b, operands.drop_front(2));
  return padTensor(b, operands[0], pads, op.getMode(),
                   b.readScalar(operands[1]));
}

Value lowering::lower(Emitter &b, AccumulateOp op, ValueRange operands) {
  Type element = getElementTypeOrSelf(operands[0]);
  Type wide = isa<FloatType>(element) ? b.getF64Type() : element;
  Sizes sizes = b.getSizes(operands[0]);
  Value zero = Size(0).getValue(b), one = Size(1).getValue(b),
        length = sizes[op.getAxis()].getValue(b);
  SmallVector<Value> others;
  for (auto [axis, size] : llvm::enumerate(sizes))
    if (int64_t(axis) != op.getAxis())
      others.push_back(size.getValue(b));

  auto scanLine = [&](OpBuilder &, Location, ValueRange line,
                      ValueRange output) -> scf::ValueVector {
    auto step = [&](OpBuilder &, Location, Value position, ValueRange state) {
      SmallVector<Value> index(line);
      index.insert(index.begin() + op.getAxis(), position);
      Value x = b.convertFloat(tensor::ExtractOp::create(b, operands[0], index),
                               wide);
      Value total =
          op.getProduct() ? b.multiply(state[1], x) : b.add(state[1], x);
      Value filled = tensor::InsertOp::create(b, b.convertFloat(total, element),
                                              state[0], index);
      scf::YieldOp::create(b, ValueRange{filled, total});
    };
    Value start = b.getNumber(wide, op.getProduct());
    return {scf::ForOp::create(b, zero, length, one,
                               ValueRange{output[0], start}, step)
                .getResult(0)};
  };
  return scf::buildLoopNest(b, b.getLoc(),
                            SmallVector<Value>(others.size(), zero), others,
                            SmallVector<Value>(others.size(), one),
                            b.empty(sizes, element), scanLine)
      .results[0];
}

SmallVector<Value> lowering::lower(Emitter &b, AssertOp op,
                                   ValueRange operands) {
  Value all = operands[0];
  if (Tensor known = matchConstant(all);
      known && (known.getNumElements() == 0 ||
                (known.isSplat() ? known.getInt(0) != 0
                                 : !llvm::is_contained(known.toInts(), 0))))
    return {};
  if (int64_t rank = getTensorType(all).getRank())
    all = linalg::ReduceOp::create(
              b, all, b.fill({}, b.getNumber(b.getI1Type(), 1)),
              listAxes(0, rank),
              [&](OpBuilder &, Location, ValueRange x) {
                linalg::YieldOp::create(
                    b, Value(arith::AndIOp::create(b, x[1], x[0])));
              })
              .getResult(0);
  b.require(b.readScalar(all), op.getMessage());
  return {};
}
