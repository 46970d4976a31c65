// All ops of the nn dialect, for one page of the reference.

include "nn/Dialect/NNBitOps.td"
include "nn/Dialect/NNIntegerOps.td"
include "nn/Dialect/NNOps.td"
include "nn/Dialect/NNSizeOps.td"
include "nn/Dialect/NNControlOps.td"
include "nn/Dialect/NNSelectionOps.td"
