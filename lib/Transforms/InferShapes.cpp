//===- InferShapes.cpp - --nn-infer-shapes --------------------------------===//
//
// Makes result types as static as the operands allow.
//
//   %0 = nn.relu %x : (tensor<1x8xf32>) -> tensor<?x?xf32>
//
// becomes
//
//   %0 = nn.relu %x : (tensor<1x8xf32>) -> tensor<1x8xf32>
//
// One walk in program order applies each op's shape rule. A declared size that
// the rule cannot infer is kept, and one that contradicts it is an error. The
// function's result types follow, unless the module calls the function.
//
//===----------------------------------------------------------------------===//

#include "Transforms/Utils/ShapeInference.h"
#include "mlir/IR/BuiltinOps.h"
#include "nn/Transforms/Passes.h"

namespace mlir::nn {
#define GEN_PASS_DEF_NNINFERSHAPES
#include "nn/Transforms/Passes.h.inc"
} // namespace mlir::nn

using namespace mlir;
using namespace mlir::nn;

namespace {
struct InferShapesPass : nn::impl::NNInferShapesBase<InferShapesPass> {
  void runOnOperation() override {
    SymbolTableCollection tables;
    SymbolUserMap users(tables, getOperation());
    for (auto function : getOperation().getOps<func::FuncOp>())
      if (!function.isExternal() &&
          failed(inferFunctionShapes(function, collectOps(function),
                                     DeclaredSizes::Keep,
                                     hasFixedSignature(function, users))))
        return signalPassFailure();
  }
};
} // namespace
