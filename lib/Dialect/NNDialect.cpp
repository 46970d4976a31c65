//===- NNDialect.cpp - The nn dialect and its generated ops ---------------===//

#include "nn/Dialect/NNOps.h"

#include "Dialect/FoldModels.h"
#include "mlir/IR/Builders.h"

using namespace mlir;
using namespace mlir::nn;

#include "nn/Dialect/NNDialect.cpp.inc"
#include "nn/Dialect/NNInterfaces.cpp.inc"

static ParseResult parseInts(OpAsmParser &parser, DenseI64ArrayAttr &values) {
  return parser.parseCustomAttributeWithFallback(values, Type());
}

static void printInts(OpAsmPrinter &printer, Operation *,
                      DenseI64ArrayAttr values) {
  printer.printStrippedAttrOrType(values);
}

#define GET_OP_CLASSES
#include "nn/Dialect/NNOps.cpp.inc"

void NNDialect::initialize() {
  addOperations<
#define GET_OP_LIST
#include "nn/Dialect/NNOps.cpp.inc"
      >();
  attachAffineModels(*getContext());
  attachLinearModels(*getContext());
  attachCrossingModels(*getContext());
}

Operation *NNDialect::materializeConstant(OpBuilder &builder, Attribute value,
                                          Type type, Location loc) {
  auto elements = dyn_cast<ElementsAttr>(value);
  if (!elements || elements.getType() != type)
    return nullptr;
  return ConstantOp::create(builder, loc, elements);
}
