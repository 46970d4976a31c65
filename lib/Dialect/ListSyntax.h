//===- ListSyntax.h - The `custom<List>` of the ops' formats --------------===//

#ifndef NN_LIB_DIALECT_LISTSYNTAX_H
#define NN_LIB_DIALECT_LISTSYNTAX_H

#include "mlir/IR/OpImplementation.h"

namespace mlir::nn {

template <typename ListAttr>
ParseResult parseList(OpAsmParser &parser, ListAttr &values) {
  return parser.parseCustomAttributeWithFallback(values, Type());
}

template <typename ListAttr>
void printList(OpAsmPrinter &printer, Operation *, ListAttr values) {
  printer.printStrippedAttrOrType(values);
}

} // namespace mlir::nn

#endif // NN_LIB_DIALECT_LISTSYNTAX_H
