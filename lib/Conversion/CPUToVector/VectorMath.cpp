//===- VectorMath.cpp - Functions of f32 vectors, without calls -----------===//
//
// LLVM would call the C library for each lane. MLIR's own approximations of exp
// and erf take about twice the instructions of these, and those of log, sin and
// cos are wrong for subnormal or large numbers.
//
// The polynomials are minimax fits in relative error.
//
//===----------------------------------------------------------------------===//

#include "Conversion/CPUToVector/VectorMath.h"

#include "CPU/IR/DotProducts.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "llvm/ADT/TypeSwitch.h"
#include "llvm/Support/MathExtras.h"

#include <cmath>

namespace mlir::nn::cpu {

static int64_t getLanes(Value x) {
  return cast<VectorType>(x.getType()).getNumElements();
}

/// Coefficients run from the highest power down.
static Value emitPolynomial(Emitter &e, Value x,
                            ArrayRef<double> coefficients) {
  Value sum = e.splat(coefficients.front(), getLanes(x));
  for (double coefficient : coefficients.drop_front())
    sum = e.fma(sum, x, e.splat(coefficient, getLanes(x)));
  return sum;
}

// These forms are single instructions on x86, which arith.maximumf is not.
Value emitAtLeast(Emitter &e, Value x, Value bound) {
  Value beyond = arith::CmpFOp::create(e, arith::CmpFPredicate::OGT, bound, x);
  return arith::SelectOp::create(e, beyond, bound, x);
}

Value emitAtMost(Emitter &e, Value x, Value bound) {
  Value beyond = arith::CmpFOp::create(e, arith::CmpFPredicate::OLT, bound, x);
  return arith::SelectOp::create(e, beyond, bound, x);
}

static Value emitClamp(Emitter &e, Value x, double low, double high) {
  x = emitAtLeast(e, x, e.splat(low, getLanes(x)));
  return emitAtMost(e, x, e.splat(high, getLanes(x)));
}

Value emitQuantize(Emitter &e, QuantizeOp op, Value x) {
  int64_t lanes = getLanes(x), zero = op.getZero();
  unsigned bits = op.getType().getIntOrFloatBitWidth();
  // x86 converts a NaN or a huge number to the lowest i32, and then keeps to a
  // lower bound of 0 as it narrows.
  bool saturates = e.target && hasX86V2(e.target) && bits < 32 &&
                   op.getLow() == 0 && zero >= 0 &&
                   llvm::isUIntN(bits, op.getHigh());
  // With the operands in this order, a NaN becomes the lower bound.
  if (!saturates)
    x = emitAtLeast(e, e.splat(op.getLow() - zero, lanes), x);
  x = emitAtMost(e, x, e.splat(op.getHigh() - zero, lanes));
  if (op.getType().isF32())
    return e.sub(e.add(x, e.splat(roundingShift, lanes)),
                 e.splat(roundingShift - zero, lanes));
  auto words = VectorType::get(lanes, e.getI32Type());
  Value result = LLVM::LrintOp::create(e, words, x);
  if (zero != 0)
    result = e.add(result, e.getConstant(words, zero));
  if (saturates)
    result = arith::MinSIOp::create(
        e, arith::MaxSIOp::create(e, result, e.getConstant(words, 0)),
        e.getConstant(words, llvm::maxUIntN(bits)));
  if (bits == 32)
    return result;
  // Knowing the range lets x86 narrow with its packing instructions.
  using Flags = arith::IntegerOverflowFlags;
  Flags flags = Flags::none;
  if (llvm::isIntN(bits, op.getLow()) && llvm::isIntN(bits, op.getHigh()))
    flags = Flags::nsw;
  else if (op.getLow() >= 0 && llvm::isUIntN(bits, op.getHigh()))
    flags = Flags::nuw;
  return arith::TruncIOp::create(e, words.clone(op.getType()), result, flags);
}

/// The power of 2 whose biased exponent is in the low bits of `shifted`.
static Value toExponent(Emitter &e, Value shifted) {
  auto integers = VectorType::get(getLanes(shifted), e.getI32Type());
  Value bits = arith::BitcastOp::create(e, integers, shifted);
  bits = arith::ShLIOp::create(e, bits, e.getConstant(integers, 23));
  return arith::BitcastOp::create(e, shifted.getType(), bits);
}

Value emitSmallExp(Emitter &e, Value x) {
  int64_t lanes = getLanes(x);
  // exp(x) = 2^(n - 1) * 2 exp(r), with n = round(x / ln 2) and r = x - n ln 2.
  // At -87.3 and 89.4, the bits of 2^(n - 1) are those of 0 and of infinity.
  x = emitAtLeast(e, x, e.splat(-87.3, lanes));
  // This leaves the biased exponent in the low bits.
  Value shift = e.splat(roundingShift + 126, lanes);
  Value shifted = e.fma(x, e.splat(llvm::numbers::log2e, lanes), shift);
  Value n = e.sub(shifted, shift);
  // The first part of ln 2 is so short that its product with n is exact.
  constexpr double ln2High = 355.0 / 512;
  Value r = e.fma(n, e.splat(-ln2High, lanes), x);
  r = e.fma(n, e.splat(ln2High - llvm::numbers::ln2, lanes), r);

  Value scale = toExponent(e, shifted);
  // 2 exp(r), and exact at 0.
  Value power = emitPolynomial(
      e, r,
      {0.0165805773, 0.083796237, 0.333352754, 0.999982963, 1.99999941, 2});
  return arith::MulFOp::create(e, power, scale, arith::FastMathFlags::contract);
}

static Value emitExp(Emitter &e, Value x) {
  return emitSmallExp(e, emitAtMost(e, x, e.splat(89.4, getLanes(x))));
}

Value emitLogistic(Emitter &e, Value x, double sign) {
  int64_t lanes = getLanes(x);
  // exp(sign x) = 2^n 2^r. At the bounds, 2^n has the bits of 0 and of
  // infinity.
  x = emitClamp(e, x, sign > 0 ? -88 : -88.7, sign > 0 ? 88.7 : 88);
  Value factor = e.splat(sign * llvm::numbers::log2e, lanes);
  Value shift = e.splat(roundingShift + 127, lanes);
  Value shifted = e.fma(x, factor, shift);
  Value r = e.fma(x, factor, e.sub(shift, shifted));
  // 2^r = P(r) / P(-r), so one division serves both quotients.
  constexpr double constant = 25.039072, linear = 8.677827;
  Value even = e.fma(r, r, e.splat(constant, lanes));
  Value above = e.fma(r, e.splat(linear, lanes), even);
  Value below = e.fma(r, e.splat(-linear, lanes), even);
  return arith::DivFOp::create(e, below,
                               e.fma(above, toExponent(e, shifted), below));
}

static Value emitErf(Emitter &e, Value x) {
  // x P(x^2) / Q(x^2), up to where erf rounds to 1.
  x = emitClamp(e, x, -3.84, 3.84);
  Value square = e.mul(x, x);
  Value p = e.mul(x, emitPolynomial(e, square,
                                    {0.000229251524, 0.00344160022,
                                     0.0510597414, 0.186085655, 1.12837914}));
  Value q = emitPolynomial(e, square,
                           {-1.16733449e-07, 2.34641071e-05, 0.0010247671,
                            0.0141390282, 0.111336624, 0.498246726, 1});
  return arith::DivFOp::create(e, p, q);
}

static Value emitTanh(Emitter &e, Value x) {
  // As for erf. Near the bounds, rounding could take the quotient beyond 1.
  x = emitClamp(e, x, -9.02, 9.02);
  Value square = e.mul(x, x);
  Value p = e.mul(x, emitPolynomial(e, square,
                                    {1.33840965e-08, 2.06356835e-05,
                                     0.00349744922, 0.133826807, 1}));
  Value q = emitPolynomial(
      e, square, {7.79017e-07, 0.00032885035, 0.0258843284, 0.467160016, 1});
  return emitClamp(e, arith::DivFOp::create(e, p, q), -1, 1);
}

using Comparison = arith::CmpFPredicate;

static Value like(Emitter &e, Value x, double number) {
  return e.getConstant(x.getType(), number);
}

static Value emitTest(Emitter &e, Value x, Comparison comparison,
                      double bound) {
  return arith::CmpFOp::create(e, comparison, x, like(e, x, bound));
}

static Value emitChoice(Emitter &e, Value condition, Value a, Value b) {
  return arith::SelectOp::create(e, condition, a, b);
}

static Type withElements(Value x, Type element) {
  return cast<VectorType>(x.getType()).clone(element);
}

/// `x P(x^2)`.
static Value emitOdd(Emitter &e, Value x, ArrayRef<double> coefficients) {
  return e.mul(x, emitPolynomial(e, e.mul(x, x), coefficients));
}

static Value emitLog(Emitter &e, Value x) {
  Value isTiny = emitTest(e, x, Comparison::OLT, 0x1p-126);
  Value bits = arith::BitcastOp::create(
      e, withElements(x, e.getI32Type()),
      emitChoice(e, isTiny, e.mul(x, like(e, x, 0x1p23)), x));
  // x = 2^n m, with m between the square roots of 1/2 and 2.
  Value fractionBits = like(e, bits, 23);
  Value n = arith::ShRSIOp::create(
      e,
      e.sub(bits,
            like(e, bits, llvm::bit_cast<int32_t>(llvm::numbers::inv_sqrt2f))),
      fractionBits);
  Value m = arith::BitcastOp::create(
      e, x.getType(), e.sub(bits, arith::ShLIOp::create(e, n, fractionBits)));
  n = e.sub(arith::SIToFPOp::create(e, x.getType(), n),
            emitChoice(e, isTiny, like(e, x, 23), like(e, x, 0)));
  // log(m) = 2 atanh((m - 1) / (m + 1)).
  Value one = like(e, x, 1);
  Value result =
      emitOdd(e, arith::DivFOp::create(e, e.sub(m, one), e.add(m, one)),
              {0.298713638, 0.399775594, 0.666667762, 2});
  result = e.fma(n, like(e, x, llvm::numbers::ln2), result);
  result = emitChoice(e, emitTest(e, x, Comparison::OLT, INFINITY), result, x);
  Value beyond = emitChoice(e, emitTest(e, x, Comparison::OEQ, 0),
                            like(e, x, -INFINITY), like(e, x, NAN));
  return emitChoice(e, emitTest(e, x, Comparison::OLE, 0), beyond, result);
}

static Value emitLog1p(Emitter &e, Value x) {
  // The quotient makes up for what the sum has lost.
  Value sum = e.add(x, like(e, x, 1)), kept = e.sub(sum, like(e, x, 1));
  Value ratio = emitChoice(e, emitTest(e, x, Comparison::OLT, INFINITY),
                           arith::DivFOp::create(e, x, kept), like(e, x, 1));
  return emitChoice(e, emitTest(e, kept, Comparison::OEQ, 0), x,
                    e.mul(emitLog(e, sum), ratio));
}

/// `result`, or if `isBeyond` in any lane, what `op` itself gives there.
static Value orCallLibrary(Emitter &e, Operation &op, ArrayRef<Value> operands,
                           Value isBeyond, Value result) {
  auto choice = scf::IfOp::create(
      e, result.getType(),
      vector::ReductionOp::create(e, vector::CombiningKind::OR, isBeyond),
      /*withElseRegion=*/true);
  OpBuilder::InsertionGuard guard(e);
  e.setInsertionPointToStart(choice.thenBlock());
  Operation *call = e.cloneWithoutRegions(op);
  call->setOperands(operands);
  call->getResult(0).setType(result.getType());
  scf::YieldOp::create(e, emitChoice(e, isBeyond, call->getResult(0), result));
  e.setInsertionPointToStart(choice.elseBlock());
  scf::YieldOp::create(e, result);
  return choice.getResult(0);
}

static Value emitSine(Emitter &e, Operation &op, Value x) {
  // sin(x) = (-1)^n sin(x - n pi), and cos(x) = (-1)^n sin(x - (n - 1/2) pi).
  double phase = isa<math::CosOp>(op) ? 0.5 : 0;
  Value wide = e.extend(x, withElements(x, e.getF64Type()));
  Value turns =
      e.fma(wide, like(e, wide, llvm::numbers::inv_pi), like(e, wide, phase));
  Value shift = like(e, wide, 0x1.8p52);
  Value n = e.sub(e.add(turns, shift), shift);
  Value multiple = e.sub(n, like(e, wide, phase));
  // The first part of pi is so short that its product is exact.
  for (double part : {0x1.921fb5p+1, 3.178650954705639e-08})
    wide = e.fma(multiple, like(e, wide, -part), wide);
  Value result =
      emitOdd(e, arith::TruncFOp::create(e, x.getType(), wide),
              {2.6057506e-06, -0.000198095901, 0.00833306608, -0.166666595, 1});
  Type words = withElements(x, e.getI32Type());
  Value sign = arith::ShLIOp::create(e, arith::FPToSIOp::create(e, words, n),
                                     e.getConstant(words, 31));
  result = arith::BitcastOp::create(
      e, x.getType(),
      arith::XOrIOp::create(e, arith::BitcastOp::create(e, words, result),
                            sign));
  return orCallLibrary(
      e, op, x,
      emitTest(e, math::AbsFOp::create(e, x), Comparison::UGT, 0x1p24),
      emitClamp(e, result, -1, 1));
}

static Value emitAtan(Emitter &e, Value x) {
  // atan(x) = pi/2 - atan(1 / x).
  Value size = math::AbsFOp::create(e, x);
  Value isLarge = emitTest(e, size, Comparison::OGT, 1);
  Value angle =
      emitOdd(e,
              emitChoice(e, isLarge,
                         arith::DivFOp::create(e, like(e, x, 1), size), size),
              {0.00292068769, -0.0163679108, 0.0432118343, -0.0755221217,
               0.106660037, -0.142110551, 0.199937728, -0.333331527, 1});
  angle = emitChoice(e, isLarge,
                     e.sub(like(e, x, llvm::numbers::pi / 2), angle), angle);
  return math::CopySignOp::create(e, angle, x);
}

static Value emitArcsine(Emitter &e, Value x, bool isCosine) {
  // acos(x) = pi/2 - asin(x) = 2 asin(sqrt((1 - x) / 2)).
  Value size = math::AbsFOp::create(e, x), half = like(e, x, 0.5);
  Value isLarge = emitTest(e, size, Comparison::OGT, 0.5);
  Value root = math::SqrtOp::create(e, e.sub(half, e.mul(size, half)));
  Value angle = emitOdd(
      e, emitChoice(e, isLarge, root, x),
      {0.0421663295, 0.0241795031, 0.0454703781, 0.0749529763, 0.166667525, 1});
  Value twice = e.add(angle, angle), right = like(e, x, llvm::numbers::pi / 2);
  if (!isCosine)
    return emitChoice(
        e, isLarge, math::CopySignOp::create(e, e.sub(right, twice), x), angle);
  twice = emitChoice(e, emitTest(e, x, Comparison::OLT, 0),
                     e.sub(like(e, x, llvm::numbers::pi), twice), twice);
  return emitChoice(e, isLarge, twice, e.sub(right, angle));
}

/// Exact, since f64 has room for a short quotient times the divisor.
static Value emitRemainder(Emitter &e, Operation &op,
                           ArrayRef<Value> operands) {
  Type wide = withElements(operands[0], e.getF64Type());
  Value a = e.extend(operands[0], wide), b = e.extend(operands[1], wide);
  Value quotient = math::TruncOp::create(e, arith::DivFOp::create(e, a, b));
  Value rest = arith::TruncFOp::create(e, operands[0].getType(),
                                       e.sub(a, e.mul(quotient, b)));
  Value isBeyond = arith::OrIOp::create(
      e,
      emitTest(e, math::AbsFOp::create(e, quotient), Comparison::UGT, 0x1p24),
      emitTest(e, rest, Comparison::UNO, 0));
  return orCallLibrary(e, op, operands, isBeyond,
                       math::CopySignOp::create(e, rest, operands[0]));
}

Value emitFunction(Emitter &e, Operation &op, ArrayRef<Value> operands) {
  Value x = operands[0];
  return TypeSwitch<Operation *, Value>(&op)
      .Case([&](math::ExpOp) { return emitExp(e, x); })
      .Case([&](math::ErfOp) { return emitErf(e, x); })
      .Case([&](math::TanhOp) { return emitTanh(e, x); })
      .Case([&](math::LogOp) { return emitLog(e, x); })
      .Case([&](math::Log1pOp) { return emitLog1p(e, x); })
      .Case<math::SinOp, math::CosOp>([&](auto) { return emitSine(e, op, x); })
      .Case([&](math::AtanOp) { return emitAtan(e, x); })
      .Case([&](math::AsinOp) { return emitArcsine(e, x, /*isCosine=*/false); })
      .Case([&](math::AcosOp) { return emitArcsine(e, x, /*isCosine=*/true); })
      .Case([&](arith::RemFOp) { return emitRemainder(e, op, operands); })
      .Default(nullptr);
}

} // namespace mlir::nn::cpu
