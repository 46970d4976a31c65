//===- ExpandAttention.cpp - Expands attention and what feeds it ----------===//

#include "Conversion/ONNXToNN/Formulas.h"

#include <cmath>

using namespace mlir;
using namespace mlir::nn;
using namespace mlir::nn::onnxio;

//===----------------------------------------------------------------------===//
// Attention
//===----------------------------------------------------------------------===//

namespace {
enum AttentionInput : size_t {
  Queries,
  Keys,
  Values,
  Mask,
  PastKeys,
  PastValues,
  KeyCounts
};
} // namespace

/// An input as batch, heads, sequence and features. One of rank 3 holds its
/// heads, as many as the attribute `count` says, in its last axis.
static Term unpackHeads(Expansion &e, size_t input, StringRef count) {
  int64_t heads = e.node.getInt(count, 0);
  if (e[input].getRank() == 4) {
    if (heads != 0)
      requireFit(e, input, e[input].size(1).equals(heads));
    return e[input];
  }
  if (heads < 1 || heads > maxElements)
    return e.fail("an input of rank 3 needs a positive '" + count + "'");
  return moveAxis(splitAxis(e, input, e[input], 2, heads), 2, 1);
}

/// `x` in the form that the first input has.
static Term packHeads(Expansion &e, Term x) {
  x = x.cast(e[0].getElementType());
  return e[0].getRank() == 3 ? moveAxis(x, 1, 2).mergeAxes(2, 2) : x;
}

static Term appendToCache(Expansion &e, size_t past, Term x) {
  if (!x || !e[past])
    return x;
  if (!checkRank(e, past, 4) ||
      !checkShape(e, past, {x.size(0), x.size(1), e[past].size(2), x.size(3)}))
    return {};
  return e[past].concat(x, 2);
}

/// Where a key is hidden by its position, or null if none is.
static Term findHiddenKeys(Expansion &e, ArrayRef<Extent> shape) {
  int64_t left = e.node.getInt("left_window_size", -1),
          right = e.node.getInt("right_window_size", -1);
  if (std::min(left, right) < -1)
    return e.fail("the size of a window must be at least -1");
  if (e.node.getInt("is_causal", 0))
    right = 0;
  if (left < 0 && right < 0 && !e[KeyCounts])
    return {};

  Term hidden, keys = e.iota(shape[3]);
  auto hide = [&](Term more) { hidden = hidden ? hidden.max(more) : more; };
  // The number of keys before the first query.
  Term offset = e.scalar(e[PastKeys] ? e[PastKeys].size(2) : 0);
  if (e[KeyCounts]) {
    Term counts =
        requireBelow(e, KeyCounts, e[KeyCounts], shape[3] + 1).along(0, 4);
    offset = counts - e.scalar(shape[2]);
    hide(counts.compare(Comparison::LessOrEqual, keys));
  }
  Term queries = e.iota(shape[2]).along(2, 4) + offset;
  if (left >= 0)
    hide(keys < queries - std::min(left, maxElements));
  if (right >= 0)
    hide(queries + std::min(right, maxElements) < keys);
  return hidden;
}

static Term applyMask(Expansion &e, Term scores, ArrayRef<Extent> shape) {
  Term mask = e[Mask], never = scores.like(-HUGE_VAL);
  bool isBoolean = mask.getElementType().isInteger(1);
  if (!isBoolean)
    mask = mask.cast(scores.getElementType());
  // From opset 24 on, a mask that is too short hides the last keys.
  if (int64_t last = mask.getRank() - 1;
      last >= 0 && (e.node.opset >= 24 || mask.getShape()[last] > 1)) {
    requireFit(e, Mask, mask.size(last) <= shape[3]);
    if (e.hasFailed())
      return {};
    mask = padAxisBy(mask, last, 0, shape[3] - mask.size(last),
                     isBoolean ? Term() : never);
  }
  if (!checkBroadcast(e, Mask, mask, shape))
    return {};
  if (isBoolean)
    return mask.select(scores, never);
  return mask.compare(Comparison::Equal, never).select(never, scores + mask);
}

/// A softmax that gives zeros for a row of minus infinities. The sum of any
/// other row is at least 1.
static Term weighKeys(Term scores) {
  if (!scores)
    return {};
  Term lowest = scores.like(-getLargestFinite(scores.getElementType()));
  Term peak = scores.reduce(ReduceKind::Max, 3).max(lowest);
  Term power = (scores - peak).apply(UnaryKind::Exp), one = scores.like(1);
  return power * (one / power.reduce(ReduceKind::Sum, 3).max(one));
}

/// Multiplies each head of `x` by the head of `shared` that its group has. The
/// heads of a group become rows of one matrix, so `shared` is not copied.
static Term multiplyByGroup(Expansion &e, Term x, Term shared) {
  if (!x || !shared)
    return {};
  Extent heads = x.size(1), groups = shared.size(1), rows = x.size(2);
  if (heads.isSame(groups))
    return multiplyMatrices(e, x, shared);
  Term stacked = splitAxis(e, Queries, x, 1, groups).mergeAxes(2, 2);
  return multiplyMatrices(e, stacked, shared)
      .reshapeAxesTo(1, 2, {heads, rows});
}

static bool checkAttention(Expansion &e) {
  int64_t rank = e[Queries].getRank();
  if (rank != 3 && rank != 4)
    e.fail("its queries must have rank 3 or 4");
  if (bool(e[PastKeys]) != bool(e[PastValues]) || (e[PastKeys] && e[KeyCounts]))
    e.fail("it needs both past inputs or neither, and no key counts with them");
  if (uint64_t(e.node.getInt("qk_matmul_output_mode", 0)) > 3)
    e.fail("'qk_matmul_output_mode' must be from 0 to 3");
  if (!isa_and_present<FloatType>(
          getTypeSetting(e.node, "softmax_precision", e.builder.getF32Type())))
    e.fail("'softmax_precision' must be a float type");
  return !e.hasFailed() && checkRank(e, Keys, rank) &&
         checkRank(e, Values, rank) &&
         checkFloats(e, {Queries, Keys, PastKeys}) &&
         checkFloats(e, {Values, PastValues}) && checkIndexType(e, KeyCounts) &&
         checkShape(e, KeyCounts, e[Queries].size(0));
}

static Term expandAttention(Expansion &e) {
  if (!checkAttention(e))
    return {};
  Term q = unpackHeads(e, Queries, "q_num_heads").widen();
  Term k = appendToCache(e, PastKeys, unpackHeads(e, Keys, "kv_num_heads"));
  Term v = appendToCache(e, PastValues, unpackHeads(e, Values, "kv_num_heads"));
  if (e.hasFailed())
    return {};
  Extents shape{q.size(0), q.size(1), q.size(2), k.size(2)};
  for (int64_t axis : {0, 3})
    requireFit(e, Keys, k.size(axis).equals(q.size(axis)));
  for (int64_t axis : {0, 1, 2})
    requireFit(e, Values, v.size(axis).equals(k.size(axis)));

  Type type = q.getElementType();
  Term scale = e.node.get("scale")
                   ? q.like(e.node.getFloat("scale", 1))
                   : q.like(1) / getNumberLike(e, q.size(3), q).sqrt();
  Term raw = multiplyByGroup(e, q * scale, moveAxis(k.cast(type), 3, 2));
  double cap = e.node.getFloat("softcap", 0);
  Term capped = cap > 0 ? (raw / raw.like(cap)).tanh() * cap : raw;
  if (e.hasFailed())
    return {};
  Term masked = e[Mask] ? applyMask(e, capped, shape) : capped;
  if (Term hidden = findHiddenKeys(e, shape))
    masked = hidden.select(masked.like(-HUGE_VAL), masked);
  Type precision = getTypeSetting(e.node, "softmax_precision", type);
  Term weights =
      weighKeys(masked.cast(precision.isF64() ? precision : type)).cast(type);

  Term stages[] = {raw, capped, masked, weights};
  e.otherOutputs = {k, v,
                    stages[e.node.getInt("qk_matmul_output_mode", 0)].cast(
                        e[Queries].getElementType())};
  return packHeads(e, multiplyByGroup(e, weights, v.cast(type)));
}

//===----------------------------------------------------------------------===//
// Positions and state
//===----------------------------------------------------------------------===//

static Term expandRotaryEmbedding(Expansion &e) {
  int64_t given = e.node.getInt("rotary_embedding_dim", 0);
  if ((e[0].getRank() != 3 && e[0].getRank() != 4) || given < 0)
    return e.fail("it needs an input of rank 3 or 4, and a size to rotate");
  int64_t tableRank = e[3] ? 2 : 3;
  if (!checkFloats(e, {0, 1, 2}) || !checkRank(e, 1, tableRank) ||
      !checkShape(e, 2, e[1].sizes()) || !checkIndexType(e, 3) ||
      !checkRank(e, 3, 2))
    return {};
  Term x = unpackHeads(e, 0, "num_heads").widen();
  if (e.hasFailed())
    return {};
  Extent width = x.size(3), rotated = given ? given : width, half = rotated / 2;
  requireFit(e, 0, (half * 2).equals(rotated) & (rotated <= width));
  requireFit(e, 1, e[1].size(tableRank - 1).equals(half));
  Term cos = e[1], sin = e[2];
  if (e[3]) {
    Term positions = requireBelow(e, 3, e[3], cos.size(0));
    cos = cos.gather(positions, 0);
    sin = sin.gather(positions, 0);
  }
  if (!checkBroadcast(e, e[3] ? 3 : 1, cos, {x.size(0), x.size(2), half}))
    return {};
  cos = insertAxis(cos.widen(), 1);
  sin = insertAxis(sin.widen(), 1);

  bool alternates = e.node.getInt("interleaved", 0);
  Extent step = alternates ? 2 : 1;
  Term a = x.take(3, 0, half, step),
       b = x.take(3, alternates ? 1 : half, half, step);
  Term real = a * cos - b * sin, imaginary = a * sin + b * cos;
  Term y =
      alternates
          ? appendAxis(real).concat(appendAxis(imaginary), 4).mergeAxes(3, 2)
          : real.concat(imaginary, 3);
  if (!rotated.isSame(width))
    y = y.concat(x.take(3, rotated, width - rotated), 3);
  return packHeads(e, y);
}

static Term expandCausalConv(Expansion &e) {
  std::optional<size_t> activation =
      getChoice(e, "activation", {"none", "silu", "swish"});
  if (!activation || !checkFloats(e, {0, 1, 2, 3}) || !checkRank(e, 0, 3) ||
      !checkRank(e, 1, 3))
    return {};
  int64_t channels = e[1].getShape()[0], kernel = e[1].getShape()[2],
          dilation = e.node.getInt("dilation", 1);
  if (!e[1].isStatic() || std::min(kernel, dilation) < 1 ||
      std::max(kernel, dilation) > maxWindowSetting)
    return e.fail("it needs weights of a static shape, and a valid dilation");
  int64_t history = (kernel - 1) * dilation;
  Extent length = e[0].size(2);
  if (!checkShape(e, 3, {e[0].size(0), channels, history}))
    return {};
  Term all = e[3] ? e[3].concat(e[0], 2) : e[0].padAxis(2, history, 0);
  e.otherOutputs.push_back(all.take(2, length, history));

  // A convolution needs room for one window, so an empty input gets a step.
  all = padAxisBy(all.widen(), 2, 0, length.getStatic() > 0 ? 0 : 1);
  Term y = applyOperator(
               e, "Conv", {all, e[1].widen(), e[2].widen()},
               {makeSetting(e, "group", channels),
                e.builder.getNamedAttr(
                    "dilations", e.builder.getDenseI64ArrayAttr(dilation))})
               .take(2, 0, length);
  if (*activation != 0)
    y = y * y.apply(UnaryKind::Sigmoid);
  return y.cast(e[0].getElementType());
}

ArrayRef<ExpansionRule> onnxio::getAttentionRules() {
  static const ExpansionRule rules[] = {
      {"Attention", expandAttention, 3,
       "is_causal kv_num_heads left_window_size q_num_heads "
       "qk_matmul_output_mode right_window_size scale softcap "
       "softmax_precision"},
      {"CausalConvWithState", expandCausalConv, 2, "activation dilation"},
      {"RotaryEmbedding", expandRotaryEmbedding, 3,
       "interleaved num_heads rotary_embedding_dim"},
  };
  return rules;
}
