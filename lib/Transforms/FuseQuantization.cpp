//===- FuseQuantization.cpp - Computes quantized layers in integers -------===//
//
//   %x = nn.dequantize %qx, %sx
//   %w = nn.dequantize %qw, %sw
//   %y = nn.conv %x, %w, %b
//   %q = nn.quantize %y, %sy, %zy
//
// becomes
//
//   %sums = nn.integer_conv %qx, %qw
//   %y = nn.cast %sums * (%sx * %sw / %sy) + %b / %sy
//   %q = nn.quantize %y, %one, %zy
//
// Ops are visited in order. A dequantizer sinks through ops that only move or
// pick elements, until a layer or a quantizer takes it in. Any other reader
// gets a dequantizer of its own, so that only bytes pass between kernels.
//
//===----------------------------------------------------------------------===//

#include "Dialect/ShapeRules.h"
#include "Transforms/Utils/Decompositions.h"
#include "Transforms/Utils/IntegerLayers.h"
#include "mlir/IR/Iterators.h"
#include "mlir/IR/TypeUtilities.h"
#include "nn/Dialect/NNSizeOps.h"
#include "nn/Interfaces/ConstantEvaluator.h"
#include "nn/Transforms/Passes.h"
#include "llvm/ADT/TypeSwitch.h"

#include <cmath>

namespace mlir::nn {
#define GEN_PASS_DEF_NNFUSEQUANTIZATION
#include "nn/Transforms/Passes.h.inc"
} // namespace mlir::nn

using namespace mlir;
using namespace mlir::nn;

/// With more terms than this, a sum of products of bytes may not fit into i32.
constexpr int64_t maxIntegerTerms = INT32_MAX / (255 * 255);

/// Whether a quantizer or dequantizer has one scale and one zero point.
static bool isPerTensor(Operation *op) {
  return llvm::all_of(op->getOperands().drop_front(), [](Value parameter) {
    return multiplySizes(cast<ShapedType>(parameter.getType()).getShape()) == 1;
  });
}

/// The op that makes `value`, if that turns bytes into f32.
static DequantizeOp getByteSource(Value value) {
  auto op = value.getDefiningOp<DequantizeOp>();
  return op && getElementTypeOrSelf(op.getInput()).isInteger(8) &&
                 getElementTypeOrSelf(op.getScale()).isF32() &&
                 getElementTypeOrSelf(value).isF32()
             ? op
             : nullptr;
}

/// Whether each window has an element of the input.
static bool hasOnlyFilledWindows(MaxPoolOp pool) {
  return llvm::all_of(pool.getWindow(), [](const WindowAxis &axis) {
    return axis.dilation == 1 && axis.rounding != Rounding::Ceil &&
           std::max(axis.explicitPads.begin, axis.explicitPads.end) <
               axis.kernel;
  });
}

/// The axis of the result of `move` that is just `axis` of its input.
static std::optional<int64_t> followAxis(Operation *move, int64_t axis) {
  if (isa<IdentityOp>(move))
    return axis;
  if (auto transpose = dyn_cast<TransposeOp>(move))
    return llvm::find(transpose.getPermutation(), axis) -
           transpose.getPermutation().begin();
  auto from = cast<ShapedType>(move->getOperand(0).getType());
  auto to = cast<ShapedType>(move->getResult(0).getType());
  if (auto gather = dyn_cast<GatherOp>(move);
      gather && gather.getAxis() != axis)
    return axis < gather.getAxis() ? axis
                                   : axis + to.getRank() - from.getRank();
  if (!isa<ReshapeOp>(move) || !from.hasStaticShape() || !to.hasStaticShape())
    return std::nullopt;
  for (auto [other, size] : llvm::enumerate(to.getShape()))
    if (size == from.getDimSize(axis) &&
        multiplySizes(to.getShape().take_front(other)) ==
            multiplySizes(from.getShape().take_front(axis)))
      return other;
  return std::nullopt;
}

namespace {
class QuantizationFuser {
public:
  explicit QuantizationFuser(Operation *root)
      : terms(OpBuilder(root->getContext()), root->getLoc()) {
    terms.evaluator = &constants;
  }

  void visit(Operation *op);
  /// Whether `value` is constant once quantizers are decomposed.
  bool isStored(Value value, int depth = 32);

private:
  void makeUnsigned(QuantizeOp op);
  void sinkThrough(Operation *op);
  /// Rows of a table that has a scale for each.
  Term gatherRows(GatherOp op, DequantizeOp source);
  bool cancelPair(QuantizeOp op);
  void absorbScale(QuantizeOp op);
  bool canDivide(Value value, int depth);
  void divide(OpOperand &use, double divisor);
  /// The integers of `bias`, if they have the `scale` of the sums, and cannot
  /// take a sum of `depth` terms beyond i32.
  Term getIntegerBias(Value bias, Term scale, int64_t depth);
  Term fuseLayer(ConvOp op);
  Term fuseLayer(DenseOp op);
  Term fuseLayer(MatMulOp op);
  /// `rhs` is a matrix of weights, or its transpose.
  Term multiply(Value lhs, Value rhs, bool flipsLhs, bool flipsRhs);

  /// Null unless `value` is dequantized from bytes with one scale.
  static DequantizeOp getActivations(Value value) {
    DequantizeOp op = getByteSource(value);
    return op && isPerTensor(op) ? op : nullptr;
  }
  /// The same for constant bytes, which may have a scale for each index of
  /// `axis`.
  DequantizeOp getWeights(Value value, int64_t axis) {
    DequantizeOp op = getByteSource(value);
    return op && (isPerTensor(op) || op.getAxis() == axis) &&
                   isStored(op.getInput())
               ? op
               : nullptr;
  }
  Term getParameter(Value value) { return squeezeParameter(terms.wrap(value)); }
  Bytes getBytes(DequantizeOp op) {
    return {terms.wrap(op.getInput()), getParameter(op.getZeroPoint())};
  }
  /// The one element of a constant, 0 for no value, and else NaN.
  double getNumber(Value value);
  /// Whether a scale is positive, and so far from the ends of f32 that products
  /// and quotients of a few such scales are too.
  bool isOrdinaryScale(Value value) {
    double scale = getNumber(value);
    return scale > 1e-10 && scale < 1e10;
  }
  void replace(Operation *op, Term term);

  ConstantEvaluator constants;
  DenseMap<Value, bool> stored;
  TermBuilder terms;
};
} // namespace

bool QuantizationFuser::isStored(Value value, int depth) {
  if (auto known = stored.find(value); known != stored.end())
    return known->second;
  Operation *op = value.getDefiningOp();
  bool result =
      constants.isConstant(value) ||
      (depth > 0 && isa_and_present<ShapeRuleOpInterface>(op) && isPure(op) &&
       llvm::all_of(op->getOperands(), [&](Value operand) {
         return isStored(operand, depth - 1);
       }));
  return stored[value] = result;
}

double QuantizationFuser::getNumber(Value value) {
  if (!value)
    return 0;
  Outcome<Tensor> data = constants.evaluate(value);
  return data && data->getNumElements() == 1 ? data->getDouble(0) : NAN;
}

void QuantizationFuser::replace(Operation *op, Term term) {
  if (!term || terms.hasFailed())
    return;
  Value value = term.getValue(), old = op->getResult(0);
  if (value.getType() != old.getType())
    value = IdentityOp::create(terms.builder, old.getType(), value);
  old.replaceAllUsesWith(value);
}

/// Shifts signed activations, and their zero points, by 128.
void QuantizationFuser::makeUnsigned(QuantizeOp op) {
  auto readsValues = [](OpOperand &use) {
    return isa<DequantizeOp>(use.getOwner()) && use.getOperandNumber() == 0;
  };
  if (!getElementTypeOrSelf(op).isSignlessInteger(8) || isStored(op) ||
      !llvm::all_of(op->getUses(), readsValues))
    return;
  auto shiftZeroPoint = [&](auto user) {
    terms.builder.setInsertionPoint(user);
    Term zero = user.getZeroPoint()
                    ? terms.wrap(user.getZeroPoint())
                    : terms.ints(0).cast(terms.builder.getI8Type());
    user.getZeroPointMutable().assign(
        withSignedness(terms, {zero}, /*isSigned=*/false).values.getValue());
  };
  for (Operation *user : op->getUsers())
    shiftZeroPoint(cast<DequantizeOp>(user));
  shiftZeroPoint(op);
  op.getResult().setType(
      op.getType().clone(getElementTypeOrSelf(op.getZeroPoint())));
}

void QuantizationFuser::sinkThrough(Operation *op) {
  DequantizeOp source = getByteSource(op->getOperand(0));
  if (!source ||
      !llvm::all_of(op->getResultTypes(), llvm::IsaPred<RankedTensorType>))
    return;
  std::optional<int64_t> axis =
      isPerTensor(source) ? source.getAxis() : followAxis(op, source.getAxis());
  if (auto gather = dyn_cast<GatherOp>(op); gather && !axis)
    return replace(op, gatherRows(gather, source));
  if (auto pool = dyn_cast<MaxPoolOp>(op);
      !axis || (pool && !(isOrdinaryScale(source.getScale()) &&
                          hasOnlyFilledWindows(pool))))
    return;

  SmallVector<Value> moved;
  if (auto pad = dyn_cast<PadOp>(op);
      pad && pad.getMode() == PadMode::Constant) {
    if (pad.getValue() != 0 || !isOrdinaryScale(source.getScale()))
      return;
    Bytes bytes = getBytes(source);
    moved.push_back(
        bytes.values
            .padBy(Extents(pad.getPads()), PadMode::Constant, bytes.zero)
            .getValue());
  } else {
    Operation *move = terms.builder.clone(*op);
    move->setOperand(0, source.getInput());
    for (Value result : move->getResults()) {
      result.setType(cast<ShapedType>(result.getType())
                         .clone(getElementTypeOrSelf(source.getInput())));
      moved.push_back(result);
    }
  }
  for (auto [old, bytes] : llvm::zip_equal(op->getResults(), moved))
    if (bytes)
      old.replaceAllUsesWith(DequantizeOp::create(
          terms.builder, old.getType(), bytes, source.getScale(),
          source.getZeroPoint(), *axis));
}

Term QuantizationFuser::gatherRows(GatherOp op, DequantizeOp source) {
  Term indices = terms.wrap(op.getIndices());
  int64_t later = source.getType().getRank() - 1 - op.getAxis();
  auto pick = [&](Value value) {
    Term parameter = getParameter(value);
    if (parameter.getRank() == 0)
      return parameter;
    return parameter.gather(indices, 0)
        .reshapeAxes(indices.getRank(), 0, Ints(later, 1));
  };
  Term rows =
      terms.wrap(source.getInput()).gather(indices, op.getAxis()).widen();
  if (source.getZeroPoint())
    rows = rows - pick(source.getZeroPoint()).widen();
  return rows * pick(source.getScale());
}

bool QuantizationFuser::cancelPair(QuantizeOp op) {
  DequantizeOp source = getActivations(op.getInput());
  if (!source || !isOrdinaryScale(op.getScale()) ||
      getElementTypeOrSelf(source.getInput()) != getElementTypeOrSelf(op) ||
      getNumber(source.getScale()) != getNumber(op.getScale()) ||
      getNumber(source.getZeroPoint()) != getNumber(op.getZeroPoint()))
    return false;
  replace(op, terms.wrap(source.getInput()));
  return true;
}

/// Whether `divide` can divide `value`, which has one reader, by changing only
/// constants.
bool QuantizationFuser::canDivide(Value value, int depth) {
  if (auto op = value.getDefiningOp<DequantizeOp>())
    return getElementTypeOrSelf(op.getScale()).isF32() &&
           canDivide(op.getScale(), /*depth=*/0);
  if (constants.isConstant(value)) {
    Outcome<Tensor> data = constants.evaluate(value);
    return data && llvm::all_of(data->toDoubles(),
                                [](double x) { return std::abs(x) < 1e20; });
  }
  Operation *op = value.getDefiningOp();
  if (!op || depth == 0 || !value.hasOneUse())
    return false;
  if (auto activated = dyn_cast<ActivatedOpInterface>(op);
      activated && activated.getActivation() != Activation::None)
    return false;
  auto isDivisible = [&](Value operand) {
    return canDivide(operand, depth - 1);
  };
  if (isa<MulOp>(op))
    return isDivisible(op->getOperand(1));
  return isa<AddOp, ReluOp, IdentityOp, ReshapeOp>(op) &&
         llvm::all_of(op->getOperands(), isDivisible);
}

void QuantizationFuser::divide(OpOperand &use, double divisor) {
  Operation *op = use.get().getDefiningOp();
  terms.builder.setInsertionPoint(use.getOwner());
  if (constants.isConstant(use.get())) {
    Term dividend = terms.wrap(use.get());
    use.set((dividend / dividend.like(divisor)).getValue());
  } else if (isa<DequantizeOp>(op)) {
    Operation *own = terms.builder.clone(*op);
    use.set(own->getResult(0));
    divide(own->getOpOperand(1), divisor);
  } else {
    for (OpOperand &operand : op->getOpOperands().drop_front(isa<MulOp>(op)))
      divide(operand, divisor);
  }
}

/// Moves the division into the scales before it. It is the dearest step of a
/// quantizer.
void QuantizationFuser::absorbScale(QuantizeOp op) {
  constexpr int maxDepth = 5;
  if (!getElementTypeOrSelf(op.getInput()).isF32() ||
      !getElementTypeOrSelf(op).isInteger(8) || isStored(op) ||
      !isOrdinaryScale(op.getScale()) || getNumber(op.getScale()) == 1 ||
      !canDivide(op.getInput(), maxDepth))
    return;
  divide(op.getInputMutable(), getNumber(op.getScale()));
  terms.builder.setInsertionPoint(op);
  op.getScaleMutable().assign(terms.wrap(op.getScale()).like(1).getValue());
}

Term QuantizationFuser::getIntegerBias(Value bias, Term scale, int64_t depth) {
  auto op = bias ? bias.getDefiningOp<DequantizeOp>() : nullptr;
  if (!op || !scale || ShapedType::isDynamic(depth) ||
      !getElementTypeOrSelf(op.getInput()).isSignlessInteger(32) ||
      !isZeroPointAbsent(terms, terms.wrap(op.getZeroPoint())))
    return {};
  Outcome<Tensor> steps = constants.evaluate(op.getInput());
  Outcome<Tensor> own = constants.evaluate(op.getScale());
  Outcome<Tensor> wanted = constants.evaluate(scale.getValue());
  auto fits = [&](int64_t step) {
    return std::abs(step) <= INT32_MAX - depth * 255 * 255;
  };
  if (!steps || !own || !wanted || own->toDoubles() != wanted->toDoubles() ||
      !llvm::all_of(steps->toInts(), fits))
    return {};
  return terms.wrap(op.getInput());
}

Term QuantizationFuser::fuseLayer(ConvOp op) {
  DequantizeOp x = getActivations(op.getInput());
  DequantizeOp w = getWeights(op.getFilter(), /*axis=*/0);
  if (!x || !w || !hasIntegerForm(op))
    return {};
  int64_t depth = multiplySizes(w.getType().getShape().drop_front());
  if (depth > maxIntegerTerms)
    return {};
  int64_t rank = op.getType().getRank();
  Term scale = getParameter(x.getScale()) * getParameter(w.getScale());
  Term steps = getIntegerBias(op.getBias(), scale, depth);
  Term sums = convolveIntegers(terms, op, getBytes(x), getBytes(w), steps);
  Term y = sums.widen() * scale.along(1, rank);
  if (!op.getBias() || steps)
    return y;
  // A dequantized bias is a constant only after this pass.
  Term bias = terms.wrap(op.getBias());
  if (auto source = op.getBias().getDefiningOp<DequantizeOp>())
    bias = buildDecomposition(terms, source);
  return y + bias.along(1, rank);
}

Term QuantizationFuser::multiply(Value lhs, Value rhs, bool flipsLhs,
                                 bool flipsRhs) {
  DequantizeOp x = getActivations(lhs), w = getWeights(rhs, /*axis=*/!flipsRhs);
  if (!x || !w || w.getType().getRank() != 2 || !w.getType().hasStaticShape() ||
      w.getType().getDimSize(flipsRhs) > maxIntegerTerms)
    return {};
  Bytes left = getBytes(x), right = getBytes(w);
  if (flipsLhs)
    left.values = left.values.transpose({1, 0});
  if (flipsRhs)
    right.values = right.values.transpose({1, 0});
  Term scale = getParameter(x.getScale()) * getParameter(w.getScale());
  return multiplyIntegers(terms, left, right).widen() * scale;
}

Term QuantizationFuser::fuseLayer(MatMulOp op) {
  return multiply(op.getLhs(), op.getRhs(), false, false);
}

Term QuantizationFuser::fuseLayer(DenseOp op) {
  if (op.getActivation() != Activation::None)
    return {};
  Term y = multiply(op.getInput(), op.getWeights(), op.getTransposeInput(),
                    op.getTransposeWeights());
  if (op.getAlpha() != 1)
    y = y * op.getAlpha();
  if (!y || !op.getBias() || op.getBeta() == 0)
    return y;
  Term bias = terms.wrap(op.getBias());
  return y + (op.getBeta() == 1 ? bias : bias * op.getBeta());
}

void QuantizationFuser::visit(Operation *op) {
  terms.builder.setLoc(op->getLoc());
  terms.builder.setInsertionPoint(op);
  terms.problem.clear();
  TypeSwitch<Operation *>(op)
      .Case<ConvOp, DenseOp, MatMulOp>(
          [&](auto layer) { replace(op, fuseLayer(layer)); })
      .Case<IdentityOp, ReshapeOp, DynamicReshapeOp, TransposeOp, SliceOp,
            SplitOp, PadOp, GatherOp, MaxPoolOp>([&](auto) { sinkThrough(op); })
      .Case([&](QuantizeOp quantize) {
        makeUnsigned(quantize);
        if (cancelPair(quantize))
          return;
        absorbScale(quantize);
        if (isZeroPointAbsent(terms, terms.wrap(quantize.getZeroPoint())))
          quantize.getZeroPointMutable().clear();
      });
}

namespace {
struct FuseQuantization : nn::impl::NNFuseQuantizationBase<FuseQuantization> {
  void runOnOperation() override {
    SmallVector<Operation *> ops;
    bool isQuantized = false;
    getOperation()->walk([&](Operation *op) {
      ops.push_back(op);
      isQuantized |= isa<QuantizeOp, DequantizeOp>(op);
    });
    if (!isQuantized)
      return markAllAnalysesPreserved();
    QuantizationFuser fuser(getOperation());
    for (Operation *op : ops)
      fuser.visit(op);

    getOperation()->walk<WalkOrder::PostOrder, ReverseIterator>(
        [&](Operation *op) {
          if (isa_and_present<NNDialect>(op->getDialect()) &&
              isOpTriviallyDead(op))
            op->erase();
        });
    // The first fuser's evaluator remembers ops that are gone.
    QuantizationFuser fresh(getOperation());
    SmallVector<DequantizeOp> shared;
    getOperation()->walk([&](DequantizeOp op) {
      if (!op->hasOneUse() && !fresh.isStored(op))
        shared.push_back(op);
    });
    for (DequantizeOp op : shared) {
      for (OpOperand &use : llvm::make_early_inc_range(op->getUses()))
        if (use.getOwner()->getBlock() == op->getBlock())
          use.set(OpBuilder(use.getOwner()).clone(*op)->getResult(0));
      if (op->use_empty())
        op.erase();
    }
  }
};
} // namespace
