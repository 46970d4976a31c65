//===- SetInputShapes.cpp - --nn-set-input-shapes -------------------------===//
//
// Gives a function's inputs new sizes. With `shapes=4x8`,
//
//   func.func @main(%x: tensor<1x8xf32>) -> tensor<1x8xf32>
//
// becomes
//
//   func.func @main(%x: tensor<4x8xf32>) -> tensor<4x8xf32>
//
// The arguments' types are set, and every result type is then inferred from
// scratch: unlike in --nn-infer-shapes, the sizes declared before are dropped.
//
//===----------------------------------------------------------------------===//

#include "Transforms/Utils/ShapeInference.h"
#include "mlir/IR/BuiltinOps.h"
#include "nn/Transforms/Passes.h"

namespace mlir::nn {
#define GEN_PASS_DEF_NNSETINPUTSHAPES
#include "nn/Transforms/Passes.h.inc"
} // namespace mlir::nn

using namespace mlir;
using namespace mlir::nn;

/// Reads "2x?x3". An empty text is a scalar.
static std::optional<Shape> parseShape(StringRef text) {
  Shape shape;
  SmallVector<StringRef> sizes;
  if (!text.empty())
    text.split(sizes, 'x');
  for (StringRef size : sizes) {
    shape.push_back(ShapedType::kDynamic);
    if (size != "?" &&
        (size.getAsInteger(10, shape.back()) || shape.back() < 0))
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
  setValueShape(input, *shape, DeclaredSizes::Discard);
  return castForOtherDialects(input, old, /*keepSignature=*/false);
}

namespace {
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
    if (hasFixedSignature(target, SymbolUserMap(tables, module)))
      return emitError(target.getLoc())
             << "cannot change the inputs of @" << target.getName()
             << ", which is called or has several blocks";

    SmallVector<Operation *> ops = collectOps(target);
    for (auto [position, setting] : llvm::enumerate(shapes))
      if (failed(setInputShape(target, position, setting)))
        return failure();
    return inferFunctionShapes(target, ops, DeclaredSizes::Discard,
                               /*keepSignature=*/false);
  }

  void runOnOperation() override {
    if (failed(run()))
      signalPassFailure();
  }
};
} // namespace
