//===- EmitProgram.cpp - Stage 5: kernels, and the function that calls them
//===//

#include "Codegen/Program.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/IR/OperationSupport.h"

#include <unordered_map>

namespace mlir::nn::cpu {

namespace {
/// Tells when threads must wait for each other.
class Hazards {
public:
  /// Adds the next step, and returns whether a barrier must come before it.
  /// The first thread alone runs a `serial` step.
  bool add(Node &node, bool serial) {
    SmallVector<Access> accesses;
    for (View *view : node.getReads())
      if (view->buffer->kind != Buffer::Constant)
        accesses.push_back({view->buffer, false, serial});
    for (View *view : node.getWrites())
      accesses.push_back({view->buffer, true, serial});
    constexpr size_t maxPending = 256;
    bool barrier = pending.size() > maxPending;
    for (const Access &access : accesses)
      for (const Access &earlier : pending)
        barrier |= conflict(access, earlier);
    if (barrier)
      pending.clear();
    pending.append(accesses);
    return barrier;
  }

private:
  struct Access {
    const Buffer *buffer;
    bool writes, serial;
  };

  static bool conflict(const Access &a, const Access &b) {
    if ((!a.writes && !b.writes) || (a.serial && b.serial))
      return false;
    const Buffer &x = *a.buffer, &y = *b.buffer;
    if (x.kind != Buffer::Arena || y.kind != Buffer::Arena)
      return &x == &y;
    return x.place < y.place + y.getBytes() && y.place < x.place + x.getBytes();
  }

  /// Since the last barrier.
  SmallVector<Access> pending;
};

class ProgramEmitter {
public:
  ProgramEmitter(const Program &program, ModuleOp module);

  void addStep(const Kernel &kernel, int64_t number);

private:
  enum Argument {
    Thread,
    Threads,
    Claims,
    Scratch,
    Arena,
    Weights,
    Inputs,
    Outputs,
    Times
  };

  Value get(Argument argument) { return part.getArgument(argument); }
  Value getConstant(int64_t value) {
    return arith::ConstantIntOp::create(builder, value, 64);
  }
  Value advance(Value base, Type type, int64_t count) {
    return LLVM::GEPOp::create(builder, pointer, type, base,
                               ValueRange(getConstant(count)));
  }
  func::FuncOp declare(StringRef name, TypeRange arguments,
                       TypeRange results = {});
  func::FuncOp intern(func::FuncOp kernel);
  Value getAddress(const Buffer &buffer, int64_t offset);
  void addBarrier();
  void startPart(int64_t number);

  const Program &program;
  ModuleOp module;
  ImplicitLocOpBuilder builder;
  Type pointer;
  /// `steps` calls the parts in turn, and `part` is the one being filled.
  func::FuncOp steps, part, barrier, mark;
  std::unordered_multimap<size_t, func::FuncOp> kernels;
  Hazards hazards;
};
} // namespace

ProgramEmitter::ProgramEmitter(const Program &program, ModuleOp module)
    : program(program), module(module),
      builder(module.getLoc(), module.getContext()),
      pointer(LLVM::LLVMPointerType::get(module.getContext())) {
  Type i64 = builder.getI64Type();
  barrier = declare("nn.barrier", i64);
  declare(claimFunction, {i64, i64, pointer, i64, pointer}, i64);
  if (program.options.profile)
    mark = declare("nn.mark", {i64, pointer, i64});
  SmallVector<Type> arguments(Times + 1, pointer);
  arguments[Thread] = arguments[Threads] = i64;
  steps = declare("nn.steps", arguments);
  steps.setPublic();
  builder.setInsertionPointToStart(steps.addEntryBlock());
  func::ReturnOp::create(builder);
}

void ProgramEmitter::startPart(int64_t number) {
  part = declare("nn.steps" + std::to_string(number), steps.getArgumentTypes());
  builder.setInsertionPoint(steps.front().getTerminator());
  func::CallOp::create(builder, part, steps.getArguments());
  builder.setInsertionPointToStart(part.addEntryBlock());
  builder.setInsertionPoint(func::ReturnOp::create(builder));
}

func::FuncOp ProgramEmitter::declare(StringRef name, TypeRange arguments,
                                     TypeRange results) {
  auto function = func::FuncOp::create(
      module.getLoc(), name, builder.getFunctionType(arguments, results));
  function.setPrivate();
  module.push_back(function);
  return function;
}

/// Adds `kernel` to the module, unless one with the same code is there.
func::FuncOp ProgramEmitter::intern(func::FuncOp kernel) {
  constexpr auto flags = OperationEquivalence::IgnoreLocations;
  llvm::hash_code hash = 0;
  kernel.walk([&](Operation *op) {
    hash = llvm::hash_combine(
        hash, OperationEquivalence::computeHash(
                  op, OperationEquivalence::ignoreHashValue,
                  OperationEquivalence::ignoreHashValue, flags));
  });
  for (auto &[_, known] : llvm::make_range(kernels.equal_range(hash))) {
    if (OperationEquivalence::isRegionEquivalentTo(&known.getBody(),
                                                   &kernel.getBody(), flags)) {
      kernel.erase();
      return known;
    }
  }
  kernel.setName("nn.kernel" + std::to_string(kernels.size()));
  module.push_back(kernel);
  kernels.emplace(hash, kernel);
  return kernel;
}

Value ProgramEmitter::getAddress(const Buffer &buffer, int64_t offset) {
  int64_t bytes = offset * Tensor::getElementSize(buffer.type);
  if (buffer.kind == Buffer::Arena || buffer.kind == Buffer::Constant)
    return advance(get(buffer.kind == Buffer::Arena ? Arena : Weights),
                   builder.getI8Type(), buffer.place + bytes);
  Value table = get(buffer.kind == Buffer::Input ? Inputs : Outputs);
  Value base = LLVM::LoadOp::create(builder, pointer,
                                    advance(table, pointer, buffer.place));
  return advance(base, builder.getI8Type(), bytes);
}

void ProgramEmitter::addBarrier() {
  if (!program.options.singleThreaded)
    func::CallOp::create(builder, barrier, get(Threads));
}

void ProgramEmitter::addStep(const Kernel &kernel, int64_t number) {
  // Allocating registers takes quadratic time in the length of a function.
  constexpr int64_t stepsInPart = 32;
  if (number % stepsInPart == 0)
    startPart(number / stepsInPart);
  // Moving an element takes as long as several vectorized operations.
  Node &node = kernel.node;
  int64_t work =
      node.getFlops() + 8 * product(node.shape) * product(node.reduced);
  Emitter emitter(module.getLoc(), work);
  kernel.emit(emitter);
  func::FuncOp function = intern(emitter.finish());

  // Below this, a barrier costs more than a second thread saves.
  constexpr int64_t minSharedWork = 16384;
  bool serial = node.kind == Node::Opaque || work < minSharedWork;
  if (hazards.add(node, serial) && !mark)
    addBarrier();
  SmallVector<Value> arguments = {
      get(Thread), serial ? getConstant(1) : get(Threads),
      advance(get(Claims), builder.getI64Type(), number), get(Scratch)};
  for (auto [buffer, offset] : emitter.getBindings())
    arguments.push_back(getAddress(*buffer, offset));
  func::CallOp::create(builder, function, arguments);
  if (mark) {
    addBarrier();
    func::CallOp::create(builder, mark,
                         {get(Thread), get(Times), getConstant(number + 1)});
  }
}

OwningOpRef<ModuleOp> Program::emit() {
  OwningOpRef<ModuleOp> module = ModuleOp::create(loc);
  ProgramEmitter emitter(*this, *module);
  for (auto [number, kernel] : llvm::enumerate(kernels))
    emitter.addStep(*kernel, number);
  return module;
}

} // namespace mlir::nn::cpu
