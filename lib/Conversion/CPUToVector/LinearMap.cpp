//===- LinearMap.cpp - Multiplies vectors by a small constant matrix ------===//

#include "Conversion/CPUToVector/LinearMap.h"

#include "mlir/IR/TypeUtilities.h"

#include <cmath>

namespace mlir::nn::cpu {

using Factors = SmallVector<double, 8>;

Value emitCombination(Emitter &e, ArrayRef<double> factors,
                      const Values &values) {
  Type type = values.front().getType();
  // Starting with a factor of 1 saves a multiplication.
  const double *first = llvm::find(factors, 1);
  if (first == factors.end())
    first = llvm::max_element(
        factors, [](double a, double b) { return std::abs(a) < std::abs(b); });
  Value sum = values[first - factors.begin()];
  if (*first != 1)
    sum = e.mul(sum, e.getConstant(type, *first));
  for (auto [factor, value] : llvm::zip_equal(factors, values)) {
    if (factor == 0 || &factor == first)
      continue;
    if (std::abs(factor) == 1)
      sum = factor > 0 ? e.add(sum, value) : e.sub(sum, value);
    else if (isa<FloatType>(getElementTypeOrSelf(type)))
      sum = e.fma(value, e.getConstant(type, factor), sum);
    else
      sum = e.add(sum, e.mul(value, e.getConstant(type, factor)));
  }
  return sum;
}

/// Whether `a` and `b` differ in signs alone: in some, but not in all.
static bool areMirrored(ArrayRef<double> a, ArrayRef<double> b) {
  bool agree = false, differ = false;
  for (auto [x, y] : llvm::zip_equal(a, b)) {
    if (std::abs(x) != std::abs(y))
      return false;
    agree |= x != 0 && x == y;
    differ |= x != y;
  }
  return agree && differ;
}

/// Replaces two mirrored columns by those for their sum and their difference.
static void shareColumns(Emitter &e, Matrix &matrix, Values &values) {
  auto getColumn = [&](size_t i) {
    return llvm::map_to_vector(matrix,
                               [&](const Factors &row) { return row[i]; });
  };
  for (size_t i = 0; i + 1 < values.size(); ++i) {
    if (!areMirrored(getColumn(i), getColumn(i + 1)))
      continue;
    Value sum = e.add(values[i], values[i + 1]);
    values[i + 1] = e.sub(values[i], values[i + 1]);
    values[i] = sum;
    for (Factors &row : matrix) {
      bool takesSum = row[i] == row[i + 1];
      row[i + 1] = takesSum ? 0 : row[i];
      row[i] = takesSum ? row[i] : 0;
    }
  }
}

/// Divides `factors` by one of them, if that saves a multiplication and leaves
/// whole numbers. Returns the divisor.
static double takeOutFactor(Factors &factors) {
  for (double divisor : factors) {
    auto divides = [&](double factor) {
      return std::fmod(factor, divisor) == 0;
    };
    if (divisor == 0 || llvm::is_contained(factors, 1) ||
        !llvm::all_of(factors, divides))
      continue;
    for (double &factor : factors)
      factor /= divisor;
    return divisor;
  }
  return 1;
}

Values emitLinearMap(Emitter &e, const Matrix &given, const Values &operands) {
  Matrix matrix = given;
  Values values = operands, results;
  shareColumns(e, matrix, values);
  for (ArrayRef<Factors> rows = matrix; !rows.empty();) {
    Factors even = rows.consume_front(), odd = even;
    if (rows.empty() || !areMirrored(even, rows.front())) {
      results.push_back(emitCombination(e, even, values));
      continue;
    }
    for (auto [i, other] : llvm::enumerate(rows.consume_front()))
      (even[i] == other ? odd : even)[i] = 0;
    double evenFactor = takeOutFactor(even), oddFactor = takeOutFactor(odd);
    Values halves = {emitCombination(e, even, values),
                     emitCombination(e, odd, values)};
    results.push_back(emitCombination(e, {evenFactor, oddFactor}, halves));
    results.push_back(emitCombination(e, {evenFactor, -oddFactor}, halves));
  }
  return results;
}

} // namespace mlir::nn::cpu
