//===- Term.h - Writes nn ops as formulas ---------------------------------===//

#ifndef NN_LIB_DIALECT_TERM_H
#define NN_LIB_DIALECT_TERM_H

#include "mlir/IR/Builders.h"
#include "nn/Dialect/NNOps.h"

#include <memory>

namespace mlir::nn {

using Ints = SmallVector<int64_t>;

class ConstantEvaluator;
class Extent;
class SizeAnalysis;
class TermBuilder;

using Extents = SmallVector<Extent, 5>;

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

  // These take sizes that may be known only at run time. For constant ones they
  // make the same ops as the methods above.

  Extent size(int64_t axis) const;
  Extents sizes() const;
  /// Here 0 is the size 0, and no entry is open.
  Term reshapeTo(ArrayRef<Extent> shape) const;
  /// Replaces `count` axes from `axis` on by `parts`.
  Term reshapeAxesTo(int64_t axis, int64_t count, ArrayRef<Extent> parts) const;
  /// As if this were added to zeros of `shape`.
  Term broadcastTo(ArrayRef<Extent> shape) const;
  /// The elements `start`, `start + step` and so on, which must all exist.
  Term take(int64_t axis, Extent start, Extent count, Extent step) const;
  Term take(int64_t axis, Extent start, Extent count) const;
  /// No amount is negative. `fill` is a scalar, or null for 0.
  Term padBy(ArrayRef<Extent> pads, PadMode mode, Term fill) const;
  Term padBy(ArrayRef<Extent> pads, PadMode mode = PadMode::Constant) const {
    return padBy(pads, mode, Term());
  }
  /// These indices, after requiring that they lie in [-size, size). The message
  /// names the model's input that they come from, if there is one.
  Term checkIndices(Extent size) const;
  /// `gather`, for which an index out of range is an error.
  Term gatherChecked(Term indices, int64_t axis) const;

private:
  friend class Condition;
  friend class Extent;

  /// Builds `OpT` from `arguments`, whose first terms are its operands.
  template <typename OpT, typename... Arguments>
  Term make(Type element, Arguments... arguments) const;

  TermBuilder *owner = nullptr;
  Value value;
};

/// A truth about sizes: a constant, or a scalar of i1.
class Condition {
public:
  explicit Condition(bool truth) : known(truth) {}
  explicit Condition(Term scalar);

  /// Whether it is known at compile time to be `truth`.
  bool is(bool truth) const { return known == truth; }
  /// Null if it is known.
  Term getTerm() const { return term; }

  Condition operator!() const;
  Condition operator&(Condition rhs) const;
  Condition operator|(Condition rhs) const;
  Extent select(Extent onTrue, Extent onFalse) const;

private:
  std::optional<bool> known;
  Term term;
};

/// A size or an index in a formula: a constant, or a scalar of i64. What can be
/// told at compile time, such as `n - n` or `n.max(0)`, makes no op.
class Extent {
public:
  Extent(int64_t constant = 0) : known(constant) {}
  /// From a term with one element, of any type.
  explicit Extent(Term number);

  bool isStatic() const { return known.has_value(); }
  /// `ShapedType::kDynamic` unless it is static.
  int64_t getStatic() const { return known.value_or(ShapedType::kDynamic); }
  bool is(int64_t number) const { return known == number; }
  /// Whether the two are known to be equal.
  bool isSame(Extent other) const;

  Extent operator+(Extent rhs) const;
  Extent operator-(Extent rhs) const;
  Extent operator*(Extent rhs) const;
  /// These two round toward zero, and give 0 for a divisor of 0.
  Extent operator/(Extent rhs) const;
  Extent operator%(Extent rhs) const;
  /// For a positive `rhs`. Exact unless the result would be negative.
  Extent ceilDiv(Extent rhs) const { return (*this + (rhs - 1)) / rhs; }
  Extent min(Extent rhs) const;
  Extent max(Extent rhs) const;
  Extent clamp(Extent low, Extent high) const { return max(low).min(high); }
  /// The quotient, if it is the same whole number for all sizes but 0.
  std::optional<int64_t> getRatio(Extent divisor) const;

  Condition equals(Extent rhs) const;
  Condition operator<(Extent rhs) const;
  Condition operator<=(Extent rhs) const;
  Condition operator>(Extent rhs) const { return rhs < *this; }
  Condition operator>=(Extent rhs) const { return rhs <= *this; }

private:
  friend class TermBuilder;
  /// Both as scalars. One of them is not static.
  std::pair<Term, Term> getTerms(Extent rhs) const;

  std::optional<int64_t> known;
  Term term;
};

Extent multiplyExtents(ArrayRef<Extent> sizes);
/// `sizes` as a tensor type holds them.
Ints getStaticSizes(ArrayRef<Extent> sizes);

/// Makes the ops of some terms, and keeps the first reason for a failure.
class TermBuilder {
public:
  TermBuilder(const OpBuilder &builder, Location loc) : builder(loc, builder) {}

  Term fail(const Twine &why);
  /// Fails for what is an error in any runtime, such as shapes that do not fit.
  Term reject(const Twine &why) {
    isRejected |= !hasFailed();
    return fail(why);
  }
  Term failOnDynamicSize() { return fail("it needs static sizes"); }
  bool hasFailed() const { return !problem.empty(); }

  Term wrap(Value value) { return {*this, value}; }
  Term constant(const Tensor &data);
  Term ints(ArrayRef<int64_t> values);
  /// Gives `op`, which was just built, its result shapes. Fails if it is not
  /// valid.
  Term finish(Operation *op);

  /// `size` as a scalar of i64.
  Term scalar(Extent size);
  /// `sizes` as a vector of i64.
  Term list(ArrayRef<Extent> sizes);
  /// 0, 1, and so on below `count`, as i64.
  Term iota(Extent count);
  /// The scalars of a short tensor with a static shape, in row-major order.
  /// Each is followed to its source, so that it is a constant where it can be.
  SmallVector<Term> getElements(Term tensor);
  /// `tensor`, computed one scalar at a time if it is arithmetic on sizes.
  Term followSizes(Term tensor);
  /// Makes it an error if `condition`, or any element of it, is false: now if
  /// that is known, and else at run time. `message` should name the tensor.
  void require(Condition condition, const Twine &message);
  void require(Term condition, const Twine &message);
  SizeAnalysis &getAnalysis();

  ImplicitLocOpBuilder builder;
  std::string problem;
  /// Whether `problem` came from `reject`.
  bool isRejected = false;
  /// Of the constants that were made.
  int64_t tableBytes = 0;
  /// Set if only the types of the results matter. Then no table is computed and
  /// nothing is required, and a size that is not constant is a failure.
  bool isForTypes = false;
  /// If set, this finds the constants among sizes and conditions.
  ConstantEvaluator *evaluator = nullptr;
  /// What a pass knows of the whole function. If it is not set, the builder
  /// makes its own, which looks at nearby ops only.
  std::shared_ptr<SizeAnalysis> analysis;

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

/// Names a tensor in a message: "input 'ids'" if it holds what an argument of
/// the function does, perhaps moved or cast, and else by its own name.
std::string describeTensor(Value tensor);

/// The axes from `begin` up to `end`.
inline Ints listAxes(int64_t begin, int64_t end) {
  return llvm::to_vector(llvm::seq(begin, std::max(begin, end)));
}

} // namespace mlir::nn

#endif // NN_LIB_DIALECT_TERM_H
