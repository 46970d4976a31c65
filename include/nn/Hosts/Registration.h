//===- Registration.h - The folds on linalg, TOSA and StableHLO -----------===//

#ifndef NN_HOSTS_REGISTRATION_H
#define NN_HOSTS_REGISTRATION_H

namespace mlir {
class DialectRegistry;

namespace nn {

/// Lets the folds work on ops of linalg, TOSA, StableHLO, tensor, arith and
/// math, in any context that loads them. Needs no nn dialect;
/// `registerNNDialect` calls it.
void registerHostModels(DialectRegistry &registry);

/// Lets a tool without StableHLO parse, fold and print its generic form. It
/// adds only the dialects that `registry` lacks, so call it after adding your
/// own.
void registerStableHLOStandIn(DialectRegistry &registry);

} // namespace nn
} // namespace mlir

#endif // NN_HOSTS_REGISTRATION_H
