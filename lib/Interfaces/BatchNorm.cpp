//===- BatchNorm.cpp - A batch norm of any dialect, as an affine ----------===//

#include "Interfaces/BatchNorm.h"

#include "mlir/IR/TypeUtilities.h"

#include <algorithm>
#include <cmath>

using namespace mlir;
using namespace mlir::nn;

Outcome<AffineForm> BatchNorm::describe(ConstantEvaluator &constants) const {
  const std::pair<Value, StringRef> operands[] = {
      {mean, "mean"}, {variance, "variance"}, {gamma, "gamma"}, {beta, "beta"}};
  SmallVector<std::vector<double>, 4> values;
  for (auto [operand, role] : operands) {
    if (!operand) {
      values.emplace_back(values[0].size(), role == "gamma" ? 1 : 0);
      continue;
    }
    Outcome<Tensor> tensor = constants.evaluate(operand, role, op);
    if (!tensor)
      return tensor.getRefusal();
    if (tensor->getNumElements() > ChannelAffine::maxChannels)
      return Refusal("{op} has too many channels", op);
    values.push_back(tensor->toDoubles());
    if (values.back().size() != values[0].size())
      return Refusal("the parameters of {op} differ in length", op);
  }

  int64_t channels = values[0].size();
  std::vector<double> scale(channels), shift(channels), magnitude(channels);
  std::vector<double> means(channels), deviations(channels);
  for (int64_t c = 0; c < channels; ++c) {
    double mean = values[0][c] * statisticsFactor;
    double deviation = std::sqrt(values[1][c] * statisticsFactor + epsilon);
    scale[c] = values[2][c] / deviation;
    shift[c] = values[3][c] - mean * scale[c];
    magnitude[c] = std::abs(mean) + deviation;
    means[c] = mean;
    deviations[c] = deviation;
  }
  AffineForm form;
  form.channelAxes = {{axis, channels}};
  form.affine = {form.channelAxes, std::move(scale), std::move(shift)};
  form.inputMagnitude.emplace(form.channelAxes, std::move(magnitude),
                              std::vector<double>{0});
  form.inputStatistics.emplace(form.channelAxes, std::move(deviations),
                               std::move(means));
  form.isBatchNorm = form.holdsScale = form.holdsShift = true;
  form.parameterType = getElementTypeOrSelf(gamma ? gamma : mean);
  return form;
}

/// The op keeps its statistics, so that it still subtracts the mean before it
/// scales. Gamma and beta make up for their rounding. A statistic with which
/// they would not fit their type becomes neutral.
BatchNorm::Parameters BatchNorm::solve(const AffineForm &form,
                                       const ChannelAffine &affine) const {
  Type meanType = getElementTypeOrSelf(mean);
  Type varianceType = getElementTypeOrSelf(variance);
  ChannelAffine statistics = form.inputStatistics.value_or(ChannelAffine());
  std::vector<double> means = statistics.getShiftOver(form.channelAxes);
  std::vector<double> variances = statistics.getScaleOver(form.channelAxes);
  std::vector<double> gammas = affine.getScaleOver(form.channelAxes);
  std::vector<double> betas = affine.getShiftOver(form.channelAxes);
  double largest = getLargestFinite(form.parameterType);
  double least = getSmallestNormal(form.parameterType);
  for (auto [mean, variance, gamma, beta] :
       llvm::zip_equal(means, variances, gammas, betas)) {
    mean = roundTo(meanType, mean);
    if (!(std::abs(beta + gamma * mean) <= largest))
      mean = 0;
    beta += gamma * mean;

    // Taking epsilon off again leaves an f64 rounding error for a zero.
    variance = variance * variance - epsilon;
    variance = variance > 1e-14 * epsilon ? roundTo(varianceType, variance) : 0;
    double size = std::abs(gamma) * std::sqrt(variance + epsilon);
    if (variance + epsilon <
            getSmallestNormal(Float32Type::get(op->getContext())) ||
        !(size <= largest) || (gamma != 0 && size < least))
      variance = roundTo(varianceType, std::max(1 - epsilon, 0.0));
    gamma *= std::sqrt(variance + epsilon);
  }
  return {std::move(means), std::move(variances), std::move(gammas),
          std::move(betas)};
}
