//===- TileCosts.h - The time that register tiles take --------------------===//
//
// The model is a core that starts two FMAs and two loads a cycle, on f32.
//
//===----------------------------------------------------------------------===//

#ifndef NN_LIB_CPU_TRANSFORMS_TILECOSTS_H
#define NN_LIB_CPU_TRANSFORMS_TILECOSTS_H

#include "CPU/IR/DotProducts.h"

namespace mlir::nn::cpu {

/// `size` in a typical call. A dynamic one is kept from the extremes.
int64_t getTypical(const SymInt &size, ProgramOp program);

/// The same number of blocks as `most` would give, with even sizes. For a
/// dynamic count the kernel evens them out.
inline int64_t balance(std::optional<int64_t> count, int64_t most) {
  return count ? ceilDiv(*count, ceilDiv(*count, most)) : most;
}

/// A length of row that all tiles divide. A dynamic row ends in narrower tiles,
/// so the others may be as wide as is best.
constexpr int64_t evenLength = 27720;

/// For one channel of a tile.
double getStepCycles(int64_t rows, int64_t vectors);

struct RegisterTile {
  int64_t rows, vectors, lanes;
  /// For one step of all tiles.
  double cycles;
};

/// The fastest tile for `pixels` in a row by `filters`. Each input takes
/// `inputCycles` more than one from the first-level cache.
RegisterTile chooseTile(int64_t pixels, int64_t filters, TargetAttr target,
                        DotProduct dot = {}, int64_t span = 0,
                        double inputCycles = 0);

/// The same for f32, if the sums have so few terms that storing them takes a
/// good part of the time. The stores of a small tile overlap the next tile.
RegisterTile chooseShortTile(int64_t pixels, int64_t filters,
                             TargetAttr target);

/// The time for a term of bytes with `pmaddwd`, if one of f32 takes 1.
constexpr double pairTime = 0.64;

struct Span {
  int64_t steps;
  /// In the same unit.
  double time;
};

/// The fastest way to run `op` with `pmaddubsw`, if there is any.
std::optional<Span> chooseSpan(ConvOpInterface op, TargetAttr target);

} // namespace mlir::nn::cpu

#endif // NN_LIB_CPU_TRANSFORMS_TILECOSTS_H
