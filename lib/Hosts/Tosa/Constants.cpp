//===- Constants.cpp - Creates and reads TOSA's constants -----------------===//

#include "Hosts/Tosa/Tosa.h"
#include "mlir/Dialect/Tosa/IR/TosaOps.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace mlir::nn;
using namespace mlir::nn::hosts;

Value hosts::createTosaConstant(OpBuilder &builder, Operation *user,
                                ElementsAttr value) {
  return tosa::ConstOp::create(builder, user->getLoc(), value.getType(), value);
}

void hosts::setTosaConstant(RewriterBase &rewriter, Operation *op,
                            unsigned operand, ElementsAttr value) {
  Value constant = createTosaConstant(rewriter, op, value);
  rewriter.modifyOpInPlace(op, [&] { op->setOperand(operand, constant); });
}

Value hosts::createTosaShape(OpBuilder &builder, Operation *user,
                             ArrayRef<int64_t> sizes) {
  return tosa::ConstShapeOp::create(
      builder, user->getLoc(),
      tosa::shapeType::get(builder.getContext(), sizes.size()),
      builder.getIndexTensorAttr(sizes));
}

std::optional<SmallVector<int64_t>> hosts::readTosaShape(Value shape) {
  DenseIntElementsAttr values;
  if (!matchPattern(shape, m_Constant(&values)))
    return std::nullopt;
  return llvm::to_vector(values.getValues<int64_t>());
}
