//===- Winograd.cpp - The matrices and layouts of Winograd's algorithm ----===//

#include "CPU/IR/Winograd.h"

#include "CPU/IR/Schedule.h"
#include "mlir/IR/Matchers.h"

#include <cmath>
#include <functional>
#include <numeric>

namespace mlir::nn::cpu {

/// Those that round least. Infinity follows the ones that are used.
constexpr std::array finitePoints = {0.0, 1.0, -1.0, 2.0, -2.0, 0.5, -0.5};

/// The coefficients, lowest first, of the product of all `x - root` but that of
/// root number `skipped`.
static SmallVector<double, 8> multiplyOut(ArrayRef<double> roots,
                                          size_t skipped) {
  SmallVector<double, 8> terms(roots.size() + 1);
  terms[0] = 1;
  for (auto [number, root] : llvm::enumerate(roots))
    if (number != skipped)
      for (size_t i = terms.size(); i-- > 0;)
        terms[i] = (i > 0 ? terms[i - 1] : 0) - root * terms[i];
  return terms;
}

WinogradAxis::WinogradAxis(const Axis &axis, int64_t patchOutputs,
                           bool isInteger)
    : Axis(axis), patchOutputs(patchOutputs), output(patchOutputs) {
  SmallVector<double> divisors;
  // Element `i` of each list stands for `phase + i * stride`.
  auto spread = [&](ArrayRef<double> values, int64_t phase, int64_t length) {
    SmallVector<double, 8> row(length);
    for (auto [i, value] : llvm::enumerate(values))
      row[phase + i * stride] = value;
    return row;
  };
  int64_t patchInputs = (patchOutputs - 1) * stride + taps;
  for (int64_t phase = 0; phase < stride; ++phase) {
    int64_t own = ceilDiv(taps - phase, stride);
    size_t points = patchOutputs + own - 1;
    for (size_t point = 0; point < points; ++point) {
      SmallVector<double, 8> inputs(points);
      double divisor = 1;
      auto getPowers = [&](int64_t count) {
        return llvm::map_to_vector(llvm::seq(count), [&](int64_t i) -> double {
          return point + 1 == points ? i + 1 == count
                                     : std::pow(finitePoints[point], i);
        });
      };
      SmallVector<double> powers(patchOutputs);
      if (own == 1) {
        inputs[point] = powers[point] = 1;
      } else {
        ArrayRef<double> roots = ArrayRef(finitePoints).take_front(points - 1);
        inputs = multiplyOut(roots, point);
        powers = getPowers(patchOutputs);
        for (double root : roots)
          if (point < roots.size() && root != roots[point])
            divisor *= roots[point] - root;
      }
      for (double &factor : inputs)
        factor *= std::copysign(1, divisor);
      input.push_back(spread(inputs, phase, patchInputs));
      if (own > 1 || point == 0)
        filter.push_back(spread(getPowers(own), phase, taps));
      for (auto [row, power] : llvm::zip_equal(output, powers))
        row.push_back(power);
      divisors.push_back(std::abs(divisor));
    }
  }

  if (!isInteger) {
    for (auto [row, divisor] : llvm::zip(filter, divisors))
      for (double &factor : row)
        factor /= divisor;
    return;
  }
  for (double divisor : divisors)
    scale = std::lcm(scale, int64_t(divisor));
  for (auto &row : output)
    for (auto [factor, divisor] : llvm::zip_equal(row, divisors))
      factor *= scale / divisor;
}

/// The axis before the last, or one that has a single output.
static Axis getVerticalAxis(const Geometry &geometry) {
  return geometry.axes.size() > 1 ? geometry.axes.end()[-2] : Axis();
}

bool hasWinogradOperands(ConvOpInterface op) {
  Geometry geometry = op.getGeometry();
  Value weights = op.getWeightView().buffer;
  if (!weights || !isConstant(weights) ||
      !areConstant({geometry.groups, geometry.channels, geometry.filters}))
    return false;
  Type type = op.getInputType(), sum = op.getSumType();
  Value start = op.getInit().front().getTerminator()->getOperand(0);
  bool hasFloats =
      type.isF32() && sum.isF32() && matchPattern(start, m_AnyZeroFloat());
  bool hasBytes =
      type.isInteger(8) && sum.isInteger(32) && matchPattern(start, m_Zero());
  return (hasFloats || hasBytes) && type == getScalarType(weights.getType());
}

bool hasWinogradSizes(const Geometry &geometry, bool isInteger, int64_t lanes) {
  ArrayRef<Axis> axes = geometry.axes;
  return geometry.getTaps() > 1 &&
         llvm::all_of(axes.drop_back(std::min<size_t>(axes.size(), 2)),
                      std::mem_fn(&Axis::isPointwise)) &&
         geometry.filters.getConstant() >= lanes &&
         geometry.channels.getConstant() >= lanes * (isInteger ? 2 : 1);
}

bool suitsWinograd(ConvOpInterface op, int64_t lanes) {
  std::optional<View> input = op.getInputView();
  return input && input->isContiguous(input->getRank() - 1) &&
         hasWinogradOperands(op) &&
         hasWinogradSizes(op.getGeometry(), op.getSumType().isInteger(), lanes);
}

bool suitsPatches(const Geometry &geometry, bool isInteger, int64_t height,
                  int64_t width) {
  Axis down = getVerticalAxis(geometry), across = geometry.axes.back();
  // The errors of two axes multiply. Beyond 6 points there are fractions.
  int64_t most = isInteger || (height > 1 && width > 1) ? 6 : 8;
  auto fits = [&](const Axis &axis, int64_t outputs) {
    if (axis.taps == 1)
      return outputs == 1 && axis.stride == 1 && axis.dilation == 1;
    // Floats share their rounding and their NaNs across a patch, which with a
    // dilation would reach far.
    if (axis.dilation > 1 && (!isInteger || axis.stride > 1))
      return false;
    // More taps would take the weights of bytes beyond 16 bits.
    return outputs > 1 && outputs <= most && axis.taps > axis.stride &&
           axis.stride <= 2 &&
           outputs + ceilDiv(axis.taps, axis.stride) - 1 <= most &&
           (!isInteger || axis.taps <= 3);
  };
  return fits(down, height) && fits(across, width);
}

Patch::Patch(const Geometry &geometry, bool isInteger, int64_t height,
             int64_t width)
    : down(getVerticalAxis(geometry), height, isInteger),
      across(geometry.axes.back(), width, isInteger) {}

std::optional<int64_t> Patch::count(const Geometry &geometry) const {
  if (!geometry.getNumPixels().isConstant())
    return std::nullopt;
  int64_t height = down.outputs.getConstant(),
          width = across.outputs.getConstant();
  return geometry.getNumPixels().getConstant() / (height * width) *
         down.countPatches(height) * across.countPatches(width);
}

WinogradLayout::WinogradLayout(ConvOpInterface op,
                               WinogradScheduleAttr schedule)
    : PatchLayout(schedule),
      patch(op.getGeometry(), op.getSumType().isInteger(), schedule.getHeight(),
            schedule.getWidth()) {
  Geometry geometry = op.getGeometry();
  bool isInteger = op.getSumType().isInteger();
  place({patch.getPoints(),
         isInteger ? geometry.getTaps() : patch.getFilterPoints(),
         geometry.channels.getConstant(), geometry.filters.getConstant(),
         patch.count(geometry),
         isInteger ? IntegerType::get(op.getContext(), 16) : op.getSumType()});
  weights = end;
  if (isInteger)
    end += patch.across.filter.size() * roundUp(channels, 2) * vectors * lanes *
           sizeof(int16_t);
}

} // namespace mlir::nn::cpu
