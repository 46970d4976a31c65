//===- Files.h - Recognizes and reads MLIR files --------------------------===//
//
// Failures are reported as diagnostics that name the file.
//
//===----------------------------------------------------------------------===//

#ifndef NN_LIB_DRIVER_FILES_H
#define NN_LIB_DRIVER_FILES_H

#include "Support/Files.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/OwningOpRef.h"
#include "llvm/Support/MemoryBuffer.h"

#include <memory>

namespace mlir::nn {

/// Whether a file is MLIR, as text or bytecode, and not ONNX. Its extension
/// decides if it is a known one, and its first bytes otherwise.
bool isMlir(StringRef path, const MappedFile &file);

/// The contents of `file` as MLIR's parser wants them. The buffer may view
/// `file`. Null if that is no MLIR.
std::unique_ptr<llvm::MemoryBuffer>
getMlirBuffer(const MappedFile &file, StringRef path, MLIRContext &context);

/// Parses and verifies text or bytecode. Resources may view `file`, and then
/// keep it alive.
OwningOpRef<ModuleOp> parseMlir(std::shared_ptr<MappedFile> file,
                                StringRef path, MLIRContext &context);

} // namespace mlir::nn

#endif // NN_LIB_DRIVER_FILES_H
