//===- NamedFiles.h - Flags of the form [NAME=]FILE -----------------------===//

#ifndef NN_LIB_DRIVER_NAMEDFILES_H
#define NN_LIB_DRIVER_NAMEDFILES_H

#include "nn/Support/Outcome.h"
#include "llvm/ADT/SmallVector.h"

namespace mlir::nn {

enum class FileUse { Input, Output };

/// A path for each of a model's `names`, or an empty one, from the `values` of
/// `flag`. Values without a name take the places that are left, in order.
Outcome<SmallVector<StringRef>> assignFiles(StringRef flag,
                                            ArrayRef<std::string> values,
                                            ArrayRef<std::string> names,
                                            FileUse use);

} // namespace mlir::nn

#endif // NN_LIB_DRIVER_NAMEDFILES_H
