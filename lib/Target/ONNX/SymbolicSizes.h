//===- SymbolicSizes.h - What is known about dynamic shapes ---------------===//
//
// `x.view(x.size(0), -1)` has a static channel count even if the batch is
// dynamic, but only to one who knows that the two batch sizes are the same. So
// each dynamic size has a symbol, which follows it through ops and through
// tensors that hold shapes.
//
//===----------------------------------------------------------------------===//

#ifndef NN_LIB_TARGET_ONNX_SYMBOLICSIZES_H
#define NN_LIB_TARGET_ONNX_SYMBOLICSIZES_H

#include "Conversion/ONNXToNN/Node.h"

namespace mlir::nn::onnxio {

/// In the shapes here, an entry is a number, a symbol, or `unknownSize`.
/// Symbols are the integers just above that.
constexpr int64_t unknownSize = ShapedType::kDynamic;
inline bool isNumber(int64_t size) { return size > unknownSize / 2; }

class SymbolicSizes {
public:
  explicit SymbolicSizes(ConstantEvaluator &constants) : constants(constants) {}

  /// The shape of `value`, with a symbol for every dynamic size. None if the
  /// value is absent or has no rank.
  std::optional<Shape> getShape(Value value);
  /// Gives `value` a ranked type.
  void setShape(Value value, ArrayRef<int64_t> shape, Type element);
  /// The elements of a short list of integers, as far as they are known. None
  /// if not even their number is.
  std::optional<Shape> getElements(Value value);

  /// Carries symbols, and known elements, from the operands of `op` to its
  /// results, whose types are final.
  void propagate(Operation *op);
  /// The same for the symbols alone.
  void propagateSymbols(Operation *op);
  /// Call this before erasing an op.
  void forget(Operation *op);

  ConstantEvaluator &constants;

private:
  Shape traceShape(Operation *op);
  std::optional<Shape> traceChoice(const Node &where);
  std::optional<Shape> traceElements(Operation *op);

  DenseMap<Value, Shape> shapes, elements;
  int64_t numSymbols = 0;
};

/// NumPy's broadcasting, on the assumption that the shapes do fit.
Shape broadcastSizes(ArrayRef<int64_t> lhs, ArrayRef<int64_t> rhs);

/// The product of two entries of shapes.
int64_t multiply(int64_t lhs, int64_t rhs);

/// The shape that ONNX's Reshape gives for `target`.
Shape traceReshape(const std::optional<Shape> &input, Shape target,
                   bool copiesZeros = true);

} // namespace mlir::nn::onnxio

#endif // NN_LIB_TARGET_ONNX_SYMBOLICSIZES_H
