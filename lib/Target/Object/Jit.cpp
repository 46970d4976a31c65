//===- Jit.cpp - Loads a model's object into this process -----------------===//

#include "Target/Object/Jit.h"

#include "CPU/Transforms/Processors.h"
#include "Target/Object/Object.h"
#include "llvm/ExecutionEngine/Orc/AbsoluteSymbols.h"
#include "llvm/ExecutionEngine/Orc/LLJIT.h"
#include "llvm/Support/Memory.h"
#include "llvm/Support/SmallVectorMemoryBuffer.h"

using namespace mlir;
using namespace mlir::nn;
using namespace mlir::nn::cpu;

namespace {
class LoadedModel : public JitModel {
public:
  ~LoadedModel() override {
    if (handle)
      destroyHandle(handle);
  }

  llvm::Error load(LoweredModel &model,
                   MutableArrayRef<SmallVector<char, 0>> objects, int threads);

  const Signature &getSignature() const override { return signature; }
  TargetAttr getTarget() const override { return target; }
  LogicalResult call(const RuntimeTensor *inputs,
                     RuntimeTensor *outputs) override {
    ++runs;
    return success(callHandle(handle, inputs, outputs) == 0);
  }
  StringRef getError() const override { return getHandleError(handle); }
  std::vector<KernelProfile> getProfile() const override {
    std::vector<KernelProfile> means;
    double count = std::max<int64_t>(runs, 1);
    for (auto [kernel, row] : llvm::zip_equal(kernels, times))
      means.push_back({kernel, 1e-9 * row.nanoseconds / count,
                       row.launches / count, row.flops / count,
                       row.bytes / count});
    return means;
  }
  void resetProfile() override {
    runs = 0;
    llvm::fill(times, ProfileRow{});
  }

private:
  llvm::Error loadWeights(LoweredModel &model);
  template <typename Function>
  llvm::Error find(const std::string &name, Function *&function) {
    llvm::Expected<llvm::orc::ExecutorAddr> address = jit->lookup(name);
    if (address)
      function = address->toPtr<Function *>();
    return address.takeError();
  }

  Signature signature;
  TargetAttr target;
  llvm::sys::OwningMemoryBlock weights;
  std::unique_ptr<llvm::orc::LLJIT> jit;
  void *handle = nullptr;
  int (*callHandle)(void *, const RuntimeTensor *, RuntimeTensor *) = nullptr;
  const char *(*getHandleError)(void *) = nullptr;
  void (*destroyHandle)(void *) = nullptr;
  std::vector<StepSummary> kernels;
  /// The handle's total for each kernel.
  MutableArrayRef<ProfileRow> times;
  int64_t runs = 0;
};
} // namespace

llvm::Error LoadedModel::loadWeights(LoweredModel &model) {
  using llvm::sys::Memory;
  std::error_code error;
  weights = llvm::sys::OwningMemoryBlock(
      Memory::allocateMappedMemory(model.weightBytes + 1, nullptr,
                                   Memory::MF_READ | Memory::MF_WRITE, error));
  if (error)
    return llvm::errorCodeToError(error);
  model.takeWeights([&](int64_t offset, ArrayRef<char> bytes) {
    llvm::copy(bytes, static_cast<char *>(weights.base()) + offset);
  });
  return jit->getMainJITDylib().define(llvm::orc::absoluteSymbols(
      {{jit->mangleAndIntern(weightsSymbol),
        {llvm::orc::ExecutorAddr::fromPtr(weights.base()),
         llvm::JITSymbolFlags::Exported}}}));
}

llvm::Error LoadedModel::load(LoweredModel &model,
                              MutableArrayRef<SmallVector<char, 0>> objects,
                              int threads) {
  signature = model.signature;
  target = model.target;
  if (llvm::Error error = llvm::orc::LLJITBuilder().create().moveInto(jit))
    return error;
  if (llvm::Error error = loadWeights(model))
    return error;
  for (SmallVector<char, 0> &object : objects)
    if (llvm::Error error =
            jit->addObjectFile(std::make_unique<llvm::SmallVectorMemoryBuffer>(
                std::move(object), /*RequiresNullTerminator=*/false)))
      return error;

  void *(*createHandle)(int) = nullptr;
  if (llvm::Error error = find(model.name + "_create", createHandle))
    return error;
  if (llvm::Error error = find(model.name + "_call", callHandle))
    return error;
  if (llvm::Error error = find(model.name + "_error", getHandleError))
    return error;
  if (llvm::Error error = find(model.name + "_destroy", destroyHandle))
    return error;
  handle = createHandle(threads);
  if (!handle)
    return llvm::createStringError(
        "it needs %lld MiB of memory and a processor that runs %s code",
        static_cast<long long>(ceilDiv(model.arenaBytes, 1 << 20)),
        describeInstructions(model.target).c_str());
  if (!model.profile)
    return llvm::Error::success();
  ProfileRow *(*getTimes)(void *) = nullptr;
  if (llvm::Error error = find(model.name + "_times", getTimes))
    return error;
  kernels = model.kernels;
  times = {getTimes(handle), kernels.size()};
  return llvm::Error::success();
}

FailureOr<std::unique_ptr<JitModel>> JitModel::create(LoweredModel &model,
                                                      unsigned threads) {
  SmallVector<char, 0> object;
  llvm::raw_svector_ostream os(object);
  FailureOr<MachineCode> code = emitObjects(model, {}, os);
  if (failed(code))
    return failure();
  code->others.push_back(std::move(object));
  auto loaded = std::make_unique<LoadedModel>();
  if (llvm::Error error = loaded->load(model, code->others, threads))
    return emitError(model.code.get().getLoc(), "cannot start the model: ")
           << llvm::toString(std::move(error));
  return std::unique_ptr<JitModel>(std::move(loaded));
}
