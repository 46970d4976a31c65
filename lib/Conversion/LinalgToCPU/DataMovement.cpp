//===- DataMovement.cpp - Tensor ops as views and copies ------------------===//

#include "Conversion/LinalgToCPU/ProgramBuilder.h"

#include "mlir/IR/Matchers.h"
#include "mlir/IR/TypeUtilities.h"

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
  Shape order = getOrder(view);
  View merged;
  int64_t dim = 0;
  for (int64_t count : counts) {
    SymInt innermost;
    for (int64_t part : order)
      if (part >= dim && part < dim + count && view.strides[part] != 0)
        innermost = view.strides[part];
    merged.addDim(product(ArrayRef(view.shape).slice(dim, count)), innermost);
    dim += count;
  }
  if (std::optional<View> result = view.reshape(merged.shape))
    return *result;
  View result = allocate(getElementTypeOrSelf(view.buffer), merged.shape,
                         getOrder(merged));
  copy(view, *result.reshape(view.shape));
  return result;
}

/// Splits each dimension of `view` into a group of those of `shape`.
static View split(const View &view, ArrayRef<ReassociationIndices> groups,
                  ArrayRef<SymInt> shape) {
  View result{view.buffer, view.offset, {}, SymShape(shape.size())};
  for (auto [whole, group] : llvm::zip(view.strides, groups)) {
    SymInt stride = whole;
    for (int64_t dim : llvm::reverse(group)) {
      result.strides[dim] = stride;
      stride *= shape[dim];
    }
  }
  return result.withShape(shape);
}

void ProgramBuilder::convertExpand(tensor::ExpandShapeOp op) {
  SymShape shape = sizes.getShape(op);
  SmallVector<ReassociationIndices, 4> groups = op.getReassociationIndices();
  setView(op, split(getView(op.getSrc()), groups, shape));

  // Padding gets through if no padded dimension is split.
  Padded source = paddings.lookup(op.getSrc());
  Padded result{
      {}, SymShape(shape.size()), SymShape(shape.size()), source.value};
  if (!source.value)
    return;
  for (auto [dim, group] : llvm::enumerate(groups)) {
    if (source.low[dim] == 0 && source.high[dim] == 0)
      continue;
    if (group.size() != 1)
      return;
    shape[group[0]] = source.view.shape[dim];
    result.low[group[0]] = source.low[dim];
    result.high[group[0]] = source.high[dim];
  }
  result.view = split(source.view, groups, shape);
  paddings[op] = result;
}

void ProgramBuilder::convertReshape(Operation *op) {
  View source = getView(op->getOperand(0));
  Value result = op->getResult(0);
  if (auto collapseOp = dyn_cast<tensor::CollapseShapeOp>(op)) {
    Shape counts;
    for (const ReassociationIndices &g : collapseOp.getReassociationIndices())
      counts.push_back(g.size());
    return setView(result, counts.empty() ? source.select({})
                                          : collapse(source, counts));
  }
  SymShape shape = sizes.getShape(result);
  if (product(shape) == source.getNumElements())
    if (std::optional<View> view = source.reshape(shape))
      return setView(result, *view);
  if (!source.isRowMajor())
    source = relayout(source);
  View view = View::getDense(source.buffer, shape);
  view.offset = source.offset;
  setView(result, view);
}

/// The dimensions that an op on a slice does not drop.
static Shape getKeptDims(const llvm::SmallBitVector &dropped) {
  Shape dims = llvm::to_vector(llvm::seq<int64_t>(dropped.size()));
  llvm::erase_if(dims, [&](int64_t dim) { return dropped[dim]; });
  return dims;
}

void ProgramBuilder::convertInsertSlice(tensor::InsertSliceOp op) {
  View source = getView(op.getSource()), dest = getView(op.getDest());
  bool sourceLeads =
      isConstant(dest.buffer) && source.getRank() == dest.getRank();
  View result = relayout(dest, getOrder(sourceLeads ? source : dest));
  result.buffer.getDefiningOp<AllocOp>().setOverwritten(true);
  View part = SizeChecker(sizes, op).getSlice(op).of(result);
  copy(source,
       part.select(getKeptDims(op.getDroppedDims())).withShape(source.shape));
  setView(op, result);
}

void ProgramBuilder::convertConcat(tensor::ConcatOp op) {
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
      llvm::map_to_vector<2>(operands, [&](Value v) { return getView(v); });
  auto rank = [&](const View &view) {
    return std::pair(isTemporary(view.buffer),
                     sizes.getTypical(view.getNumElements()));
  };
  const View &leader = *llvm::max_element(
      parts, [&](auto &a, auto &b) { return rank(a) < rank(b); });
  // What is returned must become row-major. If that costs no vectors, it can be
  // built in its final place.
  bool isRowMajor =
      llvm::any_of(op->getUsers(),
                   [](Operation *user) {
                     return user->hasTrait<OpTrait::IsTerminator>();
                   }) &&
      llvm::all_of(parts,
                   [](const View &part) { return part.strides.back() == 1; });
  View result =
      allocate(getElementTypeOrSelf(leader.buffer), sizes.getShape(op),
               isRowMajor ? Shape() : getOrder(leader));
  int64_t dim = op.getDim();
  SymInt start;
  for (const View &part : parts) {
    copy(part, result.slice(dim, start, part.shape[dim]).withShape(part.shape));
    start += part.shape[dim];
  }
  setView(op, result);
}

bool ProgramBuilder::convertPad(tensor::PadOp op) {
  Value padding = op.getConstantPaddingValue();
  if (!padding)
    return false;
  SizeChecker checker(sizes, op);
  SymShape low = checker.getSizes(op.getMixedLowPad());
  SymShape high = checker.getSizes(op.getMixedHighPad());
  View source = getView(op.getSource());

  // The copy dies if only convolutions and pools use it.
  View result = allocate(getElementTypeOrSelf(source.buffer),
                         sizes.getShape(op), getOrder(source));
  View inner = result;
  for (int64_t dim : getOrder(source)) {
    SymInt end = low[dim] + source.shape[dim];
    for (const View &border :
         {inner.slice(dim, 0, low[dim]), inner.slice(dim, end, high[dim])}) {
      if (border.getNumElements() == 0)
        continue;
      BodyBuilder body(builder.getLoc(), border.shape);
      Value scalar = convertScalar(padding, body);
      if (!scalar)
        return false;
      body.store(scalar, border);
      body.yield();
      addMap(border.shape, body);
    }
    inner = inner.slice(dim, low[dim], source.shape[dim]);
  }
  copy(source, inner);
  setView(op, result);
  if (TypedAttr value; matchPattern(padding, m_Constant(&value)) &&
                       isa<FloatAttr, IntegerAttr>(value))
    paddings[op] = {source, low, high, value};
  return true;
}

bool ProgramBuilder::convertDataMovement(Operation *op) {
  Value result = op->getResult(0);
  Type type = getScalarType(result.getType());
  if (auto pad = dyn_cast<tensor::PadOp>(op))
    return convertPad(pad);
  if (isa<tensor::CastOp, tensor::BitcastOp, UnrealizedConversionCastOp>(op)) {
    if (type != getScalarType(op->getOperand(0).getType()))
      return false;
    setView(result, getView(op->getOperand(0)));
    if (Padded padded = paddings.lookup(op->getOperand(0)); padded.value)
      paddings[result] = padded;
  } else if (isa<tensor::EmptyOp>(op)) {
    setView(result,
            getSplat(builder.getZeroAttr(type), sizes.getShape(result)));
  } else if (auto expand = dyn_cast<tensor::ExpandShapeOp>(op)) {
    convertExpand(expand);
  } else if (isa<tensor::CollapseShapeOp, tensor::ReshapeOp>(op)) {
    convertReshape(op);
  } else if (auto extract = dyn_cast<tensor::ExtractSliceOp>(op)) {
    View part = SizeChecker(sizes, op).getSlice(extract).of(
        getView(extract.getSource()));
    setView(result, part.select(getKeptDims(extract.getDroppedDims())));
  } else if (auto insert = dyn_cast<tensor::InsertSliceOp>(op)) {
    convertInsertSlice(insert);
  } else if (auto concat = dyn_cast<tensor::ConcatOp>(op)) {
    convertConcat(concat);
  } else {
    return false;
  }
  return true;
}

} // namespace mlir::nn::cpu
