//===- Emitter.cpp - Writes the body of a kernel function -----------------===//

#include "Conversion/CPUToVector/Emitter.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/TypeUtilities.h"

namespace mlir::nn::cpu {

template <typename OpType>
static Int combine(Int a, Int b) {
  Emitter &e = *(a.isConstant() ? b : a).emitter;
  Value left = e.materialize(a), right = e.materialize(b);
  return {e, OpType::create(e, left, right)};
}

Int operator+(Int a, Int b) {
  int64_t constant =
      std::exchange(a.constant, 0) + std::exchange(b.constant, 0);
  Int sum = a.isConstant()   ? b
            : b.isConstant() ? a
                             : combine<arith::AddIOp>(a, b);
  sum.constant = constant;
  return sum;
}

Int operator-(Int a, Int b) { return a + b * -1; }

Int operator*(Int a, Int b) {
  if (a.isConstant())
    std::swap(a, b);
  if (!b.isConstant())
    return combine<arith::MulIOp>(a, b);
  int64_t constant = std::exchange(a.constant, 0) * b.constant;
  if (a.isConstant() || b.constant == 0)
    return constant;
  return (b.constant == 1 ? a : combine<arith::MulIOp>(a, b)) + constant;
}

Int operator/(Int a, Int b) {
  if (a.isConstant() && b.isConstant())
    return a.constant / b.constant;
  return b.isConstant() && b.constant == 1 ? a : combine<arith::DivUIOp>(a, b);
}

Int operator%(Int a, Int b) {
  if (b.isConstant() && (a.isConstant() || b.constant == 1))
    return a.constant % b.constant;
  return combine<arith::RemUIOp>(a, b);
}

Int min(Int a, Int b) {
  if (a.isConstant() && b.isConstant())
    return std::min(a.constant, b.constant);
  return combine<arith::MinSIOp>(a, b);
}

Int max(Int a, Int b) {
  if (a.isConstant() && b.isConstant())
    return std::max(a.constant, b.constant);
  return combine<arith::MaxSIOp>(a, b);
}

Int dot(ArrayRef<Int> index, ArrayRef<int64_t> strides) {
  Int sum;
  for (auto [position, stride] : llvm::zip(index, strides))
    sum = sum + position * stride;
  return sum;
}

SmallVector<Int> delinearize(Int flat, ArrayRef<int64_t> shape) {
  SmallVector<Int> index(shape.size());
  for (size_t dim = shape.size(); dim-- > 0;) {
    if (shape[dim] == 1)
      continue;
    bool outermost = product(shape.take_front(dim)) == 1;
    index[dim] = outermost ? flat : flat % shape[dim];
    if (!outermost)
      flat = flat / shape[dim];
  }
  return index;
}

Int getVectorStart(Int number, int64_t length, int64_t lanes) {
  return length % lanes ? min(number * lanes, length - lanes) : number * lanes;
}

Emitter::Emitter(Location loc, int64_t work, func::FuncOp claim)
    : ImplicitLocOpBuilder(loc, loc.getContext()), claim(claim), work(work) {
  Type pointer = LLVM::LLVMPointerType::get(context);
  function = func::FuncOp::create(
      loc, "kernel",
      getFunctionType({getI64Type(), getI64Type(), pointer, pointer}, {}));
  function.setPrivate();
  setInsertionPointToEnd(function.addEntryBlock());
}

func::FuncOp Emitter::finish() {
  func::ReturnOp::create(*this);
  function.setType(getFunctionType(function.front().getArgumentTypes(), {}));
  return function;
}

Pointer Emitter::getPointer(const View &view) {
  std::pair binding(view.buffer, view.offset);
  size_t number = llvm::find(bindings, binding) - bindings.begin();
  if (number == bindings.size()) {
    bindings.push_back(binding);
    function.front().addArgument(LLVM::LLVMPointerType::get(context), getLoc());
  }
  return {function.getArgument(NumFixedArguments + number),
          getScalarType(view.buffer.getType())};
}

Pointer Emitter::getScratch(Type type) {
  return {function.getArgument(Scratch), type};
}

Pointer Emitter::allocateLocal(Type type, int64_t count) {
  InsertionGuard guard(*this);
  setInsertionPointToStart(&function.front());
  return {LLVM::AllocaOp::create(*this, LLVM::LLVMPointerType::get(context),
                                 type, materialize(count), cacheLineBytes),
          type};
}

Value Emitter::materialize(Int number) {
  if (number.value && number.constant == 0)
    return number.value;
  Value constant = arith::ConstantIntOp::create(*this, number.constant, 64);
  return number.value ? arith::AddIOp::create(*this, number.value, constant)
                      : constant;
}

/// LLVM has no index type, and an i1 takes a byte in memory.
static Type getStoredType(Type type) {
  if (type.isIndex() || type.isInteger(1))
    return IntegerType::get(type.getContext(), type.isIndex() ? 64 : 8);
  return type;
}

Value Emitter::materialize(const Pointer &pointer) {
  Value address = pointer.base;
  auto advance = [&](Value elements) {
    address = LLVM::GEPOp::create(*this, address.getType(),
                                  getStoredType(pointer.type), address,
                                  ValueRange(elements));
  };
  if (pointer.offset.value)
    advance(pointer.offset.value);
  if (pointer.offset.constant)
    advance(materialize(pointer.offset.constant));
  return address;
}

Value Emitter::less(Int a, Int b) {
  Value left = materialize(a), right = materialize(b);
  return arith::CmpIOp::create(*this, arith::CmpIPredicate::slt, left, right);
}

Value Emitter::both(Value a, Value b) {
  return arith::AndIOp::create(*this, a, b);
}

Value Emitter::load(const Pointer &pointer, int64_t lanes) {
  auto widen = [&](Type type) -> Type {
    return lanes ? VectorType::get(lanes, type) : type;
  };
  Value value = LLVM::LoadOp::create(*this, widen(getStoredType(pointer.type)),
                                     materialize(pointer),
                                     Tensor::getElementSize(pointer.type));
  if (pointer.type.isIndex())
    return arith::IndexCastOp::create(*this, widen(pointer.type), value);
  if (pointer.type.isInteger(1))
    return arith::CmpIOp::create(
        *this, arith::CmpIPredicate::ne, value,
        arith::ConstantOp::create(*this, getZeroAttr(value.getType())));
  return value;
}

void Emitter::store(Value value, const Pointer &pointer) {
  Type stored = getStoredType(pointer.type);
  if (auto vector = dyn_cast<VectorType>(value.getType()))
    stored = vector.clone(stored);
  if (pointer.type.isIndex())
    value = arith::IndexCastOp::create(*this, stored, value);
  if (pointer.type.isInteger(1))
    value = arith::ExtUIOp::create(*this, stored, value);
  LLVM::StoreOp::create(*this, value, materialize(pointer),
                        Tensor::getElementSize(pointer.type));
}

void Emitter::prefetch(const Pointer &pointer) {
  LLVM::Prefetch::create(*this, materialize(pointer), /*rw=*/0, /*hint=*/2,
                         /*cache=*/1);
}

void Emitter::forgetLoads() {
  LLVM::InlineAsmOp::create(*this, TypeRange(), ValueRange(), "", "~{memory}",
                            /*has_side_effects=*/true, /*is_align_stack=*/false,
                            LLVM::TailCallKind::None, nullptr, nullptr);
}

Value Emitter::broadcast(Value value, int64_t lanes) {
  if (lanes == 0 || isa<VectorType>(value.getType()))
    return value;
  return vector::BroadcastOp::create(
      *this, VectorType::get(lanes, value.getType()), value);
}

Value Emitter::splat(double value, int64_t lanes) {
  return arith::ConstantOp::create(
      *this, DenseElementsAttr::get(VectorType::get(lanes, getF32Type()),
                                    static_cast<float>(value)));
}

Value Emitter::add(Value a, Value b) {
  return arith::AddFOp::create(*this, a, b);
}

Value Emitter::sub(Value a, Value b) {
  return arith::SubFOp::create(*this, a, b);
}

Value Emitter::mul(Value a, Value b) {
  return arith::MulFOp::create(*this, a, b);
}

Value Emitter::fma(Value a, Value b, Value c) {
  return vector::FMAOp::create(*this, a, b, c);
}

Value Emitter::extend(Value value, Type wide) {
  if (value.getType() == wide)
    return value;
  if (isa<FloatType>(getElementTypeOrSelf(wide)))
    return arith::ExtFOp::create(*this, wide, value);
  return arith::ExtSIOp::create(*this, wide, value);
}

Value Emitter::multiplyAdd(Value a, Value b, Value c) {
  a = extend(a, c.getType());
  b = extend(b, c.getType());
  if (isa<FloatType>(getElementTypeOrSelf(c)))
    return fma(a, b, c);
  return arith::AddIOp::create(*this, arith::MulIOp::create(*this, a, b), c);
}

Values Emitter::loop(Int begin, Int end, const Values &init,
                     CarryingBody body) {
  if (begin.value == end.value && end.constant - begin.constant <= 1)
    return end.constant > begin.constant ? body(begin, init) : init;
  Value lower = materialize(begin), upper = materialize(end);
  auto op = scf::ForOp::create(*this, lower, upper, materialize(1), init,
                               [](OpBuilder &, Location, Value, ValueRange) {});
  InsertionGuard guard(*this);
  setInsertionPointToEnd(op.getBody());
  Values carried(op.getRegionIterArgs().begin(), op.getRegionIterArgs().end());
  scf::YieldOp::create(*this, body({*this, op.getInductionVar()}, carried));
  return op.getResults();
}

void Emitter::loop(Int begin, Int end, function_ref<void(Int)> body) {
  loop(begin, end, {}, [&](Int i, const Values &) {
    body(i);
    return Values();
  });
}

void Emitter::when(Value condition, function_ref<void()> then,
                   function_ref<void()> otherwise) {
  auto op = scf::IfOp::create(*this, condition, static_cast<bool>(otherwise));
  InsertionGuard guard(*this);
  setInsertionPointToStart(op.thenBlock());
  then();
  if (otherwise) {
    setInsertionPointToStart(op.elseBlock());
    otherwise();
  }
}

void Emitter::interleave(int64_t count, function_ref<void(int64_t)> body) {
  std::vector<Block> pieces(count);
  {
    InsertionGuard guard(*this);
    for (auto [i, piece] : llvm::enumerate(pieces)) {
      setInsertionPointToEnd(&piece);
      body(i);
    }
  }
  while (!llvm::all_of(pieces, std::mem_fn(&Block::empty)))
    for (Block &piece : pieces)
      if (!piece.empty())
        piece.front().moveBefore(getInsertionBlock(), getInsertionPoint());
}

void Emitter::forEachTask(ArrayRef<int64_t> shape,
                          function_ref<void(ArrayRef<Int>, Value)> body) {
  // Each task hands its first index on to the thread's next one.
  auto runTasks = [&](Int begin, Int end, Value previous) {
    return loop(begin, end, {previous}, [&](Int task, const Values &old) {
      SmallVector<Int> index = delinearize(task, shape);
      Value outer = materialize(index[0]);
      body(index, arith::CmpIOp::create(*this, arith::CmpIPredicate::ne, outer,
                                        old[0]));
      return Values{outer};
    });
  };
  int64_t count = product(shape);
  if (!claim) {
    runTasks(0, count, materialize(-1));
    return;
  }

  // A batch should take a few microseconds, to hide the cost of claiming it.
  int64_t batches = std::min(count, std::clamp<int64_t>(work >> 18, 8, 4096));
  Pointer state = allocateLocal(getI64Type(), 1);
  store(materialize(0), state);
  Type i64 = getI64Type();
  auto claiming =
      scf::WhileOp::create(*this, TypeRange{i64, i64}, materialize(-1));
  InsertionGuard guard(*this);
  Value previous =
      createBlock(&claiming.getBefore(), {}, i64, getLoc())->getArgument(0);
  Values arguments(function.getArguments().take_front(Scratch));
  arguments.append({materialize(batches), state.base});
  Int batch(*this, func::CallOp::create(*this, claim, arguments).getResult(0));
  scf::ConditionOp::create(*this, less(-1, batch),
                           ValueRange{batch.value, previous});

  Block *after =
      createBlock(&claiming.getAfter(), {}, {i64, i64}, {getLoc(), getLoc()});
  batch.value = after->getArgument(0);
  Int begin = batch * count / batches, end = (batch + 1) * count / batches;
  scf::YieldOp::create(*this, runTasks(begin, end, after->getArgument(1)));
}

void Emitter::forEachVector(int64_t length, int64_t lanes, Int begin, Int end,
                            function_ref<void(Int)> body) {
  Int first = begin / lanes, last = (end + (lanes - 1)) / lanes;
  loop(first, last,
       [&](Int number) { body(getVectorStart(number, length, lanes)); });
}

} // namespace mlir::nn::cpu
