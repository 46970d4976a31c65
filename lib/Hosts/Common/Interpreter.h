//===- Interpreter.h - Computes a formula on constants --------------------===//
//
// Front ends compute a batch norm's scale in the IR, as gamma * rsqrt(variance
// + epsilon), and often broadcast it to the size of the data. The interpreter
// computes such a formula only along the axes where it varies.
//
//===----------------------------------------------------------------------===//

#ifndef NN_LIB_HOSTS_COMMON_INTERPRETER_H
#define NN_LIB_HOSTS_COMMON_INTERPRETER_H

#include "Hosts/Common/Formula.h"

namespace mlir::nn::hosts {

/// One step's values at consecutive points.
using Column = std::vector<double>;

/// Computes the `needed` steps at each point of `shape`, and hands them to
/// `consume` in row-major batches. `inputs` may be null where they are not
/// needed, and may have size 1 along any axis. Each step rounds to its type.
Objection
interpret(const Formula &formula, ArrayRef<Tensor> inputs,
          ArrayRef<int64_t> shape, const BitVector &needed,
          function_ref<void(int64_t offset, int64_t count, ArrayRef<Column>)>
              consume);

/// The smallest shape over which the `needed` steps take all their values: the
/// result's, with 1 along the axes that they do not depend on.
Outcome<SmallVector<int64_t>> getVaryingShape(const Formula &formula,
                                              ArrayRef<Tensor> inputs,
                                              const BitVector &needed);

/// The formula's result over that shape, in at most about `budget` steps.
Outcome<Tensor> evaluateCompactly(const Formula &formula,
                                  ArrayRef<Tensor> inputs, int64_t budget);

} // namespace mlir::nn::hosts

#endif // NN_LIB_HOSTS_COMMON_INTERPRETER_H
