//===- Verify.cpp - Compares a folded model with its source ---------------===//

#include "Driver/Fold/Verify.h"

#include "Driver/Fold/InputShapes.h"
#include "Driver/Fold/Trace.h"
#include "Driver/NamedFiles.h"
#include "Driver/Npy.h"
#include "Reference/Reference.h"
#include "llvm/ADT/Sequence.h"

#include <cmath>

namespace mlir::nn::onnxio {

/// The coarsest float type in the model bounds what its results can keep.
static double getDefaultTolerance(func::FuncOp function) {
  double tolerance = 1e-3;
  function.walk([&](Operation *op) {
    for (Type type : op->getResultTypes()) {
      Type element = getElementTypeOrSelf(type);
      tolerance = std::max(tolerance, element.isBF16()  ? 0.2
                                      : element.isF16() ? 0.03
                                                        : 0);
    }
  });
  return tolerance;
}

/// Returns whether there was something to compare.
static bool compare(const Checkpoint &point, const TracedValue &actual,
                    Verdict &verdict) {
  Tensor expected = point.value.tensor, found = actual.tensor;
  auto skip = [&](const std::string &why) {
    verdict.unchecked.push_back(point.label + ": " + why);
    return false;
  };
  if (!expected)
    return skip(point.value.whyMissing);
  if (!found)
    return skip(actual.whyMissing.empty()
                    ? "the folded model does not have it"
                    : "in the folded model, " + actual.whyMissing);
  if (expected.getType() == found.getType() && expected.getNumElements() == 0)
    return skip("it is empty");
  if (expected.getType() == found.getType()) {
    std::vector<double> lhs = expected.toDoubles(), rhs = found.toDoubles();
    size_t numBad = 0, numMasked = 0;
    for (auto [want, got] : llvm::zip_equal(lhs, rhs)) {
      if (std::isfinite(want))
        continue;
      // Both models hide this score, as an attention mask does.
      ++(want == -HUGE_VAL && got == want ? numMasked : numBad);
      want = got = 0;
    }
    if (numBad + numMasked == lhs.size())
      numBad = lhs.size();
    if (numBad > 0) {
      skip(std::to_string(numBad) + " of " + std::to_string(lhs.size()) +
           " values are NaN or infinite in the source model");
      if (numBad == lhs.size())
        return false;
    }
    if (numBad + numMasked > 0) {
      expected = Tensor::fromDoubles(expected.getType(), lhs);
      found = Tensor::fromDoubles(found.getType(), rhs);
    }
  }
  ++verdict.numCompared;
  double error = getRelativeError(expected, found);
  if (error > verdict.largestError || verdict.worstTensor.empty()) {
    verdict.largestError = error;
    verdict.worstTensor = point.label;
  }
  return true;
}

/// Reads the caller's tensors, and files them by name.
static Objection placeInputs(func::FuncOp function,
                             const VerifyOptions &options,
                             std::map<std::string, Tensor> &inputs) {
  SmallVector<std::string> names;
  for (unsigned index : llvm::seq(function.getNumArguments()))
    names.push_back(getInputName(function, index));
  Outcome<SmallVector<StringRef>> paths =
      assignFiles("verify-input", options.inputs, names, FileUse::Input);
  if (!paths)
    return paths.getRefusal();
  for (auto [path, name, type] :
       llvm::zip_equal(*paths, names, function.getArgumentTypes())) {
    if (path.empty())
      continue;
    Outcome<Tensor> tensor = readNpy(path, name, type);
    if (!tensor)
      return Refusal("--verify-input: " + tensor.getRefusal().reason);
    inputs[name] = *tensor;
  }
  return std::nullopt;
}

namespace {
/// One run of the source model, and what it was given.
struct Attempt {
  Attempt(func::FuncOp function, const std::map<std::string, Tensor> &inputs,
          ShapeChoice sizes, SampleStyle style, const Probes &allProbes)
      : choice(std::move(sizes)), sampler(style, choice.types),
        probes(style == SampleStyle::Statistical ? allProbes : Probes()),
        trace(function, inputs, &sampler, probes) {}

  int64_t countFaults() const { return trace.numBadSizes + trace.numBadValues; }

  ShapeChoice choice;
  Sampler sampler;
  Probes probes;
  Trace trace;
};
} // namespace

/// Runs the source model until its inputs are valid: first with other sizes,
/// then with plainer values. Gives the best run, or null if no sizes fit.
static std::unique_ptr<Attempt>
runSource(func::FuncOp function, const std::map<std::string, Tensor> &inputs,
          ShapeSearch &search, const Probes &probes) {
  // The caller's data knows better than any statistics.
  SampleStyle first =
      inputs.empty() ? SampleStyle::Statistical : SampleStyle::Varied;
  std::unique_ptr<Attempt> best;
  auto attempt = [&](const ShapeChoice &choice, SampleStyle style) {
    auto next =
        std::make_unique<Attempt>(function, inputs, choice, style, probes);
    if (!best || next->countFaults() < best->countFaults())
      best = std::move(next);
  };
  constexpr int maxSizes = 8;
  for (int i = 0; i < maxSizes && (!best || best->trace.numBadSizes > 0); ++i) {
    std::optional<ShapeChoice> choice = search.next();
    if (!choice)
      break;
    attempt(*choice, first);
  }
  for (SampleStyle style :
       {SampleStyle::Varied, SampleStyle::Positive, SampleStyle::Zero})
    if (best && best->countFaults() > 0 && style > first &&
        inputs.size() < function.getNumArguments())
      attempt(best->choice, style);
  return best;
}

static void compareTraces(const Trace &expected, const Trace &actual,
                          bool isSimplified, Verdict &verdict) {
  verdict.steppedOver = expected.steppedOver;
  verdict.numProbed = expected.numProbed;
  bool hasChanges = false, sawChange = false;
  for (const auto &[key, point] : expected.points) {
    if (isSimplified && !actual.points.contains(key))
      continue;
    TracedValue found = actual.points.lookup(key).value;
    bool isChanged = found.recipe != point.value.recipe;
    hasChanges |= isChanged;
    if (compare(point, found, verdict))
      sawChange |= isChanged;
    // The folded model breaks at sizes that the source takes.
    if (point.value.tensor && !found.tensor &&
        actual.numBadSizes > expected.numBadSizes) {
      verdict.largestError = HUGE_VAL;
      verdict.worstTensor = point.label;
    }
  }
  verdict.missedAllChanges = hasChanges && !sawChange;
}

Outcome<Verdict> verifyModels(const ModelHandle &before,
                              const ModelHandle &after,
                              const VerifyOptions &options,
                              MLIRContext &context) {
  // Stored values make more telling inputs than seeded ones would.
  OnnxImportOptions import{options.inputShapes, /*freezeInitializers=*/true};
  auto source = before.importToIR(&context, import);
  if (!source)
    return source.getRefusal();
  auto folded = after.importToIR(&context, import);
  if (!folded)
    return Refusal("the folded model is invalid: " +
                   folded.getRefusal().reason);
  func::FuncOp function = getMain(**source);
  std::map<std::string, Tensor> inputs;
  if (Objection objection = placeInputs(function, options, inputs))
    return *objection;
  import.inputShapes.clear();
  for (BlockArgument argument : function.getArguments()) {
    std::string name = getInputName(function, argument.getArgNumber());
    RankedTensorType type =
        inputs.count(name) ? inputs[name].getType() : getRankedType(argument);
    if (type && type.hasStaticShape())
      import.inputShapes[name].assign(type.getShape());
  }
  if (!inputs.empty())
    if (auto sized = before.importToIR(&context, import); !sized)
      return Refusal("--verify-input does not fit the model: " +
                     sized.getRefusal().reason);

  // Shape rules complain about sizes that were made up, which is no error.
  ScopedDiagnosticHandler quiet(&context, [](Diagnostic &) {});
  Verdict verdict;
  verdict.tolerance = options.tolerance.value_or(getDefaultTolerance(function));
  ShapeSearch search(before, **source, import.inputShapes);
  Probes probes = findProbes(function, getMain(**folded));
  if (std::unique_ptr<Attempt> attempt =
          runSource(function, inputs, search, probes)) {
    verdict.chosenShapes = attempt->choice.shapes;
    compareTraces(attempt->trace, Trace(getMain(**folded), attempt->trace),
                  options.isSimplified, verdict);
  } else {
    Trace dry(function, inputs, /*sampler=*/nullptr, probes);
    compareTraces(dry, Trace(getMain(**folded), dry), options.isSimplified,
                  verdict);
  }
  return verdict;
}

} // namespace mlir::nn::onnxio
