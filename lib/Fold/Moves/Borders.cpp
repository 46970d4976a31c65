//===- Borders.cpp - Folds pads and crops into windows --------------------===//

#include "Fold/Moves/Permutation.h"
#include "Fold/Moves/WindowChange.h"
#include "Support/Shapes.h"

using namespace mlir;
using namespace mlir::nn;

namespace {
/// The zeros that an op adds before and after each axis, or what it cuts off.
struct Borders {
  bool isOnlyAlong(ArrayRef<int64_t> axes) const {
    return llvm::all_of(llvm::seq<int64_t>(begin.size()), [&](int64_t axis) {
      return llvm::is_contained(axes, axis) || (!begin[axis] && !end[axis]);
    });
  }
  /// Whether some amount has that sign, and none has the other.
  bool hasSign(int64_t sign) const {
    auto all = llvm::concat<const int64_t>(begin, end);
    return llvm::any_of(all, [&](int64_t size) { return size * sign > 0; }) &&
           llvm::none_of(all, [&](int64_t size) { return size * sign < 0; });
  }

  Value input;
  SmallVector<int64_t> begin, end;
};
} // namespace

static std::optional<Borders> readBorders(FoldEngine &engine, Operation *op) {
  if (!op || op->getNumResults() != 1 || !engine.getCrossing(op) ||
      engine.getCrossing(op)->kind == Crossing::Kind::ShapeOnly)
    return std::nullopt;
  const Crossing &crossing = *engine.getCrossing(op);
  Borders borders{op->getOperand(crossing.operands[0]), crossing.padBegin,
                  crossing.padEnd};
  if (!borders.begin.empty())
    return borders;
  ArrayRef<int64_t> from = getShape(borders.input);
  ArrayRef<int64_t> to = getShape(op->getResult(0));
  if (crossing.kind != Crossing::Kind::Slice || from.size() != to.size())
    return std::nullopt;
  for (auto [axis, range, whole, part] :
       llvm::enumerate(crossing.ranges[0], from, to)) {
    bool isWhole = takesWholeAxis(crossing, axis, range, whole, part);
    // Dynamic is negative.
    if (!isWhole &&
        (range.step != 1 || std::min({range.start, whole, part}) < 0))
      return std::nullopt;
    borders.begin.push_back(isWhole ? 0 : -range.start);
    borders.end.push_back(isWhole ? 0 : range.start + part - whole);
  }
  return borders;
}

static Outcome<WindowChange> planPad(Operation *op, const WindowForm &form,
                                     const Borders &pad) {
  if (!pad.isOnlyAlong(form.spatialAxes))
    return Refusal("it pads the batch or the channels of {op}", op);
  ArrayRef<int64_t> padded = getShape(op->getOperand(0));
  for (auto [before, after] : llvm::zip_equal(getShape(pad.input), padded))
    if (before == 0 ||
        ShapedType::isDynamic(before) != ShapedType::isDynamic(after))
      return Refusal("its input is empty, or has other dynamic sizes");
  WindowChange change{op, form.taps, pad.input, op->getResult(0)};
  for (auto [axis, kernel, begin, end] :
       llvm::zip_equal(form.spatialAxes, form.kernel, change.taps.padBegin,
                       change.taps.padEnd)) {
    begin += pad.begin[axis];
    end += pad.end[axis];
    // Runtimes reject such a pool.
    if (std::max(begin, end) >= kernel)
      return Refusal("the padding would be as wide as the window of {op}", op);
  }
  return change;
}

std::optional<WindowCandidate> nn::findPadBefore(FoldEngine &engine,
                                                 WindowOpInterface op) {
  Operation *producer = op->getOperand(0).getDefiningOp();
  std::optional<Borders> pad = readBorders(engine, producer);
  if (!pad || !pad->hasSign(1))
    return std::nullopt;
  Outcome<WindowForm> form = op.describeWindow();
  if (!form)
    return WindowCandidate{producer, form.getRefusal()};
  if (form->kind != WindowForm::Kind::Average)
    return std::nullopt;
  return WindowCandidate{producer, planPad(op, *form, *pad)};
}

static Outcome<WindowChange> planCrop(Operation *op, const WindowForm &form,
                                      const Borders &crop, Value result) {
  if (!op->hasOneUse())
    return Refusal("the result of {op} has another user", op);
  bool isTransposed = form.kind == WindowForm::Kind::TransposedConvolution;
  WindowChange change{op, form.taps, op->getOperand(0), result};
  for (auto [i, axis] : llvm::enumerate(form.spatialAxes)) {
    if (!crop.begin[axis] && !crop.end[axis])
      continue;
    int64_t &begin = change.taps.padBegin[i], &end = change.taps.padEnd[i];
    int64_t stride = form.taps.strides[i];
    int64_t reach = (form.kernel[i] - 1) * form.taps.dilations[i] + 1;
    int64_t size = getShape(change.input)[axis], count = getShape(result)[axis];
    begin += crop.begin[axis] * (isTransposed ? -1 : stride);
    end += crop.end[axis] * (isTransposed ? -1 : stride);
    // A stride may leave the last few inputs unread.
    bool isStatic = ShapedType::isStatic(size);
    if (end < 0 && isStatic && size + begin - reach < count * stride)
      end = 0;
    if (begin < 0 || end < 0)
      return Refusal("it cuts off more than {op} pads", op);
    // A slice may give an empty result, but a convolution may not.
    bool canBeEmpty = isStatic       ? count < 1
                      : isTransposed ? begin + end >= reach
                                     : 1 + begin + end < reach;
    if (canBeEmpty)
      return Refusal("it can leave nothing of the result of {op}", op);
  }
  if (Objection objection = change.checkLimits())
    return *objection;
  return change;
}

std::optional<WindowCandidate> nn::findCropAfter(FoldEngine &engine,
                                                 WindowOpInterface op) {
  for (Operation *user : op->getUsers()) {
    std::optional<Borders> crop = readBorders(engine, user);
    if (!crop || crop->input != op->getResult(0) || !crop->hasSign(-1) ||
        user->use_empty())
      continue;
    Outcome<WindowForm> form = op.describeWindow();
    if (form && form->kind != WindowForm::Kind::Average &&
        crop->isOnlyAlong(form->spatialAxes))
      return WindowCandidate{user,
                             planCrop(op, *form, *crop, user->getResult(0))};
  }
  return std::nullopt;
}
