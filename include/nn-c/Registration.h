//===- Registration.h - Adds nn-mlir to a compiler, from C ----------------===//

#ifndef NN_C_REGISTRATION_H
#define NN_C_REGISTRATION_H

#include "mlir-c/IR.h"

#ifdef __cplusplus
extern "C" {
#endif

/// Declares `mlirGetDialectHandle__nn__`. Inserting or loading the dialect also
/// lets the folds work on linalg and TOSA.
MLIR_DECLARE_CAPI_DIALECT_REGISTRATION(NN, nn);

/// Lets the folds work on linalg and TOSA, without the nn dialect.
MLIR_CAPI_EXPORTED void mlirNNRegisterHostModels(MlirDialectRegistry registry);

/// Makes the folds and the lowering known to `mlirParsePassPipeline`.
MLIR_CAPI_EXPORTED void mlirNNRegisterPasses(void);

#ifdef __cplusplus
}
#endif

#endif // NN_C_REGISTRATION_H
