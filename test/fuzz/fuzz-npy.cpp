//===- fuzz-npy.cpp - Fuzzes the .npy reader ------------------------------===//

#include "Driver/Npy.h"
#include "Fuzzing.h"

using namespace mlir;
using namespace mlir::nn;

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  static fuzz::Session session;
  auto parse = [](StringRef bytes) {
    return parseNpy({bytes.data(), bytes.size()}, session.context);
  };
  Outcome<Tensor> tensor = parse(fuzz::asText(data, size));
  if (!tensor)
    return 0;
  std::string written;
  llvm::raw_string_ostream os(written);
  writeNpy(*tensor, os);
  Outcome<Tensor> again = parse(written);
  session.require(again && again->getType() == tensor->getType() &&
                      again->getBytes() == tensor->getBytes(),
                  "a tensor survives writing and reading");
  return 0;
}
