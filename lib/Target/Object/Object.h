//===- Object.h - From the LLVM dialect to objects and libraries ----------===//
//===//

#ifndef NN_LIB_TARGET_OBJECT_OBJECT_H
#define NN_LIB_TARGET_OBJECT_OBJECT_H

#include "Target/Object/LoweredModel.h"
#include "llvm/Support/raw_ostream.h"

#include <string>

namespace mlir::nn::cpu {

/// The symbol at which code expects the weights.
constexpr llvm::StringLiteral weightsSymbol = "nn.weights";

/// The C interface and its helpers, as LLVM assembly.
std::string getRuntime(const LoweredModel &model, bool embedsWeights);

/// Whether `name` can be the prefix of the C interface.
bool isCIdentifier(StringRef name);
std::string getHeader(const LoweredModel &model);

/// Runs LLVM. The object holds the contents of `weightsPath`, or leaves
/// `weightsSymbol` undefined if that is empty.
LogicalResult emitObject(const LoweredModel &model, StringRef weightsPath,
                         llvm::raw_pwrite_stream &os);

/// Writes an object file if `path` ends in ".o", and a shared library
/// otherwise, with the header beside it. Calls `lower` once both can be
/// written. A failure leaves existing files as they were.
LogicalResult writeLibrary(StringRef path, MLIRContext &context,
                           function_ref<FailureOr<LoweredModel>()> lower);

} // namespace mlir::nn::cpu

#endif // NN_LIB_TARGET_OBJECT_OBJECT_H
