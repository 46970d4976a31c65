//===- Winograd.cpp - 3x3 convolution with fewer multiplications ----------===//
//
// Along each axis, F(m, 3) gets m outputs from m + 2 products, for m = 2 or 4
// (Lavin and Gray, "Fast Algorithms for Convolutional Neural Networks"). A
// patch is the input of one such group of outputs. Each of its points is then
// an independent matmul over the channels.
//
//   for each block of patches, group and panel   shared among the threads
//     transform the block's input, if it is new
//     for each point and tile of patches         the microkernel
//     transform the output, and run the epilogue
//
//===----------------------------------------------------------------------===//

#include "Codegen/Kernels/Evaluate.h"
#include "Codegen/Kernels/Kernel.h"
#include "Codegen/Kernels/Microkernel.h"
#include "Codegen/Kernels/Tiles.h"

#include "llvm/Support/FormatVariadic.h"

#include <array>
#include <functional>

namespace mlir::nn::cpu {

/// The transforms evaluate at 0, 1, -1, then 2 and -2 for m = 4, and infinity.
static SmallVector<double, 6> transformWeights(int64_t m, double a, double b,
                                               double c) {
  if (m == 2)
    return {a, (a + b + c) / 2, (a - b + c) / 2, c};
  return {a / 4,
          -(a + b + c) / 6,
          -(a - b + c) / 6,
          (a + 2 * b + 4 * c) / 24,
          (a - 2 * b + 4 * c) / 24,
          c};
}

/// `factor * a + b`.
static Value scaleAdd(Emitter &e, double factor, Value a, Value b) {
  int64_t lanes = cast<VectorType>(a.getType()).getNumElements();
  return e.fma(a, e.splat(factor, lanes), b);
}

static Values transformInput(Emitter &e, const Values &d) {
  if (d.size() == 4)
    return {e.sub(d[0], d[2]), e.add(d[1], d[2]), e.sub(d[2], d[1]),
            e.sub(d[1], d[3])};
  Value even4 = scaleAdd(e, -4, d[2], d[4]), odd4 = scaleAdd(e, -4, d[1], d[3]);
  Value even1 = e.sub(d[4], d[2]), odd1 = e.sub(d[3], d[1]);
  return {scaleAdd(e, 4, e.sub(d[0], d[2]), even1),
          e.add(even4, odd4),
          e.sub(even4, odd4),
          scaleAdd(e, 2, odd1, even1),
          scaleAdd(e, -2, odd1, even1),
          scaleAdd(e, -4, odd1, e.sub(d[5], d[3]))};
}

static Values transformOutput(Emitter &e, const Values &p) {
  Value sum1 = e.add(p[1], p[2]), difference1 = e.sub(p[1], p[2]);
  if (p.size() == 4)
    return {e.add(p[0], sum1), e.sub(difference1, p[3])};
  Value sum2 = e.add(p[3], p[4]), difference2 = e.sub(p[3], p[4]);
  return {e.add(e.add(p[0], sum1), sum2),
          scaleAdd(e, 2, difference2, difference1), scaleAdd(e, 4, sum2, sum1),
          e.add(scaleAdd(e, 8, difference2, difference1), p[5])};
}

namespace {
/// The outputs of a patch, and what follows from them.
struct Variant {
  Variant(const Node &node, const Target &target, int64_t height,
          int64_t width);

  int64_t getPoints() const { return (height + 2) * (width + 2); }

  int64_t height, width;
  /// Of patches, along each axis.
  Shape counts;
  TileChoice tile;
  int64_t blockTiles;
  double cycles;
};

class WinogradKernel : public Kernel {
public:
  WinogradKernel(Node &node, const Target &target, const Variant &variant,
                 Plan &plan);

  void emit(Emitter &e) const override;
  std::string getName() const override {
    return llvm::formatv("winograd F({0}x{1}) {2}x{3}", variant.height,
                         variant.width, tiling.getMaxWidth(),
                         panels.vectors * panels.lanes);
  }
  int64_t getScratchSize() const override {
    return variant.getPoints() *
           (getPointStride() + getBlockPatches() * panels.vectors * lanes);
  }

private:
  void pack(const float *weights, float *out) const;
  void emitInput(Emitter &e, Int patch, Int group, const Pointer &out) const;
  void emitProducts(Emitter &e, Int begin, Int end, Int group, Int panel,
                    int64_t vectors) const;
  void emitOutput(Emitter &e, Int patch, Int group, Int filter,
                  const Pointer &in) const;

  // Scratch memory holds the transformed input as [point, patch, channel], and
  // then the products as [patch, vector, point, lane].
  int64_t getBlockPatches() const {
    return variant.blockTiles * tiling.getMaxWidth();
  }
  int64_t getPatchStride() const { return roundUp(node.channels, lanes); }
  int64_t getPointStride() const {
    return roundToOddLines(getBlockPatches() * getPatchStride());
  }
  Pointer getProducts(Emitter &e, Int patch, Int vector) const {
    int64_t points = variant.getPoints();
    return e.getScratch() + points * getPointStride() +
           (patch * panels.vectors + vector) * (points * lanes);
  }
  int64_t getGroupSize() const {
    return variant.getPoints() * node.channels * panels.getPaddedFilters();
  }
  int64_t getPackedSize() const { return node.groups * getGroupSize(); }

  Variant variant;
  const View &input;
  Panels panels;
  Tiling tiling;
  int64_t lanes;
};
} // namespace

/// The cycles in which `floats` weights arrive. They come from main memory,
/// since the rest of the model has passed through the caches meanwhile.
static double getFetchCycles(double floats) { return floats * floatBytes / 5; }

/// Arithmetic and fetching overlap, but not perfectly.
static double overlap(double compute, double fetch) {
  return std::max(compute, fetch) + 0.3 * std::min(compute, fetch);
}

Variant::Variant(const Node &node, const Target &target, int64_t height,
                 int64_t width)
    : height(height), width(width) {
  for (const Axis &axis : node.axes)
    counts.push_back(axis.outputs);
  counts.end()[-2] = ceilDiv(counts.end()[-2], height);
  counts.back() = ceilDiv(counts.back(), width);
  int64_t patches = product(counts);
  tile = chooseTile(patches, node.filters, target);

  // A block's input should stay in L2, but each block reads all the weights.
  int64_t channels = node.groups * node.channels;
  int64_t weights = getPoints() * channels * node.filters;
  int64_t tileBytes = getPoints() * tile.rows * channels * floatBytes;
  int64_t tiles = ceilDiv(patches, tile.rows);
  int64_t fewest = weights * floatBytes > 4 * target.l2Bytes   ? 48
                   : weights * floatBytes > target.l2Bytes / 2 ? 18
                                                               : 1;
  blockTiles =
      std::max(target.l2Bytes / 3 / tileBytes, ceilDiv(fewest, tile.rows));
  blockTiles = ceilDiv(tiles, ceilDiv(tiles, blockTiles));

  constexpr double cyclesPerTransformedVector = 4.5;
  cycles =
      overlap(tile.cycles * getPoints() * channels, getFetchCycles(weights)) +
      cyclesPerTransformedVector * patches * getPoints() * node.groups *
          (node.channels + node.filters) / target.lanes;
}

WinogradKernel::WinogradKernel(Node &node, const Target &target,
                               const Variant &variant, Plan &plan)
    : Kernel(node, target), variant(variant), input(*node.input.getPlainLoad()),
      panels(variant.tile.panels), lanes(target.lanes) {
  int64_t patches = product(variant.counts);
  tiling = Tiling(Axis{patches, patches}, variant.tile.rows);
  // The weights end with a pixel of zeros, which stands in for padding.
  packWeights(node, plan, getPackedSize() + node.channels,
              [&](const float *weights, float *out) { pack(weights, out); });
}

void WinogradKernel::pack(const float *weights, float *out) const {
  int64_t pitch = node.groups * node.filters, size = node.channels * pitch;
  int64_t columns = variant.width + 2;
  std::vector<float> points(variant.getPoints() * size);
  for (int64_t row = 0; row < variant.height + 2; ++row) {
    for (int64_t column = 0; column < columns; ++column) {
      std::array<double, 9> factors;
      for (int tap = 0; tap < 9; ++tap) {
        int y = tap / 3, x = tap % 3;
        factors[tap] =
            transformWeights(variant.height, y == 0, y == 1, y == 2)[row] *
            transformWeights(variant.width, x == 0, x == 1, x == 2)[column];
      }
      float *point = &points[(row * columns + column) * size];
      for (int64_t i = 0; i < size; ++i) {
        double sum = 0;
        for (int tap = 0; tap < 9; ++tap)
          sum += factors[tap] * weights[tap * size + i];
        point[i] = sum;
      }
    }
  }
  for (int64_t group = 0; group < node.groups; ++group)
    panels.pack(&points[group * node.filters],
                variant.getPoints() * node.channels, pitch,
                out + group * getGroupSize());
}

void WinogradKernel::emitInput(Emitter &e, Int patch, Int group,
                               const Pointer &out) const {
  SmallVector<Int> position = delinearize(patch, variant.counts);
  const Axis &down = node.axes.end()[-2], &across = node.axes.back();
  Int &y = position.end()[-2], &x = position.back();
  y = y * variant.height - down.pad;
  x = x * variant.width - across.pad;
  int64_t rows = variant.height + 2, columns = variant.width + 2;
  int64_t groupStride =
      node.kind == Node::Window ? node.channels : input.strides.end()[-2];
  Pointer corner =
      e.getPointer(input) + dot(position, input.strides) + group * groupStride;
  Value zeros = e.materialize(e.getPointer(node.weights) + getPackedSize());
  auto isInside = [&](Int i, const Axis &axis) {
    Value above = e.less(-1, i);
    return e.both(above, e.less(i, axis.inputs));
  };
  SmallVector<Pointer> pixels;
  for (int64_t row = 0; row < rows; ++row) {
    for (int64_t column = 0; column < columns; ++column) {
      Value inside = isInside(y + row, down);
      inside = e.both(inside, isInside(x + column, across));
      Value address =
          e.materialize(corner + row * input.strides[position.size() - 2] +
                        column * input.strides[position.size() - 1]);
      pixels.push_back(
          {arith::SelectOp::create(e, inside, address, zeros), corner.type});
    }
  }

  e.forEachVector(node.channels, lanes, 0, node.channels, [&](Int channel) {
    SmallVector<Values> half(rows);
    for (int64_t column = 0; column < columns; ++column) {
      Values values;
      for (int64_t row = 0; row < rows; ++row)
        values.push_back(
            e.load(pixels[row * columns + column] + channel, lanes));
      for (auto [row, value] : llvm::enumerate(transformInput(e, values)))
        half[row].push_back(value);
    }
    int64_t point = 0;
    for (const Values &row : half)
      for (Value value : transformInput(e, row))
        e.store(value, out + channel + point++ * getPointStride());
  });
}

void WinogradKernel::emitProducts(Emitter &e, Int begin, Int end, Int group,
                                  Int panel, int64_t vectors) const {
  int64_t points = variant.getPoints(),
          pointSize = node.channels * vectors * lanes;
  Int firstPatch = tiling.getPosition(begin)[0];
  Pointer weights = e.getPointer(node.weights) + group * getGroupSize() +
                    panel * (points * node.channels * panels.vectors * lanes);
  e.loop(0, points, [&](Int point) {
    e.loop(begin, end, [&](Int number) {
      tiling.dispatch(e, number, [&](const Tile &tile) {
        Int patch = tile.position[0] - firstPatch;
        Product product{{}, 1, {}, vectors * lanes, node.channels, lanes};
        Pointer inputs = e.getScratch() + point * getPointStride();
        for (int64_t row = 0; row < tile.width; ++row)
          product.inputs.push_back(inputs + (patch + row) * getPatchStride());
        for (int64_t vector = 0; vector < vectors; ++vector)
          product.weights.push_back(weights + point * pointSize +
                                    vector * lanes);

        Values state(tile.width * vectors, e.splat(0, lanes));
        product.prefetchFloatsPerStep =
            double(product.weightStride) / variant.blockTiles;
        state.push_back(
            e.materialize(product.weights[0] + pointSize +
                          (number - begin) * (pointSize / variant.blockTiles)));
        state = emitProduct(e, product, state);
        for (int64_t i = 0; i < tile.width * vectors; ++i)
          e.store(state[i], getProducts(e, patch + i / vectors, i % vectors) +
                                point * lanes);
      });
    });
  });
}

void WinogradKernel::emitOutput(Emitter &e, Int patch, Int group, Int filter,
                                const Pointer &in) const {
  int64_t columns = variant.width + 2;
  Pointer half = e.allocateLocal(variant.height * columns * lanes);
  for (int64_t column = 0; column < columns; ++column) {
    Values values;
    for (int64_t row = 0; row < variant.height + 2; ++row)
      values.push_back(e.load(in + (row * columns + column) * lanes, lanes));
    for (auto [row, value] : llvm::enumerate(transformOutput(e, values)))
      e.store(value, half + (int64_t(row) * columns + column) * lanes);
  }

  SmallVector<Int> index = delinearize(patch, variant.counts);
  int64_t last = index.size() - 1;
  Int top = index[last - 1] * variant.height,
      left = index[last] * variant.width;
  int64_t height = node.axes[last - 1].outputs, width = node.axes[last].outputs;
  if (node.kind == Node::Window)
    index.push_back(group * node.filters + filter);
  else
    index.append({group, filter});
  e.loop(0, min(height - top, variant.height), [&](Int row) {
    Values values;
    for (int64_t column = 0; column < columns; ++column)
      values.push_back(e.load(half + (row * columns + column) * lanes, lanes));
    values = transformOutput(e, values);
    index[last - 1] = top + row;
    for (int64_t column = 0; column < variant.width; ++column) {
      index[last] = left + column;
      auto finish = [&] {
        evaluate(e, node.output, {index, int64_t(index.size()) - 1, lanes},
                 values[column]);
      };
      if (column <= (width - 1) % variant.width)
        finish();
      else
        e.when(e.less(index[last], width), finish);
    }
  });
}

void WinogradKernel::emit(Emitter &e) const {
  int64_t tiles = tiling.getNumTiles();
  Shape tasks = {ceilDiv(tiles, variant.blockTiles) * node.groups,
                 panels.getCount()};
  e.forEachTask(tasks, [&](ArrayRef<Int> task, Value isNewBlock) {
    Int begin = task[0] / node.groups * variant.blockTiles;
    Int group = task[0] % node.groups, panel = task[1];
    Int end = min(begin + variant.blockTiles, tiles);
    Int first = tiling.getPosition(begin)[0], last = tiling.getPosition(end)[0];
    e.when(isNewBlock, [&] {
      e.loop(first, last, [&](Int patch) {
        emitInput(e, patch, group,
                  e.getScratch() + (patch - first) * getPatchStride());
      });
    });
    panels.dispatch(e, panel, [&](int64_t vectors) {
      emitProducts(e, begin, end, group, panel, vectors);
    });
    Int firstVector = panel * panels.vectors;
    Int vectors = min(panels.getNumVectors() - firstVector, panels.vectors);
    e.loop(first, last, [&](Int patch) {
      e.loop(0, vectors, [&](Int vector) {
        Int filter = getVectorStart(firstVector + vector, node.filters, lanes);
        emitOutput(e, patch, group, filter,
                   getProducts(e, patch - first, vector));
      });
    });
  });
}

std::unique_ptr<Kernel> createWinogradKernel(Node &node, const Target &target,
                                             Plan &plan) {
  auto isThreeWide = [](const Axis &axis) {
    return axis.taps == 3 && axis.stride == 1 && axis.dilation == 1;
  };
  ArrayRef<Axis> axes = node.axes;
  const View *input = node.input.getPlainLoad();
  if (axes.size() < 2 || !llvm::all_of(axes.take_back(2), isThreeWide) ||
      !llvm::all_of(axes.drop_back(2), std::mem_fn(&Axis::isPointwise)) ||
      !node.weights.buffer || node.weights.buffer->kind != Buffer::Constant ||
      std::min(node.channels, node.filters) < target.lanes ||
      input->strides.back() != 1)
    return nullptr;

  int64_t width = axes.back().outputs;
  double rows = double(product(node.shape)) / node.filters / width;
  double direct = overlap(chooseTile(width, node.filters, target).cycles *
                              rows * 9 * node.channels,
                          getFetchCycles(node.weights.getNumElements()));
  std::array<Variant, 3> variants = {Variant(node, target, 2, 2),
                                     Variant(node, target, 2, 4),
                                     Variant(node, target, 4, 4)};
  const Variant &best = *llvm::min_element(
      variants, [](auto &a, auto &b) { return a.cycles < b.cycles; });
  if (best.cycles >= direct)
    return nullptr;
  return std::make_unique<WinogradKernel>(node, target, best, plan);
}

} // namespace mlir::nn::cpu
