//===- RaiseResize.cpp - Resize and Upsample ------------------------------===//

#include "Conversion/ONNXToNN/Raiser.h"

#include <cmath>

namespace mlir::nn::onnxio {

std::optional<SmallVector<double>> getResizeScales(const Node &node,
                                                   ConstantEvaluator &values) {
  if (auto listed = dyn_cast_or_null<DenseF32ArrayAttr>(node.get("scales")))
    return llvm::to_vector_of<double>(listed.asArrayRef());
  if (node.get("height_scale"))
    return {{1, 1, node.getFloat("height_scale", 1),
             node.getFloat("width_scale", 1)}};
  size_t input = node.kind == "Resize" && node.opset > 10 ? 2 : 1;
  std::optional<Tensor> scales = node.getConstant(input, values);
  if (!scales || scales->getNumElements() == 0)
    return std::nullopt;
  return llvm::to_vector(scales->toDoubles());
}

/// Sets the enum `name` from the node's attribute `source`, whose values are
/// the enum's own names.
template <typename Enum>
static std::optional<Enum> readEnum(Raiser &raiser, StringRef name,
                                    StringRef source, Enum otherwise) {
  StringRef given = raiser.node.getString(source, stringifyEnum(otherwise));
  if (given == "bilinear" && raiser.node.opset < 7)
    given = "linear";
  std::optional<Enum> value = symbolizeEnum<Enum>(given);
  if (value)
    raiser.setEnum(name, *value);
  else
    raiser.decline("'" + source + "' cannot be '" + given + "'");
  return value;
}

static void setFloats(Raiser &raiser, StringRef name, ArrayRef<double> values) {
  raiser.attributes.set(name, raiser.builder.getDenseF32ArrayAttr(
                                  llvm::to_vector_of<float>(values)));
}

static bool readScales(Raiser &raiser, ArrayRef<int64_t> axes) {
  auto scales = getResizeScales(raiser.node, raiser.constants);
  if (!scales)
    return raiser.decline("it has neither scales nor sizes");
  setFloats(raiser, "scales", *scales);
  // Runtimes multiply in f32 or in f64, and that can round differently.
  for (auto [axis, scale] : llvm::zip(axes, *scales)) {
    int64_t size = raiser.getShape()[axis];
    raiser.result.hasDisputedShape |=
        ShapedType::isStatic(size) &&
        std::floor(scale * double(size)) !=
            std::floor(float(scale) * float(size));
  }
  return true;
}

bool raiseResize(Raiser &raiser) {
  const Node &node = raiser.node;
  bool isLegacy = node.kind == "Upsample" || node.opset < 11;
  StringRef roles[] = {"", isLegacy ? "scales" : "roi", "scales", "sizes"};
  for (size_t input = 1; input < node.inputs.size(); ++input)
    if (node.inputs[input] && !node.getConstant(input, raiser.constants))
      return raiser.decline("its input '" + roles[input] + "' is not constant");

  std::optional<Coordinates> coordinates =
      readEnum(raiser, "coordinates", "coordinate_transformation_mode",
               isLegacy ? Coordinates::Asymmetric : Coordinates::HalfPixel);
  std::optional<Ints> sizes;
  if (!coordinates || !readEnum(raiser, "mode", "mode", ResizeMode::Nearest) ||
      !readEnum(raiser, "nearest", "nearest_mode",
                isLegacy ? NearestMode::CeilIfShrinking
                         : NearestMode::RoundPreferFloor) ||
      !raiser.readList("sizes", 3, sizes))
    return false;
  raiser.setReal("cubic_coefficient", node.getFloat("cubic_coeff_a", -0.75));
  raiser.setFlag("antialias", node.getInt("antialias", 0));
  raiser.setFlag("exclude_outside", node.getInt("exclude_outside", 0));

  std::optional<Ints> axes =
      resolveAxes(node.getInts("axes").value_or(listAxes(0, raiser.getRank())),
                  raiser.getRank());
  if (!axes)
    return raiser.decline("an axis repeats, or is out of range");
  raiser.setInts("axes", axes);
  if (coordinates == Coordinates::TfCropAndResize) {
    if (std::optional<Tensor> roi = node.getConstant(1, raiser.constants))
      setFloats(raiser, "roi", roi->toDoubles());
    raiser.setReal("extrapolation", node.getFloat("extrapolation_value", 0));
    // Runtimes disagree on whether the region counts toward the size.
    raiser.result.hasDisputedShape = !sizes || sizes->empty();
  }
  if (!sizes || sizes->empty())
    return readScales(raiser, *axes) && raiser.make<ResizeOp>();

  raiser.setInts("sizes", sizes);
  std::optional<AspectRatio> ratio = readEnum(
      raiser, "aspect_ratio", "keep_aspect_ratio_policy", AspectRatio::Stretch);
  raiser.result.hasDisputedShape = ratio != AspectRatio::Stretch;
  return ratio && raiser.make<ResizeOp>();
}

} // namespace mlir::nn::onnxio
