//===- Tiles.h - Register tiles along the last axis -----------------------===//

#ifndef NN_LIB_CONVERSION_CPUTOVECTOR_TILES_H
#define NN_LIB_CONVERSION_CPUTOVECTOR_TILES_H

#include "CPU/IR/Schedule.h"
#include "Conversion/CPUToVector/LongSums.h"

namespace mlir::nn::cpu {

/// `width` neighbouring outputs along the last axis.
struct Tile {
  /// Whether tap `tap` of the tile's output `pixel` reads the input.
  bool reads(int64_t pixel, int64_t tap) const {
    if (!borderStart)
      return true;
    int64_t input = axis.getInput(*borderStart + pixel, tap);
    return input >= 0 && input < axis.inputs;
  }
  /// `position`, moved on by `pixel`.
  SmallVector<Int> getPosition(Int pixel) const {
    SmallVector<Int> result = position;
    result.back() = result.back() + pixel;
    return result;
  }

  /// Of the first output, along each axis.
  SmallVector<Int> position;
  int64_t width;
  Axis axis;
  /// The last entry of `position`, for a tile that touches padding.
  std::optional<int64_t> borderStart;
};

/// Cuts each row into tiles whose widths differ by at most one, so that there
/// is no narrow remainder. Tiles are numbered across all rows.
class Tiling {
public:
  Tiling(ArrayRef<Axis> axes, int64_t maxWidth);

  int64_t getNumTiles() const { return product(counts); }
  int64_t getMaxWidth() const { return ceilDiv(length(), counts.back()); }
  /// The first output of tile `number` along each axis. The number after the
  /// last gives the end of a single row.
  SmallVector<Int> getPosition(Int number) const;
  Int getWidth(Int number) const;

  /// Emits `body` once for each shape of tile, and branches to the one that
  /// tile `number` has.
  void dispatch(Emitter &e, Int number,
                function_ref<void(const Tile &)> body) const;

  /// Loops over the taps of all axes but the last that read the input. `body`
  /// gets the offset in `input` of the tile's first tap in that row, and the
  /// row-major number of the first of the row's taps. Each tap adds
  /// `channels` terms to `sums`.
  Values forEachTapRow(
      LongSums &sums, int64_t channels, const Tile &tile, const View &input,
      const Values &init,
      function_ref<Values(Int offset, Int tap, const Values &)> body) const;

private:
  /// Tiles of a row that share their code.
  struct Run {
    int64_t end, start, width;
    bool interior;
  };

  int64_t length() const { return axes.back().outputs; }
  Int getStart(Int column) const;
  void dispatch(Emitter &e, ArrayRef<Run> candidates, ArrayRef<Int> index,
                function_ref<void(const Tile &)> body) const;

  Axes axes;
  /// Of tiles, along each axis.
  Shape counts;
  SmallVector<Run> runs;
};

/// Runs the epilogue on a tile of `rows` by `columns` accumulators. A long
/// epilogue is emitted for one row only, inside a loop.
void emitEpilogue(Emitter &e, Block &epilogue, const Values &sums, int64_t rows,
                  int64_t lanes,
                  function_ref<SmallVector<Int>(Int, int64_t)> getIndex);

} // namespace mlir::nn::cpu

#endif // NN_LIB_CONVERSION_CPUTOVECTOR_TILES_H
