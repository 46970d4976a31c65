//===- Outcome.h - A result, or the reason why there is none --------------===//

#ifndef NN_SUPPORT_OUTCOME_H
#define NN_SUPPORT_OUTCOME_H

#include "mlir/Support/LLVM.h"
#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/ADT/Twine.h"

#include <optional>
#include <string>
#include <variant>

namespace mlir {
class Operation;

namespace nn {

/// Names an op for the user, as in "nn.max_pool 'pool1'".
using OpDescriber = llvm::function_ref<std::string(Operation *)>;

/// The op's kind, followed by the name in its location if it has one.
std::string describeOp(Operation *op);

/// Why something cannot be done. A refusal is an answer, not an error.
struct Refusal {
  /// In `reason`, "{op}" stands for `blocker`.
  explicit Refusal(const Twine &reason, Operation *blocker = nullptr)
      : reason(reason.str()), blocker(blocker) {}

  /// The reason, with the blocker's name filled in.
  std::string str(OpDescriber describe = describeOp) const;

  /// A lower-case clause without a full stop.
  std::string reason;
  /// The op in the way, if one is to blame.
  Operation *blocker;
};

/// The answer of a check: empty when all is well.
using Objection = std::optional<Refusal>;

/// A `T`, or a refusal.
template <typename T>
class [[nodiscard]] Outcome {
public:
  Outcome(T value) : state(std::move(value)) {}
  Outcome(Refusal refusal) : state(std::move(refusal)) {}

  explicit operator bool() const { return state.index() == 0; }
  T &operator*() { return std::get<0>(state); }
  const T &operator*() const { return std::get<0>(state); }
  T *operator->() { return &**this; }
  const T *operator->() const { return &**this; }
  const Refusal &getRefusal() const { return std::get<1>(state); }

private:
  std::variant<T, Refusal> state;
};

} // namespace nn
} // namespace mlir

#endif // NN_SUPPORT_OUTCOME_H
