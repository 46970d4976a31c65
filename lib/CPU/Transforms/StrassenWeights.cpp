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

template <typename Function>
std::vector<double> BalancedWeights::average(Function function) const {
  std::vector<double> inverses = invert(scales), sums(scales.size());
  const float *weight = getFloats(weights);
  for (int64_t channel = 0; channel < channels; ++channel) {
    double row = 0;
    for (int64_t column = channels; column < channels + filters; ++column) {
      double factor = inverses[channel] * inverses[column];
      double term = function(std::abs(*weight++) * factor, factor);
      row += term;
      sums[column] += term;
    }
    sums[channel] = row;
  }
  for (auto [i, sum] : llvm::enumerate(sums))
    sum /= int64_t(i) < channels ? filters : channels;
  return sums;
}

static double getSquare(double size, double) { return size * size; }

BalancedWeights::BalancedWeights(ConvOpInterface op)
    : weights(readConstant(op.getWeightView())),
      channels(op.getGeometry().channels.getConstant()),
      filters(op.getGeometry().filters.getConstant()),
      scales(channels + filters, 1) {
  // Larger scales could take an ordinary input out of the range of f32.
  constexpr double maxExponent = 40;
  // The filters go first and last, so the channels' scales are around 1.
  for (bool isFilters : {true, false, true}) {
    std::vector<double> squares = average(getSquare);
    for (int64_t i : isFilters ? llvm::seq(channels, channels + filters)
                               : llvm::seq(channels))
      scales[i] =
          squares[i] == 0
              ? 0
              : std::exp2(std::clamp(
                    std::round(std::log2(scales[i] * std::sqrt(squares[i]))),
                    -maxExponent, maxExponent));
  }
}

bool BalancedWeights::isMixable() const {
  // Of normally distributed weights, 1 in 1,300 is negligible.
  constexpr double negligible = 0x1p-10, mostNegligible = 1.0 / 32;
  // The mean size is 0.8 of the root mean square for those, and 1 / sqrt(n) of
  // it if one in n weights is all that counts.
  constexpr double leastRatio = 0.4;
  std::vector<double> gaps = average([](double size, double factor) {
    return factor != 0 && size < negligible;
  });
  std::vector<double> means = average([](double size, double) { return size; });
  for (auto [gap, mean, square] :
       llvm::zip_equal(gaps, means, average(getSquare)))
    if (!std::isfinite(square) || square > 16 || gap > mostNegligible ||
        mean < leastRatio * std::sqrt(square))
      return false;
  return true;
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
