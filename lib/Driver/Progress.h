//===- Progress.h - A status line on the terminal -------------------------===//

#ifndef NN_LIB_DRIVER_PROGRESS_H
#define NN_LIB_DRIVER_PROGRESS_H

#include "mlir/Support/LLVM.h"
#include "llvm/ADT/Twine.h"
#include "llvm/Support/raw_ostream.h"

#include <chrono>
#include <utility>

namespace mlir::nn {

/// A line on the terminal that says what is going on, once that takes a while.
class Progress {
public:
  Progress() = default;
  Progress(const Progress &) = delete;
  Progress &operator=(const Progress &) = delete;
  ~Progress() { clear(); }

  /// `isSlow` shows the line at once, for a step that will not report again.
  void show(const Twine &text, bool isSlow = false) {
    using namespace std::chrono_literals;
    if (!isTerminal || (!isSlow && Clock::now() < last + 200ms))
      return;
    llvm::errs() << "\r\x1b[K" << text;
    last = Clock::now();
    isShown = true;
  }
  void clear() {
    if (std::exchange(isShown, false))
      llvm::errs() << "\r\x1b[K";
  }

private:
  using Clock = std::chrono::steady_clock;
  bool isTerminal = llvm::errs().is_displayed();
  bool isShown = false;
  Clock::time_point last = Clock::now();
};

} // namespace mlir::nn

#endif // NN_LIB_DRIVER_PROGRESS_H
