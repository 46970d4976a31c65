//===- RaiseLayers.cpp - Convolutions, pools, products and norms ----------===//

#include "Conversion/ONNXToNN/Raiser.h"
#include "Dialect/Disputed.h"
#include "llvm/ADT/Sequence.h"
#include "llvm/ADT/StringSwitch.h"

#include <cmath>

namespace mlir::nn::onnxio {

namespace {
/// The attributes that convolutions and pools share.
struct WindowSettings {
  std::optional<Ints> kernel, strides, dilations, pads;
  Padding padding = Padding::Explicit;

  bool isSame() const {
    return padding == Padding::SameUpper || padding == Padding::SameLower;
  }
  int64_t getStride(size_t axis) const {
    return strides ? (*strides)[axis] : 1;
  }
  int64_t getDilation(size_t axis) const {
    return dilations ? (*dilations)[axis] : 1;
  }
  /// How many inputs a window spans.
  int64_t getReach(size_t axis) const {
    return (std::min((*kernel)[axis], maxElements) - 1) * getDilation(axis) + 1;
  }
};
} // namespace

static bool readWindowList(Raiser &raiser, StringRef name, size_t count,
                           int64_t least, std::optional<Ints> &list) {
  list = raiser.node.getInts(name);
  if (list && list->empty())
    list.reset();
  if (!list)
    return true;
  for (int64_t value : *list) {
    if (value < least)
      return raiser.reject("attribute '" + name + "' must be at least " +
                           Twine(least) + ", but has " + Twine(value));
    if (value > maxWindowSetting)
      return raiser.rejectShapes("attribute '" + name + "' has " +
                                 Twine(value) + ", but the limit is " +
                                 Twine(maxWindowSetting));
  }
  if (list->size() != count)
    return raiser.rejectShapes("attribute '" + name + "' has " +
                               Twine(list->size()) + " values, but needs " +
                               Twine(count));
  return true;
}

static bool readWindow(Raiser &raiser, WindowSettings &window) {
  if (raiser.getRank() < 3)
    return raiser.rejectShapes("its input has no spatial axis");
  size_t axes = raiser.getRank() - 2;
  if (!readWindowList(raiser, "kernel_shape", axes, 1, window.kernel) ||
      !readWindowList(raiser, "strides", axes, 1, window.strides) ||
      !readWindowList(raiser, "dilations", axes, 1, window.dilations) ||
      !readWindowList(raiser, "pads", 2 * axes, 0, window.pads))
    return false;
  StringRef mode = raiser.node.getString("auto_pad", "");
  auto padding = llvm::StringSwitch<std::optional<Padding>>(mode)
                     .Case("", Padding::Explicit)
                     .Case("NOTSET", Padding::Explicit)
                     .Case("VALID", Padding::Valid)
                     .Case("SAME_UPPER", Padding::SameUpper)
                     .Case("SAME_LOWER", Padding::SameLower)
                     .Default(std::nullopt);
  if (!padding)
    return raiser.reject("attribute 'auto_pad' cannot be '" + mode + "'");
  window.padding = *padding;
  if (window.pads && window.padding != Padding::Explicit) {
    if (*llvm::max_element(*window.pads) != 0)
      return raiser.decline("it has both pads and auto_pad");
    window.pads.reset();
  }
  if (axes > 3)
    return raiser.decline("it has more than three spatial axes");
  return true;
}

static void setWindow(Raiser &raiser, const WindowSettings &window) {
  raiser.setInts("strides", window.strides);
  raiser.setInts("dilations", window.dilations);
  raiser.setInts("pads", window.pads);
  raiser.setEnum("padding", window.padding);
}

static bool readConvolution(Raiser &raiser, WindowSettings &window) {
  int64_t groups = raiser.node.getInt("group", 1);
  if (groups < 1)
    return raiser.reject("attribute 'group' must be at least 1, but is " +
                         Twine(groups));
  raiser.setInt("groups", groups);
  if (!readWindow(raiser, window))
    return false;
  ArrayRef<int64_t> filter = raiser.getShape(1);
  if (int64_t(filter.size()) != raiser.getRank())
    return raiser.rejectShapes("its input has rank " + Twine(raiser.getRank()) +
                               ", but its weights have rank " +
                               Twine(filter.size()));
  if (ShapedType::isDynamicShape(filter))
    return raiser.decline("the shape of its weights is dynamic");
  if (window.kernel && ArrayRef(*window.kernel) != filter.drop_front(2))
    return raiser.rejectShapes(
        "attribute 'kernel_shape' disagrees with the shape of the weights");
  window.kernel = Ints(filter.drop_front(2));
  if (raiser.operands.size() == 3 && raiser.getShape(2).size() != 1)
    return raiser.rejectShapes("its bias is not a vector");
  return true;
}

/// Whether SAME may leave two or more inputs past the last window. ONNX Runtime
/// then pads by a negative amount, which moves the windows.
static bool mayCrop(const WindowSettings &window, ArrayRef<int64_t> sizes) {
  for (auto [i, size] : llvm::enumerate(sizes)) {
    int64_t stride = window.getStride(i);
    int64_t rest =
        ShapedType::isDynamic(size) ? stride : (size - 1) % stride + 1;
    if (window.isSame() && rest - window.getReach(i) >= 2)
      return true;
  }
  return false;
}

bool raiseConv(Raiser &raiser) {
  WindowSettings window;
  if (!readConvolution(raiser, window))
    return false;
  raiser.setFlag(disputedAttrName,
                 mayCrop(window, raiser.getShape().drop_front(2)));
  setWindow(raiser, window);
  return raiser.make<ConvOp>();
}

/// Makes the padding explicit, with `totals` split as `auto_pad` says.
static void splitPads(WindowSettings &window, ArrayRef<int64_t> totals) {
  Ints pads(2 * totals.size());
  for (auto [i, total] : llvm::enumerate(totals)) {
    pads[i] =
        window.padding == Padding::SameUpper ? total / 2 : total - total / 2;
    pads[i + totals.size()] = total - pads[i];
  }
  window.pads = pads;
  window.padding = Padding::Explicit;
}

/// Replaces `output_shape` with the pads that it implies.
static bool applyOutputShape(Raiser &raiser, ArrayRef<int64_t> wanted,
                             WindowSettings &window, Ints &extra) {
  size_t axes = extra.size();
  ArrayRef<int64_t> input = raiser.getShape().drop_front(2);
  if (wanted.size() != axes && wanted.size() != axes + 2)
    return raiser.rejectShapes("attribute 'output_shape' has the wrong length");
  wanted = wanted.take_back(axes);
  Ints totals;
  for (size_t i = 0; i < axes; ++i) {
    if (wanted[i] < 1 || wanted[i] > maxElements)
      return raiser.reject("attribute 'output_shape' has " + Twine(wanted[i]));
    if (input[i] < 1)
      return raiser.decline("its padding depends on a dynamic size");
    // Unreachable: the importer gives no tensor such a size.
    if (input[i] > maxElements)
      return raiser.decline("its input is past the limit");
    int64_t total = window.getStride(i) * (input[i] - 1) + extra[i] +
                    window.getReach(i) - wanted[i];
    extra[i] -= std::min<int64_t>(total, 0);
    totals.push_back(std::max<int64_t>(total, 0));
  }
  splitPads(window, totals);
  return true;
}

/// SAME gives `input * stride` outputs, but no more than the taps reach: so say
/// ONNX Runtime and ONNX's shape inference. The dialect's would add the rest.
static void limitSamePadding(WindowSettings &window, ArrayRef<int64_t> extra) {
  Ints totals;
  bool isPlain = true;
  for (auto [i, added] : llvm::enumerate(extra)) {
    int64_t total = window.getReach(i) + added - window.getStride(i);
    isPlain &= total >= 0 && added == 0;
    totals.push_back(std::max<int64_t>(total, 0));
  }
  if (!isPlain)
    splitPads(window, totals);
}

bool raiseConvTranspose(Raiser &raiser) {
  WindowSettings window;
  std::optional<Ints> given;
  if (!readConvolution(raiser, window) ||
      !readWindowList(raiser, "output_padding", window.kernel->size(), 0,
                      given))
    return false;
  Ints extra = given.value_or(Ints(window.kernel->size()));
  std::optional<Ints> wanted = raiser.node.getInts("output_shape");
  if (wanted && !wanted->empty() &&
      !applyOutputShape(raiser, *wanted, window, extra))
    return false;
  if (window.isSame())
    limitSamePadding(window, extra);
  setWindow(raiser, window);
  if (*llvm::max_element(extra) != 0)
    raiser.setInts("output_padding", extra);
  return raiser.make<ConvTransposeOp>();
}

/// Whether rounding up may take a last window past the padding.
static bool mayOverhang(const WindowSettings &window, ArrayRef<int64_t> sizes) {
  for (auto [i, size] : llvm::enumerate(sizes)) {
    WindowAxis axis{(*window.kernel)[i], window.getStride(i),
                    window.getDilation(i)};
    if (window.pads)
      axis.explicitPads = {(*window.pads)[i], (*window.pads)[i + sizes.size()]};
    axis.rounding = Rounding::Onnx;
    if (ShapedType::isDynamic(size) ? axis.stride > 1
                                    : axis.getOverhang(size) > 0)
      return true;
  }
  return false;
}

bool raisePool(Raiser &raiser) {
  WindowSettings window;
  if (!readWindow(raiser, window))
    return false;
  if (!window.kernel)
    return raiser.reject("attribute 'kernel_shape' is missing");
  bool roundsUp = raiser.node.getInt("ceil_mode", 0) != 0;
  bool isDilated =
      window.dilations && *llvm::max_element(*window.dilations) > 1;
  bool overhangs = roundsUp && !window.isSame() &&
                   mayOverhang(window, raiser.getShape().drop_front(2));
  if ((window.isSame() && isDilated) ||
      (window.padding == Padding::Valid && overhangs))
    return raiser.decline("runtimes disagree on its output's size");
  setWindow(raiser, window);
  raiser.setInts("kernel", window.kernel);
  if (roundsUp && !window.isSame())
    raiser.setEnum("rounding", Rounding::Onnx);
  if (raiser.node.is("MaxPool"))
    return raiser.make<MaxPoolOp>();
  bool countsPadding = raiser.node.getInt("count_include_pad", 0) != 0;
  raiser.setFlag("count_padding", countsPadding);
  // Before opset 19, some versions of ONNX Runtime divide by the whole kernel
  // even where it reaches past the padding.
  raiser.setFlag(disputedAttrName,
                 raiser.node.opset < 19 && countsPadding && overhangs);
  raiser.setFlag(skipsPaddingAttrName, raiser.node.opset < 7);
  return raiser.make<AvgPoolOp>();
}

bool raiseGemm(Raiser &raiser) {
  const Node &node = raiser.node;
  if (node.opset >= batchedGemmOpset && raiser.getRank() != 2)
    return raiser.decline("its input is not a matrix");
  raiser.setReal("alpha", node.getFloat("alpha", 1));
  raiser.setReal("beta", node.getFloat("beta", 1));
  raiser.setFlag("transpose_input", node.getInt("transA", 0));
  raiser.setFlag("transpose_weights", node.getInt("transB", 0));
  return raiser.make<DenseOp>();
}

bool raiseBatchNorm(Raiser &raiser) {
  const Node &node = raiser.node;
  if (node.getInt("training_mode", 0) ||
      (node.opset == 6 && !node.getInt("is_test", 0)))
    return raiser.decline("it is in training mode");
  if (raiser.getRank() < 2)
    return raiser.decline("its input has no channel axis");
  bool isSpatial = node.getInt("spatial", 1) != 0;
  for (size_t i = 1; i < 5; ++i)
    if (raiser.getShape(i).size() != 1)
      return isSpatial ? raiser.rejectShapes("its parameters are not vectors")
                       : raiser.decline("it has statistics for each position");
  double epsilon = node.getFloat("epsilon", 1e-5f);
  if (!std::isfinite(epsilon) || epsilon < 0)
    return raiser.decline("its epsilon is negative or not finite");
  raiser.setReal("epsilon", epsilon);
  // ONNX has the scale and the bias before the mean and the variance.
  std::rotate(raiser.operands.begin() + 1, raiser.operands.begin() + 3,
              raiser.operands.end());
  raiser.setSegments({1, 1, 1, 1, 1});
  return raiser.make<BatchNormOp>();
}

bool raiseMean(Raiser &raiser) {
  const Node &node = raiser.node;
  std::optional<Ints> axes;
  if (!raiser.readList("axes", 1, axes))
    return false;
  int64_t rank = raiser.getRank();
  if (node.is("GlobalAveragePool")) {
    if (rank < 3)
      return raiser.decline("its input has no spatial axis");
    axes = llvm::to_vector(llvm::seq<int64_t>(2, rank));
  } else if (!axes || axes->empty()) {
    if (node.getInt("noop_with_empty_axes", 0))
      return raiser.make<IdentityOp>();
    axes = llvm::to_vector(llvm::seq<int64_t>(0, rank));
  }
  if (!raiser.resolve(*axes, rank))
    return false;
  llvm::sort(*axes);
  raiser.setInts("axes", axes);
  raiser.setFlag("keep_dims", node.getInt("keepdims", 1));
  return raiser.make<MeanOp>();
}

} // namespace mlir::nn::onnxio
