//===- ProgramBuilder.h - Converts the ops of one function to kernels -----===//

#ifndef NN_LIB_CONVERSION_LINALGTOCPU_PROGRAMBUILDER_H
#define NN_LIB_CONVERSION_LINALGTOCPU_PROGRAMBUILDER_H

#include "CPU/IR/CPUOps.h"
#include "CPU/IR/UniqueFunctions.h"
#include "Conversion/LinalgToCPU/LoopNest.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/IRMapping.h"
#include "llvm/ADT/DenseMap.h"

#include <memory>

namespace mlir::nn::cpu {

/// A tensor before `tensor.pad`, with as many dimensions as after it.
struct Padded {
  View view;
  Shape low, high;
  TypedAttr value;
};

/// Builds the scalar code of a region, before it is known which kernel gets it.
class BodyBuilder : public ImplicitLocOpBuilder {
public:
  explicit BodyBuilder(Location loc);

  Block &getBody() { return *body; }
  /// Gives a constant for a splat.
  Value load(const View &view);
  void store(Value value, const View &view);
  /// Ends the body, and drops what neither `results` nor a store needs.
  void yield(ValueRange results = {});
  void moveTo(Region &region) { region.push_back(body.release()); }

  /// The scalar in this body for each value of the function.
  IRMapping scalars;

private:
  std::unique_ptr<Block> body;
};

/// The dense memref for a tensor.
MemRefType getBufferType(Type tensor);
/// The one element of a constant buffer, or null.
TypedAttr getSplatValue(Value buffer);

/// Visits the ops in order, and keeps a view for each tensor. A `convert`
/// function either gives its op's results their views, or returns false and
/// leaves the op to the next one. Kernels that end up unused are harmless.
class ProgramBuilder {
public:
  ProgramBuilder(ProgramOp program, UniqueFunctions &fallbacks);

  LogicalResult build(func::FuncOp function);

private:
  // In ProgramBuilder.cpp.
  LogicalResult convert(Operation *op);
  LogicalResult convertConstant(arith::ConstantOp op);
  void addFallback(ArrayRef<Operation *> ops, ValueRange results);
  View allocate(Type element, ArrayRef<int64_t> shape,
                ArrayRef<int64_t> order = {});
  View getSplat(TypedAttr value, ArrayRef<int64_t> shape);
  void addMap(ArrayRef<int64_t> sizes, BodyBuilder &body);

  // In DataMovement.cpp.
  void copy(const View &from, const View &to);
  /// A copy with the given order of dimensions in memory.
  View relayout(const View &view, ArrayRef<int64_t> order = {});
  /// Merges runs of `counts` dimensions, by copying if it must.
  View collapse(const View &view, ArrayRef<int64_t> counts);
  bool convertDataMovement(Operation *op);
  bool convertReshape(Operation *op);
  bool convertExtractSlice(tensor::ExtractSliceOp op);
  bool convertInsertSlice(tensor::InsertSliceOp op);
  bool convertConcat(tensor::ConcatOp op);
  bool convertPad(tensor::PadOp op);

  // In Loops.cpp.
  bool convertElementwise(Operation *op);
  bool convertLinalg(linalg::LinalgOp op);
  bool convertBody(const LoopNest &nest, BodyBuilder &body);
  /// Null if a kernel cannot compute `value`.
  Value convertScalar(Value value, BodyBuilder &body, int depth = 0);
  void addLoops(const LoopNest &nest, BodyBuilder &body);

  // In Convolution.cpp.
  bool convertConvolution(const LoopNest &nest, Block &body);
  friend class ConvolutionMatcher;

  ProgramOp program;
  UniqueFunctions &fallbacks;
  /// At the end of the program, with the location of the current op.
  ImplicitLocOpBuilder builder;
  DenseMap<Value, View> views;
  DenseMap<Value, Padded> paddings;
  DenseMap<Attribute, Value> splats;
  /// Earlier concatenations, by their first operand.
  DenseMap<Value, tensor::ConcatOp> concats;
};

} // namespace mlir::nn::cpu

#endif // NN_LIB_CONVERSION_LINALGTOCPU_PROGRAMBUILDER_H
