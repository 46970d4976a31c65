//===- Emitter.h - Builds linalg and tensor ops ---------------------------===//

#ifndef NN_LIB_CONVERSION_NNTOLINALG_EMITTER_H
#define NN_LIB_CONVERSION_NNTOLINALG_EMITTER_H

#include "Dialect/Polynomial.h"
#include "Dialect/Term.h"
#include "nn/Dialect/NNSizeOps.h"

namespace mlir::nn::lowering {

inline RankedTensorType getTensorType(Value tensor) {
  return cast<RankedTensorType>(tensor.getType());
}

/// f32 for f16 and bf16, and otherwise `type`.
Type getComputeType(Type type);
/// The arith dialect knows no unsigned types.
Type getSignless(Type type);

/// A builder for the ops that the lowerings share. All integers are signless.
class Emitter : public ImplicitLocOpBuilder {
public:
  using ImplicitLocOpBuilder::ImplicitLocOpBuilder;

  // Scalars.

  Value getNumber(Type type, double number);
  /// The lowest or highest value of an nn element type; infinite for floats.
  Value getExtreme(Type type, bool highest);
  /// Extends or rounds a float. Leaves integers alone.
  Value convertFloat(Value scalar, Type type);
  Value add(Value lhs, Value rhs);
  Value multiply(Value lhs, Value rhs);
  /// `type` is the nn element type, which tells the signedness.
  Value pickExtreme(Type type, bool highest, Value lhs, Value rhs);
  Value compare(Type type, Comparison kind, Value lhs, Value rhs);
  Value select(Value condition, Value onTrue, Value onFalse);
  Value activate(Activation activation, Value scalar);

  // Shapes.

  Size getSize(Value tensor, int64_t axis);
  Sizes getSizes(Value tensor);
  /// These two read a tensor of rank 0.
  Value readScalar(Value tensor) { return nn::readScalar(*this, tensor); }
  Size readSize(Value tensor);
  /// A tensor of rank 0, which those two look through.
  Value pack(Value scalar);
  /// The sizes of the first result of `op`, by its shape rule.
  Sizes getResultSizes(Operation *op, ValueRange operands);
  SmallVector<OpFoldResult> getMixed(ArrayRef<Size> sizes);
  AffineMap getMap(unsigned loops, ArrayRef<int64_t> dims);

  // Checks at run time, in Broadcasts.cpp.

  Value compareSizes(Comparison kind, Size lhs, Size rhs);
  Value either(Value lhs, Value rhs);
  /// A `cf.assert`, unless `condition` is a constant that holds.
  void require(Value condition, const Twine &message);
  /// Names `tensor` in such a message.
  std::string describe(Value tensor) const;
  /// That `own`, a size of `tensor`, is 1 or `size`.
  void requireStretches(Size own, Size size, Value tensor);
  /// That `axis` of `tensor` is not empty, unless `reads` is 0.
  void requireElements(Value tensor, int64_t axis, Size reads);

  // Tensors.

  Value empty(ArrayRef<Size> sizes, Type element);
  Value fill(ArrayRef<Size> sizes, Value scalar);
  Value constant(const Tensor &data);
  /// Says more or less about the shape.
  Value castTo(Value tensor, ArrayRef<int64_t> shape);
  /// With `checks`, another number of elements is an error at run time.
  Value reshape(Value tensor, ArrayRef<Size> sizes, bool checks = false);
  /// Reshapes `count` axes, from `axis` on, to `sizes`. One side has one axis.
  Value replaceAxes(Value tensor, int64_t axis, int64_t count,
                    ArrayRef<Size> sizes);
  Value transpose(Value tensor, ArrayRef<int64_t> permutation);
  Value pad(Value tensor, ArrayRef<Size> low, ArrayRef<Size> high,
            Value scalar);
  /// `steps` are positive, and 1 if left out.
  Value slice(Value tensor, ArrayRef<Size> starts, ArrayRef<Size> counts,
              ArrayRef<Size> steps = {});

  /// A tensor, and how the loops of a linalg op index it.
  struct Access {
    Value tensor;
    AffineMap map;
  };
  using Body = function_ref<Value(ValueRange)>;

  /// A `linalg.generic`. Loops that index no result are reductions. `body` gets
  /// the elements of the inputs, then those of the outputs.
  ValueRange generic(ArrayRef<Access> inputs, ArrayRef<Access> outputs,
                     function_ref<SmallVector<Value>(ValueRange)> body);
  /// A tensor whose elements `body` computes from those of `inputs`. Short
  /// floats arrive as f32, and a float result is rounded to `element`.
  Value map(ArrayRef<Access> inputs, ArrayRef<Size> sizes, Type element,
            Body body);
  /// The same with NumPy's broadcasting.
  Value mapBroadcast(ValueRange inputs, Type element, Body body);
  /// The sizes that `shapes` broadcast to, if they fit.
  Sizes broadcastSizes(ArrayRef<Sizes> shapes);
  /// How loops over `sizes` read `tensor` under NumPy's broadcasting. Checks
  /// that it fits. A dynamic size may turn out to be 1, and needs a gather.
  Access broadcast(Value tensor, ArrayRef<Size> sizes);
  /// `tensor`, broadcast to `sizes`.
  Value stretch(Value tensor, ArrayRef<Size> sizes);
  /// The value of a loop, inside a body.
  Size getLoopIndex(int64_t loop);
  /// A tensor of `sizes`. `locate` turns an index of it into one of `source`.
  Value gather(Value source, ArrayRef<Size> sizes,
               function_ref<void(Sizes &)> locate);
  Value extract(Value tensor, ArrayRef<Size> index);
  /// Applies an activation and rounds to `element`, if that changes anything.
  Value finish(Value tensor, Activation activation, Type element);
  /// What a sum of products starts from: zeros, or `bias` along `axes`.
  Value startSum(ArrayRef<Size> sizes, Type element, Value bias = nullptr,
                 ArrayRef<int64_t> axes = {});

  /// Names the op that is being lowered, in messages.
  std::string subject;
  /// The sizes of that op's operands, and as axis -1 the values of its size
  /// operands. Those that are known to be equal are the same.
  DenseMap<std::pair<Value, int64_t>, Size> operandSizes;
  /// What the analysis of sizes knows of some indices, and of the op's result.
  DenseMap<Value, Polynomial> polynomials;
  ArrayRef<Polynomial> resultPolynomials;
  /// What its operands were called before they were lowered.
  DenseMap<Value, std::string> operandNames;
};

} // namespace mlir::nn::lowering

#endif // NN_LIB_CONVERSION_NNTOLINALG_EMITTER_H
