//===- SpaceToBatch.cpp - Finds dilations that were spelled out -----------===//
//
// TensorFlow writes a convolution with dilation d as one without, on a batch of
// images that each hold every d-th pixel:
//
//   %0 = SpaceToBatch %x
//   %1 = nn.conv %0, %w           ->     %2 = nn.conv %x, %w dilations = [d, d]
//   %2 = BatchToSpace %1
//
// Converters spell the two moves with any mix of reshapes, transposes and
// SpaceToDepth. So this follows what they do to an element's index, which it
// keeps as the digits of a mixed-radix number.
//
//===----------------------------------------------------------------------===//

#include "Fold/Moves/WindowChange.h"
#include "Support/Shapes.h"
#include "llvm/Support/CheckedArithmetic.h"

using namespace mlir;
using namespace mlir::nn;

using Kind = Crossing::Kind;

/// The most ops on either side of the convolution.
static constexpr size_t longestBatchMove = 6;
/// Stands for a dynamic batch. As a large prime, it is never split.
static constexpr int64_t anyBatchSize = 1000003;

namespace {
/// An index below `size`, which adds `stride` for each step along `axis` of the
/// tensor that the convolution would read or write with a dilation.
struct IndexDigit {
  int64_t axis, stride, size;
};
/// The digits of one axis, the most significant first.
using AxisDigits = SmallVector<IndexDigit, 2>;
using TensorDigits = SmallVector<AxisDigits>;
} // namespace

static AxisDigits makeDigit(int64_t axis, int64_t stride, int64_t size) {
  return size == 1 ? AxisDigits() : AxisDigits{{axis, stride, size}};
}

/// Whether `digits` count along `axis` in steps of `stride`.
static bool countsAlong(const AxisDigits &digits, int64_t axis,
                        int64_t stride) {
  return llvm::all_of(llvm::reverse(digits), [&](const IndexDigit &digit) {
    return digit.axis == axis &&
           digit.stride == std::exchange(stride, stride * digit.size);
  });
}

/// The digits after a reshape, unless it cuts across one.
static std::optional<TensorDigits> reshapeDigits(const TensorDigits &digits,
                                                 ArrayRef<int64_t> shape) {
  AxisDigits rest;
  int64_t dynamicSize = 1;
  for (const AxisDigits &axis : llvm::reverse(digits))
    llvm::append_range(rest, llvm::reverse(axis));
  for (const IndexDigit &digit : rest)
    dynamicSize *= digit.size;
  if (llvm::count(shape, ShapedType::kDynamic) > 1 ||
      llvm::is_contained(shape, 0))
    return std::nullopt;
  for (int64_t size : shape)
    dynamicSize /= ShapedType::isDynamic(size) ? 1 : size;

  TensorDigits result;
  for (int64_t size : shape) {
    AxisDigits &axis = result.emplace_back();
    for (size = ShapedType::isDynamic(size) ? dynamicSize : size; size > 1;
         size /= axis.back().size) {
      if (rest.empty())
        return std::nullopt;
      IndexDigit digit = rest.pop_back_val();
      if (std::max(size, digit.size) % std::min(size, digit.size) != 0)
        return std::nullopt;
      if (digit.size > size) {
        rest.push_back({digit.axis, digit.stride, digit.size / size});
        digit = {digit.axis, digit.stride * rest.back().size, size};
      }
      axis.push_back(digit);
    }
  }
  return rest.empty() ? std::optional(result) : std::nullopt;
}

/// The crossing of `op`, if it moves each element to another place.
static const Crossing *getBijection(FoldEngine &engine, Operation *op) {
  if (!op || !engine.getCrossing(op))
    return nullptr;
  const Crossing &crossing = *engine.getCrossing(op);
  return llvm::is_contained({Kind::Transpose, Kind::Reshape, Kind::Shuffle},
                            crossing.kind)
             ? &crossing
             : nullptr;
}

/// The digits of the result of such an op.
static std::optional<TensorDigits> moveDigits(FoldEngine &engine, Operation *op,
                                              const TensorDigits &digits) {
  const Crossing &crossing = *engine.getCrossing(op);
  if (crossing.kind == Kind::Reshape)
    return reshapeDigits(digits, getShape(op->getResult(0)));
  TensorDigits result;
  if (crossing.kind == Kind::Transpose) {
    for (int64_t source : crossing.sourceAxes)
      result.push_back(digits[source]);
    return result;
  }
  std::optional<TensorDigits> factors =
      reshapeDigits(digits, crossing.factorSizes);
  if (!factors)
    return std::nullopt;
  for (ArrayRef<int64_t> group : crossing.resultFactors) {
    result.emplace_back();
    for (int64_t factor : group)
      result.back().append((*factors)[factor]);
  }
  return result;
}

/// Whether all sizes but the batch are static, and no product can overflow.
static bool hasStaticImages(ArrayRef<int64_t> shape, int64_t batchAxis) {
  double count = 1;
  for (auto [axis, size] : llvm::enumerate(shape)) {
    bool isDynamicBatch =
        int64_t(axis) == batchAxis && ShapedType::isDynamic(size);
    if (size < 1 && !isDynamicBatch)
      return false;
    count *= double(isDynamicBatch ? anyBatchSize : size);
  }
  return count < 0x1p60;
}

namespace {
/// How the input of a convolution comes from `source`.
struct BatchedBlocks {
  Value source;
  /// The size of a block along each axis.
  SmallVector<int64_t> blockSizes;
  /// What the convolution's batch runs over.
  AxisDigits batch;
};
} // namespace

/// Reads `moves`, which are listed from the convolution back, as a
/// SpaceToBatch.
static std::optional<BatchedBlocks> readBlocks(FoldEngine &engine,
                                               ArrayRef<Operation *> moves,
                                               const WindowForm &form) {
  Operation *first = moves.back();
  Value source = first->getOperand(engine.getCrossing(first)->operands[0]);
  ArrayRef<int64_t> from = getShape(source);
  ArrayRef<int64_t> to = getShape(moves.front()->getResult(0));
  if (from.size() != to.size() || !hasStaticImages(from, form.batchAxis) ||
      !hasStaticImages(to, form.batchAxis))
    return std::nullopt;
  std::optional<TensorDigits> digits = TensorDigits();
  for (auto [axis, size] : llvm::enumerate(from))
    digits->push_back(makeDigit(
        int64_t(axis), 1, ShapedType::isDynamic(size) ? anyBatchSize : size));
  for (Operation *move : llvm::reverse(moves))
    if (digits = moveDigits(engine, move, *digits); !digits)
      return std::nullopt;

  BatchedBlocks blocks{source, {}, (*digits)[form.batchAxis]};
  for (int64_t axis : llvm::seq<int64_t>(from.size())) {
    bool isSpatial = llvm::is_contained(form.spatialAxes, axis);
    int64_t size = isSpatial ? from[axis] / to[axis] : 1;
    if (axis != form.batchAxis && (from[axis] != size * to[axis] ||
                                   !countsAlong((*digits)[axis], axis, size)))
      return std::nullopt;
    blocks.blockSizes.push_back(size);
  }
  if (*llvm::max_element(blocks.blockSizes) == 1)
    return std::nullopt;
  return blocks;
}

/// The value after `op` in which the blocks are back in their places.
static Value findBatchToSpace(FoldEngine &engine, Operation *op,
                              const WindowForm &form,
                              const BatchedBlocks &blocks) {
  Value value = op->getResult(0);
  if (!hasStaticImages(getShape(value), form.batchAxis))
    return {};
  std::optional<TensorDigits> digits = TensorDigits();
  for (auto [axis, size] : llvm::enumerate(getShape(value)))
    digits->push_back(
        int64_t(axis) == form.batchAxis
            ? blocks.batch
            : makeDigit(int64_t(axis), blocks.blockSizes[axis], size));
  for (size_t step = 0; step < longestBatchMove && value.hasOneUse(); ++step) {
    Operation *user = *value.user_begin();
    const Crossing *move = getBijection(engine, user);
    if (!move || user->getOperand(move->operands[0]) != value)
      break;
    if (digits = moveDigits(engine, user, *digits); !digits)
      break;
    value = user->getResult(0);
    bool isInPlace = digits->size() == blocks.blockSizes.size();
    for (auto [axis, own] : llvm::enumerate(*digits))
      isInPlace &= countsAlong(own, int64_t(axis), 1);
    if (isInPlace)
      return value;
  }
  return {};
}

static Outcome<WindowChange> planDilation(FoldEngine &engine, Operation *op,
                                          const WindowForm &form,
                                          const BatchedBlocks &blocks) {
  WindowChange change{op, form.taps, blocks.source,
                      findBatchToSpace(engine, op, form, blocks)};
  if (!change.result)
    return Refusal("the result of {op} does not go straight back from the "
                   "batch, and nowhere else",
                   op);
  for (auto [i, axis] : llvm::enumerate(form.spatialAxes)) {
    int64_t size = blocks.blockSizes[axis];
    if (size > 1 && form.taps.strides[i] != 1)
      return Refusal("{op} has a stride", op);
    for (int64_t *setting : {&change.taps.dilations[i],
                             &change.taps.padBegin[i], &change.taps.padEnd[i]})
      *setting = llvm::checkedMul(*setting, size).value_or(INT64_MAX);
  }
  if (Objection objection = change.checkLimits())
    return *objection;
  return change;
}

std::optional<WindowCandidate> nn::findSpaceToBatch(FoldEngine &engine,
                                                    WindowOpInterface op) {
  Value value = op->getOperand(0);
  if (!getBijection(engine, value.getDefiningOp()))
    return std::nullopt;
  Outcome<WindowForm> form = op.describeWindow();
  if (!form || form->kind != WindowForm::Kind::Convolution)
    return std::nullopt;
  SmallVector<Operation *> moves;
  while (const Crossing *move = getBijection(engine, value.getDefiningOp())) {
    moves.push_back(value.getDefiningOp());
    if (std::optional<BatchedBlocks> blocks = readBlocks(engine, moves, *form))
      return WindowCandidate{moves.front(),
                             planDilation(engine, op, *form, *blocks)};
    if (moves.size() == longestBatchMove)
      break;
    value = moves.back()->getOperand(move->operands[0]);
  }
  return std::nullopt;
}
