//===- Object.h - From the LLVM dialect to objects and libraries ----------===//
//===//

#ifndef NN_LIB_TARGET_OBJECT_OBJECT_H
#define NN_LIB_TARGET_OBJECT_OBJECT_H

#include "Target/Object/LoweredModel.h"
#include "llvm/Support/Error.h"
#include "llvm/Support/raw_ostream.h"

#include <string>

namespace llvm {
class GlobalValue;
class Module;
} // namespace llvm

namespace mlir::nn::cpu {

/// The symbol at which code expects the weights.
constexpr llvm::StringLiteral weightsSymbol = "nn.weights";

/// One model, lowered for each of several processors. The fastest comes first.
/// Their weights have places in one block.
using Variants = ArrayRef<LoweredModel>;

/// What the `nn.main` of a variant is called once they share a module.
inline std::string getMainName(size_t variant) {
  return "nn.main." + std::to_string(variant);
}

struct ObjectOptions {
  /// The object holds the contents of this file. Without one it is for the JIT,
  /// and leaves `weightsSymbol` undefined.
  std::string weightsPath;
  /// For a library, the path of its header.
  std::string headerPath;
  /// A hash of what the runtime's module lacks: the weights and other parts.
  uint64_t outsideHash = 0;
  /// Whether the parts must become one object, which then takes one thread.
  bool isOneObject = false;
};

/// Gives all that `module` defines internal linkage.
void hideDefinitions(llvm::Module &module);

/// Lets the other objects of a library use `value`, and nobody else.
void shareWithParts(llvm::GlobalValue &value);

/// Links the runtime into `module`, which has the variants' first parts, and
/// hides all but the C interface and what `others` need. Returns the suffix of
/// the symbols that the header must use, which is empty unless the model has
/// the default name.
llvm::Expected<std::string> addRuntime(llvm::Module &module,
                                       ArrayRef<llvm::Module *> others,
                                       Variants variants,
                                       const ObjectOptions &options);

/// ONNX's number for an element type, and NumPy's name.
int32_t getTypeNumber(Type type);
std::string getTypeName(Type type);
/// What `nn_model_signature` returns.
std::string getSignatureJson(const Signature &signature);
/// Suffixes for the symbols of a model with the default name, so that a program
/// can hold several. `module` has the model's code. The header uses the last.
std::vector<std::string> getSymbolSuffixes(const llvm::Module &module,
                                           const LoweredModel &model,
                                           const ObjectOptions &options);

/// Whether `name` can be the prefix of the C interface.
bool isCIdentifier(StringRef name);
std::string getHeader(Variants variants, StringRef suffix);

struct MachineCode {
  /// The object files after the first.
  std::vector<SmallVector<char, 0>> others;
  /// What `addRuntime` returns.
  std::string suffix;
};
/// Runs LLVM, on all cores, and empties the variants' parts. The first object,
/// which has the runtime and the weights, goes to `out`.
FailureOr<MachineCode> emitObjects(Variants variants,
                                   const ObjectOptions &options,
                                   llvm::raw_pwrite_stream &out);

/// The name under which nn-compile starts itself to link.
constexpr llvm::StringLiteral lldName = "ld.lld";

struct LinkJob {
  /// Paths in a folder for temporary files.
  std::vector<std::string> objects;
  std::string library;
  std::string soname;
  /// A program that is LLD if it is started as `lldName`. May be empty.
  std::string lld;
};
LogicalResult linkLibrary(const LinkJob &job, const LoweredModel &model);

/// Writes an object file if `path` ends in ".o", and a shared library
/// otherwise, with the header beside it. Calls `lower` once both can be
/// written. A failure leaves existing files as they were.
LogicalResult
writeLibrary(StringRef path, StringRef lld, MLIRContext &context,
             function_ref<FailureOr<std::vector<LoweredModel>>()> lower);

} // namespace mlir::nn::cpu

#endif // NN_LIB_TARGET_OBJECT_OBJECT_H
