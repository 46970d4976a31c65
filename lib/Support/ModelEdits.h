//===- ModelEdits.h - Changes to a model's inputs and outputs -------------===//

#ifndef NN_LIB_SUPPORT_MODELEDITS_H
#define NN_LIB_SUPPORT_MODELEDITS_H

#include "nn/Support/Tensor.h"

#include <string>
#include <vector>

namespace mlir::nn {

/// The values of `--input-value` and `--outputs`, as they were typed. Only the
/// model can tell whether a '=' or a comma is part of a name.
struct ModelEdits {
  struct InputValue {
    size_t input;
    Tensor value;
  };
  /// Reads `inputValues` for a model whose inputs have these names and types.
  Outcome<std::vector<InputValue>> parseInputValues(ArrayRef<std::string> names,
                                                    ArrayRef<Type> types) const;
  /// The places in `names` of the `outputs`.
  Outcome<std::vector<size_t>> findOutputs(ArrayRef<std::string> names) const;

  /// Each like "sr=16000" or "scales=0.5,1,0.8".
  std::vector<std::string> inputValues;
  /// Each like "a,b".
  std::vector<std::string> outputs;
};

} // namespace mlir::nn

#endif // NN_LIB_SUPPORT_MODELEDITS_H
