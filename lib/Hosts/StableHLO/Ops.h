//===- Ops.h - Reads and creates StableHLO's ops by name ------------------===//

#ifndef NN_LIB_HOSTS_STABLEHLO_OPS_H
#define NN_LIB_HOSTS_STABLEHLO_OPS_H

#include "mlir/IR/Builders.h"
#include "nn/Support/Outcome.h"
#include "llvm/ADT/StringMap.h"

namespace mlir::nn::hosts::hlo {

using Ints = SmallVector<int64_t>;

/// The op's name without "stablehlo.".
StringRef getName(Operation *op);
/// Whether `op` has that many operands and one result, all plain tensors of a
/// known rank.
bool hasSignature(Operation *op, unsigned operands);
Refusal refuseMalformed(Operation *op);

/// An attribute with a list of integers or booleans. Entries beyond 32 bits are
/// refused, so that arithmetic on them cannot overflow.
std::optional<Ints> readInts(Operation *op, StringRef name);
/// The same for `count` entries, which are `fallback` without the attribute.
std::optional<Ints> readInts(Operation *op, StringRef name, size_t count,
                             std::optional<int64_t> fallback = {});
std::optional<int64_t> readInt(Operation *op, StringRef name);
/// Whether `axes` are distinct axes of a tensor of that rank.
bool areAxes(ArrayRef<int64_t> axes, size_t rank);

/// The text of one of StableHLO's own attributes, or "" if there is none. Both
/// the real attribute and an opaque one print as they were parsed.
std::string printAttribute(Operation *op, StringRef name);
/// Each word in such a text, with the numbers that follow it. So `<a = [0, 2],
/// b = 1>` gives a and b. Gives nothing if a word repeats.
llvm::StringMap<Ints> readFields(StringRef text);

/// Sets an inherent attribute.
void setAttribute(Operation *op, StringRef name, Attribute value);
Value create(OpBuilder &builder, Location loc, StringRef name, Type type,
             ValueRange operands, ArrayRef<NamedAttribute> attributes = {});
Value createConstant(OpBuilder &builder, Location loc, ElementsAttr value);
/// `value`, whose axes become `axes`, broadcast to the type of `like`. If that
/// is dynamic, `shape` may give its sizes.
Value createBroadcast(OpBuilder &builder, Location loc, ElementsAttr value,
                      ArrayRef<int64_t> axes, Value like, Value shape = {});

} // namespace mlir::nn::hosts::hlo

#endif // NN_LIB_HOSTS_STABLEHLO_OPS_H
