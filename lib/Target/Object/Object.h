//===- Object.h - From the LLVM dialect to objects and libraries ----------===//
//===//

#ifndef NN_LIB_TARGET_OBJECT_OBJECT_H
#define NN_LIB_TARGET_OBJECT_OBJECT_H

#include "Target/Object/LoweredModel.h"
#include "llvm/Support/Error.h"
#include "llvm/Support/raw_ostream.h"

#include <string>

namespace llvm {
class Module;
} // namespace llvm

namespace mlir::nn::cpu {

/// The symbol at which code expects the weights.
constexpr llvm::StringLiteral weightsSymbol = "nn.weights";

struct ObjectOptions {
  /// The object holds the contents of this file. Without one it is for the JIT,
  /// and leaves `weightsSymbol` undefined.
  std::string weightsPath;
  /// The C interface is also exported with this after each name.
  std::string suffix;
};

/// Links the runtime into `module`, which defines `nn.main`, and hides all but
/// the C interface.
llvm::Error addRuntime(llvm::Module &module, const LoweredModel &model,
                       const ObjectOptions &options);

/// ONNX's number for an element type, and NumPy's name.
int32_t getTypeNumber(Type type);
std::string getTypeName(Type type);
/// What `nn_model_signature` returns.
std::string getSignatureJson(const Signature &signature);
/// What the header adds to the symbols of a model with the default name, so
/// that a program can hold several. Empty for other names.
std::string getSymbolSuffix(const LoweredModel &model, StringRef path);

/// Whether `name` can be the prefix of the C interface.
bool isCIdentifier(StringRef name);
std::string getHeader(const LoweredModel &model, StringRef suffix);

/// Runs LLVM.
LogicalResult emitObject(const LoweredModel &model,
                         const ObjectOptions &options,
                         llvm::raw_pwrite_stream &os);

/// Writes an object file if `path` ends in ".o", and a shared library
/// otherwise, with the header beside it. Calls `lower` once both can be
/// written. A failure leaves existing files as they were.
LogicalResult writeLibrary(StringRef path, MLIRContext &context,
                           function_ref<FailureOr<LoweredModel>()> lower);

} // namespace mlir::nn::cpu

#endif // NN_LIB_TARGET_OBJECT_OBJECT_H
