//===- ExpandLosses.cpp - Expands the losses ------------------------------===//

#include "Conversion/ONNXToNN/Formulas.h"

using namespace mlir;
using namespace mlir::nn;
using namespace mlir::nn::onnxio;

/// The loss for `scores`, which are logarithms of probabilities along axis 1.
static Term computeLoss(Expansion &e, Term scores) {
  enum { Mean, Sum, None };
  std::optional<size_t> reduction =
      getChoice(e, "reduction", {"mean", "sum", "none"});
  if (scores.getRank() < 2)
    return e.fail("its input has no axis of classes");
  Extents sizes = scores.sizes();
  Extent classes = sizes[1];
  sizes.erase(sizes.begin() + 1);
  if (!reduction || !checkFloats(e, {0, 2}) || !checkIndexType(e, 1) ||
      !checkShape(e, 1, sizes) || !checkShape(e, 2, classes))
    return {};

  Term labels = e[1].cast(e.builder.getI64Type()), isIgnored;
  if (e.node.get("ignore_index"))
    isIgnored =
        labels.compare(Comparison::Equal,
                       e.ints(e.node.getInt("ignore_index", 0)).reshape({}));
  auto dropIgnored = [&](Term x) {
    return isIgnored ? isIgnored.select(x.like(0), x) : x;
  };
  labels = requireBelow(e, 1, dropIgnored(labels), classes);
  Term loss =
      -applyOperator(e, "GatherElements", {scores, insertAxis(labels, 1)},
                     makeSetting(e, "axis", 1))
           .squeeze(1);
  Term weights =
      e[2] ? e[2].widen().gather(labels, 0) : scores.like(1).broadcastTo(sizes);
  loss = dropIgnored(loss * weights);
  Ints axes = listAxes(0, sizes.size());
  if (*reduction != None)
    loss = loss.reduce(ReduceKind::Sum, axes, false);
  if (*reduction == Mean)
    loss = loss / dropIgnored(weights).reduce(ReduceKind::Sum, axes, false);
  return loss;
}

static Term computeCrossEntropy(Expansion &e, Term x) {
  Term scores = applyOperator(e, "LogSoftmax", x, makeSetting(e, "axis", 1));
  e.otherOutputs.push_back(scores.cast(e[0].getElementType()));
  return computeLoss(e, scores);
}

ArrayRef<ExpansionRule> onnxio::getLossRules() {
  static const ExpansionRule rules[] = {
      {"NegativeLogLikelihoodLoss", asFloat<computeLoss>, 2,
       "ignore_index reduction"},
      {"SoftmaxCrossEntropyLoss", asFloat<computeCrossEntropy>, 2,
       "ignore_index reduction"},
  };
  return rules;
}
