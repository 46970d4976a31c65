//===- Candidates.cpp - Other schedules that a kernel could have ----------===//

#include "CPU/Transforms/Candidates.h"

#include "CPU/IR/DotProducts.h"
#include "CPU/IR/Patches.h"
#include "CPU/IR/Schedule.h"
#include "CPU/IR/Summary.h"
#include "CPU/Transforms/Constants.h"
#include "CPU/Transforms/CostModel.h"
#include "CPU/Transforms/Saturation.h"
#include "CPU/Transforms/SelectSchedule.h"
#include "CPU/Transforms/StrassenWeights.h"
#include "CPU/Transforms/Tuning.h"
#include "mlir/IR/Verifier.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/TypeSwitch.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Regex.h"

namespace mlir::nn::cpu {

SmallVector<KernelOpInterface> findUnscheduled(ModuleOp module) {
  SmallVector<KernelOpInterface> ops;
  for (ProgramOp program : module.getOps<ProgramOp>())
    for (auto op : program.getOps<KernelOpInterface>())
      if (!op.getScheduleAttr() && isa<ConvOpInterface, AttentionOp>(*op))
        ops.push_back(op);
  return ops;
}

/// A copy beside `op`, since a kernel is valid only in its program.
static OwningOpRef<KernelOpInterface> copyInPlace(KernelOpInterface op) {
  return cast<KernelOpInterface>(OpBuilder(op).clone(*op));
}

Attribute getDefaultSchedule(KernelOpInterface op, bool allowsWinograd) {
  auto program = op->getParentOfType<ProgramOp>();
  if (auto attention = dyn_cast<AttentionOp>(*op))
    return chooseAttention(attention, program);
  OwningOpRef<KernelOpInterface> copy = copyInPlace(op);
  return scheduleConv(cast<ConvOpInterface>(**copy), program, allowsWinograd);
}

void applySchedule(KernelOpInterface op, Attribute schedule) {
  op.setLabelAttr(StringAttr::get(op.getContext(), describeSizes(op)));
  if (auto conv = dyn_cast<ConvOpInterface>(*op))
    prepareLoops(conv, schedule);
  op->setAttr("schedule", schedule);
}

/// Whether a schedule keeps the results depends on the weights, which neither
/// the verifier nor a key looks at. `scheduled` is a copy of `op`.
static Objection checkWeights(ConvOpInterface op, ConvOpInterface scheduled) {
  if (isa<SparseScheduleAttr>(scheduled.getScheduleAttr()) &&
      !isFinite(op.getWeightView()))
    return Refusal("some weights are not finite");
  if (isa<StrassenScheduleAttr>(scheduled.getScheduleAttr())) {
    if (cast<ContractionOp>(op).getSpatial() == 0)
      return Refusal("its rows are not the pixels of an image");
    if (!BalancedWeights(op).isMixable())
      return Refusal("the weights keep its channels apart");
  }
  auto winograd = dyn_cast<WinogradScheduleAttr>(scheduled.getScheduleAttr());
  if (winograd && op.getSumType().isInteger() &&
      !hasRoomForPatch(op, WinogradLayout(scheduled, winograd).patch))
    return Refusal("the sums are too large for its patches");
  // Only whole steps can take up what saturates. Where the default has a span
  // without them, nothing does.
  int64_t span = getStepSpan(scheduled);
  if (span > 0 && op.getGeometry().channels.getConstant() % 4 != 0 &&
      span > cast<DirectScheduleAttr>(
                 getDefaultSchedule(op, /*allowsWinograd=*/false))
                 .getSpan())
    return Refusal("the weights may be too large for its span");
  return std::nullopt;
}

Objection checkSchedule(KernelOpInterface op, Attribute schedule,
                        bool allowsWinograd) {
  if (!allowsWinograd && isa<WinogradScheduleAttr>(schedule))
    return Refusal("Winograd's algorithm is turned off");
  if (!allowsWinograd && isa<StrassenScheduleAttr>(schedule))
    return Refusal("Strassen's algorithm is turned off");
  if (isa<AttentionOp>(*op) != isa<AttentionScheduleAttr>(schedule))
    return Refusal("it is for another kind of kernel");
  OwningOpRef<KernelOpInterface> copy = copyInPlace(op);
  applySchedule(*copy, schedule);
  std::string reason;
  ScopedDiagnosticHandler note(
      op.getContext(), [&](Diagnostic &error) { reason = error.str(); });
  if (failed(verify(*copy)))
    return Refusal(reason);
  auto conv = dyn_cast<ConvOpInterface>(*op);
  return conv ? checkWeights(conv, cast<ConvOpInterface>(**copy))
              : std::nullopt;
}

/// A copy of `schedule` with one parameter changed. It edits the text, and so
/// keeps whatever other parameters the attribute has. Null if it lacks this
/// one.
static Attribute setParameter(Attribute schedule, StringRef name,
                              const Twine &value) {
  if (!schedule)
    return nullptr;
  std::string text = llvm::formatv("{0}", schedule);
  std::string setting = (name + " = " + value).str();
  llvm::Regex old((name + " = [a-z0-9]+").str());
  // A parameter that has its default value is not printed.
  return parseSchedule(old.match(text)
                           ? old.sub(setting, text)
                           : text.insert(text.size() - 1, ", " + setting),
                       schedule.getContext());
}

namespace {
/// Each method returns the variations of `from` in one respect, with the most
/// promising first. Some may be null or invalid.
class Variations {
public:
  using List = SmallVector<Attribute>;

  Variations(KernelOpInterface op, Attribute from, bool allowsWinograd)
      : op(op), from(from), allowsWinograd(allowsWinograd),
        target(op->getParentOfType<ProgramOp>().getTarget()) {
    llvm::TypeSwitch<Attribute>(from)
        .Case<DirectScheduleAttr, WinogradScheduleAttr, StrassenScheduleAttr,
              SlidingScheduleAttr, AttentionScheduleAttr>([&](auto schedule) {
          rows = schedule.getRows();
          block = schedule.getBlock();
        })
        .Case([&](SparseScheduleAttr sparse) { block = sparse.getBlock(); });
    if (auto online = dyn_cast<AttentionScheduleAttr>(from)) {
      vectors = online.getVectors();
      return;
    }
    OwningOpRef<KernelOpInterface> copy = copyInPlace(op);
    applySchedule(*copy, from);
    auto conv = cast<ConvOpInterface>(**copy);
    vectors = getPanels(conv).vectors;
    span = getStepSpan(conv);
    isInteger = conv.getSumType().isInteger();
    sweep = getSweep(conv);
    if (!getPatchLayout(conv))
      length = conv.getGeometry().axes.back().outputs;
  }

  List varyAlgorithm() const;
  List varyTile() const;
  List varyBlock() const;
  List varyWeights() const;

  bool fits(Attribute schedule) const {
    return schedule && !checkSchedule(op, schedule, allowsWinograd);
  }

private:
  Attribute getDirect() const;
  /// With `wanted` tiles in a block, or else all that there are.
  Attribute withBlock(Attribute schedule, int64_t wanted) const;
  Attribute withRows(Attribute schedule, int64_t wanted) const;

  mutable KernelOpInterface op;
  Attribute from;
  bool allowsWinograd;
  TargetAttr target;
  int64_t rows = 1, vectors = 1, block = 1, span = 0, sweep = 1;
  bool isInteger = false;
  /// Of the row that is cut into tiles.
  std::optional<SymInt> length;
};
} // namespace

Attribute Variations::withBlock(Attribute schedule, int64_t wanted) const {
  auto with = [&](int64_t count) {
    return setParameter(schedule, "block", Twine(count));
  };
  wanted = std::max<int64_t>(wanted, 1);
  if (fits(with(wanted)))
    return with(wanted);
  if (!fits(with(1)))
    return nullptr;
  auto counts = llvm::seq<int64_t>(1, wanted);
  return with(*std::prev(llvm::partition_point(
      counts, [&](int64_t count) { return fits(with(count)); })));
}

Attribute Variations::withRows(Attribute schedule, int64_t wanted) const {
  wanted = std::max<int64_t>(wanted, 1);
  if (length && *length != 0)
    wanted = getTileWidth(*length, wanted);
  // A block keeps its outputs, unless it counts vectors or panels.
  return withBlock(setParameter(schedule, "rows", Twine(wanted)),
                   isa<SlidingScheduleAttr, AttentionScheduleAttr>(from)
                       ? block
                       : ceilDiv(block * rows, wanted));
}

Attribute Variations::getDirect() const {
  OwningOpRef<KernelOpInterface> copy = copyInPlace(op);
  auto conv = cast<ConvOpInterface>(**copy);
  prepareLoops(conv, /*schedule=*/nullptr);
  return chooseDirect(conv, op->getParentOfType<ProgramOp>());
}

Variations::List Variations::varyAlgorithm() const {
  if (auto online = dyn_cast<AttentionScheduleAttr>(from))
    return {setParameter(from, "keys", Twine(2 * online.getKeys())),
            setParameter(from, "keys", Twine(online.getKeys() / 2))};
  if (auto strassen = dyn_cast<StrassenScheduleAttr>(from))
    return {
        getDirect(),
        withBlock(setParameter(from, "levels", Twine(3 - strassen.getLevels())),
                  block)};
  if (isa<SparseScheduleAttr>(from))
    return {getDirect()};
  Geometry geometry = cast<ConvOpInterface>(*op).getGeometry();
  if (geometry.getTaps() == 1 || !geometry.channels.isConstant())
    return {};
  List list;
  bool isWinograd = isa<WinogradScheduleAttr>(from);
  if (isWinograd)
    list.push_back(getDefaultSchedule(op, /*allowsWinograd=*/false));
  constexpr std::pair<int64_t, int64_t> patches[] = {
      {4, 4}, {2, 4}, {2, 2}, {4, 2}, {1, 4},
      {1, 2}, {1, 6}, {4, 1}, {2, 1}, {6, 1}};
  for (auto [height, width] : patches) {
    if (isWinograd) {
      Attribute resized = setParameter(from, "height", Twine(height));
      list.push_back(
          withBlock(setParameter(resized, "width", Twine(width)), block));
      continue;
    }
    // The transformed inputs of a block fill a third of the L2 cache.
    constexpr int64_t tileRows = 6;
    int64_t tileBytes = (height + 2) * (width + 2) * tileRows *
                        geometry.channels.getConstant() * floatBytes;
    std::string text = llvm::formatv(
        "#cpu.winograd<height = {0}, width = {1}, rows = {2}, vectors = {3}, "
        "lanes = {4}>",
        height, width, tileRows, target.getRegisters() / 8, target.getLanes());
    list.push_back(withBlock(parseSchedule(text, from.getContext()),
                             target.getL2() / 3 / tileBytes));
  }
  return list;
}

Variations::List Variations::varyTile() const {
  if (isa<SlidingScheduleAttr>(from))
    return {withRows(from, rows * 2 / 3), withRows(from, rows * 3 / 2),
            withRows(from, rows / 2)};
  if (auto sparse = dyn_cast<SparseScheduleAttr>(from))
    return {setParameter(from, "vectors", Twine(vectors * 2 / 3)),
            setParameter(
                from, "vectors",
                Twine(std::min(vectors * 3 / 2, target.getRegisters() - 2))),
            setParameter(from, "channels",
                         Twine(sparse.getChannels() + sparse.getLanes())),
            setParameter(from, "channels",
                         Twine(sparse.getChannels() - sparse.getLanes()))};
  List list;
  for (int64_t count :
       {vectors + 1, vectors - 1, vectors, vectors + 2, vectors / 2}) {
    if (count < 1)
      continue;
    // The sums leave registers for the weights and inputs of a step, and for
    // products of integers before they are added.
    int64_t steps = std::max<int64_t>(span, 1);
    int64_t spare = steps + isInteger + span;
    int64_t most = (target.getRegisters() - spare) / count - steps;
    list.push_back(
        withRows(setParameter(from, "vectors", Twine(count)),
                 count == vectors && rows >= most ? rows - 1 : most));
  }
  list.push_back(withRows(from, rows - 1));
  return list;
}

Variations::List Variations::varyBlock() const {
  return {withBlock(from, 4 * block), withBlock(from, block / 2),
          withBlock(from, 2 * block), withBlock(from, block / 4),
          withBlock(from, 16 * block)};
}

Variations::List Variations::varyWeights() const {
  if (isa<WinogradScheduleAttr, StrassenScheduleAttr>(from))
    return {setParameter(from, "sweep", Twine(2 * sweep)),
            setParameter(from, "sweep", Twine(sweep / 2))};
  auto direct = dyn_cast<DirectScheduleAttr>(from);
  if (!direct)
    return {};
  auto flip = [&](StringRef name, bool value) {
    return setParameter(from, name, value ? "false" : "true");
  };
  List list = {flip("resident", direct.getResident()),
               flip("copies", direct.getCopies())};
  if (span > 0)
    list.push_back(setParameter(from, "span", Twine(span % maxSpan + 1)));
  return list;
}

SmallVector<Attribute> getCandidates(KernelOpInterface op, Attribute from,
                                     bool allowsWinograd) {
  Variations vary(op, from, allowsWinograd);
  std::array lists = {vary.varyAlgorithm(), vary.varyTile(), vary.varyBlock(),
                      vary.varyWeights()};
  size_t longest = 0;
  for (Variations::List &list : lists) {
    llvm::erase_if(list, [&](Attribute schedule) {
      return schedule == from || !vary.fits(schedule);
    });
    longest = std::max(longest, list.size());
  }
  llvm::SmallSetVector<Attribute, 16> candidates;
  for (size_t turn : llvm::seq(longest))
    for (const Variations::List &list : lists)
      if (turn < list.size())
        candidates.insert(list[turn]);
  return {candidates.begin(), candidates.end()};
}

} // namespace mlir::nn::cpu
