//===- Shapes.h - The shapes of values and constants ----------------------===//

#ifndef NN_LIB_SUPPORT_SHAPES_H
#define NN_LIB_SUPPORT_SHAPES_H

#include "mlir/IR/BuiltinAttributes.h"
#include "mlir/IR/Value.h"

namespace mlir::nn {

/// The shape of a ranked tensor. Anything else, such as a scalar, has no sizes.
ArrayRef<int64_t> getShape(Value value);

/// The data of a dense or resource attribute under another shape.
ElementsAttr withShape(ElementsAttr value, ArrayRef<int64_t> shape);

} // namespace mlir::nn

#endif // NN_LIB_SUPPORT_SHAPES_H
