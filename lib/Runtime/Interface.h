//===- Interface.h - What the compiler and the runtime both know ----------===//
//
// This header is both C and C++.
//
//===----------------------------------------------------------------------===//

#ifndef NN_LIB_RUNTIME_INTERFACE_H
#define NN_LIB_RUNTIME_INTERFACE_H

#include <stdint.h>

/// `nn_tensor` of a model's header.
struct RuntimeTensor {
  void *data;
  const int64_t *shape;
  int32_t rank;
  /// ONNX's number for the element type.
  int32_t type;
};

/// An input or output as it was compiled.
struct TensorInfo {
  /// Safe to print.
  const char *name;
  /// A dynamic size is negative.
  const int64_t *shape;
  int64_t rank, type, elementBytes;
};

/// The totals of one kernel in a handle.
struct ProfileRow {
  int64_t nanoseconds, launches, flops, bytes;
};

/// The instructions that a variant may need beyond its level.
enum Extension {
  AvxVnni = 1 << 0,
  Avx512Vnni = 1 << 1,
  Avx512Bf16 = 1 << 2,
  ArmDotProduct = 1 << 3,
  ArmI8mm = 1 << 4,
  ArmBf16 = 1 << 5,
};

/// The model's code for one kind of processor.
struct VariantInfo {
  /// The generated `nn.main`. The first argument is the handle.
  void (*run)(void *, const void *weights, const struct RuntimeTensor *inputs);
  int64_t arenaBytes, scratchBytes;
  /// From 1 to 4, as in x86-64-v3.
  int64_t x86Level;
  /// Of `Extension`.
  int64_t extensions;
};

/// The constant `nn.info`, which Target/Object/Runtime.cpp writes.
struct ModelInfo {
  /// The inputs, and then the outputs.
  const struct TensorInfo *tensors;
  /// The fastest comes first.
  const struct VariantInfo *variants;
  const char *signature;
  int64_t numVariants, numInputs, numOutputs;
  /// The sum of all their ranks.
  int64_t numSizes;
  int64_t isThreaded;
  /// The rows of the profile, if there is one.
  int64_t numTimes;
};

#endif // NN_LIB_RUNTIME_INTERFACE_H
