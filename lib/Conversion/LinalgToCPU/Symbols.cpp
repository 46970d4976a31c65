//===- Symbols.cpp - Integer arithmetic as polynomials --------------------===//

#include "Conversion/LinalgToCPU/Symbols.h"

#include "CPU/IR/SizeArithmetic.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "llvm/ADT/SetVector.h"

#include <numeric>

namespace mlir::nn::cpu {

/// Whether sums and differences with `number` are safe from wrapping around.
static bool isModerate(const SymInt &number) {
  return llvm::AbsoluteValue(number.getConstant()) < uint64_t(1) << 61;
}

bool Symbols::Order::operator()(const Symbol &a, const Symbol &b) const {
  auto key = [](const Symbol &symbol) {
    return std::tuple(symbol.kind, symbol.range,
                      uintptr_t(symbol.source.getAsOpaquePointer()));
  };
  if (key(a) != key(b))
    return key(a) < key(b);
  return std::lexicographical_compare(a.operands.begin(), a.operands.end(),
                                      b.operands.begin(), b.operands.end(),
                                      SymInt::isBefore);
}

SymInt Symbols::intern(const Symbol &symbol) {
  auto [entry, isNew] = numbers.try_emplace(symbol, symbols.size());
  if (isNew)
    symbols.push_back(symbol);
  return SymInt::getSymbol(entry->second);
}

const Symbols::Symbol *Symbols::match(const SymInt &number, Kind kind) const {
  std::optional<unsigned> symbol = number.asSymbol();
  return symbol && symbols[*symbol].kind == kind ? &symbols[*symbol] : nullptr;
}

//===----------------------------------------------------------------------===//
// What is known
//===----------------------------------------------------------------------===//

bool Symbols::hasUnsignedSymbols(const SymInt &number) const {
  return llvm::all_of(number.getTerms(), [&](const SymInt::Term &term) {
    return llvm::none_of(term.symbols, [&](unsigned symbol) {
      return symbols[symbol].range == Range::Any;
    });
  });
}

bool Symbols::isNonNegative(const SymInt &number) const {
  if (number.isNonNegative() && hasUnsignedSymbols(number))
    return true;
  auto test = numbers.find({Kind::Less, {-1, number}, Range::Condition});
  return test != numbers.end() && holds(SymInt::getSymbol(test->second));
}

Symbols::Range Symbols::getRange(const SymInt &number) const {
  std::optional<unsigned> symbol = number.asSymbol();
  if (number == 0 || number == 1 ||
      (symbol && symbols[*symbol].range == Range::Condition))
    return Range::Condition;
  return isNonNegative(number) ? Range::NonNegative : Range::Any;
}

bool Symbols::isAtMost(const SymInt &a, const SymInt &b) const {
  if (a.isConstant() && b.isConstant())
    return a.getConstant() <= b.getConstant();
  if (a == b || a == INT64_MIN || b == INT64_MAX)
    return true;
  if (b.isConstant() && b.getConstant() >= 1 && getRange(a) == Range::Condition)
    return true;
  if (a.isConstant() && a.getConstant() <= 0 && isNonNegative(b))
    return true;
  const Symbol *least = match(a, Kind::Min), *most = match(b, Kind::Max);
  return (least && llvm::is_contained(least->operands, b)) ||
         (most && llvm::is_contained(most->operands, a)) ||
         (isModerate(a) && isModerate(b) && hasUnsignedSymbols(a) &&
          hasUnsignedSymbols(b) && isNonNegative(b - a));
}

void Symbols::assume(const SymInt &condition, Region *region) {
  if (holds(condition))
    return;
  assumptions[condition] = region;
  const Symbol *test = match(condition, Kind::Equal);
  if (!test)
    return;
  SymInt difference = substituteEqual(test->operands[0]);
  unsigned last = 0;
  for (const SymInt::Term &term : difference.getTerms())
    last = std::max(last, term.symbols.back());
  auto isEarlier = [&](const SymInt::Term &term) {
    return term.symbols.size() == 1 && term.symbols[0] < last;
  };
  for (int64_t sign : {1, -1}) {
    SymInt sum = SymInt::getSymbol(last) + difference * sign;
    if (!sum.isConstant() && sum.isNonNegative() && hasUnsignedSymbols(sum) &&
        llvm::all_of(sum.getTerms(), isEarlier))
      equalities[last] = {sum, condition};
  }
}

SymInt Symbols::substituteEqual(const SymInt &number) const {
  return number.evaluate([&](unsigned symbol) {
    auto found = equalities.find(symbol);
    return found != equalities.end() && holds(found->second.second)
               ? substituteEqual(found->second.first)
               : SymInt::getSymbol(symbol);
  });
}

SymInt Symbols::withoutBroadcast(const SymInt &stride,
                                 const SymInt &extent) const {
  return stride.evaluate([&](unsigned number) {
    SymInt factor = SymInt::getSymbol(number);
    const Symbol *isNotOne = match(factor, Kind::Equal);
    const Symbol *isOne =
        isNotOne ? match(isNotOne->operands[0], Kind::Equal) : nullptr;
    return isOne && substituteEqual(isOne->operands[0]) ==
                        substituteEqual(extent) - 1
               ? 1
               : factor;
  });
}

bool Symbols::holds(const SymInt &condition) const {
  auto found = assumptions.find(condition);
  return condition == 1 ||
         (found != assumptions.end() && found->second->isAncestor(scope));
}

bool Symbols::allSources(const SymInt &number,
                         function_ref<bool(Value)> predicate) const {
  SetVector<unsigned> used;
  auto add = [&](const SymInt &operand) {
    for (const SymInt::Term &term : operand.getTerms())
      used.insert_range(term.symbols);
  };
  add(number);
  for (size_t i = 0; i < used.size(); ++i) {
    const Symbol &symbol = symbols[used[i]];
    if (symbol.source && !predicate(symbol.source))
      return false;
    llvm::for_each(symbol.operands, add);
  }
  return true;
}

SymInt Symbols::withoutConditions(const SymInt &number) const {
  return number.evaluate([&](unsigned symbol) {
    return symbols[symbol].range == Range::Condition
               ? 1
               : SymInt::getSymbol(symbol);
  });
}

int64_t Symbols::getTypical(const SymInt &number) const {
  double value =
      number.evaluate([&](unsigned i) { return double(symbols[i].typical); });
  return value > -0x1p56 ? std::min(value, 0x1p56) : -0x1p56;
}

//===----------------------------------------------------------------------===//
// Operations
//===----------------------------------------------------------------------===//

SymInt Symbols::getOpaque(Value scalar) {
  if (scalar.getType().isInteger(1))
    return intern({Kind::Opaque, {}, Range::Condition, 1, scalar});
  return intern({Kind::Opaque, {}, Range::Any, typicalOpaque, scalar});
}

SymInt Symbols::getDim(Value tensor, int64_t dim, int64_t typical) {
  return intern({Kind::Dim, {dim}, Range::NonNegative, typical, tensor});
}

SymShape Symbols::gather(Kind kind, const SymInt &a, const SymInt &b) const {
  // Long lists would make each further operation slow.
  constexpr size_t maxOperands = 16;
  SymShape operands;
  for (const SymInt &side : {a, b}) {
    const Symbol *nested = match(side, kind);
    if (nested && nested->operands.size() < maxOperands)
      operands.append(nested->operands);
    else
      operands.push_back(side);
  }
  llvm::sort(operands, SymInt::isBefore);
  operands.erase(llvm::unique(operands), operands.end());
  return operands;
}

SymInt Symbols::getExtreme(Kind kind, const SymInt &a, const SymInt &b) {
  bool isMax = kind == Kind::Max;
  if (isAtMost(a, b))
    return isMax ? b : a;
  if (isAtMost(b, a))
    return isMax ? a : b;
  auto [weaker, stronger] = std::minmax({getRange(a), getRange(b)});
  if (isMax && weaker == Range::Any)
    weaker = std::min(stronger, Range::NonNegative);
  auto [low, high] = std::minmax({getTypical(a), getTypical(b)});
  return intern({kind, gather(kind, a, b), weaker, isMax ? high : low});
}

SymInt Symbols::min(const SymInt &a, const SymInt &b) {
  return getExtreme(Kind::Min, a, b);
}

SymInt Symbols::max(const SymInt &a, const SymInt &b) {
  return getExtreme(Kind::Max, a, b);
}

SymInt Symbols::getUnsigned(const SymInt &number) {
  return intern({Kind::Max, gather(Kind::Max, number, 0), Range::NonNegative,
                 std::max<int64_t>(getTypical(number), 0)});
}

SymInt Symbols::broadcast(const SymInt &a, const SymInt &b) {
  if (a.isConstant() && b.isConstant())
    return std::max(uint64_t(a.getConstant()) - 1,
                    uint64_t(b.getConstant()) - 1) +
           1;
  if (a == 1 || b == 1 || a == b)
    return a == 1 ? b : a;
  bool areSizes = isNonNegative(a) && isNonNegative(b);
  return intern({Kind::Broadcast, gather(Kind::Broadcast, a, b),
                 areSizes ? Range::NonNegative : Range::Any,
                 std::max(getTypical(a), getTypical(b))});
}

std::optional<SymInt> Symbols::floorDiv(const SymInt &a,
                                        const SymInt &divisor) {
  if (std::optional<SymInt> quotient = a.divide(divisor))
    return quotient;
  if (divisor == 0 || !isNonNegative(divisor))
    return std::nullopt;
  auto divideTypical = [&](const SymInt &number, const SymInt &by) {
    return getTypical(number) / std::max<int64_t>(getTypical(by), 1);
  };
  if (!divisor.isConstant())
    return intern({Kind::FloorDiv,
                   {a, divisor},
                   std::min(getRange(a), Range::NonNegative),
                   divideTypical(a, divisor)});

  // Whole multiples leave the fraction, and so does a common factor.
  int64_t by = divisor.getConstant(), common = by;
  SymInt whole = llvm::divideFloorSigned(a.getConstant(), by);
  for (const SymInt::Term &term : a.getTerms()) {
    whole += SymInt(SymInt::Term{llvm::divideFloorSigned(term.coefficient, by),
                                 term.symbols});
    common = std::gcd(common, llvm::mod(term.coefficient, by));
  }
  SymInt rest = (a - whole * by).getQuotient(common);
  if (rest.isConstant())
    return whole;
  return whole + intern({Kind::FloorDiv,
                         {rest, by / common},
                         std::min(getRange(rest), Range::NonNegative),
                         divideTypical(rest, by / common)});
}

SymInt Symbols::select(const SymInt &condition, const SymInt &a,
                       const SymInt &b) {
  if (holds(condition) || a == b)
    return a;
  if (condition == 0)
    return b;
  // The two may be equal just where the condition holds.
  const Symbol *test = match(condition, Kind::Equal);
  if (test && (a - b).divide(test->operands[0]))
    return b;
  return intern({Kind::Select,
                 {condition, a, b},
                 std::min(getRange(a), getRange(b)),
                 getTypical(getTypical(condition) ? a : b)});
}

SymInt Symbols::less(const SymInt &a, const SymInt &b) {
  if (isAtMost(b, a))
    return 0;
  if ((a.isConstant() && b.isConstant()) ||
      (a.isConstant() && a.getConstant() < 0 && isNonNegative(b)) ||
      (isModerate(a) && hasUnsignedSymbols(a) && isAtMost(a + 1, b)))
    return 1;
  return intern(
      {Kind::Less, {a, b}, Range::Condition, getTypical(a) < getTypical(b)});
}

SymInt Symbols::equal(const SymInt &a, const SymInt &b) {
  SymInt difference = a - b;
  if (difference.isConstant())
    return difference == 0;
  if (difference.getTerms().front().coefficient < 0)
    difference *= -1;
  // Twice a size is never 1.
  int64_t constant = difference.getConstant();
  int64_t step = (difference - constant).getLeastPositive();
  if ((step > 0 && constant % step != 0) || isNonNegative(difference - 1))
    return 0;
  SymInt condition = intern({Kind::Equal,
                             {difference},
                             Range::Condition,
                             getTypical(difference) == 0});
  return holds(condition) ? 1 : condition;
}

SymInt Symbols::negate(const SymInt &condition) { return equal(condition, 0); }

SymInt Symbols::isCountable(const SymInt &size) {
  if (size.isConstant() || size.asSymbol())
    return 1;
  return intern({Kind::Countable, {size}, Range::Condition, 1});
}

//===----------------------------------------------------------------------===//
// Back to ops
//===----------------------------------------------------------------------===//

Value Symbols::compute(ImplicitLocOpBuilder &builder, unsigned number) {
  const Symbol &symbol = symbols[number];
  auto get = [&](const SymInt &value) { return materialize(builder, value); };
  auto getOperand = [&](size_t i) { return get(symbol.operands[i]); };
  auto toIndex = [&](Value value) -> Value {
    Type index = builder.getIndexType();
    if (value.getType().isInteger(1))
      return arith::IndexCastUIOp::create(builder, index, value);
    return builder.createOrFold<arith::IndexCastOp>(index, value);
  };
  auto combineAll = [&](auto op, int64_t bias) {
    Value result = get(symbol.operands[0] + bias);
    for (const SymInt &operand : llvm::drop_begin(symbol.operands))
      result = decltype(op)::create(builder, result, get(operand + bias));
    return result;
  };
  auto compare = [&](arith::CmpIPredicate predicate, Value a, const SymInt &b) {
    return toIndex(arith::CmpIOp::create(builder, predicate, a, get(b)));
  };
  switch (symbol.kind) {
  case Kind::Opaque:
    return symbol.source.getType().isIndex() ? symbol.source
                                             : toIndex(symbol.source);
  case Kind::Dim:
    return tensor::DimOp::create(builder, symbol.source, getOperand(0));
  case Kind::Min:
    return combineAll(arith::MinSIOp(), 0);
  case Kind::Max:
    return combineAll(arith::MaxSIOp(), 0);
  case Kind::Broadcast: {
    Value largest = combineAll(arith::MaxUIOp(), -1);
    return arith::AddIOp::create(builder, largest, get(1));
  }
  case Kind::FloorDiv: {
    Value dividend = getOperand(0), divisor = getOperand(1);
    if (!symbol.operands[1].isConstant())
      divisor = arith::MaxSIOp::create(builder, divisor, get(1));
    return arith::FloorDivSIOp::create(builder, dividend, divisor);
  }
  case Kind::Select: {
    Value condition = materializeCondition(builder, symbol.operands[0]);
    Value a = getOperand(1), b = getOperand(2);
    return arith::SelectOp::create(builder, condition, a, b);
  }
  case Kind::Less:
    return compare(arith::CmpIPredicate::slt, getOperand(0),
                   symbol.operands[1]);
  case Kind::Equal:
    return compare(arith::CmpIPredicate::eq, getOperand(0), 0);
  case Kind::Countable:
    return toIndex(isCountableAt(builder, symbol.operands[0], [&](unsigned i) {
      return arith::IndexCastOp::create(builder, builder.getI64Type(),
                                        get(SymInt::getSymbol(i)));
    }));
  }
  llvm_unreachable("all kinds are handled");
}

Value Symbols::materialize(ImplicitLocOpBuilder &builder,
                           const SymInt &number) {
  Value known = computed[number];
  if (known && known.getParentRegion()->isAncestor(
                   builder.getInsertionBlock()->getParent()))
    return known;
  if (number.isConstant())
    return computed[number] =
               arith::ConstantIndexOp::create(builder, number.getConstant());
  if (std::optional<unsigned> symbol = number.asSymbol())
    return computed[number] = compute(builder, *symbol);
  return computed[number] = computeAt(
             builder, number, builder.getIndexType(), [&](unsigned symbol) {
               return materialize(builder, SymInt::getSymbol(symbol));
             });
}

Value Symbols::materializeCondition(ImplicitLocOpBuilder &builder,
                                    const SymInt &condition) {
  Value number = materialize(builder, condition);
  if (auto cast = number.getDefiningOp<arith::IndexCastUIOp>();
      cast && cast.getIn().getType().isInteger(1))
    return cast.getIn();
  return arith::CmpIOp::create(builder, arith::CmpIPredicate::ne, number,
                               materialize(builder, 0));
}

} // namespace mlir::nn::cpu
