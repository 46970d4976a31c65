//===- ExpandProducts.cpp - Expands Einsum and other matrix products ------===//
//
// An Einsum contracts two operands at a time. Each step is one `nn.matmul`,
// between transposes and reshapes that bring the axes into its order.
//
//===----------------------------------------------------------------------===//

#include "Conversion/ONNXToNN/Formulas.h"

#include "llvm/ADT/StringExtras.h"

#include <cmath>
#include <map>

using namespace mlir;
using namespace mlir::nn;
using namespace mlir::nn::onnxio;

//===----------------------------------------------------------------------===//
// Einsum
//===----------------------------------------------------------------------===//

namespace {
/// One for each axis: a letter, or -1, -2 and so on for the axes of an
/// ellipsis, from its last.
using Labels = Ints;

struct Factor {
  int64_t findAxis(int64_t label) const {
    return llvm::find(labels, label) - labels.begin();
  }
  bool has(int64_t label) const { return llvm::is_contained(labels, label); }
  Extent getSize(int64_t label) const { return term.size(findAxis(label)); }
  /// With the axes in the order `wanted`. A label that it lacks has size 1.
  Term arrange(ArrayRef<int64_t> wanted) const;

  Term term;
  Labels labels;
  /// The first of the node's inputs that went into it.
  size_t input = 0;
};
} // namespace

Term Factor::arrange(ArrayRef<int64_t> wanted) const {
  Ints order;
  for (int64_t label : wanted)
    if (has(label))
      order.push_back(findAxis(label));
  Term x = llvm::is_sorted(order) ? term : term.transpose(order);
  for (auto [axis, label] : llvm::enumerate(wanted))
    if (!has(label))
      x = insertAxis(x, axis);
  return x;
}

/// An ellipsis in `text` stands for `hidden` axes.
static std::optional<Labels> parseLabels(StringRef text, int64_t hidden) {
  auto [before, after] = text.split("...");
  if (!llvm::all_of(before, llvm::isAlpha) ||
      !llvm::all_of(after, llvm::isAlpha))
    return std::nullopt;
  Labels labels(before.begin(), before.end());
  if (text.contains("..."))
    llvm::append_range(labels, listAxes(-hidden, 0));
  labels.append(after.begin(), after.end());
  return labels;
}

/// Gives the factors their labels, and returns those of the result.
static std::optional<Labels> parseEquation(StringRef equation,
                                           MutableArrayRef<Factor> factors) {
  auto [left, right] = equation.split("->");
  SmallVector<StringRef> texts;
  left.split(texts, ',');
  if (texts.size() != factors.size())
    return std::nullopt;
  std::map<int64_t, int64_t> uses;
  for (auto [text, factor] : llvm::zip_equal(texts, factors)) {
    int64_t rank = factor.term.getRank();
    std::optional<Labels> labels =
        parseLabels(text, rank - llvm::count_if(text, llvm::isAlpha));
    if (!labels || int64_t(labels->size()) != rank)
      return std::nullopt;
    factor.labels = *labels;
    for (int64_t label : *labels)
      ++uses[label];
  }
  if (!equation.contains("->")) {
    Labels result;
    for (auto [label, count] : uses)
      if (label < 0 || count == 1)
        result.push_back(label);
    return result;
  }
  std::optional<Labels> result =
      parseLabels(right, uses.empty() ? 0 : -uses.begin()->first);
  if (result && !llvm::all_of(*result, [&](int64_t label) {
        return uses.erase(label) == 1;
      }))
    return std::nullopt;
  return result;
}

/// Makes one axis of all with the same label.
static void takeDiagonals(Expansion &e, Factor &factor) {
  for (int64_t axis = factor.labels.size() - 1; axis > 0; --axis) {
    int64_t first = factor.findAxis(factor.labels[axis]);
    if (first == axis || e.hasFailed())
      continue;
    Extent size = factor.term.size(first);
    requireFit(e, factor.input, size.equals(factor.term.size(axis)));
    factor.term = moveAxis(factor.term, axis, first + 1)
                      .mergeAxes(first, 2)
                      .take(first, 0, size, size + 1);
    factor.labels.erase(factor.labels.begin() + axis);
  }
}

static bool isInAny(ArrayRef<Factor> factors, int64_t label,
                    ArrayRef<const Factor *> except) {
  return llvm::any_of(factors, [&](const Factor &factor) {
    return !llvm::is_contained(except, &factor) && factor.has(label);
  });
}

/// Drops the axes of size 1 that broadcast against another factor's.
static void dropUnitAxes(MutableArrayRef<Factor> factors) {
  for (Factor &factor : factors)
    for (int64_t axis : llvm::reverse(listAxes(0, factor.term.getRank())))
      if (factor.term && factor.term.getShape()[axis] == 1 &&
          isInAny(factors, factor.labels[axis], &factor)) {
        factor.term = factor.term.squeeze(axis);
        factor.labels.erase(factor.labels.begin() + axis);
      }
}

/// Sums over the axes that neither another factor nor the result has.
static void sumOwnAxes(MutableArrayRef<Factor> factors, const Labels &result) {
  for (Factor &factor : factors) {
    Ints axes;
    Labels kept;
    for (auto [axis, label] : llvm::enumerate(factor.labels)) {
      if (llvm::is_contained(result, label) || isInAny(factors, label, &factor))
        kept.push_back(label);
      else
        axes.push_back(axis);
    }
    if (!axes.empty())
      factor.term = factor.term.reduce(ReduceKind::Sum, axes, false);
    factor.labels = kept;
  }
}

static Labels joinLabels(ArrayRef<Labels> lists) {
  Labels all;
  for (const Labels &list : lists)
    all.append(list);
  return all;
}

/// The product, summed over the shared labels that are not `kept`.
static Factor contract(Expansion &e, const Factor &lhs, const Factor &rhs,
                       function_ref<bool(int64_t)> kept) {
  Labels batch, rows, depth, columns;
  for (int64_t label : lhs.labels)
    (!rhs.has(label) ? rows : kept(label) ? batch : depth).push_back(label);
  for (int64_t label : rhs.labels)
    if (!lhs.has(label))
      columns.push_back(label);
  Labels labels = joinLabels({batch, rows, columns});
  if (depth.empty())
    return {lhs.arrange(labels) * rhs.arrange(labels), labels, lhs.input};

  for (int64_t label : depth)
    requireFit(e, rhs.input, lhs.getSize(label).equals(rhs.getSize(label)));
  Extents sizes;
  for (int64_t label : joinLabels({rows, columns}))
    sizes.push_back((lhs.has(label) ? lhs : rhs).getSize(label));
  auto makeMatrices = [&](const Factor &factor, const Labels &first,
                          const Labels &second) {
    return factor.arrange(joinLabels({batch, first, second}))
        .mergeAxes(batch.size(), first.size())
        .mergeAxes(batch.size() + 1, second.size());
  };
  Term left = makeMatrices(lhs, rows, depth);
  Term product = multiplyMatrices(e, left, makeMatrices(rhs, depth, columns));
  return {product.reshapeAxesTo(batch.size(), 2, sizes), labels, lhs.input};
}

/// Replaces the two factors with the smallest product by that product.
static void contractCheapest(Expansion &e, SmallVector<Factor> &factors,
                             const Labels &result) {
  Factor *lhs = nullptr, *rhs = nullptr;
  auto isKept = [&](int64_t label) {
    return llvm::is_contained(result, label) ||
           isInAny(factors, label, {lhs, rhs});
  };
  std::tuple<double, Factor *, Factor *> best(HUGE_VAL, nullptr, nullptr);
  for (lhs = factors.begin(); lhs != factors.end(); ++lhs)
    for (rhs = lhs + 1; rhs != factors.end(); ++rhs) {
      constexpr int64_t typicalSize = 256;
      double logSize = 0;
      for (Factor *factor : {lhs, rhs})
        for (auto [label, size] :
             llvm::zip_equal(factor->labels, factor->term.getShape()))
          if ((factor == lhs || !lhs->has(label)) && isKept(label))
            logSize +=
                std::log2(ShapedType::isDynamic(size) ? typicalSize : size);
      best = std::min(best, {logSize, lhs, rhs});
    }
  std::tie(std::ignore, lhs, rhs) = best;
  // Weights are packed for the matmul kernel if they stand on the right.
  bool swaps = !e.isForTypes && e.constants.isConstant(lhs->term.getValue());
  *lhs = contract(e, swaps ? *rhs : *lhs, swaps ? *lhs : *rhs, isKept);
  factors.erase(rhs);
}

static Term expandEinsum(Expansion &e) {
  constexpr size_t maxFactors = 32;
  if (e.node.inputs.size() > maxFactors)
    return e.fail("it has more than " + Twine(maxFactors) + " inputs");
  SmallVector<Factor> factors;
  for (size_t input : llvm::seq(e.node.inputs.size())) {
    if (e[input].getElementType() != e[0].getElementType())
      return e.fail("its inputs differ in type");
    factors.push_back(
        {e[input].isFloat() ? e[input].widen() : e[input], {}, input});
  }
  std::string equation = e.node.getString("equation", "?").str();
  llvm::erase(equation, ' ');
  std::optional<Labels> result = parseEquation(equation, factors);
  if (!result)
    return e.fail("its equation is not valid for its inputs");

  for (Factor &factor : factors)
    takeDiagonals(e, factor);
  dropUnitAxes(factors);
  sumOwnAxes(factors, *result);
  while (factors.size() > 1 && !e.hasFailed())
    contractCheapest(e, factors, *result);
  return factors[0].arrange(*result).cast(e[0].getElementType());
}

//===----------------------------------------------------------------------===//
// Linear layers
//===----------------------------------------------------------------------===//

/// What `nn.dense` lacks: integers, and an input that is no matrix.
static Term expandGemm(Expansion &e) {
  int64_t rank = e[0].getRank();
  if (rank < 1 || (rank != 2 && e.node.opset < batchedGemmOpset) ||
      e[1].getRank() != 2)
    return e.fail("an input is not a matrix");
  Type type = e[0].getElementType();
  if (e[1].getElementType() != type || (e[2] && e[2].getElementType() != type))
    return e.fail("its inputs differ in type");
  auto read = [&](size_t input, StringRef transposed) {
    Term x = e[input].isFloat() ? e[input].widen() : e[input];
    int64_t last = x.getRank() - 1;
    return last > 0 && e.node.getInt(transposed, 0)
               ? moveAxis(x, last, last - 1)
               : x;
  };
  Term x = read(0, "transA"), y = multiplyMatrices(e, x, read(1, "transB"));
  double alpha = e.node.getFloat("alpha", 1), beta = e.node.getFloat("beta", 1);
  // Integers stay exact as long as the factors are whole.
  if (y && !y.isFloat() &&
      (alpha != std::floor(alpha) || beta != std::floor(beta)))
    y = y.cast(e.builder.getF64Type());
  auto scale = [](Term term, double by) {
    return by == 1 ? term : by < 0 ? -(term * -by) : term * by;
  };
  y = scale(y, alpha);
  if (y && e[2] && beta != 0 && checkBroadcast(e, 2, e[2], y.sizes()))
    y = y + scale(e[2].cast(y.getElementType()), beta);
  return y.cast(type);
}

/// With few choices, each takes a copy of its group's weights. Otherwise all
/// groups are computed as one product.
static Term expandGroupedMatMul(Expansion &e) {
  if (!checkFloats(e, {0, 1, 3}) || !checkRank(e, 0, 2) ||
      !checkRank(e, 1, 3) || !checkIndexType(e, 2) || !checkRank(e, 2, 2))
    return {};
  Term x = e[0].widen(), weights = e[1];
  if (e.node.getInt("transB", 0))
    weights = moveAxis(weights, 2, 1);
  Extent groups = weights.size(0), width = weights.size(2);
  requireFit(e, 2, e[2].size(0).equals(x.size(0)));
  Term index = requireBelow(e, 2, e[2], groups);
  if (!checkShape(e, 3, {groups, width}))
    return {};
  Term y;
  if ((multiplyExtents(index.sizes()) * 2 <= groups).is(true)) {
    y = multiplyMatrices(e, x.reshapeAxes(1, 0, {1, 1}),
                         weights.gather(index, 0).widen())
            .squeeze(2);
  } else {
    Term all = moveAxis(weights.widen(), 0, 1).mergeAxes(1, 2);
    y = pickRows(
        e, multiplyMatrices(e, x, all).reshapeAxesTo(1, 1, {groups, width}),
        index);
  }
  if (e[3])
    y = y + e[3].gather(index, 0).widen();
  return y.cast(e[0].getElementType());
}

ArrayRef<ExpansionRule> onnxio::getProductRules() {
  static const ExpansionRule rules[] = {
      {"Einsum", expandEinsum, 1, "equation", "up to 32 inputs"},
      {"Gemm", expandGemm, 2, "alpha beta broadcast transA transB"},
      {"GroupedMatMul", expandGroupedMatMul, 3, "transB"},
  };
  return rules;
}
