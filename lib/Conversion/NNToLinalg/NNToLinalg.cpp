//===- NNToLinalg.cpp - Lowers nn ops to linalg on tensors ----------------===//
//
//   %y = nn.relu %x : (tensor<4xf32>) -> tensor<4xf32>
//
// becomes
//
//   %init = tensor.empty() : tensor<4xf32>
//   %y = linalg.generic ins(%x) outs(%init) { arith.maximumf %in, %zero }
//
// The pass converts ONNX's operators, decomposes the composite ops and
// evaluates constant subgraphs. Then it replaces each remaining op as the
// exported patterns do.
//
//===----------------------------------------------------------------------===//

#include "Conversion/NNToLinalg/Lowerings.h"
#include "Dialect/SizeAnalysis.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "nn/Conversion/ONNXToNN.h"
#include "nn/Conversion/Passes.h"
#include "nn/Dialect/NNBitOps.h"
#include "nn/Transforms/Decompose.h"

namespace mlir::nn {
#define GEN_PASS_DEF_CONVERTNNTOLINALGPASS
#include "nn/Conversion/Passes.h.inc"
} // namespace mlir::nn

using namespace mlir;
using namespace mlir::nn;
using namespace mlir::nn::lowering;

namespace {
/// Replaces ops one by one, and then erases what it made in vain. Unlike the
/// pattern drivers it leaves all other IR as it is.
class Converter : public RewriterBase::Listener {
public:
  /// Lowers the ops inside `root` for which `filter` holds.
  static void run(Operation *root, function_ref<bool(Operation *)> filter) {
    SizeAnalysis analysis;
    SmallVector<std::pair<Operation *, OperandFacts>, 0> ops;
    root->walk([&](Operation *op) {
      if (filter(op))
        ops.emplace_back(op, getOperandFacts(op, analysis));
    });
    Converter converter;
    IRRewriter rewriter(root->getContext(), &converter);
    for (const auto &[op, facts] : ops)
      replaceWithLinalg(rewriter, op, facts);
    converter.eraseUnused();
  }

private:
  void notifyOperationInserted(Operation *op, OpBuilder::InsertPoint) override {
    worklist.push_back(op);
    alive.insert(op);
  }
  void notifyOperationErased(Operation *op) override { alive.erase(op); }
  void eraseUnused();

  /// The ops that were made or moved, and those of them that still exist.
  SmallVector<Operation *> worklist;
  DenseSet<Operation *> alive;
};
} // namespace

void Converter::eraseUnused() {
  while (!worklist.empty()) {
    Operation *op = worklist.pop_back_val();
    if (!alive.contains(op) || !isOpTriviallyDead(op))
      continue;
    op->walk([&](Operation *nested) {
      alive.erase(nested);
      for (Value operand : nested->getOperands())
        worklist.push_back(operand.getDefiningOp());
    });
    op->erase();
  }
}

namespace {
struct ConvertNNToLinalg
    : nn::impl::ConvertNNToLinalgPassBase<ConvertNNToLinalg> {
  void runOnOperation() override {
    Operation *root = getOperation();
    if (failed(convertOnnxToNN(root)) || failed(decomposeOps(root)))
      return signalPassFailure();
    if (!root->hasTrait<OpTrait::SymbolTable>() &&
        root->walk([](NextDrawOp op) -> WalkResult {
              return op.emitOpError(
                  "needs a global, so this pass must run on a module");
            })
            .wasInterrupted())
      return signalPassFailure();

    // Transposed convolutions go first, so that what they do to their weights
    // is evaluated with the other constants.
    Converter::run(root, llvm::IsaPred<ConvTransposeOp>);
    evaluateConstants(root);
    Converter::run(root, hasLowering);
  }
};
} // namespace
