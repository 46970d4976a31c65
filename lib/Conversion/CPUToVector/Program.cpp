//===- Program.cpp - The functions that run a program's kernels -----------===//
//
// The program's function lays out the arena, and notes all addresses and sizes
// in a table on the stack, the frame. The kernels between two barriers are a
// phase, whose function each thread runs with that frame.
//
//===----------------------------------------------------------------------===//

#include "Conversion/CPUToVector/Program.h"

#include "CPU/IR/Chains.h"
#include "CPU/IR/Schedule.h"
#include "CPU/IR/SizeArithmetic.h"
#include "CPU/IR/Summary.h"
#include "Conversion/CPUToVector/Kernels.h"
#include "Conversion/CPUToVector/Runtime.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

namespace mlir::nn::cpu {

/// The runtime has a counter for each. Short functions also compile faster.
constexpr size_t maxKernelsInPhase = 16;

static void emitKernel(Emitter &e, Operation *op) {
  Attribute schedule = cast<KernelOpInterface>(op).getScheduleAttr();
  if (auto map = dyn_cast<MapOp>(op))
    return emitMap(e, map);
  if (auto reduce = dyn_cast<ReduceOp>(op))
    return emitReduce(e, reduce);
  if (auto attention = dyn_cast<AttentionOp>(op))
    return emitAttention(e, attention);
  if (auto sliding = dyn_cast<SlidingScheduleAttr>(schedule))
    return emitSliding(e, cast<WindowOp>(op), sliding);
  if (auto direct = dyn_cast<DirectScheduleAttr>(schedule))
    return emitDirect(e, cast<ConvOpInterface>(op), direct);
  if (auto sparse = dyn_cast<SparseScheduleAttr>(schedule))
    return emitSparse(e, cast<ConvOpInterface>(op), sparse);
  if (auto strassen = dyn_cast<StrassenScheduleAttr>(schedule))
    return emitStrassen(e, cast<ConvOpInterface>(op), strassen);
  emitWinograd(e, cast<ConvOpInterface>(op),
               cast<WinogradScheduleAttr>(schedule));
}

static bool isSerial(const Chain &chain) {
  return cast<KernelOpInterface>(chain.front()).getSerial();
}

static void emitChain(Emitter &e, const Chain &chain) {
  if (chain.size() == 1)
    return emitKernel(e, chain.front());
  // The rows of a turn stay in L1, and are enough to overlap each other.
  auto program = cast<ProgramOp>(chain.front()->getParentOp());
  int64_t turn = std::clamp<int64_t>(
      program.getTarget().getL1() / 4 / estimateRowBytes(chain.front()), 1, 8);
  Int count = e.get(*countRows(chain.front()));
  e.forEachTask(ceilDiv(count, turn), [&](ArrayRef<Int> task, Value) {
    e.ownRows = {task[0] * turn, min((task[0] + 1) * turn, count)};
    for (Operation *kernel : chain)
      emitKernel(e, kernel);
  });
}

namespace {
class ProgramLowering {
public:
  ProgramLowering(ProgramOp program, ModuleLowering &module)
      : program(program), module(module), b(program.getLoc(), module.symbols),
        numSymbols(program.getTypicalSymbols().size()) {}

  void run();

private:
  /// The frame has the weights, the symbols, the buffers, the arena and the
  /// slots. All but the last two are the function's arguments.
  enum { Weights, FirstSymbol };
  int64_t getBufferEntry(int64_t number) {
    return FirstSymbol + numSymbols + number;
  }
  int64_t getArenaEntry() {
    return getBufferEntry(program.getBody()->getNumArguments());
  }

  Value compute(const SymInt &size);
  /// The offset of each slot in the arena, and then its end.
  SmallVector<Value> layOutArena();
  void addPhase(ArrayRef<Chain> chains);
  func::FuncOp createPhase(ArrayRef<Chain> chains);
  Value getArgument(HostBuilder &at, Value table,
                    const Emitter::Binding &bound);
  void mark(KernelOpInterface kernel = nullptr);

  ProgramOp program;
  ModuleLowering &module;
  HostBuilder b;
  int64_t numSymbols;
  func::FuncOp function;
  Value context, frame, scratch;
};
} // namespace

Value ProgramLowering::compute(const SymInt &size) {
  return computeAt(b, size, b.getI64Type(), [&](unsigned symbol) {
    return function.getArgument(1 + FirstSymbol + symbol);
  });
}

SmallVector<Value> ProgramLowering::layOutArena() {
  SmallVector<SymShape> slots;
  for (AllocOp alloc : program.getOps<AllocOp>()) {
    if (std::optional<uint64_t> slot = alloc.getSlot()) {
      slots.resize(std::max<size_t>(slots.size(), *slot + 1));
      if (!llvm::is_contained(slots[*slot], getBytes(alloc)))
        slots[*slot].push_back(getBytes(alloc));
    }
  }
  // A size that overflows becomes one that no machine has.
  Value limit = slots.empty() ? Value() : b.getNumber(int64_t(1) << 60);
  SmallVector<Value> offsets = {b.getNumber(getArenaBytes(program))};
  for (const SymShape &sizes : slots) {
    Value largest = b.getNumber(0);
    for (const SymInt &size : sizes) {
      Value isCountable = isCountableAt(b, size, [&](unsigned symbol) {
        return compute(SymInt::getSymbol(symbol));
      });
      Value bytes =
          arith::SelectOp::create(b, isCountable, compute(size), limit);
      largest = arith::MaxSIOp::create(b, largest, bytes);
    }
    // As `getRoom` does.
    Value last =
        arith::OrIOp::create(b, largest, b.getNumber(cacheLineBytes - 1));
    Value room = arith::AddIOp::create(b, last, b.getNumber(1));
    offsets.push_back(arith::MinSIOp::create(
        b, arith::AddIOp::create(b, offsets.back(), room), limit));
  }
  return offsets;
}

Value ProgramLowering::getArgument(HostBuilder &at, Value table,
                                   const Emitter::Binding &bound) {
  auto evaluate = [&](const SymInt &size) {
    return computeAt(at, size, at.getI64Type(), [&](unsigned symbol) {
      return at.loadEntry(table, FirstSymbol + symbol, at.getI64Type());
    });
  };
  auto [buffer, number] = bound;
  if (!buffer)
    return evaluate(number);
  SymInt bytes =
      number * Tensor::getElementSize(getScalarType(buffer.getType()));
  int64_t entry = Weights;
  if (auto alloc = buffer.getDefiningOp<AllocOp>()) {
    entry = getArenaEntry() + (alloc.getSlot() ? 1 + *alloc.getSlot() : 0);
    bytes += alloc.getOffset().value_or(0);
  } else if (auto constant = buffer.getDefiningOp<ConstantOp>()) {
    bytes += *constant.getOffset();
  } else {
    entry = getBufferEntry(cast<BlockArgument>(buffer).getArgNumber());
  }
  Value base = at.loadEntry(table, entry, at.getPointerType());
  return at.advance(base, evaluate(bytes));
}

func::FuncOp ProgramLowering::createPhase(ArrayRef<Chain> chains) {
  HostBuilder at(program.getLoc(), module.symbols);
  Type i64 = at.getI64Type(), pointer = at.getPointerType();
  func::FuncOp claim;
  if (module.hasRuntime && program.getThreaded())
    claim = at.declare("nn.claim", {i64, i64, pointer, i64, pointer}, i64);
  func::FuncOp phase = at.addFunction("nn.phase" + Twine(module.numPhases++),
                                      {i64, i64, pointer, pointer, pointer});
  at.setInsertionPointToStart(phase.addEntryBlock());
  for (size_t number : llvm::seq(chains.size())) {
    const Chain &chain = chains[number];
    Emitter emitter(program.getLoc(), estimateWork(chain), claim);
    if (module.hasRuntime)
      emitter.target = program.getTarget();
    emitChain(emitter, chain);
    func::FuncOp callee = module.kernels.insert(emitter.finish());
    SmallVector<Value> arguments(phase.getArguments().drop_back());
    if (isSerial(chain))
      arguments[Emitter::Threads] = at.getNumber(1);
    arguments[Emitter::Claims] = at.advance(
        arguments[Emitter::Claims], at.getNumber(number * sizeof(int64_t)));
    for (const Emitter::Binding &bound : emitter.getBindings())
      arguments.push_back(getArgument(at, phase.getArguments().back(), bound));
    func::CallOp::create(at, callee, arguments);
  }
  func::ReturnOp::create(at);
  return phase;
}

void ProgramLowering::mark(KernelOpInterface kernel) {
  if (module.profile)
    b.callRuntime("nn.mark", {context, b.getNumber(module.numSteps++),
                              compute(kernel ? kernel.getFlops() : 0),
                              compute(kernel ? countMovedBytes(kernel) : 0)});
}

void ProgramLowering::addPhase(ArrayRef<Chain> chains) {
  if (chains.empty())
    return;
  func::FuncOp phase = createPhase(chains);
  if (!module.hasRuntime) {
    func::CallOp::create(
        b, phase, {b.getNumber(0), b.getNumber(1), context, scratch, frame});
    return;
  }
  SymInt work;
  for (const Chain &chain : chains)
    if (program.getThreaded() && !isSerial(chain))
      work += estimateWork(chain);
  Value amount = compute(work);
  Value isLarge = b.createOrFold<arith::CmpIOp>(
      arith::CmpIPredicate::uge, amount, b.getNumber(minSharedWork));
  Value isShared = b.createOrFold<arith::ExtUIOp>(b.getI64Type(), isLarge);
  Value address =
      func::ConstantOp::create(b, phase.getFunctionType(), phase.getName());
  b.callRuntime("nn.parallel", {context, address, frame, isShared});
  mark(cast<KernelOpInterface>(chains.front().front()));
}

void ProgramLowering::run() {
  SmallVector<Type> types(1 + getArenaEntry(), b.getPointerType());
  std::fill_n(&types[FirstSymbol] + 1, numSymbols, b.getI64Type());
  module.symbols.remove(program);
  function = b.addFunction(program.getSymName(), types);
  function.setVisibility(program.getVisibility());
  b.setInsertionPointToStart(function.addEntryBlock());
  context = function.getArgument(0);
  if (program.getAfter())
    mark();

  SmallVector<Value> offsets = layOutArena();
  Value bytes = offsets.pop_back_val(), arena, memory;
  if (module.hasRuntime) {
    arena = b.callRuntime("nn.arena", {context, bytes}, b.getPointerType());
  } else {
    Value all =
        arith::AddIOp::create(b, bytes, b.getNumber(getScratchBytes(program)));
    memory = memref::AllocOp::create(
        b, MemRefType::get(ShapedType::kDynamic, b.getI8Type()),
        ValueRange(arith::IndexCastOp::create(b, b.getIndexType(), all)),
        b.getI64IntegerAttr(cacheLineBytes));
    arena = b.getAddress(memory);
    scratch = b.advance(arena, bytes);
  }
  SmallVector<Value> entries(function.getArguments().drop_front());
  entries.push_back(arena);
  for (Value offset : offsets)
    entries.push_back(b.advance(arena, offset));
  frame = b.createTable(entries);

  SmallVector<Chain> phase;
  for (Operation &op : *program.getBody()) {
    // With a clock, each kernel is timed alone.
    if (isChained(&op) && !module.profile) {
      phase.back().push_back(&op);
      continue;
    }
    bool isKernel = isa<KernelOpInterface>(op);
    if (isa<BarrierOp>(op) ||
        (isKernel && (module.profile || phase.size() == maxKernelsInPhase)))
      addPhase(std::exchange(phase, {}));
    if (isKernel)
      phase.push_back({&op});
  }
  addPhase(phase);
  if (memory)
    memref::DeallocOp::create(b, memory);
  func::ReturnOp::create(b);
  program.erase();
}

void lowerProgram(ProgramOp program, ModuleLowering &module) {
  ProgramLowering(program, module).run();
}

} // namespace mlir::nn::cpu
