//===- Bufferize.cpp - Bufferizes the functions around the programs -------===//
//
//   func.func private @loops(%in: memref<8xf32>, %out: memref<3xf32>) {
//     %x = bufferization.to_tensor %in
//     %y = tensor.extract_slice %x[%i] [3] [1]
//     bufferization.materialize_in_destination %y in %out
//   }
//
// becomes
//
//   func.func private @loops(%in: memref<8xf32>, %out: memref<3xf32>) {
//     %y = memref.subview %in[%i] [3] [1]
//     linalg.copy ins(%y) outs(%out)
//   }
//
// This is upstream's one-shot bufferization and deallocation. Unlike those
// passes, it leaves the programs alone, and functions that had no tensors, and
// its result needs no run-time library.
//
//===----------------------------------------------------------------------===//

#include "CPU/IR/CPUOps.h"
#include "CPU/Transforms/Passes.h"
#include "mlir/Dialect/Bufferization/IR/BufferizableOpInterface.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/Bufferization/Transforms/OneShotAnalysis.h"
#include "mlir/Dialect/Bufferization/Transforms/OneShotModuleBufferize.h"
#include "mlir/Dialect/Bufferization/Transforms/Passes.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/MLProgram/IR/MLProgram.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

namespace mlir::nn::cpu {
#define GEN_PASS_DEF_BUFFERIZEPASS
#include "CPU/Transforms/Passes.h.inc"

using bufferization::OneShotBufferizationOptions;

/// The functions with tensors. Bufferization's own error for an op that it does
/// not know names neither the op nor a way out.
static FailureOr<SmallVector<func::FuncOp>>
findFunctions(ModuleOp module, const OneShotBufferizationOptions &options) {
  SmallVector<func::FuncOp> functions;
  for (auto function : module.getOps<func::FuncOp>()) {
    bool hasTensors = false;
    WalkResult result = function.walk([&](Operation *op) -> WalkResult {
      if (!bufferization::hasTensorSemantics(op))
        return WalkResult::advance();
      hasTensors = true;
      // Upstream's model of this store writes uninitialized memory.
      bool isSound = !isa<ml_program::GlobalStoreOp>(op);
      if ((isSound && options.dynCastBufferizableOp(op)) ||
          isOpTriviallyDead(op))
        return WalkResult::advance();
      return op->emitOpError("cannot be compiled; lower it to linalg first");
    });
    if (result.wasInterrupted())
      return failure();
    if (hasTensors)
      functions.push_back(function);
  }
  return functions;
}

static LogicalResult bufferize(ModuleOp module) {
  OneShotBufferizationOptions options;
  options.allowReturnAllocsFromLoops = true;
  options.bufferizeFunctionBoundaries = true;
  options.setFunctionBoundaryTypeConversion(
      bufferization::LayoutMapOption::IdentityLayoutMap);
  FailureOr<SmallVector<func::FuncOp>> functions =
      findFunctions(module, options);
  if (failed(functions))
    return failure();
  bufferization::BufferizationState state;
  if (!functions->empty() &&
      failed(bufferization::runOneShotModuleBufferize(module, options, state)))
    return failure();
  SymbolTableCollection symbols;
  for (func::FuncOp function : *functions) {
    // A strided memref.copy would call into MLIR's runtime library.
    function.walk([](memref::CopyOp copy) {
      if (llvm::all_of(copy.getOperandTypes(), isBufferType))
        return;
      OpBuilder builder(copy);
      linalg::CopyOp::create(builder, copy.getLoc(), copy.getSource(),
                             copy.getTarget());
      copy.erase();
    });
    // Upstream refuses a function that frees memory itself.
    WalkResult frees = function.walk(
        [](memref::DeallocOp) { return WalkResult::interrupt(); });
    if (!function.isExternal() && !frees.wasInterrupted() &&
        failed(bufferization::deallocateBuffersOwnershipBased(function, {},
                                                              symbols)))
      return failure();
  }
  return success();
}

namespace {
struct Bufferize : impl::BufferizePassBase<Bufferize> {
  void runOnOperation() override {
    if (failed(bufferize(getOperation())))
      signalPassFailure();
  }
};
} // namespace

} // namespace mlir::nn::cpu
