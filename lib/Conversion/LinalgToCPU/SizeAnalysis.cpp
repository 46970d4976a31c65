//===- SizeAnalysis.cpp - The sizes of a function's tensors ---------------===//

#include "Conversion/LinalgToCPU/SizeAnalysis.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "llvm/ADT/TypeSwitch.h"

#include <cmath>

namespace mlir::nn::cpu {

using MaybeSize = std::optional<SymInt>;

bool SizeAnalysis::isFollowed(Type type) {
  return type.isIndex() || type.isSignlessInteger(64) ||
         type.isSignlessInteger(1);
}

/// Whether `number` is small enough to go on computing with.
static bool isManageable(const SymInt &number) {
  constexpr size_t maxTerms = 24, maxDegree = 6;
  return number.getTerms().size() <= maxTerms &&
         llvm::all_of(number.getTerms(), [](const SymInt::Term &term) {
           return term.symbols.size() <= maxDegree &&
                  std::abs(double(term.coefficient)) <= 0x1p42;
         });
}

SymInt SizeAnalysis::get(OpFoldResult scalar) {
  auto value = dyn_cast<Value>(scalar);
  if (std::optional<int64_t> constant = getConstantIntValue(scalar))
    return value && value.getType().isInteger(1) ? *constant & 1 : *constant;
  if (auto found = scalars.find(value); found != scalars.end())
    return found->second;
  Operation *op = value.getDefiningOp();
  MaybeSize number = op ? follow(op) : std::nullopt;
  if (!number || !isManageable(*number))
    number = getOpaque(value);
  return scalars[value] = *number;
}

MaybeSize SizeAnalysis::followAffine(AffineExpr expr, ValueRange operands,
                                     unsigned numDims) {
  if (auto constant = dyn_cast<AffineConstantExpr>(expr))
    return constant.getValue();
  if (auto dim = dyn_cast<AffineDimExpr>(expr))
    return get(operands[dim.getPosition()]);
  if (auto symbol = dyn_cast<AffineSymbolExpr>(expr))
    return get(operands[numDims + symbol.getPosition()]);
  auto binary = cast<AffineBinaryOpExpr>(expr);
  MaybeSize a = followAffine(binary.getLHS(), operands, numDims);
  MaybeSize b = followAffine(binary.getRHS(), operands, numDims);
  if (!a || !b)
    return std::nullopt;
  if (expr.getKind() == AffineExprKind::Add)
    return *a + *b;
  if (expr.getKind() == AffineExprKind::Mul)
    return *a * *b;
  MaybeSize quotient = floorDiv(
      expr.getKind() == AffineExprKind::CeilDiv ? *a + *b - 1 : *a, *b);
  return quotient && expr.getKind() == AffineExprKind::Mod ? *a - *quotient * *b
                                                           : quotient;
}

MaybeSize SizeAnalysis::divide(Operation *op) {
  SymInt a = get(op->getOperand(0)), b = get(op->getOperand(1));
  MaybeSize quotient;
  bool areSizes = isNonNegative(a) && isNonNegative(b);
  if (isa<arith::DivSIOp, arith::RemSIOp>(op) && !areSizes)
    quotient =
        a.isConstant() && b.isConstant() ? a.getQuotient(b) : a.divide(b);
  else if (isa<arith::CeilDivSIOp>(op) ||
           (isa<arith::CeilDivUIOp>(op) && areSizes))
    quotient =
        a.divide(b) || !isNonNegative(b) ? a.divide(b) : floorDiv(a + b - 1, b);
  else if (isa<arith::FloorDivSIOp>(op) || areSizes)
    quotient = floorDiv(a, b);
  if (quotient && isa<arith::RemSIOp, arith::RemUIOp>(op))
    return a - *quotient * b;
  return quotient;
}

MaybeSize SizeAnalysis::followSelect(Operation *op) {
  SymInt condition = get(op->getOperand(0));
  SymInt a = get(op->getOperand(1)), b = get(op->getOperand(2));
  // A broadcast reads element 0 where the size is 1. As a product, that index
  // is still linear in the loop.
  auto loop = op->getOperand(2).getDefiningOp<linalg::IndexOp>();
  if (!loop || a != 0)
    return select(condition, a, b);
  auto nest = cast<linalg::LinalgOp>(loop->getParentOp());
  Value operand;
  unsigned dim = 0;
  if (nest.hasPureTensorSemantics() &&
      succeeded(
          nest.mapIterationSpaceDimToOperandDim(loop.getDim(), operand, dim)) &&
      condition == equal(getShape(operand)[dim], 1))
    return b;
  return negate(condition) * b;
}

MaybeSize SizeAnalysis::follow(Operation *op) {
  if (auto dim = dyn_cast<tensor::DimOp>(op)) {
    auto type = dyn_cast<RankedTensorType>(dim.getSource().getType());
    std::optional<int64_t> index = dim.getConstantIndex();
    if (!type || !index || uint64_t(*index) >= uint64_t(type.getRank()))
      return std::nullopt;
    return getShape(dim.getSource())[*index];
  }
  if (op->getNumResults() != 1 ||
      !llvm::all_of(op->getOperandTypes(), isFollowed))
    return std::nullopt;
  if (auto apply = dyn_cast<affine::AffineApplyOp>(op))
    return followAffine(apply.getMap().getResult(0), op->getOperands(),
                        apply.getMap().getNumDims());
  if (isa<arith::SelectOp>(op))
    return followSelect(op);
  if (!isa_and_present<arith::ArithDialect>(op->getDialect()) ||
      op->getNumOperands() == 0)
    return std::nullopt;

  SymInt a = get(op->getOperand(0)), b = get(op->getOperands().back());
  using Switch = llvm::TypeSwitch<Operation *, MaybeSize>;
  if (op->getOperand(0).getType().isInteger(1))
    return Switch(op)
        .Case([&](arith::AndIOp) { return min(a, b); })
        .Case([&](arith::OrIOp) { return max(a, b); })
        .Case([&](arith::XOrIOp) { return equal(a + b, 1); })
        .Case<arith::ExtUIOp, arith::IndexCastUIOp>([&](auto) { return a; })
        .Default(std::nullopt);
  if (auto compare = dyn_cast<arith::CmpIOp>(op)) {
    using Predicate = arith::CmpIPredicate;
    Predicate predicate = compare.getPredicate();
    if (predicate == Predicate::eq || predicate == Predicate::ne)
      return predicate == Predicate::eq ? equal(a, b) : negate(equal(a, b));
    if (predicate == Predicate::slt || predicate == Predicate::sge)
      return predicate == Predicate::slt ? less(a, b) : negate(less(a, b));
    if (predicate == Predicate::sgt || predicate == Predicate::sle)
      return predicate == Predicate::sgt ? less(b, a) : negate(less(b, a));
  }
  if (op->getResult(0).getType().isInteger(1))
    return std::nullopt;
  return Switch(op)
      .Case<arith::IndexCastOp, arith::IndexCastUIOp>([&](auto) { return a; })
      .Case([&](arith::AddIOp) { return a + b; })
      .Case([&](arith::SubIOp) { return a - b; })
      .Case([&](arith::MulIOp) { return a * b; })
      .Case([&](arith::MinSIOp) { return min(a, b); })
      .Case([&](arith::MaxSIOp) { return max(a, b); })
      .Case([&](arith::MaxUIOp) { return broadcast(a + 1, b + 1) - 1; })
      .Case<arith::DivSIOp, arith::DivUIOp, arith::FloorDivSIOp,
            arith::CeilDivSIOp, arith::CeilDivUIOp, arith::RemSIOp,
            arith::RemUIOp>([&](auto) { return divide(op); })
      .Default(std::nullopt);
}

/// The first tensor that `tensor` is an update of, and so has the shape of.
static Value getUpdated(Value tensor) {
  while (auto result = dyn_cast<OpResult>(tensor)) {
    if (auto update =
            dyn_cast<DestinationStyleOpInterface>(result.getOwner())) {
      tensor = update.getTiedOpOperand(result)->get();
      continue;
    }
    auto loop = dyn_cast<scf::ForOp>(result.getOwner());
    unsigned number = result.getResultNumber();
    if (!loop || getUpdated(loop.getYieldedValues()[number]) !=
                     loop.getRegionIterArg(number))
      break;
    tensor = loop.getInitArgs()[number];
  }
  return tensor;
}

/// The sizes that no op of a program has set.
SymShape SizeAnalysis::inferShape(Value tensor) {
  if (Value first = getUpdated(tensor); first != tensor)
    return getShape(first);
  SymShape typical;
  if (auto argument = dyn_cast<BlockArgument>(tensor)) {
    auto loop = dyn_cast<scf::ForOp>(argument.getOwner()->getParentOp());
    if (OpOperand *init = loop ? loop.getTiedLoopInit(argument) : nullptr) {
      typical = getShape(init->get());
      if (getUpdated(loop.getTiedLoopYieldedValue(argument)->get()) == tensor)
        return typical;
    }
  } else if (auto branch = tensor.getDefiningOp<scf::IfOp>()) {
    unsigned number = cast<OpResult>(tensor).getResultNumber();
    typical = getShape(branch.thenYield().getOperand(number));
    if (typical == getShape(branch.elseYield().getOperand(number)))
      return typical;
  }
  SymShape shape;
  for (auto [dim, size] :
       llvm::enumerate(cast<ShapedType>(tensor.getType()).getShape()))
    shape.push_back(ShapedType::isStatic(size)
                        ? size
                        : getDim(tensor, dim,
                                 typical.empty() ? typicalOpaque
                                                 : getTypical(typical[dim])));
  return shape;
}

SymShape SizeAnalysis::getShape(Value tensor) {
  auto type = cast<ShapedType>(tensor.getType());
  if (type.hasStaticShape())
    return toSymShape(type.getShape());
  if (auto found = shapes.find(tensor); found != shapes.end())
    return found->second;
  SymShape shape = inferShape(tensor);
  return shapes[tensor] = shape;
}

} // namespace mlir::nn::cpu
