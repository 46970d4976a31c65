//===- Sparse.cpp - A convolution or matmul that skips zeros --------------===//
//
//   for each block of outputs and panel          shared among the threads
//     note which of the block's inputs are not zero, if it is new
//     for each tap and chunk of channels         whose weights stay in L1
//       for each output
//         for each input that is not zero
//           sums += input * its row of weights
//         the epilogue, after the last chunk
//
// Each product loads its own weights, so it takes longer than one of a direct
// convolution. But after a ReLU about half of them are left out.
//
//===----------------------------------------------------------------------===//

#include "CPU/IR/Sparse.h"
#include "Conversion/CPUToVector/Body.h"
#include "Conversion/CPUToVector/Kernels.h"
#include "Conversion/CPUToVector/Microkernel.h"
#include "Conversion/CPUToVector/Tiles.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"

namespace mlir::nn::cpu {

namespace {
class SparseKernel {
public:
  SparseKernel(Emitter &e, ConvOpInterface op, SparseScheduleAttr schedule);

  void emit() const;

private:
  /// What a thread is working on: `count` outputs from `first` on.
  struct Task {
    Int first, count, panel;
    int64_t vectors;
  };

  Value emitMask(const SmallVector<Int> &position, const Pointer &values,
                 Int first, int64_t count) const;
  void emitEntries(Int output, Int row) const;
  Values emitSums(Value mask, const Pointer &inputs, const Pointer &weights,
                  int64_t vectors) const;
  void prefetchAhead(const Task &task, Int step, Int row,
                     const Pointer &next) const;
  void emitTotals(const Task &task, Int row, Values sums, bool isFirst,
                  bool isLast) const;
  void emitStep(const Task &task, Int step, bool isFirst, bool isLast) const;

  Pointer getEntry(Int step, Int row) const {
    return e.getScratch(e.getI64Type()) + layout.table / sizeof(int64_t) +
           (step * maxBlock + row) * SparseLayout::entryWords;
  }
  /// The first filter of an output, in the loops of the epilogue.
  SmallVector<Int> getIndex(const Task &task, Int row) const {
    SmallVector<Int> index = delinearize(task.first + row, outputs);
    index.append({0, panels.getFilter(task.panel, 0)});
    return index;
  }

  Emitter &e;
  Geometry geometry;
  Block &init, &prologue, &epilogue;
  /// None if the prologue computes.
  std::optional<View> input;
  View weightView;
  SparseLayout layout;
  int64_t channels, chunkChannels, lanes, maxBlock;
  PanelLoop panels;
  SmallVector<Int> outputs;
};
} // namespace

SparseKernel::SparseKernel(Emitter &e, ConvOpInterface op,
                           SparseScheduleAttr schedule)
    : e(e), geometry(op.getGeometry()), init(op.getInit().front()),
      prologue(op.getPrologue().front()), epilogue(op.getEpilogueBlock()),
      input(op.getInputView()), weightView(op.getWeightView()),
      layout(op, schedule), channels(geometry.channels.getConstant()),
      chunkChannels(schedule.getChannels()), lanes(schedule.getLanes()),
      maxBlock(schedule.getBlock()),
      panels(e.get(geometry.filters), lanes, schedule.getVectors()),
      outputs(e.getAll(geometry.getSizes(&Axis::outputs))) {}

/// Has a bit for each of `count` channels from `first` on, which is set unless
/// that input is zero. If the prologue computes them, they go to `values`.
Value SparseKernel::emitMask(const SmallVector<Int> &position,
                             const Pointer &values, Int first,
                             int64_t count) const {
  Value mask = e.materialize(0);
  for (int64_t begin = 0; begin < count; begin += lanes) {
    // The last vector may start in the chunk before.
    int64_t start = std::min(begin, count - lanes);
    Points points{position, int64_t(position.size()) + 1, lanes};
    points.index.append({0, first + start});
    Value value = emitBody(e, prologue, points)[0];
    if (!input)
      e.store(value, values + first + start);
    Value bits = LLVM::BitcastOp::create(
        e, e.getIntegerType(lanes),
        arith::CmpFOp::create(e, arith::CmpFPredicate::UNE, value,
                              e.splat(0, lanes)));
    bits = e.extend(bits, e.getI64Type(), /*isUnsigned=*/true);
    Value shift = e.materialize(std::abs(start));
    bits = start < 0 ? Value(arith::ShRUIOp::create(e, bits, shift))
                     : arith::ShLIOp::create(e, bits, shift);
    mask = arith::OrIOp::create(e, mask, bits);
  }
  return mask;
}

/// Fills the table for `output`, which is number `row` of its block.
void SparseKernel::emitEntries(Int output, Int row) const {
  SmallVector<Int> corner = delinearize(output, outputs);
  SmallVector<Int> taps = e.getAll(geometry.getSizes(&Axis::taps));
  e.loop(0, geometry.getTaps(), [&](Int tap) {
    SmallVector<Int> position = delinearize(tap, taps);
    Value isInside;
    for (auto [index, start, axis] :
         llvm::zip_equal(position, corner, geometry.axes)) {
      index = start * axis.stride + index * axis.dilation - axis.pad;
      if (axis.isInterior(0, axis.outputs))
        continue;
      Value above = e.less(-1, index);
      Value within = e.both(above, e.less(index, e.get(axis.inputs)));
      isInside = isInside ? e.both(isInside, within) : within;
    }
    Pointer values =
        input ? e.getPointer(*input) : e.getScratch(e.getF32Type());
    values = values + (input ? e.dot(position, input->strides)
                             : row * getStagedPitch(geometry) +
                                   layout.staged / floatBytes);
    auto fill = [&](bool isPadding) {
      auto fillChunk = [&](Int chunk, int64_t count) {
        Pointer entry = getEntry(tap * layout.chunks + chunk, row);
        Int first = chunk * chunkChannels;
        e.store(isPadding ? e.materialize(0)
                          : emitMask(position, values, first, count),
                entry);
        e.store(e.materialize(values + first), entry + 1);
      };
      e.loop(0, channels / chunkChannels,
             [&](Int chunk) { fillChunk(chunk, chunkChannels); });
      if (int64_t rest = channels % chunkChannels)
        fillChunk(layout.chunks - 1, rest);
    };
    if (isInside)
      e.when(isInside, [&] { fill(false); }, [&] { fill(true); });
    else
      fill(false);
  });
}

/// The innermost loop. Its end cannot be predicted, but is known so early that
/// the core still has products to work on.
Values SparseKernel::emitSums(Value mask, const Pointer &inputs,
                              const Pointer &weights, int64_t vectors) const {
  Values state(vectors, e.splat(0, lanes));
  state.push_back(mask);
  Int count(e, LLVM::CtPopOp::create(e, mask));
  state = e.loop(0, count, state, [&](Int, Values sums) {
    Value rest = sums.back();
    Int channel(e, LLVM::CountTrailingZerosOp::create(e, rest.getType(), rest,
                                                      /*is_zero_poison=*/true));
    Value value = e.broadcast(e.load(inputs + channel, 0), lanes);
    Pointer row = e.pin(weights + channel * (vectors * lanes));
    for (int64_t i = 0; i < vectors; ++i)
      sums[i] = e.fma(value, e.load(row + i * lanes, lanes), sums[i]);
    sums.back() = e.both(rest, e.materialize(Int(e, rest) - 1));
    return sums;
  });
  state.pop_back();
  return state;
}

/// Each output fetches its share of the `next` weights, and the last panel the
/// input of the next block.
void SparseKernel::prefetchAhead(const Task &task, Int step, Int row,
                                 const Pointer &next) const {
  constexpr int64_t maxLines = 32;
  int64_t all = ceilDiv(chunkChannels * task.vectors * lanes, lineFloats);
  int64_t lines = std::min(ceilDiv(all, maxBlock), maxLines);
  // The outputs of a dynamic block may have to make up for many missing ones.
  // A single one needs too few of the weights.
  Int turns = 1;
  if (!geometry.getNumPixels().isConstant())
    turns = e.select(e.less(1, task.count),
                     max(Int(ceilDiv(all, lines)) / task.count, 1), 1);
  e.loop(0, turns, [&](Int turn) {
    Int share = row * turns + turn;
    for (int64_t line = 0; line < lines; ++line)
      e.prefetch(next + (share * lines + line) * lineFloats);
  });
  if (!geometry.isPointwise())
    return;
  e.when(e.less(panels.getCount() - 2, task.panel), [&] {
    SmallVector<Int> index =
        delinearize(task.first + task.count + row, outputs);
    index.append({0, step * chunkChannels});
    prefetchRow(e, prologue, index, chunkChannels);
  });
}

/// Adds the sums of one step to those before it.
void SparseKernel::emitTotals(const Task &task, Int row, Values sums,
                              bool isFirst, bool isLast) const {
  SmallVector<Int> index = getIndex(task, row);
  auto locate = [&](Int, int64_t vector) {
    index.back() = panels.getFilter(task.panel, vector);
    return index;
  };
  for (int64_t vector = 0; vector < task.vectors; ++vector) {
    Pointer total =
        e.getScratch(e.getF32Type()) + (row * task.vectors + vector) * lanes;
    Value before =
        isFirst
            ? emitBody(e, init,
                       {locate(0, vector), int64_t(index.size()) - 1, lanes})[0]
            : e.load(total, lanes);
    sums[vector] = e.add(sums[vector], before);
    if (!isLast)
      e.store(sums[vector], total);
  }
  if (isLast)
    emitEpilogue(e, epilogue, sums, 1, lanes, locate);
}

void SparseKernel::emitStep(const Task &task, Int step, bool isFirst,
                            bool isLast) const {
  int64_t width = task.vectors * lanes;
  Int channel = step % layout.chunks * chunkChannels;
  Int offset =
      (step / layout.chunks * channels + channel) * width +
      task.panel * (geometry.getDepth().getConstant() * panels.vectors * lanes);
  Pointer weights = e.pin(e.getPointer(weightView) + offset);
  Pointer next = weights + min(channels - channel, chunkChannels) * width;
  // An entry is loaded early, so that it is at hand after a wrong prediction.
  auto loadEntry = [&](Int row) {
    Pointer entry = getEntry(step, row);
    Value mask = e.load(entry, 0);
    return Values{mask, LLVM::LoadOp::create(e, entry.base.getType(),
                                             e.materialize(entry + 1))};
  };
  e.loop(0, task.count, loadEntry(0), [&](Int row, const Values &entry) {
    Values following = loadEntry(row + 1);
    prefetchAhead(task, step, row, next);
    if (isLast)
      prefetchRow(e, epilogue, getIndex(task, row + 1), width);
    emitTotals(
        task, row,
        emitSums(entry[0], {entry[1], e.getF32Type()}, weights, task.vectors),
        isFirst, isLast);
    return following;
  });
}

void SparseKernel::emit() const {
  Int all = product(outputs), blocks = ceilDiv(all, maxBlock);
  Int block = ceilDiv(all, max(blocks, 1));
  int64_t steps = geometry.getTaps() * layout.chunks;
  e.forEachTask(
      {blocks, panels.getCount()}, [&](ArrayRef<Int> index, Value isNewBlock) {
        Int first = index[0] * block;
        Int count = all.isConstant() && all.constant % block.constant == 0
                        ? block
                        : min(all - first, block);
        e.when(isNewBlock, [&] {
          e.loop(0, count, [&](Int row) { emitEntries(first + row, row); });
        });
        panels.dispatch(e, index[1], [&](int64_t vectors) {
          Task task{first, count, index[1], vectors};
          emitStep(task, 0, /*isFirst=*/true, /*isLast=*/steps == 1);
          e.loop(1, steps - 1, [&](Int step) {
            emitStep(task, step, /*isFirst=*/false, /*isLast=*/false);
          });
          if (steps > 1)
            emitStep(task, steps - 1, /*isFirst=*/false, /*isLast=*/true);
        });
      });
}

void emitSparse(Emitter &e, ConvOpInterface op, SparseScheduleAttr schedule) {
  SparseKernel(e, op, schedule).emit();
}

} // namespace mlir::nn::cpu
