//===- Object.cpp - Runs LLVM on the kernels and the runtime --------------===//
//
// Each part of a model is translated and compiled in an LLVM context of its
// own, and so on a thread of its own. The first parts of all variants share one
// with the runtime.
//
//===----------------------------------------------------------------------===//

#include "Target/Object/Object.h"

#include "CPU/Transforms/Processors.h"
#include "Target/Object/Parts.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/IR/Threading.h"
#include "mlir/Target/LLVMIR/Dialect/Builtin/BuiltinToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Dialect/LLVMIR/LLVMToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Export.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Bitcode/BitcodeReader.h"
#include "llvm/Bitcode/BitcodeWriter.h"
#include "llvm/IR/LegacyPassManager.h"
#include "llvm/IR/Module.h"
#include "llvm/Linker/Linker.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Pass.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Support/Format.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/xxhash.h"
#include "llvm/Target/TargetMachine.h"

#include <mutex>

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
  explicit CountFunctions(function_ref<void()> count)
      : FunctionPass(id), count(count) {}
  StringRef getPassName() const override { return "Count functions"; }
  void getAnalysisUsage(llvm::AnalysisUsage &usage) const override {
    usage.setPreservesAll();
  }
  bool runOnFunction(llvm::Function &) override {
    count();
    return false;
  }

  static inline char id = 0;
  function_ref<void()> count;
};

/// What becomes one object.
struct Unit {
  /// Pairs of a variant's number and one of its parts.
  SmallVector<std::pair<size_t, ModuleOp>, 1> sources;
  std::unique_ptr<llvm::LLVMContext> context;
  std::unique_ptr<llvm::Module> module;
  /// Only for a file, and not for the first unit.
  std::string bitcode;
};

class ObjectEmitter {
public:
  ObjectEmitter(Variants variants, ObjectOptions options);
  FailureOr<MachineCode> run(llvm::raw_pwrite_stream &out);

private:
  LogicalResult translate(Unit &unit);
  LogicalResult mergeUnits();
  LogicalResult compile(Unit &unit, llvm::raw_pwrite_stream &os,
                        function_ref<void()> count);
  LogicalResult check(llvm::Error error) const {
    if (error)
      return emitError(loc, llvm::toString(std::move(error)));
    return success();
  }

  Variants variants;
  const LoweredModel &model;
  ObjectOptions options;
  Location loc;
  std::vector<Unit> units{1};
  /// For each variant, the functions that its first part only declares.
  std::vector<llvm::StringSet<>> declared;
};
} // namespace

ObjectEmitter::ObjectEmitter(Variants variants, ObjectOptions options)
    : variants(variants), model(variants.back()), options(std::move(options)),
      loc(model.code.get().getLoc()), declared(variants.size()) {
  for (auto [index, variant] : llvm::enumerate(variants)) {
    auto parts = variant.code.get().getOps<ModuleOp>();
    ModuleOp first = *parts.begin();
    units.front().sources.emplace_back(index, first);
    SymbolTable symbols(first);
    for (ModuleOp part : llvm::drop_begin(parts)) {
      units.emplace_back().sources.emplace_back(index, part);
      for (auto function : part.getOps<LLVM::LLVMFuncOp>())
        if (auto other = symbols.lookup<LLVM::LLVMFuncOp>(function.getName());
            other && other.isExternal() && !function.isExternal())
          declared[index].insert(function.getName());
    }
  }
}

LogicalResult ObjectEmitter::translate(Unit &unit) {
  unit.context = std::make_unique<llvm::LLVMContext>();
  std::unique_ptr<llvm::TargetMachine> machine = createMachine(model.target);
  for (auto [index, source] : unit.sources) {
    std::unique_ptr<llvm::Module> part =
        translateModuleToLLVMIR(source, *unit.context, model.name);
    if (!part)
      return failure();
    source.getBody()->clear();
    part->setTargetTriple(machine->getTargetTriple());
    part->setDataLayout(machine->createDataLayout());
    // The runtime keeps its own, since it runs before the processor is checked.
    setAttributes(*part, variants[index].target);
    // So that its names cannot clash with the runtime's or another variant's.
    hideDefinitions(*part);
    for (llvm::Function &function : *part) {
      if (function.getName() == "nn.main") {
        function.setName(getMainName(index));
        function.setLinkage(llvm::GlobalValue::ExternalLinkage);
      } else if (declared[index].contains(function.getName())) {
        function.setName(function.getName().str() + ".of" + Twine(index));
        if (!function.isDeclaration())
          shareWithParts(function);
      }
    }
    if (!unit.module)
      unit.module = std::move(part);
    else if (llvm::Linker::linkModules(*unit.module, std::move(part)))
      return emitError(loc, "cannot link the processors' kernels");
  }
  if (!options.weightsPath.empty() && &unit != &units.front()) {
    llvm::raw_string_ostream os(unit.bitcode);
    llvm::WriteBitcodeToFile(*unit.module, os);
  }
  return success();
}

/// A linker could merge the objects too, but would leave their hidden symbols
/// global, where they clash with those of another model.
LogicalResult ObjectEmitter::mergeUnits() {
  llvm::Module &module = *units.front().module;
  llvm::Linker linker(module);
  for (Unit &unit : llvm::drop_begin(units)) {
    unit.module.reset();
    std::unique_ptr<llvm::Module> part;
    if (failed(check(llvm::parseBitcodeFile({unit.bitcode, model.name},
                                            module.getContext())
                         .moveInto(part))))
      return failure();
    if (linker.linkInModule(std::move(part)))
      return emitError(loc, "cannot link the parts of the model");
  }
  units.resize(1);
  for (llvm::Function &function : module)
    if (function.hasHiddenVisibility() && !function.isDeclaration())
      function.setLinkage(llvm::GlobalValue::InternalLinkage);
  return success();
}

LogicalResult ObjectEmitter::compile(Unit &unit, llvm::raw_pwrite_stream &os,
                                     function_ref<void()> count) {
  std::unique_ptr<llvm::LLVMContext> context = std::move(unit.context);
  std::unique_ptr<llvm::Module> module = std::move(unit.module);
  std::unique_ptr<llvm::TargetMachine> machine = createMachine(model.target);
  if (failed(check(optimize(*module, *machine))))
    return failure();
  llvm::legacy::PassManager passes;
  if (machine->addPassesToEmitFile(passes, os, nullptr,
                                   llvm::CodeGenFileType::ObjectFile))
    return emitError(loc, "LLVM cannot write objects for this target");
  if (model.onProgress)
    passes.add(new CountFunctions(count));
  passes.run(*module);
  return success();
}

FailureOr<MachineCode> ObjectEmitter::run(llvm::raw_pwrite_stream &out) {
  MLIRContext *context = loc.getContext();
  registerBuiltinDialectTranslation(*context);
  registerLLVMDialectTranslation(*context);
  CompilerThreads threads(context, units.size());
  if (failed(failableParallelForEach(
          context, units, [&](Unit &unit) { return translate(unit); })))
    return failure();

  llvm::Module &first = *units.front().module;
  SmallVector<llvm::Module *> others;
  for (Unit &unit : llvm::drop_begin(units)) {
    others.push_back(unit.module.get());
    options.outsideHash =
        31 * options.outsideHash + llvm::xxh3_64bits(unit.bitcode);
  }
  MachineCode code;
  if (failed(check(addRuntime(first, others, variants, options)
                       .moveInto(code.suffix))) ||
      (options.isOneObject && failed(mergeUnits())))
    return failure();
  if (!options.weightsPath.empty())
    embedWeights(first, options.weightsPath);

  int64_t done = 0, total = 0;
  for (Unit &unit : units)
    for (llvm::Function &function : *unit.module)
      total += !function.isDeclaration();
  std::mutex mutex;
  auto count = [&] {
    std::scoped_lock lock(mutex);
    model.onProgress(++done, total);
  };
  code.others.resize(units.size() - 1);
  if (failed(failableParallelForEachN(context, 0, units.size(), [&](size_t i) {
        if (i == 0)
          return compile(units[i], out, count);
        llvm::raw_svector_ostream os(code.others[i - 1]);
        return compile(units[i], os, count);
      })))
    return failure();
  return code;
}

FailureOr<MachineCode> emitObjects(Variants variants,
                                   const ObjectOptions &options,
                                   llvm::raw_pwrite_stream &out) {
  return ObjectEmitter(variants, options).run(out);
}

} // namespace mlir::nn::cpu
