//===- Term.h - Writes nn ops as formulas ---------------------------------===//

#ifndef NN_LIB_DIALECT_TERM_H
#define NN_LIB_DIALECT_TERM_H

#include "mlir/IR/Builders.h"
#include "nn/Dialect/NNOps.h"

namespace mlir::nn {

using Ints = SmallVector<int64_t>;

class TermBuilder;

/// A ranked value, with operators that make nn ops. After a failure terms are
/// null, and all that is computed from them is null too, so a formula need only
/// check before it looks at a shape.
class Term {
public:
  Term() = default;
  Term(TermBuilder &owner, Value value) : owner(&owner), value(value) {}

  explicit operator bool() const { return bool(value); }
  Value getValue() const { return value; }
  /// These two are empty for a null term.
  ArrayRef<int64_t> getShape() const;
  Type getElementType() const;
  bool isStatic() const { return ShapedType::isStaticShape(getShape()); }
  int64_t getRank() const { return getShape().size(); }
  bool isFloat() const { return isa_and_present<FloatType>(getElementType()); }

  /// A scalar of this term's element type.
  Term like(double number) const;
  Term operator+(Term rhs) const;
  Term operator-(Term rhs) const;
  Term operator*(Term rhs) const;
  Term operator/(Term rhs) const;
  Term operator+(double rhs) const { return *this + like(rhs); }
  Term operator-(double rhs) const { return *this - like(rhs); }
  Term operator*(double rhs) const { return *this * like(rhs); }
  Term operator-() const;
  Term sqrt() const;
  Term tanh() const;
  Term abs() const;
  Term apply(UnaryKind kind) const;
  Term combine(BinaryKind kind, Term rhs) const;
  Term min(Term rhs) const { return combine(BinaryKind::Min, rhs); }
  Term max(Term rhs) const { return combine(BinaryKind::Max, rhs); }
  Term clamp(double low, double high) const {
    return max(like(low)).min(like(high));
  }
  Term compare(Comparison kind, Term rhs) const;
  Term operator<(Term rhs) const { return compare(Comparison::Less, rhs); }
  Term operator<(double rhs) const { return *this < like(rhs); }
  Term operator>(double rhs) const { return like(rhs) < *this; }
  Term select(Term onTrue, Term onFalse) const;
  Term cast(Type element) const;
  /// As f64 if it is that, and else as f32.
  Term widen() const;

  /// To a static `shape`. Unlike `nn.reshape`, this takes 0 for the size 0.
  Term reshape(ArrayRef<int64_t> shape) const;
  /// Replaces `count` axes from `axis` on by `sizes`, of which one may be
  /// dynamic. All other axes may be dynamic too.
  Term reshapeAxes(int64_t axis, int64_t count, ArrayRef<int64_t> sizes) const;
  /// Makes one axis of `count`.
  Term mergeAxes(int64_t axis, int64_t count) const;
  /// Removes `axes`, whose size is 1.
  Term squeeze(ArrayRef<int64_t> axes) const;
  /// Repeats each element `count` times along `axis`.
  Term repeat(int64_t axis, int64_t count) const;
  /// True in each place of this term's shape.
  Term allTrue() const;
  /// This vector or scalar, so that it broadcasts along `axis` of `rank`.
  Term along(int64_t axis, int64_t rank) const;
  Term transpose(ArrayRef<int64_t> permutation) const;
  /// Against a static `shape`.
  Term broadcast(ArrayRef<int64_t> shape) const;
  Term slice(int64_t axis, int64_t start, int64_t end, int64_t step = 1) const;
  Term reverse(int64_t axis) const { return slice(axis, -1, INT64_MIN, -1); }
  Term pad(ArrayRef<int64_t> pads, PadMode mode = PadMode::Constant,
           double number = 0) const;
  /// Zeros around one axis.
  Term padAxis(int64_t axis, int64_t before, int64_t after) const;
  Term concat(Term rhs, int64_t axis) const;
  Term gather(Term indices, int64_t axis) const;
  Term reduce(ReduceKind kind, ArrayRef<int64_t> axes,
              bool keepDims = true) const;
  Term mean(ArrayRef<int64_t> axes, bool keepDims = true) const;
  /// The values and their indices.
  std::pair<Term, Term> topK(int64_t axis, int64_t k, bool smallest) const;

private:
  /// Builds `OpT` from `arguments`, whose first terms are its operands.
  template <typename OpT, typename... Arguments>
  Term make(Type element, Arguments... arguments) const;

  TermBuilder *owner = nullptr;
  Value value;
};

/// Makes the ops of some terms, and keeps the first reason for a failure.
class TermBuilder {
public:
  TermBuilder(const OpBuilder &builder, Location loc) : builder(loc, builder) {}

  Term fail(const Twine &why);
  Term failOnDynamicSize() { return fail("it needs static sizes"); }
  bool hasFailed() const { return !problem.empty(); }

  Term wrap(Value value) { return {*this, value}; }
  Term constant(const Tensor &data);
  Term ints(ArrayRef<int64_t> values);
  /// Gives `op`, which was just built, its result shapes. Fails if it is not
  /// valid.
  Term finish(Operation *op);

  ImplicitLocOpBuilder builder;
  std::string problem;
  /// Of the constants that were made.
  int64_t tableBytes = 0;

private:
  friend class Term;
  /// The results of `Term::reshape`.
  DenseSet<Value> reshapes;
};

/// The longest list that a formula computes, such as the indices of a resize.
constexpr int64_t maxListSize = int64_t(1) << 24;

/// Limits the memory that one pass spends on such lists.
class TableBudget {
public:
  /// Takes the tables of `terms` out of the budget, and fails it past the end.
  void charge(TermBuilder &terms);
  bool isExhausted() const { return bytes > int64_t(1) << 28; }

private:
  int64_t bytes = 0;
};

/// While this lives, the diagnostics of its thread go to `message`.
class DiagnosticCapture : ScopedDiagnosticHandler {
public:
  DiagnosticCapture(MLIRContext *context, std::string &message);
};

/// The axes from `begin` up to `end`.
inline Ints listAxes(int64_t begin, int64_t end) {
  return llvm::to_vector(llvm::seq(begin, std::max(begin, end)));
}

} // namespace mlir::nn

#endif // NN_LIB_DIALECT_TERM_H
