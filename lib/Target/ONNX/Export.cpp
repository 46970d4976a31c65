//===- Export.cpp - From the IR to a model in memory ----------------------===//

#include "Target/ONNX/DeadOps.h"
#include "Target/ONNX/ExportRanks.h"
#include "Target/ONNX/Exporter.h"
#include "Target/ONNX/OpExporter.h"
#include "Target/ONNX/Translate.h"

namespace mlir::nn::onnxio {

bool Exporter::isInitializer(Operation *op, const GraphScope &scope) const {
  // Before IR version 4, one in a subgraph would be another input of it.
  if (isa<ConstantOp>(op))
    return !op->hasAttr(key::kind) &&
           !(scope.outer && model.proto.ir_version() < 4);
  return isMarker(op, marker::initializer) && op->getNumResults() == 1;
}

LogicalResult Exporter::writeInitializer(Operation *op, GraphScope &scope) {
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
                                      pb::GraphProto &graph,
                                      GraphScope &outer) {
  auto entries = cast<DictionaryAttr>(setting);
  auto index = entries.getAs<IntegerAttr>(entry::region);
  if (!index || index.getValue().uge(op->getNumRegions()))
    return check(op, Refusal("a setting names a region that it lacks"));
  int depth = 0;
  for (const GraphScope *scope = &outer; scope; scope = scope->outer)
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
  GraphScope scope{graph, block, &outer};
  return writeGraph(scope);
}

LogicalResult Exporter::writeAttribute(Operation *op, NamedAttribute setting,
                                       pb::NodeProto &node, GraphScope &scope) {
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

LogicalResult Exporter::writeNode(Operation *op, GraphScope &scope) {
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

LogicalResult Exporter::writeGraph(GraphScope &scope) {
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

/// The function's own opset, or else one that has its layers for their types.
static int64_t chooseOpset(func::FuncOp function) {
  constexpr int64_t bf16LayersOpset = 22;
  int64_t opset = getOpset(&function.front().back());
  if (function->hasAttr(key::opset))
    return opset;
  function.walk([&](Operation *op) {
    if (isa<RmsNormOp>(op))
      opset = std::max(opset, rmsNormOpset);
    for (Type type : op->getOperandTypes())
      if (getElementTypeOrSelf(type).isBF16())
        opset = std::max(opset, bf16LayersOpset);
  });
  return opset;
}

/// Before IR version 4 a subgraph's constants must be nodes, and before opset 9
/// those hold only floats. So the others go to the main graph.
static void hoistIntegerConstants(func::FuncOp function) {
  Block &main = function.front();
  function.walk([&](ConstantOp op) {
    if (op->getBlock() != &main && !op->hasAttr(key::kind) &&
        !isa<FloatType>(getElementTypeOrSelf(op)))
      op->moveBefore(&main, main.begin());
  });
}

LogicalResult Exporter::run() {
  pb::ModelProto &proto = model.proto;
  int64_t opset = chooseOpset(function);
  if (failed(convertToNodes(function, opset)))
    return failure();
  correctParameterRanks(function);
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
  if (proto.ir_version() < 4 && opset < 9)
    hoistIntegerConstants(function);
  model.usesExternalData = function->hasAttr(key::externalData);
  GraphScope scope{*proto.mutable_graph(), function.front()};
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
