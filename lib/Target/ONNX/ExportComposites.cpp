//===- ExportComposites.cpp - Softmax, norms, resize and quantization -----===//

#include "Dialect/ShapeRules.h"
#include "Support/Shapes.h"
#include "Target/ONNX/OpExporter.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"

namespace mlir::nn::onnxio {

//===----------------------------------------------------------------------===//
// Softmax and norms
//===----------------------------------------------------------------------===//

/// Before opset 13 the operator takes all axes from `axis` on, and since then
/// only that one.
static Value exportSoftmax(OpExporter &exporter, StringRef kind, Value input,
                           ArrayRef<int64_t> axes) {
  if (axes.size() == 1 && exporter.opset >= 13)
    return exporter.addMain(kind, input, {{exporter.named("axis", axes[0])}});
  if (axes.empty())
    return exporter.fail("it has no axis");
  ArrayRef<int64_t> shape = getShape(input);
  int64_t first = shape.size() - axes.size();
  Ints order = listAxes(0, shape.size());
  llvm::erase_if(order,
                 [&](int64_t axis) { return llvm::is_contained(axes, axis); });
  order.append(axes.begin(), axes.end());
  Value moved = exporter.addTranspose(input, order), result;
  NamedAttrList settings{{exporter.named("axis", first)}};
  if (exporter.opset < 13) {
    result = exporter.addMain(kind, moved, settings);
  } else {
    // A size of 0 copies the input's.
    Ints sizes(first, 0);
    sizes.push_back(-1);
    Value rows = exporter.add("Reshape", {moved, exporter.addInts(sizes)});
    sizes.pop_back();
    for (int64_t axis : llvm::drop_begin(order, first))
      sizes.push_back(shape[axis]);
    if (ShapedType::isDynamicShape(sizes))
      return exporter.fail("it has several axes, and one is dynamic");
    result = exporter.add("Reshape", {exporter.addMain(kind, rows, settings),
                                      exporter.addInts(sizes)});
  }
  return exporter.addTranspose(result, invertPermutationVector(order));
}

Value exportOp(OpExporter &exporter, SoftmaxOp op) {
  return exportSoftmax(exporter, "Softmax", op.getInput(), op.getAxes());
}

Value exportOp(OpExporter &exporter, LogSoftmaxOp op) {
  return exportSoftmax(exporter, "LogSoftmax", op.getInput(), op.getAxes());
}

template <typename OpT>
static Value exportNorm(OpExporter &exporter, OpT op, StringRef kind,
                        int64_t since, NamedAttrList settings) {
  if (exporter.opset < since)
    return exporter.needOpset(since);
  Type element = op.getType().getElementType();
  SmallVector<Value> inputs;
  for (Value operand : op->getOperands())
    inputs.push_back(exporter.addCast(operand, element));
  settings.append(exporter.namedReal("epsilon", op.getEpsilon()));
  return exporter.addMain(kind, inputs, settings);
}

Value exportOp(OpExporter &exporter, LayerNormOp op) {
  return exportNorm(exporter, op, "LayerNormalization", 17,
                    {{exporter.named("axis", op.getAxis())}});
}

Value exportOp(OpExporter &exporter, RmsNormOp op) {
  return exportNorm(exporter, op, "RMSNormalization", rmsNormOpset,
                    {{exporter.named("axis", op.getAxis())}});
}

Value exportOp(OpExporter &exporter, GroupNormOp op) {
  int64_t count = getShape(op.getScale())[0];
  if (ShapedType::isDynamic(count))
    return exporter.fail("the meaning of its scale depends on a dynamic size");
  if (count != getShape(op.getInput())[1] && count == op.getGroups() &&
      exporter.opset >= 21)
    return exporter.fail("only opsets 18 to 20 have one scale for each group");
  return exportNorm(exporter, op, "GroupNormalization",
                    count == op.getGroups() ? 18 : 21,
                    {{exporter.named("num_groups", op.getGroups())}});
}

Value exportOp(OpExporter &exporter, InstanceNormOp op) {
  return exportNorm(exporter, op, "InstanceNormalization", oldestOpset, {});
}

//===----------------------------------------------------------------------===//
// Resize
//===----------------------------------------------------------------------===//

static Value addFloats(OpExporter &exporter, ArrayRef<float> values) {
  auto type =
      RankedTensorType::get(values.size(), exporter.builder.getF32Type());
  return ConstantOp::create(exporter.builder, exporter.op->getLoc(),
                            DenseElementsAttr::get(type, values));
}

/// `all`, with `values` in the places of the op's axes.
template <typename T>
static SmallVector<T> spread(ResizeOp op, ArrayRef<T> values,
                             SmallVector<T> all) {
  for (auto [axis, value] : llvm::zip(op.getAxes(), values))
    all[axis] = value;
  return all;
}

static SmallVector<float> getAllScales(ResizeOp op) {
  return spread(op, *op.getScales(),
                SmallVector<float>(op.getType().getRank(), 1));
}

/// Before opset 11 there are only scales, and one kind of coordinates.
static Value exportLegacyResize(OpExporter &exporter, ResizeOp op) {
  bool isNearest = op.getMode() == ResizeMode::Nearest;
  if (!op.getScales() || op.getCoordinates() != Coordinates::Asymmetric ||
      op.getMode() == ResizeMode::Cubic || op.getAntialias() ||
      op.getExcludeOutside() ||
      (isNearest && op.getNearest() != NearestMode::CeilIfShrinking))
    return exporter.needOpset(11);
  SmallVector<float> scales = getAllScales(op);
  if (exporter.opset < 10 &&
      llvm::any_of(scales, [](float scale) { return scale < 1; }))
    return exporter.needOpset(10);
  SmallVector<Value> inputs{op.getInput()};
  NamedAttrList settings;
  StringRef linear = exporter.opset < 7 ? "bilinear" : "linear";
  settings.append(exporter.namedString("mode", isNearest ? "nearest" : linear));
  if (exporter.opset >= 9) {
    inputs.push_back(addFloats(exporter, scales));
  } else if (exporter.opset >= 7) {
    settings.append("scales", exporter.builder.getDenseF32ArrayAttr(scales));
  } else if (scales.size() == 4 && scales[0] == 1 && scales[1] == 1) {
    settings.append(exporter.namedReal("height_scale", scales[2]));
    settings.append(exporter.namedReal("width_scale", scales[3]));
  } else {
    return exporter.needOpset(7);
  }
  return exporter.addMain(exporter.opset < 10 ? "Upsample" : "Resize", inputs,
                          settings);
}

/// None if no mode of opset 11 rounds all axes as the op does.
static std::optional<NearestMode> getNearestMode(ResizeOp op) {
  if (op.getNearest() != NearestMode::CeilIfShrinking)
    return op.getNearest();
  if (op.getScales() && op.getCoordinates() == Coordinates::Asymmetric) {
    if (llvm::all_of(*op.getScales(), [](float scale) { return scale >= 1; }))
      return NearestMode::Floor;
    if (llvm::all_of(*op.getScales(), [](float scale) { return scale <= 1; }))
      return NearestMode::Ceil;
  }
  return std::nullopt;
}

/// The inputs roi, scales and sizes. Before opset 18 they cover all axes.
static LogicalResult addResizeInputs(OpExporter &exporter, ResizeOp op,
                                     SmallVectorImpl<Value> &inputs) {
  size_t rank = op.getType().getRank();
  SmallVector<float> roi(op.getRoi().value_or(ArrayRef<float>())),
      scales(op.getScales().value_or(ArrayRef<float>()));
  Ints sizes(op.getSizes().value_or(ArrayRef<int64_t>()));
  if (exporter.opset < 18) {
    if (op.getScales())
      scales = getAllScales(op);
    else
      sizes = spread(op, *op.getSizes(), Ints(getShape(op.getInput())));
    if (op.getRoi()) {
      roi = spread(op, *op.getRoi(), SmallVector<float>(rank, 0));
      roi.append(spread(op, op.getRoi()->drop_front(op.getAxes().size()),
                        SmallVector<float>(rank, 1)));
    }
  }
  // Before opset 13, an input that is not used is an empty tensor.
  for (ArrayRef<float> list : {ArrayRef(roi), ArrayRef(scales)})
    inputs.push_back(list.empty() && exporter.opset >= 13
                         ? Value()
                         : addFloats(exporter, list));
  if (op.getSizes())
    inputs.push_back(exporter.addInts(sizes));
  return success(ShapedType::isStaticShape(sizes));
}

Value exportOp(OpExporter &exporter, ResizeOp op) {
  if (op.getAxes().empty())
    return exporter.addMain("Identity", op.getInput());
  if (exporter.opset < 11)
    return exportLegacyResize(exporter, op);
  Coordinates coordinates = op.getCoordinates();
  bool keepsRatio = op.getAspectRatio() != AspectRatio::Stretch;
  if (coordinates == Coordinates::TfHalfPixelForNN && exporter.opset >= 13)
    return exporter.fail("only opsets 11 and 12 have its coordinates");
  if (coordinates == Coordinates::HalfPixelSymmetric && exporter.opset < 19)
    return exporter.needOpset(19);
  SmallVector<Value> inputs{op.getInput()};
  if ((exporter.opset < 18 && (keepsRatio || op.getAntialias())) ||
      failed(addResizeInputs(exporter, op, inputs)))
    return exporter.needOpset(18);

  NamedAttrList settings{
      {exporter.namedString("mode", stringifyEnum(op.getMode())),
       exporter.namedString("coordinate_transformation_mode",
                            stringifyEnum(coordinates))}};
  if (op.getMode() == ResizeMode::Nearest) {
    std::optional<NearestMode> nearest = getNearestMode(op);
    if (!nearest)
      return exporter.fail("only opsets before 11 round as it does");
    settings.append(
        exporter.namedString("nearest_mode", stringifyEnum(*nearest)));
  }
  if (op.getMode() == ResizeMode::Cubic)
    settings.append(
        exporter.namedReal("cubic_coeff_a", op.getCubicCoefficient()));
  if (op.getRoi())
    settings.append(
        exporter.namedReal("extrapolation_value", op.getExtrapolation()));
  if (op.getExcludeOutside())
    settings.append(exporter.named("exclude_outside", 1));
  if (op.getAntialias())
    settings.append(exporter.named("antialias", 1));
  if (keepsRatio)
    settings.append(exporter.namedString("keep_aspect_ratio_policy",
                                         stringifyEnum(op.getAspectRatio())));
  if (exporter.opset >= 18)
    settings.append(exporter.namedInts("axes", op.getAxes()));
  return exporter.addMain("Resize", inputs, settings);
}

//===----------------------------------------------------------------------===//
// Quantization
//===----------------------------------------------------------------------===//

/// `inputs` are the op's operands, perhaps with a zero point of their own.
template <typename OpT>
static Value exportQuantization(OpExporter &exporter, OpT op, StringRef kind,
                                Type integers, SmallVector<Value> inputs,
                                NamedAttrList settings = {}) {
  int64_t count = multiplySizes(getShape(inputs[1]));
  if (inputs.size() > 2 && multiplySizes(getShape(inputs[2])) != count)
    return exporter.fail("its scale and its zero point differ in length");
  Type scale = getElementTypeOrSelf(inputs[1]);
  if (scale.isF64())
    return exporter.fail("its " + kind + " does not take f64");
  int64_t since = !settings.empty()        ? 23
                  : integers.isInteger(16) ? 21
                  : !scale.isF32()         ? 19
                  : count != 1             ? 13
                                           : 10;
  if (exporter.opset < since)
    return exporter.needOpset(since);
  if (count != 1)
    settings.append(exporter.named("axis", op.getAxis()));
  else
    for (Value &parameter : llvm::drop_begin(inputs))
      parameter = exporter.addReshape(parameter, {});
  return exporter.addMain(kind, inputs, settings);
}

Value exportOp(OpExporter &exporter, QuantizeOp op) {
  Type integers = op.getType().getElementType();
  if (integers.isInteger(32))
    return exporter.fail("its QuantizeLinear does not give i32");
  // A zero point tells the result's type.
  SmallVector<Value> inputs(op->getOperands());
  if (!op.getZeroPoint() && !integers.isUnsignedInteger(8)) {
    if (!op.getScale().getType().hasStaticShape())
      return exporter.fail("it lacks a zero point for a dynamic scale");
    inputs.push_back(exporter.addSplat(getShape(op.getScale()), integers, 0));
  }
  return exportQuantization(exporter, op, "QuantizeLinear", integers, inputs);
}

Value exportOp(OpExporter &exporter, DequantizeOp op) {
  Type floats = op.getType().getElementType();
  if (floats.isF64())
    return exporter.fail("its DequantizeLinear does not give f64");
  NamedAttrList settings;
  if (floats != getElementTypeOrSelf(op.getScale()))
    settings.append(exporter.named("output_dtype", encodeElementType(floats)));
  return exportQuantization(exporter, op, "DequantizeLinear",
                            getElementTypeOrSelf(op.getInput()),
                            op->getOperands(), settings);
}

} // namespace mlir::nn::onnxio
