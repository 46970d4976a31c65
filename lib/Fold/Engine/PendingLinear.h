//===- PendingLinear.h - A layer's unwritten parameters -------------------===//
//
// A convolution or a matrix product absorbs an affine on either side. For
// y[o] = f * sum(w[o, i, k] * x[i]) + b[o]:
//
//   on the output, s * y + t:  w' = s[o] * w    b' = s * b + t
//   on the input,  s * x + t:  w' = w * s[i]    b' = b + f * sum(w * t[i])
//
// The class keeps the old weights, one f64 scale for each input and each output
// channel, and the new bias. It computes w' only in `commit`.
//
//===----------------------------------------------------------------------===//

#ifndef NN_LIB_FOLD_ENGINE_PENDINGLINEAR_H
#define NN_LIB_FOLD_ENGINE_PENDINGLINEAR_H

#include "Fold/Engine/QuantizedWeights.h"
#include "Fold/Engine/WeightLayout.h"
#include "nn/Interfaces/FoldInterfaces.h"

namespace mlir::nn {

/// A linear op with all that it has absorbed so far. Copies share the weights,
/// so the planner tries a fold on a copy.
class PendingLinear {
public:
  /// Evaluates the op's parameters. Weights that are stored compactly or shared
  /// make the model larger when they are rewritten. Their bytes are taken out
  /// of `budget`, and compact ones may take at most `maxExpandedBytes`. Past
  /// either limit, only the bias can change.
  static Outcome<PendingLinear> create(LinearOpInterface op,
                                       ConstantEvaluator &constants,
                                       int64_t maxExpandedBytes,
                                       int64_t &budget);

  /// The op's form, with the pending bias, layout and window.
  const LinearForm &getForm() const { return form; }
  int64_t getNumWeights() const { return weights.getNumElements(); }

  Type getStorageType() const { return storageType; }
  bool isQuantized() const { return quantized != nullptr; }
  /// The values before the op that `commit` gives other numbers.
  ArrayRef<Value> getChangedParameters() const;
  /// The bytes of the bias that `commit` would write.
  int64_t getWrittenBiasBytes() const;

  /// Whether the op could absorb `affine`, judged without reading weights.
  /// `inputSize` is the magnitude that the input has without the affine.
  Objection checkInput(const ChannelAffine &affine, double inputSize) const;
  Objection checkOutput(const ChannelAffine &affine) const;
  /// Makes the op apply `affine` to its input first, or to its result before
  /// any activation. The matching check must have passed.
  [[nodiscard]] Objection absorbInput(const ChannelAffine &affine,
                                      double inputSize);
  void absorbOutput(const ChannelAffine &affine);
  /// Whether the weights may be written out as floats, which a large splat and
  /// quantized weights may not.
  Objection checkExpansion() const;
  /// Gives input channel i the weights of channel `order[i]`. The op must have
  /// one group, and pass `checkExpansion`.
  void reorderInputs(ArrayRef<int64_t> order);
  /// Whether the parameters fit the types that they will be stored in.
  Objection checkStorage() const;

  /// The size of each output channel as a scale, for independent inputs whose
  /// sizes are the scale of `input`. That may vary only along the channels.
  ChannelAffine estimateOutputMagnitude(const ChannelAffine &input = {}) const;

  /// What the op multiplies its input by, `weightFactor` included, in the order
  /// {Group, Output, Input, Kernel...}.
  std::vector<double> getEffectiveWeights() const;
  /// Replaces them, for a new window and kernel, along with the bias.
  void setEffectiveWeights(ArrayRef<double> values, ArrayRef<int64_t> kernel,
                           TapWindow window, ChannelAffine bias);

  /// Writes what has changed into the IR. The op may be replaced.
  void commit(RewriterBase &rewriter) const;

private:
  /// A run of consecutive weights, with the pending scales applied. Weight i
  /// connects the channels `firstInput + inputs[i]` and `firstOutput +
  /// outputs[i]`.
  struct Block {
    int64_t offset;
    MutableArrayRef<double> values;
    int64_t firstOutput, firstInput;
    ArrayRef<int32_t> outputs, inputs;
  };

  PendingLinear() = default;
  void forEachBlock(function_ref<void(const Block &)> visit) const;
  bool hasNewWeights() const {
    return !outputScale.empty() || !inputScale.empty() || windowChanged ||
           isReordered;
  }
  Objection checkWeights() const;
  Objection checkEachWeight() const;
  ElementsAttr writeWeights() const;
  ElementsAttr writeBias() const;

  Operation *op = nullptr;
  LinearForm form;
  /// If `quantized` is set, these are its integers.
  Tensor weights;
  std::shared_ptr<const QuantizedWeights> quantized;
  Type storageType;
  /// The name of the resource to write, or nothing to write inline.
  std::string resourceName;
  /// The largest magnitude in `weights`, once known. Copies share it.
  std::shared_ptr<std::optional<double>> largestWeight;
  /// Empty while all are 1.
  std::vector<double> outputScale, inputScale;
  bool biasChanged = false, windowChanged = false, isReordered = false;
  /// Set if the weights must not be written out.
  Objection tooLarge;
};

} // namespace mlir::nn

#endif // NN_LIB_FOLD_ENGINE_PENDINGLINEAR_H
