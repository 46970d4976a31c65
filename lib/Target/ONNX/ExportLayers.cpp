//===- ExportLayers.cpp - Layers in the forms that ONNX has ---------------===//
//
// ONNX knows only channels-first data, one filter layout, and no rounding up in
// a convolution. Other forms get the transposes or the padding that they need.
//
//===----------------------------------------------------------------------===//

#include "Support/Shapes.h"
#include "Target/ONNX/OpExporter.h"
#include "llvm/ADT/Sequence.h"

namespace mlir::nn::onnxio {

/// The permutation that takes axis `from` to position `to`.
static Ints moveAxis(int64_t rank, int64_t from, int64_t to) {
  Ints order = llvm::to_vector(llvm::seq(rank));
  order.erase(order.begin() + from);
  order.insert(order.begin() + to, from);
  return order;
}

/// Adds the main node between the transposes that put the channels at axis 1.
static Value addChannelsFirst(OpExporter &exporter, int64_t channelAxis,
                              StringRef kind, SmallVector<Value> inputs,
                              NamedAttrList settings) {
  int64_t rank = getShape(exporter.op->getResult(0)).size();
  inputs[0] = exporter.addTranspose(inputs[0], moveAxis(rank, channelAxis, 1));
  return exporter.addTranspose(
      exporter.addMain(kind, inputs, std::move(settings)),
      moveAxis(rank, 1, channelAxis));
}

//===----------------------------------------------------------------------===//
// Windows
//===----------------------------------------------------------------------===//

template <typename OpT>
static ArrayRef<int64_t> getSpatialSizes(OpT op) {
  ArrayRef<int64_t> shape = getShape(op.getInput());
  return shape.slice(getFirstSpatialAxis(op.getLayout()), shape.size() - 2);
}

/// Works out SAME padding, and with `absorbRounding`, pads for the windows that
/// rounding up adds. Returns false if that takes a size which is dynamic.
static bool makeExplicit(Window &window, ArrayRef<int64_t> sizes,
                         bool absorbRounding) {
  for (auto [axis, size] : llvm::zip_equal(window, sizes)) {
    std::optional<WindowAxis::Pads> pads = axis.getPads(size);
    bool absorbs =
        absorbRounding && axis.rounding != Rounding::Floor && axis.stride > 1;
    if (!pads || (absorbs && ShapedType::isDynamic(size)))
      return false;
    if (absorbs)
      pads->end += axis.getOverhang(size);
    if (axis.transposed && axis.isSame() && pads->end < 0)
      axis.outputPadding -= std::exchange(pads->end, 0);
    if (absorbRounding || axis.isSame())
      axis.rounding = Rounding::Floor;
    axis.explicitPads = *pads;
    axis.padding = Padding::Explicit;
  }
  return true;
}

static bool isDilated(const Window &window) {
  return llvm::any_of(window,
                      [](const WindowAxis &axis) { return axis.dilation > 1; });
}

static NamedAttrList describeWindow(OpExporter &exporter,
                                    const Window &window) {
  NamedAttrList settings;
  auto collect = [&](int64_t WindowAxis::*member) {
    return llvm::map_to_vector(
        window, [&](const WindowAxis &axis) { return axis.*member; });
  };
  settings.append(
      exporter.namedInts("kernel_shape", collect(&WindowAxis::kernel)));
  settings.append(exporter.namedInts("strides", collect(&WindowAxis::stride)));
  if (isDilated(window))
    settings.append(
        exporter.namedInts("dilations", collect(&WindowAxis::dilation)));
  if (auto extra = collect(&WindowAxis::outputPadding);
      *llvm::max_element(extra) > 0)
    settings.append(exporter.namedInts("output_padding", extra));
  if (window.front().isSame()) {
    bool isUpper = window.front().padding == Padding::SameUpper;
    settings.append(exporter.namedString("auto_pad", isUpper ? "SAME_UPPER"
                                                             : "SAME_LOWER"));
    return settings;
  }
  Ints pads(2 * window.size());
  for (auto [i, axis] : llvm::enumerate(window)) {
    pads[i] = axis.explicitPads.begin;
    pads[i + window.size()] = axis.explicitPads.end;
  }
  settings.append(exporter.namedInts("pads", pads));
  return settings;
}

/// The filter as [groups * `major`, `minor`, kernel...], for the two roles.
static Value arrangeFilter(OpExporter &exporter, Value filter,
                           const FilterShape &form, WeightAxis::Role major,
                           WeightAxis::Role minor) {
  Ints sizes, order;
  for (const WeightAxis &axis : form.view)
    sizes.push_back(axis.size);
  for (auto role : {WeightAxis::Group, major, minor, WeightAxis::Kernel})
    for (auto [index, axis] : llvm::enumerate(form.view))
      if (axis.role == role)
        order.push_back(index);
  if (llvm::is_sorted(order))
    return filter;
  Ints shape{form.groups * sizes[order[1]], sizes[order[2]]};
  shape.append(form.kernel);
  return exporter.addReshape(
      exporter.addTranspose(exporter.addReshape(filter, sizes), order), shape);
}

template <typename OpT>
static Value exportConvolution(OpExporter &exporter, OpT op) {
  constexpr bool isTransposed = std::is_same_v<OpT, ConvTransposeOp>;
  Window window = op.getWindow();
  // Runtimes agree on explicit pads, and not always on auto_pad.
  if (!makeExplicit(window, getSpatialSizes(op), /*absorbRounding=*/true)) {
    window = op.getWindow();
    if (!window.front().isSame())
      return exporter.fail("it rounds a dynamic size up");
  }
  FilterShape form = op.getFilterShape();
  SmallVector<Value> inputs(op->getOperands());
  inputs[1] =
      arrangeFilter(exporter, inputs[1], form,
                    isTransposed ? WeightAxis::Input : WeightAxis::Output,
                    isTransposed ? WeightAxis::Output : WeightAxis::Input);
  NamedAttrList settings = describeWindow(exporter, window);
  settings.append(exporter.named("group", form.groups));
  return addChannelsFirst(
      exporter, getChannelAxis(op.getLayout(), window.size() + 2),
      isTransposed ? "ConvTranspose" : "Conv", inputs, settings);
}

Value exportOp(OpExporter &exporter, ConvOp op) {
  return exportConvolution(exporter, op);
}

Value exportOp(OpExporter &exporter, ConvTransposeOp op) {
  return exportConvolution(exporter, op);
}

template <typename OpT>
static Value exportPool(OpExporter &exporter, OpT op, bool countsPadding) {
  constexpr bool isMax = std::is_same_v<OpT, MaxPoolOp>;
  Window window = op.getWindow();
  ArrayRef<int64_t> sizes = getSpatialSizes(op);
  // ONNX drops a last window that starts in the padding.
  bool differs = false;
  for (auto [axis, size] : llvm::zip_equal(window, sizes)) {
    WindowAxis dropping = axis;
    dropping.rounding = Rounding::Onnx;
    differs |= axis.rounding == Rounding::Ceil && !axis.isSame() &&
               (ShapedType::isDynamic(size) ||
                dropping.getOutputSize(size) != axis.getOutputSize(size));
  }
  if (differs)
    return exporter.fail("its last window may start in the padding");
  if (!makeExplicit(window, sizes, /*absorbRounding=*/false)) {
    window = op.getWindow();
    if (isDilated(window))
      return exporter.fail("it is dilated, and its padding is dynamic");
  }

  bool roundsUp =
      !window.front().isSame() && window.front().rounding != Rounding::Floor;
  int64_t since = isDilated(window) ? (isMax ? 10 : 19)
                  : roundsUp        ? 10
                  : countsPadding   ? 7
                                    : 1;
  if (exporter.opset < since)
    return exporter.needOpset(since);
  NamedAttrList settings = describeWindow(exporter, window);
  if (roundsUp)
    settings.append(exporter.named("ceil_mode", 1));
  if (countsPadding)
    settings.append(exporter.named("count_include_pad", 1));
  return addChannelsFirst(
      exporter, getChannelAxis(op.getLayout(), window.size() + 2),
      isMax ? "MaxPool" : "AveragePool", {op.getInput()}, settings);
}

Value exportOp(OpExporter &exporter, MaxPoolOp op) {
  return exportPool(exporter, op, false);
}

Value exportOp(OpExporter &exporter, AvgPoolOp op) {
  return exportPool(exporter, op, op.getCountPadding());
}

//===----------------------------------------------------------------------===//
// Arithmetic
//===----------------------------------------------------------------------===//

static bool isNewConstant(Value value) {
  auto constant = value.getDefiningOp<ConstantOp>();
  return constant && !constant->hasAttr(key::outputs);
}

/// Repeats `part` wherever it has a size of 1 and `run` does not.
static Value addRepeats(OpExporter &exporter, Value part,
                        ArrayRef<int64_t> run) {
  Ints repeats;
  for (auto [size, wanted] : llvm::zip_equal(getShape(part), run))
    repeats.push_back(size == 1 ? wanted : 1);
  if (size_t(llvm::count(repeats, 1)) == repeats.size())
    return part;
  if (ShapedType::isDynamicShape(repeats))
    return exporter.needOpset(7);
  return exporter.add("Tile", {part, exporter.addInts(repeats)});
}

/// Before opset 7, only the second operand broadcasts, only on request, and its
/// shape must be a run of the first one's sizes.
static Value exportLegacyArithmetic(OpExporter &exporter, StringRef kind,
                                    Value lhs, Value rhs) {
  auto holdsResult = [&](Value operand) {
    return succeeded(verifyCompatibleShape(
        operand.getType(), exporter.op->getResult(0).getType()));
  };
  if (!holdsResult(lhs) && (kind == "Add" || kind == "Mul"))
    std::swap(lhs, rhs);
  if (!holdsResult(lhs) && kind == "Sub" && holdsResult(rhs)) {
    Value negated = exporter.add("Neg", rhs);
    negated.setType(rhs.getType());
    return exportLegacyArithmetic(exporter, "Add", negated, lhs);
  }
  NamedAttrList settings(
      exporter.op->getAttrOfType<DictionaryAttr>(key::settings));
  ArrayRef<int64_t> whole = getShape(lhs), part = getShape(rhs);
  if (part.size() > whole.size() ||
      (!holdsResult(lhs) && !exporter.op->hasAttr(key::kind)))
    return exporter.needOpset(7);
  Operation *source = rhs.getDefiningOp();
  bool isNew = isNewConstant(rhs);
  if (source && isa<ReshapeOp>(source) && source->hasAttr(key::implicit))
    rhs = source->getOperand(0);
  else if (isNew && whole != part)
    part = part.drop_while([](int64_t size) { return size == 1; });

  settings.erase("axis");
  if (whole != part || rhs.getDefiningOp() != source)
    settings.set("broadcast", exporter.builder.getI64IntegerAttr(1));
  if (whole != part && !part.empty())
    settings.append(exporter.named("axis", whole.size() - part.size()));
  ArrayRef<int64_t> run = whole.take_back(part.size());
  while (isNew && whole != part && !part.empty() && part.back() == 1)
    part = part.drop_back();
  if (isNew)
    rhs = addRepeats(exporter, exporter.addReshape(rhs, part),
                     run.take_front(part.size()));
  return rhs ? exporter.addMain(kind, {lhs, rhs}, settings) : rhs;
}

Value exportArithmetic(OpExporter &exporter, StringRef kind, Value lhs,
                       Value rhs) {
  return exporter.opset < 7 ? exportLegacyArithmetic(exporter, kind, lhs, rhs)
                            : exporter.addMain(kind, {lhs, rhs});
}

/// `bias`, shaped so that it broadcasts along the channels.
static Value alignBias(OpExporter &exporter, Value bias, ChannelLayout layout,
                       int64_t rank) {
  Ints shape(rank - getChannelAxis(layout, rank), 1);
  shape[0] = getShape(bias)[0];
  return exporter.addReshape(bias, shape);
}

Value exportOp(OpExporter &exporter, BiasAddOp op) {
  return exportArithmetic(exporter, "Add", op.getInput(),
                          alignBias(exporter, op.getBias(), op.getLayout(),
                                    op.getType().getRank()));
}

Value exportOp(OpExporter &exporter, AddNOp op) {
  Value sum = exporter.addMain("Sum", SmallVector<Value>(op.getInputs()));
  Value bias = op.getBias();
  if (!bias)
    return sum;
  if (exporter.opset < 7)
    return exporter.needOpset(7);
  ArrayRef<int64_t> shape = op.getType().getShape();
  int64_t count = getShape(bias)[0];
  if (ShapedType::isStatic(count) &&
      count == shape[getChannelAxis(op.getLayout(), shape.size())])
    bias = alignBias(exporter, bias, op.getLayout(), shape.size());
  else if (ShapedType::isStatic(count) &&
           ShapedType::isStaticShape(shape.drop_front()))
    bias = exporter.addReshape(bias, shape.drop_front());
  else
    return exporter.fail("the meaning of its bias depends on dynamic sizes");
  return exporter.add("Add", {sum, bias});
}

Value exportOp(OpExporter &exporter, DenseOp op) {
  SmallVector<Value> inputs(op->getOperands());
  if (!op.getBias() && exporter.opset < 11)
    inputs.push_back(exporter.addSplat({1}, getElementTypeOrSelf(op), 0));
  NamedAttrList settings;
  for (auto [name, factor] :
       {std::pair("alpha", op.getAlpha()), std::pair("beta", op.getBeta())})
    if (factor != 1)
      settings.append(exporter.namedReal(name, factor));
  for (auto [name, isSet] : {std::pair("transA", op.getTransposeInput()),
                             std::pair("transB", op.getTransposeWeights()),
                             std::pair("broadcast", exporter.opset < 7)})
    if (isSet)
      settings.append(exporter.named(name, 1));
  return exporter.addMain("Gemm", inputs, settings);
}

Value exportOp(OpExporter &exporter, BatchNormOp op) {
  if (op.getType().getRank() < 2)
    return exporter.fail("its input has no batch axis");
  int64_t channels = getShape(op.getMean())[0];
  if ((!op.getGamma() || !op.getBeta()) && ShapedType::isDynamic(channels))
    return exporter.fail(
        "it lacks parameters for a dynamic number of channels");
  if (op.getRescaleFactor() != 1 && exporter.opset < 7)
    return exporter.needOpset(7);

  // Opset 14 gave the statistics a type of their own, and 15 the other two.
  Type data = getElementTypeOrSelf(op);
  Type statisticsType =
      exporter.opset >= 14 ? getElementTypeOrSelf(op.getMean()) : data;
  Type scaleType = exporter.opset >= 15 && op.getGamma()
                       ? getElementTypeOrSelf(op.getGamma())
                       : data;
  SmallVector<Value> inputs{op.getInput()};
  for (auto [given, neutral] : {std::pair<Value, double>(op.getGamma(), 1),
                                std::pair<Value, double>(op.getBeta(), 0)})
    inputs.push_back(given ? exporter.addCast(given, scaleType)
                           : exporter.addSplat(channels, scaleType, neutral));
  for (Value statistic : {Value(op.getMean()), Value(op.getVariance())}) {
    if (op.getRescaleFactor() != 1)
      statistic = exporter.add(
          "Mul",
          {statistic, exporter.addSplat({}, getElementTypeOrSelf(statistic),
                                        op.getStatisticsFactor())});
    inputs.push_back(exporter.addCast(statistic, statisticsType));
  }
  NamedAttrList settings{{exporter.namedReal("epsilon", op.getEpsilon())}};
  if (exporter.opset < 7)
    settings.append(exporter.named("is_test", 1));
  return addChannelsFirst(exporter, op.getAxis(), "BatchNormalization", inputs,
                          settings);
}

} // namespace mlir::nn::onnxio
