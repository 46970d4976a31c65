//===- Passes.td - Passes that run pipelines ---------------*- tablegen -*-===//

#ifndef NN_LIB_PIPELINES_PASSES_TD
#define NN_LIB_PIPELINES_PASSES_TD

include "mlir/Pass/PassBase.td"

def LowerTosaPass : Pass<"nn-lower-tosa", "::mlir::func::FuncOp"> {
  let summary = "Runs upstream's lowerings from TOSA to linalg";
  let description = [{
    A function without TOSA stays as it is.
  }];
}

def PrintPlanPass : Pass<"nn-cpu-plan", "::mlir::ModuleOp"> {
  let summary = "Prints the CPU kernels and the memory that linalg on tensors needs";
  let description = [{
    It is for the function that `nn-compile` would compile, and changes nothing.
  }];
  let options = [
    Option<"cpu", "cpu", "std::string", "", "avx512, avx2, neon or an LLVM processor">,
    Option<"winograd", "winograd", "bool", "true", "Allow Winograd's and Strassen's algorithms">,
    Option<"tuning", "tuning", "std::string", "", "A file of schedules from nn-compile --tune">];
}

#endif // NN_LIB_PIPELINES_PASSES_TD
