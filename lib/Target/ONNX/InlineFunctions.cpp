//===- InlineFunctions.cpp - Replaces calls of a model's own functions ----===//
//
//   y = local.Scale <factor = 2.0> (x)
//   Scale <factor> (a) => (b) { k = Constant <value_float = @factor> ()
//                               b = Mul(a, k) }
//
// becomes
//
//   Scale#0/a = Identity(x)
//   Scale#0/k = Constant <value_float = 2.0> ()
//   Scale#0/b = Mul(Scale#0/a, Scale#0/k)
//   y = Identity(Scale#0/b)
//
//===----------------------------------------------------------------------===//

#include "Conversion/ONNXToNN/Expansion.h"
#include "Target/ONNX/Translate.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/ADT/StringSet.h"

#include <google/protobuf/unknown_field_set.h>

namespace mlir::nn::onnxio {

/// The text or message fields `number` in `wire`. This reads the fields that
/// are newer than libonnx too.
static std::vector<std::string> readFields(const std::string &wire,
                                           int number) {
  using google::protobuf::UnknownField;
  google::protobuf::UnknownFieldSet fields;
  std::vector<std::string> found;
  if (fields.ParseFromString(wire))
    for (int i = 0; i < fields.field_count(); ++i)
      if (const UnknownField &field = fields.field(i);
          field.number() == number &&
          field.type() == UnknownField::TYPE_LENGTH_DELIMITED)
        found.emplace_back(field.length_delimited());
  return found;
}

static std::string readField(const std::string &wire, int number) {
  std::vector<std::string> found = readFields(wire, number);
  return found.empty() ? "" : found.back();
}

static bool isDefaultDomain(StringRef domain) {
  return domain.empty() || domain == "ai.onnx";
}

/// The version of the default operator set; 0 if there is none.
template <typename Proto>
static int64_t findDefaultOpset(const Proto &proto) {
  for (const pb::OperatorSetIdProto &set : proto.opset_import())
    if (isDefaultDomain(set.domain()))
      return set.version();
  return 0;
}

/// Whether the same node is valid in both sets, and means something else.
static bool changesMeaning(StringRef kind, int64_t opset, int64_t other) {
  static const std::pair<StringRef, int64_t> changes[] = {
      {"DFT", 20},     {"GroupNormalization", 21},
      {"Hardmax", 13}, {"LogSoftmax", 13},
      {"Resize", 11},  {"RoiAlign", 16},
      {"Softmax", 13}};
  return llvm::any_of(changes, [&](const auto &change) {
    return change.first == kind &&
           (opset < change.second) != (other < change.second);
  });
}

static SmallVector<pb::GraphProto *> getSubgraphs(pb::NodeProto &node) {
  SmallVector<pb::GraphProto *> graphs;
  for (pb::AttributeProto &attribute : *node.mutable_attribute()) {
    if (attribute.has_g())
      graphs.push_back(attribute.mutable_g());
    for (pb::GraphProto &graph : *attribute.mutable_graphs())
      graphs.push_back(&graph);
  }
  return graphs;
}

/// Calls `visit` on each name that `graph` itself defines.
static void forEachDefinition(pb::GraphProto &graph,
                              function_ref<void(std::string &)> visit) {
  for (pb::ValueInfoProto &input : *graph.mutable_input())
    visit(*input.mutable_name());
  for (pb::TensorProto &tensor : *graph.mutable_initializer())
    visit(*tensor.mutable_name());
  for (pb::SparseTensorProto &tensor : *graph.mutable_sparse_initializer())
    visit(*tensor.mutable_values()->mutable_name());
  for (pb::NodeProto &node : *graph.mutable_node())
    for (std::string &name : *node.mutable_output())
      visit(name);
}

namespace {
using NodeList = google::protobuf::RepeatedPtrField<pb::NodeProto>;

struct LocalFunction {
  const pb::FunctionProto *proto = nullptr;
  std::vector<pb::AttributeProto> defaults;
  bool isBeingInlined = false;
};

/// What one call makes of the names and attributes in a function.
struct CallSite {
  std::string prefix;
  int64_t opset;
  llvm::StringMap<std::string> names;
  /// The function's inputs that the call leaves out.
  llvm::StringSet<> absent;
  llvm::StringMap<const pb::AttributeProto *> attributes;
};

class FunctionInliner {
public:
  FunctionInliner(Model &model, StringRef path) : model(model), path(path) {}

  Objection run();

private:
  void noteNames(pb::GraphProto &graph);
  LocalFunction *findCallee(const pb::NodeProto &node);
  void rename(CallSite &site, std::string &name);
  Objection specialize(CallSite &site, pb::GraphProto &graph);
  Objection specialize(CallSite &site, pb::NodeProto &node);
  Objection inlineCall(const pb::NodeProto &call, LocalFunction &callee,
                       NodeList &into, int depth);
  /// Moves `nodes` to the end of `into`, with the calls among them replaced.
  Objection expand(NodeList &nodes, NodeList &into, int depth);
  /// Counts what the calls have copied. A few nested ones can ask for any size.
  Objection spend(size_t bytes);

  Model &model;
  StringRef path;
  /// By domain and name, and then by overload.
  std::map<std::pair<std::string, std::string>,
           std::map<std::string, LocalFunction>>
      functions;
  llvm::StringSet<> takenNames;
  int64_t opset = 0, numCalls = 0;
  size_t spentBytes = 0;
};
} // namespace

Objection FunctionInliner::spend(size_t bytes) {
  // About what a node costs once it is an op.
  constexpr size_t overhead = 512;
  spentBytes += bytes + overhead;
  if (spentBytes > size_t(1) << 28)
    return Refusal("inlining the model's functions would take more than the "
                   "limit of 256 MiB");
  return std::nullopt;
}

void FunctionInliner::noteNames(pb::GraphProto &graph) {
  forEachDefinition(graph, [&](std::string &name) { takenNames.insert(name); });
  for (pb::NodeProto &node : *graph.mutable_node())
    for (pb::GraphProto *inner : getSubgraphs(node))
      noteNames(*inner);
}

LocalFunction *FunctionInliner::findCallee(const pb::NodeProto &node) {
  constexpr int overloadField = 8;
  auto overloads = functions.find({node.domain(), node.op_type()});
  if (overloads == functions.end() ||
      (isDefaultDomain(node.domain()) && findExpansionRule({node.op_type()})))
    return nullptr;
  auto found = overloads->second.find(
      readField(node.SerializeAsString(), overloadField));
  return found == overloads->second.end() ? nullptr : &found->second;
}

void FunctionInliner::rename(CallSite &site, std::string &name) {
  if (name.empty())
    return;
  std::string &fresh = site.names[name];
  if (fresh.empty())
    for (fresh = site.prefix + name; !takenNames.insert(fresh).second;)
      fresh += "_";
  name = fresh;
  spentBytes += name.size();
}

Objection FunctionInliner::specialize(CallSite &site, pb::GraphProto &graph) {
  SmallVector<std::string> shadowed;
  forEachDefinition(graph, [&](std::string &name) {
    if (site.absent.erase(name))
      shadowed.push_back(name);
    rename(site, name);
  });
  for (auto *list : {graph.mutable_output(), graph.mutable_value_info()})
    for (pb::ValueInfoProto &info : *list)
      rename(site, *info.mutable_name());
  for (pb::NodeProto &node : *graph.mutable_node())
    if (Objection objection = specialize(site, node))
      return objection;
  site.absent.insert_range(shadowed);
  return std::nullopt;
}

Objection FunctionInliner::specialize(CallSite &site, pb::NodeProto &node) {
  if (isDefaultDomain(node.domain()) &&
      changesMeaning(node.op_type(), site.opset, opset))
    return Refusal(describeNode(node) + " is in a function of opset " +
                   Twine(site.opset) +
                   ", and means something else in the "
                   "model's opset " +
                   Twine(opset));
  if (!node.name().empty())
    node.set_name(site.prefix + node.name());
  for (std::string &name : *node.mutable_input()) {
    if (site.absent.contains(name))
      name.clear();
    rename(site, name);
  }
  for (pb::GraphProto *graph : getSubgraphs(node))
    if (Objection objection = specialize(site, *graph))
      return objection;
  // This comes last, since a graph from the caller has the caller's names.
  google::protobuf::RepeatedPtrField<pb::AttributeProto> attributes;
  attributes.Swap(node.mutable_attribute());
  for (pb::AttributeProto &attribute : attributes) {
    if (attribute.ref_attr_name().empty()) {
      *node.add_attribute() = std::move(attribute);
    } else if (auto *given =
                   site.attributes.lookup(attribute.ref_attr_name())) {
      if (Objection objection = spend(given->ByteSizeLong()))
        return objection;
      (*node.add_attribute() = *given).set_name(attribute.name());
    }
  }
  return spend(node.name().size());
}

Objection FunctionInliner::inlineCall(const pb::NodeProto &call,
                                      LocalFunction &callee, NodeList &into,
                                      int depth) {
  const pb::FunctionProto &function = *callee.proto;
  if (callee.isBeingInlined)
    return Refusal("function '" + function.name() + "' calls itself");
  if (call.input_size() > function.input_size() ||
      call.output_size() > function.output_size())
    return Refusal(describeNode(call) +
                   " has more inputs or outputs than its function");
  if (Objection objection = spend(function.ByteSizeLong()))
    return objection;

  int64_t own = findDefaultOpset(function);
  CallSite site{function.name() + "#" + std::to_string(numCalls++) + "/",
                own ? own : opset};
  for (const pb::AttributeProto &attribute : callee.defaults)
    site.attributes[attribute.name()] = &attribute;
  for (const pb::AttributeProto &attribute : call.attribute())
    site.attributes[attribute.name()] = &attribute;
  auto connect = [&](const std::string &from, const std::string &to) {
    pb::NodeProto *identity = into.Add();
    identity->set_op_type("Identity");
    identity->add_input(from);
    identity->add_output(to);
  };
  for (int i = 0; i < function.input_size(); ++i) {
    std::string name = function.input(i);
    if (i >= call.input_size() || call.input(i).empty()) {
      site.absent.insert(name);
      continue;
    }
    rename(site, name);
    connect(call.input(i), name);
  }

  pb::GraphProto body;
  *body.mutable_node() = function.node();
  if (Objection objection = specialize(site, body))
    return objection;
  callee.isBeingInlined = true;
  if (Objection objection = expand(*body.mutable_node(), into, depth + 1))
    return objection;
  callee.isBeingInlined = false;
  for (auto [inner, outer] : llvm::zip(function.output(), call.output())) {
    std::string name = inner;
    rename(site, name);
    if (!outer.empty())
      connect(name, outer);
  }
  return std::nullopt;
}

Objection FunctionInliner::expand(NodeList &nodes, NodeList &into, int depth) {
  constexpr int maxDepth = 100;
  if (depth > maxDepth)
    return Refusal("functions and subgraphs are nested deeper than the limit "
                   "of " +
                   Twine(maxDepth));
  for (pb::NodeProto &node : nodes) {
    // A graph for a function may call that function, which is no recursion.
    for (pb::GraphProto *graph : getSubgraphs(node)) {
      NodeList inner;
      inner.Swap(graph->mutable_node());
      if (Objection objection =
              expand(inner, *graph->mutable_node(), depth + 1))
        return objection;
    }
    LocalFunction *callee = findCallee(node);
    if (!callee)
      *into.Add() = std::move(node);
    else if (Objection objection = inlineCall(node, *callee, into, depth))
      return objection;
  }
  return std::nullopt;
}

Objection FunctionInliner::run() {
  constexpr int defaultsField = 11, overloadField = 13;
  pb::ModelProto &proto = model.proto;
  for (const pb::FunctionProto &function : proto.functions()) {
    pb::FunctionProto header = function;
    header.clear_node();
    std::string wire = model.pack(header);
    LocalFunction &entry = functions[{function.domain(), function.name()}]
                                    [readField(wire, overloadField)];
    if (std::exchange(entry.proto, &function))
      return Refusal("function '" + function.name() + "' is defined twice");
    for (std::string &bytes : readFields(wire, defaultsField)) {
      pb::AttributeProto &attribute = entry.defaults.emplace_back();
      if (!model.unpack(Blob::own(std::move(bytes)), attribute))
        return Refusal("function '" + function.name() +
                       "' has a damaged attribute");
      if (Objection objection = loadTensors(attribute, path, model))
        return objection;
    }
    // A graph that only calls functions need not import the default set.
    if (int64_t own = findDefaultOpset(function);
        own && !findDefaultOpset(proto))
      proto.add_opset_import()->set_version(own);
  }
  opset = findDefaultOpset(proto);
  noteNames(*proto.mutable_graph());
  NodeList nodes;
  nodes.Swap(proto.mutable_graph()->mutable_node());
  Objection objection =
      expand(nodes, *proto.mutable_graph()->mutable_node(), 0);
  proto.clear_functions();
  return objection;
}

Objection inlineFunctions(Model &model, StringRef path) {
  if (model.proto.functions().empty())
    return std::nullopt;
  return FunctionInliner(model, path).run();
}

} // namespace mlir::nn::onnxio
