//===- Reshapes.cpp - Writes a reshape as a collapse and an expansion -----===//
//
// Both shapes are cut into runs of axes with equal element counts. Each run of
// the source is collapsed into one axis, and that is expanded:
//
//   ?x?x384 to ?x?x12x32   is   tensor.expand_shape [[0], [1], [2, 3]]
//
//===----------------------------------------------------------------------===//

#include "Conversion/NNToLinalg/Emitter.h"

#include "Dialect/ShapeRules.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;
using namespace mlir::nn;
using namespace mlir::nn::lowering;

using Groups = SmallVector<ReassociationIndices>;

namespace {
/// The element count of a run of axes.
struct Count {
  Count(ArrayRef<Polynomial> sizes, const ReassociationIndices &group) {
    for (const Polynomial &size : sizes.slice(group.front(), group.size()))
      if (product)
        product = product->multiply(size);
  }

  bool isSame(const Count &other) const {
    return product && product == other.product;
  }
  /// A guess at which run has yet to reach the other.
  bool isBehind(const Count &other) const {
    return getLeadingTerm() <= other.getLeadingTerm();
  }
  /// Its degree and its coefficient.
  std::pair<size_t, int64_t> getLeadingTerm() const {
    std::pair<size_t, int64_t> leading;
    if (product)
      for (const auto &[symbols, coefficient] : product->terms)
        leading = std::max(leading, {symbols.size(), coefficient});
    return leading;
  }

  std::optional<Polynomial> product = Polynomial(1);
};
} // namespace

/// Cuts two shapes with equal element counts into as many runs of axes as are
/// known to have equal counts.
static std::pair<Groups, Groups> matchAxes(ArrayRef<Polynomial> from,
                                           ArrayRef<Polynomial> to) {
  Groups left(1), right(1);
  size_t i = 0, j = 0;
  while (i < from.size() || j < to.size()) {
    if (left.back().empty()) {
      left.back().push_back(i++);
      right.back().push_back(j++);
      continue;
    }
    Count have(from, left.back()), want(to, right.back());
    if (have.isSame(want) && i < from.size() && j < to.size()) {
      left.emplace_back();
      right.emplace_back();
    } else if (j == to.size() || (i < from.size() && have.isBehind(want))) {
      left.back().push_back(i++);
    } else {
      right.back().push_back(j++);
    }
  }
  return {left, right};
}

/// The same, but a last run that is not known to match is made shorter by
/// matching from its end.
static std::pair<Groups, Groups> matchBothEnds(ArrayRef<Polynomial> from,
                                               ArrayRef<Polynomial> to) {
  auto [left, right] = matchAxes(from, to);
  if (Count(from, left.back()).isSame(Count(to, right.back())))
    return {left, right};
  auto getBackward = [](ArrayRef<Polynomial> sizes, Groups &groups) {
    return llvm::to_vector<0>(
        llvm::reverse(sizes.take_back(groups.pop_back_val().size())));
  };
  auto append = [](Groups &groups, const Groups &backward) {
    int64_t next = groups.empty() ? 0 : groups.back().back() + 1;
    for (const ReassociationIndices &group : llvm::reverse(backward)) {
      int64_t start = std::exchange(next, next + group.size());
      groups.emplace_back(ArrayRef<int64_t>(listAxes(start, next)));
    }
  };
  auto [leftRest, rightRest] =
      matchAxes(getBackward(from, left), getBackward(to, right));
  append(left, leftRest);
  append(right, rightRest);
  return {left, right};
}

/// A size of which nothing is known gets a symbol that no analysis reaches.
static SmallVector<Polynomial, 0> getPolynomials(Emitter &b,
                                                 ArrayRef<Size> sizes) {
  return llvm::map_to_vector<0>(sizes, [&](Size size) {
    if (size.isStatic())
      return Polynomial(size.getStatic());
    Polynomial fresh = Polynomial::ofSymbol(UINT_MAX - b.polynomials.size());
    return b.polynomials.try_emplace(size.getValue(b), fresh).first->second;
  });
}

/// The sizes of `tensor`. One of `others` that was read from it is that size.
static Sizes getSizesAmong(Emitter &b, Value tensor, ArrayRef<Size> others) {
  Sizes sizes = b.getSizes(tensor);
  for (Size other : others)
    if (!other.isStatic())
      if (auto dim = other.getValue(b).getDefiningOp<tensor::DimOp>())
        if (auto axis = dim.getConstantIndex();
            axis && dim.getSource() == tensor && !sizes[*axis].isStatic())
          sizes[*axis] = other;
  return sizes;
}

Value Emitter::reshape(Value tensor, ArrayRef<Size> sizes, bool checks) {
  RankedTensorType source = getTensorType(tensor);
  RankedTensorType type = source.clone(getStaticShape(sizes));
  Sizes from = getSizesAmong(*this, tensor, sizes);
  auto requireSameCount = [&](ArrayRef<Size> have, ArrayRef<Size> want) {
    if (checks)
      require(
          compareSizes(Comparison::Equal, getProduct(have), getProduct(want)),
          subject + " cannot give " + describe(tensor) +
              " a shape with another number of elements");
  };
  if (llvm::is_contained(source.getShape(), 0) ||
      llvm::is_contained(type.getShape(), 0)) {
    requireSameCount(from, sizes);
    return empty(sizes, type.getElementType());
  }

  Groups left, right;
  if (from.empty() || sizes.empty()) {
    requireSameCount(from, sizes);
    tensor = castTo(tensor, Shape(from.size(), 1));
  } else {
    SmallVector<Polynomial, 0> have = getPolynomials(*this, from),
                               want = getPolynomials(*this, sizes);
    std::tie(left, right) = matchBothEnds(have, want);
    for (auto [old, made] : llvm::zip_equal(left, right))
      if (!Count(have, old).isSame(Count(want, made)))
        requireSameCount(ArrayRef(from).slice(old.front(), old.size()),
                         sizes.slice(made.front(), made.size()));
  }
  // Upstream cannot lower an expansion into several dynamic sizes. Nor can a
  // cast join static sizes that differ, for which the check above fails.
  auto isIrregular = [&](auto groups) {
    auto [old, made] = groups;
    ArrayRef<int64_t> have = source.getShape().slice(old.front(), old.size()),
                      want = type.getShape().slice(made.front(), made.size());
    return llvm::count(want, ShapedType::kDynamic) > 1 ||
           !mayBeEqual(multiplySizes(have), multiplySizes(want));
  };
  if (llvm::any_of(llvm::zip_equal(left, right), isIrregular)) {
    Value shape = tensor::FromElementsOp::create(
        *this, llvm::map_to_vector(
                   sizes, [&](Size size) { return size.getValue(*this); }));
    return tensor::ReshapeOp::create(*this, type, tensor, shape);
  }
  if (left.size() != from.size())
    tensor = tensor::CollapseShapeOp::create(*this, tensor, left);
  if (right.size() == sizes.size())
    return castTo(tensor, type.getShape());
  RankedTensorType collapsed =
      tensor::CollapseShapeOp::inferCollapsedType(type, right);
  if (right.empty())
    type = type.clone(Shape(sizes.size(), 1));
  return tensor::ExpandShapeOp::create(
      *this, type, castTo(tensor, collapsed.getShape()), right,
      getMixed(right.empty() ? Sizes(sizes.size(), 1) : sizes));
}

Value Emitter::replaceAxes(Value tensor, int64_t axis, int64_t count,
                           ArrayRef<Size> sizes) {
  Sizes all = getSizes(tensor);
  Groups groups;
  int64_t width = std::max<int64_t>(count, sizes.size()), next = 0;
  for (int64_t group : llvm::seq<int64_t>(all.size() - count + 1)) {
    int64_t start = std::exchange(next, next + (group == axis ? width : 1));
    groups.emplace_back(ArrayRef<int64_t>(listAxes(start, next)));
  }
  if (count > 1)
    return tensor::CollapseShapeOp::create(*this, tensor, groups);
  all[axis] = getProduct(sizes);
  tensor = castTo(tensor, getStaticShape(all));
  if (width == 1)
    return tensor;
  all.insert(all.erase(all.begin() + axis), sizes.begin(), sizes.end());
  return tensor::ExpandShapeOp::create(
      *this, getTensorType(tensor).clone(getStaticShape(all)), tensor, groups,
      getMixed(all));
}
