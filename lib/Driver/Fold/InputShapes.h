//===- InputShapes.h - Chooses sizes for dynamic inputs -------------------===//

#ifndef NN_LIB_DRIVER_FOLD_INPUTSHAPES_H
#define NN_LIB_DRIVER_FOLD_INPUTSHAPES_H

#include "Target/ONNX/ModelHandle.h"

#include <map>
#include <optional>

namespace mlir::nn::onnxio {

using InputShapes = std::map<std::string, SmallVector<int64_t>>;

/// Tries sizes for the inputs that are not in `fixed`, until the shape rules
/// accept some. `dynamic` is `model` as imported without them.
std::optional<InputShapes> chooseShapes(const ModelHandle &model,
                                        ModuleOp dynamic,
                                        const InputShapes &fixed);

} // namespace mlir::nn::onnxio

#endif // NN_LIB_DRIVER_FOLD_INPUTSHAPES_H
