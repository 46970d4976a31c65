//===- Formula.h - What an op computes for each element -------------------===//
//
// A linalg body, an arith or math op and a TOSA elementwise op all read as a
// formula, so one interpreter and one analysis serve them all.
//
//===----------------------------------------------------------------------===//

#ifndef NN_LIB_HOSTS_FORMULA_H
#define NN_LIB_HOSTS_FORMULA_H

#include "mlir/IR/Operation.h"
#include "nn/Support/Tensor.h"
#include "llvm/ADT/BitVector.h"

namespace mlir::nn::hosts {

enum class Opcode {
  /// The element of input `number`.
  Input,
  /// The element of input `number` at the coordinates that the arguments give.
  Lookup,
  /// The coordinate along axis `number`.
  Index,
  Literal,
  Convert,
  Neg,
  Abs,
  Add,
  Sub,
  Mul,
  Div,
  Max,
  Min,
  /// Whether the arguments' `Order` is in the mask `number`.
  Compare,
  Select,
  Assert,
  /// `function` of one or two arguments.
  Call,
  /// Has no effects, and nothing else is known about it.
  Unknown,
};

enum Order { Less = 1, Equal = 2, Greater = 4, Unordered = 8 };

struct Step {
  Opcode opcode;
  /// Null for an assertion.
  Type type;
  /// Earlier steps.
  SmallVector<unsigned, 3> arguments;
  int64_t number = 0;
  double literal = 0;
  double (*function)(double, double) = nullptr;
  /// What the step stands for in a linalg body, if anything.
  Value source;
};

struct FormulaInput {
  /// Stands in `axes` where the coordinate is always 0.
  static constexpr int64_t fixed = -1;

  Value value;
  /// Absent if a body captures the value.
  std::optional<unsigned> operand;
  /// The axis of the result that each of the value's axes follows.
  SmallVector<int64_t> axes;
};

struct Formula {
  Operation *op;
  SmallVector<FormulaInput, 2> inputs;
  SmallVector<Step, 4> steps;
  unsigned result = 0;
  /// Whether a dynamic size that turns out to be 1 broadcasts, as in TOSA.
  bool broadcastsAtRunTime = false;

  /// The steps that `root` needs, itself included, without looking past `stop`.
  BitVector getCone(unsigned root, std::optional<unsigned> stop = {}) const;
  /// The steps that the assertions need, themselves included.
  BitVector getAssertions() const;
  /// The step that `index` only converts, or `index` itself.
  const Step &skipConversions(unsigned index) const;
};

/// Whether `type` is a ranked tensor of floats without an encoding.
bool isFloatTensor(Type type);

/// The body of a structured linalg op on tensors with one result. Inputs have
/// no `axes`, and an `Index` names a loop.
std::optional<Formula> readBody(Operation *op);
/// The formula of an op that computes each element of its result by itself.
std::optional<Formula> readElementwise(Operation *op);

/// One step's values at consecutive points.
using Column = std::vector<double>;

/// Computes the `needed` steps at each point of `shape`, and hands them to
/// `take` in row-major batches. `inputs` may be null where they are not needed,
/// and may have size 1 along any axis. Each step rounds to its type.
Objection interpret(
    const Formula &formula, ArrayRef<Tensor> inputs, ArrayRef<int64_t> shape,
    const BitVector &needed,
    function_ref<void(int64_t offset, int64_t count, ArrayRef<Column>)> take);

/// The smallest shape over which the `needed` steps take all their values: the
/// result's, with 1 along the axes that they do not depend on.
Outcome<SmallVector<int64_t>> getVaryingShape(const Formula &formula,
                                              ArrayRef<Tensor> inputs,
                                              const BitVector &needed);

/// The formula's result over that shape, in at most about `budget` steps.
Outcome<Tensor> evaluateCompactly(const Formula &formula,
                                  ArrayRef<Tensor> inputs, int64_t budget);

} // namespace mlir::nn::hosts

#endif // NN_LIB_HOSTS_FORMULA_H
