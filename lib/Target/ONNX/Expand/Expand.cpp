//===- Expand.cpp - Turns ONNX's other operators into nn ops --------------===//

#include "Target/ONNX/Expand/Expand.h"

#include "Support/MappedFile.h"
#include "Target/ONNX/Codec.h"
#include "Target/ONNX/Expand/Expansion.h"
#include "Target/ONNX/Raise.h"
#include "mlir/IR/DialectResourceBlobManager.h"
#include "mlir/IR/Verifier.h"
#include "llvm/ADT/StringExtras.h"

#include <map>

using namespace mlir;
using namespace mlir::nn;
using namespace mlir::nn::onnxio;

static const std::map<StringRef, const ExpansionRule *> &getRules() {
  static const auto rules = [] {
    std::map<StringRef, const ExpansionRule *> all;
    for (auto *list : {getMathRules, getReduceRules, getDataRules,
                       getIndexRules, getResizeRules})
      for (const ExpansionRule &rule : list())
        all[rule.kind] = &rule;
    return all;
  }();
  return rules;
}

void onnxio::printOperatorTable(raw_ostream &os) {
  os << "| Operator | Limits |\n|---|---|\n";
  for (auto [kind, rule] : getRules())
    os << "| " << kind << " | " << rule->limits
       << (rule->limits.empty() ? "|\n" : " |\n");
}

static const ExpansionRule *findRule(const Node &node) {
  auto found = getRules().find(node.kind);
  return node.domain.empty() && found != getRules().end() ? found->second
                                                          : nullptr;
}

/// Whether the rules may compute with the shape of `value`.
static bool isStatic(Value value) {
  RankedTensorType type = getRankedType(value);
  return type && Tensor::getByteSize(type).has_value() &&
         type.getRank() <= maxRank && type.getNumElements() <= maxElements;
}

namespace {
/// Visits the ops in order, so that each sees static operands. Replaced ops
/// stay until the end, since the evaluator knows ops by their addresses.
class Expander {
public:
  Expander(func::FuncOp function, ArrayRef<Tensor> arguments)
      : function(function), arguments(arguments) {}

  LogicalResult run();

private:
  struct Problem {
    int64_t count = 0;
    std::string firstNode;
  };

  LogicalResult refine(Operation *op);
  void visit(OpaqueOp op);
  /// Empty on success.
  std::string expand(OpaqueOp op, Node node, const ExpansionRule &rule);
  std::string applyRule(OpaqueOp op, const Node &node,
                        const ExpansionRule &rule);
  std::string inlineBranch(OpaqueOp op, const Node &node);
  void fixParameters(OpaqueOp op, Node &node, const ExpansionRule &rule);
  void replace(Operation *op, ValueRange values);
  bool isBlocked(Operation *op) const {
    return llvm::any_of(op->getOperands(), [&](Value value) {
      return blocked.contains(value.getDefiningOp());
    });
  }
  LogicalResult report();

  func::FuncOp function;
  ArrayRef<Tensor> arguments;
  ConstantEvaluator constants;
  /// What the large tables of all nodes take.
  int64_t tableBytes = 0;
  bool mustStop = false;
  /// Ops that remain opaque, and those that depend on one.
  DenseSet<Operation *> blocked;
  std::map<std::string, Problem> problems;
};
} // namespace

void Expander::replace(Operation *op, ValueRange values) {
  for (auto [result, value] : llvm::zip(op->getResults(), values))
    result.replaceAllUsesWith(value);
}

LogicalResult Expander::refine(Operation *op) {
  if (isBlocked(op)) {
    blocked.insert(op);
  } else if (auto identity = dyn_cast<IdentityOp>(op)) {
    replace(op, identity.getInput());
  } else if (isa<ShapeRuleOpInterface>(op)) {
    FailureOr<Shapes> shapes = inferResultShapes(op);
    if (failed(shapes))
      return failure();
    for (auto [result, shape] : llvm::zip_equal(op->getResults(), *shapes))
      result.setType(
          RankedTensorType::get(shape, getElementTypeOrSelf(result)));
    // The importer may have trusted a wrong declaration of an element type.
    return verify(op);
  }
  return success();
}

void Expander::fixParameters(OpaqueOp op, Node &node,
                             const ExpansionRule &rule) {
  Expansion expansion(op, node, constants);
  for (size_t i = rule.firstParameter; i < node.inputs.size(); ++i) {
    auto argument = dyn_cast_or_null<BlockArgument>(node.inputs[i]);
    if (argument && argument.getArgNumber() < arguments.size())
      node.inputs[i] =
          expansion.constant(arguments[argument.getArgNumber()]).getValue();
  }
}

std::string Expander::inlineBranch(OpaqueOp op, const Node &node) {
  std::optional<Tensor> condition = node.getConstant(0, constants);
  if (!condition || condition->getNumElements() != 1)
    return "its condition is not constant";
  auto branch = dyn_cast_or_null<DictionaryAttr>(
      node.get(condition->getInt(0) ? "then_branch" : "else_branch"));
  auto index =
      branch ? branch.getAs<IntegerAttr>(entry::region) : IntegerAttr();
  if (!index || index.getValue().uge(op->getNumRegions()))
    return "a branch is missing";
  Block &body = op->getRegion(index.getValue().getZExtValue()).front();
  auto yield = dyn_cast<YieldOp>(body.back());
  if (!yield || body.getNumArguments() != 0 ||
      yield.getNumOperands() != op.getNumResults())
    return "a branch does not fit its outputs";
  // They are visited next.
  op->getBlock()->getOperations().splice(std::next(op->getIterator()),
                                         body.getOperations(), body.begin(),
                                         yield->getIterator());
  replace(op, yield.getOperands());
  return "";
}

std::string Expander::applyRule(OpaqueOp op, const Node &node,
                                const ExpansionRule &rule) {
  if (node.settings)
    for (NamedAttribute setting : node.settings)
      if (!llvm::is_contained(llvm::split(rule.attributes, ' '),
                              setting.getName()))
        return "its attribute '" + setting.getName().str() +
               "' is not supported";
  for (size_t i : llvm::seq(rule.required))
    if (!node.getInput(i))
      return "input " + std::to_string(i) + " is missing";

  Expansion expansion(op, node, constants);
  SmallVector<Value> outputs{rule.expand(expansion).getValue()};
  for (Term other : expansion.otherOutputs)
    outputs.push_back(other.getValue());
  if (outputs.size() < node.numOutputs || llvm::is_contained(outputs, nullptr))
    expansion.fail("its inputs or outputs are not as the operator needs them");
  // Small tables cost about as much as their nodes do.
  constexpr int64_t smallTable = 1 << 20, maxTableBytes = 1 << 28;
  if (expansion.tableBytes > smallTable)
    tableBytes += expansion.tableBytes;
  if (tableBytes > maxTableBytes) {
    expansion.fail(
        "the index tables of all nodes are past the limit of 256 MiB");
    mustStop = true;
  }
  if (!expansion.hasFailed())
    replace(op, outputs);
  return expansion.problem;
}

std::string Expander::expand(OpaqueOp op, Node node,
                             const ExpansionRule &rule) {
  // These have meant the same since the first opset.
  if (llvm::is_contained(
          {"GlobalAveragePool", "GlobalMaxPool", "Not", "Softplus", "Softsign"},
          node.kind))
    node.opset = std::max(node.opset, oldestOpset);
  if (!node.isStandard())
    return "opset " + std::to_string(node.opset) + " is too old";
  if (!llvm::all_of(op.getOperands(), isStatic))
    return "the type of an input is not supported";
  fixParameters(op, node, rule);
  if (node.kind == "If")
    return inlineBranch(op, node);
  if (node.kind == "MaxPool" && node.numOutputs == 2 &&
      op.getResult(1).use_empty())
    node.numOutputs = 1;

  // What kept the importer from this may be known by now.
  OpBuilder builder(op);
  node = alignLegacyOperand(node, builder, op.getLoc());
  Raised raised = raiseNode(node, op.getLoc(), constants);
  if (raised.op) {
    builder.insert(raised.op);
    replace(op, raised.op->getResults());
    return "";
  }
  if (rule.expand && raised.problem == Raised::Problem::Unmodelled)
    return applyRule(op, node, rule);
  return raised.reason.empty() ? "its value's type is not supported"
                               : raised.reason;
}

void Expander::visit(OpaqueOp op) {
  Node node = Node::of(op);
  const ExpansionRule *rule = findRule(node);
  std::string label = node.domain.empty()
                          ? node.kind.str()
                          : (node.domain + "." + node.kind).str();
  if (node.domain == marker::domain)
    label = "an initializer whose type is not supported";
  if (op->getNumResults() == 1 && isSparse(op->getResult(0))) {
    label = "a sparse tensor";
  } else if (rule && !isBlocked(op)) {
    std::string reason = expand(op, node, *rule);
    if (reason.empty())
      return;
    label += ": " + reason;
  } else if (rule) {
    blocked.insert(op);
    return;
  }
  blocked.insert(op);
  Problem &problem = problems[label];
  auto name = op.getLoc()->findInstanceOf<NameLoc>();
  if (problem.count++ == 0 && name)
    problem.firstNode = name.getName().str();
}

LogicalResult Expander::report() {
  if (problems.empty())
    return success();
  InFlightDiagnostic error = emitError(function.getLoc())
                             << "these operators cannot be compiled:";
  for (const auto &[label, problem] : problems) {
    error << "\n  " << label << " (" << problem.count
          << (problem.count == 1 ? " node" : " nodes");
    if (!problem.firstNode.empty())
      error << (problem.count == 1 ? ", '" : ", first '") << problem.firstNode
            << "'";
    error << ")";
  }
  return error;
}

/// Erases what no result depends on. An ONNX operator has no other effect.
static void eraseUnused(Block &block) {
  for (Operation &op : llvm::make_early_inc_range(llvm::reverse(block)))
    if (op.use_empty() && isa_and_present<NNDialect>(op.getDialect()))
      op.erase();
}

LogicalResult Expander::run() {
  Block &block = function.front();
  eraseUnused(block);
  for (Operation &op : block) {
    if (auto opaque = dyn_cast<OpaqueOp>(op))
      visit(opaque);
    else if (failed(refine(&op)))
      return failure();
    if (mustStop)
      break;
  }
  if (failed(report()))
    return failure();
  eraseUnused(block);
  function.setType(FunctionType::get(function.getContext(),
                                     block.getArgumentTypes(),
                                     block.getTerminator()->getOperandTypes()));
  return success();
}

LogicalResult onnxio::expandOperators(func::FuncOp function,
                                      ArrayRef<Tensor> arguments) {
  return Expander(function, arguments).run();
}

void onnxio::freezeDefaults(func::FuncOp function) {
  auto builder = OpBuilder::atBlockBegin(&function.front());
  llvm::BitVector frozen(function.getNumArguments());
  for (BlockArgument argument : function.getArguments()) {
    auto given = function.getArgAttrOfType<DictionaryAttr>(
        argument.getArgNumber(), key::defaultValue);
    auto data =
        given ? given.getAs<DenseResourceElementsAttr>(entry::data) : nullptr;
    if (!data || !isStatic(argument))
      continue;
    auto value = DenseResourceElementsAttr::get(getRankedType(argument),
                                                data.getRawHandle());
    if (!Tensor::fromAttribute(value))
      continue;
    argument.replaceAllUsesWith(
        ConstantOp::create(builder, argument.getLoc(), value));
    frozen.set(argument.getArgNumber());
  }
  (void)function.eraseArguments(frozen);
}

std::vector<std::string> onnxio::findDataFiles(StringRef path) {
  Model model;
  llvm::ErrorOr<std::shared_ptr<MappedFile>> file = MappedFile::open(path);
  if (!file || readModel(*file, path, model))
    return {};
  return model.dataFiles;
}
