//===- NodeReducer.h - One sweep over the nodes of an imported model ------===//

#ifndef NN_LIB_TARGET_ONNX_SIMPLIFY_NODEREDUCER_H
#define NN_LIB_TARGET_ONNX_SIMPLIFY_NODEREDUCER_H

#include "Target/ONNX/Simplify/OnnxRules.h"
#include "Target/ONNX/SymbolicSizes.h"

#include <map>

namespace mlir::nn::onnxio {

/// Visits the ops in program order, as the importer did. What it learns of one
/// op's sizes and values thus serves all later ones in the same sweep.
class NodeReducer {
public:
  NodeReducer(Simplifier &simplifier, OnnxRules &rules)
      : simplifier(simplifier), rules(rules) {}
  void visit(Block &block);

private:
  // Each of these tells whether it changed or replaced `op`.
  bool reduce(Operation *op);
  bool inlineBranch(OpaqueOp op);
  bool raise(OpaqueOp op);
  bool removeNoOp(Operation *op);
  bool reuseSizes(Operation *op);
  bool fixReshapeTarget(Operation *op);
  bool keepReducedAxes(Operation *op);

  void inferTypes(Operation *op);
  /// Adds what `type` says to the type of `value`, if its readers allow that.
  void refineType(Value value, Type type);
  /// Refuses values whose types cannot stand for those of the results.
  bool replace(Operation *op, ValueRange values);
  bool haveEqualShapes(Value lhs, Value rhs);
  /// The operand that the result of `op` is known to equal, or null.
  Value findUnchangedOperand(Operation *op);

  Simplifier &simplifier;
  OnnxRules &rules;
  ConstantEvaluator constants{/*allowance=*/1 << 16};
  SymbolicSizes sizes{constants};
  /// By their type and elements, the lists of sizes that dominate the present
  /// op, and the order in which they were added.
  using SizeLists = std::map<std::pair<const void *, Shape>, Value>;
  SizeLists sizeLists;
  SmallVector<SizeLists::iterator> addedLists;
};

} // namespace mlir::nn::onnxio

#endif // NN_LIB_TARGET_ONNX_SIMPLIFY_NODEREDUCER_H
