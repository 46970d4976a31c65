//===- Registration.h - Adds nn-mlir to a compiler ------------------------===//

#ifndef NN_DRIVER_REGISTRATION_H
#define NN_DRIVER_REGISTRATION_H

namespace mlir {
class DialectRegistry;

namespace nn {

/// Adds the nn dialect, and all that the folds need to know about its ops and
/// about those of linalg and TOSA.
void registerNNDialect(DialectRegistry &registry);

/// Makes the folds and the lowering known to pass pipelines and to the command
/// line.
void registerNNPasses();

} // namespace nn
} // namespace mlir

#endif // NN_DRIVER_REGISTRATION_H
