//===- ExpandScans.cpp - Expands operators that work step by step ---------===//
//
// Each is one `nn.scan`, over the tokens, the elements or the columns.
//
//===----------------------------------------------------------------------===//

#include "Conversion/ONNXToNN/Formulas.h"

#include <cmath>

using namespace mlir;
using namespace mlir::nn;
using namespace mlir::nn::onnxio;

//===----------------------------------------------------------------------===//
// Linear attention
//===----------------------------------------------------------------------===//

namespace {
enum LinearInput : size_t { Query, Key, Content, PastState, Decay, Rate };

struct HeadCounts {
  int64_t query, key, state;
};
} // namespace

static std::optional<HeadCounts> checkLinearAttention(Expansion &e) {
  // The positions have one bit for the decay, and one for the rate.
  std::optional<size_t> lacks =
      getChoice(e, "update_rule", {"gated_delta", "delta", "gated", "linear"});
  if (lacks && *lacks != size_t(!e[Decay]) + 2 * size_t(!e[Rate]))
    e.fail("its decay and its beta do not fit its 'update_rule'");
  int64_t given = e.node.getInt("v_num_heads", 0),
          keys = e.node.getInt("kv_num_heads", 0);
  HeadCounts heads{e.node.getInt("q_num_heads", 0), keys, given ? given : keys};
  auto [least, most] = std::minmax({heads.query, heads.key, heads.state});
  if (least < 1 || most > maxListSize || heads.query % keys != 0 ||
      heads.state % keys != 0 || (given && heads.query != keys))
    e.fail("its numbers of heads do not fit each other");
  if (e.hasFailed() || !checkFloats(e, {Query, Key, Content}))
    return std::nullopt;
  for (size_t input : {Query, Key, Content, Decay, Rate})
    if (e[input] &&
        !(checkRank(e, input, 3) &&
          checkShape(e, input,
                     {e[Query].size(0), e[Query].size(1), e[input].size(2)})))
      return std::nullopt;
  return heads;
}

static Term expandLinearAttention(Expansion &e) {
  std::optional<HeadCounts> heads = checkLinearAttention(e);
  if (!heads)
    return {};
  // Tokens, batch, heads and features.
  Type f32 = e.builder.getF32Type();
  auto read = [&](size_t input, Extent count) {
    return splitAxis(e, input, moveAxis(e[input].cast(f32), 1, 0), 2, count);
  };
  int64_t copies = heads->state / heads->key;
  auto spread = [&](Term x) { return copies == 1 ? x : x.repeat(2, copies); };
  Term q = spread(read(Query, heads->query)), k = spread(read(Key, heads->key));
  Term v = read(Content, heads->state), decay = read(Decay, heads->state);
  Term rate = e[Rate] ? read(Rate, e[Rate].size(2)) : Term();
  if (e.hasFailed())
    return {};
  Extent length = q.size(0), batch = q.size(1), depth = k.size(3);
  Extents shape{batch, heads->state, depth, v.size(3)};
  requireFit(e, Query, q.size(3).equals(depth));
  if (!checkShape(e, PastState, shape) ||
      !checkBroadcast(e, Decay, decay, k.sizes()) ||
      !checkBroadcast(e, Rate, rate, {length, batch, heads->state, 1}))
    return {};

  double given = e.node.getFloat("scale", 0);
  Term scale = given != 0 ? q.like(given)
                          : q.like(1) / getNumberLike(e, depth, q).sqrt();
  // The queries that share a state are the rows of one matrix.
  q = splitAxis(e, Query, q * scale, 2, heads->state);
  bool keepsStates = e.node.numOutputs > 2;
  auto step = [&](ArrayRef<Term> states, ArrayRef<Term> token) {
    Term state = token[3] ? states[0] * token[3] : states[0];
    Term update = insertAxis(token[2], 2);
    if (token[4])
      update = token[4] *
               (update - multiplyMatrices(e, insertAxis(token[1], 2), state));
    state = state + appendAxis(token[1]) * update;
    Terms next{state, multiplyMatrices(e, token[0], state), state};
    next.truncate(2 + keepsStates);
    return next;
  };
  Term first =
      e[PastState] ? e[PastState].cast(f32) : v.like(0).broadcastTo(shape);
  Terms results = scanFirstAxis(
      e, first,
      {q, k, v, appendAxis(decay.apply(UnaryKind::Exp)), appendAxis(rate)},
      1 + keepsStates, step);

  Type stateType = e[e[PastState] ? PastState : Query].getElementType();
  e.otherOutputs.push_back(results[0].cast(stateType));
  Term y = results[1].reshapeTo(
      {length, batch, shape[3] * std::max(heads->query, heads->state)});
  shape.insert(shape.begin(), length);
  if (keepsStates)
    e.otherOutputs.push_back(
        moveAxis(results[2].reshapeTo(shape), 0, 1).cast(stateType));
  return moveAxis(y, 0, 1).cast(e[Query].getElementType());
}

//===----------------------------------------------------------------------===//
// Sums and determinants
//===----------------------------------------------------------------------===//

static Term expandLogCumSumExp(Expansion &e) {
  std::optional<int64_t> axis = e.getAxis("axis", 0, e[0].getRank());
  if (!axis || !checkFloats(e, 0))
    return {};
  Term x = moveAxis(e[0].cast(e.builder.getF64Type()), *axis, 0);
  Extents sizes = x.sizes();
  auto step = [](ArrayRef<Term> totals, ArrayRef<Term> slices) {
    Term a = totals[0], b = slices[0];
    // Equal infinities have no difference.
    Term gap = a.compare(Comparison::Equal, b).select(a.like(0), (a - b).abs());
    return Terms(2, a.max(b) +
                        (-gap).apply(UnaryKind::Exp).apply(UnaryKind::Log1p));
  };
  Term nothing = x.like(-HUGE_VAL).broadcastTo(ArrayRef(sizes).drop_front());
  return moveAxis(scanFirstAxis(e, nothing, x, 1, step)[1].reshapeTo(sizes), 0,
                  *axis)
      .cast(e[0].getElementType());
}

/// Gaussian elimination with row pivots. Finished rows are left to go stale.
static Term expandDet(Expansion &e) {
  int64_t rank = e[0].getRank();
  if (rank < 2 || !checkFloats(e, 0))
    return e.fail("its input must hold matrices of floats");
  Extents sizes = e[0].sizes();
  Extent order = sizes.pop_back_val();
  requireFit(e, 0, sizes.pop_back_val().equals(order));
  Extent count = multiplyExtents(sizes);
  Term x = e[0].cast(e.builder.getF64Type()).reshapeTo({count, order, order});
  Term rows = e.iota(order), product = x.like(1).broadcastTo({count, 1});
  auto eliminate = [&](ArrayRef<Term> states, ArrayRef<Term> slices) {
    Term a = states[0], k = slices[0], one = a.like(1);
    Term best = (rows < k)
                    .select(-one, a.gather(k, 2).abs())
                    .topK(1, 1, /*smallest=*/false)
                    .second;
    Term row = pickRows(e, a, best), pivot = row.gather(k, 2);
    a = appendAxis(rows.compare(Comparison::Equal, best))
            .select(insertAxis(a.gather(k, 1), 1), a);
    Term factors = a.gather(k, 2) / (pivot.abs() > 0).select(pivot, one);
    return Terms{a - appendAxis(factors) * row,
                 states[1] * (k < best).select(-pivot, pivot)};
  };
  if (!order.is(0))
    product = scanFirstAxis(e, {x, product}, rows, 0, eliminate)[1];
  return product.reshapeTo(sizes).cast(e[0].getElementType());
}

ArrayRef<ExpansionRule> onnxio::getScanRules() {
  static const ExpansionRule rules[] = {
      {"Det", expandDet},
      {"LinearAttention", expandLinearAttention, 3,
       "chunk_size kv_num_heads q_num_heads scale update_rule v_num_heads"},
      {"LogCumSumExp", expandLogCumSumExp, 1, "axis"},
  };
  return rules;
}
