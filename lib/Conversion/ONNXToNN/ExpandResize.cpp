//===- ExpandResize.cpp - Expands a Resize whose inputs are computed ------===//
//
// Exporters compute the sizes even where they are constant, or a multiple of
// the input's. That is still an `nn.resize`. All else is resampled with
// coordinates that are computed at run time.
//
//===----------------------------------------------------------------------===//

#include "Conversion/ONNXToNN/RunTimeLists.h"
#include "Transforms/Utils/Resample.h"

using namespace mlir;
using namespace mlir::nn;
using namespace mlir::nn::onnxio;

static Value makeFloats(Expansion &e, ArrayRef<double> values) {
  auto type = RankedTensorType::get(values.size(), e.builder.getF32Type());
  return e.constant(Tensor::fromDoubles(type, values)).getValue();
}

/// `nn.resize` for `wanted`, if it can say that, and else null.
static Term resizeByConstants(Expansion &e, Node node, ArrayRef<int64_t> axes,
                              ArrayRef<Extent> wanted) {
  std::vector<double> scales;
  Ints changed;
  Extents sizes;
  for (auto [axis, size] : llvm::zip_equal(axes, wanted)) {
    int64_t ratio = size.getRatio(e[0].size(axis)).value_or(0);
    if (ratio >= 1 && ratio <= 1024)
      scales.push_back(ratio);
    if (ratio != 1) {
      changed.push_back(axis);
      sizes.push_back(size);
    }
  }
  if (scales.size() == axes.size()) {
    node.inputs = {node.inputs[0], nullptr, makeFloats(e, scales)};
    return e.raise(node);
  }
  if (!areStatic(sizes))
    return {};
  NamedAttrList settings(node.settings);
  settings.set("axes", e.builder.getDenseI64ArrayAttr(changed));
  node.settings = settings.getDictionary(e.builder.getContext());
  node.inputs = {node.inputs[0], nullptr, nullptr, e.list(sizes).getValue()};
  return e.raise(node);
}

static SmallVector<ResampledAxis>
planByScales(Expansion &e, ArrayRef<int64_t> axes, size_t input, bool crops) {
  SmallVector<Term> scales = e.getElements(e[input]);
  if (scales.size() != axes.size())
    e.fail("it needs a scale for each axis");
  SmallVector<ResampledAxis> plan;
  for (auto [axis, given] : llvm::zip(axes, scales)) {
    Tensor known = e.evaluate(given);
    if (known && known.getDouble(0) == 1 && !crops)
      continue;
    Term scale = given.cast(e.builder.getF32Type());
    e.require(Condition(scale > 0),
              e.describe(input) + " has a scale that is not positive");
    plan.push_back(scaleAxis(e, e[0], axis, scale));
  }
  Extents outputs;
  for (const ResampledAxis &axis : plan)
    outputs.push_back(axis.outputs);
  requireShape(e, outputs, input);
  return plan;
}

Term onnxio::expandResize(Expansion &e) {
  Node node = e.node;
  bool isLegacy = node.kind == "Upsample" || node.opset < 11;
  bool crops = node.getString("coordinate_transformation_mode", "") ==
               "tf_crop_and_resize";
  size_t scalesAt = isLegacy ? 1 : 2;
  // A list that is empty or not used need not be constant.
  bool isConstant = true;
  for (size_t input = 1; input < node.inputs.size(); ++input) {
    if (llvm::is_contained(e[input].getShape(), 0) ||
        (input < scalesAt && !crops))
      node.inputs[input] = nullptr;
    isConstant &= !node.inputs[input] || node.getConstant(input, e.constants);
  }
  if (isConstant || e.isForTypes)
    return e.raise(node);

  std::optional<Ints> axes =
      e.resolve(node.getInts("axes").value_or(listAxes(0, e[0].getRank())),
                e[0].getRank());
  std::optional<AspectRatio> ratio = symbolizeAspectRatio(
      node.getString("keep_aspect_ratio_policy", "stretch"));
  bool hasSizes = !isLegacy && node.getInput(3);
  if (!axes || !ratio || hasSizes == bool(node.getInput(scalesAt)))
    return e.fail("it needs either scales or sizes, and a known policy");

  SmallVector<ResampledAxis> plan;
  if (hasSizes) {
    Extents wanted = e.getExtents("sizes", 3);
    if (wanted.size() != axes->size())
      return e.fail("it needs a size for each axis");
    requireShape(e, wanted, 3);
    if (ratio == AspectRatio::Stretch && !crops)
      if (Term plain = resizeByConstants(e, node, *axes, wanted))
        return plain;
    plan = fitAxes(e, e[0], *axes, wanted, *ratio);
    llvm::erase_if(plan, [&](const ResampledAxis &axis) {
      return !crops && ratio == AspectRatio::Stretch &&
             axis.inputs.isSame(axis.outputs);
    });
  } else {
    plan = planByScales(e, *axes, scalesAt, crops);
  }
  if (crops) {
    SmallVector<Term> roi = e.getElements(e.wrap(node.getInput(1)));
    if (isLegacy || roi.size() != 2 * plan.size())
      return e.fail("it needs a roi with a start and an end for each axis");
    for (auto [i, axis] : llvm::enumerate(plan)) {
      axis.roiStart = roi[i];
      axis.roiEnd = roi[i + plan.size()];
    }
  }

  // An op that changes no size holds the other settings.
  node.inputs.assign(scalesAt, Value());
  node.inputs[0] = e[0].getValue();
  if (crops)
    node.inputs[1] = makeFloats(e, std::vector<double>(2 * axes->size()));
  node.inputs.push_back(makeFloats(e, std::vector<double>(axes->size(), 1)));
  Term settings = e.raise(node);
  if (!settings)
    return {};
  return resample(e, settings.getValue().getDefiningOp<ResizeOp>(), plan)
      .cast(e[0].getElementType());
}
