//===- Signature.h - The functions that can become programs ---------------===//

#ifndef NN_LIB_CPU_IR_SIGNATURE_H
#define NN_LIB_CPU_IR_SIGNATURE_H

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/BuiltinOps.h"

#include <string>
#include <vector>

namespace mlir::nn::cpu {

/// An input or output. It is dense and row-major, and an i1 takes one byte.
struct TensorSpec {
  /// From `nn.name`, or else "input0", "output0" and so on.
  std::string name;
  RankedTensorType type;
  /// For each dimension, from `onnx.dim_names`. Empty if it is static or has no
  /// name.
  std::vector<std::string> sizeNames;
};

/// On the function: a dictionary of strings, for the model's users.
constexpr llvm::StringLiteral metadataAttrName = "nn.metadata";
/// On the function: a dictionary of strings, such as who made the model.
constexpr llvm::StringLiteral aboutAttrName = "nn.about";
/// On an argument: the sizes to tune for, as an array of i64.
constexpr llvm::StringLiteral typicalShapeAttrName = "nn.typical_shape";

struct Signature {
  /// Whether all sizes are known.
  bool isStatic() const;

  std::vector<TensorSpec> inputs;
  std::vector<TensorSpec> outputs;
  std::vector<std::pair<std::string, std::string>> metadata, about;
};

/// The module's only public function with a body, or else its `@main`.
FailureOr<func::FuncOp> getEntryFunction(ModuleOp module);

/// Fails unless all inputs and outputs are ranked tensors of numbers.
FailureOr<Signature> getSignature(func::FuncOp function);

} // namespace mlir::nn::cpu

#endif // NN_LIB_CPU_IR_SIGNATURE_H
