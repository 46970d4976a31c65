//===- Sampler.h - Makes up the values that a model is checked with -------===//

#ifndef NN_LIB_DRIVER_FOLD_SAMPLER_H
#define NN_LIB_DRIVER_FOLD_SAMPLER_H

#include "Conversion/ONNXToNN/Node.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "llvm/ADT/StringMap.h"

namespace mlir::nn::onnxio {

/// Types by the names of tensors.
using NamedTypes = llvm::StringMap<Type>;

/// The ONNX name of a result or of a graph's input; empty if it has none.
StringRef getValueName(Value value);

/// From the most telling values to those that most models accept.
enum class SampleStyle {
  /// As `Varied`, but where the batch norms' statistics put the floats.
  Statistical,
  /// Floats in [-2, 2), indices over their whole table, any byte, and other
  /// integers, such as masks, of 0 or 1.
  Varied,
  /// Floats in (0, 1), and integers of 1.
  Positive,
  /// The same floats, and integers of 0.
  Zero
};

class Sampler {
public:
  /// `hints` give the sizes that the values' own types leave open.
  Sampler(SampleStyle style, const NamedTypes &hints)
      : style(style), hints(hints) {}

  /// The static type that `value` is likely to have. Null if its rank or its
  /// element type is not known, or if it is too large.
  RankedTensorType guessType(Value value) const;
  /// Values of `type` for `value`, which depend only on `key`.
  Tensor sample(Value value, RankedTensorType type, StringRef key) const;

  const SampleStyle style;

private:
  const NamedTypes &hints;
};

} // namespace mlir::nn::onnxio

#endif // NN_LIB_DRIVER_FOLD_SAMPLER_H
