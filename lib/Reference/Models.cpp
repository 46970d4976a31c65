//===- Models.cpp - Makes the nn ops evaluable ----------------------------===//

#include "Dialect/Resize.h"
#include "Dialect/Term.h"
#include "Reference/Kernels.h"
#include "Reference/Shapes.h"
#include "Reference/Sizes.h"
#include "nn/Dialect/NNBitOps.h"
#include "nn/Interfaces/FoldInterfaces.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::nn;
using namespace mlir::nn::reference;

Outcome<Shapes> reference::getResultShapes(Operation *op,
                                           ArrayRef<Shape> operands) {
  std::string problem;
  DiagnosticCapture capture(op->getContext(), problem);
  FailureOr<Shapes> shapes = Shapes(operands);
  if (auto rule = dyn_cast<ShapeRuleOpInterface>(op))
    shapes = rule.inferShapes(operands);
  if (failed(shapes))
    return Refusal("{op} does not fit its operands: " + problem, op);
  for (auto [type, shape] : llvm::zip_equal(op->getResultTypes(), *shapes)) {
    auto declared = dyn_cast<RankedTensorType>(type);
    if (declared && failed(verifyCompatibleShape(declared.getShape(), shape)))
      return Refusal("the result of {op} has another shape than declared", op);
  }
  return std::move(*shapes);
}

Outcome<Shapes> reference::getResultShapesFor(Operation *op,
                                              ArrayRef<Tensor> inputs) {
  SmallVector<Shape> operands;
  for (const Tensor &input : inputs)
    operands.emplace_back(input.getShape());
  if (auto sized = dyn_cast<SizeOperandsOpInterface>(op))
    for (size_t i = sized.getFirstSizeOperand(); i < inputs.size(); ++i)
      operands[i] = {std::max(inputs[i].getInt(0), -INT64_MAX)};
  return getResultShapes(op, operands);
}

Refusal reference::refuseCost(Operation *op) {
  return Refusal("{op} is too costly to evaluate", op);
}

/// A double, since the count may overflow.
static double countElements(ArrayRef<int64_t> shape) {
  return llvm::product_of(shape, 1.0);
}

/// About how many steps, or elements of memory, an evaluation takes.
static double getCost(Operation *op, Inputs inputs, const Shapes &shapes) {
  double results = 0, operands = 0;
  for (const Shape &shape : shapes)
    results += countElements(shape);
  for (const Tensor &input : inputs)
    operands = std::max<double>(operands, input.getNumElements());
  auto repeat = [&](double steps) {
    return std::max(operands, results * std::max(steps, 1.0));
  };
  return TypeSwitch<Operation *, double>(op)
      .Case<IdentityOp, ReshapeOp, DynamicReshapeOp>([](auto) { return 0; })
      .Case<ConcatOp, PadOp, DynamicPadOp, IotaOp, AccumulateOp>(
          [&](auto) { return results; })
      .Case<MeanOp, ReduceOp, TopKOp, SoftmaxOp, LogSoftmaxOp, LayerNormOp,
            RmsNormOp, GroupNormOp, InstanceNormOp>(
          [&](auto) { return repeat(1); })
      .Case([&](ResizeOp resize) {
        double elements = operands, steps = results;
        for (const ResizedAxis &axis :
             getResizedAxes(resize, inputs[0].getShape())) {
          elements *= double(axis.outputs) / double(axis.inputs);
          steps += elements * double(axis.countTaps());
        }
        return steps;
      })
      .Case<ConvOp, ConvTransposeOp, IntegerConvOp>([&](auto conv) {
        FilterShape filter = conv.getFilterShape();
        return repeat(filter.inputsPerGroup * countElements(filter.kernel));
      })
      .Case<MaxPoolOp, AvgPoolOp>(
          [&](auto pool) { return repeat(countElements(pool.getKernel())); })
      .Case<MatMulOp, IntegerMatMulOp>(
          [&](auto) { return repeat(inputs[0].getShape().back()); })
      .Case([&](DenseOp dense) {
        return repeat(inputs[0].getShape()[!dense.getTransposeInput()]);
      })
      // The others keep splats.
      .Default(
          [&](auto) { return llvm::all_of(inputs, isUniform) ? 0 : results; });
}

using Kernel = Tensors (*)(Operation *, Inputs, RankedTensorType);

static Outcome<Tensors> evaluateWith(Kernel kernel, Operation *op,
                                     Inputs inputs, int64_t budget) {
  Outcome<Shapes> shapes = getResultShapesFor(op, inputs);
  if (!shapes)
    return shapes.getRefusal();
  auto isTooLarge = [](const Shape &shape) {
    return countElements(shape) > double(maxElements);
  };
  if (llvm::any_of(*shapes, isTooLarge) ||
      getCost(op, inputs, *shapes) > double(budget))
    return refuseCost(op);

  SmallVector<RankedTensorType> types;
  for (auto [result, shape] : llvm::zip_equal(op->getResults(), *shapes))
    types.push_back(RankedTensorType::get(shape, getElementTypeOrSelf(result)));
  if (llvm::none_of(types,
                    [](ShapedType type) { return type.getNumElements(); }))
    return Tensors(llvm::map_range(types, Tensor::allocate));
  return kernel(op, inputs, types.front());
}

template <typename OpT>
static Tensors runKernel(Operation *op, Inputs inputs, RankedTensorType type) {
  return Tensors{compute(cast<OpT>(op), inputs, type)};
}

static Tensors runElementwise(Operation *op, Inputs inputs,
                              RankedTensorType type) {
  return {computeElementwise(op, inputs, type)};
}

static Tensors runBits(Operation *op, Inputs inputs, RankedTensorType type) {
  return {computeBits(op, inputs, type)};
}

static Tensors runIdentity(Operation *, Inputs inputs, RankedTensorType) {
  return Tensors(inputs);
}

namespace {
template <typename OpT, Kernel Run>
struct Model : EvaluableOpInterface::ExternalModel<Model<OpT, Run>, OpT> {
  /// Keeps the folds from quantized weights, which would take four times the
  /// room as floats. `evaluate` works all the same.
  bool isEvaluable(Operation *op) const {
    return !isa<QuantizeOp, DequantizeOp>(op);
  }
  Outcome<Tensors> evaluate(Operation *op, Inputs inputs,
                            int64_t budget) const {
    return evaluateWith(Run, op, inputs, budget);
  }
};
} // namespace

template <typename... OpTs>
static void attachKernels(MLIRContext &context) {
  (OpTs::template attachInterface<Model<OpTs, runKernel<OpTs>>>(context), ...);
}

template <typename... OpTs>
static void attachElementwise(MLIRContext &context) {
  (OpTs::template attachInterface<Model<OpTs, runElementwise>>(context), ...);
}

template <typename... OpTs>
static void attachBits(MLIRContext &context) {
  (OpTs::template attachInterface<Model<OpTs, runBits>>(context), ...);
}

void nn::registerReferenceModels(DialectRegistry &registry) {
  registry.addExtension(+[](MLIRContext *context, NNDialect *) {
    IdentityOp::attachInterface<Model<IdentityOp, runIdentity>>(*context);
    attachKernels<ReshapeOp, TransposeOp, BroadcastOp, SliceOp, SplitOp,
                  ConcatOp, PadOp, GatherOp, ConvOp, ConvTransposeOp, MaxPoolOp,
                  AvgPoolOp, MatMulOp, DenseOp, MeanOp, ReduceOp, TopKOp,
                  SoftmaxOp, LogSoftmaxOp, LayerNormOp, RmsNormOp, GroupNormOp,
                  InstanceNormOp, ResizeOp, IntegerConvOp, IntegerMatMulOp>(
        *context);
    attachKernels<AccumulateOp, ExtractOp, FromElementsOp, IotaOp,
                  DynamicReshapeOp, DynamicBroadcastOp, DynamicSliceOp,
                  DynamicPadOp>(*context);
    attachSizeModels(*context);
    attachControlFlowModels(*context);
    attachSelectionModels(*context);
    attachBits<BitAndOp, BitOrOp, BitXorOp, ShiftLeftOp, ShiftRightOp,
               BitcastOp>(*context);
    attachElementwise<AddOp, SubOp, MulOp, DivOp, BiasAddOp, AddNOp,
                      BatchNormOp, ReluOp, Relu6Op, ReluN1To1Op, TanhOp,
                      LeakyReluOp, SqrtOp, RsqrtOp, ReciprocalOp, NegOp, CastOp,
                      ApplyOp, CombineOp, CompareOp, SelectOp, QuantizeOp,
                      DequantizeOp>(*context);
  });
}
