//===- KernelOps.cpp - The loops of each kernel, and its verifier ---------===//

#include "CPU/IR/CPUOps.h"

#include "CPU/IR/Access.h"
#include "CPU/IR/Body.h"
#include "CPU/IR/Schedule.h"
#include "llvm/Support/CheckedArithmetic.h"
#include "llvm/Support/InterleavedRange.h"

using namespace mlir;
using namespace mlir::nn;
using namespace mlir::nn::cpu;

namespace {
/// The regions of a reduction or convolution. The second is `update` or
/// `prologue`.
enum KernelRegion : unsigned { Init, Input, Epilogue };
} // namespace

/// Whether the product of the static `sizes` is far from overflowing.
static bool isCountable(ArrayRef<SymInt> sizes) {
  std::optional<int64_t> count = 256;
  for (const SymInt &size : sizes)
    if (int64_t number = size.getConstant(); size.isConstant())
      count = count && number >= 0 ? llvm::checkedMul(*count, number)
                                   : std::nullopt;
  return count.has_value();
}

static std::string spell(ArrayRef<SymInt> sizes) {
  return llvm::interleaved_array(sizes).str();
}

/// Verifies a region that gets `arguments` and yields `results`.
static LogicalResult verifyBody(KernelOpInterface kernel, unsigned region,
                                TypeRange arguments, TypeRange results) {
  Block &body = kernel->getRegion(region).front();
  SymShape loops = kernel.getLoops(region);
  bool isEpilogue = &body == &kernel.getEpilogueBlock();
  if (!isCountable(loops) || (isEpilogue && product(loops) == 0))
    return kernel.emitOpError("expects between 1 and 2^55 points in its loops");
  if (!llvm::equal(body.getArgumentTypes(), arguments) ||
      !llvm::equal(body.getTerminator()->getOperandTypes(), results))
    return kernel.emitOpError("expects region #")
           << region << " to take (" << arguments << ") and yield (" << results
           << ")";
  if (isEpilogue == body.getOps<StoreOp>().empty())
    return kernel.emitOpError("expects stores in its last region alone");
  for (Operation &op : body) {
    bool isKnown =
        isLanewise(&op) || isa<LoadOp, StoreOp, GatherOp, IndexOp, QuantizeOp,
                               YieldOp, arith::ConstantOp>(op);
    if (!isKnown ||
        !llvm::all_of(op.getResultTypes(), Tensor::supportsElementType) ||
        (isa<YieldOp>(op) &&
         !llvm::all_of(op.getOperandTypes(), Tensor::supportsElementType)))
      return op.emitOpError("cannot stand in a kernel, which computes scalars");
  }
  for (const View &view : getLoopViews(body))
    if (view.shape != loops)
      return kernel.emitOpError("expects the views in region #")
             << region << " to have the sizes " << spell(loops);
  return success();
}

static TypeRange getYieldedTypes(Region &region) {
  return region.front().getTerminator()->getOperandTypes();
}

LogicalResult GatherOp::verify() {
  if (getIndices().size() != getView().getSizes().size())
    return emitOpError("expects one index for each dimension of its view");
  return success();
}

//===----------------------------------------------------------------------===//
// MapOp and ReduceOp
//===----------------------------------------------------------------------===//

SymShape MapOp::getLoops(unsigned) { return SymShape(getSizes()); }

SymInt MapOp::getFlops() {
  return product(getSizes()) * countArithmetic(getEpilogueBlock());
}

LogicalResult MapOp::verifyRegions() {
  return success(succeeded(verifyBody(*this, 0, {}, {})) &&
                 succeeded(verifySchedule(*this)));
}

SymShape ReduceOp::getLoops(unsigned region) {
  SymShape loops(getSizes());
  if (region == Input)
    llvm::append_range(loops, getReduced());
  return loops;
}

SymInt ReduceOp::getFlops() {
  return product(getLoops(Input)) * countArithmetic(getUpdate().front());
}

LogicalResult ReduceOp::verifyRegions() {
  TypeRange sums = getYieldedTypes(getInit());
  if (sums.empty() || getReduced().empty())
    return emitOpError("expects an accumulator and a loop to reduce");
  return success(succeeded(verifyBody(*this, Init, {}, sums)) &&
                 succeeded(verifyBody(*this, Input, sums, sums)) &&
                 succeeded(verifyBody(*this, Epilogue, sums, {})) &&
                 succeeded(verifySchedule(*this)));
}

//===----------------------------------------------------------------------===//
// AttentionOp
//===----------------------------------------------------------------------===//

SymShape AttentionOp::getLoops(unsigned number) {
  Region *region = &getOperation()->getRegion(number);
  SymShape loops(getSizes());
  if (region == &getScore()) {
    loops.insert(loops.end() - 1, getKeys());
    return loops;
  }
  if (region == &getKey() || region == &getValue())
    loops.back() = getKeys();
  loops.push_back(region == &getQuery() || region == &getKey() ? getDepth()
                                                               : getWidth());
  return loops;
}

SymInt AttentionOp::getFlops() {
  return product(getSizes()) * getKeys() * (2 * (getDepth() + getWidth()));
}

LogicalResult AttentionOp::verifyRegions() {
  if (getSizes().empty())
    return emitOpError("expects a loop over queries");
  Type f32 = Float32Type::get(getContext());
  for (Region &region : getOperation()->getRegions().drop_back())
    if (failed(verifyBody(*this, region.getRegionNumber(),
                          ArrayRef(&f32, &region == &getScore() ? 1 : 0), f32)))
      return failure();
  SymShape work = getLoops(getScore().getRegionNumber());
  work.push_back(getDepth() + getWidth());
  if (!isCountable(work))
    return emitOpError("expects at most 2^55 terms in its sums");
  if (!getPlainLoad(getKey().front()) || !getPlainLoad(getValue().front()))
    return emitOpError("expects `key` and `value` only to load");
  return success(succeeded(verifyBody(*this, getEpilogue().getRegionNumber(),
                                      {f32, f32}, {})) &&
                 succeeded(verifySchedule(*this)));
}

//===----------------------------------------------------------------------===//
// ContractionOp and WindowOp
//===----------------------------------------------------------------------===//

View ConvOpInterface::getWeightView() {
  if (getOperation()->getNumOperands() == 0)
    return {};
  return Access(getOperation()->getOpOperand(0)).getView();
}

void ConvOpInterface::setWeightView(const View &view) {
  Access(getOperation()->getOpOperand(0)).setView(view);
}

std::optional<View> ConvOpInterface::getInputView() {
  return getPlainLoad(getPrologue().front());
}

Type ConvOpInterface::getInputType() {
  return getYieldedTypes(getPrologue()).front();
}

Type ConvOpInterface::getSumType() {
  return getYieldedTypes(getInit()).front();
}

static SymShape getConvLoops(ConvOpInterface op, unsigned region) {
  Geometry geometry = op.getGeometry();
  bool isInput = region == Input;
  SymShape loops = geometry.getSizes(isInput ? &Axis::inputs : &Axis::outputs);
  SymInt last = isInput ? geometry.channels : geometry.filters;
  if (isa<WindowOp>(op))
    loops.push_back(
        isCountable({geometry.groups, last}) ? geometry.groups * last : -1);
  else
    loops.append({geometry.groups, last});
  return loops;
}

static SymInt getConvFlops(ConvOpInterface op) {
  return product(op.getParallelLoops()) * op.getGeometry().getDepth() *
         (op.getWeightView().buffer ? 2 : 1);
}

static bool extendsTo(Type narrow, Type wide) {
  auto isInteger = [](Type type) {
    return type.isInteger() && !type.isInteger(1);
  };
  if (!(isInteger(narrow) && isInteger(wide)) &&
      !(isa<FloatType>(narrow) && isa<FloatType>(wide)))
    return false;
  return narrow == wide ||
         narrow.getIntOrFloatBitWidth() < wide.getIntOrFloatBitWidth();
}

static LogicalResult verifyWeights(ConvOpInterface op) {
  Geometry geometry = op.getGeometry();
  View weights = op.getWeightView();
  if (!extendsTo(getScalarType(weights.buffer.getType()), op.getSumType()))
    return op.emitOpError("cannot extend its weights to ") << op.getSumType();
  SymShape sizes = geometry.getSizes(&Axis::taps);
  sizes.append({geometry.channels, geometry.groups, geometry.filters});
  if ((op.isPacked() || isConstant(weights.buffer)) &&
      !(areConstant(sizes) && weights.isStatic()))
    return op.emitOpError("expects constant weights to have static sizes");
  if (op.isPacked() &&
      (!op.getScheduleAttr() || op.getPackingAttr() != getPacking(op)))
    return op.emitOpError("needs the schedule that its weights are packed for");
  if (op.isPacked())
    sizes = {getPackedSize(op) + getRemainderBytes(op)};
  if (weights.shape != sizes)
    return op.emitOpError("expects weights of the sizes ") << spell(sizes);
  if ((op.isPacked() || !isConstant(weights.buffer)) &&
      !readsInPlace(isa<WindowOp>(op), geometry, weights))
    return op.emitOpError("cannot load vectors from its weights");
  return success();
}

static LogicalResult verifyConv(ConvOpInterface op) {
  Geometry geometry = op.getGeometry();
  if (geometry.axes.empty())
    return op.emitOpError("expects an axis");
  for (const SymInt &count :
       {geometry.groups, geometry.channels, geometry.filters})
    if (count.isConstant() &&
        (count.getConstant() < 1 || count.getConstant() > maxTensorBytes))
      return op.emitOpError("expects 1 to 2^40 groups, channels and filters");
  TypeRange sum = getYieldedTypes(op.getInit());
  TypeRange input = getYieldedTypes(op.getPrologue());
  if (sum.size() != 1 || input.size() != 1)
    return op.emitOpError("expects init and prologue to yield one value each");
  if (failed(verifyBody(op, Init, {}, sum)) ||
      failed(verifyBody(op, Input, {}, input)) ||
      failed(verifyBody(op, Epilogue, sum, {})))
    return failure();
  SymShape work = op.getParallelLoops();
  work.append(geometry.getSizes(&Axis::taps));
  work.push_back(geometry.channels);
  if (!isCountable(work))
    return op.emitOpError("expects at most 2^55 terms in its sums");
  if (!extendsTo(input[0], sum[0]))
    return op.emitOpError("cannot extend its input to ") << sum[0];
  for (const View &view : getLoopViews(op.getInit().front()))
    if (view.strides[geometry.axes.size() - 1] != 0)
      return op.emitOpError("expects init to be the same along the last axis");
  bool hasWeights = op->getNumOperands() != 0;
  if (hasWeights != op->hasAttr("view") || (op.isPacked() && !hasWeights))
    return op.emitOpError("expects a view for its weights, and no other");
  if (failed(verifySchedule(op)))
    return failure();
  return hasWeights ? verifyWeights(op) : success();
}

SymShape ContractionOp::getLoops(unsigned region) {
  return getConvLoops(*this, region);
}

SymInt ContractionOp::getFlops() { return getConvFlops(*this); }

LogicalResult ContractionOp::verifyRegions() {
  if (!getWeights())
    return emitOpError("expects weights");
  if (!getPlainLoad(getPrologue().front()) &&
      !mayComputeInPrologue(getGeometry()))
    return emitOpError("can compute in its prologue only with one group and "
                       "no window, on static channels");
  return verifyConv(*this);
}

SymShape WindowOp::getLoops(unsigned region) {
  return getConvLoops(*this, region);
}

SymInt WindowOp::getFlops() { return getConvFlops(*this); }

LogicalResult WindowOp::verifyRegions() {
  std::optional<View> input = getPlainLoad(getPrologue().front());
  if (!input || input->shape.empty() ||
      !input->isContiguous(input->getRank() - 1))
    return emitOpError("expects its prologue to load contiguous channels");
  if (!areConstant({getGroups(), getChannels(), getFilters()}))
    return emitOpError("expects static groups, channels and filters");
  if (failed(verifyConv(*this)))
    return failure();
  Type sum = getYieldedTypes(getInit()).front();
  if (getWeights() ? getCombiner() != getAddition(sum)
                   : !getIdentity(getCombiner(), sum))
    return emitOpError("cannot combine its terms with ")
           << arith::stringifyAtomicRMWKind(getCombiner());
  if (!getWeights() && (getChannels() != 1 || getFilters() != 1))
    return emitOpError("expects one channel and filter a group for a pool");
  return success();
}
