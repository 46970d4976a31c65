//===- NNToLinalg.cpp - Lowers nn ops to linalg on tensors ----------------===//

#include "Conversion/NNToLinalg/Lowerings.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/BuiltinOps.h"
#include "nn/Conversion/Passes.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/TypeSwitch.h"

namespace mlir::nn {
#define GEN_PASS_DEF_CONVERTNNTOLINALGPASS
#include "nn/Conversion/Passes.h.inc"
} // namespace mlir::nn

using namespace mlir;
using namespace mlir::nn;
using namespace mlir::nn::lowering;

static SmallVector<Value> lowerOp(Emitter &b, Operation *op,
                                  ValueRange operands) {
  using Values = SmallVector<Value>;
  auto isEmpty = [](Type type) {
    auto tensor = cast<ShapedType>(type);
    return tensor.hasStaticShape() && tensor.getNumElements() == 0;
  };
  if (llvm::all_of(op->getResultTypes(), isEmpty))
    return llvm::map_to_vector(op->getResults(), [&](Value result) {
      return b.empty(b.getSizes(result),
                     getSignless(getElementTypeOrSelf(result)));
    });
  return TypeSwitch<Operation *, Values>(op)
      .Case<BiasAddOp, AddNOp, BatchNormOp, ConstantOp, ReshapeOp, TransposeOp,
            BroadcastOp, ConcatOp, SplitOp, SliceOp, PadOp, GatherOp, ConvOp,
            ConvTransposeOp, MaxPoolOp, AvgPoolOp, MatMulOp, DenseOp, MeanOp,
            ReduceOp, TopKOp>(
          [&](auto typed) { return Values{lower(b, typed, operands)}; })
      .Default([&](auto) { return Values{lowerElementwise(b, op, operands)}; });
}

namespace {
/// Replaces ops one by one, and then erases what it made in vain. Unlike the
/// pattern drivers it leaves all other IR as it is.
class Converter : public OpBuilder::Listener {
public:
  /// Lowers the ops inside `root` for which `filter` holds.
  static void run(Operation *root, function_ref<bool(Operation *)> filter) {
    SmallVector<Operation *> ops;
    root->walk([&](Operation *op) {
      if (filter(op))
        ops.push_back(op);
    });
    Converter converter;
    for (Operation *op : ops)
      converter.replace(op);
    converter.eraseUnused();
  }

private:
  void notifyOperationInserted(Operation *op, OpBuilder::InsertPoint) override {
    created.insert(op);
  }
  void replace(Operation *op);
  void eraseUnused();
  Value changeSignedness(Emitter &b, Value tensor, Type element);

  SetVector<Operation *> created;
  /// The value that an unsigned one was made from.
  DenseMap<Value, Value> signless;
};
} // namespace

/// `tensor.bitcast` would do, but upstream cannot bufferize it.
Value Converter::changeSignedness(Emitter &b, Value tensor, Type element) {
  if (getElementTypeOrSelf(tensor) == element)
    return tensor;
  if (Value known = signless.lookup(tensor))
    return known;
  Value result = b.mapBroadcast(tensor, element, [&](ValueRange x) {
    return UnrealizedConversionCastOp::create(b, element, x).getResult(0);
  });
  if (element.isUnsignedInteger())
    signless[result] = tensor;
  return result;
}

void Converter::replace(Operation *op) {
  Emitter b(op->getLoc(), op, this);
  if (auto identity = dyn_cast<IdentityOp>(op)) {
    // Either side may be unranked.
    Value value = identity.getInput();
    if (value.getType() != identity.getType())
      value = tensor::CastOp::create(b, identity.getType(), value);
    identity.replaceAllUsesWith(value);
    return op->erase();
  }
  SmallVector<Value> operands;
  for (Value operand : op->getOperands())
    operands.push_back(changeSignedness(
        b, operand, getSignless(getElementTypeOrSelf(operand))));
  SmallVector<Value> results = lowerOp(b, op, operands);
  for (auto [value, result] : llvm::zip_equal(results, op->getResults())) {
    RankedTensorType type = getTensorType(result);
    value = changeSignedness(b, b.castTo(value, type.getShape()),
                             type.getElementType());
  }
  op->replaceAllUsesWith(results);
  op->erase();
}

void Converter::eraseUnused() {
  SmallVector<Operation *> worklist(created.begin(), created.end());
  DenseSet<Operation *> alive(created.begin(), created.end());
  while (!worklist.empty()) {
    Operation *op = worklist.pop_back_val();
    if (!alive.contains(op) || !isOpTriviallyDead(op))
      continue;
    op->walk([&](Operation *nested) {
      alive.erase(nested);
      for (Value operand : nested->getOperands())
        worklist.push_back(operand.getDefiningOp());
    });
    op->erase();
  }
}

namespace {
struct ConvertNNToLinalg
    : nn::impl::ConvertNNToLinalgPassBase<ConvertNNToLinalg> {
  void runOnOperation() override {
    Operation *root = getOperation();
    bool hasOpaque = false;
    root->walk<WalkOrder::PreOrder>([&](OpaqueOp op) {
      op.emitOpError("cannot be lowered: the meaning of '")
          << op.getKind() << "' is not known";
      hasOpaque = true;
      return WalkResult::skip();
    });
    if (hasOpaque)
      return signalPassFailure();

    // Transposed convolutions go first, so that what they do to their weights
    // is evaluated with the other constants.
    Converter::run(root, llvm::IsaPred<ConvTransposeOp>);
    evaluateConstants(root);
    Converter::run(root, [](Operation *op) {
      return isa_and_present<NNDialect>(op->getDialect());
    });
  }
};
} // namespace
