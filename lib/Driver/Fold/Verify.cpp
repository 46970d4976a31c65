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

static void compare(const Checkpoint &point, const Tensor &actual,
                    Verdict &verdict) {
  if (!point.value || !actual) {
    verdict.unchecked.push_back(
        point.label + ": its value, or one that it depends on, has an unknown "
                      "type or size, or is too large");
    return;
  }
  Tensor expected = point.value, found = actual;
  if (expected.getType() == found.getType()) {
    std::vector<double> lhs = expected.toDoubles(), rhs = found.toDoubles();
    size_t numBad = 0;
    for (auto [want, got] : llvm::zip_equal(lhs, rhs)) {
      if (!std::isfinite(want)) {
        want = got = 0;
        ++numBad;
      }
    }
    if (numBad > 0) {
      verdict.unchecked.push_back(
          point.label + ": " + std::to_string(numBad) + " of " +
          std::to_string(lhs.size()) +
          " values are NaN or infinite in the source model");
      if (numBad == lhs.size())
        return;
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

Outcome<Verdict> verifyModels(const ModelHandle &before,
                              const ModelHandle &after,
                              const VerifyOptions &options,
                              MLIRContext &context) {
  // Stored values make more telling inputs than seeded ones would.
  OnnxImportOptions import{options.inputShapes, /*freezeInitializers=*/true};
  auto dynamic = before.importToIR(&context, import);
  if (!dynamic)
    return dynamic.getRefusal();
  std::map<std::string, Tensor> inputs;
  if (Objection objection = placeInputs(getMain(**dynamic), options, inputs))
    return *objection;
  import.inputShapes.clear();
  for (BlockArgument argument : getMain(**dynamic).getArguments()) {
    std::string name =
        getInputName(getMain(**dynamic), argument.getArgNumber());
    RankedTensorType type =
        inputs.count(name) ? inputs[name].getType() : getRankedType(argument);
    if (type && type.hasStaticShape())
      import.inputShapes[name].assign(type.getShape());
  }

  Verdict verdict;
  verdict.tolerance =
      options.tolerance.value_or(getDefaultTolerance(getMain(**dynamic)));
  auto chosen = chooseShapes(before, **dynamic, import.inputShapes);
  if (!chosen) {
    verdict.unchecked.emplace_back(
        "the whole model: no sizes were found that fit its dynamic inputs; "
        "give some with --verify-input");
    return verdict;
  }
  verdict.chosenShapes = *chosen;
  import.inputShapes.merge(*chosen);
  auto source = before.importToIR(&context, import);
  if (!source)
    return source.getRefusal();
  auto folded = after.importToIR(&context, import);
  if (!folded)
    return Refusal("the folded model is invalid: " +
                   folded.getRefusal().reason);

  // Shape rules complain about sizes that were made up, which is no error.
  ScopedDiagnosticHandler quiet(&context, [](Diagnostic &) {});
  Trace expected(getMain(**source), inputs), actual(getMain(**folded), inputs);
  verdict.steppedOver = expected.steppedOver;
  for (const auto &[key, point] : expected.points)
    compare(point, actual.points.lookup(key).value, verdict);
  verdict.passed = verdict.largestError <= verdict.tolerance;
  return verdict;
}

} // namespace mlir::nn::onnxio
