//===- Passes.h - The parts of the pipelines ------------------------------===//

#ifndef NN_LIB_PIPELINES_PASSES_H
#define NN_LIB_PIPELINES_PASSES_H

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/Pass.h"
#include "nn/Pipelines/Pipelines.h"

namespace mlir::nn {

#define GEN_PASS_DECL
#include "Pipelines/Passes.h.inc"

#define GEN_PASS_REGISTRATION
#include "Pipelines/Passes.h.inc"

/// The three parts of `buildCPUPipeline`. After the first, each program has all
/// its decisions. After the second, kernels are functions of vector code.
void addCPUPlanningPasses(OpPassManager &passes,
                          const CPUPipelineOptions &options);
void addCPUEmissionPasses(OpPassManager &passes,
                          const CPUPipelineOptions &options);
void addLLVMLoweringPasses(OpPassManager &passes);

/// The two halves of the planning. After the first, kernels are fused, and have
/// no schedules yet.
void addCPUFusionPasses(OpPassManager &passes,
                        const CPUPipelineOptions &options);
void addCPUSchedulingPasses(OpPassManager &passes,
                            const CPUPipelineOptions &options);

} // namespace mlir::nn

#endif // NN_LIB_PIPELINES_PASSES_H
