//===- Summary.cpp - What a program does, and the memory that it needs ----===//

#include "CPU/IR/Summary.h"

#include "CPU/IR/Access.h"
#include "CPU/IR/Body.h"
#include "CPU/IR/Chains.h"
#include "CPU/IR/Schedule.h"
#include "CPU/IR/Winograd.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

#include <cmath>

namespace mlir::nn::cpu {

static std::string join(ArrayRef<SymInt> sizes) {
  auto spell = [](const SymInt &size) {
    return size.isConstant() ? std::to_string(size.getConstant()) : "?";
  };
  return sizes.empty() ? "1" : llvm::join(llvm::map_range(sizes, spell), "x");
}

static std::string joinWithoutUnits(ArrayRef<SymInt> sizes) {
  SymShape kept(sizes);
  llvm::erase(kept, 1);
  return join(kept);
}

std::string describeSizes(KernelOpInterface kernel) {
  Operation *op = kernel;
  if (auto map = dyn_cast<MapOp>(op))
    return joinWithoutUnits(map.getSizes());
  if (auto reduce = dyn_cast<ReduceOp>(op))
    return joinWithoutUnits(reduce.getSizes()) + " over " +
           joinWithoutUnits(reduce.getReduced());
  if (auto attention = dyn_cast<AttentionOp>(op))
    return llvm::formatv(
        "{0} over {1}, {2} to {3}", joinWithoutUnits(attention.getSizes()),
        join(attention.getKeys()), attention.getDepth(), attention.getWidth());
  Geometry geometry = cast<ConvOpInterface>(op).getGeometry();
  std::string text =
      llvm::formatv("{0}, {1} to {2}", join(geometry.getSizes(&Axis::outputs)),
                    join(geometry.groups * geometry.channels),
                    join(geometry.groups * geometry.filters));
  if (geometry.getTaps() > 1)
    text += ", window " + join(geometry.getSizes(&Axis::taps));
  if (geometry.axes.back().stride > 1)
    text += ", stride " + std::to_string(geometry.axes.back().stride);
  if (geometry.groups != 1 && geometry.channels != 1)
    text += ", " + join(geometry.groups) + " groups";
  return text;
}

static std::string describeAlgorithm(KernelOpInterface kernel) {
  if (auto online =
          dyn_cast_if_present<AttentionScheduleAttr>(kernel.getScheduleAttr()))
    return llvm::formatv("attention {0}x{1}", online.getRows(),
                         online.getVectors() * online.getLanes());
  auto op = dyn_cast<ConvOpInterface>(kernel.getOperation());
  if (!op)
    return isa<ReduceOp>(kernel)               ? "reduce"
           : isCopy(kernel.getEpilogueBlock()) ? "copy"
                                               : "elementwise";
  Geometry geometry = op.getGeometry();
  Panels panels = getPanels(op);
  Value weights = op.getWeightView().buffer;
  Type type = weights ? getScalarType(weights.getType()) : op.getInputType();
  std::string prefix = type.isF32() ? "" : llvm::formatv("{0} ", type).str();
  auto withTile = [&](const Twine &name, const SymInt &length, int64_t rows) {
    return llvm::formatv("{0} {1}x{2}", prefix + name.str(),
                         getTileWidth(length, rows),
                         panels.vectors * panels.lanes)
        .str();
  };
  SymInt length = geometry.axes.back().outputs;
  if (auto direct = dyn_cast<DirectScheduleAttr>(op.getScheduleAttr()))
    return withTile(geometry.isPointwise() ? "matmul" : "direct", length,
                    direct.getRows());
  if (isa<SparseScheduleAttr>(op.getScheduleAttr()))
    return withTile("sparse", 1, 1);
  if (auto sliding = dyn_cast<SlidingScheduleAttr>(op.getScheduleAttr()))
    return withTile(!weights                 ? "pool"
                    : geometry.channels == 1 ? "depthwise"
                                             : "grouped",
                    length, sliding.getRows());
  PatchLayout layout = *getPatchLayout(op);
  std::string name;
  if (auto winograd = dyn_cast<WinogradScheduleAttr>(op.getScheduleAttr()))
    name =
        "winograd F(" + join({winograd.getHeight(), winograd.getWidth()}) + ")";
  else
    name = "strassen S(" +
           std::to_string(
               cast<StrassenScheduleAttr>(op.getScheduleAttr()).getLevels()) +
           ")";
  return withTile(name, layout.patches.value_or(layout.rows), layout.rows);
}

static std::string describeOps(StringRef label, Block &body) {
  std::string text;
  for (Operation &op : llvm::make_filter_range(body, isArithmetic))
    text += " " + op.getName().stripDialect().str();
  return text.empty() ? text : (label + text).str();
}

std::string describeKernel(KernelOpInterface kernel) {
  StringAttr label = kernel.getLabelAttr();
  std::string text = (isChained(kernel) ? "chained " : "") +
                     describeAlgorithm(kernel) + ": " +
                     (label ? label.str() : describeSizes(kernel));
  if (!isa<MapOp>(kernel))
    text += describeOps("; in:", kernel->getRegion(1).front());
  return text + describeOps("; out:", kernel.getEpilogueBlock());
}

/// The part of its view that `access` touches.
static View getTouchedView(KernelOpInterface kernel, Access access) {
  View view = access.getView();
  Region *region = access.getOwner()->getParentRegion();
  if (isa<GatherOp>(access.getOwner()))
    return View::getDense(view.buffer,
                          kernel.getLoops(region->getRegionNumber()));
  auto conv = dyn_cast<ConvOpInterface>(*kernel);
  if (!conv || region != &conv.getPrologue())
    return view;
  Geometry geometry = conv.getGeometry();
  for (auto [axis, size] : llvm::zip(geometry.axes, view.shape))
    if (axis.taps < axis.stride)
      size = axis.outputs * axis.taps;
  return view;
}

static SymInt countBytes(KernelOpInterface kernel, bool onlyConstants) {
  SymInt total;
  SmallVector<View> seen;
  for (Access access : getAccesses(kernel)) {
    View view = getTouchedView(kernel, access);
    if (llvm::is_contained(seen, view) ||
        (onlyConstants && !(isConstant(view.buffer) && view.isStatic())))
      continue;
    seen.push_back(view);
    SymInt bytes = Tensor::getElementSize(getScalarType(view.buffer.getType()));
    for (auto [size, stride] : llvm::zip_equal(view.shape, view.strides))
      bytes *= stride == 0 ? 1 : size;
    // Windows overlap, and a gather may read an element many times.
    if (bytes.isConstant() &&
        cast<MemRefType>(view.buffer.getType()).hasStaticShape())
      bytes =
          std::min(bytes.getConstant(), getBytes(view.buffer).getConstant());
    total += bytes;
  }
  return total;
}

SymInt countMovedBytes(KernelOpInterface kernel) {
  return countBytes(kernel, /*onlyConstants=*/false);
}

static StepSummary summarize(KernelOpInterface kernel) {
  StepSummary step{describeKernel(kernel), kernel.getLoc()};
  step.constantBytes = countBytes(kernel, /*onlyConstants=*/true).getConstant();
  auto op = dyn_cast<ConvOpInterface>(*kernel);
  bool hasWeights = op && op.getWeightView().buffer;
  if (hasWeights || isa<AttentionOp>(kernel))
    step.operationsPerFlop = 0.5;
  if (!hasWeights)
    return step;
  step.arithmetic.isInteger = op.getSumType().isInteger();
  if (DotProduct dot = getScheduledDotProduct(op);
      dot.instruction != DotProduct::None)
    step.arithmetic.dot = dot;
  if (step.arithmetic.dot.instruction == DotProduct::Pmaddubsw)
    step.arithmetic.span = getStepSpan(op);
  if (auto winograd = dyn_cast<WinogradScheduleAttr>(op.getScheduleAttr()))
    step.operationsPerFlop *=
        double(WinogradLayout(op, winograd).patch.getPoints()) /
        (op.getGeometry().getTaps() * winograd.getHeight() *
         winograd.getWidth());
  if (auto strassen = dyn_cast<StrassenScheduleAttr>(op.getScheduleAttr()))
    step.operationsPerFlop *= std::pow(7.0 / 8, strassen.getLevels());
  if (isa<SparseScheduleAttr>(op.getScheduleAttr()))
    step.operationsPerFlop *= cast<ContractionOp>(op).getDensity() / 100.0;
  return step;
}

std::vector<StepSummary> summarizeSteps(ProgramOp program) {
  std::vector<StepSummary> steps;
  if (std::optional<StringRef> ops = program.getAfter())
    steps.push_back({("loops for " + *ops).str()});
  for (auto kernel : program.getOps<KernelOpInterface>())
    steps.push_back(summarize(kernel));
  return steps;
}

SymInt estimateWork(KernelOpInterface kernel) {
  // Moving an element takes as long as several vectorized operations.
  return kernel.getFlops() +
         8 * product(kernel.getLoops(isa<ReduceOp>(kernel)));
}

SymInt estimateWork(ArrayRef<Operation *> kernels) {
  SymInt work;
  for (Operation *kernel : kernels)
    work += estimateWork(cast<KernelOpInterface>(kernel));
  return work;
}

int64_t getRoom(Value buffer) {
  // The extra byte gives even an empty buffer a place of its own, and keeps
  // buffers whose sizes are powers of 2 out of each other's cache sets.
  return roundUp(getBytes(buffer).getConstant() + isTemporary(buffer),
                 cacheLineBytes);
}

template <typename BufferOp>
static int64_t getEnd(ProgramOp program) {
  int64_t end = 0;
  for (BufferOp op : program.getOps<BufferOp>())
    if (std::optional<uint64_t> offset = op.getOffset())
      end = std::max<int64_t>(end, *offset + getRoom(op));
  return end;
}

int64_t getArenaBytes(ProgramOp program) { return getEnd<AllocOp>(program); }

int64_t getWeightBytes(ProgramOp program) {
  return getEnd<ConstantOp>(program);
}

MemoryNeeds::MemoryNeeds(ModuleOp module) {
  for (ProgramOp program : module.getOps<ProgramOp>()) {
    DenseMap<uint64_t, int64_t> slots;
    for (AllocOp op : program.getOps<AllocOp>())
      if (std::optional<uint64_t> slot = op.getSlot())
        slots[*slot] = std::max(slots[*slot], program.estimate(getBytes(op)));
    int64_t bytes = getArenaBytes(program);
    arena = std::max(arena, bytes);
    for (int64_t slot : llvm::make_second_range(slots))
      bytes = std::min(bytes + slot, INT64_MAX / 2);
    typicalArena = std::max(typicalArena, bytes);
    scratch = std::max(scratch, getScratchBytes(program));
    weights = std::max(weights, getWeightBytes(program));
  }
}

} // namespace mlir::nn::cpu
