//===- Patterns.cpp - Replaces one nn op by linalg and tensor ops ---------===//
//
// The replacement has the types of the op's results, so ops can be lowered in
// any order and no type converter is needed.
//
//===----------------------------------------------------------------------===//

#include "Conversion/NNToLinalg/Lowerings.h"
#include "Conversion/NNToLinalg/SelectionLowerings.h"
#include "Dialect/SizeAnalysis.h"
#include "Dialect/Term.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/BuiltinOps.h"
#include "nn/Conversion/NNToLinalg.h"
#include "nn/Dialect/NNBitOps.h"
#include "nn/Dialect/NNControlOps.h"
#include "nn/Transforms/Decompose.h"
#include "llvm/ADT/TypeSwitch.h"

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
  if (op->getNumResults() > 0 && llvm::all_of(op->getResultTypes(), isEmpty))
    return llvm::map_to_vector(op->getResults(), [&](Value result) {
      return b.empty(b.getSizes(result),
                     getSignless(getElementTypeOrSelf(result)));
    });
  return TypeSwitch<Operation *, Values>(op)
      .Case<BiasAddOp, AddNOp, BatchNormOp, ConstantOp, ReshapeOp, TransposeOp,
            BroadcastOp, ConcatOp, SplitOp, SliceOp, PadOp, GatherOp, ConvOp,
            ConvTransposeOp, MaxPoolOp, AvgPoolOp, MatMulOp, DenseOp, MeanOp,
            ReduceOp, TopKOp, IntegerConvOp, IntegerMatMulOp>(
          [&](auto typed) { return Values{lower(b, typed, operands)}; })
      .Case<BitAndOp, BitOrOp, BitXorOp, ShiftLeftOp, ShiftRightOp, BitcastOp,
            NextDrawOp>(
          [&](auto) { return Values{lowerBits(b, op, operands)}; })
      .Case<AccumulateOp, SizeOp, ExtractOp, FromElementsOp, IotaOp,
            DynamicReshapeOp, DynamicBroadcastOp, DynamicSliceOp, DynamicPadOp,
            AssertOp>(
          [&](auto typed) { return Values{lower(b, typed, operands)}; })
      .Case<DynamicTopKOp, NonZeroOp, UniqueOp, NonMaxSuppressionOp, ScatterOp>(
          [&](auto typed) { return Values{lower(b, typed, operands)}; })
      .Default([&](auto) { return Values{lowerElementwise(b, op, operands)}; });
}

/// The tensor that `changeSignedness` made `tensor` from, if it did.
static Value getSourceOfSignChange(Value tensor) {
  auto op = tensor.getDefiningOp<linalg::GenericOp>();
  if (!op || op.getNumDpsInputs() != 1 || op.getNumResults() != 1 ||
      !llvm::all_of(op.getIndexingMapsArray(),
                    [](AffineMap map) { return map.isIdentity(); }))
    return nullptr;
  Block *body = op.getBody();
  auto cast = body->getTerminator()
                  ->getOperand(0)
                  .getDefiningOp<UnrealizedConversionCastOp>();
  if (!cast ||
      !llvm::equal(cast.getInputs(), body->getArguments().take_front()))
    return nullptr;
  return op.getInputs()[0];
}

/// `tensor.bitcast` would do, but upstream cannot bufferize it.
Value lowering::changeSignedness(Emitter &b, Value tensor, Type element) {
  if (getElementTypeOrSelf(tensor) == element)
    return tensor;
  Value source = getSourceOfSignChange(tensor);
  if (source && source.getType() == getTensorType(tensor).clone(element))
    return source;
  return b.mapBroadcast(tensor, element, [&](ValueRange x) {
    return UnrealizedConversionCastOp::create(b, element, x).getResult(0);
  });
}

bool lowering::hasLowering(Operation *op) {
  return isa_and_present<NNDialect>(op->getDialect()) &&
         !isa<OpaqueOp, YieldOp, GiveOp>(op) && !op->hasTrait<Composite>();
}

OperandFacts lowering::getOperandFacts(Operation *op, SizeAnalysis &analysis) {
  auto isDynamic = [](Type type) {
    return !cast<ShapedType>(type).hasStaticShape();
  };
  OperandFacts facts;
  if (!isa<ShapeRuleOpInterface>(op) ||
      (!isa<SizeOperandsOpInterface>(op) &&
       llvm::none_of(op->getOperandTypes(), isDynamic)))
    return facts;
  for (OpOperand &use : op->getOpOperands()) {
    auto &sizes = facts.sizes.emplace_back();
    if (isSizeOperand(use))
      sizes.push_back(analysis.getScalar(use.get()).value);
    for (int64_t axis : llvm::seq(getTensorType(use.get()).getRank()))
      sizes.push_back(analysis.getSize(use.get(), axis));
    facts.names.push_back(describeTensor(use.get()));
  }
  if (isa<ReshapeOp>(op))
    for (int64_t axis : llvm::seq(getTensorType(op->getResult(0)).getRank()))
      facts.result.push_back(analysis.getSize(op->getResult(0), axis));
  return facts;
}

/// Reads each dynamic size of the operands once.
static void shareOperandSizes(Emitter &b, ValueRange operands,
                              const OperandFacts &facts) {
  b.resultPolynomials = facts.result;
  std::map<Polynomial, Size> shared;
  for (auto [operand, sizes, name] :
       llvm::zip(operands, facts.sizes, facts.names)) {
    b.operandNames[operand] = name;
    bool isValue = getTensorType(operand).getRank() == 0;
    for (auto [axis, size] : llvm::enumerate(sizes)) {
      if (!isValue && !getTensorType(operand).isDynamicDim(axis))
        continue;
      auto [entry, isNew] = shared.try_emplace(size);
      if (isNew)
        entry->second =
            isValue ? b.readSize(operand) : b.getSize(operand, axis);
      if (!entry->second.isStatic())
        b.polynomials[entry->second.getValue(b)] = size;
      // A lowering takes a static size for a promise of the operand's type.
      if (isValue || !entry->second.isStatic())
        b.operandSizes[{operand, isValue ? -1 : int64_t(axis)}] = entry->second;
    }
  }
}

void lowering::replaceWithLinalg(RewriterBase &rewriter, Operation *op,
                                 const OperandFacts &facts) {
  Emitter b(op->getLoc(), op, rewriter.getListener());
  if (auto identity = dyn_cast<IdentityOp>(op)) {
    // Either side may be unranked.
    Value value = identity.getInput();
    if (value.getType() != identity.getType())
      value = tensor::CastOp::create(b, identity.getType(), value);
    return rewriter.replaceOp(op, value);
  }
  SmallVector<Value> operands;
  for (Value operand : op->getOperands())
    operands.push_back(changeSignedness(
        b, operand, getSignless(getElementTypeOrSelf(operand))));
  b.subject = describeOp(op);
  shareOperandSizes(b, operands, facts);
  SmallVector<Value> results = isControlFlow(op)
                                   ? lowerControlFlow(b, rewriter, op, operands)
                                   : lowerOp(b, op, operands);
  for (auto [value, result] : llvm::zip_equal(results, op->getResults())) {
    RankedTensorType type = getTensorType(result);
    value = changeSignedness(b, b.castTo(value, type.getShape()),
                             type.getElementType());
  }
  rewriter.replaceOp(op, results);
}

namespace {
struct LowerToLinalg : RewritePattern {
  explicit LowerToLinalg(MLIRContext *context)
      : RewritePattern(MatchAnyOpTypeTag(), /*benefit=*/1, context) {
    // Some ops become simpler nn ops first.
    setHasBoundedRewriteRecursion();
  }

  LogicalResult matchAndRewrite(Operation *op,
                                PatternRewriter &rewriter) const override {
    if (!hasLowering(op))
      return failure();
    // The ops before this one may be lowered already.
    SizeAnalysis analysis(/*searchLimit=*/32);
    replaceWithLinalg(rewriter, op, getOperandFacts(op, analysis));
    return success();
  }
};
} // namespace

void nn::populateNNToLinalgConversionPatterns(RewritePatternSet &patterns) {
  populateDecomposePatterns(patterns);
  patterns.add<LowerToLinalg>(patterns.getContext());
}
