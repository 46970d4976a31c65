//===- Patches.h - The loops of Winograd's and Strassen's algorithms ------===//
//
//   for each block of patches, group and sweep   shared among the threads
//     transform the block's input, if it is new
//     for each point, panel and tile of patches  the microkernel
//     transform the products, and run the epilogue
//
// CPU/IR/Patches.h has the terms.
//
//===----------------------------------------------------------------------===//

#ifndef NN_LIB_CONVERSION_CPUTOVECTOR_PATCHES_H
#define NN_LIB_CONVERSION_CPUTOVECTOR_PATCHES_H

#include "CPU/IR/Patches.h"
#include "Conversion/CPUToVector/Microkernel.h"
#include "Conversion/CPUToVector/Tiles.h"

namespace mlir::nn::cpu {

class PatchKernel {
public:
  /// `counts` has the patches along each axis.
  PatchKernel(Emitter &e, ConvOpInterface op, SmallVector<Int> counts);
  PatchKernel(const PatchKernel &) = delete;
  virtual ~PatchKernel() = default;

  void emit() const;

protected:
  /// What a thread is working on.
  struct Task {
    /// The tiles from `begin` up to `end`, and their patches.
    Int begin, end, firstPatch, endOfPatches;
    Int group, firstPanel, endOfPanels;
  };
  /// Those of one panel for one point.
  struct Weights {
    Pointer first;
    /// From one channel to the next.
    int64_t stride;
    /// It goes on from `fetched`, at the tile that is its `turn`th.
    Prefetch prefetch;
    Pointer fetched;
    Int turn;
  };

  /// Stores the points of a patch, each `pointStride` behind the one before.
  virtual void emitInput(Int patch, Int group, const Pointer &out) const = 0;
  /// Calls `emitPoint` for each point and panel.
  virtual void emitProducts(const Task &task) const = 0;
  /// Transforms the products, and runs the epilogue.
  virtual void emitOutputs(const Task &task) const = 0;
  /// Runs before the products of tile `number`.
  virtual void prefetch(const Task &task, Int panel, Int point,
                        Int number) const = 0;

  /// The first weight of the task's sweep.
  Pointer getPackedWeights(const Task &task) const;
  Int countSweepVectors(const Task &task) const;
  /// For all panels of the task, with the packed weights of `matrix`.
  void emitPoint(const Task &task, Int point, Int matrix) const;
  void emitPoint(const Task &task, Int point, Int panel, int64_t vectors,
                 const Weights &weights) const;

  Pointer getInputs() const { return e.getScratch(layout.pointType); }
  /// The first point of a vector.
  Pointer getProducts(const Task &task, Int patch, Int panel, Int vector) const;

  Emitter &e;
  mutable ProgramOp program;
  Geometry geometry;
  PatchLayout layout;
  SmallVector<Int> counts;
  Block &epilogue;
  View weightView;
  Type sumType;
  int64_t lanes;
  DotStep step;
  PanelLoop panels;
  Tiling tiling;
  Int blockTiles;
};

} // namespace mlir::nn::cpu

#endif // NN_LIB_CONVERSION_CPUTOVECTOR_PATCHES_H
