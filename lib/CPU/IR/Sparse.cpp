//===- Sparse.cpp - The layout of a kernel that skips zeros ---------------===//

#include "CPU/IR/Sparse.h"

#include "CPU/IR/DotProducts.h"
#include "CPU/IR/Schedule.h"

namespace mlir::nn::cpu {

bool suitsSparse(ConvOpInterface op, int64_t lanes) {
  // The sums of all steps are added in f32, and should round like one run.
  constexpr int64_t maxDepth = 16384;
  Geometry geometry = op.getGeometry();
  Value weights = op.getWeightView().buffer;
  std::optional<View> input = op.getInputView();
  return isa<ContractionOp>(op) && isConstant(weights) &&
         multipliesFloats(op) &&
         (!input || input->isContiguous(input->getRank() - 1)) &&
         geometry.groups == 1 &&
         areConstant({geometry.channels, geometry.filters}) &&
         geometry.channels.getConstant() >= lanes &&
         geometry.channels.getConstant() <= maxDepth / geometry.getTaps();
}

SparseLayout::SparseLayout(ConvOpInterface op, SparseScheduleAttr schedule) {
  Geometry geometry = op.getGeometry();
  int64_t block = schedule.getBlock();
  chunks = ceilDiv(geometry.channels.getConstant(), schedule.getChannels());
  staged =
      roundUp(block * schedule.getVectors() * schedule.getLanes() * floatBytes,
              cacheLineBytes);
  table = staged;
  if (!op.getInputView())
    table += block * getStagedPitch(geometry) * floatBytes;
  // A kernel looks one entry ahead.
  int64_t entries = geometry.getTaps() * chunks * block + 1;
  end = table + entries * entryWords * int64_t(sizeof(int64_t));
}

} // namespace mlir::nn::cpu
