//===- Disputed.h - Windows on which runtimes disagree --------------------===//

#ifndef NN_LIB_DIALECT_DISPUTED_H
#define NN_LIB_DIALECT_DISPUTED_H

#include "mlir/IR/Operation.h"

namespace mlir::nn {

/// An importer sets this unit attribute if some runtime of the source format
/// places a convolution's windows, or counts an average pool's elements,
/// otherwise than the op says. The model may go back to that runtime, so a fold
/// must hold under either reading.
constexpr llvm::StringLiteral disputedAttrName = "nn.disputed";

inline bool isDisputed(Operation *op) { return op->hasAttr(disputedAttrName); }

/// An importer sets this unit attribute on an average pool if the source format
/// has no way to say that the padding counts.
constexpr llvm::StringLiteral skipsPaddingAttrName = "nn.always_skips_padding";

} // namespace mlir::nn

#endif // NN_LIB_DIALECT_DISPUTED_H
