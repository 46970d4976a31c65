//===- Model.h - Loads a model, and fixes the sizes of its inputs ---------===//
//
// What nn-compile and nn-run share. Failures are reported as diagnostics.
//
//===----------------------------------------------------------------------===//

#ifndef NN_LIB_DRIVER_MODEL_H
#define NN_LIB_DRIVER_MODEL_H

#include "Driver/Compiler.h"
#include "Driver/EditFlags.h"
#include "Driver/Tool.h"
#include "mlir/IR/OwningOpRef.h"

namespace mlir::nn {

enum class Precision { F32, BF16 };

/// The command-line options of both tools.
struct ModelFlags {
  ModelFlags();

  /// Reads ONNX or MLIR, and applies the flags that change it. Null on failure.
  OwningOpRef<ModuleOp> load(MLIRContext &context) const;
  /// Fails if writing one of `paths` would replace the model or its weights.
  LogicalResult checkOutputs(ArrayRef<StringRef> paths,
                             MLIRContext &context) const;
  CodegenOptions getCodegenOptions() const;
  /// Where an ONNX model has its external data. Empty if it cannot be read.
  std::vector<std::string> findDataFiles() const;

  llvm::cl::opt<std::string> model;
  llvm::cl::list<std::string> inputShapes, typicalShapes;
  EditFlags edits;
  llvm::cl::opt<bool> noFuse, noWinograd;
  llvm::cl::opt<std::string> processor;
  llvm::cl::opt<Precision> precision;
  llvm::cl::opt<std::string> tuning;
};

/// From `nn.name`, or else "input0" and so on.
std::string getInputName(func::FuncOp function, unsigned index);

/// Gives the entry function's arguments these types, and updates the others.
LogicalResult setInputTypes(ModuleOp module, ArrayRef<Type> types);

/// Fails unless all inputs are ranked tensors of numbers.
LogicalResult checkInputs(func::FuncOp function);

/// The inputs' static or typical types. Fails, and names each dynamic size, if
/// one has neither. `otherFlags` are those that would help, beside
/// --input-shape.
FailureOr<SmallVector<RankedTensorType>> getExampleTypes(func::FuncOp function,
                                                         StringRef otherFlags);

/// Applies `--input-value` and `--outputs` to a model in MLIR.
LogicalResult applyEdits(ModuleOp module, const ModelEdits &edits);

} // namespace mlir::nn

#endif // NN_LIB_DRIVER_MODEL_H
