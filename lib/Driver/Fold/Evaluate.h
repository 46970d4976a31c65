//===- Evaluate.h - Runs one op of an imported model ----------------------===//

#ifndef NN_LIB_DRIVER_FOLD_EVALUATE_H
#define NN_LIB_DRIVER_FOLD_EVALUATE_H

#include "Reference/Reference.h"

namespace mlir::nn::onnxio {

/// Larger tensors are left unchecked, so that memory stays bounded.
constexpr int64_t maxCheckedElements = int64_t(1) << 27;

/// What an op gives for some operands.
struct Evaluation {
  enum class Fault {
    None,
    /// The operator, or this form of it, does not compile.
    Unsupported,
    TooLarge,
    /// Other sizes of the model's inputs might help.
    Sizes,
    /// Other values might.
    Values
  };

  Tensors results;
  Fault fault = Fault::None;
  std::string reason = "";
};

/// Evaluates an nn op, or the nn ops that an `nn.opaque` converts to. Only the
/// operands' sizes count, so the op's types may be dynamic or unranked. Each
/// result is rounded to its element type.
Evaluation evaluateModelOp(Operation *op, ArrayRef<Tensor> operands);

} // namespace mlir::nn::onnxio

#endif // NN_LIB_DRIVER_FOLD_EVALUATE_H
