//===- ReplaceIdioms.cpp - Writes spelled-out layers as one operator ------===//
//
// A layer norm becomes LayerNormalization from opset 17 on, an RMS norm
// RMSNormalization from 23, a GELU Gelu from 20, and a hard swish HardSwish
// from 14. The model's opset never changes.
//
//===----------------------------------------------------------------------===//

#include "Support/Shapes.h"
#include "Target/ONNX/Simplify/Idioms.h"
#include "Target/ONNX/Simplify/OnnxRules.h"

namespace mlir::nn::onnxio {

/// Runtimes have these operators for no other types, or compute them in f32.
static bool hasCommonFloats(Value value) {
  Type element = getElementTypeOrSelf(value);
  return element.isF32() || element.isF16();
}

static void replaceByNode(Simplifier &simplifier, Operation *last,
                          StringRef kind, ArrayRef<Value> inputs,
                          ArrayRef<NamedAttribute> settings = {}) {
  PatternRewriter &rewriter = simplifier.rewriter;
  rewriter.setInsertionPoint(last);
  Node node{kind, "", getOpset(last), SmallVector<Value>(inputs),
            rewriter.getDictionaryAttr(settings)};
  OpaqueOp op =
      createOpaque(rewriter, last->getLoc(), node, last->getResultTypes());
  if (Attribute name = last->getAttr(key::name))
    op->setAttr(key::name, name);
  rewriter.replaceOp(last, op);
}

static void replaceNorm(Simplifier &simplifier, Operation *quotient,
                        SpelledNorm norm) {
  constexpr int64_t layerNormOpset = 17;
  PatternRewriter &rewriter = simplifier.rewriter;
  auto type = cast<RankedTensorType>(norm.input.getType());
  ArrayRef<int64_t> shape = type.getShape().drop_front(norm.axis);
  if (getOpset(quotient) < (norm.isRms() ? rmsNormOpset : layerNormOpset) ||
      !hasCommonFloats(norm.input) || ShapedType::isDynamicShape(shape) ||
      llvm::is_contained(shape, 0) || !norm.deviation.hasOneUse()) {
    // A division is a node less than a reciprocal, and what runtimes look for.
    rewriter.setInsertionPoint(quotient);
    if (isa<MulOp>(quotient) && norm.deviation.hasOneUse() &&
        norm.deviation.user_begin()->hasOneUse())
      rewriter.replaceOpWithNewOp<DivOp>(quotient,
                                         quotient->getResult(0).getType(),
                                         norm.centred, norm.deviation);
    return;
  }
  if (norm.isScaledAfterCast)
    norm.scale = norm.bias = nullptr;
  Operation *last = norm.bias    ? norm.bias->getOwner()
                    : norm.scale ? norm.scale->getOwner()
                                 : quotient;
  rewriter.setInsertionPoint(last);
  auto fit = [&](OpOperand *parameter) -> Value {
    return rewriter.createOrFold<ReshapeOp>(last->getLoc(), type.clone(shape),
                                            parameter->get(), shape);
  };
  SmallVector<Value> inputs{norm.input};
  inputs.push_back(norm.scale ? fit(norm.scale)
                              : simplifier.createConstant(
                                    last->getLoc(),
                                    Tensor::fromDoubles(type.clone(shape), 1),
                                    /*asResource=*/false));
  if (norm.bias)
    inputs.push_back(fit(norm.bias));
  replaceByNode(
      simplifier, last,
      norm.isRms() ? "RMSNormalization" : "LayerNormalization", inputs,
      {{"axis", rewriter.getI64IntegerAttr(norm.axis - type.getRank())},
       {"epsilon", rewriter.getF32FloatAttr(float(norm.epsilon))}});
}

static void replaceIdiom(Simplifier &simplifier, Operation *op) {
  constexpr int64_t geluOpset = 20, hardSwishOpset = 14;
  auto constants = ConstantEvaluator::forOneRewrite();
  if (std::optional<SpelledNorm> norm = matchNorm(op, constants))
    return replaceNorm(simplifier, op, *norm);
  if (auto gelu = matchGelu(op, constants)) {
    SmallVector<NamedAttribute> settings;
    if (isa<TanhOp>(op))
      settings.emplace_back("approximate",
                            simplifier.rewriter.getStringAttr("tanh"));
    if (getOpset(op) >= geluOpset && hasCommonFloats(gelu->input))
      replaceByNode(simplifier, gelu->last, "Gelu", gelu->input, settings);
    return;
  }
  if (auto swish = matchHardSwish(op, constants))
    if (getOpset(op) >= hardSwishOpset && hasCommonFloats(swish->input))
      replaceByNode(simplifier, swish->last, "HardSwish", swish->input);
}

void replaceIdioms(Simplifier &simplifier) {
  // A replacement erases only the op itself or a later one.
  std::vector<Operation *> ops = simplifier.listOps();
  for (Operation *op : llvm::reverse(ops))
    replaceIdiom(simplifier, op);
}

} // namespace mlir::nn::onnxio
