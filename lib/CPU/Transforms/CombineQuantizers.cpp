//===- CombineQuantizers.cpp - Makes one op of rounding and clamping ------===//
//
//   %0 = math.roundeven %x
//   %1 = arith.addf %0, 120.0
//   %2 = ... %1, kept between 0.0 and 255.0
//   %3 = arith.fptoui %2 : f32 to i8
//   %4 = arith.extui %3 : i8 to i32
//   %5 = arith.subi %4, 120
//   %6 = arith.sitofp %5 : i32 to f32
//
// becomes
//
//   %6 = cpu.quantize %x plus 0 within -120, 135 : f32
//
//===----------------------------------------------------------------------===//

#include "CPU/IR/Body.h"
#include "CPU/Transforms/Passes.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/Matchers.h"

#include <cmath>

namespace mlir::nn::cpu {
#define GEN_PASS_DEF_COMBINEQUANTIZERSPASS
#include "CPU/Transforms/Passes.h.inc"

namespace {
/// The operand and the attributes of a `cpu.quantize`.
struct Quantizer {
  /// Whether the bits of `type`, read with or without a sign, hold each result.
  bool fits(Type type, bool isUnsigned) const {
    unsigned bits = type.getIntOrFloatBitWidth();
    return isUnsigned ? low >= 0 && llvm::isUIntN(bits, high)
                      : llvm::isIntN(bits, low) && llvm::isIntN(bits, high);
  }

  Value value;
  int32_t zero, low, high;
};
} // namespace

/// The value of a constant that is a small whole number.
static std::optional<int32_t> getLevel(Value value) {
  APFloat real(0.0);
  APInt whole;
  double number = NAN;
  if (matchPattern(value, m_ConstantFloat(&real)))
    number = real.convertToDouble();
  else if (matchPattern(value, m_ConstantInt(&whole)))
    number = whole.signedRoundToDouble();
  if (std::abs(number) > UINT16_MAX || number != std::trunc(number))
    return std::nullopt;
  return number;
}

/// Matches `x < bound ? x : bound`, or `bound < x ? x : bound` for a lower one,
/// and moves `value` on to `x`.
static std::optional<int32_t> peelBound(Value &value, bool isLower) {
  auto select = value.getDefiningOp<arith::SelectOp>();
  auto test =
      select ? select.getCondition().getDefiningOp<arith::CmpFOp>() : nullptr;
  if (!test || test.getPredicate() != arith::CmpFPredicate::OLT ||
      test.getOperand(isLower) != select.getTrueValue() ||
      test.getOperand(!isLower) != select.getFalseValue())
    return std::nullopt;
  value = select.getTrueValue();
  return getLevel(select.getFalseValue());
}

static std::optional<Quantizer> matchClampedRounding(Value value) {
  std::optional<int32_t> high = peelBound(value, /*isLower=*/false);
  std::optional<int32_t> low = peelBound(value, /*isLower=*/true), zero = 0;
  if (auto sum = value.getDefiningOp<arith::AddFOp>()) {
    zero = getLevel(sum.getRhs());
    value = sum.getLhs();
  }
  auto rounding = value.getDefiningOp<math::RoundEvenOp>();
  if (!rounding || !value.getType().isF32() || !zero || !low || !high ||
      *low > *high)
    return std::nullopt;
  return Quantizer{rounding.getOperand(), *zero, *low, *high};
}

/// The quantizer that gives the result of `op`, if there is one.
static std::optional<Quantizer> matchQuantizer(Operation &op) {
  if (!isArithmetic(op) || op.getNumOperands() == 0)
    return std::nullopt;
  Value operand = op.getOperand(0);
  Type type = op.getResult(0).getType();
  if (!type.isF32() && !type.isInteger(8) && !type.isInteger(16) &&
      !type.isInteger(32))
    return std::nullopt;
  if (isa<arith::FPToUIOp, arith::FPToSIOp>(op))
    return matchClampedRounding(operand);

  auto source = operand.getDefiningOp<QuantizeOp>();
  if (!source || operand.getType().isF32())
    return std::nullopt;
  Quantizer q{source.getValue(), source.getZero(), source.getLow(),
              source.getHigh()};
  bool isUnsigned = isa<arith::ExtUIOp, arith::UIToFPOp>(op);
  if ((isUnsigned || isa<arith::ExtSIOp, arith::SIToFPOp>(op)) &&
      q.fits(operand.getType(), isUnsigned))
    return q;
  std::optional<int32_t> zero =
      isa<arith::SubIOp>(op) ? getLevel(op.getOperand(1)) : std::nullopt;
  if (!zero || !llvm::isInt<18>(q.low) || !llvm::isInt<18>(q.high) ||
      !llvm::isInt<18>(q.zero))
    return std::nullopt;
  return Quantizer{q.value, q.zero - *zero, q.low - *zero, q.high - *zero};
}

static void combineQuantizers(Block &body) {
  bool hasChanged = false;
  for (Operation &op : body) {
    if (std::optional<Quantizer> q = matchQuantizer(op)) {
      OpBuilder builder(&op);
      op.replaceAllUsesWith(
          QuantizeOp::create(builder, op.getLoc(), op.getResult(0).getType(),
                             q->value, q->zero, q->low, q->high));
      hasChanged = true;
    }
  }
  if (hasChanged)
    simplify(body);
}

namespace {
struct CombineQuantizers : impl::CombineQuantizersPassBase<CombineQuantizers> {
  void runOnOperation() override {
    for (Operation *step : getOperation().getSteps())
      for (Region &region : step->getRegions())
        combineQuantizers(region.front());
  }
};
} // namespace

} // namespace mlir::nn::cpu
