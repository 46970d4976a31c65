//===- OnnxFlags.h - The options that nn-fold and nn-translate share ------===//

#ifndef NN_LIB_DRIVER_ONNXFLAGS_H
#define NN_LIB_DRIVER_ONNXFLAGS_H

#include "Driver/Tool.h"
#include "nn/Target/ONNX.h"

namespace mlir::nn {

struct OnnxFlags {
  /// Emits an error on failure.
  FailureOr<OnnxImportOptions> getImportOptions(MLIRContext &context) const {
    auto shapes = parseInputShapes(inputShapes, context);
    if (failed(shapes))
      return failure();
    OnnxImportOptions options;
    options.freezeInitializers = freeze;
    for (const InputShape &shape : *shapes)
      options.inputShapes[shape.name] = shape.sizes;
    return options;
  }

  llvm::cl::cat category{getToolCategory()};
  llvm::cl::list<std::string> inputShapes{
      "input-shape", llvm::cl::desc("Fix an input's dynamic sizes"),
      llvm::cl::value_desc("x=1x3x224x224"), category};
  llvm::cl::opt<bool> freeze{
      "freeze-initializers",
      llvm::cl::desc("Treat initializers that are also inputs as constants"),
      category};
  llvm::cl::opt<bool> singleFile{
      "single-file", llvm::cl::desc("Embed the weights in the ONNX file"),
      category};
};

} // namespace mlir::nn

#endif // NN_LIB_DRIVER_ONNXFLAGS_H
