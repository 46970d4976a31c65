//===- Formulas.h - What the rules of the larger operators share ----------===//

#ifndef NN_LIB_CONVERSION_ONNXTONN_FORMULAS_H
#define NN_LIB_CONVERSION_ONNXTONN_FORMULAS_H

#include "Conversion/ONNXToNN/Expansion.h"

namespace mlir::nn::onnxio {

using Terms = SmallVector<Term>;

// Other operators.

/// The first output of the operator `kind`, as the newest opset defines it.
Term applyOperator(Expansion &e, StringRef kind, ArrayRef<Term> inputs,
                   ArrayRef<NamedAttribute> settings = {});
NamedAttribute makeSetting(Expansion &e, StringRef name, int64_t value);
Term multiplyMatrices(Expansion &e, Term lhs, Term rhs);
/// `OpT` is one of the binary ops in NNBitOps.td.
template <typename OpT>
Term applyToBits(Expansion &e, Term lhs, Term rhs) {
  if (!lhs || !rhs)
    return {};
  return e.finish(OpT::create(e.builder, lhs.getValue().getType(),
                              lhs.getValue(), rhs.getValue()));
}

// Checks. Those that return false have failed the expansion. An input that is
// left out passes them.

/// Whether the inputs are floats of one type.
bool checkFloats(Expansion &e, ArrayRef<size_t> inputs);
/// Whether the input has i32 or i64 elements.
bool checkIndexType(Expansion &e, size_t input);
bool checkRank(Expansion &e, size_t input, int64_t rank);
/// Requires a condition on the sizes of an input.
void requireFit(Expansion &e, size_t input, Condition fits);
bool checkShape(Expansion &e, size_t input, ArrayRef<Extent> shape);
/// Whether `x`, which comes from `input`, broadcasts to `shape` and no further.
bool checkBroadcast(Expansion &e, size_t input, Term x, ArrayRef<Extent> shape);
/// `x` as i64, after requiring that it lies in [0, end). It comes from `input`.
Term requireBelow(Expansion &e, size_t input, Term x, Extent end);
/// The position of a string attribute's value among `choices`. The first is the
/// default.
std::optional<size_t> getChoice(Expansion &e, StringRef name,
                                ArrayRef<StringRef> choices);

// Formulas.

/// `size` as a scalar of the element type of `like`.
inline Term getNumberLike(Expansion &e, Extent size, Term like) {
  return e.scalar(size).cast(like.getElementType());
}
inline Term insertAxis(Term x, int64_t axis) {
  return x.reshapeAxes(axis, 0, 1);
}
inline Term appendAxis(Term x) { return insertAxis(x, x.getRank()); }
/// Position `index` of `axis`, without that axis.
inline Term pickSlice(Term x, int64_t axis, int64_t index) {
  return x.slice(axis, index, index + 1).squeeze(axis);
}
Term moveAxis(Term x, int64_t from, int64_t to);
/// Splits `axis`, which comes from `input`, into `count` equal parts.
Term splitAxis(Expansion &e, size_t input, Term x, int64_t axis, Extent count);
Term padAxisBy(Term x, int64_t axis, Extent before, Extent after,
               Term fill = {});
/// `x[b, index[b, j]]` for each b and j. The indices are in range.
Term pickRows(Expansion &e, Term x, Term index);
/// From the states and one slice of each input, gives the next states and then
/// the slices to stack.
using ScanStep = function_ref<Terms(ArrayRef<Term>, ArrayRef<Term>)>;
/// The last states, and then the stacks. An input after the first may be null,
/// and then its slices are. Without a step, a stack's dynamic sizes are 0.
Terms scanFirstAxis(Expansion &e, ArrayRef<Term> states, ArrayRef<Term> inputs,
                    size_t numStacks, ScanStep step, bool isBackward = false);

// Windows.

/// The node's strides, dilations and pads around `kernel`.
std::optional<Window> getExplicitWindow(Expansion &e, ArrayRef<int64_t> kernel);
/// How many such windows fit into `size`, which must hold one.
Extent countWindows(Expansion &e, const WindowAxis &axis, Extent size);
/// For each spatial axis, the position that each tap of each window reads. They
/// broadcast to the sizes `outputs`, followed by those of the kernel.
SmallVector<Term> locateTaps(Expansion &e, const Window &window,
                             ArrayRef<Extent> inputs, ArrayRef<Extent> outputs);

} // namespace mlir::nn::onnxio

#endif // NN_LIB_CONVERSION_ONNXTONN_FORMULAS_H
