//===- Shapes.cpp - The shapes of values and constants --------------------===//

#include "Support/Shapes.h"

#include "mlir/IR/BuiltinTypes.h"
#include "mlir/IR/DialectResourceBlobManager.h"

using namespace mlir;

ArrayRef<int64_t> nn::getShape(Value value) {
  auto type = dyn_cast<RankedTensorType>(value.getType());
  return type ? type.getShape() : ArrayRef<int64_t>();
}

ElementsAttr nn::withShape(ElementsAttr value, ArrayRef<int64_t> shape) {
  ShapedType type = value.getShapedType().clone(shape);
  if (auto resource = dyn_cast<DenseResourceElementsAttr>(value))
    return DenseResourceElementsAttr::get(type, resource.getRawHandle());
  return cast<DenseElementsAttr>(value).reshape(type);
}
