//===- Formula.h - Scalar work at each point of a loop nest ---------------===//

#ifndef NN_LIB_CODEGEN_PLAN_FORMULA_H
#define NN_LIB_CODEGEN_PLAN_FORMULA_H

#include "Codegen/Plan/View.h"
#include "mlir/IR/BuiltinAttributes.h"
#include "llvm/ADT/STLFunctionalExtras.h"

#include <vector>

namespace mlir::nn::cpu {

/// One scalar value of a formula.
struct Term {
  enum Kind {
    /// `attribute`.
    Constant,
    /// The element of `view` at the current point.
    Load,
    /// The address, as an index, of the current point in `view`, which has no
    /// buffer. In this form a `linalg.index` survives any change of the loops.
    Index,
    /// The element of `view` at the indices `operands`.
    Gather,
    /// The kernel's accumulator `number`.
    Accumulator,
    /// The elementwise op `name` on `operands`, with the dictionary
    /// `attribute`.
    Apply
  };

  /// Whether `view` has the shape of the loop nest.
  bool followsLoops() const { return kind == Load || kind == Index; }
  bool operator==(const Term &other) const;

  Kind kind;
  Type type;
  View view;
  SmallVector<int, 3> operands;
  Attribute attribute;
  StringRef name;
  int number = 0;
};

/// A linalg body with its operands' addressing, or several after fusion. Terms
/// are known by their position, and come after their operands.
struct Formula {
  struct Store {
    int term;
    View view;
  };

  /// A formula whose result is the element of `view`.
  static Formula getLoad(const View &view);

  /// These return the position of the new term, or of an equal one.
  int add(const Term &term);
  /// Gives a constant term for a splat.
  int addLoad(const View &view);
  int addConstant(TypedAttr value);
  int addAccumulator(Type type, int number = 0);
  int addApply(StringRef name, Type type, ArrayRef<int> operands,
               DictionaryAttr attributes = {});

  /// Adds the terms of `other` and returns their new positions. `replace` may
  /// answer with a position to use for a term.
  SmallVector<int>
  append(const Formula &other,
         function_ref<std::optional<int>(const Term &)> replace = nullptr);
  /// Drops the terms that no store or result needs.
  void prune();

  /// The view that the result is loaded from, if that is all there is to do.
  const View *getPlainLoad() const;
  /// Whether all it does is to store one loaded element.
  bool isCopy() const;
  int64_t countApplies() const;
  /// The views that have the shape of the loop nest, stores first.
  SmallVector<View *> getLoopViews();
  SmallVector<const View *> getLoopViews() const;

  std::vector<Term> terms;
  SmallVector<Store, 1> stores;
  /// What the kernel takes from the formula.
  SmallVector<int, 1> results;
};

/// The value `x` for which the op `name` gives `y` from `x` and any `y`. Null
/// unless the op is associative and commutative.
TypedAttr getIdentity(StringRef name, Type type);

/// If the one result is `accumulator op x` for an op with an identity, and `x`
/// is free of the accumulator, returns the position of `x`.
std::optional<int> getReducedTerm(const Formula &formula);

} // namespace mlir::nn::cpu

#endif // NN_LIB_CODEGEN_PLAN_FORMULA_H
