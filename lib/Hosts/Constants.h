//===- Constants.h - Constants as hosts spell them ------------------------===//
//
// A bias or a scale often arrives filled or broadcast to the size of the data,
// which may be huge or dynamic. It is read here without that expansion.
//
//===----------------------------------------------------------------------===//

#ifndef NN_LIB_HOSTS_CONSTANTS_H
#define NN_LIB_HOSTS_CONSTANTS_H

#include "Hosts/Formula.h"
#include "mlir/IR/Builders.h"
#include "nn/Interfaces/ConstantEvaluator.h"

namespace mlir::nn::hosts {

/// Whether the elements of `value` are constant, even if its shape is not.
bool hasConstantElements(Value value, ConstantEvaluator &constants);
/// Those elements, perhaps with size 1 along the axes where they repeat.
Outcome<Tensor> readElements(Value value, ConstantEvaluator &constants);
/// The value that all elements of `value` share, if there is one.
std::optional<double> readUniform(Value value, ConstantEvaluator &constants);

/// The constant inputs that the `needed` steps read. The others are null.
Outcome<SmallVector<Tensor>> readInputs(const Formula &formula,
                                        const BitVector &needed,
                                        ConstantEvaluator &constants);

/// The tensor of `shape` whose element at c is element `offset + c . strides`
/// of `source`.
Tensor gather(const Tensor &source, ArrayRef<int64_t> shape, int64_t offset,
              ArrayRef<int64_t> strides);
/// Repeats `source` along its axes of size 1, within `budget` elements.
Outcome<Tensor> broadcastTo(const Tensor &source, ArrayRef<int64_t> shape,
                            int64_t budget);
/// A slice with a static result, unless it reaches outside `source`.
Outcome<Tensor> slice(const Tensor &source, ArrayRef<int64_t> starts,
                      ArrayRef<int64_t> sizes, ArrayRef<int64_t> steps,
                      int64_t budget);
Outcome<Tensor> concatenate(ArrayRef<Tensor> parts, int64_t axis,
                            ArrayRef<int64_t> shape, int64_t budget);
Outcome<Tensor> reshape(const Tensor &source, ArrayRef<int64_t> shape);

ElementsAttr makeAttribute(ArrayRef<int64_t> shape, Type elementType,
                           ArrayRef<double> values);
/// `value`, behind a tensor.cast if it has another type.
Value castTo(OpBuilder &builder, Location loc, Type type, Value value);

} // namespace mlir::nn::hosts

#endif // NN_LIB_HOSTS_CONSTANTS_H
