//===- SizeArithmetic.h - The ops that compute a size at run time ---------===//

#ifndef NN_LIB_CPU_IR_SIZEARITHMETIC_H
#define NN_LIB_CPU_IR_SIZEARITHMETIC_H

#include "CPU/IR/SymInt.h"
#include "mlir/IR/Builders.h"

namespace mlir::nn::cpu {

using SymbolValues = function_ref<Value(unsigned)>;

/// `size` as a value of `type`, which is also that of the symbols.
Value computeAt(ImplicitLocOpBuilder &builder, const SymInt &size, Type type,
                SymbolValues getSymbol);

/// An i1 that says whether the terms of `size` add up to less than 2^56,
/// without their signs. The symbols are i64.
Value isCountableAt(ImplicitLocOpBuilder &builder, const SymInt &size,
                    SymbolValues getSymbol);

} // namespace mlir::nn::cpu

#endif // NN_LIB_CPU_IR_SIZEARITHMETIC_H
