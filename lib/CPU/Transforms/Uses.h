//===- Uses.h - Which steps touch each buffer -----------------------------===//

#ifndef NN_LIB_CPU_TRANSFORMS_USES_H
#define NN_LIB_CPU_TRANSFORMS_USES_H

#include "CPU/IR/Access.h"
#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/SetVector.h"

namespace mlir::nn::cpu {

/// A buffer's own list of uses mixes its readers with its writers, and either
/// may be thousands. To change a step, remove it, change it, and add it again.
class Uses {
public:
  using Steps = llvm::SmallSetVector<Operation *, 2>;

  explicit Uses(ProgramOp program);

  void add(Operation *step);
  void remove(Operation *step);

  /// Readers are listed only for temporary buffers, and so not for an output.
  /// A change to any step ends the life of these lists.
  const Steps &getReaders(Value buffer) const { return find(readers, buffer); }
  const Steps &getWriters(Value buffer) const { return find(writers, buffer); }

  /// Moves each element of `from`'s buffer to its partner in `to`, if all steps
  /// can follow without losing a contiguous dimension.
  bool relocate(const View &from, const View &to);

private:
  const Steps &find(const DenseMap<Value, Steps> &lists, Value buffer) const {
    auto found = lists.find(buffer);
    return found == lists.end() ? none : found->second;
  }

  Steps none;
  DenseMap<Value, Steps> readers, writers;
};

/// Whether buffers have their offsets or threads their barriers. Any change of
/// lifetimes would make those wrong, so passes then leave the program alone.
bool isPlaced(ProgramOp program);

} // namespace mlir::nn::cpu

#endif // NN_LIB_CPU_TRANSFORMS_USES_H
