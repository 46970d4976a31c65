//===- Processor.h - What differs between x86-64 and AArch64 --------------===//

#ifndef NN_LIB_RUNTIME_PROCESSOR_H
#define NN_LIB_RUNTIME_PROCESSOR_H

#include "Interface.h"

#include <stdbool.h>
#include <stdint.h>

#ifdef __x86_64__

#include <cpuid.h>

static inline bool hasAll(unsigned found, unsigned needed) {
  return (found & needed) == needed;
}

/// Each check is made only once the one before has shown that it can be.
static inline bool isSupported(int64_t x86Level) {
  unsigned a, b, c, d;
  if (x86Level < 2)
    return true;
  __cpuid(1, a, b, c, d);
  if (!hasAll(c, bit_SSE3 | bit_SSSE3 | bit_CMPXCHG16B | bit_SSE4_1 |
                     bit_SSE4_2 | bit_POPCNT))
    return false;
  if (x86Level < 3)
    return true;
  if (!hasAll(c, bit_FMA | bit_MOVBE | bit_XSAVE | bit_OSXSAVE | bit_AVX |
                     bit_F16C))
    return false;
  __cpuid(0x80000001, a, b, c, d);
  if (!hasAll(c, bit_LZCNT))
    return false;
  // The register files that the operating system saves.
  unsigned saved;
  __asm__ volatile("xgetbv" : "=a"(saved), "=d"(d) : "c"(0));
  __cpuid_count(7, 0, a, b, c, d);
  if (!hasAll(b, bit_BMI | bit_AVX2 | bit_BMI2) || !hasAll(saved, 0x6))
    return false;
  return x86Level < 4 || (hasAll(b, bit_AVX512F | bit_AVX512DQ | bit_AVX512CD |
                                        bit_AVX512BW | bit_AVX512VL) &&
                          hasAll(saved, 0xe0));
}

/// For a processor of level 3 or more.
static inline unsigned getExtensions(void) {
  unsigned a, b, c, d;
  __cpuid_count(7, 0, a, b, c, d);
  unsigned found = hasAll(c, bit_AVX512VNNI) ? Avx512Vnni : 0;
  if (a < 1)
    return found;
  __cpuid_count(7, 1, a, b, c, d);
  return found | (hasAll(a, bit_AVXVNNI) ? AvxVnni : 0) |
         (hasAll(a, bit_AVX512BF16) ? Avx512Bf16 : 0);
}

static inline void relax(void) { __builtin_ia32_pause(); }

/// The rounding mode, and whether subnormals are flushed.
static inline uint64_t getFloatMode(void) {
  return __builtin_ia32_stmxcsr() & ~0x3fU;
}
static inline void setFloatMode(uint64_t mode) { __builtin_ia32_ldmxcsr(mode); }

#else

unsigned long getauxval(unsigned long type);

static inline bool isSupported(int64_t x86Level) { return true; }
static inline unsigned getExtensions(void) {
  // Linux's AT_HWCAP and AT_HWCAP2.
  unsigned long first = getauxval(16), second = getauxval(26);
  return (first >> 20 & 1 ? ArmDotProduct : 0) |
         (second >> 13 & 1 ? ArmI8mm : 0) | (second >> 14 & 1 ? ArmBf16 : 0);
}
static inline void relax(void) { __asm__ volatile("isb"); }
static inline uint64_t getFloatMode(void) {
  return __builtin_arm_rsr64("fpcr");
}
static inline void setFloatMode(uint64_t mode) {
  __builtin_arm_wsr64("fpcr", mode);
}

#endif

#endif // NN_LIB_RUNTIME_PROCESSOR_H
