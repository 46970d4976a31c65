//===- PrepareDotProducts.cpp - Gives contractions their narrow types -----===//
//
// For a target whose dot product takes pairs of i16,
//
//   cpu.contraction ... unsigned_input ... prologue { cpu.load %bytes ... }
//
// becomes
//
//   cpu.map { %0 = cpu.load %bytes; %1 = arith.extui %0; cpu.store %1, %words }
//   cpu.contraction ... prologue { cpu.load %words ... }
//
// and --cpu-fuse then moves the map into a kernel beside it. The same happens
// where an instruction needs contiguous channels, and where f32 becomes bf16.
//
//===----------------------------------------------------------------------===//

#include "CPU/IR/DotProducts.h"
#include "CPU/IR/Schedule.h"
#include "CPU/Transforms/Constants.h"
#include "CPU/Transforms/CostModel.h"
#include "CPU/Transforms/MemoryLimits.h"
#include "CPU/Transforms/MergeTaps.h"
#include "CPU/Transforms/Passes.h"
#include "CPU/Transforms/Processors.h"
#include "CPU/Transforms/Uses.h"

namespace mlir::nn::cpu {
#define GEN_PASS_DEF_PREPAREDOTPRODUCTSPASS
#include "CPU/Transforms/Passes.h.inc"

namespace {
struct PrepareDotProducts
    : impl::PrepareDotProductsPassBase<PrepareDotProducts> {
  using Base::Base;

  void runOnOperation() override;

  /// The type that the input of `op` should have. Null to leave it alone.
  Type chooseInputType(ConvOpInterface op);
  /// A dense copy of `input` as `type`, which is made just before `op`.
  View convertInput(ConvOpInterface op, const View &input, Type type);
  Value roundWeights(Value weights);

  struct Copy {
    View from, to;
    bool isUnsigned;
  };
  /// By the buffer that they read.
  DenseMap<Value, SmallVector<Copy, 1>> copies;
  DenseMap<Value, Value> rounded;
  int64_t numConstants = 0;
};
} // namespace

Type PrepareDotProducts::chooseInputType(ConvOpInterface op) {
  TargetAttr target = getOperation().getTarget();
  Geometry geometry = op.getGeometry();
  Type input = op.getInputType(), sum = op.getSumType();
  Type weights = getScalarType(op.getWeightView().buffer.getType());
  Builder builder(&getContext());
  if (input.isInteger(8) && weights.isInteger(8) && sum.isInteger(32)) {
    bool keepsBytes =
        findDotProduct(target, input, op.getUnsignedInput(), weights, sum)
                .depth > 1 ||
        (winograd && chooseWinograd(op, getOperation())) ||
        prefersBytes(op, getOperation());
    return keepsBytes ? input : builder.getI16Type();
  }

  // A first layer has few channels, and its pixels need their digits most.
  constexpr int64_t fewestChannels = 16;
  if (!bf16 || !input.isF32() || !weights.isF32() || !sum.isF32() ||
      !multipliesBF16(target) ||
      geometry.channels.getConstant() < fewestChannels ||
      chooseLanes(geometry.filters, target) < 4)
    return nullptr;
  if (winograd && chooseWinograd(op, getOperation(), /*directSpeed=*/2))
    return nullptr;
  return builder.getBF16Type();
}

View PrepareDotProducts::convertInput(ConvOpInterface op, const View &input,
                                      Type type) {
  bool isUnsigned = op.getUnsignedInput();
  for (const Copy &copy : copies[input.buffer])
    if (copy.from == input && copy.isUnsigned == isUnsigned &&
        getScalarType(copy.to.buffer.getType()) == type)
      return copy.to;

  ImplicitLocOpBuilder b(op.getLoc(), op);
  View result = View::getDense(AllocOp::create(b, type, input.getNumElements()),
                               input.shape);
  addMap(b, result, [&](ImplicitLocOpBuilder &body) -> Value {
    Value value = LoadOp::create(body, op.getInputType(), input.buffer,
                                 getViewAttr(body.getContext(), input));
    if (isa<FloatType>(type))
      return arith::TruncFOp::create(body, type, value);
    if (type == value.getType())
      return value;
    return isUnsigned ? Value(arith::ExtUIOp::create(body, type, value))
                      : arith::ExtSIOp::create(body, type, value);
  });
  copies[input.buffer].push_back({input, result, isUnsigned});
  return result;
}

Value PrepareDotProducts::roundWeights(Value weights) {
  Value &result = rounded[weights];
  if (result)
    return result;
  Tensor data = weights.getDefiningOp<ConstantOp>().getData();
  data = Tensor::fromDoubles(
      data.getType().clone(BFloat16Type::get(&getContext())), data.toDoubles());
  return result = addConstant(weights, data, "rounded" + Twine(++numConstants));
}

/// Whether each tap would leave a step half empty, as an image's colours do,
/// and the taps of a row lie side by side in a dense input.
static bool wastesSteps(const Geometry &geometry) {
  const Axis &last = geometry.axes.back();
  return (geometry.channels == 1 || geometry.channels == 3) &&
         geometry.groups == 1 && last.taps > 1 && last.dilation == 1 &&
         last.pad == 0 && last.isInterior(0, last.outputs);
}

void PrepareDotProducts::runOnOperation() {
  ProgramOp program = getOperation();
  copies.clear();
  rounded.clear();
  numConstants = 0;
  if (isPlaced(program))
    return;
  // The cost model reads the weights.
  if (failed(checkRoomToPack(program)))
    return signalPassFailure();
  for (auto contraction : program.getOps<ContractionOp>()) {
    ConvOpInterface op = contraction;
    std::optional<View> input = op.getInputView();
    View weights = op.getWeightView();
    if (op.getScheduleAttr() || !input || !isConstant(weights.buffer) ||
        isOverwritten(input->buffer) || input->getNumElements() == 0)
      continue;
    Type type = chooseInputType(op);
    bool keepsType = type == op.getInputType();
    if (!type || (keepsType && suitsDotProducts(op)))
      continue;
    View converted = convertInput(op, *input, type);
    if (type.isInteger(16) && wastesSteps(op.getGeometry()))
      converted =
          mergeTaps(contraction, converted, "rows" + Twine(++numConstants));
    setPlainLoad(op.getPrologue(), converted);
    contraction.setUnsignedInput(keepsType && op.getUnsignedInput());
    if (type.isBF16()) {
      weights.buffer = roundWeights(weights.buffer);
      op.setWeightView(weights);
    }
  }
  if (numConstants > 0)
    eraseDeadCode(program);
}

} // namespace mlir::nn::cpu
