//===- IntegerLayers.h - Integer layers with zero points ------------------===//

#ifndef NN_LIB_TRANSFORMS_UTILS_INTEGERLAYERS_H
#define NN_LIB_TRANSFORMS_UTILS_INTEGERLAYERS_H

#include "Dialect/Term.h"

namespace mlir::nn {

/// The integers `values - zero`. `values` holds signed or unsigned bytes.
/// `zero` has their type and broadcasts to them, or is null for 0.
struct Bytes {
  Term values, zero;
};

inline bool holdsBytes(Term x) { return x && x.getElementType().isInteger(8); }

/// A scale or a zero point, as a scalar if it has one element.
Term squeezeParameter(Term parameter);

/// The exact matrix product, as i32. Neither zero point varies along the axis
/// that is summed over.
Term multiplyIntegers(TermBuilder &terms, Bytes lhs, Bytes rhs);

/// Whether `convolveIntegers` takes the settings of `conv`.
bool hasIntegerForm(ConvOp conv);
/// The exact convolution, as i32, with the window and the groups of `like`. The
/// input's zero point is a scalar, and the filter's a scalar or a vector.
/// `bias` is a vector of i32, or null.
Term convolveIntegers(TermBuilder &terms, ConvOp like, Bytes input,
                      Bytes filter, Term bias);

/// The same integers with `values` of the other signedness, if they do not have
/// this one.
Bytes withSignedness(TermBuilder &terms, Bytes x, bool isSigned);
/// Whether `zero` is null, or is known to be all zeros.
bool isZeroPointAbsent(TermBuilder &terms, Term zero);

} // namespace mlir::nn

#endif // NN_LIB_TRANSFORMS_UTILS_INTEGERLAYERS_H
