//===- Loops.cpp - Elementwise and reduction kernels for any element type -===//

#include "Codegen/Kernels/Evaluate.h"
#include "Codegen/Kernels/Kernel.h"

#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "llvm/ADT/bit.h"

namespace mlir::nn::cpu {

/// What it costs per element to vectorize `formula` along `dim`.
static double getCost(const Formula &formula, int64_t dim, int64_t lanes) {
  double cost = 1.0 + formula.countApplies();
  for (const View *view : formula.getLoopViews())
    cost += view->strides[dim] == 0 || view->strides[dim] == 1 ? 1 : lanes;
  return cost / lanes;
}

/// Odd widths are slow to load and store, and overlap makes them needless.
static int64_t getLanes(int64_t extent, const Target &target) {
  return llvm::bit_floor(
      uint64_t(std::clamp<int64_t>(extent, 1, target.lanes)));
}

/// The cheapest dimension to vectorize among [begin, end); the last of equals.
static int64_t chooseVectorDim(const Formula &formula, ArrayRef<int64_t> shape,
                               int64_t begin, int64_t end,
                               const Target &target) {
  auto cost = [&](int64_t dim) {
    return getCost(formula, dim, getLanes(shape[dim], target));
  };
  int64_t best = end - 1;
  for (int64_t dim = end - 2; dim >= begin; --dim)
    if (cost(dim) < cost(best))
      best = dim;
  return best;
}

static void reorder(ArrayRef<View *> views, ArrayRef<int64_t> order) {
  for (View *view : views)
    *view = view->select(order);
}

namespace {
/// Walks the result in the order of memory, in blocks of the last two loops.
class MapKernel : public Kernel {
public:
  MapKernel(Node &node, const Target &target) : Kernel(node, target) {
    SmallVector<View *> views = node.output.getLoopViews();
    Shape order = views[0]->getOrder();
    order.insert(order.begin(), -1);
    reorder(views, order);
    mergeDims(views, 0, order.size());

    int64_t rank = views[0]->getRank();
    int64_t dim =
        chooseVectorDim(node.output, views[0]->shape, 0, rank, target);
    order = {-1};
    for (int64_t other = 0; other < rank; ++other)
      if (other != dim)
        order.push_back(other);
    order.push_back(dim);
    if (rank > 1)
      order.erase(order.begin());
    reorder(views, order);
    node.shape = views[0]->shape;
    lanes = getLanes(node.shape.back(), target);
    // LLVM splits a wide vector into several, whose instructions take turns.
    while (isLong(node.output) && lanes < 4 * target.lanes &&
           node.shape.back() >= 8 * lanes)
      lanes *= 2;
    interleaves = node.output.stores.size() == 1 &&
                  views[0]->strides.back() == 2 &&
                  views[0]->strides.end()[-2] == 1 && node.shape.end()[-2] == 2;
  }

  std::string getName() const override {
    return node.output.isCopy() ? "copy" : "elementwise";
  }

  void emit(Emitter &e) const override {
    constexpr int64_t taskElements = 1024;
    int64_t last = node.shape.size() - 1;
    int64_t rows = node.shape[last - 1], length = node.shape[last];
    int64_t taskLength = std::min(length, taskElements);
    int64_t taskRows =
        interleaves ? 2 : std::min(rows, taskElements / taskLength);
    Shape tasks = node.shape;
    tasks[last - 1] = ceilDiv(rows, taskRows);
    tasks[last] = ceilDiv(length, taskLength);
    e.forEachTask(tasks, [&](ArrayRef<Int> task, Value) {
      Points points{SmallVector<Int>(task), last, lanes};
      Int top = task[last - 1] * taskRows, left = task[last] * taskLength;
      Int bottom = rows % taskRows ? min(top + taskRows, rows) : top + taskRows;
      Int right = min(left + taskLength, length);
      if (interleaves)
        return e.forEachVector(length, lanes, left, right, [&](Int column) {
          points.index[last] = column;
          emitInterleaved(e, points);
        });
      e.loop(top, bottom, [&](Int row) {
        e.forEachVector(length, lanes, left, right, [&](Int column) {
          points.index[last - 1] = row;
          points.index[last] = column;
          evaluate(e, node.output, points);
        });
      });
    });
  }

private:
  void emitInterleaved(Emitter &e, Points points) const {
    Formula formula = node.output;
    Formula::Store store = formula.stores.pop_back_val();
    formula.results = {store.term};
    points.index.end()[-2] = 1;
    Value odd = evaluate(e, formula, points)[0];
    points.index.end()[-2] = 0;
    Value even = evaluate(e, formula, points)[0];
    e.store(vector::InterleaveOp::create(e, even, odd),
            e.getPointer(store.view) + dot(points.index, store.view.strides));
  }

  int64_t lanes;
  /// Whether the last two loops store two rows in turns, as in a channel
  /// shuffle.
  bool interleaves;
};

/// Keeps several vectors of results in registers while the reduced loops run.
/// Where that would load lane by lane, and the order of the terms is free,
/// vectors run along the last reduced loop instead.
class ReduceKernel : public Kernel {
public:
  ReduceKernel(Node &node, const Target &target);

  std::string getName() const override { return "reduce"; }
  void emit(Emitter &e) const override {
    horizontal ? emitHorizontal(e) : emitVertical(e);
  }

private:
  void emitVertical(Emitter &e) const;
  void emitHorizontal(Emitter &e) const;
  /// Loops over `extents`, with the indices so far in `index`.
  Values
  emitLoops(Emitter &e, ArrayRef<int64_t> extents, SmallVector<Int> index,
            const Values &init,
            function_ref<Values(ArrayRef<Int>, const Values &)> body) const;

  int64_t dim, lanes;
  bool horizontal = false;
};
} // namespace

ReduceKernel::ReduceKernel(Node &node, const Target &target)
    : Kernel(node, target) {
  // A view of all loops, so that there is one even if nothing is loaded.
  View loops;
  for (int64_t extent : llvm::concat<int64_t>(node.shape, node.reduced))
    loops.addDim(extent, 0);
  SmallVector<View *> inner = node.input.getLoopViews();
  inner.push_back(&loops);
  SmallVector<View *> outer = node.output.getLoopViews();
  llvm::append_range(outer, node.init.getLoopViews());

  Shape order = outer[0]->getOrder();
  order.insert(order.begin(), -1);
  reorder(outer, order);
  int64_t rank = order.size();
  llvm::append_range(order, llvm::seq(rank - 1, loops.getRank()));
  reorder(inner, order);
  if (product(node.reduced) > 0)
    mergeDims(inner, rank, node.reduced.size());
  node.shape = outer[0]->shape;
  node.reduced.assign(loops.shape.begin() + rank, loops.shape.end());

  dim = chooseVectorDim(node.input, loops.shape, 0, rank, target);
  lanes = getLanes(node.shape[dim], target);
  int64_t across = getLanes(node.reduced.back(), target);
  if (getReducedTerm(node.input) && product(node.reduced) > 0 &&
      getCost(node.input, loops.getRank() - 1, across) <
          getCost(node.input, dim, lanes)) {
    horizontal = true;
    lanes = across;
  }
}

Values ReduceKernel::emitLoops(
    Emitter &e, ArrayRef<int64_t> extents, SmallVector<Int> index,
    const Values &init,
    function_ref<Values(ArrayRef<Int>, const Values &)> body) const {
  if (extents.empty())
    return body(index, init);
  index.emplace_back();
  return e.loop(0, extents.front(), init, [&](Int i, const Values &carried) {
    index.back() = i;
    return emitLoops(e, extents.drop_front(), index, carried, body);
  });
}

void ReduceKernel::emitVertical(Emitter &e) const {
  int64_t length = node.shape[dim], results = node.input.results.size();
  int64_t vectors = length / lanes;
  int64_t most = isLong(node.input) ? 2 : ceilDiv(8, results);
  // Several tasks, so that threads can share them, and all of one size.
  int64_t unroll = ceilDiv(vectors, roundUp(ceilDiv(vectors, most), 2));
  Shape tasks = node.shape;
  tasks[dim] = ceilDiv(length, unroll * lanes);
  e.forEachTask(tasks, [&](ArrayRef<Int> task, Value) {
    Int start = getVectorStart(task[dim], length, unroll * lanes);
    auto getPoints = [&](ArrayRef<Int> index, int64_t vector) {
      Points points{SmallVector<Int>(index), dim, lanes};
      points.index[dim] = start + vector * lanes;
      return points;
    };
    auto evaluateAll = [&](const Formula &formula, ArrayRef<Int> index,
                           ArrayRef<Value> old) {
      Values updated;
      for (int64_t vector = 0; vector < unroll; ++vector)
        updated.append(
            evaluate(e, formula, getPoints(index, vector),
                     old.empty() ? old : old.slice(vector * results, results)));
      return updated;
    };
    Values sums = emitLoops(e, node.reduced, SmallVector<Int>(task),
                            evaluateAll(node.init, task, {}),
                            [&](ArrayRef<Int> index, const Values &old) {
                              return evaluateAll(node.input, index, old);
                            });
    evaluateAll(node.output, task, sums);
  });
}

void ReduceKernel::emitHorizontal(Emitter &e) const {
  const Term &root = node.input.terms[node.input.results[0]];
  int64_t length = node.reduced.back();
  int64_t last = node.shape.size() + node.reduced.size() - 1;
  int64_t unroll = std::min<int64_t>(length / lanes, 4), step = unroll * lanes;
  int64_t inVectors = length / lanes * lanes;
  e.forEachTask(node.shape, [&](ArrayRef<Int> task, Value) {
    Points single{SmallVector<Int>(task), 0, 1};
    Value identity =
        arith::ConstantOp::create(e, getIdentity(root.name, root.type));
    // `unroll` vectors, and then one lane for the elements that fill none.
    Values sums(unroll, e.broadcast(identity, lanes));
    sums.push_back(evaluate(e, node.init, single)[0]);
    auto reduceRow = [&](ArrayRef<Int> row, const Values &start) {
      auto update = [&](Values values, Int first, int64_t count, bool tail) {
        for (int64_t i = 0; i < count; ++i) {
          Points points{SmallVector<Int>(row), last, tail ? 1 : lanes};
          points.index.push_back(first + i * lanes);
          Value &sum = tail ? values.back() : values[i];
          sum = evaluate(e, node.input, points, sum)[0];
        }
        return values;
      };
      Values values = e.loop(0, length / step, start, [&](Int i, auto &old) {
        return update(old, i * step, unroll, false);
      });
      values =
          update(values, length / step * step, length % step / lanes, false);
      return e.loop(inVectors, length, values,
                    [&](Int i, auto &old) { return update(old, i, 1, true); });
    };
    sums = emitLoops(e, ArrayRef(node.reduced).drop_back(), single.index, sums,
                     reduceRow);
    Value rest = sums.pop_back_val(), sum = sums.pop_back_val();
    for (Value other : sums)
      sum = emitOp(e, root.name, {sum, other});
    for (int64_t half = lanes / 2; half > 0; half /= 2) {
      Value low = vector::ExtractStridedSliceOp::create(e, sum, 0, half, 1);
      Value high = vector::ExtractStridedSliceOp::create(e, sum, half, half, 1);
      sum = emitOp(e, root.name, {low, high});
    }
    evaluate(e, node.output, single, emitOp(e, root.name, {sum, rest}));
  });
}

std::unique_ptr<Kernel> createMapKernel(Node &node, const Target &target) {
  return std::make_unique<MapKernel>(node, target);
}

std::unique_ptr<Kernel> createReduceKernel(Node &node, const Target &target) {
  return std::make_unique<ReduceKernel>(node, target);
}

} // namespace mlir::nn::cpu
