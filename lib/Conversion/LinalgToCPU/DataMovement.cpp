//===- DataMovement.cpp - Tensor ops as views and copies ------------------===//

#include "Conversion/LinalgToCPU/ProgramBuilder.h"

#include "Support/Shapes.h"
#include "mlir/IR/Matchers.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/TypeSwitch.h"

namespace mlir::nn::cpu {

void ProgramBuilder::copy(const View &from, const View &to) {
  BodyBuilder body(builder.getLoc());
  body.store(body.load(from), to);
  body.yield();
  addMap(to.shape, body);
}

View ProgramBuilder::relayout(const View &view, ArrayRef<int64_t> order) {
  View result = allocate(getElementTypeOrSelf(view.buffer), view.shape, order);
  copy(view, result);
  return result;
}

View ProgramBuilder::collapse(const View &view, ArrayRef<int64_t> counts) {
  // Each merged dimension keeps the place in memory of its innermost part.
  View merged;
  int64_t dim = 0;
  for (int64_t count : counts) {
    int64_t extent = 1, innermost = 0;
    for (int64_t end = dim + count; dim < end; ++dim) {
      extent *= view.shape[dim];
      int64_t stride = std::abs(view.strides[dim]);
      if (stride && (!innermost || stride < innermost))
        innermost = stride;
    }
    merged.addDim(extent, innermost);
  }
  if (std::optional<View> result = view.reshape(merged.shape))
    return *result;
  View result = allocate(getElementTypeOrSelf(view.buffer), merged.shape,
                         merged.getOrder());
  copy(view, *result.reshape(view.shape));
  return result;
}

/// Carries padding through a reshape that splits no padded dimension.
static std::optional<Padded> expandPadded(const Padded &source,
                                          tensor::ExpandShapeOp op) {
  Shape shape(op.getResultType().getShape());
  Padded result{
      {}, Shape(shape.size(), 0), Shape(shape.size(), 0), source.value};
  for (auto [dim, group] : llvm::enumerate(op.getReassociationIndices())) {
    if (source.low[dim] == 0 && source.high[dim] == 0)
      continue;
    if (group.size() != 1)
      return std::nullopt;
    shape[group[0]] = source.view.shape[dim];
    result.low[group[0]] = source.low[dim];
    result.high[group[0]] = source.high[dim];
  }
  result.view = *source.view.reshape(shape);
  return result;
}

bool ProgramBuilder::convertReshape(Operation *op) {
  View source = views.lookup(op->getOperand(0));
  Value result = op->getResult(0);
  if (product(getShape(result)) != source.getNumElements())
    return false;
  auto collapseOp = dyn_cast<tensor::CollapseShapeOp>(op);
  if (std::optional<View> view = source.reshape(getShape(result))) {
    views[result] = *view;
  } else if (collapseOp) {
    Shape counts;
    for (const ReassociationIndices &g : collapseOp.getReassociationIndices())
      counts.push_back(g.size());
    views[result] = collapse(source, counts);
  } else {
    views[result] = *relayout(source).reshape(getShape(result));
  }
  auto padded = paddings.find(op->getOperand(0));
  if (auto expand = dyn_cast<tensor::ExpandShapeOp>(op);
      expand && padded != paddings.end())
    if (std::optional<Padded> expanded = expandPadded(padded->second, expand))
      paddings[result] = *expanded;
  return true;
}

/// The part of `view` that `op` names, if that is known and in bounds.
static std::optional<View> getSlice(View view,
                                    OffsetSizeAndStrideOpInterface op) {
  auto offsets = getConstantIntValues(op.getMixedOffsets());
  auto sizes = getConstantIntValues(op.getMixedSizes());
  auto steps = getConstantIntValues(op.getMixedStrides());
  if (!offsets || !sizes || !steps)
    return std::nullopt;
  for (auto [dim, start, size, step] :
       llvm::enumerate(*offsets, *sizes, *steps)) {
    int64_t last = start + (size - 1) * step;
    if (size > 0 &&
        (std::min(start, last) < 0 || std::max(start, last) >= view.shape[dim]))
      return std::nullopt;
    view = view.slice(dim, start, size, step);
  }
  return view;
}

bool ProgramBuilder::convertExtractSlice(tensor::ExtractSliceOp op) {
  std::optional<View> slice = getSlice(views.lookup(op.getSource()), op);
  if (slice)
    views[op] = *slice->reshape(op.getType().getShape());
  return slice.has_value();
}

bool ProgramBuilder::convertInsertSlice(tensor::InsertSliceOp op) {
  View source = views.lookup(op.getSource()), dest = views.lookup(op.getDest());
  bool sourceLeads =
      isConstant(dest.buffer) && source.getRank() == dest.getRank();
  View result = relayout(dest, (sourceLeads ? source : dest).getOrder());
  result.buffer.getDefiningOp<AllocOp>().setOverwritten(true);
  std::optional<View> slice = getSlice(result, op);
  if (!slice)
    return false;
  copy(source, *slice->reshape(source.shape));
  views[op] = result;
  return true;
}

bool ProgramBuilder::convertConcat(tensor::ConcatOp op) {
  // A concatenation that extends an earlier one starts from its result. Then
  // each can lie inside the next, and no operand is ever copied.
  SmallVector<Value> operands(op.getInputs());
  tensor::ConcatOp earlier = std::exchange(concats[operands[0]], op);
  if (earlier && earlier.getDim() == op.getDim() &&
      llvm::equal(earlier.getInputs(),
                  ArrayRef(operands).take_front(earlier.getNumOperands()))) {
    operands.erase(operands.begin() + 1,
                   operands.begin() + earlier.getNumOperands());
    operands[0] = earlier;
  }
  auto parts =
      llvm::map_to_vector(operands, [&](Value v) { return views.lookup(v); });
  const View &leader = *llvm::max_element(parts, [](auto &a, auto &b) {
    return std::pair(isTemporary(a.buffer), a.getNumElements()) <
           std::pair(isTemporary(b.buffer), b.getNumElements());
  });
  View result = allocate(getElementTypeOrSelf(leader.buffer), getShape(op),
                         leader.getOrder());
  int64_t dim = op.getDim(), start = 0;
  for (const View &part : parts) {
    copy(part, result.slice(dim, start, part.shape[dim]));
    start += part.shape[dim];
  }
  views[op] = result;
  return true;
}

bool ProgramBuilder::convertPad(tensor::PadOp op) {
  auto low = getConstantIntValues(op.getMixedLowPad());
  auto high = getConstantIntValues(op.getMixedHighPad());
  Value padding = op.getConstantPaddingValue();
  TypedAttr value;
  auto isNegative = [](int64_t amount) { return amount < 0; };
  if (!low || !high || !padding || !matchPattern(padding, m_Constant(&value)) ||
      !isa<FloatAttr, IntegerAttr>(value) || llvm::any_of(*low, isNegative) ||
      llvm::any_of(*high, isNegative))
    return false;
  View source = views.lookup(op.getSource());
  paddings[op] = {source, Shape(ArrayRef(*low)), Shape(ArrayRef(*high)), value};

  // The copy dies if only convolutions and pools use it.
  View inner = allocate(getElementTypeOrSelf(source.buffer), getShape(op),
                        source.getOrder());
  views[op] = inner;
  for (int64_t dim : source.getOrder()) {
    int64_t end = (*low)[dim] + source.shape[dim];
    for (const View &border : {inner.slice(dim, 0, (*low)[dim]),
                               inner.slice(dim, end, (*high)[dim])})
      if (border.getNumElements() > 0)
        copy(getSplat(value, border.shape), border);
    inner = inner.slice(dim, (*low)[dim], source.shape[dim]);
  }
  copy(source, inner);
  return true;
}

bool ProgramBuilder::convertDataMovement(Operation *op) {
  return llvm::TypeSwitch<Operation *, bool>(op)
      .Case<tensor::ExpandShapeOp, tensor::CollapseShapeOp, tensor::ReshapeOp,
            tensor::CastOp>([&](auto) { return convertReshape(op); })
      .Case<tensor::BitcastOp, UnrealizedConversionCastOp>([&](auto) {
        if (op->getNumOperands() != 1 || !views.contains(op->getOperand(0)))
          return false;
        View source = views.lookup(op->getOperand(0));
        Type type = getElementTypeOrSelf(op->getResult(0));
        if (type.isInteger() && getScalarType(source.buffer.getType())
                                    .isInteger(type.getIntOrFloatBitWidth()))
          return convertReshape(op);
        return isa<tensor::BitcastOp>(op) && convertElementwise(op);
      })
      .Case([&](tensor::EmptyOp empty) {
        views[empty] =
            getSplat(builder.getZeroAttr(getScalarType(empty.getType())),
                     getShape(empty));
        return true;
      })
      .Case([&](tensor::ExtractSliceOp o) { return convertExtractSlice(o); })
      .Case([&](tensor::InsertSliceOp o) { return convertInsertSlice(o); })
      .Case([&](tensor::ConcatOp o) { return convertConcat(o); })
      .Case([&](tensor::PadOp o) { return convertPad(o); })
      .Default(false);
}

} // namespace mlir::nn::cpu
