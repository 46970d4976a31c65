//===- Polynomial.h - Sums of products of symbols -------------------------===//

#ifndef NN_LIB_DIALECT_POLYNOMIAL_H
#define NN_LIB_DIALECT_POLYNOMIAL_H

#include "llvm/ADT/SmallVector.h"

#include <map>
#include <optional>

namespace mlir::nn {

/// A polynomial with integer coefficients, in a form that is unique.
struct Polynomial {
  /// The numbers of some symbols, in rising order.
  using Product = llvm::SmallVector<unsigned, 2>;

  Polynomial(int64_t constant = 0);
  static Polynomial ofSymbol(unsigned symbol);

  std::optional<int64_t> getConstant() const;
  std::optional<unsigned> getSymbol() const;

  /// This plus `factor` times `other`. Like `multiply`, it gives none if that
  /// overflows or has too many terms to be of use.
  std::optional<Polynomial> add(const Polynomial &other,
                                int64_t factor = 1) const;
  std::optional<Polynomial> multiply(const Polynomial &other) const;
  /// None unless the positive `divisor` divides all coefficients.
  std::optional<Polynomial> divide(int64_t divisor) const;

  bool operator==(const Polynomial &other) const {
    return terms == other.terms;
  }
  bool operator<(const Polynomial &other) const { return terms < other.terms; }

  /// No coefficient is 0.
  std::map<Product, int64_t> terms;
};

} // namespace mlir::nn

#endif // NN_LIB_DIALECT_POLYNOMIAL_H
