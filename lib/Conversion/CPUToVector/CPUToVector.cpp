//===- CPUToVector.cpp - Writes the functions that a program becomes ------===//
//
//   cpu.program @model ins(%in) outs(%out) threaded {
//     %tmp = cpu.alloc offset 0
//     cpu.contraction ... %in -> %tmp
//     cpu.barrier
//     cpu.contraction ... %tmp -> %out
//   }
//
// becomes
//
//   func.func @nn.main(%context, %weights, %inputs) {
//     call @nn.parallel(%context, @nn.phase0, %frame, 1)
//     call @nn.parallel(%context, @nn.phase1, %frame, 1)
//   }
//   func.func private @nn.phase0(%thread, %threads, ..., %frame) {
//     call @nn.kernel0(%thread, %threads, ..., %in, %tmp)
//   }
//   func.func private @nn.kernel0(...) { scf.for ... vector.fma ... }
//
// A kernel's function gets the address of each view as an argument, so layers
// of the same shape share their code.
//
//===----------------------------------------------------------------------===//

#include "CPU/IR/Access.h"
#include "CPU/IR/Summary.h"
#include "CPU/IR/UniqueFunctions.h"
#include "Conversion/CPUToVector/Body.h"
#include "Conversion/CPUToVector/Kernels.h"
#include "Conversion/CPUToVector/Launch.h"
#include "Conversion/CPUToVector/Passes.h"
#include "mlir/Conversion/LLVMCommon/MemRefBuilder.h"
#include "mlir/Conversion/LLVMCommon/TypeConverter.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

namespace mlir::nn::cpu {
#define GEN_PASS_DEF_CONVERTCPUTOVECTORPASS
#include "Conversion/CPUToVector/Passes.h.inc"

/// Fails unless the passes before this one have made their decisions.
static LogicalResult checkComplete(ProgramOp program) {
  for (Operation &op : *program.getBody()) {
    if (isa<AllocOp, ConstantOp>(op) && !op.use_empty() &&
        !op.hasAttr("offset"))
      return op.emitOpError("has no offset; run --cpu-plan-arena first");
    auto kernel = dyn_cast<KernelOpInterface>(op);
    if (kernel && !kernel.getScheduleAttr())
      return op.emitOpError("has no schedule; run --cpu-select-schedule first");
    auto conv = dyn_cast<ConvOpInterface>(op);
    Value weights = conv ? conv.getWeightView().buffer : nullptr;
    if (weights && isConstant(weights) && !conv.isPacked())
      return op.emitOpError("has constant weights that are not packed; run "
                            "--cpu-pack-weights first");
  }
  return success();
}

static void emitKernel(Emitter &e, Operation *op) {
  Attribute schedule = cast<KernelOpInterface>(op).getScheduleAttr();
  if (auto map = dyn_cast<MapOp>(op))
    return emitMap(e, map);
  if (auto reduce = dyn_cast<ReduceOp>(op))
    return emitReduce(e, reduce);
  if (auto sliding = dyn_cast<SlidingScheduleAttr>(schedule))
    return emitSliding(e, cast<WindowOp>(op), sliding);
  if (auto direct = dyn_cast<DirectScheduleAttr>(schedule))
    return emitDirect(e, cast<ConvOpInterface>(op), direct);
  emitWinograd(e, cast<ConvOpInterface>(op),
               cast<WinogradScheduleAttr>(schedule));
}

static void emitFallback(Emitter &e, FallbackOp op,
                         FunctionOpInterface callee) {
  e.when(e.less(e.getThread(), 1), [&] {
    LLVMTypeConverter converter(e.getContext());
    Values arguments;
    for (auto [operand, type] :
         llvm::zip(op->getOpOperands(), callee.getArgumentTypes())) {
      Value descriptor = MemRefDescriptor::fromStaticShape(
          e, e.getLoc(), converter, cast<MemRefType>(type),
          e.getPointer(Access(operand).getView()).base);
      arguments.push_back(
          UnrealizedConversionCastOp::create(e, type, descriptor).getResult(0));
    }
    func::CallOp::create(e, op.getCallee(), TypeRange(), arguments);
  });
}

namespace {
/// The functions that all programs of a module share.
class Functions {
public:
  explicit Functions(ModuleOp module) : symbols(module) {}

  /// Adds a private function without a body, under a name like `name`.
  func::FuncOp declare(const Twine &name, TypeRange arguments,
                       TypeRange results = {});

  SymbolTable symbols;
  UniqueFunctions kernels{symbols, "nn.kernel"};
};

class ProgramLowering {
public:
  ProgramLowering(ProgramOp program, Functions &functions, bool profile);

  /// Returns the function that takes the `StepsArgument`s.
  func::FuncOp run();

private:
  Value get(StepsArgument argument) {
    if (program.isPrivate() || argument <= StepsArgument::Scratch)
      return part.getArgument(unsigned(argument));
    // The frame has the arena, the weights, the inputs and the outputs.
    int64_t slot = unsigned(argument) - unsigned(StepsArgument::Arena);
    if (argument == StepsArgument::Outputs)
      slot += program.getNumInputs() - 1;
    Value address = advance(part.getArguments().back(), pointer, slot);
    if (argument >= StepsArgument::Inputs)
      return address;
    return LLVM::LoadOp::create(builder, pointer, address);
  }
  Value getConstant(int64_t value) {
    return arith::ConstantIntOp::create(builder, value, 64);
  }
  Value advance(Value base, Type type, int64_t count) {
    return LLVM::GEPOp::create(builder, pointer, type, base,
                               ValueRange(getConstant(count)));
  }
  Value getAddress(Value buffer, int64_t offset);
  void fillFrame();
  void startPhase(int64_t number);
  void addStep(Operation *step, int64_t number);
  void startPart(int64_t number);

  ProgramOp program;
  Functions &functions;
  ImplicitLocOpBuilder builder;
  Type pointer;
  /// `steps` calls the parts in turn, and `part` is the one being filled.
  func::FuncOp steps, part;
  /// The runtime's functions, where they are needed.
  func::FuncOp parallel, claim, mark;
  Value frame;
  func::CallOp launch;
  int64_t firstInPhase = 0, phases = 0;
};
} // namespace

func::FuncOp Functions::declare(const Twine &name, TypeRange arguments,
                                TypeRange results) {
  Location loc = symbols.getOp()->getLoc();
  auto function = func::FuncOp::create(
      loc, name.str(), FunctionType::get(loc.getContext(), arguments, results));
  function.setPrivate();
  symbols.insert(function);
  return function;
}

ProgramLowering::ProgramLowering(ProgramOp program, Functions &functions,
                                 bool profile)
    : program(program), functions(functions),
      builder(program.getLoc(), program.getContext()),
      pointer(LLVM::LLVMPointerType::get(program.getContext())) {
  Type i64 = builder.getI64Type();
  if (program.isPublic() && program.getThreaded())
    claim =
        functions.declare("nn.claim", {i64, i64, pointer, i64, pointer}, i64);
  if (program.isPublic() && profile)
    mark = functions.declare("nn.mark", {pointer, i64});
  SmallVector<Type> arguments = {i64, i64};
  arguments.resize(unsigned(StepsArgument::Count), pointer);
  if (program.isPublic()) {
    Type phase = builder.getFunctionType(ArrayRef(arguments).take_front(5), {});
    parallel = functions.declare("nn.parallel", {pointer, phase, pointer, i64});
    steps = functions.declare("nn.main", {pointer, pointer, pointer});
  } else {
    steps = functions.declare("nn.steps", arguments);
  }
  steps.setVisibility(program.getVisibility());
  builder.setInsertionPointToStart(steps.addEntryBlock());
  builder.setInsertionPoint(func::ReturnOp::create(builder));
  if (program.isPublic())
    fillFrame();
}

void ProgramLowering::fillFrame() {
  Type i64 = builder.getI64Type();
  func::FuncOp arena = functions.declare("nn.arena", {pointer, i64}, pointer);
  func::FuncOp output =
      functions.declare("nn.output", {pointer, i64, pointer}, pointer);
  Value context = steps.getArgument(0);
  auto allocate = [&](Type type, int64_t count) -> Value {
    return LLVM::AllocaOp::create(builder, pointer, type, getConstant(count));
  };
  auto call = [&](func::FuncOp callee, ArrayRef<Value> arguments) -> Value {
    return func::CallOp::create(builder, callee, arguments).getResult(0);
  };
  frame = allocate(pointer, 2 + program.getBody()->getNumArguments());
  int64_t slot = 0, inputs = program.getNumInputs();
  auto add = [&](Value value) {
    LLVM::StoreOp::create(builder, value, advance(frame, pointer, slot++));
  };
  add(call(arena, {context, getConstant(getArenaBytes(program))}));
  add(steps.getArgument(1));
  for (BlockArgument buffer : program.getBody()->getArguments()) {
    int64_t number = buffer.getArgNumber();
    if (number < inputs) {
      add(LLVM::LoadOp::create(builder, pointer,
                               advance(steps.getArgument(2), i64, 3 * number)));
      continue;
    }
    ArrayRef<int64_t> sizes = cast<ShapedType>(buffer.getType()).getShape();
    Value shape = allocate(i64, sizes.size() + 1);
    for (auto [axis, size] : llvm::enumerate(sizes))
      LLVM::StoreOp::create(builder, getConstant(size),
                            advance(shape, i64, axis));
    add(call(output, {context, getConstant(number - inputs), shape}));
  }
}

void ProgramLowering::startPhase(int64_t number) {
  auto type = cast<FunctionType>(parallel.getArgumentTypes()[1]);
  part = functions.declare("nn.phase" + Twine(phases++), type.getInputs());
  firstInPhase = number;
  builder.setInsertionPoint(steps.front().getTerminator());
  Value phase = func::ConstantOp::create(builder, type, part.getName());
  launch = func::CallOp::create(
      builder, parallel, {steps.getArgument(0), phase, frame, getConstant(0)});
  if (mark)
    func::CallOp::create(builder, mark,
                         {steps.getArgument(0), getConstant(number)});
  builder.setInsertionPointToStart(part.addEntryBlock());
  builder.setInsertionPoint(func::ReturnOp::create(builder));
}

void ProgramLowering::startPart(int64_t number) {
  part = functions.declare(steps.getName() + Twine(number),
                           steps.getArgumentTypes());
  builder.setInsertionPoint(steps.front().getTerminator());
  func::CallOp::create(builder, part, steps.getArguments());
  builder.setInsertionPointToStart(part.addEntryBlock());
  builder.setInsertionPoint(func::ReturnOp::create(builder));
}

Value ProgramLowering::getAddress(Value buffer, int64_t offset) {
  Type byte = builder.getI8Type();
  int64_t bytes =
      offset * Tensor::getElementSize(getScalarType(buffer.getType()));
  if (auto alloc = buffer.getDefiningOp<AllocOp>())
    return advance(get(StepsArgument::Arena), byte, *alloc.getOffset() + bytes);
  if (auto constant = buffer.getDefiningOp<ConstantOp>())
    return advance(get(StepsArgument::Weights), byte,
                   *constant.getOffset() + bytes);
  int64_t number = cast<BlockArgument>(buffer).getArgNumber();
  int64_t inputs = program.getNumInputs();
  Value slot =
      number < inputs
          ? advance(get(StepsArgument::Inputs), pointer, number)
          : advance(get(StepsArgument::Outputs), pointer, number - inputs);
  return advance(LLVM::LoadOp::create(builder, pointer, slot), byte, bytes);
}

void ProgramLowering::addStep(Operation *step, int64_t number) {
  auto kernel = dyn_cast<KernelOpInterface>(step);
  Emitter emitter(program.getLoc(), kernel ? estimateWork(kernel) : 0, claim);
  if (auto fallback = dyn_cast<FallbackOp>(step))
    emitFallback(
        emitter, fallback,
        functions.symbols.lookup<FunctionOpInterface>(fallback.getCallee()));
  else
    emitKernel(emitter, step);
  func::FuncOp function = functions.kernels.insert(emitter.finish());

  bool isShared = kernel && !kernel.getSerial();
  SmallVector<Value> arguments = {
      get(StepsArgument::Thread),
      isShared ? get(StepsArgument::Threads) : getConstant(1),
      advance(get(StepsArgument::Claims), builder.getI64Type(),
              number - firstInPhase),
      get(StepsArgument::Scratch)};
  for (auto [buffer, offset] : emitter.getBindings())
    arguments.push_back(getAddress(buffer, offset));
  func::CallOp::create(builder, function, arguments);
  if (launch && isShared) {
    OpBuilder::InsertionGuard guard(builder);
    builder.setInsertionPoint(launch);
    launch.setOperand(3, getConstant(1));
  }
}

func::FuncOp ProgramLowering::run() {
  // Allocating registers takes quadratic time in the length of a function.
  constexpr int64_t stepsInPart = 32, stepsInPhase = 16;
  int64_t number = 0;
  for (Operation &op : *program.getBody()) {
    if (isa<BarrierOp>(op))
      launch = nullptr;
    if (!isa<KernelOpInterface, FallbackOp>(op))
      continue;
    if (program.isPrivate() && number % stepsInPart == 0)
      startPart(number / stepsInPart);
    if (program.isPublic() &&
        (!launch || mark || number - firstInPhase == stepsInPhase))
      startPhase(number);
    addStep(&op, number++);
  }
  return steps;
}

static LogicalResult convert(ModuleOp module, bool profile) {
  Functions functions(module);
  for (ProgramOp program : llvm::to_vector(module.getOps<ProgramOp>())) {
    if (failed(checkComplete(program)))
      return failure();
    for (StringRef name : {"nn.main", "nn.arena", "nn.output", "nn.parallel",
                           "nn.claim", "nn.mark"})
      if (program.isPublic() && functions.symbols.lookup(name))
        return program.emitOpError("is public, so it needs the name @")
               << name << ", which is taken";
    func::FuncOp steps = ProgramLowering(program, functions, profile).run();
    func::FuncOp launcher =
        program.isPublic() ? nullptr
                           : createLauncher(program, steps, functions.symbols);
    functions.symbols.erase(program);
    if (launcher)
      functions.symbols.insert(launcher);
  }
  module.walk([](LaunchOp launch) {
    OpBuilder builder(launch);
    func::CallOp::create(builder, launch.getLoc(), launch.getProgram(),
                         TypeRange(), launch.getOperands());
    launch.erase();
  });
  return approximateMath(module);
}

namespace {
struct ConvertCPUToVector
    : impl::ConvertCPUToVectorPassBase<ConvertCPUToVector> {
  using Base::Base;

  void runOnOperation() override {
    if (failed(convert(getOperation(), profile)))
      signalPassFailure();
  }
};
} // namespace

} // namespace mlir::nn::cpu
