//===- Shapes.cpp - Sets input sizes, and carries them through ------------===//

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/BuiltinOps.h"
#include "nn/Dialect/NNOps.h"
#include "nn/Transforms/Passes.h"

namespace mlir::nn {
#define GEN_PASS_DEF_NNINFERSHAPES
#define GEN_PASS_DEF_NNSETINPUTSHAPES
#include "nn/Transforms/Passes.h.inc"
} // namespace mlir::nn

using namespace mlir;
using namespace mlir::nn;

namespace {
/// What becomes of a declared size that inference leaves dynamic.
enum class Declared { Keep, Discard };
} // namespace

static void setShape(Value value, Shape shape, Declared declared) {
  auto type = cast<TensorType>(value.getType());
  if (declared == Declared::Keep && type.hasRank())
    for (auto [size, old] : llvm::zip(shape, type.getShape()))
      size = ShapedType::isDynamic(size) ? old : size;
  value.setType(type.clone(shape));
}

/// Ops of other dialects may tie their types together, so they go on seeing the
/// old type of `value`.
static LogicalResult shieldForeignUsers(Value value, Type old, bool isCalled) {
  if (value.getType() == old)
    return success();
  for (OpOperand &use : llvm::make_early_inc_range(value.getUses())) {
    Operation *user = use.getOwner();
    if (isa_and_present<NNDialect>(user->getDialect()) ||
        (isa<func::ReturnOp>(user) && !isCalled))
      continue;
    if (failed(verifyCompatibleShape(value.getType(), old)))
      return user->emitOpError("takes ")
             << old << ", and cannot be changed to " << value.getType();
    OpBuilder builder(user);
    use.set(IdentityOp::create(builder, user->getLoc(), old, value));
  }
  return success();
}

static LogicalResult inferOp(Operation *op, Declared declared, bool isCalled) {
  FailureOr<Shapes> shapes = Shapes();
  if (isa<ShapeRuleOpInterface>(op)) {
    shapes = inferResultShapes(op);
  } else if (auto identity = dyn_cast<IdentityOp>(op)) {
    if (identity.getInput().getType().hasRank())
      shapes->emplace_back(identity.getInput().getType().getShape());
  }
  if (failed(shapes))
    return failure();
  for (auto [result, shape] : llvm::zip(op->getResults(), *shapes)) {
    Type old = result.getType();
    if (declared == Declared::Keep &&
        failed(verifyCompatibleShape(old, cast<TensorType>(old).clone(shape))))
      return op->emitOpError("result is declared as ")
             << old << ", but is " << cast<TensorType>(old).clone(shape);
    setShape(result, shape, declared);
    if (failed(shieldForeignUsers(result, old, isCalled)))
      return failure();
  }
  return success();
}

/// `ops` were listed before any shield was added.
static LogicalResult inferFunction(func::FuncOp function,
                                   ArrayRef<Operation *> ops, Declared declared,
                                   bool isCalled) {
  for (Operation *op : ops)
    if (failed(inferOp(op, declared, isCalled)))
      return failure();
  TypeRange results = function.getResultTypes();
  if (auto end = dyn_cast<func::ReturnOp>(function.front().getTerminator()))
    results = end.getOperandTypes();
  function.setType(FunctionType::get(
      function.getContext(), function.front().getArgumentTypes(), results));
  return success();
}

static SmallVector<Operation *> listOps(func::FuncOp function) {
  SmallVector<Operation *> ops;
  function.walk([&](Operation *op) { ops.push_back(op); });
  return ops;
}

/// Whether something besides the function's last return fixes its type.
static bool hasFixedType(func::FuncOp function, const SymbolUserMap &users) {
  return !users.useEmpty(function) || !function.getBody().hasOneBlock();
}

/// Reads "2x?x3". An empty text is a scalar.
static std::optional<Shape> parseShape(StringRef text) {
  Shape shape;
  SmallVector<StringRef> sizes;
  if (!text.empty())
    text.split(sizes, 'x');
  for (StringRef size : sizes) {
    shape.push_back(ShapedType::kDynamic);
    if (size != "?" &&
        (size.getAsInteger(10, shape.back()) || shape.back() < 1))
      return std::nullopt;
  }
  return shape;
}

static LogicalResult setInputShape(func::FuncOp function, unsigned position,
                                   StringRef setting) {
  auto error = [&] {
    return emitError(function.getLoc()) << "in '" << setting << "': ";
  };
  StringRef text = setting;
  if (setting.contains('=')) {
    StringRef name;
    std::tie(name, text) = setting.rsplit('=');
    auto isNamed = [&](unsigned i) {
      auto own = function.getArgAttrOfType<StringAttr>(i, "nn.name");
      return own && own.getValue() == name;
    };
    for (position = 0;
         position < function.getNumArguments() && !isNamed(position);)
      ++position;
  }
  if (position >= function.getNumArguments())
    return error() << "@" << function.getName() << " has no such input";
  std::optional<Shape> shape = parseShape(text);
  if (!shape)
    return error() << "expected a shape such as 1x3x?x224";
  BlockArgument input = function.getArgument(position);
  auto old = dyn_cast<TensorType>(input.getType());
  if (!old || (old.hasRank() && old.getShape().size() != shape->size()))
    return error() << "the input is " << input.getType()
                   << ", which does not have rank " << shape->size();
  setShape(input, *shape, Declared::Discard);
  return shieldForeignUsers(input, old, /*isCalled=*/false);
}

namespace {
struct InferShapesPass : nn::impl::NNInferShapesBase<InferShapesPass> {
  void runOnOperation() override {
    SymbolTableCollection tables;
    SymbolUserMap users(tables, getOperation());
    for (auto function : getOperation().getOps<func::FuncOp>())
      if (!function.isExternal() &&
          failed(inferFunction(function, listOps(function), Declared::Keep,
                               hasFixedType(function, users))))
        return signalPassFailure();
  }
};

struct SetInputShapesPass : nn::impl::NNSetInputShapesBase<SetInputShapesPass> {
  using Base::Base;

  void getDependentDialects(DialectRegistry &registry) const override {
    registry.insert<NNDialect>();
  }

  LogicalResult run() {
    ModuleOp module = getOperation();
    auto found = llvm::filter_to_vector(
        module.getOps<func::FuncOp>(), [&](func::FuncOp op) {
          return !op.isExternal() &&
                 (function.empty() ? op.isPublic() : op.getName() == function);
        });
    if (found.size() != 1)
      return emitError(module.getLoc())
             << "found " << found.size()
             << " functions to change; name one with the option 'function'";
    func::FuncOp target = found.front();
    SymbolTableCollection tables;
    if (hasFixedType(target, SymbolUserMap(tables, module)))
      return emitError(target.getLoc())
             << "cannot change the inputs of @" << target.getName()
             << ", which is called or has several blocks";

    SmallVector<Operation *> ops = listOps(target);
    for (auto [position, setting] : llvm::enumerate(shapes))
      if (failed(setInputShape(target, position, setting)))
        return failure();
    return inferFunction(target, ops, Declared::Discard, /*isCalled=*/false);
  }

  void runOnOperation() override {
    if (failed(run()))
      signalPassFailure();
  }
};
} // namespace
