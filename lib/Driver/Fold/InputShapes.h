//===- InputShapes.h - Chooses sizes for dynamic inputs -------------------===//

#ifndef NN_LIB_DRIVER_FOLD_INPUTSHAPES_H
#define NN_LIB_DRIVER_FOLD_INPUTSHAPES_H

#include "Driver/Fold/Sampler.h"
#include "Target/ONNX/ModelHandle.h"
#include "llvm/ADT/StringSet.h"

#include <map>
#include <optional>
#include <set>

namespace mlir::nn::onnxio {

using InputShapes = std::map<std::string, SmallVector<int64_t>>;

struct ShapeChoice {
  /// For the inputs whose sizes were open.
  InputShapes shapes;
  /// What follows for each tensor, or else what the model declares.
  NamedTypes types;
};

/// Tries sizes for the inputs that are not in `fixed`, small ones first.
class ShapeSearch {
public:
  /// `dynamic` is `model` as imported without them.
  ShapeSearch(const ModelHandle &model, ModuleOp dynamic, InputShapes fixed);

  /// The next sizes that the shape rules accept. Those rules do not see past a
  /// shape that is computed from data, so the sizes may yet fail in a run.
  std::optional<ShapeChoice> next();

private:
  const ModelHandle &model;
  ModuleOp dynamic;
  InputShapes fixed;
  /// The results of the nodes that are not understood at any size.
  llvm::StringSet<> alwaysRejected;
  /// Batch sizes and other sizes, with the next to try at the back.
  SmallVector<std::pair<int64_t, int64_t>> candidates;
  std::set<InputShapes> tried;
  /// How many more nodes may be imported.
  int64_t nodeBudget = 1 << 19;
};

} // namespace mlir::nn::onnxio

#endif // NN_LIB_DRIVER_FOLD_INPUTSHAPES_H
