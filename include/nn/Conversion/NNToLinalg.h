//===- NNToLinalg.h - Patterns that lower nn ops to linalg ----------------===//

#ifndef NN_CONVERSION_NNTOLINALG_H
#define NN_CONVERSION_NNTOLINALG_H

namespace mlir {
class RewritePatternSet;

namespace nn {

/// Adds patterns that lower every nn op but `nn.opaque`, for a dialect
/// conversion or for the greedy driver. No type changes. They include those of
/// `populateDecomposePatterns`, and so leave a resize that needs a dynamic
/// size.
///
/// They create ops of linalg, tensor, arith, math and scf, which the caller
/// must have loaded. Unsigned elements also need
/// `builtin.unrealized_conversion_cast` to be legal. Unlike
/// `--convert-nn-to-linalg`, they do not evaluate constant subgraphs: run
/// `--nn-evaluate-constants` first for that.
void populateNNToLinalgConversionPatterns(RewritePatternSet &patterns);

} // namespace nn
} // namespace mlir

#endif // NN_CONVERSION_NNTOLINALG_H
