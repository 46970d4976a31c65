//===- DotProducts.h - The instructions that multiply narrow types --------===//
//
// Each adds the products of a few neighbouring elements of two vectors to one
// 32-bit lane of a third. No sum ever saturates.
//
//===----------------------------------------------------------------------===//

#ifndef NN_LIB_CPU_IR_DOTPRODUCTS_H
#define NN_LIB_CPU_IR_DOTPRODUCTS_H

#include "CPU/IR/CPUOps.h"

namespace mlir::nn::cpu {

struct DotProduct {
  enum Instruction {
    /// Plain multiplications and additions.
    None,
    /// Pairs of i16. The weights are extended as they are loaded.
    Pmaddwd,
    /// Four unsigned bytes by four signed ones. The first adds each pair in 16
    /// bits, and so needs weights that are packed for a span.
    Pmaddubsw,
    Vpdpbusd,
    Usdot,
    /// Four signed bytes by four signed ones.
    Sdot,
    /// Pairs of bf16.
    Vdpbf16ps,
    Bfdot,
  };

  Instruction instruction = None;
  /// The products that go into a lane.
  int64_t depth = 1;
  /// What the target needs beyond its `cpu`.
  StringRef extension;
};

inline bool isX86(TargetAttr target) {
  return target.getCpu().starts_with("x86-64");
}
/// Whether the target is x86-64-v2 or later, and so has SSSE3 and SSE4.1.
inline bool hasX86V2(TargetAttr target) {
  return target.getCpu().starts_with("x86-64-v");
}
bool hasExtension(TargetAttr target, StringRef name);

/// The target's instruction for these types, if it has one.
DotProduct findDotProduct(TargetAttr target, Type input, bool isUnsigned,
                          Type weights, Type sum);
/// The same for the types of `op`, if vectors of `lanes` suit the instruction.
DotProduct findDotProduct(ConvOpInterface op, int64_t lanes);
/// The one that a scheduled kernel runs on.
DotProduct getScheduledDotProduct(ConvOpInterface op);

/// Whether the inputs, weights and sums of `op` are all f32.
bool multipliesFloats(ConvOpInterface op);

/// Whether a step can load several channels of the input, and of the weights
/// once they are packed.
bool suitsDotProducts(ConvOpInterface op);

/// With more steps in 16 bits, their inputs and weights would crowd the sums
/// out of the registers.
constexpr int64_t maxSpan = 2;
/// Whether `op` has the types of `Pmaddubsw`.
bool suitsSpans(ConvOpInterface op);
/// Whether the target of `op` has that instruction for vectors of `lanes`.
bool hasPmaddubsw(ConvOpInterface op, int64_t lanes);

} // namespace mlir::nn::cpu

#endif // NN_LIB_CPU_IR_DOTPRODUCTS_H
