//===- Passes.td - From linalg to the cpu dialect ----------*- tablegen -*-===//

#ifndef NN_LIB_CONVERSION_LINALGTOCPU_PASSES_TD
#define NN_LIB_CONVERSION_LINALGTOCPU_PASSES_TD

include "mlir/Pass/PassBase.td"

def ConvertLinalgToCPUPass : Pass<"convert-linalg-to-cpu", "::mlir::ModuleOp"> {
  let summary = "Gives each tensor a buffer and a layout, and each op a kernel";
  let description = [{
    Makes a `cpu.program` of each function that has a `cpu.target`. Convolutions
    put channels last and take in their padding, and other ops follow their
    largest input. Transposes, slices, broadcasts and most reshapes become
    views. What has no kernel becomes a `cpu.fallback`.
  }];
  let options = [
    Option<"keepFunctions", "keep-functions", "bool", "true",
           "Let each function launch a private program. Otherwise a public "
           "program replaces it">];
  let dependentDialects = [
    "::mlir::nn::cpu::CPUDialect", "::mlir::bufferization::BufferizationDialect",
    "::mlir::math::MathDialect", "::mlir::memref::MemRefDialect"];
}

#endif // NN_LIB_CONVERSION_LINALGTOCPU_PASSES_TD
