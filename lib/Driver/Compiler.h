//===- Compiler.h - Runs the pipelines, for a file or for this process ----===//
//
// Errors are reported as diagnostics on the module's context, and the module's
// contents are unspecified after each of these calls.
//
//===----------------------------------------------------------------------===//

#ifndef NN_LIB_DRIVER_COMPILER_H
#define NN_LIB_DRIVER_COMPILER_H

#include "Target/Object/Jit.h"
#include "nn/Support/Tensor.h"

#include <string>

namespace mlir::nn {

struct CodegenOptions {
  /// The prefix of the C interface's names. It must be a C identifier.
  std::string name = "nn_model";
  /// As in `CPUPipelineOptions`, but `cpu` may be a list.
  std::string cpu, triple;
  /// Run on the caller's thread alone.
  bool singleThreaded = false;
  bool fuse = true, winograd = true, bf16 = false;
  /// The path of a tuning file, if there is one.
  std::string tuning;
  /// As in `cpu::LinkJob`.
  std::string lld;
  /// Time each kernel. Only the JIT can.
  bool profile = false;
  /// Show a status line on a terminal.
  bool showProgress = false;
};

/// Writes an object file or a shared library, and the header beside it.
LogicalResult compileToFile(ModuleOp module, StringRef path,
                            const CodegenOptions &options);

/// `threads` = 0 uses all cores.
FailureOr<std::unique_ptr<cpu::JitModel>>
compileInMemory(ModuleOp module, const CodegenOptions &options,
                unsigned threads);

/// The first half of `compileInMemory`, after which `module` has kernels
/// without schedules. The second half can then run on any number of copies.
FailureOr<cpu::Signature> lowerToKernels(ModuleOp module,
                                         CodegenOptions options);
FailureOr<std::unique_ptr<cpu::JitModel>>
compileKernelsInMemory(OwningOpRef<ModuleOp> kernels,
                       const cpu::Signature &signature, CodegenOptions options,
                       unsigned threads);

/// The arguments and results of a call of a compiled model.
class Invocation {
public:
  /// `given` has a tensor for each input of the model's signature.
  Invocation(cpu::JitModel &model, ArrayRef<Tensor> given);

  /// On failure, the model has the reason.
  LogicalResult run() { return model.call(inputs.data(), outputs.data()); }
  /// Copies of the last run's outputs.
  SmallVector<Tensor> getResults() const;

private:
  cpu::JitModel &model;
  SmallVector<Tensor> arguments;
  SmallVector<RuntimeTensor> inputs, outputs;
};

} // namespace mlir::nn

#endif // NN_LIB_DRIVER_COMPILER_H
