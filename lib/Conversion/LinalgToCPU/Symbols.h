//===- Symbols.h - Integer arithmetic as polynomials ----------------------===//
//
// What is no polynomial becomes a symbol, and the same expression always the
// same one. So the height after a padded 3x3 convolution of stride 2, and after
// a 1x1 of stride 2, are both the symbol for `floorDiv(h + 1, 2)`.
//
//===----------------------------------------------------------------------===//

#ifndef NN_LIB_CONVERSION_LINALGTOCPU_SYMBOLS_H
#define NN_LIB_CONVERSION_LINALGTOCPU_SYMBOLS_H

#include "CPU/IR/SymInt.h"
#include "mlir/IR/Builders.h"

#include <map>

namespace mlir::nn::cpu {

/// What a size is taken to be if nothing says more.
constexpr int64_t typicalOpaque = 128;

/// The symbols of one function. A condition is 0 or 1.
class Symbols {
public:
  /// A scalar that is not followed any further, of any sign.
  SymInt getOpaque(Value scalar);
  SymInt getDim(Value tensor, int64_t dim, int64_t typical);

  SymInt min(const SymInt &a, const SymInt &b);
  SymInt max(const SymInt &a, const SymInt &b);
  /// A symbol for the maximum of `number` and 0.
  SymInt getUnsigned(const SymInt &number);
  /// The unsigned maximum of `a - 1` and `b - 1`, plus 1.
  SymInt broadcast(const SymInt &a, const SymInt &b);
  /// None unless `divisor` divides `a` or is certain not to be negative.
  std::optional<SymInt> floorDiv(const SymInt &a, const SymInt &divisor);
  SymInt select(const SymInt &condition, const SymInt &a, const SymInt &b);
  SymInt less(const SymInt &a, const SymInt &b);
  SymInt equal(const SymInt &a, const SymInt &b);
  SymInt negate(const SymInt &condition);
  /// Whether computing `size` cannot overflow.
  SymInt isCountable(const SymInt &size);

  /// Notes a condition that holds from here to the end of `region`.
  void assume(const SymInt &condition, Region *region);
  bool holds(const SymInt &condition) const;
  /// Says where the following questions are asked.
  void setScope(Region *region) { scope = region; }

  bool isNonNegative(const SymInt &number) const;
  /// Whether no symbol can be negative, as in a program.
  bool hasUnsignedSymbols(const SymInt &number) const;
  /// Whether `predicate` holds for all values that `number` is computed from.
  bool allSources(const SymInt &number,
                  function_ref<bool(Value)> predicate) const;
  /// `number` if each condition among its factors holds.
  SymInt withoutConditions(const SymInt &number) const;
  /// `number` without the symbols that are known to equal sums of earlier ones.
  SymInt substituteEqual(const SymInt &number) const;
  /// A stride without the factors that say whether `extent` is broadcast. Those
  /// are 0 only if it is 1, and then no step is taken.
  SymInt withoutBroadcast(const SymInt &stride, const SymInt &extent) const;
  int64_t getTypical(const SymInt &number) const;

  /// Computes `number` as an index, or `condition` as an i1.
  Value materialize(ImplicitLocOpBuilder &builder, const SymInt &number);
  Value materializeCondition(ImplicitLocOpBuilder &builder,
                             const SymInt &condition);

private:
  enum class Kind {
    Opaque,
    Dim,
    Min,
    Max,
    Broadcast,
    FloorDiv,
    Select,
    Less,
    Equal,
    Countable
  };
  enum class Range { Any, NonNegative, Condition };
  struct Symbol {
    Kind kind;
    SymShape operands;
    Range range;
    int64_t typical;
    /// The scalar or the tensor that it stands for.
    Value source;
  };
  struct Order {
    bool operator()(const SymInt &a, const SymInt &b) const {
      return SymInt::isBefore(a, b);
    }
    bool operator()(const Symbol &a, const Symbol &b) const;
  };

  SymInt intern(const Symbol &symbol);
  /// The symbol that `number` is, if it is one of that kind.
  const Symbol *match(const SymInt &number, Kind kind) const;
  Range getRange(const SymInt &number) const;
  bool isAtMost(const SymInt &a, const SymInt &b) const;
  /// The operands of an associative, commutative and idempotent `kind`.
  SymShape gather(Kind kind, const SymInt &a, const SymInt &b) const;
  SymInt getExtreme(Kind kind, const SymInt &a, const SymInt &b);
  Value compute(ImplicitLocOpBuilder &builder, unsigned number);

  std::vector<Symbol> symbols;
  std::map<Symbol, unsigned, Order> numbers;
  std::map<SymInt, Region *, Order> assumptions;
  /// For a symbol, what it equals, and the condition that says so.
  DenseMap<unsigned, std::pair<SymInt, SymInt>> equalities;
  std::map<SymInt, Value, Order> computed;
  Region *scope = nullptr;
};

} // namespace mlir::nn::cpu

#endif // NN_LIB_CONVERSION_LINALGTOCPU_SYMBOLS_H
