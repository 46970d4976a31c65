//===- Broadcasts.cpp - Broadcasting, and checks of sizes at run time -----===//
//
// Of two dynamic sizes either may turn out to be 1:
//
//   %size = maxui(%a - 1, %b - 1) + 1
//   cf.assert %a == 1 || %a == %size
//   %stretched = linalg.generic { tensor.extract %x[%a == 1 ? 0 : index] }
//
// Sizes that are known to be equal need none of this.
//
//===----------------------------------------------------------------------===//

#include "Conversion/NNToLinalg/Emitter.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace mlir::nn;
using namespace mlir::nn::lowering;

//===----------------------------------------------------------------------===//
// Checks
//===----------------------------------------------------------------------===//

Value Emitter::compareSizes(Comparison kind, Size lhs, Size rhs) {
  using I = arith::CmpIPredicate;
  // In the order of `Comparison`.
  constexpr I predicates[] = {I::eq, I::ne, I::slt, I::sle};
  Value left = lhs.getValue(*this), right = rhs.getValue(*this);
  return createOrFold<arith::CmpIOp>(predicates[int(kind)], left, right);
}

Value Emitter::either(Value lhs, Value rhs) {
  return createOrFold<arith::OrIOp>(lhs, rhs);
}

void Emitter::require(Value condition, const Twine &message) {
  if (!matchPattern(condition, m_One()))
    cf::AssertOp::create(*this, condition, message.str());
}

std::string Emitter::describe(Value tensor) const {
  auto known = operandNames.find(tensor);
  return known != operandNames.end() ? known->second : "an operand";
}

void Emitter::requireStretches(Size own, Size size, Value tensor) {
  if (own.is(1) || own.isSame(size))
    return;
  Value isOne = compareSizes(Comparison::Equal, own, 1);
  require(either(isOne, compareSizes(Comparison::Equal, own, size)),
          subject + " cannot broadcast " + describe(tensor));
}

void Emitter::requireElements(Value tensor, int64_t axis, Size reads) {
  Size size = getSize(tensor, axis);
  if (size.getStatic() > 0 || reads.is(0))
    return;
  Value hasElements = compareSizes(Comparison::Less, 0, size);
  require(either(hasElements, compareSizes(Comparison::Equal, reads, 0)),
          subject + " reads from axis " + Twine(axis) + " of " +
              describe(tensor) + ", which is empty");
}

//===----------------------------------------------------------------------===//
// Broadcasting
//===----------------------------------------------------------------------===//

Sizes Emitter::broadcastSizes(ArrayRef<Sizes> shapes) {
  Sizes result;
  for (const Sizes &shape : shapes) {
    if (shape.size() > result.size())
      result.insert(result.begin(), shape.size() - result.size(), 1);
    for (auto [known, size] :
         llvm::zip(llvm::reverse(result), llvm::reverse(shape))) {
      if (size.is(1) || size.isSame(known))
        continue;
      if (known.is(1) || size.isStatic()) {
        known = size;
      } else if (!known.isStatic()) {
        // Without a sign, 0 - 1 is the largest number, and 1 - 1 the least.
        Value lhs = (known - 1).getValue(*this),
              rhs = (size - 1).getValue(*this);
        known = Size(*this, arith::MaxUIOp::create(*this, lhs, rhs)) + 1;
      }
    }
  }
  return result;
}

/// Whether `size` was read from that axis of `tensor`.
static bool isSizeOf(Emitter &b, Size size, Value tensor, int64_t axis) {
  auto dim = size.isStatic() ? nullptr
                             : size.getValue(b).getDefiningOp<tensor::DimOp>();
  return dim && dim.getSource() == tensor && dim.getConstantIndex() == axis;
}

Emitter::Access Emitter::broadcast(Value tensor, ArrayRef<Size> sizes) {
  Sizes own = getSizes(tensor), stretched = own;
  size_t skipped = sizes.size() - own.size();
  SmallVector<AffineExpr> exprs;
  SmallVector<Value> isOne(own.size());
  for (auto [axis, size] : llvm::enumerate(sizes.drop_front(skipped))) {
    bool repeats = own[axis].is(1) && !size.is(1);
    exprs.push_back(repeats ? getAffineConstantExpr(0)
                            : getAffineDimExpr(axis + skipped));
    if (own[axis].isStatic() || own[axis].isSame(size) ||
        isSizeOf(*this, size, tensor, axis))
      continue;
    requireStretches(own[axis], size, tensor);
    isOne[axis] = compareSizes(Comparison::Equal, own[axis], 1);
    stretched[axis] = size;
  }
  if (llvm::any_of(isOne, [](Value flag) { return bool(flag); }))
    tensor = gather(tensor, stretched, [&](Sizes &index) {
      for (auto [position, flag] : llvm::zip_equal(index, isOne))
        if (flag)
          position = {*this, select(flag, Size(0).getValue(*this),
                                    position.getValue(*this))};
    });
  return {tensor, AffineMap::get(sizes.size(), 0, exprs, getContext())};
}

/// The scalar in `tensor`, if that holds one alone and was computed from sizes.
static Value unpack(Value tensor) {
  auto packed = tensor.getDefiningOp<tensor::FromElementsOp>();
  return packed && packed.getElements().size() == 1 ? packed.getElements()[0]
                                                    : Value();
}

Value Emitter::stretch(Value tensor, ArrayRef<Size> sizes) {
  if (Value scalar = unpack(tensor))
    return fill(sizes, scalar);
  return map(broadcast(tensor, sizes), sizes, getElementTypeOrSelf(tensor),
             [](ValueRange x) { return x[0]; });
}

Value Emitter::mapBroadcast(ValueRange inputs, Type element, Body body) {
  Sizes sizes = broadcastSizes(llvm::map_to_vector(
      inputs, [&](Value input) { return getSizes(input); }));
  auto widen = [&](Value scalar) {
    return convertFloat(scalar, getComputeType(scalar.getType()));
  };
  // Arithmetic on sizes needs no loop.
  if (sizes.empty() && !element.isUnsignedInteger() &&
      llvm::any_of(inputs, unpack) && llvm::all_of(inputs, [](Value input) {
        return unpack(input) || matchPattern(input, m_Constant());
      })) {
    auto scalars = llvm::map_to_vector(
        inputs, [&](Value input) { return widen(readScalar(input)); });
    return pack(convertFloat(body(scalars), element));
  }

  SmallVector<Access> accesses;
  for (Value input : inputs)
    if (!unpack(input))
      accesses.push_back(broadcast(input, sizes));
  return map(accesses, sizes, element, [&](ValueRange loaded) {
    SmallVector<Value> scalars;
    auto next = loaded.begin();
    for (Value input : inputs)
      scalars.push_back(unpack(input) ? widen(unpack(input)) : *next++);
    return body(scalars);
  });
}
