//===- QuantizedWeights.h - Weights that must stay integers ---------------===//
//
//   %w = nn.dequantize %q, %s                  %w = nn.dequantize %q, %s'
//   %0 = nn.conv %x, %w                  ->    %1 = nn.conv %x, %w, %b
//   %1 = nn.batch_norm %0 ...
//
// A factor goes into the scales, so it may vary only as they do. Integer
// kernels need positive scales and keep their zero points, so a negative factor
// mirrors the integers about the zero point.
//
//===----------------------------------------------------------------------===//

#ifndef NN_LIB_FOLD_ENGINE_QUANTIZEDWEIGHTS_H
#define NN_LIB_FOLD_ENGINE_QUANTIZEDWEIGHTS_H

#include "nn/Interfaces/FoldInterfaces.h"

namespace mlir::nn {

class QuantizedWeights {
public:
  /// Whether the weights of `form` come from an op that dequantizes.
  static bool isQuantized(const LinearForm &form, ConstantEvaluator &constants);
  /// Reads such weights of `layer`. If a transpose lies between, the layout in
  /// `form` becomes that of the integers.
  static Outcome<QuantizedWeights> read(Operation *layer, LinearForm &form,
                                        ConstantEvaluator &constants);

  const Tensor &getIntegers() const { return stored.integers; }
  /// The values in the IR that hold other numbers after `write`.
  ArrayRef<Value> getComputedValues() const { return computed; }
  /// Turns `values`, the integers from `offset` on, into weights.
  void dequantize(int64_t offset, MutableArrayRef<double> values) const;

  /// Checks that the weights can be multiplied by a factor for each output
  /// channel and one for each input channel. An empty list stands for ones.
  Objection check(ArrayRef<double> outputs, ArrayRef<double> inputs) const;
  /// Multiplies them in the IR.
  void write(RewriterBase &rewriter, ArrayRef<double> outputs,
             ArrayRef<double> inputs) const;

private:
  /// The factor for each scale.
  Outcome<std::vector<double>> getFactors(ArrayRef<double> outputs,
                                          ArrayRef<double> inputs) const;
  Objection checkMirrored(ArrayRef<double> factors) const;
  /// The index of the scale that applies to an integer.
  size_t getChannel(int64_t index) const {
    return index / runLength % stored.scales.size();
  }

  Operation *layer = nullptr, *dequantizer = nullptr;
  QuantizedForm stored;
  SmallVector<WeightAxis> layout;
  /// How many integers in a row have the same scale.
  int64_t runLength = 1;
  SmallVector<Value> computed;
  bool isShared = false;
};

} // namespace mlir::nn

#endif // NN_LIB_FOLD_ENGINE_QUANTIZEDWEIGHTS_H
