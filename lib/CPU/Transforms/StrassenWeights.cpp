//===- StrassenWeights.cpp - Scales and combines the weights of a matmul --===//

#include "CPU/Transforms/StrassenWeights.h"

#include "CPU/Transforms/Constants.h"

#include <cmath>

namespace mlir::nn::cpu {

static const float *getFloats(const Tensor &tensor) {
  return reinterpret_cast<const float *>(tensor.getBytes().data());
}

static std::vector<double> invert(ArrayRef<float> scales) {
  std::vector<double> inverses;
  for (double scale : scales)
    inverses.push_back(scale == 0 ? 0 : 1 / scale);
  return inverses;
}

BalancedWeights::Norms BalancedWeights::measure() const {
  std::vector<double> inverses = invert(scales);
  Norms norms{std::vector<double>(scales.size()),
              std::vector<double>(scales.size())};
  const float *weight = getFloats(weights);
  for (int64_t channel = 0; channel < channels; ++channel) {
    double sum = 0, squares = 0;
    for (int64_t column = channels; column < channels + filters; ++column) {
      double size = std::abs(*weight++) * inverses[channel] * inverses[column];
      sum += size;
      squares += size * size;
      norms.mean[column] += size;
      norms.rms[column] += size * size;
    }
    norms.mean[channel] = sum;
    norms.rms[channel] = squares;
  }
  for (int64_t i = 0; i < channels + filters; ++i) {
    int64_t count = i < channels ? filters : channels;
    norms.mean[i] /= count;
    norms.rms[i] = std::sqrt(norms.rms[i] / count);
  }
  return norms;
}

BalancedWeights::BalancedWeights(ConvOpInterface op)
    : weights(readConstant(op.getWeightView())),
      channels(op.getGeometry().channels.getConstant()),
      filters(op.getGeometry().filters.getConstant()),
      scales(channels + filters, 1) {
  // Larger scales could take an ordinary input out of the range of f32.
  constexpr double maxExponent = 40;
  // The filters go first and last, so the channels' scales are around 1.
  for (bool isFilters : {true, false, true}) {
    std::vector<double> rms = measure().rms;
    for (int64_t i : isFilters ? llvm::seq(channels, channels + filters)
                               : llvm::seq(channels))
      scales[i] =
          rms[i] == 0
              ? 0
              : std::exp2(std::clamp(std::round(std::log2(scales[i] * rms[i])),
                                     -maxExponent, maxExponent));
  }
}

bool BalancedWeights::isMixable() const {
  // The ratio is 0.8 for a normal distribution, and 1 / sqrt(n) if one of n
  // weights is not zero.
  constexpr double leastRatio = 0.25;
  Norms norms = measure();
  return llvm::all_of_zip(norms.mean, norms.rms, [](double mean, double rms) {
    return mean >= leastRatio * rms && rms < 4;
  });
}

Tensor BalancedWeights::transform(int64_t levels) const {
  Matrix matrix = StrassenMatrices().filter;
  int64_t parts = 1 << levels, points = levels == 1 ? 7 : 49;
  int64_t rows = channels / parts, columns = filters / parts;
  Tensor result = Tensor::allocate(
      RankedTensorType::get({points, rows, columns}, weights.getElementType()));
  auto *out = reinterpret_cast<float *>(result.getMutableBytes().data());
  std::vector<double> inverses = invert(scales), sums(columns);
  for (int64_t point = 0; point < points; ++point) {
    for (int64_t row = 0; row < rows; ++row) {
      llvm::fill(sums, 0);
      for (int64_t block = 0; block < parts * parts; ++block) {
        int64_t down = block / parts, across = block % parts;
        double factor = matrix[point % 7][down % 2 * 2 + across % 2];
        if (levels == 2)
          factor *= matrix[point / 7][down / 2 * 2 + across / 2];
        if (factor == 0)
          continue;
        int64_t channel = down * rows + row, first = across * columns;
        const float *in = getFloats(weights) + channel * filters + first;
        for (int64_t i = 0; i < columns; ++i)
          sums[i] += factor * inverses[channel] * in[i] *
                     inverses[channels + first + i];
      }
      out = llvm::copy(sums, out);
    }
  }
  return result;
}

} // namespace mlir::nn::cpu
