//===- MergeLayers.cpp - Merges layers that read one input ----------------===//
//
//   %0 = nn.conv %x, %v
//   %1 = nn.conv %x, %w
//   %2 = nn.concat %0, %1 axis = 1
//
// becomes one convolution with the filters of both. Layers whose results go
// separate ways are merged too, with a split after them. A runtime copies for a
// split, so that is only for results so small that the nodes cost more.
//
// Equal convolutions on the parts of a split, under a concat, become the groups
// of one. OpenVINO does that itself, but not once a fold has given them biases.
//
// A product of two matrices and its bias become one nn.dense.
//
//===----------------------------------------------------------------------===//

#include "Dialect/Disputed.h"
#include "Support/Shapes.h"
#include "Transforms/Simplify/Simplifier.h"
#include "llvm/ADT/MapVector.h"

using namespace mlir;
using namespace mlir::nn;

namespace {
/// A convolution or a matrix product whose weights no other op reads.
struct SiblingLayer {
  /// Equal for the layers that can be merged.
  using Key = std::tuple<Value, Block *, OperationName, Attribute, Type>;
  Key getKey() const;
  int64_t getWidth() const { return weights.getShape()[weightAxis]; }

  Operation *op = nullptr;
  /// That of the op, or of the sum with its bias.
  Value result;
  Tensor weights, bias;
  /// Where the output channels are.
  int64_t weightAxis = 0, resultAxis = 0;
};
} // namespace

SiblingLayer::Key SiblingLayer::getKey() const {
  Shape shape(weights.getShape());
  shape[weightAxis] = 1;
  return {op->getOperand(0), op->getBlock(), op->getName(),
          op->getPropertiesAsAttribute(), weights.getType().clone(shape)};
}

/// Whether `bias` has a value for each of `width` columns, and at most `rank`
/// axes.
static bool isRowOf(const Tensor &bias, int64_t width, size_t rank) {
  return bias && !bias.getShape().empty() && bias.getShape().size() <= rank &&
         bias.getShape().back() == width && bias.getNumElements() == width;
}

/// The operand with which the only reader of `product` adds a bias to it.
static OpOperand *findAddedBias(MatMulOp product) {
  auto sum =
      product->hasOneUse() ? dyn_cast<AddOp>(*product->user_begin()) : nullptr;
  if (!sum || sum.getActivation() != Activation::None ||
      sum->getBlock() != product->getBlock() ||
      getShape(product.getRhs()).size() != 2)
    return nullptr;
  OpOperand &bias = sum->getOpOperand(sum.getLhs() == product.getResult());
  return isRowOf(getStoredTensor(bias.get()), getShape(product.getRhs())[1],
                 product.getType().getRank())
             ? &bias
             : nullptr;
}

static std::optional<SiblingLayer> describeSibling(Operation *op) {
  if (!isa_and_present<ConvOp, DenseOp, MatMulOp>(op) || isDisputed(op) ||
      !op->getOperand(1).hasOneUse())
    return std::nullopt;
  SiblingLayer layer;
  layer.op = op;
  layer.result = op->getResult(0);
  layer.weights = getStoredTensor(op->getOperand(1));
  if (!layer.weights || layer.weights.isSplat() ||
      layer.weights.getNumElements() == 0)
    return std::nullopt;
  int64_t rank = getShape(layer.result).size();
  layer.resultAxis = rank - 1;
  if (auto conv = dyn_cast<ConvOp>(op)) {
    if (conv.getGroups() != 1 || conv.getFilterLayout() != FilterLayout::OIHW)
      return std::nullopt;
    layer.resultAxis = getChannelAxis(conv.getLayout(), rank);
  } else if (auto dense = dyn_cast<DenseOp>(op)) {
    layer.weightAxis = !dense.getTransposeWeights();
  } else {
    if (layer.weights.getShape().size() != 2)
      return std::nullopt;
    layer.weightAxis = 1;
    if (OpOperand *bias = findAddedBias(cast<MatMulOp>(op))) {
      layer.bias = getStoredTensor(bias->get());
      layer.result = bias->getOwner()->getResult(0);
    }
  }
  if (op->getNumOperands() == 3) {
    layer.bias = getStoredTensor(op->getOperand(2));
    if (!isRowOf(layer.bias, layer.getWidth(), 2))
      return std::nullopt;
  }
  return layer;
}

static Tensor concatTensors(ArrayRef<Tensor> parts, int64_t axis) {
  Shape shape(parts[0].getShape());
  shape[axis] = 0;
  for (const Tensor &part : parts)
    shape[axis] += part.getShape()[axis];
  Tensor whole = Tensor::allocate(parts[0].getType().clone(shape));
  char *next = whole.getMutableBytes().data();
  int64_t rows = llvm::product_of(ArrayRef(shape).take_front(axis));
  for (int64_t row : llvm::seq(rows)) {
    for (const Tensor &part : parts) {
      size_t length = part.getBytes().size() / rows;
      next = llvm::copy(part.getBytes().slice(row * length, length), next);
    }
  }
  return whole;
}

/// One layer whose output channels are those of all `layers`.
static Value createMergedLayer(Simplifier &simplifier,
                               ArrayRef<SiblingLayer> layers) {
  const SiblingLayer &first = layers.front();
  Location loc = first.op->getLoc();
  SmallVector<Tensor> weights, biases;
  bool hasBias = false;
  for (const SiblingLayer &layer : layers) {
    weights.push_back(layer.weights);
    hasBias |= bool(layer.bias);
    biases.push_back(layer.bias
                         ? layer.bias.expandSplat().reshape(layer.getWidth())
                         : Tensor::allocate(layer.weights.getType().clone(
                               {layer.getWidth()})));
  }
  auto join = [&](ArrayRef<Tensor> parts, int64_t axis) {
    return simplifier.createConstant(loc, concatTensors(parts, axis),
                                     first.weights.isResource());
  };
  SmallVector<Value> operands{first.op->getOperand(0),
                              join(weights, first.weightAxis)};
  Value bias = hasBias ? join(biases, 0) : nullptr;
  if (bias && !isa<MatMulOp>(first.op))
    operands.push_back(std::exchange(bias, nullptr));

  Shape shape(getShape(first.op->getResult(0)));
  shape[first.resultAxis] = getShape(operands[1])[first.weightAxis];
  Type type = first.weights.getType().clone(shape);
  Operation *merged = simplifier.rewriter.clone(*first.op);
  merged->setOperands(operands);
  merged->getResult(0).setType(type);
  simplifier.rules.notifyResultChanged(merged);
  if (!bias)
    return merged->getResult(0);
  return AddOp::create(simplifier.rewriter, loc, type, merged->getResult(0),
                       bias);
}

//===----------------------------------------------------------------------===//
// Under a concat
//===----------------------------------------------------------------------===//

namespace {
/// An operand of a concat that comes from a layer, and serves nothing else.
struct ConcatPart {
  /// Whether the two differ at most in their inputs and their widths.
  bool resembles(const ConcatPart &other) const {
    auto describe = [](Operation *op) {
      return op ? std::optional(
                      std::pair(op->getName(), op->getPropertiesAsAttribute()))
                : std::nullopt;
    };
    SiblingLayer::Key key = other.layer.getKey();
    std::get<Value>(key) = layer.op->getOperand(0);
    return layer.getKey() == key &&
           describe(activation) == describe(other.activation);
  }
  bool fits(const ConcatPart &other) const {
    return layer.op->getOperand(0) == other.layer.op->getOperand(0) &&
           resembles(other);
  }

  SiblingLayer layer;
  /// May be null.
  Operation *activation;
};
} // namespace

static std::optional<ConcatPart> describeConcatPart(Simplifier &simplifier,
                                                    Value part, int64_t axis) {
  Operation *op = part.getDefiningOp(), *activation = nullptr;
  if (op && part.hasOneUse() && op->getNumOperands() == 1 &&
      simplifier.isElementwise(op)) {
    activation = op;
    part = op->getOperand(0);
  }
  if (!part.hasOneUse())
    return std::nullopt;
  SmallVector<Value> candidates{part};
  if (auto sum = part.getDefiningOp<AddOp>())
    candidates = sum->getOperands();
  for (Value candidate : candidates)
    if (auto layer = describeSibling(candidate.getDefiningOp()))
      if (layer->result == part && layer->resultAxis == axis)
        return ConcatPart{*layer, activation};
  return std::nullopt;
}

/// The split whose results `parts` convolve, in order and as equal groups.
static SplitOp findGroups(ArrayRef<std::optional<ConcatPart>> parts) {
  if (!parts[0] || !isa<ConvOp>(parts[0]->layer.op))
    return nullptr;
  const SiblingLayer &first = parts[0]->layer;
  auto split = first.op->getOperand(0).getDefiningOp<SplitOp>();
  auto isGroup = [&](const std::optional<ConcatPart> &part, Value input) {
    return part && part->resembles(*parts[0]) &&
           part->layer.getWidth() == first.getWidth() &&
           part->layer.op->getOperand(0) == input && input.hasOneUse();
  };
  return split && split.getAxis() == first.resultAxis &&
                 llvm::all_of_zip(parts, split.getParts(), isGroup)
             ? split
             : nullptr;
}

static void mergeUnderConcat(Simplifier &simplifier, ConcatOp op) {
  PatternRewriter &rewriter = simplifier.rewriter;
  rewriter.setInsertionPoint(op);
  auto parts = llvm::map_to_vector<0>(op.getInputs(), [&](Value input) {
    return describeConcatPart(simplifier, input, op.getAxis());
  });
  SplitOp split = findGroups(parts);
  SmallVector<Value> inputs;
  for (size_t begin = 0, end = 0; begin < parts.size(); begin = end) {
    SmallVector<SiblingLayer, 0> layers;
    for (; end < parts.size() && parts[end] &&
           (split || parts[end]->fits(*parts[begin]));
         ++end)
      layers.push_back(parts[end]->layer);
    if (layers.size() < 2) {
      inputs.push_back(op.getInputs()[begin]);
      end = begin + 1;
      continue;
    }
    Value merged = createMergedLayer(simplifier, layers);
    if (split) {
      auto conv = merged.getDefiningOp<ConvOp>();
      conv.getInputMutable().assign(split.getInput());
      conv.setGroups(int64_t(layers.size()));
    }
    if (Operation *activation = parts[begin]->activation) {
      Operation *copy = rewriter.clone(*activation);
      copy->setOperand(0, merged);
      simplifier.rules.notifyResultChanged(copy);
      copy->getResult(0).setType(
          cast<ShapedType>(merged.getType()).clone(getElementTypeOrSelf(op)));
      merged = copy->getResult(0);
    }
    inputs.push_back(merged);
  }
  if (inputs.size() == 1)
    simplifier.replace(op, inputs);
  else if (inputs.size() < parts.size())
    rewriter.modifyOpInPlace(op, [&] { op->setOperands(inputs); });
}

//===----------------------------------------------------------------------===//
// With a split
//===----------------------------------------------------------------------===//

static bool isWorthSplitting(ArrayRef<SiblingLayer> layers) {
  // A runtime starts a node in about the time that it copies this many
  // elements. A dynamic size is guessed.
  constexpr double elementsPerNode = 2048, dynamicSize = 16;
  double elements = 0;
  int64_t nodes = 0;
  bool hasSum = false;
  for (const SiblingLayer &layer : layers) {
    double count = 1;
    for (int64_t size : getShape(layer.result))
      count *= ShapedType::isDynamic(size) ? dynamicSize : double(size);
    elements += count;
    bool endsInSum = layer.result.getDefiningOp() != layer.op;
    nodes += 1 + endsInSum;
    hasSum |= endsInSum;
  }
  return elements < elementsPerNode * double(nodes - 2 - hasSum);
}

static void mergeWithSplit(Simplifier &simplifier,
                           ArrayRef<SiblingLayer> layers) {
  PatternRewriter &rewriter = simplifier.rewriter;
  rewriter.setInsertionPoint(layers[0].op);
  Value merged = createMergedLayer(simplifier, layers);
  SmallVector<Type> types;
  Shape sizes;
  for (const SiblingLayer &layer : layers) {
    types.push_back(layer.result.getType());
    sizes.push_back(layer.getWidth());
  }
  auto split = SplitOp::create(rewriter, merged.getLoc(), types, merged,
                               layers[0].resultAxis, sizes);
  for (auto [layer, part] : llvm::zip_equal(layers, split.getParts()))
    rewriter.replaceOp(layer.result.getDefiningOp(), part);
}

//===----------------------------------------------------------------------===//
// The step
//===----------------------------------------------------------------------===//

/// Quantized weights stay with their MatMul, where runtimes look for them.
static void mergeBias(Simplifier &simplifier, MatMulOp op) {
  OpOperand *bias = findAddedBias(op);
  if (!bias || getShape(op.getLhs()).size() != 2 ||
      !getStoredTensor(op.getRhs()) ||
      !isa<FloatType>(getElementTypeOrSelf(op)))
    return;
  Operation *sum = bias->getOwner();
  simplifier.rewriter.setInsertionPoint(sum);
  simplifier.rewriter.replaceOpWithNewOp<DenseOp>(
      sum, sum->getResult(0).getType(), op.getLhs(), op.getRhs(), bias->get());
}

void nn::mergeLayers(Simplifier &simplifier) {
  auto listLiveOps = [&](auto isWanted) {
    simplifier.eraseDeadOps();
    return llvm::filter_to_vector(simplifier.listOps(), isWanted);
  };
  for (Operation *op : listLiveOps(llvm::IsaPred<MatMulOp>))
    mergeBias(simplifier, cast<MatMulOp>(op));
  for (Operation *op : listLiveOps(llvm::IsaPred<ConcatOp>))
    mergeUnderConcat(simplifier, cast<ConcatOp>(op));
  llvm::MapVector<SiblingLayer::Key, SmallVector<SiblingLayer, 0>> families;
  for (Operation *op : listLiveOps(llvm::IsaPred<ConvOp, DenseOp, MatMulOp>))
    if (std::optional<SiblingLayer> layer = describeSibling(op))
      families[layer->getKey()].push_back(*layer);
  for (ArrayRef<SiblingLayer> layers : llvm::make_second_range(families))
    if (isWorthSplitting(layers))
      mergeWithSplit(simplifier, layers);
}
