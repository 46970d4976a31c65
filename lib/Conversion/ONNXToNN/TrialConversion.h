//===- TrialConversion.h - Converts an ONNX node on the side --------------===//
//
// An operator that stays `nn.opaque` has no shape rule and no evaluator. It is
// converted in a scratch block, and the nn ops there answer for it.
//
//===----------------------------------------------------------------------===//

#ifndef NN_LIB_CONVERSION_ONNXTONN_TRIALCONVERSION_H
#define NN_LIB_CONVERSION_ONNXTONN_TRIALCONVERSION_H

#include "Conversion/ONNXToNN/Node.h"

namespace mlir::nn::onnxio {

/// Adds the nn ops for `node` to `scratch`, and gives the node's outputs. Only
/// their types are right. Empty if the node cannot be converted, or if runtimes
/// disagree on its shape.
SmallVector<Value> convertForTypes(const Node &node, Block &scratch,
                                   Location loc, ConstantEvaluator &constants);

/// The results of `op`, given the values of its operands. They must have the
/// types that `op` declares.
Outcome<SmallVector<Tensor>> evaluateByConversion(OpaqueOp op,
                                                  ArrayRef<Tensor> operands);

} // namespace mlir::nn::onnxio

#endif // NN_LIB_CONVERSION_ONNXTONN_TRIALCONVERSION_H
