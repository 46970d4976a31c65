//===- NamedSizes.h - Dimensions that share a name ------------------------===//

#ifndef NN_LIB_SUPPORT_NAMEDSIZES_H
#define NN_LIB_SUPPORT_NAMEDSIZES_H

#include "mlir/IR/BuiltinAttributes.h"
#include "mlir/IR/BuiltinTypes.h"

namespace mlir::nn {

/// Empty if the dimension has no name. Some exporters write "?" for that.
StringRef getSizeName(ArrayAttr names, size_t axis);

/// Gives each dynamic dimension in `types` the size that the dimensions of its
/// name have, unless those differ. `names` has an array of strings, or null,
/// for each type.
void carryNamedSizes(MutableArrayRef<Type> types, ArrayRef<ArrayAttr> names);

} // namespace mlir::nn

#endif // NN_LIB_SUPPORT_NAMEDSIZES_H
