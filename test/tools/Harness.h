//===- Harness.h - Checks that run under mlir-runner ----------------------===//

#ifndef NN_TEST_TOOLS_HARNESS_H
#define NN_TEST_TOOLS_HARNESS_H

#include "Reference/Reference.h"

namespace mlir::nn {

/// Adds `@harness` to the module of `function` unless it is there. Appends to
/// it a call of `function`, and assertions that each result is as expected,
/// within `tolerance` of its largest value. The checks are written in nn ops.
void addHarnessCheck(func::FuncOp function, ArrayRef<Tensor> arguments,
                     ArrayRef<Tensor> expected, double tolerance);

} // namespace mlir::nn

#endif // NN_TEST_TOOLS_HARNESS_H
