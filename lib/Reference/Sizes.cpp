//===- Sizes.cpp - Reference ops with run-time sizes ----------------------===//

#include "Reference/Sizes.h"

#include "nn/Interfaces/FoldInterfaces.h"

using namespace mlir;
using namespace mlir::nn;
using namespace mlir::nn::reference;

Tensor reference::compute(ExtractOp op, Inputs inputs, RankedTensorType) {
  return copyStrided(inputs[0], {}, {}, op.getIndex());
}

Tensor reference::compute(FromElementsOp, Inputs inputs,
                          RankedTensorType type) {
  Tensor result = Tensor::allocate(type);
  char *target = result.getMutableBytes().data();
  for (const Tensor &input : inputs)
    target = llvm::copy(input.getBytes(), target);
  return result;
}

Tensor reference::compute(IotaOp, Inputs, RankedTensorType type) {
  Tensor result = Tensor::allocate(type);
  for (int64_t i : llvm::seq(type.getNumElements()))
    result.setInt(i, i);
  return result;
}

Tensor reference::compute(DynamicReshapeOp, Inputs inputs,
                          RankedTensorType type) {
  return inputs[0].reshape(type.getShape());
}

Tensor reference::compute(DynamicBroadcastOp, Inputs inputs,
                          RankedTensorType type) {
  return broadcast(inputs[0], type.getShape());
}

Tensor reference::compute(DynamicSliceOp op, Inputs inputs, RankedTensorType) {
  int64_t start = inputs[1].getInt(0), step = inputs[3].getInt(0);
  return take(inputs[0], op.getAxis(), inputs[2].getInt(0),
              [&](int64_t i) { return start + i * step; });
}

Tensor reference::compute(DynamicPadOp op, Inputs inputs, RankedTensorType) {
  Shape pads;
  for (const Tensor &amount : inputs.drop_front(2))
    pads.push_back(amount.getInt(0));
  return pad(inputs[0], pads, op.getMode(), inputs[1]);
}

Tensor reference::compute(AccumulateOp op, Inputs inputs,
                          RankedTensorType type) {
  Tensor result = Tensor::allocate(type);
  int64_t stride = getStrides(type.getShape())[op.getAxis()],
          length = type.getDimSize(op.getAxis());
  for (int64_t line : llvm::seq(type.getNumElements() / length)) {
    double real = op.getProduct();
    uint64_t whole = op.getProduct();
    for (int64_t step : llvm::seq(length)) {
      int64_t i = (line / stride * length + step) * stride + line % stride;
      if (isa<FloatType>(type.getElementType())) {
        double x = inputs[0].getDouble(i);
        result.setDouble(i, real = op.getProduct() ? real * x : real + x);
      } else {
        uint64_t x = inputs[0].getInt(i);
        result.setInt(i, whole = op.getProduct() ? whole * x : whole + x);
      }
    }
  }
  return result;
}

namespace {
struct SizeModel : EvaluableOpInterface::ExternalModel<SizeModel, SizeOp> {
  /// A static size is a constant, whatever the tensor holds.
  SmallVector<Value> getEvaluationInputs(Operation *op) const {
    auto size = cast<SizeOp>(op);
    if (size.getInput().getType().isDynamicDim(size.getAxis()))
      return {size.getInput()};
    return {};
  }
  Outcome<Tensors> evaluate(Operation *op, Inputs inputs, int64_t) const {
    auto size = cast<SizeOp>(op);
    RankedTensorType type =
        inputs.empty() ? size.getInput().getType() : inputs[0].getType();
    return Tensors{
        Tensor::fromInts(size.getType(), type.getDimSize(size.getAxis()))};
  }
};

struct AssertModel
    : EvaluableOpInterface::ExternalModel<AssertModel, AssertOp> {
  Outcome<Tensors> evaluate(Operation *op, Inputs inputs, int64_t) const {
    for (int64_t i : llvm::seq(inputs[0].getNumElements()))
      if (inputs[0].getInt(i) == 0)
        return Refusal(cast<AssertOp>(op).getMessage());
    return Tensors();
  }
};
} // namespace

void reference::attachSizeModels(MLIRContext &context) {
  SizeOp::attachInterface<SizeModel>(context);
  AssertOp::attachInterface<AssertModel>(context);
}
