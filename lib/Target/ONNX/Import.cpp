//===- Import.cpp - From a model in memory to the IR ----------------------===//

#include "Conversion/ONNXToNN/AttributeTypes.h"
#include "Dialect/ShapeRules.h"
#include "Support/NamedSizes.h"
#include "Target/ONNX/Codec.h"
#include "Target/ONNX/DeadOps.h"
#include "Target/ONNX/NodeBuilder.h"
#include "Target/ONNX/Simplify/OnnxRules.h"
#include "Target/ONNX/Translate.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringMap.h"

namespace mlir::nn::onnxio {

namespace {
/// The names that one graph defines.
struct Scope {
  Value lookup(StringRef name) const {
    Value value = values.lookup(name);
    return value || !outer ? value : outer->lookup(name);
  }

  const Scope *outer = nullptr;
  llvm::StringMap<Value> values;
  llvm::StringMap<const pb::TypeProto *> declared;
};

class Importer {
public:
  Importer(const Model &model, MLIRContext *context,
           const OnnxImportOptions &options)
      : model(model), options(options), decoder(model, context), nodes(context),
        builder(nodes.builder) {}

  Objection run(ModuleOp module);

private:
  Objection addArguments(const pb::GraphProto &graph, Scope &scope);
  Objection fixInputShapes(const Scope &scope);
  Objection addInitializers(const pb::GraphProto &graph, Scope &scope);
  Outcome<SmallVector<Value>> importBody(const pb::GraphProto &graph,
                                         Scope &scope);
  Objection importNode(const pb::NodeProto &proto, Scope &scope);
  Outcome<DictionaryAttr>
  importAttributes(const pb::NodeProto &proto, const Scope &scope,
                   SmallVectorImpl<std::unique_ptr<Region>> &bodies);
  Outcome<Attribute>
  importSubgraph(const pb::GraphProto &graph, const pb::NodeProto &owner,
                 const Scope &outer,
                 SmallVectorImpl<std::unique_ptr<Region>> &bodies);
  Attribute packGraph(const pb::GraphProto &graph, const Scope &scope);
  Value read(const Scope &scope, StringRef name);

  Location locate(StringRef name) {
    return name.empty() ? builder.getUnknownLoc()
                        : NameLoc::get(builder.getStringAttr(name));
  }
  void setIfPresent(Operation *op, StringRef name, Attribute value) {
    if (value)
      op->setAttr(name, value);
  }

  const Model &model;
  const OnnxImportOptions &options;
  Decoder decoder;
  NodeBuilder nodes;
  OpBuilder &builder;
  func::FuncOp function;
  SmallVector<NamedAttrList> argumentAttributes;
  int64_t opset = 0;
  /// The ops that some node or output reads.
  DenseSet<Operation *> readOps;
  llvm::StringSet<> foundTensors;
};
} // namespace

Value Importer::read(const Scope &scope, StringRef name) {
  Value value = scope.lookup(name);
  if (value && value.getDefiningOp())
    readOps.insert(value.getDefiningOp());
  return value;
}

/// Adds the graph's inputs to the block that is being built. Before IR version
/// 4 every initializer had to be listed as an input, and was constant anyway.
Objection Importer::addArguments(const pb::GraphProto &graph, Scope &scope) {
  llvm::StringMap<const pb::TensorProto *> initializers;
  for (const pb::TensorProto &initializer : graph.initializer())
    initializers[initializer.name()] = &initializer;
  bool isFrozen = model.proto.ir_version() < 4 ||
                  (options.freezeInitializers && !scope.outer);
  for (const pb::ValueInfoProto &input : graph.input()) {
    const pb::TensorProto *initializer = initializers.lookup(input.name());
    if (initializer && isFrozen)
      continue;
    Type type = decodeType(input.type(), builder.getContext());
    Value argument =
        builder.getInsertionBlock()->addArgument(type, locate(input.name()));
    if (input.name().empty())
      return Refusal("an input has no name");
    if (!scope.values.try_emplace(input.name(), argument).second)
      return Refusal("input '" + input.name() + "' is listed twice");
    if (scope.outer)
      continue;
    NamedAttrList &attributes = argumentAttributes.emplace_back();
    attributes.set(key::valueName, builder.getStringAttr(input.name()));
    SmallVector<StringRef> sizeNames;
    for (const auto &size : input.type().tensor_type().shape().dim())
      sizeNames.emplace_back(size.dim_param());
    if (!llvm::all_of(sizeNames, std::mem_fn(&StringRef::empty)))
      attributes.set(key::sizeNames, builder.getStrArrayAttr(sizeNames));
    if (initializer)
      attributes.set(key::defaultValue, decoder.preserveTensor(*initializer));
  }
  return std::nullopt;
}

static Objection checkLimits(StringRef name, ArrayRef<int64_t> shape) {
  uint64_t count = 1;
  for (int64_t size : shape)
    count =
        llvm::SaturatingMultiply<uint64_t>(count, std::max<int64_t>(size, 1));
  if (count > maxElements)
    return Refusal("input '" + name + "' is " + formatShape(shape) +
                   ", but the limit is 2^40 elements");
  if (int64_t(shape.size()) > maxRank)
    return Refusal("input '" + name + "' has rank " + Twine(shape.size()) +
                   ", but the limit is " + Twine(maxRank));
  return std::nullopt;
}

/// An input with a default must go on fitting that.
static void shareSizes(Block::BlockArgListType inputs,
                       ArrayRef<NamedAttrList> attributes) {
  SmallVector<Type> types(ValueRange(inputs).getTypes());
  carryNamedSizes(
      types, llvm::map_to_vector(attributes, [](const NamedAttrList &list) {
        return list.get(key::defaultValue)
                   ? nullptr
                   : cast_or_null<ArrayAttr>(list.get(key::sizeNames));
      }));
  for (auto [input, type] : llvm::zip_equal(inputs, types))
    input.setType(type);
}

Objection Importer::fixInputShapes(const Scope &scope) {
  SmallVector<StringRef> names;
  for (const NamedAttrList &attributes : argumentAttributes)
    if (!attributes.get(key::defaultValue))
      names.push_back(cast<StringAttr>(attributes.get(key::valueName)));
  for (const auto &[given, sizes] : options.inputShapes) {
    StringRef name =
        given.empty() && names.size() == 1 ? names[0] : StringRef(given);
    Value input = scope.values.lookup(name);
    if (!input)
      return Refusal((name.empty() ? "a shape is given without a name"
                                   : "there is no input '" + given + "'") +
                     "; the inputs are '" + llvm::join(names, "', '") + "'");
    auto type = dyn_cast<TensorType>(input.getType());
    if (!type)
      return Refusal("input '" + name + "' is not a tensor of numbers");
    Shape shape(sizes.begin(), sizes.end());
    if (type.hasRank()) {
      if (failed(verifyCompatibleShape(type.getShape(), shape)))
        return Refusal("input '" + name + "' is " +
                       formatShape(type.getShape()) + ", so it cannot be " +
                       formatShape(shape));
      for (auto [size, declared] : llvm::zip_equal(shape, type.getShape()))
        size = std::max(size, declared); // Dynamic is negative.
    }
    input.setType(RankedTensorType::get(shape, type.getElementType()));
  }
  shareSizes(function.getArguments(), argumentAttributes);
  for (const pb::ValueInfoProto &input : model.proto.graph().input())
    if (RankedTensorType type = getRankedType(scope.lookup(input.name())))
      if (Objection objection = checkLimits(input.name(), type.getShape()))
        return objection;
  return std::nullopt;
}

Objection Importer::addInitializers(const pb::GraphProto &graph, Scope &scope) {
  auto define = [&](Operation *op, const std::string &name) -> Objection {
    setTensorName(op->getResult(0), name);
    if (name.empty())
      return Refusal("an initializer has no name");
    if (!scope.values.try_emplace(name, op->getResult(0)).second)
      return Refusal("tensor '" + name + "' is defined twice");
    return std::nullopt;
  };
  auto createMarker = [&](StringRef name, Attribute value) -> Operation * {
    Node node{marker::initializer, marker::domain};
    if (value)
      node.settings =
          builder.getDictionaryAttr(builder.getNamedAttr("value", value));
    return createOpaque(builder, locate(name), node, builder.getNoneType());
  };
  auto isArgument = [&](StringRef name) {
    return isa_and_present<BlockArgument>(scope.values.lookup(name));
  };

  for (const pb::TensorProto &tensor : graph.initializer()) {
    if (isArgument(tensor.name()))
      continue;
    Attribute value = decoder.decodeTensor(tensor);
    Operation *op = nullptr;
    if (auto elements = dyn_cast<ElementsAttr>(value)) {
      op = ConstantOp::create(builder, locate(tensor.name()), elements);
      setIfPresent(op, key::extra, decoder.packExtra(tensor));
    } else {
      op = createMarker(tensor.name(), value);
    }
    if (Objection objection = define(op, tensor.name()))
      return objection;
  }
  // Their data stays with the rest of the graph's message.
  for (const pb::SparseTensorProto &tensor : graph.sparse_initializer()) {
    const std::string &name = tensor.values().name();
    if (!isArgument(name))
      if (Objection objection = define(createMarker(name, {}), name))
        return objection;
  }
  return std::nullopt;
}

Attribute Importer::packGraph(const pb::GraphProto &graph, const Scope &scope) {
  pb::GraphProto rest;
  rest.set_name(graph.name());
  if (graph.has_doc_string())
    rest.set_doc_string(graph.doc_string());
  *rest.mutable_input() = graph.input();
  *rest.mutable_output() = graph.output();
  *rest.mutable_value_info() = graph.value_info();
  *rest.mutable_sparse_initializer() = graph.sparse_initializer();
  *rest.mutable_quantization_annotation() = graph.quantization_annotation();
  rest.mutable_unknown_fields()->MergeFrom(graph.unknown_fields());
  // A block's arguments have no attributes to hold their defaults.
  for (const pb::TensorProto &tensor : graph.initializer())
    if (scope.outer && isa<BlockArgument>(scope.lookup(tensor.name())))
      *rest.add_initializer() = tensor;
  // Constant initializers are inputs only where the IR version demands it.
  if (model.proto.ir_version() >= 4 || scope.outer) {
    auto &inputs = *rest.mutable_input();
    inputs.erase(llvm::remove_if(inputs,
                                 [&](const pb::ValueInfoProto &input) {
                                   return !isa<BlockArgument>(
                                       scope.lookup(input.name()));
                                 }),
                 inputs.end());
  }
  return decoder.pack(rest, "onnx_graph");
}

Outcome<Attribute>
Importer::importSubgraph(const pb::GraphProto &graph,
                         const pb::NodeProto &owner, const Scope &outer,
                         SmallVectorImpl<std::unique_ptr<Region>> &bodies) {
  // The ops inside look for their opset through the region's parent.
  Region &region = *bodies.emplace_back(
      std::make_unique<Region>(builder.getInsertionBlock()->getParentOp()));
  OpBuilder::InsertionGuard guard(builder);
  Block *block = builder.createBlock(&region);
  ++nodes.subgraphDepth;
  Scope scope;
  scope.outer = &outer;
  if (Objection objection = addArguments(graph, scope))
    return *objection;
  // What a loop carries may change its size, whatever the body declares. So
  // may what a Scan is given.
  bool hasFixedSizes =
      owner.op_type() == "Scan" &&
      llvm::all_of(owner.input(), [&](const std::string &name) {
        RankedTensorType type = getRankedType(outer.lookup(name));
        return name.empty() || (type && type.hasStaticShape());
      });
  for (Value argument : block->getArguments())
    if (RankedTensorType type = getRankedType(argument))
      if (!hasFixedSizes || checkLimits("", type.getShape()))
        argument.setType(type.clone(Shape(type.getRank(), unknownSize)));
  Outcome<SmallVector<Value>> results = importBody(graph, scope);
  if (!results)
    return results.getRefusal();
  YieldOp::create(builder, builder.getUnknownLoc(), *results);
  --nodes.subgraphDepth;
  return Attribute(builder.getDictionaryAttr(
      {builder.getNamedAttr(entry::region,
                            builder.getI64IntegerAttr(bodies.size() - 1)),
       builder.getNamedAttr(entry::graph, packGraph(graph, scope))}));
}

Outcome<DictionaryAttr>
Importer::importAttributes(const pb::NodeProto &proto, const Scope &scope,
                           SmallVectorImpl<std::unique_ptr<Region>> &bodies) {
  NamedAttrList settings;
  for (const pb::AttributeProto &attribute : proto.attribute()) {
    if (attribute.name().empty())
      return Refusal("an attribute has no name");
    SmallVector<const pb::GraphProto *> graphs;
    if (attribute.type() == pb::AttributeProto::GRAPH)
      graphs.push_back(&attribute.g());
    else if (attribute.type() == pb::AttributeProto::GRAPHS)
      llvm::append_range(graphs, llvm::make_pointer_range(attribute.graphs()));
    else if (attribute.has_g() || attribute.graphs_size() > 0)
      return Refusal("attribute '" + attribute.name() +
                     "' holds a graph, but is declared as something else");
    SmallVector<Attribute> imported;
    for (const pb::GraphProto *graph : graphs) {
      Outcome<Attribute> body = importSubgraph(*graph, proto, scope, bodies);
      if (!body)
        return body.getRefusal();
      imported.push_back(*body);
    }
    settings.append(attribute.name(),
                    graphs.empty() ? decoder.decodeAttribute(attribute)
                    : attribute.type() == pb::AttributeProto::GRAPH
                        ? imported.front()
                        : builder.getArrayAttr(imported));
  }
  if (std::optional<NamedAttribute> repeated = settings.findDuplicate())
    return Refusal("attribute '" + repeated->getName().getValue() +
                   "' is given twice");
  return settings.getDictionary(builder.getContext());
}

/// The value of a Constant node, if `nn.constant` can hold it.
static ElementsAttr getConstantValue(const Node &node, Builder &builder) {
  if (!node.domain.empty() || node.kind != "Constant" || !node.inputs.empty() ||
      node.numOutputs != 1 || node.settings.size() != 1 ||
      checkAttributeTypes(node))
    return {};
  if (auto elements = dyn_cast_or_null<ElementsAttr>(node.get("value")))
    return elements;
  for (StringRef name : {"value_float", "value_int"})
    if (isa_and_present<FloatAttr, IntegerAttr>(node.get(name)))
      return Tensor::fromAttribute(node.get(name))->toDenseAttribute();
  for (StringRef name : {"value_floats", "value_ints"})
    if (auto list = dyn_cast_or_null<DenseArrayAttr>(node.get(name)))
      return DenseElementsAttr::getFromRawBuffer(
          RankedTensorType::get(list.size(), list.getElementType()),
          list.getRawData());
  return {};
}

Objection Importer::importNode(const pb::NodeProto &proto, Scope &scope) {
  Node node{proto.op_type(), proto.domain(), opset};
  if (node.domain == "ai.onnx")
    node.domain = "";
  if (node.kind.empty() || node.domain == marker::domain)
    return Refusal("it names no operator");
  for (const std::string &name : proto.input()) {
    node.inputs.push_back(name.empty() ? Value() : read(scope, name));
    if (!name.empty() && !node.inputs.back())
      return Refusal("it reads '" + name + "', which nothing defines");
  }
  auto names = llvm::to_vector_of<StringRef>(proto.output());
  // Optional outputs that are left out might as well not be listed.
  while (names.size() > 1 && names.back().empty() &&
         (node.is("MaxPool") || (node.is("BatchNormalization") && opset < 14)))
    names.pop_back();
  node.numOutputs = names.size();

  SmallVector<std::unique_ptr<Region>> bodies;
  Outcome<DictionaryAttr> settings = importAttributes(proto, scope, bodies);
  if (!settings)
    return settings.getRefusal();
  node.settings = *settings;
  SmallVector<Type> declared;
  for (StringRef name : names) {
    const pb::TypeProto *type = scope.declared.lookup(name);
    declared.push_back(type ? decodeType(*type, builder.getContext()) : Type());
  }

  Location loc =
      locate(proto.name().empty() && !names.empty() ? names.front()
                                                    : StringRef(proto.name()));
  Operation *op = nullptr;
  bool isEvaluated = false;
  if (ElementsAttr value = getConstantValue(node, builder)) {
    op = ConstantOp::create(builder, loc, value);
    op->setAttr(key::kind, builder.getStringAttr(node.kind));
  } else {
    Outcome<Operation *> built = nodes.build(node, loc, declared, bodies);
    if (!built)
      return built.getRefusal();
    op = *built;
    isEvaluated = isa<ConstantOp>(op);
  }

  op->setAttr(key::outputs, builder.getStrArrayAttr(names));
  if (!isEvaluated) {
    if (!proto.name().empty())
      op->setAttr(key::name, builder.getStringAttr(proto.name()));
    if (std::string path = findModulePath(proto); !path.empty())
      op->setAttr(key::modulePath, builder.getStringAttr(path));
    setIfPresent(op, key::extra, decoder.packExtra(proto));
  }
  for (auto [name, result] : llvm::zip_equal(names, op->getResults()))
    if (!name.empty() && !scope.values.try_emplace(name, result).second)
      return Refusal("tensor '" + name + "' is defined twice");
  return std::nullopt;
}

Outcome<SmallVector<Value>> Importer::importBody(const pb::GraphProto &graph,
                                                 Scope &scope) {
  for (const auto *list : {&graph.value_info(), &graph.output()})
    for (const pb::ValueInfoProto &info : *list)
      if (info.has_type())
        scope.declared[info.name()] = &info.type();
  if (Objection objection = addInitializers(graph, scope))
    return *objection;
  auto order = sortNodes(graph);
  if (!order)
    return order.getRefusal();
  for (const pb::NodeProto *node : *order)
    if (Objection objection = importNode(*node, scope))
      return Refusal(describeNode(*node) + ": " + objection->reason);

  SmallVector<Value> results;
  for (const pb::ValueInfoProto &output : graph.output()) {
    results.push_back(read(scope, output.name()));
    if (!results.back())
      return Refusal("nothing defines the output '" + output.name() + "'");
  }
  for (const std::string &name : options.keptTensors) {
    if (!scope.values.contains(name))
      continue;
    Node keep{marker::keep, marker::domain, opset, {read(scope, name)}};
    createOpaque(builder, locate(name), keep, {})
        ->setAttr(key::valueName, builder.getStringAttr(name));
    foundTensors.insert(name);
  }
  for (Operation &op : *builder.getInsertionBlock())
    if (op.hasAttr(key::outputs) &&
        (!readOps.contains(&op) || !nodes.whyAllOpaque.empty()))
      op.setAttr(key::unused, builder.getUnitAttr());
  return results;
}

Objection Importer::run(ModuleOp module) {
  const pb::ModelProto &proto = model.proto;
  const pb::GraphProto &graph = proto.graph();
  opset = proto.opset_import().empty() ? 1 : 0;
  for (const pb::OperatorSetIdProto &set : proto.opset_import())
    if (set.domain().empty() || set.domain() == "ai.onnx")
      opset = std::clamp<int64_t>(set.version(), 0, INT32_MAX);
  if (proto.training_info_size() > 0)
    nodes.whyAllOpaque = "the model has training steps that change its weights";

  builder.setInsertionPointToEnd(module.getBody());
  function = func::FuncOp::create(builder, module.getLoc(), "main",
                                  builder.getFunctionType({}, {}));
  function->setAttr(key::opset, builder.getI64IntegerAttr(opset));
  if (proto.training_info_size() > 0)
    function->setAttr(trainedAttrName, builder.getUnitAttr());
  Block *block = function.addEntryBlock();
  builder.setInsertionPointToEnd(block);
  Scope scope;
  if (Objection objection = addArguments(graph, scope))
    return objection;
  if (Objection objection = fixInputShapes(scope))
    return objection;
  nodes.noteInputs(block->getArguments());
  Outcome<SmallVector<Value>> results = importBody(graph, scope);
  if (!results)
    return results.getRefusal();
  for (const std::string &name : options.keptTensors)
    if (!foundTensors.contains(name))
      return Refusal("there is no tensor '" + name + "' to keep");
  func::ReturnOp::create(builder, module.getLoc(), *results);

  function.setType(builder.getFunctionType(block->getArgumentTypes(),
                                           ValueRange(*results).getTypes()));
  MLIRContext *context = builder.getContext();
  function.setAllArgAttrs(
      llvm::map_to_vector(argumentAttributes, [&](NamedAttrList &attributes) {
        return attributes.getDictionary(context);
      }));
  function.setAllResultAttrs(
      llvm::map_to_vector(graph.output(), [&](const pb::ValueInfoProto &info) {
        return builder.getDictionaryAttr(builder.getNamedAttr(
            key::valueName, builder.getStringAttr(info.name())));
      }));

  pb::ModelProto rest = proto;
  rest.clear_graph();
  setIfPresent(function, key::model, decoder.pack(rest, "onnx_model"));
  setIfPresent(function, key::graph, packGraph(graph, scope));
  if (model.usesExternalData)
    function->setAttr(key::externalData, builder.getUnitAttr());
  eraseDeadOps(function, nodes.getParameters());
  return std::nullopt;
}

Outcome<OwningOpRef<ModuleOp>> importModel(const Model &model,
                                           MLIRContext *context,
                                           const OnnxImportOptions &options) {
  DialectRegistry registry;
  registerOnnxModels(registry);
  context->appendDialectRegistry(registry);
  context->loadDialect<NNDialect, func::FuncDialect>();
  OwningOpRef<ModuleOp> module = ModuleOp::create(UnknownLoc::get(context));
  if (Objection objection = Importer(model, context, options).run(*module))
    return *objection;
  return module;
}

} // namespace mlir::nn::onnxio
