//===- Direct.cpp - Direct convolution and matmul -------------------------===//
//
//   for each block of tiles, group and panel     shared among the threads
//     for each tile of the block
//       for each tap and channel                 the microkernel
//       the epilogue
//
// The input is read in place, in any layout. Only if it has a prologue, each
// block of it is first computed into scratch memory.
//
// A matmul of dynamic size may get just a few rows, as in a step of a language
// model. For those it has further kernels, whose one tile spans several panels.
//
//===----------------------------------------------------------------------===//

#include "Conversion/CPUToVector/Body.h"
#include "Conversion/CPUToVector/Kernels.h"
#include "Conversion/CPUToVector/Microkernel.h"
#include "Conversion/CPUToVector/Tiles.h"

#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "llvm/ADT/bit.h"

namespace mlir::nn::cpu {

namespace {
class DirectKernel {
public:
  /// `lanes` may be fewer than the schedule's, for a few dynamic filters.
  /// `fewRows` is 0, or what the dynamic size of the last axis is known to be.
  /// All other axes then have one output.
  DirectKernel(Emitter &e, ConvOpInterface op, DirectScheduleAttr schedule,
               int64_t lanes, int64_t fewRows = 0);

  void emit() const;

private:
  /// What a thread is working on.
  struct Task {
    Int firstTile, group, panel;
    int64_t vectors;
    std::optional<Prefetch> prefetch;
    /// The panel in scratch memory, once it is there.
    std::optional<Pointer> copy;
  };

  void emitPrologue(Int begin, Int end) const;
  /// For the tiles up to `end`.
  void emitTask(Task task, Int end) const;
  void emitTile(const Task &task, Int number, const Tile &tile) const;
  Values emitTapRow(LongSums &sums, const Tile &tile, Product product,
                    const SymInt &pixelStride, Values state) const;
  Product getWeights(const Task &task) const;
  /// From where they are to scratch memory.
  Pointer copyPanel(const Task &task) const;
  void prefetchActivations(const Task &task, const Tile &tile) const;

  Pointer getStaged(Int row) const {
    return e.getScratch(inputType) + row * getStagedPitch(geometry);
  }
  bool hasAtMostChannels(int64_t count) const {
    return geometry.channels.isConstant() &&
           geometry.channels.getConstant() <= count;
  }

  Emitter &e;
  mutable ProgramOp program;
  Geometry geometry;
  Block &init, &prologue, &epilogue;
  Type inputType;
  /// None if the prologue computes.
  std::optional<View> input;
  View weightView;
  PanelLoop panels;
  Tiling tiling;
  /// The whole panels that a tile spans.
  int64_t sweep;
  int64_t maxBlockTiles;
  Int blockTiles;
  bool packed, resident, prefetches, copies;
  int64_t stagedBytes;
  DotStep step;
  /// Its place in the weights, or 0 if there is none.
  int64_t remainderTable;
  /// The weights of a tap, for one filter.
  SymInt tapWeights;
};
} // namespace

static Geometry withRows(Geometry geometry, int64_t rows) {
  if (rows > 0) {
    llvm::fill(geometry.axes, Axis());
    geometry.axes.back() = {rows, rows};
  }
  return geometry;
}

/// Enough panels to hide the latency of an FMA, if their weights and sums fit
/// into the registers.
static int64_t countSweptPanels(int64_t rows, int64_t vectors,
                                TargetAttr target) {
  constexpr int64_t enoughSums = 8;
  int64_t room = (target.getRegisters() - 1) / (rows + (rows > 1)) / vectors;
  return std::max<int64_t>(std::min(ceilDiv(enoughSums, rows * vectors), room),
                           1);
}

DirectKernel::DirectKernel(Emitter &e, ConvOpInterface op,
                           DirectScheduleAttr schedule, int64_t lanes,
                           int64_t fewRows)
    : e(e), program(cast<ProgramOp>(op->getParentOp())),
      geometry(withRows(op.getGeometry(), fewRows)), init(op.getInit().front()),
      prologue(op.getPrologue().front()), epilogue(op.getEpilogueBlock()),
      inputType(op.getInputType()), input(op.getInputView()),
      weightView(op.getWeightView()),
      panels(e.get(geometry.filters), lanes, schedule.getVectors()),
      tiling(e, geometry.axes, schedule.getRows()),
      sweep(fewRows
                ? countSweptPanels(fewRows, panels.vectors, program.getTarget())
                : 1),
      maxBlockTiles(fewRows ? 1 : schedule.getBlock()),
      blockTiles(tiling.getBlockTiles(maxBlockTiles)), packed(op.isPacked()),
      resident(schedule.getResident()),
      prefetches(packed && !resident &&
                 countTiles(geometry.axes, schedule.getRows()) != 1),
      copies(schedule.getCopies()), stagedBytes(getStagedBytes(op, schedule)),
      step(DotStep::get(e, op, lanes)),
      remainderTable(getRemainderBytes(op) ? getPackedSize(op) : 0),
      tapWeights(packed ? getPackedDepth(op) / geometry.getTaps()
                        : geometry.channels) {}

void DirectKernel::emitPrologue(Int begin, Int end) const {
  int64_t channels = geometry.channels.getConstant();
  int64_t lanes = llvm::bit_floor(
      uint64_t(std::min(channels, program.getTarget().getLanes())));
  e.loop(begin, end, [&](Int number) {
    SmallVector<Int> position = tiling.getPosition(number);
    e.loop(0, tiling.getWidth(number), [&](Int pixel) {
      Int row = (number - begin) * tiling.getMaxWidth() + pixel;
      Pointer staged = getStaged(row);
      Points points{position, int64_t(position.size()) + 1, lanes};
      points.index.back() = points.index.back() + pixel;
      points.index.append(2, 0);
      e.forEachVector(channels, lanes, 0, channels, [&](Int channel) {
        points.index.back() = channel;
        e.store(emitBody(e, prologue, points)[0], staged + channel);
      });
    });
  });
}

Product DirectKernel::getWeights(const Task &task) const {
  Product product;
  product.step = step;
  product.channels = geometry.channels;
  // The taps of a row may also have become the channels.
  SymInt pitch = input ? input->strides[geometry.axes.size() - 1] : 0;
  product.overlaps =
      (hasAtMostChannels(7) && geometry.getTaps() > 1) ||
      (pitch.isConstant() && pitch.getConstant() > 1 &&
       !hasAtMostChannels(pitch.getConstant()) && input->strides.back() == 1);
  Pointer base = e.getPointer(weightView);
  if (task.copy) {
    base = *task.copy;
    product.weightStride = task.vectors * panels.lanes;
  } else if (packed) {
    Int filter = task.group * (panels.getNumVectors() * panels.lanes);
    filter = filter + task.panel * (panels.vectors * panels.lanes);
    if (remainderTable) {
      Int vector =
          task.group * panels.getNumVectors() + task.panel * panels.vectors;
      Pointer table = (base + remainderTable).as(e, e.getI32Type());
      product.remainders = {base, table + vector * geometry.getTaps(),
                            geometry.getTaps()};
    }
    base = base + filter * (geometry.getTaps() * tapWeights.getConstant());
    product.weightStride =
        std::min(task.vectors, panels.vectors) * panels.lanes;
  } else {
    ArrayRef<SymInt> strides = ArrayRef(weightView.strides).take_back(3);
    base = base + e.dot(task.group, strides[1]);
    product.weightStride = geometry.getTaps() == 1
                               ? strides[0]
                               : geometry.groups * geometry.filters;
  }
  for (int64_t vector = 0; vector < task.vectors; ++vector) {
    int64_t column = vector % panels.vectors;
    if (vector > 0 && column == 0)
      base = base + geometry.getTaps() * tapWeights.getConstant() *
                        panels.vectors * panels.lanes;
    product.weights.push_back(
        base + (packed || task.copy ? column * panels.lanes * step.depth
                                    : panels.getFilter(task.panel, vector)));
  }
  return product;
}

Pointer DirectKernel::copyPanel(const Task &task) const {
  Product source = getWeights(task);
  Pointer copy = e.getScratch(e.getF32Type()) + stagedBytes / floatBytes;
  e.loop(0, e.get(geometry.channels), [&](Int channel) {
    Int offset = e.dot(channel, source.weightStride);
    for (auto [vector, column] : llvm::enumerate(source.weights))
      e.store(e.load(column + offset, panels.lanes),
              copy + (channel * task.vectors + int64_t(vector)) * panels.lanes);
  });
  return copy;
}

/// `product` is that of the first tap. Neighbouring taps share a loop as long
/// as they skip the same pixels.
Values DirectKernel::emitTapRow(LongSums &sums, const Tile &tile,
                                Product product, const SymInt &pixelStride,
                                Values state) const {
  const Axis &axis = tile.axis;
  Pointer origin = *product.inputs[0];
  auto getSkipped = [&](int64_t tap) {
    return llvm::map_to_vector(llvm::seq(tile.width), [&](int64_t pixel) {
      return !tile.reads(pixel, tap);
    });
  };
  bool seamless =
      step.span == 1 && !remainderTable && tapWeights == geometry.channels &&
      axis.dilation * pixelStride == geometry.channels * product.inputStride;
  for (int64_t begin = 0, end; begin < axis.taps; begin = end) {
    SmallVector<bool> skipped = getSkipped(begin);
    for (end = begin + 1; end < axis.taps && getSkipped(end) == skipped;)
      ++end;
    if (!llvm::is_contained(skipped, false))
      continue;
    auto emitTaps = [&](Int tap, const Values &old) {
      Product part = product;
      part.channels *= seamless ? end - begin : 1;
      part.inputs.assign(tile.width, std::nullopt);
      Pointer first = origin + e.dot(tap, axis.dilation * pixelStride);
      for (int64_t pixel = 0; pixel < tile.width; ++pixel)
        if (!skipped[pixel])
          part.inputs[pixel] = first + e.get(pixel * axis.stride * pixelStride);
      part.skipTaps(e, tap, tapWeights);
      return emitProduct(e, sums, part, old);
    };
    if (seamless) {
      state = emitTaps(begin, state);
    } else if (hasAtMostChannels(4) && end - begin <= 8) {
      for (int64_t tap = begin; tap < end; ++tap)
        state = emitTaps(tap, state);
    } else {
      state = sums.loop(begin, end, end - begin, geometry.channels, state,
                        emitTaps);
    }
  }
  return state;
}

/// A panel touches a line or two of each pixel, which is no pattern for the
/// hardware's prefetchers.
void DirectKernel::prefetchActivations(const Task &task,
                                       const Tile &tile) const {
  int64_t last = geometry.axes.size() - 1,
          blockPixels = maxBlockTiles * tiling.getMaxWidth();
  int64_t outputs = program.estimate(geometry.getNumPixels() * geometry.groups *
                                     geometry.filters);
  if (outputs * Tensor::getElementSize(inputType) <
          program.getTarget().getL2() / 2 ||
      !areConstant({geometry.channels, geometry.filters}))
    return;
  auto fetch = [&](const View &view, int64_t ahead, Int first, int64_t count) {
    for (int64_t pixel = 0; pixel < tile.width; ++pixel) {
      SmallVector<Int> index = tile.getPosition(pixel + ahead);
      index.append({task.group, first});
      Pointer base = e.getPointer(view);
      for (int64_t i = 0; i < count;
           i += cacheLineBytes / Tensor::getElementSize(base.type))
        e.prefetch(base + e.dot(index, view.strides) + i);
    }
  };
  // A short tile ends before its own lines would arrive.
  int64_t ahead =
      resident && geometry.getDepth().getConstant() < 64 ? blockPixels : 0;
  for (const View &view : getLoopViews(epilogue))
    if (view.buffer && view.strides[last] != 0 && view.strides.back() == 1)
      fetch(view, ahead, panels.getFilter(task.panel, 0),
            task.vectors * panels.lanes);
  // Each panel fetches its share of the next block's input.
  int64_t share = roundUp(
      ceilDiv(geometry.channels.getConstant(), panels.getCount().constant),
      lineFloats);
  if (input && geometry.isPointwise() && input->strides.back() == 1 &&
      share <= 4 * lineFloats && resident)
    fetch(*input, blockPixels, task.panel * share, share);
}

void DirectKernel::emitTile(const Task &task, Int number,
                            const Tile &tile) const {
  Product product = getWeights(task);
  auto getIndex = [&](Int pixel, int64_t vector) {
    SmallVector<Int> index = tile.getPosition(pixel);
    index.append({task.group, panels.getFilter(task.panel, vector)});
    return index;
  };
  Values state;
  for (int64_t i = 0; i < tile.width * task.vectors; ++i) {
    Points points{getIndex(0, i % task.vectors),
                  int64_t(geometry.axes.size()) + 1, panels.lanes};
    state.push_back(i < task.vectors
                        ? step.start(e, emitBody(e, init, points)[0])
                        : state[i % task.vectors]);
  }
  LongSums sums(e, state, getPositions(state.size()), geometry.getDepth());
  Int inBlock = number - task.firstTile;
  if (task.prefetch) {
    product.prefetch = task.prefetch;
    state.push_back(task.prefetch->getStart(e, product.weights[0], inBlock));
  }

  prefetchActivations(task, tile);

  if (input) {
    int64_t last = geometry.axes.size() - 1;
    product.inputStride = input->strides[last + 2];
    Pointer base = e.getPointer(*input);
    base = base + e.dot(task.group, input->strides[last + 1]);
    state = tiling.forEachTapRow(sums, geometry.channels, tile, *input, state,
                                 [&](Int offset, Int tap, const Values &old) {
                                   Product row = product;
                                   row.inputs.push_back(base + offset);
                                   row.skipTaps(e, tap, tapWeights);
                                   return emitTapRow(sums, tile, row,
                                                     input->strides[last], old);
                                 });
  } else {
    product.inputStride = 1;
    product.inputs.push_back(getStaged(inBlock * tiling.getMaxWidth()));
    state = emitTapRow(sums, tile, product, getStagedPitch(geometry), state);
  }

  state = sums.finish(state);
  state.truncate(tile.width * task.vectors);
  for (Value &sum : state)
    sum = step.finish(e, sum);
  // Two vectors take no more instructions to narrow than one.
  bool pairs = task.vectors % 2 == 0 && geometry.filters.divide(panels.lanes) &&
               geometry.filters.isConstant() &&
               !epilogue.getOps<QuantizeOp>().empty();
  if (!pairs)
    return emitEpilogue(e, epilogue, state, tile.width, panels.lanes, getIndex);
  Values wide;
  for (size_t i = 0; i < state.size(); i += 2)
    wide.push_back(vector::ShuffleOp::create(e, state[i], state[i + 1],
                                             getPositions(2 * panels.lanes)));
  emitEpilogue(
      e, epilogue, wide, tile.width, 2 * panels.lanes,
      [&](Int pixel, int64_t pair) { return getIndex(pixel, 2 * pair); });
}

void DirectKernel::emitTask(Task task, Int end) const {
  if (copies)
    task.copy = copyPanel(task);
  if (prefetches)
    task.prefetch.emplace(task.vectors * panels.lanes,
                          geometry.getTaps() * tapWeights.getConstant(),
                          blockTiles);
  e.loop(task.firstTile, end, [&](Int number) {
    tiling.dispatch(number,
                    [&](const Tile &tile) { emitTile(task, number, tile); });
  });
}

void DirectKernel::emit() const {
  // The panels that fill no sweep follow one by one.
  int64_t width = sweep * panels.vectors;
  int64_t sweeps = sweep > 1 ? panels.getNumVectors().constant / width : 0;
  int64_t joined = sweeps * (sweep - 1);
  Int tiles = tiling.getNumTiles(), columns = panels.getCount() - joined;
  SmallVector<Int> tasks = {ceilDiv(tiles, blockTiles), e.get(geometry.groups),
                            columns};
  e.forEachTask(tasks, [&](ArrayRef<Int> index, Value isNewBlock) {
    Int begin = index[0] * blockTiles, end = min(begin + blockTiles, tiles);
    if (!input)
      e.when(isNewBlock, [&] { emitPrologue(begin, end); });
    auto emitSweep = [&] {
      emitTask({begin, index[1], index[2] * sweep, width}, end);
    };
    auto emitPanel = [&] {
      Int panel = index[2] + joined;
      panels.dispatch(e, panel, [&](int64_t vectors) {
        emitTask({begin, index[1], panel, vectors}, end);
      });
    };
    if (sweeps == 0)
      emitPanel();
    else if (sweeps == columns.constant)
      emitSweep();
    else
      e.when(e.less(index[2], sweeps), emitSweep, emitPanel);
  });
}

/// The most rows that get a kernel of their own in `op`. Sums of integers have
/// no latency to hide.
static int64_t countFewRows(ConvOpInterface op, DirectScheduleAttr schedule) {
  constexpr int64_t mostRows = 3, mostTokens = 512;
  Geometry geometry = op.getGeometry();
  SymInt pixels = geometry.getNumPixels();
  // An image is large, or has three dynamic sizes. It would never use them.
  bool isImage =
      op->getParentOfType<ProgramOp>().estimate(pixels) > mostTokens ||
      llvm::any_of(pixels.getTerms(), [](const SymInt::Term &term) {
        return term.symbols.size() > 2;
      });
  if (!op.isPacked() || !op.getSumType().isF32() || !geometry.isPointwise() ||
      geometry.axes.back().isStatic() || pixels.getLeastPositive() != 1 ||
      isImage)
    return 0;
  return std::min(mostRows, schedule.getRows() - 1);
}

/// Branches among the kernels for 1 to `rows` rows, and the usual one.
static void emitFewRows(Emitter &e, ConvOpInterface op,
                        DirectScheduleAttr schedule, int64_t rows) {
  Geometry geometry = op.getGeometry();
  if (rows == 0)
    return e.withWidth(
        geometry.filters, {schedule.getLanes(), 4, 1},
        [&](int64_t lanes) { DirectKernel(e, op, schedule, lanes).emit(); });
  auto isRows = [&](const SymInt &size) -> Value {
    return arith::CmpIOp::create(e, arith::CmpIPredicate::eq,
                                 e.materialize(e.get(size)),
                                 e.materialize(rows));
  };
  Value isAll = isRows(geometry.getNumPixels());
  e.when(
      e.both(isAll, isRows(geometry.axes.back().outputs)),
      [&] { DirectKernel(e, op, schedule, schedule.getLanes(), rows).emit(); },
      [&] { emitFewRows(e, op, schedule, rows - 1); });
}

void emitDirect(Emitter &e, ConvOpInterface op, DirectScheduleAttr schedule) {
  emitFewRows(e, op, schedule, countFewRows(op, schedule));
}

} // namespace mlir::nn::cpu
