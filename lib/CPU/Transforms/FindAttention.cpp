//===- FindAttention.cpp - Fuses two matmuls and a softmax ----------------===//
//
//   cpu.contraction  %q, %k -> %s
//   cpu.map          %s, %mask -> %t
//   cpu.reduce       max %t -> %m
//   cpu.map          exp(%t - %m) -> %e
//   cpu.reduce       sum %e -> %z
//   cpu.map          %e / %z -> %p
//   cpu.contraction  %p, %v -> %out
//
// becomes
//
//   cpu.attention    %q, %mask, %k, %v -> %out
//
// The match starts at the last matmul. All views are translated to the loops of
// the map that writes its probabilities, and the maps before that are expanded
// into one expression. So it does not matter how a front end has spread the
// softmax over ops, or which reshapes and transposes lie between them.
//
//===----------------------------------------------------------------------===//

#include "CPU/IR/Body.h"
#include "CPU/Transforms/Expression.h"
#include "CPU/Transforms/Passes.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/Matchers.h"

#include <limits>

namespace mlir::nn::cpu {
#define GEN_PASS_DEF_FINDATTENTIONPASS
#include "CPU/Transforms/Passes.h.inc"

using arith::AtomicRMWKind;

/// Both operands of a plain matmul of f32, over the loops of its result and
/// then its channels. Empty for any other op.
static SmallVector<View, 2> getFactors(Operation *op) {
  auto matmul = dyn_cast<ContractionOp>(op);
  if (!matmul)
    return {};
  ConvOpInterface conv = matmul;
  Geometry geometry = conv.getGeometry();
  std::optional<View> input = conv.getInputView();
  View weights = conv.getWeightView();
  Value start = conv.getInit().front().getTerminator()->getOperand(0);
  auto isUsable = [](const View &view) {
    return getScalarType(view.buffer.getType()).isF32() &&
           !isOverwritten(view.buffer);
  };
  if (!input || !geometry.isPointwise() || conv.getScheduleAttr() ||
      !isUsable(*input) || !isUsable(weights) || !start.getType().isF32() ||
      !matchPattern(start, m_AnyZeroFloat()))
    return {};
  int64_t axes = geometry.axes.size();
  Shape left = llvm::to_vector(llvm::seq(axes + 1)), right(axes, -1);
  left.append({-1, axes + 1});
  right.append({axes + 1, axes + 2, axes});
  SmallVector<View, 2> factors = {input->select(left), weights.select(right)};
  for (View &factor : factors) {
    factor.shape = conv.getParallelLoops();
    factor.shape.push_back(geometry.channels);
  }
  return factors;
}

static View dropDim(const View &view, int64_t dim) {
  Shape dims = llvm::to_vector(llvm::seq(view.getRank()));
  dims.erase(dims.begin() + dim);
  return view.select(dims);
}

static bool isHeadSize(const SymInt &size) {
  return size.isConstant() && size.getConstant() <= maxHeadSize;
}

/// Whether `value` is computed from one load and constants, and is certain to
/// be positive if what it loads is.
static bool staysPositive(Value value) {
  auto isHarmless = [](Operation *op) {
    APFloat number(0.0F);
    return isa<LoadOp, arith::AddFOp, arith::MulFOp, arith::DivFOp,
               arith::MaximumFOp>(op) ||
           (matchPattern(op, m_ConstantFloat(&number)) &&
            number.convertToDouble() > 0);
  };
  return Expression::getLoads(value).size() == 1 &&
         llvm::all_of(Expression::getOps(value), isHarmless);
}

static bool isLowest(const APFloat &number) {
  return number.convertToDouble() <= std::numeric_limits<float>::lowest();
}

namespace {
/// A factor of a matmul that may be the result of a softmax.
struct Candidate {
  int side;
  /// The loop along which only the other factor varies.
  int64_t free;
  /// As the matmul reads it, without that loop, and as a map stores it.
  View read, stored;
  /// The matmul, and the copies between the two.
  SmallVector<Operation *> readers;
};
} // namespace

static std::vector<Candidate> findCandidates(const Uses &uses, ContractionOp op,
                                             ArrayRef<View> factors) {
  std::vector<Candidate> found;
  int64_t rank = factors[0].getRank();
  for (int side : {0, 1}) {
    // The filters, or the only axis.
    Candidate candidate{side, side == 0 ? rank - 2 : 0, {}, {}, {op}};
    if ((side == 1 && rank != 4) ||
        !isHeadSize(factors[0].shape[candidate.free]))
      continue;
    candidate.read = skipCopies(uses, dropDim(factors[side], candidate.free),
                                &candidate.readers);
    StoreOp store = getOnlyStore(uses, candidate.read.buffer);
    if (!store || !isa<MapOp>(store->getParentOp()))
      continue;
    View stored = candidate.stored =
        getView(store.getBuffer(), store.getView());
    if (stored.getNumElements() != candidate.read.getNumElements())
      continue;
    found.push_back(candidate);
    // Heads that share their keys need a loop of their own. The matmul has
    // them among its rows.
    if (side == 1)
      continue;
    constexpr int64_t maxHeads = 256;
    for (int64_t dim = 0; dim + 2 < stored.getRank(); ++dim) {
      int64_t heads =
          stored.shape[dim].isConstant() ? stored.shape[dim].getConstant() : 0;
      for (int64_t group = 2; group < heads && heads <= maxHeads; ++group) {
        SymShape shape = stored.shape;
        shape[dim] = group;
        shape.insert(shape.begin() + dim, heads / group);
        if (heads % group == 0 &&
            factors[0].shape[rank - 3].divide(heads / group) &&
            !factors[0].shape[rank - 3].divide(heads)) {
          candidate.stored = *stored.reshape(shape);
          found.push_back(candidate);
        }
      }
    }
  }
  return found;
}

namespace {
/// A view over the loops of the softmax, and a further loop.
struct Rows {
  View get(ArrayRef<int64_t> dims) const {
    View view = first.select(dims);
    view.addDim(length, stride);
    return view;
  }

  View first;
  SymInt length, stride;
};

class AttentionMatcher {
public:
  AttentionMatcher(const Uses &uses, ContractionOp last)
      : uses(uses), last(last), expression(uses, last.getLoc()) {}

  bool match(ArrayRef<View> factors, const Candidate &candidate) {
    return matchLastMatmul(factors, candidate) && matchSoftmax() &&
           llvm::any_of(Expression::getLoads(score),
                        [&](LoadOp load) { return matchFirstMatmul(load); }) &&
           expression.isPrivate({product, highest, total}, candidate.readers);
  }
  AttentionOp build();

private:
  bool matchLastMatmul(ArrayRef<View> factors, const Candidate &candidate);
  bool matchSoftmax();
  bool matchFirstMatmul(LoadOp load);
  void buildEpilogue(ImplicitLocOpBuilder &b, Region &region,
                     ArrayRef<int64_t> dims);

  const Uses &uses;
  ContractionOp last;
  Expression expression;
  int64_t keyDim = 0;
  Rows queries, keys, values;
  /// The views of the last matmul's epilogue.
  std::vector<Rows> results;

  Value root, probability, power, score, product, highest, total;
  /// Whether the model keeps the highest score finite.
  bool hasFloor = false;
};
} // namespace

bool AttentionMatcher::matchLastMatmul(ArrayRef<View> factors,
                                       const Candidate &candidate) {
  const View &read = candidate.read, &stored = candidate.stored;
  int64_t rank = factors[0].getRank(), free = candidate.free;
  SymInt width = factors[0].shape[free];
  bool isWhole = true;
  auto move = [&](const View &view) {
    std::optional<View> moved = translate(stored, read, dropDim(view, free));
    isWhole &= moved.has_value();
    return Rows{moved.value_or(View()), width, view.strides[free]};
  };

  values = move(factors[1 - candidate.side]);
  for (View view : getLoopViews(last.getEpilogueBlock())) {
    view.addDim(read.shape.back(), 0);
    results.push_back(move(view));
  }
  View counter{nullptr, 0, factors[0].shape, SymShape(rank, 0)};
  counter.strides.back() = 1;
  SymShape steps = move(counter).first.strides;
  keyDim = llvm::find(steps, 1) - steps.begin();
  if (!isWhole || keyDim == stored.getRank() ||
      stored.shape[keyDim] != read.shape.back())
    return false;
  root = expression.expand(stored);
  return true;
}

bool AttentionMatcher::matchSoftmax() {
  // PyTorch gives 0 where all keys are masked: `p != p ? 0 : p`.
  probability = root;
  if (auto select = root.getDefiningOp<arith::SelectOp>()) {
    probability = select.getFalseValue();
    auto test = select.getCondition().getDefiningOp<arith::CmpFOp>();
    if (!test || test.getLhs() != probability || test.getRhs() != probability ||
        !llvm::is_contained(
            {arith::CmpFPredicate::UNE, arith::CmpFPredicate::UNO},
            test.getPredicate()) ||
        !matchPattern(select.getTrueValue(), m_AnyZeroFloat()))
      return false;
  }

  // exp(score - highest), times or over something of their total.
  Operation *scaling = probability.getDefiningOp();
  if (!isa<arith::MulFOp, arith::DivFOp>(scaling))
    return false;
  bool isSwapped = isa<arith::MulFOp>(scaling) &&
                   scaling->getOperand(1).getDefiningOp<math::ExpOp>();
  power = scaling->getOperand(isSwapped);
  auto exp = power.getDefiningOp<math::ExpOp>();
  auto shift = exp ? exp.getOperand().getDefiningOp<arith::SubFOp>() : nullptr;
  Value factor = scaling->getOperand(!isSwapped);
  if (!shift || !staysPositive(factor))
    return false;
  total = Expression::getLoads(factor)[0];
  auto sum = expression.expandReduction(total, keyDim);
  if (!sum || sum->combiner != AtomicRMWKind::addf || !sum->start.isZero() ||
      sum->term != power)
    return false;

  score = shift.getLhs();
  highest = shift.getRhs();
  if (auto floor = highest.getDefiningOp<arith::MaximumFOp>()) {
    APFloat bound(0.0F);
    bool isFirst = matchPattern(floor.getLhs(), m_Constant());
    if (!matchPattern(floor.getOperand(!isFirst), m_ConstantFloat(&bound)) ||
        !isLowest(bound))
      return false;
    hasFloor = bound.isFinite();
    highest = floor.getOperand(isFirst);
  }
  auto max = expression.expandReduction(highest, keyDim);
  if (!max || max->term != score)
    return false;
  hasFloor |= max->start.isFinite();
  return max->combiner == AtomicRMWKind::maxnumf
             ? isLowest(max->start) || max->start.isNaN()
             : max->combiner == AtomicRMWKind::maximumf && isLowest(max->start);
}

bool AttentionMatcher::matchFirstMatmul(LoadOp load) {
  StoreOp store = getOnlyStore(uses, load.getBuffer());
  if (!store || !isa<BlockArgument>(store.getValue()))
    return false;
  SmallVector<Rows, 2> sides;
  for (const View &view : getFactors(store->getParentOp())) {
    std::optional<View> moved =
        translate(getView(load.getBuffer(), load.getView()),
                  getView(store.getBuffer(), store.getView()),
                  dropDim(view, view.getRank() - 1));
    if (moved && isHeadSize(view.shape.back()))
      sides.push_back({*moved, view.shape.back(), view.strides.back()});
  }
  if (sides.size() != 2)
    return false;
  bool isSwapped = sides[0].first.strides[keyDim] != 0;
  queries = sides[isSwapped];
  keys = sides[!isSwapped];
  product = load;
  return queries.first.strides[keyDim] == 0 &&
         llvm::none_of(Expression::getLoads(score), [](LoadOp other) {
           return isOverwritten(other.getBuffer());
         });
}

void AttentionMatcher::buildEpilogue(ImplicitLocOpBuilder &b, Region &region,
                                     ArrayRef<int64_t> dims) {
  region.takeBody(last.getEpilogue());
  Block &body = region.front();
  setLoopViews(body, llvm::map_to_vector(
                         results, [&](const Rows &r) { return r.get(dims); }));
  Value sum = body.addArgument(b.getF32Type(), b.getLoc());
  Value weights = body.addArgument(b.getF32Type(), b.getLoc());
  b.setInsertionPointToStart(&body);
  auto getNumber = [&](float number) -> Value {
    return arith::ConstantOp::create(b, b.getF32FloatAttr(number));
  };
  // Without a floor, scores that are all -inf have a difference of NaN.
  Value isMasked = arith::CmpFOp::create(b, arith::CmpFPredicate::OEQ, weights,
                                         getNumber(0));
  if (!hasFloor)
    weights = arith::SelectOp::create(b, isMasked, getNumber(NAN), weights);
  // A probability is linear in its power, so their sum may stand for it.
  IRMapping mapping;
  mapping.map(total, weights);
  mapping.map(power, sum);
  Value result = expression.rebuild(b, probability, mapping, {});
  if (root != probability) {
    // Any probability is NaN if one is, so a power of 0 stands for them all.
    IRMapping empty;
    empty.map(total, weights);
    empty.map(power, getNumber(0));
    Value any = expression.rebuild(b, probability, empty, {});
    Value isNaN = arith::CmpFOp::create(b, arith::CmpFPredicate::UNO, any, any);
    // Weights of 0 have already passed on a NaN among the values.
    Value zero = arith::SelectOp::create(b, isMasked, sum, getNumber(0));
    result = arith::SelectOp::create(b, isNaN, zero, result);
  }
  body.getArgument(0).replaceAllUsesWith(result);
  body.eraseArgument(0);
}

AttentionOp AttentionMatcher::build() {
  // The queries are the longest loop that leaves the keys and values alone.
  ProgramOp program = last->getParentOfType<ProgramOp>();
  const SymShape &loops = keys.first.shape;
  int64_t queryDim = -1, longest = 0;
  for (auto [dim, size] : llvm::enumerate(loops)) {
    int64_t length = size.isConstant()
                         ? size.getConstant()
                         : std::max<int64_t>(program.estimate(size), 2);
    if (int64_t(dim) != keyDim && keys.first.strides[dim] == 0 &&
        values.first.strides[dim] == 0 && length >= longest) {
      queryDim = dim;
      longest = length;
    }
  }
  auto behindHeads = [&](ArrayRef<int64_t> inner) {
    Shape dims;
    for (int64_t dim : llvm::seq<int64_t>(loops.size()))
      if (dim != keyDim && dim != queryDim && loops[dim] != 1)
        dims.push_back(dim);
    llvm::append_range(dims, inner);
    return dims;
  };

  ImplicitLocOpBuilder b(last.getLoc(), last);
  auto op = AttentionOp::create(
      b, keys.first.select(behindHeads(queryDim)).shape, loops[keyDim],
      keys.length.getConstant(), values.length.getConstant(),
      /*schedule=*/nullptr, /*serial=*/false, /*label=*/nullptr);
  auto buildLoad = [&](Region &region, const Rows &rows, int64_t dim) {
    View view = skipCopies(uses, rows.get(behindHeads(dim)));
    b.createBlock(&region);
    YieldOp::create(b,
                    Value(LoadOp::create(b, b.getF32Type(), view.buffer,
                                         getViewAttr(b.getContext(), view))));
  };
  buildLoad(op.getQuery(), queries, queryDim);
  buildLoad(op.getKey(), keys, keyDim);
  buildLoad(op.getValue(), values, keyDim);
  IRMapping mapping;
  mapping.map(product,
              b.createBlock(&op.getScore(), {}, b.getF32Type(), b.getLoc())
                  ->getArgument(0));
  YieldOp::create(b, expression.rebuild(b, score, mapping,
                                        behindHeads({keyDim, queryDim})));
  buildEpilogue(b, op.getEpilogue(), behindHeads(queryDim));
  return op;
}

namespace {
struct FindAttention : impl::FindAttentionPassBase<FindAttention> {
  void runOnOperation() override {
    ProgramOp program = getOperation();
    if (isPlaced(program))
      return;
    Uses uses(program);
    bool hasChanged = false;
    for (auto last : llvm::to_vector(program.getOps<ContractionOp>())) {
      SmallVector<View, 2> factors = getFactors(last);
      // Constant values are better packed, and this skips most layers.
      if (factors.empty() || isConstant(last.getWeights()))
        continue;
      for (const Candidate &candidate : findCandidates(uses, last, factors)) {
        AttentionMatcher matcher(uses, last);
        if (!matcher.match(factors, candidate))
          continue;
        uses.remove(last);
        uses.add(matcher.build());
        last.erase();
        hasChanged = true;
        break;
      }
    }
    if (hasChanged)
      eraseDeadCode(program);
  }
};
} // namespace

} // namespace mlir::nn::cpu
