//===- Formula.h - What an op computes for each element -------------------===//
//
// A `Formula` is a list of scalar steps in SSA form, in no particular dialect.
// A linalg.generic with the body
//
//   %0 = arith.mulf %x, %s               0: Input 0      3: Literal 0.0
//   %1 = arith.maximumf %0, %zero        1: Input 1      4: Max 2, 3
//   linalg.yield %1                      2: Mul 0, 1
//
// reads as the steps on the right, and a tosa.mul as the first three. Each host
// only translates its elementwise ops into this form (HostInterface.h). One
// interpreter then computes constants for all of them (Interpreter.h), and one
// analysis finds their scales and shifts (Analysis.h).
//
//===----------------------------------------------------------------------===//

#ifndef NN_LIB_HOSTS_COMMON_FORMULA_H
#define NN_LIB_HOSTS_COMMON_FORMULA_H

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

/// The outcomes of a comparison, as bits.
enum Order { Less = 1, Equal = 2, Greater = 4, Unordered = 8 };

using MathFunction = double (*)(double, double);

struct Step {
  Opcode opcode;
  /// Null for an assertion.
  Type type;
  /// Earlier steps.
  SmallVector<unsigned, 3> arguments;
  int64_t number = 0;
  double literal = 0;
  MathFunction function = nullptr;
  /// What the step stands for in a linalg body, if anything.
  Value source;
};

struct FormulaInput {
  /// The entry in `axes` for an axis whose coordinate is always 0.
  static constexpr int64_t fixed = -1;

  Value value;
  /// The operand's number. Absent if a body captures the value from outside.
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

  /// The steps that `root` depends on, itself included, without looking past
  /// `stop`.
  BitVector getBackwardSlice(unsigned root,
                             std::optional<unsigned> stop = {}) const;
  /// The steps that the assertions need, themselves included.
  BitVector getAssertions() const;
  /// The first step at or before `index` that is no conversion.
  const Step &skipConversions(unsigned index) const;
};

/// Whether `type` is a ranked tensor of floats without an encoding.
bool isFloatTensor(Type type);

/// The formula of an op of any host that computes each element of its result
/// independently.
std::optional<Formula> readElementwise(Operation *op);

} // namespace mlir::nn::hosts

#endif // NN_LIB_HOSTS_COMMON_FORMULA_H
