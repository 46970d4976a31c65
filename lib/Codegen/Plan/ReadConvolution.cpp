//===- ReadConvolution.cpp - Finds convolutions, pools and matmuls --------===//
//
// They are known by their bodies and indexing maps, so each named op, each
// layout and each equivalent `linalg.generic` gives the same node.
//
//===----------------------------------------------------------------------===//

#include "Codegen/Plan/PlanBuilder.h"

#include "llvm/ADT/STLExtras.h"

namespace mlir::nn::cpu {

/// Kernels have separate code for each tile that touches padding, and window
/// kernels unroll the last axis. These limits bound the size of that code.
constexpr int64_t maxSkippedPadding = 48;
constexpr int64_t maxWindowTaps = 32;

class ConvolutionReader {
public:
  ConvolutionReader(PlanBuilder &builder, const LoopNest &nest)
      : builder(builder), nest(nest) {}

  bool read(const Formula &body) {
    if (!readBody(body) || !classifyLoops(getPaddedImage()) || !chooseKind())
      return false;
    finishInput();
    finishWeights();
    finishOutput();
    builder.plan.addNode(node.kind, {}) = std::move(node);
    return true;
  }

private:
  bool readBody(const Formula &body);
  Padded getPaddedImage() const;
  bool classifyLoops(const Padded &padded);
  void addAxis(Axis axis, int64_t dim, int64_t outputLoop, int64_t tapLoop);
  bool chooseKind();
  void finishInput();
  void finishWeights();
  void finishOutput();

  bool uses(OpOperand *operand, int64_t loop) const {
    return operand && llvm::any_of(nest.indices[operand->getOperandNumber()],
                                   [&](const LinearIndex &index) {
                                     return index.coefficients[loop] != 0;
                                   });
  }
  View access(OpOperand *operand) const {
    return nest.access(*operand, builder.views.lookup(operand->get()));
  }
  int64_t getExtent(ArrayRef<int64_t> loops) const {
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

  PlanBuilder &builder;
  const LoopNest &nest;
  OpOperand *image = nullptr, *filter = nullptr;
  Node node{Node::Contraction};
  /// For each axis; -1 where there is no loop.
  Shape outputLoops, tapLoops;
  Shape groupLoops, channelLoops, filterLoops;
  /// The image, and its dimensions that hold axes, groups and channels.
  View input;
  Shape axisDims, groupDims, channelDims;
};

bool ConvolutionReader::readBody(const Formula &body) {
  std::optional<int> reduced = getReducedTerm(body);
  if (!reduced || !body.terms[*reduced].type.isF32() ||
      product(nest.extents) == 0)
    return false;
  // Finds the input that a term is loaded from, other than `image`.
  auto findOperand = [&](int term) -> OpOperand * {
    for (OpOperand *operand : nest.op.getDpsInputOperands()) {
      Formula load;
      if (operand != image && builder.views.contains(operand->get()) &&
          load.terms[load.addLoad(access(operand))] == body.terms[term])
        return operand;
    }
    return nullptr;
  };
  node.combiner = body.terms[body.results[0]].name;
  const Term &term = body.terms[*reduced];
  if (term.name != "arith.mulf" || node.combiner != "arith.addf")
    return (image = findOperand(*reduced)) != nullptr;
  image = findOperand(term.operands[0]);
  filter = findOperand(term.operands[1]);
  if (!image || !filter)
    return false;

  // The image is the one with a sliding window, or else the one that varies.
  auto rank = [&](OpOperand *operand) {
    return std::tuple(
        !nest.op.getMatchingIndexingMap(operand).isProjectedPermutation(true),
        access(operand).buffer->kind != Buffer::Constant,
        -int(operand->getOperandNumber()));
  };
  if (rank(filter) > rank(image))
    std::swap(image, filter);
  return true;
}

/// Looks through padding whose taps may be skipped.
Padded ConvolutionReader::getPaddedImage() const {
  auto found = builder.paddings.find(image->get());
  if (found != builder.paddings.end()) {
    const Padded &padded = found->second;
    auto isSmall = [](int64_t amount) { return amount <= maxSkippedPadding; };
    if (padded.value == getIdentity(node.combiner, padded.value.getType()) &&
        llvm::all_of(padded.low, isSmall) && llvm::all_of(padded.high, isSmall))
      return padded;
  }
  View view = builder.views.lookup(image->get());
  return {view, Shape(view.getRank(), 0), Shape(view.getRank(), 0)};
}

void ConvolutionReader::addAxis(Axis axis, int64_t dim, int64_t outputLoop,
                                int64_t tapLoop) {
  // A strided view does all that a single tap needs.
  if (axis.taps == 1 && axis.isInterior(0, axis.outputs)) {
    input = input.slice(dim, -axis.pad, axis.outputs, axis.stride);
    axis = {axis.outputs, axis.outputs};
    if (axis.outputs == 1)
      return;
  }
  node.axes.push_back(axis);
  axisDims.push_back(dim);
  outputLoops.push_back(outputLoop);
  tapLoops.push_back(tapLoop);
}

bool ConvolutionReader::classifyLoops(const Padded &padded) {
  input = padded.view;
  SmallVector<bool> seen(nest.extents.size(), false);
  for (auto [dim, index] :
       llvm::enumerate(nest.indices[image->getOperandNumber()])) {
    int64_t outer = -1, inner = -1;
    Axis axis;
    axis.inputs = input.shape[dim];
    axis.pad = padded.low[dim] - index.constant;
    for (auto [loop, coefficient] : llvm::enumerate(index.coefficients)) {
      if (coefficient == 0)
        continue;
      bool parallel = llvm::is_contained(nest.parallel, loop);
      if (coefficient < 0 || std::exchange(seen[loop], true) ||
          std::exchange(parallel ? outer : inner, loop) >= 0)
        return false;
      (parallel ? axis.outputs : axis.taps) = nest.extents[loop];
      (parallel ? axis.stride : axis.dilation) = coefficient;
    }
    bool slides = (outer >= 0 && inner >= 0) || padded.low[dim] != 0 ||
                  padded.high[dim] != 0;
    bool grouped = outer >= 0 && uses(filter, outer);
    if (slides && grouped)
      return false;
    if (grouped) {
      input = input.slice(dim, -axis.pad, axis.outputs, axis.stride);
      groupLoops.push_back(outer);
      groupDims.push_back(dim);
    } else if (!slides && inner >= 0) {
      input = input.slice(dim, -axis.pad, axis.taps, axis.dilation);
      channelLoops.push_back(inner);
      channelDims.push_back(dim);
    } else {
      addAxis(axis, dim, outer, inner);
    }
  }
  for (int64_t loop : nest.parallel)
    if (!seen[loop])
      filterLoops.push_back(loop);
  return llvm::all_of(nest.reduced, [&](int64_t loop) {
    return seen[loop] || nest.extents[loop] == 1;
  });
}

bool ConvolutionReader::chooseKind() {
  if (!filter) {
    // Nothing tells a pool's channels from its batch, so take the axis that is
    // best to put last. A global pool is an ordinary reduction.
    if (getExtent(channelLoops) != 1 || getExtent(filterLoops) != 1 ||
        llvm::all_of(node.axes, [](const Axis &axis) {
          return axis.outputs == 1 || axis.taps == 1;
        }))
      return false;
    int64_t best = -1;
    auto rank = [&](int64_t i) {
      return std::pair(input.strides[axisDims[i]] == 1, node.axes[i].outputs);
    };
    for (auto [i, axis] : llvm::enumerate(node.axes))
      if (axis.isPointwise() && (best < 0 || rank(i) > rank(best)))
        best = i;
    if (best >= 0) {
      groupLoops.push_back(outputLoops[best]);
      groupDims.push_back(axisDims[best]);
      node.axes.erase(node.axes.begin() + best);
      for (Shape *list : {&outputLoops, &tapLoops, &axisDims})
        list->erase(list->begin() + best);
    }
  }
  if (node.axes.empty()) {
    node.axes.emplace_back();
    for (Shape *list : {&outputLoops, &tapLoops, &axisDims})
      list->push_back(-1);
  }
  node.groups = getExtent(groupLoops);
  node.channels = getExtent(channelLoops);
  node.filters = getExtent(filterLoops);
  int64_t lanes = builder.target.lanes;
  bool narrow = node.groups > 1 && lanes % node.filters == 0 &&
                node.channels <= 2 * node.filters &&
                (node.getTaps() > 1 || node.filters < lanes);
  if ((narrow || !filter) && node.axes.back().taps <= maxWindowTaps)
    node.kind = Node::Window;
  // Without filters to fill a vector, a reduction along the channels is better.
  return node.kind == Node::Window ||
         (filter && (node.filters > 1 || node.getTaps() > 1));
}

void ConvolutionReader::finishInput() {
  View view;
  if (node.kind == Node::Window) {
    llvm::append_range(groupDims, channelDims);
    view = gather(input, axisDims, {groupDims});
  } else {
    view = gather(input, axisDims, {groupDims, channelDims});
  }
  // A contraction loads single elements, so any layout works while the few
  // channels of an image all stay in cache.
  if (!view.isContiguous(view.getRank() - 1) &&
      (node.kind == Node::Window ||
       (node.channels > builder.target.lanes && node.getTaps() > 1) ||
       view.strides.back() * node.channels > builder.target.l1Bytes * 8))
    view = builder.relayout(view);
  node.input = Formula::getLoad(view);
}

void ConvolutionReader::finishWeights() {
  if (!filter)
    return;
  View view =
      gather(access(filter), tapLoops, {channelLoops, groupLoops, filterLoops});
  // Constants are packed later. Others are read in place if vectors can be.
  bool usable = view.buffer->kind == Buffer::Constant || view.isRowMajor() ||
                (node.kind == Node::Contraction && node.getTaps() == 1 &&
                 view.isContiguous(view.getRank() - 1));
  node.weights = usable ? view : builder.relayout(view);
}

void ConvolutionReader::finishOutput() {
  Shape channels = groupLoops;
  llvm::append_range(channels, filterLoops);
  View init = access(nest.op.getDpsInitOperand(0));
  View start = node.kind == Node::Window
                   ? gather(init, outputLoops, {channels})
                   : gather(init, outputLoops, {groupLoops, filterLoops});
  node.shape = start.shape;

  Type type = start.buffer->type;
  Formula &output = node.output;
  int value = output.addAccumulator(type), addend = output.addLoad(start);
  if (output.terms[addend].attribute != getIdentity(node.combiner, type))
    value = output.addApply(node.combiner, type, {value, addend});
  View result = builder.allocate(type, node.shape);
  output.stores.push_back({value, result});

  Shape loops = outputLoops;
  llvm::append_range(loops, channels);
  builder.views[nest.op->getResult(0)] =
      nest.getResultView(0, *result.reshape(init.select(loops).shape), loops);
}

bool PlanBuilder::readConvolution(const LoopNest &nest, const Formula &body) {
  return ConvolutionReader(*this, nest).read(body);
}

} // namespace mlir::nn::cpu
