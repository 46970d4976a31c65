//===- Convolution.cpp - Finds convolutions, pools and matmuls ------------===//
//
// They are known by their bodies and indexing maps, so each named op, each
// layout and each equivalent `linalg.generic` gives the same kernel.
//
//===----------------------------------------------------------------------===//

#include "Conversion/LinalgToCPU/ProgramBuilder.h"

#include "CPU/IR/Body.h"
#include "CPU/IR/Schedule.h"
#include "mlir/IR/Matchers.h"

namespace mlir::nn::cpu {

/// Kernels have separate code for each tile that touches padding, and window
/// kernels unroll the last axis. These limits bound the size of that code.
constexpr int64_t maxSkippedPadding = 48;
constexpr int64_t maxWindowTaps = 32;

class ConvolutionMatcher {
public:
  ConvolutionMatcher(ProgramBuilder &builder, const LoopNest &nest)
      : builder(builder), nest(nest) {}

  bool convert(Block &body) {
    if (!matchBody(body) || !classifyLoops(getPaddedImage()) || !chooseKind())
      return false;
    addKernel();
    return true;
  }

private:
  bool matchBody(Block &body);
  OpOperand *findOperand(Value scalar) const;
  Padded getPaddedImage() const;
  bool classifyLoops(const Padded &padded);
  void addAxis(Axis axis, bool isPadded, int64_t dim, int64_t outputLoop,
               int64_t tapLoop);
  bool chooseKind();
  View layOutInput();
  View layOutWeights();
  void buildEpilogue(BodyBuilder &body);
  void noteSpatialAxes(Operation *kernel);
  void addKernel();

  bool uses(OpOperand *operand, int64_t loop) const {
    return operand && llvm::any_of(nest.indices[operand->getOperandNumber()],
                                   [&](const LinearIndex &index) {
                                     return index.coefficients[loop] != 0;
                                   });
  }
  View access(OpOperand *operand) const {
    return nest.access(*operand, builder.getView(operand->get()));
  }
  SymInt getExtent(ArrayRef<int64_t> loops) const {
    return View::getDense(nullptr, nest.extents).select(loops).getNumElements();
  }
  /// The dimensions of `view` for `leading`, and one for each of `merged`.
  View gather(const View &view, Shape leading, ArrayRef<Shape> merged) {
    Shape counts(leading.size(), 1);
    for (const Shape &dims : merged) {
      llvm::append_range(leading, dims);
      counts.push_back(dims.size());
    }
    return builder.collapse(view.select(leading), counts);
  }

  ProgramBuilder &builder;
  const LoopNest &nest;
  OpOperand *image = nullptr, *filter = nullptr;
  arith::AtomicRMWKind combiner = arith::AtomicRMWKind::addf;
  Geometry geometry;
  bool isWindow = false, isUnsigned = false;
  /// For each axis; -1 where there is no loop.
  Shape outputLoops, tapLoops;
  Shape groupLoops, channelLoops, filterLoops;
  /// The image, and its dimensions that hold axes, groups and channels.
  View input;
  Shape axisDims, groupDims, channelDims;
};

/// The input, other than `image`, that `scalar` is an element of.
OpOperand *ConvolutionMatcher::findOperand(Value scalar) const {
  auto load = scalar.getDefiningOp<LoadOp>();
  TypedAttr constant;
  if (!load && !matchPattern(scalar, m_Constant(&constant)))
    return nullptr;
  for (OpOperand *operand : nest.op.getDpsInputOperands()) {
    if (operand == image || !isa<TensorType>(operand->get().getType()))
      continue;
    View view = access(operand);
    if (load ? view == getView(load.getBuffer(), load.getView())
             : constant == getSplatValue(view.buffer))
      return operand;
  }
  return nullptr;
}

/// The byte that `factor` is extended from, or else `factor`.
static Value skipExtension(Value factor) {
  Operation *op = factor.getDefiningOp();
  return isa_and_present<arith::ExtSIOp, arith::ExtUIOp>(op) &&
                 op->getOperand(0).getType().isInteger(8)
             ? op->getOperand(0)
             : factor;
}

bool ConvolutionMatcher::matchBody(Block &body) {
  std::optional<Reduction> reduction = matchReduction(body);
  if (!reduction || product(nest.extents) == 0)
    return false;
  combiner = reduction->combiner;
  Value term = reduction->term;
  Operation *multiply = term.getDefiningOp();
  if (!isa_and_present<arith::MulFOp, arith::MulIOp>(multiply) ||
      combiner != getAddition(term.getType())) {
    bool poolsBytes =
        term.getType().isInteger(8) && combiner != arith::AtomicRMWKind::addi;
    return (term.getType().isF32() || poolsBytes) &&
           (image = findOperand(term)) != nullptr;
  }
  if (!term.getType().isF32() && !term.getType().isInteger(32))
    return false;
  Value lhs = multiply->getOperand(0), rhs = multiply->getOperand(1);
  image = findOperand(skipExtension(lhs));
  filter = findOperand(skipExtension(rhs));
  if (!image || !filter)
    return false;

  // The image is the one with a sliding window, or else the one that varies.
  auto rank = [&](OpOperand *operand) {
    return std::tuple(
        !nest.op.getMatchingIndexingMap(operand).isProjectedPermutation(true),
        !isConstant(access(operand).buffer), -int(operand->getOperandNumber()));
  };
  if (rank(filter) > rank(image)) {
    std::swap(image, filter);
    std::swap(lhs, rhs);
  }
  isUnsigned = bool(lhs.getDefiningOp<arith::ExtUIOp>());
  return !rhs.getDefiningOp<arith::ExtUIOp>();
}

/// Looks through padding whose taps may be skipped.
Padded ConvolutionMatcher::getPaddedImage() const {
  auto found = builder.paddings.find(image->get());
  if (found != builder.paddings.end()) {
    const Padded &padded = found->second;
    auto isSmall = [](const SymInt &amount) {
      return amount.isConstant() && amount.getConstant() <= maxSkippedPadding;
    };
    // The end of a dynamic row has the same code for any padding.
    auto fits = [&](const SymInt &amount, const SymInt &length) {
      return isSmall(amount) || !length.isConstant();
    };
    if (padded.value == getIdentity(combiner, padded.value.getType()) &&
        llvm::all_of(padded.low, isSmall) &&
        llvm::all_of_zip(padded.high, padded.view.shape, fits))
      return padded;
  }
  View view = builder.getView(image->get());
  return {view, SymShape(view.getRank()), SymShape(view.getRank())};
}

void ConvolutionMatcher::addAxis(Axis axis, bool isPadded, int64_t dim,
                                 int64_t outputLoop, int64_t tapLoop) {
  // A strided view does all that a single tap needs.
  if (axis.taps == 1 && (!isPadded || axis.isInterior(0, axis.outputs))) {
    input = input.slice(dim, -axis.pad, axis.outputs, axis.stride);
    axis = {axis.outputs, axis.outputs};
    if (axis.outputs == 1)
      return;
  }
  geometry.axes.push_back(axis);
  axisDims.push_back(dim);
  outputLoops.push_back(outputLoop);
  tapLoops.push_back(tapLoop);
}

bool ConvolutionMatcher::classifyLoops(const Padded &padded) {
  input = padded.view;
  SmallVector<bool> seen(nest.extents.size(), false);
  for (auto [dim, index] :
       llvm::enumerate(nest.indices[image->getOperandNumber()])) {
    int64_t outer = -1, inner = -1;
    Axis axis;
    SymInt taps = 1;
    axis.inputs = input.shape[dim];
    axis.pad = padded.low[dim].getConstant() - index.constant;
    for (auto [loop, coefficient] : llvm::enumerate(index.coefficients)) {
      if (coefficient == 0)
        continue;
      bool parallel = llvm::is_contained(nest.parallel, loop);
      if (coefficient < 0 || std::exchange(seen[loop], true) ||
          std::exchange(parallel ? outer : inner, loop) >= 0)
        return false;
      (parallel ? axis.outputs : taps) = nest.extents[loop];
      (parallel ? axis.stride : axis.dilation) = coefficient;
    }
    bool isPadded = padded.low[dim] != 0 || padded.high[dim] != 0;
    bool slides = (outer >= 0 && inner >= 0) || isPadded;
    // Weights that are broadcast along a dynamic batch are not copied for it.
    bool grouped =
        outer >= 0 && uses(filter, outer) &&
        (axis.outputs.isConstant() || access(filter).strides[outer] != 0);
    if (slides && (grouped || !taps.isConstant()))
      return false;
    axis.taps = taps.getConstant();
    if (grouped) {
      input = input.slice(dim, -axis.pad, axis.outputs, axis.stride);
      groupLoops.push_back(outer);
      groupDims.push_back(dim);
    } else if (!slides && inner >= 0) {
      input = input.slice(dim, -axis.pad, taps, axis.dilation);
      channelLoops.push_back(inner);
      channelDims.push_back(dim);
    } else {
      addAxis(axis, isPadded, dim, outer, inner);
    }
  }
  for (int64_t loop : nest.parallel)
    if (!seen[loop])
      filterLoops.push_back(loop);
  return llvm::all_of(nest.reduced, [&](int64_t loop) {
    return seen[loop] || nest.extents[loop] == 1;
  });
}

bool ConvolutionMatcher::chooseKind() {
  if (!filter) {
    // Nothing tells a pool's channels from its batch, so take the axis that is
    // best to put last. A global pool is an ordinary reduction.
    if (getExtent(channelLoops) != 1 || getExtent(filterLoops) != 1 ||
        llvm::all_of(geometry.axes, [](const Axis &axis) {
          return axis.outputs == 1 || axis.taps == 1;
        }))
      return false;
    int64_t best = -1;
    auto rank = [&](int64_t i) {
      return std::pair(input.strides[axisDims[i]] == 1,
                       geometry.axes[i].outputs.getConstant());
    };
    for (auto [i, axis] : llvm::enumerate(geometry.axes))
      if (axis.isPointwise() && axis.isStatic() &&
          (best < 0 || rank(i) > rank(best)))
        best = i;
    if (best >= 0) {
      groupLoops.push_back(outputLoops[best]);
      groupDims.push_back(axisDims[best]);
      geometry.axes.erase(geometry.axes.begin() + best);
      for (Shape *list : {&outputLoops, &tapLoops, &axisDims})
        list->erase(list->begin() + best);
    }
  }
  if (geometry.axes.empty()) {
    geometry.axes.emplace_back();
    for (Shape *list : {&outputLoops, &tapLoops, &axisDims})
      list->push_back(-1);
  }
  geometry.groups = getExtent(groupLoops);
  geometry.channels = getExtent(channelLoops);
  geometry.filters = getExtent(filterLoops);
  int64_t lanes = builder.program->getTarget().getLanes();
  int64_t filters = geometry.filters.getConstant();
  bool narrow =
      areConstant({geometry.groups, geometry.channels, geometry.filters}) &&
      geometry.groups != 1 && lanes % filters == 0 &&
      geometry.channels.getConstant() <= 2 * filters &&
      (geometry.getTaps() > 1 || filters < lanes);
  // A dot product takes the channels of a small group in a step or two.
  if (combiner == arith::AtomicRMWKind::addi && filters >= 4 &&
      geometry.channels.getConstant() >= 4)
    narrow = false;
  isWindow = (narrow || !filter) && geometry.axes.back().taps <= maxWindowTaps;
  // A single row would not repay the transposition of its weights.
  if (filter && !isWindow && geometry.getNumPixels() == 1 &&
      geometry.getTaps() == 1 && channelLoops.size() == 1 &&
      !isConstant(access(filter).buffer) &&
      access(filter).strides[channelLoops[0]] == 1)
    return false;
  // Without filters to fill a vector, a reduction along the channels is better.
  return isWindow ||
         (filter && (geometry.filters != 1 || geometry.getTaps() > 1));
}

View ConvolutionMatcher::layOutInput() {
  View view;
  if (isWindow) {
    llvm::append_range(groupDims, channelDims);
    view = gather(input, axisDims, {groupDims});
  } else {
    view = gather(input, axisDims, {groupDims, channelDims});
  }
  // A contraction loads single elements, so any layout works while the few
  // channels of an image all stay in cache.
  TargetAttr target = builder.program->getTarget();
  int64_t channels = builder.sizes.getTypical(geometry.channels);
  if (!view.isContiguous(view.getRank() - 1) &&
      (isWindow || (channels > target.getLanes() && geometry.getTaps() > 1) ||
       builder.sizes.getTypical(view.strides.back() * geometry.channels) >
           target.getL1() * 8))
    view = builder.relayout(view);
  return view;
}

View ConvolutionMatcher::layOutWeights() {
  View view =
      gather(access(filter), tapLoops, {channelLoops, groupLoops, filterLoops});
  // Constants are packed later.
  bool fits = isConstant(view.buffer) ? view.isStatic()
                                      : readsInPlace(isWindow, geometry, view);
  return fits ? view : builder.relayout(view);
}

/// Combines each sum with the linalg op's initial value, and stores it with the
/// channels last.
void ConvolutionMatcher::buildEpilogue(BodyBuilder &body) {
  Shape channels = groupLoops;
  llvm::append_range(channels, filterLoops);
  View init = access(nest.op.getDpsInitOperand(0));
  View start = isWindow ? gather(init, outputLoops, {channels})
                        : gather(init, outputLoops, {groupLoops, filterLoops});

  Type type = getScalarType(start.buffer.getType());
  Value value = body.getBody().addArgument(type, body.getLoc());
  if (getSplatValue(start.buffer) != getIdentity(combiner, type))
    value = arith::getReductionOp(combiner, body, body.getLoc(), value,
                                  body.load(start));
  View result = builder.allocate(type, start.shape);
  body.store(value, result);
  body.yield();

  Shape loops = outputLoops;
  llvm::append_range(loops, channels);
  builder.setView(
      nest.op->getResult(0),
      nest.getResultView(0, *result.reshape(init.select(loops).shape), loops));
}

/// Models also use 1x1 convolutions on tokens and points, which must stay
/// apart. The pixels of an image that has passed through a window no longer
/// are.
void ConvolutionMatcher::noteSpatialAxes(Operation *kernel) {
  int64_t spatial = llvm::find(llvm::reverse(tapLoops), -1) - tapLoops.rbegin();
  if (spatial < 2 || !filter)
    return;
  if (geometry.axes.back().taps > geometry.axes.back().stride)
    builder.windowed.insert(nest.op->getResult(0));
  if (!isWindow && geometry.isPointwise() &&
      builder.windowed.contains(image->get()))
    cast<ContractionOp>(kernel).setSpatial(spatial);
}

void ConvolutionMatcher::addKernel() {
  ImplicitLocOpBuilder &b = builder.builder;
  BodyBuilder init(b.getLoc()), prologue(b.getLoc()), epilogue(b.getLoc());
  // Even a splat is loaded, since not every prologue may compute.
  View view = layOutInput();
  Type type = getScalarType(view.buffer.getType());
  prologue.yield({LoadOp::create(prologue, type, view.buffer,
                                 getViewAttr(b.getContext(), view))});
  View weights = filter ? layOutWeights() : View();
  buildEpilogue(epilogue);
  Type sum = epilogue.getBody().getArgument(0).getType();
  init.yield({arith::ConstantOp::create(init, getIdentity(combiner, sum))});

  AxesAttr axes = getAxesAttr(b.getContext(), geometry.axes);
  ViewAttr weightView = filter ? getViewAttr(b.getContext(), weights) : nullptr;
  auto create = [&](auto op, auto... leading) -> Operation * {
    return decltype(op)::create(b, leading..., axes.getValue(), geometry.groups,
                                geometry.channels, geometry.filters,
                                weights.buffer, weightView,
                                /*packing=*/DenseI64ArrayAttr(),
                                /*schedule=*/Attribute(), isUnsigned,
                                /*serial=*/false,
                                /*label=*/StringAttr());
  };
  Operation *kernel =
      isWindow ? create(WindowOp(), combiner) : create(ContractionOp());
  noteSpatialAxes(kernel);
  init.moveTo(kernel->getRegion(0));
  prologue.moveTo(kernel->getRegion(1));
  epilogue.moveTo(kernel->getRegion(2));
}

bool ProgramBuilder::convertConvolution(const LoopNest &nest, Block &body) {
  return ConvolutionMatcher(*this, nest).convert(body);
}

} // namespace mlir::nn::cpu
