//===- FoldTool.cpp - What nn-fold does -----------------------------------===//

#include "Driver/Fold/FoldTool.h"

#include "Conversion/ONNXToNN/Node.h"
#include "Driver/Files.h"
#include "Driver/Fold/Guards.h"
#include "Driver/Fold/NameKeeper.h"
#include "Driver/Fold/Report.h"
#include "Driver/Progress.h"
#include "Driver/Tool.h"
#include "Target/ONNX/ModelHandle.h"
#include "Transforms/Simplify/Simplifier.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/Verifier.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Path.h"

#include <cmath>

namespace fs = llvm::sys::fs;

namespace mlir::nn::onnxio {

namespace {
class FoldTool {
public:
  FoldTool(const FoldRequest &request, MLIRContext &context)
      : request(request), context(context) {}
  LogicalResult run();

private:
  LogicalResult fold(const FoldOptions &options);
  void simplifyIfAsked(ModuleOp module, bool isFolded);
  bool foldModule(ModuleOp module, FoldOptions options);
  LogicalResult foldFunctionsAndExport(ModuleOp module,
                                       const FoldOptions &options);
  void countFoldsIfFrozen(ModuleOp module, FoldOptions options);
  LogicalResult verify(const VerifyOptions &options);
  LogicalResult write();
  LogicalResult printReport();
  LogicalResult fail(const Refusal &refusal) {
    return emitError(FileLineColLoc::get(&context, request.input, 0, 0),
                     refusal.reason);
  }

  const FoldRequest &request;
  MLIRContext &context;
  ModelHandle source, folded;
  bool hasNewFunctions = false;
  Report report;
  Progress progress;
};
} // namespace

//===----------------------------------------------------------------------===//
// Options
//===----------------------------------------------------------------------===//

/// ONNX has no fused activations.
static std::set<Fold> getOnnxFolds() {
  std::set<Fold> folds = getAllFolds();
  folds.erase(Fold::Activation);
  return folds;
}

std::string listFoldNames() {
  return llvm::join(llvm::map_range(getOnnxFolds(), getFoldName), ", ");
}

static FailureOr<std::set<Fold>> chooseFolds(const FoldRequest &request,
                                             MLIRContext &context) {
  std::set<Fold> all = getOnnxFolds(), chosen;
  if (request.only.empty())
    chosen = all;
  for (const std::vector<std::string> *names : {&request.only, &request.skip}) {
    for (StringRef given : *names) {
      // The names of nn-opt's passes are understood too.
      StringRef name = given;
      name.consume_front("nn-");
      name.consume_front("fuse-");
      auto found = llvm::find_if(
          all, [&](Fold fold) { return getFoldName(fold) == name; });
      if (found == all.end())
        return emitToolError(context) << "there is no fold '" << given
                                      << "'; the folds are " << listFoldNames();
      if (names == &request.only)
        chosen.insert(*found);
      else
        chosen.erase(*found);
    }
  }
  return chosen;
}

static FailureOr<VerifyOptions> readVerifyOptions(const FoldRequest &request,
                                                  MLIRContext &context) {
  if (request.tolerance &&
      !(*request.tolerance >= 0 && std::isfinite(*request.tolerance)))
    return emitToolError(context) << "--verify-tolerance must be 0 or more";
  return VerifyOptions{request.import.inputShapes, request.verifyInputs,
                       request.tolerance, request.simplify};
}

//===----------------------------------------------------------------------===//
// Steps
//===----------------------------------------------------------------------===//

static void countOperators(const ModelHandle &model, Report &report,
                           int64_t Report::Counts::*column) {
  model.forEachOperator([&](StringRef name) {
    // A constant is no work, whether it is stored as a node or not.
    if (name != "Constant")
      ++(report.operators[name.str()].*column);
  });
}

static int64_t countApplied(const std::map<Fold, int64_t> &applied) {
  return llvm::sum_of(llvm::make_second_range(applied));
}

void FoldTool::countFoldsIfFrozen(ModuleOp module, FoldOptions options) {
  auto function = *module.getOps<func::FuncOp>().begin();
  if (llvm::none_of(function.getArguments(), [&](BlockArgument argument) {
        return function.getArgAttr(argument.getArgNumber(), key::defaultValue);
      }))
    return;
  OnnxImportOptions import = request.import;
  import.freezeInitializers = true;
  options.explain = false;
  auto frozen = source.importToIR(&context, import);
  if (!frozen)
    return;
  if (request.simplify)
    simplify(**frozen, {/*mergeWeights=*/false, /*mergeLayers=*/false});
  addGuards(**frozen, request.simplify);
  report.foldsIfFrozen = countApplied(applyFolds(**frozen, options).applied) -
                         countApplied(report.applied);
}

/// The first run clears the folds' way, and the second merges what they left.
void FoldTool::simplifyIfAsked(ModuleOp module, bool isFolded) {
  if (!request.simplify)
    return;
  progress.show("Simplifying");
  report.isSimplified |= simplify(module, {isFolded, isFolded});
}

/// Returns whether any fold applied.
bool FoldTool::foldModule(ModuleOp module, FoldOptions options) {
  report.keptIdioms += addGuards(module, request.simplify);
  NameKeeper names;
  options.listener = &names;
  options.onValueChanged = NameKeeper::forgetName;
  options.onProgress = [&](int64_t done, int64_t total) {
    progress.show("Folding weights: " + Twine(done) + " of " + Twine(total));
  };
  progress.show("Folding");
  FoldReport folds = applyFolds(module, options);
  report.addFolds(folds, module);
  removeGuards(module);
  return !folds.applied.empty();
}

LogicalResult FoldTool::foldFunctionsAndExport(ModuleOp module,
                                               const FoldOptions &options) {
  FunctionRewriter functions;
  functions.rewrite = [&](ModuleOp body) {
    bool isChanged = foldModule(body, options);
    hasNewFunctions |= isChanged;
    return isChanged;
  };
  functions.skip = [&](StringRef kind, StringRef name, StringRef reason) {
    if (kind == "BatchNormalization")
      report.leftovers.push_back({FoldReport::Leftover::Kind::BatchNorm,
                                  name.str(), name.str(), reason.str(),
                                  reason.str()});
  };
  return folded.exportFromIR(module, source, functions);
}

LogicalResult FoldTool::fold(const FoldOptions &options) {
  auto module = source.importToIR(&context, request.import);
  if (!module)
    return fail(module.getRefusal());

  simplifyIfAsked(**module, /*isFolded=*/false);
  foldModule(**module, options);
  simplifyIfAsked(**module, /*isFolded=*/true);
  countFoldsIfFrozen(**module, options);
  if (failed(mlir::verify(**module)) ||
      failed(foldFunctionsAndExport(**module, options)))
    return failure();
  countOperators(source, report, &Report::Counts::before);
  countOperators(folded, report, &Report::Counts::after);
  return success();
}

LogicalResult FoldTool::verify(const VerifyOptions &options) {
  progress.show("Verifying", /*isSlow=*/true);
  // The evaluator steps over a call, so it would miss a fold in a function.
  auto getEvaluated = [&](const ModelHandle &model) -> Outcome<ModelHandle> {
    return hasNewFunctions ? model.withFunctionsInlined(request.input) : model;
  };
  Outcome<ModelHandle> before = getEvaluated(source),
                       after = getEvaluated(folded);
  if (!before || !after)
    return fail((before ? after : before).getRefusal());
  Outcome<Verdict> verdict = verifyModels(*before, *after, options, context);
  if (!verdict)
    return fail(verdict.getRefusal());
  report.verdict = *verdict;
  if (verdict->hasPassed())
    return success();
  (void)printReport();
  if (verdict->isAccurate())
    return fail(Refusal(
        "--verify could check nothing that changed, so nothing was written; "
        "pass inputs that the model accepts with --verify-input NAME=FILE.npy, "
        "or their sizes with --input-shape, or leave out --verify"));
  return fail(Refusal("the folded model's error is too large in " +
                      verdict->worstTensor + ", so nothing was written"));
}

/// Whether renaming a file to `output` takes the place of `input`. Links to the
/// same file do not.
static bool replaces(StringRef output, StringRef input) {
  auto getFolder = [](StringRef path) {
    StringRef parent = llvm::sys::path::parent_path(path);
    return parent.empty() ? "." : parent;
  };
  return llvm::sys::path::filename(output) ==
             llvm::sys::path::filename(input) &&
         fs::equivalent(getFolder(output), getFolder(input));
}

LogicalResult FoldTool::write() {
  WriteOptions options{request.singleFile, {}};
  if (!replaces(request.output, request.input))
    options.protectedFiles = source.getDataFiles();
  options.sourceFile = request.input;
  options.onProgress = [&](int64_t bytes) {
    progress.show("Writing: " + Twine(bytes >> 20) + " MiB");
  };
  FailureOr<std::string> dataPath =
      folded.write(request.output, options, context);
  if (failed(dataPath))
    return failure();
  report.writtenFiles.push_back(request.output);
  if (!dataPath->empty())
    report.writtenFiles.push_back(*dataPath);
  return success();
}

LogicalResult FoldTool::printReport() {
  progress.clear();
  llvm::raw_fd_ostream &os =
      isStandardOutput(request.output) ? llvm::errs() : llvm::outs();
  if (request.reportAsJson)
    report.printJson(os);
  else
    report.printText(os);
  return flushReport(os, context);
}

LogicalResult FoldTool::run() {
  ScopedDiagnosticHandler makeRoom(&context, [&](Diagnostic &) {
    progress.clear();
    return failure();
  });
  FailureOr<std::set<Fold>> folds = chooseFolds(request, context);
  FailureOr<VerifyOptions> verifyOptions = readVerifyOptions(request, context);
  if (failed(folds) || failed(verifyOptions))
    return failure();
  std::shared_ptr<MappedFile> file = openInput(request.input, context);
  if (!file)
    return failure();
  if (isMlir(request.input, *file))
    return fail(Refusal("the file is MLIR; fold it with nn-opt --nn-fuse, or "
                        "convert it with nn-translate --export-onnx"));
  if (StringRef(request.output).ends_with_insensitive(".mlir"))
    return emitToolError(context)
           << "the output is ONNX; for '" << request.output
           << "', use nn-translate --import-onnx";
  if (Objection objection = source.read(file, request.input))
    return fail(*objection);
  if (Objection objection = source.edit(request.edits, &context))
    return fail(*objection);

  FoldOptions options;
  options.folds = *folds;
  options.forQuantization = request.forQuantization;
  // Writing out a splat or a dequantized weight must not bloat the file.
  options.maxExpandedBytes = (1 << 14) + file->getBytes().size() / 64;
  return success(succeeded(fold(options)) &&
                 (!request.verify || succeeded(verify(*verifyOptions))) &&
                 (request.output.empty() || succeeded(write())) &&
                 succeeded(printReport()));
}

LogicalResult runFoldTool(const FoldRequest &request, MLIRContext &context) {
  return FoldTool(request, context).run();
}

} // namespace mlir::nn::onnxio
