//===- SizeChecker.cpp - Infers sizes, and asserts that they fit ----------===//

#include "Conversion/LinalgToCPU/SizeChecker.h"

#include "CPU/IR/CPUOps.h"
#include "CPU/IR/Signature.h"
#include "Conversion/LinalgToCPU/LoopNest.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/Matchers.h"
#include "llvm/ADT/StringMap.h"

namespace mlir::nn::cpu {

View Slice::of(View view) const {
  for (auto [dim, start, size, step] : llvm::enumerate(offsets, sizes, steps))
    view = view.slice(dim, start, size, step);
  return view;
}

SizeChecker::SizeChecker(SizeAnalysis &sizes, Operation *op)
    : sizes(sizes), op(op), builder(op->getLoc(), op) {}

/// The size that `--typical-shape` gives, or else a guess: one sample, which is
/// an image or a sentence.
static int64_t getTypicalInput(func::FuncOp function, unsigned input,
                               int64_t dim) {
  int64_t rank = cast<ShapedType>(function.getArgumentTypes()[input]).getRank();
  auto given =
      function.getArgAttrOfType<DenseI64ArrayAttr>(input, typicalShapeAttrName);
  if (given && given.size() == rank)
    return std::max<int64_t>(given[dim], 1);
  if (dim == 0 && rank > 1)
    return 1;
  return rank >= 4 ? 224 : typicalOpaque;
}

void SizeChecker::checkInputs(SizeAnalysis &sizes, func::FuncOp function) {
  auto builder =
      ImplicitLocOpBuilder::atBlockBegin(function.getLoc(), &function.front());
  Signature signature = *getSignature(function);
  // The first dimension with each name, and what to call it.
  llvm::StringMap<std::pair<SymInt, std::string>> named;
  for (BlockArgument input : function.getArguments()) {
    unsigned number = input.getArgNumber();
    const TensorSpec &spec = signature.inputs[number];
    SymShape shape = toSymShape(cast<ShapedType>(input.getType()).getShape());
    for (auto [dim, size] : llvm::enumerate(shape)) {
      if (size != ShapedType::kDynamic)
        continue;
      size = sizes.getDim(input, dim, getTypicalInput(function, number, dim));
      // Some exporters give all dynamic dimensions of a tensor one name.
      StringRef label = spec.sizeNames[dim];
      if (label.empty() || llvm::count(spec.sizeNames, label) > 1)
        continue;
      std::string place =
          ("dimension " + Twine(dim) + " of input '" + spec.name + "'").str();
      auto [first, isNew] = named.try_emplace(label, size, place);
      if (isNew)
        continue;
      cf::AssertOp::create(builder,
                           sizes.materializeCondition(
                               builder, sizes.equal(size, first->second.first)),
                           (place + " differs from " + first->second.second +
                            ", but both are named '" + label + "'")
                               .str());
      size = first->second.first;
    }
    sizes.setShape(input, shape);
  }
}

std::string describe(Operation *op) {
  if (auto name = op->getLoc()->findInstanceOf<NameLoc>())
    return "'" + name.getName().str() + "'";
  std::string text = op->getName().getStringRef().str();
  auto place = op->getLoc()->findInstanceOf<FileLineColLoc>();
  if (place && place.getLine() > 0)
    text += " in line " + std::to_string(place.getLine());
  return text;
}

bool SizeChecker::require(const SymInt &condition, const Twine &problem) {
  if (sizes.holds(condition))
    return true;
  cf::AssertOp::create(builder, sizes.materializeCondition(builder, condition),
                       ("the sizes at " + describe(op) + " " + problem).str());
  canRun &= condition != 0;
  if (condition != 0)
    sizes.assume(condition, op->getParentRegion());
  return condition != 0;
}

void SizeChecker::requireEqual(const SymInt &a, const SymInt &b) {
  require(sizes.equal(a, b), "disagree");
}

SymInt SizeChecker::getSize(const SymInt &number) {
  if (!require(sizes.less(-1, number), "are too small: one would be negative"))
    return 0;
  return sizes.hasUnsignedSymbols(number) ? number : sizes.getUnsigned(number);
}

SymShape SizeChecker::getSizes(ArrayRef<OpFoldResult> numbers) {
  return llvm::map_to_vector<4>(
      numbers, [&](OpFoldResult number) { return getSize(sizes.get(number)); });
}

SymShape SizeChecker::unify(SymShape shape, ArrayRef<SymInt> other) {
  for (auto [size, same] : llvm::zip_equal(shape, other)) {
    requireEqual(size, same);
    if (same.isConstant())
      size = same;
  }
  return shape;
}

void SizeChecker::setShape(Value result, SymShape shape) {
  auto type = cast<ShapedType>(result.getType());
  for (auto [size, declared] : llvm::zip_equal(shape, type.getShape())) {
    if (ShapedType::isDynamic(declared))
      continue;
    requireEqual(size, declared);
    size = declared;
  }
  // Static buffers have no check of their own, and here the type has hidden
  // one.
  double bytes = sizeof(double);
  for (const SymInt &size : shape)
    bytes *= size.isConstant() ? size.getConstant() : 1;
  if (!type.hasStaticShape())
    require(bytes <= maxBufferBytes, "are too large");
  sizes.setShape(result, shape);
}

bool SizeChecker::requireWithin(const View &index, const SymInt &size) {
  if (index.liesWithin(size))
    return true;
  SymInt low = index.offset, high = index.offset, isEmpty = 0;
  for (auto [extent, step] : llvm::zip(index.shape, index.strides)) {
    low += sizes.min(step, 0) * (extent - 1);
    high += sizes.max(step, 0) * (extent - 1);
    isEmpty = sizes.max(isEmpty, sizes.equal(extent, 0));
  }
  SymInt fits = sizes.min(sizes.less(-1, low), sizes.less(high, size));
  fits = sizes.min(fits, sizes.isCountable(high));
  return require(sizes.max(isEmpty, fits), "reach past the end of a tensor");
}

Slice SizeChecker::getSlice(OffsetSizeAndStrideOpInterface slice) {
  auto getSigned = [&](OpFoldResult given) {
    SymInt number = sizes.get(given);
    if (sizes.hasUnsignedSymbols(number))
      return number;
    return sizes.getUnsigned(number) - sizes.getUnsigned(number * -1);
  };
  return {llvm::map_to_vector<4>(slice.getMixedOffsets(), getSigned),
          getSizes(slice.getMixedSizes()),
          llvm::map_to_vector<4>(slice.getMixedStrides(), getSigned)};
}

void SizeChecker::checkSlice(const Slice &slice, ArrayRef<SymInt> shape) {
  for (auto [start, size, step, length] :
       llvm::zip(slice.offsets, slice.sizes, slice.steps, shape)) {
    View index{nullptr, start};
    index.addDim(size, step);
    requireWithin(index, length);
  }
}

SymShape SizeChecker::getLoops(linalg::LinalgOp linalgOp) {
  // The results come last, and name a loop unless another size is static.
  SmallVector<std::optional<SymInt>> loops(linalgOp.getNumLoops());
  for (OpOperand &operand : op->getOpOperands()) {
    if (!isa<ShapedType>(operand.get().getType()))
      continue;
    for (auto [expr, size] :
         llvm::zip(linalgOp.getMatchingIndexingMap(&operand).getResults(),
                   sizes.getShape(operand.get()))) {
      auto dim = dyn_cast<AffineDimExpr>(expr);
      if (!dim)
        continue;
      std::optional<SymInt> &loop = loops[dim.getPosition()];
      if (loop)
        requireEqual(*loop, size);
      if (!loop || !loop->isConstant())
        loop = size;
    }
  }
  return llvm::map_to_vector<4>(loops, [](auto &loop) { return *loop; });
}

void SizeChecker::checkLinalg(linalg::LinalgOp linalgOp) {
  SymShape loops = getLoops(linalgOp);
  for (OpOperand &operand : op->getOpOperands()) {
    if (!isa<ShapedType>(operand.get().getType()))
      continue;
    SymShape shape = sizes.getShape(operand.get());
    for (auto [expr, size] : llvm::zip(
             linalgOp.getMatchingIndexingMap(&operand).getResults(), shape)) {
      if (auto dim = dyn_cast<AffineDimExpr>(expr))
        size = loops[dim.getPosition()];
      else if (auto index = LinearIndex::get(expr, loops.size()))
        requireWithin(index->over(loops), size);
    }
    if (linalgOp.isDpsInit(&operand))
      setShape(linalgOp.getTiedOpResult(&operand), shape);
  }
}

void SizeChecker::checkCount(ArrayRef<SymInt> shape, const SymInt &count) {
  if (product(shape) == count)
    return;
  require(sizes.min(sizes.equal(product(shape), count),
                    sizes.isCountable(product(shape))),
          "disagree: a reshape would change the number of elements");
}

/// The entries of the shape that a `tensor.reshape` is given.
SymShape SizeChecker::getReshapeTarget() {
  auto type = cast<ShapedType>(op->getResult(0).getType());
  Value target = op->getOperand(1);
  auto list = target.getDefiningOp<tensor::FromElementsOp>();
  SymShape shape = toSymShape(type.getShape());
  for (auto [dim, size] : llvm::enumerate(shape)) {
    if (size != ShapedType::kDynamic)
      continue;
    Value entry = list ? list.getElements()[dim]
                       : builder.createOrFold<tensor::ExtractOp>(
                             target, sizes.materialize(builder, dim));
    if (!SizeAnalysis::isFollowed(entry.getType()))
      entry = builder.createOrFold<arith::IndexCastOp>(builder.getIndexType(),
                                                       entry);
    size = getSize(sizes.get(entry));
  }
  return shape;
}

static SymShape dropDims(ArrayRef<SymInt> shape,
                         const llvm::SmallBitVector &dropped) {
  SymShape kept;
  for (auto [dim, size] : llvm::enumerate(shape))
    if (!dropped[dim])
      kept.push_back(size);
  return kept;
}

std::optional<SymShape> SizeChecker::inferShape() {
  if (auto empty = dyn_cast<tensor::EmptyOp>(op))
    return getSizes(empty.getMixedSizes());
  auto tensors = llvm::filter_to_vector(op->getOperands(), [](Value operand) {
    return isa<TensorType>(operand.getType());
  });
  if (tensors.empty())
    return std::nullopt;
  SymShape shape = sizes.getShape(tensors[0]);
  if (isa<tensor::CastOp, tensor::BitcastOp>(op) ||
      op->hasTrait<OpTrait::Elementwise>() ||
      (isa<UnrealizedConversionCastOp>(op) && op->getNumOperands() == 1 &&
       cast<ShapedType>(op->getResult(0).getType()).getShape() ==
           cast<ShapedType>(tensors[0].getType()).getShape())) {
    for (Value other : llvm::drop_begin(tensors))
      shape = unify(shape, sizes.getShape(other));
    return shape;
  }
  if (auto collapse = dyn_cast<tensor::CollapseShapeOp>(op))
    return llvm::map_to_vector<4>(
        collapse.getReassociationIndices(), [&](const auto &group) {
          return product(ArrayRef(shape).slice(group[0], group.size()));
        });
  if (auto expand = dyn_cast<tensor::ExpandShapeOp>(op)) {
    SymShape result = getSizes(expand.getMixedOutputShape());
    for (auto [size, group] :
         llvm::zip(shape, expand.getReassociationIndices()))
      checkCount(ArrayRef(result).slice(group[0], group.size()), size);
    return result;
  }
  if (isa<tensor::ReshapeOp>(op)) {
    SymShape result = getReshapeTarget();
    checkCount(result, product(shape));
    return result;
  }
  if (auto extract = dyn_cast<tensor::ExtractSliceOp>(op)) {
    Slice slice = getSlice(extract);
    checkSlice(slice, shape);
    return dropDims(slice.sizes, extract.getDroppedDims());
  }
  if (auto insert = dyn_cast<tensor::InsertSliceOp>(op)) {
    Slice slice = getSlice(insert);
    SymShape whole = sizes.getShape(insert.getDest());
    checkSlice(slice, whole);
    unify(shape, dropDims(slice.sizes, insert.getDroppedDims()));
    return whole;
  }
  if (auto concat = dyn_cast<tensor::ConcatOp>(op)) {
    for (Value input : llvm::drop_begin(tensors)) {
      SymShape other = sizes.getShape(input);
      other[concat.getDim()] = shape[concat.getDim()] += other[concat.getDim()];
      shape = unify(shape, other);
    }
    return shape;
  }
  if (auto pad = dyn_cast<tensor::PadOp>(op)) {
    SymShape low = getSizes(pad.getMixedLowPad());
    SymShape high = getSizes(pad.getMixedHighPad());
    for (auto [size, before, after] : llvm::zip(shape, low, high)) {
      size += before + after;
      require(sizes.isCountable(size), "are too large");
    }
    return shape;
  }
  return std::nullopt;
}

bool SizeChecker::check() {
  auto isFit = [](Type type) {
    return !isa<ShapedType>(type) || isa<RankedTensorType>(type);
  };
  if (op->getNumResults() == 0 ||
      !llvm::all_of(op->getResultTypes(), llvm::IsaPred<RankedTensorType>) ||
      !llvm::all_of(op->getOperandTypes(), isFit))
    return true;
  if (auto linalgOp = dyn_cast<linalg::LinalgOp>(op)) {
    if (LoopNest::hasPlainLoops(linalgOp))
      checkLinalg(linalgOp);
  } else if (op->getNumResults() == 1) {
    if (std::optional<SymShape> shape = inferShape())
      setShape(op->getResult(0), *shape);
  }
  return canRun;
}

} // namespace mlir::nn::cpu
