//===- Selections.cpp - Reference searches and scatters -------------------===//

#include "Reference/Kernels.h"
#include "Reference/Shapes.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "nn/Dialect/NNSelectionOps.h"
#include "nn/Interfaces/FoldInterfaces.h"

#include <cmath>
#include <map>

using namespace mlir;
using namespace mlir::nn;
using namespace mlir::nn::reference;

static Tensor makeIndices(Operation *op, ArrayRef<int64_t> shape,
                          ArrayRef<int64_t> values) {
  auto type =
      RankedTensorType::get(shape, IntegerType::get(op->getContext(), 64));
  return values.empty() ? Tensor::allocate(type)
                        : Tensor::fromInts(type, values);
}

static Tensors search(NonZeroOp op, Inputs inputs) {
  const Tensor &input = inputs[0];
  SmallVector<int64_t> found, coordinates;
  for (int64_t i : llvm::seq(input.getNumElements()))
    if (input.getDouble(i) != 0)
      found.push_back(i);
  for (auto [size, stride] :
       llvm::zip_equal(input.getShape(), getStrides(input.getShape())))
    for (int64_t i : found)
      coordinates.push_back(i / stride % size);
  return {makeIndices(op, {input.getType().getRank(), int64_t(found.size())},
                      coordinates)};
}

static Tensors search(UniqueOp op, Inputs inputs) {
  const Tensor &input = inputs[0];
  int64_t rows = input.getShape()[0], width = input.getShape()[1];
  Type element = input.getElementType();
  auto isBelow = [&](int64_t a, int64_t b) {
    if (!isa<FloatType>(element))
      return isLess(element, input.getInt(a), input.getInt(b));
    double x = input.getDouble(a), y = input.getDouble(b);
    return !std::isnan(x) && (std::isnan(y) || x < y);
  };
  auto getRow = [&](int64_t row) {
    return llvm::seq(row * width, (row + 1) * width);
  };
  auto isRowBelow = [&](int64_t a, int64_t b) {
    auto left = getRow(a), right = getRow(b);
    return std::lexicographical_compare(left.begin(), left.end(), right.begin(),
                                        right.end(), isBelow);
  };
  std::map<int64_t, SmallVector<int64_t>, decltype(isRowBelow)> groups(
      isRowBelow);
  for (int64_t row : llvm::seq(rows))
    groups[row].push_back(row);
  SmallVector<int64_t> first, inverse(rows), counts;
  for (const auto &[row, members] : groups) {
    for (int64_t member : members)
      inverse[member] = first.size();
    first.push_back(row);
    counts.push_back(members.size());
  }
  int64_t distinct = first.size();
  return {makeIndices(op, distinct, first), makeIndices(op, rows, inverse),
          makeIndices(op, distinct, counts)};
}

/// In f32, since a rounding decides whether a box is picked.
static float getOverlap(const Tensor &boxes, int64_t a, int64_t b) {
  float shared = 1, areas[] = {1, 1};
  for (int64_t axis : {0, 1}) {
    float lows[2], highs[2];
    for (auto [i, box] : llvm::enumerate(std::array{a, b})) {
      lows[i] = float(boxes.getDouble(4 * box + axis));
      highs[i] = float(boxes.getDouble(4 * box + axis + 2));
      areas[i] *= highs[i] - lows[i];
    }
    float side = std::min(highs[0], highs[1]) - std::max(lows[0], lows[1]);
    if (!(side > 0))
      return NAN;
    shared *= side;
  }
  return shared / (areas[0] + areas[1] - shared);
}

static Tensors search(NonMaxSuppressionOp op, Inputs inputs) {
  const Tensor &boxes = inputs[0], &scores = inputs[1];
  int64_t classes = scores.getShape()[1], count = scores.getShape()[2];
  int64_t limit = inputs[2].getInt(0);
  SmallVector<int64_t> rows;
  for (int64_t start = 0; start < scores.getNumElements(); start += count) {
    int64_t image = start / count / classes;
    SmallVector<int64_t> order, picks;
    for (int64_t box : llvm::seq(count))
      if (inputs.size() < 5 ||
          scores.getDouble(start + box) > inputs[4].getDouble(0))
        order.push_back(box);
    auto getRank = [&](int64_t box) {
      double score = scores.getDouble(start + box);
      return std::tuple(!std::isnan(score), std::isnan(score) ? 0 : -score,
                        box);
    };
    llvm::sort(order,
               [&](int64_t a, int64_t b) { return getRank(a) < getRank(b); });
    for (int64_t box : order) {
      auto hides = [&](int64_t pick) {
        return getOverlap(boxes, image * count + box, image * count + pick) >
               inputs[3].getDouble(0);
      };
      if (int64_t(picks.size()) >= limit || llvm::any_of(picks, hides))
        continue;
      picks.push_back(box);
      rows.append({image, start / count % classes, box});
    }
  }
  return {makeIndices(op, {int64_t(rows.size()) / 3, 3}, rows)};
}

static Tensors search(DynamicTopKOp op, Inputs inputs) {
  return selectTopK(inputs[0], op.getAxis(), inputs[1].getInt(0),
                    op.getSmallest());
}

/// The element of the input that an update goes to; none if it is dropped.
static std::optional<int64_t> findTarget(ScatterOp op, Inputs inputs,
                                         int64_t update) {
  ArrayRef<int64_t> shape = inputs[0].getShape();
  const Tensor &indices = inputs[1];
  SmallVector<int64_t> place =
      delinearize(update, getStrides(inputs[2].getShape()));
  if (std::optional<int64_t> axis = op.getAxis()) {
    place[*axis] = indices.getInt(update);
  } else {
    int64_t depth = indices.getShape().back();
    int64_t slice =
        update / ShapedType::getNumElements(shape.drop_front(depth));
    place.erase(place.begin(), place.begin() + indices.getType().getRank() - 1);
    for (int64_t i : llvm::seq(depth))
      place.insert(place.begin() + i, indices.getInt(slice * depth + i));
  }
  int64_t target = 0;
  for (auto [index, size] : llvm::zip_equal(place, shape)) {
    if (index < -size || index >= size)
      return std::nullopt;
    target = target * size + (index < 0 ? index + size : index);
  }
  return target;
}

static Tensors search(ScatterOp op, Inputs inputs) {
  Tensor result = Tensor::allocate(inputs[0].getType());
  llvm::copy(inputs[0].expandSplat().getBytes(),
             result.getMutableBytes().begin());
  const Tensor &updates = inputs[2];
  Type element = result.getElementType();
  std::optional<ReduceKind> kind = op.getReduction();
  if (kind == ReduceKind::Sum && element.isInteger(1))
    kind = ReduceKind::Max;
  for (int64_t update : llvm::seq(updates.getNumElements())) {
    std::optional<int64_t> target = findTarget(op, inputs, update);
    if (!target)
      continue;
    if (isa<FloatType>(element)) {
      double both[] = {result.getDouble(*target), updates.getDouble(update)};
      result.setDouble(*target, kind ? reduceRow(*kind, both) : both[1]);
    } else {
      int64_t both[] = {result.getInt(*target), updates.getInt(update)};
      result.setInt(*target, kind ? reduceRow(*kind, element, both) : both[1]);
    }
  }
  return {result};
}

/// About how many steps an evaluation takes.
static double getSearchCost(Operation *op, Inputs inputs) {
  double elements = 0;
  for (const Tensor &input : inputs)
    elements += double(input.getNumElements());
  if (isa<NonZeroOp>(op))
    return elements * double(inputs[0].getShape().size());
  if (isa<UniqueOp>(op))
    return 8 * (elements + double(inputs[0].getShape()[0]));
  if (isa<NonMaxSuppressionOp>(op))
    return elements * std::clamp<double>(double(inputs[1].getShape()[2]), 1,
                                         std::max(inputs[2].getDouble(0), 1.0));
  return elements;
}

namespace {
template <typename OpT>
struct SearchModel
    : EvaluableOpInterface::ExternalModel<SearchModel<OpT>, OpT> {
  Outcome<Tensors> evaluate(Operation *op, Inputs inputs,
                            int64_t budget) const {
    if (Outcome<Shapes> shapes = getResultShapesFor(op, inputs); !shapes)
      return shapes.getRefusal();
    if (getSearchCost(op, inputs) > double(budget))
      return refuseCost(op);
    Tensors results = search(cast<OpT>(op), inputs);
    for (auto [type, tensor] : llvm::zip_equal(op->getResultTypes(), results))
      if (failed(verifyCompatibleShape(type, tensor.getType())))
        return Refusal("the result of {op} has another shape than declared",
                       op);
    return results;
  }
};
} // namespace

template <typename... OpTs>
static void attachSearches(MLIRContext &context) {
  (OpTs::template attachInterface<SearchModel<OpTs>>(context), ...);
}

void reference::attachSelectionModels(MLIRContext &context) {
  attachSearches<NonZeroOp, UniqueOp, NonMaxSuppressionOp, DynamicTopKOp,
                 ScatterOp>(context);
}
