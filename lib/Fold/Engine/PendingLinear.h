//===- PendingLinear.h - A linear op's weights, before they are written ---===//

#ifndef NN_LIB_FOLD_ENGINE_PENDINGLINEAR_H
#define NN_LIB_FOLD_ENGINE_PENDINGLINEAR_H

#include "nn/Interfaces/FoldInterfaces.h"

namespace mlir::nn {

/// The sizes in a weight layout, by role.
struct WeightSizes {
  explicit WeightSizes(ArrayRef<WeightAxis> layout);

  int64_t groups = 1, outputs = 1, inputs = 1;
  SmallVector<int64_t> kernel;
};

/// A linear op with all that it has absorbed so far, in f64. However many folds
/// meet in one op, its weights are computed and rounded once. A copy is cheap,
/// and serves as a trial.
class PendingLinear {
public:
  /// Evaluates the op's parameters. Refuses weights that would grow past
  /// `maxExpandedBytes` when written out.
  /// Weights that a fold would add to the model take their bytes from `room`.
  static Outcome<PendingLinear> create(LinearOpInterface op,
                                       ConstantEvaluator &constants,
                                       int64_t maxExpandedBytes, int64_t &room);

  /// The op's form, with the pending bias, layout and window.
  const LinearForm &getForm() const { return form; }
  int64_t getNumWeights() const { return weights.getNumElements(); }

  /// Whether the op could absorb `affine`, judged without reading weights.
  Objection checkInput(const ChannelAffine &affine) const;
  Objection checkOutput(const ChannelAffine &affine) const;
  /// Makes the op apply `affine` to its input first, or to its result before
  /// any activation. The matching check must have passed.
  [[nodiscard]] Objection absorbInput(const ChannelAffine &affine);
  void absorbOutput(const ChannelAffine &affine);
  /// Whether the weights may be written out, which a large splat may not.
  Objection checkExpansion() const { return tooLarge; }
  /// Whether the parameters fit the types that they will be stored in.
  Objection checkStorage() const;

  /// The size of each output channel for inputs of size 1, as a scale.
  ChannelAffine guessOutputMagnitude() const;

  /// What the op multiplies its input by, `weightFactor` included, in the order
  /// {Group, Output, Input, Kernel...}.
  std::vector<double> getEffectiveWeights() const;
  /// Replaces them, for a new window and kernel, along with the bias.
  void setEffectiveWeights(ArrayRef<double> values, ArrayRef<int64_t> kernel,
                           TapWindow window, ChannelAffine bias);

  /// Writes what has changed into the IR. The op may be replaced.
  void commit(RewriterBase &rewriter) const;

private:
  /// Some consecutive weights, scaled, and the channels that they connect.
  struct Block {
    int64_t offset;
    MutableArrayRef<double> values;
    int64_t firstOutput, firstInput;
    ArrayRef<int32_t> outputs, inputs;
  };

  PendingLinear() = default;
  void forEachBlock(function_ref<void(const Block &)> visit) const;
  Objection checkWeights() const;
  Objection checkEachWeight() const;
  ElementsAttr writeWeights() const;
  ElementsAttr writeBias() const;

  Operation *op = nullptr;
  LinearForm form;
  Tensor weights;
  Type storageType;
  /// The name of the resource to write, or nothing to write inline.
  std::string resourceName;
  /// The largest magnitude in `weights`, once known. Copies share it.
  std::shared_ptr<std::optional<double>> largestWeight;
  /// Empty while all are 1.
  std::vector<double> outputScale, inputScale;
  bool biasChanged = false, windowChanged = false;
  /// Set if the weights must not be written out.
  Objection tooLarge;
};

} // namespace mlir::nn

#endif // NN_LIB_FOLD_ENGINE_PENDINGLINEAR_H
