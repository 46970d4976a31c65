//===- Verify.h - Compares a folded model with its source -----------------===//

#ifndef NN_LIB_DRIVER_FOLD_VERIFY_H
#define NN_LIB_DRIVER_FOLD_VERIFY_H

#include "nn/Support/Tensor.h"
#include "nn/Target/ONNX.h"

#include <set>

namespace mlir::nn::onnxio {

class ModelHandle;

struct Verdict {
  bool hasPassed() const { return isAccurate() && !missedAllChanges; }
  bool isAccurate() const { return largestError <= tolerance; }

  /// The models differ, but in nothing that could be compared.
  bool missedAllChanges = false;
  /// The outputs, and the other places where the models meet.
  int64_t numCompared = 0;
  /// Relative to the largest magnitude in a tensor. If the check failed, these
  /// describe a tensor that failed it.
  double largestError = 0, tolerance = 0;
  std::string worstTensor;

  /// The inputs whose dynamic sizes were chosen here.
  std::map<std::string, SmallVector<int64_t>> chosenShapes;
  /// How many tensors were replaced by samples of a batch norm's statistics.
  int64_t numProbed = 0;
  /// How often each kind of operator had its results replaced by seeded values.
  std::map<std::string, int64_t> steppedOver;
  /// What could not be checked, and why.
  std::vector<std::string> unchecked;
};

struct VerifyOptions {
  std::map<std::string, SmallVector<int64_t>> inputShapes;
  /// Each is "[NAME=]FILE.npy".
  std::vector<std::string> inputs;
  /// By default it depends on the element type.
  std::optional<double> tolerance;
  /// Whether nodes may have gone that no fold removes. What became of their
  /// results is then checked further on.
  bool isSimplified = false;
};

/// Imports both models afresh, so that the exporter's work is
/// checked too, and evaluates them. Refuses inputs that do not fit the model.
Outcome<Verdict> verifyModels(const ModelHandle &before,
                              const ModelHandle &after,
                              const VerifyOptions &options,
                              MLIRContext &context);

} // namespace mlir::nn::onnxio

#endif // NN_LIB_DRIVER_FOLD_VERIFY_H
