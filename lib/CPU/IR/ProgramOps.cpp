//===- ProgramOps.cpp - Programs, their buffers and their calls -----------===//

#include "CPU/IR/CPUOps.h"

#include "CPU/IR/Access.h"
#include "CPU/IR/Chains.h"
#include "mlir/Interfaces/FunctionInterfaces.h"
#include "llvm/ADT/DenseSet.h"

#include <map>

using namespace mlir;
using namespace mlir::nn;
using namespace mlir::nn::cpu;

//===----------------------------------------------------------------------===//
// ProgramOp
//===----------------------------------------------------------------------===//

SmallVector<Operation *> ProgramOp::getSteps() {
  SmallVector<Operation *> steps;
  for (Operation &op : *getBody())
    if (isa<KernelOpInterface>(op))
      steps.push_back(&op);
  return steps;
}

void ProgramOp::getAsmBlockArgumentNames(Region &region,
                                         OpAsmSetValueNameFn setName) {
  for (BlockArgument argument : region.getArguments())
    setName(argument, argument.getArgNumber() < getNumInputs() ? "in" : "out");
}

static LogicalResult verifyAccess(Access access) {
  View view = access.getView();
  Operation *op = access.getOwner();
  if (access.isWrite() && !isOutput(view.buffer) && !isTemporary(view.buffer))
    return op->emitOpError("writes an input or a constant");
  auto type = cast<ShapedType>(view.buffer.getType());
  if (type.hasStaticShape() && view.isStatic() &&
      !view.liesWithin(type.getNumElements()))
    return op->emitOpError("has a view that leaves its ")
           << view.buffer.getType();
  return success();
}

namespace {
/// The ranges of bytes that are taken in a block of memory.
class Ranges {
public:
  template <typename BufferOp>
  LogicalResult take(BufferOp op) {
    int64_t begin = *op.getOffset(), end = begin + getBytes(op).getConstant();
    if (begin % cacheLineBytes)
      return op.emitOpError("expects an offset that is a multiple of 64");
    if (begin == end)
      return success();
    auto next = ends.lower_bound(end);
    if (next != ends.begin() && std::prev(next)->second > begin)
      return op.emitOpError("overlaps another buffer that is in use");
    ends[begin] = end;
    return success();
  }
  void release(AllocOp op) {
    if (getBytes(op) != 0)
      ends.erase(*op.getOffset());
  }

private:
  /// By their starts.
  std::map<int64_t, int64_t> ends;
};
} // namespace

static LogicalResult verifyOffsets(ProgramOp program) {
  Ranges weights, arena;
  for (ConstantOp op : program.getOps<ConstantOp>()) {
    if (op.getOffset() &&
        *op.getOffset() + getBytes(op).getConstant() > maxWeightBytes)
      return op.emitOpError("ends past the limit of 2000 MiB of weights");
    if (op.getOffset() && failed(weights.take(op)))
      return failure();
  }
  if (llvm::none_of(program.getOps<AllocOp>(),
                    [](AllocOp op) { return op.isPlaced(); }))
    return success();
  DenseSet<uint64_t> slots;
  for (const Lifetimes &step : getLifetimes(program)) {
    for (AllocOp op : step.begin) {
      if (op.getOffset() && failed(arena.take(op)))
        return failure();
      if (op.getSlot() && !slots.insert(*op.getSlot()).second)
        return op.emitOpError("has the slot of another buffer that is in use");
    }
    for (AllocOp op : step.end) {
      if (op.getOffset())
        arena.release(op);
      if (op.getSlot())
        slots.erase(*op.getSlot());
    }
  }
  return success();
}

static LogicalResult verifySymbols(ProgramOp program) {
  size_t count = program.getTypicalSymbols().size();
  WalkResult result = program.getBody()->walk([&](Operation *op) -> WalkResult {
    bool areKnown = true;
    mapSizes(op, [&](const SymInt &size) {
      for (const SymInt::Term &term : size.getTerms())
        areKnown &= term.symbols.back() < count;
      return size;
    });
    if (areKnown)
      return WalkResult::advance();
    return op->emitOpError("has a symbol for which the program has no typical "
                           "value");
  });
  return failure(result.wasInterrupted());
}

LogicalResult ProgramOp::verify() {
  if (getNumInputs() > getBody()->getNumArguments())
    return emitOpError("has more inputs than arguments");
  if (!llvm::all_of(getBody()->getArgumentTypes(), isBufferType))
    return emitOpError("expects dense memrefs of numbers");
  for (Operation &op : *getBody())
    if (!isa<KernelOpInterface, AllocOp, ConstantOp, BarrierOp>(op))
      return op.emitOpError("cannot stand in a program");
  return success();
}

LogicalResult ProgramOp::verifyRegions() {
  for (Operation *step : getSteps())
    for (Access access : getAccesses(step))
      if (failed(verifyAccess(access)))
        return failure();
  return success(succeeded(verifySymbols(*this)) &&
                 succeeded(verifyChains(*this)) &&
                 succeeded(verifyOffsets(*this)));
}

//===----------------------------------------------------------------------===//
// Buffers
//===----------------------------------------------------------------------===//

void AllocOp::getAsmResultNames(OpAsmSetValueNameFn setName) {
  setName(getBuffer(), "tmp");
}

void AllocOp::build(OpBuilder &builder, OperationState &state, Type element,
                    const SymInt &count) {
  bool isStatic = count.isConstant();
  state.addTypes(MemRefType::get(
      isStatic ? count.getConstant() : ShapedType::kDynamic, element));
  if (!isStatic)
    state.getOrAddProperties<Properties>().size =
        SizeAttr::get(builder.getContext(), count);
}

SymInt AllocOp::getNumElements() {
  return getSize() ? *getSize() : getType().getNumElements();
}

void AllocOp::setNumElements(const SymInt &count) {
  if (getSize())
    return setSizeAttr(SizeAttr::get(getContext(), count));
  getBuffer().setType(
      MemRefType::get(count.getConstant(), getType().getElementType()));
}

LogicalResult AllocOp::verify() {
  if (getType().hasStaticShape() ? getSize() || getSlot()
                                 : !getSize() || getOffset())
    return emitOpError("expects a size and no offset if its type is dynamic, "
                       "and else no size or slot");
  return success();
}

void ConstantOp::getAsmResultNames(OpAsmSetValueNameFn setName) {
  setName(getBuffer(), "weights");
}

void ConstantOp::build(OpBuilder &builder, OperationState &state,
                       ElementsAttr value) {
  build(builder, state,
        MemRefType::get(value.getNumElements(), getScalarType(value.getType())),
        value, /*offset=*/nullptr);
}

LogicalResult ConstantOp::verify() {
  Outcome<Tensor> data = Tensor::fromAttribute(getValue());
  if (!data)
    return emitOpError("cannot be read: ") << data.getRefusal().str();
  if (!getType().hasStaticShape() ||
      data->getNumElements() != getType().getNumElements() ||
      getScalarType(data->getType()) != getScalarType(getType()))
    return emitOpError("expects a buffer with the elements of its value");
  return success();
}

//===----------------------------------------------------------------------===//
// Calls
//===----------------------------------------------------------------------===//

LogicalResult LaunchOp::verifySymbolUses(SymbolTableCollection &symbols) {
  auto program =
      symbols.lookupNearestSymbolFrom<ProgramOp>(*this, getProgramAttr());
  if (!program)
    return emitOpError("expects a cpu.program ") << getProgramAttr();
  if (program.getNumInputs() != getInputs().size() ||
      program.getTypicalSymbols().size() != getSizes().size() ||
      !llvm::equal(program.getBody()->getArgumentTypes(),
                   getOperands().drop_front(getSizes().size()).getTypes()))
    return emitOpError("expects the sizes, inputs and outputs of ")
           << getProgramAttr();
  return success();
}

LogicalResult OutputOp::verify() {
  if (getSizes().size() != getType().getNumDynamicDims())
    return emitOpError("expects a size for each dynamic dimension");
  auto function = (*this)->getParentOfType<FunctionOpInterface>();
  if (!function ||
      !function->hasAttr(CPUDialect::EntryAttrHelper::getNameStr()))
    return emitOpError("expects to be in a cpu.entry function");
  return success();
}
