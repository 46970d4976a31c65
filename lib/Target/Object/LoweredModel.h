//===- LoweredModel.h - A model's code, and what its runtime needs --------===//

#ifndef NN_LIB_TARGET_OBJECT_LOWEREDMODEL_H
#define NN_LIB_TARGET_OBJECT_LOWEREDMODEL_H

#include "CPU/IR/CPUOps.h"
#include "CPU/IR/Signature.h"
#include "CPU/IR/Summary.h"

#include <functional>
#include <string>
#include <vector>

namespace mlir::nn::cpu {

class LoweredModel {
public:
  /// Notes the facts about the planned programs that their lowering does not
  /// keep. Lower `code` before going on.
  LoweredModel(OwningOpRef<ModuleOp> code, Signature signature, StringRef name,
               bool profile);
  /// For code that has `@nn.main` already, and needs no weights and no arena.
  LoweredModel(OwningOpRef<ModuleOp> code, Signature signature,
               TargetAttr target);

  /// Visits the constants in the order of their offsets, and lets go of each.
  /// As LLVM IR they would cost many times their size in time and memory.
  void takeWeights(function_ref<void(int64_t, ArrayRef<char>)> visit);

  /// Once lowered, it is what `splitIntoParts` makes. The first part holds
  /// `@nn.main`.
  OwningOpRef<ModuleOp> code;
  Signature signature;
  /// The prefix of the C interface's names.
  std::string name = "nn_model";
  /// With only the extensions that the code needs.
  TargetAttr target;
  bool threaded = true, profile = false;
  /// The static part of the arena, and the scratch memory of each thread.
  int64_t arenaBytes = 0, scratchBytes = 0, weightBytes = 0;
  std::vector<StepSummary> kernels;
  /// If set, hears of each function for which LLVM has made machine code.
  /// The calls come from any thread, but one at a time.
  std::function<void(int64_t done, int64_t total)> onProgress;

private:
  struct Weight {
    int64_t offset;
    ElementsAttr value;
    /// Whether packing made it, so that no other IR has it.
    bool isPacked;
  };
  std::vector<Weight> weights;
};

} // namespace mlir::nn::cpu

#endif // NN_LIB_TARGET_OBJECT_LOWEREDMODEL_H
