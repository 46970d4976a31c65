//===- Edit.cpp - Fixes inputs and chooses outputs of an ONNX model -------===//

#include "Target/ONNX/Edit.h"

#include "Target/ONNX/Codec.h"
#include "Target/ONNX/Translate.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace mlir::nn::onnxio {

template <typename List, typename Predicate>
static void eraseEntries(List *list, Predicate isErased) {
  list->erase(llvm::remove_if(*list, isErased), list->end());
}

static void eraseInitializers(pb::GraphProto &graph,
                              function_ref<bool(StringRef)> isErased) {
  eraseEntries(graph.mutable_initializer(),
               [&](auto &tensor) { return isErased(tensor.name()); });
  eraseEntries(graph.mutable_sparse_initializer(),
               [&](auto &tensor) { return isErased(tensor.values().name()); });
}

static Objection fixInputValues(Model &model, const ModelEdits &edits,
                                MLIRContext *context) {
  pb::GraphProto &graph = *model.proto.mutable_graph();
  std::vector<std::string> names;
  SmallVector<Type> types;
  for (const pb::ValueInfoProto &input : graph.input()) {
    names.push_back(input.name());
    types.push_back(decodeType(input.type(), context));
  }
  auto values = edits.parseInputValues(names, types);
  if (!values)
    return values.getRefusal();
  llvm::StringSet<> fixed;
  for (const ModelEdits::InputValue &given : *values)
    fixed.insert(names[given.input]);
  eraseInitializers(graph,
                    [&](StringRef name) { return fixed.contains(name); });
  for (const auto &[input, value] : *values) {
    pb::TensorProto &tensor = *graph.add_initializer();
    tensor.set_name(names[input]);
    if (Objection objection =
            Encoder(model).encodeTensor(value.toDenseAttribute(), tensor))
      return objection;
    encodeType(value.getType(), *graph.mutable_input(input)->mutable_type());
  }
  // Before IR version 4 every initializer had to be listed as an input.
  if (model.proto.ir_version() >= 4)
    eraseEntries(graph.mutable_input(),
                 [&](auto &input) { return fixed.contains(input.name()); });
  return std::nullopt;
}

/// The names that the graph's outputs are computed from, with their own.
static llvm::StringSet<> findNeededNames(const pb::GraphProto &graph) {
  llvm::StringMap<const pb::NodeProto *> producers;
  for (const pb::NodeProto &node : graph.node())
    for (const std::string &name : node.output())
      producers[name] = &node;
  std::vector<StringRef> pending;
  for (const pb::ValueInfoProto &output : graph.output())
    pending.emplace_back(output.name());
  llvm::StringSet<> needed;
  while (!pending.empty()) {
    StringRef name = pending.back();
    pending.pop_back();
    if (name.empty() || !needed.insert(name).second)
      continue;
    if (const pb::NodeProto *node = producers.lookup(name)) {
      needed.insert_range(node->output());
      llvm::append_range(pending, listReads(*node));
    }
  }
  needed.erase("");
  return needed;
}

static Objection cutAtOutputs(pb::GraphProto &graph, const ModelEdits &edits) {
  std::vector<std::string> names;
  for (const pb::ValueInfoProto &input : graph.input())
    names.push_back(input.name());
  for (const pb::NodeProto &node : graph.node())
    for (const std::string &name : node.output())
      if (!name.empty())
        names.push_back(name);
  llvm::StringSet<> listed(llvm::from_range, names);
  for (const pb::ValueInfoProto &output : graph.output())
    if (listed.insert(output.name()).second)
      names.push_back(output.name());
  Outcome<std::vector<size_t>> chosen = edits.findOutputs(names);
  if (!chosen)
    return chosen.getRefusal();

  llvm::StringMap<const pb::ValueInfoProto *> declared;
  for (const auto *list :
       {&graph.value_info(), &graph.input(), &graph.output()})
    for (const pb::ValueInfoProto &info : *list)
      declared[info.name()] = &info;
  pb::GraphProto cut;
  llvm::StringSet<> outputs;
  for (size_t place : *chosen) {
    pb::ValueInfoProto &output = *cut.add_output();
    if (const pb::ValueInfoProto *info = declared.lookup(names[place]))
      output = *info;
    output.set_name(names[place]);
    outputs.insert(names[place]);
  }
  // An old output that is still computed keeps its declared type.
  graph.mutable_value_info()->MergeFrom(graph.output());
  *graph.mutable_output() = cut.output();

  llvm::StringSet<> needed = findNeededNames(graph);
  auto isUnused = [&](StringRef name) { return !needed.contains(name); };
  eraseEntries(graph.mutable_node(), [&](auto &node) {
    return llvm::all_of(node.output(), isUnused);
  });
  eraseInitializers(graph, isUnused);
  eraseEntries(graph.mutable_input(),
               [&](auto &input) { return isUnused(input.name()); });
  eraseEntries(graph.mutable_value_info(), [&](auto &info) {
    return isUnused(info.name()) || outputs.contains(info.name());
  });
  eraseEntries(graph.mutable_quantization_annotation(),
               [&](auto &note) { return isUnused(note.tensor_name()); });
  return std::nullopt;
}

Objection editModel(Model &model, const ModelEdits &edits,
                    MLIRContext *context) {
  if (edits.inputValues.empty() && edits.outputs.empty())
    return std::nullopt;
  if (model.proto.training_info_size() > 0)
    return Refusal("the model has training steps, so its inputs and outputs "
                   "cannot change");
  if (Objection objection = fixInputValues(model, edits, context))
    return objection;
  return edits.outputs.empty()
             ? std::nullopt
             : cutAtOutputs(*model.proto.mutable_graph(), edits);
}

Objection ModelHandle::edit(const ModelEdits &edits, MLIRContext *context) {
  if (Objection objection = editModel(*model, edits, context))
    return objection;
  if (edits.outputs.empty())
    return std::nullopt;
  // A file must declare the types of its outputs.
  auto module = importModel(*model, context, {});
  if (!module)
    return module.getRefusal();
  func::FuncOp function = *(*module)->getOps<func::FuncOp>().begin();
  for (auto [output, type] :
       llvm::zip_equal(*model->proto.mutable_graph()->mutable_output(),
                       function.getResultTypes()))
    if (pb::TypeProto encoded;
        !output.type().tensor_type().has_shape() && encodeType(type, encoded))
      *output.mutable_type() = encoded;
  return std::nullopt;
}

} // namespace mlir::nn::onnxio
