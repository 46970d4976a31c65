//===- BFloat.c - Rounds to bfloat16 --------------------------------------===//
//
// LLVM calls these, and libgcc has them only from version 13.
//
//===----------------------------------------------------------------------===//

#include <stdint.h>

__attribute__((used)) static __bf16 __truncsfbf2(float x) {
  uint32_t bits = __builtin_bit_cast(uint32_t, x), high = bits >> 16;
  uint16_t rounded =
      __builtin_isnan(x) ? high | 64 : (bits + 0x7fff + (high & 1)) >> 16;
  return __builtin_bit_cast(__bf16, rounded);
}

/// Goes through a float that is odd if inexact, and so rounds only once.
__attribute__((used)) static __bf16 __truncdfbf2(double x) {
  float near = x;
  uint32_t bits = __builtin_bit_cast(uint32_t, near);
  bits -= __builtin_fabs(near) > __builtin_fabs(x);
  bits |= __builtin_islessgreater((double)near, x);
  return __truncsfbf2(__builtin_bit_cast(float, bits));
}
