//===- Descriptions.cpp - Descriptions that several hosts share -----------===//

#include "Hosts/Common/Descriptions.h"

#include "Hosts/Common/Analysis.h"
#include "Hosts/Common/Constants.h"
#include "Hosts/Common/DataMovement.h"
#include "Hosts/Common/HostInterface.h"
#include "Hosts/Common/Interpreter.h"
#include "Interfaces/Answers.h"
#include "Support/Shapes.h"
#include "mlir/IR/TypeUtilities.h"

#include <cmath>

using namespace mlir;
using namespace mlir::nn;
using namespace mlir::nn::hosts;

Outcome<AffineForm>
hosts::describeElementwiseAffine(Operation *op, ConstantEvaluator &constants) {
  std::optional<Formula> formula = readElementwise(op);
  if (!formula)
    return refuseUnknown(op);
  return Analysis(*formula, constants).describeAffine();
}

Outcome<AffineForm>
hosts::describeSingleOpAffine(Operation *op, ConstantEvaluator &constants) {
  Outcome<AffineForm> form = describeElementwiseAffine(op, constants);
  if (form && form->activation != FusedActivation::None)
    return refuseUnknown(op);
  return form;
}

Value hosts::bypassSingleOp(Operation *op, RewriterBase &rewriter,
                            Value input) {
  return castTo(rewriter, op->getLoc(), op->getResult(0).getType(), input);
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
  return formula ? evaluateFormula(std::move(*formula)) : std::nullopt;
}

std::optional<Evaluation> hosts::evaluateFormula(Formula formula) {
  if (llvm::any_of(formula.steps, [](const Step &step) {
        return step.opcode == Opcode::Unknown;
      }))
    return std::nullopt;
  Evaluation evaluation;
  for (const FormulaInput &input : formula.inputs)
    evaluation.inputs.push_back(input.value);
  evaluation.run = [formula = std::move(formula)](ArrayRef<Tensor> inputs,
                                                  int64_t budget) {
    Outcome<Tensor> compact = evaluateCompactly(formula, inputs, budget);
    if (!compact)
      return compact;
    return broadcastTo(*compact, getShape(formula.op->getResult(0)), budget);
  };
  return evaluation;
}

Crossing hosts::describeConcat(Operation *op, int64_t axis) {
  Crossing crossing;
  crossing.kind = Crossing::Kind::Concat;
  crossing.operands = llvm::to_vector(llvm::seq(op->getNumOperands()));
  crossing.axis = axis;
  return crossing;
}

Crossing hosts::describeReshape(int64_t keptAxes) {
  Crossing crossing;
  crossing.kind = Crossing::Kind::Reshape;
  crossing.keptAxes = keptAxes;
  return crossing;
}

Crossing hosts::describeSlice(ArrayRef<int64_t> starts,
                              ArrayRef<int64_t> steps) {
  Crossing crossing;
  crossing.kind = Crossing::Kind::Slice;
  crossing.ranges.emplace_back();
  for (auto [start, step] : llvm::zip_equal(starts, steps))
    crossing.ranges[0].push_back({start, step});
  return crossing;
}

Outcome<Crossing> hosts::describePad(Operation *op, ArrayRef<int64_t> padded,
                                     Value padValue,
                                     ConstantEvaluator &constants) {
  Crossing crossing =
      Crossing::keepingAxes(getShape(op->getResult(0)).size(), padded);
  std::optional<double> value =
      padValue ? readUniform(padValue, constants) : std::nullopt;
  auto isIgnored = [&](OpOperand &use) {
    const HostInterface *host = HostInterface::get(use.getOwner());
    return host && host->ignoresPadValue(use, *value);
  };
  // Padding with an infinity, as before a max pool, is unchanged by a shift and
  // a positive scale. TOSA's lowering pads with the largest finite number
  // instead, which serves as well if every user ignores it.
  if (value == 0.0)
    crossing.whyNoShift = "it pads with zeros";
  else if (value &&
           (std::isinf(*value) || llvm::all_of(op->getUses(), isIgnored)))
    crossing.needsPositiveScale = true;
  else
    return Refusal("{op} pads with a value other than zero", op);
  return crossing;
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

Evaluation hosts::evaluateAsSlice(Operation *op, ArrayRef<int64_t> starts,
                                  ArrayRef<int64_t> steps) {
  return {{op->getOperand(0)},
          [op, starts = starts.vec(),
           steps = steps.vec()](ArrayRef<Tensor> inputs, int64_t budget) {
            return slice(inputs[0], starts, getShape(op->getResult(0)), steps,
                         budget);
          }};
}

bool hosts::isNeverPicked(Opcode opcode, double value, Type type) {
  double limit = getLargestFinite(type);
  return opcode == Opcode::Max ? value <= -limit
                               : opcode == Opcode::Min && value >= limit;
}

//   max(s * x + t) = s * max(x) + t        if s > 0, starting from -infinity
//   sum(s * x + t) = s * sum(x) + n * t    for n elements, starting from 0
Outcome<Crossing> hosts::describeReduction(Operation *op,
                                           const Reduction &reduction) {
  Crossing crossing;
  crossing.operands = {reduction.operand};
  crossing.sourceAxes = reduction.sourceAxes;
  crossing.needsPositiveScale = reduction.opcode != Opcode::Add;
  if (reduction.init != 0.0) {
    if (reduction.init &&
        isNeverPicked(reduction.opcode, *reduction.init,
                      getElementTypeOrSelf(op->getOperand(reduction.operand))))
      return crossing;
    return Refusal("the initial value of {op} would need the change too", op);
  }
  if (reduction.opcode != Opcode::Add)
    return rectify(crossing);
  double count = 1;
  for (int64_t size : reduction.sizes)
    count *= double(std::max<int64_t>(size, 0));
  if (reduction.isPadded)
    crossing.whyNoShift = "it pads with zeros";
  else if (count == 0)
    crossing.whyNoShift = "it adds up an unknown number of elements";
  else
    crossing.signs = {count};
  return crossing;
}

Objection hosts::checkChannels(Operation *op, const LinearForm &form) {
  auto fits = [](Value value, ArrayRef<ChannelAffine::Axis> axes) {
    return llvm::all_of(axes, [&](const ChannelAffine::Axis &axis) {
      int64_t size = getShape(value)[axis.index];
      return size == axis.size || ShapedType::isDynamic(size);
    });
  };
  if (fits(op->getOperand(form.inputOperand), form.inputAxes) &&
      fits(op->getResult(0), form.outputAxes))
    return std::nullopt;
  return Refusal("the weights of {op} do not fit its channels", op);
}

Objection hosts::checkPrecision(Operation *op, const LinearForm &form) {
  auto getDigits = [](Value value) {
    return cast<FloatType>(getElementTypeOrSelf(value)).getFPMantissaWidth();
  };
  if (getDigits(form.weights) >=
      std::min(getDigits(op->getOperand(form.inputOperand)),
               getDigits(op->getResult(0))))
    return std::nullopt;
  return Refusal("the weights of {op} have fewer digits than its data, so new "
                 "ones would cost accuracy",
                 op);
}

bool hosts::multipliesActivations(Operation *op, ConstantEvaluator &constants) {
  return llvm::all_of(op->getOperands().take_front(2), [&](Value operand) {
    return !hasConstantElements(operand, constants) &&
           getElementTypeOrSelf(operand) ==
               getElementTypeOrSelf(op->getResult(0));
  });
}
