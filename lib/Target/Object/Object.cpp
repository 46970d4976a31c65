//===- Object.cpp - Runs LLVM on the kernels and the runtime --------------===//

#include "Target/Object/Object.h"

#include "CPU/Transforms/Processors.h"
#include "mlir/Target/LLVMIR/Dialect/Builtin/BuiltinToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Dialect/LLVMIR/LLVMToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Export.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/LegacyPassManager.h"
#include "llvm/IR/Module.h"
#include "llvm/Linker/Linker.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Pass.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Support/Format.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Target/TargetMachine.h"

namespace mlir::nn::cpu {

static std::unique_ptr<llvm::TargetMachine> createMachine(TargetAttr target) {
  llvm::Triple triple(target.getTriple());
  std::string message;
  return std::unique_ptr<llvm::TargetMachine>(
      llvm::TargetRegistry::lookupTarget(triple, message)
          ->createTargetMachine(triple, target.getCpu(), "", {},
                                llvm::Reloc::PIC_, llvm::CodeModel::Small));
}

static void setAttributes(llvm::Module &module, TargetAttr target) {
  SmallVector<std::string> features;
  for (StringRef name : llvm::split(target.getExtensions(), ','))
    if (!name.empty())
      features.push_back("+" + name.str());
  for (llvm::Function &function : module) {
    if (function.isDeclaration())
      continue;
    function.addFnAttr("target-cpu", target.getCpu());
    if (!features.empty())
      function.addFnAttr("target-features", llvm::join(features, ","));
    function.addFnAttr("tune-cpu", target.getTune());
    function.addFnAttr("prefer-vector-width",
                       std::to_string(32 * target.getLanes()));
    function.addFnAttr(llvm::Attribute::NoUnwind);
  }
}

/// As LLVM IR, the weights would cost many times their size in time and memory.
static void embedWeights(llvm::Module &module, StringRef path) {
  std::string escaped;
  llvm::raw_string_ostream os(escaped);
  for (unsigned char c : path)
    os << llvm::format("\\%03o", c);
  module.appendModuleInlineAsm(
      llvm::formatv(".pushsection .rodata.{0},\"a\"\n.balign {1}\n.local {0}\n"
                    "{0}:\n.incbin \"{2}\"\n.byte 0\n.popsection",
                    weightsSymbol, cacheLineBytes, escaped)
          .str());
}

/// The kernels are already unrolled and vectorized, so they only need tidying.
static llvm::Error optimize(llvm::Module &module,
                            llvm::TargetMachine &machine) {
  llvm::LoopAnalysisManager loops;
  llvm::FunctionAnalysisManager functions;
  llvm::CGSCCAnalysisManager components;
  llvm::ModuleAnalysisManager modules;
  llvm::PassBuilder builder(&machine);
  builder.registerModuleAnalyses(modules);
  builder.registerCGSCCAnalyses(components);
  builder.registerFunctionAnalyses(functions);
  builder.registerLoopAnalyses(loops);
  builder.crossRegisterProxies(loops, functions, components, modules);
  llvm::ModulePassManager passes;
  if (llvm::Error error = builder.parsePassPipeline(
          passes, "function(sroa,early-cse,instsimplify,simplifycfg,"
                  "loop(loop-rotate),simplifycfg,adce),globaldce"))
    return error;
  passes.run(module, modules);
  return llvm::Error::success();
}

namespace {
/// LLVM takes each function through all of its passes, and so to this last one.
struct CountFunctions : llvm::FunctionPass {
  CountFunctions(const llvm::Module &module, const LoweredModel &model)
      : FunctionPass(id), model(model),
        total(llvm::count_if(module, [](const llvm::Function &function) {
          return !function.isDeclaration();
        })) {}
  StringRef getPassName() const override { return "Count functions"; }
  void getAnalysisUsage(llvm::AnalysisUsage &usage) const override {
    usage.setPreservesAll();
  }
  bool runOnFunction(llvm::Function &) override {
    model.onProgress(++done, total);
    return false;
  }

  static inline char id = 0;
  const LoweredModel &model;
  int64_t total, done = 0;
};
} // namespace

FailureOr<std::string> emitObject(Variants variants,
                                  const ObjectOptions &options,
                                  llvm::raw_pwrite_stream &os) {
  const LoweredModel &model = variants.back();
  ModuleOp kernels = *model.code;
  registerBuiltinDialectTranslation(*kernels.getContext());
  registerLLVMDialectTranslation(*kernels.getContext());
  llvm::LLVMContext context;
  std::unique_ptr<llvm::TargetMachine> machine = createMachine(model.target);
  std::unique_ptr<llvm::Module> module;
  for (auto [index, variant] : llvm::enumerate(variants)) {
    std::unique_ptr<llvm::Module> part =
        translateModuleToLLVMIR(*variant.code, context, model.name);
    if (!part)
      return failure();
    part->setTargetTriple(machine->getTargetTriple());
    part->setDataLayout(machine->createDataLayout());
    // The runtime keeps its own, since it runs before the processor is checked.
    setAttributes(*part, variant.target);
    // So that its names cannot clash with the runtime's or another variant's.
    hideDefinitions(*part);
    llvm::Function *entry = part->getFunction("nn.main");
    entry->setName(getMainName(index));
    entry->setLinkage(llvm::GlobalValue::ExternalLinkage);
    if (!module)
      module = std::move(part);
    else if (llvm::Linker::linkModules(*module, std::move(part)))
      return emitError(kernels.getLoc(), "cannot link the processors' kernels");
  }
  std::string suffix;
  if (llvm::Error error =
          addRuntime(*module, variants, options).moveInto(suffix))
    return emitError(kernels.getLoc(), llvm::toString(std::move(error)));
  if (!options.weightsPath.empty())
    embedWeights(*module, options.weightsPath);
  if (llvm::Error error = optimize(*module, *machine))
    return emitError(kernels.getLoc(), llvm::toString(std::move(error)));

  llvm::legacy::PassManager passes;
  if (machine->addPassesToEmitFile(passes, os, nullptr,
                                   llvm::CodeGenFileType::ObjectFile))
    return emitError(kernels.getLoc(),
                     "LLVM cannot write objects for this target");
  if (model.onProgress)
    passes.add(new CountFunctions(*module, model));
  passes.run(*module);
  return suffix;
}

} // namespace mlir::nn::cpu
