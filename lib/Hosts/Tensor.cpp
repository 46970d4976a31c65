//===- Tensor.cpp - The tensor dialect in the folds -----------------------===//

#include "mlir/Dialect/Tensor/IR/Tensor.h"

#include "Hosts/Constants.h"
#include "Hosts/Models.h"
#include "Interfaces/Answers.h"
#include "Support/Shapes.h"
#include "llvm/ADT/TypeSwitch.h"

#include <cmath>

using namespace mlir;
using namespace mlir::nn;
using namespace mlir::nn::hosts;

using Kind = Crossing::Kind;

static Crossing makeCrossing(Kind kind) {
  Crossing crossing;
  crossing.kind = kind;
  return crossing;
}

Crossing hosts::describeConcat(Operation *op, int64_t axis) {
  Crossing crossing = makeCrossing(Kind::Concat);
  crossing.operands = llvm::to_vector(llvm::seq(op->getNumOperands()));
  crossing.axis = axis;
  return crossing;
}

Crossing hosts::describeReshape(int64_t keptAxes) {
  Crossing crossing = makeCrossing(Kind::Reshape);
  crossing.keptAxes = keptAxes;
  return crossing;
}

Outcome<Crossing> hosts::describePad(Operation *op, ArrayRef<int64_t> padded,
                                     Value filler,
                                     ConstantEvaluator &constants) {
  Crossing crossing =
      Crossing::keepingAxes(getShape(op->getResult(0)).size(), padded);
  std::optional<double> value =
      filler ? readUniform(filler, constants) : std::nullopt;
  auto isPassedOver = [&](OpOperand &use) { return passesOver(use, *value); };
  // An infinity, as before a max pool, survives a shift and a positive scale.
  // TOSA's lowering pads with a finite number there.
  if (value == 0.0)
    crossing.whyNoShift = "it pads with zeros";
  else if (value &&
           (std::isinf(*value) || llvm::all_of(op->getUses(), isPassedOver)))
    crossing.needsPositiveScale = true;
  else
    return Refusal("{op} pads with a value other than zero", op);
  return crossing;
}

/// The axes of `whole` that a slice does not take from end to end.
static SmallVector<int64_t> getCutAxes(OffsetSizeAndStrideOpInterface op,
                                       Value whole) {
  SmallVector<int64_t> axes;
  for (auto [axis, size] : llvm::enumerate(getShape(whole)))
    if (op.getStaticOffsets()[axis] != 0 || op.getStaticStrides()[axis] != 1 ||
        op.getStaticSizes()[axis] != size || ShapedType::isDynamic(size))
      axes.push_back(axis);
  return axes;
}

static Crossing describeSlice(tensor::ExtractSliceOp op) {
  int64_t rank = op.getSourceType().getRank();
  if (op.getType().getRank() == rank &&
      llvm::all_of(op.getStaticStrides(),
                   [](int64_t step) { return step > 0; })) {
    Crossing crossing = makeCrossing(Kind::Slice);
    crossing.ranges.emplace_back();
    for (auto [start, step] :
         llvm::zip_equal(op.getStaticOffsets(), op.getStaticStrides()))
      crossing.ranges[0].push_back({start, step});
    return crossing;
  }
  Crossing all = Crossing::keepingAxes(rank, getCutAxes(op, op.getSource()));
  Crossing crossing;
  llvm::SmallBitVector dropped = op.getDroppedDims();
  for (auto [axis, source] : llvm::enumerate(all.sourceAxes))
    if (!dropped[axis])
      crossing.sourceAxes.push_back(source);
  return crossing;
}

Outcome<Crossing> hosts::describeTensorCrossing(Operation *op,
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
      .Case([](tensor::ExtractSliceOp slice) { return describeSlice(slice); })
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
        return describePad(op, getCutAxes(insert, insert.getDest()),
                           insert.getDest(), constants);
      })
      .Default(refuseUnknown);
}

Evaluation hosts::evaluateAsReshape(Operation *op) {
  return {{op->getOperand(0)}, [op](ArrayRef<Tensor> inputs, int64_t) {
            return reshape(inputs[0], getShape(op->getResult(0)));
          }};
}

Evaluation hosts::evaluateAsConcat(Operation *op, int64_t axis) {
  return {op->getOperands(), [=](ArrayRef<Tensor> inputs, int64_t budget) {
            return concatenate(inputs, axis, getShape(op->getResult(0)),
                               budget);
          }};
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

std::optional<Evaluation> hosts::getTensorEvaluation(Operation *op) {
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
