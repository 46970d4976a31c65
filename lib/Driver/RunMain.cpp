//===- RunMain.cpp - Runs a model through the JIT -------------------------===//

#include "Conversion/ONNXToNN/Arguments.h"
#include "Driver/Files.h"
#include "Driver/Mains.h"
#include "Driver/Model.h"
#include "Driver/NamedFiles.h"
#include "Driver/Npy.h"
#include "Driver/Profile.h"
#include "Driver/Summaries.h"
#include "Driver/Timing.h"
#include "Reference/Reference.h"
#include "Support/Memory.h"
#include "Support/Text.h"
#include "llvm/ADT/SmallVectorExtras.h"

using namespace mlir;
using namespace mlir::nn;
using cpu::JitModel;
using cpu::TensorSpec;
namespace cl = llvm::cl;

namespace {
struct RunFlags : ModelFlags {
  cl::list<std::string> inputs{
      "input", cl::value_desc("[NAME=]FILE"), cl::cat(getToolCategory()),
      cl::desc("A .npy file for each input (default: seeded random values)")};
  cl::list<std::string> outputs{
      "output", cl::value_desc("[NAME=]FILE"), cl::cat(getToolCategory()),
      cl::desc("A .npy file for each output (default: print a summary)")};
  cl::opt<unsigned> threads{
      claimOptionName("threads"), cl::value_desc("N"),
      cl::cat(getToolCategory()),
      cl::desc("The number of threads (default: 0, for all cores)")};
  cl::opt<uint64_t> seed{"seed", cl::value_desc("N"),
                         cl::cat(getToolCategory()),
                         cl::desc("Chooses the random inputs (default: 0)")};
  cl::opt<bool> dynamic{
      "dynamic", cl::cat(getToolCategory()),
      cl::desc("Run the code that nn-compile makes: the files fix no sizes")};
  cl::opt<bool> benchmark{
      "benchmark", cl::cat(getToolCategory()),
      cl::desc("Run for a second, and print the time of one run")};
  cl::opt<bool> profile{"profile", cl::cat(getToolCategory()),
                        cl::desc("Print each kernel's time, GFLOP/s and share, "
                                 "and how near it is to this machine's peak")};
  cl::opt<bool> comparePrecision{
      "compare-precision", cl::cat(getToolCategory()),
      cl::desc(
          "Run in bf16 and in f32, and print how far each output differs")};

  bool staysDynamic() const { return dynamic || !typicalShapes.empty(); }
};
} // namespace

/// The files also fix the model's dynamic sizes, unless it is to keep them.
static FailureOr<Tensors> readInputs(const RunFlags &flags, ModuleOp module) {
  func::FuncOp function = *cpu::getEntryFunction(module);
  SmallVector<std::string> names;
  for (unsigned index : llvm::seq(function.getNumArguments()))
    names.push_back(getInputName(function, index));
  Outcome<SmallVector<StringRef>> paths =
      assignFiles("input", flags.inputs, names, FileUse::Input);
  if (!paths)
    return emitToolError(*module.getContext()) << paths.getRefusal().reason;
  Tensors arguments;
  SmallVector<Type> types;
  for (auto [path, name, type] :
       llvm::zip_equal(*paths, names, function.getArgumentTypes())) {
    Outcome<Tensor> tensor =
        path.empty() ? Refusal("there is no --input for '" + name + "'")
                     : readNpy(path, name, type);
    if (!tensor)
      return emitToolError(*module.getContext()) << tensor.getRefusal().reason;
    arguments.push_back(*tensor);
    types.push_back(tensor->getType());
  }
  if (flags.staysDynamic())
    return arguments;
  if (failed(setInputTypes(module, types)))
    return failure();
  onnxio::bindShapeArguments(function, arguments);
  return arguments;
}

/// No file is replaced until all are written.
static LogicalResult writeOutputs(ArrayRef<StringRef> paths,
                                  ArrayRef<std::string> names,
                                  const Tensors &results, raw_ostream &log,
                                  MLIRContext &context) {
  SmallVector<std::unique_ptr<OutputFile>> files;
  for (auto [path, name, result] : llvm::zip_equal(paths, names, results)) {
    if (path.empty()) {
      printSummary(log, name, result);
      continue;
    }
    std::unique_ptr<OutputFile> &file =
        files.emplace_back(OutputFile::create(path, context));
    if (!file)
      return failure();
    writeNpy(result, file->getStream());
    if (failed(file->finish()))
      return failure();
  }
  return OutputFile::commitAll(
      llvm::map_to_vector(files, [](auto &file) { return file.get(); }));
}

/// Checks that there is room for the inputs that are made up, and for the
/// outputs whose sizes are known.
static LogicalResult checkRoom(const RunFlags &flags,
                               const cpu::Signature &signature,
                               ArrayRef<RankedTensorType> madeUp,
                               MLIRContext &context) {
  std::vector<TensorSpec> tensors;
  // The handle has each output, and so does its copy.
  for (const TensorSpec &output : signature.outputs)
    if (output.type.hasStaticShape())
      tensors.insert(tensors.end(), 2, output);
  for (auto [input, type] : llvm::zip(signature.inputs, madeUp))
    tensors.push_back({input.name, type});
  auto getBytes = [](const TensorSpec &spec) {
    return *Tensor::getByteSize(spec.type);
  };
  int64_t total = 0;
  for (const TensorSpec &spec : tensors)
    total = std::min(total + getBytes(spec), INT64_MAX / 2);
  Objection objection = checkMemory(total);
  if (!objection)
    return success();
  const TensorSpec &largest = *llvm::max_element(
      tensors, [&](auto &a, auto &b) { return getBytes(a) < getBytes(b); });
  return emitError(FileLineColLoc::get(&context, flags.model, 0, 0))
         << "with '" << largest.name << "', which is "
         << describeTensorType(largest.type) << ", a run " << objection->reason;
}

/// `exact` is the same model in f32, for `--compare-precision`.
static LogicalResult execute(const RunFlags &flags, JitModel &model,
                             JitModel *exact, Tensors arguments,
                             ArrayRef<RankedTensorType> madeUp,
                             MLIRContext &context) {
  const cpu::Signature &signature = model.getSignature();
  if (failed(checkRoom(flags, signature, madeUp, context)))
    return failure();
  for (auto [index, type] : llvm::enumerate(madeUp))
    arguments.push_back(makeSeededTensor(type, flags.seed * 1009 + index));
  SmallVector<std::string> names;
  for (const TensorSpec &output : signature.outputs)
    names.push_back(output.name);
  Outcome<SmallVector<StringRef>> paths =
      assignFiles("output", flags.outputs, names, FileUse::Output);
  if (!paths)
    return emitToolError(context) << paths.getRefusal().reason;
  if (failed(flags.checkOutputs(*paths, context)))
    return failure();

  raw_ostream &log =
      llvm::any_of(*paths, isStandardOutput) ? llvm::errs() : llvm::outs();
  Invocation invocation(model, arguments);
  if (failed(invocation.run()))
    return emitError(FileLineColLoc::get(&context, flags.model, 0, 0),
                     model.getError());
  if (failed(
          writeOutputs(*paths, names, invocation.getResults(), log, context)))
    return failure();
  if (exact) {
    Invocation wanted(*exact, arguments);
    if (failed(wanted.run()))
      return emitError(FileLineColLoc::get(&context, flags.model, 0, 0),
                       exact->getError());
    printDifferences(log, names, invocation.getResults(), wanted.getResults());
  }
  if (!flags.benchmark && !flags.profile)
    return success();

  model.resetProfile();
  std::vector<double> seconds = timeRepeatedly([&] { (void)invocation.run(); });
  if (flags.profile && failed(printProfile(log, model, flags.threads)))
    return failure();
  printTimes(log, seconds);
  return success();
}

static LogicalResult run(const RunFlags &flags, MLIRContext &context) {
  constexpr unsigned maxThreads = 1024;
  if (flags.threads > maxThreads)
    return emitToolError(context) << "--threads may be at most " << maxThreads;
  OwningOpRef<ModuleOp> module = flags.load(context);
  if (!module)
    return failure();
  FailureOr<Tensors> arguments = Tensors();
  FailureOr<SmallVector<RankedTensorType>> madeUp =
      SmallVector<RankedTensorType>();
  if (flags.inputs.empty())
    madeUp = getExampleTypes(*cpu::getEntryFunction(*module),
                             "--typical-shape or --input");
  else
    arguments = readInputs(flags, *module);
  if (failed(arguments) || failed(madeUp))
    return failure();

  CodegenOptions options = flags.getCodegenOptions();
  FailureOr<std::unique_ptr<JitModel>> exact = std::unique_ptr<JitModel>();
  if (flags.comparePrecision) {
    options.bf16 = false;
    exact = compileInMemory(*OwningOpRef<ModuleOp>(module->clone()), options,
                            flags.threads);
    options.bf16 = true;
  }
  if (failed(exact))
    return failure();
  options.profile = flags.profile;
  FailureOr<std::unique_ptr<JitModel>> model =
      compileInMemory(*module, options, flags.threads);
  if (failed(model))
    return failure();
  return execute(flags, **model, exact->get(), std::move(*arguments), *madeUp,
                 context);
}

int nn::runMain(int argc, char **argv) {
  RunFlags flags;
  Tool tool(argc, argv,
            "Compiles an ONNX or MLIR model in memory, and runs it\n");
  tool.setInput(flags.model);
  return failed(run(flags, tool.getContext())) ||
         failed(flushReport(llvm::outs(), tool.getContext()));
}
