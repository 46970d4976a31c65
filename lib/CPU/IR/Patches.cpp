//===- Patches.cpp - What Winograd's and Strassen's algorithms share ------===//

#include "CPU/IR/Patches.h"

#include "CPU/IR/Schedule.h"
#include "CPU/IR/Strassen.h"
#include "CPU/IR/Winograd.h"
#include "llvm/ADT/TypeSwitch.h"

namespace mlir::nn::cpu {

PatchLayout::PatchLayout(Attribute schedule) : PointMatmuls() {
  TypeSwitch<Attribute>(schedule)
      .Case<WinogradScheduleAttr, StrassenScheduleAttr>([&](auto own) {
        rows = own.getRows();
        vectors = own.getVectors();
        lanes = own.getLanes();
        block = own.getBlock();
        sweep = own.getSweep();
      });
}

void PatchLayout::place(const PointMatmuls &matmuls) {
  PointMatmuls::operator=(matmuls);
  int64_t bytes = Tensor::getElementSize(pointType), depth = floatBytes / bytes;
  blockPatches = block * getTileWidth(patches.value_or(rows), rows);
  patchStride = roundUp(channels, lanes * depth);
  pointStride = depth * roundToOddLines(blockPatches * patchStride / depth);
  filterSize = roundUp(channels, depth) * matrices;
  groupSize = filterSize * roundUp(filters, lanes);
  products = points * pointStride * bytes;
  end = products + points * blockPatches * sweep * vectors * lanes * floatBytes;
}

std::optional<PatchLayout> getPatchLayout(ConvOpInterface op) {
  Attribute schedule = op.getScheduleAttr();
  if (auto winograd = dyn_cast_if_present<WinogradScheduleAttr>(schedule))
    return WinogradLayout(op, winograd);
  if (auto strassen = dyn_cast_if_present<StrassenScheduleAttr>(schedule))
    return StrassenLayout(op, strassen);
  return std::nullopt;
}

} // namespace mlir::nn::cpu
