//===- Pipeline.h - From a model's file to the code generator -------------===//
//
// What nn-compile and nn-run share. Failures are reported as diagnostics.
//
//===----------------------------------------------------------------------===//

#ifndef NN_LIB_DRIVER_PIPELINE_H
#define NN_LIB_DRIVER_PIPELINE_H

#include "Codegen/Compiler.h"
#include "Driver/Tool.h"
#include "Reference/Reference.h"
#include "mlir/IR/OwningOpRef.h"

namespace mlir::nn {

/// The command-line options of both tools.
struct PipelineFlags {
  PipelineFlags();

  /// Reads ONNX or MLIR, and applies `--input-shape`. Null on failure.
  OwningOpRef<ModuleOp> load(MLIRContext &context) const;
  /// Fails if writing one of `paths` would replace the model or its weights.
  LogicalResult checkOutputs(ArrayRef<StringRef> paths,
                             MLIRContext &context) const;
  CodegenOptions getCodegenOptions() const;

  llvm::cl::opt<std::string> model;
  llvm::cl::list<std::string> inputShapes;
  llvm::cl::opt<bool> noFuse, noWinograd;
  llvm::cl::opt<std::string> cpu;
};

/// From `nn.name`, or else "input0" and so on.
std::string getInputName(func::FuncOp function, unsigned index);

/// Gives the entry function's arguments these types, and updates the others.
LogicalResult setInputTypes(ModuleOp module, ArrayRef<Type> types);

/// Fails, and names each dynamic size, unless all inputs are static tensors.
LogicalResult checkStaticInputs(func::FuncOp function);

/// Expands ONNX's operators, evaluates constants, folds if `fuse` is set, and
/// lowers to linalg. `arguments` may hold the inputs of the only run; they are
/// used where a shape depends on an input's values.
LogicalResult lowerModel(ModuleOp module, bool fuse,
                         ArrayRef<Tensor> arguments = {});

/// The buffers for running a compiled model.
class Invocation {
public:
  /// `given` has the types of the model's signature.
  Invocation(JitModel &model, ArrayRef<Tensor> given);

  LogicalResult run() { return model.run(inputs, outputs); }
  const Tensors &getResults() const { return results; }

private:
  JitModel &model;
  Tensors arguments, results;
  SmallVector<const void *> inputs;
  SmallVector<void *> outputs;
};

} // namespace mlir::nn

#endif // NN_LIB_DRIVER_PIPELINE_H
