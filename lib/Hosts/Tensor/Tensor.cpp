//===- Tensor.cpp - The tensor dialect in the folds -----------------------===//

#include "Hosts/Tensor/Tensor.h"

#include "Hosts/Common/DataMovement.h"
#include "Hosts/Common/FormulaBuilder.h"
#include "Hosts/Common/HostInterface.h"
#include "Hosts/Common/Models.h"
#include "Support/Shapes.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::nn;
using namespace mlir::nn::hosts;

using Kind = Crossing::Kind;

static Crossing makeCrossing(Kind kind) {
  Crossing crossing;
  crossing.kind = kind;
  return crossing;
}

/// The axes of `whole` that a slice does not take from end to end.
static SmallVector<int64_t> getSlicedAxes(OffsetSizeAndStrideOpInterface op,
                                          Value whole) {
  SmallVector<int64_t> axes;
  for (auto [axis, size] : llvm::enumerate(getShape(whole)))
    if (op.getStaticOffsets()[axis] != 0 || op.getStaticStrides()[axis] != 1 ||
        op.getStaticSizes()[axis] != size || ShapedType::isDynamic(size))
      axes.push_back(axis);
  return axes;
}

static Crossing describeTensorSlice(tensor::ExtractSliceOp op) {
  int64_t rank = op.getSourceType().getRank();
  if (op.getType().getRank() == rank &&
      llvm::all_of(op.getStaticStrides(),
                   [](int64_t step) { return step > 0; }))
    return describeSlice(op.getStaticOffsets(), op.getStaticStrides());
  Crossing all = Crossing::keepingAxes(rank, getSlicedAxes(op, op.getSource()));
  Crossing crossing;
  llvm::SmallBitVector dropped = op.getDroppedDims();
  for (auto [axis, source] : llvm::enumerate(all.sourceAxes))
    if (!dropped[axis])
      crossing.sourceAxes.push_back(source);
  return crossing;
}

static Outcome<Crossing> describeTensorCrossing(Operation *op,
                                                ConstantEvaluator &constants) {
  return llvm::TypeSwitch<Operation *, Outcome<Crossing>>(op)
      .Case<tensor::DimOp, tensor::RankOp>(
          [](Operation *) { return makeCrossing(Kind::ShapeOnly); })
      .Case([](tensor::CastOp cast) {
        Crossing crossing = Crossing::keepingAxes(getShape(cast).size());
        crossing.kind = Kind::Transpose;
        return crossing;
      })
      .Case<tensor::CollapseShapeOp, tensor::ExpandShapeOp>([](auto reshape) {
        auto groups = reshape.getReassociationIndices();
        auto isJoined = [](ArrayRef<int64_t> axes) { return axes.size() > 1; };
        return describeReshape(llvm::find_if(groups, isJoined) -
                               groups.begin());
      })
      .Case([](tensor::ReshapeOp) { return describeReshape(0); })
      .Case([](tensor::ConcatOp concat) {
        return describeConcat(concat, concat.getDim());
      })
      .Case([](tensor::ExtractSliceOp slice) {
        return describeTensorSlice(slice);
      })
      .Case([&](tensor::PadOp pad) {
        SmallVector<int64_t> padded;
        for (auto [axis, low, high] :
             llvm::enumerate(pad.getStaticLow(), pad.getStaticHigh()))
          if (low != 0 || high != 0)
            padded.push_back(axis);
        return describePad(op, padded, pad.getConstantPaddingValue(),
                           constants);
      })
      // A transposed convolution spreads its input over zeros in this way.
      .Case([&](tensor::InsertSliceOp insert) -> Outcome<Crossing> {
        if (insert.getSourceType().getRank() != insert.getType().getRank())
          return refuseUnknown(op);
        return describePad(op, getSlicedAxes(insert, insert.getDest()),
                           insert.getDest(), constants);
      })
      .Default(refuseUnknown);
}

static Evaluation evaluateSlice(tensor::ExtractSliceOp op) {
  return {{op.getSource()},
          [op](ArrayRef<Tensor> inputs, int64_t budget) mutable {
            Outcome<Tensor> part =
                slice(inputs[0], op.getStaticOffsets(), op.getStaticSizes(),
                      op.getStaticStrides(), budget);
            return part ? reshape(*part, getShape(op)) : part;
          }};
}

static Outcome<Tensor> extractElement(ArrayRef<Tensor> inputs, int64_t budget) {
  auto starts = llvm::map_to_vector(
      inputs.drop_front(), [](const Tensor &index) { return index.getInt(0); });
  SmallVector<int64_t> ones(starts.size(), 1);
  Outcome<Tensor> element = slice(inputs[0], starts, ones, ones, budget);
  return element ? reshape(*element, {}) : element;
}

static std::optional<Evaluation> getTensorEvaluation(Operation *op) {
  if (isa<tensor::CastOp, tensor::CollapseShapeOp, tensor::ExpandShapeOp,
          tensor::ReshapeOp>(op))
    return evaluateAsReshape(op);
  if (auto concat = dyn_cast<tensor::ConcatOp>(op))
    return evaluateAsConcat(op, concat.getDim());
  if (isa<tensor::FromElementsOp>(op) && op->getNumOperands() != 0)
    return evaluateAsConcat(op, 0);
  if (isa<tensor::ExtractSliceOp>(op) && op->getNumOperands() == 1)
    return evaluateSlice(cast<tensor::ExtractSliceOp>(op));
  if (auto extract = dyn_cast<tensor::ExtractOp>(op);
      extract && isa<RankedTensorType>(extract.getTensor().getType()))
    return Evaluation{op->getOperands(), extractElement};
  return getElementwiseEvaluation(op);
}

namespace {
struct TensorHost : HostInterface {
  using HostInterface::HostInterface;
  std::optional<Formula> readFormula(Operation *op) const override {
    if (!isa<tensor::SplatOp>(op))
      return std::nullopt;
    auto copy = [](Formula &, Operation *, ArrayRef<unsigned> arguments) {
      return arguments[0];
    };
    // The other operands are dynamic sizes.
    return readSingleOp(op, op->getOperands().take_front(), copy);
  }
};
} // namespace

static void attachModels(MLIRContext *, tensor::TensorDialect *dialect) {
  dialect->addInterfaces<TensorHost>();
  attach<CrossingModel<describeTensorCrossing>,
         EvaluationModel<getTensorEvaluation>>(dialect);
}

void hosts::registerTensorModels(DialectRegistry &registry) {
  registry.addExtension(attachModels);
}
