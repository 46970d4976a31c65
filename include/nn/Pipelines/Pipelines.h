//===- Pipelines.h - From a model to linalg, and on to the LLVM dialect ---===//
//
// nn-compile and nn-run are these two pipelines, one after the other. The CMake
// target is NNMLIR::Pipelines.
//
//===----------------------------------------------------------------------===//

#ifndef NN_PIPELINES_PIPELINES_H
#define NN_PIPELINES_PIPELINES_H

#include "mlir/Pass/PassManager.h"
#include "mlir/Pass/PassOptions.h"

namespace mlir::nn {

struct LinalgPipelineOptions : PassPipelineOptions<LinalgPipelineOptions> {
  Option<bool> fuse{*this, "fuse", llvm::cl::init(true),
                    llvm::cl::desc("Run the folds")};
};

/// `--nn-linalg-pipeline`: folds a module of nn, ONNX, TOSA or linalg ops, and
/// leaves linalg on tensors.
void buildLinalgPipeline(OpPassManager &passes,
                         const LinalgPipelineOptions &options);

struct CPUPipelineOptions : PassPipelineOptions<CPUPipelineOptions> {
  Option<std::string> cpu{
      *this, "cpu",
      llvm::cl::desc("avx512, avx2, neon or an LLVM processor (default: the "
                     "host's)")};
  Option<std::string> triple{
      *this, "triple", llvm::cl::desc("The platform (default: the host's)")};
  Option<bool> winograd{
      *this, "winograd", llvm::cl::init(true),
      llvm::cl::desc("Allow Winograd's and Strassen's algorithms")};
  Option<bool> bf16{*this, "bf16", llvm::cl::init(false),
                    llvm::cl::desc("Multiply in bf16, if the processor can")};
  Option<bool> runtime{
      *this, "runtime", llvm::cl::init(false),
      llvm::cl::desc("Keep only the entry function, as the steps that the "
                     "runtime of nn-compile calls")};
  Option<bool> threads{
      *this, "threads", llvm::cl::init(true),
      llvm::cl::desc("With the runtime, share kernels among its threads")};
  Option<bool> profile{*this, "profile", llvm::cl::init(false),
                       llvm::cl::desc("With the runtime, time each kernel")};
  Option<std::string> tuning{
      *this, "tuning",
      llvm::cl::desc("A file of schedules from nn-compile --tune")};
};

/// `--nn-cpu-pipeline`: from a module of linalg on tensors to the LLVM dialect.
/// Functions keep their names, and take and return dense memrefs for tensors.
void buildCPUPipeline(OpPassManager &passes, const CPUPipelineOptions &options);

/// Adds what the pipelines need beyond `registerNNDialect`: the cpu dialect,
/// and upstream's dialects with their bufferizations and lowerings.
void registerPipelineDialects(DialectRegistry &registry);

/// Makes both pipelines and their passes known to the command line.
void registerPipelines();

} // namespace mlir::nn

#endif // NN_PIPELINES_PIPELINES_H
