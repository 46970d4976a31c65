//===- SizeAnalysis.h - Which dynamic sizes are equal ---------------------===//
//
// In `x.view(x.size(0), x.size(1), -1, 32)` the -1 is a static size, but only
// to one who knows where the others come from. So each dynamic size, and each
// integer scalar, is a polynomial of symbols. A symbol stands for the size of
// an argument, or for a quotient, an extreme or whatever else is no polynomial.
//
//===----------------------------------------------------------------------===//

#ifndef NN_LIB_DIALECT_SIZEANALYSIS_H
#define NN_LIB_DIALECT_SIZEANALYSIS_H

#include "Dialect/Polynomial.h"
#include "nn/Dialect/NNSizeOps.h"

namespace mlir::nn {

/// Whether `op` maps scalars to a scalar in a way that sizes are computed with.
bool isScalarArithmetic(Operation *op);

/// Answers on demand, and remembers its answers by `Value`.
class SizeAnalysis {
public:
  /// One question looks at no more than `searchLimit` ops.
  explicit SizeAnalysis(int64_t searchLimit = INT64_MAX)
      : searchLimit(searchLimit) {}

  struct Scalar {
    /// A new symbol for a float. True is 1.
    Polynomial value;
    bool isNonNegative = false;
    /// Whether it is arithmetic on `nn.size`, `nn.extract` and constants alone.
    bool isFromSizes = false;
    bool isConstant = false;
    /// Whether data, or a choice, may have made it any number.
    bool isArbitrary = false;
  };

  /// `tensor` is ranked.
  Polynomial getSize(Value tensor, int64_t axis);
  /// `tensor` has rank 0.
  Scalar getScalar(Value tensor);
  /// Whether `lhs - rhs` is known to be at least `least`.
  bool exceeds(const Scalar &lhs, const Scalar &rhs, int64_t least) const;

  /// Call this after erasing an op, or changing a type that was asked about.
  void clear();

private:
  enum class Kind { Min, Max, FloorDiv, Div, Rem, Broadcast, Element };

  bool isKnown(Value value) const {
    return sizes.contains(value) || scalars.contains(value);
  }
  void resolve(Value value);
  void assume(Value value);
  void applyShapeRule(Operation *op);
  Scalar computeScalar(Operation *op);
  std::optional<bool> compare(Comparison kind, const Scalar &lhs,
                              const Scalar &rhs) const;
  Polynomial readFormula(Value index, DenseMap<Value, Polynomial> &known);

  Polynomial makeSymbol(bool isNonNegative);
  Polynomial orSymbol(const std::optional<Polynomial> &result);
  /// The same symbol for the same `operands`.
  Polynomial intern(Kind kind, SmallVector<Polynomial, 2> operands,
                    bool isNonNegative);
  Polynomial pickExtreme(Kind kind, const Polynomial &lhs,
                         const Polynomial &rhs);
  Polynomial divide(Kind kind, const Polynomial &lhs, const Polynomial &rhs);
  Polynomial broadcast(const Polynomial &lhs, const Polynomial &rhs);
  bool isNonNegative(const std::optional<Polynomial> &polynomial) const;

  struct Symbol {
    bool isNonNegative;
    /// The sizes that it is the broadcast of, if it is one.
    SmallVector<Polynomial, 0> members;
  };

  int64_t searchLimit;
  std::vector<Symbol> symbols;
  std::map<std::pair<Kind, SmallVector<Polynomial, 2>>, Polynomial> interned;
  DenseMap<std::pair<Operation *, StringRef>, Polynomial> named;
  DenseMap<Value, SmallVector<Polynomial, 0>> sizes;
  DenseMap<Value, Scalar> scalars;
  /// A symbol for each tensor that `nn.extract` reads.
  DenseMap<Value, Polynomial> lists;
};

} // namespace mlir::nn

#endif // NN_LIB_DIALECT_SIZEANALYSIS_H
