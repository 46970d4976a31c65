//===- Emitter.cpp - Writes the body of a kernel function -----------------===//

#include "Conversion/CPUToVector/Emitter.h"

#include "CPU/IR/DotProducts.h"
#include "CPU/IR/SizeArithmetic.h"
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

Int product(ArrayRef<Int> numbers) {
  Int result = 1;
  for (Int number : numbers)
    result = result * number;
  return result;
}

/// `a / b`, for `a` below 2^51. A divide instruction would take as long as a
/// small tile, so this multiplies by a reciprocal that is computed with `b`.
static Int divideOften(Int a, Int b) {
  if (b.isConstant())
    return a / b;
  Emitter &e = *b.emitter;
  auto toFloat = [&](Int number) -> Value {
    return arith::SIToFPOp::create(e, e.getF64Type(), e.materialize(number));
  };
  auto getFloat = [&](double number) -> Value {
    return arith::ConstantOp::create(e, e.getF64FloatAttr(number));
  };
  Value reciprocal;
  {
    OpBuilder::InsertionGuard guard(e);
    e.setInsertionPointAfterValue(b.value);
    Value divisor = toFloat(b);
    reciprocal = arith::DivFOp::create(e, getFloat(1), divisor);
  }
  Value dividend = toFloat(a);
  Value quotient = e.mul(e.add(dividend, getFloat(0.5)), reciprocal);
  return {e, arith::FPToSIOp::create(e, e.getI64Type(), quotient)};
}

SmallVector<Int> delinearize(Int flat, ArrayRef<Int> shape) {
  auto isOne = [](Int size) { return size.isConstant() && size.constant == 1; };
  SmallVector<Int> index(shape.size());
  for (size_t dim = shape.size(); dim-- > 0;) {
    if (isOne(shape[dim]))
      continue;
    if (llvm::all_of(shape.take_front(dim), isOne)) {
      index[dim] = flat;
      break;
    }
    Int rest = divideOften(flat, shape[dim]);
    index[dim] =
        shape[dim].isConstant() ? flat % shape[dim] : flat - rest * shape[dim];
    flat = rest;
  }
  return index;
}

Int getVectorStart(Int number, Int length, int64_t lanes) {
  bool isWhole = length.isConstant() && length.constant % lanes == 0;
  Int start = number * lanes;
  return isWhole ? start : min(start, length - lanes);
}

Pointer Pointer::as(Emitter &e, Type other) const {
  return {e.materialize(*this), other};
}

Emitter::Emitter(Location loc, SymInt work, func::FuncOp claim)
    : ImplicitLocOpBuilder(loc, loc.getContext()), claim(claim),
      work(std::move(work)) {
  Type pointer = LLVM::LLVMPointerType::get(context);
  function = func::FuncOp::create(
      loc, "kernel",
      getFunctionType({getI64Type(), getI64Type(), pointer, pointer}, {}));
  function.setPrivate();
  setInsertionPointToEnd(function.addEntryBlock());
  start = materialize(0).getDefiningOp();
}

func::FuncOp Emitter::finish() {
  start->erase();
  func::ReturnOp::create(*this);
  function.setType(getFunctionType(function.front().getArgumentTypes(), {}));
  return function;
}

Value Emitter::bind(const Binding &binding, Type type) {
  size_t number = llvm::find(bindings, binding) - bindings.begin();
  if (number == bindings.size()) {
    bindings.push_back(binding);
    function.front().addArgument(type, getLoc());
  }
  return function.getArgument(Scratch + 1 + number);
}

Pointer Emitter::getPointer(const View &view) {
  return {bind({view.buffer, view.offset}, LLVM::LLVMPointerType::get(context)),
          getScalarType(view.buffer.getType())};
}

Int Emitter::get(const SymInt &size) {
  if (size.isConstant())
    return size.getConstant();
  SymInt variable = size - size.getConstant();
  auto *known = llvm::find_if(
      computed, [&](const auto &entry) { return entry.first == variable; });
  if (known != computed.end())
    return {*this, known->second, size.getConstant()};
  InsertionGuard guard(*this);
  setInsertionPoint(start);
  Value value = computeAt(*this, variable, getI64Type(), [&](unsigned symbol) {
    return bind({nullptr, SymInt::getSymbol(symbol)}, getI64Type());
  });
  computed.emplace_back(variable, value);
  return {*this, value, size.getConstant()};
}

SmallVector<Int> Emitter::getAll(ArrayRef<SymInt> sizes) {
  return llvm::map_to_vector(sizes, [&](const SymInt &s) { return get(s); });
}

Int Emitter::dot(ArrayRef<Int> index, ArrayRef<SymInt> strides) {
  Int sum;
  for (auto [position, stride] : llvm::zip(index, strides)) {
    // The constant part of an index stays apart, so that a tile shares the
    // rest.
    Int step = get(stride), varying = position - position.constant;
    sum = sum + varying * step;
    sum = sum + get(stride * position.constant);
  }
  return sum;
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

Int Emitter::select(Value condition, Int a, Int b) {
  if (a.value == b.value && a.constant == b.constant)
    return a;
  Value left = materialize(a), right = materialize(b);
  return {*this, arith::SelectOp::create(*this, condition, left, right)};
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

/// `value`, such that LLVM cannot see how it was computed.
static Value hide(Emitter &e, Value value, StringRef constraints) {
  return LLVM::InlineAsmOp::create(e, value.getType(), value, "", constraints,
                                   /*has_side_effects=*/false,
                                   /*is_align_stack=*/false,
                                   LLVM::TailCallKind::None, nullptr, nullptr)
      .getResult(0);
}

void Emitter::prefetch(const Pointer &pointer) {
  LLVM::Prefetch::create(*this, materialize(pointer), /*rw=*/0,
                         /*hint=*/2, /*cache=*/1);
}

Pointer Emitter::pin(const Pointer &pointer) {
  return {hide(*this, materialize(pointer), "=r,0"), pointer.type};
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

static bool holdsFloats(Type type) {
  return isa<FloatType>(getElementTypeOrSelf(type));
}

Value Emitter::splat(double value, int64_t lanes) {
  return getConstant(VectorType::get(lanes, getF32Type()), value);
}

Value Emitter::getConstant(Type type, double value) {
  Type element = getElementTypeOrSelf(type);
  Attribute number = holdsFloats(type)
                         ? Attribute(getFloatAttr(element, value))
                         : getIntegerAttr(element, int64_t(value));
  return arith::ConstantOp::create(
      *this, DenseElementsAttr::get(cast<VectorType>(type), number));
}

Value Emitter::add(Value a, Value b) {
  if (holdsFloats(a.getType()))
    return arith::AddFOp::create(*this, a, b);
  return arith::AddIOp::create(*this, a, b);
}

Value Emitter::sub(Value a, Value b) {
  if (holdsFloats(a.getType()))
    return arith::SubFOp::create(*this, a, b);
  return arith::SubIOp::create(*this, a, b);
}

Value Emitter::mul(Value a, Value b) {
  if (holdsFloats(a.getType()))
    return arith::MulFOp::create(*this, a, b);
  return arith::MulIOp::create(*this, a, b);
}

Value Emitter::fma(Value a, Value b, Value c) {
  return vector::FMAOp::create(*this, a, b, c);
}

Value Emitter::extend(Value value, Type wide, bool isUnsigned) {
  if (value.getType() == wide)
    return value;
  if (holdsFloats(wide))
    return arith::ExtFOp::create(*this, wide, value);
  if (isUnsigned)
    return arith::ExtUIOp::create(*this, wide, value);
  return arith::ExtSIOp::create(*this, wide, value);
}

Value Emitter::multiplyAdd(Value a, Value b, Value c) {
  a = extend(a, c.getType());
  b = extend(b, c.getType());
  if (holdsFloats(c.getType()))
    return fma(a, b, c);
  return addInOrder(c, mul(a, b));
}

Value Emitter::addInOrder(Value sum, Value term) {
  sum = arith::AddIOp::create(*this, sum, term);
  // Arm multiplies and adds in one instruction.
  auto type = cast<VectorType>(sum.getType());
  if (!target || !isX86(target) || !type.getElementType().isInteger(32) ||
      type.getNumElements() < 4 || type.getNumElements() > target.getLanes())
    return sum;
  return hide(*this, sum, "=v,0");
}

Value Emitter::slice(Value value, int64_t first, int64_t count) {
  return vector::ExtractStridedSliceOp::create(*this, value, first, count, 1);
}

Values Emitter::transpose(Values rows) {
  int64_t count = rows.size();
  // Each round swaps the off-diagonal quarters of squares of one size.
  for (int64_t half = count / 2; half > 0; half /= 2) {
    SmallVector<int64_t> upper, lower;
    for (int64_t lane = 0; lane < count; ++lane) {
      upper.push_back(lane & half ? count + lane - half : lane);
      lower.push_back(lane & half ? count + lane : lane + half);
    }
    for (int64_t row = 0; row < count; ++row) {
      if (row & half)
        continue;
      Value a = rows[row], b = rows[row + half];
      rows[row] = vector::ShuffleOp::create(*this, a, b, upper);
      rows[row + half] = vector::ShuffleOp::create(*this, a, b, lower);
    }
  }
  return rows;
}

Values Emitter::loop(Int begin, Int end, const Values &init, CarryingBody body,
                     int64_t step) {
  if (begin.value == end.value && end.constant - begin.constant <= step)
    return end.constant > begin.constant ? body(begin, init) : init;
  Value lower = materialize(begin), upper = materialize(end);
  auto op = scf::ForOp::create(*this, lower, upper, materialize(step), init,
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

void Emitter::withWidth(const SymInt &length, ArrayRef<int64_t> widths,
                        function_ref<void(int64_t)> body) {
  int64_t width = widths.front();
  if (width == 1 || length.getLeastPositive() >= width)
    return body(width);
  widths = widths.drop_while([&](int64_t other) { return other >= width; });
  when(
      less(get(length), width), [&] { withWidth(length, widths, body); },
      [&] { body(width); });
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

void Emitter::forEachTask(ArrayRef<Int> shape,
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
  if (ownRows) {
    runTasks(ownRows->first, ownRows->second, materialize(-1));
    return;
  }
  Int count = product(shape);
  if (!claim) {
    runTasks(0, count, materialize(-1));
    return;
  }

  // A batch should take a few microseconds, to hide the cost of claiming it.
  Int batches = min(count, min(max(get(work) / (1 << 18), 8), 4096));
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

void Emitter::forEachVector(Int length, int64_t lanes, Int begin, Int end,
                            function_ref<void(Int)> body) {
  Int first = begin / lanes, last = (end + (lanes - 1)) / lanes;
  loop(first, last,
       [&](Int number) { body(getVectorStart(number, length, lanes)); });
}

} // namespace mlir::nn::cpu
