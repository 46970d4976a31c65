//===- Idioms.h - Norms and activations that are spelled out --------------===//
//
// Exporters write these as several nodes, in a few different orders. Runtimes
// look for the same nodes, and run them as one kernel.
//
//===----------------------------------------------------------------------===//

#ifndef NN_LIB_TARGET_ONNX_SIMPLIFY_IDIOMS_H
#define NN_LIB_TARGET_ONNX_SIMPLIFY_IDIOMS_H

#include "Conversion/ONNXToNN/Node.h"

namespace mlir::nn::onnxio {

/// centred / sqrt(mean(centred^2) + epsilon) * scale + bias, over the last
/// axes.
struct SpelledNorm {
  /// Whether it is an RMS norm, which does not subtract the mean.
  bool isRms() const { return input == centred; }

  Value input, centred;
  /// The square root.
  Value deviation;
  /// The first of the axes.
  int64_t axis = 0;
  double epsilon = 0;
  /// Either may be null. They have a value for each element that is averaged.
  OpOperand *scale = nullptr, *bias = nullptr;
  /// Whether the scale applies after a cast, as in models of 16 bits.
  bool isScaledAfterCast = false;
};

/// `op` is the one that divides by the deviation.
std::optional<SpelledNorm> matchNorm(Operation *op,
                                     ConstantEvaluator &constants);

/// input * gate(input) * a constant factor.
struct SpelledActivation {
  Value input;
  /// The op that gives the result.
  Operation *last = nullptr;
  SmallVector<OpOperand *> constants;
};

/// `op` is the Erf, or the Tanh of the approximation.
std::optional<SpelledActivation> matchGelu(Operation *op,
                                           ConstantEvaluator &constants);
/// `op` is the Clip of input * Clip(input + 3, 0, 6) / 6.
std::optional<SpelledActivation> matchHardSwish(Operation *op,
                                                ConstantEvaluator &constants);

} // namespace mlir::nn::onnxio

#endif // NN_LIB_TARGET_ONNX_SIMPLIFY_IDIOMS_H
