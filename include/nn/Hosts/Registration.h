//===- Registration.h - The folds on linalg and TOSA ----------------------===//

#ifndef NN_HOSTS_REGISTRATION_H
#define NN_HOSTS_REGISTRATION_H

namespace mlir {
class DialectRegistry;

namespace nn {

/// Lets the folds work on ops of linalg, TOSA, tensor, arith and math, in any
/// context that loads them. Needs no nn dialect; `registerNNDialect` calls it.
void registerHostModels(DialectRegistry &registry);

} // namespace nn
} // namespace mlir

#endif // NN_HOSTS_REGISTRATION_H
