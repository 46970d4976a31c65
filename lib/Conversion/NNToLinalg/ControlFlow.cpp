//===- ControlFlow.cpp - Lowers branches and loops to scf -----------------===//
//
// `nn.if` becomes `scf.if`. `nn.scan`, and an `nn.loop` that only counts,
// become `scf.for`, and any other loop `scf.while`.
//
// A loop inserts its slices into a tensor that it carries. Where their sizes or
// their number are not known beforehand, that tensor starts empty and grows.
//
//===----------------------------------------------------------------------===//

#include "Conversion/NNToLinalg/ScalarLoops.h"
#include "Conversion/NNToLinalg/SelectionLowerings.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "nn/Dialect/NNControlOps.h"

using namespace mlir;
using namespace mlir::nn;
using namespace mlir::nn::lowering;

namespace {
/// How a loop collects the slices for one result.
struct Stack {
  Value initial;
  /// Whether `initial` has all the room that is needed.
  bool isSized;
};

class RegionLowering {
public:
  RegionLowering(Emitter &b, RewriterBase &rewriter, Operation *op)
      : b(b), rewriter(rewriter), op(op) {}

  Carried lowerIf(Value condition);
  Carried lowerLoop(ValueRange operands);
  Carried lowerScan(ValueRange operands);

private:
  /// Gives `tensor` the shape of `type`, and checks the sizes that this adds.
  Value conform(Value tensor, Type type);
  /// Moves the ops of `region` here. Takes and gives signless integers.
  Carried inlineRegion(Region &region, ValueRange arguments);
  Stack startStack(OpResult result, std::optional<Size> length,
                   Value likeSlice = nullptr);
  /// Puts `slice` at `place`. A stack that is not sized gets room for
  /// `capacity` slices when it has none for the iteration `step`.
  Value push(const Stack &stack, Value tensor, Value slice, Size step,
             Size place, Size capacity);
  /// One iteration of `nn.loop`. `carried` starts with the condition.
  Carried runIteration(ArrayRef<Stack> stacks, Size step, Size capacity,
                       ValueRange carried);
  Carried emitConditionalLoop(ArrayRef<Stack> stacks, Size count,
                              Carried inits);

  Emitter &b;
  RewriterBase &rewriter;
  Operation *op;
};
} // namespace

Value RegionLowering::conform(Value tensor, Type type) {
  ArrayRef<int64_t> shape = cast<ShapedType>(type).getShape();
  for (auto [axis, size] : llvm::enumerate(shape))
    if (ShapedType::isStatic(size))
      requireEqual(b, b.getSize(tensor, axis), size,
                   "a value has another shape than declared");
  return b.castTo(tensor, shape);
}

Carried RegionLowering::inlineRegion(Region &region, ValueRange arguments) {
  Carried values;
  for (auto [value, type] :
       llvm::zip_equal(arguments, region.getArgumentTypes()))
    values.push_back(
        changeSignedness(b, conform(value, type), getElementTypeOrSelf(type)));
  Operation *end = &region.front().back();
  rewriter.inlineBlockBefore(&region.front(), b.getInsertionBlock(),
                             b.getInsertionPoint(), values);
  values = end->getOperands();
  rewriter.eraseOp(end);
  for (Value &value : values)
    value =
        changeSignedness(b, value, getSignless(getElementTypeOrSelf(value)));
  return values;
}

Carried RegionLowering::lowerIf(Value condition) {
  auto buildBranch = [&](unsigned index) {
    Carried values = inlineRegion(op->getRegion(index), {});
    for (auto [value, type] : llvm::zip_equal(values, op->getResultTypes()))
      value = conform(value, type);
    scf::YieldOp::create(b, values);
  };
  return scf::IfOp::create(
             b, b.readScalar(condition),
             [&](OpBuilder &, Location) { buildBranch(0); },
             [&](OpBuilder &, Location) { buildBranch(1); })
      .getResults();
}

//===----------------------------------------------------------------------===//
// Stacks
//===----------------------------------------------------------------------===//

Stack RegionLowering::startStack(OpResult result, std::optional<Size> length,
                                 Value likeSlice) {
  RankedTensorType type = getTensorType(result);
  Sizes sizes =
      likeSlice ? b.getSizes(likeSlice) : Sizes(type.getShape().drop_front());
  bool isSized = length && llvm::none_of(sizes, std::mem_fn(&Size::isUnknown));
  auto zero = [&] { return Size(b, Size(0).getValue(b)); };
  for (Size &size : sizes)
    size = size.isUnknown() ? zero() : size;
  sizes.insert(sizes.begin(), isSized ? *length : zero());
  return {b.empty(sizes, getSignless(type.getElementType())), isSized};
}

/// Writes `part` to `whole`, from `start` on along the first axis. A `part`
/// that lacks this axis is one slice.
static Value insertAlongFirstAxis(Emitter &b, Value part, Value whole,
                                  Size start) {
  size_t rank = getTensorType(whole).getRank();
  Sizes starts(rank, 0), counts = b.getSizes(part);
  starts[0] = start;
  if (counts.size() < rank)
    counts.insert(counts.begin(), 1);
  return tensor::InsertSliceOp::create(b, part, whole, b.getMixed(starts),
                                       b.getMixed(counts),
                                       b.getMixed(Sizes(rank, 1)));
}

Value RegionLowering::push(const Stack &stack, Value tensor, Value slice,
                           Size step, Size place, Size capacity) {
  RankedTensorType type = getTensorType(tensor);
  slice = conform(slice, type.clone(type.getShape().drop_front()));
  Sizes sizes = b.getSizes(slice);
  for (auto [axis, size] : llvm::enumerate(sizes)) {
    if (size.isStatic())
      continue;
    // The first slice sets the sizes.
    Size expected = b.getSize(tensor, axis + 1);
    if (!stack.isSized)
      expected = {b, b.select(isBelow(b, step, 1), size.getValue(b),
                              expected.getValue(b))};
    requireEqual(b, size, expected, "its slices differ in shape");
  }
  if (!stack.isSized) {
    Value isFull = isBelow(b, b.getSize(tensor, 0) - 1, step);
    tensor = emitIf(b, isFull, tensor, [&] {
      sizes.insert(sizes.begin(), Size(b, capacity.getValue(b)));
      return Carried{insertAlongFirstAxis(
          b, tensor, b.empty(sizes, type.getElementType()), 0)};
    })[0];
  }
  return insertAlongFirstAxis(b, slice, tensor, place);
}

//===----------------------------------------------------------------------===//
// Loops
//===----------------------------------------------------------------------===//

Carried RegionLowering::runIteration(ArrayRef<Stack> stacks, Size step,
                                     Size capacity, ValueRange carried) {
  size_t firstStack = carried.size() - stacks.size();
  Carried next = carried.take_front(firstStack);
  next[0] = b.pack(toI64(b, step));
  next = inlineRegion(op->getRegion(0), next);
  next[0] = b.readScalar(next[0]);
  for (size_t i : llvm::seq<size_t>(1, next.size()))
    next[i] = i < firstStack ? conform(next[i], carried[i].getType())
                             : push(stacks[i - firstStack], carried[i], next[i],
                                    step, step, capacity);
  return next;
}

/// Both `inits` and the results start with the condition, and the results end
/// with the number of iterations.
Carried RegionLowering::emitConditionalLoop(ArrayRef<Stack> stacks, Size count,
                                            Carried inits) {
  auto advance = [&](Size capacity, ValueRange carried) {
    Size step(b, carried.back());
    Carried next = runIteration(stacks, step, capacity, carried.drop_back());
    next.push_back((step + 1).getValue(b));
    return next;
  };
  inits.push_back(Size(0).getValue(b));
  return emitWhile(
      b, inits,
      [&](ValueRange x) -> Value {
        return arith::AndIOp::create(b, x[0], isBelow(b, {b, x.back()}, count));
      },
      [&](ValueRange carried) {
        if (stacks.empty())
          return advance(0, carried);
        // Bufferization copies a stack at each iteration of an `scf.while` that
        // may replace it, but not of an `scf.for`. So there is one of those for
        // each doubling.
        Size begin(b, carried.back()), end = (begin * 2 + 16).min(count);
        return emitFor(b, begin, end, carried, [&](Size, ValueRange old) {
          return emitIf(b, old[0], old, [&] { return advance(end, old); });
        });
      });
}

Carried RegionLowering::lowerLoop(ValueRange operands) {
  Size count = b.readSize(operands[0]).max(0);
  bool isCounted = cast<LoopOp>(op).isCounted();
  Carried values{b.readScalar(operands[1])};
  for (auto [state, type] :
       llvm::zip_equal(operands.drop_front(2),
                       llvm::drop_begin(op->getRegion(0).getArgumentTypes())))
    values.push_back(conform(state, type));
  SmallVector<Stack> stacks;
  for (OpResult result : op->getResults().drop_front(values.size() - 1)) {
    stacks.push_back(
        startStack(result, isCounted ? std::optional(count) : std::nullopt));
    values.push_back(stacks.back().initial);
  }

  if (isCounted) {
    // The condition stays true, so it is not carried.
    return emitFor(b, 0, count, ValueRange(values).drop_front(),
                   [&](Size step, ValueRange old) {
                     Carried next{values[0]};
                     llvm::append_range(next, old);
                     next = runIteration(stacks, step, count, next);
                     next.erase(next.begin());
                     return next;
                   });
  }
  values = emitConditionalLoop(stacks, count, values);
  Size length(b, values.pop_back_val());
  for (Value &stack : MutableArrayRef(values).take_back(stacks.size())) {
    Sizes sizes = b.getSizes(stack);
    sizes[0] = length;
    stack = b.slice(stack, Sizes(sizes.size(), 0), sizes);
  }
  values.erase(values.begin());
  return values;
}

static Value extractSlice(Emitter &b, Value tensor, Size place) {
  RankedTensorType type = getTensorType(tensor);
  Sizes counts = b.getSizes(tensor), starts(counts.size(), 0);
  counts[0] = 1;
  starts[0] = place;
  return tensor::ExtractSliceOp::create(
      b, type.clone(type.getShape().drop_front()), tensor, b.getMixed(starts),
      b.getMixed(counts), b.getMixed(Sizes(counts.size(), 1)));
}

Carried RegionLowering::lowerScan(ValueRange operands) {
  auto scan = cast<ScanOp>(op);
  size_t numStates = scan.getNumStates();
  ValueRange scanned = operands.drop_front(numStates);
  Size length = b.getSize(scanned[0], 0);
  for (Value input : scanned.drop_front())
    requireEqual(b, b.getSize(input, 0), length, "its inputs differ in length");
  Carried inits = operands.take_front(numStates);
  ValueRange given = getGivenValues(scan.getRegion());
  SmallVector<Stack> stacks;
  for (OpResult result : op->getResults().drop_front(numStates)) {
    // A slice that is a state has that state's sizes.
    size_t state = std::distance(
        given.begin(), llvm::find(given, given[result.getResultNumber()]));
    stacks.push_back(
        startStack(result, length, state < numStates ? inits[state] : Value()));
    inits.push_back(stacks.back().initial);
  }

  return emitFor(b, 0, length, inits, [&](Size step, ValueRange carried) {
    Size place = scan.getReverse() ? length - 1 - step : step;
    Carried next = carried.take_front(numStates);
    for (Value input : scanned)
      next.push_back(extractSlice(b, input, place));
    next = inlineRegion(scan.getRegion(), next);
    for (size_t i : llvm::seq(numStates)) {
      for (auto [size, initial] :
           llvm::zip_equal(b.getSizes(next[i]), b.getSizes(inits[i])))
        requireEqual(b, size, initial, "a state changes its shape");
      next[i] = b.castTo(next[i], getTensorType(inits[i]).getShape());
    }
    for (size_t i : llvm::seq(numStates, next.size()))
      next[i] =
          push(stacks[i - numStates], carried[i], next[i], step, place, length);
    return next;
  });
}

SmallVector<Value> lowering::lowerControlFlow(Emitter &b,
                                              RewriterBase &rewriter,
                                              Operation *op,
                                              ValueRange operands) {
  RegionLowering regions(b, rewriter, op);
  if (isa<IfOp>(op))
    return regions.lowerIf(operands[0]);
  return isa<LoopOp>(op) ? regions.lowerLoop(operands)
                         : regions.lowerScan(operands);
}
