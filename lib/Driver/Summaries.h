//===- Summaries.h - A model's outputs in a line or two -------------------===//

#ifndef NN_LIB_DRIVER_SUMMARIES_H
#define NN_LIB_DRIVER_SUMMARIES_H

#include "nn/Support/Tensor.h"

namespace mlir::nn {

void printSummary(raw_ostream &os, StringRef name, const Tensor &tensor);

/// How far each of `rounded`, from a run in bf16, is from its `exact` value.
void printDifferences(raw_ostream &os, ArrayRef<std::string> names,
                      ArrayRef<Tensor> rounded, ArrayRef<Tensor> exact);

} // namespace mlir::nn

#endif // NN_LIB_DRIVER_SUMMARIES_H
