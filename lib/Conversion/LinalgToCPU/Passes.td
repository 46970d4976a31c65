//===- Passes.td - From linalg to the cpu dialect ----------*- tablegen -*-===//

#ifndef NN_LIB_CONVERSION_LINALGTOCPU_PASSES_TD
#define NN_LIB_CONVERSION_LINALGTOCPU_PASSES_TD

include "mlir/Pass/PassBase.td"

def ConvertLinalgToCPUPass : Pass<"convert-linalg-to-cpu", "::mlir::ModuleOp"> {
  let summary = "Gives each tensor a buffer and a layout, and each op a kernel";
  let description = [{
    Moves the ops of each function that has a `cpu.target` into programs, which
    the function launches. Convolutions put channels last and take in their
    padding, and other ops follow their largest input. Transposes, slices,
    broadcasts and most reshapes become views.

    The function keeps control flow, the ops without a kernel, and the arithmetic
    on sizes, and gets a `cf.assert` wherever dynamic sizes might not fit. A
    `cpu.entry` function hands over its results with `cpu.output`.
  }];
  let dependentDialects = [
    "::mlir::nn::cpu::CPUDialect", "::mlir::bufferization::BufferizationDialect",
    "::mlir::cf::ControlFlowDialect", "::mlir::math::MathDialect",
    "::mlir::memref::MemRefDialect", "::mlir::tensor::TensorDialect"];
}

#endif // NN_LIB_CONVERSION_LINALGTOCPU_PASSES_TD
