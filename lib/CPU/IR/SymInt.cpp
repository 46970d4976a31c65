//===- SymInt.cpp - Sizes that are known only at run time -----------------===//

#include "CPU/IR/SymInt.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/Support/MathExtras.h"
#include "llvm/Support/raw_ostream.h"

#include <numeric>

namespace mlir::nn::cpu {

/// These wrap, as the code that computes a size does.
static int64_t addWrapping(int64_t a, int64_t b) {
  return uint64_t(a) + uint64_t(b);
}

static int64_t multiplyWrapping(int64_t a, int64_t b) {
  return uint64_t(a) * uint64_t(b);
}

/// The graded lexicographic order, which multiplication keeps.
static bool leads(const SymInt::Term &a, const SymInt::Term &b) {
  return a.symbols.size() != b.symbols.size()
             ? a.symbols.size() > b.symbols.size()
             : a.symbols < b.symbols;
}

static SymInt::Term getLeadingTerm(const SymInt &number) {
  return number.isConstant() ? SymInt::Term{number.getConstant(), {}}
                             : number.getTerms().front();
}

SymInt::SymInt(Term term) {
  llvm::sort(term.symbols);
  add(term);
}

void SymInt::add(const Term &term) {
  if (term.symbols.empty()) {
    constant = addWrapping(constant, term.coefficient);
    return;
  }
  auto place = llvm::lower_bound(terms, term, leads);
  if (place == terms.end() || place->symbols != term.symbols)
    place = terms.insert(place, {0, term.symbols});
  place->coefficient = addWrapping(place->coefficient, term.coefficient);
  if (place->coefficient == 0)
    terms.erase(place);
}

std::optional<unsigned> SymInt::asSymbol() const {
  if (constant != 0 || terms.size() != 1 || terms[0].coefficient != 1 ||
      terms[0].symbols.size() != 1)
    return std::nullopt;
  return terms[0].symbols[0];
}

SymInt operator+(const SymInt &a, const SymInt &b) {
  SymInt sum = a;
  sum.constant = addWrapping(a.constant, b.constant);
  for (const SymInt::Term &term : b.terms)
    sum.add(term);
  return sum;
}

SymInt operator*(const SymInt &a, const SymInt &b) {
  SymInt result = multiplyWrapping(a.constant, b.constant);
  for (const SymInt::Term &term : b.terms)
    result.add({multiplyWrapping(term.coefficient, a.constant), term.symbols});
  for (const SymInt::Term &left : a.terms) {
    result.add({multiplyWrapping(left.coefficient, b.constant), left.symbols});
    for (const SymInt::Term &right : b.terms) {
      SymInt::Term both{multiplyWrapping(left.coefficient, right.coefficient),
                        left.symbols};
      both.symbols.append(right.symbols);
      llvm::sort(both.symbols);
      result.add(both);
    }
  }
  return result;
}

llvm::hash_code hash_value(const SymInt &number) { // NOLINT(*-naming)
  llvm::hash_code hash = llvm::hash_value(number.constant);
  for (const SymInt::Term &term : number.terms)
    hash = llvm::hash_combine(hash, term.coefficient, ArrayRef(term.symbols));
  return hash;
}

SymInt SymInt::getQuotient(const SymInt &divisor) const {
  if (divisor == 0 || divisor == -1)
    return *this * divisor;
  if (isConstant() && divisor.isConstant())
    return constant / divisor.constant;
  Term lead = getLeadingTerm(divisor);
  SymInt quotient;
  for (SymInt rest = *this; rest != 0;) {
    Term next = getLeadingTerm(rest), step{0, {}};
    if (llvm::includes(next.symbols, lead.symbols) &&
        next.coefficient != INT64_MIN)
      step.coefficient = next.coefficient / lead.coefficient;
    if (step.coefficient == 0) {
      rest = rest - SymInt(next);
      continue;
    }
    std::set_difference(next.symbols.begin(), next.symbols.end(),
                        lead.symbols.begin(), lead.symbols.end(),
                        std::back_inserter(step.symbols));
    quotient.add(step);
    rest = rest - SymInt(step) * divisor;
  }
  return quotient;
}

std::optional<SymInt> SymInt::divide(const SymInt &divisor) const {
  SymInt quotient = getQuotient(divisor);
  if (divisor == 0 || quotient * divisor != *this)
    return std::nullopt;
  return quotient;
}

int64_t SymInt::estimate(ArrayRef<int64_t> symbols) const {
  if (isConstant())
    return constant;
  double value = evaluate([&](unsigned i) { return double(symbols[i]); });
  return value > 0 ? std::min(value, 0x1p56) : 0;
}

bool SymInt::isNonNegative(ArrayRef<SymInt> positive) const {
  auto hasNoMinus = [](const SymInt &number) {
    return number.constant >= 0 && llvm::all_of(number.terms, [](auto &term) {
             return term.coefficient > 0;
           });
  };
  if (hasNoMinus(*this) || isConstant())
    return hasNoMinus(*this);

  // The factors of a positive product are 1 more than what is not negative.
  SmallVector<unsigned> factors;
  for (const SymInt &size : positive)
    if (size.constant == 0 && size.terms.size() == 1)
      factors.append(size.terms[0].symbols);
  auto holds = [&](const SymInt &number) {
    return hasNoMinus(number.evaluate([&](unsigned symbol) {
      return getSymbol(symbol) + llvm::is_contained(factors, symbol);
    }));
  };
  return holds(*this) || llvm::any_of(positive, [&](const SymInt &size) {
           SymInt times = getQuotient(size);
           return !size.isConstant() && holds(times) &&
                  holds(*this - times * (size - 1));
         });
}

int64_t SymInt::getLeastPositive() const {
  if (isConstant() || (constant > 0 && isNonNegative()))
    return constant;
  uint64_t divisor = llvm::AbsoluteValue(constant);
  for (const Term &term : terms)
    divisor = std::gcd(divisor, llvm::AbsoluteValue(term.coefficient));
  return divisor;
}

bool SymInt::isBefore(const SymInt &a, const SymInt &b) {
  if (a.terms == b.terms)
    return a.constant < b.constant;
  return std::lexicographical_compare(
      a.terms.begin(), a.terms.end(), b.terms.begin(), b.terms.end(),
      [](const Term &x, const Term &y) {
        return std::tie(x.symbols, x.coefficient) <
               std::tie(y.symbols, y.coefficient);
      });
}

raw_ostream &operator<<(raw_ostream &os, const SymInt &number) {
  if (number.isConstant())
    return os << number.getConstant();
  bool isFirst = true;
  auto print = [&](int64_t coefficient, ArrayRef<unsigned> symbols) {
    if (std::exchange(isFirst, false))
      os << (coefficient < 0 ? "-" : "");
    else
      os << (coefficient < 0 ? " - " : " + ");
    uint64_t magnitude = llvm::AbsoluteValue(coefficient);
    if (magnitude != 1 || symbols.empty())
      os << magnitude << (symbols.empty() ? "" : "*");
    llvm::interleave(
        symbols, os, [&](unsigned symbol) { os << "s" << symbol; }, "*");
  };
  for (const SymInt::Term &term : number.getTerms())
    print(term.coefficient, term.symbols);
  if (number.getConstant() != 0)
    print(number.getConstant(), {});
  return os;
}

SymInt product(ArrayRef<SymInt> sizes) {
  SymInt result = 1;
  for (const SymInt &size : sizes)
    result *= size;
  return result;
}

bool areConstant(ArrayRef<SymInt> sizes) {
  return llvm::all_of(sizes, [](const SymInt &s) { return s.isConstant(); });
}

SmallVector<int64_t, 6> getConstants(ArrayRef<SymInt> sizes) {
  return llvm::map_to_vector<6>(
      sizes, [](const SymInt &size) { return size.getConstant(); });
}

} // namespace mlir::nn::cpu
