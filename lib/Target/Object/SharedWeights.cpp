//===- SharedWeights.cpp - One block of weights for several processors ----===//

#include "Target/Object/SharedWeights.h"

#include "CPU/IR/Summary.h"
#include "Support/Memory.h"
#include "llvm/Support/xxhash.h"

namespace mlir::nn::cpu {

LogicalResult SharedWeights::place(ModuleOp module) {
  module.walk([&](ConstantOp constant) {
    if (!constant.getOffset())
      return;
    Tensor data = *Tensor::fromAttribute(constant.getValue());
    ArrayRef<char> bytes = data.getBytes();
    auto [entry, isNew] = entries.try_emplace(
        {data.getType(),
         llvm::xxh3_64bits(StringRef(bytes.data(), bytes.size()))},
        Entry{constant.getValue(), end});
    if (isNew ||
        Tensor::fromAttribute(entry->second.value)->getBytes() != bytes) {
      constant.setOffset(end);
      end += getRoom(constant);
    } else {
      constant.setOffset(entry->second.offset);
    }
    data.dropMappedPages();
  });
  if (end > maxWeightBytes)
    return emitError(module.getLoc(),
                     "the packed weights for all processors take ")
           << formatMebibytes(end) << ", over the limit of "
           << formatMebibytes(maxWeightBytes);
  return success();
}

} // namespace mlir::nn::cpu
