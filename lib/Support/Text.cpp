//===- Text.cpp - Shows a model's names safely ----------------------------===//

#include "Support/Text.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/ConvertUTF.h"
#include "llvm/Support/Unicode.h"

using namespace mlir;

std::string nn::escapeText(StringRef text, StringRef kept) {
  std::string escaped;
  while (!text.empty()) {
    const llvm::UTF8 *end = text.bytes_begin();
    llvm::UTF32 code = 0;
    bool isShown =
        llvm::convertUTF8Sequence(&end, text.bytes_end(), &code,
                                  llvm::strictConversion) ==
            llvm::conversionOK &&
        (llvm::sys::unicode::isPrintable(code) || kept.contains(text.front()));
    StringRef part = text.take_front(isShown ? end - text.bytes_begin() : 1);
    escaped +=
        isShown ? part.str() : "\\x" + llvm::toHex(part, /*LowerCase=*/true);
    text = text.drop_front(part.size());
  }
  return escaped;
}

std::string nn::quoteNames(ArrayRef<std::string> names) {
  return names.empty() ? "none" : "'" + llvm::join(names, "', '") + "'";
}
