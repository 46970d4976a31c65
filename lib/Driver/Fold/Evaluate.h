//===- Evaluate.h - Runs one op of an imported model ----------------------===//

#ifndef NN_LIB_DRIVER_FOLD_EVALUATE_H
#define NN_LIB_DRIVER_FOLD_EVALUATE_H

#include "Reference/Reference.h"
#include "nn/Dialect/NNOps.h"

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

/// A tensor, or else a sequence or an optional of tensors.
struct Datum {
  explicit operator bool() const { return tensor || !maker.empty(); }

  Tensor tensor;
  /// The operator that makes the container from `members`.
  StringRef maker = "";
  Tensors members = {};
  DictionaryAttr settings = nullptr;
};

/// The results of a node with subgraphs, or on sequences or optionals. `lookUp`
/// gives its operands and what its subgraphs read from outside. Empty if the
/// node does not compile, fails or loops for too long.
SmallVector<Datum> evaluateStructure(OpaqueOp op,
                                     function_ref<Datum(Value)> lookUp);

} // namespace mlir::nn::onnxio

#endif // NN_LIB_DRIVER_FOLD_EVALUATE_H
