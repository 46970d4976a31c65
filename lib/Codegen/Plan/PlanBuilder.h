//===- PlanBuilder.h - Reads linalg and tensor ops into a plan ------------===//

#ifndef NN_LIB_CODEGEN_PLAN_PLANBUILDER_H
#define NN_LIB_CODEGEN_PLAN_PLANBUILDER_H

#include "Codegen/Plan/Plan.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "llvm/ADT/DenseMap.h"

#include <optional>

namespace mlir::nn::cpu {

/// `constant + dot(coefficients, loops)`.
struct LinearIndex {
  Shape coefficients;
  int64_t constant = 0;
};

/// A linalg op whose indexing maps are linear, and whose results all have one
/// element for each point of the same `parallel` loops.
struct LoopNest {
  static std::optional<LoopNest> get(linalg::LinalgOp op);

  /// `view`, which belongs to `operand`, with a dimension for each loop.
  View access(OpOperand &operand, const View &view) const;
  /// The inverse: the view of a result, from one over the loops `loops`.
  View getResultView(int64_t result, const View &view,
                     ArrayRef<int64_t> loops) const;

  mutable linalg::LinalgOp op;
  Shape extents, parallel, reduced;
  /// For each dimension of each operand.
  SmallVector<SmallVector<LinearIndex>> indices;
};

/// A tensor before `tensor.pad`, with as many dimensions as after it.
struct Padded {
  View view;
  Shape low, high;
  TypedAttr value;
};

/// Each `read` function either gives its op's results a view, or returns false
/// and leaves the op to the next one. Nodes that end up unused are harmless.
class PlanBuilder {
public:
  PlanBuilder(Plan &plan, const Target &target) : plan(plan), target(target) {}

  LogicalResult build(func::FuncOp function);

private:
  View allocate(Type type, ArrayRef<int64_t> shape,
                ArrayRef<int64_t> order = {});
  View getSplat(TypedAttr value, ArrayRef<int64_t> shape);
  void copy(const View &from, const View &to);
  /// A copy with the given order of dimensions in memory.
  View relayout(const View &view, ArrayRef<int64_t> order = {});
  /// Merges runs of `counts` dimensions, by copying if it must.
  View collapse(const View &view, ArrayRef<int64_t> counts);

  LogicalResult read(Operation *op);
  bool readDataMovement(Operation *op);
  bool readReshape(Operation *op);
  bool readExtractSlice(tensor::ExtractSliceOp op);
  bool readInsertSlice(tensor::InsertSliceOp op);
  bool readConcat(tensor::ConcatOp op);
  bool readPad(tensor::PadOp op);
  LogicalResult readOpaque(ArrayRef<Operation *> ops, ValueRange results);

  // In ReadLinalg.cpp.
  bool readElementwise(Operation *op);
  bool readLinalg(linalg::LinalgOp op);
  std::optional<Formula> readBody(const LoopNest &nest);
  std::optional<int> readScalar(Value value, Formula &formula,
                                DenseMap<Value, int> &terms, int depth = 0);
  void addLoops(const LoopNest &nest, Formula body);

  // In ReadConvolution.cpp.
  bool readConvolution(const LoopNest &nest, const Formula &body);
  friend class ConvolutionReader;

  Plan &plan;
  const Target &target;
  DenseMap<Value, View> views;
  DenseMap<Value, Padded> paddings;
  /// Earlier concatenations, by their first operand.
  DenseMap<Value, tensor::ConcatOp> concats;
};

} // namespace mlir::nn::cpu

#endif // NN_LIB_CODEGEN_PLAN_PLANBUILDER_H
