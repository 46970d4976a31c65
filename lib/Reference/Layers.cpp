//===- Layers.cpp - Reference convolutions, pools and products ------------===//

#include "Reference/Kernels.h"

#include <cmath>

using namespace mlir;
using namespace mlir::nn;
using namespace mlir::nn::reference;

/// result[m][n] = the sum over k of lhs[m][k] * rhs[k][n].
template <typename T>
static void multiply(const T *lhs, const T *rhs, T *result, int64_t rows,
                     int64_t depth, int64_t columns) {
  for (int64_t m = 0; m < rows; ++m, lhs += depth, result += columns) {
    std::fill_n(result, columns, 0);
    int64_t k = 0;
    // Four terms at a time, or storing the sums takes most of the time.
    for (; k + 4 <= depth; k += 4) {
      T a = lhs[k], b = lhs[k + 1], c = lhs[k + 2], d = lhs[k + 3];
      const T *row = rhs + k * columns;
      for (int64_t n = 0; n < columns; ++n)
        result[n] += a * row[n] + b * row[columns + n] +
                     c * row[2 * columns + n] + d * row[3 * columns + n];
    }
    for (; k < depth; ++k)
      for (int64_t n = 0; n < columns; ++n)
        result[n] += lhs[k] * rhs[k * columns + n];
  }
}

//===----------------------------------------------------------------------===//
// Windows
//===----------------------------------------------------------------------===//

namespace {
/// A window op's input and result, seen as planes: one for each sample and
/// channel.
class Planes {
public:
  /// What a tap reads when it is not an element of the input.
  enum : int64_t { InPadding = -1, PastPadding = -2 };

  Planes(const Tensor &source, RankedTensorType type, ChannelLayout layout,
         Window window)
      : channelAxis(getChannelAxis(layout, type.getRank())),
        input(moveAxis(source, channelAxis, 1)), window(std::move(window)) {
    Shape shape{type.getDimSize(0), type.getDimSize(channelAxis)};
    llvm::append_range(shape, type.getShape().slice(getFirstSpatialAxis(layout),
                                                    type.getRank() - 2));
    output = Tensor::allocate(type.clone(shape));
    inputSize = getStrides(input.getShape())[1];
    outputSize = getStrides(shape)[1];
    for (const WindowAxis &axis : this->window)
      taps *= axis.kernel;
  }

  /// The place in an input plane that `tap` reads for `position` in an output
  /// plane. All three count in row-major order.
  int64_t locate(int64_t position, int64_t tap) const;
  Tensor getResult() const { return moveAxis(output, 1, channelAxis); }

  int64_t channelAxis;
  Tensor input, output;
  Window window;
  int64_t inputSize, outputSize, taps = 1;
};
} // namespace

int64_t Planes::locate(int64_t position, int64_t tap) const {
  int64_t place = 0, stride = 1;
  bool inside = true;
  for (size_t i = window.size(); i-- > 0;) {
    const WindowAxis &axis = window[i];
    int64_t size = input.getShape()[i + 2], count = output.getShape()[i + 2];
    WindowAxis::Pads pads = *axis.getPads(size);
    int64_t at = position % count, reach = tap % axis.kernel * axis.dilation;
    int64_t index = at * axis.stride - pads.begin + reach;
    if (axis.transposed) {
      int64_t spread = at + pads.begin - reach;
      index = spread % axis.stride == 0 ? spread / axis.stride : -1;
    }
    if (index >= size + pads.end && !axis.transposed)
      return PastPadding;
    inside &= index >= 0 && index < size;
    place += inside ? index * stride : 0;
    stride *= size;
    position /= count;
    tap /= axis.kernel;
  }
  return inside ? place : InPadding;
}

/// The weights in the order group, output, input, kernel.
static std::vector<double> readFilter(const Tensor &filter,
                                      const FilterShape &form) {
  Shape sizes, order;
  for (const WeightAxis &axis : form.view)
    sizes.push_back(axis.size);
  for (auto role : {WeightAxis::Group, WeightAxis::Output, WeightAxis::Input,
                    WeightAxis::Kernel})
    for (auto [index, axis] : llvm::enumerate(form.view))
      if (axis.role == role)
        order.push_back(index);
  return transpose(filter.reshape(sizes), order).toDoubles();
}

/// One sum of `convolve`, without the taps that read no input. `column` and
/// `places` have their entries `step` apart.
static double sumPresentTaps(ArrayRef<double> weights, const double *column,
                             const int64_t *places, int64_t taps,
                             int64_t step) {
  double sum = 0;
  for (auto [k, weight] : llvm::enumerate(weights))
    if (places[k % taps * step] >= 0)
      sum += weight * column[k * step];
  return sum;
}

/// Gathers what the taps read for a run of positions, and multiplies each
/// group's weights with that.
template <typename OpT>
static Tensor convolve(OpT op, Inputs inputs, RankedTensorType type) {
  FilterShape filter = op.getFilterShape();
  Planes planes(inputs[0], type, op.getLayout(), op.getWindow());
  std::vector<double> weights = readFilter(inputs[1], filter);
  std::vector<double> data = planes.input.toDoubles();
  int64_t outputs = filter.outputsPerGroup;
  int64_t depth = filter.inputsPerGroup * planes.taps;
  Activation activation = op.getActivation();

  constexpr int64_t run = 64;
  std::vector<int64_t> places;
  std::vector<double> columns, sums(outputs * run);
  for (int64_t start = 0; start < planes.outputSize; start += run) {
    int64_t count = std::min(run, planes.outputSize - start);
    places.clear();
    for (int64_t tap : llvm::seq(planes.taps))
      for (int64_t i : llvm::seq(count))
        places.push_back(planes.locate(start + i, tap));
    columns.resize(depth * count);

    for (int64_t block : llvm::seq(type.getDimSize(0) * filter.groups)) {
      double *column = columns.data();
      for (int64_t i : llvm::seq(filter.inputsPerGroup)) {
        const double *plane =
            &data[(block * filter.inputsPerGroup + i) * planes.inputSize];
        for (int64_t place : places)
          *column++ = place < 0 ? 0 : plane[place];
      }
      int64_t first = block % filter.groups * outputs;
      multiply(&weights[first * depth], columns.data(), sums.data(), outputs,
               depth, count);
      for (int64_t o : llvm::seq(outputs)) {
        MutableArrayRef<double> row(&sums[o * count], count);
        double bias = inputs.size() > 2 ? inputs[2].getDouble(first + o) : 0;
        for (auto [i, sum] : llvm::enumerate(row)) {
          // An infinite weight may have met the 0 that stands for no input.
          if (std::is_same_v<OpT, ConvTransposeOp> && std::isnan(sum))
            sum = sumPresentTaps(
                ArrayRef(weights).slice((first + o) * depth, depth),
                &columns[i], &places[i], planes.taps, count);
          sum = std::is_same_v<OpT, IntegerConvOp>
                    ? int32_t(int64_t(sum))
                    : activate(activation, sum + bias);
        }
        planes.output.write((block * outputs + o) * planes.outputSize + start,
                            row);
      }
    }
  }
  return planes.getResult();
}

Tensor reference::compute(ConvOp op, Inputs inputs, RankedTensorType type) {
  return convolve(op, inputs, type);
}

Tensor reference::compute(IntegerConvOp op, Inputs inputs,
                          RankedTensorType type) {
  return convolve(op, inputs, type);
}

Tensor reference::compute(ConvTransposeOp op, Inputs inputs,
                          RankedTensorType type) {
  return convolve(op, inputs, type);
}

/// Calls `visit` for each element of the result, with the input's elements in
/// its window and the number of taps in the padding.
static void
forEachWindow(const Planes &planes,
              function_ref<void(int64_t target, ArrayRef<int64_t> sources,
                                int64_t padded)>
                  visit) {
  int64_t count = planes.output.getNumElements() / planes.outputSize;
  for (int64_t position : llvm::seq(planes.outputSize)) {
    SmallVector<int64_t> sources;
    int64_t padded = 0;
    for (int64_t tap : llvm::seq(planes.taps)) {
      int64_t place = planes.locate(position, tap);
      if (place >= 0)
        sources.push_back(place);
      padded += place == Planes::InPadding;
    }
    for (int64_t plane : llvm::seq(count)) {
      visit(plane * planes.outputSize + position, sources, padded);
      for (int64_t &source : sources)
        source += planes.inputSize;
    }
  }
}

Tensor reference::compute(MaxPoolOp op, Inputs inputs, RankedTensorType type) {
  Planes planes(inputs[0], type, op.getLayout(), op.getWindow());
  Type element = type.getElementType();
  auto poolFloats = [&](int64_t target, ArrayRef<int64_t> sources, int64_t) {
    double best = sources.empty() ? -getLargestFinite(element) : -HUGE_VAL;
    for (int64_t source : sources)
      best = maximum(best, planes.input.getDouble(source));
    planes.output.setDouble(target, best);
  };
  auto poolIntegers = [&](int64_t target, ArrayRef<int64_t> sources, int64_t) {
    int64_t best = getIntegerRange(element).first;
    for (int64_t source : sources)
      if (int64_t value = planes.input.getInt(source);
          isLess(element, best, value))
        best = value;
    planes.output.setInt(target, best);
  };
  if (isa<FloatType>(element))
    forEachWindow(planes, poolFloats);
  else
    forEachWindow(planes, poolIntegers);
  return planes.getResult();
}

Tensor reference::compute(AvgPoolOp op, Inputs inputs, RankedTensorType type) {
  Planes planes(inputs[0], type, op.getLayout(), op.getWindow());
  forEachWindow(
      planes, [&](int64_t target, ArrayRef<int64_t> sources, int64_t padded) {
        double sum = 0;
        for (int64_t source : sources)
          sum += planes.input.getDouble(source);
        int64_t divisor = sources.size() + (op.getCountPadding() ? padded : 0);
        planes.output.setDouble(target, sources.empty() ? 0 : sum / divisor);
      });
  return planes.getResult();
}

//===----------------------------------------------------------------------===//
// Products
//===----------------------------------------------------------------------===//

/// The products of two stacks of matrices with equal leading sizes.
template <typename T>
static std::vector<T> multiplyStacks(const Tensor &lhs, const Tensor &rhs) {
  auto read = [](const Tensor &tensor) {
    if constexpr (std::is_same_v<T, double>) {
      return tensor.toDoubles();
    } else {
      std::vector<int64_t> values = tensor.toInts();
      return std::vector<T>(values.begin(), values.end());
    }
  };
  std::vector<T> left = read(lhs), right = read(rhs);
  int64_t rows = lhs.getShape().drop_back().back(),
          depth = lhs.getShape().back();
  int64_t columns = rhs.getShape().back();
  int64_t count = ShapedType::getNumElements(lhs.getShape().drop_back(2));
  std::vector<T> result(count * rows * columns);
  for (int64_t i : llvm::seq(count))
    multiply(left.data() + i * rows * depth, right.data() + i * depth * columns,
             result.data() + i * rows * columns, rows, depth, columns);
  return result;
}

Tensor reference::compute(MatMulOp, Inputs inputs, RankedTensorType type) {
  Tensor lhs = inputs[0], rhs = inputs[1];
  ArrayRef<int64_t> batch = type.getShape().drop_back(
      (lhs.getShape().size() > 1) + (rhs.getShape().size() > 1));
  if (lhs.getShape().size() == 1)
    lhs = lhs.reshape({1, lhs.getNumElements()});
  if (rhs.getShape().size() == 1)
    rhs = rhs.reshape({rhs.getNumElements(), 1});
  for (Tensor *operand : {&lhs, &rhs}) {
    Shape shape(batch);
    llvm::append_range(shape, operand->getShape().take_back(2));
    *operand = broadcast(*operand, shape);
  }
  if (isa<FloatType>(type.getElementType()))
    return Tensor::fromDoubles(type, multiplyStacks<double>(lhs, rhs));
  std::vector<uint64_t> sums = multiplyStacks<uint64_t>(lhs, rhs);
  return Tensor::fromInts(type, std::vector<int64_t>(sums.begin(), sums.end()));
}

Tensor reference::compute(IntegerMatMulOp, Inputs inputs,
                          RankedTensorType type) {
  return compute(MatMulOp(), inputs, type);
}

Tensor reference::compute(DenseOp op, Inputs inputs, RankedTensorType type) {
  std::vector<double> sums =
      multiplyStacks<double>(moveAxis(inputs[0], op.getTransposeInput(), 0),
                             moveAxis(inputs[1], op.getTransposeWeights(), 0));
  double alpha = op.getAlpha(), beta = op.getBeta();
  // As in BLAS, a beta of 0 hides even a bias that is not finite.
  Tensor bias = op.getBias() && beta != 0
                    ? broadcast(inputs[2], type.getShape())
                    : Tensor();
  for (auto [index, sum] : llvm::enumerate(sums))
    sum = activate(op.getActivation(),
                   alpha * sum + (bias ? beta * bias.getDouble(index) : 0));
  return Tensor::fromDoubles(type, sums);
}
