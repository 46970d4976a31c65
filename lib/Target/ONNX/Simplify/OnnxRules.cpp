//===- OnnxRules.cpp - What --nn-simplify knows about ONNX's operators ----===//

#include "Target/ONNX/Simplify/OnnxRules.h"

#include "Conversion/ONNXToNN/Expansion.h"
#include "Target/ONNX/Models.h"
#include "Target/ONNX/Simplify/NodeReducer.h"

namespace mlir::nn::onnxio {

/// The kind of the marker that reads an op's parameters.
static constexpr llvm::StringLiteral parametersMarker = "Parameters";

/// Operators that take about a step for each element, and on which runtimes
/// agree. Exporters compute masks and position tables with them.
static bool isCheapToEvaluate(const Node &node) {
  return node.numOutputs == 1 && !node.hasNewerAttribute() &&
         node.isAnyOf({"ArgMax",
                       "ArgMin",
                       "Cos",
                       "CumSum",
                       "DepthToSpace",
                       "EyeLike",
                       "GatherElements",
                       "GatherND",
                       "IsInf",
                       "IsNaN",
                       "Mean",
                       "Pad",
                       "Round",
                       "ScatterElements",
                       "ScatterND",
                       "Sign",
                       "Sin",
                       "Softplus",
                       "SpaceToDepth",
                       "Sum",
                       "Trilu",
                       "Xor"});
}

/// An op names its parameters, and does not use them. While the function is
/// simplified a marker does, so they are evaluated and merged like any value.
OnnxRules::OnnxRules(FunctionOpInterface function) : function(function) {
  DenseMap<std::pair<Block *, StringRef>, Value> named;
  auto find = [&](Attribute name, Operation *user) {
    auto text = dyn_cast<StringAttr>(name);
    for (; text && user; user = user->getParentOp())
      if (Value value = named.lookup({user->getBlock(), text.getValue()}))
        return value;
    return Value();
  };
  function->walk([&](Operation *op) {
    // As a plain Cast, it no longer needs the tensor whose type it takes.
    if (auto kind = op->getAttrOfType<StringAttr>(key::kind);
        kind && kind == "CastLike")
      op->removeAttr(key::parameters);
    if (auto names = op->getAttrOfType<ArrayAttr>(key::parameters))
      keepParameters(op, llvm::map_to_vector(names, [&](Attribute name) {
                       return find(name, op);
                     }));
    for (OpResult result : op->getResults()) {
      if (StringRef name = getTensorName(result); !name.empty()) {
        named[{op->getBlock(), name}] = result;
        ++nameCounts[name];
      }
    }
    auto opaque = dyn_cast<OpaqueOp>(op);
    if (!opaque || hasNoEffects(opaque))
      op->removeAttr(key::unused);
    if (opaque && isCheapToEvaluate(Node::of(opaque)))
      op->setAttr(evaluableAttrName, UnitAttr::get(op->getContext()));
  });
}

void OnnxRules::nameParameters(Operation *op, OpaqueOp reader) {
  SmallVector<StringRef> names;
  for (Value parameter : Node::of(reader).inputs) {
    auto result = dyn_cast_or_null<OpResult>(parameter);
    if (result && getTensorName(result).empty()) {
      std::string name;
      do
        name = "parameter_" + std::to_string(nameCounts["parameter_"]++);
      while (!nameCounts.try_emplace(name, 1).second);
      setTensorName(result, name);
    }
    names.push_back(result ? getTensorName(result) : "");
  }
  op->setAttr(key::parameters, Builder(op).getStrArrayAttr(names));
}

OnnxRules::~OnnxRules() {
  SmallVector<OpaqueOp> markers;
  DenseSet<Value> needed;
  function->walk([&](Operation *op) {
    op->removeAttr(evaluableAttrName);
    if (OpaqueOp reader = parameterReaders.lookup(op)) {
      nameParameters(op, reader);
      needed.insert_range(reader->getOperands());
    }
    auto opaque = dyn_cast<OpaqueOp>(op);
    if (opaque && opaque.getDomain() == marker::domain &&
        opaque.getKind() == parametersMarker)
      markers.push_back(opaque);
  });
  for (OpaqueOp reader : markers) {
    SetVector<Value> parameters(llvm::from_range, reader->getOperands());
    reader->erase();
    for (Value parameter : parameters)
      if (parameter.use_empty() && !needed.contains(parameter) &&
          parameter.getDefiningOp<ConstantOp>())
        parameter.getDefiningOp()->erase();
  }
}

void OnnxRules::keepParameters(Operation *op, ArrayRef<Value> parameters) {
  OpBuilder builder(op);
  Node reader{parametersMarker, marker::domain, 0,
              SmallVector<Value>(parameters)};
  parameterReaders[op] = createOpaque(builder, op->getLoc(), reader, {});
}

void OnnxRules::notifyOperationErased(Operation *op) {
  parameterReaders.erase(op);
}

void OnnxRules::notifyResultChanged(Operation *op) {
  op->removeAttr(key::outputs);
}

/// A name may pass to any equal value that has none.
void OnnxRules::notifyOperationReplaced(Operation *op, ValueRange values) {
  for (auto [old, value] : llvm::zip_equal(op->getResults(), values)) {
    auto identity = value ? value.getDefiningOp<IdentityOp>() : nullptr;
    auto heir = dyn_cast_or_null<OpResult>(
        identity && !identity->hasAttr(key::kind) ? identity.getInput()
                                                  : value);
    if (heir && heir.getParentBlock() == op->getBlock() &&
        getTensorName(heir).empty() && !getTensorName(old).empty())
      setTensorName(heir, getTensorName(old));
  }
}

/// An operator of another domain might print or count.
bool OnnxRules::hasNoEffects(OpaqueOp op) {
  if (op.getDomain() == marker::domain)
    return op.getKind() != marker::keep;
  return llvm::is_contained({"", "ai.onnx.ml", "com.microsoft"},
                            op.getDomain());
}

bool OnnxRules::isDeterministic(OpaqueOp op) {
  Node node = Node::of(op);
  if (node.domain == marker::domain)
    return node.kind == marker::hold;
  if (node.is("Dropout"))
    return isEvaluable(node);
  return node.isStandard() && findExpansionRule(node) &&
         !node.kind.starts_with("Random") &&
         !node.isAnyOf({"Bernoulli", "Multinomial"});
}

bool OnnxRules::isElementwise(OpaqueOp op) {
  Node node = Node::of(op);
  return node.opset > oldestOpset && !node.hasNewerAttribute() &&
         node.isAnyOf({"Abs", "Celu", "Clip", "Elu", "Erf", "Exp", "Gelu",
                       "HardSigmoid", "HardSwish", "Log", "Max", "Min", "Mish",
                       "Pow", "PRelu", "Selu", "Sigmoid", "Softplus",
                       "Softsign"});
}

/// A changed Unsqueeze, Squeeze or Flatten is written as a Reshape, whose -1
/// has no value if a size that it copies is 0.
bool OnnxRules::mayCanonicalize(Operation *op) {
  auto reshape = dyn_cast<ReshapeOp>(op);
  auto kind = op->getAttrOfType<StringAttr>(key::kind);
  return !reshape || !kind || kind == "Reshape" ||
         !llvm::is_contained(reshape.getShape(), 0) ||
         !llvm::is_contained(reshape.getShape(), -1);
}

void OnnxRules::simplify(Simplifier &simplifier) {
  // Opset 6 broadcasts by attributes, which the rules here do not read.
  if (function.isExternal() ||
      getOpset(&function.front().back()) == oldestOpset)
    return;
  for (Block &block : function.getFunctionBody())
    NodeReducer(simplifier, *this).visit(block);
  simplifier.eraseDeadOps();
  replaceIdioms(simplifier);
}

namespace {
struct OnnxRulesInterface : OpaqueRulesInterface {
  explicit OnnxRulesInterface(Dialect *dialect)
      : OpaqueRulesInterface(dialect) {}

  std::unique_ptr<OpaqueRules>
  getRules(FunctionOpInterface function) const override {
    auto opset = function->getAttrOfType<IntegerAttr>(key::opset);
    if (function->hasAttr(trainedAttrName) ||
        (opset && opset.getValue().slt(oldestOpset)))
      return nullptr;
    return std::make_unique<OnnxRules>(function);
  }
};
} // namespace

void addSimplifyRules(NNDialect &dialect) {
  if (!dialect.getRegisteredInterface<OpaqueRulesInterface>())
    dialect.addInterface<OnnxRulesInterface>();
}

} // namespace mlir::nn::onnxio
