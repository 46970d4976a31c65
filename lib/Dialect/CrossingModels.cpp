//===- CrossingModels.cpp - nn ops that a scale and a shift pass through --===//

#include "Dialect/Disputed.h"
#include "Dialect/FoldModels.h"
#include "Dialect/Resize.h"
#include "Interfaces/Answers.h"
#include "Support/Shapes.h"

using namespace mlir;
using namespace mlir::nn;

using Kind = Crossing::Kind;

static int64_t getRankOf(Value value) { return getShape(value).size(); }

static Crossing overAllOperands(Operation *op, Kind kind) {
  Crossing crossing;
  crossing.kind = kind;
  crossing.operands = llvm::to_vector(llvm::seq(op->getNumOperands()));
  crossing.signs.assign(op->getNumOperands(), 1);
  crossing.activation = getFusedActivation(op);
  return crossing;
}

//===----------------------------------------------------------------------===//
// Elementwise ops
//===----------------------------------------------------------------------===//

static Outcome<Crossing> describe(IdentityOp op) {
  if (!op.getInput().getType().hasRank() || !op.getType().hasRank())
    return Refusal("the rank is unknown at {op}", op);
  Crossing crossing = Crossing::keepingAxes(op.getType().getRank());
  crossing.kind = Kind::Transpose;
  return crossing;
}

static Outcome<Crossing> describe(CastOp op) {
  if (op.getInput().getType().getElementType() != op.getType().getElementType())
    return Refusal("{op} changes the type, and with it the rounding", op);
  Crossing crossing = Crossing::keepingAxes(op.getType().getRank());
  crossing.kind = Kind::Transpose;
  return crossing;
}

static Crossing describeRectifier(Value input) {
  return rectify(Crossing::keepingAxes(getRankOf(input)));
}

static Crossing describe(ReluOp op) { return describeRectifier(op); }
static Crossing describe(LeakyReluOp op) { return describeRectifier(op); }

static Crossing describe(AddOp op) { return overAllOperands(op, Kind::Sum); }

static Crossing describe(SubOp op) {
  Crossing crossing = overAllOperands(op, Kind::Sum);
  crossing.signs = {1, -1};
  return crossing;
}

static Outcome<Crossing> describe(AddNOp op) {
  Crossing crossing = overAllOperands(op, Kind::Sum);
  if (op.getBias())
    return Refusal("{op} has a bias of its own", op);
  return crossing;
}

static Crossing describe(MulOp op) {
  return overAllOperands(op, Kind::Product);
}

static Outcome<Crossing> describe(MatMulOp op, ConstantEvaluator &constants) {
  if (holdsWeights(op.getLhs(), constants) ||
      holdsWeights(op.getRhs(), constants))
    return refuseUnknown(op);
  int64_t rank = getRankOf(op);
  return multiplyTensors(Crossing::keepingAxes(rank, {rank - 2, rank - 1}));
}

//===----------------------------------------------------------------------===//
// Pools
//===----------------------------------------------------------------------===//

namespace {
/// How much of a pool's windows the padding can take up.
enum class PaddingShare { None, Some, WholeWindow };
} // namespace

static PaddingShare getPaddingShare(const WindowAxis &axis, int64_t size) {
  std::optional<WindowAxis::Pads> pads = axis.getPads(size);
  bool isPadded = !pads || pads->begin || pads->end;
  // Taps that lie further apart than the input is long can straddle it.
  bool mayStraddle = isPadded && axis.kernel > 1 && axis.dilation > 1 &&
                     axis.dilation > size; // Dynamic is negative.
  int64_t reach = axis.getEffectiveKernel();
  bool hasEmptyEdge = false;
  if (ShapedType::isStatic(size)) {
    int64_t lastStart =
        (axis.getOutputSize(size) - 1) * axis.stride - pads->begin;
    hasEmptyEdge = pads->begin >= reach || lastStart >= size;
  } else if (!axis.isSame()) {
    int64_t overhang = axis.rounding == Rounding::Ceil ? axis.stride - 1 : 0;
    hasEmptyEdge = pads->begin >= reach || pads->end + overhang >= reach;
  }
  if (mayStraddle || hasEmptyEdge)
    return PaddingShare::WholeWindow;
  return isPadded ? PaddingShare::Some : PaddingShare::None;
}

template <typename OpT>
static std::pair<Crossing, PaddingShare> describePool(OpT op) {
  ArrayRef<int64_t> shape = getShape(op.getInput());
  SmallVector<int64_t> spatial;
  PaddingShare share = PaddingShare::None;
  for (const WindowAxis &axis : op.getWindow()) {
    spatial.push_back(getFirstSpatialAxis(op.getLayout()) + spatial.size());
    share = std::max(share, getPaddingShare(axis, shape[spatial.back()]));
  }
  return {Crossing::keepingAxes(shape.size(), spatial), share};
}

static Outcome<Crossing> describe(MaxPoolOp op) {
  auto [crossing, share] = describePool(op);
  if (share == PaddingShare::WholeWindow)
    return Refusal("a window of {op} can lie wholly in the padding", op);
  crossing.needsPositiveScale = true;
  return crossing;
}

static Crossing describe(AvgPoolOp op) {
  auto [crossing, share] = describePool(op);
  if (share == PaddingShare::WholeWindow)
    crossing.whyNoShift = "a window can lie wholly in the padding";
  else if (share == PaddingShare::Some && op.getCountPadding())
    crossing.whyNoShift = "it counts the padding";
  else if (isDisputed(op))
    crossing.whyNoShift = "runtimes disagree on its divisor";
  return crossing;
}

static Crossing describe(MeanOp op) {
  Crossing crossing =
      Crossing::keepingAxes(getRankOf(op.getInput()), op.getAxes());
  if (!op.getKeepDims())
    llvm::erase(crossing.sourceAxes, Crossing::mixed);
  return crossing;
}

/// Interpolation weights add up to one, so a shift passes too.
static Outcome<Crossing> describe(ResizeOp op) {
  // Some runtimes move the samples of these even where the scale is 1.
  if (op.getCoordinates() == Coordinates::TfCropAndResize ||
      op.getCoordinates() == Coordinates::TfHalfPixelForNN)
    return Refusal("{op} may move the samples of every axis", op);
  SmallVector<int64_t> mixed;
  for (const ResizedAxis &axis : getResizedAxes(op, getShape(op.getInput())))
    mixed.push_back(axis.axis);
  return Crossing::keepingAxes(getRankOf(op), mixed);
}

//===----------------------------------------------------------------------===//
// Data movement
//===----------------------------------------------------------------------===//

static Crossing describe(TransposeOp op) {
  Crossing crossing;
  crossing.kind = Kind::Transpose;
  crossing.sourceAxes = llvm::to_vector(op.getPermutation());
  return crossing;
}

static Crossing describe(ReshapeOp op) {
  Crossing crossing;
  crossing.kind = Kind::Reshape;
  crossing.keptAxes =
      op.getShape().take_while([](int64_t size) { return size == 0; }).size();
  return crossing;
}

static Crossing describe(ConcatOp op) {
  Crossing crossing = overAllOperands(op, Kind::Concat);
  crossing.axis = op.getAxis();
  return crossing;
}

static Crossing describe(SplitOp op) {
  Crossing crossing;
  crossing.kind = Kind::Slice;
  SmallVector<Crossing::Range> ranges(getRankOf(op.getInput()));
  crossing.cutAxes = {op.getAxis()};
  for (int64_t size : op.getSizes()) {
    crossing.ranges.push_back(ranges);
    ranges[op.getAxis()].start += size;
  }
  return crossing;
}

/// Fills in how much `op` cuts off each end of its input, if that is the same
/// for all dynamic sizes.
static void describeCrop(SliceOp op, Crossing &crossing) {
  ArrayRef<int64_t> shape = getShape(op.getInput());
  SmallVector<int64_t> begins(shape.size()), ends(shape.size());
  for (auto [axis, start, end] :
       llvm::zip_equal(op.getAxes(), op.getStarts(), op.getEnds())) {
    SliceOp::Range range = op.getRange(axis, shape[axis]);
    bool isOpen = end >= INT32_MAX,
         isStatic = ShapedType::isStatic(shape[axis]);
    bool isFromEnds = start >= 0 && start <= maxWindowSetting &&
                      (isOpen || (end < 0 && end >= -maxWindowSetting));
    if (range.step != 1 || (!isStatic && !isFromEnds))
      return;
    begins[axis] = isStatic ? -range.start : -start;
    ends[axis] = isStatic ? range.start + range.count - shape[axis]
                          : std::min<int64_t>(end, 0);
  }
  crossing.padBegin = std::move(begins);
  crossing.padEnd = std::move(ends);
}

static Crossing describe(SliceOp op) {
  Crossing crossing;
  crossing.kind = Kind::Slice;
  crossing.ranges.emplace_back();
  for (auto [axis, size] : llvm::enumerate(getShape(op.getInput()))) {
    SliceOp::Range range = op.getRange(axis, size);
    crossing.ranges[0].push_back({range.start, range.step});
  }
  llvm::append_range(crossing.cutAxes, op.getAxes());
  describeCrop(op, crossing);
  return crossing;
}

static Crossing describe(GatherOp op, ConstantEvaluator &constants) {
  return describeGather(op.getInput(), op.getIndices(),
                        getRankOf(op.getIndices()), op.getAxis(), constants);
}

static Outcome<Crossing> describe(PadOp op) {
  int64_t rank = getRankOf(op);
  SmallVector<int64_t> padded;
  for (int64_t axis = 0; axis < rank; ++axis)
    if (op.getPads()[axis] || op.getPads()[axis + rank])
      padded.push_back(axis);
  Crossing crossing = Crossing::keepingAxes(rank, padded);
  if (padded.empty() || op.getMode() != PadMode::Constant)
    return crossing;
  if (op.getValue() != 0)
    return Refusal("{op} pads with a value other than zero", op);
  crossing.whyNoShift = "it pads with zeros";
  llvm::append_range(crossing.padBegin, op.getPads().take_front(rank));
  llvm::append_range(crossing.padEnd, op.getPads().drop_front(rank));
  return crossing;
}

namespace {
template <typename OpT>
struct CrossingModel
    : CrossableOpInterface::ExternalModel<CrossingModel<OpT>, OpT> {
  Outcome<Crossing> describeCrossing(Operation *op,
                                     ConstantEvaluator &constants) const {
    if constexpr (llvm::is_one_of<OpT, GatherOp, MatMulOp>::value)
      return describe(cast<OpT>(op), constants);
    else
      return describe(cast<OpT>(op));
  }
};
} // namespace

template <typename... OpTs>
static void attach(MLIRContext &context) {
  (OpTs::template attachInterface<CrossingModel<OpTs>>(context), ...);
}

void nn::attachCrossingModels(MLIRContext &context) {
  attach<AddNOp, AddOp, AvgPoolOp, CastOp, ConcatOp, GatherOp, IdentityOp,
         LeakyReluOp, MatMulOp, MaxPoolOp, MeanOp, MulOp, PadOp, ReluOp,
         ReshapeOp, ResizeOp, SliceOp, SplitOp, SubOp, TransposeOp>(context);
}
