//===- Layers.cpp - linalg's convolutions and matrix products -------------===//
//
//   %init = linalg.fill ins(%zero) outs(%empty)
//   %0 = linalg.conv_2d_nchw_fchw ins(%x, %w) outs(%init)
//
// becomes, once it has absorbed a batch norm,
//
//   %init = linalg.broadcast ins(%bias) outs(%empty) dimensions = [0, 2, 3]
//   %0 = linalg.conv_2d_nchw_fchw ins(%x, %w') outs(%init)
//
// A layer is any op whose body is `result += input * weight`, and its bias is
// its initial value. The layout is read from the indexing maps. The loop of a
// weight's axis is
//
//   a group   if it also indexes the input and the result,
//   an output if it indexes only the result,
//   an input  if it indexes only the input,
//   a tap     if it is added to another loop to index the input.
//
// Of several inputs, as in batch_reduce_matmul, all but the last count as taps.
//
//===----------------------------------------------------------------------===//

#include "Hosts/Common/Constants.h"
#include "Hosts/Common/Descriptions.h"
#include "Hosts/Linalg/Body.h"
#include "Hosts/Linalg/Linalg.h"
#include "Interfaces/Answers.h"
#include "Support/Shapes.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::nn;
using namespace mlir::nn::hosts;

using linalg::LinalgOp;

/// Whether the op is `result += operand0 * operand1` on floats.
static bool multipliesAndAdds(LinalgOp op) {
  if (op->getNumOperands() != 3 || op.getNumReductionLoops() == 0 ||
      !llvm::all_of(op->getOperandTypes(), isFloatTensor))
    return false;
  std::optional<Formula> formula = readBody(op);
  std::optional<unsigned> term =
      formula ? getReducedTerm(*formula) : std::nullopt;
  if (!term || formula->steps[formula->result].opcode != Opcode::Add ||
      formula->steps[*term].opcode != Opcode::Mul)
    return false;
  unsigned found = 0;
  for (unsigned index : formula->steps[*term].arguments) {
    const Step *factor = &formula->steps[index];
    if (factor->source && factor->source.getDefiningOp<arith::ExtFOp>() &&
        factor->opcode == Opcode::Convert)
      factor = &formula->steps[factor->arguments[0]];
    found |= 1 << getInputOperand(*formula, *factor).value_or(2);
  }
  return found == 0b11;
}

/// Fills in the layout and the channel axes, unless they fit no `LinearForm`.
static bool readLayout(LinalgOp op, ArrayRef<int64_t> sizes, LinearForm &form) {
  SmallVector<AffineMap> maps = op.getIndexingMapsArray();
  AffineMap input = maps[form.inputOperand], output = maps[2];
  AffineMap weights = maps[1 - form.inputOperand];
  if (!weights.isProjectedPermutation() || !output.isProjectedPermutation())
    return false;
  for (unsigned loop = 0; loop < op.getNumLoops(); ++loop)
    if (!weights.isFunctionOfDim(loop) && !output.isFunctionOfDim(loop))
      return false;

  auto isInput = [&](AffineExpr loop) {
    return findAxis(input, loop) && !findAxis(output, loop);
  };
  for (auto [axis, size] : llvm::enumerate(sizes)) {
    AffineExpr loop = weights.getResult(axis);
    std::optional<unsigned> in = findAxis(input, loop);
    std::optional<unsigned> out = findAxis(output, loop);
    if (!out &&
        llvm::any_of(weights.getResults().drop_front(axis + 1), isInput))
      in.reset();
    bool isRead = input.isFunctionOfDim(weights.getDimPosition(axis));
    WeightAxis::Role role = in && out ? WeightAxis::Group
                            : in      ? WeightAxis::Input
                            : out     ? WeightAxis::Output
                                      : WeightAxis::Kernel;
    if ((role == WeightAxis::Output && isRead) ||
        (role != WeightAxis::Kernel &&
         llvm::any_of(form.weightLayout,
                      [&](WeightAxis other) { return other.role == role; })))
      return false;
    form.weightLayout.push_back({role, size});
    auto add = [&, size = size](ChannelAffine::Axes &axes, unsigned index) {
      axes.insert(role == WeightAxis::Group ? axes.begin() : axes.end(),
                  {index, size});
    };
    if (in)
      add(form.inputAxes, *in);
    if (out)
      add(form.outputAxes, *out);
  }
  // Channels are numbered with the group first.
  auto isBefore = [](auto lhs, auto rhs) { return lhs.index < rhs.index; };
  return llvm::is_sorted(form.inputAxes, isBefore) &&
         llvm::is_sorted(form.outputAxes, isBefore);
}

static Objection readBias(Operation *op, LinearForm &form,
                          ConstantEvaluator &constants) {
  Outcome<Tensor> bias = readElements(op->getOperand(2), constants);
  if (!bias)
    return Refusal("the initial value of {op} cannot be read: " +
                       bias.getRefusal().str(),
                   op);
  Outcome<ChannelAffine> shift =
      ChannelAffine::fromAddend(*bias, bias->getShape());
  if (!shift)
    return Refusal("in {op}, " + shift.getRefusal().reason, op);
  form.bias = *shift;
  return std::nullopt;
}

Outcome<LinearForm> hosts::describeLinalgLinear(Operation *op,
                                                ConstantEvaluator &constants) {
  auto structured = cast<LinalgOp>(op);
  if (!multipliesAndAdds(structured)) {
    if (isa<linalg::GenericOp>(op)) {
      Outcome<Crossing> crossing = describeLinalgCrossing(op, constants);
      return crossing ? refuseUnknown(op) : crossing.getRefusal();
    }
    return Refusal("{op} is quantized, narrows its operands, or does not work "
                   "on tensors of floats",
                   op);
  }
  LinearForm form;
  form.inputOperand = !constants.isConstant(op->getOperand(1)) &&
                      constants.isConstant(op->getOperand(0));
  form.weights = op->getOperand(1 - form.inputOperand);
  Outcome<Tensor> weights = constants.evaluate(form.weights, "weight", op);
  if (!weights)
    return weights.getRefusal();
  if (Objection objection = checkPrecision(op, form))
    return *objection;
  if (!readLayout(structured, weights->getShape(), form))
    return Refusal("the channels of {op} have an unsupported layout", op);

  if (!hasConstantElements(op->getOperand(2), constants)) {
    form.addendOperand = 2;
    form.whyNoInputShift = "its initial value is not constant";
    return form;
  }
  if (Objection objection = readBias(op, form, constants))
    return *objection;
  readLinalgWindow(op, form, constants);
  return form;
}

std::optional<Crossing>
hosts::describeLinalgProduct(Operation *op, ConstantEvaluator &constants) {
  auto structured = cast<LinalgOp>(op);
  if (!multipliesAndAdds(structured) || !multipliesActivations(op, constants) ||
      readUniform(op->getOperand(2), constants) != 0.0)
    return std::nullopt;
  SmallVector<AffineMap> maps = structured.getIndexingMapsArray();
  if (!llvm::all_of(maps,
                    [](AffineMap map) { return map.isProjectedPermutation(); }))
    return std::nullopt;
  Crossing crossing = Crossing::keepingAxes(maps[2].getNumResults());
  for (int64_t &axis : crossing.sourceAxes)
    if (llvm::any_of(maps, [&](AffineMap map) {
          return axis >= map.getNumResults() ||
                 map.getResult(axis) != maps[2].getResult(axis);
        }))
      axis = Crossing::mixed;
  return multiplyTensors(crossing);
}

/// A destination with the shape of `init`. If possible it does not use `init`,
/// so that the old bias can be erased.
static Value getDestination(OpBuilder &builder, Location loc, Value init) {
  Operation *producer = init.getDefiningOp();
  if (isa<LinalgOp>(producer) &&
      isOverwrittenDestination(producer->getOpOperands().back()))
    return producer->getOperands().back();
  auto type = cast<RankedTensorType>(init.getType());
  if (type.hasStaticShape())
    return tensor::EmptyOp::create(builder, loc, type, ValueRange());
  auto expand = dyn_cast<tensor::ExpandShapeOp>(producer);
  if (expand && expand.getStaticOutputShape() == type.getShape())
    return tensor::EmptyOp::create(builder, loc, type, expand.getOutputShape());
  return init;
}

/// An initial value for `op` that holds `bias`, broadcast to the result.
static Value createInit(OpBuilder &builder, Operation *op,
                        const LinearForm &form, ElementsAttr bias) {
  Value init = op->getOperand(2);
  ArrayRef<int64_t> shape = getShape(init);
  SmallVector<int64_t> sizes(bias.getShapedType().getShape());
  if (sizes.size() != shape.size()) {
    sizes.assign(shape.size(), 1);
    for (const ChannelAffine::Axis &axis : form.outputAxes)
      sizes[axis.index] = axis.size;
  }
  SmallVector<int64_t> repeated, stored, declared;
  for (auto [axis, size] : llvm::enumerate(sizes)) {
    if (size == 1) {
      repeated.push_back(axis);
    } else {
      stored.push_back(size);
      declared.push_back(shape[axis]);
    }
  }
  Location loc = op->getLoc();
  Value constant =
      castTo(builder, loc, bias.getShapedType().clone(declared),
             arith::ConstantOp::create(builder, loc, withShape(bias, stored)));
  if (repeated.empty())
    return constant;
  Value destination = getDestination(builder, loc, init);
  return linalg::BroadcastOp::create(builder, loc, constant, destination,
                                     repeated)
      ->getResult(0);
}

void hosts::setLinalgParameters(Operation *op, RewriterBase &rewriter,
                                const LinearForm &form,
                                const LinearUpdate &update) {
  auto set = [&](unsigned operand, Value value) {
    rewriter.modifyOpInPlace(op, [&] { op->setOperand(operand, value); });
  };
  if (ElementsAttr weights = update.weights) {
    auto sizes = llvm::map_to_vector(form.weightLayout,
                                     [](WeightAxis axis) { return axis.size; });
    set(1 - form.inputOperand,
        arith::ConstantOp::create(rewriter, op->getLoc(),
                                  withShape(weights, sizes)));
  }
  if (update.bias)
    set(2, createInit(rewriter, op, form, update.bias));
  if (!update.kernel.empty())
    setLinalgWindow(op, rewriter, form, *update.window);
}
