//===- Floats.c - Float arithmetic that processors may lack ---------------===//
//
// LLVM calls these, and a library that LLD links has no libgcc to find them in.
//
//===----------------------------------------------------------------------===//

#include "System.h"

HOT __bf16 __truncsfbf2(float x) {
  uint32_t bits = __builtin_bit_cast(uint32_t, x), high = bits >> 16;
  uint16_t rounded =
      __builtin_isnan(x) ? high | 64 : (bits + 0x7fff + (high & 1)) >> 16;
  return __builtin_bit_cast(__bf16, rounded);
}

/// Goes through a float that is odd if inexact, and so rounds only once.
HOT __bf16 __truncdfbf2(double x) {
  float near = x;
  uint32_t bits = __builtin_bit_cast(uint32_t, near);
  bits -= __builtin_fabs(near) > __builtin_fabs(x);
  bits |= __builtin_islessgreater((double)near, x);
  return __truncsfbf2(__builtin_bit_cast(float, bits));
}

#ifdef __x86_64__

HOT _Float16 __truncdfhf2(double x) {
  uint64_t bits = __builtin_bit_cast(uint64_t, x);
  uint64_t significand = (bits & ((1UL << 52) - 1)) | 1UL << 52, half = 0;
  int exponent = (int)(bits >> 52 & 0x7ff) - 1023;
  if (__builtin_isnan(x)) {
    half = 0x7e00 | (bits >> 42 & 0x3ff);
  } else if (exponent > 15) {
    half = 0x7c00;
  } else if (exponent >= -25) {
    // The leading bit, and any carry from rounding, add to the exponent.
    int kept = exponent < -14 ? -14 : exponent, shift = 42 + kept - exponent;
    significand += (1UL << (shift - 1)) - 1 + (significand >> shift & 1);
    half = ((kept + 14) << 10) + (significand >> shift);
  }
  return __builtin_bit_cast(_Float16, (uint16_t)(half | (bits >> 48 & 0x8000)));
}

HOT _Float16 __truncsfhf2(float x) { return __truncdfhf2(x); }

HOT float __extendhfsf2(_Float16 x) {
  uint32_t half = __builtin_bit_cast(uint16_t, x), size = half & 0x7fff;
  uint32_t bits = size < 0x400
                      ? __builtin_bit_cast(uint32_t, size * 0x1p-24f)
                      : (size << 13) + ((size < 0x7c00 ? 112 : 224) << 23);
  return __builtin_bit_cast(float, bits | (half & 0x8000) << 16);
}

#endif
