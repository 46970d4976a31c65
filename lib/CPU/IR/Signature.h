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
};

struct Signature {
  std::vector<TensorSpec> inputs;
  std::vector<TensorSpec> outputs;
};

/// Whether `type` is a tensor of numbers with a static shape. Only those get a
/// buffer.
bool isStaticTensor(Type type);

/// The module's only public function with a body, or else its `@main`.
FailureOr<func::FuncOp> getEntryFunction(ModuleOp module);

/// Fails unless all inputs and outputs are static tensors.
FailureOr<Signature> getSignature(func::FuncOp function);

} // namespace mlir::nn::cpu

#endif // NN_LIB_CPU_IR_SIGNATURE_H
