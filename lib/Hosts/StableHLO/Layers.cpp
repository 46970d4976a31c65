//===- Layers.cpp - StableHLO's convolutions and matrix products ----------===//
//
//   %0 = stablehlo.convolution %x, %w
//   %1 = stablehlo.subtract %0, %mean          %0 = stablehlo.convolution %x,
//   %w' %2 = stablehlo.multiply %1, %scale   ->    %3 = stablehlo.add %0, %bias
//   %3 = stablehlo.add %2, %offset
//
// The layout of the weights follows from the dimension numbers. No op here has
// a bias, so a shift that it absorbs becomes a stablehlo.add.
//
//===----------------------------------------------------------------------===//

#include "Hosts/StableHLO/Ops.h"
#include "Hosts/StableHLO/StableHLO.h"
#include "Interfaces/Answers.h"
#include "Support/Shapes.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using namespace mlir::nn;
using namespace mlir::nn::hosts;

using hlo::Ints;

bool hosts::isStableHLOLinear(OperationName name) {
  return llvm::is_contained({"convolution", "dot", "dot_general"},
                            name.stripDialect());
}

//===----------------------------------------------------------------------===//
// Convolutions
//===----------------------------------------------------------------------===//

namespace {
/// The axes of the input, the kernel and the result. Each list starts with the
/// batch and the features, or for the kernel with the inputs and the outputs.
/// The spatial axes follow.
struct ConvolutionAxes {
  Ints input, kernel, result;
};
} // namespace

/// Reads the next list of `text`, such as [b, 0, 1, f], as the axes 0, 3, 1, 2.
static Ints consumeAxes(StringRef &text, StringRef first, StringRef second) {
  auto [list, rest] = text.split('[').second.split(']');
  text = rest;
  SmallVector<StringRef> labels;
  llvm::SplitString(list, labels, ", \t\r\n");
  Ints axes(labels.size(), -1);
  for (auto [axis, label] : llvm::enumerate(labels)) {
    unsigned spatial = 0;
    size_t place = label == first                         ? 0
                   : label == second                      ? 1
                   : llvm::to_integer(label, spatial, 10) ? size_t(spatial) + 2
                                                          : axes.size();
    if (place < axes.size())
      axes[place] = axis;
  }
  return axes;
}

static std::optional<ConvolutionAxes> readConvolutionAxes(Operation *op) {
  std::string printed = hlo::printAttribute(op, "dimension_numbers");
  ConvolutionAxes axes;
  if (llvm::StringMap<Ints> fields = hlo::readFields(printed);
      fields.contains("raw")) {
    auto read = [&](const std::string &tensor, const char *first,
                    const char *second) {
      Ints all = fields[tensor + first];
      all.append(fields[tensor + second]);
      all.append(fields[tensor + "spatial_dimensions"]);
      return all;
    };
    axes = {
        read("input_", "batch_dimension", "feature_dimension"),
        read("kernel_", "input_feature_dimension", "output_feature_dimension"),
        read("output_", "batch_dimension", "feature_dimension")};
  } else {
    StringRef text = printed;
    axes.input = consumeAxes(text, "b", "f");
    axes.kernel = consumeAxes(text, "i", "o");
    axes.result = consumeAxes(text, "b", "f");
  }
  size_t rank = getShape(op->getResult(0)).size();
  for (const Ints *list : {&axes.input, &axes.kernel, &axes.result})
    if (rank < 2 || list->size() != rank || !hlo::areAxes(*list, rank))
      return std::nullopt;
  if (getShape(op->getOperand(0)).size() != rank ||
      getShape(op->getOperand(1)).size() != rank)
    return std::nullopt;
  return axes;
}

/// The numbers of the spatial dimensions, in the order of the input's axes.
static Ints getSpatialOrder(const ConvolutionAxes &axes) {
  Ints order = llvm::to_vector_of<int64_t>(llvm::seq(axes.input.size() - 2));
  llvm::sort(order, [&](int64_t lhs, int64_t rhs) {
    return axes.input[lhs + 2] < axes.input[rhs + 2];
  });
  return order;
}

/// Whether a `TapWindow` says where the taps fall. It does not name its axes,
/// and takes them to follow the batch, in one order in the input, the kernel
/// and the result.
static bool hasPlainLayout(Operation *op, const ConvolutionAxes &axes) {
  auto kernelAxes =
      llvm::map_to_vector(getSpatialOrder(axes), [&](int64_t dimension) {
        return axes.kernel[dimension + 2];
      });
  int64_t firstOther = axes.input[1] == 0 ? 1 : 0;
  // Merging takes a dynamic first size for that of the batch.
  return axes.input == axes.result && axes.input[0] == firstOther &&
         llvm::is_sorted(kernelAxes) &&
         (axes.input[0] == 0 ||
          !ShapedType::isDynamic(getShape(op->getResult(0))[0]));
}

static Objection readWindow(Operation *op, const ConvolutionAxes &axes,
                            bool groupsBatch, LinearForm &form) {
  size_t count = axes.input.size() - 2;
  std::optional<Ints> strides = hlo::readInts(op, "window_strides", count, 1),
                      dilations = hlo::readInts(op, "rhs_dilation", count, 1),
                      spacing = hlo::readInts(op, "lhs_dilation", count, 1),
                      reversal = hlo::readInts(op, "window_reversal", count, 0),
                      pads = hlo::readInts(op, "padding", 2 * count, 0);
  auto isPositive = [](int64_t value) { return value > 0; };
  if (!strides || !dilations || !spacing || !reversal || !pads ||
      !llvm::all_of(llvm::concat<int64_t>(*strides, *dilations, *spacing),
                    isPositive))
    return hlo::refuseMalformed(op);
  if (size_t(llvm::count(*spacing, 1)) != count) {
    form.whyNoInputShift = "its outputs gather different numbers of taps";
    return std::nullopt;
  }
  if (llvm::any_of(*pads, isPositive))
    form.whyNoInputShift = "it pads its input with zeros";
  if (groupsBatch || size_t(llvm::count(*reversal, 0)) != count ||
      !hasPlainLayout(op, axes))
    return std::nullopt;
  TapWindow &window = form.window.emplace();
  for (int64_t dimension : getSpatialOrder(axes)) {
    window.strides.push_back((*strides)[dimension]);
    window.dilations.push_back((*dilations)[dimension]);
    window.padBegin.push_back((*pads)[2 * dimension]);
    window.padEnd.push_back((*pads)[2 * dimension + 1]);
  }
  return std::nullopt;
}

static Objection describeConvolution(Operation *op, LinearForm &form) {
  std::optional<ConvolutionAxes> axes = readConvolutionAxes(op);
  int64_t groups = hlo::readInt(op, "feature_group_count").value_or(0);
  int64_t batchGroups = hlo::readInt(op, "batch_group_count").value_or(0);
  ArrayRef<int64_t> shape = getShape(form.weights);
  if (!axes || groups < 1 || batchGroups < 1 || shape[axes->kernel[1]] < 1 ||
      shape[axes->kernel[1]] % groups != 0)
    return hlo::refuseMalformed(op);
  // Each group of the batch has outputs of its own, but reads all features. So
  // those groups leave the channels as they are.
  for (auto [axis, size] : llvm::enumerate(shape)) {
    if (int64_t(axis) == axes->kernel[1])
      form.weightLayout.append(
          {{WeightAxis::Group, groups}, {WeightAxis::Output, size / groups}});
    else
      form.weightLayout.push_back({int64_t(axis) == axes->kernel[0]
                                       ? WeightAxis::Input
                                       : WeightAxis::Kernel,
                                   size});
  }
  form.inputAxes = {{axes->input[1], groups * shape[axes->kernel[0]]}};
  form.outputAxes = {{axes->result[1], shape[axes->kernel[1]]}};
  return readWindow(op, *axes, batchGroups != 1, form);
}

bool hosts::hasStableHLOWindow(OperationName name) {
  return name.stripDialect() == "convolution";
}

Outcome<WindowForm> hosts::describeStableHLOWindow(Operation *op) {
  if (!hlo::hasSignature(op, 2) ||
      ShapedType::isDynamicShape(getShape(op->getOperand(1))))
    return hlo::refuseMalformed(op);
  LinearForm linear;
  linear.weights = op->getOperand(1);
  if (Objection objection = describeConvolution(op, linear))
    return *objection;
  if (!linear.window)
    return Refusal("{op} has no plain window", op);
  ConvolutionAxes axes = *readConvolutionAxes(op);
  WindowForm form;
  form.batchAxis = axes.input[0];
  form.taps = std::move(*linear.window);
  for (int64_t dimension : getSpatialOrder(axes)) {
    form.spatialAxes.push_back(axes.input[dimension + 2]);
    form.kernel.push_back(getShape(linear.weights)[axes.kernel[dimension + 2]]);
  }
  return form;
}

void hosts::setStableHLOWindow(Operation *op, const TapWindow &taps) {
  Ints order = getSpatialOrder(*readConvolutionAxes(op));
  int64_t count = int64_t(order.size());
  Ints dilations(count), pads(2 * count);
  for (auto [index, dimension] : llvm::enumerate(order)) {
    dilations[dimension] = taps.dilations[index];
    pads[2 * dimension] = taps.padBegin[index];
    pads[2 * dimension + 1] = taps.padEnd[index];
  }
  Builder builder(op->getContext());
  hlo::setAttribute(op, "rhs_dilation",
                    builder.getDenseI64ArrayAttr(dilations));
  hlo::setAttribute(
      op, "padding",
      DenseIntElementsAttr::get(
          RankedTensorType::get({count, 2}, builder.getI64Type()), pads));
}

/// Gives the convolution the window of `update`, and returns its kernel's
/// shape.
static Ints setKernel(Operation *op, const LinearUpdate &update) {
  ConvolutionAxes axes = *readConvolutionAxes(op);
  Ints shape(getShape(op->getOperand(1)));
  for (auto [index, dimension] : llvm::enumerate(getSpatialOrder(axes)))
    shape[axes.kernel[dimension + 2]] = update.kernel[index];
  setStableHLOWindow(op, *update.window);
  return shape;
}

//===----------------------------------------------------------------------===//
// Matrix products
//===----------------------------------------------------------------------===//

namespace {
/// The axes of one operand of a product. The result has the batch axes, then
/// the free axes of the left operand, then those of the right.
struct FactorAxes {
  Ints batch, contracted, free;
};
} // namespace

static std::optional<std::array<FactorAxes, 2>> readFactors(Operation *op) {
  std::array<FactorAxes, 2> factors;
  if (hlo::getName(op) == "dot") {
    factors[0].contracted = {int64_t(getShape(op->getOperand(0)).size()) - 1};
    factors[1].contracted = {0};
  } else {
    llvm::StringMap<Ints> fields =
        hlo::readFields(hlo::printAttribute(op, "dot_dimension_numbers"));
    if (fields.empty())
      return std::nullopt;
    factors[0] = {fields["lhs_batching_dimensions"],
                  fields["lhs_contracting_dimensions"]};
    factors[1] = {fields["rhs_batching_dimensions"],
                  fields["rhs_contracting_dimensions"]};
  }
  for (auto [factor, operand] : llvm::zip_equal(factors, op->getOperands())) {
    Ints paired = factor.batch;
    paired.append(factor.contracted);
    if (!hlo::areAxes(paired, getShape(operand).size()))
      return std::nullopt;
    for (int64_t axis : llvm::seq<int64_t>(getShape(operand).size()))
      if (!llvm::is_contained(paired, axis))
        factor.free.push_back(axis);
  }
  const auto &[lhs, rhs] = factors;
  if (lhs.batch.size() != rhs.batch.size() ||
      lhs.contracted.size() != rhs.contracted.size() ||
      getShape(op->getResult(0)).size() !=
          lhs.batch.size() + lhs.free.size() + rhs.free.size())
    return std::nullopt;
  return factors;
}

/// Adds an axis of the weights to the layout. Neighbours with one role count as
/// one axis, as the heads and the features of an attention layer do. Fails if
/// the role is already taken by an axis further off.
static bool appendToLayout(LinearForm &form, WeightAxis axis) {
  SmallVector<WeightAxis> &layout = form.weightLayout;
  if (!layout.empty() && layout.back().role == axis.role) {
    layout.back().size *= axis.size;
    return true;
  }
  if (llvm::any_of(layout,
                   [&](WeightAxis other) { return other.role == axis.role; }))
    return false;
  layout.push_back(axis);
  return true;
}

static Objection describeProduct(Operation *op, LinearForm &form) {
  if (op->getAttr("algorithm"))
    return Refusal("{op} rounds its operands by an algorithm of its own", op);
  std::optional<std::array<FactorAxes, 2>> factors = readFactors(op);
  if (!factors)
    return hlo::refuseMalformed(op);
  const FactorAxes &data = (*factors)[form.inputOperand];
  const FactorAxes &weights = (*factors)[1 - form.inputOperand];
  int64_t nextOutput =
      data.batch.size() + (form.inputOperand == 0 ? data.free.size() : 0);

  Refusal unsupported("the channels of {op} have an unsupported layout", op);
  ChannelAffine::Axes inputs, outputs;
  for (auto [axis, size] : llvm::enumerate(getShape(form.weights))) {
    auto findIn = [axis = int64_t(axis)](ArrayRef<int64_t> list) {
      return size_t(llvm::find(list, axis) - list.begin());
    };
    WeightAxis::Role role = WeightAxis::Output;
    if (size_t pair = findIn(weights.batch); pair < data.batch.size()) {
      role = WeightAxis::Group;
      form.inputAxes.push_back({data.batch[pair], size});
      form.outputAxes.push_back({int64_t(pair), size});
    } else if (pair = findIn(weights.contracted);
               pair < data.contracted.size()) {
      role = WeightAxis::Input;
      inputs.push_back({data.contracted[pair], size});
    } else {
      outputs.push_back({nextOutput++, size});
    }
    if (!appendToLayout(form, {role, size}))
      return unsupported;
  }
  // Channels are numbered with the group first.
  form.inputAxes.append(inputs);
  form.outputAxes.append(outputs);
  auto isBefore = [](auto lhs, auto rhs) { return lhs.index < rhs.index; };
  if (!llvm::is_sorted(form.outputAxes, isBefore))
    return unsupported;
  if (llvm::is_sorted(form.inputAxes, isBefore)) {
    form.window.emplace();
    return std::nullopt;
  }
  // The inputs are numbered in another order than the data's axes. As taps,
  // they still let the op absorb what follows it.
  form.inputAxes.pop_back_n(inputs.size());
  for (WeightAxis &axis : form.weightLayout)
    axis.role = axis.role == WeightAxis::Input ? WeightAxis::Kernel : axis.role;
  if (!llvm::is_sorted(form.inputAxes, isBefore))
    return unsupported;
  return std::nullopt;
}

Outcome<Crossing>
hosts::describeStableHLOProduct(Operation *op, ConstantEvaluator &constants) {
  if (!hlo::hasSignature(op, 2) || op->getAttr("algorithm") ||
      !multipliesActivations(op, constants))
    return refuseUnknown(op);
  std::optional<std::array<FactorAxes, 2>> factors = readFactors(op);
  if (!factors)
    return hlo::refuseMalformed(op);
  const Ints &left = (*factors)[0].batch, &right = (*factors)[1].batch;
  Crossing crossing =
      Crossing::keepingAxes(int64_t(getShape(op->getResult(0)).size()));
  for (int64_t &axis : crossing.sourceAxes)
    if (size_t(axis) >= left.size() || left[axis] != axis ||
        right[axis] != axis)
      axis = Crossing::mixed;
  return multiplyTensors(crossing);
}

//===----------------------------------------------------------------------===//
// Both
//===----------------------------------------------------------------------===//

Outcome<LinearForm>
hosts::describeStableHLOLinear(Operation *op, ConstantEvaluator &constants) {
  if (!hlo::hasSignature(op, 2) ||
      !llvm::all_of(op->getOperandTypes(), isFloatTensor) ||
      !isFloatTensor(op->getResult(0).getType()))
    return Refusal("{op} is quantized, or does not work on two plain tensors",
                   op);
  LinearForm form;
  form.hasBiasSlot = false;
  bool isProduct = hlo::getName(op) != "convolution";
  form.inputOperand = isProduct && !constants.isConstant(op->getOperand(1)) &&
                      constants.isConstant(op->getOperand(0));
  form.weights = op->getOperand(1 - form.inputOperand);
  Outcome<Tensor> weights = constants.evaluate(form.weights, "weight", op);
  if (!weights)
    return weights.getRefusal();
  if (Objection objection = checkPrecision(op, form))
    return *objection;
  if (Objection objection =
          isProduct ? describeProduct(op, form) : describeConvolution(op, form))
    return *objection;
  if (Objection objection = checkChannels(op, form))
    return *objection;
  return form;
}

void hosts::setStableHLOParameters(Operation *op, RewriterBase &rewriter,
                                   const LinearForm &form,
                                   const LinearUpdate &update) {
  Location loc = op->getLoc();
  unsigned operand = 1 - form.inputOperand;
  if (update.weights)
    rewriter.modifyOpInPlace(op, [&] {
      Ints shape = update.kernel.empty()
                       ? Ints(getShape(op->getOperand(operand)))
                       : setKernel(op, update);
      op->setOperand(
          operand,
          hlo::createConstant(rewriter, loc, withShape(update.weights, shape)));
    });
  if (!update.bias)
    return;

  Value result = op->getResult(0);
  SmallPtrSet<Operation *, 4> users(result.user_begin(), result.user_end());
  rewriter.setInsertionPointAfter(op);
  auto axes = llvm::map_to_vector(
      form.outputAxes, [](ChannelAffine::Axis axis) { return axis.index; });
  Value bias = hlo::createBroadcast(rewriter, loc, update.bias, axes, result);
  Value sum =
      hlo::create(rewriter, loc, "add", result.getType(), {result, bias});
  rewriter.replaceUsesWithIf(result, sum, [&](OpOperand &use) {
    return users.contains(use.getOwner());
  });
}
