//===- PadRows.cpp - Pads the channels of each pixel ----------------------===//
//
//   %tmp = cpu.alloc : memref<1000xf32>
//   cpu.store %sum, %tmp <sizes [50, 1, 20] strides [20, 0, 1]>
//
// becomes, with vectors of 8,
//
//   %tmp = cpu.alloc : memref<1200xf32>
//   cpu.store %sum, %tmp <sizes [50, 1, 20] strides [24, 0, 1]>
//
// The first convolution to touch a buffer says what its rows are. The padding
// is never read or written.
//
//===----------------------------------------------------------------------===//

#include "CPU/Transforms/Passes.h"
#include "CPU/Transforms/Uses.h"

namespace mlir::nn::cpu {
#define GEN_PASS_DEF_PADROWSPASS
#include "CPU/Transforms/Passes.h.inc"

/// The distance at which to place rows of `length` elements.
static int64_t choosePitch(int64_t length, int64_t lanes) {
  if (length < 2 * lanes)
    return length;
  int64_t pitch = roundUp(length, lanes);
  // A tile walks down a column of rows, which must spread over the cache sets.
  return pitch % (8 * lineFloats) == 0 ? pitch + lineFloats : pitch;
}

static void padRows(ProgramOp program) {
  Uses uses(program);
  DenseSet<Value> seen;
  for (auto op : program.getOps<ConvOpInterface>()) {
    int64_t axes = op.getGeometry().axes.size();
    for (Access access : getAccesses(op)) {
      View view = access.getView();
      Value buffer = view.buffer;
      if (!isTemporary(buffer) || access.isWeights() || view.getRank() <= axes)
        continue;
      auto alloc = buffer.getDefiningOp<AllocOp>();
      int64_t length = view.strides[axes - 1].getConstant();
      std::optional<SymInt> rows = alloc.getNumElements().divide(length);
      if (!view.strides[axes - 1].isConstant() || length <= 0 || !rows ||
          !seen.insert(buffer).second)
        continue;
      int64_t pitch = choosePitch(length, program.getTarget().getLanes());
      View from = View::getDense(buffer, {*rows, length});
      View to = View::getDense(buffer, {*rows, pitch}).slice(1, 0, length);
      if (pitch != length && uses.relocate(from, to))
        alloc.setNumElements(*rows * pitch);
    }
  }
}

namespace {
struct PadRows : impl::PadRowsPassBase<PadRows> {
  void runOnOperation() override {
    if (!isPlaced(getOperation()))
      padRows(getOperation());
  }
};
} // namespace

} // namespace mlir::nn::cpu
