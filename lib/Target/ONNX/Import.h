//===- Import.h - Imports a model whose file is open already --------------===//

#ifndef NN_LIB_TARGET_ONNX_IMPORT_H
#define NN_LIB_TARGET_ONNX_IMPORT_H

#include "Support/MappedFile.h"
#include "nn/Target/ONNX.h"

#include <vector>

namespace mlir::nn {

/// As the public `importOnnx`. `path` locates external data, and names the file
/// in errors. `dataFiles` gets the files of external data that were read.
OwningOpRef<ModuleOp> importOnnx(const std::shared_ptr<MappedFile> &file,
                                 StringRef path, MLIRContext *context,
                                 const OnnxImportOptions &options = {},
                                 std::vector<std::string> *dataFiles = nullptr);

namespace onnxio {
/// The external data files of the ONNX model at `path`; none if it is not one.
std::vector<std::string> findDataFiles(StringRef path);
} // namespace onnxio

} // namespace mlir::nn

#endif // NN_LIB_TARGET_ONNX_IMPORT_H
