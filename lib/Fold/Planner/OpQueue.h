//===- OpQueue.h - A worklist of ops, by priority -------------------------===//

#ifndef NN_LIB_FOLD_PLANNER_OPQUEUE_H
#define NN_LIB_FOLD_PLANNER_OPQUEUE_H

#include "mlir/IR/Operation.h"
#include "llvm/ADT/DenseSet.h"

#include <queue>

namespace mlir::nn {

/// A worklist that pops the op with the highest priority, and holds no op
/// twice.
class OpQueue {
public:
  void push(Operation *op, int64_t priority) {
    if (queued.insert(op).second)
      heap.emplace(priority, -int64_t(pushed++), op);
  }
  Operation *pop() {
    if (heap.empty())
      return nullptr;
    Operation *op = std::get<Operation *>(heap.top());
    heap.pop();
    queued.erase(op);
    return op;
  }

private:
  std::priority_queue<std::tuple<int64_t, int64_t, Operation *>> heap;
  DenseSet<Operation *> queued;
  size_t pushed = 0;
};

} // namespace mlir::nn

#endif // NN_LIB_FOLD_PLANNER_OPQUEUE_H
