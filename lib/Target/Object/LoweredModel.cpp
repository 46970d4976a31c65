//===- LoweredModel.cpp - A model's code, and what its runtime needs ------===//

#include "Target/Object/LoweredModel.h"

#include "CPU/Transforms/Processors.h"
#include "mlir/IR/DialectResourceBlobManager.h"

namespace mlir::nn::cpu {

LoweredModel::LoweredModel(OwningOpRef<ModuleOp> planned, Signature signature,
                           StringRef name, bool profile)
    : code(std::move(planned)), signature(std::move(signature)), name(name),
      profile(profile) {
  MemoryNeeds needs(*code);
  arenaBytes = needs.arena;
  scratchBytes = needs.scratch;
  weightBytes = needs.weights;
  for (ProgramOp program : code->getOps<ProgramOp>()) {
    target = program.getTarget();
    threaded = program.getThreaded();
    llvm::append_range(kernels, summarizeSteps(program));
    for (ConstantOp constant : program.getOps<ConstantOp>()) {
      auto user = dyn_cast<ConvOpInterface>(*constant->user_begin());
      if (constant.getValue().getNumElements() > 0)
        weights.push_back({int64_t(*constant.getOffset()), constant.getValue(),
                           user && user.isPacked()});
    }
  }
  target = keepUsedExtensions(target, *code);
  // Programs share equal constants.
  llvm::sort(weights, [](auto &a, auto &b) { return a.offset < b.offset; });
  weights.erase(
      llvm::unique(weights,
                   [](auto &a, auto &b) { return a.offset == b.offset; }),
      weights.end());
}

LoweredModel::LoweredModel(OwningOpRef<ModuleOp> code, Signature signature,
                           TargetAttr target)
    : code(std::move(code)), signature(std::move(signature)), target(target) {}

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
