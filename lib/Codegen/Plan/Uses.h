//===- Uses.h - Which nodes touch each buffer -----------------------------===//

#ifndef NN_LIB_CODEGEN_PLAN_USES_H
#define NN_LIB_CODEGEN_PLAN_USES_H

#include "Codegen/Plan/Plan.h"
#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/SetVector.h"

namespace mlir::nn::cpu {

/// To change a node, remove it, change it, and add it again.
class Uses {
public:
  using Nodes = llvm::SmallSetVector<Node *, 2>;

  explicit Uses(Plan &plan) {
    for (std::unique_ptr<Node> &node : plan.nodes)
      add(*node);
  }

  void add(Node &node) {
    for (View *view : node.getReads())
      if (view->buffer->kind == Buffer::Arena)
        readers[view->buffer].insert(&node);
    for (View *view : node.getWrites())
      writers[view->buffer].insert(&node);
  }
  void remove(Node &node) {
    for (View *view : node.getReads())
      readers[view->buffer].remove(&node);
    for (View *view : node.getWrites())
      writers[view->buffer].remove(&node);
  }
  /// Leaves `node` without an effect, for `Plan::removeDeadNodes` to drop.
  void erase(Node &node) {
    remove(node);
    node.output = {};
  }

  /// Only arena buffers have readers.
  /// A change to any node ends the life of these lists.
  const Nodes &getReaders(Buffer *buffer) const {
    return find(readers, buffer);
  }
  const Nodes &getWriters(Buffer *buffer) const {
    return find(writers, buffer);
  }

private:
  const Nodes &find(const DenseMap<Buffer *, Nodes> &lists,
                    Buffer *buffer) const {
    auto found = lists.find(buffer);
    return found == lists.end() ? none : found->second;
  }

  Nodes none;
  DenseMap<Buffer *, Nodes> readers, writers;
};

} // namespace mlir::nn::cpu

#endif // NN_LIB_CODEGEN_PLAN_USES_H
