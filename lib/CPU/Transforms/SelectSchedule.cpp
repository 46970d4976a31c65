//===- SelectSchedule.cpp - Chooses the algorithm and tiles of each kernel ===//
//
//   cpu.contraction [<outputs = 7, inputs = 7>, <outputs = 7, inputs = 7>] ...
//   init { cpu.yield %zero }
//   epilogue { ^bb0(%sum): %y = arith.addf %sum, %bias; cpu.store %y ... }
//
// becomes
//
//   cpu.contraction [<outputs = 49, inputs = 49>] ...
//       schedule #cpu.direct<rows = 6, vectors = 2, lanes = 8, block = 5>
//   init { cpu.yield %bias }
//   epilogue { ^bb0(%sum): cpu.store %sum ... }
//
// A schedule refers to the kernel's loops, so these are first put into the
// order of the result in memory, and merged wherever all views allow it. For
// maps and reductions what remains is to pick the loop that vectors run along.
//
//===----------------------------------------------------------------------===//

#include "CPU/Transforms/SelectSchedule.h"

#include "CPU/IR/Body.h"
#include "CPU/IR/Schedule.h"
#include "CPU/IR/Summary.h"
#include "CPU/Transforms/CostModel.h"
#include "CPU/Transforms/Passes.h"
#include "mlir/IR/Matchers.h"

namespace mlir::nn::cpu {
#define GEN_PASS_DEF_SELECTSCHEDULEPASS
#include "CPU/Transforms/Passes.h.inc"

namespace {
/// The loop views of some regions, to change together and then write back.
class LoopViews {
public:
  LoopViews(std::initializer_list<Region *> regions) {
    for (Region *region : regions)
      bodies.emplace_back(&region->front(), getLoopViews(region->front()));
    for (auto &body : bodies)
      llvm::append_range(views, llvm::make_pointer_range(body.second));
  }
  LoopViews(const LoopViews &) = delete;

  void reorder(ArrayRef<int64_t> order) {
    for (View *view : views)
      *view = view->select(order);
  }
  void commit() {
    for (auto &[body, own] : bodies)
      setLoopViews(*body, own);
  }

  SmallVector<View *> views;

private:
  SmallVector<std::pair<Block *, SmallVector<View>>, 3> bodies;
};
} // namespace

//===----------------------------------------------------------------------===//
// Maps and reductions
//===----------------------------------------------------------------------===//

/// The gathers of `body` that would take each lane from a place of its own, if
/// vectors ran along loop `dim`.
static int64_t countScatteredGathers(Block &body, int64_t dim) {
  DenseSet<Value> varying;
  int64_t count = 0;
  for (Operation &op : body) {
    bool varies = llvm::any_of(op.getOperands(), [&](Value operand) {
      return varying.contains(operand);
    });
    if (isa<LoadOp, IndexOp>(op))
      varies = op.getAttrOfType<ViewAttr>("view").getStrides()[dim] != 0;
    if (varies)
      varying.insert_range(op.getResults());
    if (auto gather = dyn_cast<GatherOp>(op))
      count += !llvm::all_of_zip(
          gather.getIndices(), gather.getView().getStrides(),
          [&](Value index, const SymInt &stride) {
            return !varying.contains(index) ||
                   (index.getDefiningOp<IndexOp>() && stride == 1);
          });
  }
  return count;
}

/// What it costs per element to vectorize `body` along loop `dim`.
static double getCost(Block &body, ArrayRef<SymInt> loops, int64_t dim) {
  auto program = body.getParentOp()->getParentOfType<ProgramOp>();
  int64_t lanes =
      chooseLanes(program.estimate(loops[dim]), program.getTarget());
  double cost =
      1.0 + countArithmetic(body) + lanes * countScatteredGathers(body, dim);
  for (const View &view : getLoopViews(body))
    cost += view.strides[dim] == 0 || view.strides[dim] == 1 ? 1 : lanes;
  return cost / lanes;
}

/// The cheapest of the first `count` loops to vectorize; the last of equals.
static int64_t chooseVectorDim(Block &body, ArrayRef<SymInt> loops,
                               int64_t count) {
  int64_t best = count - 1;
  for (int64_t dim = count - 2; dim >= 0; --dim)
    if (getCost(body, loops, dim) < getCost(body, loops, best))
      best = dim;
  return best;
}

/// The loops as they lie in memory in `result`, behind a unit loop.
static Shape getMemoryOrder(const View &result) {
  Shape order = result.getOrder();
  order.insert(order.begin(), -1);
  return order;
}

/// The loop along which a view is contiguous that is not along `dim`, if it has
/// `lanes` steps.
static std::optional<int64_t> findTransposedDim(ArrayRef<View *> views,
                                                int64_t dim, int64_t lanes) {
  for (const View *view : views) {
    int64_t other = llvm::find(view->strides, 1) - view->strides.begin();
    if (view->buffer && other < view->getRank() && view->strides[dim] != 0 &&
        view->strides[dim] != 1 &&
        (!view->shape[other].isConstant() ||
         view->shape[other].getConstant() >= lanes))
      return other;
  }
  return std::nullopt;
}

static void scheduleMap(MapOp op, TargetAttr target) {
  Block &body = op.getEpilogueBlock();
  LoopViews loops{&op.getEpilogue()};
  const View &result = *loops.views[0];
  loops.reorder(getMemoryOrder(result));
  mergeDims(loops.views, 0, result.getRank());
  loops.commit();

  // The kernel walks the last two loops in blocks, with vectors along the last.
  int64_t rank = result.getRank();
  int64_t dim = chooseVectorDim(body, result.shape, rank);
  int64_t lanes = chooseLanes(result.shape[dim], target);
  std::optional<int64_t> rows;
  // A gather of whole vectors makes a body long, but its indices are scalars.
  bool takesRows =
      !body.getOps<GatherOp>().empty() && countScatteredGathers(body, dim) == 0;
  if (lanes >= 4 && (!isLong(body) || takesRows))
    rows = findTransposedDim(loops.views, dim, lanes);
  Shape order(rank == 1, -1);
  for (int64_t other : llvm::seq(rank))
    if (other != dim && other != rows)
      order.push_back(other);
  if (rows)
    order.push_back(*rows);
  order.push_back(dim);
  loops.reorder(order);
  loops.commit();
  op.setSizes(result.shape);

  int64_t length = result.shape.back().getLeastPositive();
  // LLVM splits a wide vector into several, whose instructions take turns.
  while (!rows && isLong(body) && lanes < 4 * target.getLanes() &&
         length >= 8 * lanes)
    lanes *= 2;
  op.setScheduleAttr(
      MapScheduleAttr::get(op.getContext(), lanes, rows.has_value()));
}

static void scheduleReduce(ReduceOp op, TargetAttr target) {
  LoopViews outer{&op.getEpilogue(), &op.getInit()}, inner{&op.getUpdate()};
  // A view of all loops, so that there is one even if nothing is loaded.
  View all;
  for (const SymInt &size : op.getLoops(1))
    all.addDim(size, 0);
  inner.views.push_back(&all);

  Shape order = getMemoryOrder(*outer.views[0]);
  outer.reorder(order);
  int64_t rank = order.size();
  llvm::append_range(order, llvm::seq(rank - 1, all.getRank()));
  inner.reorder(order);
  bool hasTerms = product(op.getReduced()) != 0;
  if (hasTerms)
    mergeDims(inner.views, rank, op.getReduced().size());
  outer.commit();
  inner.commit();
  op.setSizes(ArrayRef(all.shape).take_front(rank));
  op.setReduced(ArrayRef(all.shape).drop_front(rank));

  // Where vectors of results would be loaded lane by lane, and the order of the
  // terms is free, vectors run along the last reduced loop instead.
  Block &body = op.getUpdate().front();
  int64_t dim = chooseVectorDim(body, all.shape, rank);
  int64_t last = all.getRank() - 1;
  // A typical size is only a guess, and a single result fills no vector.
  bool mayBeLonger =
      !all.shape[last].isConstant() && product(op.getSizes()) == 1;
  if (hasTerms && matchReduction(body) &&
      (mayBeLonger ||
       getCost(body, all.shape, last) < getCost(body, all.shape, dim)))
    dim = last;
  op.setScheduleAttr(ReduceScheduleAttr::get(
      op.getContext(), dim, chooseLanes(all.shape[dim], target)));
}

//===----------------------------------------------------------------------===//
// Convolutions
//===----------------------------------------------------------------------===//

/// Merges neighbouring pointwise axes from `first` on, so that rows get longer.
static void mergeAxes(ConvOpInterface op, int64_t first = 0) {
  op->removeAttr("spatial");
  LoopViews loops{op.getEpilogueBlock().getParent(), &op.getPrologue(),
                  &op.getInit()};
  Axes axes = op.getGeometry().axes;
  View weights = op.getWeightView();
  auto mayMerge = [&](int64_t dim) {
    return axes[dim].isPointwise() && axes[dim + 1].isPointwise();
  };
  mergeDims(loops.views, first, axes.size() - first, mayMerge,
            [&](int64_t dim) {
              Axis &inner = axes[dim + 1];
              inner.inputs = inner.outputs *= axes[dim].outputs;
              axes.erase(axes.begin() + dim);
              if (!weights.buffer)
                return;
              weights.shape.erase(weights.shape.begin() + dim);
              weights.strides.erase(weights.strides.begin() + dim);
            });
  loops.commit();
  op.setAxesAttr(getAxesAttr(op.getContext(), axes));
  if (weights.buffer)
    op.setWeightView(weights);
}

/// Returns whether the last axis is then that of an image, and so
/// stays within one sample of a batch.
static bool mergeSpatialAxes(ConvOpInterface op) {
  auto contraction = dyn_cast<ContractionOp>(*op);
  uint64_t axes = op.getGeometry().axes.size();
  uint64_t spatial = contraction ? std::min(contraction.getSpatial(), axes) : 0;
  if (spatial > 0)
    mergeAxes(op, axes - spatial);
  return spatial > 0;
}

/// Starts the sums from the bias, if the epilogue begins by adding one. That
/// saves an add for each of them.
static void moveBiasToInit(ConvOpInterface op) {
  auto window = dyn_cast<WindowOp>(*op);
  arith::AtomicRMWKind combiner =
      window ? window.getCombiner() : getAddition(op.getSumType());
  Operation *start = op.getInit().front().getTerminator();
  Value sum = op.getEpilogueBlock().getArgument(0);
  TypedAttr initial;
  if (!matchPattern(start->getOperand(0), m_Constant(&initial)) ||
      initial != getIdentity(combiner, sum.getType()) || !sum.hasOneUse())
    return;
  Operation *user = *sum.user_begin();
  if (getCombiner(user) != combiner)
    return;
  auto bias =
      user->getOperand(user->getOperand(0) == sum).getDefiningOp<LoadOp>();
  if (!bias ||
      bias.getView().getStrides()[op.getGeometry().axes.size() - 1] != 0)
    return;
  start->setOperand(0, OpBuilder(start).clone(*bias)->getResult(0));
  user->getResult(0).replaceAllUsesWith(sum);
  simplify(op.getInit().front());
  simplify(op.getEpilogueBlock());
}

void prepareLoops(ConvOpInterface op, Attribute schedule) {
  if (isa_and_present<WinogradScheduleAttr>(schedule))
    return;
  if (isa_and_present<StrassenScheduleAttr>(schedule))
    mergeSpatialAxes(op);
  else
    mergeAxes(op);
  moveBiasToInit(op);
}

Attribute scheduleConv(ConvOpInterface op, ProgramOp program,
                       bool allowsWinograd) {
  std::optional<SparseChoice> sparse = chooseSparse(op, program);
  Attribute schedule;
  if (allowsWinograd)
    schedule = chooseWinograd(op, program, sparse ? sparse->speed : 1);
  if (!schedule && sparse)
    schedule = sparse->schedule;
  if (!schedule && allowsWinograd && mergeSpatialAxes(op))
    schedule = chooseStrassen(op, program);
  prepareLoops(op, schedule);
  if (schedule)
    return schedule;
  if (isa<WindowOp>(*op))
    return chooseSliding(op, program);
  return chooseDirect(op, program);
}

namespace {
struct SelectSchedule : impl::SelectSchedulePassBase<SelectSchedule> {
  using Base::Base;

  void runOnOperation() override {
    TargetAttr target = getOperation().getTarget();
    for (auto kernel : getOperation().getOps<KernelOpInterface>()) {
      if (kernel.getScheduleAttr())
        continue;
      kernel.setLabelAttr(
          StringAttr::get(&getContext(), describeSizes(kernel)));
      if (auto map = dyn_cast<MapOp>(*kernel))
        scheduleMap(map, target);
      else if (auto reduce = dyn_cast<ReduceOp>(*kernel))
        scheduleReduce(reduce, target);
      else if (auto attention = dyn_cast<AttentionOp>(*kernel))
        attention.setScheduleAttr(chooseAttention(attention, getOperation()));
      else if (auto conv = dyn_cast<ConvOpInterface>(*kernel))
        conv.setScheduleAttr(scheduleConv(conv, getOperation(), winograd));
    }
  }
};
} // namespace

} // namespace mlir::nn::cpu
