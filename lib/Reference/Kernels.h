//===- Kernels.h - The reference computation of each op -------------------===//
//
// `compute` takes operands that fit the op's shape rule, and the static type of
// its first result, which is not empty.
//
//===----------------------------------------------------------------------===//

#ifndef NN_LIB_REFERENCE_KERNELS_H
#define NN_LIB_REFERENCE_KERNELS_H

#include "Reference/Reference.h"
#include "nn/Dialect/NNIntegerOps.h"

namespace mlir::nn::reference {

using Inputs = ArrayRef<Tensor>;

// Bits.cpp

/// Any op of NNBitOps.td.
Tensor computeBits(Operation *op, Inputs inputs, RankedTensorType type);

// Elementwise.cpp

/// Any op whose results depend only on the operands' elements at that place.
Tensor computeElementwise(Operation *op, Inputs inputs, RankedTensorType type);
double activate(Activation activation, double value);
/// The larger and the smaller value, or NaN if either is.
double maximum(double lhs, double rhs);
double minimum(double lhs, double rhs);
/// Compares integers of `type` that were read with `Tensor::getInt`.
bool isLess(Type type, int64_t lhs, int64_t rhs);

// Movement.cpp

/// Whether all elements are one stored value.
inline bool isUniform(const Tensor &tensor) {
  return tensor.isSplat() || tensor.getNumElements() == 1;
}
/// A tensor of `type` that is full of the first element of `source`.
Tensor makeSplat(const Tensor &source, RankedTensorType type);
/// The row-major array of `shape` whose element at `index` is the element
/// `offset + dot(index, strides)` of `source`.
Tensor copyStrided(const Tensor &source, ArrayRef<int64_t> shape,
                   ArrayRef<int64_t> strides, int64_t offset = 0);
Tensor transpose(const Tensor &source, ArrayRef<int64_t> permutation);
Tensor broadcast(const Tensor &source, ArrayRef<int64_t> shape);
/// `source` with the axis `from` moved to position `to`.
Tensor moveAxis(const Tensor &source, int64_t from, int64_t to);
/// Position i of the result's `axis` is position `pick(i)` of the source's.
Tensor take(const Tensor &source, int64_t axis, int64_t count,
            function_ref<int64_t(int64_t)> pick);
/// `fill` is a scalar.
Tensor pad(const Tensor &source, ArrayRef<int64_t> pads, PadMode mode,
           const Tensor &fill);
Shape getStrides(ArrayRef<int64_t> shape);

Tensor compute(ReshapeOp op, Inputs inputs, RankedTensorType type);
Tensor compute(TransposeOp op, Inputs inputs, RankedTensorType type);
Tensor compute(BroadcastOp op, Inputs inputs, RankedTensorType type);
Tensor compute(SliceOp op, Inputs inputs, RankedTensorType type);
Tensors compute(SplitOp op, Inputs inputs, RankedTensorType type);
Tensor compute(ConcatOp op, Inputs inputs, RankedTensorType type);
Tensor compute(PadOp op, Inputs inputs, RankedTensorType type);
Tensor compute(GatherOp op, Inputs inputs, RankedTensorType type);

// Layers.cpp

Tensor compute(ConvOp op, Inputs inputs, RankedTensorType type);
Tensor compute(ConvTransposeOp op, Inputs inputs, RankedTensorType type);
Tensor compute(MaxPoolOp op, Inputs inputs, RankedTensorType type);
Tensor compute(AvgPoolOp op, Inputs inputs, RankedTensorType type);
Tensor compute(MatMulOp op, Inputs inputs, RankedTensorType type);
Tensor compute(DenseOp op, Inputs inputs, RankedTensorType type);
Tensor compute(IntegerConvOp op, Inputs inputs, RankedTensorType type);
Tensor compute(IntegerMatMulOp op, Inputs inputs, RankedTensorType type);

// Norms.cpp

Tensor compute(SoftmaxOp op, Inputs inputs, RankedTensorType type);
Tensor compute(LogSoftmaxOp op, Inputs inputs, RankedTensorType type);
Tensor compute(LayerNormOp op, Inputs inputs, RankedTensorType type);
Tensor compute(RmsNormOp op, Inputs inputs, RankedTensorType type);
Tensor compute(GroupNormOp op, Inputs inputs, RankedTensorType type);
Tensor compute(InstanceNormOp op, Inputs inputs, RankedTensorType type);

// Resize.cpp

Tensor compute(ResizeOp op, Inputs inputs, RankedTensorType type);

// Reductions.cpp

/// The axes of a tensor of `rank`, with `axes` moved to the end.
Shape orderLast(ArrayRef<int64_t> axes, int64_t rank);

Tensor compute(MeanOp op, Inputs inputs, RankedTensorType type);
Tensor compute(ReduceOp op, Inputs inputs, RankedTensorType type);
Tensors compute(TopKOp op, Inputs inputs, RankedTensorType type);
/// The values and their indices.
Tensors selectTopK(const Tensor &input, int64_t axis, int64_t k, bool smallest);
double reduceRow(ReduceKind kind, ArrayRef<double> row);
int64_t reduceRow(ReduceKind kind, Type type, ArrayRef<int64_t> row);
/// The least and the greatest value of an integer type, as `getInt` gives them.
std::pair<int64_t, int64_t> getIntegerRange(Type type);

// ControlFlow.cpp and Selections.cpp, whose ops need more than a `compute`.

void attachControlFlowModels(MLIRContext &context);
void attachSelectionModels(MLIRContext &context);

// Models.cpp

/// The refusal of an op whose budget is too small.
Refusal refuseCost(Operation *op);

} // namespace mlir::nn::reference

#endif // NN_LIB_REFERENCE_KERNELS_H
