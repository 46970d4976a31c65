//===- Saturation.cpp - Keeps narrow sums of bytes exact ------------------===//

#include "CPU/Transforms/Saturation.h"

#include "CPU/Transforms/Constants.h"

#include <cstring>

namespace mlir::nn::cpu {

constexpr int64_t stepBytes = 4;

/// Moves as much from `rest` to `taken` as 16 bits have room for. Both have
/// `rows` channels, of which those of a lane lie `filters` apart.
static void takeWhatFits(int8_t *rest, int8_t *taken, int64_t rows,
                         int64_t filters) {
  constexpr int16_t room = INT16_MAX / UINT8_MAX;
  SmallVector<int16_t, 64> above, below;
  // The first two channels of each step share a sum, and so do the last two.
  for (int64_t pair : {0, 1}) {
    above.assign(filters, room);
    below.assign(filters, -room);
    for (int64_t row = 0; row < rows; ++row) {
      if (row / 2 % 2 != pair)
        continue;
      for (int64_t i = 0, at = row * filters; i < filters; ++i, ++at) {
        int16_t part =
            std::min(std::max<int16_t>(rest[at], below[i]), above[i]);
        above[i] -= std::max<int16_t>(part, 0);
        below[i] -= std::min<int16_t>(part, 0);
        taken[at] = part;
        rest[at] -= part;
      }
    }
  }
}

SplitWeights::SplitWeights(ConvOpInterface op, const Tensor &weights,
                           int64_t lanes, int64_t span)
    : narrow(Tensor::allocate(weights.getType())) {
  Geometry geometry = op.getGeometry();
  int64_t taps = geometry.getTaps(), depth = geometry.channels.getConstant();
  int64_t pitch = (geometry.groups * geometry.filters).getConstant();
  std::vector<int8_t> rest(weights.getBytes().begin(),
                           weights.getBytes().end());
  auto *taken = reinterpret_cast<int8_t *>(narrow.getMutableBytes().data());
  for (int64_t tap = 0; tap < taps; ++tap)
    for (int64_t first = 0; first < depth; first += span * stepBytes) {
      int64_t at = (tap * depth + first) * pitch;
      takeWhatFits(&rest[at], taken + at,
                   std::min(span * stepBytes, depth - first), pitch);
    }

  auto isZero = [](ArrayRef<int8_t> bytes) {
    return llvm::all_of(bytes, [](int8_t byte) { return byte == 0; });
  };
  // `at` is the first weight of a vector's channel `first`.
  auto addSteps = [&](int64_t first, int64_t at) {
    int64_t rows = std::min(stepBytes, depth - first);
    SmallVector<int8_t, 64> left, step(rows * lanes);
    for (int64_t row = 0; row < rows; ++row)
      left.append(&rest[at + row * pitch], &rest[at + row * pitch] + lanes);
    while (!isZero(left)) {
      takeWhatFits(left.data(), step.data(), rows, lanes);
      channels.push_back(first);
      for (int64_t lane = 0; lane < lanes; ++lane)
        for (int64_t row = 0; row < stepBytes; ++row)
          steps.push_back(row < rows ? step[row * lanes + lane] : 0);
    }
  };
  Panels panels{geometry.filters.getConstant(), lanes, 1};
  for (int64_t group = 0; group < pitch; group += panels.filters)
    for (int64_t vector = 0; vector < panels.getNumVectors(); ++vector)
      for (int64_t tap = 0; tap < taps; ++tap) {
        starts.push_back(channels.size());
        for (int64_t first = 0; first < depth; first += stepBytes)
          addSteps(first, (tap * depth + first) * pitch + group +
                              panels.getFilter(vector, 0));
      }
  starts.push_back(channels.size());
}

std::vector<char> SplitWeights::getRemainders(int64_t offset) const {
  std::vector<char> bytes;
  if (channels.empty())
    return bytes;
  auto addNumber = [&](int32_t number) {
    llvm::append_range(bytes, llvm::bit_cast<std::array<char, 4>>(number));
  };
  int64_t width = steps.size() / channels.size();
  offset += starts.size() * sizeof(int32_t);
  for (int64_t start : starts)
    addNumber(offset + start * (sizeof(int32_t) + width));
  for (auto [i, channel] : llvm::enumerate(channels)) {
    addNumber(channel);
    llvm::append_range(bytes, ArrayRef(steps).slice(i * width, width));
  }
  return bytes;
}

bool hasRoomForPatch(ConvOpInterface op, const Patch &patch) {
  Geometry geometry = op.getGeometry();
  int64_t limit = INT32_MAX >> patch.getLostBits();
  if (geometry.getDepth().getConstant() * UINT8_MAX * 128 <= limit)
    return true;
  Tensor weights = readConstant(op.getWeightView());
  int64_t filters = (geometry.groups * geometry.filters).getConstant();
  std::vector<int64_t> above(filters), below(filters);
  const auto *all = reinterpret_cast<const int8_t *>(weights.getBytes().data());
  for (int64_t row = 0; row < weights.getNumElements(); row += filters)
    for (int64_t i = 0; i < filters; ++i) {
      above[i] += std::max<int>(all[row + i], 0);
      below[i] -= std::min<int>(all[row + i], 0);
    }
  // A signed input is at most 128, but can meet weights of both signs.
  int64_t largest =
      std::max(*llvm::max_element(above), *llvm::max_element(below));
  return largest * 256 <= limit;
}

} // namespace mlir::nn::cpu
