//===- Arith.h - arith and math in the folds ------------------------------===//
//
// These ops appear in two places: on scalars in the body of a linalg op, and on
// whole tensors. There, arithmetic with a constant can be folded away. It
// absorbs nothing itself, since arith does not broadcast and a new constant
// would be as large as the data.
//
//===----------------------------------------------------------------------===//

#ifndef NN_LIB_HOSTS_ARITH_ARITH_H
#define NN_LIB_HOSTS_ARITH_ARITH_H

#include "Hosts/Common/Formula.h"

namespace mlir::nn::hosts {

/// Attaches the models when a context loads either dialect.
void registerArithModels(DialectRegistry &registry);

/// Appends what `op` does to one element of each of `arguments`: an unknown
/// step, unless it is one of the ops of arith and math that we know, or a
/// cf.assert.
unsigned appendArithOp(Formula &formula, Operation *op,
                       ArrayRef<unsigned> arguments);

} // namespace mlir::nn::hosts

#endif // NN_LIB_HOSTS_ARITH_ARITH_H
