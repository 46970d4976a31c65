//===- Backend.h - From kernels to an object file -------------------------===//

#ifndef NN_LIB_CODEGEN_BACKEND_BACKEND_H
#define NN_LIB_CODEGEN_BACKEND_BACKEND_H

#include "Codegen/Program.h"
#include "mlir/IR/BuiltinOps.h"
#include "llvm/Support/raw_ostream.h"

#include <string>

namespace mlir::nn::cpu {

/// The symbol at which code expects the weights.
constexpr llvm::StringLiteral weightsSymbol = "nn.weights";

/// Lowers what `Program::emit` gives to the LLVM dialect.
LogicalResult lowerToLLVM(ModuleOp module);

/// The C interface and its helpers, as LLVM assembly.
std::string getRuntime(const Program &program, bool embedsWeights);

/// The C header.
std::string getHeader(const Program &program);

/// Runs stage 5 and LLVM. The object holds the contents of `weightsPath`, or
/// leaves `weightsSymbol` undefined if that is empty.
LogicalResult emitObject(Program &program, StringRef weightsPath,
                         llvm::raw_pwrite_stream &os);

} // namespace mlir::nn::cpu

#endif // NN_LIB_CODEGEN_BACKEND_BACKEND_H
