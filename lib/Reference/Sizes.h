//===- Sizes.h - Reference ops with run-time sizes ------------------------===//

#ifndef NN_LIB_REFERENCE_SIZES_H
#define NN_LIB_REFERENCE_SIZES_H

#include "Reference/Kernels.h"
#include "nn/Dialect/NNSizeOps.h"

namespace mlir::nn::reference {

Tensor compute(ExtractOp op, Inputs inputs, RankedTensorType type);
Tensor compute(FromElementsOp op, Inputs inputs, RankedTensorType type);
Tensor compute(IotaOp op, Inputs inputs, RankedTensorType type);
Tensor compute(DynamicReshapeOp op, Inputs inputs, RankedTensorType type);
Tensor compute(DynamicBroadcastOp op, Inputs inputs, RankedTensorType type);
Tensor compute(DynamicSliceOp op, Inputs inputs, RankedTensorType type);
Tensor compute(AccumulateOp op, Inputs inputs, RankedTensorType type);
Tensor compute(DynamicPadOp op, Inputs inputs, RankedTensorType type);

/// For `nn.size` and `nn.assert`, which need more than a `compute`.
void attachSizeModels(MLIRContext &context);

} // namespace mlir::nn::reference

#endif // NN_LIB_REFERENCE_SIZES_H
