//===- Kernel.h - One way to compute a node -------------------------------===//
//
// A kernel's constructor is stage 3: it chooses tiles and packs weights. `emit`
// is stage 5.
//
//===----------------------------------------------------------------------===//

#ifndef NN_LIB_CODEGEN_KERNELS_KERNEL_H
#define NN_LIB_CODEGEN_KERNELS_KERNEL_H

#include "Codegen/Kernels/Emitter.h"
#include "Codegen/Plan/Plan.h"
#include "Codegen/Target.h"

#include <memory>
#include <string>

namespace mlir::nn::cpu {

class Kernel {
public:
  Kernel(Node &node, const Target &target) : node(node), target(target) {}
  virtual ~Kernel() = default;

  virtual void emit(Emitter &e) const = 0;
  /// The algorithm and its tiles.
  virtual std::string getName() const = 0;
  /// The floats of scratch memory that each thread needs.
  virtual int64_t getScratchSize() const { return 0; }

  Node &node;
  const Target &target;
};

std::unique_ptr<Kernel> createMapKernel(Node &node, const Target &target);
std::unique_ptr<Kernel> createReduceKernel(Node &node, const Target &target);
std::unique_ptr<Kernel> createOpaqueKernel(Node &node, const Target &target);
std::unique_ptr<Kernel> createWindowKernel(Node &node, const Target &target,
                                           Plan &plan);
std::unique_ptr<Kernel> createDirectKernel(Node &node, const Target &target,
                                           Plan &plan);
/// Null unless Winograd's algorithm applies and is expected to be faster.
std::unique_ptr<Kernel> createWinogradKernel(Node &node, const Target &target,
                                             Plan &plan);

/// Merges neighbours among the `count` dimensions from `first` on, wherever
/// `mayMerge` agrees for the outer one and all `views` allow it. Calls `merged`
/// with the outer one after each.
void mergeDims(ArrayRef<View *> views, int64_t first, int64_t count,
               function_ref<bool(int64_t)> mayMerge = nullptr,
               function_ref<void(int64_t)> merged = nullptr);

/// Replaces the constant weights of `node` by `size` floats that `pack` fills
/// in. It gets the old ones in row-major order: [taps, channels, groups,
/// filters].
void packWeights(Node &node, Plan &plan, int64_t size,
                 function_ref<void(const float *, float *)> pack);

/// Copies the constants that `formula` would load lane by lane along `dim` into
/// a layout that vectors can load.
void packConstants(Formula &formula, int64_t dim, Plan &plan);

} // namespace mlir::nn::cpu

#endif // NN_LIB_CODEGEN_KERNELS_KERNEL_H
