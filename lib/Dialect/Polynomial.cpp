//===- Polynomial.cpp - Sums of products of symbols -----------------------===//

#include "Dialect/Polynomial.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/CheckedArithmetic.h"

using namespace mlir::nn;

Polynomial::Polynomial(int64_t constant) {
  if (constant != 0)
    terms[Product()] = constant;
}

Polynomial Polynomial::ofSymbol(unsigned symbol) {
  Polynomial result;
  result.terms[Product{symbol}] = 1;
  return result;
}

std::optional<int64_t> Polynomial::getConstant() const {
  if (terms.empty())
    return 0;
  if (terms.size() == 1 && terms.begin()->first.empty())
    return terms.begin()->second;
  return std::nullopt;
}

std::optional<unsigned> Polynomial::getSymbol() const {
  if (terms.size() == 1 && terms.begin()->first.size() == 1 &&
      terms.begin()->second == 1)
    return terms.begin()->first[0];
  return std::nullopt;
}

/// Adds `lhs * rhs * product` to `sum`. Returns whether that is within limits.
static bool accumulate(Polynomial &sum, const Polynomial::Product &product,
                       int64_t lhs, int64_t rhs) {
  constexpr size_t maxTerms = 32, maxDegree = 16;
  std::optional<int64_t> total =
      llvm::checkedMulAdd(lhs, rhs, sum.terms[product]);
  if (total.value_or(0) == 0)
    sum.terms.erase(product);
  else
    sum.terms[product] = *total;
  return total && sum.terms.size() <= maxTerms && product.size() <= maxDegree;
}

std::optional<Polynomial> Polynomial::add(const Polynomial &other,
                                          int64_t factor) const {
  Polynomial sum = *this;
  for (const auto &[product, coefficient] : other.terms)
    if (!accumulate(sum, product, coefficient, factor))
      return std::nullopt;
  return sum;
}

std::optional<Polynomial> Polynomial::multiply(const Polynomial &other) const {
  Polynomial sum;
  for (const auto &[left, lhs] : terms) {
    for (const auto &[right, rhs] : other.terms) {
      Product product = left;
      product.append(right);
      llvm::sort(product);
      if (!accumulate(sum, product, lhs, rhs))
        return std::nullopt;
    }
  }
  return sum;
}

std::optional<Polynomial> Polynomial::divide(int64_t divisor) const {
  Polynomial quotient = *this;
  for (auto &[product, coefficient] : quotient.terms) {
    if (coefficient % divisor != 0)
      return std::nullopt;
    coefficient /= divisor;
  }
  return quotient;
}
