//===- MarkSparseInputs.cpp - Finds the inputs that follow a ReLU ---------===//
//
//   cpu.map { ... %1 = arith.maximumf %0, %zero ... cpu.store %1, %tmp }
//   cpu.contraction ... prologue { %0 = cpu.load %tmp ... }
//
// becomes
//
//   cpu.contraction ... density 45 ...
//
// The zeros are followed through copies, upper bounds and scales. The mark is a
// guess that guides the schedule. A wrong one only costs time.
//
//===----------------------------------------------------------------------===//

#include "CPU/IR/Access.h"
#include "CPU/Transforms/Passes.h"
#include "mlir/IR/Matchers.h"

namespace mlir::nn::cpu {
#define GEN_PASS_DEF_MARKSPARSEINPUTSPASS
#include "CPU/Transforms/Passes.h.inc"

/// Whether `value` is the same for many elements, as the gate of a channel is.
static bool isFactor(Value value) {
  auto load = value.getDefiningOp<LoadOp>();
  return load ? !getView(nullptr, load.getView()).isInjective()
              : matchPattern(value, m_Constant());
}

/// The percentages of values that are not zero, about as trained ResNets have
/// them. A residual sum adds what is never negative, so more of it passes.
constexpr int64_t afterReLU = 45, afterResidual = 65, dense = 100;

namespace {
class DensityAnalysis {
public:
  /// Takes the kernels in their order.
  void visit(Operation *step);
  /// Of a scalar in a kernel, or of all that has been stored in a buffer.
  int64_t getDensity(Value value) const {
    return densities.lookup_or(value, dense);
  }

private:
  int64_t estimate(Operation &op) const;
  bool isResidualSum(Value value) const {
    auto sum = value.getDefiningOp<arith::AddFOp>();
    return sum &&
           std::min(getDensity(sum.getLhs()), getDensity(sum.getRhs())) < dense;
  }

  DenseMap<Value, int64_t> densities;
};
} // namespace

int64_t DensityAnalysis::estimate(Operation &op) const {
  if (auto load = dyn_cast<LoadOp>(op))
    return getDensity(load.getBuffer());
  if (op.getNumOperands() != 2)
    return dense;
  for (int64_t i : {0, 1}) {
    Value own = op.getOperand(i), other = op.getOperand(1 - i);
    if (isa<arith::MaximumFOp, arith::MaxNumFOp>(op) &&
        matchPattern(other, m_AnyZeroFloat()))
      return isResidualSum(own) ? afterResidual : afterReLU;
    // A hard swish multiplies a clamp with a whole tensor. Its zeros are few.
    if (isa<arith::MulFOp, arith::MinimumFOp, arith::MinNumFOp>(op) &&
        !isFactor(own) && isFactor(other))
      return getDensity(own);
  }
  return dense;
}

void DensityAnalysis::visit(Operation *step) {
  for (Region &region : step->getRegions()) {
    for (Operation &op : region.front()) {
      if (auto store = dyn_cast<StoreOp>(op)) {
        int64_t own = getDensity(store.getValue());
        int64_t &all = densities[store.getBuffer()];
        all = std::max(all, own);
      } else if (int64_t density = estimate(op); density < dense) {
        densities[op.getResult(0)] = density;
      }
    }
  }
}

namespace {
struct MarkSparseInputs : impl::MarkSparseInputsPassBase<MarkSparseInputs> {
  void runOnOperation() override {
    DensityAnalysis analysis;
    for (Operation *step : getOperation().getSteps()) {
      analysis.visit(step);
      auto op = dyn_cast<ContractionOp>(step);
      if (!op || op.getDensity() != dense)
        continue;
      Value input = op.getPrologue().front().getTerminator()->getOperand(0);
      if (int64_t density = analysis.getDensity(input); density < dense)
        op.setDensity(density);
    }
  }
};
} // namespace

} // namespace mlir::nn::cpu
