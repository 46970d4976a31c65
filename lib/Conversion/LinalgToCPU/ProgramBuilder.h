//===- ProgramBuilder.h - Converts a run of ops to kernels ----------------===//

#ifndef NN_LIB_CONVERSION_LINALGTOCPU_PROGRAMBUILDER_H
#define NN_LIB_CONVERSION_LINALGTOCPU_PROGRAMBUILDER_H

#include "CPU/IR/CPUOps.h"
#include "Conversion/LinalgToCPU/LoopNest.h"
#include "Conversion/LinalgToCPU/SizeChecker.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/IRMapping.h"
#include "llvm/ADT/DenseMap.h"

#include <functional>
#include <memory>

namespace mlir::nn::cpu {

/// A tensor before `tensor.pad`, with as many dimensions as after it.
struct Padded {
  View view;
  SymShape low, high;
  TypedAttr value;
};

/// The tensors that are views on a constant, and so need not be passed from one
/// program to the next. The views have no buffer.
using ConstantViews = DenseMap<Value, std::pair<ElementsAttr, View>>;

/// Builds the scalar code of a region, before it is known which kernel gets it.
class BodyBuilder : public ImplicitLocOpBuilder {
public:
  explicit BodyBuilder(Location loc, ArrayRef<SymInt> loops = {});

  Block &getBody() { return *body; }
  /// Gives a constant for a splat.
  Value load(const View &view);
  void store(Value value, const View &view);
  /// Ends the body, and drops what neither `results` nor a store needs.
  void yield(ValueRange results = {});
  void moveTo(Region &region) { region.push_back(body.release()); }

  /// The extents of the loops, for a body that converts scalars.
  SymShape loops;
  /// The scalar in this body for each value of the function.
  IRMapping scalars;

private:
  std::unique_ptr<Block> body;
};

/// The dense memref for a tensor.
MemRefType getBufferType(Type tensor);
/// The one element of a constant buffer, or null.
TypedAttr getSplatValue(Value buffer);

/// Takes ops in order, and keeps a view for each tensor. A `convert` function
/// either gives its op's results their views, or returns false and leaves the
/// op to the next one. Kernels that end up unused are harmless.
class ProgramBuilder {
public:
  /// `isLate` tells the scalars that the host has only after the launch.
  ProgramBuilder(Location loc, TargetAttr target, SizeAnalysis &sizes,
                 ConstantViews &constants, std::function<bool(Value)> isLate);

  /// Whether ops of this kind and these types have kernels at all.
  static bool mayConvert(Operation *op);
  /// For an op that a `SizeChecker` has seen.
  bool convert(Operation *op);
  /// Whether `tensor` exists only inside the program.
  bool computes(Value tensor) const { return computed.contains(tensor); }

  /// A program that is in no module yet, and what it must be given.
  struct Launch {
    OwningOpRef<ProgramOp> program;
    SymShape symbols;
    SmallVector<Value> inputs;
  };
  Launch finish(ArrayRef<Value> results);

private:
  // In ProgramBuilder.cpp.
  /// A tensor from outside becomes an input or a constant.
  View getView(Value tensor);
  void setView(Value tensor, const View &view);
  View getConstant(arith::ConstantOp op);
  Value getBuffer(ElementsAttr value);
  View allocate(Type element, ArrayRef<SymInt> shape,
                ArrayRef<int64_t> order = {});
  View getSplat(TypedAttr value, ArrayRef<SymInt> shape);
  void addMap(ArrayRef<SymInt> loops, BodyBuilder &body);
  /// The order in memory that `view` has unless it is broadcast.
  Shape getOrder(View view) const;

  // In DataMovement.cpp.
  void copy(const View &from, const View &to);
  /// A copy with the given order of dimensions in memory.
  View relayout(const View &view, ArrayRef<int64_t> order = {});
  /// Merges runs of `counts` dimensions, by copying if it must.
  View collapse(const View &view, ArrayRef<int64_t> counts);
  bool convertDataMovement(Operation *op);
  void convertReshape(Operation *op);
  void convertExpand(tensor::ExpandShapeOp op);
  void convertInsertSlice(tensor::InsertSliceOp op);
  void convertConcat(tensor::ConcatOp op);
  bool convertPad(tensor::PadOp op);

  // In Scalars.cpp.
  /// Null if a kernel cannot compute `value`.
  Value convertScalar(Value value, BodyBuilder &body, int depth = 0);
  Value convertExtract(tensor::ExtractOp op, BodyBuilder &body, int depth);
  View layOutTable(tensor::ExtractOp op, const View &table,
                   ArrayRef<SymInt> loops);
  /// How `value` depends on the loops, if it is linear in them and the host
  /// knows its coefficients.
  std::optional<View> getLinear(Value value, BodyBuilder &body);
  Value passScalar(Value value, BodyBuilder &body);

  // In Loops.cpp.
  bool convertElementwise(Operation *op);
  bool convertLinalg(linalg::LinalgOp op);
  bool convertBody(const LoopNest &nest, BodyBuilder &body);
  Shape chooseOrder(Block &body, ArrayRef<int64_t> loops) const;
  void addLoops(const LoopNest &nest, BodyBuilder &body);

  // In Convolution.cpp.
  bool convertConvolution(const LoopNest &nest, Block &body);
  friend class ConvolutionMatcher;

  OwningOpRef<ProgramOp> program;
  SizeAnalysis &sizes;
  ConstantViews &constants;
  std::function<bool(Value)> isLate;
  /// The op that is being converted.
  Operation *current = nullptr;
  /// At the end of the program, with the location of that op.
  ImplicitLocOpBuilder builder;
  /// The tensor for each argument of the program so far.
  SmallVector<Value> inputs;
  DenseMap<Value, View> views;
  /// Row-major copies of the tensors whose rows are looked up.
  DenseMap<Value, View> tables;
  DenseSet<Value> computed;
  /// The tensors that come from a convolution whose windows overlap.
  DenseSet<Value> windowed;
  DenseMap<Value, Padded> paddings;
  DenseMap<Attribute, Value> buffers;
  /// Earlier concatenations, by their first operand.
  DenseMap<Value, tensor::ConcatOp> concats;
};

/// `op` on the scalars that `body` has for its operands.
Value cloneAsScalar(Operation *op, BodyBuilder &body);

} // namespace mlir::nn::cpu

#endif // NN_LIB_CONVERSION_LINALGTOCPU_PROGRAMBUILDER_H
