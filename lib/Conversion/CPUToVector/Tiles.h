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
    int64_t input = pixel * axis.stride + tap * axis.dilation;
    return input >= firstInput && input < endOfInput;
  }
  /// `position`, moved on by `pixel`.
  SmallVector<Int> getPosition(Int pixel) const {
    SmallVector<Int> result = position;
    result.back() = result.back() + pixel;
    return result;
  }

  int64_t width;
  /// Where the padding ends and begins, counted from the tile's first tap.
  int64_t firstInput = 0, endOfInput = INT64_MAX;
  /// Whether only the run time knows that. Then the tile is one output, and
  /// each of its rows of taps has just one.
  bool clips = false;
  Axis axis;
  /// Of the first output, along each axis.
  SmallVector<Int> position;
};

/// Cuts each row into tiles, which are numbered across all rows.
///
/// The tiles of a static row differ in width by at most one, so that there is
/// no narrow remainder. A dynamic row has a tile for each padded end, the
/// widest tiles that fit between them, of which the last may overlap the one
/// before it, and single outputs for the rest.
class Tiling {
public:
  Tiling(Emitter &e, ArrayRef<Axis> axes, int64_t maxWidth);
  /// For one row without a window.
  Tiling(Emitter &e, Int length, int64_t maxWidth);

  Int getNumTiles() const { return product(counts); }
  int64_t getMaxWidth() const { return maxWidth; }
  /// The tiles in a block of at most `most`. Dynamic blocks are evened out
  /// here.
  Int getBlockTiles(int64_t most) const;
  /// The first output of tile `number` along each axis.
  SmallVector<Int> getPosition(Int number) const;
  Int getWidth(Int number) const;

  /// Emits `body` once for each shape of tile, and branches to the one that
  /// tile `number` has.
  void dispatch(Int number, function_ref<void(const Tile &)> body) const;

  /// Loops over the taps of all axes but the last that read the input. `body`
  /// gets the offset in `input` of the tile's first tap in that row, and the
  /// row-major number of the first of the row's taps. Each tap adds
  /// `channels` terms to `sums`.
  Values forEachTapRow(
      LongSums &sums, const SymInt &channels, const Tile &tile,
      const View &input, const Values &init,
      function_ref<Values(Int offset, Int tap, const Values &)> body) const;

private:
  /// Tiles of a row that share their code: those from `begin` up to `end`.
  struct Run {
    Tile shape;
    Int begin, end;
    /// The output at which the first starts, and the last may start at most.
    Int start;
    std::optional<Int> limit;
    /// All from the `gapAt`th on lie `gap` further.
    Int gapAt, gap;
  };

  void cutStatic();
  void cutDynamic();
  void addRun(Tile shape, Int count, Int start, std::optional<Int> limit = {});
  Int getStaticStart(Int column) const;
  Int getStart(const Run &run, Int column) const;
  /// What `get` gives for the run that has tile `column` of a row.
  Int pick(Int column, function_ref<Int(const Run &)> get) const;
  void dispatch(ArrayRef<Run> candidates, ArrayRef<Int> index,
                function_ref<void(const Tile &)> body) const;

  Emitter &e;
  Axes axes;
  Int length;
  bool isStatic;
  int64_t maxWidth;
  /// Of tiles, along each axis.
  SmallVector<Int> counts;
  std::vector<Run> runs;
};

/// Runs the epilogue on a tile of `rows` by `columns` accumulators. A long
/// epilogue is emitted for one row only, inside a loop.
void emitEpilogue(Emitter &e, Block &epilogue, const Values &sums, int64_t rows,
                  int64_t lanes,
                  function_ref<SmallVector<Int>(Int, int64_t)> getIndex);

} // namespace mlir::nn::cpu

#endif // NN_LIB_CONVERSION_CPUTOVECTOR_TILES_H
