//===- LinalgPipeline.cpp - From any model to linalg on tensors -----------===//

#include "Pipelines/Passes.h"

#include "nn/Conversion/Passes.h"
#include "nn/Transforms/Passes.h"

using namespace mlir;

void nn::buildLinalgPipeline(OpPassManager &passes,
                             const LinalgPipelineOptions &options) {
  passes.addPass(createConvertONNXToNNPass());
  passes.addPass(createNNInferShapes());
  if (options.fuse)
    passes.addPass(createNNFuseQuantization());
  // The folds then see dequantized weights, and the scales of norms.
  passes.addPass(createNNDecompose());
  // Widened weights are folded without the rounding and the range of f16.
  passes.addPass(createWidenFloatsPass());
  passes.addPass(createEvaluateConstantsPass());
  if (options.fuse)
    passes.addPass(createNNFuse());
  // The code generator fuses biases itself, and the opaque ops are gone.
  NNSimplifyOptions simplify;
  simplify.mergeLayers = simplify.onnxRules = false;
  passes.addPass(createNNSimplify(simplify));
  passes.addPass(createConvertNNToLinalgPass());
  passes.addNestedPass<func::FuncOp>(createLowerTosaPass());
}
