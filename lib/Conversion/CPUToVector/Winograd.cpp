//===- Winograd.cpp - Convolution with fewer multiplications --------------===//
//
// CPU/IR/Winograd.h has the terms. The points of bytes are i16, and all their
// arithmetic is exact modulo 2^32. Their weights are transformed here, before
// each row of points.
//
//===----------------------------------------------------------------------===//

#include "CPU/IR/Winograd.h"
#include "Conversion/CPUToVector/Body.h"
#include "Conversion/CPUToVector/Kernels.h"
#include "Conversion/CPUToVector/LinearMap.h"
#include "Conversion/CPUToVector/Patches.h"

namespace mlir::nn::cpu {

namespace {
class WinogradKernel : public PatchKernel {
public:
  WinogradKernel(Emitter &e, ConvOpInterface op, const WinogradLayout &own);

private:
  /// The first output of a patch.
  struct Corner {
    /// Along the axes before the last two.
    SmallVector<Int> outer;
    Int y, x;
  };

  void emitInput(Int number, Int group, const Pointer &out) const override;
  void emitProducts(const Task &task) const override;
  void emitOutputs(const Task &task) const override;
  void prefetch(const Task &task, Int panel, Int point,
                Int number) const override;

  Corner getCorner(Int number) const;
  /// Along each axis of the convolution.
  SmallVector<Int> getIndex(const Corner &corner, Int y, Int x) const;
  SmallVector<Pointer> getPixels(Int number, Int group) const;
  void emitWeights(const Task &task, int64_t vectors,
                   ArrayRef<double> factors) const;
  void emitByteProducts(const Task &task, int64_t vectors) const;
  Value removeScale(Value sum) const;
  void emitOutput(Int number, Int group, Int filter, const Pointer &in) const;

  /// Loads a register of points.
  Value load(const Pointer &pointer, bool isUnsignedValue) const {
    int64_t count = lanes * step.depth;
    return e.extend(e.load(pointer, count),
                    VectorType::get(count, layout.pointType), isUnsignedValue);
  }

  int64_t groups, channels, filters;
  const Patch &shape;
  const WinogradAxis &down, &across;
  View input;
  Pointer transformedWeights;
  bool isWindow, isUnsigned;
};
} // namespace

/// Along the outer axes, and the two of a patch.
static SmallVector<Int> countPatches(Emitter &e, const Geometry &geometry,
                                     const Patch &patch) {
  SmallVector<Int> sizes = e.getAll(geometry.getSizes(&Axis::outputs));
  sizes.pop_back_n(std::min<size_t>(sizes.size(), 2));
  for (const WinogradAxis *axis : {&patch.down, &patch.across})
    sizes.push_back(axis->countPatches(e.get(axis->outputs)));
  return sizes;
}

WinogradKernel::WinogradKernel(Emitter &e, ConvOpInterface op,
                               const WinogradLayout &own)
    : PatchKernel(e, op, countPatches(e, op.getGeometry(), own.patch)),
      groups(geometry.groups.getConstant()), channels(own.channels),
      filters(own.filters), shape(own.patch), down(shape.down),
      across(shape.across), input(*op.getInputView()),
      transformedWeights(getInputs() +
                         own.weights / Tensor::getElementSize(own.pointType)),
      isWindow(isa<WindowOp>(op)), isUnsigned(op.getUnsignedInput()) {}

WinogradKernel::Corner WinogradKernel::getCorner(Int number) const {
  auto getStart = [](Int patch, const WinogradAxis &axis) {
    Int phase = patch % axis.dilation;
    return (patch - phase) * axis.patchOutputs + phase;
  };
  SmallVector<Int> position = delinearize(number, counts);
  Int x = getStart(position.pop_back_val(), across);
  Int y = getStart(position.pop_back_val(), down);
  return {position, y, x};
}

SmallVector<Int> WinogradKernel::getIndex(const Corner &corner, Int y,
                                          Int x) const {
  SmallVector<Int> index = corner.outer;
  if (geometry.axes.size() > 1)
    index.push_back(y);
  index.push_back(x);
  return index;
}

/// The first channel of each input of a patch, row by row. Padding is a pixel
/// of zeros behind the weights.
SmallVector<Pointer> WinogradKernel::getPixels(Int number, Int group) const {
  Corner corner = getCorner(number);
  Int y = corner.y * down.stride - down.pad;
  Int x = corner.x * across.stride - across.pad;
  Pointer first = e.getPointer(input);
  first = first + e.dot(getIndex(corner, y, x), input.strides);
  first = first + e.dot(group, isWindow ? channels : input.strides.end()[-2]);
  Value zeros =
      e.materialize(e.getPointer(weightView) + groups * layout.groupSize);
  auto isInside = [&](Int i, const Axis &axis) {
    Value above = e.less(-1, i);
    return e.both(above, e.less(i, e.get(axis.inputs)));
  };
  Corner origin{SmallVector<Int>(corner.outer.size())};
  SmallVector<Pointer> pixels;
  for (int64_t row : llvm::seq(down.getPatchInputs())) {
    for (int64_t column : llvm::seq(across.getPatchInputs())) {
      int64_t dy = row * down.dilation, dx = column * across.dilation;
      Value inside = isInside(y + dy, down);
      inside = e.both(inside, isInside(x + dx, across));
      Value address =
          e.materialize(first + e.dot(getIndex(origin, dy, dx), input.strides));
      pixels.push_back(
          {arith::SelectOp::create(e, inside, address, zeros), first.type});
    }
  }
  return pixels;
}

void WinogradKernel::emitInput(Int number, Int group,
                               const Pointer &out) const {
  SmallVector<Pointer> pixels = getPixels(number, group);
  int64_t rows = down.getPatchInputs(), columns = across.getPatchInputs();
  e.forEachVector(channels, lanes * step.depth, 0, channels, [&](Int channel) {
    SmallVector<Values> half(down.getPoints());
    for (int64_t column = 0; column < columns; ++column) {
      Values values;
      for (int64_t row = 0; row < rows; ++row)
        values.push_back(
            load(pixels[row * columns + column] + channel, isUnsigned));
      for (auto [row, value] :
           llvm::enumerate(emitLinearMap(e, down.input, values)))
        half[row].push_back(value);
    }
    int64_t point = 0;
    for (const Values &row : half)
      for (Value value : emitLinearMap(e, across.input, row))
        e.store(value, out + channel + point++ * layout.pointStride);
  });
}

/// Transforms a panel's weights for the row of points that has these `factors`.
void WinogradKernel::emitWeights(const Task &task, int64_t vectors,
                                 ArrayRef<double> factors) const {
  int64_t width = vectors * lanes * step.depth;
  e.loop(0, ceilDiv(channels, step.depth), [&](Int number) {
    Pointer in = getPackedWeights(task) + number * (geometry.getTaps() * width);
    Pointer out = transformedWeights + number * (across.filter.size() * width);
    for (int64_t at = 0; at < width; at += lanes * step.depth) {
      Values half;
      for (int64_t column = 0; column < across.taps; ++column) {
        Values taps;
        for (int64_t row = 0; row < down.taps; ++row)
          taps.push_back(load(in + at + (row * across.taps + column) * width,
                              /*isUnsignedValue=*/false));
        half.push_back(emitCombination(e, factors, taps));
      }
      for (auto [point, value] :
           llvm::enumerate(emitLinearMap(e, across.filter, half)))
        e.store(value, out + at + int64_t(point) * width);
    }
  });
}

/// The transform of a large image would wait for memory, which is idle during
/// the products. So each point fetches one pixel for each patch of tile
/// `number`, a block ahead, and each panel its share of the channels.
void WinogradKernel::prefetch(const Task &, Int panel, Int point,
                              Int number) const {
  int64_t bytes = Tensor::getElementSize(getScalarType(input.buffer.getType()));
  if (groups > 1 || down.getPoints() == 1 ||
      program.estimate(input.getNumElements()) * bytes <
          2 * program.getTarget().getL2())
    return;
  int64_t line = cacheLineBytes / bytes;
  int64_t share = roundUp(ceilDiv(channels, panels.getCount().constant), line);
  int64_t height = down.patchOutputs * down.stride,
          width = across.patchOutputs * across.stride;
  // The inputs before these belong to earlier patches too.
  auto locate = [](Int start, Int step, const Axis &axis) {
    return start * axis.stride +
           (step + (axis.taps - axis.stride)) * axis.dilation - axis.pad;
  };
  Int first = tiling.getPosition(number)[0] + layout.blockPatches;
  Int count =
      e.select(e.less(point, height * width), tiling.getWidth(number), 0);
  e.loop(0, count, [&](Int patch) {
    Corner corner = getCorner(first + patch);
    Int y = locate(corner.y, point / width, down);
    Int x = locate(corner.x, point % width, across);
    Pointer pixel = e.getPointer(input) + panel * share;
    pixel = pixel + e.dot(getIndex(corner, y, x), input.strides);
    for (int64_t i = 0; i < share; i += line)
      e.prefetch(pixel + i);
  });
}

void WinogradKernel::emitByteProducts(const Task &task, int64_t vectors) const {
  int64_t rows = down.filter.size(), columns = across.filter.size();
  int64_t width = vectors * lanes;
  // The weights are fetched during all points of the panel before theirs.
  Prefetch ahead(width * geometry.getTaps() / step.depth, channels,
                 blockTiles * layout.points);
  Pointer fetched = getPackedWeights(task).as(e, layout.pointType);
  e.loop(0, down.getPoints(), [&](Int row) {
    for (int64_t i = 0; i < rows; ++i)
      e.when(e.both(e.less(i - 1, row), e.less(row, i + 1)),
             [&] { emitWeights(task, vectors, down.filter[i]); });
    e.loop(0, across.getPoints(), [&](Int column) {
      Int point = row * across.getPoints() + column;
      Pointer first =
          transformedWeights + min(column, columns - 1) * (step.depth * width);
      emitPoint(task, point, task.firstPanel, vectors,
                {first, columns * width, ahead, fetched, point * blockTiles});
    });
  });
}

void WinogradKernel::emitProducts(const Task &task) const {
  if (sumType.isInteger())
    return panels.dispatch(e, task.firstPanel, [&](int64_t vectors) {
      emitByteProducts(task, vectors);
    });
  int64_t rows = down.filter.size(), columns = across.filter.size();
  e.loop(0, down.getPoints(), [&](Int row) {
    e.loop(0, across.getPoints(), [&](Int column) {
      Int matrix = min(row, rows - 1) * columns;
      matrix = matrix + min(column, columns - 1);
      emitPoint(task, row * across.getPoints() + column, matrix);
    });
  });
}

/// The sums have wrapped around, but an odd factor has an inverse there.
Value WinogradKernel::removeScale(Value sum) const {
  int64_t scale = down.scale * across.scale, bits = shape.getLostBits();
  if (scale == 1)
    return sum;
  APInt inverse = APInt(32, scale >> bits).multiplicativeInverse();
  sum = e.mul(sum, e.getConstant(sum.getType(), inverse.getSExtValue()));
  return arith::ShRSIOp::create(e, sum, e.getConstant(sum.getType(), bits));
}

void WinogradKernel::emitOutput(Int number, Int group, Int filter,
                                const Pointer &in) const {
  int64_t columns = across.getPoints();
  Pointer half = in;
  if (down.getPoints() > 1) {
    half = e.allocateLocal(sumType, down.patchOutputs * columns * lanes);
    for (int64_t column = 0; column < columns; ++column) {
      Values values;
      for (int64_t row = 0; row < down.getPoints(); ++row)
        values.push_back(e.load(in + (row * columns + column) * lanes, lanes));
      for (auto [row, value] :
           llvm::enumerate(emitLinearMap(e, down.output, values)))
        e.store(value, half + (int64_t(row) * columns + column) * lanes);
    }
  }

  Corner corner = getCorner(number);
  Int height = e.get(down.outputs), width = e.get(across.outputs);
  // The columns that every patch has.
  int64_t certain = across.dilation > 1 ? 0
                    : width.isConstant()
                        ? (width.constant - 1) % across.patchOutputs + 1
                        : 1;
  Int rows = down.isPointwise()
                 ? 1
                 : min(ceilDiv(max(height - corner.y, 0), down.dilation),
                       down.patchOutputs);
  e.loop(0, rows, [&](Int row) {
    Values values;
    for (int64_t column = 0; column < columns; ++column)
      values.push_back(e.load(half + (row * columns + column) * lanes, lanes));
    values = emitLinearMap(e, across.output, values);
    for (int64_t column = 0; column < across.patchOutputs; ++column) {
      Int x = corner.x + column * across.dilation;
      SmallVector<Int> index =
          getIndex(corner, corner.y + row * down.dilation, x);
      if (isWindow)
        index.push_back(group * filters + filter);
      else
        index.append({group, filter});
      auto finish = [&] {
        emitBody(e, epilogue, {index, int64_t(index.size()) - 1, lanes},
                 removeScale(values[column]));
      };
      if (column < certain)
        finish();
      else
        e.when(e.less(x, width), finish);
    }
  });
}

void WinogradKernel::emitOutputs(const Task &task) const {
  Int vectors = countSweepVectors(task);
  e.loop(task.firstPatch, task.endOfPatches, [&](Int patch) {
    e.loop(0, vectors, [&](Int vector) {
      Int filter = panels.getFilter(task.firstPanel, vector);
      emitOutput(patch, task.group, filter,
                 getProducts(task, patch, task.firstPanel, vector));
    });
  });
}

void emitWinograd(Emitter &e, ConvOpInterface op,
                  WinogradScheduleAttr schedule) {
  WinogradLayout layout(op, schedule);
  WinogradKernel(e, op, layout).emit();
}

} // namespace mlir::nn::cpu
