//===- Scalars.cpp - The values that the body of a kernel uses ------------===//

#include "Conversion/LinalgToCPU/ProgramBuilder.h"

#include "CPU/IR/Body.h"
#include "mlir/IR/TypeUtilities.h"

namespace mlir::nn::cpu {

Value cloneAsScalar(Operation *op, BodyBuilder &body) {
  Operation *copy = body.clone(*op, body.scalars);
  copy->setDiscardableAttrs(ArrayRef<NamedAttribute>());
  Value result = copy->getResult(0);
  result.setType(getElementTypeOrSelf(result));
  return result;
}

static bool isInside(Value value, Operation *op) {
  return op->isAncestor(value.getParentRegion()->getParentOp());
}

std::optional<View> ProgramBuilder::getLinear(Value value, BodyBuilder &body) {
  View index{nullptr, sizes.get(value), body.loops,
             SymShape(body.loops.size())};
  if (auto nest = dyn_cast<linalg::LinalgOp>(current)) {
    for (auto loop : nest.getBlock()->getOps<linalg::IndexOp>()) {
      SymInt counter = sizes.get(loop.getResult());
      SymInt stride = index.offset.getQuotient(counter);
      index.offset = index.offset - stride * counter;
      index.strides[loop.getDim()] += stride;
    }
  }
  auto isKnown = [&](const SymInt &number) {
    return sizes.hasUnsignedSymbols(number) &&
           sizes.allSources(number, [&](Value source) {
             return !isInside(source, current) && !isLate(source) &&
                    !computes(source);
           });
  };
  if (!isKnown(index.offset) || !llvm::all_of(index.strides, isKnown))
    return std::nullopt;
  return index.withShape(body.loops);
}

/// Where whole rows are looked up, and about as many as there are, it is worth
/// making them contiguous first.
View ProgramBuilder::layOutTable(tensor::ExtractOp op, const View &table,
                                 ArrayRef<SymInt> loops) {
  if (table.getRank() != 2 || table.isContiguous(1) ||
      isConstant(table.buffer) ||
      !op.getIndices().back().getDefiningOp<linalg::IndexOp>() ||
      sizes.getTypical(table.shape.back()) < program->getTarget().getLanes() ||
      sizes.getTypical(product(loops)) <
          sizes.getTypical(table.getNumElements()))
    return table;
  auto [known, isNew] = tables.try_emplace(op.getTensor());
  if (isNew)
    known->second = relayout(table);
  return known->second;
}

Value ProgramBuilder::convertExtract(tensor::ExtractOp op, BodyBuilder &body,
                                     int depth) {
  if (!isTensorOfNumbers(op.getTensor().getType()) ||
      isInside(op.getTensor(), current))
    return nullptr;
  View table = getView(op.getTensor());
  SizeChecker checker(sizes, current);

  // With dynamic sizes, this is how linalg spells a broadcast.
  if (!table.isStatic() || !areConstant(body.loops)) {
    auto indices = llvm::map_to_vector<4>(
        op.getIndices(), [&](Value index) { return getLinear(index, body); });
    if (!llvm::is_contained(indices, std::nullopt)) {
      View view{table.buffer, table.offset, body.loops,
                SymShape(body.loops.size())};
      for (auto [index, size, stride] :
           llvm::zip(indices, table.shape, table.strides)) {
        if (!checker.requireWithin(*index, size))
          return nullptr;
        view.offset += index->offset * stride;
        for (auto [sum, step] : llvm::zip(view.strides, index->strides))
          sum += step * stride;
      }
      return body.load(view);
    }
  }

  // An empty table has no nearest element.
  View first{nullptr, 0, body.loops, SymShape(body.loops.size())};
  if (!checker.requireWithin(first, table.getNumElements()))
    return nullptr;
  table = layOutTable(op, table, body.loops);
  SmallVector<Value> indices;
  for (Value index : op.getIndices())
    if (!indices.emplace_back(convertScalar(index, body, depth + 1)))
      return nullptr;
  return GatherOp::create(body, getScalarType(op.getType()), table.buffer,
                          getViewAttr(body.getContext(), table), indices);
}

/// Hands a scalar of the host to the kernel, in a tensor.
Value ProgramBuilder::passScalar(Value value, BodyBuilder &body) {
  OpBuilder host(current);
  Value tensor = tensor::FromElementsOp::create(
      host, value.getLoc(), RankedTensorType::get({}, value.getType()), value);
  return body.load(
      {getView(tensor).buffer, 0, body.loops, SymShape(body.loops.size())});
}

Value ProgramBuilder::convertScalar(Value value, BodyBuilder &body, int depth) {
  if (Value known = body.scalars.lookupOrNull(value))
    return known;
  constexpr int maxDepth = 256;
  if (depth > maxDepth || !Tensor::supportsElementType(value.getType()))
    return nullptr;
  Operation *op = value.getDefiningOp();
  bool isConstant = isa_and_present<arith::ConstantOp>(op);
  bool isHosts = !isInside(value, current) && !isLate(value);
  bool changesSign = isa_and_present<UnrealizedConversionCastOp>(op) &&
                     op->getNumOperands() == 1 && value.getType().isInteger() &&
                     op->getOperand(0).getType().isInteger(
                         value.getType().getIntOrFloatBitWidth());
  bool isCloned = isConstant || changesSign || (op && isLanewise(op));
  std::optional<View> size =
      value.getType().isIndex() && !isConstant && (isHosts || !isCloned)
          ? getLinear(value, body)
          : std::nullopt;
  Value result;
  if (size) {
    result = IndexOp::create(body, value.getType(),
                             getViewAttr(body.getContext(), *size));
  } else if (auto extract = dyn_cast_if_present<tensor::ExtractOp>(op);
             extract && !isHosts) {
    result = convertExtract(extract, body, depth);
  } else if (isHosts && !isConstant) {
    result = passScalar(value, body);
  } else if (isCloned) {
    for (Value operand : op->getOperands())
      if (!convertScalar(operand, body, depth + 1))
        return nullptr;
    result = changesSign ? body.scalars.lookup(op->getOperand(0))
                         : cloneAsScalar(op, body);
  }
  if (result)
    body.scalars.map(value, result);
  return result;
}

} // namespace mlir::nn::cpu
