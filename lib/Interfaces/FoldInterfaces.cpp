//===- FoldInterfaces.cpp - How ops take part in folds --------------------===//

#include "nn/Interfaces/FoldInterfaces.h"

#include "nn/Interfaces/FoldInterfaces.cpp.inc"

using namespace mlir;
using namespace mlir::nn;

Crossing Crossing::keepingAxes(int64_t rank, ArrayRef<int64_t> mixedAxes) {
  Crossing crossing;
  for (int64_t axis = 0; axis < rank; ++axis)
    crossing.sourceAxes.push_back(llvm::is_contained(mixedAxes, axis) ? mixed
                                                                      : axis);
  return crossing;
}
