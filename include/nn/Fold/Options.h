//===- Options.h - Which folds to run, and what they report ---------------===//

#ifndef NN_FOLD_OPTIONS_H
#define NN_FOLD_OPTIONS_H

#include "mlir/IR/PatternMatch.h"
#include "nn/Support/Outcome.h"

#include <functional>
#include <map>
#include <set>
#include <vector>

namespace mlir::nn {

/// The folds that remove work. Each is also a pass of its own.
enum class Fold {
  ConvBn,
  BnScale,
  Binary,
  BiasAdd,
  Activation,
  Pad,
  MergeBranches,
  PropagateAffine,
  Permutation,
  Dilation,
};

std::set<Fold> getAllFolds();
/// A short name for flags and reports, such as "conv-bn".
StringRef getFoldName(Fold fold);

struct FoldOptions {
  std::set<Fold> folds = getAllFolds();
  /// Never rescale or shift a value that several ops read. That is exact in
  /// floats, but can spread the ranges that int8 quantization must cover.
  bool forQuantization = false;
  /// Weights that are computed from much less data, like a splat, are only
  /// written out if they take at most this many bytes. Other new constants
  /// may add as much in one fold, and 16 times as much in all.
  int64_t maxExpandedBytes = int64_t(1) << 26;

  /// Whether to fill in `FoldReport::leftovers`.
  bool explain = true;

  /// Hears of every op that is created, changed, replaced or erased.
  RewriterBase::Listener *listener = nullptr;
  /// Called for each value that stays in the graph, but now holds other
  /// numbers. That includes a value which is about to replace a folded op's
  /// result.
  std::function<void(Value)> onValueChanged;
  /// Called after each weight tensor is written.
  std::function<void(int64_t done, int64_t total)> onProgress;
};

struct FoldReport {
  /// Something that a user would expect to go, but that stays.
  struct Leftover {
    enum class Kind {
      BatchNorm,
      MulAdd,
      Branches,
      /// A scale beside a product of two tensors, or after a norm or a layer
      /// with quantized weights; or a sum such as x + x.
      Scale,
      /// A crop, a pad, a permutation of channels, or blocks moved to the
      /// batch.
      Rearrangement,
    };
    Kind kind;
    /// The batch norm, the multiplication, the sum of the branches, or the op
    /// that moves data.
    Operation *op;
    /// One for each direction that was tried.
    SmallVector<Refusal, 2> reasons;
  };

  /// How often each fold applied.
  std::map<Fold, int64_t> applied;
  /// How many of those `forQuantization` would have skipped.
  int64_t changedSharedValues = 0;
  /// In the order of the IR, and valid until that changes.
  std::vector<Leftover> leftovers;
};

} // namespace mlir::nn

#endif // NN_FOLD_OPTIONS_H
