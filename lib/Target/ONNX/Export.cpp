//===- Export.cpp - From the IR to a model in memory ----------------------===//

#include "Target/ONNX/Codec.h"
#include "Target/ONNX/Raise.h"
#include "Target/ONNX/Translate.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "llvm/ADT/StringMap.h"

#include <set>

namespace mlir::nn::onnxio {

namespace {
/// The names that one graph defines.
struct Scope {
  Scope(pb::GraphProto &graph, Block &block, const Scope *outer = nullptr)
      : graph(graph), block(block), outer(outer) {}

  bool isVisible(StringRef name) const {
    return defined.contains(name) || (outer && outer->isVisible(name));
  }

  pb::GraphProto &graph;
  Block &block;
  const Scope *outer;
  llvm::StringMap<Value> defined;
  llvm::StringSet<> nodeNames;
  /// Outputs and kept tensors have first call on their names.
  DenseMap<Value, std::string> claims;
  llvm::StringSet<> claimed;
};

class Exporter {
public:
  Exporter(func::FuncOp function, Model &model)
      : function(function), model(model), encoder(model) {}

  LogicalResult run();

private:
  void collectNames();
  std::string makeName(const Twine &base);
  std::string define(Value value, StringRef wanted, Scope &scope);
  std::string getHint(OpResult result);

  LogicalResult writeGraph(Scope &scope);
  LogicalResult writeInputs(Scope &scope);
  LogicalResult writeOutputs(Scope &scope);
  void listInitializersAsInputs(Scope &scope, const pb::GraphProto &source);
  void claimNames(Scope &scope);
  bool isInitializer(Operation *op, const Scope &scope) const;
  LogicalResult writeInitializer(Operation *op, Scope &scope);
  LogicalResult writeNode(Operation *op, Scope &scope);
  LogicalResult writeAttribute(Operation *op, NamedAttribute setting,
                               pb::NodeProto &node, Scope &scope);
  LogicalResult writeSubgraph(Operation *op, Attribute setting,
                              pb::GraphProto &graph, Scope &outer);
  void giveName(Value value, const std::string &name, Scope &scope);
  void pruneDescriptions(Scope &scope);

  LogicalResult check(Operation *op, const Objection &objection) {
    if (objection)
      return op->emitOpError("cannot be written as ONNX: ")
             << objection->reason;
    return success();
  }

  func::FuncOp function;
  Model &model;
  Encoder encoder;
  /// Every name in the model, and the next number to try after each.
  llvm::StringMap<unsigned> usedNames;
  DenseMap<Value, std::string> names;
  std::set<std::string> domains;
  /// Whether the inputs' sizes are not those that the source declared.
  bool isResized = false;
};
} // namespace

static StringRef getString(Attribute attribute) {
  auto string = dyn_cast_or_null<StringAttr>(attribute);
  return string ? string.getValue() : "";
}

static bool isMarker(Operation *op, StringRef kind) {
  auto opaque = dyn_cast<OpaqueOp>(op);
  return opaque && opaque.getDomain() == marker::domain &&
         opaque.getKind() == kind;
}

static bool isGraph(Attribute setting) {
  auto entries = dyn_cast<DictionaryAttr>(setting);
  return entries && entries.contains(entry::region);
}

//===----------------------------------------------------------------------===//
// Names
//===----------------------------------------------------------------------===//

void Exporter::collectNames() {
  auto addGraph = [&](Attribute packed) {
    pb::GraphProto graph;
    // Damage is reported when the graph is written.
    (void)encoder.unpack(packed, graph);
    for (const auto *list :
         {&graph.input(), &graph.output(), &graph.value_info()})
      for (const pb::ValueInfoProto &info : *list)
        usedNames.try_emplace(info.name());
  };
  addGraph(function->getAttr(key::graph));
  for (unsigned i = 0; i < function.getNumArguments(); ++i)
    usedNames.try_emplace(getString(function.getArgAttr(i, key::valueName)));
  for (unsigned i = 0; i < function.getNumResults(); ++i)
    usedNames.try_emplace(getString(function.getResultAttr(i, key::valueName)));
  function.walk([&](Operation *op) {
    for (StringRef name : {key::name, key::valueName})
      usedNames.try_emplace(getString(op->getAttr(name)));
    for (OpResult result : op->getResults())
      usedNames.try_emplace(getTensorName(result));
    auto opaque = dyn_cast<OpaqueOp>(op);
    if (opaque && op->getNumRegions() > 0 && opaque.getSettings())
      opaque.getSettingsAttr().walk([&](DictionaryAttr entries) {
        if (isGraph(entries))
          addGraph(entries.get(entry::graph));
      });
  });
}

std::string Exporter::makeName(const Twine &base) {
  std::string stem = base.str(), name = stem;
  while (!usedNames.try_emplace(name).second)
    name = stem + "_" + std::to_string(++usedNames[stem]);
  return name;
}

/// What to call a node's new tensors after.
static std::string getStem(Operation *op) {
  if (StringRef name = getString(op->getAttr(key::name)); !name.empty())
    return name.str();
  if (auto loc = op->getLoc()->findInstanceOf<NameLoc>())
    return loc.getName().str();
  auto opaque = dyn_cast<OpaqueOp>(op);
  return opaque ? opaque.getKind().lower() : "constant";
}

std::string Exporter::getHint(OpResult result) {
  if (!isa<ConstantOp>(result.getOwner()) || result.use_empty())
    return getStem(result.getOwner()) + "_output";
  OpOperand &use = *result.use_begin();
  auto user = dyn_cast<OpaqueOp>(use.getOwner());
  StringRef kind = user ? user.getKind() : "";
  bool isLayer = llvm::is_contained(
      {"Conv", "ConvTranspose", "Gemm", "MatMul", "BatchNormalization"}, kind);
  const char *roles[] = {"_weight", "_weight", "_bias", "_mean", "_variance"};
  return getStem(use.getOwner()) +
         (isLayer && use.getOperandNumber() < std::size(roles)
              ? roles[use.getOperandNumber()]
              : "_constant");
}

std::string Exporter::define(Value value, StringRef wanted, Scope &scope) {
  std::string name = scope.claims.lookup(value);
  if (name.empty() && !wanted.empty())
    name = scope.isVisible(wanted) || scope.claimed.contains(wanted)
               ? makeName(wanted)
               : wanted.str();
  if (name.empty())
    name = makeName(isa<OpResult>(value) ? getHint(cast<OpResult>(value))
                                         : "input");
  scope.defined[name] = value;
  return names[value] = name;
}

void Exporter::claimNames(Scope &scope) {
  auto claim = [&](Value value, StringRef name) {
    if (!name.empty() && !scope.isVisible(name) &&
        scope.claimed.insert(name).second && isa<OpResult>(value) &&
        value.getParentBlock() == &scope.block)
      scope.claims.try_emplace(value, name.str());
  };
  for (auto [value, output] : llvm::zip_equal(
           scope.block.getTerminator()->getOperands(), scope.graph.output()))
    claim(value, output.name());
  for (Operation &op : scope.block)
    if (isMarker(&op, marker::keep) && op.getNumOperands() == 1)
      claim(op.getOperand(0), getString(op.getAttr(key::valueName)));
}

/// Makes `name`, which is not defined yet, stand for `value` as well.
void Exporter::giveName(Value value, const std::string &name, Scope &scope) {
  pb::NodeProto *node = scope.graph.add_node();
  node->set_op_type("Identity");
  node->add_input(names.lookup(value));
  node->add_output(name);
  scope.defined[name] = value;
  domains.insert("");
}

//===----------------------------------------------------------------------===//
// Inputs and outputs
//===----------------------------------------------------------------------===//

/// Makes `declared` agree with `type`, keeping the names of sizes that stay
/// dynamic. Returns whether that changed it.
static bool resize(pb::TypeProto &declared, Type type, bool mayLoosen) {
  auto ranked = dyn_cast<RankedTensorType>(type);
  if (!ranked || !declared.has_tensor_type())
    return false;
  const pb::TypeProto::Tensor &tensor = declared.tensor_type();
  if (!tensor.has_shape() || tensor.shape().dim_size() != ranked.getRank())
    return (tensor.has_shape() || ranked.hasStaticShape()) &&
           encodeType(type, declared);
  bool changed = false;
  for (auto [dimension, size] : llvm::zip_equal(
           *declared.mutable_tensor_type()->mutable_shape()->mutable_dim(),
           ranked.getShape())) {
    bool wasStatic = dimension.has_dim_value() && dimension.dim_value() >= 0;
    if (ShapedType::isStatic(size) &&
        !(wasStatic && dimension.dim_value() == size))
      dimension.set_dim_value(size);
    else if (ShapedType::isDynamic(size) && wasStatic && mayLoosen)
      dimension.clear_dim_value();
    else
      continue;
    changed = true;
  }
  return changed;
}

LogicalResult Exporter::writeInputs(Scope &scope) {
  google::protobuf::RepeatedPtrField<pb::ValueInfoProto> source;
  source.Swap(scope.graph.mutable_input());
  llvm::StringMap<const pb::ValueInfoProto *> byName;
  for (const pb::ValueInfoProto &info : source)
    byName[info.name()] = &info;

  for (BlockArgument argument : scope.block.getArguments()) {
    int index = argument.getArgNumber();
    StringRef wanted;
    if (!scope.outer)
      wanted = getString(function.getArgAttr(index, key::valueName));
    else if (index < source.size())
      wanted = source[index].name();
    pb::ValueInfoProto &info = *scope.graph.add_input();
    if (const pb::ValueInfoProto *described = byName.lookup(wanted)) {
      info = *described;
      if (!scope.outer && info.has_type())
        isResized |= resize(*info.mutable_type(), argument.getType(), true);
    } else if (!encodeType(argument.getType(), *info.mutable_type())) {
      return function.emitError("ONNX has no input of the type ")
             << argument.getType();
    }
    info.set_name(define(argument, wanted, scope));

    Attribute fallback = scope.outer
                             ? Attribute()
                             : function.getArgAttr(index, key::defaultValue);
    if (!fallback)
      continue;
    pb::TensorProto &initializer = *scope.graph.add_initializer();
    if (failed(check(function, encoder.encodeTensor(fallback, initializer))))
      return failure();
    initializer.set_name(info.name());
  }
  return success();
}

/// Before IR version 4, every initializer is an input too. Those of `source`
/// keep their places.
void Exporter::listInitializersAsInputs(Scope &scope,
                                        const pb::GraphProto &source) {
  llvm::StringMap<pb::ValueInfoProto> unlisted;
  for (const pb::TensorProto &tensor : scope.graph.initializer()) {
    pb::TypeProto::Tensor &type =
        *unlisted[tensor.name()].mutable_type()->mutable_tensor_type();
    type.set_elem_type(tensor.data_type());
    type.mutable_shape();
    for (int64_t size : tensor.dims())
      type.mutable_shape()->add_dim()->set_dim_value(size);
  }
  google::protobuf::RepeatedPtrField<pb::ValueInfoProto> arguments;
  arguments.Swap(scope.graph.mutable_input());
  for (const pb::ValueInfoProto &argument : arguments)
    unlisted.erase(argument.name());
  auto next = arguments.begin();
  for (const pb::ValueInfoProto &info : source.input()) {
    if (unlisted.erase(info.name()))
      *scope.graph.add_input() = info;
    else if (next != arguments.end() && next->name() == info.name())
      *scope.graph.add_input() = *next++;
  }
  scope.graph.mutable_input()->Add(next, arguments.end());
  for (const pb::TensorProto &tensor : scope.graph.initializer())
    if (auto found = unlisted.find(tensor.name()); found != unlisted.end())
      (*scope.graph.add_input() = found->second).set_name(tensor.name());
}

/// Lists the outputs under the names that they should have.
LogicalResult Exporter::writeOutputs(Scope &scope) {
  google::protobuf::RepeatedPtrField<pb::ValueInfoProto> source;
  source.Swap(scope.graph.mutable_output());
  llvm::StringMap<const pb::ValueInfoProto *> byName;
  for (const pb::ValueInfoProto &info : source)
    byName[info.name()] = &info;

  for (OpOperand &operand : scope.block.getTerminator()->getOpOperands()) {
    int index = operand.getOperandNumber();
    StringRef wanted;
    if (!scope.outer)
      wanted = getString(function.getResultAttr(index, key::valueName));
    Type type = scope.outer ? operand.get().getType()
                            : function.getResultTypes()[index];
    const pb::ValueInfoProto *described = byName.lookup(wanted);
    if (scope.outer && index < source.size())
      described = &source[index];
    pb::ValueInfoProto &info = *scope.graph.add_output();
    if (described) {
      info = *described;
      if (isResized && !scope.outer && info.has_type())
        resize(*info.mutable_type(), type, false);
    } else if (encodeType(type, *info.mutable_type())) {
      info.set_name(wanted.empty() ? makeName("output") : wanted.str());
    } else {
      return function.emitError("ONNX has no output of the type ") << type;
    }
  }
  return success();
}

/// Drops what the graph says about tensors that are gone.
void Exporter::pruneDescriptions(Scope &scope) {
  auto &infos = *scope.graph.mutable_value_info();
  infos.erase(llvm::remove_if(infos,
                              [&](const pb::ValueInfoProto &info) {
                                return !scope.isVisible(info.name());
                              }),
              infos.end());
  for (pb::ValueInfoProto &info : infos)
    if (Value value = scope.defined.lookup(info.name()))
      if (isResized && !scope.outer && info.has_type())
        resize(*info.mutable_type(), value.getType(), false);
  auto &notes = *scope.graph.mutable_quantization_annotation();
  notes.erase(llvm::remove_if(notes,
                              [&](const pb::TensorAnnotation &note) {
                                return !scope.isVisible(note.tensor_name());
                              }),
              notes.end());
}

//===----------------------------------------------------------------------===//
// Nodes
//===----------------------------------------------------------------------===//

bool Exporter::isInitializer(Operation *op, const Scope &scope) const {
  // Before IR version 4, one in a subgraph would be another input of it.
  if (isa<ConstantOp>(op))
    return !op->hasAttr(key::kind) &&
           !(scope.outer && model.proto.ir_version() < 4);
  return isMarker(op, marker::initializer) && op->getNumResults() == 1;
}

LogicalResult Exporter::writeInitializer(Operation *op, Scope &scope) {
  OpResult result = op->getResult(0);
  std::string name = define(result, getTensorName(result), scope);
  auto constant = dyn_cast<ConstantOp>(op);
  Attribute value = constant ? Attribute(constant.getValue())
                             : Node::of(cast<OpaqueOp>(op)).get("value");
  if (!value) {
    for (pb::SparseTensorProto &sparse :
         *scope.graph.mutable_sparse_initializer())
      if (sparse.values().name() == getTensorName(result))
        sparse.mutable_values()->set_name(name);
    return success();
  }
  pb::TensorProto &tensor = *scope.graph.add_initializer();
  if (failed(check(op, encoder.unpack(op->getAttr(key::extra), tensor))) ||
      failed(check(op, encoder.encodeTensor(value, tensor))))
    return failure();
  tensor.set_name(name);
  return success();
}

LogicalResult Exporter::writeSubgraph(Operation *op, Attribute setting,
                                      pb::GraphProto &graph, Scope &outer) {
  auto entries = cast<DictionaryAttr>(setting);
  auto index = entries.getAs<IntegerAttr>(entry::region);
  if (!index || index.getValue().uge(op->getNumRegions()))
    return check(op, Refusal("a setting names a region that it lacks"));
  int depth = 0;
  for (const Scope *scope = &outer; scope; scope = scope->outer)
    ++depth;
  if (depth > maxGraphDepth)
    return check(op, Refusal("it is nested deeper than the limit of " +
                             Twine(maxGraphDepth)));
  Block &block = op->getRegion(index.getValue().getZExtValue()).front();
  if (block.empty() || !isa<YieldOp>(block.back()))
    return check(op, Refusal("a region does not end in nn.yield"));
  if (failed(check(op, encoder.unpack(entries.get(entry::graph), graph))))
    return failure();
  if (!graph.has_name())
    graph.set_name(makeName("body"));
  Scope scope{graph, block, &outer};
  return writeGraph(scope);
}

LogicalResult Exporter::writeAttribute(Operation *op, NamedAttribute setting,
                                       pb::NodeProto &node, Scope &scope) {
  // The node may have an entry with the doc string already.
  auto found = llvm::find_if(*node.mutable_attribute(),
                             [&](const pb::AttributeProto &attribute) {
                               return setting.getName() == attribute.name();
                             });
  pb::AttributeProto &attribute =
      found == node.mutable_attribute()->end() ? *node.add_attribute() : *found;
  attribute.set_name(setting.getName().str());
  Attribute value = setting.getValue();
  if (isGraph(value)) {
    attribute.set_type(pb::AttributeProto::GRAPH);
    return writeSubgraph(op, value, *attribute.mutable_g(), scope);
  }
  auto list = dyn_cast<ArrayAttr>(value);
  if (!list || list.empty() || !llvm::all_of(list, isGraph))
    return check(op, encoder.encodeAttribute(value, attribute));
  attribute.set_type(pb::AttributeProto::GRAPHS);
  return success(llvm::all_of(list, [&](Attribute graph) {
    return succeeded(writeSubgraph(op, graph, *attribute.add_graphs(), scope));
  }));
}

LogicalResult Exporter::writeNode(Operation *op, Scope &scope) {
  Node node{"Constant"};
  auto constant = dyn_cast<ConstantOp>(op);
  if (constant)
    node.settings = DictionaryAttr::get(
        op->getContext(), NamedAttribute("value", constant.getValue()));
  else
    node = Node::of(cast<OpaqueOp>(op));

  pb::NodeProto &proto = *scope.graph.add_node();
  if ((!constant || op->hasAttr(key::kind)) &&
      failed(check(op, encoder.unpack(op->getAttr(key::extra), proto))))
    return failure();
  proto.set_op_type(node.kind.str());
  if (!node.domain.empty())
    proto.set_domain(node.domain.str());
  domains.insert(node.domain.str());
  StringRef name = getString(op->getAttr(key::name));
  if (!name.empty())
    proto.set_name(scope.nodeNames.insert(name).second ? name.str()
                                                       : makeName(name));
  for (Value input : node.inputs)
    proto.add_input(input ? names.lookup(input) : "");

  if (node.settings)
    for (NamedAttribute setting : node.settings)
      if (failed(writeAttribute(op, setting, proto, scope)))
        return failure();
  // Notes on attributes that a fold has removed.
  auto &attributes = *proto.mutable_attribute();
  attributes.erase(llvm::remove_if(attributes,
                                   [&](const pb::AttributeProto &attribute) {
                                     return !node.get(attribute.name());
                                   }),
                   attributes.end());
  size_t numGraphs = 0;
  forEachSubgraph(proto, [&](const pb::GraphProto &) { ++numGraphs; });
  if (numGraphs != op->getNumRegions())
    return check(op, Refusal("each region needs a setting such as "
                             "body = {region = 0}"));

  for (OpResult result : op->getResults()) {
    StringRef wanted = getTensorName(result);
    bool isLeftOut = wanted.empty() && result.use_empty() &&
                     op->hasAttr(key::outputs) && !op->hasAttr(key::kind);
    proto.add_output(isLeftOut ? "" : define(result, wanted, scope));
  }
  return success();
}

LogicalResult Exporter::writeGraph(Scope &scope) {
  pb::GraphProto source;
  if (model.proto.ir_version() < 4)
    *source.mutable_input() = scope.graph.input();
  if (failed(writeInputs(scope)) || failed(writeOutputs(scope)))
    return failure();
  claimNames(scope);
  // All subgraphs see the initializers, so those take their names first.
  for (Operation &op : scope.block.without_terminator())
    if (isInitializer(&op, scope) && failed(writeInitializer(&op, scope)))
      return failure();
  for (Operation &op : scope.block.without_terminator()) {
    if (isMarker(&op, marker::keep)) {
      StringRef name = getString(op.getAttr(key::valueName));
      if (op.getNumOperands() == 1 && !name.empty() && !scope.isVisible(name))
        giveName(op.getOperand(0), name.str(), scope);
    } else if (!isInitializer(&op, scope) && failed(writeNode(&op, scope))) {
      return failure();
    }
  }

  for (auto [value, output] :
       llvm::zip_equal(scope.block.getTerminator()->getOperands(),
                       *scope.graph.mutable_output())) {
    if (scope.defined.lookup(output.name()) == value)
      continue;
    if (scope.isVisible(output.name()) && !scope.outer)
      return function.emitError("two different tensors have the name '")
             << output.name() << "'";
    if (output.name().empty() || scope.isVisible(output.name()))
      output.set_name(makeName("output"));
    giveName(value, output.name(), scope);
  }
  if (model.proto.ir_version() < 4 && !scope.outer)
    listInitializersAsInputs(scope, source);
  pruneDescriptions(scope);
  return success();
}

LogicalResult Exporter::run() {
  pb::ModelProto &proto = model.proto;
  int64_t opset = getOpset(&function.front().back());
  if (failed(spellAsNodes(function, opset)))
    return failure();
  eraseDeadOps(function);
  collectNames();

  if (failed(check(function,
                   encoder.unpack(function->getAttr(key::model), proto))) ||
      failed(check(function, encoder.unpack(function->getAttr(key::graph),
                                            *proto.mutable_graph()))))
    return failure();
  bool isImported = function->hasAttr(key::graph);
  if (!isImported) {
    // The version that came with `defaultOpset`.
    constexpr int64_t defaultIrVersion = 10;
    proto.set_ir_version(defaultIrVersion);
    proto.set_producer_name("nn-mlir");
    proto.mutable_graph()->set_name(function.getName().str());
    domains.insert("");
  }
  model.usesExternalData = function->hasAttr(key::externalData);
  Scope scope{*proto.mutable_graph(), function.front()};
  if (failed(writeGraph(scope)))
    return failure();

  for (const pb::OperatorSetIdProto &set : proto.opset_import())
    domains.erase(set.domain() == "ai.onnx" ? "" : set.domain());
  // Before IR version 3 there were no opsets to declare.
  if (proto.ir_version() >= 3) {
    for (const std::string &domain : domains) {
      pb::OperatorSetIdProto &set = *proto.add_opset_import();
      set.set_domain(domain);
      set.set_version(domain.empty() ? std::max<int64_t>(opset, 1) : 1);
    }
  }
  return success();
}

LogicalResult exportModel(ModuleOp module, Model &model) {
  auto functions = module.getOps<func::FuncOp>();
  auto function = llvm::hasSingleElement(functions)
                      ? *functions.begin()
                      : module.lookupSymbol<func::FuncOp>("main");
  if (!function || function.isExternal())
    return module.emitError("ONNX needs one function, or one named @main");
  if (!function.getBody().hasOneBlock())
    return function.emitError("ONNX has no branches between blocks");
  module.getContext()->loadDialect<NNDialect>();
  OwningOpRef<func::FuncOp> copy = function.clone();
  return Exporter(*copy, model).run();
}

} // namespace mlir::nn::onnxio

mlir::LogicalResult mlir::nn::exportOnnx(ModuleOp module, StringRef path,
                                         const OnnxExportOptions &options) {
  onnxio::Model model;
  if (failed(onnxio::exportModel(module, model)))
    return failure();
  return onnxio::writeModel(model, path, {options.singleFile, {}},
                            *module.getContext());
}
