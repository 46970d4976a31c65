//===- PlanBuilder.cpp - Layouts and data movement ------------------------===//

#include "Codegen/Plan/PlanBuilder.h"

#include "Support/Shapes.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/Matchers.h"
#include "mlir/IR/TypeUtilities.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"
#include "mlir/Transforms/RegionUtils.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/TypeSwitch.h"

namespace mlir::nn::cpu {

bool isPlannable(Type type) {
  auto tensor = dyn_cast<RankedTensorType>(type);
  if (!tensor || tensor.getEncoding())
    return false;
  return Tensor::getByteSize(tensor).has_value();
}

View PlanBuilder::allocate(Type type, ArrayRef<int64_t> shape,
                           ArrayRef<int64_t> order) {
  return View::getDense(plan.addBuffer(Buffer::Arena, type, product(shape)),
                        shape, order);
}

View PlanBuilder::getSplat(TypedAttr value, ArrayRef<int64_t> shape) {
  View view = plan.addConstant(*Tensor::fromAttribute(value));
  view.shape.assign(shape.begin(), shape.end());
  view.strides.assign(shape.size(), 0);
  return view;
}

void PlanBuilder::copy(const View &from, const View &to) {
  Formula &formula = plan.addNode(Node::Map, to.shape).output;
  formula.stores.push_back({formula.addLoad(from), to});
}

View PlanBuilder::relayout(const View &view, ArrayRef<int64_t> order) {
  View result = allocate(view.buffer->type, view.shape, order);
  copy(view, result);
  return result;
}

View PlanBuilder::collapse(const View &view, ArrayRef<int64_t> counts) {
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
  View result = allocate(view.buffer->type, merged.shape, merged.getOrder());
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

bool PlanBuilder::readReshape(Operation *op) {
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

bool PlanBuilder::readExtractSlice(tensor::ExtractSliceOp op) {
  std::optional<View> slice = getSlice(views.lookup(op.getSource()), op);
  if (slice)
    views[op] = *slice->reshape(op.getType().getShape());
  return slice.has_value();
}

bool PlanBuilder::readInsertSlice(tensor::InsertSliceOp op) {
  View source = views.lookup(op.getSource()), dest = views.lookup(op.getDest());
  bool sourceLeads = dest.buffer->kind == Buffer::Constant &&
                     source.getRank() == dest.getRank();
  View result = relayout(dest, (sourceLeads ? source : dest).getOrder());
  result.buffer->overwritten = true;
  std::optional<View> slice = getSlice(result, op);
  if (!slice)
    return false;
  copy(source, *slice->reshape(source.shape));
  views[op] = result;
  return true;
}

bool PlanBuilder::readConcat(tensor::ConcatOp op) {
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
    return std::pair(a.buffer->kind == Buffer::Arena, a.getNumElements()) <
           std::pair(b.buffer->kind == Buffer::Arena, b.getNumElements());
  });
  View result = allocate(leader.buffer->type, getShape(op), leader.getOrder());
  int64_t dim = op.getDim(), start = 0;
  for (const View &part : parts) {
    copy(part, result.slice(dim, start, part.shape[dim]));
    start += part.shape[dim];
  }
  views[op] = result;
  return true;
}

bool PlanBuilder::readPad(tensor::PadOp op) {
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
  View inner = allocate(source.buffer->type, getShape(op), source.getOrder());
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

bool PlanBuilder::readDataMovement(Operation *op) {
  return llvm::TypeSwitch<Operation *, bool>(op)
      .Case<tensor::ExpandShapeOp, tensor::CollapseShapeOp, tensor::ReshapeOp,
            tensor::CastOp>([&](auto) { return readReshape(op); })
      .Case<tensor::BitcastOp, UnrealizedConversionCastOp>([&](auto) {
        if (op->getNumOperands() != 1 || !views.contains(op->getOperand(0)))
          return false;
        View source = views.lookup(op->getOperand(0));
        Type type = getElementTypeOrSelf(op->getResult(0));
        if (type.isInteger() &&
            source.buffer->type.isInteger(type.getIntOrFloatBitWidth()))
          return readReshape(op);
        return isa<tensor::BitcastOp>(op) && readElementwise(op);
      })
      .Case([&](tensor::EmptyOp empty) {
        views[empty] = plan.addConstant(Tensor::fromInts(empty.getType(), 0));
        return true;
      })
      .Case([&](tensor::ExtractSliceOp o) { return readExtractSlice(o); })
      .Case([&](tensor::InsertSliceOp o) { return readInsertSlice(o); })
      .Case([&](tensor::ConcatOp o) { return readConcat(o); })
      .Case([&](tensor::PadOp o) { return readPad(o); })
      .Default(false);
}

LogicalResult PlanBuilder::readOpaque(ArrayRef<Operation *> ops,
                                      ValueRange results) {
  // Scalars and dynamic tensors have no buffer, so each user computes them.
  SetVector<Operation *> needed(ops.begin(), ops.end());
  SetVector<Value> arguments;
  auto require = [&](Value value) {
    if (views.contains(value))
      arguments.insert(value);
    else
      needed.insert(value.getDefiningOp());
  };
  for (size_t i = 0; i < needed.size(); ++i) {
    Operation *op = needed[i];
    SetVector<Value> used(op->operand_begin(), op->operand_end());
    getUsedValuesDefinedAbove(op->getRegions(), used);
    llvm::for_each(used, require);
  }

  OpaqueCode code;
  code.ops.assign(needed.begin(), needed.end());
  llvm::sort(code.ops,
             [](Operation *a, Operation *b) { return a->isBeforeInBlock(b); });
  for (Value argument : arguments) {
    View view = views.lookup(argument);
    code.arguments.push_back(argument);
    code.argumentViews.push_back(view.isRowMajor() ? view : relayout(view));
  }
  for (Value result : results) {
    if (!isPlannable(result.getType()) || views.contains(result))
      continue;
    code.results.push_back(result);
    code.resultViews.push_back(
        allocate(getElementTypeOrSelf(result), getShape(result)));
    views[result] = code.resultViews.back();
  }
  plan.addNode(Node::Opaque, {}).opaque = std::move(code);
  return success();
}

LogicalResult PlanBuilder::read(Operation *op) {
  if (llvm::none_of(op->getResultTypes(), isPlannable))
    return success();
  if (auto constant = dyn_cast<arith::ConstantOp>(op)) {
    Outcome<Tensor> data = Tensor::fromAttribute(constant.getValue());
    if (!data)
      return op->emitOpError("cannot be read: ") << data.getRefusal().str();
    views[constant] = plan.addConstant(*data);
    return success();
  }
  bool hasViews =
      llvm::all_of(op->getResultTypes(), isPlannable) &&
      llvm::all_of(op->getOperands(), [&](Value operand) {
        return !isa<ShapedType>(operand.getType()) || views.contains(operand);
      });
  if (hasViews) {
    auto linalgOp = dyn_cast<linalg::LinalgOp>(op);
    if (linalgOp ? readLinalg(linalgOp)
                 : readDataMovement(op) || readElementwise(op))
      return success();
  }
  return readOpaque(op, op->getResults());
}

static LogicalResult checkSizes(func::FuncOp function) {
  auto isTooLarge = [](Type type) {
    auto tensor = dyn_cast<RankedTensorType>(type);
    if (!tensor || !tensor.hasStaticShape() ||
        !Tensor::supportsElementType(tensor.getElementType()))
      return false;
    std::optional<int64_t> bytes = Tensor::getByteSize(tensor);
    return !bytes || *bytes > maxBufferBytes;
  };
  for (Operation &op : function.front())
    for (Type type :
         llvm::concat<Type>(op.getResultTypes(), op.getOperandTypes()))
      if (isTooLarge(type))
        return op.emitOpError("has a ") << type << ", which is over the limit "
                                        << "of 1 TiB for a tensor";
  return success();
}

LogicalResult PlanBuilder::build(func::FuncOp function) {
  if (!function.getBody().hasOneBlock())
    return function.emitOpError("must have one block; use scf for branches");
  if (failed(checkSizes(function)))
    return failure();
  auto addExternal = [&](Buffer::Kind kind, Value value, int64_t number) {
    Buffer *buffer = plan.addBuffer(kind, getElementTypeOrSelf(value),
                                    product(getShape(value)));
    buffer->place = number;
    return View::getDense(buffer, getShape(value));
  };
  for (BlockArgument argument : function.getArguments())
    views[argument] =
        addExternal(Buffer::Input, argument, argument.getArgNumber());

  Block &block = function.front();
  ValueRange results = block.getTerminator()->getOperands();
  SmallVector<Operation *> ops(
      llvm::make_pointer_range(block.without_terminator()));
  // Side effects fix the order and the number of runs of each op.
  if (!llvm::all_of(ops, isMemoryEffectFree)) {
    if (failed(readOpaque(ops, results)))
      return failure();
    ops.clear();
  }
  for (Operation *op : ops) {
    size_t first = plan.buffers.size();
    if (failed(read(op)))
      return failure();
    for (Buffer &buffer : llvm::drop_begin(plan.buffers, first))
      buffer.origin = op->getLoc();
  }
  for (auto [number, result] : llvm::enumerate(results))
    copy(views.lookup(result), addExternal(Buffer::Output, result, number));
  plan.removeDeadNodes();
  return success();
}

LogicalResult buildPlan(func::FuncOp function, const Target &target,
                        Plan &plan) {
  return PlanBuilder(plan, target).build(function);
}

} // namespace mlir::nn::cpu
