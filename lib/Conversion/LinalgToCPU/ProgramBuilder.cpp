//===- ProgramBuilder.cpp - Converts a run of ops to kernels --------------===//

#include "Conversion/LinalgToCPU/ProgramBuilder.h"

#include "CPU/IR/Access.h"
#include "CPU/IR/Body.h"
#include "Support/Shapes.h"
#include "mlir/IR/TypeUtilities.h"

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

BodyBuilder::BodyBuilder(Location loc, ArrayRef<SymInt> loops)
    : ImplicitLocOpBuilder(loc, loc.getContext()), loops(loops),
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

ProgramBuilder::ProgramBuilder(Location loc, TargetAttr target,
                               SizeAnalysis &sizes, ConstantViews &constants,
                               std::function<bool(Value)> isLate)
    : sizes(sizes), constants(constants), isLate(std::move(isLate)),
      builder(loc, loc.getContext()) {
  program =
      ProgramOp::create(builder, "program", builder.getStringAttr("private"),
                        /*num_inputs=*/0, target, /*typical=*/nullptr,
                        /*after=*/nullptr);
  builder.setInsertionPointToEnd(&program->getRegion().emplaceBlock());
}

View ProgramBuilder::allocate(Type element, ArrayRef<SymInt> shape,
                              ArrayRef<int64_t> order) {
  return View::getDense(
      AllocOp::create(builder, getScalarType(element), product(shape)), shape,
      order);
}

Value ProgramBuilder::getBuffer(ElementsAttr value) {
  Value &buffer = buffers[value];
  if (!buffer)
    buffer = ConstantOp::create(builder, value);
  return buffer;
}

View ProgramBuilder::getSplat(TypedAttr value, ArrayRef<SymInt> shape) {
  Value buffer = getBuffer(DenseElementsAttr::get(
      RankedTensorType::get(1, value.getType()), Attribute(value)));
  return {buffer, 0, SymShape(shape), SymShape(shape.size())};
}

void ProgramBuilder::addMap(ArrayRef<SymInt> loops, BodyBuilder &body) {
  body.moveTo(MapOp::create(builder, loops, /*schedule=*/nullptr,
                            /*serial=*/false, /*label=*/nullptr)
                  .getEpilogue());
}

Shape ProgramBuilder::getOrder(View view) const {
  for (SymInt &stride : view.strides)
    stride = sizes.withoutConditions(stride);
  return view.getOrder();
}

static TypedAttr getFirstElement(const Tensor &data) {
  Type type = getScalarType(data.getType());
  if (isa<FloatType>(type))
    return FloatAttr::get(type, data.getDouble(0));
  unsigned width = type.isIndex() ? IndexType::kInternalStorageBitWidth
                                  : type.getIntOrFloatBitWidth();
  return IntegerAttr::get(type, APInt(64, data.getInt(0)).trunc(width));
}

View ProgramBuilder::getConstant(arith::ConstantOp op) {
  Location user = builder.getLoc();
  builder.setLoc(op.getLoc());
  Tensor data = *Tensor::fromAttribute(op.getValue());
  SymShape shape = toSymShape(data.getShape());
  int64_t count = data.getNumElements();
  View view =
      count == 1 || (count > 0 && data.isSplat())
          ? getSplat(getFirstElement(data), shape)
          : View::getDense(getBuffer(cast<ElementsAttr>(op.getValue())), shape);
  builder.setLoc(user);
  return view;
}

View ProgramBuilder::getView(Value tensor) {
  View view = views.lookup(tensor);
  if (view.buffer)
    return view;
  if (auto constant = tensor.getDefiningOp<arith::ConstantOp>()) {
    view = getConstant(constant);
  } else if (auto found = constants.find(tensor); found != constants.end()) {
    view = found->second.second;
    view.buffer = getBuffer(found->second.first);
  } else {
    inputs.push_back(tensor);
    view = View::getDense(program->getBody()->addArgument(
                              getBufferType(tensor.getType()), tensor.getLoc()),
                          sizes.getShape(tensor));
  }
  return views[tensor] = view;
}

void ProgramBuilder::setView(Value tensor, const View &given) {
  View view = views[tensor] = given.withShape(sizes.getShape(tensor));
  auto constant = std::exchange(view.buffer, {}).getDefiningOp<ConstantOp>();
  // The op stays for any host code that uses it, so it must be able to run
  // there.
  auto needsProgram = [&](Operation *op) {
    return WalkResult(success(llvm::none_of(op->getOperands(), [&](Value used) {
      return computes(used) || isLate(used);
    })));
  };
  if (constant && !current->walk(needsProgram).wasInterrupted())
    constants[tensor] = {constant.getValue(), view};
  else
    computed.insert(tensor);
}

bool ProgramBuilder::mayConvert(Operation *op) {
  auto isScalar = [](Type type) { return !isa<ShapedType>(type); };
  if (op->getNumResults() == 0 ||
      !llvm::all_of(op->getResultTypes(), isTensorOfNumbers) ||
      !llvm::all_of(op->getOperandTypes(), [&](Type type) {
        return isScalar(type) || isTensorOfNumbers(type);
      }))
    return false;
  if (auto linalgOp = dyn_cast<linalg::LinalgOp>(op))
    return LoopNest::hasPlainLoops(linalgOp);
  if (isa<UnrealizedConversionCastOp>(op))
    return op->getNumOperands() == 1 && op->getNumResults() == 1 &&
           !isScalar(op->getOperand(0).getType()) &&
           getShape(op->getOperand(0)) == getShape(op->getResult(0));
  return isLanewise(op) ||
         isa<tensor::ExpandShapeOp, tensor::CollapseShapeOp, tensor::ReshapeOp,
             tensor::CastOp, tensor::BitcastOp, tensor::EmptyOp,
             tensor::ExtractSliceOp, tensor::InsertSliceOp, tensor::ConcatOp,
             tensor::PadOp>(op);
}

bool ProgramBuilder::convert(Operation *op) {
  current = op;
  builder.setLoc(op->getLoc());
  if (llvm::any_of(op->getOperands(),
                   [&](Value operand) { return windowed.contains(operand); }))
    windowed.insert_range(op->getResults());
  if (auto linalgOp = dyn_cast<linalg::LinalgOp>(op))
    return isMemoryEffectFree(op) && convertLinalg(linalgOp);
  return convertDataMovement(op) || convertElementwise(op);
}

/// Every assertion so far runs before the program does, so sizes that one of
/// them finds equal can be spelt alike in all of its kernels.
static void unifySizes(ProgramOp program, const Symbols &sizes) {
  // A size that became static would need other types and strides.
  bool staysDynamic = true;
  program.walk([&](Operation *op) {
    mapSizes(op, [&](const SymInt &size) {
      staysDynamic &=
          size.isConstant() || !sizes.substituteEqual(size).isConstant();
      return size;
    });
  });
  if (!staysDynamic)
    return;
  program.walk([&](Operation *op) {
    mapSizes(op,
             [&](const SymInt &size) { return sizes.substituteEqual(size); });
    if (auto load = dyn_cast<LoadOp>(op)) {
      View view = getView(load.getBuffer(), load.getView());
      for (auto [stride, extent] : llvm::zip_equal(view.strides, view.shape))
        stride = sizes.withoutBroadcast(stride, extent);
      load.setViewAttr(getViewAttr(load.getContext(), view));
    }
  });
}

ProgramBuilder::Launch ProgramBuilder::finish(ArrayRef<Value> results) {
  Block &body = *program->getBody();
  auto sources = llvm::map_to_vector<4>(
      results, [&](Value result) { return getView(result); });
  program->setNumInputs(inputs.size());
  for (auto [result, source] : llvm::zip(results, sources)) {
    builder.setLoc(result.getLoc());
    Value output =
        body.addArgument(getBufferType(result.getType()), result.getLoc());
    copy(source, View::getDense(output, source.shape));
  }
  eraseDeadCode(*program);
  orderSteps(*program, program->getSteps());
  unifySizes(*program, sizes);

  Launch launch;
  BitVector unused(body.getNumArguments());
  for (auto [input, argument] : llvm::zip(inputs, body.getArguments())) {
    unused[argument.getArgNumber()] = argument.use_empty();
    if (!argument.use_empty())
      launch.inputs.push_back(input);
  }
  body.eraseArguments(unused);
  program->setNumInputs(launch.inputs.size());

  // The program numbers the function's symbols that it uses from 0.
  DenseMap<unsigned, unsigned> numbers;
  auto renumber = [&](unsigned symbol) {
    auto [entry, isNew] = numbers.try_emplace(symbol, numbers.size());
    if (isNew)
      launch.symbols.push_back(SymInt::getSymbol(symbol));
    return SymInt::getSymbol(entry->second);
  };
  body.walk([&](Operation *op) {
    mapSizes(op, [&](const SymInt &size) { return size.evaluate(renumber); });
  });
  if (!launch.symbols.empty())
    program->setTypical(llvm::map_to_vector(
        launch.symbols, [&](const SymInt &s) { return sizes.getTypical(s); }));
  launch.program = std::move(program);
  return launch;
}

} // namespace mlir::nn::cpu
