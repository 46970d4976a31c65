//===- Import.h - Imports a model whose file is open already --------------===//

#ifndef NN_LIB_TARGET_ONNX_IMPORT_H
#define NN_LIB_TARGET_ONNX_IMPORT_H

#include "Support/MappedFile.h"
#include "nn/Target/ONNX.h"

namespace mlir::nn {

/// As the public `importOnnx`. `path` locates external data, and names the file
/// in errors.
OwningOpRef<ModuleOp> importOnnx(const std::shared_ptr<MappedFile> &file,
                                 StringRef path, MLIRContext *context,
                                 const OnnxImportOptions &options = {});

} // namespace mlir::nn

#endif // NN_LIB_TARGET_ONNX_IMPORT_H
