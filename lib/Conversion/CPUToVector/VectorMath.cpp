//===- VectorMath.cpp - Exp, erf and tanh without calls or branches -------===//
//
// MLIR's own approximations of the first two take about twice the instructions,
// and they dominate the networks that use SiLU or GELU.
//
//===----------------------------------------------------------------------===//

#include "Conversion/CPUToVector/Body.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "llvm/Support/MathExtras.h"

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
  // With the operands in this order, a NaN becomes the lower bound.
  x = emitAtLeast(e, e.splat(op.getLow() - zero, lanes), x);
  x = emitAtMost(e, x, e.splat(op.getHigh() - zero, lanes));
  if (op.getType().isF32())
    return e.sub(e.add(x, e.splat(roundingShift, lanes)),
                 e.splat(roundingShift - zero, lanes));
  auto words = VectorType::get(lanes, e.getI32Type());
  Value result = LLVM::LrintOp::create(e, words, x);
  if (zero != 0)
    result = e.add(result, e.getConstant(words, zero));
  unsigned bits = op.getType().getIntOrFloatBitWidth();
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

Value emitExp(Emitter &e, Value x) {
  return emitSmallExp(e, emitAtMost(e, x, e.splat(89.4, getLanes(x))));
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

  auto integers = VectorType::get(lanes, e.getI32Type());
  Value bits = arith::BitcastOp::create(e, integers, shifted);
  bits = arith::ShLIOp::create(e, bits, e.getConstant(integers, 23));
  Value scale = arith::BitcastOp::create(e, x.getType(), bits);
  // A minimax fit of 2 exp(r), in relative error, that is exact at 0.
  Value power = emitPolynomial(
      e, r,
      {0.0165805773, 0.083796237, 0.333352754, 0.999982963, 1.99999941, 2});
  return arith::MulFOp::create(e, power, scale, arith::FastMathFlags::contract);
}

Value emitErf(Emitter &e, Value x) {
  // A minimax fit of x P(x^2) / Q(x^2), up to where erf rounds to 1.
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

Value emitTanh(Emitter &e, Value x) {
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

} // namespace mlir::nn::cpu
