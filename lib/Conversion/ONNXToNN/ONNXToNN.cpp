//===- ONNXToNN.cpp - Converts ONNX's operators to nn ops -----------------===//
//
// The importer keeps an operator as `nn.opaque` unless one nn op is just the
// same, so that the model can be written back. This pass replaces the rest:
//
//   %y = nn.opaque "Softsign" (%x) : (tensor<?x8xf32>) -> tensor<*xf32>
//
// becomes
//
//   %0 = nn.apply abs %x : (tensor<?x8xf32>) -> tensor<?x8xf32>
//   %one = nn.constant dense<1.0> : tensor<f32>
//   %1 = nn.add %0, %one : (tensor<?x8xf32>, tensor<f32>) -> tensor<?x8xf32>
//   %y = nn.div %x, %1 : (tensor<?x8xf32>, tensor<?x8xf32>) -> tensor<?x8xf32>
//
// A rule needs the types of its inputs, and those follow from the conversion of
// earlier operators. So the pass visits the ops once, in order, and infers each
// result type anew. An If is replaced by the branch that it takes. An operator
// that cannot be converted is noted, with all that depends on it, and one error
// lists them at the end.
//
//===----------------------------------------------------------------------===//

#include "nn/Conversion/ONNXToNN.h"

#include "Conversion/ONNXToNN/Arguments.h"
#include "Conversion/ONNXToNN/AttributeTypes.h"
#include "Conversion/ONNXToNN/Expansion.h"
#include "Dialect/SizeAnalysis.h"
#include "Support/Text.h"
#include "Transforms/Utils/Decompositions.h"
#include "mlir/IR/Verifier.h"
#include "nn/Conversion/Passes.h"
#include "llvm/ADT/SetVector.h"

#include <map>

namespace mlir::nn {
#define GEN_PASS_DEF_CONVERTONNXTONNPASS
#include "nn/Conversion/Passes.h.inc"
} // namespace mlir::nn

using namespace mlir;
using namespace mlir::nn;
using namespace mlir::nn::onnxio;

namespace {
/// Converts the body of one function, or of another op that is isolated from
/// above. Replaced ops stay until the end, since the evaluator knows ops by
/// their addresses.
class Converter {
public:
  /// `function` is `scope` if its signature may change, and else null.
  Converter(Operation *scope, func::FuncOp function)
      : scope(scope), function(function) {}

  LogicalResult run();

private:
  struct Problem {
    int64_t count = 0;
    std::string firstNode;
  };

  LogicalResult convertBlock(Block &block);
  LogicalResult refine(Operation *op);
  void followSizes(Operation *op);
  void visit(OpaqueOp op);
  /// These give the reason for a failure, or an empty string.
  std::string convert(OpaqueOp op, Node node);
  std::string inlineBranch(OpaqueOp op, const Node &node);
  bool isBlocked(Operation *op) const {
    return llvm::any_of(op->getOperands(), [&](Value value) {
      return blocked.contains(value.getDefiningOp());
    });
  }
  LogicalResult report();

  Operation *scope;
  func::FuncOp function;
  ConstantEvaluator constants;
  std::shared_ptr<SizeAnalysis> sizes = std::make_shared<SizeAnalysis>();
  TableBudget tables;
  SetVector<Value> shapeSources;
  /// Ops that remain opaque, and those that depend on one.
  DenseSet<Operation *> blocked;
  std::map<std::string, Problem> problems;
};
} // namespace

static bool isOurs(Operation *op) {
  return isa_and_present<NNDialect>(op->getDialect());
}

/// Lets constant evaluation see `value`, if quantization hides it.
static void exposeValue(Value value) {
  Operation *op = value.getDefiningOp();
  if (!isa_and_present<QuantizeOp, DequantizeOp>(op))
    return;
  TermBuilder terms(OpBuilder(op), op->getLoc());
  if (Term plain = buildDecomposition(terms, op))
    value.replaceAllUsesWith(plain.getValue());
}

/// Computes `op` one scalar at a time, if it is arithmetic on sizes.
void Converter::followSizes(Operation *op) {
  TermBuilder terms(OpBuilder(op), op->getLoc());
  terms.evaluator = &constants;
  terms.analysis = sizes;
  for (Value result : op->getResults())
    if (Term other = terms.followSizes(terms.wrap(result));
        other && other.getValue() != result)
      result.replaceAllUsesWith(other.getValue());
}

LogicalResult Converter::refine(Operation *op) {
  if (isBlocked(op)) {
    blocked.insert(op);
  } else if (auto identity = dyn_cast<IdentityOp>(op)) {
    if (getRankedType(op->getOperand(0)))
      identity->replaceAllUsesWith(op->getOperands());
  } else if (isa<ShapeRuleOpInterface>(op)) {
    FailureOr<Shapes> shapes = inferResultShapes(op);
    if (failed(shapes))
      return failure();
    for (auto [result, shape] : llvm::zip_equal(op->getResults(), *shapes))
      result.setType(
          RankedTensorType::get(shape, getElementTypeOrSelf(result)));
    // The importer may have trusted a wrong declaration of an element type.
    if (failed(verify(op)))
      return failure();
    if (shapeSources.contains(op->getResult(0)))
      exposeValue(op->getResult(0));
    followSizes(op);
  }
  return success();
}

std::string Converter::inlineBranch(OpaqueOp op, const Node &node) {
  if (Objection objection = checkAttributeTypes(node))
    return objection->str();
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
  op->replaceAllUsesWith(yield.getOperands());
  return "";
}

std::string Converter::convert(OpaqueOp op, Node node) {
  if (node.is("If"))
    return inlineBranch(op, node);
  if (node.kind == "MaxPool" && node.numOutputs == 2 &&
      op.getResult(1).use_empty())
    node.numOutputs = 1;

  Expansion expansion(OpBuilder(op), op.getLoc(), std::move(node), constants);
  expansion.analysis = sizes;
  SmallVector<Value> outputs = expansion.convert();
  tables.charge(expansion);
  if (!expansion.hasFailed())
    for (auto [result, output] : llvm::zip(op.getResults(), outputs)) {
      result.replaceAllUsesWith(output);
      if (shapeSources.contains(result))
        exposeValue(output);
    }
  return expansion.problem;
}

void Converter::visit(OpaqueOp op) {
  Node node = Node::of(op);
  bool hasRule = findExpansionRule(node);
  std::string label = node.domain.empty()
                          ? node.kind.str()
                          : (node.domain + "." + node.kind).str();
  if (node.domain == marker::domain)
    label = "an initializer whose type is not supported";
  if (op->getNumResults() == 1 && isSparse(op->getResult(0))) {
    label = "a sparse tensor";
  } else if (hasRule && !isBlocked(op)) {
    std::string reason = convert(op, node);
    if (reason.empty())
      return;
    label += ": " + reason;
  } else if (hasRule) {
    blocked.insert(op);
    return;
  }
  blocked.insert(op);
  Problem &problem = problems[label];
  auto name = op.getLoc()->findInstanceOf<NameLoc>();
  if (problem.count++ == 0 && name)
    problem.firstNode = name.getName().str();
}

LogicalResult Converter::convertBlock(Block &block) {
  for (Operation &op : block) {
    if (tables.isExhausted())
      break;
    if (auto opaque = dyn_cast<OpaqueOp>(op)) {
      visit(opaque);
      continue;
    }
    if (failed(refine(&op)))
      return failure();
    if (op.hasTrait<OpTrait::IsIsolatedFromAbove>())
      continue;
    for (Region &region : op.getRegions())
      for (Block &inner : region)
        if (failed(convertBlock(inner)))
          return failure();
  }
  return success();
}

LogicalResult Converter::report() {
  if (problems.empty())
    return success();
  InFlightDiagnostic error = emitError(scope->getLoc())
                             << "these operators cannot be compiled:";
  for (const auto &[label, problem] : problems) {
    error << "\n  " << escapeText(label) << " (" << problem.count
          << (problem.count == 1 ? " node" : " nodes");
    if (!problem.firstNode.empty())
      error << (problem.count == 1 ? ", '" : ", first '")
            << escapeText(problem.firstNode) << "'";
    error << ")";
  }
  auto isDynamic = [](Type type) {
    auto tensor = dyn_cast<TensorType>(type);
    return tensor && !tensor.hasStaticShape();
  };
  if (function && llvm::any_of(function.getArgumentTypes(), isDynamic))
    error << "\n"
          << "some inputs have dynamic sizes; --nn-set-input-shapes fixes them";
  return error;
}

/// Erases what no result depends on. An ONNX operator has no other effect.
static void eraseUnused(Operation *parent) {
  for (Region &region : parent->getRegions()) {
    for (Block &block : llvm::reverse(region)) {
      for (Operation &op : llvm::make_early_inc_range(llvm::reverse(block))) {
        if (isOurs(&op) && op.use_empty() && !isa<YieldOp, AssertOp>(op))
          op.erase();
        else if (!op.hasTrait<OpTrait::IsIsolatedFromAbove>())
          eraseUnused(&op);
      }
    }
  }
}

/// Lets the owner of `use` go on seeing the type `old`.
static LogicalResult restoreType(OpOperand &use, Type old) {
  Type type = use.get().getType();
  if (type == old)
    return success();
  if (!isa<TensorType>(old) || failed(verifyCompatibleShape(type, old)) ||
      getElementTypeOrSelf(type) != getElementTypeOrSelf(old))
    return use.getOwner()->emitOpError("takes ")
           << old << ", and cannot be changed to " << type;
  OpBuilder builder(use.getOwner());
  use.set(
      IdentityOp::create(builder, use.getOwner()->getLoc(), old, use.get()));
  return success();
}

LogicalResult Converter::run() {
  eraseUnused(scope);
  Operation *end = function ? function.front().getTerminator() : nullptr;
  shapeSources = findShapeSources(scope);
  if (function)
    freezeDefaults(function, [&](Value argument) {
      return shapeSources.contains(argument);
    });
  // Ops of other dialects may tie their types together.
  SmallVector<std::pair<OpOperand *, Type>> foreignUses;
  scope->walk([&](Operation *op) {
    if (!isOurs(op) && op != end && op != scope)
      for (OpOperand &use : op->getOpOperands())
        foreignUses.emplace_back(&use, use.get().getType());
  });

  for (Region &region : scope->getRegions())
    for (Block &block : region)
      if (failed(convertBlock(block)))
        return failure();
  if (failed(report()))
    return failure();

  for (auto [use, type] : foreignUses)
    if (failed(restoreType(*use, type)))
      return failure();
  eraseUnused(scope);
  if (function)
    function.setType(FunctionType::get(function.getContext(),
                                       function.front().getArgumentTypes(),
                                       end->getOperandTypes()));
  return success();
}

LogicalResult nn::convertOnnxToNN(Operation *root) {
  SetVector<Operation *> scopes;
  root->walk<WalkOrder::PreOrder>([&](OpaqueOp op) {
    if (op != root) {
      Operation *scope = op->getParentOp();
      while (scope != root && !scope->hasTrait<OpTrait::IsIsolatedFromAbove>())
        scope = scope->getParentOp();
      scopes.insert(scope);
    }
    return WalkResult::skip();
  });
  if (scopes.empty())
    return success();

  SymbolTableCollection symbols;
  SymbolUserMap users(symbols, root);
  bool isConverted = true;
  for (Operation *scope : scopes) {
    // Callers outside of `root` cannot be seen.
    auto function = dyn_cast<func::FuncOp>(scope);
    bool isFree = function && scope != root && users.useEmpty(scope) &&
                  function.getBody().hasOneBlock() &&
                  isa<func::ReturnOp>(function.front().back());
    isConverted &=
        succeeded(Converter(scope, isFree ? function : nullptr).run());
  }
  return success(isConverted);
}

namespace {
struct ConvertONNXToNN : nn::impl::ConvertONNXToNNPassBase<ConvertONNXToNN> {
  void runOnOperation() override {
    if (failed(convertOnnxToNN(getOperation())))
      signalPassFailure();
  }
};
} // namespace
