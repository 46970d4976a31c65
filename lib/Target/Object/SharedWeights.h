//===- SharedWeights.h - One block of weights for several processors ------===//

#ifndef NN_LIB_TARGET_OBJECT_SHAREDWEIGHTS_H
#define NN_LIB_TARGET_OBJECT_SHAREDWEIGHTS_H

#include "CPU/IR/CPUOps.h"

namespace mlir::nn::cpu {

class SharedWeights {
public:
  /// Moves the constants of a planned module behind those of earlier modules,
  /// or onto equal ones. Fails if the block gets too large.
  LogicalResult place(ModuleOp module);

private:
  struct Entry {
    ElementsAttr value;
    int64_t offset;
  };
  /// By their types, and a hash of their bytes.
  DenseMap<std::pair<Type, uint64_t>, Entry> entries;
  int64_t end = 0;
};

} // namespace mlir::nn::cpu

#endif // NN_LIB_TARGET_OBJECT_SHAREDWEIGHTS_H
