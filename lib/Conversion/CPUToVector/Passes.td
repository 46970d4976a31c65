//===- Passes.td - From the cpu dialect to vector code -----*- tablegen -*-===//

#ifndef NN_LIB_CONVERSION_CPUTOVECTOR_PASSES_TD
#define NN_LIB_CONVERSION_CPUTOVECTOR_PASSES_TD

include "mlir/Pass/PassBase.td"

def ConvertCPUToVectorPass : Pass<"convert-cpu-to-vector", "::mlir::ModuleOp"> {
  let summary = "Writes the loops of each kernel, as scf and vector ops on pointers";
  let description = [{
    Kernels with the same code share one function. They must have their
    schedules and packed weights, and buffers their offsets.

    A private program becomes a function that holds its weights, allocates its
    arena, and runs on the calling thread. A public one becomes `@nn.steps`,
    which the runtime of `nn-compile` calls on each thread, and gives the
    weights and the arena.
  }];
  let options = [
    Option<"profile", "profile", "bool", "false",
           "Let a public program call the runtime's clock after each kernel">];
  let dependentDialects = [
    "::mlir::arith::ArithDialect", "::mlir::func::FuncDialect",
    "::mlir::LLVM::LLVMDialect", "::mlir::math::MathDialect",
    "::mlir::memref::MemRefDialect", "::mlir::scf::SCFDialect",
    "::mlir::vector::VectorDialect"];
}

#endif // NN_LIB_CONVERSION_CPUTOVECTOR_PASSES_TD
