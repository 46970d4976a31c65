//===- ScalarLoops.h - Builds scf loops over the elements of tensors ------===//
//
// Searching and sorting are no loop nests that linalg could hold. They become
// scf ops that pass a tensor from one `tensor.insert` to the next, which
// bufferization turns into stores to one buffer.
//
//===----------------------------------------------------------------------===//

#ifndef NN_LIB_CONVERSION_NNTOLINALG_SCALARLOOPS_H
#define NN_LIB_CONVERSION_NNTOLINALG_SCALARLOOPS_H

#include "Conversion/NNToLinalg/Emitter.h"

namespace mlir::nn::lowering {

/// The values that a loop carries. Each body gives the next ones.
using Carried = SmallVector<Value>;

Carried emitFor(Emitter &b, Size begin, Size end, ValueRange inits,
                function_ref<Carried(Size, ValueRange)> body);
/// A loop for each of `sizes`, the first outermost.
Carried emitNest(Emitter &b, ArrayRef<Size> sizes, ValueRange inits,
                 function_ref<Carried(ArrayRef<Size>, ValueRange)> body);
Carried emitWhile(Emitter &b, ValueRange inits,
                  function_ref<Value(ValueRange)> condition,
                  function_ref<Carried(ValueRange)> body);
/// What `body` gives if `condition` holds, and else `otherwise`.
Carried emitIf(Emitter &b, Value condition, ValueRange otherwise,
               function_ref<Carried()> body);

Value emitInsert(Emitter &b, Value scalar, Value tensor, ArrayRef<Size> index);
Value isBelow(Emitter &b, Size lhs, Size rhs);
Value toI64(Emitter &b, Size size);
Size toSize(Emitter &b, Value integer);
/// Makes it an error if two sizes differ. `what` says why.
void requireEqual(Emitter &b, Size lhs, Size rhs, const Twine &what);

/// An i64 whose signed order is that of `scalar`, whose nn type is `type`, or
/// the reverse of it. NaN is the highest in both. The keys of a type of 32 bits
/// or less fit in 32 bits.
Value getOrderKey(Emitter &b, Type type, Value scalar, bool reverses = false);
/// An i64 that orders by such a short `key`, and then by falling `index`, which
/// is below 2^32.
Value packEntry(Emitter &b, Value key, Size index);
Size unpackIndex(Emitter &b, Value entry);
/// Makes it an error if `size` indices would not fit such entries.
void requirePackable(Emitter &b, Size size);

/// A binary heap in the first `size` elements of a vector of i64. Each method
/// gives the changed vector.
class Heap {
public:
  /// `isAbove` tells whether one entry belongs nearer to the root than another.
  Heap(Emitter &b, std::function<Value(Value, Value)> isAbove)
      : b(b), isAbove(std::move(isAbove)) {}

  Value build(Value entries, Size size);
  Value replaceRoot(Value entries, Size size, Value entry) {
    return sift(entries, size, 0, entry);
  }
  /// Moves the root to the last place, which then is no part of the heap.
  Value pop(Value entries, Size size);
  /// Pops until the heap is gone. The root ends up last.
  Value sort(Value entries, Size size);

private:
  /// Puts `entry` at `place`, or as far below it as it belongs.
  Value sift(Value entries, Size size, Size place, Value entry);

  Emitter &b;
  std::function<Value(Value, Value)> isAbove;
};

} // namespace mlir::nn::lowering

#endif // NN_LIB_CONVERSION_NNTOLINALG_SCALARLOOPS_H
