//===- ProgramOps.cpp - Programs, their buffers and their calls -----------===//

#include "CPU/IR/CPUOps.h"

#include "CPU/IR/Access.h"
#include "mlir/Interfaces/FunctionInterfaces.h"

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
    if (isa<KernelOpInterface, FallbackOp>(op))
      steps.push_back(&op);
  return steps;
}

void ProgramOp::getAsmBlockArgumentNames(Region &region,
                                         OpAsmSetValueNameFn setName) {
  for (BlockArgument argument : region.getArguments())
    setName(argument, argument.getArgNumber() < getNumInputs() ? "in" : "out");
}

static LogicalResult verifyAccess(ProgramOp program, Access access) {
  View view = access.getView();
  Operation *op = access.getOwner();
  auto argument = dyn_cast<BlockArgument>(view.buffer);
  bool isOutput = argument && argument.getArgNumber() >= program.getNumInputs();
  if (access.isWrite() && !isOutput && !isTemporary(view.buffer))
    return op->emitOpError("writes an input or a constant");
  if (!access.isWrite() && isOutput)
    return op->emitOpError("reads an output");
  if (!view.liesWithin(
          cast<ShapedType>(view.buffer.getType()).getNumElements()))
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
    int64_t begin = *op.getOffset(), end = begin + getBytes(op);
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
    if (getBytes(op) > 0)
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
    if (op.getOffset() && *op.getOffset() + getBytes(op) > maxWeightBytes)
      return op.emitOpError("ends past the limit of 2000 MiB of weights");
    if (op.getOffset() && failed(weights.take(op)))
      return failure();
  }
  if (llvm::none_of(program.getOps<AllocOp>(),
                    [](AllocOp op) { return op.getOffset(); }))
    return success();
  for (const Lifetimes &step : getLifetimes(program)) {
    for (AllocOp op : step.begin)
      if (op.getOffset() && failed(arena.take(op)))
        return failure();
    for (AllocOp op : step.end)
      if (op.getOffset())
        arena.release(op);
  }
  return success();
}

LogicalResult ProgramOp::verify() {
  if (getNumInputs() > getBody()->getNumArguments())
    return emitOpError("has more inputs than arguments");
  if (!llvm::all_of(getBody()->getArgumentTypes(), isBufferType))
    return emitOpError("expects dense memrefs of numbers with static shapes");
  for (Operation &op : *getBody())
    if (!isa<KernelOpInterface, FallbackOp, AllocOp, ConstantOp, BarrierOp>(op))
      return op.emitOpError("cannot stand in a program");
  return success();
}

LogicalResult ProgramOp::verifyRegions() {
  for (Operation *step : getSteps())
    for (Access access : getAccesses(step))
      if (failed(verifyAccess(*this, access)))
        return failure();
  return verifyOffsets(*this);
}

//===----------------------------------------------------------------------===//
// Buffers
//===----------------------------------------------------------------------===//

void AllocOp::getAsmResultNames(OpAsmSetValueNameFn setName) {
  setName(getBuffer(), "tmp");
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
  if (data->getNumElements() != getType().getNumElements() ||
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
  if (!program || program.isPublic())
    return emitOpError("expects a private cpu.program ") << getProgramAttr();
  if (program.getNumInputs() != getInputs().size() ||
      !llvm::equal(program.getBody()->getArgumentTypes(), getOperandTypes()))
    return emitOpError("expects the inputs and outputs of ")
           << getProgramAttr();
  return success();
}

LogicalResult FallbackOp::verify() {
  if (getViews().size() != getNumOperands())
    return emitOpError("expects one view for each operand");
  for (OpOperand &operand : getOperation()->getOpOperands())
    if (!Access(operand).getView().isRowMajor())
      return emitOpError("expects row-major views");
  return success();
}

LogicalResult FallbackOp::verifySymbolUses(SymbolTableCollection &symbols) {
  auto callee = symbols.lookupNearestSymbolFrom<FunctionOpInterface>(
      *this, getCalleeAttr());
  auto fits = [](Type type, OpOperand &operand) {
    View view = Access(operand).getView();
    return isBufferType(type) &&
           cast<ShapedType>(type).getShape() == ArrayRef(view.shape) &&
           getScalarType(type) == getScalarType(view.buffer.getType());
  };
  if (!callee || callee.getNumResults() != 0 ||
      !llvm::all_of_zip(callee.getArgumentTypes(),
                        getOperation()->getOpOperands(), fits))
    return emitOpError("expects a function ")
           << getCalleeAttr() << " that takes its views and returns nothing";
  return success();
}
