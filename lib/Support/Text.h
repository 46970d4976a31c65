//===- Text.h - Shows a model's names safely ------------------------------===//

#ifndef NN_LIB_SUPPORT_TEXT_H
#define NN_LIB_SUPPORT_TEXT_H

#include "mlir/Support/LLVM.h"
#include "llvm/ADT/StringRef.h"

#include <string>

namespace mlir::nn {

/// `text`, with `\xNN` for each byte that is not part of a printable UTF-8
/// character, so that it cannot steer a terminal or forge a line. The ASCII
/// characters in `kept` stay. Escaping twice changes nothing more.
std::string escapeText(StringRef text, StringRef kept = "");

/// As in "'a', 'b'".
std::string quoteNames(ArrayRef<std::string> names);

} // namespace mlir::nn

#endif // NN_LIB_SUPPORT_TEXT_H
