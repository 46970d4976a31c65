//===- Elementwise.cpp - linalg's elementwise ops as affines --------------===//
//
// An op computes tail(affine(x)); see Common/Analysis.h. Once other ops have
// absorbed the affine, a generic with just the tail is left, or nothing:
//
//   generic(x, s, t) { max(x * s + t, 0) }     ->     generic(x) { max(x, 0) }
//
// To absorb an affine itself, a generic is rebuilt with one multiplication and
// one addition before its tail. Where a large shift could cancel the product,
// it subtracts the root of the affine first, as a batch norm does its mean.
//
//===----------------------------------------------------------------------===//

#include "Fold/Algebra/Accuracy.h"
#include "Hosts/Common/Analysis.h"
#include "Hosts/Common/Constants.h"
#include "Hosts/Common/Descriptions.h"
#include "Hosts/Linalg/Body.h"
#include "Hosts/Linalg/Linalg.h"
#include "Support/Shapes.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/IR/IRMapping.h"

#include <cmath>

using namespace mlir;
using namespace mlir::nn;
using namespace mlir::nn::hosts;

namespace {
/// A linalg op, split into the affine of one operand and the tail after it.
class SplitOp {
public:
  explicit SplitOp(OpOperand &input);

  /// Creates what is left of the op without its affine.
  Value buildTail(OpBuilder &builder);
  /// A generic that applies the affine `whole`, and then the tail.
  Value rebuild(OpBuilder &builder, const ChannelAffine &whole);

private:
  unsigned addInput(Value value, AffineMap map);
  unsigned addParameter(OpBuilder &builder, const ChannelAffine &affine,
                        ArrayRef<double> values);
  Value cloneTail(OpBuilder &builder, IRMapping &mapping, Value value);

  linalg::LinalgOp op;
  Formula formula;
  unsigned operand, data = 0, split = 0;
  bool isAligned = false;
  SmallVector<Value> inputs;
  SmallVector<AffineMap> maps;
};
} // namespace

SplitOp::SplitOp(OpOperand &input)
    : op(cast<linalg::LinalgOp>(input.getOwner())),
      formula(*readElementwise(op)), operand(input.getOperandNumber()) {
  ConstantEvaluator constants;
  Analysis analysis(formula, constants, input.get());
  data = *llvm::find_if(analysis.getDataSteps(), [&](unsigned step) {
    return analysis.getInput(step).operand == operand;
  });
  split = *analysis.findSplitPoint(data);
  isAligned = analysis.isAligned(analysis.getInput(data));
}

unsigned SplitOp::addInput(Value value, AffineMap map) {
  inputs.push_back(value);
  maps.push_back(map);
  return inputs.size() - 1;
}

unsigned SplitOp::addParameter(OpBuilder &builder, const ChannelAffine &affine,
                               ArrayRef<double> values) {
  SmallVector<int64_t> shape;
  SmallVector<unsigned> axes;
  for (const ChannelAffine::Axis &axis : affine.getAxes()) {
    shape.push_back(axis.size);
    axes.push_back(axis.index);
  }
  ElementsAttr value = makeAttribute(shape, formula.steps[data].type, values);
  return addInput(arith::ConstantOp::create(builder, op.getLoc(), value),
                  maps[0].getSubMap(axes));
}

/// Clones the steps after the split point, with `value` in its place.
Value SplitOp::cloneTail(OpBuilder &builder, IRMapping &mapping, Value value) {
  const Step &start = formula.steps[split];
  if (start.type != value.getType())
    value = arith::ExtFOp::create(builder, op.getLoc(), start.type, value);
  mapping.map(start.source, value);
  BitVector tail = formula.getBackwardSlice(formula.result, split);
  for (unsigned index : tail.set_bits()) {
    Value source = formula.steps[index].source;
    Operation *step = source ? source.getDefiningOp() : nullptr;
    if (index != split && step && step->getBlock() == op.getBlock())
      builder.clone(*step, mapping);
  }
  return mapping.lookup(formula.steps[formula.result].source);
}

/// The shift c for which `affine`, applied as s * (x - c) + t, has the least t.
/// That form is accurate for every x. It is zero where the plain form will do.
static ChannelAffine findRoot(const ChannelAffine &affine, Type type) {
  if (!checkDeferrable(affine, type, nullptr))
    return {};
  std::vector<double> roots(affine.inverse().getShift());
  // A larger root is far from any usual input, and x - c could overflow.
  for (double &root : roots)
    root =
        std::abs(root) < getLargestFinite(type) / 4 ? roundTo(type, root) : 0;
  return {affine.getAxes(), {1}, std::move(roots)};
}

Value SplitOp::rebuild(OpBuilder &builder, const ChannelAffine &whole) {
  SmallVector<AffineMap> oldMaps = op.getIndexingMapsArray();
  addInput(op->getOperand(operand), oldMaps[operand]);
  ChannelAffine root = findRoot(whole, formula.steps[data].type);
  ChannelAffine affine = root.then(whole);
  std::optional<unsigned> center, scale, shift;
  if (root.hasShift())
    center = addParameter(builder, root, root.getShift());
  if (affine.hasScale())
    scale = addParameter(builder, affine, affine.getScale());
  if (affine.hasShift())
    shift = addParameter(builder, affine, affine.getShift());
  SmallVector<std::pair<Value, unsigned>> kept;
  BitVector tail = formula.getBackwardSlice(formula.result, split);
  for (unsigned index : tail.set_bits()) {
    const Step &step = formula.steps[index];
    if (step.opcode != Opcode::Input)
      continue;
    if (const FormulaInput &input = formula.inputs[step.number]; input.operand)
      kept.emplace_back(step.source,
                        addInput(input.value, oldMaps[*input.operand]));
  }
  maps.push_back(oldMaps.back());

  auto buildBody = [&](OpBuilder &body, Location loc, ValueRange arguments) {
    Value value = arguments[0];
    if (center)
      value = arith::SubFOp::create(body, loc, value, arguments[*center]);
    if (scale)
      value = arith::MulFOp::create(body, loc, value, arguments[*scale]);
    if (shift)
      value = arith::AddFOp::create(body, loc, value, arguments[*shift]);
    IRMapping mapping;
    for (auto [source, position] : kept)
      mapping.map(source, arguments[position]);
    linalg::YieldOp::create(body, loc, cloneTail(body, mapping, value));
  };
  auto generic = linalg::GenericOp::create(
      builder, op.getLoc(), op->getResultTypes(), inputs, op.getDpsInits(),
      maps, op.getIteratorTypesArray(), buildBody);
  if (isa<linalg::GenericOp>(op))
    generic->setDiscardableAttrs(op->getDiscardableAttrDictionary());
  return generic.getResult(0);
}

Value SplitOp::buildTail(OpBuilder &builder) {
  if (split != formula.result)
    return rebuild(builder, {});
  const FormulaInput &input = formula.inputs[formula.steps[data].number];
  Value init = op.getDpsInits()[0];
  if (isAligned)
    return castTo(builder, op.getLoc(), init.getType(), input.value);
  if (input.axes.size() != getShape(init).size() ||
      !isPermutationVector(input.axes) ||
      ArrayRef(applyPermutation(getShape(init), input.axes)) !=
          getShape(input.value))
    return rebuild(builder, {});
  return linalg::TransposeOp::create(builder, op.getLoc(), input.value, init,
                                     invertPermutationVector(input.axes))
      ->getResult(0);
}

Outcome<AffineForm> hosts::describeLinalgAffine(Operation *op,
                                                ConstantEvaluator &constants) {
  Outcome<AffineForm> form = describeElementwiseAffine(op, constants);
  // A named op would have to turn into a generic to store a new affine.
  if (form)
    form->holdsScale = form->holdsShift = form->avoidsCancellation =
        isa<linalg::GenericOp>(op);
  return form;
}

Value hosts::bypassLinalgAffine(Operation *op, RewriterBase &rewriter,
                                Value input) {
  // The folds remove no op that reads its input twice.
  OpOperand *operand = llvm::find_if(op->getOpOperands(), [&](OpOperand &use) {
    return use.get() == input && !isOverwrittenDestination(use);
  });
  return SplitOp(*operand).buildTail(rewriter);
}

void hosts::setLinalgAffine(Operation *op, RewriterBase &rewriter,
                            const AffineForm &form,
                            const ChannelAffine &affine) {
  SplitOp parts(op->getOpOperand(form.inputOperand));
  rewriter.replaceOp(op, parts.rebuild(rewriter, affine));
}
