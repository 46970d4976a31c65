//===- Order.cpp - Puts a graph's nodes in an order that can run ----------===//

#include "Target/ONNX/Translate.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/ADT/StringSet.h"

namespace mlir::nn::onnxio {

void forEachSubgraph(const pb::NodeProto &node,
                     function_ref<void(const pb::GraphProto &)> visit) {
  for (const pb::AttributeProto &attribute : node.attribute()) {
    if (attribute.type() == pb::AttributeProto::GRAPH)
      visit(attribute.g());
    if (attribute.type() == pb::AttributeProto::GRAPHS)
      for (const pb::GraphProto &graph : attribute.graphs())
        visit(graph);
  }
}

std::string describeNode(const pb::NodeProto &node) {
  bool byOutput = node.name().empty() && node.output_size() > 0;
  return node.op_type() + " '" + (byOutput ? node.output(0) : node.name()) +
         "'";
}

std::vector<StringRef> listReads(const pb::NodeProto &node) {
  std::vector<StringRef> reads(node.input().begin(), node.input().end());
  forEachSubgraph(node, [&](const pb::GraphProto &graph) {
    llvm::StringSet<> local;
    for (const pb::ValueInfoProto &input : graph.input())
      local.insert(input.name());
    for (const pb::TensorProto &initializer : graph.initializer())
      local.insert(initializer.name());
    for (const pb::NodeProto &inner : graph.node())
      local.insert_range(inner.output());
    for (const pb::NodeProto &inner : graph.node())
      for (StringRef name : listReads(inner))
        if (!local.contains(name))
          reads.push_back(name);
    for (const pb::ValueInfoProto &output : graph.output())
      if (!local.contains(output.name()))
        reads.emplace_back(output.name());
  });
  return reads;
}

Outcome<std::vector<const pb::NodeProto *>>
sortNodes(const pb::GraphProto &graph) {
  llvm::StringMap<int> producers;
  for (int index = 0; index < graph.node_size(); ++index)
    for (const std::string &name : graph.node(index).output())
      if (!name.empty() && !producers.try_emplace(name, index).second)
        return Refusal("tensor '" + name + "' is defined twice");

  enum State : char { New, Open, Done };
  std::vector<State> states(graph.node_size(), New);
  std::vector<const pb::NodeProto *> order;
  // Graphs are too deep for recursion.
  std::vector<int> stack;
  for (int index = graph.node_size(); index-- > 0;)
    stack.push_back(index);
  while (!stack.empty()) {
    int index = stack.back();
    const pb::NodeProto &node = graph.node(index);
    if (states[index] != New) {
      if (std::exchange(states[index], Done) == Open)
        order.push_back(&node);
      stack.pop_back();
      continue;
    }
    states[index] = Open;
    for (StringRef name : listReads(node)) {
      auto producer = producers.find(name);
      if (producer == producers.end() || states[producer->second] == Done)
        continue;
      if (states[producer->second] == Open)
        return Refusal("the graph has a cycle: " + describeNode(node) +
                       " reads '" + name + "', which depends on it");
      stack.push_back(producer->second);
    }
  }
  return order;
}

} // namespace mlir::nn::onnxio
