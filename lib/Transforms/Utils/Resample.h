//===- Resample.h - Resizes with coordinates computed at run time ---------===//

#ifndef NN_LIB_TRANSFORMS_UTILS_RESAMPLE_H
#define NN_LIB_TRANSFORMS_UTILS_RESAMPLE_H

#include "Dialect/Term.h"

namespace mlir::nn {

/// What `ResizedAxis` is for static sizes.
struct ResampledAxis {
  int64_t axis;
  Extent inputs, outputs;
  /// The scale, as a fraction of float scalars. Coordinates have their type.
  Term numerator, denominator;
  /// Scalars, for `tf_crop_and_resize`.
  Term roiStart, roiEnd;
};

/// `axis` of `x` under `scale`, a scalar of f32.
ResampledAxis scaleAxis(TermBuilder &terms, Term x, int64_t axis, Term scale);
/// The `axes` of `x`, resized to `sizes`.
SmallVector<ResampledAxis> fitAxes(TermBuilder &terms, Term x,
                                   ArrayRef<int64_t> axes,
                                   ArrayRef<Extent> sizes, AspectRatio ratio);

/// These take only the modes from `op`. `x` is what `prepareSamples` gives.
Term resampleAxis(TermBuilder &terms, Term x, ResizeOp op,
                  const ResampledAxis &axis);
Term extrapolateAxis(TermBuilder &terms, Term x, ResizeOp op,
                     const ResampledAxis &axis);

/// The input of `op` in the type that it is interpolated in, and the way back
/// but for the cast.
Term prepareSamples(TermBuilder &terms, ResizeOp op);
Term roundSamples(Term x, ResizeOp op);

/// All those steps, with `axes` in the place of the op's sizes and region.
Term resample(TermBuilder &terms, ResizeOp op, ArrayRef<ResampledAxis> axes);

} // namespace mlir::nn

#endif // NN_LIB_TRANSFORMS_UTILS_RESAMPLE_H
