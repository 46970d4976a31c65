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
// result type anew. An operator that cannot be converted is noted, with all
// that depends on it, and one error lists them at the end. Those with subgraphs
// or sequences are in Convert*.cpp.
//
//===----------------------------------------------------------------------===//

#include "nn/Conversion/ONNXToNN.h"

#include "Conversion/ONNXToNN/Arguments.h"
#include "Conversion/ONNXToNN/AttributeTypes.h"
#include "Conversion/ONNXToNN/Converter.h"
#include "Dialect/SizeAnalysis.h"
#include "Support/Text.h"
#include "Transforms/Utils/Decompositions.h"
#include "mlir/IR/Verifier.h"
#include "nn/Conversion/Passes.h"

namespace mlir::nn {
#define GEN_PASS_DEF_CONVERTONNXTONNPASS
#include "nn/Conversion/Passes.h.inc"
} // namespace mlir::nn

using namespace mlir;
using namespace mlir::nn;
using namespace mlir::nn::onnxio;

void Obstacles::add(const std::string &label, Operation *op) {
  Entry &entry = entries[label];
  auto name = op->getLoc()->findInstanceOf<NameLoc>();
  if (entry.count++ == 0 && name)
    entry.firstNode = name.getName().str();
}

void Obstacles::merge(const Obstacles &other) {
  for (const auto &[label, entry] : other.entries)
    if (auto [own, isNew] = entries.try_emplace(label, entry); !isNew)
      own->second.count += entry.count;
  if (whyImpossible.empty())
    whyImpossible = other.whyImpossible;
  hasOpenBranches |= other.hasOpenBranches;
}

Converter::Converter(Operation *scope, func::FuncOp function)
    : scope(scope), function(function),
      sizes(std::make_shared<SizeAnalysis>()) {}

static bool isOurs(Operation *op) {
  return isa_and_present<NNDialect>(op->getDialect());
}

bool onnxio::hasForeignUses(Operation *op) {
  return op
      ->walk([](Operation *inner) {
        return isOurs(inner) || inner->getNumOperands() == 0
                   ? WalkResult::advance()
                   : WalkResult::interrupt();
      })
      .wasInterrupted();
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
  if (!isOurs(op) && llvm::any_of(op->getOperands(), isContainer))
    obstacles.add("an output that is a sequence or an optional", op);
  if (isBlocked(op->getOperands())) {
    block(op);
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

void Converter::block(Operation *op, const Obstacles &found) {
  blocked.insert_range(op->getResults());
  obstacles.merge(found);
}

void Converter::replace(Site site, ValueRange values) {
  if (site.e.hasFailed())
    return;
  for (auto [result, value] : llvm::zip(site.op.getResults(), values)) {
    result.replaceAllUsesWith(value);
    if (shapeSources.contains(result))
      exposeValue(value);
  }
  // Its subgraphs must not count as readers of anything.
  if (site.op->getNumRegions() > 0)
    site.op->dropAllReferences();
}

void Converter::convert(Site site) {
  auto [op, e] = site;
  if (const StructureRule *rule = findStructureRule(e.node)) {
    if (Objection objection = checkAttributeTypes(e.node))
      e.fail(objection->str());
    if (hasForeignUses(op))
      e.fail("its subgraph has ops of other dialects");
    if (e.checkForm(rule->attributes, rule->required))
      rule->convert(*this, site);
    return;
  }
  if (e.node.is("Identity") && e.node.numOutputs == 1 &&
      isContainer(e.node.getInput(0)))
    return replace(site, e.node.inputs[0]);
  if (e.node.kind == "MaxPool" && e.node.numOutputs == 2 &&
      op.getResult(1).use_empty())
    e.node.numOutputs = 1;
  replace(site, e.convert());
}

void Converter::survey(Operation *op) {
  for (Region &region : op->getRegions()) {
    blocked.insert_range(region.getArguments());
    if (Block &body = region.front(); !body.empty())
      obstacles.merge({attempt(body.begin(), &body.back()).entries});
  }
}

void Converter::visit(OpaqueOp op) {
  Node node = Node::of(op);
  bool hasRule = findExpansionRule(node) || findStructureRule(node);
  std::string label = node.domain.empty()
                          ? node.kind.str()
                          : (node.domain + "." + node.kind).str();
  if (node.domain == marker::domain)
    label = "an initializer whose type is not supported";
  if (op->getNumResults() == 1 && isSparse(op->getResult(0))) {
    obstacles.add("a sparse tensor", op);
  } else if (!hasRule) {
    obstacles.add(label, op);
  } else if (!isBlocked(op->getOperands())) {
    Expansion e(OpBuilder(op), op.getLoc(), std::move(node), constants);
    e.analysis = sizes;
    convert({op, e});
    tables.charge(e);
    if (!e.hasFailed())
      return;
    label += ": " + e.problem;
    obstacles.add(label, op);
    if (e.isRejected && obstacles.whyImpossible.empty())
      obstacles.whyImpossible = label;
    // Its subgraphs may have moved.
    return block(op);
  }
  block(op);
  survey(op);
}

LogicalResult Converter::convertOps(Block::iterator begin,
                                    Block::iterator end) {
  for (Operation &op : llvm::make_range(begin, end)) {
    if (tables.isExhausted()) {
      if (obstacles.empty())
        obstacles.add("the index tables are past the limit of 256 MiB", &op);
      break;
    }
    if (auto opaque = dyn_cast<OpaqueOp>(op)) {
      visit(opaque);
      continue;
    }
    if (trialEnd) {
      std::string message;
      DiagnosticCapture capture(op.getContext(), message);
      if (failed(refine(&op))) {
        Obstacles found{{}, message};
        found.add(message, &op);
        block(&op, found);
      }
    } else if (failed(refine(&op))) {
      return failure();
    }
    if (op.hasTrait<OpTrait::IsIsolatedFromAbove>())
      continue;
    for (Region &region : op.getRegions())
      for (Block &inner : region)
        if (failed(convertOps(inner.begin(), inner.end())))
          return failure();
  }
  return success();
}

LogicalResult Converter::report() {
  if (obstacles.empty())
    return success();
  InFlightDiagnostic error = emitError(scope->getLoc())
                             << "these operators cannot be compiled:";
  for (const auto &[label, problem] : obstacles.entries) {
    error << "\n  " << escapeText(label) << " (" << problem.count
          << (problem.count == 1 ? " node" : " nodes");
    if (!problem.firstNode.empty())
      error << (problem.count == 1 ? ", '" : ", first '")
            << escapeText(problem.firstNode) << "'";
    error << ")";
  }
  return error;
}

void Converter::discard(Operation *op) {
  op->dropAllReferences();
  op->moveBefore(&discarded, discarded.end());
}

void Converter::discardUnused(Operation *parent) {
  for (Region &region : parent->getRegions()) {
    for (Block &block : llvm::reverse(region)) {
      for (Operation &op : llvm::make_early_inc_range(llvm::reverse(block))) {
        if (isOurs(&op) && op.use_empty() && !isa<AssertOp>(op) &&
            !op.hasTrait<OpTrait::IsTerminator>())
          discard(&op);
        else if (!op.hasTrait<OpTrait::IsIsolatedFromAbove>())
          discardUnused(&op);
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
  discardUnused(scope);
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
      if (failed(convertOps(block.begin(), block.end())))
        return failure();
  if (failed(report()))
    return failure();

  for (auto [use, type] : foreignUses)
    if (failed(restoreType(*use, type)))
      return failure();
  discardUnused(scope);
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
