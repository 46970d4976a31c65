//===- Folders.cpp - Ops whose result is a value that exists already ------===//
//
//   %one = nn.constant dense<1.0> : tensor<f32>
//   %y = nn.mul %x, %one
//
// folds to %x. Every fold is exact, for infinities and -0 too, and a NaN stays
// a NaN. So x + 0 does not fold for floats: it turns -0 into +0. No folder
// computes with a constant or copies a large one.
//
//===----------------------------------------------------------------------===//

#include "nn/Dialect/NNOps.h"

#include "llvm/ADT/TypeSwitch.h"

#include <cmath>

using namespace mlir;
using namespace mlir::nn;

/// `value`, if it `isEqual` to the result of `op` and has its type.
static OpFoldResult foldTo(Operation *op, Value value, bool isEqual = true) {
  if (isEqual && value.getType() == op->getResult(0).getType())
    return value;
  return {};
}

/// Whether broadcasting against `other` leaves `shape` as it is, whatever its
/// dynamic sizes turn out to be.
static bool absorbsBroadcast(ArrayRef<int64_t> shape, ArrayRef<int64_t> other) {
  return other.size() <= shape.size() &&
         llvm::all_of_zip(shape.take_back(other.size()), other,
                          [](int64_t size, int64_t otherSize) {
                            return otherSize == 1 || otherSize == size;
                          });
}

//===----------------------------------------------------------------------===//
// Data movement
//===----------------------------------------------------------------------===//

/// A splat stays one under an op that only picks and moves elements.
static OpFoldResult foldSplat(Operation *op, Attribute input) {
  auto splat = dyn_cast_if_present<SplatElementsAttr>(input);
  auto type = cast<ShapedType>(op->getResult(0).getType());
  if (!splat || !type.hasStaticShape() || type.getNumElements() == 0)
    return {};
  return splat.resizeSplat(type);
}

OpFoldResult IdentityOp::fold(FoldAdaptor) { return foldTo(*this, getInput()); }

OpFoldResult ReshapeOp::fold(FoldAdaptor adaptor) {
  RankedTensorType type = getType();
  auto dense = dyn_cast_if_present<DenseElementsAttr>(adaptor.getInput());
  if (dense && type.hasStaticShape() &&
      (dense.isSplat() || dense.size() <= Tensor::maxInlineElements))
    return dense.reshape(type);

  // Between equal types, the element count settles one size that is not copied.
  int64_t open = 0;
  for (auto [size, entry] : llvm::zip_equal(type.getShape(), getShape()))
    open += ShapedType::isDynamic(size) && entry != 0;
  return foldTo(*this, getInput(),
                open <= (llvm::is_contained(type.getShape(), 0) ? 0 : 1));
}

OpFoldResult TransposeOp::fold(FoldAdaptor adaptor) {
  if (llvm::is_sorted(getPermutation()))
    return foldTo(*this, getInput());
  return foldSplat(*this, adaptor.getInput());
}

OpFoldResult ConcatOp::fold(FoldAdaptor) {
  return foldTo(*this, getInputs()[0], getInputs().size() == 1);
}

LogicalResult SplitOp::fold(FoldAdaptor,
                            SmallVectorImpl<OpFoldResult> &results) {
  OpFoldResult whole = foldTo(*this, getInput(), getNumResults() == 1);
  if (whole)
    results.push_back(whole);
  return success(!results.empty());
}

OpFoldResult SliceOp::fold(FoldAdaptor adaptor) {
  auto takesAll = [&](int64_t axis) {
    // What takes all of the longest possible axis takes all of any.
    int64_t size = getInput().getType().getDimSize(axis);
    size = ShapedType::isDynamic(size) ? maxElements : size;
    Range range = getRange(axis, size);
    return range.count == size && (range.step == 1 || size <= 1);
  };
  if (llvm::all_of(getAxes(), takesAll))
    return foldTo(*this, getInput());
  return foldSplat(*this, adaptor.getInput());
}

OpFoldResult PadOp::fold(FoldAdaptor) {
  return foldTo(*this, getInput(),
                llvm::all_of(getPads(), [](int64_t pad) { return pad == 0; }));
}

OpFoldResult BroadcastOp::fold(FoldAdaptor) {
  return foldTo(*this, getInput(),
                absorbsBroadcast(getInput().getType().getShape(), getShape()));
}

OpFoldResult CastOp::fold(FoldAdaptor) { return foldTo(*this, getInput()); }

//===----------------------------------------------------------------------===//
// Arithmetic
//===----------------------------------------------------------------------===//

/// `x`, if the other operand of `op` is a constant that holds only `neutral`.
/// For floats, the sign of a zero counts.
static OpFoldResult foldNeutral(ActivatedOpInterface op, Value x,
                                Attribute other, double neutral) {
  if (!other || op.getActivation() != Activation::None)
    return {};
  Outcome<Tensor> data = Tensor::fromAttribute(other);
  if (!data || !absorbsBroadcast(cast<ShapedType>(x.getType()).getShape(),
                                 data->getShape()))
    return {};
  bool isFloat = isa<FloatType>(data->getElementType());
  auto isNeutral = [&](int64_t index) {
    double value = data->getDouble(index);
    return value == neutral &&
           (!isFloat || std::signbit(value) == std::signbit(neutral));
  };
  int64_t stored = data->isSplat() ? 1 : data->getNumElements();
  return foldTo(op, x, llvm::all_of(llvm::seq(stored), isNeutral));
}

template <typename OpT>
static OpFoldResult foldCommutative(OpT op, typename OpT::FoldAdaptor adaptor,
                                    double neutral) {
  if (OpFoldResult x = foldNeutral(op, op.getLhs(), adaptor.getRhs(), neutral))
    return x;
  return foldNeutral(op, op.getRhs(), adaptor.getLhs(), neutral);
}

OpFoldResult AddOp::fold(FoldAdaptor adaptor) {
  return foldCommutative(*this, adaptor, -0.0);
}

OpFoldResult SubOp::fold(FoldAdaptor adaptor) {
  return foldNeutral(*this, getLhs(), adaptor.getRhs(), 0.0);
}

OpFoldResult MulOp::fold(FoldAdaptor adaptor) {
  return foldCommutative(*this, adaptor, 1);
}

OpFoldResult DivOp::fold(FoldAdaptor adaptor) {
  return foldNeutral(*this, getLhs(), adaptor.getRhs(), 1);
}

OpFoldResult AddNOp::fold(FoldAdaptor) {
  return foldTo(*this, getInputs()[0],
                getNumOperands() == 1 && getActivation() == Activation::None);
}

OpFoldResult NegOp::fold(FoldAdaptor) {
  auto inner = getInput().getDefiningOp<NegOp>();
  return inner ? foldTo(*this, inner.getInput()) : nullptr;
}

OpFoldResult CombineOp::fold(FoldAdaptor) {
  bool picks = getKind() == BinaryKind::Min || getKind() == BinaryKind::Max;
  return foldTo(*this, getLhs(), picks && getLhs() == getRhs());
}

OpFoldResult ApplyOp::fold(FoldAdaptor) {
  auto rounds = [](ApplyOp op) {
    return llvm::is_contained(
        {UnaryKind::Floor, UnaryKind::Ceil, UnaryKind::Round}, op.getKind());
  };
  auto isAbs = [](ApplyOp op) { return op.getKind() == UnaryKind::Abs; };
  auto inner = getInput().getDefiningOp<ApplyOp>();
  return foldTo(*this, getInput(),
                inner && ((rounds(*this) && rounds(inner)) ||
                          (isAbs(*this) && isAbs(inner))));
}

/// The clamp that `value` comes from, as an op of its own or fused.
static Activation getLastActivation(Value value) {
  if (!value.getDefiningOp())
    return Activation::None;
  return TypeSwitch<Operation *, Activation>(value.getDefiningOp())
      .Case([](ReluOp) { return Activation::Relu; })
      .Case([](Relu6Op) { return Activation::Relu6; })
      .Case([](ReluN1To1Op) { return Activation::ReluN1To1; })
      .Case([](ActivatedOpInterface op) { return op.getActivation(); })
      .Default(Activation::None);
}

OpFoldResult ReluOp::fold(FoldAdaptor) {
  Activation last = getLastActivation(getInput());
  return foldTo(*this, getInput(),
                last == Activation::Relu || last == Activation::Relu6);
}

OpFoldResult Relu6Op::fold(FoldAdaptor) {
  return foldTo(*this, getInput(),
                getLastActivation(getInput()) == Activation::Relu6);
}

OpFoldResult ReluN1To1Op::fold(FoldAdaptor) {
  return foldTo(*this, getInput(),
                getLastActivation(getInput()) == Activation::ReluN1To1);
}
