//===- ProgramBuilder.cpp - Converts the ops of one function to kernels ---===//

#include "Conversion/LinalgToCPU/ProgramBuilder.h"

#include "CPU/IR/Access.h"
#include "CPU/IR/Body.h"
#include "CPU/IR/Signature.h"
#include "Support/Shapes.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/IR/TypeUtilities.h"
#include "mlir/Transforms/RegionUtils.h"
#include "llvm/ADT/SetVector.h"

namespace mlir::nn::cpu {

MemRefType getBufferType(Type tensor) {
  auto type = cast<ShapedType>(tensor);
  return MemRefType::get(type.getShape(), type.getElementType());
}

TypedAttr getSplatValue(Value buffer) {
  auto constant = buffer.getDefiningOp<ConstantOp>();
  if (!constant || constant.getType().getNumElements() != 1)
    return nullptr;
  return cast<DenseElementsAttr>(constant.getValue())
      .getSplatValue<TypedAttr>();
}

BodyBuilder::BodyBuilder(Location loc)
    : ImplicitLocOpBuilder(loc, loc.getContext()),
      body(std::make_unique<Block>()) {
  setInsertionPointToEnd(body.get());
}

Value BodyBuilder::load(const View &view) {
  if (TypedAttr value = getSplatValue(view.buffer))
    return arith::ConstantOp::create(*this, value);
  return LoadOp::create(*this, getScalarType(view.buffer.getType()),
                        view.buffer, getViewAttr(context, view));
}

void BodyBuilder::store(Value value, const View &view) {
  StoreOp::create(*this, value, view.buffer, getViewAttr(context, view));
}

void BodyBuilder::yield(ValueRange results) {
  YieldOp::create(*this, results);
  simplify(*body);
}

ProgramBuilder::ProgramBuilder(ProgramOp program, UniqueFunctions &fallbacks)
    : program(program), fallbacks(fallbacks),
      builder(ImplicitLocOpBuilder::atBlockEnd(program.getLoc(),
                                               program.getBody())) {}

View ProgramBuilder::allocate(Type element, ArrayRef<int64_t> shape,
                              ArrayRef<int64_t> order) {
  auto type = MemRefType::get(product(shape), getScalarType(element));
  Value buffer =
      AllocOp::create(builder, type, /*overwritten=*/false, /*offset=*/nullptr);
  return View::getDense(buffer, shape, order);
}

View ProgramBuilder::getSplat(TypedAttr value, ArrayRef<int64_t> shape) {
  Value &buffer = splats[value];
  if (!buffer)
    buffer = ConstantOp::create(
        builder,
        DenseElementsAttr::get(RankedTensorType::get(1, value.getType()),
                               Attribute(value)));
  return {buffer, 0, Shape(shape), Shape(shape.size(), 0)};
}

void ProgramBuilder::addMap(ArrayRef<int64_t> sizes, BodyBuilder &body) {
  body.moveTo(MapOp::create(builder, sizes, /*schedule=*/nullptr,
                            /*serial=*/false, /*label=*/nullptr)
                  .getEpilogue());
}

static TypedAttr getFirstElement(const Tensor &data) {
  Type type = getScalarType(data.getType());
  if (isa<FloatType>(type))
    return FloatAttr::get(type, data.getDouble(0));
  unsigned width = type.isIndex() ? IndexType::kInternalStorageBitWidth
                                  : type.getIntOrFloatBitWidth();
  return IntegerAttr::get(type, APInt(64, data.getInt(0)).trunc(width));
}

LogicalResult ProgramBuilder::convertConstant(arith::ConstantOp op) {
  Outcome<Tensor> data = Tensor::fromAttribute(op.getValue());
  if (!data)
    return op->emitOpError("cannot be read: ") << data.getRefusal().str();
  int64_t count = data->getNumElements();
  if (count == 1 || (count > 0 && data->isSplat()))
    views[op] = getSplat(getFirstElement(*data), data->getShape());
  else
    views[op] = View::getDense(
        ConstantOp::create(builder, cast<ElementsAttr>(op.getValue())),
        data->getShape());
  return success();
}

/// A function that runs `ops` on tensors. It takes a memref for each of
/// `arguments`, and then one to fill for each of `results`.
static func::FuncOp outline(ImplicitLocOpBuilder builder,
                            ArrayRef<Operation *> ops,
                            ArrayRef<Value> arguments,
                            ArrayRef<Value> results) {
  SmallVector<Type> types;
  for (Value tensor : llvm::concat<const Value>(arguments, results))
    types.push_back(getBufferType(tensor.getType()));
  auto function = func::FuncOp::create(builder.getLoc(), "loops",
                                       builder.getFunctionType(types, {}));
  function.setPrivate();
  builder.setInsertionPointToStart(function.addEntryBlock());
  IRMapping mapping;
  for (auto [tensor, buffer] : llvm::zip(arguments, function.getArguments()))
    mapping.map(tensor, bufferization::ToTensorOp::create(
                            builder, tensor.getType(), buffer,
                            /*restrict=*/true, /*writable=*/false));
  for (Operation *op : ops)
    builder.clone(*op, mapping);
  for (auto [tensor, buffer] :
       llvm::zip(results, function.getArguments().take_back(results.size())))
    bufferization::MaterializeInDestinationOp::create(
        builder, TypeRange(), mapping.lookup(tensor), buffer, /*restrict=*/true,
        /*writable=*/true);
  func::ReturnOp::create(builder);
  return function;
}

void ProgramBuilder::addFallback(ArrayRef<Operation *> ops,
                                 ValueRange candidates) {
  // Scalars and dynamic tensors have no buffer, so each user computes them.
  SetVector<Operation *> needed(ops.begin(), ops.end());
  SetVector<Value> arguments;
  for (size_t i = 0; i < needed.size(); ++i) {
    Operation *op = needed[i];
    SetVector<Value> used(op->operand_begin(), op->operand_end());
    getUsedValuesDefinedAbove(op->getRegions(), used);
    for (Value value : used) {
      if (views.contains(value))
        arguments.insert(value);
      else
        needed.insert(value.getDefiningOp());
    }
  }
  SmallVector<Operation *> ordered(needed.getArrayRef());
  llvm::sort(ordered,
             [](Operation *a, Operation *b) { return a->isBeforeInBlock(b); });

  SmallVector<Value> inputs, outputs, results;
  SmallVector<Attribute> operandViews;
  auto addOperand = [&](SmallVector<Value> &operands, const View &view) {
    operands.push_back(view.buffer);
    operandViews.push_back(getViewAttr(builder.getContext(), view));
  };
  for (Value argument : arguments) {
    View view = views.lookup(argument);
    addOperand(inputs, view.isRowMajor() ? view : relayout(view));
  }
  for (Value result : candidates) {
    if (!isStaticTensor(result.getType()) || views.contains(result))
      continue;
    results.push_back(result);
    views[result] = allocate(getElementTypeOrSelf(result), getShape(result));
    addOperand(outputs, views[result]);
  }
  func::FuncOp callee = fallbacks.insert(
      outline(builder, ordered, arguments.getArrayRef(), results));
  FallbackOp::create(builder, ordered.back()->getName().getStringRef(),
                     callee.getName(), inputs, outputs,
                     builder.getArrayAttr(operandViews));
}

LogicalResult ProgramBuilder::convert(Operation *op) {
  if (llvm::none_of(op->getResultTypes(), isStaticTensor))
    return success();
  builder.setLoc(op->getLoc());
  if (auto constant = dyn_cast<arith::ConstantOp>(op))
    return convertConstant(constant);
  bool hasViews =
      llvm::all_of(op->getResultTypes(), isStaticTensor) &&
      llvm::all_of(op->getOperands(), [&](Value operand) {
        return !isa<ShapedType>(operand.getType()) || views.contains(operand);
      });
  auto linalgOp = dyn_cast<linalg::LinalgOp>(op);
  if (!hasViews ||
      !(linalgOp ? convertLinalg(linalgOp)
                 : convertDataMovement(op) || convertElementwise(op)))
    addFallback(op, op->getResults());
  return success();
}

LogicalResult ProgramBuilder::build(func::FuncOp function) {
  for (auto [argument, buffer] :
       llvm::zip(function.getArguments(), program.getInputs()))
    views[argument] = View::getDense(buffer, getShape(argument));

  Block &block = function.front();
  ValueRange results = block.getTerminator()->getOperands();
  SmallVector<Operation *> ops(
      llvm::make_pointer_range(block.without_terminator()));
  // Side effects fix the order and the number of runs of each op.
  if (!llvm::all_of(ops, isMemoryEffectFree))
    addFallback(ops, results);
  else if (llvm::any_of(ops,
                        [&](Operation *op) { return failed(convert(op)); }))
    return failure();
  builder.setLoc(block.getTerminator()->getLoc());
  for (auto [result, buffer] : llvm::zip(results, program.getOutputs()))
    copy(views.lookup(result), View::getDense(buffer, getShape(result)));
  eraseDeadCode(program);
  orderSteps(program, program.getSteps());
  return success();
}

} // namespace mlir::nn::cpu
