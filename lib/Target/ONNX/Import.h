//===- Import.h - Imports a model whose file is open already --------------===//

#ifndef NN_LIB_TARGET_ONNX_IMPORT_H
#define NN_LIB_TARGET_ONNX_IMPORT_H

#include "Support/MappedFile.h"
#include "Support/ModelEdits.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "nn/Target/ONNX.h"

#include <vector>

namespace mlir::nn {

/// As the public `importOnnx`. `path` locates external data, and names the file
/// in errors. `dataFiles` gets the files of external data that were read.
OwningOpRef<ModuleOp> importOnnx(const std::shared_ptr<MappedFile> &file,
                                 StringRef path, MLIRContext *context,
                                 const OnnxImportOptions &options = {},
                                 std::vector<std::string> *dataFiles = nullptr,
                                 const ModelEdits &edits = {});

namespace onnxio {
/// The external data files of the ONNX model at `path`; none if it is not one.
std::vector<std::string> findDataFiles(StringRef path);

/// Copies what an imported function keeps only in packed form into attributes:
/// the names of its results' dimensions, its metadata as `metadataName`, and
/// its producer, name, version and the like as `aboutName`.
void exposeAnnotations(func::FuncOp function, StringRef metadataName,
                       StringRef aboutName);
} // namespace onnxio

} // namespace mlir::nn

#endif // NN_LIB_TARGET_ONNX_IMPORT_H
