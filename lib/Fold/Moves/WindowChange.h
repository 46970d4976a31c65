//===- WindowChange.h - Folds ops into padding and dilations --------------===//
//
//   %0 = nn.conv %x, %w pads = [2, 2]
//   %1 = nn.slice %0 ... ends = [-2]   ->   %1 = nn.conv %x, %w pads = [2, 0]
//
// These folds leave the weights alone, and are exact in floats.
//
//===----------------------------------------------------------------------===//

#ifndef NN_LIB_FOLD_MOVES_WINDOWCHANGE_H
#define NN_LIB_FOLD_MOVES_WINDOWCHANGE_H

#include "Fold/Engine/FoldEngine.h"

namespace mlir::nn {

/// A new window for `op`, with which it turns `input` into `result`.
struct WindowChange {
  /// Checks that no setting is larger than dialects allow.
  Objection checkLimits() const;
  /// Also erases the ops that the window replaces. `op` must have no pending
  /// parameters.
  void apply(FoldEngine &engine) const;

  Operation *op;
  TapWindow taps;
  Value input, result;
};

/// An op that moves data beside a windowed one, and how it could go.
struct WindowCandidate {
  Operation *mover;
  Outcome<WindowChange> change;
};

/// A pad with zeros before the average pool `op`.
std::optional<WindowCandidate> findPadBefore(FoldEngine &engine,
                                             WindowOpInterface op);
/// A slice that cuts borders off the result of the convolution `op`.
std::optional<WindowCandidate> findCropAfter(FoldEngine &engine,
                                             WindowOpInterface op);
/// Ops that move blocks of the input of `op` into the batch, and back after it.
std::optional<WindowCandidate> findSpaceToBatch(FoldEngine &engine,
                                                WindowOpInterface op);

} // namespace mlir::nn

#endif // NN_LIB_FOLD_MOVES_WINDOWCHANGE_H
