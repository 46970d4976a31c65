//===- Parts.h - Cuts a model into parts that compile side by side --------===//

#ifndef NN_LIB_TARGET_OBJECT_PARTS_H
#define NN_LIB_TARGET_OBJECT_PARTS_H

#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/OwningOpRef.h"
#include "llvm/Support/ThreadPool.h"

#include <optional>

namespace mlir::nn::cpu {

/// Returns a module of modules. The first is `code`, whose kernels have moved
/// to the others unless they are few. The cuts depend on nothing but `code`, so
/// the output is the same for any number of cores.
OwningOpRef<ModuleOp> splitIntoParts(OwningOpRef<ModuleOp> code);

/// While this lives, a context without threads has one for each core, but no
/// more than `tasks`, or than the system grants.
class CompilerThreads {
public:
  CompilerThreads(MLIRContext *context, size_t tasks);
  CompilerThreads(const CompilerThreads &) = delete;
  CompilerThreads &operator=(const CompilerThreads &) = delete;
  ~CompilerThreads();

private:
  MLIRContext *context;
  std::optional<llvm::DefaultThreadPool> pool;
};

} // namespace mlir::nn::cpu

#endif // NN_LIB_TARGET_OBJECT_PARTS_H
