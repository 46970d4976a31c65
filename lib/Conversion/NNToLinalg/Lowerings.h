//===- Lowerings.h - The lowering of each nn op ---------------------------===//
//
// `lower` gets the op's operands with signless integers, and returns such
// results. Their types may say more or less about the shape than the op's.
//
//===----------------------------------------------------------------------===//

#ifndef NN_LIB_CONVERSION_NNTOLINALG_LOWERINGS_H
#define NN_LIB_CONVERSION_NNTOLINALG_LOWERINGS_H

#include "Conversion/NNToLinalg/Emitter.h"
#include "mlir/IR/PatternMatch.h"
#include "nn/Dialect/NNIntegerOps.h"

namespace mlir::nn {
class SizeAnalysis;
} // namespace mlir::nn

namespace mlir::nn::lowering {

// Patterns.cpp

/// Whether `op` is an nn op that `replaceWithLinalg` takes.
bool hasLowering(Operation *op);
/// `tensor` with the type `element`, which differs at most in its signedness.
Value changeSignedness(Emitter &b, Value tensor, Type element);

/// What is known of an op's operands before anything is lowered.
struct OperandFacts {
  /// The sizes of each operand, or its value if it is a size operand.
  SmallVector<SmallVector<Polynomial, 0>, 0> sizes;
  SmallVector<std::string, 0> names;
  /// The sizes of the result of an `nn.reshape`.
  SmallVector<Polynomial, 0> result;
};
/// Empty if all is static.
OperandFacts getOperandFacts(Operation *op, SizeAnalysis &analysis);
void replaceWithLinalg(RewriterBase &rewriter, Operation *op,
                       const OperandFacts &facts);

// EvaluateConstants.cpp

/// Inline if `data` is small or a splat, and a resource otherwise.
TypedAttr storeConstant(const Tensor &data);
/// What `--nn-evaluate-constants` does.
void evaluateConstants(Operation *root);
/// The value of a constant op, or the null tensor.
Tensor matchConstant(Value value);

// Bits.cpp

/// Any op of NNBitOps.td.
Value lowerBits(Emitter &b, Operation *op, ValueRange operands);

// Elementwise.cpp

/// Any op whose results depend only on the operands' elements at that place.
Value lowerElementwise(Emitter &b, Operation *op, ValueRange operands);
Value lower(Emitter &b, BiasAddOp op, ValueRange operands);
Value lower(Emitter &b, AddNOp op, ValueRange operands);
Value lower(Emitter &b, BatchNormOp op, ValueRange operands);

// Movement.cpp

Value lower(Emitter &b, ConstantOp op, ValueRange operands);
Value lower(Emitter &b, ReshapeOp op, ValueRange operands);
Value lower(Emitter &b, TransposeOp op, ValueRange operands);
Value lower(Emitter &b, BroadcastOp op, ValueRange operands);
Value lower(Emitter &b, ConcatOp op, ValueRange operands);
SmallVector<Value> lower(Emitter &b, SplitOp op, ValueRange operands);
Value lower(Emitter &b, SliceOp op, ValueRange operands);
Value lower(Emitter &b, PadOp op, ValueRange operands);
Value lower(Emitter &b, GatherOp op, ValueRange operands);
/// `pads` are as in `nn.pad`, and `fill` is a scalar.
Value padTensor(Emitter &b, Value input, ArrayRef<Size> pads, PadMode mode,
                Value fill);

// Sizes.cpp

Value lower(Emitter &b, SizeOp op, ValueRange operands);
Value lower(Emitter &b, ExtractOp op, ValueRange operands);
Value lower(Emitter &b, FromElementsOp op, ValueRange operands);
Value lower(Emitter &b, IotaOp op, ValueRange operands);
Value lower(Emitter &b, DynamicReshapeOp op, ValueRange operands);
Value lower(Emitter &b, DynamicBroadcastOp op, ValueRange operands);
Value lower(Emitter &b, DynamicSliceOp op, ValueRange operands);
Value lower(Emitter &b, DynamicPadOp op, ValueRange operands);
Value lower(Emitter &b, AccumulateOp op, ValueRange operands);
SmallVector<Value> lower(Emitter &b, AssertOp op, ValueRange operands);

// Windows.cpp

Value lower(Emitter &b, ConvOp op, ValueRange operands);
Value lower(Emitter &b, IntegerConvOp op, ValueRange operands);
Value lower(Emitter &b, MaxPoolOp op, ValueRange operands);
Value lower(Emitter &b, AvgPoolOp op, ValueRange operands);
/// Whether a window may lie wholly in the padding.
bool mayHaveEmptyWindow(MaxPoolOp op);

// ConvTranspose.cpp

/// Leaves an `nn.conv`, and nn ops that rearrange the weights for it.
Value lower(Emitter &b, ConvTransposeOp op, ValueRange operands);

// Products.cpp

Value lower(Emitter &b, MatMulOp op, ValueRange operands);
Value lower(Emitter &b, IntegerMatMulOp op, ValueRange operands);
Value lower(Emitter &b, DenseOp op, ValueRange operands);
/// The product, as i32, of an unsigned with a signed byte.
Value multiplyBytes(Emitter &b, Value lhs, Value rhs);

// Reductions.cpp

Value lower(Emitter &b, MeanOp op, ValueRange operands);
Value lower(Emitter &b, ReduceOp op, ValueRange operands);

} // namespace mlir::nn::lowering

#endif // NN_LIB_CONVERSION_NNTOLINALG_LOWERINGS_H
