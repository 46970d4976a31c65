//===- Passes.td - From the cpu dialect to vector code -----*- tablegen -*-===//

#ifndef NN_LIB_CONVERSION_CPUTOVECTOR_PASSES_TD
#define NN_LIB_CONVERSION_CPUTOVECTOR_PASSES_TD

include "mlir/Pass/PassBase.td"

def ConvertCPUToVectorPass : Pass<"convert-cpu-to-vector", "::mlir::ModuleOp"> {
  let summary = "Writes the loops of each kernel, as scf and vector ops on pointers";
  let description = [{
    Kernels with the same code share one function. They must have their
    schedules and packed weights, and buffers their offsets.

    A program becomes a function that lays out its arena and calls the kernels.
    If the module has a `cpu.entry` function, that becomes `@nn.main`, and the
    runtime of `nn-compile` provides weights, memory and threads. Otherwise the
    weights are a global, and each launch allocates, and runs on its own thread.
  }];
  let options = [
    Option<"profile", "profile", "bool", "false",
           "Call the runtime's clock after each kernel">];
  let dependentDialects = [
    "::mlir::arith::ArithDialect", "::mlir::func::FuncDialect",
    "::mlir::LLVM::LLVMDialect", "::mlir::math::MathDialect",
    "::mlir::memref::MemRefDialect", "::mlir::scf::SCFDialect",
    "::mlir::vector::VectorDialect"];
}

#endif // NN_LIB_CONVERSION_CPUTOVECTOR_PASSES_TD
