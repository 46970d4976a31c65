//===- Jit.h - Loads a model's object into this process -------------------===//

#ifndef NN_LIB_TARGET_OBJECT_JIT_H
#define NN_LIB_TARGET_OBJECT_JIT_H

#include "Runtime/Interface.h"
#include "Target/Object/LoweredModel.h"

#include <memory>

namespace mlir::nn::cpu {

struct KernelProfile : StepSummary {
  /// The means over the runs since the last `resetProfile`. A kernel in a loop
  /// has several launches in a run. `flops` are those of the direct algorithm.
  double seconds = 0, launches = 0, flops = 0, bytes = 0;
};

class JitModel {
public:
  /// `threads` = 0 uses all cores. Takes the weights of `model`.
  static FailureOr<std::unique_ptr<JitModel>> create(LoweredModel &model,
                                                     unsigned threads);

  virtual ~JitModel() = default;

  virtual const Signature &getSignature() const = 0;
  virtual TargetAttr getTarget() const = 0;
  /// As `nn_model_call`. Takes one entry for each tensor of the signature.
  virtual LogicalResult call(const RuntimeTensor *inputs,
                             RuntimeTensor *outputs) = 0;
  /// Why the last call failed.
  virtual StringRef getError() const = 0;
  /// The kernels in the order they run. Empty without `profile`.
  virtual std::vector<KernelProfile> getProfile() const = 0;
  virtual void resetProfile() = 0;
};

} // namespace mlir::nn::cpu

#endif // NN_LIB_TARGET_OBJECT_JIT_H
