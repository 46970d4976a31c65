//===- AttributeTypes.h - The types of ONNX's attributes ------------------===//

#ifndef NN_LIB_CONVERSION_ONNXTONN_ATTRIBUTETYPES_H
#define NN_LIB_CONVERSION_ONNXTONN_ATTRIBUTETYPES_H

#include "Conversion/ONNXToNN/Node.h"

namespace mlir::nn::onnxio {

/// Objects if `node` is an operator that is interpreted, and has an attribute
/// of the wrong type. The getters of `Node` would take that for missing.
Objection checkAttributeTypes(const Node &node);

} // namespace mlir::nn::onnxio

#endif // NN_LIB_CONVERSION_ONNXTONN_ATTRIBUTETYPES_H
