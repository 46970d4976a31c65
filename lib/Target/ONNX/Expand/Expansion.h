//===- Expansion.h - The state of expanding one node ----------------------===//

#ifndef NN_LIB_TARGET_ONNX_EXPAND_EXPANSION_H
#define NN_LIB_TARGET_ONNX_EXPAND_EXPANSION_H

#include "Target/ONNX/Node.h"
#include "mlir/IR/Builders.h"

namespace mlir::nn::onnxio {

class Expansion;

/// A statically shaped value, with operators that make nn ops. After a failure
/// terms are null, and all that is computed from them is null too, so a rule
/// need only check before it looks at a shape.
class Term {
public:
  Term() = default;
  Term(Expansion &expansion, Value value)
      : expansion(&expansion), value(value) {}

  explicit operator bool() const { return bool(value); }
  Value getValue() const { return value; }
  /// These two are empty for a null term.
  ArrayRef<int64_t> getShape() const;
  Type getElementType() const;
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

  /// Unlike `nn.reshape`, this takes 0 for the size 0.
  Term reshape(ArrayRef<int64_t> shape) const;
  /// This vector or scalar, so that it broadcasts along `axis` of `rank`.
  Term along(int64_t axis, int64_t rank) const;
  Term transpose(ArrayRef<int64_t> permutation) const;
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

  Expansion *expansion = nullptr;
  Value value;
};

class Expansion {
public:
  Expansion(OpaqueOp op, const Node &node, ConstantEvaluator &constants)
      : node(node), builder(op.getLoc(), op), constants(constants) {}

  /// Notes the first reason why the node cannot be expanded.
  Term fail(const Twine &why);
  bool hasFailed() const { return !problem.empty(); }

  /// Null if the input is left out.
  Term operator[](size_t input) { return {*this, node.getInput(input)}; }
  /// The attribute `name`, counted from the front of `rank` axes.
  std::optional<int64_t> getAxis(StringRef name, int64_t otherwise,
                                 int64_t rank);
  std::optional<Ints> resolve(ArrayRef<int64_t> axes, int64_t rank);
  /// The values of an input, which must be constant; empty if it is left out.
  std::vector<double> getReals(StringRef name, size_t input);
  /// The same for integers, which older opsets have in the attribute `name`.
  Ints getList(StringRef name, size_t input);
  /// The one value of such a list.
  int64_t getNumber(StringRef name, size_t input, int64_t otherwise);
  /// Null, without failing, if `term` is not constant.
  Tensor evaluate(Term term);

  Term constant(const Tensor &data);
  Term ints(ArrayRef<int64_t> values);
  /// 0, 1, and so on below `count`, as i64.
  Term iota(int64_t count);
  /// Gives `op`, which was just built, its result shapes. Fails if it is not
  /// valid.
  Term finish(Operation *op);

  const Node &node;
  ImplicitLocOpBuilder builder;
  ConstantEvaluator &constants;
  /// The outputs after the first, which the rule returns.
  SmallVector<Term> otherOutputs;
  std::string problem;
  /// Of the constants that the rule has made.
  int64_t tableBytes = 0;
};

/// The longest list that a rule computes, such as the indices of a Resize.
constexpr int64_t maxListSize = int64_t(1) << 24;

struct ExpansionRule {
  static constexpr size_t none = SIZE_MAX;

  StringRef kind;
  /// Null if the importer's nn op covers all that can be compiled.
  Term (*expand)(Expansion &);
  /// The rule may take this many inputs to be present.
  size_t required = 1;
  /// The attributes that it knows, or can ignore. Any other is refused, since a
  /// later opset may have added it.
  StringRef attributes = "";
  /// For the manual.
  StringRef limits = "";
  /// The inputs from this one on decide a shape.
  size_t firstParameter = none;
};

ArrayRef<ExpansionRule> getMathRules();
ArrayRef<ExpansionRule> getReduceRules();
ArrayRef<ExpansionRule> getDataRules();
ArrayRef<ExpansionRule> getIndexRules();
ArrayRef<ExpansionRule> getResizeRules();

} // namespace mlir::nn::onnxio

#endif // NN_LIB_TARGET_ONNX_EXPAND_EXPANSION_H
