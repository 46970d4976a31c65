//===- Patterns.h - The local folds, for a host's own pattern sets --------===//
//
// These leave unused constants behind, which the greedy driver erases. The
// folds that look across the graph are no patterns: see Folds.h.
//
//===----------------------------------------------------------------------===//

#ifndef NN_TRANSFORMS_PATTERNS_H
#define NN_TRANSFORMS_PATTERNS_H

#include "mlir/IR/PatternMatch.h"

namespace mlir::nn {

/// Any op with `AffineOpInterface` goes into the linear or affine op that it
/// directly follows, in any dialect. Each application rounds the weights anew.
/// It may replace that earlier op, which the greedy driver allows and
/// `walkAndApplyPatterns` does not.
void populateFoldAffinePatterns(RewritePatternSet &patterns);

/// nn.bias_add goes into a conv, a dense or another nn.bias_add.
void populateFuseBiasAddPatterns(RewritePatternSet &patterns);
/// nn.add or nn.sub with a constant goes into the same.
void populateFuseAddSubPatterns(RewritePatternSet &patterns);
/// An activation goes into the conv, dense or arithmetic op before it.
void populateFuseActivationPatterns(RewritePatternSet &patterns);
/// A zero nn.pad goes into the conv after it.
void populateFusePadPatterns(RewritePatternSet &patterns);
/// A constant nn.batch_norm becomes an nn.mul and an nn.add.
void populateResolveBatchNormPatterns(RewritePatternSet &patterns);

} // namespace mlir::nn

#endif // NN_TRANSFORMS_PATTERNS_H
