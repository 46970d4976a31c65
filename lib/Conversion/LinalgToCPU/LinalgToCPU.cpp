//===- LinalgToCPU.cpp - Moves the ops of a function into programs --------===//
//
//   func.func @f(%x: tensor<4x3xf32>) -> tensor<3x4xf32> {
//     %t = linalg.transpose ins(%x) permutation = [1, 0]
//     %y = math.exp %t
//     return %y
//   }
//
// becomes
//
//   cpu.program private @f.program ins(%in) outs(%out) {
//     %tmp = cpu.alloc : memref<12xf32>
//     cpu.map [3, 4] {
//       %0 = cpu.load %in <sizes [3, 4] strides [1, 3]>
//       %1 = math.exp %0
//       cpu.store %1, %tmp <sizes [3, 4] strides [1, 3]>
//     }
//     cpu.map [3, 4] { copies %tmp to %out, which is row-major }
//   }
//   func.func @f(%x: tensor<4x3xf32>) -> tensor<3x4xf32> {
//     cpu.launch @f.program ...
//   }
//
// This is where layouts are chosen. Each tensor is a strided view on a buffer,
// so the transpose costs nothing, and the exp keeps the order of its input.
// Copies are made freely, since fusion removes most of them.
//
//===----------------------------------------------------------------------===//

#include "CPU/IR/Signature.h"
#include "Conversion/LinalgToCPU/BlockConverter.h"
#include "Conversion/LinalgToCPU/Passes.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlow.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

namespace mlir::nn::cpu {
#define GEN_PASS_DEF_CONVERTLINALGTOCPUPASS
#include "Conversion/LinalgToCPU/Passes.h.inc"

static LogicalResult checkSizes(func::FuncOp function) {
  auto isTooLarge = [](Type type) {
    auto tensor = dyn_cast<RankedTensorType>(type);
    if (!tensor || !tensor.hasStaticShape() ||
        !Tensor::supportsElementType(tensor.getElementType()))
      return false;
    std::optional<int64_t> bytes = Tensor::getByteSize(tensor);
    return !bytes || *bytes > maxTensorBytes;
  };
  WalkResult result = function.getBody().walk([&](Operation *op) -> WalkResult {
    for (Type type :
         llvm::concat<Type>(op->getResultTypes(), op->getOperandTypes()))
      if (isTooLarge(type))
        return op->emitOpError("has a ")
               << type << ", which is over the limit of 1 TiB for a tensor";
    return WalkResult::advance();
  });
  if (result.wasInterrupted())
    return failure();
  if (llvm::any_of(function.getArgumentTypes(), isTooLarge))
    return function.emitOpError("has an input over the limit of 1 TiB");
  return success();
}

/// Expands the ops that stand for several linalg ops.
static void decompose(func::FuncOp function) {
  IRRewriter rewriter(function.getContext());
  function.walk([&](linalg::SoftmaxOp op) {
    rewriter.setInsertionPoint(op);
    FailureOr<SmallVector<Value>> results = op.decomposeOperation(rewriter);
    if (succeeded(results))
      rewriter.replaceOp(op, *results);
  });
}

static LogicalResult convert(func::FuncOp function, TargetAttr target,
                             SymbolTable &symbols) {
  if (failed(getSignature(function)))
    return failure();
  if (!function.getBody().hasOneBlock())
    return function.emitOpError("must have one block; use scf for branches");
  if (failed(checkSizes(function)))
    return failure();
  decompose(function);
  return outlinePrograms(function, target, symbols);
}

namespace {
struct ConvertLinalgToCPU
    : impl::ConvertLinalgToCPUPassBase<ConvertLinalgToCPU> {
  void runOnOperation() override {
    SymbolTable symbols(getOperation());
    CPUDialect::TargetAttrHelper attribute(&getContext());
    for (auto function :
         llvm::to_vector(getOperation().getOps<func::FuncOp>())) {
      if (!attribute.isAttrPresent(function))
        continue;
      TargetAttr target = attribute.getAttr(function);
      attribute.removeAttr(function);
      if (failed(convert(function, target, symbols)))
        return signalPassFailure();
    }
  }
};
} // namespace

} // namespace mlir::nn::cpu
