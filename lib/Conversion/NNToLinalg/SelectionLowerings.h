//===- SelectionLowerings.h - The lowerings that become scf ---------------===//

#ifndef NN_LIB_CONVERSION_NNTOLINALG_SELECTIONLOWERINGS_H
#define NN_LIB_CONVERSION_NNTOLINALG_SELECTIONLOWERINGS_H

#include "Conversion/NNToLinalg/Lowerings.h"
#include "nn/Dialect/NNSelectionOps.h"

namespace mlir::nn::lowering {

// TopK.cpp

SmallVector<Value> lower(Emitter &b, TopKOp op, ValueRange operands);
SmallVector<Value> lower(Emitter &b, DynamicTopKOp op, ValueRange operands);

// Selections.cpp

Value lower(Emitter &b, NonZeroOp op, ValueRange operands);
SmallVector<Value> lower(Emitter &b, UniqueOp op, ValueRange operands);
Value lower(Emitter &b, NonMaxSuppressionOp op, ValueRange operands);
Value lower(Emitter &b, ScatterOp op, ValueRange operands);

// ControlFlow.cpp

/// For `nn.if`, `nn.loop` and `nn.scan`. Moves their ops into the new regions.
SmallVector<Value> lowerControlFlow(Emitter &b, RewriterBase &rewriter,
                                    Operation *op, ValueRange operands);

} // namespace mlir::nn::lowering

#endif // NN_LIB_CONVERSION_NNTOLINALG_SELECTIONLOWERINGS_H
