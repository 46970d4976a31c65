//===- LoweredModel.cpp - A model's code, and what its runtime needs ------===//
// needs ===//

#include "Target/Object/LoweredModel.h"

#include "CPU/IR/Schedule.h"
#include "CPU/IR/Summary.h"
#include "mlir/IR/DialectResourceBlobManager.h"

namespace mlir::nn::cpu {

LoweredModel::LoweredModel(ProgramOp program, Signature signature,
                           StringRef name, bool profile)
    : code(program->getParentOfType<ModuleOp>()),
      signature(std::move(signature)), name(name), target(program.getTarget()),
      threaded(program.getThreaded()), profile(profile),
      arenaBytes(getArenaBytes(program)),
      scratchBytes(getScratchBytes(program)),
      weightBytes(getWeightBytes(program)) {
  for (Operation *step : program.getSteps()) {
    auto kernel = dyn_cast<KernelOpInterface>(step);
    kernels.push_back({describeStep(step), kernel ? kernel.getFlops() : 0});
  }
  for (ConstantOp constant : program.getOps<ConstantOp>()) {
    auto user = dyn_cast<ConvOpInterface>(*constant->user_begin());
    weights.push_back({int64_t(*constant.getOffset()), constant.getValue(),
                       user && user.isPacked()});
  }
  // An empty constant has the offset of the next one.
  llvm::sort(weights, [](const Weight &a, const Weight &b) {
    return std::pair(a.offset, a.value.getNumElements()) <
           std::pair(b.offset, b.value.getNumElements());
  });
}

void LoweredModel::takeWeights(
    function_ref<void(int64_t, ArrayRef<char>)> visit) {
  for (const Weight &weight : std::exchange(weights, {})) {
    Tensor data = Tensor::fromAttribute(weight.value)->expandSplat();
    visit(weight.offset, data.getBytes());
    data.dropMappedPages();
    auto resource = dyn_cast<DenseResourceElementsAttr>(weight.value);
    if (resource && weight.isPacked)
      resource.getRawHandle().getResource()->setBlob({});
  }
}

} // namespace mlir::nn::cpu
