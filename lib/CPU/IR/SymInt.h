//===- SymInt.h - Sizes that are known only at run time -------------------===//

#ifndef NN_LIB_CPU_IR_SYMINT_H
#define NN_LIB_CPU_IR_SYMINT_H

#include "mlir/Support/LLVM.h"
#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/Hashing.h"
#include "llvm/ADT/SmallVector.h"

#include <optional>

namespace mlir::nn::cpu {

/// A polynomial with integer coefficients, such as `64*s0*s1 + 2`. In a program
/// the symbols are not negative. The form is canonical, so `==` says that two
/// are equal for all values of the symbols, and `!=` only that they may differ.
class SymInt {
public:
  struct Term {
    bool operator==(const Term &other) const {
      return coefficient == other.coefficient && symbols == other.symbols;
    }

    int64_t coefficient;
    /// In ascending order. A power repeats its symbol.
    SmallVector<unsigned, 3> symbols;
  };

  SymInt(int64_t constant = 0) : constant(constant) {}
  explicit SymInt(Term term);
  static SymInt getSymbol(unsigned number) { return SymInt(Term{1, {number}}); }

  bool isConstant() const { return terms.empty(); }
  /// The term without symbols.
  int64_t getConstant() const { return constant; }
  /// The other terms, highest degree first.
  ArrayRef<Term> getTerms() const { return terms; }
  /// The number of the symbol that this is, if it is just one.
  std::optional<unsigned> asSymbol() const;

  friend SymInt operator+(const SymInt &a, const SymInt &b);
  friend SymInt operator*(const SymInt &a, const SymInt &b);
  friend SymInt operator-(const SymInt &a, const SymInt &b) {
    return a + b * -1;
  }
  SymInt &operator+=(const SymInt &other) { return *this = *this + other; }
  SymInt &operator*=(const SymInt &other) { return *this = *this * other; }
  friend bool operator==(const SymInt &a, const SymInt &b) {
    return a.constant == b.constant && a.terms == b.terms;
  }
  friend bool operator!=(const SymInt &a, const SymInt &b) { return !(a == b); }
  friend llvm::hash_code hash_value(const SymInt &number); // NOLINT(*-naming)

  /// Long division, which for constants rounds toward zero. The remainder is
  /// what is left of `*this` by the quotient times `divisor`.
  SymInt getQuotient(const SymInt &divisor) const;
  /// The quotient, if there is no remainder.
  std::optional<SymInt> divide(const SymInt &divisor) const;

  /// The value for `getSymbol(number)` as each symbol, in any arithmetic.
  template <typename Function>
  auto evaluate(Function getSymbol) const {
    using Number = decltype(getSymbol(0U));
    Number sum(constant);
    for (const Term &term : terms) {
      Number part(term.coefficient);
      for (unsigned symbol : term.symbols)
        part = part * getSymbol(symbol);
      sum = sum + part;
    }
    return sum;
  }
  /// The value for these symbols, kept between 0 and 2^56.
  int64_t estimate(ArrayRef<int64_t> symbols) const;

  /// Whether it is certain not to be negative, given that those in `positive`
  /// are at least 1.
  bool isNonNegative(ArrayRef<SymInt> positive = {}) const;
  /// A bound that holds unless the value is 0.
  int64_t getLeastPositive() const;

  /// Any strict order, for the keys of a map.
  static bool isBefore(const SymInt &a, const SymInt &b);

private:
  void add(const Term &term);

  int64_t constant = 0;
  SmallVector<Term, 0> terms;
};

raw_ostream &operator<<(raw_ostream &os, const SymInt &number);

using SymShape = SmallVector<SymInt, 4>;

/// For the attributes that hold one.
inline llvm::hash_code hash_value(const SymShape &sizes) { // NOLINT(*-naming)
  return llvm::hash_combine_range(sizes);
}

SymInt product(ArrayRef<SymInt> sizes);
inline SymShape toSymShape(ArrayRef<int64_t> shape) {
  return {shape.begin(), shape.end()};
}
bool areConstant(ArrayRef<SymInt> sizes);
/// For sizes that `areConstant`.
SmallVector<int64_t, 6> getConstants(ArrayRef<SymInt> sizes);

} // namespace mlir::nn::cpu

#endif // NN_LIB_CPU_IR_SYMINT_H
