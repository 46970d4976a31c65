//===- Npy.h - NumPy's file format ----------------------------------------===//

#ifndef NN_LIB_DRIVER_NPY_H
#define NN_LIB_DRIVER_NPY_H

#include "nn/Support/Tensor.h"

namespace mlir::nn {

/// Reads any version of the format, in either byte order and either axis order.
/// The tensor owns its bytes.
Outcome<Tensor> parseNpy(ArrayRef<char> bytes, MLIRContext &context);

/// Reads the file at `path` as the input `name`, which must fit `expected`. A
/// refusal names the file, and the types of both.
Outcome<Tensor> readNpy(StringRef path, StringRef name, Type expected);

/// NumPy has no bf16, so that is written as f32.
void writeNpy(const Tensor &tensor, raw_ostream &os);

/// A type in NumPy's words, such as "float32 1x3x?x?".
std::string describeTensorType(RankedTensorType type);

} // namespace mlir::nn

#endif // NN_LIB_DRIVER_NPY_H
