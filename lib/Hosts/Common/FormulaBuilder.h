//===- FormulaBuilder.h - Helps a host to write a formula -----------------===//

#ifndef NN_LIB_HOSTS_COMMON_FORMULABUILDER_H
#define NN_LIB_HOSTS_COMMON_FORMULABUILDER_H

#include "Hosts/Common/Formula.h"

namespace mlir::nn::hosts {

/// Whether `type` is a scalar, or a ranked tensor without an encoding.
bool isScalarOrTensor(Type type);

/// The function that "sqrt", "tanh" and so on name in most dialects, or null.
MathFunction getMathFunction(StringRef name);

// Each of these returns the index of the step that it appends.

unsigned appendStep(Formula &formula, Step step);
unsigned appendInput(Formula &formula, FormulaInput input);
/// An unknown step unless `value` is a float or an integer.
unsigned appendLiteral(Formula &formula, Type type, Attribute value);
/// A step with the result type of `op`. It is a comparison if `orders` is not
/// 0, a call if there is a `function`, and otherwise `opcode`.
unsigned appendOpStep(Formula &formula, Operation *op,
                      ArrayRef<unsigned> arguments, Opcode opcode,
                      int64_t orders, MathFunction function);

/// Appends what `op` does to one element of each of `arguments`.
using AppendOp = function_ref<unsigned(Formula &formula, Operation *op,
                                       ArrayRef<unsigned> arguments)>;

/// The formula of an op without a body, whose `operands` are scalars or have
/// the rank of its result. If there is a `permutation`, axis i of the result is
/// axis `permutation[i]` of the operand.
std::optional<Formula> readSingleOp(Operation *op, OperandRange operands,
                                    AppendOp appendOp,
                                    ArrayRef<int32_t> permutation = {});

} // namespace mlir::nn::hosts

#endif // NN_LIB_HOSTS_COMMON_FORMULABUILDER_H
