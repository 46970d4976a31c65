//===- RoundingErrors.h - Follows a fold's errors to later norms ----------===//
//
// A fold may be accurate where it ends, and yet ruin a later result:
//
//   %0 = nn.mul %x, 50                // was (x - 0.7) * 50
//   %1 = nn.add %0, -33.6             // was + 1.4; now off by 2e-6
//   %2 = nn.batch_norm %1 ...         // a dead channel: off by 6e-4
//
// A rounding error is proportional to the largest term that was rounded. This
// class carries the size of such terms forward, for each channel, through the
// ops as they are before the fold. At each affine and layer, it compares them
// with the size of the result, so the gains of a chain multiply.
//
//===----------------------------------------------------------------------===//

#ifndef NN_LIB_FOLD_PLANNER_ROUNDINGERRORS_H
#define NN_LIB_FOLD_PLANNER_ROUNDINGERRORS_H

#include "Fold/Algebra/Cancellation.h"
#include "Fold/Engine/FoldEngine.h"
#include "Fold/Planner/OpQueue.h"

namespace mlir::nn {

/// The absolute shift of `affine`, as a scale.
ChannelAffine getShiftSizes(const ChannelAffine &affine);

class RoundingErrors {
public:
  /// `removedOp` is an op that the fold erases, and that so rounds nothing.
  explicit RoundingErrors(FoldEngine &engine, Operation *removedOp = nullptr)
      : engine(engine), removedOp(removedOp) {}

  /// Notes that the fold computes `value` from terms as large as the scale of
  /// `terms`, in the units that the value has now.
  void addTerms(Value value, const ChannelAffine &terms, ShiftHolder holder);
  /// Notes that `value` may differ in its last bit. The ops after it then round
  /// anew, even those that were exact, as in a dead channel.
  void addInexact(Value value);

  /// Checks the affines and layers among the next few dozen ops.
  Objection check();

private:
  struct Error {
    /// As a scale: the size of the terms, over the most that a result of size 1
    /// tolerates.
    ChannelAffine risk{{}, {0}, {0}};
    bool isInexact = false;
  };

  void add(Value value, const Error &error);
  /// Compares the error in the result of `op` with that result's size.
  Objection checkRisk(Operation *op, std::optional<double> size);
  Objection visitAffine(const PendingAffine &pending);
  void visitLinear(Operation *op, const PendingLinear &linear);
  void visitCrossing(Operation *op, const Crossing &crossing);
  void visitOther(Operation *op);

  FoldEngine &engine;
  Operation *removedOp;
  DenseMap<Value, Error> errors;
  OpQueue users;
  /// How many more uses to follow, and how many more layers to read.
  int64_t usesLeft = 64, layersLeft = 4;
};

} // namespace mlir::nn

#endif // NN_LIB_FOLD_PLANNER_ROUNDINGERRORS_H
