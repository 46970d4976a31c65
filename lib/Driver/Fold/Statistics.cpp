//===- Statistics.cpp - Values like those that the batch norms have seen --===//

#include "Driver/Fold/Statistics.h"

#include "Driver/Fold/Evaluate.h"
#include "Driver/Fold/Sampler.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Support/xxhash.h"

#include <cmath>

namespace mlir::nn::onnxio {

Tensor rescale(const Tensor &tensor, double scale, double shift) {
  std::vector<double> values = tensor.toDoubles();
  for (double &value : values)
    value = value * scale + shift;
  return Tensor::fromDoubles(tensor.getType(), values);
}

static std::optional<ChannelStatistics>
readStatistics(BatchNormOp norm, ConstantEvaluator &constants) {
  Outcome<Tensor> mean = constants.evaluate(norm.getMean()),
                  variance = constants.evaluate(norm.getVariance());
  if (!mean || !variance)
    return std::nullopt;
  ChannelStatistics statistics{mean->toDoubles(), variance->toDoubles(),
                               int64_t(norm.getAxis())};
  for (auto [center, spread] :
       llvm::zip_equal(statistics.means, statistics.variances))
    if (!std::isfinite(center) || !std::isfinite(spread) || spread < 0)
      return std::nullopt;
  return statistics;
}

/// Calls `visit` with the index of each element and that of its channel.
/// Returns false instead if `tensor` is empty or has other channels.
static bool forEachElement(const Tensor &tensor,
                           const ChannelStatistics &statistics,
                           function_ref<void(int64_t, size_t)> visit) {
  ArrayRef<int64_t> shape = tensor.getShape().drop_front(
      std::min<size_t>(statistics.axis, tensor.getShape().size()));
  int64_t count = tensor.getNumElements();
  if (count == 0 || shape.empty() ||
      shape[0] != int64_t(statistics.means.size()))
    return false;
  int64_t run = ShapedType::getNumElements(shape.drop_front());
  for (int64_t i = 0; i < count; ++i)
    visit(i, i / run % shape[0]);
  return true;
}

//===----------------------------------------------------------------------===//
// Probes
//===----------------------------------------------------------------------===//

/// Whether a fold could reach past `value` for one user, and compute from what
/// came before it, while the value stays for another user.
static bool mayBeBypassed(Value value) {
  Operation *op = value.getDefiningOp();
  if (!op || value.hasOneUse() || isa<ReluOp, Relu6Op, LeakyReluOp, TanhOp>(op))
    return false;
  auto opaque = dyn_cast<OpaqueOp>(op);
  return !opaque || Node::of(opaque).is("Dropout");
}

Probes findProbes(func::FuncOp source, func::FuncOp folded) {
  llvm::StringSet<> surviving;
  for (Operation &op : folded.front())
    for (Value operand : op.getOperands())
      surviving.insert(getValueName(operand));
  Probes probes;
  ConstantEvaluator constants;
  for (BatchNormOp norm : source.getOps<BatchNormOp>()) {
    Value input = norm.getInput();
    StringRef name = getValueName(input);
    if (name.empty() || !surviving.contains(name) || mayBeBypassed(input) ||
        constants.isConstant(input))
      continue;
    if (auto statistics = readStatistics(norm, constants))
      probes.try_emplace(name, std::move(*statistics));
  }
  return probes;
}

Tensor sampleLike(const Tensor &found, const ChannelStatistics &statistics,
                  StringRef key) {
  bool isSigned =
      llvm::any_of(found.toDoubles(), [](double value) { return value < 0; });
  std::vector<double> values =
      makeSeededTensor(found.getType(), llvm::xxh3_64bits(key)).toDoubles();
  constexpr double seededVariance = 4.0 / 3;
  bool fits = forEachElement(found, statistics, [&](int64_t i, size_t channel) {
    double value =
        statistics.means[channel] +
        values[i] * std::sqrt(statistics.variances[channel] / seededVariance);
    values[i] = isSigned ? value : std::max(value, 0.0);
  });
  return fits ? Tensor::fromDoubles(found.getType(), values) : found;
}

//===----------------------------------------------------------------------===//
// Inputs
//===----------------------------------------------------------------------===//

/// The ops from `value` to a batch norm, which comes last. Each is linear, and
/// its other operands are constant. Empty if there is no such path.
static SmallVector<Operation *> findPathToNorm(Value value,
                                               ConstantEvaluator &constants) {
  SmallVector<Operation *> path;
  while (true) {
    auto found = llvm::find_if(value.getUses(), [&](OpOperand &use) {
      Operation *user = use.getOwner();
      bool isLinear =
          isa<AddOp, SubOp, MulOp>(user) ||
          (use.getOperandNumber() == 0 &&
           isa<AvgPoolOp, BatchNormOp, CastOp, ConvOp, ConvTransposeOp, DenseOp,
               DivOp, IdentityOp, MatMulOp, PadOp, ReshapeOp, TransposeOp>(
               user));
      return isLinear &&
             llvm::all_of(user->getOpOperands(), [&](OpOperand &other) {
               return &other == &use || constants.isConstant(other.get());
             });
    });
    if (found == value.use_end())
      return {};
    path.push_back(found->getOwner());
    if (isa<BatchNormOp>(path.back()))
      return path;
    value = path.back()->getResult(0);
  }
}

/// What comes out of `path` if `value` is `tensor`, or null.
static Tensor runPath(ArrayRef<Operation *> path, Value value, Tensor tensor,
                      ConstantEvaluator &constants) {
  for (Operation *op : path) {
    Tensors operands;
    for (Value operand : op->getOperands()) {
      Outcome<Tensor> known =
          operand == value ? tensor : constants.evaluate(operand);
      if (!known)
        return {};
      operands.push_back(*known);
    }
    Evaluation step = evaluateModelOp(op, operands);
    if (step.results.empty())
      return {};
    value = op->getResult(0);
    tensor = step.results[0];
  }
  return tensor;
}

// The path is affine, so three runs tell all about it: on zeros, on ones, and
// on the sample. The shift is the least-squares fit of the channels' means, and
// the scale is the median of those that would match each channel's variance.
Tensor fitToFirstNorm(Value value, const Tensor &seeded) {
  ConstantEvaluator constants;
  SmallVector<Operation *> path = findPathToNorm(value, constants);
  auto expected =
      path.empty()
          ? std::nullopt
          : readStatistics(cast<BatchNormOp>(path.pop_back_val()), constants);
  if (!expected)
    return seeded;
  Tensor onZeros = runPath(path, value, rescale(seeded, 0, 0), constants),
         onOnes = runPath(path, value, rescale(seeded, 0, 1), constants),
         onSample = runPath(path, value, seeded, constants);
  struct Response {
    double base = 0, slope = 0, variance = 0;
  };
  std::vector<Response> responses(expected->means.size());
  if (!onZeros || !forEachElement(onZeros, *expected, [&](int64_t i, size_t c) {
        double share = double(responses.size()) / onZeros.getNumElements();
        double base = onZeros.getDouble(i);
        responses[c].base += share * base;
        responses[c].slope += share * (onOnes.getDouble(i) - base);
        responses[c].variance +=
            share * std::pow(onSample.getDouble(i) - base, 2);
      }))
    return seeded;

  double gapSquares = 0, products = 0, slopeSquares = 0;
  std::vector<double> scales;
  for (auto [response, mean, variance] :
       llvm::zip_equal(responses, expected->means, expected->variances)) {
    // A dead channel says nothing about the input.
    double scale = std::sqrt(variance / response.variance);
    if (!std::isnormal(scale))
      continue;
    scales.push_back(scale);
    double gap = mean - response.base;
    gapSquares += gap * gap / variance;
    products += gap * response.slope / variance;
    slopeSquares += response.slope * response.slope / variance;
  }
  if (scales.empty())
    return seeded;
  llvm::sort(scales);
  // A shift that explains less than half of the gaps is an accident.
  bool isShifted = 2 * products * products > gapSquares * slopeSquares;
  return rescale(seeded, scales[scales.size() / 2],
                 isShifted ? products / slopeSquares : 0);
}

} // namespace mlir::nn::onnxio
