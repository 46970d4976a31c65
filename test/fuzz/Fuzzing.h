//===- Fuzzing.h - What the fuzz targets share ----------------------------===//

#ifndef NN_TEST_FUZZ_FUZZING_H
#define NN_TEST_FUZZ_FUZZING_H

#include "mlir/IR/MLIRContext.h"
#include "mlir/Support/LLVM.h"
#include "llvm/ADT/Twine.h"

#include <cstdint>
#include <iterator>
#include <random>
#include <string>

// NOLINTBEGIN(readability-identifier-naming): libFuzzer's names.
extern "C" {
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t maxSize,
                               unsigned seed);
size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t maxSize);
}
// NOLINTEND(readability-identifier-naming)

namespace mlir::nn::fuzz {

inline StringRef asText(const uint8_t *data, size_t size) {
  return {reinterpret_cast<const char *>(data), size};
}

/// A context as the tools have it, which keeps its diagnostics to itself.
class Session {
public:
  Session();

  /// Aborts, with the errors so far, unless `promise` holds.
  void require(bool holds, const Twine &promise) const;
  /// A refusal must come with a message. Returns `succeeded`.
  bool checkExplained(bool succeeded) const;

  MLIRContext context{MLIRContext::Threading::DISABLED};

private:
  std::string errors;
};

/// A path in a folder that this process has to itself.
std::string getScratchPath(StringRef name);
/// Puts `bytes` there, and returns the path.
std::string writeScratchFile(StringRef name, StringRef bytes);

/// The choices of a mutator.
class Dice {
public:
  explicit Dice(unsigned seed) : engine(seed) {}

  size_t below(size_t count) { return engine() % count; }
  bool oneIn(size_t count) { return below(count) == 0; }
  template <typename Range>
  auto pick(const Range &choices) {
    return *std::next(std::begin(choices), below(std::size(choices)));
  }
  /// Near `old`, small, or at the edge of a type or a limit.
  int64_t changeInteger(int64_t old);
  double pickFloat();

private:
  std::mt19937 engine;
};

/// Ends a custom mutator: with `mutant` if there is one and it fits, and with a
/// change of plain bytes otherwise.
size_t finishMutation(StringRef mutant, uint8_t *data, size_t size,
                      size_t maxSize);

} // namespace mlir::nn::fuzz

#endif // NN_TEST_FUZZ_FUZZING_H
