//===- ONNX.h - Reads and writes ONNX models ------------------------------===//

#ifndef NN_TARGET_ONNX_H
#define NN_TARGET_ONNX_H

#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/OwningOpRef.h"

#include <map>
#include <set>
#include <string>

namespace mlir::nn {

struct OnnxImportOptions {
  /// Sizes for the named inputs. The empty name stands for a model's only
  /// input, and a dynamic entry leaves that size as the model declares it.
  std::map<std::string, SmallVector<int64_t>> inputShapes;
  /// Makes constants of the initializers that a caller could override.
  bool freezeInitializers = false;
  /// Tensors whose names and values must survive the folds.
  std::set<std::string> keptTensors;
  /// Replaces calls of the model's own functions by their bodies, which
  /// compiling needs. Otherwise they are opaque, and can be written back.
  bool inlineFunctions = false;
};

struct OnnxExportOptions {
  /// Embeds the weights, even if the model came with external data.
  bool singleFile = false;
};

/// Teaches the folds about the ONNX operators that travel as `nn.opaque`.
void registerOnnxModels(DialectRegistry &registry);

/// Reads the model at `path`, or standard input for "-", into a module with one
/// function, @main. Large weights view the mapped files. Emits an error and
/// returns null if the model cannot be read.
///
/// `context` should have had `registerNNDialect`, since shape arithmetic is
/// evaluated through the interfaces that it adds.
OwningOpRef<ModuleOp> importOnnx(StringRef path, MLIRContext *context,
                                 const OnnxImportOptions &options = {});

/// Writes @main, or the module's only function, to `path`, or to standard
/// output for "-". Emits an error and leaves existing files alone on failure.
LogicalResult exportOnnx(ModuleOp module, StringRef path,
                         const OnnxExportOptions &options = {});

} // namespace mlir::nn

#endif // NN_TARGET_ONNX_H
