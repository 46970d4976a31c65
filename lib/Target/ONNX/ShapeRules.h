//===- ShapeRules.h - Result shapes of the operators that stay opaque -----===//

#ifndef NN_LIB_TARGET_ONNX_SHAPERULES_H
#define NN_LIB_TARGET_ONNX_SHAPERULES_H

#include "Target/ONNX/Sizes.h"

namespace mlir::nn::onnxio {

using MaybeShape = std::optional<Shape>;

/// What a rule sees.
struct Query {
  MaybeShape getShape(size_t input) {
    return sizes.getShape(node.getInput(input));
  }
  MaybeShape getElements(size_t input) {
    return sizes.getElements(node.getInput(input));
  }
  std::optional<Ints> getList(StringRef name, size_t input) {
    return node.getList(name, input, sizes.constants);
  }
  /// The attribute "axis", within the first input.
  std::optional<int64_t> getAxis(int64_t otherwise) {
    return resolveAxis(node.getInt("axis", otherwise), first.size());
  }

  OpaqueOp op;
  Node node;
  Sizes &sizes;
  /// The first input's shape, for the rules that need it.
  Shape first;
};

struct ShapeRule {
  /// Where the first result's element type comes from.
  enum class Element { First, Second, Bool, Index, Special };

  MaybeShape (*infer)(Query &);
  Element element;
  bool needsFirstShape;
};

/// Null if nothing is known about the node's results.
const ShapeRule *findShapeRule(const Node &node);

} // namespace mlir::nn::onnxio

#endif // NN_LIB_TARGET_ONNX_SHAPERULES_H
