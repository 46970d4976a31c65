//===- nn-compare.cpp - Checks that passes keep a file's results ----------===//
//
// Evaluates each function on seeded inputs, before and after a pipeline.
//
//===----------------------------------------------------------------------===//

#include "Harness.h"
#include "Reference/Reference.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/Diagnostics.h"
#include "mlir/IR/TypeUtilities.h"
#include "mlir/InitAllDialects.h"
#include "mlir/InitAllPasses.h"
#include "mlir/Parser/Parser.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Pass/PassRegistry.h"
#include "nn/Driver/Registration.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/InitLLVM.h"
#include "llvm/Support/SourceMgr.h"

#if NN_ENABLE_CODEGEN
#include "Driver/Model.h"
#endif

using namespace mlir;
using namespace mlir::nn;
namespace cl = llvm::cl;

static cl::opt<std::string> path(cl::Positional, cl::init("-"),
                                 cl::desc("FILE"));
static cl::opt<std::string> passes("passes",
                                   cl::desc("The pipeline, such as 'nn-fuse'"));
static cl::opt<uint64_t> seed("seed", cl::init(1),
                              cl::desc("Chooses the inputs"));
static cl::opt<bool>
    harness("harness",
            cl::desc("Print the file after the passes, with a function "
                     "@harness for mlir-runner that checks the others"));
static cl::opt<bool>
    compiled("compiled",
             cl::desc("Also check compiled code, before and after the passes"));

/// A few dozen roundings of f32 or f64, or a few of the short types, for the
/// coarsest type in `function`.
static double getTolerance(func::FuncOp function) {
  double tolerance = 0;
  auto note = [&](TypeRange types) {
    for (Type type :
         llvm::map_range(types, [](Type t) { return getElementTypeOrSelf(t); }))
      tolerance = std::max(tolerance, type.isBF16()  ? 5e-2
                                      : type.isF16() ? 8e-3
                                      : type.isF32() ? 2e-5
                                      : type.isF64() ? 1e-12
                                                     : 0);
  };
  note(function.getArgumentTypes());
  function.walk([&](Operation *op) { note(op->getResultTypes()); });
  return tolerance;
}

static InFlightDiagnostic complain(func::FuncOp function) {
  return emitError(function.getLoc()) << "@" << function.getName() << ": ";
}

static LogicalResult checkResults(func::FuncOp function,
                                  const Tensors &expected,
                                  const Outcome<Tensors> &actual,
                                  StringRef when) {
  if (!actual)
    return complain(function) << when << ", " << actual.getRefusal().str();
  if (actual->size() != expected.size())
    return complain(function) << when << ", the number of results differs";
  double tolerance = getTolerance(function);
  for (auto [index, want, got] : llvm::enumerate(expected, *actual)) {
    double error = getRelativeError(want, got);
    if (error > (isa<FloatType>(want.getElementType()) ? tolerance : 0))
      return complain(function)
             << when << ", result " << index << " differs by " << error
             << " of its largest value";
  }
  return success();
}

static Outcome<Tensors> compileAndRun(func::FuncOp function,
                                      const Tensors &arguments) {
#if NN_ENABLE_CODEGEN
  OwningOpRef<ModuleOp> module = ModuleOp::create(function.getLoc());
  module->push_back(function.clone());
  SmallVector<Type> types;
  for (const Tensor &argument : arguments)
    types.push_back(argument.getType());
  if (failed(setInputTypes(*module, types)))
    return Refusal("it cannot take its arguments");
  CodegenOptions options;
  options.fuse = false;
  auto model = compileInMemory(*module, options, /*threads=*/1);
  if (failed(model))
    return Refusal("it cannot be compiled");
  Invocation invocation(**model, arguments);
  if (failed(invocation.run()))
    return Refusal("it fails: " + (*model)->getError());
  return invocation.getResults();
#else
  return Refusal("this build has no code generator");
#endif
}

static LogicalResult compare(func::FuncOp before, func::FuncOp after) {
  if (!after)
    return complain(before) << "the passes removed it";
  Outcome<Tensors> arguments = makeSeededArguments(before, seed);
  Outcome<Tensors> expected =
      arguments ? evaluateFunction(before, *arguments) : arguments;
  if (!expected)
    return complain(before) << expected.getRefusal().str();
  if (harness)
    addHarnessCheck(after, *arguments, *expected, getTolerance(before));
  auto check = [&](const Outcome<Tensors> &actual, StringRef when) {
    return succeeded(checkResults(before, *expected, actual, when));
  };
  if (compiled && !check(compileAndRun(before, *arguments), "when compiled"))
    return failure();
  if (passes.empty())
    return success();
  return success(
      check(evaluateFunction(after, *arguments), "after the passes") &&
      (!compiled || check(compileAndRun(after, *arguments),
                          "when compiled after the passes")));
}

int main(int argc, char **argv) {
  llvm::InitLLVM init(argc, argv);
  cl::ParseCommandLineOptions(argc, argv, "Checks that passes keep results\n");
  DialectRegistry registry;
  registerAllDialects(registry);
  registerAllPasses();
  registerNNDialect(registry);
  registerNNPasses();
  MLIRContext context(registry, MLIRContext::Threading::DISABLED);

  llvm::SourceMgr sources;
  SourceMgrDiagnosticHandler handler(sources, &context);
  OwningOpRef<ModuleOp> before =
      parseSourceFile<ModuleOp>(path, sources, &context);
  if (!before)
    return 1;
  OwningOpRef<ModuleOp> after = before->clone();
  PassManager manager(&context, ModuleOp::getOperationName(),
                      PassManager::Nesting::Implicit);
  if (failed(parsePassPipeline(passes, manager)) || failed(manager.run(*after)))
    return 1;

  int compared = 0, different = 0;
  SymbolTable changed(*after);
  for (func::FuncOp function : before->getOps<func::FuncOp>()) {
    if (function.isExternal())
      continue;
    ++compared;
    different += failed(
        compare(function, changed.lookup<func::FuncOp>(function.getName())));
  }
  if (harness)
    after->print(llvm::outs());
  else
    llvm::outs() << compared - different << " of " << compared
                 << " functions agree\n";
  return different || !compared;
}
