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

/// Takes a planned model to the LLVM dialect, with its parts side by side.
static LogicalResult lowerToLLVM(LoweredModel &model,
                                 const CPUPipelineOptions &options,
                                 CompileProgress &progress) {
  MLIRContext *context = model.code->getContext();
  PassManager emission(context), lowering(context);
  addCPUEmissionPasses(emission, options);
  addLLVMLoweringPasses(lowering.nest<ModuleOp>());
  progress.watch(emission);
  progress.watch(lowering);
  progress.watch(model);
  constexpr size_t kernelsForThread = 4;
  cpu::CompilerThreads threads(context,
                               model.kernels.size() / kernelsForThread);
  if (failed(emission.run(*model.code)))
    return failure();
  model.code = cpu::splitIntoParts(std::move(model.code));
  return lowering.run(*model.code);
}

/// Runs both pipelines, for each processor that the options name. With
/// `runsHere`, only for the one that this process can run.
static FailureOr<std::vector<LoweredModel>>
lowerModel(ModuleOp module, const CodegenOptions &options, bool runsHere,
           CompileProgress &progress) {
  MLIRContext *context = module.getContext();
  context->loadDialect<cpu::CPUDialect>();
  FailureOr<std::vector<std::string>> processors =
      splitProcessors(options.cpu, options.triple, runsHere, *context);
  if (failed(processors))
    return failure();
  FailureOr<cpu::Signature> signature =
      lowerToLinalg(module, options, progress);
  if (failed(signature))
    return failure();

  CPUPipelineOptions cpuOptions;
  cpuOptions.triple = options.triple;
  cpuOptions.winograd = options.winograd;
  cpuOptions.bf16 = options.bf16;
  cpuOptions.runtime = true;
  cpuOptions.threads = !options.singleThreaded;
  cpuOptions.profile = options.profile;
  std::vector<LoweredModel> variants;
  cpu::SharedWeights weights;
  for (const std::string &processor : *processors) {
    cpuOptions.cpu = processor;
    OwningOpRef<ModuleOp> code = module.clone();
    if (processor == processors->back())
      module.getBody()->clear();
    // The CPU pipeline pauses where the IR still says what the runtime needs.
    PassManager planning(context);
    addCPUPlanningPasses(planning, cpuOptions);
    progress.watch(planning);
    if (failed(planning.run(*code)) ||
        (runsHere && failed(checkRunsHere(*code))) ||
        (processors->size() > 1 && failed(weights.place(*code))))
      return failure();
    variants.emplace_back(std::move(code), *signature, options.name,
                          options.profile);
    if (failed(lowerToLLVM(variants.back(), cpuOptions, progress)))
      return failure();
  }
  return variants;
}

LogicalResult nn::compileToFile(ModuleOp module, StringRef path,
                                const CodegenOptions &options) {
  CompileProgress progress(module.getContext(), options);
  return cpu::writeLibrary(path, options.lld, *module.getContext(), [&] {
    return lowerModel(module, options, /*runsHere=*/false, progress);
  });
}

FailureOr<std::unique_ptr<JitModel>>
nn::compileInMemory(ModuleOp module, CodegenOptions options, unsigned threads) {
  options.singleThreaded |= threads == 1;
  CompileProgress progress(module.getContext(), options);
  FailureOr<std::vector<LoweredModel>> variants =
      lowerModel(module, options, /*runsHere=*/true, progress);
  if (failed(variants))
    return failure();
  return JitModel::create(variants->front(), threads);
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
