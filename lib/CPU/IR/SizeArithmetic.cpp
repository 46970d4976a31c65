//===- SizeArithmetic.cpp - The ops that compute a size at run time -------===//

#include "CPU/IR/SizeArithmetic.h"

#include "mlir/Dialect/Arith/IR/Arith.h"

#include <cmath>

namespace mlir::nn::cpu {

template <typename AddOp, typename MulOp>
static Value emitPolynomial(ImplicitLocOpBuilder &builder, const SymInt &size,
                            function_ref<Value(int64_t)> getNumber,
                            SymbolValues getSymbol) {
  Value sum = size.getConstant() != 0 || size.isConstant()
                  ? getNumber(size.getConstant())
                  : Value();
  for (const SymInt::Term &term : size.getTerms()) {
    Value part = term.coefficient == 1 ? Value() : getNumber(term.coefficient);
    for (unsigned symbol : term.symbols) {
      Value factor = getSymbol(symbol);
      part = part ? MulOp::create(builder, factor, part).getResult() : factor;
    }
    sum = sum ? AddOp::create(builder, part, sum).getResult() : part;
  }
  return sum;
}

Value computeAt(ImplicitLocOpBuilder &builder, const SymInt &size, Type type,
                SymbolValues getSymbol) {
  auto getNumber = [&](int64_t number) -> Value {
    return arith::ConstantOp::create(builder, IntegerAttr::get(type, number));
  };
  return emitPolynomial<arith::AddIOp, arith::MulIOp>(builder, size, getNumber,
                                                      getSymbol);
}

Value isCountableAt(ImplicitLocOpBuilder &builder, const SymInt &size,
                    SymbolValues getSymbol) {
  auto getMagnitude = [&](int64_t number) -> Value {
    return arith::ConstantOp::create(
        builder, builder.getF64FloatAttr(std::abs(double(number))));
  };
  Value bound = emitPolynomial<arith::AddFOp, arith::MulFOp>(
      builder, size, getMagnitude, [&](unsigned symbol) {
        return arith::UIToFPOp::create(builder, builder.getF64Type(),
                                       getSymbol(symbol));
      });
  return arith::CmpFOp::create(builder, arith::CmpFPredicate::OLT, bound,
                               getMagnitude(int64_t(1) << 56));
}

} // namespace mlir::nn::cpu
