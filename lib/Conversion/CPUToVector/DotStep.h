//===- DotStep.h - One step of a sum of products --------------------------===//

#ifndef NN_LIB_CONVERSION_CPUTOVECTOR_DOTSTEP_H
#define NN_LIB_CONVERSION_CPUTOVECTOR_DOTSTEP_H

#include "CPU/IR/DotProducts.h"
#include "Conversion/CPUToVector/Emitter.h"

namespace mlir::nn::cpu {

/// Adds to each lane of a sum the products of `depth` inputs, which all lanes
/// share, with `depth` weights of its own. Without an instruction, the same
/// memory is read by code that any processor runs.
struct DotStep : DotProduct {
  /// That of a scheduled kernel.
  static DotStep get(Emitter &e, ConvOpInterface op, int64_t lanes);

  /// `count` neighbouring inputs, which may be fewer than `depth`.
  Value loadInputs(Emitter &e, const Pointer &first, int64_t count) const;
  Value loadWeights(Emitter &e, const Pointer &first) const;
  /// Takes the inputs and weights of one step, or of up to `span`.
  Value accumulate(Emitter &e, ArrayRef<Value> inputs, ArrayRef<Value> weights,
                   Value sum) const;

  /// Whether the instruction sees each input as 128 less than it is. The sums
  /// must then lose what `getOffsetInputs` gives with the same weights.
  bool offsetsInputs() const { return instruction == Sdot && isUnsigned; }
  Value getOffsetInputs(Emitter &e) const;

  /// From `lanes` sums to an accumulator, and back.
  Value start(Emitter &e, Value sum) const;
  Value finish(Emitter &e, Value sum) const;

  int64_t lanes = 0;
  bool isUnsigned = false;
  /// The steps that `Pmaddubsw` adds in 16 bits.
  int64_t span = 1;
  /// Whether the only sum keeps a lane for each of the `depth` products.
  bool spreads = false;
};

} // namespace mlir::nn::cpu

#endif // NN_LIB_CONVERSION_CPUTOVECTOR_DOTSTEP_H
