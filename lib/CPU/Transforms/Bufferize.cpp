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
#include "mlir/Dialect/Arith/Utils/Utils.h"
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

/// Upstream's lowering crashes where one dimension becomes several dynamic
/// ones.
static void spellOutStrides(memref::ExpandShapeOp op) {
  ImplicitLocOpBuilder builder(op.getLoc(), op);
  auto source = memref::ExtractStridedMetadataOp::create(builder, op.getSrc());
  SmallVector<OpFoldResult> sizes = op.getMixedOutputShape();
  SmallVector<OpFoldResult> strides(sizes.size());
  auto [known, offset] = op.getType().getStridesAndOffset();
  auto preferStatic = [&](int64_t number, Value value) -> OpFoldResult {
    if (ShapedType::isStatic(number))
      return builder.getIndexAttr(number);
    return value;
  };
  for (auto [whole, group] :
       llvm::zip(source.getStrides(), op.getReassociationIndices())) {
    Value stride = whole;
    for (int64_t dim : llvm::reverse(group)) {
      strides[dim] = preferStatic(known[dim], stride);
      stride = arith::MulIOp::create(
          builder, stride,
          getValueOrCreateConstantIndexOp(builder, op.getLoc(), sizes[dim]));
    }
  }
  op->replaceAllUsesWith(memref::ReinterpretCastOp::create(
      builder, op.getType(), source.getBaseBuffer(),
      preferStatic(offset, source.getOffset()), sizes, strides));
  op.erase();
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
    function.walk([](memref::ExpandShapeOp expand) {
      if (expand.getType().getNumDynamicDims() > 1)
        spellOutStrides(expand);
    });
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
