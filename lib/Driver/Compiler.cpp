//===- Compiler.cpp - Runs the pipelines, for a file or for this process --===//

#include "Driver/Compiler.h"

#include "CPU/Transforms/MemoryLimits.h"
#include "CPU/Transforms/Processors.h"
#include "Driver/Model.h"
#include "Driver/Progress.h"
#include "Driver/Targets.h"
#include "Pipelines/Passes.h"
#include "Target/Object/Object.h"
#include "Target/Object/Parts.h"
#include "Target/Object/SharedWeights.h"
#include "mlir/Pass/PassInstrumentation.h"
#include "llvm/TargetParser/Triple.h"

using namespace mlir;
using namespace mlir::nn;
using cpu::JitModel;
using cpu::LoweredModel;

namespace {
/// Says on a terminal which step is running, and makes room for diagnostics.
class CompileProgress {
public:
  CompileProgress(MLIRContext *context, const CodegenOptions &options)
      : isOn(options.showProgress), makeRoom(context, [this](Diagnostic &) {
          line.clear();
          return failure();
        }) {}

  void watch(PassManager &passes) {
    if (isOn)
      passes.addInstrumentation(std::make_unique<PassWatcher>(line));
  }
  void watch(LoweredModel &model) {
    if (isOn)
      model.onProgress = [this](int64_t done, int64_t total) {
        line.show("Compiling: function " + Twine(done) + " of " + Twine(total));
      };
  }

private:
  struct PassWatcher : PassInstrumentation {
    explicit PassWatcher(Progress &line) : line(line) {}
    void runBeforePass(Pass *pass, Operation *) override {
      if (!pass->getArgument().empty())
        line.show("Compiling: " + pass->getArgument());
    }
    Progress &line;
  };

  bool isOn;
  Progress line;
  ScopedDiagnosticHandler makeRoom;
};
} // namespace

static LogicalResult checkRunsHere(ModuleOp module) {
  cpu::ProgramOp program = *module.getOps<cpu::ProgramOp>().begin();
  StringRef triple = program.getTarget().getTriple();
  if (!cpu::isHostArchitecture(triple))
    return emitToolError(*program.getContext())
           << "cannot run code for " << llvm::Triple(triple).getArchName()
           << " on this machine";
  return cpu::checkRoomToRun(module);
}

/// Runs `--nn-linalg-pipeline` on the entry function.
static FailureOr<cpu::Signature> lowerToLinalg(ModuleOp module,
                                               const CodegenOptions &options,
                                               CompileProgress &progress) {
  MLIRContext *context = module.getContext();
  if (!cpu::isCIdentifier(options.name))
    return emitToolError(*context)
           << "the name '" << options.name << "' is not a C identifier";
  FailureOr<func::FuncOp> entry = cpu::getEntryFunction(module);
  if (failed(entry) || failed(checkInputs(*entry)))
    return failure();
  // The options decide the target, whatever the file asks for.
  (*entry)->removeAttr(cpu::CPUDialect::TargetAttrHelper::getNameStr());
  DialectRegistry registry;
  registerPipelineDialects(registry);
  context->appendDialectRegistry(registry);

  LinalgPipelineOptions linalgOptions;
  linalgOptions.fuse = options.fuse;
  PassManager passes(context);
  buildLinalgPipeline(passes, linalgOptions);
  progress.watch(passes);
  if (failed(passes.run(module)))
    return failure();
  return cpu::getSignature(*entry);
}

using AddPasses = void(OpPassManager &, const CPUPipelineOptions &);

/// Runs a part of the CPU pipeline. `options` name one processor.
static LogicalResult runCPUPasses(AddPasses *add, ModuleOp module,
                                  const CodegenOptions &options,
                                  CompileProgress &progress) {
  CPUPipelineOptions cpuOptions;
  cpuOptions.cpu = options.cpu;
  cpuOptions.triple = options.triple;
  cpuOptions.winograd = options.winograd;
  cpuOptions.bf16 = options.bf16;
  cpuOptions.runtime = true;
  cpuOptions.threads = !options.singleThreaded;
  cpuOptions.profile = options.profile;
  cpuOptions.tuning = options.tuning;
  PassManager passes(module.getContext());
  add(passes, cpuOptions);
  progress.watch(passes);
  return passes.run(module);
}

/// Takes a planned model to the LLVM dialect, with its parts side by side.
static LogicalResult lowerToLLVM(LoweredModel &model,
                                 const CodegenOptions &options,
                                 CompileProgress &progress) {
  MLIRContext *context = model.code->getContext();
  constexpr size_t kernelsForThread = 4;
  cpu::CompilerThreads threads(context,
                               model.kernels.size() / kernelsForThread);
  if (failed(
          runCPUPasses(addCPUEmissionPasses, *model.code, options, progress)))
    return failure();
  model.code = cpu::splitIntoParts(std::move(model.code));
  PassManager lowering(context);
  addLLVMLoweringPasses(lowering.nest<ModuleOp>());
  progress.watch(lowering);
  progress.watch(model);
  return lowering.run(*model.code);
}

/// Runs both pipelines, for each processor that the options name.
static FailureOr<std::vector<LoweredModel>>
lowerModel(ModuleOp module, CodegenOptions options, CompileProgress &progress) {
  MLIRContext *context = module.getContext();
  context->loadDialect<cpu::CPUDialect>();
  FailureOr<std::vector<std::string>> processors = splitProcessors(
      options.cpu, options.triple, /*runsHere=*/false, *context);
  if (failed(processors))
    return failure();
  FailureOr<cpu::Signature> signature =
      lowerToLinalg(module, options, progress);
  if (failed(signature))
    return failure();

  std::vector<LoweredModel> variants;
  cpu::SharedWeights weights;
  for (const std::string &processor : *processors) {
    options.cpu = processor;
    OwningOpRef<ModuleOp> code = module.clone();
    if (processor == processors->back())
      module.getBody()->clear();
    // The CPU pipeline pauses where the IR still says what the runtime needs.
    if (failed(runCPUPasses(addCPUPlanningPasses, *code, options, progress)) ||
        (processors->size() > 1 && failed(weights.place(*code))))
      return failure();
    variants.emplace_back(std::move(code), *signature, options.name,
                          options.profile);
    if (failed(lowerToLLVM(variants.back(), options, progress)))
      return failure();
  }
  return variants;
}

LogicalResult nn::compileToFile(ModuleOp module, StringRef path,
                                const CodegenOptions &options) {
  CompileProgress progress(module.getContext(), options);
  return cpu::writeLibrary(path, options.lld, *module.getContext(), [&] {
    return lowerModel(module, options, progress);
  });
}

FailureOr<cpu::Signature> nn::lowerToKernels(ModuleOp module,
                                             CodegenOptions options) {
  MLIRContext *context = module.getContext();
  CompileProgress progress(context, options);
  context->loadDialect<cpu::CPUDialect>();
  FailureOr<std::vector<std::string>> processors =
      splitProcessors(options.cpu, options.triple, /*runsHere=*/true, *context);
  if (failed(processors))
    return failure();
  options.cpu = processors->front();
  FailureOr<cpu::Signature> signature =
      lowerToLinalg(module, options, progress);
  if (failed(signature) ||
      failed(runCPUPasses(addCPUFusionPasses, module, options, progress)))
    return failure();
  return signature;
}

FailureOr<std::unique_ptr<JitModel>>
nn::compileKernelsInMemory(OwningOpRef<ModuleOp> kernels,
                           const cpu::Signature &signature,
                           CodegenOptions options, unsigned threads) {
  options.singleThreaded |= threads == 1;
  CompileProgress progress(kernels->getContext(), options);
  if (failed(
          runCPUPasses(addCPUSchedulingPasses, *kernels, options, progress)) ||
      failed(checkRunsHere(*kernels)))
    return failure();
  LoweredModel model(std::move(kernels), signature, options.name,
                     options.profile);
  if (failed(lowerToLLVM(model, options, progress)))
    return failure();
  return JitModel::create(model, threads);
}

FailureOr<std::unique_ptr<JitModel>>
nn::compileInMemory(ModuleOp module, const CodegenOptions &options,
                    unsigned threads) {
  OwningOpRef<ModuleOp> code = module.clone();
  module.getBody()->clear();
  FailureOr<cpu::Signature> signature = lowerToKernels(*code, options);
  if (failed(signature))
    return failure();
  return compileKernelsInMemory(std::move(code), *signature, options, threads);
}

Invocation::Invocation(JitModel &model, ArrayRef<Tensor> given)
    : model(model), outputs(model.getSignature().outputs.size()) {
  for (const Tensor &argument : given) {
    const Tensor &whole = arguments.emplace_back(argument.expandSplat());
    inputs.push_back({const_cast<char *>(whole.getBytes().data()),
                      whole.getShape().data(), int32_t(whole.getShape().size()),
                      cpu::getTypeNumber(whole.getElementType())});
  }
}

SmallVector<Tensor> Invocation::getResults() const {
  SmallVector<Tensor> results;
  for (auto [output, spec] :
       llvm::zip_equal(outputs, model.getSignature().outputs)) {
    results.push_back(
        Tensor::allocate(spec.type.clone(ArrayRef(output.shape, output.rank))));
    MutableArrayRef<char> bytes = results.back().getMutableBytes();
    std::copy_n(static_cast<const char *>(output.data), bytes.size(),
                bytes.begin());
  }
  return results;
}
