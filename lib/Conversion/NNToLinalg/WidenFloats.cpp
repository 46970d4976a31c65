//===- WidenFloats.cpp - Makes f16 and bf16 ops compute in f32 ------------===//
//
//   %r = nn.relu %x : (tensor<2xf16>) -> tensor<2xf16>
//   %y = nn.sqrt %r : (tensor<2xf16>) -> tensor<2xf16>
//
// becomes
//
//   %w = nn.cast %x : (tensor<2xf16>) -> tensor<2xf32>
//   %r = nn.relu %w : (tensor<2xf32>) -> tensor<2xf32>
//   %s = nn.sqrt %r : (tensor<2xf32>) -> tensor<2xf32>
//   %y = nn.cast %s : (tensor<2xf32>) -> tensor<2xf16>
//
// Each op gets casts around it. Where one op feeds the next, the second reads
// the wide value, and the cast between them dies.
//
//===----------------------------------------------------------------------===//

#include "Conversion/NNToLinalg/Lowerings.h"
#include "nn/Conversion/Passes.h"
#include "nn/Dialect/NNBitOps.h"

namespace mlir::nn {
#define GEN_PASS_DEF_WIDENFLOATSPASS
#include "nn/Conversion/Passes.h.inc"
} // namespace mlir::nn

using namespace mlir;
using namespace mlir::nn;

static Type widen(Type type) {
  auto tensor = cast<TensorType>(type);
  return tensor.clone(lowering::getComputeType(tensor.getElementType()));
}

static bool canWiden(Operation *op) {
  // An empty window gives the lowest value of the op's own type.
  if (auto pool = dyn_cast<MaxPoolOp>(op))
    return !lowering::mayHaveEmptyWindow(pool);
  if (auto identity = dyn_cast<IdentityOp>(op))
    return identity.getType().hasRank() &&
           identity.getInput().getType().hasRank();
  // A quantizer's quotient is rounded to the type of its input.
  return isa<ShapeRuleOpInterface>(op) && !isa<QuantizeOp, BitcastOp>(op);
}

namespace {
struct WidenFloats : nn::impl::WidenFloatsPassBase<WidenFloats> {
  void runOnOperation() override {
    SmallVector<Operation *> ops;
    getOperation()->walk([&](Operation *op) {
      if (canWiden(op))
        ops.push_back(op);
    });
    DenseMap<Value, Value> wide;
    SmallVector<CastOp> roundings;
    OpBuilder builder(&getContext());
    for (Operation *op : ops) {
      // A cast from another type to a short one asks for the rounding.
      bool rounds =
          isa<CastOp>(op) && getElementTypeOrSelf(op->getOperand(0)) !=
                                 getElementTypeOrSelf(op->getResult(0));
      for (OpOperand &operand : op->getOpOperands()) {
        Value value = operand.get();
        Type type = widen(value.getType());
        if (type == value.getType())
          continue;
        builder.setInsertionPointAfterValue(value);
        Value &known = wide[value];
        if (!known)
          known = CastOp::create(builder, value.getLoc(), type, value);
        operand.set(known);
      }
      if (rounds)
        continue;
      builder.setInsertionPointAfter(op);
      for (Value part : op->getResults()) {
        Type narrow = part.getType();
        if (widen(narrow) == narrow)
          continue;
        part.setType(widen(narrow));
        auto rounding = CastOp::create(builder, op->getLoc(), narrow, part);
        part.replaceAllUsesExcept(rounding, rounding);
        wide[rounding] = part;
        roundings.push_back(rounding);
      }
    }
    for (CastOp rounding : roundings)
      if (rounding->use_empty())
        rounding.erase();
  }
};
} // namespace
