//===- Compiler.h - From linalg on tensors to running code ----------------===//
//
// What the tools call. The input is a module whose entry function takes and
// returns statically shaped tensors, and holds only upstream dialects. Errors
// are reported as diagnostics on the module's context.
//
//===----------------------------------------------------------------------===//

#ifndef NN_LIB_CODEGEN_COMPILER_H
#define NN_LIB_CODEGEN_COMPILER_H

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/BuiltinTypes.h"
#include "mlir/IR/DialectRegistry.h"
#include "mlir/Support/LLVM.h"

#include <memory>
#include <string>
#include <vector>

namespace mlir::nn {

struct CodegenOptions {
  /// The prefix of the C interface's names. It must be a C identifier.
  std::string name = "nn_model";
  /// An LLVM processor name, or "avx512", "avx2" or "neon". Empty: the host's,
  /// or the baseline of `triple` if that is another architecture.
  std::string cpu;
  /// Empty: the host's.
  std::string triple;
  /// Run on the caller's thread alone, and so need no OpenMP runtime.
  bool singleThreaded = false;
  bool winograd = true;
  /// Time each kernel. Only the JIT does.
  bool profile = false;
};

/// An input or output. It is dense and row-major, and an i1 takes one byte.
struct TensorSpec {
  /// From `nn.name`, or else "input0", "output0" and so on.
  std::string name;
  RankedTensorType type;
};

struct ModelSignature {
  std::vector<TensorSpec> inputs;
  std::vector<TensorSpec> outputs;
};

/// The module's only public function with a body, or else its `@main`.
FailureOr<func::FuncOp> getEntryFunction(ModuleOp module);

/// Fails unless all inputs and outputs are statically shaped tensors.
FailureOr<ModelSignature> getModelSignature(ModuleOp module);

/// Adds the dialects and interfaces that code generation needs. The functions
/// below do so for the module's context themselves.
void registerCodegenDialects(DialectRegistry &registry);

/// Registers the passes that show the code generator's stages in `nn-opt`.
void registerCodegenPasses();

/// Writes an object file if `path` ends in ".o", and a shared library
/// otherwise, with the header beside it. A failure leaves existing files as
/// they were. `module` is consumed: its contents are unspecified afterwards.
LogicalResult compileToFile(ModuleOp module, StringRef path,
                            const CodegenOptions &options);

struct KernelProfile {
  /// The algorithm and the shapes, for people.
  std::string description;
  /// Of one run, counted as the direct algorithm would need them.
  int64_t flops = 0;
  /// The mean over the runs since the last `resetProfile`.
  double seconds = 0;
};

/// A model that is compiled into this process.
class JitModel {
public:
  /// `threads` = 0 uses all cores. Consumes `module` as `compileToFile` does.
  static FailureOr<std::unique_ptr<JitModel>>
  create(ModuleOp module, const CodegenOptions &options, int threads);

  virtual ~JitModel() = default;

  virtual const ModelSignature &getSignature() const = 0;
  /// Takes one pointer for each tensor of the signature.
  virtual LogicalResult run(ArrayRef<const void *> inputs,
                            ArrayRef<void *> outputs) = 0;
  /// The kernels in the order they run. Empty without `options.profile`.
  virtual std::vector<KernelProfile> getProfile() const = 0;
  virtual void resetProfile() = 0;
};

} // namespace mlir::nn

#endif // NN_LIB_CODEGEN_COMPILER_H
