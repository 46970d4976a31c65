//===- Strassen.cpp - The matrices and layout of Strassen's algorithm -----===//

#include "CPU/IR/Strassen.h"

#include "CPU/IR/DotProducts.h"

namespace mlir::nn::cpu {

StrassenMatrices::StrassenMatrices()
    : input{{1, 0, 0, 1}, {0, 0, 1, 1},  {1, 0, 0, 0}, {0, 0, 0, 1},
            {1, 1, 0, 0}, {-1, 0, 1, 0}, {0, 1, 0, -1}},
      filter{{1, 0, 0, 1}, {1, 0, 0, 0}, {0, 1, 0, -1}, {-1, 0, 1, 0},
             {0, 0, 0, 1}, {1, 1, 0, 0}, {0, 0, 1, 1}},
      output{{1, 0, 0, 1, -1, 0, 1},
             {0, 0, 1, 0, 1, 0, 0},
             {0, 1, 0, 1, 0, 0, 0},
             {1, -1, 1, 0, 0, 1, 0}} {}

bool suitsStrassen(ConvOpInterface op, int64_t levels, int64_t lanes) {
  Geometry geometry = op.getGeometry();
  Value weights = op.getWeightView().buffer;
  auto divides = [&](const SymInt &size) {
    return size.isConstant() && size.getConstant() % (1 << levels) == 0 &&
           size.getConstant() >= lanes << levels;
  };
  return isa<ContractionOp>(op) && isConstant(weights) &&
         multipliesFloats(op) && geometry.isPointwise() &&
         geometry.groups == 1 && divides(geometry.channels) &&
         divides(geometry.filters);
}

PointMatmuls getStrassenMatmuls(const Geometry &geometry, int64_t levels,
                                Type type) {
  int64_t parts = 1 << levels, points = levels == 1 ? 7 : 49;
  std::optional<int64_t> patches;
  if (SymInt pixels = geometry.getNumPixels(); pixels.isConstant()) {
    int64_t length = geometry.axes.back().outputs.getConstant();
    patches = pixels.getConstant() / length * ceilDiv(length, parts);
  }
  return {points,
          points,
          geometry.channels.getConstant() / parts,
          geometry.filters.getConstant() / parts,
          patches,
          type};
}

StrassenLayout::StrassenLayout(ConvOpInterface op,
                               StrassenScheduleAttr schedule)
    : PatchLayout(schedule), parts(1 << schedule.getLevels()) {
  place(getStrassenMatmuls(op.getGeometry(), schedule.getLevels(),
                           op.getSumType()));
  channelScales = groupSize;
  filterScales = channelScales + parts * channels;
}

} // namespace mlir::nn::cpu
