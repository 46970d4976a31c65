//===- Elementwise.cpp - Elementwise ops in the folds ---------------------===//
//
// An op is tail(affine(x)). Once the affine has gone elsewhere, a linalg op
// leaves behind a generic with just the tail:
//
//   generic(x, s, t) { max(x * s + t, 0) }     ->     generic(x) { max(x, 0) }
//
//===----------------------------------------------------------------------===//

#include "Hosts/Analysis.h"
#include "Hosts/Constants.h"
#include "Hosts/Models.h"
#include "Interfaces/Answers.h"
#include "Support/Shapes.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/IR/IRMapping.h"

using namespace mlir;
using namespace mlir::nn;
using namespace mlir::nn::hosts;

Outcome<AffineForm> hosts::describeAffine(Operation *op,
                                          ConstantEvaluator &constants) {
  std::optional<Formula> formula = readElementwise(op);
  if (!formula)
    return refuseUnknown(op);
  Outcome<AffineForm> form = Analysis(*formula, constants).describeAffine();
  if (!form)
    return form;
  if (isa<linalg::LinalgOp>(op)) {
    // A named op would have to turn into a generic.
    form->holdsScale = form->holdsShift = isa<linalg::GenericOp>(op);
    return form;
  }
  // Only a linalg op can be cut in two.
  if (form->activation != FusedActivation::None)
    return refuseUnknown(op);
  // arith does not broadcast, so a new constant would be as large as the data.
  if (formula->broadcastsAtRunTime) {
    Opcode opcode = formula->steps[formula->result].opcode;
    form->holdsScale = opcode == Opcode::Mul;
    form->holdsShift = opcode == Opcode::Add || opcode == Opcode::Sub;
  }
  return form;
}

Outcome<Crossing>
hosts::describeElementwiseCrossing(Operation *op,
                                   ConstantEvaluator &constants) {
  std::optional<Formula> formula = readElementwise(op);
  if (!formula)
    return refuseUnknown(op);
  return Analysis(*formula, constants).describeCrossing();
}

std::optional<Evaluation> hosts::getElementwiseEvaluation(Operation *op) {
  std::optional<Formula> formula = readElementwise(op);
  if (!formula || llvm::any_of(formula->steps, [](const Step &step) {
        return step.opcode == Opcode::Unknown;
      }))
    return std::nullopt;
  Evaluation evaluation;
  for (const FormulaInput &input : formula->inputs)
    evaluation.inputs.push_back(input.value);
  evaluation.run = [formula = std::move(*formula)](ArrayRef<Tensor> inputs,
                                                   int64_t budget) {
    Outcome<Tensor> compact = evaluateCompactly(formula, inputs, budget);
    if (!compact)
      return compact;
    return broadcastTo(*compact, getShape(formula.op->getResult(0)), budget);
  };
  return evaluation;
}

//===----------------------------------------------------------------------===//
// Rebuilding a linalg op
//===----------------------------------------------------------------------===//

namespace {
/// A linalg op, cut in two after the affine of one operand.
class CutOp {
public:
  explicit CutOp(OpOperand &input);

  /// The tail, on the data itself.
  Value buildTail(OpBuilder &builder);
  /// A generic that applies `affine`, and then the tail.
  Value rebuild(OpBuilder &builder, const ChannelAffine &affine);

private:
  unsigned addInput(Value value, AffineMap map);
  unsigned addParameter(OpBuilder &builder, const ChannelAffine &affine,
                        ArrayRef<double> values);
  Value cloneTail(OpBuilder &builder, IRMapping &mapping, Value value);

  linalg::LinalgOp op;
  Formula formula;
  unsigned operand, data = 0, cut = 0;
  bool isAligned = false;
  SmallVector<Value> inputs;
  SmallVector<AffineMap> maps;
};
} // namespace

CutOp::CutOp(OpOperand &input)
    : op(cast<linalg::LinalgOp>(input.getOwner())),
      formula(*readElementwise(op)), operand(input.getOperandNumber()) {
  ConstantEvaluator constants;
  Analysis analysis(formula, constants, input.get());
  data = *llvm::find_if(analysis.getDataSteps(), [&](unsigned step) {
    return analysis.getInput(step).operand == operand;
  });
  cut = *analysis.findCut(data);
  isAligned = analysis.isAligned(analysis.getInput(data));
}

unsigned CutOp::addInput(Value value, AffineMap map) {
  inputs.push_back(value);
  maps.push_back(map);
  return inputs.size() - 1;
}

unsigned CutOp::addParameter(OpBuilder &builder, const ChannelAffine &affine,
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

/// Clones the steps after the cut, with `value` in its place.
Value CutOp::cloneTail(OpBuilder &builder, IRMapping &mapping, Value value) {
  const Step &start = formula.steps[cut];
  if (start.type != value.getType())
    value = arith::ExtFOp::create(builder, op.getLoc(), start.type, value);
  mapping.map(start.source, value);
  BitVector tail = formula.getCone(formula.result, cut);
  for (unsigned index : tail.set_bits()) {
    Value source = formula.steps[index].source;
    Operation *step = source ? source.getDefiningOp() : nullptr;
    if (index != cut && step && step->getBlock() == op.getBlock())
      builder.clone(*step, mapping);
  }
  return mapping.lookup(formula.steps[formula.result].source);
}

Value CutOp::rebuild(OpBuilder &builder, const ChannelAffine &affine) {
  SmallVector<AffineMap> oldMaps = op.getIndexingMapsArray();
  addInput(op->getOperand(operand), oldMaps[operand]);
  std::optional<unsigned> scale, shift;
  if (affine.hasScale())
    scale = addParameter(builder, affine, affine.getScale());
  if (affine.hasShift())
    shift = addParameter(builder, affine, affine.getShift());
  SmallVector<std::pair<Value, unsigned>> kept;
  BitVector tail = formula.getCone(formula.result, cut);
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

Value CutOp::buildTail(OpBuilder &builder) {
  if (cut != formula.result)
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

Value hosts::bypass(Operation *op, RewriterBase &rewriter, Value input) {
  if (!isa<linalg::LinalgOp>(op))
    return castTo(rewriter, op->getLoc(), op->getResult(0).getType(), input);
  // The folds remove no op that reads its input twice.
  OpOperand *operand = llvm::find_if(op->getOpOperands(), [&](OpOperand &use) {
    return use.get() == input && !isOverwrittenDestination(use);
  });
  return CutOp(*operand).buildTail(rewriter);
}

void hosts::setAffine(Operation *op, RewriterBase &rewriter,
                      const AffineForm &form, const ChannelAffine &affine) {
  // Unreachable: the folds give no new affine to an op that holds none.
  if (!form.holdsScale && !form.holdsShift)
    return;
  if (!isa<linalg::LinalgOp>(op))
    return setTosaAffine(op, rewriter, form, affine);
  CutOp parts(op->getOpOperand(form.inputOperand));
  rewriter.replaceOp(op, parts.rebuild(rewriter, affine));
}
