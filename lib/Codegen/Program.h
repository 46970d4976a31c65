//===- Program.h - The five stages, put together --------------------------===//

#ifndef NN_LIB_CODEGEN_PROGRAM_H
#define NN_LIB_CODEGEN_PROGRAM_H

#include "Codegen/Compiler.h"
#include "Codegen/Kernels/Kernel.h"
#include "Codegen/Plan/Plan.h"
#include "Codegen/Target.h"
#include "mlir/IR/OwningOpRef.h"

#include <memory>
#include <vector>

namespace mlir::nn::cpu {

/// Prepares a context for `Program`, outside of any pass.
void loadDialects(MLIRContext &context);

/// A model on its way to machine code. It refers to the module it came from.
class Program {
public:
  /// Runs stages 1 to 4.
  static FailureOr<std::unique_ptr<Program>>
  create(ModuleOp module, const CodegenOptions &options);

  /// Stage 5: a module with the kernels, and with a function that each thread
  /// of a run calls:
  ///
  ///   @nn.steps(thread, threads, claims, scratch, arena, weights, inputs,
  ///             outputs, times)
  OwningOpRef<ModuleOp> emit();

  /// Says what kernel `step` does, for people.
  std::string describe(size_t step) const;
  void print(raw_ostream &os) const;
  /// Visits the constants in the order of their offsets among the weights, and
  /// lets go of each. Emitting kernels does not need them.
  void takeWeights(function_ref<void(int64_t, ArrayRef<char>)> visit);

  CodegenOptions options;
  Target target;
  ModelSignature signature;
  Plan plan;
  /// One for each node.
  std::vector<std::unique_ptr<Kernel>> kernels;
  /// Of each kernel, as the model was written.
  std::vector<int64_t> flops;
  int64_t weightBytes = 0;
  /// For each thread.
  int64_t scratchBytes = 0;

private:
  explicit Program(Location loc) : loc(loc) {}

  void chooseKernels();
  void placeWeights();

  Location loc;
  std::vector<std::string> shapes;
  std::vector<Buffer *> weights;
};

} // namespace mlir::nn::cpu

#endif // NN_LIB_CODEGEN_PROGRAM_H
