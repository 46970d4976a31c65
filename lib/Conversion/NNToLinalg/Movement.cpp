//===- Movement.cpp - Lowers constants and data movement ------------------===//

#include "Conversion/NNToLinalg/Lowerings.h"
#include "Dialect/ShapeRules.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/DialectResourceBlobManager.h"

using namespace mlir;
using namespace mlir::nn;
using namespace mlir::nn::lowering;

Value lowering::lower(Emitter &b, ConstantOp op, ValueRange) {
  ElementsAttr value = op.getValue();
  Type element = getSignless(value.getElementType());
  ShapedType type = value.getShapedType().clone(element);
  if (auto resource = dyn_cast<DenseResourceElementsAttr>(value))
    value = DenseResourceElementsAttr::get(type, resource.getRawHandle());
  else if (auto dense = dyn_cast<DenseElementsAttr>(value))
    value = dense.bitcast(element);
  return arith::ConstantOp::create(b, value);
}

Value lowering::lower(Emitter &b, ReshapeOp op, ValueRange operands) {
  Sizes sizes = b.getResultSizes(op, operands);
  for (auto [size, known] : llvm::zip(sizes, b.resultPolynomials))
    if (!size.isStatic())
      b.polynomials.try_emplace(size.getValue(b), known);
  return b.reshape(operands[0], sizes, /*checks=*/true);
}

Value lowering::lower(Emitter &b, TransposeOp op, ValueRange operands) {
  return b.transpose(operands[0], op.getPermutation());
}

Value lowering::lower(Emitter &b, BroadcastOp op, ValueRange operands) {
  return b.stretch(operands[0], b.getResultSizes(op, operands));
}

Value lowering::lower(Emitter &b, ConcatOp op, ValueRange operands) {
  auto parts = llvm::filter_to_vector(operands, [&](Value part) {
    return getTensorType(part).getDimSize(op.getAxis()) != 0;
  });
  if (parts.size() < 2)
    return parts.empty() ? operands[0] : parts[0];
  return tensor::ConcatOp::create(b, op.getAxis(), parts);
}

SmallVector<Value> lowering::lower(Emitter &b, SplitOp op,
                                   ValueRange operands) {
  Sizes counts = b.getSizes(operands[0]), starts(counts.size(), 0);
  b.require(b.compareSizes(Comparison::Equal, counts[op.getAxis()],
                           llvm::sum_of(op.getSizes())),
            "the parts of " + b.subject + " do not add up to " +
                b.describe(operands[0]));
  SmallVector<Value> parts;
  for (int64_t size : op.getSizes()) {
    counts[op.getAxis()] = size;
    parts.push_back(b.slice(operands[0], starts, counts));
    starts[op.getAxis()] = starts[op.getAxis()] + size;
  }
  return parts;
}

Value lowering::lower(Emitter &b, SliceOp op, ValueRange operands) {
  Sizes counts = b.getSizes(operands[0]);
  Sizes starts(counts.size(), 0), steps(counts.size(), 1);
  bool reverses = false;
  for (int64_t axis : op.getAxes()) {
    SliceOp::SizeRange range = op.computeRange(axis, counts[axis]);
    starts[axis] = range.start;
    counts[axis] = range.count;
    steps[axis] = range.count.is(1) ? 1 : range.step;
    reverses |= steps[axis].getStatic() < 0;
  }
  if (!reverses)
    return b.slice(operands[0], starts, counts, steps);
  return b.gather(operands[0], counts, [&](Sizes &index) {
    for (auto [position, start, step] : llvm::zip_equal(index, starts, steps))
      position = start + position * step;
  });
}

/// The element of an axis of `size` that `mode` shows at `index`, which is at
/// most `reach` outside it.
static Size getBorderSource(PadMode mode, Size index, Size size, Size reach) {
  Size last = size - 1;
  if (mode == PadMode::Edge)
    return index.clamp(0, last);
  if (mode == PadMode::Wrap)
    return index.mod(size);
  // The usual border is mirrored once, which needs no division.
  Size phase = reach.isStatic() && last.getStatic() >= reach.getStatic()
                   ? index.max(Size(0) - index)
                   : index.mod((last * 2).max(1));
  return phase.min(last * 2 - phase);
}

static Value concatBorders(Emitter &b, Value input, ArrayRef<Size> low,
                           ArrayRef<Size> high, PadMode mode) {
  for (int64_t axis : llvm::reverse(llvm::seq<int64_t>(low.size()))) {
    Sizes sizes = b.getSizes(input);
    Size size = sizes[axis], reach = low[axis].max(high[axis]);
    auto getBorder = [&](Size first, Size count) {
      sizes[axis] = count;
      return b.gather(input, sizes, [&](Sizes &index) {
        index[axis] = getBorderSource(mode, index[axis] + first, size, reach);
      });
    };
    SmallVector<Value> parts;
    if (!low[axis].is(0))
      parts.push_back(getBorder(Size(0) - low[axis], low[axis]));
    parts.push_back(input);
    if (!high[axis].is(0))
      parts.push_back(getBorder(size, high[axis]));
    if (parts.size() > 1)
      input = tensor::ConcatOp::create(b, axis, parts);
  }
  return input;
}

Value lowering::padTensor(Emitter &b, Value input, ArrayRef<Size> pads,
                          PadMode mode, Value fill) {
  Sizes old = b.getSizes(input), sizes;
  ArrayRef<Size> low = pads.take_front(old.size()),
                 high = pads.take_back(old.size());
  if (mode == PadMode::Constant)
    return b.pad(input, low, high, fill);
  Sizes reaches;
  for (auto [axis, size, before, after] : llvm::enumerate(old, low, high)) {
    sizes.push_back(size + (before + after));
    reaches.push_back(before.max(after));
    b.requireElements(input, axis, reaches.back());
  }
  // Positions that are computed take long, so keep them to the borders.
  if (!old.empty() && !reaches.back().is(0) &&
      llvm::all_of(pads, [](Size amount) {
        return amount.isStatic() && amount.getStatic() >= 0;
      }))
    return concatBorders(b, input, low, high, mode);
  return b.gather(input, sizes, [&](Sizes &index) {
    for (auto [position, size, before, reach] :
         llvm::zip_equal(index, old, low, reaches))
      if (!reach.is(0))
        position = getBorderSource(mode, position - before, size, reach);
  });
}

Value lowering::lower(Emitter &b, PadOp op, ValueRange operands) {
  return padTensor(b, operands[0], Sizes(op.getPads()), op.getMode(),
                   b.getNumber(op.getType().getElementType(), op.getValue()));
}

/// Counts a negative index from the end, and clamps it.
static Size placeIndex(Size pick, Size size) {
  return (pick - pick.clamp(-1, 0) * size).clamp(0, size - 1);
}

/// A gather whose indices are constant and rise in equal steps is a slice.
static Value gatherAsSlice(Emitter &b, Value input, Value indices,
                           int64_t axis) {
  Tensor constant = matchConstant(indices);
  int64_t size = getTensorType(input).getDimSize(axis);
  // So is one with a single index that is known before the data is.
  bool isSingle =
      multiplySizes(getTensorType(indices).getShape()) == 1 &&
      (constant ? ShapedType::isDynamic(size)
                : bool(indices.getDefiningOp<tensor::FromElementsOp>()));
  if (isSingle) {
    Sizes counts = b.getSizes(input), starts(counts.size(), 0);
    Size pick =
        constant ? Size(std::max(constant.getInt(0), -maxElements))
                 : Size(b, arith::IndexCastOp::create(b, b.getIndexType(),
                                                      b.readScalar(indices)));
    starts[axis] = placeIndex(pick, std::exchange(counts[axis], 1));
    return b.slice(input, starts, counts);
  }
  if (!constant || constant.getNumElements() == 0 ||
      constant.getNumElements() > size)
    return nullptr;
  std::vector<int64_t> places = constant.toInts();
  for (int64_t &place : places)
    place = std::clamp<int64_t>(place < 0 ? place + size : place, 0, size - 1);
  int64_t step = places.size() > 1 ? places[1] - places[0] : 1;
  for (size_t i = 1; i < places.size(); ++i)
    if (step < 1 || places[i] - places[i - 1] != step)
      return nullptr;
  Sizes counts = b.getSizes(input), starts(counts.size(), 0),
        steps(counts.size(), 1);
  counts[axis] = places.size();
  starts[axis] = places[0];
  steps[axis] = step;
  return b.slice(input, starts, counts, steps);
}

Value lowering::lower(Emitter &b, GatherOp op, ValueRange operands) {
  Value input = operands[0], indices = operands[1];
  int64_t axis = op.getAxis();
  Sizes outer = b.getSizes(input), inner = b.getSizes(indices);
  if (outer[axis].getStatic() <= 0)
    b.requireElements(input, axis, getProduct(inner));
  if (Value slice = gatherAsSlice(b, input, indices, axis))
    return b.reshape(slice, op.computeSizes({b.getSizes(slice), inner})[0]);

  Sizes sizes = op.computeSizes({outer, inner})[0];
  Size size = outer[axis];
  int64_t end = axis + inner.size();
  Emitter::Access picks{indices, b.getMap(sizes.size(), listAxes(axis, end))};
  return b.map(picks, sizes, getElementTypeOrSelf(input), [&](ValueRange x) {
    Size pick(b, arith::IndexCastOp::create(b, b.getIndexType(), x[0]));
    Sizes index;
    for (int64_t loop : llvm::seq<int64_t>(sizes.size()))
      if (loop < axis || loop >= end)
        index.push_back(b.getLoopIndex(loop));
    // As `placeIndex`, without the product that vectors of i64 are slow at.
    Value isNegative = b.compareSizes(Comparison::Less, pick, 0);
    pick = Size(
        b, b.select(isNegative, (pick + size).getValue(b), pick.getValue(b)));
    index.insert(index.begin() + axis, pick.clamp(0, size - 1));
    return b.extract(input, index);
  });
}
