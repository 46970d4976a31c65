//===- Object.cpp - Runs LLVM on the kernels and the runtime --------------===//

#include "Target/Object/Object.h"

#include "CPU/Transforms/Processors.h"
#include "mlir/Target/LLVMIR/Dialect/Builtin/BuiltinToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Dialect/LLVMIR/LLVMToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Export.h"
#include "llvm/AsmParser/Parser.h"
#include "llvm/IR/LegacyPassManager.h"
#include "llvm/IR/Module.h"
#include "llvm/Linker/Linker.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Support/Format.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/SourceMgr.h"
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

/// Hides all but the C interface, so that several models can be linked.
static void setAttributes(llvm::Module &module, const LoweredModel &model) {
  TargetAttr target = model.target;
  for (llvm::Function &function : module) {
    if (function.isDeclaration())
      continue;
    // What runs before the processor is checked must run on any.
    bool baseline =
        getX86Level(target) && function.hasFnAttribute("nn.baseline");
    function.addFnAttr("target-cpu", baseline ? "x86-64" : target.getCpu());
    function.addFnAttr("tune-cpu", target.getTune());
    function.addFnAttr("prefer-vector-width",
                       std::to_string(32 * target.getLanes()));
    function.addFnAttr(llvm::Attribute::NoUnwind);
    if (function.getName().starts_with("nn."))
      function.setLinkage(llvm::GlobalValue::InternalLinkage);
    if (function.getName().starts_with("nn.kernel") ||
        function.getName().starts_with("nn.steps"))
      function.addFnAttr(llvm::Attribute::NoInline);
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

LogicalResult emitObject(const LoweredModel &model, StringRef weightsPath,
                         llvm::raw_pwrite_stream &os) {
  ModuleOp kernels = model.code;
  registerBuiltinDialectTranslation(*kernels.getContext());
  registerLLVMDialectTranslation(*kernels.getContext());
  llvm::LLVMContext context;
  std::unique_ptr<llvm::Module> module =
      translateModuleToLLVMIR(kernels, context, model.name);
  if (!module)
    return failure();

  std::unique_ptr<llvm::TargetMachine> machine = createMachine(model.target);
  llvm::SMDiagnostic problem;
  std::unique_ptr<llvm::Module> runtime = llvm::parseAssemblyString(
      getRuntime(model, !weightsPath.empty()), problem, context);
  if (!runtime)
    return emitError(kernels.getLoc(), "invalid runtime: ")
           << problem.getMessage();
  for (llvm::Module *part : {module.get(), runtime.get()}) {
    part->setTargetTriple(machine->getTargetTriple());
    part->setDataLayout(machine->createDataLayout());
  }
  if (llvm::Linker::linkModules(*module, std::move(runtime)))
    return emitError(kernels.getLoc(),
                     "cannot link the kernels with the runtime");
  setAttributes(*module, model);
  if (!weightsPath.empty())
    embedWeights(*module, weightsPath);
  if (llvm::Error error = optimize(*module, *machine))
    return emitError(kernels.getLoc(), llvm::toString(std::move(error)));

  llvm::legacy::PassManager passes;
  if (machine->addPassesToEmitFile(passes, os, nullptr,
                                   llvm::CodeGenFileType::ObjectFile))
    return emitError(kernels.getLoc(),
                     "LLVM cannot write objects for this target");
  passes.run(*module);
  return success();
}

} // namespace mlir::nn::cpu
