//===- NNOps.td - All ops of the nn dialect ----------------*- tablegen -*-===//

#ifndef NN_DIALECT_NNOPS_TD
#define NN_DIALECT_NNOPS_TD

include "nn/Dialect/NNCompositeOps.td"
include "nn/Dialect/NNDataOps.td"
include "nn/Dialect/NNElementwiseOps.td"
include "nn/Dialect/NNGeneralOps.td"
include "nn/Dialect/NNLayerOps.td"

#endif // NN_DIALECT_NNOPS_TD
