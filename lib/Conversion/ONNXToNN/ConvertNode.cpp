//===- ConvertNode.cpp - Chooses the nn ops for one ONNX node -------------===//
//
// The node is raised to the nn op that is just the same, if there is one.
// Otherwise its operator's rule, in Expand*.cpp, composes it from several.
//
//===----------------------------------------------------------------------===//

#include "Conversion/ONNXToNN/Converter.h"
#include "Conversion/ONNXToNN/Raise.h"

#include <map>

using namespace mlir;
using namespace mlir::nn;
using namespace mlir::nn::onnxio;

static const std::map<StringRef, const ExpansionRule *> &getRules() {
  static const auto rules = [] {
    std::map<StringRef, const ExpansionRule *> all;
    for (auto *list :
         {getArrangementRules, getAttentionRules, getBitRules, getDataRules,
          getIndexRules, getLossRules, getMathRules, getProductRules,
          getQuantizedRules, getRandomRules, getRecurrentRules, getReduceRules,
          getSamplingRules, getScanRules, getSelectRules, getShapeRules,
          getSignalRules, getWindowRules})
      for (const ExpansionRule &rule : list())
        all[rule.kind] = &rule;
    return all;
  }();
  return rules;
}

void onnxio::printOperatorTable(raw_ostream &os) {
  std::map<StringRef, StringRef> rows;
  for (auto [kind, rule] : getRules())
    rows[kind] = rule->limits;
  for (const StructureRule &rule : getStructureRules())
    rows[rule.kind] = rule.limits;
  os << "| Operator | Limits |\n|---|---|\n";
  for (auto [kind, limits] : rows)
    os << "| " << kind << " | " << limits << (limits.empty() ? "|\n" : " |\n");
}

const ExpansionRule *onnxio::findExpansionRule(const Node &node) {
  // The rules for other domains have the domain and a dot before their names.
  if (node.kind.contains('.'))
    return nullptr;
  auto found = getRules().find(node.domain.empty()
                                   ? node.kind.str()
                                   : (node.domain + "." + node.kind).str());
  return found != getRules().end() ? found->second : nullptr;
}

/// Whether the rules may compute with the type of `value`, if it is present.
static bool isSupported(Value value) {
  RankedTensorType type = getRankedType(value);
  if (!type)
    return !value;
  uint64_t count = 1;
  for (int64_t size : type.getShape())
    count =
        llvm::SaturatingMultiply<uint64_t>(count, std::max<int64_t>(size, 1));
  return Tensor::supportsElementType(type.getElementType()) &&
         type.getRank() <= maxRank && count <= maxElements;
}

static Term insert(Expansion &e, const Raised &raised) {
  e.builder.insert(raised.op);
  if (e.isForTypes && raised.hasDisputedShape)
    return e.failOnDisputedShape();
  for (Value other : raised.op->getResults().drop_front())
    e.otherOutputs.push_back(e.followSizes(e.wrap(other)));
  return e.followSizes(e.wrap(raised.op->getResult(0)));
}

Term Expansion::raise(const Node &other) {
  if (hasFailed())
    return {};
  Raised raised = raiseNode(other, builder.getLoc(), constants);
  return raised.op                                      ? insert(*this, raised)
         : raised.problem == Raised::Problem::BadShapes ? reject(raised.reason)
                                                        : fail(raised.reason);
}

/// The first output. The others go to `otherOutputs`.
static Term convertNode(Expansion &e) {
  Node &node = e.node;
  const ExpansionRule *rule = findExpansionRule(node);
  if (!rule)
    return e.fail("its meaning is not known");
  // These have meant the same since the first opset.
  if (llvm::is_contained(
          {"GlobalAveragePool", "GlobalMaxPool", "Not", "Softplus", "Softsign"},
          node.kind))
    node.opset = std::max(node.opset, oldestOpset);
  if (node.domain.empty() && !node.isStandard())
    return e.fail("opset " + Twine(node.opset) + " is too old");
  if (!llvm::all_of(node.inputs, isSupported))
    return e.fail("the type of an input is not supported");

  // What kept the importer from raising the node may be known by now.
  node = alignLegacyOperand(node, e.builder, e.builder.getLoc());
  Raised raised = raiseNode(node, e.builder.getLoc(), e.constants);
  if (raised.op)
    return insert(e, raised);
  if (rule->expand && raised.problem == Raised::Problem::Unmodelled)
    return e.checkForm(rule->attributes, rule->required) ? rule->expand(e)
                                                         : Term();
  if (raised.problem == Raised::Problem::BadShapes)
    return e.reject(raised.reason);
  return e.fail(raised.reason.empty() ? "its value's type is not supported"
                                      : raised.reason);
}

SmallVector<Value> Expansion::convert() {
  SmallVector<Value> outputs{convertNode(*this).getValue()};
  for (Term other : otherOutputs)
    outputs.push_back(other.getValue());
  if (outputs.size() < node.numOutputs || llvm::is_contained(outputs, nullptr))
    fail("its inputs or outputs are not as the operator needs them");
  outputs.resize(hasFailed() ? 0 : node.numOutputs);
  return outputs;
}
