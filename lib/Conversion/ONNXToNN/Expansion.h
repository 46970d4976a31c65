//===- Expansion.h - The state of expanding one node ----------------------===//

#ifndef NN_LIB_CONVERSION_ONNXTONN_EXPANSION_H
#define NN_LIB_CONVERSION_ONNXTONN_EXPANSION_H

#include "Conversion/ONNXToNN/Node.h"
#include "Dialect/Term.h"

namespace mlir::nn::onnxio {

class Expansion : public TermBuilder {
public:
  Expansion(const OpBuilder &builder, Location loc, Node node,
            ConstantEvaluator &constants)
      : TermBuilder(builder, loc), node(std::move(node)), constants(constants) {
    evaluator = &constants;
  }

  /// The values of the node's outputs, from the nn op that is just the same or
  /// else from the operator's rule. Empty after a failure.
  SmallVector<Value> convert();

  /// The first result of the nn op that is just the same as `other`.
  Term raise(const Node &other);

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
  /// The same two for integers that may be known only at run time. The length
  /// of the list must be static.
  Extents getExtents(StringRef name, size_t input);
  Extent getExtent(StringRef name, size_t input, int64_t otherwise);
  /// Names an input in the message of `require`.
  std::string describe(size_t input) const {
    return describeTensor(node.getInput(input));
  }
  /// Null, without failing, if `term` is not constant.
  Tensor evaluate(Term term);
  /// From a tensor that must have one element of i1.
  Condition getCondition(Term truth);
  Term concat(ArrayRef<Term> parts, int64_t axis);
  /// `finish`, for an op with regions. Returns false after a failure.
  bool finishControlFlow(Operation *op);
  /// Fails, and returns false, if the node has an attribute that is not among
  /// `attributes`, or lacks one of its `required` first inputs.
  bool checkForm(StringRef attributes, size_t required);

  /// For `isForTypes`, where such a shape must not be relied on.
  Term failOnDisputedShape() { return fail("runtimes disagree on its shape"); }

  Node node;
  ConstantEvaluator &constants;
  /// The outputs after the first, which the rule returns.
  SmallVector<Term> otherOutputs;
};

/// Applies a formula for floats to the first input. Short floats would round
/// its constants and overflow on the way, so they become f32, and integers f64.
template <Term (*Formula)(Expansion &, Term)>
Term asFloat(Expansion &e) {
  Term x = e[0].isFloat() ? e[0].widen() : e[0].cast(e.builder.getF64Type());
  return Formula(e, x).cast(e[0].getElementType());
}

/// Whether the elements are integers with more digits than an f64 has.
inline bool hasLongIntegers(Term x) {
  return x && x.getElementType().isInteger(64);
}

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

/// Null unless the operator can be converted, within the rule's limits.
const ExpansionRule *findExpansionRule(const Node &node);

/// A Markdown table of the operators that can be converted.
void printOperatorTable(raw_ostream &os);

// One for each Expand*.cpp.
ArrayRef<ExpansionRule> getArrangementRules();
ArrayRef<ExpansionRule> getAttentionRules();
ArrayRef<ExpansionRule> getBitRules();
ArrayRef<ExpansionRule> getDataRules();
ArrayRef<ExpansionRule> getIndexRules();
ArrayRef<ExpansionRule> getLossRules();
ArrayRef<ExpansionRule> getMathRules();
ArrayRef<ExpansionRule> getProductRules();
ArrayRef<ExpansionRule> getQuantizedRules();
ArrayRef<ExpansionRule> getRandomRules();
ArrayRef<ExpansionRule> getRecurrentRules();
ArrayRef<ExpansionRule> getReduceRules();
ArrayRef<ExpansionRule> getSamplingRules();
ArrayRef<ExpansionRule> getScanRules();
ArrayRef<ExpansionRule> getSelectRules();
ArrayRef<ExpansionRule> getShapeRules();
ArrayRef<ExpansionRule> getSignalRules();
ArrayRef<ExpansionRule> getWindowRules();

} // namespace mlir::nn::onnxio

#endif // NN_LIB_CONVERSION_ONNXTONN_EXPANSION_H
